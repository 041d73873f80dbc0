"""Finding, decoding and safely replacing files."""

import codecs
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from hf_cner.model.errors import CnerError

StrPath = str | os.PathLike[str]

MAX_ROW_LENGTH = 32_000_000  # characters; room for the longest note in JSON escapes, with its entities
MAX_DOCUMENT_BYTES = 500_000_000  # for files that have to be read whole
ROW_TOO_LONG = f"the row is longer than the limit of {MAX_ROW_LENGTH:,} characters"
NOT_TEXT = "not valid text in UTF-8, GB18030, or UTF-16 with a byte-order mark"

_ENCODINGS = ["utf-8", "gb18030"]
_SAMPLE_BYTES = 1 << 16

# Bad bytes become a lone surrogate, which no valid text holds, so that they spoil only their own row.
codecs.register_error("hf_cner.mark", lambda error: ("\udcff", error.end))  # type: ignore[attr-defined]


def is_damaged(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


@contextmanager
def reporting(path: StrPath) -> Iterator[None]:
    """Turn the operating system's errors into messages about `path`."""
    try:
        yield
    except OSError as error:
        raise CnerError(f"{path}: {error.strerror or 'cannot be accessed'}") from None


@contextmanager
def library_errors(source: object, kind: str) -> Iterator[None]:
    """Libraries raise errors of many classes for a damaged file, and their messages may quote a row."""
    try:
        yield
    except CnerError:
        raise
    except Exception as error:
        raise CnerError(f"{source}: cannot be read as {kind} ({type(error).__name__})") from None


def existing(path: StrPath) -> Path:
    with reporting(path):
        if not os.fspath(path):
            raise CnerError("the path is empty")
        path = Path(path)
        if not path.exists():
            raise CnerError(f"{path}: no such file or folder")
        if not (path.is_file() or path.is_dir()):
            raise CnerError(f"{path}: not a regular file or a folder; save the data to a file first")
    return path


def first_bytes(path: Path, count: int) -> bytes:
    with reporting(path), path.open("rb") as stream:
        return stream.read(count)


def _encoding(path: Path) -> str:
    """The encoding of the first lines that are not ASCII. A sample, because a file may not fit in memory."""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    with path.open("rb") as stream:
        while (sample := stream.read(_SAMPLE_BYTES) + stream.readline(MAX_ROW_LENGTH)).isascii():
            if not sample:
                return "utf-8"
    _, marked = EncodingDetector.strip_byte_order_mark(sample.ljust(4))  # it looks at four bytes
    found = marked or UnicodeDammit(sample, user_encodings=_ENCODINGS).original_encoding
    return found if found is not None and (marked or found in _ENCODINGS) else "utf-8"


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    """Open a text file, without its byte-order mark and with its line ends as they are. See `is_damaged`."""
    with reporting(path), path.open(encoding=_encoding(path), errors="hf_cner.mark", newline="") as stream:
        if stream.read(1) != "\ufeff":
            stream.seek(0)
        yield stream


def read_text(path: Path) -> str:
    with open_text(path) as stream:
        if path.stat().st_size > MAX_DOCUMENT_BYTES:
            raise CnerError(f"{path}: larger than the limit of {MAX_DOCUMENT_BYTES:,} bytes; use JSON Lines")
        return stream.read()


def read_lines(path: Path) -> Iterator[tuple[int, str | None]]:
    """Stream numbered lines, with their ends. A line that is past the limit comes as None."""
    with open_text(path) as stream:
        number = 0
        while line := stream.readline(MAX_ROW_LENGTH + 1):
            number += 1
            if len(line) <= MAX_ROW_LENGTH:
                yield number, line
                continue
            yield number, None
            while line and line[-1] not in "\r\n":
                line = stream.readline(_SAMPLE_BYTES)


def list_files(folder: Path) -> list[Path]:
    """Every file under `folder`, in natural order (2 before 10), but for hidden files and editors' leftovers."""

    def visible(name: str) -> bool:
        return not name.startswith((".", "~$", "__MACOSX"))

    def refuse(error: OSError) -> None:
        raise CnerError(f"{error.filename}: {error.strerror}")

    found: list[Path] = []
    seen = set()  # a link may lead back to a folder above it
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in folders if visible(name) and Path(parent, name).resolve() not in seen]
        found += (Path(parent, name) for name in names if visible(name))
    return sorted(found, key=lambda path: (re.sub(r"\d+", lambda number: number[0].zfill(20), str(path)), path))


@contextmanager
def replacing(path: StrPath) -> Iterator[Path]:
    """Yield a temporary path beside `path`, to be made a file or a folder, and rename it into place on success.

    After a failure or a kill, whatever was at `path` is still there. A folder that holds anything is never replaced.
    """
    target = Path(path).resolve()
    with reporting(path):
        if target.exists() and not (target.is_file() or target.is_dir()):
            raise CnerError(f"{path}: not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        workspace = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        with reporting(path):
            temporary = workspace / target.name
            yield temporary
            if target.is_file():
                shutil.copymode(target, temporary)  # a private file stays private
            temporary.replace(target)
    finally:
        shutil.rmtree(workspace, ignore_errors=True)
