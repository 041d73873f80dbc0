"""What each fresh process of test_hub.py does: `python hub_clients.py ROLE`, inside the tests' folder of models.

A role records what happened at each step in ROLE.json, and the tests judge that. Imports are inside the roles,
since some of them must do without hf_cner.
"""

import contextlib
import io
import json
import os
import re
import runpy
import shlex
import sys
import traceback
from pathlib import Path

KINDS = ("single", "ensemble")
NOTES = ["患者上腹部疼痛，无恶心呕吐，行胃癌根治术后予奥沙利铂化疗。", "服阿司匹林。\r\n😀无发热咳嗽。"]

outcomes = {}


def stay_on_loopback(event, arguments):
    if event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1":
        raise RuntimeError(f"a test tried to reach {arguments[0]}")


def attempt(step, action, *args, **kwargs):
    try:
        outcomes[step] = action(*args, **kwargs)
    except Exception as error:
        outcomes[step] = f"{type(error).__name__}: {error}"
        traceback.print_exc()


def tag(ner):
    return [[[e["start"], e["end"], e["entity_group"]] for e in entities] for entities in ner(NOTES)]


def stock(name, **options):
    from transformers import pipeline

    return pipeline("token-classification", model=name, aggregation_strategy="simple", **options)


def remote(name):
    from transformers import pipeline

    return pipeline("cner-ensemble", model=name, trust_remote_code=True)


def command(*arguments):
    from hf_cner.cli import main

    output, messages = (io.TextIOWrapper(io.BytesIO(), encoding="utf-8") for _ in range(2))
    status = 0
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(messages):
        try:
            main(list(arguments))
        except SystemExit as stop:
            status = stop.code
    output.seek(0)
    messages.seek(0)
    return [status, output.read(), messages.read()]


def card_blocks(repo_id, language):
    from huggingface_hub import ModelCard

    return re.findall(f"```{language}\n(.*?)```", ModelCard.load(repo_id).text, re.DOTALL)


def run_block(code):
    scope = {}
    exec(code, scope)
    return tag(scope["ner"])


def push_by_trainer(model, repo_id, **settings):
    from transformers import Trainer, TrainingArguments

    Trainer(model, TrainingArguments("trainer", push_to_hub=True, hub_model_id=repo_id, **settings)).push_to_hub()


def publisher():
    from transformers import AutoModelForTokenClassification, AutoTokenizer, BertConfig, BertForTokenClassification

    import hf_cner
    from hf_cner import hub

    attempt("command", command, "push", "--model", "single", "clinic/single")
    attempt("no owner", hub.push, "ensemble", "ensemble")
    attempt("bare", hub.push, "bare", "clinic/bare")
    attempt("starter", hub.push, "starter", "clinic/starter")
    for name in ("format-1", "format-1-single", "format-1-single"):  # the second time, the Hub has a card
        attempt(name, hub.push, Path(__file__).parent / "fixtures" / name, f"clinic/{name}")
    attempt("public", hub.push, "single", "clinic/new-public", public=True)
    attempt("public again", hub.push, "ensemble", "clinic/new-public", public=True)
    attempt("stays private", command, "push", "--model", "single", "clinic/closed", "--public")
    sys.argv[1:] = ["--data", "notes.jsonl", "--output", "dataset", "--push", "clinic/notes"]
    attempt("dataset", lambda: bool(runpy.run_module("ccks2018", run_name="__main__")))

    model, tokenizer = (
        AutoModelForTokenClassification.from_pretrained("single"),
        AutoTokenizer.from_pretrained("single"),
    )
    owners = {
        "model": model,
        "config": model.config,
        "tokenizer": tokenizer,
        "ours": hf_cner.pipeline("single"),
        "stock": stock("single"),
    }
    for name, owner in owners.items():
        attempt(f"by {name}", owner.push_to_hub, f"clinic/by-{name}")
        attempt(f"open by {name}", owner.push_to_hub, "clinic/open")
        attempt(f"allowed by {name}", owner.push_to_hub, f"clinic/public-by-{name}", private=False)
    for name in ("model", "config", "tokenizer", "stock"):
        attempt(f"save by {name}", owners[name].save_pretrained, "unsaved", push_to_hub=True)
    attempt("open by command", command, "push", "--model", "single", "clinic/open")
    attempt("open by folder", hub.upload_folder, "single", "clinic/open", files=["config.json"])
    attempt("vote", hf_cner.pipeline(["single", "ensemble"]).push_to_hub, "clinic/unsent")
    attempt("damaged", hub.push, "damaged", "clinic/unsent")
    attempt("lacking", hub.upload_folder, "single", "clinic/unsent", files=["config.json", "absent.txt"])
    attempt("bad name", hub.push, "single", "a/b/c")
    attempt("dropped", hub.push, "single", "clinic/flaky")
    attempt("wrong token", model.push_to_hub, "clinic/unsent", token="hf_other")

    attempt("member", AutoModelForTokenClassification.from_pretrained("ensemble").members[1].push_to_hub, "member")
    fresh = type(model)(type(model.config)(**model.config.to_diff_dict() | {"_name_or_path": ""}))
    attempt("no tokenizer", fresh.push_to_hub, "clinic/unsent")
    attempt("wrong tokenizer", fresh.push_to_hub, "clinic/unsent", tokenizer=tokenizer.extended("龘", {}))
    model.head.bias.data += 1
    attempt("changed", model.push_to_hub, "clinic/by-model")

    attempt("trainer", push_by_trainer, model, "clinic/by-trainer")
    attempt("open by trainer", push_by_trainer, model, "clinic/open")
    attempt("allowed by trainer", push_by_trainer, model, "clinic/public-by-trainer", hub_private_repo=False)
    attempt("licensed", hub.push, "ensemble", "clinic/licensed")
    attempt("edited", hub.push, "ensemble", "clinic/edited")
    attempt("first", hub.push, "single", "clinic/versions")
    ours = hf_cner.pipeline("starter")
    attempt("branch", ours.push_to_hub, "clinic/versions", revision="next", token=os.environ["HF_TOKEN"])
    attempt("pull request", ours.push_to_hub, "clinic/versions", create_pr=True)

    other = BertForTokenClassification(BertConfig(vocab_size=8, hidden_size=12, num_hidden_layers=0))
    attempt("other model", lambda: str(stock(other, tokenizer=tokenizer).push_to_hub("clinic/open-bert")))

    del os.environ["HF_TOKEN"]
    attempt("no token", command, "push", "--model", "single", "clinic/unsent")
    attempt("no token to read", hf_cner.pipeline, "clinic/single")


