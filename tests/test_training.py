import json
import logging
import os
import random
import resource
import socket
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file
from tiny import LABELS, MENTIONS, TINY_BERT, TINY_RECIPE, make_notes

import hf_cner
from hf_cner import CnerError
from hf_cner.data.notes import Entity, Note
from hf_cner.data.splitting import split_development
from hf_cner.evaluation.provenance import describe_sets, earlier_exposure, has_learnt
from hf_cner.io.writers.labelled import write_notes
from hf_cner.starter.term_lists import built_in_strokes
from hf_cner.training.augmentation import MentionSwapper
from hf_cner.training.cw2vec import stroke_grams, train_vectors
from hf_cner.training.hardware import for_cuda, make_accelerator
from hf_cner.training.loop import encoder_rates
from hf_cner.training.material import Material
from hf_cner.training.pretraining import SyntheticNotes
from hf_cner.training.recipe import RECIPES, Schedule, load_recipe

UNSEEN = make_notes(30, seed=9)


def f1(folder):
    return hf_cner.evaluate(UNSEEN, model=folder)["strict"]["f1"]


def same_weights(one, other):
    one, other = (load_file(folder / "model.safetensors") for folder in (one, other))
    return all(torch.equal(one[name], other[name]) for name in one)


def stop_at(wanted_task, wanted_step):
    def progress(task, done, total):
        if wanted_task in task and done == wanted_step:
            raise KeyboardInterrupt

    return progress


def test_one_model_and_an_ensemble_learn(model_dir, ensemble_dir):
    assert f1(model_dir) > 90
    assert f1(ensemble_dir) > 90
    assert len(json.loads((ensemble_dir / "training.json").read_text())["members"]) == 3


def test_a_stopped_run_resumes_to_the_same_weights(model_dir, sample_notes, tiny_recipe, tmp_path):
    output = tmp_path / "model"
    for task, step in [("bilstm", 35), ("refit", 9)]:
        with pytest.raises(KeyboardInterrupt):
            hf_cner.train(sample_notes, output, recipe=tiny_recipe, resume=True, progress=stop_at(task, step))
        assert not output.exists()
    with pytest.raises(CnerError, match="--resume"):
        hf_cner.train(sample_notes, output, recipe=tiny_recipe)
    with pytest.raises(CnerError, match="other notes or settings"):
        hf_cner.train(sample_notes, output, recipe=tiny_recipe, resume=True, seed=1)
    steps = []
    hf_cner.train(sample_notes, output, recipe=tiny_recipe, resume=True, progress=lambda *step: steps.append(step))
    assert steps[0][:2] == ("bilstm refit", 9)
    assert same_weights(output, model_dir)
    assert list(tmp_path.iterdir()) == [output]


def test_a_run_left_by_another_release_starts_again_and_says_so(sample_notes, brief_recipe, tmp_path, caplog):
    left = tmp_path / "model.partial"
    (left / "member-0" / "fitted").mkdir(parents=True)
    (left / "fingerprint.txt").write_text("0123abcd")
    hf_cner.train(sample_notes, tmp_path / "model", recipe=brief_recipe, resume=True)
    assert "another release and cannot be resumed: starting again" in caplog.text
    assert list(tmp_path.iterdir()) == [tmp_path / "model"]


def test_members_trained_side_by_side_equal_those_trained_in_turn(sample_notes, brief_recipe, tmp_path, monkeypatch):
    recipe, tasks = tmp_path / "two.toml", set()
    recipe.write_text(brief_recipe.read_text() + '[[members]]\nvariant = "cnn"\n')
    hf_cner.train(sample_notes, tmp_path / "in turn", recipe=recipe)
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    hf_cner.train(sample_notes, tmp_path / "side by side", recipe=recipe, progress=lambda task, *_: tasks.add(task))
    assert tasks == {"preparing", "bilstm (1 of 2)", "cnn (2 of 2)"}
    assert same_weights(tmp_path / "in turn", tmp_path / "side by side")


