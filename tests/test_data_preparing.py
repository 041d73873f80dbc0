"""Checking, flattening and splitting labelled notes."""

import random
from itertools import combinations

import pytest
from test_data_labelled import ccks, jsonl, native, save

from hf_cner.data.checking import check
from hf_cner.data.flattening import flatten
from hf_cner.data.notes import Entity, Note
from hf_cner.data.splitting import split_development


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


def test_flatten_drops_a_span_only_for_a_longer_or_earlier_one(caplog):
    def overlap(one, other):
        return one.start < other.end and other.start < one.end

    rng, dropped = random.Random(0), 0
    notes = [
        Note("n", "痛" * 12, [Entity(*sorted(rng.sample(range(13), 2)), str(index)) for index in range(5)])
        for _ in range(200)
    ]
    for note, flat in zip(notes, flatten(notes), strict=True):
        assert len(note.entities) == 5
        assert not any(overlap(*pair) for pair in combinations(flat.entities, 2))
        for lost in set(note.entities) - set(flat.entities):
            dropped += 1
            rivals = [(kept.end - kept.start, -kept.start) for kept in flat.entities if overlap(kept, lost)]
            assert max(rivals) >= (lost.end - lost.start, -lost.start)
    assert f": {dropped} (" in caplog.text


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