def reader():
    import datasets

    import hf_cner

    datasets.config.USE_PARQUET_EXPORT = False  # that service has a host of its own
    for kind in KINDS:
        repo_id = f"clinic/{kind}"
        attempt(f"{kind} stock", lambda name: tag(stock(name)), repo_id)
        attempt(f"{kind} remote", lambda name: tag(remote(name)), repo_id)
        attempt(f"{kind} copy", stock(repo_id).model.push_to_hub, f"{repo_id}-copy")
        for number, code in enumerate(card_blocks(repo_id, "python")[:2]):
            attempt(f"{kind} card {number}", run_block, code)
        attempt(f"{kind} card command", command, *shlex.split(card_blocks(repo_id, "bash")[0])[1:])
        hf_cner.pipeline(repo_id).save_pretrained(f"{kind}-saved")
        attempt(f"{kind} saved", lambda name: tag(stock(name)), f"{kind}-saved")
    stock("clinic/versions")
    attempt("revision", stock("clinic/versions", revision="next").model.push_to_hub, "clinic/next-copy")
    attempt("revision ours", lambda: tag(hf_cner.pipeline("clinic/versions", revision="next")))
    attempt("no revision", hf_cner.pipeline, "clinic/versions", revision="absent")
    attempt("gated", hf_cner.pipeline, "clinic/gated")
    hf_cner.pipeline("clinic/by-ours")  # and by nothing else
    stock("clinic/bare")  # caches no more than transformers needs
    attempt("missing", hf_cner.pipeline, "clinic/absent")
    attempt("dropped", hf_cner.pipeline, "clinic/flaky")
    attempt("dataset", lambda: [row["text"] for rows in hf_cner.load_dataset("clinic/notes").values() for row in rows])


def offline_reader():
    import hf_cner
    from hf_cner import hub

    for kind in (*KINDS, "bare"):
        attempt(f"{kind} stock", lambda name: tag(stock(name)), f"clinic/{kind}")
        attempt(f"{kind} ours", lambda name: tag(hf_cner.pipeline(name)), f"clinic/{kind}")
    for kind in KINDS:
        attempt(f"{kind} saved by a stranger", lambda name: tag(hf_cner.pipeline(name)), f"{kind}-stranger")
    attempt("remote after ours", lambda: tag(remote("clinic/by-ours")))
    attempt("missing", hf_cner.pipeline, "clinic/member")
    attempt("push", hub.push, "single", "clinic/unsent")


def compiled_functions():
    """How many functions of each repository's code Numba compiled in this process, and how many it loaded."""
    from numba.core.dispatcher import Dispatcher

    counts = {}
    for kind in KINDS:
        modules = [module for name, module in sys.modules.items() if f"transformers_modules.clinic.{kind}." in name]
        functions = {value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)}
        counts[kind] = {
            "compiled": sum(bool(function.stats.cache_misses) for function in functions),
            "loaded": sum(bool(function.stats.cache_hits) for function in functions),
        }
    return counts


def offline_stranger():
    sys.modules["hf_cner"] = None  # as if it were not installed
    for kind in KINDS:
        attempt(f"{kind} stock", lambda name: tag(stock(name, trust_remote_code=True)), f"clinic/{kind}")
        attempt(f"{kind} remote", lambda name: tag(remote(name)), f"clinic/{kind}")
    attempt("numba", compiled_functions)


def stranger():
    offline_stranger()
    for kind in KINDS:
        repo_id = f"clinic/{kind}"
        attempt(f"{kind} card", run_block, card_blocks(repo_id, "python")[2])
        remote(repo_id).save_pretrained(f"{kind}-stranger")
        attempt(f"{kind} push", stock(repo_id, trust_remote_code=True).push_to_hub, f"{repo_id}-stranger")
    # Each copy of the code is compiled anew, so one saved folder stands for all. It is a member, saved alone.
    ensemble = remote("clinic/ensemble")
    ensemble.model.members[1].save_pretrained("member")
    ensemble.tokenizer.save_pretrained("member")
    os.chdir("member")
    attempt("member", lambda: tag(remote(".")))


if __name__ == "__main__":
    sys.addaudithook(stay_on_loopback)
    report = Path(f"{sys.argv[1]}.json").resolve()
    globals()[sys.argv[1]]()
    report.write_text(json.dumps(outcomes, default=repr))
