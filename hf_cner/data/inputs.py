"""Unlabelled notes."""

from .files import StrPath, existing, list_files, read_lines


def read_texts(path: StrPath) -> list[str]:
    """The texts of a file or folder, a text a line."""
    path = existing(path)
    files = list_files(path) if path.is_dir() else [path]
    return [line.rstrip("\r\n") for file in files for _, line in read_lines(file) if line and line.strip()]
