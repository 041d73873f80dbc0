"""Options and helpers that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from typer import BadParameter, Option

from hf_cner.io.text_files import check_encoding, is_damaged
from hf_cner.model.errors import CnerError


def repeated(name: str, help: str, metavar: str) -> Any:
    return Option(name, metavar=metavar, help=f"{help} May be repeated.")


def _known_encoding(name: str | None) -> str | None:
    with as_wrong_call():
        check_encoding(name)
    return name


Data = Annotated[str, Option(metavar="PATH", help="Labelled notes: a file, a folder, or a Hub dataset id.")]
Encoding = Annotated[
    str | None,
    Option(
        metavar="NAME",
        callback=_known_encoding,
        help="The encoding of the text files, if it is not UTF-8, GB18030 or UTF-16.",
    ),
]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Leave out and count faulty rows and spans.")]
Models = Annotated[
    list[str] | None,
    Option("--model", metavar="MODEL", help="A model folder, a Hub id or 'starter'. Repeat it for a vote."),
]
KeepColumns = Annotated[list[str] | None, repeated("--keep-columns", "Columns to carry to the output.", "A,B")]
IdColumn = Annotated[str | None, Option(metavar="NAME", help="The column that holds their ids.")]
OverwriteFile = Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")]


def refuse_garbled(argument: str | None, name: str) -> None:
    if argument and is_damaged(argument):
        raise BadParameter(f"{name} is not valid in this terminal's encoding: set PYTHONUTF8=1, or use --input")


def mapping(values: list[str] | None, option: str, form: str) -> dict[str, str]:
    """The values of a repeated option of the form KEY=VALUE."""
    given = pairs(values, option, form)
    if len(dict(given)) < len(given):
        raise BadParameter(f"write {form} once for each label", param_hint=option)
    return dict(given)


def pairs(values: list[str] | None, option: str, form: str) -> list[tuple[str, str]]:
    """As `mapping`, where a key may be repeated."""
    given = []
    for each in values or ():
        key, _, value = each.partition("=")
        if not (key and value):
            raise BadParameter(f"write {form}", param_hint=option)
        given.append((key, value))
    return given


@contextmanager
def as_wrong_call() -> Iterator[None]:
    """An error in the block shows the usage, and gives status 2."""
    try:
        yield
    except CnerError as error:
        raise BadParameter(str(error)) from None
