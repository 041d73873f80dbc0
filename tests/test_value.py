"""Values, on model-written sentences."""

import pytest
from marked_notes import tag

from hf_cner.clinical.annotators import FIELDS
from hf_cner.data.fields import table_cells
from hf_cner.model.errors import CnerError


def values(marked, **settings):
    return [finding["value"] for finding in tag(marked, fields=("value",), **settings)[0]]


@pytest.mark.parametrize(
    ("marked", "text", "numbers", "unit", "flag"),
    [
        ("⟨T⟩36.2C，神清", "36.2C", [36.2], "℃", None),
        ("⟨T⟩36.2", "36.2", [36.2], None, None),
        ("⟨P⟩63次/min", "63次/min", [63], "次/分", None),
        ("⟨BP⟩122/83mmHg", "122/83mmHg", [122, 83], "mmHg", None),
        ("⟨ＢＰ⟩：１２２／８３ＭＭＨＧ", "１２２／８３ＭＭＨＧ", [122, 83], "mmHg", None),
        ("⟨BP⟩11565mmHg", "11565mmHg", [115, 65], "mmHg", None),
        ("⟨血壓⟩波動於140-165/90-95mmHg之間", "140-165/90-95mmHg", [140, 165, 90, 95], "mmHg", None),
        ("⟨血压⟩120-150mmHg/70-85mmHg", "120-150mmHg/70-85mmHg", [120, 150, 70, 85], "mmHg", None),
        ("⟨血压⟩（135/85mmHg）", "135/85mmHg", [135, 85], "mmHg", None),
        ("⟨肌酐⟩：188.00umo1/L（57--111）", "188.00umo1/L", [188], "μmol/L", None),
        ("⟨肌酐⟩（酶法）188 µmol/l（57-111）↑", "188 µmol/l（57-111）↑", [188], "μmol/L", "high"),
        ("⟨肌酐⟩（57-111umol/L）：188umol/L", "188umol/L", [188], "μmol/L", None),
        ("⟨肌酐⟩\t188\t57-111", "188", [188], None, None),
        ("⟨肌酐⟩ 2023-05-06 188umol/L", "188umol/L", [188], "μmol/L", None),
        ("⟨肌酐⟩升高至300umol/L", "升高至300umol/L", [300], "μmol/L", "high"),
        ("⟨单核细胞⟩0.73×109/L↑", "0.73×109/L↑", [0.73], "10^9/L", "high"),
        ("⟨白细胞⟩计数 6.1 10^9/L", "6.1 10^9/L", [6.1], "10^9/L", None),
        ("⟨红细胞⟩3.1*10¹²/L偏低", "3.1*10¹²/L偏低", [3.1], "10^12/L", "low"),
        ("⟨HBV-DNA⟩ 3.2×10^5IU/ml", "3.2×10^5IU/ml", [320_000], "IU/mL", None),
        ("⟨HBV-DNA⟩＜5E+02", "＜5E+02", [500], None, None),
        ("⟨BNP⟩ 1,250pg/ml", "1,250pg/ml", [1250], "pg/mL", None),
        ("⟨eGFR⟩ 48ml/min/1.73m²", "48ml/min/1.73m²", [48], "mL/min/1.73m2", None),
        ("⟨同型半胱氨酸⟩＜15.0", "＜15.0", [15], None, None),
        ("⟨体温⟩38～39℃", "38～39℃", [38, 39], "℃", None),
        ("⟨体温⟩37.5℃-38.2℃", "37.5℃-38.2℃", [37.5, 38.2], "℃", None),
        ("⟨体温⟩最高三十九度", "三十九度", [39], "℃", None),
        ("⟨体温⟩38度5", "38度5", [38.5], "℃", None),
        ("⟨体重⟩六十五公斤", "六十五公斤", [65], "kg", None),
        ("⟨EF⟩ 45%", "45%", [45], "%", None),
        ("⟨BE⟩-4.2mmol/L", "-4.2mmol/L", [-4.2], "mmol/L", None),
        ("⟨K⟩+ 3.1mmol/L↓", "3.1mmol/L↓", [3.1], "mmol/L", "low"),
        ("（⟨BNP⟩）测定：2012.10pg/ml", "2012.10pg/ml", [2012.1], "pg/mL", None),
        ("⟨倾斜试验⟩可疑阳性", "可疑阳性", [], None, None),
        ("⟨INR⟩ 1.8，", "1.8", [1.8], None, None),
        ("⟨抗核抗体⟩1:320", "1:320", [1, 320], None, None),
        ("⟨尿糖⟩：1+", "1+", [], None, "positive"),
        ("⟨尿蛋白⟩+-，", "+-", [], None, None),
        ("⟨HBsAg⟩（-）", "-", [], None, "negative"),
        ("⟨潜血⟩弱阳性（阴性）", "弱阳性", [], None, "positive"),
        ("⟨HBsAb⟩：120.5阳性mIU/mL", "120.5阳性mIU/mL", [120.5], "mIU/mL", "positive"),
        ("⟨Ki-67⟩（+，约40%）", "+，约40%", [40], "%", "positive"),
        ("⟨Ki-67⟩（40%+）", "40%+", [40], "%", "positive"),
        ("⟨CEA⟩明显升高。", "升高", [], None, "high"),
        ("⟨白细胞⟩\t12.3\t↑\t3.5-9.5\t10^9/L", "12.3\t↑\t3.5-9.5\t10^9/L", [12.3], "10^9/L", "high"),
        ("⟨钾⟩\t3.1\tL\tmmol/L\t3.5-5.3", "3.1\tL\tmmol/L", [3.1], "mmol/L", "low"),
        ("|⟨肌酐⟩|156|μmol/L|57-111|H|", "156|μmol/L|57-111|H", [156], "μmol/L", "high"),
        ("⟨总蛋白⟩      TP      70      g/L      65-85", "70      g/L", [70], "g/L", None),
        ("⟨尿素⟩\tmmol/L\t3.1-8.0\t12.5", "12.5", [12.5], "mmol/L", None),
        ("⟨肌酐⟩（umol/L）：98", "98", [98], "μmol/L", None),
        ("⟨镁⟩（Mg）0.8", "0.8", [0.8], None, None),
        ("⟨Hb⟩ 80(g/l)", "80(g/l)", [80], "g/L", None),
        ("⟨N⟩ 85% L 10%", "85%", [85], "%", None),
        ("⟨FEV1⟩ 1.25 L", "1.25 L", [1.25], "L", None),
        ("⟨WBC⟩ 11.2G/L", "11.2G/L", [11.2], "10^9/L", None),
        ("⟨钙⟩1.8mmol/L（2.1～2.5，偏低）", "1.8mmol/L（2.1～2.5，偏低）", [1.8], "mmol/L", "low"),
        ("⟨eGFR⟩ 45ml/(min·1.73m²)", "45ml/(min·1.73m²)", [45], "mL/min/1.73m2", None),
        ("⟨尿白细胞⟩3-5个/HP", "3-5个/HP", [3, 5], "/HP", None),
        ("⟨血小板⟩5万", "5万", [50_000], None, None),
        ("⟨肌酐⟩由120umol/L升至356umol/L", "356umol/L", [356], "μmol/L", None),
        ("⟨肌酐⟩进行性升高至560μmol/L。", "升高至560μmol/L", [560], "μmol/L", "high"),
        ("⟨BP⟩ 96/58 mmHg，", "96/58 mmHg", [96, 58], "mmHg", None),
        ("⟨肌酐⟩120→356", "356", [356], None, None),
        ("⟨C肽⟩30min 1.2ng/ml", "1.2ng/ml", [1.2], "ng/mL", None),
        ("⟨Gleason评分⟩4+3=7分", "4+3=7分", [7], "分", None),
        ("⟨GCS⟩：E3V4M6", "E3V4M6", [13], "分", None),
        ("⟨GCS评分⟩E2VTM4", "E2VTM4", [], None, None),
        ("⟨GCS⟩ 8分（E2V2M4）", "8分", [8], "分", None),
        ("⟨NIHSS评分⟩2+1+1+3", "2+1+1+3", [7], "分", None),
        ("⟨ECOG PS⟩ 1，", "1", [1], None, None),
        ("⟨RASS评分⟩-3", "-3", [-3], None, None),
        ("⟨HAMD⟩-17 24分", "24分", [24], "分", None),
        ("⟨Apgar⟩ 9-10-10", "9-10-10", [9, 10, 10], "分", None),
        ("⟨Apgar评分⟩1分钟8分，5分钟9分，3天后", "1分钟8分，5分钟9分", [8, 9], "分", None),
        ("⟨阿氏评分⟩10分/1min", "10分/1min", [10], "分", None),
        ("⟨肌力⟩Ⅳ-级", "Ⅳ-级", [4], "级", None),
        ("⟨BI-RADS⟩ 4a类", "4a类", [4], "类", None),
        ("⟨Child-Pugh分级⟩B级", "B级", [], "级", None),
        ("⟨眼压⟩：左眼45mmHg，右眼18mmHg", "左眼45mmHg，右眼18mmHg", [18, 45], "mmHg", None),
        ("⟨视力⟩右眼手动，左眼0.8", "右眼手动，左眼0.8", [], None, None),
        ("⟨视力⟩指数30cm", "指数30cm", [], None, None),
        ("⟨抗核抗体⟩：（阴性），阳性", "阳性", [], None, "positive"),
        ("⟨HIV⟩无反应性", "无反应性", [], None, "negative"),
        ("出院医嘱：⟨肌酐⟩150umol/L，肾内科随诊", "150umol/L", [150], "μmol/L", None),
        ("‹结节›，原大小1.2cm，现大小约2.5cm", "2.5cm", [2.5], "cm", None),
        ("⟨抗核抗体⟩阳性（1:1000）", "阳性（1:1000）", [1, 1000], None, "positive"),
        ("‹结节›由8mm增大至15mm", "由8mm增大至15mm", [15], "mm", None),
        ("‹肿胀›约4cm5cm", "4cm5cm", [4, 5], "cm", None),
        ("见一‹结节›，约2.1×1.8cm", "2.1×1.8cm", [2.1, 1.8], "cm", None),
        ("见‹肿块›影，边界不清，形态不规则，大小约67mm×96mm", "67mm×96mm", [67, 96], "mm", None),
        ("见无明显强化的‹肿块›，可见毛刺，最大层面（S12）约3×2cm", "3×2cm", [3, 2], "cm", None),
        ("见一直径不足0.5CM的‹结节›", "不足0.5CM", [0.5], "cm", None),
        ("〖胆囊息肉〗（直径三毫米）", "三毫米", [3], "mm", None),
        ("‹包块›约2cm×15mm", "2cm×15mm", [20, 15], "mm", None),
    ],
)
def test_reads_a_value(marked, text, numbers, unit, flag):
    (value,) = values(marked)
    assert (value["text"], value["numbers"], value["unit"], value["flag"]) == (text, numbers, unit, flag)


