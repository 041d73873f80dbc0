"""The share of findings that survive when notes are converted to traditional characters, or hard-wrapped.

A finding survives if its place, label, assertion and name do. Needs `pip install opencc`.
"""

import argparse
import random
import re
import textwrap
import unicodedata
from collections.abc import Callable
from itertools import accumulate

from opencc import OpenCC

import hf_cner
from hf_cner.data.corpus import read_evaluation_notes
from hf_cner.tagger import Tagger


def columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(character) in "WFA" else 1 for character in text)


def wrap(text: str, width: int, measure: Callable[[str], int], word: str, line_break: str) -> str:
    lines, used = [""], 0
    for piece in re.findall(word, text):
        if used + measure(piece) > width:
            lines.append("")
            used = 0
        lines[-1] += piece
        used += measure(piece)
    return line_break.join(lines)


def findings(ner: Tagger, texts: list[str]) -> set[tuple]:
    """Places count visible characters only, so that they are the same in every form of a note."""
    result = set()
    for number, (text, found) in enumerate(zip(texts, ner(texts), strict=True)):
        places = [0, *accumulate(not character.isspace() for character in text)]
        for finding in found:
            place = number, places[finding["start"]], places[finding["end"]]
            result.add((*place, finding["entity_group"], finding["assertion"], finding["name"].replace(" ", "")))
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, nargs="+", help="labelled notes; only their texts are used")
    parser.add_argument("--notes", type=int, default=102, help="how many to draw from each")
    arguments = parser.parse_args()
    texts = []
    for path in arguments.data:
        notes = read_evaluation_notes(path)
        texts += [" ".join(note.text.splitlines()) for note in random.Random(0).sample(notes, arguments.notes)]

    standard, taiwan = OpenCC("s2t"), OpenCC("s2tw")
    forms: dict[str, Callable[[str, int], str]] = {
        "traditional": lambda text, _: standard.convert(text),
        "traditional, Taiwan": lambda text, _: taiwan.convert(text),
        "wrapped by characters": lambda text, width: wrap(text, width, len, ".", "\n"),
        "by display columns, CRLF": lambda text, width: wrap(text, width, columns, ".", "\r\n"),
        "by columns, words and punctuation whole": lambda text, width: wrap(
            text, width, columns, "(?:[!-~]{1,20}|.)[，。、；]?", "\n"
        ),
        "by Python's textwrap": textwrap.fill,
    }
    ner = hf_cner.pipeline(fields=["assertion", "name"])
    expected = findings(ner, texts)
    print(f"{len(texts)} notes, {len(expected):,} findings, widths from 30 to 80 in turn\n\n| form | kept |\n|---|---|")
    for name, form in forms.items():
        changed = [form(text, 30 + number % 51) for number, text in enumerate(texts)]
        print(f"| {name} | {len(expected & findings(ner, changed)) / len(expected):.2%} |")


if __name__ == "__main__":
    main()
