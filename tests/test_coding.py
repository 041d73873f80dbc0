import csv
import json
import pickle
import random
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

import hf_cner
from hf_cner.coding.code_table import read_examples, read_table
from hf_cner.coding.forest import DEPTH, Forest
from hf_cner.coding.postings import Postings, best_rows
from hf_cner.model.errors import CnerError

ROOT = Path(__file__).parents[1]
TABLE = ROOT / "examples" / "codes.csv"
ROWS = [("C16.9", "胃恶性肿瘤"), ("I10", "高血压, 原发性"), ("06.20", "甲状腺叶切除术")]
ORGANS = ["胃", "肝", "肺", "肾", "脾", "胆囊", "胰腺", "直肠", "结肠", "食管", "膀胱", "卵巢"]
# A hospital's own slang, which shares no character with the names.
SLANG = {"恶性肿瘤": "坏东西", "结石": "硬疙瘩", "破裂": "开口子", "萎缩": "变小了"}


def write_rows(path, rows):
    path.write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def codes(found):
    return [each["code"] for each in found]


@pytest.fixture(scope="module")
def plain():
    return hf_cner.coder(TABLE)


@pytest.fixture(scope="module")
def slang(tmp_path_factory):
    """A table, a coder learnt for it, and mentions of the codes that no example has."""
    folder = tmp_path_factory.mktemp("slang")
    terms = [(organ + name, organ + word) for organ in ORGANS for name, word in SLANG.items()]
    rows = [(f"K{number:02}", name, mention) for number, (name, mention) in enumerate(terms)]
    random.Random(0).shuffle(rows)
    examples = [(start + mention, code) for code, _, mention in rows[8:] for start in ("", "患者", "查出", "疑有")]
    examples.append(("欧阳翀的" + rows[8][2], rows[8][1]))
    table = write_rows(folder / "table.tsv", [row[:2] for row in rows])
    return table, hf_cner.coder(table, write_rows(folder / "pairs.tsv", examples), min_score=0), rows[:8], examples


@pytest.mark.parametrize(
    ("mention", "expected"),
    [
        ("卵巢Ca", ["C56"]),
        ("左側卵巢ＣＡ", ["C56"]),
        ("右乳癌", ["C50"]),
        ("胃癌术后（pT3N1M0）", ["C16"]),
        ("肝转移瘤", ["C78.7"]),
        ("II型糖尿病", ["E11"]),
        ("糖尿病伴高血压", ["E14", "I10"]),
        ("冠心病，房颤", ["I25.1", "I48"]),
        ("腹腔镜胆囊摘除", ["51.23"]),
        ("开腹胆囊切除术", ["51.22"]),
        ("左输卵管卵巢切除", ["65.4"]),
        ("双附件切除术", ["65.6"]),
        ("注射用奥沙利铂", ["L01XA03"]),
        *((near_miss, []) for near_miss in ("肾癌", "顺铂", "肺动脉高压", "妊娠期糖尿病", "高血压家族史", "胆囊息肉")),
        *((no_term, []) for no_term in ("", " ", "！？", "\ud800", "😷", "高血压" * 100)),
    ],
    ids=ascii,
)
def test_a_table_alone_reads_how_clinicians_write(plain, mention, expected):
    assert sorted(codes(plain(mention))) == expected


@pytest.mark.parametrize(
    ("mention", "name"),
    [
        ("左肺恶性肿瘤", "右肺恶性肿瘤"),
        ("肺癌", "右肺恶性肿瘤"),
        ("双侧肾切除术", "单侧肾切除术"),
        ("左肾结石，右输尿管结石", "右肾结石"),
        ("开腹胆囊切除术", "腹腔镜下胆囊切除术"),
        ("胆囊切除术", "腹腔镜下胆囊切除术"),
        ("胸腔镜食管切除术", "腹腔镜食管切除术"),
        ("I型糖尿病", "2型糖尿病"),
        ("慢性丙肝", "慢性乙型病毒性肝炎"),
        ("高血压二级", "高血压3级"),
        ("卵巢良性肿瘤", "卵巢恶性肿瘤"),
        ("卵巢Ca", "卵巢良性肿瘤"),
        ("非霍奇金淋巴瘤", "霍奇金淋巴瘤"),
        ("胆囊结石不伴胆囊炎", "胆囊结石伴胆囊炎"),
        ("无高血压", "高血压"),
        ("高血压家族史", "高血压"),
        ("肺结核接触史", "肺结核"),
        ("脑梗死个人史", "脑梗死"),
        ("糖尿病", "糖尿病家族史"),
    ],
)
def test_no_guess_contradicts_its_mention(tmp_path, mention, name):
    coder = hf_cner.coder(write_rows(tmp_path / "table.tsv", [("X", name)]), min_score=0)
    assert codes(coder(name)) == ["X"]
    assert coder.candidates(mention) == []


