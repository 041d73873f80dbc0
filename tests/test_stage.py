"""Stages, on model-written sentences."""

import pytest
from marked_notes import tag


@pytest.mark.parametrize(
    ("marked", "stages"),
    [
        ("〖胃癌〗（pT3N1M0）", ["pT3N1M0"]),
        ("〖胃癌〗术后（ⅢA期，ypT4a N2 M0）", ["ypT4a N2 M0"]),
        ("〖胃癌（ｐＴ３Ｎ１Ｍ０）术后〗", ["ｐＴ３Ｎ１Ｍ０"]),
        ("〖直肠腺癌〗，侵及全层，淋巴结见〖癌转移〗，分期T3N1M0", ["T3N1M0", None]),
        ("〖直肠腺癌〗，切缘阴性。病理分期：pT2N0", ["pT2N0"]),
        ("〖直肠癌〗，另见〖管状腺瘤〗。未见〖癌〗。Ki-67（+）。pT2N0M0", ["pT2N0M0", None, None]),
        ("〖肺癌〗、〖胃癌〗T2N0M0", [None, "T2N0M0"]),
        ("〖肺癌〗、〖糖尿病〗。其父T2N0M0", [None, None]),
        ("cT2N0M0期〖肺癌〗", ["cT2N0M0"]),
        ("〖膀胱癌〗（pTa）", ["pTa"]),
        ("〖前列腺癌〗，Gleason评分4+3=7分", ["Gleason评分4+3=7分"]),
        ("〖宫颈癌〗IB1期", ["IB1期"]),
        ("诊断为Ⅳ期〖肺癌〗", ["Ⅳ期"]),
        ("〖肺癌〗晚期", ["晚期"]),
        ("〖腺癌II-III级〗", ["II-III级"]),
        ("1.〖高血压〗病3级（很高危）2.〖2型糖尿病〗", ["3级", None]),
        ("〖高血壓〗（2級 高危）", ["2級"]),
        ("〖高血压〗3级〖冠心病〗", ["3级", None]),
        ("〖冠心病〗，〖二度房室传导阻滞〗", [None, "二度"]),
        ("〖冠心病〗，3级〖高血压〗", [None, "3级"]),
        ("〖心力衰竭〗 心功能Ⅲ级", ["Ⅲ级"]),
        ("〖心力衰竭〗（NYHA II级）", ["NYHA II级"]),
        ("〖肺炎〗 心功能Ⅲ级", [None]),
        ("〖肝硬化〗，Child-Pugh B级", ["Child-Pugh B级"]),
        ("〖慢性肾脏病〗（CKD3a期）", ["CKD3a期"]),
        ("〖CKD〗5期", ["5期"]),
        ("〖甲状腺结节〗，TI-RADS 4a类", ["TI-RADS 4a类"]),
        ("‹结节›，TI-RADS 3类，右叶‹结节›（C-TIRADS 4B）", ["TI-RADS 3类", "C-TIRADS 4B"]),
        ("〖囊肿〗，‹肿块›，内见‹钙化›，未见‹占位›，BI-RADS：4级", [None, "BI-RADS：4级", "BI-RADS：4级", None]),
        ("〖乳腺结节（BI-RADS 3级）〗", ["BI-RADS 3级"]),
        ("〖乳腺癌〗cT2N0M0，BI-RADS 6类", ["cT2N0M0"]),
        ("‹结节›。左乳BI-RADS 1类", [None]),
        ("〖肾囊肿〗Bosniak IIF级", ["Bosniak IIF级"]),
        ("〖膀胱癌〗TaN0M0", ["TaN0M0"]),
        ("〖骨髓瘤〗（IgG型，ISS III期）", ["ISS III期"]),
        ("〖烧伤〗深II度", ["深II度"]),
        ("〖肺癌〗化疗后III度〖骨髓抑制〗", [None, "III度"]),
        ("〖胃癌化疗2期〗", [None]),
        ("〖肺炎〗，一级护理", [None]),
        ("〖阑尾炎〗术后I期愈合", [None]),
        ("〖肺癌〗术后3期化疗", [None]),
        ("〖肺炎〗38.5度", [None]),
        ("〖早期复极综合征〗", [None]),
        ("‹杂音›3级", [None]),
    ],
)
def test_stage(marked, stages):
    assert [finding["stage"] for finding in tag(marked, fields=("stage",))[0]] == stages


def test_no_rule_reads_into_the_next_note():
    notes = ["〖胃癌〗", "T3N1M0", "〖胃癌〗", "IV期", "〖胃癌〗1", "2.", "〖3级高血压〗"]
    assert tag(*notes, fields=("stage",)) == [tag(note, fields=("stage",))[0] for note in notes]
