"""The writers, `convert`, and replacing a file safely."""

import io
import json
import random

import pytest
from test_data_labelled import SPANS, TEXT, ccks, contents, jsonl, native, save

from hf_cner.data.converting import convert
from hf_cner.data.corpus import read_evaluation_notes, read_splits
from hf_cner.data.notes import Entity, Note
from hf_cner.io.files import replacing
from hf_cner.io.writers.labelled import FORMATS, least_confident_first, write_notes
from hf_cner.model.errors import CnerError


def random_notes(count):
    rng = random.Random(0)
    for index in range(count):
        text = "".join(rng.choices('痛热Oa n\\#<"[{\t\r\n\0\u3000\xa0\ufeff\u2028\x85😷𬌗', k=rng.randint(1, 12)))
        cuts = sorted(rng.sample(range(len(text) + 1), rng.randint(0, len(text))))
        spans = [pair for pair in zip(cuts, cuts[1:], strict=False) if rng.random() < 0.6]
        entities = [Entity(start, end, rng.choice(["症状", "body part", "x-B"])) for start, end in spans]
        yield Note(f"0{index}", text, entities, group=str(index % 3), columns={"date": "2024-01-02"})


def written(notes, format):
    stream = io.StringIO()
    write_notes(notes, stream, format)
    return stream.getvalue()


@pytest.mark.parametrize("format", FORMATS)
def test_round_trip(tmp_path, format):
    notes = list(random_notes(400))
    convert(notes, tmp_path / "out", format)
    back = read_evaluation_notes(tmp_path / "out")
    assert contents(back) == contents(notes)
    if format != "conll":
        assert [(n.id, n.group, n.columns) for n in back] == [(n.id, n.group, n.columns) for n in notes]


def test_each_tool_gets_the_offsets_that_it_counts():
    notes = [Note("1", "𬌗面疼痛😷伴发热", [Entity(6, 8, "症状", 0.5)])]
    assert json.loads(written(notes, "doccano"))["label"] == [[8, 10, "症状"]]
    (task,) = json.loads(written(notes, "label-studio"))
    assert task["predictions"][0]["result"][0]["value"] == {"start": 6, "end": 8, "text": "发热", "labels": ["症状"]}
    assert written([Note("1", "痛 ", [Entity(0, 1, "a")])], "conll") == "痛\tB-a\n<U+0020>\tO\n\n"


def test_convert_keeps_every_key_or_says_what_is_lost(tmp_path, caplog):
    rows = [native(spans=[(1, 3, "症状"), (1, 2, "短")][::-1], id="007", patient="P1"), native("", [], id="8")]
    rows[0]["entities"][0] |= {"score": 0.5, "assertion": "absent", "site": []}
    source = save(tmp_path, {"in": jsonl(*rows)})
    assert convert(source, tmp_path / "out.jsonl") == {tmp_path / "out.jsonl": 2}
    assert [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()] == rows
    assert not caplog.text
    convert(source, tmp_path / "out.conll")
    for loss in ("extra keys", "scores", "id or other columns", "overlapping", "empty notes"):
        assert loss in caplog.text


def test_convert_never_replaces_its_input(tmp_path):
    text_file = save(tmp_path / "in", ccks(False))
    (tmp_path / "link.txt").symlink_to(text_file)
    spans_file = tmp_path / "in/现病史-1.txt"
    for source, output in [
        (text_file, text_file),
        (text_file, tmp_path / "link.txt"),
        (text_file, spans_file),
        (tmp_path / "in", spans_file),
    ]:
        with pytest.raises(CnerError, match="input"):
            convert(source, output)
    assert contents(read_evaluation_notes(tmp_path / "in")) == [(TEXT, SPANS)]


def test_convert_keeps_splits_apart(tmp_path):
    save(tmp_path / "in", {"train/a": jsonl(native()), "test/a": jsonl(native("痛", []))})
    with pytest.raises(CnerError, match="one file would mix"):
        convert(tmp_path / "in", tmp_path / "out.jsonl")
    convert(tmp_path / "in", tmp_path / "out", "label-studio")
    texts = {split: notes[0].text for split, notes in read_splits(tmp_path / "out").items()}
    assert texts == {"train": TEXT, "test": "痛"}


def test_least_confident_first():
    scores = {"none": [], "sure": [0.9], "mixed": [0.99, 0.2], "gold": [None]}
    notes = [Note(name, "痛", [Entity(0, 1, "a", score) for score in each]) for name, each in scores.items()]
    assert [note.id for note in least_confident_first(notes)] == ["mixed", "sure", "none", "gold"]


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    path = save(tmp_path, {"out": "earlier"})
    with pytest.raises(CnerError, match="out: No space left"), replacing(path) as temporary:
        temporary.write_text("half")
        raise OSError(28, "No space left on device")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out", "earlier")]


def test_a_replaced_file_stays_private(tmp_path):
    path = save(tmp_path, {"out": "earlier"})
    path.chmod(0o600)
    with replacing(path) as temporary:
        temporary.write_text("later")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("later", 0o600)


def test_an_output_appears_on_a_disk_that_has_no_modes(tmp_path, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    monkeypatch.setattr("os.chmod", refuse)
    for content in ("new", "replaced"):
        with replacing(tmp_path / "out", private=True) as temporary:
            temporary.write_text(content)
        assert (tmp_path / "out").read_text() == content
