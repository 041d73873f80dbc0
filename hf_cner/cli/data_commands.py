"""`hf-cner check` and `convert`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hf_cner.cli.check_view import check_view
from hf_cner.cli.console import counted, say, show
from hf_cner.cli.options import Data, Encoding, OverwriteFile, SkipBadRows, as_wrong_call
from hf_cner.data import checking, converting
from hf_cner.io.writers import labelled as writers
from hf_cner.model.errors import CnerError


def check(
    data: Data,
    as_json: Annotated[bool, Option("--json", help="Print the result as JSON, with every place.")] = False,
    encoding: Encoding = None,
) -> None:
    """Look for faults in labelled notes, before training on them.

    It counts the labels, shows the layers that training will use, and gives the first bad rows and offsets, overlaps,
    mentions with several labels and repeated notes. The exit status is 1 if training would refuse the data.

    \b
    hf-cner check --data corrected.jsonl
    """
    report = checking.check(data, encoding=encoding)
    if as_json:
        print(json.dumps(asdict(report), ensure_ascii=False))
    else:
        counts, lines = check_view(report)
        show(counts)
        show(lines, soft_wrap=True)
    if not any(report.notes.values()):
        raise CnerError("no labelled note could be read")
    if not report.readable:
        raise CnerError(
            "mend the bad rows and offsets before training or scoring, or leave them out with --skip-bad-rows"
        )


def convert(
    source: Annotated[str, Argument(metavar="IN", help="Labelled notes, in any format that --data takes.")],
    output: Annotated[Path, Argument(metavar="OUT", help="A file; for data with several splits, a new folder.")],
    format: Annotated[str | None, Option(metavar="NAME", help=f"One of {', '.join(writers.FORMATS)}.")] = None,
    least_confident_first: Annotated[
        bool, Option("--least-confident-first", help="Order the notes for review.")
    ] = False,
    encoding: Encoding = None,
    skip_bad_rows: SkipBadRows = False,
    overwrite: OverwriteFile = False,
) -> None:
    """Write labelled notes in another format.

    Without --format, .conll means CoNLL and .json one JSON array, and the default is JSON Lines.

    \b
    hf-cner convert brat_folder/ notes.jsonl
    hf-cner convert tagged.jsonl tasks.json --format label-studio
    """
    if format is not None:
        with as_wrong_call():
            writers.check_format(format)
    written = converting.convert(
        source,
        output,
        format,
        least_confident=least_confident_first,
        encoding=encoding,
        skip_bad_rows=skip_bad_rows,
        overwrite=overwrite,
    )
    for path, notes in written.items():
        say(f"wrote {path}: {counted(notes, 'note')}")
