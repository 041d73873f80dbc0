"""Refusing, before the work starts, an output that would destroy an input or earlier work."""

import os
from pathlib import Path

from hf_cner.io.files import reporting
from hf_cner.io.layout import with_companions
from hf_cner.model.errors import CnerError


def protect_existing(output: Path, overwrite: bool) -> None:
    """Refuse an output that holds anything, unless `overwrite` is set. An empty file or folder has nothing to lose."""
    with reporting(output):
        taken = any(output.iterdir()) if output.is_dir() else output.is_file() and output.stat().st_size > 0
    if taken and not overwrite:
        raise CnerError(f"{output} already exists; choose another name, or replace it with --overwrite")


def protect_inputs(output: Path, *inputs: object) -> None:
    """Inputs that are no paths are passed over."""
    for path in (Path(given) for given in inputs if isinstance(given, str | os.PathLike)):
        # There it could replace a note, and a later run would read it as one.
        if path.is_dir() and output.resolve().is_relative_to(path.resolve()):
            raise CnerError(f"{output} is inside the input folder {path}; write it elsewhere")
        if path.is_file() and output.exists() and any(map(output.samefile, with_companions(path))):
            raise CnerError(f"{output} is also an input; choose another name for the output")
