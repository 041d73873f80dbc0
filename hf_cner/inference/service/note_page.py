"""The page at `/`, and the part of it that shows one note beside the table of its findings."""

from pathlib import Path
from typing import Any, NamedTuple

import jinja2

from hf_cner.inference.service.workers import SAMPLE_NOTE
from hf_cner.io.writers.named import KINDS, kinds_of_labels, named_findings, start_with_site
from hf_cner.io.writers.rendering import Mark, inline_script, page_environment
from hf_cner.io.writers.rows import Finding
from hf_cner.io.writers.schema import Schema
from hf_cner.io.writers.wording import ASSERTION_WORDS, brief_fields

TEMPLATES = Path(__file__).with_name("templates")
# The starter's types take their colours in this order. Other types are shown under their own names.
ENGLISH_TYPES = {
    "药物": "drug",
    "独立症状": "symptom",
    "实验室检验": "lab test",
    "手术": "operation",
    "症状描述": "local symptom",
    "影像检查": "imaging",
    "异常所见": "abnormality",
    "生命体征": "vital sign",
    "其他检查": "other exam",
    "疾病和诊断": "diagnosis",
    "解剖部位": "body part",
}
ENGLISH_KINDS = {
    "诊断": "Diagnoses",
    "症状与体征": "Symptoms and signs",
    "检查与检验": "Tests",
    "用药": "Drugs",
    "手术": "Operations",
}
_NOT_DETAILS = ("name", "section", "historical", "time", "codes")  # each has a place of its own
_RANKS = {assertion: rank for rank, assertion in enumerate(ASSERTION_WORDS)}


class TableRow(NamedTuple):
    """Mentions that say the same share one."""

    name: str
    label: str
    assertion: str  # empty if there is none to show
    historical: bool
    details: str
    time: str
    codes: tuple[tuple[str, str], ...]


class NotePage:
    def __init__(self, schema: Schema, needs_key: bool) -> None:
        self._schema, self._kinds = schema, kinds_of_labels(schema)
        self._briefed = [field for field in schema.further_fields if field.name not in _NOT_DETAILS]
        environment: Any = page_environment()
        environment.loader = jinja2.ChoiceLoader([jinja2.FileSystemLoader(TEMPLATES), environment.loader])
        self._findings = environment.get_template("note_findings.html")
        self.html = environment.get_template("note_page.html").render(
            needs_key=needs_key, sample=SAMPLE_NOTE, **inline_script(TEMPLATES / "note_page.js")
        )
        for label in ENGLISH_TYPES:
            environment.globals["hue"](label)

    def findings_html(self, text: str, findings: list[Finding]) -> str:
        """In both languages, of which the page's style shows one."""
        marks, numbers = self._marks_and_rows(findings)
        groups: dict[str, list[TableRow]] = {kind: [] for kind in KINDS}
        for row in sorted(numbers, key=lambda row: _RANKS.get(row.assertion, 0)):
            groups.setdefault(self._kinds.get(row.label, row.label), []).append(row)
        return self._findings.render(
            text=text,
            marks=marks,
            numbers=numbers,
            groups={kind: rows for kind, rows in groups.items() if rows},
            filled={column for row in numbers for column, cell in row._asdict().items() if cell},
            assertion_words=ASSERTION_WORDS,
            english=ENGLISH_TYPES | ENGLISH_KINDS,
        )

    def _marks_and_rows(self, findings: list[Finding]) -> tuple[list[Mark], dict[TableRow, int]]:
        """Every span gets a mark. One without a row of its own, such as a body part, is only underlined."""
        marks: list[Mark] = []
        numbers: dict[TableRow, int] = {}
        listed = set()
        row_of_site: dict[int, int] = {}
        for finding in named_findings(findings, self._schema):
            row = self._row(finding)
            number = numbers.setdefault(row, len(numbers))
            hint = f"{row.label}：{row.name}"
            marks.append(Mark(start_with_site(finding), finding["end"], row.label, row.assertion, hint, number))
            listed.add((finding["start"], finding["end"], row.label))
            row_of_site |= {site["start"]: number for site in finding.get("site", ())}
        for finding in findings:
            start, end, label = finding["start"], finding["end"], finding["label"]
            if (start, end, label) not in listed:
                marks.append(Mark(start, end, label, "part", f"{label}：{finding['text']}", row_of_site.get(start)))
        return marks, numbers

    def _row(self, finding: Finding) -> TableRow:
        assertion = finding.get("assertion", "")
        if assertion == "present" and self._kinds.get(finding["label"]) == "检查与检验":
            assertion = ""  # beside a test, the word would read as a positive result
        return TableRow(
            finding["name"],
            finding["label"],
            assertion,
            finding.get("historical", False),
            " · ".join(brief_fields(self._briefed, finding, chinese=True)),
            finding["time"]["text"] if finding.get("time") else "",
            tuple((each["code"], each["name"]) for each in finding.get("codes", ())),
        )