def test_two_processes_train_one_model(sample_notes, tiny_recipe, tmp_path):
    with (tmp_path / "notes.jsonl").open("w", encoding="utf-8") as stream:
        write_notes(sample_notes, stream, "jsonl")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launch = f"--multi_gpu --num_processes 2 --main_process_ip 127.0.0.1 --main_process_port {port}".split()
    arguments = [
        "--data",
        tmp_path / "notes.jsonl",
        "--output",
        tmp_path / "model",
        "--recipe",
        tiny_recipe,
        "--no-refit",
    ]
    script = Path(__file__).parents[1] / "train.py"
    environment = os.environ | {"ACCELERATE_USE_CPU": "true", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    command = [sys.executable, "-m", "accelerate.commands.launch", *launch, script, *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)
    assert result.returncode == 0, result.stderr
    assert json.loads((tmp_path / "model" / "training.json").read_text())["processes"] == 2
    assert f1(tmp_path / "model") > 90


def test_nothing_is_overwritten_unasked(sample_notes, brief_recipe, tmp_path):
    output = tmp_path / "model"
    output.mkdir()
    (output / "thesis.txt").write_text("mine")
    with pytest.raises(CnerError, match="not an hf_cner model"):
        hf_cner.train(sample_notes, output, recipe=brief_recipe, overwrite=True)
    (output / "terms.json").write_text("{}")
    with pytest.raises(CnerError, match="--overwrite"):
        hf_cner.train(sample_notes, output, recipe=brief_recipe)
    assert hf_cner.train(sample_notes, output, recipe=brief_recipe, overwrite=True, refit=True)["refit"]
    assert (output / "thesis.txt").read_text() == "mine"
    assert sorted(hf_cner.pipeline(output).labels) == sorted(LABELS)


def test_a_second_run_is_kept_out_and_the_state_is_private(sample_notes, brief_recipe, tmp_path):
    def intrude(*_):
        assert (tmp_path / "model.partial").stat().st_mode & 0o777 == 0o700
        for options in ({}, {"resume": True}, {"overwrite": True}):
            with pytest.raises(CnerError, match="another run is writing"):
                hf_cner.train(sample_notes, tmp_path / "model", recipe=brief_recipe, **options)
        assert (tmp_path / "model.partial" / "fingerprint.txt").exists()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hf_cner.train(sample_notes, tmp_path / "model", recipe=brief_recipe, progress=intrude)


def test_a_full_disk_at_a_checkpoint_is_explained(sample_notes, brief_recipe, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(task, *_):
        if task == "bilstm":
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))

    with pytest.raises(CnerError, match=r"cannot write .*fitted\.state.*--resume"):
        try:
            hf_cner.train(sample_notes, tmp_path / "model", recipe=brief_recipe, progress=fill_the_disk)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [path.name for path in (tmp_path / "model.partial" / "member-0").iterdir()] == ["initial"]


def test_scores_on_training_notes_never_pass_for_a_test(model_dir, sample_notes, run, tmp_path):
    with (tmp_path / "all.jsonl").open("w", encoding="utf-8") as stream:
        write_notes(sample_notes[::-1], stream, "jsonl")
    _, out, err = run("evaluate", "--data", "all.jsonl", "--model", model_dir, "--report", "report.html")
    assert "No test" in out and "held-out" in err and "No test" in (tmp_path / "report.html").read_text("utf-8")
    for notes in split_development(sample_notes):  # the refit learnt the development notes too
        assert hf_cner.evaluate(notes, model=model_dir)["training_notes"]
    for notes in (UNSEEN, sample_notes[:1]):
        assert "training_notes" not in hf_cner.evaluate(notes, model=model_dir)


def test_a_teachers_exposure_to_the_development_notes(sample_notes):
    notes, development = split_development(sample_notes)
    refitted, unrefitted = (describe_sets(notes, development, refit, {}, "none") for refit in (True, False))
    assert earlier_exposure(refitted, notes, development) == "certain"
    assert earlier_exposure(unrefitted, notes, development) == "none"
    assert earlier_exposure(unrefitted, sample_notes[5:], sample_notes[:5]) == "certain"
    assert earlier_exposure(refitted, notes, UNSEEN) == earlier_exposure({}, notes, development) == "possible"
    assert has_learnt(describe_sets(UNSEEN, [], False, refitted, "possible"), sample_notes)


def test_train_says_where_its_scores_come_from_and_what_it_cannot_learn(run, brief_recipe, tmp_path):
    row = '{"text": "第%d天行切除術。", "entities": [{"start": 4, "end": 7, "label": "surgery"}]}\n'
    (tmp_path / "notes.jsonl").write_text("".join(row % day for day in range(10)) + "{broken\n", "big5")
    options = ["--recipe", brief_recipe, "--no-refit", "--encoding", "big5", "--skip-bad-rows"]
    status, out, err = run("train", "--data", "notes.jsonl", "--output", "model", *options)
    assert status == 0 and "On 2 development notes, held out" in out
    assert "too few examples to learn surgery" in err and "`site` applies to no label" in err and "jsonl:11" in err


@pytest.mark.parametrize(
    ("cuda", "native", "expected"), [(0, 0, (True, None)), (1, 0, (False, None)), (1, 1, (False, "bf16"))]
)
def test_only_cuda_and_native_bfloat16_are_picked_unasked(cuda, native, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda including_emulation=True: including_emulation or native)
    monkeypatch.setattr(
        "hf_cner.training.hardware.Accelerator", lambda cpu, mixed_precision, **_: (cpu, mixed_precision)
    )
    assert make_accelerator() == expected


