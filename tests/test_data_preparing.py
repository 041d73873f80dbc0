"""Checking, trimming, converting and splitting labelled notes."""

import random

import pytest
from test_data_labelled import ccks, jsonl, native, save

from hf_cner.data.checking import check
from hf_cner.data.converting import convert
from hf_cner.data.notes import Entity, Note
from hf_cner.data.splitting import split_development
from hf_cner.data.trimming import trimmed
from hf_cner.model.errors import CnerError


def test_check_finds_each_fault_with_its_line_and_goes_on(tmp_path):
    shifted = native("头晕两天", [(0, 2, "症状")])
    shifted["entities"].append({"start": 1, "end": 3, "label": "症状", "text": "两天"})
    train = (
        jsonl(native()) + "{broken\n" + jsonl(shifted, native("恶心呕吐", [(0, 2, "疾病"), (0, 4, "症状")]), shifted)
    )
    save(tmp_path, {"train.jsonl": train} | ccks(False, "test/a-1"))
    report = check(tmp_path)

    def places(sources):
        return [getattr(each, "source", each).removeprefix(f"{tmp_path}/") for each in sources]

    assert report.notes == {"train": 4, "test": 1}
    assert report.labels == {"train": {"症状": 4, "药物": 1, "疾病": 1}, "test": {"症状": 1, "药物": 1}}
    assert places(report.bad_rows) == ["train.jsonl:2"]
    assert places(report.bad_offsets) == ["train.jsonl:3", "train.jsonl:5"]
    assert places(report.overlaps) == ["train.jsonl:4"]
    assert places(report.repeated_within_split) == ["train.jsonl:5"]
    assert places(report.repeated_across_splits) == ["test/a-1.txtoriginal.txt:1"]
    (found,) = report.inconsistent
    assert found.mention == "恶心"
    assert places(found.sources["症状"]) == ["train.jsonl:1", "test/a-1.txt:1"]
    assert not report.readable and check(tmp_path / "test").readable


def test_check_follows_layers_and_advises(tmp_path):
    nested = [native(f"胃癌痛{index}", [(0, 1, "解剖部位"), (0, 2, "疾病"), (2, 3, "症状描述")]) for index in range(20)]
    report = check([*nested, native("左胃癌", [(1, 3, "疾病"), (0, 3, "疾病")])])
    assert not any({"解剖部位", "疾病"} <= set(layer) for layer in report.layers) and len(report.layers) == 2
    assert [problem.reason for problem in report.overlaps] == ["1..3 (疾病) overlaps 0..3 (疾病)"]
    assert report.warnings == []
    too_few, no_site = check([native()] * 19 + [native(spans=[(1, 3, "症状")])]).warnings
    assert "药物 (19)" in too_few and "症状" not in too_few and "`site` applies to no label" in no_site


def test_check_prints_a_summary(tmp_path, run):
    rows = [native(f"{index:03}", [(0, 3, "ab"[copy]), (0, 1, "ab"[copy])]) for index in range(300) for copy in (0, 1)]
    status, output, _ = run("check", "--data", save(tmp_path, {"a.jsonl": jsonl(*rows)}))
    assert status == 0 and "no layer can hold: 600" in output and "595 more" in output
    assert len(output.splitlines()) < 50


def test_blanks_at_the_ends_of_spans_are_trimmed_and_counted(caplog):
    note = Note(
        "n", "服布洛芬 \u3000后", [Entity(1, 5, "药"), Entity(1, 4, "药"), Entity(4, 7, "时"), Entity(4, 6, "空")]
    )
    assert trimmed([note])[0].entities == [Entity(1, 4, "药"), Entity(6, 7, "时")]
    assert "trimmed for training: 2" in caplog.text and len(note.entities) == 4


@pytest.mark.parametrize(("names", "written"), [(["a"], "out"), (["train", "test"], "out/train.jsonl")])
def test_convert_is_private_and_replaces_only_when_asked(tmp_path, names, written):
    save(tmp_path / "in", dict.fromkeys(names, jsonl(native())))
    convert(tmp_path / "in", tmp_path / "out")
    assert (tmp_path / "out").stat().st_mode & 0o077 == (tmp_path / written).stat().st_mode & 0o077 == 0
    (tmp_path / written).write_text("corrected")
    with pytest.raises(CnerError, match="--overwrite"):
        convert(tmp_path / "in", tmp_path / "out")
    assert (tmp_path / written).read_text() == "corrected"
    convert(tmp_path / "in", tmp_path / "out", overwrite=True)
    assert check(tmp_path / written).notes == {"train": 1}


@pytest.mark.parametrize("seed", range(5))
def test_groups_and_repeated_texts_stay_on_one_side(seed):
    rng = random.Random(seed)
    notes = [
        Note(str(i), str(rng.randrange(400)), group=rng.choice([None, str(rng.randrange(60))])) for i in range(200)
    ]
    train, development = split_development(notes, seed=seed)
    assert (train, development) == split_development(notes, seed=seed) != split_development(notes, seed=seed + 1)
    assert sorted(train + development, key=lambda note: int(note.id)) == notes
    assert len(development) == 40
    assert not {note.text for note in train} & {note.text for note in development}
    assert {note.group for note in train} & {note.group for note in development} <= {None}


@pytest.mark.parametrize(("groups", "sizes"), [("", (0, 0)), ("aaa", (3, 0)), ("ab", (1, 1)), ("aaabb", (3, 2))])
def test_very_few_notes(groups, sizes):
    notes = [Note(str(index), str(index), group=group) for index, group in enumerate(groups)]
    assert tuple(map(len, split_development(notes))) == sizes


@pytest.mark.parametrize("column", ["patient", "Patient_ID", "住院号"])
def test_a_patients_notes_stay_on_one_side_unasked(column):
    notes = [Note(str(number), f"痛{number}", columns={column: number % 10}) for number in range(50)]
    sides = [{note.columns[column] for note in side} for side in split_development(notes)]
    assert (len(sides[0]), len(sides[1])) == (8, 2) and not sides[0] & sides[1]


def test_a_patient_column_that_is_masked_parts_nothing():
    notes = [Note(str(number), f"痛{number}", columns={"patient": "***"}) for number in range(50)]
    assert [len(side) for side in split_development(notes)] == [40, 10]
