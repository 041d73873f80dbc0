"""The one place where a file's offsets are checked against its texts, and made code points."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from hf_cner.data.notes import BadRow, Entity, Note
from hf_cner.io.labelled.drafts import BadSpan, Draft, Span
from hf_cner.io.labelled.offsets import COUNTINGS, GRAPHEMES, UTF16, Counting, Ruler, whole_number
from hf_cner.io.tally import Tally
from hf_cner.io.text_files import NOT_TEXT, is_damaged
from hf_cner.model.errors import CnerError

_BLANKS = re.compile(r"\s|\\n")  # Label Studio spells a line end in a mention with a backslash
_BREAKS = "\r\n，。；：、"


def settle(items: Iterable[Draft | BadRow], tally: Tally) -> Iterator[Note | BadRow]:
    """Turn one file's drafts into notes, counting offsets in the way that fits most of the file's mentions."""
    items = list(items)
    drafts = [item for item in items if isinstance(item, Draft)]
    shown = _counting_shown(drafts)
    _choose_doccano_mode(drafts, tally)
    for item in items:
        if isinstance(item, BadRow):
            yield item
            continue
        note = item.note
        ruler = Ruler(note.text, shown or item.counting)
        entities: dict[tuple[int, int, str], Entity] = {}
        for span in item.spans:
            source = span.source or note.source
            if shown is not None and span.mention is None:
                yield BadSpan(source, "a span has no text to confirm its offsets, in a file that counts them unusually")
                continue
            try:
                entity = _entity(span, ruler)
            except CnerError as error:
                yield BadSpan(source, str(error))
                continue
            if entities.setdefault((entity.start, entity.end, entity.label), entity) is not entity:
                tally.add("spans given twice, kept once", source)
        note.entities = sorted(entities.values(), key=lambda entity: (entity.start, entity.end))
        yield note


def _same_but_for_blanks(mention: Any, found: str) -> bool:
    """Editors trim and respell the blanks in a mention. Its offsets still say where it is."""
    return mention == found or (isinstance(mention, str) and _BLANKS.sub("", mention) == _BLANKS.sub("", found))


def _text_at(span: Span, ruler: Ruler) -> str | None:
    try:
        start, end = ruler.locate(span.start, span.end)
    except CnerError:
        return None
    return ruler.text[start:end]


def _misfits(drafts: list[Draft], counting: Counting) -> int:
    count = 0
    for draft in drafts:
        ruler = Ruler(draft.note.text, counting)
        count += sum(not _fits(span, ruler) for span in draft.spans if isinstance(span.mention, str))
    return count


def _fits(span: Span, ruler: Ruler) -> bool:
    found = _text_at(span, ruler)
    if found == span.mention:
        return True
    if not found or found != found.strip():  # a blank at an end may be the very character that this counting has wrong
        return False
    return _same_but_for_blanks(span.mention, found)


def _counting_shown(drafts: list[Draft]) -> Counting | None:
    """The counting that fits most mentions, unless it is the format's own."""
    quoted = [draft for draft in drafts if any(isinstance(span.mention, str) for span in draft.spans)]
    if not quoted:
        return None
    own = quoted[0].counting
    misfits = {}
    for counting in dict.fromkeys([own, *COUNTINGS]):
        misfits[counting] = _misfits(quoted, counting)
        if not misfits[counting]:
            break
    best = min(misfits, key=misfits.__getitem__)
    return None if best == own else best


def _choose_doccano_mode(drafts: list[Draft], tally: Tally) -> None:
    """doccano counts UTF-16 units, or graphemes if the project says so, and its export does not say which.

    Under the wrong reading, spans begin or end on line ends and punctuation, or do not fit.
    """
    unquoted = [draft for draft in drafts if draft.counting == UTF16 and all(not span.mention for span in draft.spans)]
    ragged = {UTF16: 0, GRAPHEMES: 0}
    affected = []
    for draft in unquoted:
        rulers = {counting: Ruler(draft.note.text, counting) for counting in ragged}
        readings = {counting: [_text_at(span, rulers[counting]) for span in draft.spans] for counting in ragged}
        if readings[UTF16] != readings[GRAPHEMES]:
            affected.append(draft)
            for counting, texts in readings.items():
                ragged[counting] += sum(not text or text[0] in _BREAKS or text[-1] in _BREAKS for text in texts)
    if ragged[GRAPHEMES] < ragged[UTF16] / 2:
        reading = "read as graphemes (CRLF as one), which fit far better than UTF-16 units (CRLF as two)"
        for draft in affected:
            draft.counting = GRAPHEMES
    elif ragged[UTF16] < ragged[GRAPHEMES] / 2:
        return
    else:
        reading = "read as UTF-16 units (CRLF as two), which is wrong if the project counts graphemes (CRLF as one)"
    for draft in affected:
        tally.add(f"doccano notes whose offsets are {reading}", draft.note.source)


def _entity(span: Span, ruler: Ruler) -> Entity:
    start, end = ruler.locate(span.start, span.end)
    if span.mention is not None and not _same_but_for_blanks(span.mention, ruler.text[start:end]):
        raise CnerError(f"the span {whole_number(span.start)}..{whole_number(span.end)} does not match its text")
    label = str(span.label).strip() if type(span.label) in (str, int) else ""
    if not label:
        raise CnerError(f"the span {start}..{end} has no label")
    if is_damaged(label):
        raise CnerError(NOT_TEXT)
    if span.score is not None and not (type(span.score) in (int, float) and abs(span.score) < 1e300):
        raise CnerError(f"the score of the span {start}..{end} is not a number")
    return Entity(start, end, label, span.score, span.attributes or None, span.source)