def test_a_gpu_gets_larger_batches_while_enough_steps_remain():
    schedule = Schedule(batch_size=1024, min_steps=400, learning_rate=0.004)
    assert [for_cuda(schedule, steps).batch_size for steps in (400, 800, 9000)] == [1024, 2048, 4096]
    assert for_cuda(schedule, 9000).learning_rate == 0.008


def test_a_checkpoint_spells_out_nothing_from_the_notes(sample_notes, brief_recipe, tmp_path, capfd, caplog):
    secrets = ["欧阳锦澜", "990102196507083317"]
    planted = [replace(note, text=f"{note.text}患者{secrets[0]}，证件号{secrets[1]}。") for note in sample_notes[:20]]
    (tmp_path / "terms.txt").write_text("维生素 B12\t药物\n", encoding="utf-8")
    with caplog.at_level(logging.INFO):
        hf_cner.train(planted, tmp_path / "model", recipe=brief_recipe, dictionary=tmp_path / "terms.txt")
    saved = [path.read_bytes() for path in (tmp_path / "model").iterdir()]
    saved.append(("".join(capfd.readouterr()) + caplog.text).encode())
    for piece in ("欧阳", "阳锦", "锦澜", "196507", "083317"):
        for encoding in ("utf-8", "utf-32-le", "unicode-escape"):
            assert not any(piece.encode(encoding) in content for content in saved)
    assert "维生素 B12" in (tmp_path / "model" / "terms.json").read_text(encoding="utf-8")


def test_a_pretrained_encoder_trains_into_a_self_contained_checkpoint(sample_notes, tmp_path):
    vocab = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"恶心呕吐"]
    encoder = transformers.AutoModel.from_config(
        transformers.AutoConfig.for_model(**TINY_BERT | {"num_hidden_layers": 2})
    )
    encoder.save_pretrained(tmp_path / "encoder")
    transformers.BertTokenizer({token: number for number, token in enumerate(vocab)}).save_pretrained(
        tmp_path / "encoder"
    )
    member = f'[[members]]\nvariant = "transformer"\nencoder = "{tmp_path / "encoder"}"\nencoder_layers = 1\n'
    (tmp_path / "recipe.toml").write_text(TINY_RECIPE + member)
    hf_cner.train(sample_notes, tmp_path / "model", recipe=tmp_path / "recipe.toml", refit=False)
    (tmp_path / "encoder").rename(tmp_path / "gone")

    model = hf_cner.pipeline(tmp_path / "model").model
    assert model.tokens[[ord("恶"), ord("肝"), ord(" ")]].tolist() == [5, 1, 1]
    torch.testing.assert_close(
        model.encoder.encoder.layer[0].state_dict(), encoder.encoder.layer[0].state_dict(), atol=0.02, rtol=0
    )
    assert f1(tmp_path / "model") > 90
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in (tmp_path / "model").iterdir())


def test_an_encoders_rates_fall_layer_by_layer():
    names = ["encoder.embeddings.word.weight", "encoder.encoder.layer.0.w", "encoder.encoder.layer.1.w", "lstm.0.w"]
    rates = encoder_rates(names, Schedule(encoder_learning_rate=4, layer_decay=0.5))
    assert rates == dict(zip(names[:3], [1, 2, 4], strict=True))


def test_a_student_learns_what_only_its_teacher_knows(model_dir, sample_notes, tiny_recipe, tmp_path):
    notes = [note for note in sample_notes if "二甲双胍" not in note.text][:4]
    (tmp_path / "texts.txt").write_text("\n".join(note.text for note in make_notes(60, seed=3)), encoding="utf-8")
    (tmp_path / "student.toml").write_text(
        "teacher_copies = 2\nrefit = false\n" + tiny_recipe.read_text().replace("bilstm", "cnn")
    )
    output = tmp_path / "student"
    hf_cner.distill(model_dir, notes, output, recipe=tmp_path / "student.toml", unlabelled=tmp_path / "texts.txt")
    assert f1(output) > 95
    assert [entity["word"] for entity in hf_cner.pipeline(output)("服二甲双胍。")] == ["二甲双胍"]


def test_a_student_has_all_its_teachers_types_and_no_false_test(model_dir, sample_notes, brief_recipe, run, tmp_path):
    drugs = [replace(note, entities=[e for e in note.entities if e.label == "药物"]) for note in sample_notes]
    with (tmp_path / "drugs.jsonl").open("w", encoding="utf-8") as stream:
        write_notes(drugs, stream, "jsonl")
    _, out, _ = run(
        "distill", "--teacher", model_dir, "--data", "drugs.jsonl", "--output", "s", "--recipe", brief_recipe
    )
    assert "No test: on 8 development notes that the teacher learnt from" in " ".join(out.split())
    assert sorted(hf_cner.pipeline(tmp_path / "s").labels) == sorted(LABELS)


