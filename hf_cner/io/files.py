"""Finding, decoding and safely replacing files."""

import codecs
import os
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from hf_cner.model.errors import CnerError

StrPath = str | os.PathLike[str]
Readable = Path | zipfile.Path

MAX_ROW_LENGTH = 32_000_000  # characters; room for the longest note in JSON escapes, with its entities
MAX_DOCUMENT_BYTES = 500_000_000  # for files that have to be read whole
ROW_TOO_LONG = f"the row is longer than the limit of {MAX_ROW_LENGTH:,} characters"
NOT_TEXT = "not valid text; if the file is not in UTF-8 or GB18030, name its encoding, as in --encoding big5"

_ENCODINGS = ["utf-8", "gb18030"]
_SAMPLE_BYTES = 1 << 16
# Codes that decode without an error but stand for nothing. Big5 has its punctuation and commonest characters there.
_UNASSIGNED_IN_GB18030 = re.compile("[\ue4c6-\ue765]")

# Bad bytes become a lone surrogate, which no valid text holds, so that they spoil only their own row.
codecs.register_error("hf_cner.mark", lambda error: ("\udcff", error.end))  # type: ignore[attr-defined]


def is_damaged(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


@contextmanager
def reporting(path: object) -> Iterator[None]:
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


def first_bytes(path: Readable, count: int) -> bytes:
    with reporting(path), path.open("rb") as stream:
        return stream.read(count)


def _usual_encoding(path: Readable) -> str:
    """The encoding of the first lines that are not ASCII. A sample, because a file may not fit in memory."""
    from bs4.dammit import EncodingDetector, UnicodeDammit

    with path.open("rb") as stream:
        while (sample := stream.read(_SAMPLE_BYTES) + stream.readline(MAX_ROW_LENGTH)).isascii():
            if not sample:
                return "utf-8"
    _, marked = EncodingDetector.strip_byte_order_mark(sample.ljust(4))  # it looks at four bytes
    if marked:
        return marked
    decoded = UnicodeDammit(sample, user_encodings=_ENCODINGS)
    if decoded.original_encoding != "gb18030":
        return "utf-8"
    if _UNASSIGNED_IN_GB18030.search(decoded.unicode_markup or ""):
        raise CnerError(f"{path}: {NOT_TEXT}")
    return "gb18030"


def check_encoding(encoding: str | None) -> None:
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise CnerError(f'there is no encoding "{encoding}"; some names are utf-8, gb18030, big5 and cp950') from None


@contextmanager
def open_text(path: Readable, encoding: str | None = None) -> Iterator[TextIO]:
    """Open a text file, without its byte-order mark and with its line ends as they are. See `is_damaged`."""
    check_encoding(encoding)
    with reporting(path), path.open("rb") as binary:
        stream = TextIOWrapper(binary, encoding or _usual_encoding(path), "hf_cner.mark", newline="")
        try:
            if stream.read(1) != "\ufeff":
                stream.seek(0)
        except UnicodeError:  # utf-16 without a byte-order mark
            raise CnerError(f"{path}: not valid text in {encoding}") from None
        yield stream


def read_head(path: Readable, encoding: str | None = None) -> str:
    """Enough of a text file to tell what it is."""
    with open_text(path, encoding) as stream:
        return stream.read(_SAMPLE_BYTES)


def read_text(path: Readable, encoding: str | None = None) -> str:
    if isinstance(path, Path) and path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise CnerError(f"{path}: larger than the limit of {MAX_DOCUMENT_BYTES:,} bytes; use JSON Lines")
    with open_text(path, encoding) as stream:
        return stream.read()


def read_lines(path: Readable, encoding: str | None = None) -> Iterator[tuple[int, str | None]]:
    """Stream numbered lines, with their ends. A line that is past the limit comes as None."""
    with open_text(path, encoding) as stream:
        number = 0
        while line := stream.readline(MAX_ROW_LENGTH + 1):
            number += 1
            if len(line) <= MAX_ROW_LENGTH:
                yield number, line
                continue
            yield number, None
            while line and line[-1] not in "\r\n":
                line = stream.readline(_SAMPLE_BYTES)


def visible(name: str) -> bool:
    return not name.startswith((".", "~$", "__MACOSX"))


def list_files(folder: Path) -> list[Path]:
    """Every file under `folder`, in natural order (2 before 10), but for hidden files and editors' leftovers."""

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
def replacing(path: StrPath, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path beside `path`, to be made a file or a folder, and rename it into place on success.

    After a failure or a kill, whatever was at `path` is still there. A folder that holds anything is never replaced.
    A file that is replaced keeps its permissions. With `private`, a new file or folder is for its owner alone.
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
                shutil.copymode(target, temporary)
            elif private:
                temporary.chmod(0o700 if temporary.is_dir() else 0o600)
            temporary.replace(target)
    finally:
        shutil.rmtree(workspace, ignore_errors=True)
