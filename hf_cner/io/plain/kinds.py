"""What a file is, by its content. Hospital systems call anything `.xls`, and Notepad calls anything `.txt`."""

import re
import zipfile
from pathlib import Path
from typing import Literal

from hf_cner.io.files import library_errors
from hf_cner.io.json_rows import looks_like_json
from hf_cner.io.text_files import first_bytes, read_head
from hf_cner.model.errors import CnerError

Kind = Literal["parquet", "xlsx", "json", "text"]

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
GRID_SUFFIXES = (".csv", ".tsv", ".xls", ".xlsx", ".xlsm", ".parquet")
ZIP_SIGNATURE = b"PK\x03\x04"
PARQUET_SIGNATURE = b"PAR1"

_SAVE_AS = "save a table as .xlsx or .csv, and a note as plain .txt"
_REFUSED_SIGNATURES = {
    (b"\xd0\xcf\x11\xe0",): f"an old or password-protected Office file; {_SAVE_AS}, without a password",
    (b"%PDF",): "a PDF file; save its text as .txt",
    (b"{\\rtf",): f"an RTF document; {_SAVE_AS}",
    (b"\x1f\x8b", b"BZh9", b"\xfd7zXZ", b"7z\xbc\xaf", b"Rar!"): "a compressed file; unpack it first",
    (b"\x89PNG", b"\xff\xd8\xff"): "a picture; its text has to be recognised and saved as .txt",
}
_REFUSED_ZIP_MEMBERS = {
    "word/document.xml": f"a Word document; {_SAVE_AS}",
    "content.xml": f"an OpenDocument file; {_SAVE_AS}",
    "xl/workbook.bin": "a binary Excel workbook; save it as .xlsx",
}
_HTML = re.compile(r"<(!doctype html|html|table|body|div|p|br)\b", re.IGNORECASE)
_MARKUP_START = re.compile(r"\s*(<|MIME-Version:)")
_XML = re.compile(r"<\?xml|</[\w:.-]+>")  # a note may well begin with <主诉>, but does not close it


def real_suffix(path: Path) -> str:
    """Notepad saves notes.csv as notes.csv.txt."""
    return Path(path.name.lower().removesuffix(".txt")).suffix


def kind_of(path: Path, encoding: str | None) -> Kind:
    """Raises CnerError, with the format's name, for a file that would be read as markup or noise."""
    start = first_bytes(path, 8)
    for signatures, reason in _REFUSED_SIGNATURES.items():
        if start.startswith(signatures):
            raise CnerError(f"{path}: {reason}")
    if start.startswith(PARQUET_SIGNATURE):
        return "parquet"
    if start.startswith(ZIP_SIGNATURE):
        _refuse_unless_workbook(path)
        return "xlsx"
    head = read_head(path, encoding)
    marked_up = _MARKUP_START.match(head) or real_suffix(path) in (".html", ".htm", ".xml")
    if marked_up and _HTML.search(head):
        raise CnerError(f"{path}: an HTML page; open it in Excel or a browser, and {_SAVE_AS}")
    if marked_up and _XML.search(head):
        raise CnerError(f"{path}: an XML document; {_SAVE_AS}")
    if real_suffix(path) in JSON_SUFFIXES or (head.lstrip().startswith(("{", "[", "```")) and looks_like_json(head)):
        return "json"
    return "text"


def _refuse_unless_workbook(path: Path) -> None:
    with library_errors(path, "an xlsx workbook"), zipfile.ZipFile(path) as archive:
        members = archive.namelist()
    for member, reason in _REFUSED_ZIP_MEMBERS.items():
        if member in members:
            raise CnerError(f"{path}: {reason}")
    if "[Content_Types].xml" not in members:
        raise CnerError(f"{path}: a zip archive; unpack it first")
