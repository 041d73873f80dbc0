"""Seeded damage: every reader gives sound notes or a CnerError, and no message quotes a note."""

import copy
import json
import random

import pytest
from test_data_inputs import HEADER, write_table
from test_data_labelled import FORMATS, TEXT, native, save

from hf_cner.data.checking import check
from hf_cner.data.converting import convert
from hf_cner.data.corpus import read_evaluation_notes
from hf_cner.data.notes import BadRow, Note
from hf_cner.data.predictions import read_predictions
from hf_cner.io.plain.inputs import read_inputs
from hf_cner.io.term_files import read_dictionary
from hf_cner.model.errors import CnerError

ROUNDS = 40
PIECES = [
    b'"',
    b"\t",
    b"\n",
    b"\r",
    b",",
    b";",
    b" ",
    b"[",
    b"{",
    b"}",
    b"-",
    b"9" * 30,
    b"\0",
    b"\xff",
    b"\\",
    b"\\ud800",
]
VALUES = [None, True, -1, 2, 1.5, 10**400, float("nan"), "", "恶心", "\ud800", [], [[]], [None], {}, {"a": [1]}]


def damaged(data, rng):
    for _ in range(rng.randint(1, 3)):
        start = rng.randint(0, len(data))
        end = start + rng.randint(0, 8)
        middle = rng.choice([b"", rng.choice(PIECES), rng.randbytes(end - start), data[start:end] * 2])
        data = data[:start] if rng.random() < 0.1 else data[:start] + middle + data[end:]
    return data


def attempt(read, caplog):
    """Run a reader, which may return further messages."""
    try:
        messages = read() or []
    except CnerError as error:
        messages = [str(error)]
    assert not any(word in message for message in [*messages, caplog.text] for word in ("恶心", "阿司", "匹林"))


def attempt_damage(paths, read, caplog):
    rng = random.Random(0)
    originals = {path: path.read_bytes() for path in paths}
    for _ in range(ROUNDS):
        path = rng.choice(paths)
        path.write_bytes(damaged(originals[path], rng))
        attempt(read, caplog)
        path.write_bytes(originals[path])


def read_labelled(path, output):
    report = check(path)
    if not report.readable:
        with pytest.raises(CnerError):
            read_evaluation_notes(path)
        return [problem.reason for problem in report.bad_rows + report.bad_offsets]
    notes = read_evaluation_notes(path)
    assert all(0 <= each.start < each.end <= len(note.text) and each.label for note in notes for each in note.entities)
    convert(notes, output, overwrite=True)
    assert [(n.text, n.entities) for n in read_evaluation_notes(output)] == [(n.text, n.entities) for n in notes]
    return []


@pytest.mark.parametrize("format", [*FORMATS, "parquet"])
def test_labelled_bytes(tmp_path, caplog, format):
    folder = tmp_path / "in"
    if format == "parquet":
        folder.mkdir()
        path = write_table(folder / "a.parquet", list(native()), [list(native().values())])
    else:
        path = save(folder, FORMATS[format], "utf-16" if format == "bmes" else "utf-8")
    attempt_damage(sorted(folder.iterdir()), lambda: read_labelled(path, tmp_path / "out"), caplog)


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


@pytest.mark.parametrize("format", ["native", "cmeee", "tokens", "doccano", "label-studio", "label-studio-min"])
def test_wrong_kinds_of_json_value(tmp_path, caplog, format):
    rng = random.Random(0)
    (content,) = FORMATS[format].values()
    for _ in range(2 * ROUNDS):
        document = json.loads(content)
        parent, key = rng.choice(list(places(document)))
        parent[key] = copy.deepcopy(rng.choice(VALUES))
        path = save(tmp_path, {"in": json.dumps(document)})
        attempt(lambda path=path: read_labelled(path, tmp_path / "out"), caplog)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".xlsx", ".parquet", ".txt"])
def test_unlabelled(tmp_path, caplog, suffix):
    path = write_table(tmp_path / f"a{suffix}", HEADER, [[str(index), f'"{TEXT}\n', "P"] for index in range(4)])

    def read():
        items = list(read_inputs(path, lines=True, keep_columns=[] if suffix == ".txt" else ["patient"]))
        notes = [[item.id, item.text, item.columns] for item in items if isinstance(item, Note)]
        assert json.loads(json.dumps(notes, ensure_ascii=False, allow_nan=False).encode()) == notes
        return [str(item) for item in items if isinstance(item, BadRow)]

    attempt_damage([path], read, caplog)


def test_submission(tmp_path, caplog):
    path = save(tmp_path, {"a": "1,恶心\t1\t3\t症状;阿司匹林\t5\t9\t药物;\n2,\n"})

    def read():
        assert len(read_predictions(path, [Note("1", TEXT), Note("2", "可")])) == 2

    attempt_damage([path], read, caplog)


def test_dictionary(tmp_path, caplog):
    path = save(tmp_path, {"a": "恶心\t症状\n阿司匹林\n"})

    def read():
        assert all(term.encode() for term, _ in read_dictionary(path))

    attempt_damage([path], read, caplog)
