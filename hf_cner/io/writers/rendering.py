"""The renderer of both HTML pages: highlighted text, in one file that needs no network."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import cycle, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from hf_cner.io.files import replacing

if TYPE_CHECKING:
    import jinja2

HUES = (212, 28, 145, 280, 52, 182, 325, 95, 250, 5)


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    state: str  # an assertion, or the outcome of a comparison
    hint: str  # shown under the pointer
    entry: int | None = None  # which entry of a list beside the text it belongs to


class Piece(NamedTuple):
    text: str
    covering: list[Mark]  # outermost first
    ending: list[Mark]  # innermost first


def pieces(text: str, marks: Iterable[Mark], start: int, end: int) -> Iterator[Piece]:
    """Cut `text[start:end]` at both ends of every mark, so that marks can nest or cross and all stay visible."""
    starting = defaultdict(list)
    cuts = {start, end}
    for mark in sorted(marks, key=lambda mark: -mark.end):
        starting[mark.start].append(mark)
        cuts.update((mark.start, mark.end))
    covering: list[Mark] = []
    for left, right in pairwise(sorted(cuts)):
        covering = [mark for mark in covering if mark.end > left] + starting[left]
        yield Piece(text[left:right], covering, [mark for mark in reversed(covering) if mark.end == right])


def page_environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("hf_cner.io.writers"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    hues: dict[str, int] = defaultdict(cycle(HUES).__next__)  # labels get colours in order of appearance
    environment.globals.update(pieces=pieces, hue=hues.__getitem__)
    return environment


def write_page(path: str | Path, template: str, **context: Any) -> None:
    with (
        replacing(Path(path), private=True) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        file.writelines(page_environment().get_template(template).generate(context))
