"""Tagging on Apache Spark: a DataFrame of notes in, a DataFrame of findings out."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any
from uuid import uuid4

from hf_cner.clinical.annotators import choose_fields
from hf_cner.data.fields import table_cells
from hf_cner.inference.chunks import chunked
from hf_cner.io.writers.schema import Schema
from hf_cner.io.writers.tables import kept_names
from hf_cner.model.errors import CnerError
from hf_cner.model.text import check_note
from hf_cner.tagger import Tagger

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
    """Give a row per finding: `note_id`, the kept columns, and the columns that every table of findings has.

    `model` and `options` are those of `hf_cner.pipeline`; every executor must be able to open the paths among them.
    The id and the kept columns keep their types. A null text has no findings. As in Spark, names ignore case.

    >>> notes = spark.createDataFrame([("7", "无恶心呕吐")], ["id", "text"])  # doctest: +SKIP
    >>> tag_dataframe(notes).select("note_id", "text", "assertion").collect()  # doctest: +SKIP
    [Row(note_id='7', text='恶心', assertion='absent'), Row(note_id='7', text='呕吐', assertion='absent')]
    """
    import pyarrow as pa
    from pyspark.sql.pandas.types import from_arrow_schema
    from pyspark.sql.types import StringType, StructType

    text_column, id_column, *keep_columns = (_spelling(notes, name) for name in (text_column, id_column, *keep_columns))
    if not isinstance(notes.schema[text_column].dataType, StringType):
        raise CnerError(f"column {text_column} holds {notes.schema[text_column].dataType.simpleString()}, not strings")

    def column(name: str, alias: str) -> Any:
        escaped = name.replace("`", "``")
        return notes[f"`{escaped}`"].alias(alias)  # quoted, or a dot would name a field

    own_types = {column.name: column.type for column in Schema(choose_fields(options.get("fields"))).columns}
    own_names = ["note_id", *own_types]
    keep_columns = list(dict.fromkeys(keep_columns))
    own_names += [name for name in keep_columns if name.lower() in own_names]  # to Spark, Score is score
    selected = notes.select(
        column(id_column, "note_id"),
        *map(column, keep_columns, kept_names(keep_columns, own_names)),
        column(text_column, "text"),
    )
    schema = StructType([*selected.schema.fields[:-1], *from_arrow_schema(pa.schema(own_types.items())).fields])
    settings = pickle.dumps({"model": model, "threads": 1, **options})  # as bytes, it can be a cache key
    return selected.mapInArrow(partial(_tag_batches, settings, uuid4().hex, text_column), schema)


def _spelling(notes: "DataFrame", name: str) -> str:
    """The DataFrame's own spelling of a column's name."""
    matches = [name] if name in notes.columns else [own for own in notes.columns if own.lower() == name.lower()]
    if not matches:
        raise CnerError(f"the DataFrame has no column {name}; it has {', '.join(notes.columns)}")
    return matches[0]


@lru_cache(maxsize=2)
def _worker_tagger(settings: bytes, call: str) -> Tagger:
    """Spark reuses its Python workers. `call` keeps a later call from getting a model that has since been replaced."""
    return Tagger(**pickle.loads(settings))


def _tag_batches(
    settings: bytes, call: str, heading: str, batches: Iterable["pa.RecordBatch"]
) -> Iterator["pa.RecordBatch"]:
    import pyarrow as pa

    for batch in batches:
        ner = _worker_tagger(settings, call)
        schema = Schema(ner.fields)
        carried = batch.drop_columns("text")
        for chunk in chunked(_numbered_texts(batch), lambda numbered: len(numbered[1])):
            numbers, texts = zip(*chunk, strict=True)
            sources, rows = [], []  # for each finding, its note's row in the batch, and its own cells
            for number, findings in zip(numbers, ner.rows(texts, [heading] * len(texts)), strict=True):
                sources += [number] * len(findings)
                rows += [table_cells(schema.fields, finding) for finding in findings]
            if rows:
                output = carried.take(pa.array(sources))
                for column, values in zip(schema.columns, zip(*rows, strict=True), strict=True):
                    output = output.append_column(column.name, pa.array(values, column.type))
                yield output


def _numbered_texts(batch: "pa.RecordBatch") -> Iterator[tuple[int, str]]:
    """A note that is too long fails the job: a line in an executor's log would not tell anyone that it was left out."""
    for number, text in enumerate(batch["text"].to_pylist()):
        try:
            check_note(text or "")
        except CnerError as error:
            raise CnerError(f"note {batch['note_id'][number]}: {error}; filter it out, or split it") from None
        yield number, text or ""
