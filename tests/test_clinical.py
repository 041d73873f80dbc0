"""Assertion and site, on model-written sentences. `marked_notes.py` explains the marks."""

import json
import random
import re

import pytest
from marked_notes import LABELS, tag

from hf_cner.clinical.dictionary import Dictionary
from hf_cner.clinical.site import MAX_SITES
from hf_cner.data.roles import role_masks
from hf_cner.model.errors import CnerError

PIECE = re.compile(r"〖.+?〗|[\[<{«⟦‹⟨⟪].+?[\]>}»⟧›⟩⟫]|.", re.S)


def assertions(marked, **settings):
    letters = {"present": "+", "absent": "-", "uncertain": "?", "family": "F", "hypothetical": "H", "allergy": "A"}
    return "".join(letters[finding["assertion"]] for finding in tag(marked, **settings)[0])


def sites(marked, **settings):
    described = [finding for finding in tag(marked, **settings)[0] if finding["label"] in ("症状描述", "异常所见")]
    return [" ".join(site["text"] for site in finding["site"]) for finding in described]


def words(marked, dictionary):
    return [(finding["text"], finding["label"], finding["score"]) for finding in tag(marked, dictionary=dictionary)[0]]


ASSERTION_CASES = {
    # Cues before the entity, and lists.
    "无{发热}": "-",
    "病程中无明显{发热}": "-",
    "否认{咯血}、{盗汗}及{消瘦}或{乏力}": "----",
    "不伴有{耳鸣}": "-",
    "未诉有{耳鸣}": "-",
    "否认曾有{晕厥}": "-",
    "无{耳鸣}，{眩晕}，{复视}等不适": "---",
    "无{耳鸣},{眩晕}": "--",
    "无38.5度以上{发热}": "-",
    "无视力变化、{眩晕}": "-",
    "无{乏力}、{无汗}、{眩晕}": "---",
    "无[腹]<痛>": "--",
    # Cues after it.
    "{耳鸣}、{眩晕}均已消失": "--",
    "{耳鸣}（－）": "-",
    "{耳鸣}：无。{眩晕}：有": "-+",
    "{呕吐}物潜血阴性": "+",
    "{咳嗽}无{咳痰}": "+-",
    # The end of a scope.
    "无{耳鸣}但{眩晕}": "-+",
    "无{耳鸣}有{眩晕}": "-+",
    "无{耳鸣}伴{眩晕}": "-+",
    "无{耳鸣}。{眩晕}": "-+",
    "无{耳鸣}\r\n{眩晕}": "-+",
    "无{耳鸣}，{眩晕}3天": "-+",
    "无{耳鸣}，{食欲差}，{眩晕}": "-++",
    "小便无异常，{眩晕}": "+",
    "{眩晕}（无{耳鸣}）、{呕吐}": "+-+",
    # Drugs and operations.
    "未服用«华法林»，{眩晕}": "-+",
    "家属拒绝行⟦气管切开术⟧": "-",
    "未行⟦气管切开术⟧而予«地塞米松»": "-+",
    "排除手术禁忌后行⟦气管切开术⟧": "+",
    "拟于明日行⟦气管切开术⟧": "H",
    # False cues.
    "无明显诱因出现[腹]<痛>": "++",
    "无诱因{发热}": "+",
    "[四肢]<无力>、{眩晕}": "+++",
    "[四肢]无力、{眩晕}": "++",
    "[腹部]<不适>、{眩晕}": "+++",
    "<疼痛>无缓解": "+",
    "[腹]水未见好转": "+",
    "有无痛性{血尿}": "+",
    "未规律服用«华法林»": "+",
    # A body part takes the assertion of the finding at it.
    "[肝]、[脾]未见异常": "--",
    "[双膝]无<红肿>": "--",
    "[肺]癌无复发": "+",
    "[头颅]CT未见异常": "+",
    "[腹]<痛>无{发热}": "++-",
    "[气管旁淋巴结]10/12、[隆突下淋巴结]0/3": "+-",
    # Overlapping spans.
    "否认〖[乳腺]癌〗、〖{贫血}〗，〖[肺]炎〗可能": "----??",
    # The other classes.
    "考虑[肺]炎，予«头孢曲松»": "?+",
    "不能排除[肺]栓塞": "?",
    "[肺]栓塞不能排除": "?",
    "[肝]囊肿、[肺]癌可能性大": "+?",
    "[肺]癌？[肝]囊肿": "?+",
    "[左肺]可疑结节": "?",
    "{眩晕}可能与«硝苯地平»有关": "++",
    "{发热}待查": "+",
    "母亲患[乳腺]癌，已行⟦乳房切除术⟧。{眩晕}": "FF+",
    "父亲因[脑]出血去世": "F",
    "有[肠]癌家族史": "F",
    "否认[肠]癌家族史": "-",
    "否认父母有{抽搐}": "-",
    "母亲发现患儿{抽搐}": "+",
    "如有{发热}随诊": "H",
    "若出现{发热}，可服«布洛芬»。现{咳嗽}": "HH+",
}

SITE_CASES = {
    "[上腹部]<疼痛>": ["上腹部"],
    "[胸]、[背部]<疼痛>": ["胸 背部"],
    "[腹]<痛>、<胀>": ["腹", "腹"],
    "[头]<晕>、[胸]<闷>": ["头", "胸"],
    "[左膝]及[右踝]反复出现<红肿>伴<疼痛>": ["左膝 右踝", "左膝 右踝"],
    "[双膝]无<红肿>": ["双膝"],
    "[左膝]偶感<酸痛>": ["左膝"],
    "[腰部]<不适>，呈阵发性<酸痛>，弯腰时<疼痛>加重": ["腰部", "腰部", "腰部"],
    "<疼痛>位于[左肩]、[颈部]": ["左肩 颈部"],
    "无[头]<晕>等<不适>": ["头", ""],
    "[腰]<痛>，无<放射痛>": ["腰", ""],
    "[腰]<痛>。<疼痛>": ["腰", ""],
    "[腰]<痛>、{发热}、<水肿>": ["腰", ""],
    "无[腹]水、<黄染>": [""],
    "无[腹]水、[胸]<闷>": ["胸"],
    "[肠]镜检查后<不适>": [""],
}