@pytest.mark.parametrize(
    "marked",
    [
        "⟨胆固醇⟩：（3.1--5.2）",
        "⟨胆固醇⟩（＜5.2mmol/L）",
        "⟨胆固醇⟩参考值3.1-5.2mmol/L",
        "目标⟨血压⟩130/80mmHg",
        "复查⟨血糖⟩2023-05-06",
        "复查⟨血糖⟩2023.5",
        "复查⟨血糖⟩5月6日",
        "复查⟨血糖⟩2、低盐饮食",
        "⟨CYP⟩2C19",
        "监测⟨血压⟩3.不适随诊",
        "监测⟨心率⟩3.2周后复诊",
        "⟨胃镜⟩：1.胃炎",
        "⟨血常规⟩+⟨CRP⟩",
        "⟨血糖⟩、肌酐88umol/L",
        "⟨血糖⟩升高5年",
        "监测⟨血糖⟩3个月",
        "监测⟨血糖⟩4次/日",
        "⟨白细胞⟩5.1*10。",
        "⟨血压⟩升高10mmHg",
        "未见⟨血压⟩升高",
        "⟨体重⟩下降5kg",
        "⟨血压⟩180/？mmHg",
        "⟨CA⟩125，",
        "⟨HPV⟩52（+）",
        "Maveri⟨ck⟩3.5mm",
        "‹肿物距皮›约0.5cm",
        "⟨T⟩12椎体",
        "⟨AST⟩/⟨ALT⟩：0.8",
        "⟨HPV⟩16阳性",
        "⟨C⟩4/5椎间盘",
        "⟨血红蛋白⟩\t\t115-150\tg/L",
        "若空腹⟨血糖⟩3.9mmol/L及时就诊",
        "⟨体温⟩＞38.5℃时服药",
        "予⟨白蛋白⟩10g",
        "出院医嘱：⟨LDL-C⟩＜1.8mmol/L，⟨心率⟩控制在55-60次/分，保持⟨血压⟩130/80mmHg",
        "‹结节›，前片直径约1.2cm",
        "TBIL/⟨DBIL⟩ 45/30umol/L",
        "三次⟨血糖⟩分别为5.6、10.2、8.8mmol/L",
        "‹肿物›距肛缘5cm",
        "‹狭窄›，3.0×18mm药物支架",
        "见‹溃疡›，距门齿30cm",
        "见‹结节›，子宫内膜厚0.8cm",
        "见‹结节›。大小约2cm",
        "见‹结节›，纵隔见小淋巴结，短径约0.6cm",
        "未见‹结节›，直径3mm",
        "额部‹血肿›，瞳孔等大，直径3mm",
        "子宫无‹占位›，大小5×4cm",
        "未见大于1cm的‹结节›",
        "‹积液›，血糖5mmol/L",
    ],
)
def test_gives_no_wrong_value(marked):
    assert not any(values(marked))


