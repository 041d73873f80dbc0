"""A job's private folder, `OUTPUT.partial`. All that the job writes lies there until the output is whole."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from filelock import FileLock, Timeout

from hf_cner.data.notes import Note
from hf_cner.io.files import set_mode
from hf_cner.io.writers.rows import encode_row
from hf_cner.model.errors import CnerError

logger = logging.getLogger(__name__)

ROW_END = b"]}\n"


class Spool(NamedTuple):
    rows: Path  # the notes tagged so far, with this model and these settings
    draft: Path  # where to make an output in another format; its folder does not outlast the job


class Finished(NamedTuple):
    notes: int
    without_findings: int
    remaining: Iterator[Note]


@contextmanager
def spooling(output: Path, fingerprint: str) -> Iterator[Spool]:
    """The folder is removed once the body succeeds. After a failure it keeps the rows alone, if there are any."""
    folder = output.with_name(f"{output.name}.partial")
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
        raise CnerError(f"{folder} is in the way of this job's working folder; move it or choose another output")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    rows, drafts, lock = folder / f"{fingerprint}.rows", folder / "unfinished-output", FileLock(folder / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CnerError(f"another job is writing {output}") from None
    try:
        if folder.stat().st_mode & 0o077:
            set_mode(folder, 0o700)
        if not rows.exists() and any(folder.glob("*.rows")):
            logger.warning("%s is from a job with another model, settings or release: starting from the top", folder)
        rows.touch(0o600)
        drafts.mkdir(exist_ok=True)
        yield Spool(rows, drafts / "output")
        for finished in folder.glob("*.rows"):
            finished.unlink()
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
        if rows.exists() and not rows.stat().st_size:
            rows.unlink()
        can_resume = any(folder.glob("*.rows"))
        lock.release()
        if can_resume:
            logger.info("%s holds the notes tagged so far: run the same command to go on, or delete it", folder)
        else:
            with suppress(OSError):  # it may hold someone else's files
                Path(lock.lock_file).unlink(missing_ok=True)
                folder.rmdir()


def skip_finished(file: BinaryIO, notes: Iterator[Note]) -> Finished:
    """Keep the rows of `file` for as long as they are whole and match `notes`.

    Comparing the notes themselves, and not the input's size or date, also serves for folders and mended files.
    """
    finished, without_findings, end = 0, 0, 0
    for note in notes:
        line, bare_row = file.readline(), encode_row(note, [])
        is_whole = line.endswith(ROW_END) and b"\0" not in line  # a power cut can leave zeros
        if not (is_whole and line.startswith(bare_row.removesuffix(ROW_END))):
            if is_whole:
                logger.warning("the input differs from the interrupted job's at %s: tagging from there", note.place())
            notes = chain([note], notes)
            break
        finished += 1
        without_findings += line == bare_row
        end += len(line)
    file.seek(end)
    file.truncate()
    if finished:
        logger.info("resuming after %s notes", f"{finished:,}")
    return Finished(finished, without_findings, notes)
