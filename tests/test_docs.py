"""The manual's examples run as typed, though with few training steps. Its links and its reference are true."""

import inspect
import pkgutil
import re
import shlex
import shutil
from pathlib import Path

import pytest

import hf_cner
from hf_cner.clinical.annotators import FIELDS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "README.zh.md", *sorted((ROOT / "docs").glob("*.md"))]
REFERENCE = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
CLASSES = {"ner": "hf_cner.pipeline", "coder": "hf_cner.coder", "job": "hf_cner.inference.bulk.TaggingJob"}


@pytest.mark.parametrize("page", ["README.md", "README.zh.md", "docs/tagging.md", "docs/fields.md", "docs/training.md"])
def test_examples_run(page, run, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.setattr("hf_cner.training.loop.step_count", lambda *_: 2)
    blocks = re.findall(r"```(bash|python)\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    assert blocks
    for language, code in blocks:
        if language == "python":
            exec(code, {})
        for line in re.findall(r"^hf-cner (.*)", code, re.MULTILINE):
            assert run(*shlex.split(line, comments=True))[0] == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_reference_names_every_public_name_field_and_column():
    names = set(re.findall(r"`([\w.]+)", REFERENCE))
    assert {f"hf_cner.{name}" for name in hf_cner.__all__} <= names
    assert re.findall(r"^\| `(\w+)`", REFERENCE, re.MULTILINE) == list(FIELDS)
    assert {column.name for field in FIELDS.values() for column in field.columns} <= names


@pytest.mark.parametrize(("name", "shown"), re.findall(r"`([\w.]+)(\(.*?\))`", REFERENCE))
def test_the_reference_gives_the_true_signature(name, shown):
    first, _, method = name.partition(".")
    function = pkgutil.resolve_name(f"{CLASSES[first]}.{method or '__call__'}" if first in CLASSES else name)
    parameters = inspect.signature(function).parameters.values()
    untyped = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    assert shown == str(inspect.Signature(untyped))
