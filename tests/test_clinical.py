"""Assertion and site, on model-written sentences. `marked_notes.py` explains the marks."""

import json
import random
import re
from pathlib import Path

import pytest
from marked_notes import LABELS, annotate, tag

from hf_cner.clinical.context.site import MAX_SITES
from hf_cner.data.roles import role_masks
from hf_cner.model.errors import CnerError

LETTERS = {"present": "+", "absent": "-", "uncertain": "?", "family": "F", "hypothetical": "H", "allergy": "A"}
PIECE = re.compile(r"〖.+?〗|‹.+?›|⟪.+?⟫|[\[<{«⟦⟨].+?[\]>}»⟧⟩]|.", re.S)


def assertions(marked, **settings):
    return "".join(LETTERS[finding["assertion"]] for finding in tag(marked, **settings)[0])


def sites(marked, **settings):
    described = [finding for finding in tag(marked, **settings)[0] if finding["label"] in ("症状描述", "异常所见")]
    return [" ".join(site["text"] for site in finding["site"]) for finding in described]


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
    "无{耳鸣}及{复视}，{眩晕}": "--+",
    "无{耳鸣}，{眩晕}，呈旋转性": "-+",
    "无{发热}，{偶咳}": "-+",
    "未见‹红肿›，‹渗液›等": "--",
    "未闻及干 ‹湿啰音›": "-",
    "建议随诊[双肺]‹结节›": "++",
    "建议随诊或⟦手术切除⟧": "H",
    "无‹杂音›、⟨心率⟩80次、‹律不齐›": "-++",
    "‹克氏征›、双侧‹巴氏征›阴性": "--",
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
    # The kind of entity matters.
    "⟨HBsAg⟩阴性，⟨抗HCV⟩阳性": "-+",
    "未查⟨血常规⟩、⟪[胸部]CT⟫": "---",
    "⟨血常规⟩未查": "-",
    "⟨血常规⟩、⟪心电图⟫未见异常": "++",
    "{咳嗽}、⟨HBsAg⟩阴性": "+-",
    "〖高血压〗未复查": "+",
    "未见异常⟪心电图⟫示〖房颤〗": "++",
    "无«阿司匹林»禁忌": "H",
    "考虑«华法林»所致〖出血〗": "+?",
    "为行〖[肺]癌〗化疗入院": "++",
    "未予治疗后{咳嗽}加重": "+",
    "〖[肝]囊肿〗、〖[肺]癌〗可能": "++??",
    "〖[肺]癌〗或〖结核〗不除外": "???",
    "〖冠心病〗待查": "?",
    "[肝]‹占位›，性质待定": "??",
    "无‹压痛›，[双下肢]‹水肿›。": "-++",
    "未见‹积液›，〖脂肪肝〗。": "-+",
    "否认〖肝炎〗，«青霉素»过敏史": "-A",
    "{皮疹}、«青霉素»过敏": "+A",
    "[皮肤]过敏": "+",
    "«磺胺»、〖«青霉素»过敏〗": "AAA",
    "«青霉素»{过敏}": "A+",
    "否认〖«青霉素»过敏〗": "--",
    "〖过敏性[鼻]炎〗": "++",
    "过敏史：«青霉素»、«磺胺»。«阿司匹林»每日一片": "AA+",
    "过敏史：«青霉素»（{皮疹}）": "A+",
    "复查⟨血常规⟩。出院医嘱：复查⟨血常规⟩，口服«华法林»": "+H+",
    "家族史：无\n⟨T⟩36℃，[下肢]‹水肿›": "+++",
    "家族史：〖哮喘〗。⟪体格检查⟫：‹水肿›": "F++",
    "〖«青霉素»过敏〗：无": "--",
    "〖囊肿〗可能‹大›": "??",
    "‹结节›（性质待定）": "?",
    "（如有{皮疹}停药）«布洛芬»每日一片": "H+",
    "如有变化随时来诊，服用«华法林»期间": "+",
    "出院医嘱：复查⟨肝功⟩«华法林»每日一片": "H+",
    "鉴别诊断：〖[肺]结核〗。患者{咳嗽}": "??+",
    "⟪MRA⟫未见异常〖颈椎病〗": "++",
    "见无‹强化›的‹低密度灶›，未见‹强化›‹结节›": "-+--",
    "⟨Cl⟩- 98mmol/L，⟨抗核抗体⟩（阴性），阳性": "++",
    "〖肺炎〗可能性不大": "?",
    # An illness that is only named.
    "接种〖乙肝〗疫苗，行〖肺癌〗筛查、⟪CT⟫筛查，⟨唐筛⟩低风险": "HH++",
    "有〖结核〗接触史，有〖肝炎〗病史及接触史，否认〖伤寒〗接触史": "H+-",
    "定期复查，{不适}随诊。〖高血压〗随诊": "H+",
    "服用«阿司匹林»或«华法林»，需观察{出血}": "HHH",
    "3月后行⟦造口还纳术⟧。出院医嘱：3月后行⟦造口还纳术⟧": "+H",
    "至[胸]<痛>中心、〖结核〗科，{疼痛}评分0分。因{发热}门诊就诊，‹肿块›中心可见坏死": "HHHH++",
    "〖糖尿病〗饮食，〖脑梗死〗护理常规，〖哮喘〗健康教育，{疼痛}评分：3分": "++++",
    # A drug that is only named.
    "药敏：«头孢他啶»敏感，«氨苄西林»耐药，予«头孢他啶»": "HH+",
    "培养出大肠埃希菌，对«甲»，«乙»、«丙»敏感": "HHH",
    "药敏：敏感：«甲»、«乙»；耐药：«丙»，«丁»。«戊» <=1 S": "HHHHH",
    "根据药敏予«头孢他啶»等敏感抗生素": "+",
    "肺癌对«吉非替尼»耐药。«利福平»耐药后停药": "++",
    "«青霉素»皮试阴性后予«青霉素»，查«地高辛»浓度，耐«甲氧西林»葡萄球菌": "H+HH",
    # Care that is still to come, or is withheld.
    "可酌情加用«甲»。拟调整为«乙»。慎用«丙»。明日行⟪造影⟫。有⟦搭桥术⟧指征": "HHHHH",
    "若无禁忌，予«甲»。待感染控制后再行⟦切除术⟧。已予«乙»": "HH+",
    "避免使用«甲»。«乙»暂未使用。因担心{出血}未服«丙»": "--H-",
    "⟨核酸⟩已转阴，⟨涂片⟩未转阴。⟨HIV⟩、〖梅毒〗、⟨抗体⟩均阴性。无证据表明存在〖转移〗": "-+----",
    # Whose it is.
    "其母患〖糖尿病〗，生后出现{气促}": "F+",
    "家族史：母亲患〖抑郁症〗。予«舍曲林»，未查及{幻听}": "F+-",
    "配偶有〖冠心病〗，月经规律，轻度{痛经}": "F+",
    "否认家族中有类似疾病，{咳嗽}3天": "+",
    "丈夫有外遇后出现{失眠}": "+",
    "室友患〖肺结核〗。被同事发现{昏迷}": "F+",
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
    "[肝]内见一大小约2.1×1.8cm的稍低密度‹结节›": ["肝"],
    "[双肺]呼吸音清，未闻及‹啰音›": ["双肺"],
    "[肝]、[脾]未触及，‹Murphy征›阴性": [""],
    "[双肺]呼吸音清，⟨心率⟩80次，无‹杂音›": [""],
    "无[腹]<痛>、‹黄疸›": ["腹", ""],
    "[腹]软。可见‹皮疹›": [""],
    "‹[胸腔]积液›": ["胸腔"],
    "〖[头]<痛>[腹]<胀>〗": ["头", "腹"],
    "⟪[胸部]CT⟫示‹结节›": [""],
    "[下肢]‹<水肿>›": ["下肢", "下肢"],
}

