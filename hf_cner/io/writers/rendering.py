"""The renderer of the HTML pages: highlighted text, in one file that needs no network."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from hashlib import sha256
from html import escape
from itertools import cycle, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from markupsafe import Markup

from hf_cner.io.files import replacing

if TYPE_CHECKING:
    import jinja2

HUES = (212, 28, 145, 280, 52, 182, 325, 95, 250, 5)


class Mark(NamedTuple):
    start: int
    end: int
    label: str
    state: str  # an assertion, or the outcome of a comparison
    hint: str  # shown under the pointer; a mark without one has no colour either
    entry: int | None = None  # which entry of a list beside the text it belongs to


def highlighted(
    text: str, marks: Iterable[Mark], start: int, end: int, *, hue: Callable[[str], int], labelled: bool = False
) -> Markup:
    """`text[start:end]` as HTML, cut at both ends of every mark, so that marks can nest or cross and all stay visible.

    This is most of a large page, and a template takes twice as long over it. So it does its own escaping.
    """
    starting = defaultdict(list)
    cuts = {start, end}
    for mark in sorted(marks, key=lambda mark: -mark.end):
        starting[mark.start].append(mark)
        cuts.update((mark.start, mark.end))
    parts = []
    covering: list[Mark] = []  # outermost first
    for left, right in pairwise(sorted(cuts)):
        covering += starting.get(left, ())
        for mark in covering:
            parts.append(_opening_tag(mark, hue))
        parts.append(escape(text[left:right]) + "</mark>" * len(covering))
        if covering:
            if labelled:
                parts += [_label_tag(mark, hue) for mark in reversed(covering) if mark.end == right]
            covering = [mark for mark in covering if mark.end > right]
    return Markup("".join(parts))


def _opening_tag(mark: Mark, hue: Callable[[str], int]) -> str:
    entry = "" if mark.entry is None else f' data-entry="{mark.entry}"'
    hint = f' style="--hue:{hue(mark.label)}" title="{escape(mark.hint)}"' if mark.hint else ""
    return f'<mark class="{escape(mark.state)}"{entry}{hint}>'


def _label_tag(mark: Mark, hue: Callable[[str], int]) -> str:
    """The label is drawn from an attribute, so that selecting or searching a note gives its text alone."""
    state, label = escape(mark.state), escape(mark.label)
    return f'<i class="{state}" style="--hue:{hue(mark.label)}" data-label="{label}" data-state="{state}"></i>'


def inline_script(path: Path) -> dict[str, str]:
    """A script for a template, with the hash by which the page allows it and no other."""
    script = path.read_text(encoding="utf-8")
    return {"script": script, "script_hash": b64encode(sha256(script.encode()).digest()).decode()}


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
    hue = hues.__getitem__
    environment.globals.update(hue=hue, highlighted=partial(highlighted, hue=hue))
    return environment


def write_page(path: str | Path, template: str, **context: Any) -> None:
    with (
        replacing(Path(path), private=True) as temporary,
        temporary.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        file.writelines(page_environment().get_template(template).generate(context))
