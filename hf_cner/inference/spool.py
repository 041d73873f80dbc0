"""The rows that a job has tagged so far, kept in `OUTPUT.partial` so that a killed job can go on."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from filelock import FileLock, Timeout

from hf_cner.data.notes import Note
from hf_cner.io.writers.rows import decode_row, encode_row
from hf_cner.model.errors import CnerError

logger = logging.getLogger(__name__)


@contextmanager
def spooling(output: Path, fingerprint: str) -> Iterator[Path]:
    """Yield the file of rows for this model and these settings. It is removed once the body succeeds."""
    folder = output.with_name(f"{output.name}.partial")
    if folder.exists() and not folder.is_dir():
        raise CnerError(f"{folder} is in the way of this job's working folder; move it or choose another output")
    folder.mkdir(parents=True, exist_ok=True)
    rows, lock = folder / f"{fingerprint}.rows", FileLock(folder / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CnerError(f"another job is writing {output}") from None
    try:
        if not rows.exists() and any(folder.glob("*.rows")):
            logger.warning("%s is from a job with another model or other settings: starting from the top", folder)
        rows.touch()
        yield rows
        for finished in folder.glob("*.rows"):
            finished.unlink()
    finally:
        if rows.exists() and not rows.stat().st_size:
            rows.unlink()
        nothing_to_resume = not any(folder.glob("*.rows"))
        lock.release()
        if nothing_to_resume:
            with suppress(OSError):  # it may hold someone else's files
                Path(lock.lock_file).unlink(missing_ok=True)
                folder.rmdir()


def skip_finished(file: BinaryIO, notes: Iterator[Note]) -> tuple[int, Iterator[Note]]:
    """Keep the rows of `file` for as long as they are whole and match `notes`. Give their number and the other notes.

    Comparing the notes themselves, and not the input's size or date, also serves for folders and mended files.
    """
    finished, end = 0, 0
    for note in notes:
        line = file.readline()
        if not _is_row_of(note, line):
            if line.endswith(b"\n"):
                logger.warning(
                    "the input differs from the interrupted job's at %s: tagging again from there", note.source
                )
            notes = chain([note], notes)
            break
        finished, end = finished + 1, end + len(line)
    file.seek(end)
    file.truncate()
    if finished:
        logger.info("resuming after %s notes", f"{finished:,}")
    return finished, notes


def _is_row_of(note: Note, line: bytes) -> bool:
    try:
        return encode_row(note, decode_row(line)[1]) == line
    except (ValueError, KeyError):  # cut short by the kill
        return False
