import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "hf_cner"
# Each may import only from itself and from those before it.
ORDER = ["model", "data.notes", "data.fields", "io", "data.layering", "io.writers", "data", "starter", "cards"]
ORDER += ["hub.locating", "backends", "coding"]
ORDER += ["clinical", "tagger", "evaluation", "inference", "training", "starter.build", "hub", "cli"]
MODULES = [path for path in sorted(PACKAGE.rglob("*.py")) if path != PACKAGE / "__init__.py"]


def rank(module):
    return ORDER.index(max((layer for layer in ORDER if f"{module}.".startswith(f"hf_cner.{layer}.")), key=len))


@pytest.mark.parametrize("path", MODULES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_imports_flow_one_way(path):
    module = ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            target = resolve_name("." * node.level + (node.module or ""), module.rpartition(".")[0])
            if rank(module) == 0 and target.startswith("hf_cner"):
                assert node.level == 1 and node.module, "transformers copies only what `from .x import y` names"
            elif target.startswith("hf_cner."):
                assert rank(target) <= rank(module), target
        elif isinstance(node, ast.Import) and any(alias.name == "hf_cner" for alias in node.names):
            assert rank(module) >= ORDER.index("starter.build")


def test_no_two_files_share_a_name():
    names = [path.name for path in MODULES if path.name != "__init__.py"]
    assert sorted(names) == sorted(set(names))
