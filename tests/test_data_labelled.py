"""Each labelled format, written out here as its tool writes it, must give the same notes."""

import json

import pytest

from hf_cner.data.corpus import read_evaluation_notes, read_splits
from hf_cner.data.notes import Entity, Note
from hf_cner.data.predictions import read_predictions
from hf_cner.model.errors import CnerError

TEXT = "无恶心，服阿司匹林。"
SPANS = [(1, 3, "症状"), (5, 9, "药物")]
BIO = ["O", "B-症状", "I-症状", "O", "O", "B-药物", "I-药物", "I-药物", "I-药物", "O"]
BIOES = ["O", "B-症状", "E-症状", "O", "O", "B-药物", "I-药物", "I-药物", "E-药物", "O"]


def jsonl(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def native(text=TEXT, spans=SPANS, **columns):
    entities = [{"start": s, "end": e, "label": label, "text": text[s:e]} for s, e, label in spans]
    return {**columns, "text": text, "entities": entities}


def conll(tags, separator=" "):
    return "".join(f"{character}{separator}{tag}\n" for character, tag in zip(TEXT, tags, strict=True))


def cmeee(inclusive):
    entities = [{"start_idx": s, "end_idx": e - inclusive, "type": t, "entity": TEXT[s:e]} for s, e, t in SPANS]
    return json.dumps([{"text": TEXT, "entities": entities}], ensure_ascii=False, indent=2)


def regions(spans=SPANS):
    return [{"type": "labels", "value": {"start": s, "end": e, "labels": [label]}} for s, e, label in spans]


def ccks(inclusive, name="现病史-1"):
    lines = "".join(f"{TEXT[s:e]}\t{s}\t{e - inclusive}\t{label}\n" for s, e, label in SPANS)
    return {f"{name}.txtoriginal.txt": TEXT, f"{name}.txt": lines}


FORMATS = {
    "native": {"a": jsonl(native())},
    "native-indented": {"a": json.dumps(native(), indent=1, ensure_ascii=False)},
    "ccks2017": ccks(inclusive=True),
    "ccks2018": ccks(inclusive=False),
    "ccks2019": {
        "a.txt": jsonl(
            {"originalText": TEXT, "entities": [{"start_pos": s, "end_pos": e, "label_type": t} for s, e, t in SPANS]}
        )
    },
    "cmeee": {"a.json": cmeee(inclusive=True)},
    "cmeee-v2": {"a.json": cmeee(inclusive=False)},
    "bio": {"a.json": conll(BIO)},
    "bio-underscore": {"a": conll([tag.replace("-", "_") for tag in BIO], "\t")},
    "bio-csv": {"a.csv": conll(BIO, ",") + ",\n"},
    "bio-suffix": {"a": conll([tag if tag == "O" else f"{tag[2:]}-{tag[0]}" for tag in BIO])},
    "bioes": {"a": "-DOCSTART- -X- O\n\n" + conll(BIOES, " NN ")},
    "bmes": {"a": conll([tag.replace("I-", "M-") for tag in BIOES])},
    "words": {"a": "无 O\n恶心 S-症状\n，服 O\n阿司 B-药物\n匹林 E-药物\n。 O"},
    "tokens": {"a": jsonl({"tokens": list(TEXT), "ner_tags": BIO})},
    "doccano": {"a": jsonl({"text": TEXT, "label": SPANS})},
    "doccano-relations": {
        "a": jsonl({"text": TEXT, "entities": [{"start_offset": s, "end_offset": e, "label": t} for s, e, t in SPANS]})
    },
    "label-studio": {"a": json.dumps([{"data": {"病历": TEXT}, "annotations": [{"result": regions()}]}])},
    "label-studio-min": {"a": json.dumps([{"text": TEXT, "label": [region["value"] for region in regions()]}])},
    "brat": {"a.txt": TEXT, "a.ann": "T1\t症状 1 3\t恶心\nT2\t药物 5 9\t阿司匹林\n"},
}


def save(folder, files, encoding="utf-8"):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode(encoding))
    return folder / next(iter(files))


def contents(notes):
    return [(note.text, [(each.start, each.end, each.label) for each in note.entities]) for note in notes]


def read(folder, files):
    return contents(read_evaluation_notes(save(folder, files)))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_in_every_encoding_as_a_folder_or_any_of_its_files(tmp_path, format, encoding):
    save(tmp_path, FORMATS[format], encoding)
    for source in (tmp_path, *tmp_path.iterdir()):
        assert contents(read_splits(source)["train"]) == [(TEXT, SPANS)]


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize("format", FORMATS)
def test_other_line_ends_and_blank_lines(tmp_path, format, line_end):
    files = {
        name: content if content == TEXT else f"\n{content}\n\n".replace("\n", line_end)
        for name, content in FORMATS[format].items()
    }
    assert read(tmp_path, files) == [(TEXT, SPANS)]