@pytest.mark.parametrize(("mention", "expected"), [("高血压（II级，高危）", ["B"]), ("高血压，2型糖尿病", ["A", "C"])])
def test_a_grade_set_apart_stays_with_its_diagnosis(tmp_path, mention, expected):
    table = write_rows(tmp_path / "table.tsv", [("A", "高血压"), ("B", "高血压2级"), ("C", "2型糖尿病")])
    assert sorted(codes(hf_cner.coder(table, min_score=0)(mention))) == expected


@pytest.mark.parametrize(
    ("mention", "expected"), [("左股骨骨折术后", ["S", "Z"]), ("股骨骨折", ["S"]), ("胃癌术后", [])]
)
def test_an_operated_illness_also_gets_the_status_code(tmp_path, mention, expected):
    table = write_rows(tmp_path / "table.tsv", [("Z", "骨折术后"), ("S", "股骨骨折"), ("Y", "肾术后")])
    assert codes(hf_cner.coder(table)(mention)) == expected


def test_names_of_one_code_merge_and_a_sub_code_beats_its_category(tmp_path, plain):
    assert {(found["code"], found["name"]) for (found,) in plain(["乐沙定", "l-ohp"])} == {("L01XA03", "奥沙利铂")}
    table = write_rows(tmp_path / "table.tsv", [("R06.101", "喘鸣"), ("R06.1", "喘鸣")])
    assert codes(hf_cner.coder(table)("喘鸣")) == ["R06.101"]


def test_min_score_only_filters_and_results_are_the_callers_own(plain):
    (guess,) = hf_cner.coder(TABLE, min_score=0)("妊娠期糖尿病")
    assert guess == plain.candidates("妊娠期糖尿病")[0] and 0 < guess["score"] < plain.min_score
    plain("胃癌")[0]["code"] = "changed"
    assert codes(plain("胃癌")) == ["C16"]


def test_every_layout_gives_the_same_table(tmp_path):
    lines = {
        "blank.dat": [f"{code} {name}" for code, name in ROWS],
        "swapped.tsv": [f"{name}\t{code}" for code, name in ROWS],
        "numbered.tsv": [f"{number}\t{code}\t{name}" for number, (code, name) in enumerate(ROWS)],
        "titled.csv": ["本院字典", "类别,疾病名称,疾病编码", *(f'甲,"{name}",{code}' for code, name in ROWS)],
        "rows.jsonl": [json.dumps({"name": name, "code": code}) for code, name in ROWS],
    }
    for name, content in lines.items():
        (tmp_path / name).write_text("\n".join(content), encoding="gb18030")
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    pyarrow.parquet.write_table(pyarrow.table(list(zip(*ROWS, strict=True)), ["a", "b"]), tmp_path / "rows.parquet")
    for path in tmp_path.iterdir():
        assert read_table(path) == ROWS, path.name


def test_bad_rows_are_named_and_never_quoted(tmp_path, caplog):
    table = write_rows(tmp_path / "table.tsv", [*ROWS, ("J18", ""), ("", "肺炎")])
    examples = write_rows(tmp_path / "pairs.tsv", [("胃癌", "C16.9"), ("张三",), ("李四肺炎", "肺炎")])
    assert codes(hf_cner.coder(table, examples)("胃癌")) == ["C16.9"]
    assert all(place in caplog.text for place in ("table.tsv:4, 5", "pairs.tsv:2", "pairs.tsv:3"))
    assert not re.search("张三|李四", caplog.text)


