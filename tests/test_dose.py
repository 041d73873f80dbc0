"""Doses, on model-written orders."""

import pytest
from marked_notes import tag


def doses(marked, **settings):
    return [found["dose"] and tuple(found["dose"].values()) for found in tag(marked, fields=("dose",), **settings)[0]]


@pytest.mark.parametrize(
    ("order", "dose"),
    [
        ("5mg qd", (5, "mg", None, "qd", 1)),
        ("５ＭＧ　ＢＩＤ　ＰＯ", (5, "mg", "口服", "bid", 2)),
        ("5mg/片，每次2片，每天3次", (10, "mg", None, "tid", 3)),
        ("片（某厂），0.1g/片，用法：每日1次，每次3片", (0.3, "g", None, "qd", 1)),
        ("（25mg/片）一天两次，一次一片半", (37.5, "mg", None, "bid", 2)),
        ("每片：40mg，每次四分之一片，隔天1次", (10, "mg", None, "qod", 0.5)),
        ("每次半片", (0.5, "片", None, None, None)),
        ("0.5g，每次2粒，3次/日", (1, "g", None, "tid", 3)),
        ("每次量：1.2g，1次4粒，日三次", (1.2, "g", None, "tid", 3)),
        ("50mg（2片）qn", (50, "mg", None, "qn", 1)),
        ("20mg×7片 每次1片 每晚1次", (20, "mg", None, "qn", 1)),
        ("100ml/瓶，每次2喷", (2, "喷", None, None, None)),
        ("80mg/5mg 1片 qd", (1, "片", None, "qd", 1)),
        ("75mg/支，每2周1次皮下注射", (None, None, "皮下注射", "q2w", 0.07142857)),
        ("130mg/m2 d1 ivgtt", (130, "mg/m2", "静脉滴注", None, None)),
        ("1250MGPOBIDD1-14", (1250, "mg", "口服", "bid", 2)),
        ("30mg静滴d1-3 q3w", (30, "mg", "静脉滴注", "q3w", None)),
        ("1片，早晚各一次", (1, "片", None, "bid", 2)),
        ("早12u，晚8u", (None, None, None, "bid", 2)),
        ("每天早晚各1片", (1, "片", None, "bid", 2)),
        ("25mg片，每次半片", (12.5, "mg", None, None, None)),
        ("70mg/周", (70, "mg", None, "qw", 0.14285714)),
        ("1,000mg bid", (1000, "mg", None, "bid", 2)),
        ("三餐前6U", (6, "U", None, "tid", 3)),
        ("10mg/片，每天睡前1片", (10, "mg", None, "qn", 1)),
        ("1g q8h", (1, "g", None, "q8h", 3)),
        ("2.0 静滴 每12小时一次", (2, None, "静脉滴注", "q12h", 2)),
        ("80万单位肌注", (800_000, "U", "肌内注射", None, None)),
        ("每日1.5g，分3次口服", (0.5, "g", "口服", "tid", 3)),
        ("30mg/d", (30, "mg/d", None, None, None)),
        ("每日1片", (1, "片", None, "qd", 1)),
        ("1-2片，每天2-3次", (None, None, None, "2-3/d", None)),
        ("1片 q6h 必要时", (1, "片", None, "prn", None)),
        ("每次2粒，每周一、四口服", (2, "粒", "口服", "biw", 0.28571429)),
        ("5mg qd改为10mg bid", (10, "mg", None, "bid", 2)),
        ("5mg po qd，现加量至10mg", (10, "mg", "口服", "qd", 1)),
        ("5mg/片，每次1片，今改为2片", (10, "mg", None, None, None)),
        ("逐渐加量至100mg qd", (100, "mg", None, "qd", 1)),
        ("12.5mg bid起始，逐渐加量至47.5mg qd 口服", (None, None, "口服", None, None)),
        ("40mg qd，2周后减至30mg", (None, None, None, "qd", 1)),
        ("首剂8mg/kg，之后6mg/kg q3w", (None, None, None, "q3w", 0.04761905)),
        *((f"{span} tid", (None, None, None, "tid", 3)) for span in ("1到2片", "半片至1片", "5mg或10mg", "一至两袋")),
        ("60mg每半年皮下注射1次", (60, "mg", "皮下注射", "q6mo", 0.00555556)),
        ("20mg，每半年复查", (20, "mg", None, None, None)),
        ("5mg，每天1次（一周后可加至每天3次）2.复查", (5, "mg", None, "qd", 1)),
        ("60mg/(kg·d)，分3次口服", (20, "mg/kg", "口服", "tid", 3)),
        ("5ug/(kg.min)泵入", (5, "μg/kg/min", "泵入", None, None)),
        ("75mg/m2（120mg）d1", (120, "mg", None, None, None)),
        ("每次2片（50mg）", (50, "mg", None, None, None)),
        ("1g溶于250ml生理盐水快速静滴，8小时一次", (1, "g", "静脉滴注", "q8h", 3)),
        ("8-6-6U三餐前", (None, None, None, "tid", 3)),
        ("早16U、晚12U皮下注射", (None, None, "皮下注射", "bid", 2)),
        ("3mg与4.5mg交替 qd", (None, None, None, "qd", 1)),
        ("由40mg减至20mg qd", (20, "mg", None, "qd", 1)),
        ("30mg，每2周减5mg", (30, "mg", None, None, None)),
        ("5mg、中药", (5, "mg", None, None, None)),
        ("1又1/4片", (1.25, "片", None, None, None)),
        ("5ml 每次1滴 点左眼", (1, "滴", "滴眼", None, None)),
        ("0.25g×24粒×2盒 用法：0.5g tid", (0.5, "g", None, "tid", 3)),
        ("规格：0.5g 数量：10片 每次2片", (1, "g", None, None, None)),
        ("\t10mg\t20mg\tbid", (20, "mg", None, "bid", 2)),
        ("5mg 14片 qd", (None, None, None, "qd", 1)),
        ("25mg×20片（12.5mg bid）", (12.5, "mg", None, "bid", 2)),
        ("3mg，每周一次复查INR", (3, "mg", None, None, None)),
        ("5mg，每周一次，复查血常规", (5, "mg", None, "qw", 0.14285714)),
        ("每次1片，每天1次监测血压", (1, "片", None, "qd", 1)),
        ("5mg 每周四服", (5, "mg", None, "qw", 0.14285714)),
        ("2# po. qd", (2, "片", "口服", "qd", 1)),
        ("1gtt od tid", (1, "滴", None, "tid", 3)),
        ("8u-6u-6u 三餐前", (None, None, None, "tid", 3)),
        ("1片-2片 qd", (None, None, None, "qd", 1)),
        ("10mg 15滴/分静滴", (10, "mg", "静脉滴注", None, None)),
        ("50mg+NS至50ml 以3ml/h泵入", (50, "mg", "泵入", None, None)),
        ("20ml/h泵入", (20, "mL/h", "泵入", None, None)),
        ("0.5mg 胸痛时舌下含服。", (0.5, "mg", "舌下含服", "prn", None)),
        ("，每天4次测血糖", None),
        ("20mg×7片", None),
        ("5ml:15mg", None),
        ("（Imipramine）", None),
        ("，必要时输血", None),
        ("治疗3天", None),
        ("35g/L", None),
        ("15ug/ml", None),
        ("，晚上出现头晕", None),
        ("，静滴抗生素", None),
        ("imaging", None),
        ("。5mg", None),
    ],
)
def test_reads_an_order(order, dose):
    assert doses("«某药»" + order) == [dose]


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("«甲»、«乙»5mg", [None, (5, "mg", None, None, None)]),
        ("«甲»（«乙»）5mg", [(5, "mg", None, None, None)] * 2),
        ("«甲»每天1次«乙»每天2次", [(None, None, None, "qd", 1), (None, None, None, "bid", 2)]),
        ("«甲»2g+0.9%«氯化钠»100ml静滴qd", [(2, "g", "静脉滴注", "qd", 1), (100, "mL", "静脉滴注", "qd", 1)]),
        ("«甲»2g加入«0.9%氯化钠»100ml静滴", [(2, "g", "静脉滴注", None, None), (100, "mL", "静脉滴注", None, None)]),
        ("«甲»5g，«乙»、«丙»各10g", [(5, "g", None, None, None), *[(10, "g", None, None, None)] * 2]),
        ("«甲»5mg，胸痛时含服«乙»", [(5, "mg", None, None, None), (None, None, "舌下含服", None, None)]),
        ("予20mg«甲»静推", [(20, "mg", "静脉注射", None, None)]),
        ("每晚皮下注射«甲»10U", [(10, "U", "皮下注射", "qn", 1)]),
        ("«维生素B»1片10mg/片，每次2片", [(20, "mg", None, None, None)]),
    ],
)
def test_each_order_goes_to_its_own_drug(marked, expected):
    assert doses(marked) == expected