NAME_CASES = {
    "[腹]<痛>、<胀>": ["腹", "腹痛", "腹胀"],
    "[肝]内见一‹結節›": ["肝", "肝结节"],
    "[胸]、[背部]<疼痛>": ["胸", "背部", "胸、背部疼痛"],
    "各[瓣膜]区未闻及‹杂音›": ["瓣膜", "瓣膜区杂音"],
    "[腋窝]、[纵隔]未见‹肿大›淋巴结": ["腋窝", "纵隔", "腋窝、纵隔淋巴结肿大"],
    "[浅表淋巴结]未及‹肿大›淋巴结": ["浅表淋巴结", "浅表淋巴结肿大"],
    "[肝]内‹结节›较前‹增大›，[脾]‹增大›": ["肝", "肝结节", "肝结节增大", "脾", "脾增大"],
    "[骨]见‹骨质破坏›": ["骨", "骨质破坏"],
    "‹[胸腔]积液›": ["胸腔积液", "胸腔"],
    "⟨ＨＢsAg⟩、«阿司\r\n 匹林»": ["HBsAg", "阿司匹林"],
}

CASE_LINES = Path(__file__).with_name("fixtures").joinpath("assertion_cases.txt").read_text("utf-8").splitlines()
MARK = re.compile(r"\[([-+?fha])(.+?)\]")


