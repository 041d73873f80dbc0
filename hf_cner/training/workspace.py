"""`DIR.partial`, where a run keeps what it needs to resume, and the rename that makes `DIR` appear."""

import logging
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from hf_cner.io.files import replacing, reporting, set_mode
from hf_cner.model.base import CnerModel
from hf_cner.model.errors import CnerError
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.training.hardware import make_accelerator

logger = logging.getLogger(__name__)

_FINGERPRINT = "fingerprint.txt"
_LOCK = ".lock"


class Workspace:
    """Under `accelerate launch`, only the first process checks and changes it."""

    def __init__(self, output: str | os.PathLike[str], resume: bool, overwrite: bool) -> None:
        self.output = Path(output).expanduser().resolve()
        self.folder = self.output.with_name(f"{self.output.name}.partial")
        self._name, self._resume, self._overwrite = output, resume, overwrite

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Keep other runs out. Refuses at once if this one would destroy something unasked."""
        if not make_accelerator().is_main_process:
            yield
            return
        stamp, lock = self.folder / _FINGERPRINT, FileLock(self.folder / _LOCK, timeout=0)
        with reporting(f"{self._name}.partial"):
            if not stamp.exists() and (self.folder.is_file() or any(self.folder.glob("[!.]*"))):
                raise CnerError(
                    f"{self._name}.partial exists and is not a training run: move it, or choose another --output"
                )
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            set_mode(self.folder, 0o700)
            try:
                lock.acquire()
            except Timeout:
                raise CnerError(f"another run is writing {self._name}: wait, or choose another --output") from None
        try:
            self._check_output()
            if stamp.exists() and not (self._resume or self._overwrite):
                raise CnerError(
                    f"{self._name}.partial holds an unfinished run: pass --resume, or --overwrite to start again"
                )
            yield
        finally:
            if not stamp.exists():  # the run has finished, or never began
                shutil.rmtree(self.folder, ignore_errors=True)
            lock.release()
            with suppress(OSError):
                self.folder.rmdir()  # if empty: on Windows, the open lock kept it until now

    def open(self, fingerprint: str) -> None:
        accelerator = make_accelerator()
        if accelerator.is_main_process and not self._can_resume(fingerprint):
            self._clear()
            with replacing(self.folder / _FINGERPRINT) as temporary:
                temporary.write_text(f"{fingerprint} {version('hf-cner')}")
        accelerator.wait_for_everyone()

    def _can_resume(self, fingerprint: str) -> bool:
        stamp = self.folder / _FINGERPRINT
        if not (self._resume and stamp.exists()):
            return False
        saved, _, release = stamp.read_text().partition(" ")
        if saved == fingerprint:
            return True
        if release == version("hf-cner"):
            raise CnerError(
                f"{self.folder} was started with other notes or settings, so it cannot be resumed: "
                "pass --overwrite in place of --resume to start again"
            )
        logger.warning("%s was left by another release and cannot be resumed: starting again", self.folder)
        return False

    def publish(self, finished: Path) -> None:
        self._check_output()  # something may have been put there since the run began
        replaced = self.folder / "replaced"
        with reporting(self._name):
            if self.output.exists():
                set_mode(finished, self.output.stat().st_mode)  # a private folder stays private
                self.output.rename(replaced)
            # Files that the user put beside the old model stay with the new one.
            for path in replaced.glob("*"):
                if not (finished / path.name).exists():
                    path.rename(finished / path.name)
            finished.rename(self.output)
        self._clear()

    def _check_output(self) -> None:
        if self.output.is_file() or (self.output.exists() and any(self.output.iterdir())):
            if not (self.output / "terms.json").is_file():
                raise CnerError(f"{self._name} exists and is not an hf_cner model: choose another --output")
            if not self._overwrite:
                raise CnerError(f"{self._name} already holds a model: choose another --output, or pass --overwrite")

    def _clear(self) -> None:
        """The lock stays. The fingerprint goes last, so that what a kill leaves is still known as a run's."""
        with reporting(self.folder):
            for path in sorted(self.folder.iterdir(), key=lambda path: path.name == _FINGERPRINT):
                if path.is_dir():
                    shutil.rmtree(path)
                elif path.name != _LOCK:
                    path.unlink()


@contextmanager
def saving(path: Path) -> Iterator[Path]:
    """As `replacing`, for torch, safetensors and tokenizers, which each have their own error for a full disk."""
    with replacing(path) as temporary:
        try:
            yield temporary
        except Exception as error:
            reason = getattr(error, "strerror", None) or "the disk may be full"
            raise CnerError(f"cannot write {path}: {reason}; --resume goes on from the last state") from error


def save_model(model: CnerModel, tokenizer: CnerTokenizer, folder: Path) -> None:
    """`folder` appears whole or not at all."""
    shutil.rmtree(folder, ignore_errors=True)
    with saving(folder) as temporary:
        model.save_pretrained(temporary)
        tokenizer.save_pretrained(temporary)
