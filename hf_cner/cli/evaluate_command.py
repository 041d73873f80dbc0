"""`hf-cner evaluate`."""

import json
from pathlib import Path
from typing import Annotated

from typer import BadParameter, Option

import hf_cner
from hf_cner.cli.console import say, show
from hf_cner.cli.options import (
    Data,
    Encoding,
    Models,
    SkipBadRows,
)
from hf_cner.cli.views import scores_table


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
        show(scores_table(scores, title=title))
    if report:
        say(f"wrote {report}")
