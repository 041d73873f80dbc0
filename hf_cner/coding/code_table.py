"""Reading a user's table of codes and names, and their coded examples."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from hf_cner.coding.phrasing import plain
from hf_cner.io.files import StrPath
from hf_cner.io.plain.grids import read_grids
from hf_cner.io.tally import Tally
from hf_cner.io.term_files import MAX_TERM_LENGTH
from hf_cner.model.errors import CnerError

Rows = list[tuple[int, list[str]]]

_CODE_HEADING = re.compile(r".*(?:code|编码|代码|编号).{0,6}|id|icd[-_]?(?:9|10|11)?(?:-?cm-?3?)?")
_NAME_HEADING = re.compile(r".*(?:name|term|title|description|名称|术语|通用名|标准词).{0,6}|诊断|疾病|手术|药品")
_MENTION_HEADING = re.compile(r"text|mention|term|原.{1,5}|.*(?:术语|名称)|诊断|手术")
_KEY_HEADING = re.compile(r"(?:.*[_ ]|患者|病人|病历)?id|.{1,4}号")
_CHINESE = re.compile(r"[\u4e00-\u9fff]")


class Entry(NamedTuple):
    code: str
    name: str


class Example(NamedTuple):
    mention: str
    codes: tuple[str, ...]


def read_table(path: StrPath, encoding: str | None = None) -> list[Entry]:
    """The distinct rows, in order. Those that cannot be used are counted and named in a warning."""
    entries = []
    first_codes: dict[str, str] = {}
    with Tally() as tally:
        for source, grid in read_grids(path, encoding):
            rows = [(line, cells[0].split(None, 1) if not any(cells[1:]) else cells) for line, cells in grid]
            code_column, name_column, body = _columns([row for row in rows if not row[1][0].startswith("#")])
            for line, cells in body:
                entry = Entry(_cell(cells, code_column), _cell(cells, name_column))
                if not entry.code or not any(map(str.isalnum, entry.name)):
                    tally.add("rows of the code table skipped for lack of a code or a name", f"{source}:{line}")
                elif max(map(len, entry)) > MAX_TERM_LENGTH:
                    tally.add(
                        f"rows of the code table skipped for over {MAX_TERM_LENGTH} characters", f"{source}:{line}"
                    )
                else:
                    entries.append(entry)
                    first = first_codes.setdefault(entry.name, entry.code)
                    if not (_is_within(entry.code, first) or _is_within(first, entry.code)):
                        tally.add("names that stand under a second code, but get only one", f"{source}:{line}")
        if not entries:
            raise CnerError(f"{path}: no codes found; each row must hold a code and then its name")
    return list(dict.fromkeys(entries))


def read_examples(path: StrPath, entries: Sequence[Entry], encoding: str | None = None) -> list[Example]:
    """Each row is a mention and then its names or codes, in further cells or joined by ##."""
    known = {plain(entry.name): entry.code for entry in reversed(without_repeated_names(entries))}
    known |= {plain(entry.code): entry.code for entry in entries}
    examples = []
    with Tally() as tally:
        for source, grid in read_grids(path, encoding):
            keys = 0
            for number, (line, row) in enumerate(grid):
                if number == 0:  # a header shows which columns before the mention only number the rows
                    keys = len(list(takewhile(_KEY_HEADING.fullmatch, map(plain, row[:-2]))))
                mention, *cells = row[keys:] or [""]
                answers = [plain(answer) for cell in cells for answer in cell.split("##") if answer.strip()]
                codes = tuple(dict.fromkeys(known[answer] for answer in answers if answer in known))
                if number == 0 and not codes and (line == 0 or keys or _MENTION_HEADING.fullmatch(plain(mention))):
                    continue  # the header
                if not answers or not 0 < len(mention) <= MAX_TERM_LENGTH:
                    tally.add("examples skipped for not being a term and then names or codes", f"{source}:{line}")
                    continue
                if unknown := sum(answer not in known for answer in answers):
                    tally.add("answers of examples skipped for not being in the table", f"{source}:{line}", unknown)
                examples.append(Example(mention, codes))
        if not any(example.codes for example in examples):
            raise CnerError(f"{path}: no examples found; each row must hold a mention and then its names or codes")
    return examples


def without_repeated_names(entries: Sequence[Entry], examples: Sequence[Example] = ()) -> list[Entry]:
    """A name that stands under a category and again under its sub-code keeps the finer code, or those in use."""
    used = {code for example in examples for code in example.codes}
    codes_of_name = defaultdict(list)
    for code, name in entries:
        codes_of_name[name].append(code)
    kept = {}
    for name, codes in codes_of_name.items():
        category = min(codes, key=len)
        finest = max((code for code in codes if _is_within(code, category)), key=len)
        kept[name] = used.intersection(codes) or {finest}
    return [entry for entry in entries if entry.code in kept[entry.name]]


def _is_within(code: str, category: str) -> bool:
    """ICD marks a cause with + and its effect with *: A06.601+G07* is within both A06.6+ and G07*."""
    return any(part.startswith(category.rstrip("+*†")) for part in (code, code.partition("+")[2]))


def _columns(rows: Rows) -> tuple[int, int, Rows]:
    """The columns of the codes and the names, by the header or else by what they hold; and the rows below it."""
    for number, (_, cells) in enumerate(rows[:3]):  # a title may stand above the header
        headings = [plain(cell) for cell in cells]
        codes = [column for column, heading in enumerate(headings) if _CODE_HEADING.fullmatch(heading)]
        names = [column for column, heading in enumerate(headings) if _NAME_HEADING.fullmatch(heading)]
        if codes and (names := [column for column in names if column != codes[0]]):
            return codes[0], names[0], rows[number + 1 :]
    rows = [row for row in rows if row[0] > 0]  # line 0 holds the keys of JSON or Parquet

    filled = Counter(column for _, cells in rows for column, cell in enumerate(cells) if cell)
    chinese = Counter(column for _, cells in rows for column, cell in enumerate(cells) if _CHINESE.search(cell))
    full = sorted(column for column, count in filled.items() if count > len(rows) / 2)
    names = [column for column in full if chinese[column] > filled[column] / 2]
    others = [column for column in full if column not in names]
    if not names or not others:
        return 0, 1, rows
    # The code is next to the name: a column further left numbers the rows.
    return max((column for column in others if column < names[0]), default=others[0]), names[0], rows


def _cell(cells: list[str], column: int) -> str:
    return cells[column] if column < len(cells) else ""
