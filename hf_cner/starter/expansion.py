"""The small language of the files under grammar/: reading it, and drawing labelled text from it.

    complaint =                         a rule; the indented lines below it are its alternatives
        3* [腹][d 痛]|[s 发热]          `|` parts alternatives too; each one on this line has weight 3
        {偶有|时有|}<symptom 2-4 comma>  a choice; then 2 to 4 draws of a rule, joined by one draw of another
        <2-9>天                         a whole number

`[腹]` is anatomy, and a letter names another type (see `LABELS`). Of nested brackets the outermost counts.
"""

import random
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

ANATOMY, EXAMINATION = "解剖部位", "检查"
LABELS = {"": ANATOMY, "d": "症状描述", "s": "独立症状", "m": "药物", "o": "手术", "e": EXAMINATION}

Piece = tuple[str, str | None]  # text, and its label if it is an entity
Pieces = tuple[Piece, ...]


@dataclass(frozen=True, slots=True)
class Scope:
    """What one note is drawn with. Brackets of a type that is not in `labels` have no effect."""

    rules: Mapping[str, "Rule"]
    labels: frozenset[str]
    random: random.Random

    def draw(self, name: str) -> Pieces:
        return self.rules[name](self)


Rule = Callable[[Scope], Pieces]

_TOKEN = re.compile(r"<[^<>]+>|\[[a-z] |[][{}|]|[^][{}|<>]+|.")
_LINE = re.compile(r"\s+(?:([\d.]+)\* )?(.+)")


def text_of(pieces: Pieces) -> str:
    return "".join([text for text, _ in pieces])


def read_rules(paths: Iterable[Path]) -> dict[str, Rule]:
    alternatives: dict[str, list[tuple[Rule, float]]] = {}
    for path in paths:
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            try:
                if match := _LINE.fullmatch(line):
                    weight = float(match[1] or 1)
                    alternatives[next(reversed(alternatives))] += [(rule, weight) for rule in parse(match[2])]
                elif line.endswith(" =") and line[:-2] not in alternatives:
                    alternatives[line[:-2]] = []
                else:
                    raise ValueError("expected `name =`, with a name that is new")
            except ValueError as error:
                raise ValueError(f"{path.name}:{number}: {error}") from None
    return {name: choice(*zip(*weighted, strict=True)) for name, weighted in alternatives.items()}


def parse(line: str) -> list[Rule]:
    """The alternatives on one line."""
    return _alternatives(["\n", *reversed(_TOKEN.findall(line))], closer="\n")


def _alternatives(tokens: list[str], closer: str) -> list[Rule]:
    sequences: list[list[Rule]] = [[]]
    while (token := tokens.pop()) != closer:
        if token in ("\n", "}", "]", "<", ">"):
            raise ValueError("the brackets do not match")
        if token == "|":
            sequences.append([])
        elif token == "{":
            sequences[-1].append(choice(_alternatives(tokens, "}")))
        elif token[0] == "[":
            sequences[-1].append(_entity(choice(_alternatives(tokens, "]")), LABELS[token[1:2]]))
        elif token[0] == "<":
            sequences[-1].append(_reference(*token[1:-1].split()))
        else:
            sequences[-1].append(constant(((token, None),)))
    return [_sequence(parts) for parts in sequences]


def constant(pieces: Pieces) -> Rule:
    return lambda scope: pieces


def choice(alternatives: Iterable[Rule], weights: Iterable[float] | None = None) -> Rule:
    rules = list(alternatives)
    totals = list(accumulate(weights or [1.0] * len(rules)))
    return rules[0] if len(rules) == 1 else lambda scope: scope.random.choices(rules, cum_weights=totals)[0](scope)


def _sequence(parts: list[Rule]) -> Rule:
    return parts[0] if len(parts) == 1 else lambda scope: sum([part(scope) for part in parts], ())


def _entity(inside: Rule, label: str) -> Rule:
    return lambda scope: ((text_of(inside(scope)), label),) if label in scope.labels else inside(scope)


def _reference(name: str, times: str = "", separator: str = "") -> Rule:
    if name[0].isdigit():
        least, most = map(int, name.split("-"))
        width = name.index("-")  # <01-12> keeps its leading zero
        return lambda scope: ((f"{scope.random.randint(least, most):0{width}}", None),)
    if not times:
        return lambda scope: scope.draw(name)
    least, most = map(int, times.split("-"))

    def repeat(scope: Scope) -> Pieces:
        # A draw that repeats an earlier one is left out: nobody denies the same symptom twice.
        items = dict.fromkeys([scope.draw(name) for _ in range(scope.random.randint(least, most))])
        joint = scope.draw(separator) if separator else ()
        return sum([joint + item for item in items], ())[len(joint) :]

    return repeat
