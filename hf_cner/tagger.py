"""Texts to spans to findings. Every interface comes here, and it needs neither PyTorch nor transformers."""

import gc
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from hf_cner.backends.checkpoint import Checkpoint
from hf_cner.backends.panel import Panel
from hf_cner.clinical.annotator import Columns, Reading, Settings
from hf_cner.clinical.annotators import annotators_for, choose_fields
from hf_cner.clinical.dictionary import Dictionary, DictionarySource
from hf_cner.data.roles import DEFAULT_ROLES, role_masks
from hf_cner.hub.locating import ModelName, model_folder
from hf_cner.model.errors import CnerError
from hf_cner.model.notes_in import as_texts, in_chunks
from hf_cner.model.spans import PIPELINE_KEYS, Spans, by_text, span_columns
from hf_cner.model.text import TextBatch, check_note

Finding = dict[str, Any]
Headings = Sequence[str | None] | None


@contextmanager
def _without_collections() -> Iterator[None]:
    """Findings hold no cycles, yet making so many at once would set off one garbage collection after another."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


class Tagger:
    """Finds entities, and gives each its fields. `hf_cner.pipeline` is this class.

    `model` is a folder, a Hub id, `"starter"`, or a list of them that vote. `fields` chooses among the fields, and
    `labels` keeps only those types. `roles` says which labels play which part in the rules; `site_labels` and
    `described_labels` set two of them. `codes` gives a coder, or its table, for a label.

    >>> ner = Tagger()
    >>> [(found["word"], found["entity_group"], found["assertion"]) for found in ner("无恶心呕吐")]
    [('恶心', '独立症状', 'absent'), ('呕吐', '独立症状', 'absent')]
    >>> [drug] = Tagger(labels=["药物"], fields=["dose"])("予阿司匹林100mg 口服 每日一次。")
    >>> drug["word"], drug["start"], drug["end"], drug["dose"]["amount"], drug["dose"]["per_day"]
    ('阿司匹林', 1, 5, 100, 1)
    """

    def __init__(
        self,
        model: ModelName | Sequence[ModelName] | None = None,
        *,
        fields: Sequence[str] | None = None,
        labels: Sequence[str] | None = None,
        dictionary: DictionarySource | None = None,
        cues: str | Path | None = None,
        roles: Mapping[str, Sequence[str]] | None = None,
        site_labels: Sequence[str] | None = None,
        described_labels: Sequence[str] | None = None,
        codes: Mapping[str, Any] | None = None,
        device: str | None = None,
        threads: int | None = None,
        revision: str | None = None,
        token: str | bool | None = None,
    ) -> None:
        self.fields = choose_fields(fields)
        if codes and fields is not None and "codes" not in fields:
            raise CnerError("a coder was given, but fields leaves out codes")
        model = "starter" if model is None else model
        names = [model] if isinstance(model, str | os.PathLike) else model
        panel = Panel([Checkpoint(model_folder(name, revision, token), device, threads) for name in names])
        self._panel = panel
        self._dictionary = None if dictionary is None else Dictionary(dictionary, panel.labels, panel.layer_of)
        self._labels = panel.labels if self._dictionary is None else self._dictionary.labels

        self._roles = merged_roles(roles, site_labels, described_labels)
        self._role_masks = role_masks(self._labels, self._roles)
        for role, players in self._roles.items():
            self._check_labels(f"{role}_labels", [label for label in players if label not in DEFAULT_ROLES[role]])
        self._check_labels("labels", labels or ())
        self._check_labels("codes", list(codes or ()))
        self.labels = [label for label in self._labels if labels is None or label in labels]
        self._is_wanted = None if labels is None else np.array([label in labels for label in self._labels])

        settings = Settings(cues, codes or {})
        self._annotators = [build(settings) for build in annotators_for([field.name for field in self.fields])]
        field_keys = {field.name: field.name for field in self.fields}
        self._pipeline_keys = PIPELINE_KEYS | field_keys
        self._row_keys = {name: name for name in ("start", "end", "label", "text", "score")} | field_keys

    def __call__(self, inputs: str | Iterable[str]) -> Any:
        """A string gives a list of findings, and several give a list of lists."""
        if isinstance(inputs, str):
            check_note(inputs)
            return self._tag([inputs], None, self._pipeline_keys)[0]
        return [found for texts in in_chunks(as_texts(inputs)) for found in self._tag(texts, None, self._pipeline_keys)]

    def rows(self, texts: Sequence[str], headings: Headings = None) -> list[list[Finding]]:
        """Findings with the keys of a JSON row. `headings` names the section, or table column, of each text.

        >>> [[found]] = Tagger().rows(["高血压"], ["家族史"])
        >>> found["text"], found["label"], found["section"], found["assertion"]
        ('高血压', '疾病和诊断', '家族史', 'family')
        """
        results: list[list[Finding]] = []
        for chunk in in_chunks(texts):
            own_headings = None if headings is None else headings[len(results) : len(results) + len(chunk)]
            results += self._tag(chunk, own_headings, self._row_keys)
        return results

    def annotate(self, text: str, entities: Iterable[Mapping[str, Any]]) -> list[Finding]:
        """The fields for spans from elsewhere, in the order given. A span without a score scores 1.

        >>> Tagger().annotate("否认糖尿病", [{"start": 2, "end": 5, "label": "疾病和诊断"}])[0]["assertion"]
        'absent'
        """
        check_note(text)
        given = [_checked_entity(entity, number, len(text)) for number, entity in enumerate(entities, 1)]
        if not given:
            return []
        starts, ends, names, scores = zip(*given, strict=True)
        labels = list(dict.fromkeys([*self._labels, *names]))
        batch = TextBatch([text])
        read_starts, read_ends = batch.positions(np.zeros(1, np.int64), np.array([starts, ends]))
        if (read_starts == read_ends).any():
            raise CnerError(f"entity {np.argmax(read_starts == read_ends) + 1} holds nothing but a line break")
        spans = Spans(read_starts, read_ends, np.array([labels.index(name) for name in names]), np.array(scores))
        order = spans.text_order()
        columns = self._annotate(batch, spans.select(order), labels, role_masks(labels, self._roles), None)
        findings = []
        for place, start, end in zip(order.argsort().tolist(), starts, ends, strict=True):
            finding = {key: columns[name][place] for key, name in self._pipeline_keys.items()}
            finding.update(start=start, end=end, word=text[start:end])  # as given, even with a wrap at either end
            findings.append(finding)
        return findings

    @property
    def model(self) -> Any:
        """The transformers model. Once it is touched, it is what runs, so edits to it count."""
        return self._panel.checkpoints[0].model

    @model.setter
    def model(self, model: Any) -> None:
        self._panel.checkpoints[0].model = model

    @property
    def tokenizer(self) -> Any:
        return self._panel.checkpoints[0].tokenizer

    def save_pretrained(self, save_directory: str | os.PathLike[str]) -> None:
        """Write a whole checkpoint: weights, tokenizer, code, card and training record."""
        from hf_cner.model.publishing import save_checkpoint

        self._require_one_model()
        save_checkpoint(self.model, self.tokenizer, save_directory)

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        """See the model's `push_to_hub`."""
        self._require_one_model()
        return self.model.push_to_hub(repo_id, tokenizer=self.tokenizer, **options)

    @_without_collections()
    def _tag(self, texts: list[str], headings: Headings, keys: Mapping[str, str]) -> list[list[Finding]]:
        batch = TextBatch(texts)
        spans = self._panel.find_spans(batch)
        if self._dictionary is not None:
            spans = self._dictionary.apply(batch, spans)
        columns = self._annotate(batch, spans, self._labels, self._role_masks, headings)
        if self._is_wanted is not None:  # only now, since a finding's fields may rest on spans of other types
            wanted = np.flatnonzero(self._is_wanted[spans.labels])
            spans, places = spans.select(wanted), wanted.tolist()
            columns = {name: [columns[name][place] for place in places] for name in keys.values()}
        return by_text(batch, spans, {key: columns[name] for key, name in keys.items()})

    def _annotate(
        self, batch: TextBatch, spans: Spans, labels: list[str], roles: dict[str, np.ndarray], headings: Headings
    ) -> Columns:
        reading = Reading(batch, spans, labels, roles, headings, span_columns(batch, spans, labels))
        for annotator in self._annotators:
            reading.columns |= annotator(reading)
        return reading.columns

    def _check_labels(self, setting: str, chosen: Sequence[str]) -> None:
        if isinstance(chosen, str):
            raise CnerError(f"{setting} must be a list of labels, not a string")
        if unknown := [label for label in chosen if label not in self._labels]:
            raise CnerError(f"{setting}: there is no label {unknown[0]}; the labels are {', '.join(self._labels)}")

    def _require_one_model(self) -> None:
        if (count := len(self._panel.checkpoints)) > 1:
            raise CnerError(
                f"a vote of {count} separately trained models does not fit in one checkpoint: save or push each of them"
            )


