import random
import re
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from hf_cner.starter.expansion import Scope, choice, parse, read_rules
from hf_cner.starter.generator import ALL_LABELS, CCKS_LABELS, GRAMMAR, generate_notes
from hf_cner.starter.marks import MARK, read_marks
from hf_cner.starter.noise import add_noise
from hf_cner.starter.samples import write_samples
from hf_cner.starter.vocabulary import term_rules

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
FILES = sorted(GRAMMAR.rglob("*.txt"))
SITE, DIAGNOSIS = "解剖部位", "疾病和诊断"


def draws(line, count=200, **rules):
    scope = Scope({name: choice(parse(body)) for name, body in rules.items()}, random.Random(0))
    return [choice(parse(line))(scope) for _ in range(count)]


def mentions(marked, labels=ALL_LABELS):
    text, entities = read_marks(marked, labels)
    return [(text[entity.start : entity.end], entity.label) for entity in entities]


def references(path):
    found = re.findall(r"<([a-z][^ >]*)(?: \S+?(?: (\w+))?)?>", path.read_text("utf-8"))
    return {name for pair in found for name in pair if name}


@pytest.fixture(scope="module")
def terms():
    return term_rules()


def test_choices_numbers_and_repeats_give_exactly_their_language():
    lungs_and_kidneys = {a + b for a in ("左", "右", "") for b in ("肺", "肾盂", "肾")}
    assert set(draws("{左|右|}{肺|肾{盂|}}|肝")) == lungs_and_kidneys | {"肝"}
    assert set(draws("<08-11>")) == {"08", "09", "10", "11"}
    assert set(draws("<9-10>")) == {"9", "10"}
    assert set(draws("<item 1-2 joint>", item="甲|乙", joint="、")) == {"甲", "乙", "甲、乙", "乙、甲"}


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("行[o [胃]切除术]", [("胃切除术", "手术")]),
        ("[x [肝][f 囊肿]]", [("肝囊肿", DIAGNOSIS), ("肝", SITE)]),
        ("[x [o [胃]切除术]后]，[f 结节]", [("胃切除术后", DIAGNOSIS), ("胃切除术", "手术"), ("结节", "异常所见")]),
    ],
)
def test_the_outermost_bracket_of_each_layer_counts(line, expected):
    assert mentions(draws(line, 1)[0]) == expected


def test_a_weight_goes_to_each_alternative_of_its_line(tmp_path):
    (tmp_path / "g.txt").write_text("# remark\nx =\n    4* a|b\n\n    2* c\n", "utf-8")
    scope = Scope(read_rules([tmp_path / "g.txt"]), random.Random(0))
    counts = Counter(scope.draw("x") for _ in range(5000))
    assert [counts[letter] / 5000 for letter in "abc"] == pytest.approx([0.4, 0.4, 0.2], abs=0.03)


@pytest.mark.parametrize("line", ["    {a|b", "    a}", "    [a}", "    <a", "    [q a]", "x =", "stray"])
def test_a_faulty_line_is_named(tmp_path, line):
    (tmp_path / "g.txt").write_text(f"x =\n{line}\n", "utf-8")
    with pytest.raises(ValueError, match="g.txt:2: "):
        read_rules([tmp_path / "g.txt"])


def test_every_reference_has_a_rule_and_every_rule_a_use(terms):
    common = terms | read_rules(GRAMMAR.glob("*.txt"))
    used = {"note", "fragment", "specialty", "stray"}.union(*map(references, FILES))
    for path in FILES:
        own = read_rules([path])
        assert references(path) <= common.keys() | own.keys(), path.name
        assert own.keys() <= used, path.name
    specialties = {Scope(common, random.Random(seed)).draw("specialty") for seed in range(1000)}
    assert specialties == {path.stem for path in GRAMMAR.glob("specialties/*.txt")}