@pytest.mark.parametrize(
    ("marked", "texts"),
    [
        ("⟨T⟩37C⟨P⟩80次/分⟨R⟩18次/分", ["37C", "80次/分", "18次/分"]),
        ("⟨钾⟩、⟨钠⟩135mmol/L", [None, "135mmol/L"]),
        ("⟨HBsAg⟩、⟨抗HCV⟩及⟨抗HIV⟩均阴性", ["阴性"] * 3),
        ("⟨T⟩37℃/⟨P⟩80次/分/⟨R⟩18次/分", ["37℃", "80次/分", "18次/分"]),
        ("⟨ALT⟩/⟨AST⟩ 35/40U/L", ["35", "40U/L"]),
        ("⟨血压⟩和⟨心率⟩分别为90/60mmHg、120次/分", ["90/60mmHg", "120次/分"]),
        ("⟨肌酐⟩（⟨Cr⟩）156umol/L↑", ["156umol/L↑"] * 2),
        ("⟨糖化⟨血红蛋白⟩⟩7%", ["7%", None]),
        ("〖[肝]‹囊肿›〗，直径2cm", ["2cm", None, "2cm"]),
        ("见‹肿块›，边缘见‹毛刺›，大小3cm，另见‹结节›，直径1cm", ["3cm", None, "1cm"]),
        ("见‹肿块›，其内见‹坏死区›，范围约1cm", [None, "1cm"]),
        ("见‹结节›，可见约3cm‹包块›", [None, "3cm"]),
    ],
)
def test_each_value_goes_to_its_own_finding(marked, texts):
    assert [value and value["text"] for value in values(marked)] == texts


