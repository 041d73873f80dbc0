"""Labelled notes as a `datasets.DatasetDict`."""

from typing import TYPE_CHECKING

from hf_cner.data.corpus import read_splits
from hf_cner.data.splitting import split_development
from hf_cner.io.labelled.sources import Source
from hf_cner.io.layout import SPLITS
from hf_cner.io.writers.rows import entity_row

if TYPE_CHECKING:
    from datasets import DatasetDict


def load_dataset(
    source: Source,
    *,
    seed: int = 0,
    group_column: str | None = None,
    encoding: str | None = None,
    skip_bad_rows: bool = False,
) -> "DatasetDict":
    """Load labelled notes in any supported format, with the columns id, text and entities.

    If the source has no validation split, 20% of its training notes become one, chosen by `seed`. The dataset is built
    in memory, so it is never stale and leaves no notes in a cache folder.

    >>> load_dataset("examples/notes.jsonl").num_rows
    {'train': 48, 'validation': 12}
    >>> load_dataset([{"text": "无恶心", "label": [[1, 3, "独立症状"]]}])["train"][0]
    {'id': '1', 'text': '无恶心', 'entities': [{'start': 1, 'end': 3, 'label': '独立症状', 'text': '恶心'}]}
    """
    from datasets import Dataset, DatasetDict, Features, List, Value

    splits = read_splits(source, group_column=group_column, encoding=encoding, skip_bad_rows=skip_bad_rows)
    if "train" in splits and "validation" not in splits:
        splits["train"], splits["validation"] = split_development(splits["train"], seed=seed)
    string, integer = Value("string"), Value("int32")
    entity = {"start": integer, "end": integer, "label": string, "text": string}
    features = Features({"id": string, "text": string, "entities": List(entity)})
    datasets = {}
    for split in SPLITS:
        if notes := splits.get(split):
            columns = {
                "id": [note.id for note in notes],
                "text": [note.text for note in notes],
                "entities": [[entity_row(entity, note.text) for entity in note.entities] for note in notes],
            }
            datasets[split] = Dataset.from_dict(columns, features=features)
    return DatasetDict(datasets)