@pytest.mark.parametrize("offsets", ["4 6", "3 5"])
def test_crlf_stays_in_the_note_whether_or_not_the_tool_counted_it(tmp_path, offsets):
    files = {"a.txt": "发热\r\n咳嗽", "a.ann": f"T1\t症状 0 2\t发热\nT2\t症状 {offsets}\t咳嗽\n"}
    assert read(tmp_path, files) == [("发热\r\n咳嗽", [(0, 2, "症状"), (4, 6, "症状")])]


def test_utf16_units_are_doccanos_own_and_elsewhere_shown_by_the_mention(tmp_path):
    text = "𬌗面疼痛😷伴发热"
    quoted = {"text": text, "entities": [{"start": 8, "end": 10, "label": "症状", "text": "发热"}]}
    for row in ({"text": text, "label": [[8, 10, "症状"]]}, quoted):
        assert read(tmp_path, {"a": jsonl(row)}) == [(text, [(6, 8, "症状")])]
    with pytest.raises(CnerError, match="a:1: the span 1..3"):
        read(tmp_path, {"a": jsonl({"text": text, "label": [[1, 3, "部位"], [8, 10, "症状"]]})})


@pytest.mark.parametrize(
    ("entity", "reason"),
    [
        ({"start": 1, "end": 2, "label": "症状", "text": "恶心"}, "1..2 does not match"),  # the file is exclusive
        ({"start": 2, "end": 4, "label": "症状", "text": "恶心"}, "2..4 does not match"),
        ({"start": 8, "end": 11, "label": "症状"}, "does not fit"),
        ({"start": -2, "end": 3, "label": "症状"}, "does not fit"),
        ({"start": 3, "end": 3, "label": "症状"}, "is empty"),
        ({"start": 1.5, "end": 3, "label": "症状"}, "whole numbers"),
        ({"start": True, "end": 3, "label": "症状"}, "whole numbers"),
        ({"start": 1, "end": 3}, "no label"),
        ({"start_idx": 1, "end_idx": 2, "type": "sym"}, "inclusive or exclusive"),
    ],
)
def test_a_bad_span_is_named_by_file_and_line(tmp_path, entity, reason):
    with pytest.raises(CnerError, match=f"a.jsonl:3: .*{reason}") as caught:
        read(tmp_path, {"a.jsonl": jsonl(native()) + "\n" + jsonl({"text": TEXT, "entities": [entity]})})
    assert "恶心" not in str(caught.value)


def test_one_mention_does_not_move_the_spans_that_have_none(tmp_path):
    entities = [{"start": 1, "end": 2, "label": "症状", "text": "恶心"}, {"start": 5, "end": 9, "label": "药物"}]
    with pytest.raises(CnerError, match="a:1: a span has no text to confirm"):
        read(tmp_path, {"a": jsonl({"text": TEXT, "entities": entities})})


def test_a_row_without_labels_is_not_a_note_without_entities(tmp_path):
    with pytest.raises(CnerError, match='a:2: the row has no "entities"'):
        read(tmp_path, {"a": jsonl(native(), {"text": TEXT})})


def test_a_cut_off_array_is_refused(tmp_path):
    with pytest.raises(CnerError, match="ends before"):
        read(tmp_path, {"a": cmeee(inclusive=True)[:-1]})


def test_tagged_rows_read_back(tmp_path):
    row = native(id="007", patient="P1")
    row["entities"][0] |= {"score": 0.5, "assertion": "absent", "cue": "无", "site": []}
    (note,) = read_evaluation_notes(save(tmp_path, {"a": jsonl(row)}))
    assert (note.id, note.columns, note.entities[0]) == ("007", {"patient": "P1"}, Entity(1, 3, "症状", 0.5))


def test_conll_neighbours_blanks_and_stray_inside_tags(tmp_path, caplog):
    content = "恶 B-a\n心 I-a\n呕 B-a\n吐 I-a\n  O\n\u3000 O\n# O\n痛 I-a\n"
    assert read(tmp_path, {"a": content}) == [("恶心呕吐 \u3000#痛", [(0, 2, "a"), (2, 4, "a"), (7, 8, "a")])]
    assert "inside or end tag" in caplog.text and "a:8" in caplog.text


@pytest.mark.parametrize("content", [',,O\n"""",B-a\n ,O\n', '","\t"O"\n""""\t"B-a"\n" "\t"O"\n', ', O\n" B-a\n \tO\n'])
def test_conll_tokens_that_look_like_separators(tmp_path, content):
    assert read(tmp_path, {"a": content}) == [('," ', [(1, 2, "a")])]


