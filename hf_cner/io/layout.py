"""What the names in a folder say: which files belong together, their notes' ids, and their splits."""

import re
from collections import Counter
from pathlib import Path

CCKS_SUFFIX = ".txtoriginal.txt"
SPLITS = ("train", "validation", "test")
_SPLIT_WORDS = {
    "train": re.compile("train(ing)?(set|data)?|训练.+"),
    "validation": re.compile("(val|valid|validate|validation|dev|devel|development|eval)(set|data)?|(验证|开发).+"),
    "test": re.compile("test(ing|a|b)?(set|data)?|测试.+"),
}


def split_named(name: str) -> str | None:
    """The split that a file, a folder or a dataset's split is named after, as in `CMeEE_dev.json`."""
    words = re.findall(r"[a-z]+|..(?:集|数据|语料)", name.lower())
    named = [split for split, pattern in _SPLIT_WORDS.items() if any(map(pattern.fullmatch, words))]
    return named[0] if len(named) == 1 else None


def _annotation_file(text_file: Path) -> Path | None:
    """Where CCKS or brat would keep the spans of this note."""
    if text_file.name.endswith(CCKS_SUFFIX):
        return text_file.with_name(text_file.name.removesuffix(CCKS_SUFFIX) + ".txt")
    return text_file.with_suffix(".ann") if text_file.suffix == ".txt" else None


def annotated_pairs(files: list[Path]) -> dict[Path, Path]:
    """Each CCKS or brat note among the files, and the file of its spans."""
    present = set(files)
    return {file: spans for file in files if (spans := _annotation_file(file)) is not None and spans in present}


def file_number(name: str) -> str | None:
    """The number at the end of a note's name: the patient in CCKS-2017, and the id in a submission."""
    digits = name[len(name.rstrip("0123456789")) :]
    return (digits.lstrip("0") or "0") if digits else None


def with_companions(path: Path) -> list[Path]:
    """The file, and the other half of its CCKS or brat pair if it has one."""
    for text_file in (path, path.with_name(path.stem + CCKS_SUFFIX), path.with_name(path.stem + ".txt")):
        spans = _annotation_file(text_file)
        if spans is not None and path in (text_file, spans) and text_file.is_file() and spans.is_file():
            return [text_file, spans]
    return [path]


def short_names(files: list[Path], folder: Path) -> dict[Path, str]:
    """A unique name for each file: its stem, or its path within `folder` if any stem is repeated."""

    def stem(path: Path) -> str:
        return path.name.removesuffix(CCKS_SUFFIX) if path.name.endswith(CCKS_SUFFIX) else path.stem

    names = {path: stem(path) for path in files}
    if len(set(names.values())) < len(names):
        names = {path: (path.parent.relative_to(folder) / name).as_posix() for path, name in names.items()}
        counts = Counter(names.values())
        names = {path: name if counts[name] == 1 else name + path.suffix for path, name in names.items()}
    # A name that is not UTF-8, as from a Windows archive, could not be written out.
    return {path: name.encode(errors="backslashreplace").decode() for path, name in names.items()}
