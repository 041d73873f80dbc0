"""A file of predictions, paired with the gold notes."""

from collections import defaultdict, deque
from collections.abc import Hashable

from hf_cner.data.corpus import good_notes, read_evaluation_notes
from hf_cner.data.notes import Entity, Note
from hf_cner.io.files import StrPath, existing
from hf_cner.io.labelled.settling import settle
from hf_cner.io.labelled.submissions import looks_like_submission, read_submission
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError


def read_predictions(
    path: StrPath, gold: list[Note], *, encoding: str | None = None, skip_bad_rows: bool = False
) -> list[list[Entity]]:
    """The predicted entities of each gold note, from any labelled format or from a CCKS submission.

    Notes are paired by id. Those that are left, as in a format without ids, are paired by their text.
    """
    path = existing(path)
    with Tally() as tally:
        if path.is_file() and looks_like_submission(path, encoding):
            predicted = good_notes(settle(read_submission(path, encoding, gold), tally), skip_bad_rows, tally)
        else:
            predicted = read_evaluation_notes(path, encoding=encoding, skip_bad_rows=skip_bad_rows)
        paired, unpaired = _pair(predicted, gold)
        texts = {note.id: note.text for index, note in enumerate(gold) if index not in paired}
        done = {(gold[index].id, gold[index].text) for index in paired}
        for note in unpaired:
            if note.id in texts:
                raise CnerError(f"{note.source}: the text differs from that of the gold note with the same id")
            if (note.id, note.text) in done:
                raise CnerError(f"{note.source}: a second prediction for the same note")
            tally.add("predictions for notes that are not in the gold data, ignored", note.source)
        if not paired:
            raise CnerError(f"{path}: none of its notes is among the gold notes")
        for index, note in enumerate(gold):
            if index not in paired:
                tally.add("gold notes without a prediction, scored as if nothing was found", note.source)
    return [paired[index].entities if index in paired else [] for index in range(len(gold))]


def _pair(predicted: list[Note], gold: list[Note]) -> tuple[dict[int, Note], list[Note]]:
    """The prediction for each place in `gold` that has one, and the predictions that are left."""
    paired: dict[int, Note] = {}
    for key in (_id_and_text, _text):
        waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
        for index, note in enumerate(gold):
            if index not in paired:
                waiting[key(note)].append(index)
        left = []
        for note in predicted:
            if indices := waiting[key(note)]:
                paired[indices.popleft()] = note
            else:
                left.append(note)
        predicted = left
    return paired, predicted


def _text(note: Note) -> Hashable:
    return note.text.rstrip()  # blanks at the end move no offset, and tools trim them


def _id_and_text(note: Note) -> Hashable:
    return note.id, _text(note)
