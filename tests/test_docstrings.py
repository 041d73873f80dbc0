"""The examples in the docstrings give the output that they show."""

import doctest
import shutil
from importlib import import_module
from pathlib import Path

import pytest

import hf_cner
from hf_cner.data.notes import Entity

ROOT = Path(__file__).parents[1]
FILES = [file for file in sorted((ROOT / "hf_cner").rglob("*.py")) if b">>> " in file.read_bytes()]
MODULES = [".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__") for file in FILES]


@pytest.mark.parametrize("module", MODULES)
def test_examples(module, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    names = {"hf_cner": hf_cner, "Entity": Entity, "Path": Path}
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    assert doctest.testmod(import_module(module), extraglobs=names, optionflags=flags, verbose=False).failed == 0
