"""`datasets` in and out, and the real corpora where a copy is at hand."""

import json
import runpy
import sys
from pathlib import Path

import datasets
import pytest
from test_data_labelled import BIO, SPANS, TEXT, ccks, cmeee, contents, jsonl, native, save

from hf_cner.data.corpus import read_evaluation_notes, read_splits
from hf_cner.data.loader import load_dataset
from hf_cner.model.errors import CnerError

ROOT = Path(__file__).parents[1]
REAL = ROOT.parent / "shared/data"


def tagged_tokens():
    names = sorted(set(BIO))
    features = datasets.Features(
        tokens=datasets.List(datasets.Value("string")), ner_tags=datasets.List(datasets.ClassLabel(names=names))
    )
    return datasets.Dataset.from_dict({"tokens": [list(TEXT)], "ner_tags": [list(map(names.index, BIO))]}, features)


def test_class_numbers_in_memory_saved_and_in_parquet(tmp_path, caplog):
    dataset = datasets.DatasetDict(train=tagged_tokens(), dev=tagged_tokens().with_format("numpy"))
    dataset.save_to_disk(tmp_path / "saved")
    for split, rows in dataset.items():
        rows.to_parquet(tmp_path / f"parquet/data/{split}-00000-of-00001.parquet")
    for source in (dataset, tmp_path / "saved", tmp_path / "parquet"):
        found = {split: contents(notes) for split, notes in read_splits(source).items()}
        assert found == {"train": [(TEXT, SPANS)], "validation": [(TEXT, SPANS)]}
    assert not caplog.text


def test_entities_as_columns():
    columns = dict(zip(["start", "end", "label"], map(list, zip(*SPANS, strict=True)), strict=True))
    dataset = datasets.Dataset.from_list([{"text": TEXT, "entities": columns}])
    assert contents(read_evaluation_notes(dataset)) == [(TEXT, SPANS)]


def test_numbered_tags_without_names_are_refused():
    with pytest.raises(CnerError, match="ClassLabel"):
        read_splits(datasets.Dataset.from_list([{"tokens": ["痛"], "ner_tags": [1]}]))


def test_only_a_hub_id_goes_to_the_hub(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(datasets, "load_dataset", lambda name: asked.append(name) or {"test": tagged_tokens()})
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    assert contents(read_evaluation_notes("someone/notes")) == [(TEXT, SPANS)]
    for mistyped in ("data/notes", "notes", "dat/notes.jsonl", "./someone/notes", "a/b/c", Path("someone/notes")):
        with pytest.raises(CnerError, match="no such file"):
            read_splits(mistyped)
    assert asked == ["someone/notes"]


def test_load_dataset_is_seeded_and_never_stale(tmp_path):
    rows = [native(f"{TEXT}{index}", id=f"0{index}") for index in range(20)]
    path = save(tmp_path, {"a": jsonl(*rows)})
    dataset = load_dataset(path)
    assert dataset.num_rows == {"train": 16, "validation": 4}
    assert sorted([*dataset["train"], *dataset["validation"]], key=lambda row: int(row["id"])) == rows
    held = [list(load_dataset(path, seed=seed)["validation"]) for seed in (0, 1)]
    assert list(dataset["validation"]) == held[0] != held[1]
    assert not any(dataset.cache_files.values())
    save(tmp_path, {"a": jsonl(native("痛", [], id="x"))})
    assert list(load_dataset(path)["train"]) == [{"id": "x", "text": "痛", "entities": []}]


def run_script(monkeypatch, name, *arguments):
    monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
    runpy.run_path(str(ROOT / f"dataset_scripts/{name}.py"), run_name="__main__")


def test_the_ccks2019_script(tmp_path, monkeypatch):
    entities = [{"start_pos": start, "end_pos": end, "label_type": label, "overlap": 0} for start, end, label in SPANS]
    names = ["subtask1_training_part1.txt", "subtask1_training_part2.txt", "subtask1_test_set_with_answer.json"]
    files = {name: jsonl({"originalText": TEXT + name, "entities": entities}) + "\r\n" for name in names}
    save(tmp_path / "in", files | {"subtask2_unlabeled.txt": TEXT}, "utf-8-sig")
    run_script(monkeypatch, "ccks2019", "--data", tmp_path / "in", "--output", tmp_path / "out")
    splits = read_splits(tmp_path / "out")
    assert sorted(contents(splits["train"] + splits["validation"])) == [(TEXT + name, SPANS) for name in names[:2]]
    assert contents(splits["test"]) == [(TEXT + names[2], SPANS)]
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0


def test_the_cmeee_script_leaves_out_empty_spans_and_the_unlabelled_test_set(tmp_path, monkeypatch):
    rows = json.loads(cmeee(inclusive=True))
    rows[0]["entities"].append({"start_idx": 3, "end_idx": 2, "type": "sym", "entity": ""})
    files = {"train": json.dumps(rows), "dev": cmeee(inclusive=True), "test": json.dumps([native("痛", [])])}
    save(tmp_path / "in", {f"CMeEE_{split}.json": content for split, content in files.items()})
    run_script(monkeypatch, "cmeee", "--data", tmp_path / "in", "--output", tmp_path / "out", "--skip-bad-rows")
    found = {split: contents(notes) for split, notes in read_splits(tmp_path / "out").items()}
    assert found == {"train": [(TEXT, SPANS)], "validation": [(TEXT, SPANS)]}
    assert contents(read_evaluation_notes(tmp_path / "in")) == [(TEXT, SPANS)]


def test_the_ccks2018_script(tmp_path, monkeypatch):
    for index in range(6):
        name = f"{'train' if index else 'test'}/现病史-{index}"
        save(tmp_path / "in", ccks(False, name) | {f"{name}.txtoriginal.txt": f"{TEXT}{index}"})
    uploads = []
    monkeypatch.setattr("hf_cner.hub.upload_folder", lambda *arguments, **options: uploads.append((arguments, options)))
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    output = tmp_path / "out"
    arguments = ["--data", str(tmp_path / "in"), "--output", str(output), "--push", "me/notes"]
    run_script(monkeypatch, "ccks2018", *arguments)

    dataset = datasets.load_dataset(str(output), cache_dir=str(tmp_path / "cache"))
    assert dataset.num_rows == {"train": 4, "validation": 1, "test": 1}
    assert dataset["test"][0] == native(f"{TEXT}0", id="现病史-0")
    assert contents(read_evaluation_notes(output)) == [(f"{TEXT}0", SPANS)]
    card = (output / "README.md").read_text(encoding="utf-8")
    assert "| 药物 | 4 | 1 | 1 |" in card and "阿司匹林" not in card
    files = ["README.md", *(f"data/{split}-00000-of-00001.parquet" for split in dataset)]
    assert uploads == [((output, "me/notes"), {"files": files, "repo_type": "dataset", "public": False})]
    with pytest.raises(SystemExit, match="already exists"):
        run_script(monkeypatch, "ccks2018", *arguments)


@pytest.mark.skipif(not REAL.is_dir(), reason="needs a copy of the corpora")
@pytest.mark.parametrize(
    ("name", "notes", "entities"),
    [
        ("ccks2018/train", 600, 15_080),
        ("ccks2017", 788, 24_582),
        ("formats/ccks2019.jsonl.txt", 25, 342),
        ("formats/cmeee.json", 200, 827),
        ("formats/cmedqaner.conll.txt", 40, 202),
    ],
)
def test_real_corpora(name, notes, entities):
    found = read_evaluation_notes(REAL / name)
    counts = (len({note.id for note in found}), sum(len(note.entities) for note in found))
    assert counts == (notes, entities)
