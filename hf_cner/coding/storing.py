"""A coder's folder: the table as JSON, and the rest as arrays of numbers."""

import hashlib
import json
import zlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import safetensors.numpy

from hf_cner.coding.alignment import Names
from hf_cner.coding.codebook import Codebook
from hf_cner.coding.forest import Forest
from hf_cner.coding.known_terms import KnownTerms
from hf_cner.coding.name_index import NameIndex
from hf_cner.coding.phrasing import Phrasing
from hf_cner.coding.postings import Postings
from hf_cner.coding.ranker import Ranker, Usage
from hf_cner.io.files import library_errors, replacing, reporting
from hf_cner.model.errors import CnerError

FORMAT_VERSION = 1
DESCRIPTION, ARRAYS = "coder.json", "coder.safetensors"


class Contents(NamedTuple):
    book: Codebook
    known: KnownTerms
    ranker: Ranker | None


def digest(contents: Contents) -> str:
    return _digest(_packed(contents), contents.book.codes, contents.book.names)


def check_folder(folder: Path, overwrite: bool) -> None:
    """Refuse a place where saving would destroy anything."""
    with reporting(folder):
        held = {path.name for path in folder.iterdir()} if folder.exists() else set()
    if held - {DESCRIPTION, ARRAYS}:
        raise CnerError(f"{folder} holds other files; save the coder in a new folder")
    if held and not overwrite:
        raise CnerError(f"{folder} already holds a coder; choose another folder, or overwrite it")


def save(folder: Path, contents: Contents, min_score: float, overwrite: bool) -> None:
    check_folder(folder, overwrite)
    packed, book = _packed(contents), contents.book
    description = {
        "format_version": FORMAT_VERSION,
        "min_score": min_score,
        "digest": _digest(packed, book.codes, book.names),
        "codes": book.codes,
        "names": book.names,
    }
    with replacing(folder) as draft:
        draft.mkdir()
        (draft / ARRAYS).write_bytes(packed)
        (draft / DESCRIPTION).write_text(json.dumps(description, ensure_ascii=False, indent=0), "utf-8")
        for name in (DESCRIPTION, ARRAYS):
            (folder / name).unlink(missing_ok=True)


def load(folder: Path) -> tuple[Contents, float]:
    """The contents, and the `min_score` that they were saved with."""
    if not (folder / DESCRIPTION).is_file():
        raise CnerError(f"{folder}: not a saved coder, for it has no {DESCRIPTION}; give one, or a code table's file")
    with library_errors(folder, "a saved coder"):
        description = json.loads((folder / DESCRIPTION).read_bytes())
        if (version := description["format_version"]) != FORMAT_VERSION:
            raise CnerError(f"{folder}: a coder of format {version}, but this hf-cner reads {FORMAT_VERSION}; upgrade")
        packed, codes, names = (folder / ARRAYS).read_bytes(), description["codes"], description["names"]
        if _digest(packed, codes, names) != description["digest"]:
            raise CnerError(f"{folder}: the coder is damaged or was edited; build it again from its table")
        return _unpacked(safetensors.numpy.load(packed), codes, names), description["min_score"]


def _digest(packed: bytes, codes: list[str], names: list[str]) -> str:
    return hashlib.sha256(packed + json.dumps([codes, names]).encode()).hexdigest()


def _packed(contents: Contents) -> bytes:
    index = contents.book.index
    # The phrasing goes along, so that a later release's lists cannot change what this coder does.
    arrays = {"phrasing": np.frombuffer(zlib.compress(index.phrasing.source.encode()), np.uint8)}

    def add(name: str, value: Any) -> None:
        if isinstance(value, np.ndarray):
            arrays[name] = np.ascontiguousarray(value)
        elif value is not None:
            for field, part in value._asdict().items():
                add(f"{name}.{field}", part)

    add("names", index.names)
    add("postings", index.postings)
    add("known", contents.known)
    add("ranker", contents.ranker)
    return safetensors.numpy.save(arrays)


def _unpacked(arrays: dict[str, np.ndarray], codes: list[str], names: list[str]) -> Contents:
    def get(kind: Any, name: str) -> Any:
        return kind(*(arrays[f"{name}.{field}"] for field in kind._fields))

    phrasing = Phrasing(zlib.decompress(arrays["phrasing"].tobytes()).decode())
    book = Codebook(codes, names, NameIndex(phrasing, get(Names, "names"), get(Postings, "postings")))
    ranker = None
    if "ranker.weights" in arrays:
        likeness, pointers = get(Postings, "ranker.usage.likeness"), get(Postings, "ranker.usage.pointers")
        usage = Usage(likeness, pointers, arrays["ranker.usage.counts"])
        ranker = Ranker(usage, arrays["ranker.weights"], get(Forest, "ranker.forest"), arrays["ranker.caution"])
    return Contents(book, get(KnownTerms, "known"), ranker)
