"""Tagging on Apache Spark: a DataFrame of notes in, a DataFrame of findings out."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from hf_cner.inference.workers import chunked
from hf_cner.io.writers.rows import kept_name
from hf_cner.io.writers.tables import FINDING_COLUMNS, TABLE_COLUMNS, finding_cells
from hf_cner.model.errors import CnerError
from hf_cner.tagger import Tagger, pipeline

if TYPE_CHECKING:
    import pyarrow as pa
    from pyspark.sql import DataFrame


def tag_dataframe(
    notes: "DataFrame",
    model: Any = None,
    *,
    text_column: str = "text",
    id_column: str = "id",
    keep_columns: Sequence[str] = (),
    **options: Any,
) -> "DataFrame":
    """Give a row per finding: `note_id`, the kept columns, start, end, label, text, assertion, cue, site and score.

    `model` and `options` are those of `hf_cner.pipeline`; every executor must be able to open the paths among them.
    The id and the kept columns keep their types. A null text has no findings.
    """
    import pyarrow as pa
    from pyspark.sql.pandas.types import from_arrow_schema
    from pyspark.sql.types import StringType, StructType

    for name in (text_column, id_column, *keep_columns):
        if name not in notes.columns:
            raise CnerError(f"the DataFrame has no column {name}; it has {', '.join(notes.columns)}")
    if not isinstance(notes.schema[text_column].dataType, StringType):
        raise CnerError(f"column {text_column} holds {notes.schema[text_column].dataType.simpleString()}, not strings")

    def column(name: str, alias: str) -> Any:
        return notes["`{}`".format(name.replace("`", "``"))].alias(alias)  # quoted, or a dot would name a field

    selected = notes.select(
        column(id_column, "note_id"),
        *(column(name, kept_name(name, TABLE_COLUMNS)) for name in keep_columns),
        column(text_column, "text"),
    )
    schema = StructType([*selected.schema.fields[:-1], *from_arrow_schema(pa.schema(FINDING_COLUMNS.items())).fields])
    settings = pickle.dumps({"model": model, **options})  # as bytes, it can be a cache key
    return selected.mapInArrow(partial(_tag_batches, settings, uuid4().hex), schema)


@lru_cache(maxsize=2)
def _worker_pipeline(settings: bytes, call: str) -> Tagger:
    """Spark reuses its Python workers. `call` keeps a later call from getting a model that has since been replaced."""
    return pipeline(**pickle.loads(settings))


def _tag_batches(settings: bytes, call: str, batches: Iterable["pa.RecordBatch"]) -> Iterator["pa.RecordBatch"]:
    import pyarrow as pa

    for batch in batches:
        ner = _worker_pipeline(settings, call)
        carried = batch.drop_columns("text")
        texts = enumerate(text or "" for text in batch["text"].to_pylist())
        for chunk in chunked(texts, lambda numbered: len(numbered[1])):
            numbers, chunk_texts = zip(*chunk, strict=True)
            tagged = zip(numbers, ner(list(chunk_texts)), strict=True)
            rows = [(number, *finding_cells(finding)) for number, findings in tagged for finding in findings]
            if rows:
                sources, *columns = zip(*rows, strict=True)
                output = carried.take(pa.array(sources))
                for (name, type_name), values in zip(FINDING_COLUMNS.items(), columns, strict=True):
                    output = output.append_column(name, pa.array(values, type_name))
                yield output
