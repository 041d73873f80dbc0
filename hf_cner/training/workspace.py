"""`DIR.partial`, where a run keeps what it needs to resume, and the rename that makes `DIR` appear."""

import os
import shutil
from pathlib import Path

from hf_cner.io.files import replacing
from hf_cner.model.base import CnerModel
from hf_cner.model.errors import CnerError
from hf_cner.model.tokenization import CnerTokenizer

_FINGERPRINT = "fingerprint.txt"


class Workspace:
    def __init__(self, output: str | os.PathLike[str], resume: bool, overwrite: bool) -> None:
        """Refuses at once if the run would destroy something unasked."""
        self.output = Path(output).expanduser().resolve()
        self.folder = self.output.with_name(f"{self.output.name}.partial")
        self._resume = resume
        if self.output.is_file() or (self.output.exists() and any(self.output.iterdir())):
            if not (self.output / "terms.json").is_file():
                raise CnerError(f"{output} exists and is not an hf_cner model: choose another --output")
            if not overwrite:
                raise CnerError(f"{output} already holds a model: choose another --output, or pass --overwrite")
        if (self.folder / _FINGERPRINT).exists():
            if not (resume or overwrite):
                raise CnerError(
                    f"{output}.partial holds an unfinished run: pass --resume, or --overwrite to start again"
                )
        elif self.folder.is_file() or any(self.folder.glob("[!.]*")):
            raise CnerError(f"{output}.partial exists and is not a training run: move it, or choose another --output")

    def open(self, fingerprint: str) -> None:
        stamp = self.folder / _FINGERPRINT
        if self._resume and stamp.exists():
            if stamp.read_text() != fingerprint:
                raise CnerError(f"{self.folder} was started with other notes or settings, so it cannot be resumed")
            return
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        with replacing(stamp) as temporary:
            temporary.write_text(fingerprint)

    def publish(self, finished: Path) -> None:
        replaced = self.folder / "replaced"
        if self.output.exists():
            self.output.rename(replaced)
        # Files that the user put beside the old model stay with the new one.
        for path in replaced.glob("*"):
            if not (finished / path.name).exists():
                path.rename(finished / path.name)
        finished.rename(self.output)
        shutil.rmtree(self.folder)


def save_model(model: CnerModel, tokenizer: CnerTokenizer, folder: Path) -> None:
    """`folder` appears whole or not at all."""
    shutil.rmtree(folder, ignore_errors=True)
    with replacing(folder) as temporary:
        try:
            model.save_pretrained(temporary)
            tokenizer.save_pretrained(temporary)
        except Exception as error:  # safetensors and tokenizers each have their own type for a full disk
            raise CnerError(f"cannot write {folder}: {error}") from error