def test_a_seed_decides_the_notes_and_labels_only_choose_among_their_entities():
    notes = generate_notes(20, 3)
    assert notes == generate_notes(30, 3)[:20]
    assert not {note.text for note in notes} & {note.text for note in generate_notes(20, 4)}
    for note, chosen in zip(notes, generate_notes(20, 3, labels=CCKS_LABELS), strict=True):
        assert chosen.text == note.text
        assert chosen.entities == [entity for entity in note.entities if entity.label in CCKS_LABELS]


@pytest.mark.parametrize(("rule", "count"), [("note", 500), ("fragment", 3000)])
def test_entities_are_whole_and_each_layer_is_flat(rule, count):
    notes = generate_notes(count, 0, rule=rule)
    assert len({entity.label for note in notes for entity in note.entities}) == 11
    for note in notes:
        assert not re.search(r"[][{}<>|]", note.text) and not MARK.search(note.text), note.text
        for entity in note.entities:
            mention = note.text[entity.start : entity.end]
            assert mention and mention == mention.strip() and "。" not in mention, note.text
        for layer in (CCKS_LABELS, ALL_LABELS - CCKS_LABELS):
            own = [entity for entity in note.entities if entity.label in layer]
            assert all(first.end <= second.start for first, second in pairwise(own))


def test_notes_follow_the_guideline():
    labelled = Counter()
    for note in generate_notes(500, 0, noisy=False):
        spans = {(entity.start, entity.end): entity.label for entity in note.entities}
        for match in re.finditer("无(腹痛|头晕|恶心)", note.text):
            at = match.start(1)
            labelled[match[1], spans.get((at, at + 1)), spans.get((at + 1, at + 2)), spans.get((at, at + 2))] += 1
    assert set(labelled) == {
        ("腹痛", SITE, "症状描述", None),
        ("头晕", SITE, "症状描述", None),
        ("恶心", None, None, "独立症状"),
    }


def test_a_listed_diagnosis_holds_its_body_parts(terms):
    scope = Scope(terms, random.Random(0))
    drawn = {MARK.sub("", marked): marked for marked in {scope.draw("diagnosis/any") for _ in range(50_000)}}
    assert mentions(drawn["乙状结肠癌"]) == [("乙状结肠", SITE)]
    assert mentions(drawn["冠心病"]) == []


def test_noise_changes_text_but_no_label_and_no_short_entity(terms):
    scope = Scope(terms | read_rules([GRAMMAR / "basics.txt"]), random.Random(0))
    marked = draws("患者无[s 恶心]，予[m 奥沙利铂]。", 1)[0]
    noisy = [add_noise(marked, scope) for _ in range(1000)]
    assert {tuple(label for _, label in mentions(each)) for each in noisy} == {("独立症状", "药物")}
    assert {mentions(each)[0][0] for each in noisy} == {"恶心"}
    assert len({mentions(each)[1][0] for each in noisy}) > 10
    assert any("，" not in each for each in noisy)


def test_the_sample_data_is_what_the_generator_writes(tmp_path):
    write_samples(tmp_path)
    written = {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()}
    assert written == {name: (ROOT / "examples" / name).read_text("utf-8") for name in written}
    assert {name: '"检查"' in text for name, text in written.items()} == {
        "notes.jsonl": False,
        "new_hospital.jsonl": True,
        "unlabelled.csv": False,
    }


@pytest.mark.skipif(not DATA.is_dir(), reason="needs the real training notes")
def test_the_grammar_quotes_no_real_note():
    def windows(text):
        return {text[start : start + 15] for start in range(len(text) - 14)}

    sources = [*DATA.glob("ccks2018/train/*original.txt"), DATA / "ccks2019" / "train" / "general.jsonl"]
    real = set().union(*(windows(path.read_text("utf-8").upper()) for path in sources))
    for path in FILES:
        unlabelled = re.sub(r"\[[a-z] |[][]", "", path.read_text("utf-8"))
        assert len(windows(unlabelled.upper()) & real) == 0, path.name
