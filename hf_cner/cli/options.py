"""Options and helpers that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

from hf_cner.model.errors import CnerError


def repeated(name: str, help: str, metavar: str) -> Any:
    return Option(name, metavar=metavar, help=f"{help} May be repeated.")


Data = Annotated[str, Option(metavar="PATH", help="Labelled notes: a file, a folder, or a Hub dataset id.")]
Encoding = Annotated[
    str | None, Option(metavar="NAME", help="The encoding of the text files, if it is not UTF-8, GB18030 or UTF-16.")
]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Leave out and count labelled notes that have faults.")]
Models = Annotated[
    list[str] | None,
    Option("--model", metavar="MODEL", help="A model folder, a Hub id or 'starter'. Repeat it for a vote."),
]
ModelOutput = Annotated[Path, Option(metavar="DIR", help="The folder for the new model.")]
Recipe = Annotated[str, Option(metavar="NAME|FILE", help="A built-in recipe, or a TOML file of your own.")]
Unlabelled = Annotated[Path | None, Option(metavar="PATH", help="More text to learn from, a text a line.")]
Terms = Annotated[Path | None, Option(metavar="FILE", help="Terms for the model to know: 'term' or 'term<TAB>label'.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same model.")]
Resume = Annotated[bool, Option("--resume", help="Go on with a run that was interrupted.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a model that is already in the output folder.")]


@contextmanager
def as_wrong_call() -> Iterator[None]:
    try:
        yield
    except CnerError as error:
        raise BadParameter(str(error)) from None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