def test_a_list_shares_its_last_unit():
    found = values("⟨钠⟩、⟨钾⟩分别为130、3.2mmol/L")
    assert [(value["numbers"], value["unit"]) for value in found] == [([130], "mmol/L"), ([3.2], "mmol/L")]


def test_offsets_count_in_the_callers_text():
    note = "😀查⟨血糖⟩7.2mmol/L"
    value = tag("前一份", note, fields=("value",))[1][0]["value"]
    assert (value["start"], value["end"]) == (4, 13)


def test_no_rule_reads_into_the_next_note():
    notes = ["⟨血糖⟩", "7.2mmol/L，见‹结节›", "2cm，见‹结节›约2c", "m，目标", "⟨血糖⟩7.2", "mmol/L见3cm", "‹结节›"]
    assert tag(*notes, fields=("value",)) == [tag(note, fields=("value",))[0] for note in notes]


def test_table_cells():
    findings = tag("⟨BP⟩150/90mmHg↑，⟨BP⟩140-150/90mmHg，⟨尿糖⟩阴性，⟨CRP⟩＜5，⟨T⟩39℃以上", fields=("value",))[0]
    assert [table_cells([FIELDS["value"]], finding) for finding in findings] == [
        ["150/90mmHg↑", None, 150, 90, "mmHg", "high"],
        ["140-150/90mmHg", None, 140, None, "mmHg", None],
        ["阴性", None, None, None, None, "negative"],
        ["＜5", "<", 5, None, None, None],
        ["39℃以上", "≥", 39, None, "℃", None],
    ]


def test_a_user_adds_words_and_units(tmp_path):
    cues = tmp_path / "cues.toml"
    cues.write_text('[value]\nlinks = ["录得"]\n[units]\n"Ncu" = ["國家單位"]\n', encoding="utf-8")
    assert values("⟨抗体⟩录得3国家单位/ml", cues=cues)[0]["unit"] == "Ncu/mL"


@pytest.mark.parametrize("content", ['[value]\nlynx = ["a"]', '[units]\nmg = "a"', '[units]\n"" = ["a"]'])
def test_a_bad_file_is_named(tmp_path, content):
    cues = tmp_path / "cues.toml"
    cues.write_text(content, encoding="utf-8")
    with pytest.raises(CnerError, match=r"cues\.toml"):
        values("⟨血糖⟩", cues=cues)
