"""`hf-cner tag`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from hf_cner.cli import console, options, tagger_options
from hf_cner.cli.console import counted, say, show
from hf_cner.cli.options import as_wrong_call, repeated
from hf_cner.data.notes import Note
from hf_cner.io.plain.column_names import comma_parts
from hf_cner.io.protection import protect_existing
from hf_cner.io.writers.outputs import FORMATS, check_output, choose_format
from hf_cner.model.errors import CnerError


def tag(
    text: Annotated[str | None, Argument(metavar="TEXT", help="One note.")] = None,
    input: Annotated[
        Path | None, Option(metavar="PATH", help="Notes: a text file, a folder, CSV, TSV, xlsx, Parquet or JSON Lines.")
    ] = None,
    model: options.Models = None,
    output: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write here. The suffix picks the format: .csv, .xlsx, .parquet, .html…"),
    ] = None,
    format: Annotated[str | None, Option(metavar="NAME", help=f"One of {', '.join(FORMATS)}.")] = None,
    overwrite: options.OverwriteFile = False,
    lines: Annotated[bool, Option("--lines", help="Take each line of a text file as a note.")] = False,
    encoding: options.Encoding = None,
    text_columns: Annotated[list[str] | None, repeated("--text-column", "Columns that hold notes.", "A,B")] = None,
    id_column: options.IdColumn = None,
    keep_columns: options.KeepColumns = None,
    fields: tagger_options.Fields = None,
    labels: tagger_options.Labels = None,
    codes: tagger_options.Codes = None,
    dictionary: tagger_options.Dictionary = None,
    cues: tagger_options.Cues = None,
    roles: tagger_options.Roles = None,
    site_labels: tagger_options.SiteLabels = None,
    described_labels: tagger_options.DescribedLabels = None,
    rename_labels: Annotated[
        list[str] | None, repeated("--rename-label", "A type of the model, and its name in the output.", "OLD=NEW")
    ] = None,
    least_confident_first: Annotated[
        bool, Option("--least-confident-first", help="Order the notes for review. This holds them all in memory.")
    ] = False,
    workers: Annotated[int, Option(min=1, metavar="N", help="Processes to tag with; one per core is best.")] = 1,
    device: tagger_options.Device = None,
) -> None:
    """Find the entities in notes, each with its assertion, site, time, value, dose and more.

    A terminal gets a table, and a pipe JSON Lines. Without --model, the built-in starter model is used. If a job with
    --output is interrupted, the same command goes on where it stopped. Bad rows are named and skipped, and the exit
    status is then 1.

    \b
    hf-cner tag 上腹部疼痛3天，无恶心、呕吐。
    hf-cner tag --input notes.csv --keep-columns patient --output findings.xlsx
    hf-cner tag --input notes/ --model runs/quick --format doccano > review.jsonl
    """
    if (text is None) == (input is None):
        raise BadParameter("give either a TEXT or --input PATH")
    options.refuse_garbled(text, "TEXT")
    if text is not None and (lines or encoding or text_columns or id_column or keep_columns):
        raise BadParameter("--lines, --encoding and the column options need --input")
    if text and text.isascii() and os.path.exists(text):  # noqa: PTH110 (Path.exists raises on a long text)
        say(f"tagging the words '{text}'; to tag that file or folder, put --input before it", "yellow")
    with as_wrong_call():
        chosen_format = choose_format(output, format)
    renames = options.mapping(rename_labels, "--rename-label", "OLD=NEW")
    settings = tagger_options.pipeline_keywords(
        fields=fields,
        labels=labels,
        codes=codes,
        dictionary=dictionary,
        cues=cues,
        roles=roles,
        site_labels=site_labels,
        described_labels=described_labels,
        device=device,
    )
    if output:  # before the wait for the model
        check_output(output, input)
        protect_existing(output, overwrite)
    from hf_cner.inference.bulk import TaggingJob  # late, so that --help and a wrong call need not wait for it

    results_fill_the_terminal = output is None and sys.stdout.isatty()
    with console.progress_bars(shown=input is not None and not results_fill_the_terminal) as progress:
        job = TaggingJob(
            input or [Note("1", text or "")],
            model,
            lines=lines,
            encoding=encoding,
            text_column=text_columns,
            id_column=id_column,
            keep_columns=comma_parts(keep_columns or ()),
            rename_labels=renames,
            least_confident_first=least_confident_first,
            workers=workers,
            progress=lambda notes: progress("tagging", notes, None),
            **settings,
        )
        if output:
            job.save(output, chosen_format, overwrite=overwrite)
        elif format is None and sys.stdout.isatty():
            from hf_cner.cli.views import findings_view

            colours: dict[str, str] = {}
            for note, findings in job.rows():
                show(findings_view(note, findings, job.schema, colours))
        else:
            job.write(sys.stdout, chosen_format)
    summary = f"{counted(job.notes, 'note')}, {job.without_findings:,} without findings"
    if output:
        say(f"wrote {output}: {summary}")
    elif input:
        say(f"tagged {summary}")
    if job.bad_rows:
        raise CnerError(f"{counted(job.bad_rows, 'row')} could not be tagged; {counted(job.notes, 'note')} tagged")
