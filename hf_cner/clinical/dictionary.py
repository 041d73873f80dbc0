"""A user's terms, laid over the model's entities at tagging time."""

import logging
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from hf_cner.io.term_files import read_dictionary
from hf_cner.model.errors import CnerError
from hf_cner.model.matcher import Matcher
from hf_cner.model.spans import Spans, join_spans
from hf_cner.model.text import TextBatch

logger = logging.getLogger(__name__)

BLOCK_LABEL = "O"
_BLOCKED = -1

DictionarySource = str | Path | Iterable[tuple[str, str | None]]


class Dictionary:
    """`labels` is the model's labels, followed by those that only the dictionary has."""

    def __init__(self, source: DictionarySource, labels: list[str]) -> None:
        name, entries = (source, read_dictionary(source)) if isinstance(source, str | Path) else ("dictionary", source)
        indices = {label: index for index, label in enumerate(labels)}
        terms, term_labels = [], []
        for number, entry in enumerate(entries, 1):
            term, label = _checked(entry, name, number)
            terms.append(term)
            term_labels.append(_BLOCKED if label == BLOCK_LABEL else indices.setdefault(label, len(indices)))
        self.labels = list(indices)
        self._matcher = Matcher(terms)
        self._term_labels = np.array(term_labels, np.int64)

        if new := self.labels[len(labels) :]:
            logger.info("%s: adds %d labels that the model lacks: %s", name, len(new), ", ".join(new[:10]))
        batch = TextBatch(terms)
        winners = self._matcher.find_longest(batch.codes, batch.offsets)[2]
        if len(overruled := np.flatnonzero(self._term_labels[winners] != self._term_labels)):
            message = "%s: %d terms come again with another label, which counts; the first is term %d"
            logger.warning(message, name, len(overruled), overruled[0] + 1)

    def apply(self, batch: TextBatch, spans: Spans) -> Spans:
        """A term replaces each entity that it overlaps. A blocked term removes each entity that lies inside it."""
        starts, ends, terms = self._matcher.find_longest(batch.codes, batch.offsets)
        if not len(terms):
            return spans
        matches = Spans(starts, ends, self._term_labels[terms], np.ones(len(terms)))
        hits, blocks = matches.select(matches.labels != _BLOCKED), matches.select(matches.labels == _BLOCKED)
        # Matches do not overlap, so those that start early enough, less those that end too early, can be counted.
        overlapped = hits.starts.searchsorted(spans.ends) > hits.ends.searchsorted(spans.starts, "right")
        inside = blocks.starts.searchsorted(spans.starts, "right") > blocks.ends.searchsorted(spans.ends)
        return join_spans([spans.select(~(overlapped | inside)), hits]).in_text_order()


def _checked(entry: object, name: str | Path, number: int) -> tuple[str, str]:
    match entry:
        case (str(term), str(label)) if term.strip() and label.strip():
            return term.strip(), label.strip()
        case (str(term), str() | None) | str(term) if term.strip():
            advice = f"tagging needs term<TAB>label, or term<TAB>{BLOCK_LABEL} to block it"
            raise CnerError(f"{name}: term {number} has no label; {advice}")
    raise CnerError(f"{name}: entry {number} is not a term with a label")
