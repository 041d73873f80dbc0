import json

import pytest
from huggingface_hub import ModelCard

import hf_cner
from hf_cner.backends.loading import load_model
from hf_cner.evaluation.scores import score
from hf_cner.hub.locating import STARTER
from hf_cner.starter import build
from hf_cner.starter.generator import generate_notes
from hf_cner.starter.samples import write_samples
from hf_cner.training.predicting import predict

SITE, DESCRIPTION, SYMPTOM, DRUG, OPERATION = "解剖部位", "症状描述", "独立症状", "药物", "手术"


@pytest.fixture(scope="module")
def ner():
    return hf_cner.pipeline()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "患者上腹部疼痛，无恶心呕吐，行胃癌根治术后予奥沙利铂化疗。",
            [
                (2, 5, SITE),
                (5, 7, DESCRIPTION),
                (9, 11, SYMPTOM),
                (11, 13, SYMPTOM),
                (15, 20, OPERATION),
                (22, 26, DRUG),
            ],
        ),
        ("无恶心呕吐", [(1, 3, SYMPTOM), (3, 5, SYMPTOM)]),
        ("服阿司匹林", [(1, 5, DRUG)]),
        ("头晕", [(0, 1, SITE), (1, 2, DESCRIPTION)]),
        ("\u3000头晕", [(1, 2, SITE), (2, 3, DESCRIPTION)]),
        ("\u00a0头晕", [(1, 2, SITE), (2, 3, DESCRIPTION)]),
        ("  上腹  疼痛", [(2, 4, SITE), (6, 8, DESCRIPTION)]),
        ("发热", [(0, 2, SYMPTOM)]),
        ("发热\r\n咳嗽", [(0, 2, SYMPTOM), (4, 6, SYMPTOM)]),
        ("病程中无明显发热", [(6, 8, SYMPTOM)]),
        ("左侧胸腔积液", [(0, 4, SITE)]),
        ("一般情况可。" * 100 + "服阿司匹林", [(601, 605, DRUG)]),
        ("既往高血压、糖尿病，查血常规正常。", []),
        ("今天天气很好，我们去公园散步。", []),
    ],
    ids=lambda value: value[-12:] if isinstance(value, str) else "",
)
def test_short_inputs(ner, text, expected):
    assert [(found["start"], found["end"], found["entity_group"]) for found in ner(text)] == expected


def test_offsets_hold_after_astral_characters(ner):
    last = ner("𬌗面疼痛😷伴发热")[-1]
    assert (last["start"], last["end"], last["entity_group"]) == (6, 8, SYMPTOM)


def test_an_unlisted_drug_is_read_from_its_context(ner):
    assert [(found["word"], found["entity_group"]) for found in ner("予泽鲁替尼200mg口服")] == [("泽鲁替尼", DRUG)]


def test_the_weights_match_the_grammar():
    notes = generate_notes(100, seed=99)
    scores = score([note.entities for note in notes], predict(*load_model("starter"), notes))
    assert scores["strict"]["f1"] > 97


def test_it_fits_in_the_wheel():
    assert sum(path.stat().st_size for path in STARTER.iterdir()) <= 8_000_000


def test_the_card_says_what_it_learnt_from_and_how_well():
    card = ModelCard.load(STARTER / "README.md")
    for words in ("model-written synthetic notes", "no diagnoses and no tests", "python -m hf_cner.starter.build"):
        assert words in card.text
    scores = {(r.dataset_name, r.metric_name): r.metric_value for r in card.data.eval_results}
    assert f"{scores['CCKS-2018', 'strict f1']:.2f}" in (STARTER.parents[2] / "docs" / "starter.md").read_text("utf-8")


def test_a_small_build_gives_a_model_without_code_and_a_card_of_measured_scores(tmp_path):
    folder = tmp_path / "model"
    build.train_starter(folder, count=30)
    assert {path.name for path in folder.iterdir()} == {path.name for path in STARTER.iterdir()}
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
