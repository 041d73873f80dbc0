"""The small language of the files under grammar/: reading it, and drawing marked text from it.

    complaint =                         a rule; the indented lines below it are its alternatives
        3* [腹][d 痛]|[s 发热]          `|` parts alternatives too; each one on this line has weight 3
        {偶有|时有|}<symptom 2-4 comma>  a choice; then 2 to 4 draws of a rule, joined by one draw of another
        <2-9>天                         a whole number

`[腹]` is anatomy, and a letter names another type (see `marks.LABELS`). Brackets nest: `[x [胃]癌]`.
"""

import random
import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from hf_cner.starter.marks import CLOSE, OPEN


@dataclass(frozen=True, slots=True)
class Scope:
    """What one note is drawn with."""

    rules: Mapping[str, "Rule"]
    random: random.Random

    def draw(self, name: str) -> str:
        return self.rules[name](self)


Rule = Callable[[Scope], str]
Part = str | Rule  # most of a grammar is fixed text, which is not worth a call

_TOKEN = re.compile(
    r"""  <[^<>]+>      # a reference
        | \[[a-z][ ]    # the opening of a type that has a letter
        | [^][{}|<>]+   # plain text
        | .             # a bracket or a bar
    """,
    re.VERBOSE,
)
_INDENTED = re.compile(r"\s+(?:(?P<weight>[\d.]+)\* )?(?P<alternatives>.+)")
_END = "\n"  # the token after a line's last


def read_rules(paths: Iterable[Path]) -> dict[str, Rule]:
    """The rules of some files, by name. No name may come twice."""
    alternatives: dict[str, list[Part]] = {}
    weights: dict[str, list[float]] = {}
    for path in paths:
        name = ""
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            try:
                if name and (indented := _INDENTED.fullmatch(line)):
                    parts = parse(indented["alternatives"])
                    alternatives[name] += parts
                    weights[name] += [float(indented["weight"] or 1)] * len(parts)
                    continue
                name = line.removesuffix(" =")
                if name == line or name in alternatives:
                    raise ValueError("expected `name =`, with a name that is new")
                alternatives[name], weights[name] = [], []
            except ValueError as error:
                raise ValueError(f"{path.name}:{number}: {error}") from None
    return {name: choice(parts, weights[name]) for name, parts in alternatives.items()}


def parse(line: str) -> list[Part]:
    """The alternatives on one line."""
    return _alternatives(iter([*_TOKEN.findall(line), _END]), closer=_END)


def _alternatives(tokens: Iterator[str], closer: str) -> list[Part]:
    """Take tokens up to `closer`."""
    sequences: list[list[Part]] = [[]]
    while (token := next(tokens)) != closer:
        if token in (_END, "}", "]", "<", ">"):
            raise ValueError("the brackets do not match")
        if token == "|":
            sequences.append([])
        elif token == "{":
            sequences[-1].append(_one_of(_alternatives(tokens, "}")))
        elif token[0] == "[":
            letter = token[1:2]
            if letter not in OPEN:
                raise ValueError(f"{letter} names no type")
            sequences[-1] += [OPEN[letter], _one_of(_alternatives(tokens, "]")), CLOSE]
        elif token[0] == "<":
            sequences[-1].append(_reference(*token[1:-1].split()))
        else:
            sequences[-1].append(token)
    return [_sequence(parts) for parts in sequences]


def choice(alternatives: Sequence[Part], weights: Iterable[float] | None = None) -> Rule:
    """A rule that draws one alternative. Without weights they are equally likely."""
    totals = list(accumulate(weights or [1.0] * len(alternatives)))

    def choose(scope: Scope) -> str:
        part = alternatives[bisect(totals, scope.random.random() * totals[-1])]
        return part if isinstance(part, str) else part(scope)

    return choose


def _one_of(alternatives: list[Part]) -> Part:
    return alternatives[0] if len(alternatives) == 1 else choice(alternatives)


def _sequence(parts: list[Part]) -> Part:
    """Neighbouring pieces of fixed text become one."""
    joined: list[Part] = []
    for part in parts:
        if joined and isinstance(joined[-1], str) and isinstance(part, str):
            joined[-1] += part
        else:
            joined.append(part)
    if len(joined) <= 1:
        return joined[0] if joined else ""
    return lambda scope: "".join([part if isinstance(part, str) else part(scope) for part in joined])


def _reference(name: str, times: str = "", separator: str = "") -> Rule:
    """What stands between `<` and `>`."""
    if name[0].isdigit():
        least, most = map(int, name.split("-"))
        width = name.index("-")  # <01-12> keeps its leading zero
        return lambda scope: str(scope.random.randint(least, most)).zfill(width)
    if not times:
        return lambda scope: scope.draw(name)
    least, most = map(int, times.split("-"))

    def repeat(scope: Scope) -> str:
        # A draw that repeats an earlier one is left out: nobody denies the same symptom twice.
        items = dict.fromkeys([scope.draw(name) for _ in range(scope.random.randint(least, most))])
        return (scope.draw(separator) if separator else "").join(items)

    return repeat
