"""Tagging a file or folder of any size: streamed, in input order, and resumable.

`hf-cner tag TEXT` comes here too and should start at once, so what it does not need is imported late.
"""

import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from hf_cner.data.notes import BadRow, Note
from hf_cner.inference.chunks import ChunkTagger, chunked, schema_for
from hf_cner.io.files import replacing, reporting
from hf_cner.io.plain.column_names import comma_parts
from hf_cner.io.plain.note_tables import TEXT_COLUMN
from hf_cner.io.protection import protect_existing
from hf_cner.io.writers.labelled import lowest_score
from hf_cner.io.writers.outputs import check_output, choose_format, write_file, write_text
from hf_cner.io.writers.rows import Finding, Tagged, as_entity, decode_row
from hf_cner.model.errors import CnerError
from hf_cner.model.spans import PIPELINE_KEYS
from hf_cner.model.text import check_note

logger = logging.getLogger(__name__)


class TaggingJob:
    """One pass over `source`, a path or notes, by `save`, `write`, `findings` or `rows`.

    A bad row is logged with its line and counted in `bad_rows`. The other rows are tagged and counted in `notes`, and
    some of them in `without_findings` too. `progress` is called with `notes`. `model` and `options` are those of
    `hf_cner.pipeline`, and name labels as the model does; `rename_labels` changes them in the output.

    >>> job = TaggingJob([Note("1", "无恶心"), Note("2", "")])
    >>> [[found["word"] for found in findings] for note, findings in job.findings()], job.without_findings
    ([['恶心'], []], 1)
    >>> job = TaggingJob("examples/unlabelled.csv", keep_columns=["patient"])
    >>> job.save("findings.csv")
    >>> job.notes, job.bad_rows
    (10, 0)
    """

    def __init__(
        self,
        source: str | Path | Iterable[Note],
        model: Any = None,
        *,
        lines: bool = False,
        text_column: str | Sequence[str] | None = None,
        id_column: str | None = None,
        keep_columns: Sequence[str] = (),
        encoding: str | None = None,
        rename_labels: Mapping[str, str] | None = None,
        least_confident_first: bool = False,
        workers: int = 1,
        progress: Callable[[int], None] | None = None,
        **options: Any,
    ) -> None:
        if workers < 1:
            raise CnerError(f"workers must be 1 or more, not {workers}")
        self.notes = self.without_findings = self.bad_rows = 0
        self._source, self._rename_labels = source, dict(rename_labels or {})
        self._least_confident_first, self._workers, self._progress = least_confident_first, workers, progress
        if not isinstance(options.get("dictionary"), str | os.PathLike | Mapping | None):
            options["dictionary"] = list(options["dictionary"])  # each worker reads it again
        if workers > 1:
            options.setdefault("threads", 1)
        self._settings = {"model": model, **options}
        self.schema = schema_for(self._settings, self._rename_labels)

        rows: Iterable[Note | BadRow]
        if isinstance(source, str | Path):
            from hf_cner.io.plain.inputs import read_inputs

            rows = read_inputs(
                source,
                lines=lines,
                text_column=text_column,
                id_column=id_column,
                keep_columns=keep_columns,
                encoding=encoding,
            )
            text_columns = [text_column] if isinstance(text_column, str) else text_column or []
            if Path(source).is_dir() and len(comma_parts(text_columns)) > 1:
                keep_columns = [*keep_columns, TEXT_COLUMN]
        else:
            rows = source
        notes = self._good_notes(rows, keep_columns)
        first = next(notes, None)  # a wrong path or column shows before the model loads
        if first is None:
            raise CnerError(f"{source if isinstance(source, str | Path) else 'the input'} holds no note to tag")
        self._notes: Iterator[Note] = chain([first], notes)
        self._tag_chunk = ChunkTagger(self._settings, self._rename_labels)
        if workers == 1:
            self._tag_chunk([])  # loads the model, so that a wrong setting shows now

    def rows(self) -> Iterable[Tagged]:
        """Each note with its findings, which have the keys of a JSON row."""
        return self._decode(chain.from_iterable(self._tag(self._notes)))

    def findings(self) -> Iterator[Tagged]:
        """Each note, with its entities, and its findings as the pipeline gives them."""
        for note, findings in self.rows():
            note.entities = list(map(as_entity, findings))
            yield note, list(map(_with_pipeline_keys, findings))

    def write(self, stream: TextIO, format: str | None = None) -> None:
        """Write one of the text formats to a stream, as the notes are tagged."""
        format = choose_format(None, format)
        if self._rows_are_the_output(format):
            for rows in self._tag(self._notes):
                stream.write(b"".join(rows).decode())
        else:
            write_text(stream, self.rows(), format)

    def save(self, output: str | Path, format: str | None = None, *, overwrite: bool = False) -> None:
        """Write a private file, which appears only when it is whole. A job that was killed goes on where it stopped."""
        from hf_cner.inference.fingerprint import fingerprint
        from hf_cner.inference.spool import skip_finished, spooling

        output = Path(output)
        format = choose_format(output, format)
        if format == "parquet":
            import_module("pyarrow.parquet")  # the lean install lacks it, which must show before the tagging
        settings = self._settings
        inputs = [
            self._source,
            settings.get("dictionary"),
            settings.get("cues"),
            *(settings.get("codes") or {}).values(),
        ]
        check_output(output, *inputs)
        protect_existing(output, overwrite)
        with (
            reporting(output),
            spooling(output.resolve(), fingerprint(settings | {"renamed": self._rename_labels})) as spool,
        ):
            with spool.rows.open("r+b") as file:
                self.notes, self.without_findings, remaining = skip_finished(file, self._notes)
                with closing(self._tag(remaining)) as chunks:
                    for rows in chunks:
                        file.write(b"".join(rows))
                        file.flush()
                os.fsync(file.fileno())
            whole = spool.rows
            if not self._rows_are_the_output(format):
                whole = spool.draft
                try:
                    with spool.rows.open("rb") as file:
                        write_file(spool.draft, self._decode(file), self.schema, format)
                except CnerError:  # the format cannot hold these notes, so there is nothing to come back for
                    spool.rows.unlink()
                    raise
            protect_existing(output, overwrite)  # it may have appeared since the job began
            with replacing(output, private=True) as temporary:
                whole.replace(temporary)

    def _rows_are_the_output(self, format: str) -> bool:
        return format == "jsonl" and not self._least_confident_first

    def _decode(self, rows: Iterable[bytes]) -> Iterable[Tagged]:
        tagged = map(decode_row, rows)
        if self._least_confident_first:
            return sorted(tagged, key=lambda pair: lowest_score(finding["score"] for finding in pair[1]))
        return tagged

    def _good_notes(self, rows: Iterable[Note | BadRow], keep_columns: Sequence[str]) -> Iterator[Note]:
        for row in rows:
            if isinstance(row, BadRow):
                self._skip(row.source, row.reason)
                continue
            try:
                check_note(row.text)
            except CnerError as error:
                self._skip(row.place(), str(error))
                continue
            if len(row.columns) < len(keep_columns):  # a text file among tables; a table's rows all need each column
                row.columns = dict.fromkeys(keep_columns) | row.columns
            yield row

    def _skip(self, source: str, reason: str) -> None:
        self.bad_rows += 1
        logger.warning("%s: skipped: %s", source, reason)

    def _tag(self, notes: Iterable[Note]) -> Generator[list[bytes], None, None]:
        chunks = chunked(notes, lambda note: len(note.text))
        if self._workers == 1:
            results = (self._tag_chunk(chunk) for chunk in chunks)
        else:
            from hf_cner.inference.pool import map_in_processes

            results = map_in_processes(self._tag_chunk, chunks, self._workers)
        with closing(results):
            for rows, without_findings in results:
                yield rows
                self.notes += len(rows)
                self.without_findings += without_findings
                if self._progress:
                    self._progress(self.notes)


def _with_pipeline_keys(finding: Finding) -> Finding:
    span = {key: finding.pop(name) for key, name in PIPELINE_KEYS.items()}
    return span | finding
