"""Labelled notes as a Hub-ready folder: a Parquet file per split, and a card."""

import logging
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from hf_cner.data.loader import load_dataset
from hf_cner.io.files import replacing
from hf_cner.io.labelled.sources import Source
from hf_cner.model.errors import CnerError

if TYPE_CHECKING:
    from datasets import DatasetDict

logger = logging.getLogger(__name__)

_COLUMNS = """\
Each row is a note, with an `id`, its `text` and its `entities`. An entity has a `start`, an `end`, a `label` and its
own `text`. Offsets count code points from 0, and the end is exclusive. If the source had no validation split, it is
20% of the training notes, chosen by note with seed {seed}."""


def export_dataset(
    source: Source, output: Path, title: str, description: str, seed: int = 0, *, skip_bad_rows: bool = False
) -> list[str]:
    """Write a new folder that `datasets.load_dataset` opens, and return the names of its files."""
    import pyarrow.parquet

    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise CnerError(f"{output}: already exists; name a new folder")
    dataset = load_dataset(source, seed=seed, skip_bad_rows=skip_bad_rows)
    if "test" in dataset and not any(dataset["test"]["entities"]):
        logger.warning("the test split has no labels, so its %d notes are left out", len(dataset["test"]))
        del dataset["test"]
    files = {split: f"data/{split}-00000-of-00001.parquet" for split in dataset}
    with replacing(output, private=True) as folder:
        (folder / "data").mkdir(parents=True)
        for split, name in files.items():
            pyarrow.parquet.write_table(dataset[split].data.table, folder / name)
        body = "\n\n".join((f"# {title}", description, _COLUMNS.format(seed=seed), _counts_table(dataset)))
        (folder / "README.md").write_text(f"---\n{_metadata(title, files)}\n---\n\n{body}\n", encoding="utf-8")
    return ["README.md", *files.values()]


def _metadata(title: str, files: dict[str, str]) -> str:
    from huggingface_hub import DatasetCardData

    data_files = [{"split": split, "path": name} for split, name in files.items()]
    return DatasetCardData(
        pretty_name=title,
        language=["zh"],
        license="other",
        task_categories=["token-classification"],
        tags=["medical"],
        configs=[{"config_name": "default", "data_files": data_files}],
    ).to_yaml()


def _counts_table(dataset: "DatasetDict") -> str:
    counts = [Counter(entity["label"] for row in rows for entity in row["entities"]) for rows in dataset.values()]
    lines = [
        ["", *dataset],
        ["---", *["---:"] * len(dataset)],
        ["notes", *(f"{len(rows):,}" for rows in dataset.values())],
    ]
    for label in sorted(set().union(*counts)):
        as_text = re.sub(r"[\W_]", lambda match: f"&#{ord(match[0])};", label)  # never Markdown or HTML
        lines.append([as_text, *(f"{count[label]:,}" for count in counts)])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)
