"""Decoding a text file: its start, its lines, or all of it."""

import codecs
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import TextIO

from hf_cner.io.files import reporting
from hf_cner.model.errors import CnerError

Readable = Path | zipfile.Path

MAX_ROW_LENGTH = 32_000_000  # characters; room for the longest note in JSON escapes, with its entities
MAX_DOCUMENT_BYTES = 500_000_000  # for files that have to be read whole
ROW_TOO_LONG = f"the row is longer than the limit of {MAX_ROW_LENGTH:,} characters"
NOT_TEXT = "not valid text; if the file is not in UTF-8 or GB18030, name its encoding, as in --encoding big5"
MARKDOWN_FENCE = re.compile(r"```[a-z]*")  # a line above and below data that was copied from a chat

_SAMPLE_BYTES = 1 << 16
# Codes that decode without an error but stand for nothing. Big5 has its punctuation and commonest characters there.
_UNASSIGNED_IN_GB18030 = re.compile("[\ue4c6-\ue765]")
_CHINESE = re.compile("[\u3000-\u9fff\uff00-\uffef]")
# What a few words of GBK spell if they are valid UTF-8 too: letters that are neither Western nor Greek.
_RARE_LETTER = re.compile("[\u0100-\u02ff\u0370-\u0390\u03ca-\u07ff]")

# Bad bytes become a lone surrogate, which no valid text holds, so that they spoil only their own row.
codecs.register_error("hf_cner.mark", lambda error: ("\udcff", error.end))  # type: ignore[attr-defined]


def is_damaged(text: str) -> bool:
    """Whether the text holds bytes that could not be decoded."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return True
    return False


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
    if _is_utf8(sample):
        return "utf-8"
    decoded = UnicodeDammit(sample, user_encodings=["gb18030"])
    if decoded.original_encoding != "gb18030":
        return "utf-8"  # in which its rows will be reported as not text
    if _UNASSIGNED_IN_GB18030.search(decoded.unicode_markup or ""):
        raise CnerError(f"{path}: {NOT_TEXT}")
    return "gb18030"


def _is_utf8(sample: bytes) -> bool:
    """Decoding without an error does not settle it, since a short text may do so in both encodings."""
    text = sample.decode(errors="replace")
    if errors := text.count("\ufffd") - sample.count("\ufffd".encode()):  # the file may hold that sign itself
        return len(_CHINESE.findall(text)) > errors  # as when a database has cut a note inside a character
    return bool(_CHINESE.search(text)) or not _RARE_LETTER.search(text)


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
