"""From entities to findings: a user's dictionary, then assertion and site."""

from typing import Literal

import numpy as np
from typing_extensions import TypedDict

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.assertion import NO_CUE, find_cues
from hf_cner.clinical.cues import ASSERTIONS, BODY_PART, DESCRIPTION, ENTITY, Cues
from hf_cner.clinical.site import find_sites
from hf_cner.clinical.tokens import Tokens, read_tokens
from hf_cner.data.fields import Column, Field
from hf_cner.model.compiling import compiled


class Site(TypedDict):
    start: int
    end: int
    text: str


def _site_cell(sites: list[Site]) -> str | None:
    return "、".join(site["text"] for site in sites) or None


class FindingRules(Annotator):
    fields = (
        Field("assertion", Literal[ASSERTIONS], (Column("assertion", "string", "状态"),)),
        Field("cue", str | None, (Column("cue", "string", "提示词"),)),
        Field("site", list[Site], (Column("site", "string", "部位", _site_cell),)),
    )

    def __init__(self, settings: Settings) -> None:
        self._cues = Cues(settings.cues)

    def __call__(self, reading: Reading) -> Columns:
        label_roles = BODY_PART * reading.roles["site"] + DESCRIPTION * reading.roles["described"]
        spans = reading.spans
        covered = np.append(0, np.maximum.accumulate(spans.ends))[:-1]
        outer = np.flatnonzero(spans.ends > covered)
        flat = spans._replace(starts=np.maximum(spans.starts, covered)).select(outer)
        asserted, sited = _decide(read_tokens(reading.batch, flat, label_roles, self._cues), reading.batch.codes)

        count, given = len(spans.starts), reading.columns
        columns: Columns = {"assertion": ["present"] * count, "cue": [None] * count, "site": [[] for _ in range(count)]}
        cues = reading.batch.locate(asserted[:, 2], asserted[:, 3])[2]
        firsts = [*outer.tolist(), count]
        for (entity, assertion), cue in zip(asserted[:, :2].tolist(), cues, strict=True):
            for span in range(firsts[entity], firsts[entity + 1]):  # the finding, and the spans that it holds
                columns["assertion"][span], columns["cue"][span] = ASSERTIONS[assertion], cue
        for entity, body_part in outer[sited].tolist():
            columns["site"][entity].append({key: given[key][body_part] for key in ("start", "end", "text")})
        return columns


@compiled
def _decide(tokens: Tokens, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (entity, assertion, cue start, cue end) for all that is not present, and rows of (entity, its site)."""
    decided_by = find_cues(tokens)
    firsts, lasts = find_sites(tokens, codes)
    entities = np.flatnonzero(tokens.roles & ENTITY)
    numbers = np.zeros(len(tokens.roles), np.int64)
    numbers[entities] = np.arange(len(entities))
    asserted: list[int] = []
    sited: list[int] = []
    for token in entities:
        cue = decided_by[token]
        if cue != NO_CUE:
            asserted.extend((numbers[token], tokens.assertions[cue], tokens.starts[cue], tokens.ends[cue]))
        for site in range(firsts[token], lasts[token]):
            if tokens.roles[site] & BODY_PART:
                sited.extend((numbers[token], numbers[site]))
    return np.array(asserted).reshape(-1, 4), np.array(sited).reshape(-1, 2)