def test_synthetic_notes_teach_the_types_that_correspond(tiny_recipe, tmp_path):
    notes = make_notes(20, seed=0, labels=["药物"])
    for note in notes:
        note.entities = [replace(entity, label=entity.label.replace("药物", "drug")) for entity in note.entities]
    synthetic = SyntheticNotes.suited_to(notes, [["drug", "器械"]], 30)
    assert synthetic.labels == {"药物": "drug"}
    assert {entity.label for note in synthetic.draw(seed=0) for entity in note.entities} == {"drug"}
    assert SyntheticNotes.suited_to(make_notes(20, seed=0, labels=["器械"]), [["器械"]], 30) is None

    members = '[[members]]\nvariant = "cnn"\n'
    (tmp_path / "recipe.toml").write_text(
        "synthetic_notes = 30\naveraging = true\nrefit = false\n" + tiny_recipe.read_text() + members
    )
    tasks = set()
    result = hf_cner.train(
        notes, tmp_path / "model", recipe=tmp_path / "recipe.toml", progress=lambda task, *_: tasks.add(task)
    )
    assert "cnn (2 of 2) pre-training" in tasks
    assert result["development"]["strict"]["f1"] > 80
    assert hf_cner.pipeline(tmp_path / "model").model.config.averaging


def test_notes_without_entities_are_refused(tmp_path):
    with pytest.raises(CnerError, match="no labelled entity"):
        hf_cner.train([Note("1", "一般情况可。")], tmp_path / "model")
    assert not list(tmp_path.iterdir())


def test_spans_that_cannot_be_learnt_whole_are_named(caplog):
    note = Note("1", "发热 恶。心 ", [Entity(3, 6, "a"), Entity(0, 3, "a"), Entity(6, 7, "a")], source="notes.jsonl:4")
    assert Material.read([note], load_recipe("quick"), None, None).notes[0].entities == [
        Entity(0, 2, "a"),
        Entity(3, 6, "a"),
    ]
    for what in ("not learnt", "trimmed for training", "learnt in parts"):
        assert f"{what}: 1 (notes.jsonl:4)" in caplog.text


def test_swapped_mentions_keep_their_type_and_context(sample_notes):
    extra = {"symptoms": [*MENTIONS["独立症状"], "盗汗"], "unrelated": ["高血压"]}
    swapper, rng, drawn = MentionSwapper(sample_notes, extra), random.Random(0), set()
    for note in sample_notes:
        swapped = swapper.swap(note, 1.0, rng)
        drawn |= {(swapped.text[e.start : e.end].upper(), e.label) for e in swapped.entities}
        gaps = [
            [
                own.text[a:b]
                for a, b in zip(
                    [0, *(e.end for e in own.entities)], [*(e.start for e in own.entities), None], strict=True
                )
            ]
            for own in (note, swapped)
        ]
        assert gaps[0] == gaps[1]
    assert {(word, label) for word, label in drawn if word not in MENTIONS[label]} == {("盗汗", "独立症状")}


def test_cw2vec_puts_words_of_one_kind_together():
    assert stroke_grams("大人", {"大": "134", "人": "34"}) == ["<大人>", "134", "343", "434", "1343", "3434", "13434"]
    texts = [note.text for note in make_notes(2000, seed=0)]
    _, words = train_vectors(texts, built_in_strokes(), 4, 16, epochs=10, seed=0)
    unit = words.values / np.linalg.norm(words.values, axis=1, keepdims=True)
    nearest = np.argsort(-unit @ unit[words.units.index("恶心")])[1]
    assert words.units[nearest] in MENTIONS["独立症状"]


@pytest.mark.parametrize("name", [path.stem for path in RECIPES.glob("*.toml")])
def test_built_in_recipes_load(name):
    assert load_recipe(name).members


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("epoch = 3", "unknown setting epoch"),
        ("[model]\nhiden_size = 3", "unknown setting hiden_size"),
        ('[training]\nepochs = "3"', "epochs must be of type float"),
        ("[training]\nbatch_size = 0", "batch_size is out of range"),
        ('[[members]]\nvariant = "gru"', "variant must be one of"),
        ("[training", "line 1|end of document"),
    ],
)
def test_a_faulty_recipe_is_explained(content, message, tmp_path):
    (tmp_path / "mine.toml").write_text(content)
    with pytest.raises(CnerError, match=f"mine.toml: .*({message})"):
        load_recipe(tmp_path / "mine.toml")