pipeline = Tagger


def merged_roles(
    roles: Mapping[str, Sequence[str]] | None, site_labels: Sequence[str] | None, described_labels: Sequence[str] | None
) -> dict[str, Sequence[str]]:
    """The labels that play each role, from the pipeline's settings of these names."""
    merged = {**DEFAULT_ROLES, **(roles or {})}
    if site_labels is not None:
        merged["site"] = site_labels
    if described_labels is not None:
        merged["described"] = described_labels
    return merged


def _checked_entity(entity: object, number: int, length: int) -> tuple[int, int, str, float]:
    """A pipeline's own findings are taken too, whose label is `entity_group`."""
    if not isinstance(entity, Mapping):
        raise CnerError(f"entity {number} must be a dict with start, end and label")
    start, end, label = entity.get("start"), entity.get("end"), entity.get("label", entity.get("entity_group"))
    if not (isinstance(start, Integral) and isinstance(end, Integral) and isinstance(label, str)):
        raise CnerError(f"entity {number} needs whole numbers for start and end, and a string for label")
    if not 0 <= int(start) < int(end) <= length:
        raise CnerError(f"entity {number} is {start}..{end}, which is no span of a text of {length:,} characters")
    score = entity.get("score")
    return int(start), int(end), label, 1.0 if score is None else float(score)