def test_bad_input_is_refused(tmp_path, plain):
    for call, message in [
        (lambda: hf_cner.coder(write_rows(tmp_path / "names.txt", [("肺炎",), ("胃炎",)])), "no codes found"),
        (lambda: hf_cner.coder(TABLE, write_rows(tmp_path / "pairs.tsv", [("肺炎", "Z99")])), "no examples found"),
        (lambda: hf_cner.coder(tmp_path), "not a saved coder"),
        (lambda: hf_cner.coder(TABLE, min_score=85), "from 0 to 1"),
        (lambda: plain(["肺炎", None]), "must be a string"),
        (lambda: plain.save(tmp_path, overwrite=True), "holds other files"),
    ]:
        with pytest.raises(CnerError, match=message):
            call()


def test_examples_teach_words_that_carry_over_to_unseen_codes(slang):
    table, learnt, unseen, _ = slang
    mentions, expected = [mention for *_, mention in unseen], [[code] for code, *_ in unseen]
    assert [codes(found) for found in learnt(mentions)] == expected
    assert [codes(found) for found in hf_cner.coder(table, min_score=0)(mentions)] != expected


def test_a_saved_or_pickled_coder_is_the_same_and_spells_out_no_example(slang, tmp_path, plain):
    _, learnt, unseen, examples = slang
    mentions = [mention for *_, mention in unseen]
    expected = learnt(mentions)
    learnt.save(tmp_path / "coder")
    for copy in (hf_cner.coder(tmp_path / "coder"), pickle.loads(pickle.dumps(learnt))):
        assert (copy(mentions), copy.fingerprint) == (expected, learnt.fingerprint)
    assert hf_cner.coder(TABLE).fingerprint == plain.fingerprint != hf_cner.coder(TABLE, min_score=0.5).fingerprint
    saved = b"".join(path.read_bytes() for path in (tmp_path / "coder").iterdir())
    for word in ("欧阳翀", *SLANG.values()):
        assert not any(word.encode(encoding) in saved for encoding in ("utf-8", "utf-16-le", "utf-32-le"))


def test_a_damaged_or_newer_coder_is_refused(plain, tmp_path):
    plain.save(tmp_path)
    with pytest.raises(CnerError, match="already holds a coder"):
        plain.save(tmp_path)
    for file, old, new, message in [
        ("coder.json", b'"format_version": 1', b'"format_version": 2', "format 2"),
        ("coder.json", b"{", b"", "cannot be read"),
        ("coder.safetensors", b"\x01", b"\x02", "damaged"),
    ]:
        plain.save(tmp_path, overwrite=True)
        (tmp_path / file).write_bytes((tmp_path / file).read_bytes().replace(old, new))
        with pytest.raises(CnerError, match=message):
            hf_cner.coder(tmp_path)


def test_the_forest_predicts_as_lightgbm_does():
    import lightgbm

    generator = np.random.default_rng(0)
    rows = generator.normal(size=(400, 4)).round(1)
    settings = {"objective": "binary", "max_depth": DEPTH, "use_missing": False, "verbosity": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(rows, rows[:, 0] * rows[:, 1] > rows[:, 2]), 20)
    forest = Forest.from_dump(booster.dump_model()["tree_info"])
    assert forest.predict(rows) == pytest.approx(booster.predict(rows, raw_score=True))


def test_the_index_scores_as_a_dense_matrix_does():
    generator = np.random.default_rng(0)
    keys, rows, weights = generator.integers(1, 30, 300), generator.integers(0, 50, 300), generator.integers(1, 4, 300)
    dense = np.zeros((40, 50))
    np.add.at(dense, (keys, rows), weights)
    asked = np.array([0, 3, 7, 29, 39])
    scores = Postings.build(keys, rows, weights).scores(asked, 50)
    assert scores.tolist() == dense[asked].sum(0).tolist()
    for count in (1, 5, 50):
        assert best_rows(scores, count).tolist() == [r for r in np.argsort(-scores, kind="stable")[:count] if scores[r]]


