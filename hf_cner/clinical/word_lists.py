"""A file's lists of words with the user's additions, folded, as regular expressions need them."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from hf_cner.clinical.word_files import checked_words, read_words
from hf_cner.model.errors import CnerError
from hf_cner.model.folding import fold


class WordLists:
    """In the sections named by `open_sections`, a user may add keys as well as words."""

    def __init__(self, name: str, users_file: str | Path | None, open_sections: Collection[str] = ()) -> None:
        built_in, users = read_words(name, users_file)
        self.tables = {
            section: {key: _folded(words) for key, words in table.items()} for section, table in built_in.items()
        }
        for section, table in users.items():
            lists = self.tables[section]
            for key, words in table.items():
                if not key or (key not in lists and section not in open_sections):
                    raise CnerError(f"{users_file}: [{section}] has no list {key}; its lists are {', '.join(lists)}")
                added = _folded(checked_words(words, f"{users_file}: [{section}] {key}"))
                lists[key] = (*lists.pop(key, ()), *added)  # last, so that it wins in `spellings`

    def spellings(self, section: str) -> dict[str, str]:
        """From each word of a section to the key that it stands under. A key is a spelling of itself."""
        table = self.tables[section]
        return {fold(key): key for key in table} | {word: key for key, words in table.items() for word in words}


def any_of(words: Iterable[str]) -> str:
    """A pattern for the longest of the words.

    >>> any_of(["m", "mg"])
    '(?:mg|m)'
    """
    return f"(?:{'|'.join(map(re.escape, sorted(words, key=len, reverse=True))) or '(?!)'})"


def skip(pattern: re.Pattern[str], text: str, place: int) -> int:
    """The place after what `pattern` matches at `place`, if anything."""
    found = pattern.match(text, place)
    return found.end() if found else place


def is_han(character: str) -> bool:
    return "\u4e00" <= character <= "\u9fff"


def is_latin(character: str) -> bool:
    return "a" <= character <= "z"


def _folded(words: list[str]) -> tuple[str, ...]:
    return tuple(map(fold, words))
