"""All the annotators, and choosing among their fields."""

from collections.abc import Sequence

from hf_cner.clinical.annotator import Annotator
from hf_cner.clinical.codes import Codes
from hf_cner.clinical.context.assertion import AssertionRules
from hf_cner.clinical.context.naming import NameRules
from hf_cner.clinical.context.site import SiteRules
from hf_cner.clinical.numbers.dose import DoseRules
from hf_cner.clinical.numbers.stage import StageRules
from hf_cner.clinical.numbers.value import ValueRules
from hf_cner.clinical.timeline.historical import HistoricalRules
from hf_cner.clinical.timeline.section import SectionRules
from hf_cner.clinical.timeline.timing import TimeRules
from hf_cner.data.fields import Field
from hf_cner.model.errors import CnerError

# In the order of a finding's keys. They run in the order that their `needs` ask for.
ANNOTATORS: tuple[type[Annotator], ...] = (
    AssertionRules,
    SiteRules,
    NameRules,
    SectionRules,
    TimeRules,
    HistoricalRules,
    ValueRules,
    StageRules,
    DoseRules,
    Codes,
)  # fmt: skip
FIELDS = {field.name: field for annotator in ANNOTATORS for field in annotator.fields}
_GIVERS = {field.name: annotator for annotator in ANNOTATORS for field in annotator.fields}


def choose_fields(names: Sequence[str] | None) -> list[Field]:
    """In the usual order, whatever the order of `names`. None means all."""
    if isinstance(names, str):
        raise CnerError("fields must be a list of names, not a string")
    if unknown := [name for name in names or () if name not in FIELDS]:
        raise CnerError(f"there is no field {unknown[0]}; the fields are {', '.join(FIELDS)}")
    return [field for name, field in FIELDS.items() if names is None or name in names]


def annotators_for(names: Sequence[str]) -> list[type[Annotator]]:
    """Those that give the named fields, each after those that it needs."""
    ordered: list[type[Annotator]] = []
    for name in names:
        ordered += [*annotators_for(_GIVERS[name].needs), _GIVERS[name]]
    return list(dict.fromkeys(ordered))