@pytest.mark.parametrize(
    ("marked", "routes"),
    [
        ("口服“«甲»5mg qd、«乙»及«丙»”", ["口服"] * 3),
        ("口服«甲»，静滴«乙»、«丙»", ["口服", "静脉滴注", "静脉滴注"]),
        ("«甲»5mg静滴«乙»5mg", ["静脉滴注", None]),
        ("口服«甲»无效，改用«乙»", ["口服", None]),
        ("口服«甲»。«乙»", ["口服", None]),
        ("口服«甲»、«胰岛素»", ["口服", None]),
        ("口服药物治疗：1.«甲»1片；2.«乙»外用；3.«丙»1片", ["口服", "外用", "口服"]),
    ],
)
def test_a_route_covers_the_list_after_it(marked, routes):
    assert [dose and dose[2] for dose in doses(marked)] == routes


def test_no_rule_reads_into_the_next_note():
    notes = ["口服«甲»", "«乙»", "5mg，口服", "«丙»5", "mg"]
    assert tag(*notes, fields=("dose",)) == [tag(note, fields=("dose",))[0] for note in notes]


def test_findings_share_no_dose():
    first, second = tag("«甲»5mg，«乙»5mg", fields=("dose",))[0]
    assert first["dose"] == second["dose"]
    assert first["dose"] is not second["dose"]


def test_a_user_adds_routes_and_units(tmp_path):
    cues = tmp_path / "cues.toml"
    cues.write_text('[routes]\n"熏洗" = ["坐浴"]\n[dose_counts]\n"勺" = []\n', encoding="utf-8")
    assert doses("«某药»半勺坐浴", cues=cues) == [(0.5, "勺", "熏洗", None, None)]
