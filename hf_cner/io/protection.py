"""Refusing, before the work starts, an output that would destroy an input."""

import os
from pathlib import Path

from hf_cner.io.layout import with_companions
from hf_cner.model.errors import CnerError


def protect_inputs(output: Path, *inputs: object) -> None:
    """Inputs that are no paths are passed over."""
    for path in (Path(given) for given in inputs if isinstance(given, str | os.PathLike)):
        # There it could replace a note, and a later run would read it as one.
        if path.is_dir() and output.resolve().is_relative_to(path.resolve()):
            raise CnerError(f"{output} is inside the input folder {path}; write it elsewhere")
        if path.is_file() and output.exists() and any(map(output.samefile, with_companions(path))):
            raise CnerError(f"{output} is also an input; choose another name for the output")
