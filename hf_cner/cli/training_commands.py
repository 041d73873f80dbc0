"""`hf-cner train`, `distill` and `evaluate`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import BadParameter, Option

import hf_cner
from hf_cner.cli import console
from hf_cner.cli.console import results, say
from hf_cner.cli.options import (
    Data,
    Encoding,
    ModelOutput,
    Models,
    Overwrite,
    Recipe,
    Resume,
    Seed,
    SkipBadRows,
    Terms,
    Unlabelled,
    counted,
    mapping,
    repeated,
)
from hf_cner.cli.views import scores_table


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
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
        refit=refit,
        group_column=group_column,
        drop_labels=drop_labels or (),
        rename_labels=renames or None,
        own_labels_only=own_labels_only,
    )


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
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )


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
    encoding: Encoding = None,
    skip_bad_rows: SkipBadRows = False,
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
    scores = hf_cner.evaluate(
        data,
        model=model or None,
        predictions=predictions,
        report=report,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
    )
    if as_json:
        print(json.dumps(scores, ensure_ascii=False))
    else:
        title = "No test: the model learnt from these notes" if "training_notes" in scores else None
        results.print(scores_table(scores, title=title))
    if report:
        say(f"wrote {report}")


def _run_training(function: Callable[..., dict[str, Any] | None], **arguments: Any) -> None:
    with console.progress_bars(shown=console.is_main_process()) as progress:
        result = function(**arguments, progress=progress)
    if result is None:  # another process of `accelerate launch` reports
        return
    if result["development"]:
        results.print(scores_table(result["development"], result.get("before"), _origin_of_scores(result)))
    say(f"wrote {arguments['output']}")


def _origin_of_scores(record: dict[str, Any]) -> str:
    notes = counted(record["development_notes"], "development note")
    earlier = "teacher" if "teacher" in record else "source model"
    if record["earlier_exposure"] == "certain":
        return f"No test: on {notes} that the {earlier} learnt from"
    if record["earlier_exposure"] == "possible":
        return f"On {notes}; too high if the {earlier} learnt from them"
    return f"On {notes}, held out" + (" until the refit" if record["refit"] else "")
