"""A model's card, from its config and training record. It lives here so that `push_to_hub` has one everywhere."""

import json
import re
import shlex
from functools import partial
from typing import Any

from .card_template import CARD, USAGE, USAGE_END, USAGE_START
from .errors import CnerError
from .hub_ids import HUB_ID
from .labels import entity_types

Table = dict[str, Any]

PACKAGES = ("transformers>=5.20,<6", "torch", "numba", "pytorch-crf", "rjieba")  # what this folder's code needs
EXAMPLE = "患者上腹部疼痛，无恶心呕吐，行胃癌根治术后予奥沙利铂化疗。"

_ARCHITECTURES = {
    "cner-cnn": "CNN-CRF",
    "cner-bilstm": "BiLSTM-CRF",
    "cner-bilstm-cnn": "BiLSTM-CNN-CRF",
    "cner-bilstm-plus-cnn": "BiLSTM+CNN-CRF",
    "cner-lattice": "Lattice LSTM-CRF",
    "cner-transformer": "Transformer-BiLSTM-CRF",
    "cner-ensemble": "Ensemble",
}
_FEATURES = {"char": "characters", "bigram": "bigrams", "word": "words", "stroke": "strokes", "dictionary": "terms"}
_FRONT_MATTER = re.compile(r"\A(?:---\n(.*?)\n---\n)?", re.DOTALL)
_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#!:@]")


def render_card(
    config: Table,
    record: Table | None,
    *,
    dataset: str | None = None,
    test_scores: Table | None = None,
    remarks: str | None = None,
    name: str = ".",
) -> str:
    """`config` and `record` are what config.json and training.json hold.

    `test_scores` were measured on the test notes of `dataset`. `remarks` is Markdown that follows the first line.
    `name` is what the usage opens: a Hub id, a folder or `starter`.
    """
    record = record or {}
    title = _architecture(config["model_type"])
    bases = _hub_bases(record)
    return _render(
        CARD,
        metadata=_metadata(title, bases, dataset, test_scores, record.get("development")),
        title=title,
        labels=entity_types(config["id2label"], config.get("head_types")),
        layers=config.get("layers") or [],
        remarks=remarks,
        usage=_usage(name),
        dataset=dataset,
        test_scores=test_scores,
        record=record,
        bases=bases,
        members=_member_rows(config, record),
        averaging=config.get("averaging"),
        voters={label: [number + 1 for number in numbers] for label, numbers in config.get("voters", {}).items()},
    )


def with_usage_of(card: str, name: str) -> str:
    """The card, with usage that opens `name`. Whatever its owner wrote around that part stays."""
    return re.sub(f"{USAGE_START}.*?{USAGE_END}", lambda _: _usage(name), card, flags=re.DOTALL)


def with_metadata_of(card: str, other: str) -> str:
    """The card, with the metadata that it lacks and `other` has, but for what describes the other's weights."""
    import yaml

    try:
        own, others = (yaml.safe_load(_FRONT_MATTER.match(text)[1] or "") or {} for text in (card, other))  # type: ignore[index]
    except yaml.YAMLError:
        raise CnerError("the metadata at the top of README.md is not valid YAML") from None
    added = {key: value for key, value in others.items() if key not in own and key not in ("model-index", "base_model")}
    if not added:
        return card
    front = yaml.safe_dump(own | added, allow_unicode=True, sort_keys=False)
    return _FRONT_MATTER.sub(lambda _: f"---\n{front}---\n", card)


def _usage(name: str) -> str:
    return f"{USAGE_START}\n\n{_render(USAGE, name=name, example=EXAMPLE, packages=PACKAGES)}\n{USAGE_END}"


def _hub_bases(record: Table) -> list[str]:
    if "base_model" in record:  # fine-tuning ignores the recipe's members
        names = [record["base_model"]]
    else:
        names = [member.get("encoder") for member in record.get("recipe", {}).get("members", [])]
    return [name for name in dict.fromkeys(names) if name and HUB_ID.fullmatch(name)]


def _member_rows(config: Table, record: Table) -> list[list[object]]:
    members = config.get("members", [config])
    recipe = record.get("recipe", {})
    schedules = [member["training"] for member in recipe.get("members", [])]
    if "old_types" in record and len(schedules) >= len(members):
        schedules = []  # none of the recipe's own members joined the fine-tuned ones
    schedules = [recipe.get("fine_tuning", {})] * (len(members) - len(schedules)) + schedules
    scores = record.get("members") or [record.get("development") if len(members) == 1 else None] * len(members)
    return [
        [
            _architecture(member["model_type"]),
            ", ".join(words for feature, words in _FEATURES.items() if member.get(f"{feature}_size")),
            member.get("hidden_size", ""),
            *(f"{schedule[key]:g}" if schedule else "" for key in ("epochs", "learning_rate")),
            f"{score['strict']['f1']:.2f}" if score else "",
        ]
        for member, schedule, score in zip(members, schedules, scores, strict=True)
    ]


def _metadata(title: str, bases: list[str], dataset: str | None, test: Table | None, development: Table | None) -> str:
    from huggingface_hub import EvalResult, ModelCardData

    results = [
        EvalResult(
            task_type="token-classification",
            dataset_type=re.sub(r"[^\w./-]+", "-", source.lower()),
            dataset_name=source,
            dataset_split=split,
            metric_type=metric,
            metric_name=f"{match} {metric}",
            metric_config=match,
            metric_value=round(scores[match][metric], 2),
        )
        for source, split, scores in [(dataset or "test notes", "test", test), ("own notes", "validation", development)]
        if scores
        for match in ("strict", "relaxed")
        for metric in ("f1", "precision", "recall")
    ]
    return ModelCardData(
        language="zh",
        library_name="transformers",
        pipeline_tag="token-classification",
        tags=["hf-cner", "named-entity-recognition", "medical"],
        base_model=bases or None,
        model_name=title if results else None,
        eval_results=results or None,
    ).to_yaml()


def _render(template: str, **values: Any) -> str:
    from jinja2 import Environment

    environment = Environment(trim_blocks=True, keep_trailing_newline=True)
    environment.filters |= {
        "architecture": _architecture,
        "figures": _figures,
        "python": partial(json.dumps, ensure_ascii=False),
        "shell": shlex.quote,
        "text": _as_text,
    }
    return environment.from_string(template).render(values)


def _architecture(model_type: str) -> str:
    return _ARCHITECTURES.get(model_type, model_type)


def _figures(scores: Table) -> str:
    strict = [scores["strict"][metric] for metric in ("precision", "recall", "f1")]
    return " | ".join(f"{figure:.2f}" for figure in (*strict, scores["relaxed"]["f1"]))


def _as_text(value: object) -> str:
    """One line in which Markdown finds no markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
