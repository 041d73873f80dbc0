import errno
import json
import os
import re
import subprocess
import sys
import types
from pathlib import Path

import pytest

import hf_cner
from hf_cner.data.corpus import read_evaluation_notes
from hf_cner.data.notes import Entity
from hf_cner.evaluation.scores import score
from hf_cner.io.writers import outputs

ROOT = Path(__file__).parents[1]
COMMANDS = ["tag", "train", "evaluate", "distill", "check", "convert", "push"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(run, command):
    status, output, _ = run(command, "--help")
    assert status == 0 and f"\n  hf-cner {command} " in output


@pytest.mark.parametrize(
    "call",
    [
        "",
        "tag",
        "tag 发热 --input a.txt",
        "tag 发热 --lines",
        "tag 发热 --format xml",
        "tag 发热 --format xlsx",
        "tag 发热 --output a.xls",
        "tag 发热 --workers 0",
        "tag 发热 --encoding big5",
        "tag 发热 --fields assertion,colour",
        "tag 发热 --labels ,",
        "tag 发热 --fields name --codes a=b",
        "tag --input a --encoding colour",
        "tag 发热 --role colour=a",
        "tag 发热 --role drug",
        "tag 发热 --codes a=b --codes a=c",
        "tag 发热 --rename-label a=",
        "evaluate --data a",
        "evaluate --data a --model b --predictions c",
        "train --data a",
        "train --data a --output b --drop-label c",
        "train --data a --output b --from c --rename-label d",
        "train --data a --output b --from c --rename-label d=e --rename-label d=f",
        "convert a b --format xml",
    ],
)
def test_a_wrong_call_gives_status_2(run, call):
    status, output, errors = run(*call.split())
    assert (status, output) == (2, "") and "Usage:" in errors


@pytest.mark.parametrize(
    "call",
    ["tag --input", "tag 发热 --model", "check --data", "train --output out --data", "evaluate --model m --data"],
)
def test_a_missing_path_gives_one_line_and_status_1(run, call):
    status, output, errors = run(*call.split(), "./[red]missing")
    assert (status, output, errors.count("\n")) == (1, "", 1) and "[red]missing" in errors


def test_a_pipe_gets_a_row_per_note_even_for_an_empty_one(run, model_dir):
    Path("terms.txt").write_text("疼痛\t症状描述\n上腹\t解剖部位\n", encoding="utf-8")
    status, output, errors = run("tag", "  上腹  疼痛", "--model", model_dir, "--dictionary", "terms.txt")
    assert (status, errors) == (0, "")
    assert [(e["start"], e["end"], e["text"]) for e in json.loads(output)["entities"]][-1] == (6, 8, "疼痛")
    assert run("tag", "", "--model", model_dir) == (0, '{"id":"1","text":"","entities":[]}\n', "")


def test_a_terminal_gets_a_table_in_which_text_stays_text(run, model_dir, monkeypatch):
    Path("terms.txt").write_text("发热\t[bold]症状\n", encoding="utf-8")
    monkeypatch.setenv("COLUMNS", "100")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    status, output, _ = run("tag", "[/red]:smile:\x1b[2J，无发热", "--model", model_dir, "--dictionary", "terms.txt")
    output = re.sub("\x1b\\[[0-9;]*m", "", output)
    assert status == 0 and "[/red]:smile: [2J，无发热" in output
    assert ["19", "21", "[bold]症状", "发热", "absent", "无", "1.00"] in [
        line.split()[:7] for line in output.splitlines()
    ]


def test_columns_are_carried_and_a_bad_row_gives_status_1(run, model_dir):
    rows = ['{"号": "007", "记录": "发热", "a": "1", "b": "2"}', '{"记录": "张三', '{"号": "008", "记录": "咳嗽"}']
    Path("notes.jsonl").write_text("\n".join(rows), encoding="utf-8")
    columns = ["--text-column", "记录", "--id-column", "号", "--keep-columns", "a，b"]
    status, output, errors = run("tag", "--input", "notes.jsonl", *columns, "--model", model_dir, "--output", "o.jsonl")
    assert (status, output) == (1, "") and "notes.jsonl:2" in errors and "张三" not in errors
    first, second = map(json.loads, Path("o.jsonl").read_bytes().splitlines())
    assert (first["id"], first["a"], first["b"], second["id"]) == ("007", "1", "2", "008")


def test_the_options_for_fields_and_labels(run, model_dir):
    Path("terms.txt").write_text("甲乙\t区\n丙丁\t感\n戊己\t另\n", encoding="utf-8")
    options = (
        "--dictionary terms.txt --fields site --labels 区，感 --role site=区 --role described=感 --rename-label 感=症"
    )
    status, output, _ = run("tag", "甲乙丙丁，戊己", "--model", model_dir, *options.split())
    part = {"start": 0, "end": 2, "text": "甲乙"}
    assert status == 0 and json.loads(output)["entities"] == [
        {**part, "label": "区", "score": 1, "site": []},
        {"start": 2, "end": 4, "text": "丙丁", "label": "症", "score": 1, "site": [part]},
    ]
    status, _, errors = run("tag", "发热", "--model", model_dir, "--rename-label", "无此=症")
    assert status == 1 and "cannot rename 无此" in errors


def test_several_text_columns_in_another_encoding_to_json(run, model_dir):
    Path("notes.csv").write_text("id,主訴,現病史\n7,發熱,。\n", encoding="big5")
    Path("terms.txt").write_text("發熱\t症\n", encoding="utf-8")
    call = "tag --input notes.csv --encoding big5 --text-column 主訴 --text-column 現病史 --dictionary terms.txt"
    arguments = [*call.split(), "--labels", "症", "--model", model_dir, "--output", "o.json"]
    status, _, errors = run(*arguments)
    assert status == 0 and errors.endswith("wrote o.json: 2 notes, 1 without findings\n")
    rows = json.loads(Path("o.json").read_bytes())
    assert [(row["id"], row["text_column"], row["text"]) for row in rows] == [
        ("7", "主訴", "發熱"),
        ("7", "現病史", "。"),
    ]
    assert run(*arguments)[0] == 1 and run(*arguments, "--overwrite")[0] == 0


def test_tag_warns_of_what_a_format_loses_as_convert_does(run, model_dir, gold):
    tag = ["tag", "--input", gold, "--model", model_dir, "--output"]
    _, _, warned = run(*tag, "a.jsonl", "--format", "doccano")
    run(*tag, "tagged.jsonl")
    run("convert", "tagged.jsonl", "b.jsonl", "--format", "doccano")
    assert "such as the assertion" in warned and Path("a.jsonl").read_bytes() == Path("b.jsonl").read_bytes()
    run("convert", "tagged.jsonl", "again.jsonl")
    assert Path("again.jsonl").read_bytes() == Path("tagged.jsonl").read_bytes()


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_running_out_of_memory_gives_one_line(run, monkeypatch, library):
    allocate = pytest.importorskip(library).empty
    monkeypatch.setattr("hf_cner.inference.bulk.TaggingJob", lambda *_, **__: allocate(2**58))
    status, _, errors = run("tag", "发热")
    assert (status, errors.count("\n")) == (1, 1) and errors.startswith("error: out of memory")


def test_a_missing_package_is_named_before_the_tagging(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    status, _, errors = run("tag", "发热", "--output", "out.parquet")
    assert (status, errors.count("\n")) == (1, 1) and "pip install pyarrow" in errors and not any(Path().iterdir())


def test_a_full_disk_gives_a_clear_error_and_keeps_the_earlier_output(run, model_dir, monkeypatch):
    def fill_the_disk(path, *_):
        path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setitem(outputs.FILE_WRITERS, "csv", fill_the_disk)
    Path("out.csv").write_text("earlier")
    status, output, errors = run("tag", "发热", "--model", model_dir, "--output", "out.csv", "--overwrite")
    assert (status, output, Path("out.csv").read_text()) == (1, "", "earlier")
    kept, error = errors.splitlines()
    assert "out.csv.partial holds the notes" in kept and error == "error: out.csv: No space left on device"
    assert [path.suffix for path in Path("out.csv.partial").iterdir() if path.name != "lock"] == [".rows"]


def test_ctrl_c_is_quiet(run, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("hf_cner.inference.bulk.TaggingJob", interrupt)
    assert run("tag", "发热") == (130, "", "")


def test_a_model_scores_the_same_as_the_file_that_it_tagged(run, model_dir, gold):
    assert run("tag", "--input", gold, "--model", model_dir, "--output", "tagged.jsonl")[0] == 0
    status, output, _ = run("evaluate", "--data", gold, "--model", model_dir, "--json")
    assert status == 0 and json.loads(output)["strict"]["f1"] > 0
    assert run("evaluate", "--data", gold, "--predictions", "tagged.jsonl", "--json")[1] == output
    status, table, _ = run("evaluate", "--data", gold, "--model", model_dir, "--report", "report.html")
    assert f"{json.loads(output)['strict']['f1']:.2f}" in table and Path("report.html").exists()


def test_convert_then_check(run, gold):
    assert run("convert", gold, "tasks.json", "--format", "label-studio")[0] == 0
    assert [note.entities for note in read_evaluation_notes("tasks.json")] == [
        note.entities for note in read_evaluation_notes(gold)
    ]
    status, output, _ = run("check", "--data", "tasks.json", "--json")
    assert status == 0 and json.loads(output)["notes"] == {"train": 12}

    spans = [(0, 2, "甲"), (0, 2, "乙"), (1, 9, "甲")]
    rows = [{"text": "发热", "entities": [{"start": a, "end": b, "label": label}]} for a, b, label in spans]
    Path("bad.jsonl").write_text("\n".join(map(json.dumps, rows)))
    status, output, _ = run("check", "--data", "bad.jsonl")
    assert status == 1 and "bad offsets: 1\n  bad.jsonl:3" in output and "乙 × 1 (bad.jsonl:2)" in output


def test_train_passes_its_options_on_and_shows_scores_before_and_after(run, monkeypatch):
    gold = [[Entity(0, 1, "old"), Entity(1, 2, "new")]]
    record = {"development_notes": 1, "earlier_exposure": None, "refit": False}
    calls, results = [], [None, record | {"development": score(gold, gold), "before": score(gold, [gold[0][:1]])}]
    monkeypatch.setitem(vars(hf_cner), "train", lambda **options: calls.append(options) or results.pop())
    call = "train --data d --output o --from m --no-refit --group-column p --drop-label x --rename-label a=b --seed 3"
    status, output, _ = run(*call.split())
    expected = {"from_model": "m", "refit": False, "group_column": "p", "drop_labels": ["x"], "seed": 3}
    assert status == 0 and calls[0] == calls[0] | expected | {"rename_labels": {"a": "b"}}
    lines = [line.split()[:4] for line in output.splitlines()]
    assert ["new", "1", "0.00", "100.00"] in lines and ["all", "2", "66.67", "100.00"] in lines
    assert run(*call.split()) == (0, "", "")  # as in a second process of `accelerate launch`


def test_push_is_private_unless_asked(run, monkeypatch):
    hub = types.SimpleNamespace(push=lambda model, repo_id, public: f"{model} {repo_id} {public}")
    monkeypatch.setitem(vars(hf_cner), "hub", hub)
    assert run("push", "--model", "m", "a/b")[1] == "m a/b False\n"
    assert run("push", "--model", "m", "a/b", "--public")[1] == "m a/b True\n"


def test_a_fresh_process_imports_nothing_heavy_and_is_quiet_when_its_pipe_closes():
    heavy = "torch transformers datasets evaluate huggingface_hub rich pyarrow openpyxl xlsxwriter jinja2 bs4 loky"
    program = f"""
import sys, hf_cner.cli
try:
    hf_cner.cli.main()
finally:
    assert not (loaded := sys.modules.keys() & {heavy.split()}), loaded"""
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-c", program, "tag", "发热"]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=ROOT)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_the_installed_command_checks_notes_without_pytorch(gold, tmp_path):
    command = [Path(sys.executable).with_name("hf-cner"), "check", "--data", tmp_path / gold]
    done = subprocess.run(command, capture_output=True, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}, check=True)
    assert b" typer\n" in done.stderr and b" torch\n" not in done.stderr


@pytest.mark.parametrize("call", ["tag 患者 张三", "code 患者 张三 --table a", "张三发热"])
def test_a_wrong_call_does_not_quote_the_note(run, call):
    status, _, errors = run(*call.split())
    assert status == 2 and errors and "张三" not in errors


def test_check_does_not_offer_to_skip_a_whole_file(run):
    Path("notes.csv").write_text("id,text\n1,发热\n", encoding="utf-8")
    status, _, errors = run("check", "--data", "notes.csv")
    assert (status, errors) == (1, "error: no labelled note could be read\n")


def test_a_terminal_names_a_section_where_it_begins(run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    _, output, _ = run("tag", "主诉：咳嗽、发热。过去史：高血压、糖尿病。")
    findings = output.partition("details")[2]
    assert "糖尿病" in findings and (findings.count("主诉"), findings.count("既往史")) == (1, 1)


@pytest.mark.parametrize("call", ["tag", "code --table a"])
def test_a_text_that_the_locale_could_not_decode_is_refused(run, call):
    status, output, errors = run(*call.split(), "发热".encode().decode("ascii", "surrogateescape"))
    assert (status, output) == (2, "") and "PYTHONUTF8" in errors


def test_bad_rows_of_predictions_are_skipped_on_request(run, gold):
    Path("tagged.jsonl").write_bytes(Path(gold).read_bytes() + b'{"text": "cut')
    call = ["evaluate", "--data", gold, "--predictions", "tagged.jsonl", "--json"]
    assert run(*call)[0] == 1
    status, output, errors = run(*call, "--skip-bad-rows")
    assert (status, json.loads(output)["strict"]["f1"]) == (0, 100) and "tagged.jsonl:13" in errors


def test_a_report_replaces_only_a_page(run, gold):
    call = ["evaluate", "--data", gold, "--predictions", gold, "--report"]
    for name in ("mine.jsonl", "last.html"):
        Path(name).write_text("earlier")
    assert (run(*call, "mine.jsonl")[0], Path("mine.jsonl").read_text()) == (1, "earlier")
    assert run(*call, "last.html")[0] == 0 and Path("last.html").read_bytes() != b"earlier"
