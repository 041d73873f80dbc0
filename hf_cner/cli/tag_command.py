"""`hf-cner tag`."""

import os
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from hf_cner.cli import console
from hf_cner.cli.console import results, say
from hf_cner.cli.options import Models, as_wrong_call, counted, repeated
from hf_cner.cli.views import findings_view
from hf_cner.data.notes import Note
from hf_cner.io.writers.outputs import FORMATS, choose_format
from hf_cner.model.errors import CnerError


def tag(
    text: Annotated[str | None, Argument(metavar="TEXT", help="One note.")] = None,
    input: Annotated[
        Path | None, Option(metavar="PATH", help="Notes: a text file, a folder, CSV, TSV, xlsx, Parquet or JSON Lines.")
    ] = None,
    model: Models = None,
    output: Annotated[
        Path | None,
        Option(metavar="FILE", help="Write here. The suffix picks the format: .csv, .xlsx, .parquet, .html…"),
    ] = None,
    format: Annotated[str | None, Option(metavar="NAME", help=f"One of {', '.join(FORMATS)}.")] = None,
    lines: Annotated[bool, Option("--lines", help="Take each line of a text file as a note.")] = False,
    text_column: Annotated[str | None, Option(metavar="NAME", help="The column that holds the notes.")] = None,
    id_column: Annotated[str | None, Option(metavar="NAME", help="The column that holds their ids.")] = None,
    keep_columns: Annotated[
        list[str] | None, repeated("--keep-columns", "Columns to carry to the output.", "A,B")
    ] = None,
    dictionary: Annotated[
        Path | None,
        Option(metavar="FILE", help="Lines of 'term<TAB>label' that always win; the label O blocks a term."),
    ] = None,
    cues: Annotated[Path | None, Option(metavar="FILE", help="More cues for negation and the like, as TOML.")] = None,
    site_labels: Annotated[list[str] | None, repeated("--site-label", "A label of body parts.", "LABEL")] = None,
    described_labels: Annotated[
        list[str] | None, repeated("--described-label", "A label whose entities get a site.", "LABEL")
    ] = None,
    least_confident_first: Annotated[
        bool, Option("--least-confident-first", help="Order the notes for review. This holds them all in memory.")
    ] = False,
    workers: Annotated[int, Option(min=1, metavar="N", help="Processes to tag with; one per core is best.")] = 1,
    device: Annotated[str | None, Option(metavar="NAME", help="cpu, cuda, cuda:1…")] = None,
) -> None:
    """Find the entities in notes, with negation and body site.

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
    if text is not None and (lines or text_column or id_column or keep_columns):
        raise BadParameter("--lines and the column options need --input")
    if text and text.isascii() and os.path.exists(text):  # noqa: PTH110 (Path.exists raises on a long text)
        say(f"tagging the words '{text}'; to tag that file or folder, put --input before it", "yellow")
    with as_wrong_call():
        chosen_format = choose_format(output, format)
    as_table = output is None and format is None and sys.stdout.isatty()
    labels = {"site_labels": site_labels, "described_labels": described_labels}
    from hf_cner.inference.bulk import TaggingJob  # late: huggingface_hub reads the quiet settings on import

    with console.progress_bars(shown=input is not None and (output is not None or not sys.stdout.isatty())) as progress:
        job = TaggingJob(
            input or [Note("1", text or "")],
            model,
            lines=lines,
            text_column=text_column,
            id_column=id_column,
            keep_columns=[name.strip() for names in keep_columns or () for name in names.split(",")],
            least_confident_first=least_confident_first,
            workers=workers,
            progress=lambda notes: progress("tagging", notes, None),
            dictionary=dictionary,
            cues=cues,
            device=device,
            **{name: value for name, value in labels.items() if value},
        )
        if output:
            job.save(output, chosen_format)
        elif as_table:
            colours: dict[str, str] = {}
            for note, findings in job.findings():
                results.print(findings_view(note, findings, colours))
        else:
            job.write(sys.stdout, chosen_format)
    if output:
        say(f"wrote {output}: {counted(job.notes, 'note')}")
    if job.bad_rows:
        raise CnerError(f"{counted(job.bad_rows, 'row')} could not be tagged; {counted(job.notes, 'note')} tagged")
