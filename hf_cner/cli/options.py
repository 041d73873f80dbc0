"""Options and helpers that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

from hf_cner.io.plain.column_names import comma_parts
from hf_cner.io.text_files import check_encoding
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
ModelOutput = Annotated[Path, Option(metavar="DIR", help="The folder for the new model.")]
Recipe = Annotated[str, Option(metavar="NAME|FILE", help="A built-in recipe, or a TOML file of your own.")]
Unlabelled = Annotated[Path | None, Option(metavar="PATH", help="More text to learn from, a text a line.")]
Terms = Annotated[Path | None, Option(metavar="FILE", help="Terms for the model to know: 'term' or 'term<TAB>label'.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same model.")]
Resume = Annotated[bool, Option("--resume", help="Go on with a run that was interrupted.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a model that is already in the output folder.")]
OverwriteFile = Annotated[bool, Option("--overwrite", help="Replace the output file if it exists.")]

# The options that set up a tagger. `tagger_settings` turns them into the keywords of `hf_cner.pipeline`.
Fields = Annotated[list[str] | None, repeated("--fields", "Give only these fields, such as assertion,value.", "F,F")]
Labels = Annotated[list[str] | None, repeated("--labels", "Keep only these types.", "L,L")]
Codes = Annotated[list[str] | None, repeated("--codes", "Code a type by a code table or saved coder.", "LABEL=PATH")]
Dictionary = Annotated[
    Path | None, Option(metavar="FILE", help="Lines of 'term<TAB>label' that always win; the label O blocks a term.")
]
Cues = Annotated[Path | None, Option(metavar="FILE", help="More cues, headings, units and the like, as TOML.")]
Roles = Annotated[
    list[str] | None, repeated("--role", "The part that a label plays in the rules, as in drug=用药.", "ROLE=LABEL")
]
SiteLabels = Annotated[list[str] | None, repeated("--site-label", "A label of body parts.", "LABEL")]
DescribedLabels = Annotated[
    list[str] | None, repeated("--described-label", "A label whose entities get a site.", "LABEL")
]
Device = Annotated[str | None, Option(metavar="NAME", help="cpu, cuda, cuda:1…")]


def tagger_settings(
    *,
    fields: list[str] | None,
    labels: list[str] | None,
    codes: list[str] | None,
    dictionary: Path | None,
    cues: Path | None,
    roles: list[str] | None,
    site_labels: list[str] | None,
    described_labels: list[str] | None,
    device: str | None,
) -> dict[str, Any]:
    """The keywords for `hf_cner.pipeline`. What is wrong whatever the model is reported as a wrong call."""
    from hf_cner.clinical.annotators import choose_fields
    from hf_cner.data.roles import role_masks

    players: dict[str, list[str]] = {}
    for role, names in _pairs(roles, "--role", "ROLE=LABEL"):
        players.setdefault(role, []).extend(comma_parts([names]))
    field_names = None if fields is None else comma_parts(fields)
    with as_wrong_call():
        choose_fields(field_names)
        role_masks([], players)
    if labels is not None and not comma_parts(labels):
        raise BadParameter("name at least one type", param_hint="--labels")
    if codes and field_names is not None and "codes" not in field_names:
        raise BadParameter("--codes needs codes among the --fields")
    return {
        "fields": field_names,
        "labels": labels and comma_parts(labels),
        "codes": {label: Path(path).expanduser() for label, path in mapping(codes, "--codes", "LABEL=PATH").items()},
        "dictionary": dictionary,
        "cues": cues,
        "roles": players,
        "site_labels": site_labels,
        "described_labels": described_labels,
        "device": device,
    }


def mapping(values: list[str] | None, option: str, form: str) -> dict[str, str]:
    """The values of a repeated option of the form KEY=VALUE."""
    pairs = _pairs(values, option, form)
    if len(dict(pairs)) < len(pairs):
        raise BadParameter(f"write {form} once for each label", param_hint=option)
    return dict(pairs)


def _pairs(values: list[str] | None, option: str, form: str) -> list[tuple[str, str]]:
    pairs = [(key, value) for key, _, value in (each.partition("=") for each in values or ())]
    if not all(key and value for key, value in pairs):
        raise BadParameter(f"write {form}", param_hint=option)
    return pairs


@contextmanager
def as_wrong_call() -> Iterator[None]:
    try:
        yield
    except CnerError as error:
        raise BadParameter(str(error)) from None


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
