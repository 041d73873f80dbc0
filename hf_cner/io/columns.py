"""Which columns of a table hold the text, the id and the values to keep."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hf_cner.model.errors import CnerError

# In order of preference, and spelt as `_simplified` spells them.
_TEXT_NAMES = ("text", "originaltext", "notetext", "文本", "病历文本", "病历内容", "正文", "原文")
_VAGUE_TEXT_NAMES = ("content", "note", "sentence", "内容", "病历")
_ID_NAMES = ("id", "noteid", "docid", "recordid", "编号", "病历编号", "记录号", "病历号", "序号")


def _simplified(name: Any) -> str:
    name = unicodedata.normalize("NFKC", "" if name is None else str(name)[:200]).casefold()
    return "".join(character for character in name if character not in "_-\ufeff\u200b" and not character.isspace())


@dataclass(frozen=True)
class Positions:
    text: int
    id: int | None
    kept: dict[str, int]


@dataclass(frozen=True)
class Columns:
    """The columns that the user named. Case, width and blanks in a name do not matter."""

    text: str | None = None
    id: str | None = None
    kept: Sequence[str] = ()

    def find_header(self, rows: Sequence[Sequence[Any]]) -> tuple[int, int] | None:
        """The likeliest header among a table's first rows, as (rank, index), where a lower rank is surer."""
        candidates, widest = [], 0
        for index, row in enumerate(rows):
            names = [name for name in map(_simplified, row) if name]
            has_id = any(name in self._id_names() for name in names)
            if any(name in self._text_names() for name in names):
                # Below a row that is as wide, a word such as "note" is more likely a value than a heading.
                if self.text or has_id or len(names) > widest or len(names) == widest == 1:
                    candidates.append((0 if len(names) > 1 else 2, index))
            elif self.text is None and has_id and len(names) == 2:
                candidates.append((1, index))
            widest = max(widest, len(names))
        return min(candidates, default=None)

    def locate(self, header: Sequence[Any], source: str) -> Positions:
        names = [_simplified(name) for name in header]

        def position(wanted: str, option: str) -> int:
            found = [index for index, name in enumerate(header) if name == wanted]
            found = found or [index for index, name in enumerate(names) if name == _simplified(wanted)]
            if len(found) != 1:
                raise CnerError(f'{source}: {len(found) or "no"} columns are named "{wanted}"; check {option}')
            return found[0]

        id_name = self.id or next((name for name in _ID_NAMES if name in names), None)
        id_position = None if id_name is None else position(id_name, "--id-column")
        if self.text is not None:
            text_position = position(self.text, "--text-column")
        else:
            others = [index for index, name in enumerate(names) if name and index != id_position]
            choices = (
                [index for index in others if names[index] == "text"]
                or [index for index in others if names[index] in _TEXT_NAMES]
                or [index for index in others if names[index] in _VAGUE_TEXT_NAMES]
                or others
            )
            if len(choices) != 1:
                raise self.no_text_column(source)
            text_position = choices[0]
        return Positions(text_position, id_position, {name: position(name, "--keep-columns") for name in self.kept})

    def no_text_column(self, source: object) -> CnerError:
        # The names that were found are not listed: in a table without a header they would be a note.
        if self.text is not None:
            return CnerError(f'{source}: no header has a column named "{self.text}"; check --text-column')
        return CnerError(f"{source}: cannot tell which column holds the text; name its heading with --text-column")

    def _text_names(self) -> Sequence[str]:
        return (*_TEXT_NAMES, *_VAGUE_TEXT_NAMES) if self.text is None else (_simplified(self.text),)

    def _id_names(self) -> Sequence[str]:
        return _ID_NAMES if self.id is None else (_simplified(self.id),)
