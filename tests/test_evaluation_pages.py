import json
import random

import pytest
from bs4 import BeautifulSoup

from hf_cner.data.notes import Entity, Note
from hf_cner.evaluation.evaluating import evaluate
from hf_cner.evaluation.report import write_report
from hf_cner.model.errors import CnerError

MARKUP = '"><script>alert(1)</script><img src=x>{{ 7 * 7 }}&amp;'


def parse(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def rows(section):
    return [[cell.get_text(strip=True) for cell in row.select("th, td")] for row in section.select("tr")]


def test_markup_stays_text(tmp_path):
    note = Note(MARKUP, MARKUP, [Entity(0, 9, MARKUP)], columns={MARKUP: MARKUP})
    write_report(tmp_path / "report.html", [note], [[Entity(2, 30, MARKUP), Entity(31, 32, MARKUP * 2)]])
    page = parse(tmp_path / "report.html")
    assert not page.select("script, img, link, [src], [href]")
    assert page.select_one(".text").get_text() == MARKUP
    assert page.select_one(".text i")["data-label"] == MARKUP


def test_nested_and_crossing_gold_entities_all_survive(tmp_path):
    rng = random.Random(0)
    text = "".join(rng.choice("腹痛 𬌗<。\n") for _ in range(120))
    starts = [rng.randrange(114) for _ in range(30)]
    gold = [Entity(start, start + rng.randint(1, 6), f"type{number}") for number, start in enumerate(starts)]
    write_report(tmp_path / "report.html", [Note("1", text, gold)], [[]])
    page = BeautifulSoup((tmp_path / "report.html").read_text("utf-8"), "html.parser", preserve_whitespace_tags={"div"})
    column = page.select(".pair .text:first-child")
    assert len(column) > 1 and "".join(each.get_text() for each in column) == text
    for entity in gold:
        parts = page.select(f'.text mark[title^="{entity.label} "]')
        assert "".join(part.get_text() for part in parts) == text[entity.start : entity.end]
        assert len(page.select(f'i[data-label="{entity.label}"]')) == 1


def write_jsonl(path, notes):
    path.parent.mkdir(parents=True, exist_ok=True)
    spans = ("start", "end", "label")
    lines = [
        {"id": id, "text": text, "entities": [dict(zip(spans, e, strict=True)) for e in es]} for id, text, es in notes
    ]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def test_report_has_scores_errors_and_seen_terms_from_the_train_split(tmp_path, caplog):
    write_jsonl(tmp_path / "data/train/notes.jsonl", [("0", "有发热", [(1, 3, "症状")])])
    gold = [("1", "发热", [(0, 2, "症状")]), ("2", "咳嗽，头晕", [(0, 2, "症状"), (3, 5, "症状")])]
    test = write_jsonl(tmp_path / "data/test/notes.jsonl", gold)
    found = write_jsonl(tmp_path / "found.jsonl", [gold[0], ("2", "咳嗽，头晕", [(0, 1, "症状"), (3, 5, "检查")])])

    scores = evaluate(tmp_path / "data", predictions=found, report=tmp_path / "report.html")
    assert scores["strict"]["f1"] == pytest.approx(40) and "检查" in caplog.text
    totals, errors, novelty, notes = parse(tmp_path / "report.html").select("section")
    assert rows(totals)[-1][:5] == ["All", "3", "50.00", "33.33", "40.00"] and "检查" in totals.get_text()
    assert rows(errors)[-1] == ["All", "1", "1", "0", "1", "0"]
    assert rows(novelty)[1:] == [["Seen", "1", "100.00", "100.00", "100.00"], ["Unseen", "2", "0.00", "0.00", "0.00"]]
    assert [summary.get_text() for summary in notes.select("summary")] == ["Note 2 2 errors", "Note 1 0 errors"]

    evaluate(test, predictions=found, report=tmp_path / "report.html")
    assert (
        not parse(tmp_path / "report.html").select("section")[2].table
    )  # the scored notes are not their own training set
    with pytest.raises(CnerError, match="also an input"):
        evaluate(test, predictions=found, report=found)
    with pytest.raises(CnerError, match="either"):
        evaluate(test)
