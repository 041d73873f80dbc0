"""The options that set up a tagger, which `tag` and `serve` share."""

from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

from hf_cner.cli.options import as_wrong_call, mapping, pairs, repeated
from hf_cner.io.plain.column_names import comma_parts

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


def pipeline_keywords(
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
    for role, names in pairs(roles, "--role", "ROLE=LABEL"):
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
