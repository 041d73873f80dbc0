"""A user's terms, laid over the model's entities at tagging time."""

import logging
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hf_cner.io.term_files import read_dictionary
from hf_cner.model.errors import CnerError
from hf_cner.model.matcher import Matcher, leftmost_longest
from hf_cner.model.spans import Spans, join_spans
from hf_cner.model.text import TextBatch

logger = logging.getLogger(__name__)

BLOCK_LABEL = "O"
_BLOCKED = -1
_NO_LAYER = -1
_LONGEST_PREFIX = 2  # letters that may only begin a name with a number in it: CA125, B12
_UNIT_AFTER_NUMBER = re.compile(r"\d+(\.\d|[/%a-z℃°次])")

DictionarySource = str | Path | Iterable[tuple[str, str | None]]


class Dictionary:
    """`labels` is the model's labels, followed by those that only the dictionary has. `layers` numbers the model's."""

    def __init__(self, source: DictionarySource, labels: list[str], layers: np.ndarray | None = None) -> None:
        name, entries = (source, read_dictionary(source)) if isinstance(source, str | Path) else ("dictionary", source)
        indices = {label: index for index, label in enumerate(labels)}
        terms, term_labels = [], []
        for number, entry in enumerate(entries, 1):
            term, label = _checked(entry, name, number)
            terms.append(term)
            term_labels.append(_BLOCKED if label == BLOCK_LABEL else indices.setdefault(label, len(indices)))
        self.labels = list(indices)
        self._layers = np.full(len(self.labels), _NO_LAYER)
        self._layers[: len(labels)] = 0 if layers is None else layers
        self._matcher = Matcher(terms)
        self._term_labels = np.array(term_labels, np.int64)

        if new := self.labels[len(labels) :]:
            logger.info("%s: adds %d labels that the model lacks: %s", name, len(new), ", ".join(new[:10]))
        batch = TextBatch(terms, unwrap=False)
        winners = self._matcher.find_longest(batch.codes, batch.offsets)[2]
        if len(overruled := np.flatnonzero(self._term_labels[winners] != self._term_labels)):
            message = "%s: %d terms come again with another label, which counts; the first is term %d"
            logger.warning(message, name, len(overruled), overruled[0] + 1)

    def apply(self, batch: TextBatch, spans: Spans) -> Spans:
        """Lay the terms over `spans`, which are in text order. docs/customising.md says which gives way."""
        starts, ends, terms = self._matcher.find_all(batch.codes, batch.offsets)
        matches = Spans(starts, ends, self._term_labels[terms], np.ones(len(terms)))
        matches = matches.select(_are_whole_words(batch, matches))
        matches = matches.select(leftmost_longest(matches.starts, matches.ends))
        hits, blocks = matches.select(matches.labels != _BLOCKED), matches.select(matches.labels == _BLOCKED)
        spans = spans.select(~_lie_inside(spans, blocks))

        span_layers = self._layers[spans.labels]
        layers = {layer: spans.select(span_layers == layer) for layer in set(span_layers.tolist())}
        for layer, entities in layers.items():
            hits = hits.select((self._layers[hits.labels] != layer) | ~_lie_strictly_inside(hits, entities))
        kept, hit_layers = [hits], self._layers[hits.labels]
        for layer, entities in layers.items():
            is_rival = (hit_layers == layer) | (hit_layers == _NO_LAYER) | _lie_inside(hits, entities)
            rivals = hits.select(is_rival & ~_lie_strictly_inside(hits, entities))
            # Rivals do not overlap, so those that start early enough, less those that end too early, can be counted.
            overlaps = rivals.starts.searchsorted(entities.ends) - rivals.ends.searchsorted(entities.starts, "right")
            kept.append(entities.select(overlaps == 0))
        return join_spans(kept).in_text_order()


def _lie_inside(spans: Spans, holders: Spans) -> np.ndarray:
    """A mask over `spans`. The holders are in text order and do not overlap."""
    return holders.starts.searchsorted(spans.starts, "right") > holders.ends.searchsorted(spans.ends)


def _lie_strictly_inside(spans: Spans, holders: Spans) -> np.ndarray:
    holder_lengths = np.append(holders.ends - holders.starts, 0)[holders.ends.searchsorted(spans.ends)]
    return _lie_inside(spans, holders) & (holder_lengths > spans.ends - spans.starts)


def _are_whole_words(batch: TextBatch, matches: Spans) -> np.ndarray:
    """A mask without AST in Trastuzumab, or 维生素B1 in 维生素B12. A result may follow a name directly: AST45U/L."""
    codes = batch.codes
    is_letter, is_digit = (codes >= ord("a")) & (codes <= ord("z")), (codes >= ord("0")) & (codes <= ord("9"))
    is_latin = is_letter | is_digit
    is_joined = np.zeros(len(codes) + 1, np.bool_)  # to the character before
    is_joined[1:-1] = is_latin[:-1] & is_latin[1:]
    is_joined[batch.offsets] = False

    starts, ends = matches.starts, matches.ends
    follows_number = is_letter[starts] & is_digit[starts - 1]  # 2019CT
    are_whole = ~is_joined[starts] | follows_number
    for match in np.flatnonzero(are_whole & is_joined[ends]).tolist():
        start, end = starts[match], ends[match]
        note_end = batch.offsets[batch.offsets.searchsorted(start, "right")]
        is_long_name = end - start > _LONGEST_PREFIX and is_letter[end - _LONGEST_PREFIX - 1 : end].all()
        has_unit = _UNIT_AFTER_NUMBER.match(batch.text, end, min(note_end, end + 12))
        are_whole[match] = is_letter[end - 1] and is_digit[end] and bool(is_long_name or has_unit)
    return are_whole


def _checked(entry: object, name: str | Path, number: int) -> tuple[str, str]:
    match entry:
        case (str(term), str(label)) if term.strip() and label.strip():
            return term.strip(), label.strip()
        case (str(term), str() | None) | str(term) if term.strip():
            advice = f"tagging needs term<TAB>label, or term<TAB>{BLOCK_LABEL} to block it"
            raise CnerError(f"{name}: term {number} has no label; {advice}")
    raise CnerError(f"{name}: entry {number} is not a term with a label")
