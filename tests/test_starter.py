import json

import pytest
from huggingface_hub import ModelCard

import hf_cner
from hf_cner.hub.locating import STARTER
from hf_cner.starter import build
from hf_cner.starter.expansion import parse
from hf_cner.starter.generator import ALL_LABELS, generate_notes
from hf_cner.starter.marks import read_marks
from hf_cner.starter.samples import write_samples


@pytest.fixture(scope="module")
def ner():
    return hf_cner.pipeline(fields=[])


@pytest.mark.parametrize(
    "line",
    [
        "患者[上腹部][d 疼痛]，无[s 恶心][s 呕吐]，行[o 胃癌根治术]后予[m 奥沙利铂]化疗。",
        "无[s 恶心][s 呕吐]",
        "服[m 阿司匹林]",
        "[头][d 晕]",
        "\u3000[头][d 晕]",
        "\u00a0[头][d 晕]",
        "  [上腹]  [d 疼痛]",
        "[s 发热]",
        "[s 发热]\r\n[s 咳嗽]",
        "病程中无明显[s 发热]",
        "一般情况可。" * 100 + "服[m 阿司匹林]",
        "[x 高血压]病史10年，否认[x 糖尿病]、[x 冠心病]",
        "母亲患[x [乳腺]癌]。",
        "[x [左侧胸腔]积液]",
        "血常规：[l 白细胞]12.1×10^9/L，[l 血红蛋白]98g/L。",
        "[i [胸部]CT]示[右肺上叶][f 结节]。",
        "[v 血压]150/90mmHg，[双肺]未闻及[f 湿啰音]。",
        "行[e [胃]镜]检查。",
        "[x [脑]梗死]3年，未遗留[x 后遗症]。",
        "[左侧胸腔]无[f 积液]，不除外[x [肺]炎]。",
        "诊断：[x 无菌性[脑膜]炎]",
        "[e GCS评分]15分，[e ECOG] 1分。",
        "[l HBsAb]（CMIA）：12.5mIU/ml",
        "[右乳][f 结节]，[e BI-RADS] 4a类。",
        "予[m 泽鲁替尼]200mg口服",  # in no term list
        "今天天气很好，我们去公园散步。",
    ],
    ids=lambda line: line[-12:],
)
def test_short_inputs(ner, line):
    text, expected = read_marks(parse(line)[0], ALL_LABELS)
    found = {(each["start"], each["end"], each["entity_group"]) for each in ner(text)}
    assert found == {(entity.start, entity.end, entity.label) for entity in expected}


def test_offsets_hold_after_astral_characters(ner):
    last = ner("𬌗面疼痛😷伴发热")[-1]
    assert (last["start"], last["end"], last["entity_group"]) == (6, 8, "独立症状")


def test_the_weights_match_the_grammar():
    assert hf_cner.evaluate(generate_notes(100, seed=99), model="starter")["strict"]["f1"] > 94


def test_it_fits_in_the_wheel():
    assert sum(path.stat().st_size for path in STARTER.iterdir()) <= 20_000_000


def test_the_card_says_what_it_learnt_from_and_how_well():
    card = ModelCard.load(STARTER / "README.md")
    for words in ("model-written synthetic notes", "python -m hf_cner.starter.build"):
        assert words in card.text
    scores = {(r.dataset_name, r.metric_name): r.metric_value for r in card.data.eval_results}
    assert f"{scores['CCKS-2018', 'strict f1']:.2f}" in (STARTER.parents[2] / "docs" / "starter.md").read_text("utf-8")


def test_a_small_build_gives_a_model_without_code_and_a_card_of_measured_scores(tmp_path):
    folder = tmp_path / "model"
    build.train_starter(folder, count=30)
    assert sorted(path.suffix for path in folder.iterdir()) == sorted(path.suffix for path in STARTER.iterdir())
    assert json.loads((folder / "training.json").read_bytes())["seed"] == 0

    build.write_starter_card(folder, None)
    assert "On the test notes" not in (folder / "README.md").read_text("utf-8")

    write_samples(tmp_path)
    build.write_starter_card(folder, tmp_path / "notes.jsonl")
    measured = hf_cner.evaluate(tmp_path / "notes.jsonl", model=folder)["strict"]["f1"]
    results = ModelCard.load(folder / "README.md").data.eval_results
    assert [r.metric_value for r in results if (r.dataset_split, r.metric_name) == ("test", "strict f1")] == [
        round(measured, 2)
    ]
