"""`hf-cner train` and `distill`."""

from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

import hf_cner
from hf_cner.cli.console import counted, is_main_process, progress_bars, say, show
from hf_cner.cli.options import Data, Encoding, SkipBadRows, mapping, repeated
from hf_cner.cli.views import scores_table

ModelOutput = Annotated[Path, Option(metavar="DIR", help="The folder for the new model.")]
Recipe = Annotated[str, Option(metavar="NAME|FILE", help="A built-in recipe, or a TOML file of your own.")]
Unlabelled = Annotated[Path | None, Option(metavar="PATH", help="More text to learn from, a text a line.")]
Terms = Annotated[Path | None, Option(metavar="FILE", help="Terms for the model to know: 'term' or 'term<TAB>label'.")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, metavar="N", help="The same seed gives the same model.")]
Resume = Annotated[bool, Option("--resume", help="Go on with a run that was interrupted.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace a model that is already in the output folder.")]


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
    drop_labels: Annotated[list[str] | None, repeated("--drop-label", "A type of --from to forget.", "LABEL")] = None,
    rename_labels: Annotated[
        list[str] | None, repeated("--rename-label", "A type of --from, and your name for it.", "OLD=NEW")
    ] = None,
    own_labels_only: Annotated[
        bool, Option("--own-labels-only", help="Forget every type of --from that your notes do not label.")
    ] = False,
    encoding: Encoding = None,
    skip_bad_rows: SkipBadRows = False,
) -> None:
    """Train a model on labelled notes, or fine-tune one.

    The recipes are quick (one model), paper (an ensemble of five) and best. Unless the data has a validation split,
    20% of the notes are set aside for development. A test split is never read.

    \b
    hf-cner train --data ccks2018/ --output runs/quick
    hf-cner train --data corrected.jsonl --from starter --output runs/ours
    """
    if (drop_labels or rename_labels or own_labels_only) and from_model is None:
        raise BadParameter("--drop-label, --rename-label and --own-labels-only need --from")
    renames = mapping(rename_labels, "--rename-label", "OLD=NEW")
    with progress_bars(shown=is_main_process()) as progress:
        record = hf_cner.train(
            data=data,
            output=output,
            recipe=recipe,
            from_model=from_model,
            unlabelled=unlabelled,
            dictionary=dictionary,
            seed=seed,
            resume=resume,
            overwrite=overwrite,
            encoding=encoding,
            skip_bad_rows=skip_bad_rows,
            refit=refit,
            group_column=group_column,
            drop_labels=drop_labels or (),
            rename_labels=renames or None,
            own_labels_only=own_labels_only,
            progress=progress,
        )
    _report(record, output)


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
    encoding: Encoding = None,
    skip_bad_rows: SkipBadRows = False,
) -> None:
    """Teach a small, fast model what a larger one knows.

    The teacher labels the unlabelled text, so the more of it, the better. The student is an ordinary model.

    \b
    hf-cner distill --teacher runs/best --data ccks2018/ \\
        --unlabelled notes.txt --output runs/student
    """
    with progress_bars(shown=is_main_process()) as progress:
        record = hf_cner.distill(
            teacher=teacher,
            data=data,
            output=output,
            recipe=recipe,
            unlabelled=unlabelled,
            dictionary=dictionary,
            seed=seed,
            resume=resume,
            overwrite=overwrite,
            encoding=encoding,
            skip_bad_rows=skip_bad_rows,
            progress=progress,
        )
    _report(record, output)


def _report(record: dict[str, Any] | None, output: Path) -> None:
    if record is None:  # another process of `accelerate launch` reports
        return
    if record["development"]:
        show(scores_table(record["development"], record.get("before"), _origin_of_scores(record)))
    say(f"wrote {output}")


def _origin_of_scores(record: dict[str, Any]) -> str:
    notes = counted(record["development_notes"], "development note")
    earlier = "teacher" if "teacher" in record else "source model"
    if record["earlier_exposure"] == "certain":
        return f"No test: on {notes} that the {earlier} learnt from"
    if record["earlier_exposure"] == "possible":
        return f"On {notes}; too high if the {earlier} learnt from them"
    return f"On {notes}, held out" + (" until the refit" if record["refit"] else "")
