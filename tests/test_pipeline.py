import json
import shutil
import tracemalloc

import pytest
import transformers
from tiny import triples

import hf_cner
from hf_cner import CnerError
from hf_cner.model.text import MAX_NOTE_LENGTH


@pytest.fixture(scope="module")
def ner(model_dir):
    return hf_cner.pipeline(model_dir)


def test_a_string_gives_entities_and_a_list_gives_lists(ner):
    assert [entity["word"] for entity in ner("无恶心呕吐。")] == ["恶心", "呕吐"]
    assert [len(found) for found in ner(["无恶心呕吐。", "", "一般情况可。"])] == [2, 0, 0]
    assert ner([]) == ner("") == []
    assert json.loads(json.dumps(ner("发热"))) == ner("发热")


@pytest.mark.parametrize("strategy", ["simple", "first", "max", "average"])
def test_neighbours_of_one_type_stay_apart(model_dir, strategy):
    stock = transformers.pipeline("token-classification", model=str(model_dir), aggregation_strategy=strategy)
    assert triples(stock("无恶心呕吐。")) == [(1, 3, "独立症状"), (3, 5, "独立症状")]


def test_a_long_note_is_tagged_to_its_end(ner, model_dir):
    text = "一般情况可。" * 100 + "服阿司匹林"
    stock = transformers.pipeline("token-classification", model=str(model_dir), aggregation_strategy="simple")
    assert triples(ner(text)) == triples(stock(text)) == [(601, 605, "药物")]


def test_memory_grows_no_faster_than_the_note(ner):
    def peak(repeats):
        tracemalloc.start()
        last = ner("腹痛" * repeats + "。服阿司匹林")[-1]
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert last["word"] == "阿司匹林"
        return size

    assert peak(50_000) < 11 * peak(5_000)


@pytest.mark.parametrize(
    ("note", "message"),
    [(None, "NoneType"), (["发热", 3], "int"), (b"x", "bytes"), ("痛" * (MAX_NOTE_LENGTH + 1), "limit")],
    ids=["none", "number", "bytes", "too long"],
)
def test_what_is_no_note_is_refused(ner, note, message):
    with pytest.raises(CnerError, match=message):
        ner(note)


@pytest.mark.parametrize("share", [None, 0, 0.5])
@pytest.mark.parametrize(
    "file", ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json", "terms.json", "strokes.txt"]
)
def test_a_damaged_checkpoint_names_its_file(model_dir, tmp_path, file, share):
    path = shutil.copytree(model_dir, tmp_path / "model") / file
    content = path.read_bytes()
    path.unlink()
    if share is not None:
        path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(CnerError, match=file):
        hf_cner.pipeline(path.parent)


def test_a_newer_format_is_refused(model_dir, tmp_path):
    path = shutil.copytree(model_dir, tmp_path / "model") / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 3}))
    for load in (hf_cner.pipeline, transformers.AutoModelForTokenClassification.from_pretrained):
        with pytest.raises(CnerError, match="format version 3.*upgrade"):
            load(path.parent)


def test_a_missing_folder_is_not_sought_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.snapshot_download", pytest.fail)
    (tmp_path / "runs").mkdir()
    for name in ("runs/typo", "typo", str(tmp_path / "typo")):
        with pytest.raises(CnerError, match="no such model folder"):
            hf_cner.pipeline(name)


def test_fields_and_labels_choose_keys_and_types_and_change_no_value(model_dir, ner):
    text = "患者上腹部疼痛，无恶心。"
    keys = ["entity_group", "score", "word", "start", "end", "site"]
    expected = [{key: found[key] for key in keys} for found in ner(text) if found["entity_group"] == "症状描述"]
    assert hf_cner.pipeline(model_dir, fields=["site"], labels=["症状描述"])(text) == expected
    assert expected[0]["site"][0]["text"] == "上腹部"


@pytest.mark.parametrize(
    "setting",
    [
        {"fields": ["colour"]},
        {"fields": "site"},
        {"labels": ["x"]},
        {"codes": {"药物": "x"}, "fields": []},
        {"roles": {"x": []}},
    ],
)
def test_a_wrong_setting_is_named(model_dir, setting):
    with pytest.raises(CnerError, match=next(iter(setting))):
        hf_cner.pipeline(model_dir, **setting)


def test_annotate_keeps_the_order_and_the_offsets(ner):
    text = "否认糖尿病、\n乳腺癌。发热"
    spans = [(11, 13, "new"), (7, 9, "解剖部位"), (7, 10, "疾病和诊断"), (2, 5, "疾病和诊断")]
    found = ner.annotate(text, [{"start": start, "end": end, "label": label} for start, end, label in spans])
    assert triples(found) == spans
    assert [entity["assertion"] for entity in found] == ["present", "absent", "absent", "absent"]
    assert ner.annotate("无恶心呕吐。", ner("无恶心呕吐。")) == ner("无恶心呕吐。")


@pytest.mark.parametrize(
    "entity", [{"start": 1, "end": 9, "label": "a"}, {"start": "1", "end": 2, "label": "a"}, (0, 1)]
)
def test_annotate_refuses_what_is_no_span(ner, entity):
    with pytest.raises(CnerError, match="entity 1"):
        ner.annotate("发热", [entity])
