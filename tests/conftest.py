import os

import pytest
import torch
from tiny import TINY_RECIPE, make_notes, make_tokenizer, random_ensemble, random_model

import hf_cner
from hf_cner import cli
from hf_cner.io.writers.labelled import write_notes
from hf_cner.model.variants import VARIANTS

torch.set_num_threads(1)


@pytest.fixture(scope="session")
def sample_notes():
    return make_notes(40, seed=0)


@pytest.fixture(scope="session")
def tiny_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipes") / "tiny.toml"
    path.write_text(TINY_RECIPE + '[[members]]\nvariant = "bilstm"\n')
    return path


@pytest.fixture(scope="session")
def brief_recipe(tiny_recipe):
    """Four steps, for tests in which the model need not learn."""
    path = tiny_recipe.with_name("brief.toml")
    text = (
        tiny_recipe.read_text().replace("min_steps = 80", "max_steps = 4").replace("cw2vec_epochs = 1", "refit = false")
    )
    path.write_text(text)
    return path


@pytest.fixture(scope="session")
def ensemble_recipe(tmp_path_factory):
    path = tmp_path_factory.mktemp("recipes") / "tiny-ensemble.toml"
    path.write_text(
        TINY_RECIPE + "".join(f'[[members]]\nvariant = "{name}"\n' for name in ("cnn", "bilstm", "lattice"))
    )
    return path


@pytest.fixture(scope="session")
def model_dir(tmp_path_factory, sample_notes, tiny_recipe):
    folder = tmp_path_factory.mktemp("models") / "tiny"
    hf_cner.train(sample_notes, folder, recipe=tiny_recipe)
    return folder


@pytest.fixture(scope="session")
def ensemble_dir(tmp_path_factory, sample_notes, ensemble_recipe):
    folder = tmp_path_factory.mktemp("models") / "ensemble"
    hf_cner.train(sample_notes, folder, recipe=ensemble_recipe)
    return folder


@pytest.fixture(scope="session")
def tokenizer():
    return make_tokenizer()


@pytest.fixture(scope="session", params=[*VARIANTS, "ensemble"])
def any_model(request, tokenizer):
    """Each variant and an ensemble, with random weights, which tag densely and unpredictably."""
    return random_ensemble(tokenizer) if request.param == "ensemble" else random_model(request.param, tokenizer)


@pytest.fixture
def run(capsys, monkeypatch, tmp_path):
    """Run the command in this process and in an empty folder. Gives (status, standard output, standard error)."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", os.environ.copy())

    def run(*arguments):
        with pytest.raises(SystemExit) as exit:
            cli.main(list(map(str, arguments)))
        return exit.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def gold(tmp_path, sample_notes):
    with (tmp_path / "gold.jsonl").open("w", encoding="utf-8") as stream:
        write_notes(sample_notes[:12], stream, "jsonl")
    return "gold.jsonl"
