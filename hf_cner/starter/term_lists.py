"""The built-in term lists and stroke table."""

from pathlib import Path

from hf_cner.model.features import parse_strokes

_FOLDER = Path(__file__).parent
KINDS = ("drug", "anatomy", "symptom", "operation", "diagnosis", "test", "sign", "other")


def read_sections(kind: str) -> dict[str, list[str]]:
    """The terms of one list, under their headings."""
    sections: dict[str, list[str]] = {}
    heading = ""
    for line in (_FOLDER / "terms" / f"{kind}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            heading = line.lstrip("# ")
        elif line:
            sections.setdefault(heading, []).append(line)
    return sections


def built_in_terms() -> dict[str, list[str]]:
    """Each list, without its headings.

    >>> built_in_terms()["diagnosis"][:3]
    ['高血压', '高血压病', '糖尿病']
    """
    return {kind: [term for terms in read_sections(kind).values() for term in terms] for kind in KINDS}


def built_in_strokes() -> dict[str, str]:
    """Each character's strokes, in the order of writing.

    >>> built_in_strokes()["十"]
    '12'
    """
    return parse_strokes((_FOLDER / "strokes.txt").read_text(encoding="utf-8"))
