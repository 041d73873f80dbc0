"""What only a GPU can show. Where there is one, the other tests of training run on it too."""

import copy

import pytest
import torch
from tiny import TINY_BERT, make_notes, triples
from transformers import BertConfig, BertModel, BertTokenizer

import hf_cner
from hf_cner.training.batching import batches
from hf_cner.training.recipe import RECIPES, Schedule

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")

TEXTS = [note.text for note in make_notes(60, seed=5)]


def test_the_loss_and_its_gradients_equal_the_cpus(any_model, tokenizer, sample_notes):
    batch = next(batches(sample_notes, any_model, tokenizer, Schedule(), seed=0))
    results = []
    for device in ("cpu", "cuda"):
        model = copy.deepcopy(any_model).to(device)
        for module in model.modules():
            module.training = isinstance(module, torch.nn.LSTM)  # cuDNN has no gradient otherwise
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            loss = model(**batch).loss
            gradients = torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
        results.append([tensor.cpu() for tensor in (loss, *gradients)])
    torch.testing.assert_close(*results, atol=2e-3, rtol=1e-2)


def assert_same_on_both(folder):
    on_cpu, on_gpu = (hf_cner.pipeline(folder, device=device)(TEXTS) for device in ("cpu", "cuda"))
    assert any(on_cpu)
    assert list(map(triples, on_gpu)) == list(map(triples, on_cpu))
    scores = [[entity["score"] for found in tagged for entity in found] for tagged in (on_cpu, on_gpu)]
    assert scores[1] == pytest.approx(scores[0], abs=1e-3)


def test_the_starter_gives_the_cpus_spans():
    assert_same_on_both("starter")


def test_an_ensemble_gives_the_cpus_spans(ensemble_dir):
    assert_same_on_both(ensemble_dir)


def test_large_learns_on_a_small_random_encoder(sample_notes, tmp_path):
    encoder, recipe = tmp_path / "encoder", tmp_path / "large.toml"
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *sorted(set("".join(TEXTS)))]
    BertModel(BertConfig.from_dict(TINY_BERT | {"vocab_size": len(tokens)})).save_pretrained(encoder)
    BertTokenizer({token: number for number, token in enumerate(tokens)}).save_pretrained(encoder)
    large = (RECIPES / "large.toml").read_text().replace("google-bert/bert-base-chinese", str(encoder))
    recipe.write_text(large.replace("8000", "20").replace("[training]\n", "[training]\nmax_steps = 100\n"))

    record = hf_cner.train(sample_notes, tmp_path / "model", recipe=recipe)
    assert record["development"]["strict"]["f1"] > 90
    assert_same_on_both(tmp_path / "model")