@pytest.mark.parametrize("line", [line for line in CASE_LINES if line and not line.startswith("#")])
def test_assertion_whatever_the_label(line):
    line = line.replace("\\n", "\n")
    marks = list(MARK.finditer(line))
    entities = [(mark.start() - 3 * index, mark.end() - 3 * index - 3, 0) for index, mark in enumerate(marks)]
    for label in ("finding", "独立症状"):
        [findings] = annotate([(MARK.sub(r"\2", line), entities)], labels=[label])
        assert "".join(LETTERS[finding["assertion"]] for finding in findings) == "".join(m[1] for m in marks).upper()


@pytest.mark.parametrize(("marked", "expected"), NAME_CASES.items())
def test_name(marked, expected):
    assert [finding["name"] for finding in tag(marked)[0]] == expected


def test_a_column_name_is_the_heading_of_its_own_note():
    notes = tag("〖[胃]癌〗，无〖哮喘〗", "〖哮喘〗", "«青霉素»", headings=["家族病史", None, "过敏史"])
    assert [[(finding["assertion"], finding["cue"]) for finding in note] for note in notes] == [
        [("family", "家族病史"), ("family", "家族病史"), ("absent", "无")],
        [("present", None)],
        [("allergy", "过敏史")],
    ]


@pytest.mark.parametrize(("marked", "expected"), ASSERTION_CASES.items())
def test_assertion(marked, expected):
    assert assertions(marked) == expected


@pytest.mark.parametrize(
    ("marked", "cues"),
    [
        ("否认〖哮喘〗，否认〖糖尿病〗家族史", ["否认", "否认糖尿病家族史"]),
        ("家族中无〖高血压〗患者。无{发热}", ["家族中无", "无"]),
        ("否认家族中有〖肝炎〗", ["否认家族中"]),
        ("〖糖尿病〗家族史：无", ["家族史：无"]),
        ("母亲⟨HBsAg⟩阴性。无〖结核〗接触史", ["母亲HBsAg阴性", "无结核接触史"]),
    ],
)
def test_the_cue_shows_that_a_denial_is_another_persons(marked, cues):
    assert [(found["assertion"], found["cue"]) for found in tag(marked)[0]] == [("absent", cue) for cue in cues]


def test_the_next_note_makes_no_finding_only_named():
    assert [note[0]["assertion"] for note in tag("«青霉素»", "皮试前{发热}", "门诊«头孢»", "敏感{咳嗽}")] == [
        "present"
    ] * 4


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
            {**base, "label": "解剖部位", "text": "𬌗面", "start": 1, "end": 3, "site": [], "name": "𬌗面"},
            {**base, "label": "症状描述", "text": "疼痛", "start": 3, "end": 5, "site": [site], "name": "𬌗面疼痛"},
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
    assert assertions("[双肺]未闻及<啰音>、<哮鸣音>", labels=["身体部位", "症状和体征"]) == "---"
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
    path.write_bytes('[absent]\r\nlist = ["{冇|冒得}"]\r\n[scope]\r\nignored = ["考虑"]\r\n'.encode(encoding))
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
        ('[absent]\nlist = ["' + "{甲|乙}" * 20 + '"]', "more than 10,000 spellings"),
        ('[absent]\nlist = [""]', "none of them empty"),
        ('[absent]\nlist = ["冇"]\n[family]\nsentence = ["冇"]', "both"),
    ],
)
def test_a_bad_cue_file_is_named(tmp_path, content, message):
    path = tmp_path / "cues.toml"
    path.write_text(content, encoding="utf-8")
    with pytest.raises(CnerError, match=f"cues.toml.*{message}"):
        tag("", cues=path)
