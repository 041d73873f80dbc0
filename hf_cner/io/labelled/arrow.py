"""Rows of `datasets` datasets: in memory, in Parquet files, saved to disk, or on the Hub."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hf_cner.io.files import library_errors
from hf_cner.io.json_rows import Row
from hf_cner.model.errors import CnerError


def dataset_rows(dataset: Any, name: str) -> Iterator[Row]:
    """Plain rows, with class numbers replaced by their names."""
    with library_errors(name, "a dataset"):
        for number, row in enumerate(dataset.with_format(None), 1):
            yield f"{name}:{number}", _named(row, dataset.features)


def _named(value: Any, feature: Any) -> Any:
    if isinstance(value, dict) and isinstance(feature, dict):
        return {key: _named(item, feature.get(key)) for key, item in value.items()}
    if isinstance(value, list) and hasattr(feature, "feature"):
        return [_named(item, feature.feature) for item in value]
    if isinstance(value, int) and hasattr(feature, "names"):
        return feature.names[value] if 0 <= value < len(feature.names) else None
    return value


def open_parquet(path: Path) -> Any:
    import pyarrow.parquet
    from datasets import Dataset

    with library_errors(path, "a dataset"):
        return Dataset(pyarrow.parquet.ParquetFile(path).read(), fingerprint="unused")


def is_saved_dataset(folder: Path) -> bool:
    return (folder / "state.json").is_file() and (folder / "dataset_info.json").is_file()


def open_saved_dataset(folder: Path) -> Any:
    from datasets import Dataset

    with library_errors(folder, "a dataset"):
        return Dataset.load_from_disk(str(folder), keep_in_memory=True)


def open_hub_dataset(repo_id: str) -> Any:
    import datasets

    try:
        return datasets.load_dataset(repo_id)
    except Exception as error:
        raise CnerError(
            f"{repo_id}: no such file or folder, and no Hub dataset of that name could be opened "
            f"({type(error).__name__})"
        ) from None
