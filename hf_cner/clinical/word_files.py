"""The rules' words: the TOML files in this folder, and one file of the user's that may add to any of them."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from hf_cner.io.files import existing
from hf_cner.io.text_files import read_text
from hf_cner.model.errors import CnerError

Tables = dict[str, dict[str, Any]]


def read_words(name: str, users_file: str | Path | None) -> tuple[Tables, Tables]:
    """The tables of the built-in file `name`, and the user's tables of the same names."""
    built_in = _built_in()
    if users_file is None:
        return built_in[name], {}
    try:
        users = tomllib.loads(read_text(existing(users_file)))
    except tomllib.TOMLDecodeError as error:
        raise CnerError(f"{users_file}: not a TOML file of cues: {error}") from None
    known = [section for tables in built_in.values() for section in tables]
    for section, table in users.items():
        if section not in known or not isinstance(table, dict):
            raise CnerError(f"{users_file}: {section} is not a section; the sections are [{'], ['.join(known)}]")
    return built_in[name], {section: table for section, table in users.items() if section in built_in[name]}


def checked_words(words: object, where: str) -> list[str]:
    if not isinstance(words, list) or not all(isinstance(word, str) and word for word in words):
        raise CnerError(f"{where} must be a list of words, none of them empty")
    return words


@cache
def _built_in() -> dict[str, Tables]:
    files = sorted(Path(__file__).parent.glob("*.toml"))
    return {file.stem: tomllib.loads(file.read_text(encoding="utf-8")) for file in files}
