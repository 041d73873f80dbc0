"""What must hold for every variant and for the ensemble, whatever their weights."""

import copy
from itertools import pairwise

import pytest
import torch
import transformers
from tiny import make_notes, random_model, triples

import hf_cner
from hf_cner.model.pipeline import CnerEnsemblePipeline
from hf_cner.model.sentences import BLOCK_SIZE
from hf_cner.training.batching import batches
from hf_cner.training.recipe import Schedule

TEXTS = [
    "咳嗽",
    "",
    "  上腹  疼痛",
    "𬌗面疼痛😷伴发热\r\nＣＴ示e\u0301\x00[PAD]\ud800",
    "痛" * 450,
    "無噁心、\r\n嘔吐，\n服阿司匹林",
    *(note.text for note in make_notes(4, seed=1)),
]


def scores(entities):
    return [entity["score"] for entity in entities]


def test_entities_are_exact_and_never_overlap(any_model, tokenizer):
    results = CnerEnsemblePipeline(any_model, tokenizer)(TEXTS)
    assert any(results)
    for text, entities in zip(TEXTS, results, strict=True):
        assert all(e["word"] == text[e["start"] : e["end"]] != "" and 0 <= e["score"] <= 1 for e in entities)
        assert all(one["end"] <= following["start"] for one, following in pairwise(entities))


def test_entities_do_not_depend_on_the_batch(any_model, tokenizer):
    ner = CnerEnsemblePipeline(any_model, tokenizer)
    for text, together in zip(TEXTS, ner(TEXTS), strict=True):
        assert triples(ner(text)) == triples(together)
        assert scores(ner(text)) == pytest.approx(scores(together), abs=1e-3)


@pytest.mark.parametrize(
    ("strategy", "batch_size"), [("simple", 1), ("simple", 4), ("first", 3), ("max", 1), ("average", 9)]
)
def test_the_stock_pipeline_gives_the_same_entities(any_model, tokenizer, strategy, batch_size):
    stock = transformers.pipeline("token-classification", any_model, tokenizer=tokenizer, aggregation_strategy=strategy)
    floor = 1 / any_model.config.num_labels
    ours = CnerEnsemblePipeline(any_model, tokenizer)(TEXTS)
    for expected, found in zip(ours, stock(TEXTS, batch_size=batch_size), strict=True):
        assert triples(found) == triples(expected)
        assert [entity["word"] for entity in found] == [entity["word"] for entity in expected]
        assert scores(found) == pytest.approx([max(score, floor) for score in scores(expected)], abs=1e-3)


@pytest.mark.parametrize("before", ["\u3000", "\xa0", "发热\r\n", "发热\n", "一般情况可。" * (BLOCK_SIZE // 4)])
def test_what_precedes_a_sentence_changes_nothing(any_model, tokenizer, before):
    ner, text = CnerEnsemblePipeline(any_model, tokenizer), "服阿司匹林后头晕，行胃癌根治术"
    shifted = [(start - len(before), end - len(before), label) for start, end, label in triples(ner(before + text))]
    assert [entity for entity in shifted if entity[0] >= 0] == triples(ner(text))


def test_a_batch_has_the_loss_and_gradients_of_its_notes_alone(any_model, tokenizer):
    parameters = list(any_model.parameters())

    def summed(texts):
        inputs = tokenizer(texts, padding=True, return_tensors="pt")
        labels = inputs["attention_mask"].where(inputs["attention_mask"] == 1, -100)
        loss = any_model(**inputs, labels=labels).loss * sum(map(len, texts))
        return [loss, *torch.autograd.grad(loss, parameters, materialize_grads=True)]

    alone = [one + other for one, other in zip(summed(["痛"]), summed(["左侧胸腔积液"]), strict=True)]
    torch.testing.assert_close(summed(["痛", "左侧胸腔积液"]), alone, atol=1e-3, rtol=1e-3)


def test_it_saves_and_loads_without_pickle(any_model, tokenizer, tmp_path):
    any_model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    loaded = transformers.AutoModelForTokenClassification.from_pretrained(tmp_path)
    assert type(loaded) is type(any_model)
    torch.testing.assert_close(loaded.state_dict(), any_model.state_dict(), atol=0, rtol=0)
    expected = CnerEnsemblePipeline(any_model, tokenizer)(TEXTS)
    assert list(map(triples, hf_cner.pipeline(tmp_path)(TEXTS))) == list(map(triples, expected))
    assert {path.suffix for path in tmp_path.iterdir()} <= {".json", ".txt", ".safetensors", ".onnx", ".py", ".md"}


def test_it_trains_under_mixed_precision(any_model, tokenizer):
    model, inputs = copy.deepcopy(any_model).train(), tokenizer(["无恶心呕吐。腹痛"], return_tensors="pt")
    # Not every CPU has oneDNN's bfloat16 LSTM.
    with torch.autocast("cpu", torch.bfloat16), torch.backends.mkldnn.flags(enabled=False, allow_tf32=None):
        loss = model(**inputs, labels=torch.zeros(1, 8, dtype=torch.long)).loss
        loss.backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters() if parameter.grad is not None)


def test_a_checkpoint_in_bfloat16_runs_so_in_every_interface(any_model, tokenizer, tmp_path):
    copy.deepcopy(any_model).to(torch.bfloat16).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    ours = hf_cner.pipeline(tmp_path)
    stock = transformers.pipeline("token-classification", str(tmp_path), aggregation_strategy="simple")
    assert {weight.dtype for ner in (ours, stock) for weight in ner.model.parameters()} == {torch.bfloat16}
    found, exact = triples(ours(TEXTS[-1])), triples(CnerEnsemblePipeline(any_model, tokenizer)(TEXTS[-1]))
    assert found == triples(stock(TEXTS[-1]))
    assert len(set(found) & set(exact)) >= 0.7 * len(exact)


def test_dropout_is_off_in_tagging_whatever_the_mode(any_model, tokenizer):
    in_training = copy.deepcopy(any_model).train()
    assert CnerEnsemblePipeline(in_training, tokenizer)(TEXTS) == CnerEnsemblePipeline(any_model, tokenizer)(TEXTS)
    assert all(module.training for module in in_training.modules())


def test_missing_features_are_named(any_model, tokenizer):
    with pytest.raises(hf_cner.CnerError, match="char_ids"):
        any_model(tokenizer("腹痛", return_tensors="pt")["input_ids"])


def test_a_loaded_encoder_asks_the_hub_for_no_kernels(tokenizer, tmp_path):
    saved = random_model("transformer", tokenizer)
    saved.save_pretrained(tmp_path)
    assert not type(saved).from_pretrained(tmp_path).use_kernels


@pytest.mark.parametrize("variant", ["cnn", "bilstm-plus-cnn"])
def test_the_loss_mixes_no_devices(variant, tokenizer, sample_notes):
    """The meta device stands in for a GPU: it computes nothing, but refuses a tensor that was left on the CPU."""
    model = random_model(variant, tokenizer).to("meta").train()
    batch = next(batches(sample_notes[:1], model, tokenizer, Schedule(batch_size=32), seed=0))
    model(**batch).loss.backward()
    assert model.crf.transitions.grad.is_meta
