"""The real Hub clients, in fresh processes (see hub_clients.py), against a Hub on the loopback interface."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import hub_clients
import pytest
from hub_clients import KINDS, tag
from loopback_hub import LoopbackHub, Repo
from test_stored_formats import FIXTURES, FORMAT_1, assert_tags_as_released

import hf_cner
from hf_cner.backends.loading import load_model
from hf_cner.cards import write_card
from hf_cner.io.writers.labelled import write_notes
from hf_cner.model.pipeline import CnerEnsemblePipeline

ROOT = Path(__file__).parents[1]
CODE = {file.name: file.read_bytes() for file in (ROOT / "hf_cner" / "model").glob("[!_]*.py")}
DATA = {"README.md", "config.json", "model.safetensors", "training.json"}
DATA |= {"tokenizer.json", "tokenizer_config.json", "terms.json", "strokes.txt"}
OWN_WORDS = "Checked on our own ward."

each_kind = pytest.mark.parametrize("kind", KINDS)


@pytest.fixture(scope="module")
def hub(ensemble_dir):
    with LoopbackHub() as server:
        for name, private in [("clinic/open", False), ("clinic/closed", True)]:
            server.repos["model"][name] = Repo(name, private)
        card = {"README.md": f"---\nlicense: mit\nmodel-index: []\n---\n{OWN_WORDS}".encode()}
        record = {"training.json": (ensemble_dir / "training.json").read_bytes()}
        for name, files in [("clinic/licensed", card), ("clinic/edited", card | record), ("clinic/gated", card)]:
            server.repos["model"][name] = Repo(name, True, [files], gated=name == "clinic/gated")
        yield server


@pytest.fixture(scope="module")
def models(hub):
    return hub.repos["model"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model_dir, ensemble_dir, sample_notes):
    folder = tmp_path_factory.mktemp("hub")
    shutil.copytree(ensemble_dir, folder / "ensemble")
    shutil.copytree(model_dir, folder / "bare", ignore=shutil.ignore_patterns("*.py", "README.md", "training.json"))
    for name in ("single", "damaged"):
        shutil.copytree(model_dir, folder / name)
    (folder / "damaged" / "model.safetensors").write_bytes(b"cut")
    for stray in ("patients.txt", "predictions.json", "passwords.py", "base.py"):
        (folder / "single" / stray).write_text("not for the Hub")
    write_card(folder / "single")
    card = folder / "single" / "README.md"
    card.write_text(f"{card.read_text(encoding='utf-8')}\n{OWN_WORDS}\n", encoding="utf-8-sig", newline="\r\n")
    with (folder / "notes.jsonl").open("w", encoding="utf-8") as stream:
        write_notes(sample_notes, stream, "jsonl")
    return folder


@pytest.fixture(scope="module")
def play(hub, folder):
    def play(role, home, **settings):
        settings |= {
            "PYTHONPATH": os.pathsep.join(
                [str(ROOT / "dataset_scripts"), str(ROOT), os.environ.get("PYTHONPATH", str(ROOT))]
            ),
            "OMP_NUM_THREADS": "1",
        }
        asked = len(hub.requests)
        subprocess.run(
            [sys.executable, hub_clients.__file__, role],
            cwd=folder,
            env=hub.environment(folder / "homes" / home) | settings,
            stdin=subprocess.DEVNULL,
            check=True,
        )
        return json.loads((folder / f"{role}.json").read_bytes()) | {"requests": hub.requests[asked:]}

    return play


@pytest.fixture(scope="module")
def publisher(play):
    return play("publisher", "publisher")


@pytest.fixture(scope="module")
def reader(play, publisher):
    return play("reader", "reader")


@pytest.fixture(scope="module")
def stranger(play, publisher):
    return play("stranger", "stranger")


@pytest.fixture(scope="module")
def offline_reader(play, reader, stranger):
    return play("offline_reader", "reader", HF_HUB_OFFLINE="1")


@pytest.fixture(scope="module")
def offline_stranger(play, stranger):
    return play("offline_stranger", "stranger", HF_HUB_OFFLINE="1")


@pytest.fixture(scope="module")
def expected(model_dir, ensemble_dir):
    ensemble, tokenizer = load_model(ensemble_dir)
    found = {"single": tag(hf_cner.pipeline(model_dir)), "ensemble": tag(hf_cner.pipeline(ensemble_dir))}
    found["member"] = tag(CnerEnsemblePipeline(ensemble.members[1], tokenizer))
    assert all(all(notes) for notes in found.values())
    return found


def assert_whole(repo, commits=1, private=True):
    is_ensemble = json.loads(repo.files["config.json"])["model_type"] == "cner-ensemble"
    code = {name: content for name, content in CODE.items() if is_ensemble or name != "ensemble.py"}
    assert (repo.private, len(repo.commits)) == (private, commits)
    assert {name for name in repo.files if not name.endswith(".onnx")} == DATA | code.keys()
    assert is_ensemble or sum(name.endswith(".onnx") for name in repo.files) == 1
    assert [name for name in code if repo.files[name] != code[name]] == []
    assert f'pipeline("cner-ensemble", model="{repo.name}"' in repo.files["README.md"].decode()


def assert_refused(outcome, cause):
    if isinstance(outcome, list):
        status, output, outcome = outcome
        assert (status, output) == (1, "")
    else:
        assert outcome.startswith("CnerError: ")
    assert cause in " ".join(outcome.split())
    assert "Traceback" not in outcome


@pytest.mark.parametrize("name", [*KINDS, "bare", "starter", "member", "by-ours", "by-stock"])
def test_a_push_is_one_private_commit_of_fixed_files(publisher, models, name):
    assert_whole(models[f"clinic/{name}"])


@pytest.mark.parametrize("name", FORMAT_1)
def test_format_1_is_pushed_with_todays_code_and_tags_as_it_did(publisher, models, hub, name, tmp_path):
    repo = models[f"clinic/{name}"]
    assert publisher[name] == f"{hub.url}/{repo.name}"
    assert_whole(repo, commits=len(repo.commits))
    for file, content in repo.files.items():
        (tmp_path / file).write_bytes(content)
    assert_tags_as_released(hf_cner.pipeline(tmp_path), name)
    assert ("model-index" in repo.files["README.md"].decode()) == (FIXTURES / name / "training.json").exists()


def test_a_push_gives_the_url(publisher, hub):
    assert publisher["command"] == [0, f"{hub.url}/clinic/single\n", ""]
    assert publisher["no owner"] == f"{hub.url}/clinic/ensemble"


def test_nothing_pushed_holds_a_local_path(publisher, reader, stranger, models, folder):
    for repo in models.values():
        for place in (folder.parent, ROOT):
            assert [name for name, content in repo.files.items() if str(place).encode() in content] == []


def test_the_card_and_record_travel_with_the_weights(reader, stranger, models, model_dir):
    for name in ("single", "by-ours", "by-stock", "single-copy", "single-stranger"):
        repo = models[f"clinic/{name}"]
        card = repo.files["README.md"].decode()
        assert card.startswith("---\n") and OWN_WORDS in card and "model-index" in card
        assert json.loads(repo.files["training.json"]) == json.loads((model_dir / "training.json").read_bytes())


def test_other_weights_do_not_inherit_scores(publisher, models):
    assert_whole(models["clinic/by-model"], commits=2)
    before, after = models["clinic/by-model"].commits
    assert b"model-index" in before["README.md"]
    for files in (after, models["clinic/member"].files):
        assert b"model-index" not in files["README.md"]
        assert json.loads(files["training.json"]) == {}


def test_a_tokenizer_alone_is_private_too(publisher, models):
    assert models["clinic/by-tokenizer"].private
    assert "terms.json" in models["clinic/by-tokenizer"].files


@pytest.mark.parametrize("owner", ["command", "folder", "model", "config", "tokenizer", "ours", "stock", "trainer"])
def test_a_public_repository_is_refused(publisher, models, owner):
    assert_refused(publisher[f"open by {owner}"], "it is public")
    assert models["clinic/open"].commits == []


def test_trainer_and_config_are_private_unless_asked(publisher, models):
    assert models["clinic/by-trainer"].private and "model.safetensors" in models["clinic/by-trainer"].files
    assert models["clinic/by-config"].private and "config.json" in models["clinic/by-config"].files
    assert not models["clinic/public-by-trainer"].private and not models["clinic/public-by-config"].private


def test_what_was_added_on_the_hub_stays(publisher, models):
    licensed, edited = (models[f"clinic/{name}"].files["README.md"].decode() for name in ("licensed", "edited"))
    assert "\nlicense: mit\n" in licensed and "model-index: []" not in licensed and "## Usage" in licensed
    assert "\nlicense: mit\n" in edited and OWN_WORDS in edited


def test_branches_and_pull_requests(publisher, reader, models, hub):
    repo = models["clinic/versions"]
    assert (len(repo.commits), len(repo.branches["next"].commits), len(repo.branches["refs/pr/1"].commits)) == (1, 2, 2)
    assert publisher["pull request"] == f"{hub.url}/clinic/versions/discussions/1"
    assert reader["revision ours"] == tag(hf_cner.pipeline("starter"))
    for name in ("tokenizer.json", "training.json"):
        assert models["clinic/next-copy"].files[name] == repo.branches["next"].files[name] != repo.files[name]


def test_public_on_request(publisher, models):
    assert_whole(models["clinic/new-public"], commits=2, private=False)
    for owner in ("model", "ours", "stock"):
        assert_whole(models[f"clinic/public-by-{owner}"], private=False)


def test_public_never_opens_a_private_repository(publisher, models):
    assert_whole(models["clinic/closed"])
    assert "stays private" in publisher["stays private"][2]


def test_pipelines_of_other_models_push_as_they_did(publisher, models):
    assert not models["clinic/open-bert"].private
    assert "training.json" not in models["clinic/open-bert"].files
    assert "model.safetensors" in models["clinic/open-bert"].files


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        ("no token", "hf auth login"),
        ("wrong token", "refused your token"),
        ("no token to read", "private and you are not logged in"),
        ("dropped", "connection to the Hub failed"),
        ("bad name", "owner/name"),
        ("damaged", "model.safetensors"),
        ("lacking", "lacks absent.txt"),
        ("vote", "separately trained"),
        ("no tokenizer", "tokenizer="),
        ("wrong tokenizer", "not this model's"),
        *((f"save by {owner}", "call push_to_hub") for owner in ("model", "config", "tokenizer", "stock")),
    ],
)
def test_a_failure_names_its_cause_and_sends_nothing(publisher, models, step, cause):
    assert_refused(publisher[step], cause)
    assert not {"clinic/unsent", "clinic/unsaved"} & models.keys()
    assert models["clinic/flaky"].commits == []


def test_a_failed_download_names_its_cause(reader, offline_reader):
    assert_refused(reader["missing"], "no such repository")
    assert_refused(reader["gated"], "it is gated")
    assert_refused(reader["no revision"], "no such revision")
    assert_refused(reader["dropped"], "connection to the Hub failed")
    assert_refused(offline_reader["missing"], "HF_HUB_OFFLINE")
    assert_refused(offline_reader["push"], "HF_HUB_OFFLINE")


def test_a_dataset_is_pushed_privately_and_read_by_its_id(reader, hub, sample_notes):
    repo = hub.repos["dataset"]["clinic/notes"]
    assert (repo.private, len(repo.commits)) == (True, 1)
    assert sorted(reader["dataset"]) == sorted(note.text for note in sample_notes)


@each_kind
def test_by_hub_id_and_saved_again(reader, expected, models, kind):
    assert reader[f"{kind} stock"] == reader[f"{kind} remote"] == reader[f"{kind} saved"] == expected[kind]
    assert_whole(models[f"clinic/{kind}-copy"])


@each_kind
def test_the_pushed_cards_usage_runs_as_typed(reader, stranger, expected, kind):
    assert reader[f"{kind} card 0"] == reader[f"{kind} card 1"] == stranger[f"{kind} card"] == expected[kind]
    status, output, _ = reader[f"{kind} card command"]
    assert status == 0
    assert [[e["start"], e["end"], e["label"]] for e in json.loads(output)["entities"]] == expected[kind][0]


@each_kind
def test_without_hf_cner(stranger, expected, models, kind):
    assert stranger[f"{kind} stock"] == stranger[f"{kind} remote"] == expected[kind]
    assert_whole(models[f"clinic/{kind}-stranger"])


@each_kind
def test_saved_again_without_hf_cner(offline_reader, expected, models, folder, kind):
    assert offline_reader[f"{kind} saved by a stranger"] == expected[kind]
    saved = {file.name: file.read_bytes() for file in (folder / f"{kind}-stranger").iterdir()}
    pushed = models[f"clinic/{kind}"].files
    assert saved.keys() == pushed.keys()
    assert {name for name in saved if saved[name] != pushed[name]} <= {"README.md", "tokenizer_config.json"}


def test_a_member_saved_alone_runs_on_its_own_code(stranger, expected):
    assert stranger["member"] == expected["member"]


@each_kind
def test_offline_from_the_cache(offline_reader, offline_stranger, expected, kind):
    assert offline_reader[f"{kind} stock"] == offline_reader[f"{kind} ours"] == expected[kind]
    assert offline_stranger[f"{kind} stock"] == offline_stranger[f"{kind} remote"] == expected[kind]
    assert offline_reader["requests"] == offline_stranger["requests"] == []


def test_offline_from_what_only_the_stock_pipeline_cached(offline_reader, expected):
    assert offline_reader["bare stock"] == offline_reader["bare ours"] == expected["single"]
    assert offline_reader["remote after ours"] == expected["single"]


@each_kind
def test_numba_compiles_each_repositorys_code_once(stranger, offline_stranger, kind):
    assert stranger["numba"][kind]["compiled"] > 0
    assert offline_stranger["numba"][kind]["compiled"] == 0
    assert offline_stranger["numba"][kind]["loaded"] > 0
