"""Finding files and safely replacing them, with a clear message for each failure."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hf_cner.model.errors import CnerError

StrPath = str | os.PathLike[str]


@contextmanager
def reporting(path: object) -> Iterator[None]:
    """Turn the operating system's errors into messages about `path`."""
    try:
        yield
    except OSError as error:
        raise CnerError(f"{path}: {error.strerror or 'cannot be accessed'}") from None


@contextmanager
def library_errors(source: object, kind: str) -> Iterator[None]:
    """Libraries raise errors of many classes for a damaged file, and their messages may quote a row."""
    try:
        yield
    except CnerError:
        raise
    except Exception as error:
        raise CnerError(f"{source}: cannot be read as {kind} ({type(error).__name__})") from None


def existing(path: StrPath) -> Path:
    with reporting(path):
        if not os.fspath(path):
            raise CnerError("the path is empty")
        path = Path(path)
        if not path.exists():
            raise CnerError(f"{path}: no such file or folder")
        if not (path.is_file() or path.is_dir()):
            raise CnerError(f"{path}: not a regular file or a folder; save the data to a file first")
    return path


def visible(name: str) -> bool:
    return not name.startswith((".", "~$", "__MACOSX"))


def list_files(folder: Path) -> list[Path]:
    """Every file under `folder`, in natural order (2 before 10), but for hidden files and editors' leftovers."""

    def refuse(error: OSError) -> None:
        raise CnerError(f"{error.filename}: {error.strerror}")

    found: list[Path] = []
    seen = set()  # a link may lead back to a folder above it
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in folders if visible(name) and Path(parent, name).resolve() not in seen]
        found += (Path(parent, name) for name in names if visible(name))
    return sorted(found, key=_natural_order)


def _natural_order(path: Path) -> tuple[str, Path]:
    with_padded_numbers = re.sub(r"\d+", lambda number: number[0].zfill(20), str(path))
    return with_padded_numbers, path


@contextmanager
def replacing(path: StrPath, private: bool = False) -> Iterator[Path]:
    """Yield a temporary path beside `path`, to be made a file or a folder, and rename it into place on success.

    After a failure or a kill, whatever was at `path` is still there. A folder that holds anything is never replaced.
    A file that is replaced keeps its permissions. With `private`, a new file or folder is for its owner alone.
    """
    target = Path(path).resolve()
    with reporting(path):
        if target.exists() and not (target.is_file() or target.is_dir()):
            raise CnerError(f"{path}: not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        workspace = Path(tempfile.mkdtemp(prefix=".partial-", dir=target.parent))
    try:
        with reporting(path):
            temporary = workspace / target.name
            yield temporary
            with suppress(OSError):  # a Windows share or a USB stick may have no modes
                if target.is_file():
                    shutil.copymode(target, temporary)
                elif private:
                    temporary.chmod(0o700 if temporary.is_dir() else 0o600)
            temporary.replace(target)
    finally:
        shutil.rmtree(workspace, ignore_errors=True)


def set_mode(path: Path, mode: int) -> None:
    with suppress(OSError):  # some file systems have no modes
        path.chmod(mode)
