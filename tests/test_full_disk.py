"""A cap on the size of files stands in for a disk that fills, at whichever write first passes it."""

import gc
from contextlib import contextmanager
from pathlib import Path

import pytest

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")


@contextmanager
def files_capped_at(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(path):
    return {file.name: file.read_bytes() for file in (path.iterdir() if path.is_dir() else [path])}


@pytest.mark.parametrize(
    "call",
    [
        *(
            f"tag --input gold.jsonl --overwrite --output out.{suffix}"
            for suffix in ("jsonl", "csv", "xlsx", "parquet", "html")
        ),
        "convert --overwrite gold.jsonl out.conll",
        "evaluate --data gold.jsonl --predictions gold.jsonl --report out.html",
        "train --data gold.jsonl --recipe short.toml --overwrite --resume --output out",
    ],
)
def test_it_ends_in_a_clear_error_and_the_earlier_output_stays(run, gold, tiny_recipe, call):
    Path("short.toml").write_text(tiny_recipe.read_text().replace("min_steps = 80", "min_steps = 2"))
    arguments, output = call.split(), Path(call.split()[-1])
    assert run(*arguments)[0] == 0
    earlier = contents(output)
    for size in (10 * 7**power for power in range(8)):
        with files_capped_at(size):
            status, _, messages = run(*arguments)
            gc.collect()
        if status == 0:
            break
        assert status == 1 and messages.splitlines()[-1].startswith("error: ") and "Traceback" not in messages
        assert contents(output) == earlier
    assert size > 10 and status == 0
    assert output.suffix == ".xlsx" or contents(output) == earlier  # a workbook holds its own date
    assert not list(Path().glob("*partial*"))
