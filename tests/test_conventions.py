"""What users of transformers expect: any BIO tags, unknown labels, the official recipe, and the usual inputs."""

import datasets
import pandas
import pytest
import torch
import transformers
from tiny import LABELS, make_notes, random_model, triples
from transformers.pipelines.pt_utils import KeyDataset

import hf_cner
from hf_cner.model.pipeline import CnerEnsemblePipeline

TEXTS = [note.text for note in make_notes(5, seed=4)]
SORTED_TAGS = sorted(["O", *(f"{prefix}-{label}" for label in LABELS for prefix in "BI")])


def stock(model, tokenizer):
    return transformers.pipeline("token-classification", model, tokenizer=tokenizer, aggregation_strategy="simple")


def set_tags(model, tags):
    model.config.id2label = dict(enumerate(tags))
    model.config.label2id = {tag: number for number, tag in enumerate(tags)}


def loss_of(model, tokenizer, text, tags):
    labels = torch.tensor([[model.config.label2id[tag] for tag in tags]])
    return model(**tokenizer(text, return_tensors="pt"), labels=labels).loss.item()


@pytest.mark.parametrize("when", ["loading", "afterwards"])
def test_the_order_of_tags_changes_nothing(tokenizer, tmp_path, when):
    model, tags = random_model("cnn", tokenizer), ["O", "B-独立症状", "I-独立症状", "B-药物"]
    expected = list(map(triples, stock(model, tokenizer)(TEXTS))), loss_of(model, tokenizer, "无恶心药", tags)
    model.save_pretrained(tmp_path)
    names = {"id2label": dict(enumerate(SORTED_TAGS))} if when == "loading" else {}
    model = transformers.AutoModelForTokenClassification.from_pretrained(tmp_path, **names)
    set_tags(model, SORTED_TAGS)
    assert (list(map(triples, stock(model, tokenizer)(TEXTS))), loss_of(model, tokenizer, "无恶心药", tags)) == expected
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    assert list(map(triples, hf_cner.pipeline(tmp_path)(TEXTS))) == expected[0]


@pytest.mark.parametrize(
    ("tags", "message"),
    [(["O", "B-a", "E-a"], "both B-x and I-x"), (["LABEL_0"] * 11, "both B-x"), (["O", "B-a", "I-a"], "room for 5")],
)
def test_tags_that_cannot_be_honoured_are_refused(tokenizer, tags, message):
    model = random_model("cnn", tokenizer)
    set_tags(model, tags)
    with pytest.raises(hf_cner.CnerError, match=message):
        model(**tokenizer("发热", return_tensors="pt"))


def test_return_dict(tokenizer):
    model, inputs = random_model("cnn", tokenizer), tokenizer("发热", return_tensors="pt")
    (logits,) = model(**inputs, return_dict=False)
    assert torch.equal(logits, model(**inputs, return_dict=True).logits)


def test_the_official_recipe_on_words_with_string_labels(model_dir, tmp_path):
    """As in run_ner.py: sorted labels that are set after loading, and -100 on all but a word's first token."""
    rows = [
        {"tokens": ["今日", "复查", name, "正常", "。"], "ner_tags": ["O", "O", "B-检查", "O", "O"]}
        for name in ("心电图", "血常规", "彩超")
    ]
    rows.append({"tokens": ["服", "阿司", "匹林", "。"], "ner_tags": ["O", "B-西药", "I-西药", "O"]})
    tags = sorted({tag for row in rows for tag in row["ner_tags"]} | {"I-检查"})
    tokenizer = transformers.AutoTokenizer.from_pretrained(model_dir)
    transformers.set_seed(0)
    model = transformers.AutoModelForTokenClassification.from_pretrained(
        model_dir, num_labels=len(tags), ignore_mismatched_sizes=True
    )
    set_tags(model, tags)

    def align(examples):
        encoded = tokenizer(examples["tokens"], truncation=True, is_split_into_words=True)
        encoded["labels"] = []
        for number, own in enumerate(examples["ner_tags"]):
            words = encoded.word_ids(number)
            firsts = [at == 0 or words[at - 1] != word for at, word in enumerate(words)]
            encoded["labels"].append(
                [tags.index(own[w]) if first else -100 for w, first in zip(words, firsts, strict=True)]
            )
        return encoded

    data = datasets.Dataset.from_list(rows).map(align, batched=True)
    settings = {"max_steps": 60, "learning_rate": 0.03, "use_cpu": True, "report_to": [], "disable_tqdm": True}
    trainer = transformers.Trainer(
        model,
        transformers.TrainingArguments(tmp_path, save_strategy="no", **settings),
        transformers.DataCollatorForTokenClassification(tokenizer),
        data,
        processing_class=tokenizer,
    )
    trainer.train()
    logits, labels, _ = trainer.predict(data)
    assert (logits.argmax(2) == labels)[labels != -100].all()
    trainer.save_model()
    found = hf_cner.pipeline(tmp_path)(["今日复查心电图正常。", "服阿司匹林。"])
    assert list(map(triples, found)) == [[(4, 7, "检查")], [(1, 5, "西药")]]


@pytest.fixture(params=["ours", "cner-ensemble"])
def ner(request, model_dir):
    ours = hf_cner.pipeline(model_dir)
    return ours if request.param == "ours" else CnerEnsemblePipeline(ours.model, ours.tokenizer)


def test_columns_are_tagged_and_tables_are_refused(ner):
    table = {"text": TEXTS}
    frame, dataset = pandas.DataFrame(table), datasets.Dataset.from_dict(table)
    for column in (frame["text"], dataset["text"], KeyDataset(dataset, "text"), iter(TEXTS)):
        assert ner(column) == ner(TEXTS)
    for whole in (table, frame, dataset):
        with pytest.raises(hf_cner.CnerError, match="column"):
            ner(whole)


def test_the_ensemble_pipeline_takes_the_usual_arguments(tokenizer):
    model = random_model("cnn", tokenizer)
    expected = [
        [e for e in found if e["entity_group"] != "药物"] for found in CnerEnsemblePipeline(model, tokenizer)(TEXTS)
    ]
    usual = {
        "batch_size": 4,
        "num_workers": 0,
        "aggregation_strategy": "simple",
        "stride": 8,
        "ignore_labels": ["药物"],
    }
    assert CnerEnsemblePipeline(model, tokenizer, **usual)(TEXTS) == expected
    assert CnerEnsemblePipeline(model, tokenizer)(TEXTS, **usual) == expected
