"""Tagging a file or folder of any size: streamed, in input order, and resumable."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any, TextIO

from hf_cner.data.notes import BadRow, Note
from hf_cner.hub.locating import model_folder
from hf_cner.inference.spool import skip_finished, spooling
from hf_cner.inference.workers import chunked, open_pipeline, tag_chunk, tag_in_processes
from hf_cner.io.files import replacing, reporting
from hf_cner.io.plain.inputs import read_inputs
from hf_cner.io.writers.outputs import by_confidence, check_output, choose_format, write_file, write_text
from hf_cner.io.writers.rows import Tagged, decode_row
from hf_cner.model.errors import CnerError
from hf_cner.model.text import check_note

logger = logging.getLogger(__name__)

MODEL_FILES = (".json", ".txt", ".safetensors")


class TaggingJob:
    """One pass over `source`, a path or notes, by `save`, `write` or `findings`.

    A bad row is logged with its line and counted in `bad_rows`; the other rows are tagged, and counted in `notes`.
    `progress` is called with that count. `model` and `options` are those of `hf_cner.pipeline`.
    """

    def __init__(
        self,
        source: str | Path | Iterable[Note],
        model: Any = None,
        *,
        lines: bool = False,
        text_column: str | None = None,
        id_column: str | None = None,
        keep_columns: Sequence[str] = (),
        least_confident_first: bool = False,
        workers: int = 1,
        progress: Callable[[int], None] | None = None,
        **options: Any,
    ) -> None:
        if workers < 1:
            raise CnerError(f"workers must be 1 or more, not {workers}")
        self.notes = self.bad_rows = 0
        self._source = source
        self._least_confident_first, self._workers, self._progress = least_confident_first, workers, progress
        if not isinstance(options.get("dictionary"), str | Path | None):
            options["dictionary"] = list(options["dictionary"])  # each worker reads it again
        self._settings = {"model": model, **options}
        rows: Iterable[Note | BadRow] = (
            read_inputs(source, lines=lines, text_column=text_column, id_column=id_column, keep_columns=keep_columns)
            if isinstance(source, str | Path)
            else source
        )
        notes = self._good_notes(rows, keep_columns)
        first = next(notes, None)  # a wrong path or column shows before the model loads
        if first is None:
            raise CnerError(f"{source if isinstance(source, str | Path) else 'the input'} holds no note to tag")
        self._notes: Iterator[Note] = chain([first], notes)
        self._pipeline = open_pipeline(self._settings) if workers == 1 else None

    def findings(self) -> Iterable[Tagged]:
        """Each note with its findings."""
        return self._decode(chain.from_iterable(self._tag(self._notes)))

    def write(self, stream: TextIO, format: str | None = None) -> None:
        """Write one of the text formats to a stream, as the notes are tagged."""
        format = choose_format(None, format)
        if self._rows_are_the_output(format):
            for rows in self._tag(self._notes):
                stream.write(b"".join(rows).decode())
        else:
            write_text(stream, self.findings(), format)

    def save(self, output: str | Path, format: str | None = None) -> None:
        """Write a file, which appears only when it is whole. A job that was killed goes on where it stopped."""
        output = Path(output)
        format = choose_format(output, format)
        check_output(output, self._source, self._settings.get("dictionary"), self._settings.get("cues"))
        with reporting(output), spooling(output.resolve(), self._fingerprint()) as spool:
            with spool.open("r+b") as file:
                self.notes, remaining = skip_finished(file, self._notes)
                for rows in self._tag(remaining):
                    file.write(b"".join(rows))
                    file.flush()
                os.fsync(file.fileno())
            if self._rows_are_the_output(format):
                with replacing(output) as temporary:
                    spool.replace(temporary)
            else:
                with spool.open("rb") as file:
                    write_file(output, self._decode(file), format)

    def _rows_are_the_output(self, format: str) -> bool:
        return format == "jsonl" and not self._least_confident_first

    def _decode(self, rows: Iterable[bytes]) -> Iterable[Tagged]:
        tagged = map(decode_row, rows)
        return by_confidence(tagged) if self._least_confident_first else tagged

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

    def _tag(self, notes: Iterable[Note]) -> Iterator[list[bytes]]:
        chunks = chunked(notes, lambda note: len(note.text))
        if self._pipeline is not None:
            results: Iterator[list[bytes]] = map(partial(tag_chunk, self._pipeline), chunks)
        else:
            results = tag_in_processes(chunks, self._settings, self._workers)
        for rows in results:
            yield rows
            self.notes += len(rows)
            if self._progress:
                self._progress(self.notes)

    def _fingerprint(self) -> str:
        """A digest of all that decides a note's findings. Contents count, not paths: a folder may be retrained."""
        settings = dict(self._settings)
        model = settings.pop("model") or "starter"
        folders = map(model_folder, model if isinstance(model, list | tuple) else [model])
        files = [file for folder in folders for file in sorted(folder.iterdir()) if file.suffix in MODEL_FILES]
        files += [settings.pop(name) for name in ("dictionary", "cues") if isinstance(settings.get(name), str | Path)]
        others = sorted((name, value) for name, value in settings.items() if value is not None)
        digest = hashlib.sha256(repr((version("hf-cner"), others)).encode())
        for path in files:
            with Path(path).open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()[:16]
