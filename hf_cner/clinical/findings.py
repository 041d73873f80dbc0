"""From entities to findings: a user's dictionary, then assertion and site."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numba import njit

from hf_cner.clinical.assertion import NO_CUE, find_cues
from hf_cner.clinical.cues import ASSERTIONS, BODY_PART, DESCRIPTION, ENTITY, Cues
from hf_cner.clinical.dictionary import Dictionary, DictionarySource
from hf_cner.clinical.site import find_sites
from hf_cner.clinical.tokens import Tokens, read_tokens
from hf_cner.model.errors import CnerError
from hf_cner.model.spans import Spans, to_entities
from hf_cner.model.text import TextBatch

SITE_LABELS = ("解剖部位", "身体部位")
DESCRIBED_LABELS = ("症状描述",)


class FindingRules:
    """Adds `assertion`, `cue` and `site` to the entities of a batch. `labels` gains the dictionary's new labels."""

    def __init__(
        self,
        labels: list[str],
        *,
        dictionary: DictionarySource | None = None,
        cues: str | Path | None = None,
        site_labels: Sequence[str] = SITE_LABELS,
        described_labels: Sequence[str] = DESCRIBED_LABELS,
    ) -> None:
        self._cues = Cues(cues)
        self._dictionary = None if dictionary is None else Dictionary(dictionary, labels)
        self.labels = list(labels) if self._dictionary is None else self._dictionary.labels
        is_site = self._mask("site_labels", site_labels, SITE_LABELS)
        is_described = self._mask("described_labels", described_labels, DESCRIBED_LABELS)
        if (is_site & is_described).any():
            raise CnerError("a label cannot be in both site_labels and described_labels")
        self._label_roles = BODY_PART * is_site + DESCRIPTION * is_described

    def __call__(self, batch: TextBatch, spans: Spans) -> list[list[dict[str, Any]]]:
        if self._dictionary is not None:
            spans = self._dictionary.apply(batch, spans)
        tokens = read_tokens(batch, spans, self._label_roles, self._cues)
        asserted, sited = _decide(tokens, batch.codes)

        notes = to_entities(batch, spans, self.labels)
        findings = list(chain.from_iterable(notes))
        for finding in findings:
            finding["assertion"], finding["cue"], finding["site"] = "present", None, []
        for entity, assertion, start, end in zip(*asserted.T.tolist(), strict=True):
            findings[entity]["assertion"], findings[entity]["cue"] = ASSERTIONS[assertion], batch.joined[start:end]
        for entity, body_part in zip(*sited.T.tolist(), strict=True):
            site = findings[body_part]
            findings[entity]["site"].append({"start": site["start"], "end": site["end"], "text": site["word"]})
        return notes

    def _mask(self, setting: str, chosen: Sequence[str], default: Sequence[str]) -> np.ndarray:
        if isinstance(chosen, str):
            raise CnerError(f"{setting} must be a list of labels, not a string")
        if unknown := [label for label in chosen if label not in self.labels and label not in default]:
            raise CnerError(f"{setting} names {unknown[0]}, but the labels are {', '.join(self.labels)}")
        return np.array([label in chosen for label in self.labels], np.bool_)


@njit(cache=True)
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
