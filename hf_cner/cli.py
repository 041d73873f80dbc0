"""The `hf-cner` command. It parses, calls the library and prints."""

import gc
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, BadParameter, Option

import hf_cner
from hf_cner import console
from hf_cner.console import results, say
from hf_cner.data import checking, converting, writers
from hf_cner.data.notes import Note
from hf_cner.inference.outputs import FORMATS, choose_format
from hf_cner.inference.terminal import check_view, findings_view, scores_table
from hf_cner.model.errors import CnerError

app = typer.Typer(
    help="Find clinical entities in Chinese medical notes, and train models that do.\n\n"
    "Try: hf-cner tag 上腹部疼痛3天，无恶心、呕吐。",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would show notes among the local variables
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _list(name: str, help: str, metavar: str) -> Any:
    return Option(name, metavar=metavar, help=f"{help} May be repeated.")


Data = Annotated[str, Option(metavar="PATH", help="Labelled notes: a file, a folder, or a Hub dataset id.")]
Models = Annotated[
    list[str] | None,
    Option("--model", metavar="MODEL", help="A model folder, a Hub id or 'starter'. Repeat it for a vote."),
]
ModelOutput = Annotated[Path, Option(metavar="DIR", help="The folder for the new model.")]
Recipe = Annotated[str, Option(metavar="NAME|FILE", help="A built-in recipe, or a TOML file of your own.")]
Unlabelled = Annotated[Path | None, Option(metavar="PATH", help="More text to learn from, a text a line.")]
Terms = Annotated[Path | None, Option(metavar="FILE", help="Terms for the model to know: 'term' or 'term<TAB>label'.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same model.")]
Resume = Annotated[bool, Option("--resume", help="Go on with a run that was interrupted.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a model that is already in the output folder.")]


@app.command()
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
    keep_columns: Annotated[list[str] | None, _list("--keep-columns", "Columns to carry to the output.", "A,B")] = None,
    dictionary: Annotated[
        Path | None,
        Option(metavar="FILE", help="Lines of 'term<TAB>label' that always win; the label O blocks a term."),
    ] = None,
    cues: Annotated[Path | None, Option(metavar="FILE", help="More cues for negation and the like, as TOML.")] = None,
    site_labels: Annotated[list[str] | None, _list("--site-label", "A label of body parts.", "LABEL")] = None,
    described_labels: Annotated[
        list[str] | None, _list("--described-label", "A label whose entities get a site.", "LABEL")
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
    with _as_wrong_call():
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
        say(f"wrote {output}: {_count(job.notes, 'note')}")
    if job.bad_rows:
        raise CnerError(f"{_count(job.bad_rows, 'row')} could not be tagged; {_count(job.notes, 'note')} tagged")


@app.command()
def train(
    data: Data,
    output: ModelOutput,
    recipe: Recipe = "quick",
    from_model: Annotated[
        str | None, Option("--from", metavar="MODEL", help="Fine-tune this model: a folder, a Hub id or 'starter'.")
    ] = None,
    unlabelled: Unlabelled = None,
    dictionary: Terms = None,
    seed: Seed = 0,
    resume: Resume = False,
    overwrite: Overwrite = False,
    refit: Annotated[
        bool | None,
        Option(
            "--refit/--no-refit", help="In the end, train on the development notes too. By default the recipe says."
        ),
    ] = None,
    group_column: Annotated[
        str | None,
        Option(metavar="NAME", help="Keep notes that share this column on one side of the development split."),
    ] = None,
    drop_labels: Annotated[list[str] | None, _list("--drop-label", "A type of --from to forget.", "LABEL")] = None,
    rename_labels: Annotated[
        list[str] | None, _list("--rename-label", "A type of --from, and your name for it.", "OLD=NEW")
    ] = None,
) -> None:
    """Train a model on labelled notes, or fine-tune one.

    The recipes are quick (one model), paper (an ensemble of five) and best. Unless the data has a validation split,
    20% of the notes are set aside for development. A test split is never read.

    \b
    hf-cner train --data ccks2018/ --output runs/quick
    hf-cner train --data corrected.jsonl --from starter --output runs/ours
    """
    if (drop_labels or rename_labels) and from_model is None:
        raise BadParameter("--drop-label and --rename-label need --from")
    renames = {old: new for old, _, new in (pair.partition("=") for pair in rename_labels or ())}
    if not all(old and new for old, new in renames.items()) or len(renames) < len(rename_labels or ()):
        raise BadParameter("write OLD=NEW, once for each old label", param_hint="--rename-label")
    _run_training(
        hf_cner.train,
        data=data,
        output=output,
        recipe=recipe,
        from_model=from_model,
        unlabelled=unlabelled,
        dictionary=dictionary,
        seed=seed,
        resume=resume,
        overwrite=overwrite,
        refit=refit,
        group_column=group_column,
        drop_labels=drop_labels or (),
        rename_labels=renames or None,
    )


@app.command()
def evaluate(
    data: Data,
    model: Models = None,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Predictions in any labelled format, or a CCKS submission.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    report: Annotated[
        Path | None, Option(metavar="FILE.html", help="Write a page with intervals, and the errors in their notes.")
    ] = None,
) -> None:
    """Score a model, or a file of predictions, on labelled notes.

    It uses the test split if there is one, else the validation split, else every note. Strict scores need the same
    boundaries and type; relaxed ones the same type and one shared character.

    \b
    hf-cner evaluate --data ccks2018/ --model runs/quick --report errors.html
    hf-cner evaluate --data gold.jsonl --predictions tagged.jsonl --json
    """
    if bool(model) == (predictions is not None):
        raise BadParameter("give either --model or --predictions")
    scores = hf_cner.evaluate(data, model=model or None, predictions=predictions, report=report)
    if as_json:
        print(json.dumps(scores, ensure_ascii=False))
    else:
        results.print(scores_table(scores))
    if report:
        say(f"wrote {report}")


@app.command()
def distill(
    teacher: Annotated[str, Option(metavar="MODEL", help="The model or ensemble to learn from.")],
    data: Data,
    output: ModelOutput,
    recipe: Recipe = "student",
    unlabelled: Unlabelled = None,
    dictionary: Terms = None,
    seed: Seed = 0,
    resume: Resume = False,
    overwrite: Overwrite = False,
) -> None:
    """Teach a small, fast model what a larger one knows.

    The teacher labels the unlabelled text, so the more of it, the better. The student is an ordinary model.

    \b
    hf-cner distill --teacher runs/best --data ccks2018/ \\
        --unlabelled notes.txt --output runs/student
    """
    _run_training(
        hf_cner.distill,
        teacher=teacher,
        data=data,
        output=output,
        recipe=recipe,
        unlabelled=unlabelled,
        dictionary=dictionary,
        seed=seed,
        resume=resume,
        overwrite=overwrite,
    )


@app.command()
def check(
    data: Data,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON, with every place.")] = False,
) -> None:
    """Look for faults in labelled notes, before training on them.

    It counts the labels, and lists bad rows and offsets, overlaps, mentions with several labels and repeated notes,
    each with its file and line. The exit status is 1 if training would refuse the data.

    \b
    hf-cner check --data corrected.jsonl
    """
    report = checking.check(data)
    if as_json:
        print(json.dumps(asdict(report), ensure_ascii=False))
    else:
        counts, lines = check_view(report)
        results.print(counts)
        results.print(lines, soft_wrap=True)
    if not report.readable:
        raise CnerError("mend the bad rows and offsets before training or scoring")


@app.command()
def convert(
    source: Annotated[str, Argument(metavar="IN", help="Labelled notes, in any format that --data takes.")],
    output: Annotated[Path, Argument(metavar="OUT", help="A file; for data with several splits, a new folder.")],
    format: Annotated[str | None, Option(metavar="NAME", help=f"One of {', '.join(writers.FORMATS)}.")] = None,
    least_confident_first: Annotated[
        bool, Option("--least-confident-first", help="Order the notes for review.")
    ] = False,
) -> None:
    """Write labelled notes in another format.

    Without --format, the suffix .conll means CoNLL, and the default is JSON Lines.

    \b
    hf-cner convert brat_folder/ notes.jsonl
    hf-cner convert tagged.jsonl tasks.json --format label-studio
    """
    if format is not None:
        with _as_wrong_call():
            writers.check_format(format)
    for path, notes in converting.convert(source, output, format, least_confident=least_confident_first).items():
        say(f"wrote {path}: {_count(notes, 'note')}")


@app.command()
def push(
    repo_id: Annotated[str, Argument(metavar="REPO_ID", help="The repository on the Hub, as owner/name.")],
    model: Annotated[str, Option(metavar="DIR", help="The model folder, or 'starter'.")],
    public: Annotated[bool, Option("--public", help="Let everyone see it. By default it is private.")] = False,
) -> None:
    """Upload a model, with its card and code, to the Hugging Face Hub.

    Log in first, with 'hf auth login'.

    \b
    hf-cner push --model runs/quick our-hospital/cner
    """
    from hf_cner import hub

    print(hub.push(model, repo_id, public=public))


def main(arguments: list[str] | None = None) -> None:
    """Run the command, and exit with 0 (done), 1 (failed), 2 (wrong call) or 130 (interrupted)."""
    gc.set_threshold(50_000)  # at the default, collections take a good part of the time to import PyTorch
    if not sys.stdout.isatty():  # results are UTF-8 whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="")  # type: ignore[union-attr]
    try:
        with console.own_messages_only():
            try:
                app(arguments, prog_name="hf-cner")
            finally:
                sys.stdout.flush()
    except CnerError as error:
        say(f"error: {error}", "red")
        sys.exit(1)
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            say(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}", "red")
        console.drop_unwritten_results()
        sys.exit(1)


def _run_training(function: Callable[..., dict[str, Any] | None], **arguments: Any) -> None:
    with console.progress_bars(shown=console.is_main_process()) as progress:
        result = function(**arguments, progress=progress)
    if result is None:  # another process of `accelerate launch` reports
        return
    if result["development"]:
        results.print(scores_table(result["development"], result.get("before"), "On the development notes"))
    say(f"wrote {arguments['output']}")


@contextmanager
def _as_wrong_call() -> Iterator[None]:
    try:
        yield
    except CnerError as error:
        raise BadParameter(str(error)) from None


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