@pytest.mark.parametrize(("marked", "expected"), ASSERTION_CASES.items())
def test_assertion(marked, expected):
    assert assertions(marked) == expected


@pytest.mark.parametrize(("marked", "expected"), SITE_CASES.items())
def test_site(marked, expected):
    assert sites(marked) == expected


def test_findings_are_plain_values_with_offsets_in_their_own_note():
    notes = tag("😷{咳嗽}", "", "　[𬌗面]<疼痛>（－）")
    base = {"score": 0.5, "assertion": "absent", "cue": "（－）"}
    site = {"start": 1, "end": 3, "text": "𬌗面"}
    assert json.loads(json.dumps(notes))[1:] == [
        [],
        [
            {**base, "label": "解剖部位", "text": "𬌗面", "start": 1, "end": 3, "site": []},
            {**base, "label": "症状描述", "text": "疼痛", "start": 3, "end": 5, "site": [site]},
        ],
    ]
    assert (notes[0][0]["assertion"], notes[0][0]["cue"], notes[0][0]["site"]) == ("present", None, [])


def test_no_notes_and_no_entities():
    assert tag() == []
    assert tag("", "无", "") == [[], [], []]


def test_a_note_does_not_depend_on_its_neighbours():
    pieces = [found[0] for case in (*ASSERTION_CASES, *SITE_CASES) for found in PIECE.finditer(case)]
    generator = random.Random(0)
    notes = ["".join(generator.choices(pieces, k=generator.randrange(8))) for _ in range(2000)]
    assert tag(*notes) == [tag(note)[0] for note in notes]


def test_a_scope_and_a_site_hold_through_a_very_long_note():
    findings = tag("无" + "[腹]<痛>" * 50_000)[0]
    assert {finding["assertion"] for finding in findings} == {"absent"}
    assert [finding["site"][0]["start"] for finding in findings[1::2]] == list(range(1, 100_000, 2))


def test_sites_are_bounded_when_two_long_lists_meet():
    assert set(sites("[腹]、" * 500 + "[腹]" + "<痛>、" * 500)) == {" ".join("腹" * MAX_SITES)}


def test_other_label_sets():
    assert assertions("[双肺]未闻及<啰音>，<咳嗽>", labels=["身体部位", "症状和体征"]) == "---"
    settings = {"labels": ["bod", "sym"], "roles": {"described": ["sym"]}}
    assert tag("[膝]<痛>", **settings)[0][1]["site"] == [{"start": 0, "end": 1, "text": "膝"}]
    assert tag("无[膝]<痛>", labels=["bod", "sym"])[0][1]["assertion"] == "absent"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"described": "症状描述"}, "not a string"),
        ({"described": ["解剖部位"]}, "both"),
    ],
)
def test_bad_label_settings(settings, message):
    with pytest.raises(CnerError, match=message):
        role_masks(LABELS, settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_a_cue_file_adds_and_replaces_words(tmp_path, encoding):
    path = tmp_path / "cues.toml"
    path.write_bytes('[absent]\r\nlist = ["冇"]\r\n[scope]\r\nignored = ["考虑"]\r\n'.encode(encoding))
    marked = "冇{发热}。考虑[肺]炎。无{咳嗽}"
    assert assertions(marked) == "+?-"
    assert assertions(marked, cues=path) == "-+-"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("冇\tabsent", "line 1"),
        ('[negated]\nlist = ["冇"]', "negated is not a section"),
        ('[absent]\nbefore = ["冇"]', "has no list before"),
        ('[absent]\nlist = "冇"', "must be a list"),
        ('[absent]\nlist = [""]', "none of them empty"),
        ('[absent]\nlist = ["冇"]\n[family]\nsentence = ["冇"]', "both"),
    ],
)
def test_a_bad_cue_file_is_named(tmp_path, content, message):
    path = tmp_path / "cues.toml"
    path.write_text(content, encoding="utf-8")
    with pytest.raises(CnerError, match=f"cues.toml.*{message}"):
        tag("", cues=path)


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
    assert (assertions("无虎口发木", dictionary=terms), sites("无虎口发木", dictionary=terms)) == ("--", ["虎口"])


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


def test_dictionary_against_a_plain_scan():
    generator = random.Random(0)

    def word():
        return "".join(generator.choices("甲乙丙", k=generator.randint(1, 3)))

    for _ in range(30):
        terms = {word(): generator.choice(["药物", "检查", "O"]) for _ in range(5)}
        marked = "".join(generator.choice(["{%s}", "%s"]) % word() for _ in range(40))
        text = re.sub("[{}]", "", marked)
        expected = [(f["start"], f["end"], f["label"], f["score"]) for f in tag(marked)[0]]
        for found in re.finditer("|".join(sorted(terms, key=len, reverse=True)), text):
            start, end = found.span()
            if terms[found[0]] == "O":
                expected = [row for row in expected if not (start <= row[0] and row[1] <= end)]
            else:
                expected = [row for row in expected if row[1] <= start or end <= row[0]]
                expected.append((start, end, terms[found[0]], 1.0))
        findings = tag(marked, dictionary=terms.items())[0]
        assert [(f["start"], f["end"], f["label"], f["score"]) for f in findings] == sorted(expected)
