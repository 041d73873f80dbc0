"""CoNLL columns: a token a line, its tag last, and an empty line between notes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hf_cner.data.notes import BadRow
from hf_cner.io.labelled.drafts import Draft
from hf_cner.io.labelled.token_tags import parse_tag, tagged_draft
from hf_cner.io.tally import Tally
from hf_cner.io.text_files import Readable, read_lines
from hf_cner.model.errors import CnerError

_ESCAPED = re.compile(r"<U\+((?:10|0?[0-9A-F])?[0-9A-F]{4})>")
_SPREADSHEET_ROW = re.compile(
    r'(?:"(?P<quoted>(?:[^"]|"")+)"[,;\t]|(?P<plain>.|[^\s,;"]+)[,;])"?(?P<tag>[^\s,;"]+)"?',
)
_HEADER = re.compile(r'.*[\s,;]"?(tags?|labels?|ner|ner_tags?|标签)"?', re.IGNORECASE)
_COUNTER = re.compile(r"[\w.:-]*\d", re.ASCII)
_CLAUSE = re.compile("[\u4e00-\u9fff][，。；：、]|[，。；：、][\u4e00-\u9fff]|[\u4e00-\u9fff]{13}")
_LONGEST_LINE = 1000
_LONGEST_LONE_NOTE = 5000  # tokens; a longer block is a corpus, even if an empty line ends it


def escape(character: str) -> str:
    """Blanks and invisible characters are spelt `<U+0020>`, since tools split and trim lines at them."""
    return character if character.isprintable() and character != " " else f"<U+{ord(character):04X}>"


class _Row(NamedTuple):
    cells: list[str]  # those before the tag that are not blank
    leading_blank: str  # which is the token, if a cell is missing
    tag: tuple[str, str]
    source: str


def _row(line: str | None, source: str = "") -> _Row | None:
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
    trimmed = [field.strip(" ") for field in fields[:-1]]
    leading_blank = "" if trimmed[0] else (fields[0] or line)[0]
    return _Row([cell for cell in trimmed if cell], leading_blank, tag, source)


def looks_like_conll(path: Readable, encoding: str | None) -> bool:
    lines = list(islice((line for _, line in read_lines(path, encoding) if line is None or line.strip()), 50))
    tokens = sum(_row(line) is not None for line in lines)
    comments = sum(line is not None and line.startswith("#") for line in lines)
    return tokens > 0 and tokens >= (len(lines) - comments) / 2


def read_conll(path: Readable, encoding: str | None, tally: Tally, whole_split: bool) -> Iterator[Draft | BadRow]:
    """If the file is a `whole_split` and has no empty lines between its notes, each sentence is a note."""
    blocks: list[list[_Row]] = [[]]
    name = str(path)
    for number, line in read_lines(path, encoding):
        source = f"{name}:{number}"
        if line is not None and (line.strip() in ("", ",", ";") or line.startswith("-DOCSTART-")):
            if blocks[-1]:
                blocks.append([])
        elif row := _row(line, source):
            if row.cells[1:] == ["-X-", "_"] and _CLAUSE.search(row.cells[0]):
                yield BadRow(source, "Label Studio's CoNLL export does not cut Chinese into tokens; export JSON")
                return
            blocks[-1].append(row)
        elif line is not None and not blocks[-1] and (line.startswith("#") or _HEADER.fullmatch(line.strip())):
            tally.add("comment and header lines, skipped", source)
        else:
            yield BadRow(source, "expected a token, then a tag such as O or B-type")
    has_empty_line = len(blocks) > 1
    blocks = [block for block in blocks if block]
    width, column = _layout([row for block in blocks for row in block])
    if whole_split and len(blocks) == 1 and (not has_empty_line or len(blocks[0]) > _LONGEST_LONE_NOTE):
        blocks = _sentences(blocks[0], width, column)
        if len(blocks) > 1:
            tally.add("notes cut at sentence ends, from a file with no empty line between notes", name, len(blocks))
    for block in blocks:
        tokens, sources = [_token(row, width, column) for row in block], [row.source for row in block]
        try:
            yield tagged_draft(tokens, [row.tag for row in block], sources, sources[0], tally)
        except CnerError as error:
            yield BadRow(sources[0], str(error))


def _layout(rows: list[_Row]) -> tuple[int, int]:
    """The usual number of cells, and which is the token: the first that does not merely number the rows."""
    with_tokens = [row for row in rows if not row.leading_blank]
    widths = Counter(len(row.cells) for row in with_tokens or rows)
    width = max(widths, key=lambda each: (widths[each], each), default=1)
    full = [row.cells for row in rows if len(row.cells) == width]
    for column in range(width):
        if not all(_COUNTER.fullmatch(cells[column]) for cells in full):
            return width, column
    return width, 0


def _token(row: _Row, width: int, column: int) -> str:
    if not row.cells or (len(row.cells) < width and (row.leading_blank or column > 0)):
        return row.leading_blank or " "
    escaped = _ESCAPED.fullmatch(row.cells[column])
    return chr(int(escaped[1], 16)) if escaped else row.cells[column]


def _sentences(rows: list[_Row], width: int, column: int) -> list[list[_Row]]:
    sentences: list[list[_Row]] = [[]]
    for row in rows:
        sentences[-1].append(row)
        if row.tag[0] == "O" and _token(row, width, column).endswith(tuple("。！？")):
            sentences.append([])
    return [sentence for sentence in sentences if sentence]
