"""CoNLL columns: a token a line, its tag last, and an empty line between notes."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from hf_cner.data.notes import BadRow
from hf_cner.io.files import read_lines
from hf_cner.io.labelled.drafts import Draft
from hf_cner.io.labelled.token_tags import parse_tag, tagged_draft
from hf_cner.io.tally import Tally
from hf_cner.model.errors import CnerError

_ESCAPED = re.compile(r"<U\+((?:10|0?[0-9A-F])?[0-9A-F]{4})>")
_SPREADSHEET_ROW = re.compile(
    r'(?:"(?P<quoted>(?:[^"]|"")+)"[,;\t]|(?P<plain>.|[^\s,;"]+)[,;])"?(?P<tag>[^\s,;"]+)"?',
)
_LONGEST_LINE = 1000


def escape(character: str) -> str:
    """Blanks and invisible characters are spelt `<U+0020>`, since tools split and trim lines at them."""
    return character if character.isprintable() and character != " " else f"<U+{ord(character):04X}>"


def _token_and_tag(line: str | None) -> tuple[str, tuple[str, str]] | None:
    if line is None or len(line) > _LONGEST_LINE:
        return None
    line = line.rstrip()
    if cells := _SPREADSHEET_ROW.fullmatch(line):
        fields = [cells["plain"] or cells["quoted"].replace('""', '"'), cells["tag"]]
    elif "\t" in line.lstrip("\t"):  # only such a file can have a space in a label
        fields = line.split("\t")
    else:
        fields = re.split("[ \t]+", line)
    tag = parse_tag(fields[-1].strip())
    if tag is None or len(fields) < 2:
        return None
    token = next((field.strip(" ") for field in fields[:-1] if field.strip(" ")), None)
    token = token or fields[0][:1] or line[0]  # the token is itself a blank
    escaped = _ESCAPED.fullmatch(token)
    return chr(int(escaped[1], 16)) if escaped else token, tag


def looks_like_conll(path: Path, encoding: str | None) -> bool:
    lines = list(islice((line for _, line in read_lines(path, encoding) if line is None or line.strip()), 50))
    tokens = sum(_token_and_tag(line) is not None for line in lines)
    return tokens > 0 and 2 * tokens >= sum(not (line or "").startswith("#") for line in lines)


def read_conll(path: Path, encoding: str | None, tally: Tally) -> Iterator[Draft | BadRow]:
    rows: list[tuple[str, tuple[str, str], str]] = []
    name = str(path)
    for number, line in chain(read_lines(path, encoding), [(0, "")]):
        if line is not None and (line.strip() in ("", ",", ";") or line.startswith("-DOCSTART-")):
            if rows:
                tokens, tags, sources = zip(*rows, strict=True)
                try:
                    yield tagged_draft(tokens, tags, sources, sources[0], tally)
                except CnerError as error:
                    yield BadRow(sources[0], str(error))
                rows = []
        elif parsed := _token_and_tag(line):
            rows.append((*parsed, f"{name}:{number}"))
        elif line is not None and line.startswith("#") and not rows:
            tally.add("comment lines, skipped", f"{name}:{number}")
        else:
            yield BadRow(f"{name}:{number}", "expected a token, then a tag such as O or B-type")
