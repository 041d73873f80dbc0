import random
import re
from collections import Counter
from pathlib import Path

import pytest

from hf_cner.starter.expansion import LABELS, Scope, choice, parse, read_rules, text_of
from hf_cner.starter.generator import CCKS_LABELS, GRAMMAR, generate_notes
from hf_cner.starter.noise import add_noise
from hf_cner.starter.samples import write_samples
from hf_cner.starter.vocabulary import term_rules

ROOT = Path(__file__).parents[1]
CCKS = ROOT.parent / "shared" / "data" / "ccks2018" / "train"
FILES = sorted(GRAMMAR.rglob("*.txt"))


def draws(line, count=200, labels=CCKS_LABELS, **rules):
    scope = Scope({name: choice(parse(body)) for name, body in rules.items()}, frozenset(labels), random.Random(0))
    return [choice(parse(line))(scope) for _ in range(count)]


def texts(line, **rules):
    return set(map(text_of, draws(line, **rules)))


def references(path):
    found = re.findall(r"<([a-z][^ >]*)(?: \S+?(?: (\w+))?)?>", path.read_text("utf-8"))
    return {name for pair in found for name in pair if name}


def test_choices_numbers_and_repeats_give_exactly_their_language():
    assert texts("{左|右|}{肺|肾{盂|}}|肝") == {a + b for a in ("左", "右", "") for b in ("肺", "肾盂", "肾")} | {"肝"}
    assert texts("<08-11>") == {"08", "09", "10", "11"}
    assert texts("<9-10>") == {"9", "10"}
    assert texts("<item 1-2 joint>", item="甲|乙", joint="、") == {"甲", "乙", "甲、乙", "乙、甲"}


def test_the_outermost_wanted_bracket_counts():
    assert draws("行[o [胃]切除术]", 1) == [(("行", None), ("胃切除术", "手术"))]
    assert draws("[e [胃]镜]", 1) == [(("胃", "解剖部位"), ("镜", None))]
    assert draws("[e [胃]镜]", 1, labels=LABELS.values()) == [(("胃镜", "检查"),)]


def test_a_weight_goes_to_each_alternative_of_its_line(tmp_path):
    (tmp_path / "g.txt").write_text("# remark\nx =\n    4* a|b\n\n    2* c\n", "utf-8")
    scope = Scope(read_rules([tmp_path / "g.txt"]), CCKS_LABELS, random.Random(0))
    counts = Counter(text_of(scope.draw("x")) for _ in range(5000))
    assert [counts[letter] / 5000 for letter in "abc"] == pytest.approx([0.4, 0.4, 0.2], abs=0.03)


@pytest.mark.parametrize("line", ["    {a|b", "    a}", "    [a}", "    <a", "x =", "stray"])
def test_a_faulty_line_is_named(tmp_path, line):
    (tmp_path / "g.txt").write_text(f"x =\n{line}\n", "utf-8")
    with pytest.raises(ValueError, match="g.txt:2: "):
        read_rules([tmp_path / "g.txt"])


def test_every_reference_has_a_rule_and_every_rule_a_use():
    common = term_rules() | read_rules(GRAMMAR.glob("*.txt"))
    used = {"note", "fragment", "specialty", "stray"}.union(*map(references, FILES))
    for path in FILES:
        own = read_rules([path])
        assert references(path) <= common.keys() | own.keys(), path.name
        assert own.keys() <= used, path.name


def test_a_seed_decides_the_notes():
    assert generate_notes(20, 3) == generate_notes(30, 3)[:20]
    assert not {note.text for note in generate_notes(20, 3)} & {note.text for note in generate_notes(20, 4)}


@pytest.mark.parametrize("rule", ["note", "fragment"])
def test_entities_are_ordered_whole_and_of_the_five_types(rule):
    notes = generate_notes(500, 0, rule=rule)
    assert {entity.label for note in notes for entity in note.entities} == {
        "解剖部位",
        "症状描述",
        "独立症状",
        "药物",
        "手术",
    }
    for note in notes:
        assert not re.search(r"[][{}<>|]", note.text), note.text
        end = 0
        for entity in note.entities:
            mention = note.text[entity.start : entity.end]
            assert end <= entity.start < entity.end <= len(note.text)
            assert mention == mention.strip() and "。" not in mention
            end = entity.end


def test_notes_follow_the_guideline():
    labelled = Counter()
    for note in generate_notes(500, 0, noisy=False):
        spans = {(entity.start, entity.end): entity.label for entity in note.entities}
        for match in re.finditer("无(腹痛|头晕|恶心)", note.text):
            at = match.start(1)
            labelled[match[1], spans.get((at, at + 1)), spans.get((at + 1, at + 2)), spans.get((at, at + 2))] += 1
    assert set(labelled) == {
        ("腹痛", "解剖部位", "症状描述", None),
        ("头晕", "解剖部位", "症状描述", None),
        ("恶心", None, None, "独立症状"),
    }


def test_a_diagnosis_is_no_entity_but_its_body_part_is():
    scope = Scope(term_rules(), CCKS_LABELS, random.Random(0))
    drawn = {text_of(pieces): pieces for pieces in (scope.draw("other/diagnoses") for _ in range(10_000))}
    assert drawn["乙状结肠癌"] == (("乙状结肠", "解剖部位"), ("癌", None))
    assert drawn["冠心病"] == (("冠心病", None),)
    assert {label for pieces in drawn.values() for _, label in pieces} == {"解剖部位", None}


def test_noise_changes_text_but_no_label_and_no_short_entity():
    scope = Scope(term_rules() | read_rules([GRAMMAR / "basics.txt"]), CCKS_LABELS, random.Random(0))
    pieces = (("患者无", None), ("恶心", "独立症状"), ("奥沙利铂", "药物")) * 1000
    noisy = add_noise(pieces, scope)
    assert [label for _, label in noisy] == [label for _, label in pieces]
    assert {old for (old, _), (new, _) in zip(pieces, noisy, strict=True) if old != new} == {"患者无", "奥沙利铂"}


def test_the_sample_data_is_what_the_generator_writes(tmp_path):
    write_samples(tmp_path)
    written = {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()}
    assert written == {name: (ROOT / "examples" / name).read_text("utf-8") for name in written}
    assert {name: '"label": "检查"' in text for name, text in written.items()} == {
        "notes.jsonl": False,
        "new_hospital.jsonl": True,
        "unlabelled.csv": False,
    }


@pytest.mark.skipif(not CCKS.is_dir(), reason="needs the CCKS-2018 training notes")
def test_the_grammar_quotes_no_real_note():
    def windows(text):
        return {text[start : start + 15] for start in range(len(text) - 14)}

    real = set().union(*(windows(path.read_text("utf-8").upper()) for path in CCKS.glob("*original.txt")))
    assert real
    for path in FILES:
        unlabelled = re.sub(r"\[[a-z] |[][]", "", path.read_text("utf-8"))
        assert len(windows(unlabelled.upper()) & real) == 0, path.name