def test_brat_fragments_and_relations_are_counted(tmp_path, caplog):
    files = {"a.txt": "左右肺炎", "a.ann": "T1\t病 0 1;2 4\t左 肺炎\nR1\tx Arg1:T1 Arg2:T1\n"}
    assert read(tmp_path, files) == [("左右肺炎", [(0, 1, "病"), (2, 4, "病")])]
    assert "discontinuous" in caplog.text and "a.ann:2" in caplog.text


def test_label_studio_prefers_annotations_and_skips_unlabelled_tasks(tmp_path, caplog):
    guess = [{"result": regions([(0, 1, "错")])}]
    tasks = [
        {"data": {"text": TEXT}, "annotations": [{"result": regions()}], "predictions": guess},
        {"data": {"text": "未标"}, "annotations": [], "predictions": guess},
        {"data": {"text": "跳过"}, "annotations": [{"result": [], "was_cancelled": True}]},
    ]
    assert read(tmp_path, {"a": json.dumps(tasks)}) == [(TEXT, SPANS)]
    assert "without an annotation, skipped: 2" in caplog.text


def test_ccks2017_ids_are_unique_and_the_number_is_the_patient(tmp_path):
    save(tmp_path, ccks(True, "出院/记录-1") | ccks(True, "病史/记录-1") | ccks(True, "病史/记录-2"))
    notes = read_evaluation_notes(tmp_path)
    assert [(note.id, note.group) for note in notes] == [
        ("出院/记录-1", "1"),
        ("病史/记录-1", "1"),
        ("病史/记录-2", "2"),
    ]


@pytest.mark.parametrize("names", [("train/a", "dev/a", "test/a"), ("X_train.json", "valid.txt", "test-00000.json")])
def test_splits_and_an_unread_test_split(tmp_path, names, caplog):
    save(tmp_path, dict(zip(names, [jsonl(native()), jsonl(native("痛", [])), '{"text": '], strict=True)))
    save(tmp_path, {"notes.md": "说明"})
    splits = read_splits(tmp_path, ("train", "validation"))
    assert {split: notes[0].text for split, notes in splits.items()} == {"train": TEXT, "validation": "痛"}
    assert "notes.md" in caplog.text
    with pytest.raises(CnerError, match="not valid JSON"):
        read_evaluation_notes(tmp_path)


def test_other_files_in_a_folder_are_named_and_skipped(tmp_path, caplog):
    save(tmp_path, ccks(False) | {"ReadMe.txt": "说明", "config.json": '{"labels": ["a"]}'})
    assert len(read_evaluation_notes(tmp_path)) == 1
    assert "ReadMe.txt" in caplog.text and "config.json" in caplog.text


@pytest.mark.parametrize(
    ("content", "reason"), [("", "no labelled notes"), ("\ufeff", "known format"), (TEXT, "known")]
)
def test_nothing_to_read(tmp_path, content, reason):
    with pytest.raises(CnerError, match=reason):
        read(tmp_path, {"a": content})


def test_group_column(tmp_path):
    path = save(tmp_path, {"a": jsonl(native(patient=7), native(patient="7"), native())})
    assert [note.group for note in read_splits(path, group_column="patient")["train"]] == ["7", "7", None]
    with pytest.raises(CnerError, match='no column "ward"'):
        read_splits(path, group_column="ward")


GOLD = [Note("现病史-1", "腹痛;a,b"), Note("现病史-2", TEXT), Note("现病史-3", "可")]


def test_submission(tmp_path, caplog):
    path = save(tmp_path, {"a": "2,恶心\t1\t3\t症状;恶心\t1\t3\t症状;\r\n1,腹痛\t0\t2\t症状;;a,b\t2\t6\t药物\r\n3,"})
    expected = [[Entity(0, 2, "症状"), Entity(2, 6, "药物")], [Entity(1, 3, "症状")], []]
    assert read_predictions(path, GOLD) == expected
    assert "given twice" in caplog.text


def test_predictions_pair_by_id_or_else_by_text(tmp_path, caplog):
    expected = [[], [Entity(*span) for span in SPANS], []]
    for content in (jsonl(native(id="现病史-2"), native("多余", [], id="x")), conll(BIO)):
        assert read_predictions(save(tmp_path, {"a": content}), GOLD) == expected
    assert "gold notes without a prediction, scored as if nothing was found: 2" in caplog.text
    assert "not in the gold data" in caplog.text


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (jsonl(native("别的", [], id="现病史-1")), "a:1: the text differs"),
        (jsonl(native(id="现病史-2"), native(id="现病史-2")), "a:2: a second prediction"),
        (jsonl(native("别的", [])), "none of its notes"),
        ("9,恶心\t1\t3\t症状;", "a:1: the row's id names 0"),
    ],
)
def test_predictions_for_other_notes_are_refused(tmp_path, content, reason):
    with pytest.raises(CnerError, match=reason):
        read_predictions(save(tmp_path, {"a": content}), GOLD)
