"""The dictionary at tagging time. `marked_notes.py` explains the marks."""

import random
import re

import pytest
from marked_notes import LABELS, tag

from hf_cner.clinical.dictionary import Dictionary
from hf_cner.model.errors import CnerError


def words(marked, dictionary):
    return [(finding["text"], finding["label"], finding["score"]) for finding in tag(marked, dictionary=dictionary)[0]]


def test_a_dictionary_file(tmp_path):
    path = tmp_path / "terms.txt"
    path.write_text("维生素\t药物\n维生素 B12\t药物\n心电图\t检查\n口服\tO\n", encoding="utf-8-sig")
    assert words("[口]服«维生素»　ｂ１２后查[心]电图，{口干}", path) == [
        ("维生素　ｂ１２", "药物", 1.0),
        ("心电图", "检查", 1.0),
        ("口干", "独立症状", 0.5),
    ]
    assert Dictionary(path, LABELS).labels == [*LABELS, "检查"]


def test_dictionary_terms_get_assertion_and_site():
    terms = [("虎口", "解剖部位"), ("发木", "症状描述")]
    assert [(f["name"], f["assertion"]) for f in tag("无虎口发木", dictionary=terms)[0]] == [
        ("虎口", "absent"),
        ("虎口发木", "absent"),
    ]


def test_a_blocked_term_spares_a_longer_entity():
    assert words("[口]服，{口腔溃疡}", [("口", "O")]) == [("口腔溃疡", "独立症状", 0.5)]


def test_an_empty_dictionary_changes_nothing():
    assert words("{发热}", []) == [("发热", "独立症状", 0.5)]


def test_a_term_without_a_label_is_an_error(tmp_path):
    path = tmp_path / "terms.txt"
    path.write_text("华法林\t药物\n布洛芬\n", encoding="utf-8")
    for dictionary in (path, [("华法林", "药物"), ("布洛芬", None)], [("华法林", "药物"), "布洛"]):
        with pytest.raises(CnerError, match="term 2 has no label"):
            tag("", dictionary=dictionary)
    with pytest.raises(CnerError, match="entry 1 is not a term"):
        tag("", dictionary=[(" ", "药物")])


def test_a_term_with_two_labels_is_reported(caplog):
    assert words("查ct", [("CT", "药物"), ("ｃｔ", "检查")]) == [("ct", "检查", 1.0)]
    assert "another label" in caplog.text


def test_a_longer_entity_stands():
    found = words("⟦胃大部切除术⟧，〖胃癌〗", [("胃", "解剖部位")])
    assert found == [("胃大部切除术", "手术", 0.5), ("胃癌", "疾病和诊断", 0.5), ("胃", "解剖部位", 1.0)]


@pytest.mark.parametrize(
    ("term", "text", "count"),
    [
        ("AST", "Trastuzumab，ASTM，FAST", 0),
        ("AST", "AST/ALT，ＡＳＴ45U/L，2019AST45，AST", 4),
        ("维生素B1", "维生素B12，维生素B1片", 1),
        ("CA", "CA125，CA2.1mmol/L", 1),
        ("5-FU", "15-FU，5-FU0.5g", 1),
    ],
)
def test_latin_terms_match_whole_words(term, text, count):
    assert [len(found) for found in tag("x", text, "x", dictionary=[(term, "药物")])] == [0, count, 0]


def test_dictionary_against_a_plain_scan():
    generator = random.Random(0)
    layer = {"药物": 0, "独立症状": 0, "疾病和诊断": 1, "检查": None}

    def word():
        return "".join(generator.choices("甲乙丙", k=generator.randint(1, 3)))

    def holds(outer, inner):
        return outer[0] <= inner[0] and inner[1] <= outer[1]

    def replaces(hit, row):
        if holds(row, hit):
            return holds(hit, row)
        return hit[0] < row[1] and row[0] < hit[1] and layer[hit[2]] in (None, layer[row[2]])

    for _ in range(40):
        terms = {word(): generator.choice(["药物", "疾病和诊断", "检查", "O"]) for _ in range(5)}
        marked = "".join(generator.choice(["{%s}", "%s", "〖%s〗", "〖{%s}丙〗"]) % word() for _ in range(40))
        scan = re.finditer("|".join(sorted(terms, key=len, reverse=True)), re.sub("[{}〖〗]", "", marked))
        hits = [(*found.span(), terms[found[0]], 1.0) for found in scan]
        rows = [(f["start"], f["end"], f["label"], f["score"]) for f in tag(marked)[0]]
        rows = [row for row in rows if not any(hit[2] == "O" and holds(hit, row) for hit in hits)]
        hits = [hit for hit in hits if hit[2] != "O"]
        hits = [
            hit
            for hit in hits
            if not any(layer[row[2]] == layer[hit[2]] and holds(row, hit) and not holds(hit, row) for row in rows)
        ]
        expected = hits + [row for row in rows if not any(replaces(hit, row) for hit in hits)]
        findings = tag(marked, dictionary=terms.items())[0]
        assert sorted((f["start"], f["end"], f["label"], f["score"]) for f in findings) == sorted(expected)