def test_the_command_writes_a_row_for_each_code_and_for_each_term_without(run, tmp_path):
    (tmp_path / "terms.txt").write_text("冠心病，高血压\n=头晕\n", encoding="utf-8")
    arguments = "code", "--input", "terms.txt", "--table", TABLE
    status, out, err = run(*arguments)
    assert status == 0 and "2 terms, 1 without a code" in err
    assert [sorted(codes(json.loads(line)["codes"])) for line in out.splitlines()] == [["I10", "I25.1"], []]
    assert run(*arguments, "--output", "out.csv")[0] == run(*arguments, "--output", "out.parquet")[0] == 0
    rows = list(csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines()))
    assert sorted(row["code"] for row in rows) == ["", "I10", "I25.1"] and rows[2]["text"] == "'=头晕"
    assert pyarrow.parquet.read_table("out.parquet")["code"].to_pylist() == [row["code"] or None for row in rows]
    assert run(*arguments, "--output", "out.json")[0] == 0
    assert json.loads((tmp_path / "out.json").read_bytes()) == list(map(json.loads, out.splitlines()))
    assert len(json.loads(run("code", "肾癌", "--table", TABLE, "--top", 3)[1])["codes"]) == 3
    for further, status in (["--output", "out.csv"], 1), (["--output", "out.doc"], 2), (["胃癌"], 2):
        assert run(*arguments, *further)[0] == status


def test_codes_reach_the_table_through_workers_without_torch_or_lightgbm(slang, tmp_path):
    _, learnt, unseen, _ = slang
    learnt.save(tmp_path / "coder")
    write_rows(tmp_path / "terms.tsv", [(mention, "疾病和诊断") for *_, mention in unseen])
    write_rows(tmp_path / "notes.txt", [(f"考虑{mention}。",) for *_, mention in unseen])
    for heavy in ("torch", "lightgbm"):  # found first, since the folder leads the path
        (tmp_path / f"{heavy}.py").write_text("raise SystemExit('a heavy import')")
    arguments = (
        "tag --input notes.txt --lines --dictionary terms.tsv --codes 疾病和诊断=coder --workers 2 --output out.csv"
    )
    program = f"import sys; sys.path.insert(1, {str(ROOT)!r}); from hf_cner.cli import main; main()"
    subprocess.run([sys.executable, "-c", program, *arguments.split()], cwd=tmp_path, check=True)
    rows = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert [(row["code"], row["code_name"]) for row in rows if row["code"]] == [row[:2] for row in unseen]


def test_the_manuals_examples_run(run, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    shell, python = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs/coding.md").read_text("utf-8"), re.DOTALL)
    exec(python, {})
    results = [run(*shlex.split(line)[1:]) for line in shell.splitlines()]
    assert [status for status, *_ in results] == [0] * len(results)
    assert [code for found in json.loads(results[-1][1])["entities"] for code in codes(found["codes"])] == [
        "E11",
        "I10",
    ]


@pytest.mark.parametrize(
    "content",
    ["高血压\n冠心病\n", "诊断名称\n高血压\n冠心病\n", "text\n高血压\n冠心病\n", "科室,term\n内,高血压\n外,冠心病\n"],
)
def test_the_column_of_terms_is_found(run, content):
    Path("terms.csv").write_text(content, encoding="utf-8")
    status, out, _ = run("code", "--input", "terms.csv", "--table", TABLE)
    assert status == 0 and [codes(json.loads(line)["codes"]) for line in out.splitlines()] == [["I10"], ["I25.1"]]


def test_ids_before_the_mentions_are_not_learnt(tmp_path, caplog):
    rows = [("序号", "住院号", "出院诊断", "编码"), ("1", "Z88", "血压高", "I10")]
    assert read_examples(write_rows(tmp_path / "e.tsv", rows), read_table(TABLE)) == [("血压高", ("I10",))]
    assert not caplog.text


def test_a_name_gets_its_finest_code_and_a_rival_code_is_named(tmp_path, caplog):
    rows = [("X1.0+", "甲病"), ("X1.01+Y2*", "甲病"), ("Y2*", "甲病"), ("K1", "乙病"), ("M1", "乙病")]
    coder = hf_cner.coder(write_rows(tmp_path / "t.tsv", rows))
    assert list(map(codes, coder(["甲病", "乙病"]))) == [["X1.01+Y2*"], ["K1"]]
    assert "second code" in caplog.text and "5)" in caplog.text


def test_an_input_without_terms_is_not_passed_in_silence(run):
    Path("terms.txt").touch()
    assert "0 terms" in run("code", "--input", "terms.txt", "--table", TABLE)[2]
