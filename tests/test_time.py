import datetime
import random

import pytest
from marked_notes import annotate, tag, unmark


def times(marked, **settings):
    return [found["time"] for found in tag(marked, fields=("time",), **settings)[0]]


@pytest.mark.parametrize(
    ("written", "date", "days"),
    [
        ("2019年", "2019", None),
        ("2019年3月", "2019-03", None),
        ("２０１９年３月５日", "2019-03-05", None),
        ("二〇一九年十二月二十三日", "2019-12-23", None),
        ("2019.3", "2019-03", None),
        ("20190305", "2019-03-05", None),
        ("2019--03--05", "2019-03-05", None),
        ("2019-02-30", None, None),
        ("3月5日", None, None),
        ("去年3月", None, None),
        ("3天前", None, 3),
        ("3月前", None, 90),
        ("10余年前", None, 3650),
        ("1年半前", None, 547.5),
        ("1年3个月前", None, 455),
        ("半个多月前", None, 15),
        ("一个半月前", None, 45),
        ("二十多天前", None, 20),
        ("兩週前", None, 14),
        ("2+月前", None, 60),
        ("入院前6小时", None, 0.25),
        ("近3天来", None, 3),
        ("2d前", None, 2),
        ("3W前", None, 21),
        ("昨晚", None, 1),
        ("数月前", None, None),
        ("2-3天前", None, None),
    ],
)
def test_spellings(written, date, days):
    end = 2 + len(written)
    assert times(f"患者{written}出现{{发热}}") == [
        {"start": 2, "end": end, "text": written, "date": date, "days": days}
    ]


def test_dates_against_the_calendar():
    shapes = ["{0.year}年{0.month}月{0.day}日", "{0.year}.{0.month}.{0.day}", "{0:%Y/%m/%d}", "{0:%Y-%m-%d}"]
    shapes += ["{0:%Y-%m-%d}11：48", "{0:%Y-%m-%d} 9:05", "{0:%Y-%m-%d}24小时", "{0:%Y%m%d}"]
    chance = random.Random(0)
    days = [datetime.date(1980, 1, 1) + datetime.timedelta(chance.randrange(17_000)) for _ in range(400)]
    notes = [chance.choice(shapes).format(day) + "查⟪心电图⟫" for day in days]
    assert [found["time"]["date"] for [found] in tag(*notes, fields=("time",))] == [day.isoformat() for day in days]


def test_a_day_that_cannot_be_told_from_its_clock_is_left_out():
    assert times("2024-1-112:30查⟪CT⟫")[0]["date"] == "2024-01"


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        # A duration belongs to the complaints before it.
        ("{咳嗽}、{咳痰}10余年，加重伴{发热}半月", "10余年 10余年 半月"),
        ("{咳嗽}3天{发热}1天", "3天 1天"),
        ("[腹]<痛>，{腹泻}近2周", "2周 2周 2周"),
        ("{发热}2d伴{咳嗽}1w，〖COPD〗10y", "2d 1w 10y"),
        ("2019年因“{腹痛}3年，加重2天”入院，查⟪CT⟫", "3年 2019年"),
        ("2019年行⟦胃切除术⟧，第4d组见〖转移〗", "2019年 2019年"),
        ("{发热}3天来诊", "3天"),
        ("{发热}3天后出现{皮疹}", "3天 -"),
        ("口服«头孢»后出现{皮疹}2天", "- 2天"),
        ("“〖高血压〗”病史20年，口服«氨氯地平»", "20年 -"),
        ("有10年〖糖尿病〗史", "10年"),
        ("发现⟨血压⟩升高5年", "5年"),
        ("〖[半月板]损伤〗3年", "3年 3年"),
        # A time leads the findings after it.
        ("3天前出现{发热}，无{咳嗽}，1天前出现{皮疹}", "3天前 3天前 1天前"),
        ("2月前就诊，查⟪CT⟫示‹结节›；‹积液›", "2月前 2月前 2月前"),
        ("3天前出现{发热}。伴{咳嗽}。〖高血压〗。", "3天前 3天前 -"),
        ("3天前出现{发热}，现{咳嗽}", "3天前 -"),
        ("3天前出现{发热}\n查体：‹啰音›", "3天前 -"),
        ("3天前出现{发热}。\r\n无{咳嗽}", "3天前 3天前"),  # as without the line break, which may be a wrap
        ("2月前查⟪CT⟫示‹结节›。\n近来{咳嗽}", "2月前 2月前 -"),
        ("3天前出现{发热}，门诊以〖肺炎〗收入院", "3天前 -"),
        ("2010年行⟦阑尾切除术⟧；〖高血压〗", "2010年 -"),
        ("2010年行⟦阑尾切除术⟧，有〖高血压〗病史", "2010年 -"),
        ("2019年因“{腹痛}3天”入院，查⟪CT⟫。⟪超声⟫：‹结石›。好转出院。⟪胃镜⟫", "3天 2019年 2019年 2019年 -"),
        ("2019-3-5查⟪CT⟫：1.‹结节›。2.‹积液›。⟪超声⟫：‹结石›", "2019-3-5 2019-3-5 2019-3-5 - -"),
        ("2019-3-5行⟦胃切除术⟧，术后3天出现{发热}", "2019-3-5 -"),
        ("3天前出现{胸痛}，持续10分钟，伴{大汗}", "3天前 3天前"),
        ("2016.1.2、2016.2.3予«顺铂»", "2016.1.2"),
        ("⟪[胸部]CT⟫（外院，2019-03-05）示‹结节›", "2019-03-05 2019-03-05 2019-03-05"),
        ("⟨血常规⟩（20190305）：⟨白细胞⟩正常；⟪超声⟫：‹结石›", "20190305 20190305 - -"),
        ("1月前出现{腹痛}。在外院查⟪胃镜⟫示〖胃炎〗。局部‹糜烂›。现{腹胀}", "1月前 1月前 1月前 1月前 -"),
        ("3天前{头晕}，2-3分钟后{呕吐}", "3天前 3天前"),
        ("无{畏寒} {发热} {咳嗽}2天", "- - 2天"),
        ("今日术后第3天，无{发热}", "今日"),
        ("⟦阑尾切除术⟧（2010年）、〖胃炎〗", "2010年 -"),
    ],
)
def test_whose_time_it_is(marked, expected):
    assert " ".join(time["text"] if time else "-" for time in times(marked)) == expected


@pytest.mark.parametrize(
    "marked",
    [
        "1950年3月出生，患〖高血压〗",
        "出生日期：1950-03-05 诊断〖高血压〗",
        "末次月经2019-03-05，无{腹痛}",
        "«阿司匹林»每日3次，«氯吡格雷»1天1次，«美托洛尔»一日两次",
        "«卡培他滨»连用14天，休息7天，«顺铂»每3周，«紫杉醇»3周期",
        "«头孢»q8h",
        "{腹泻}1天3次",
        "患儿3月龄，{发热}",
        "{停经}39周，〖妊娠〗39+2周，孕20周出现{水肿}",
        "⟨出血时间⟩3分钟，⟨血糖⟩餐后2小时，⟨24小时尿蛋白⟩",
        "⟨BNP⟩2019.5升高，⟨尿量⟩2000-3000ml，⟨CA199⟩ 2010.5U/ml，{乏力}",
        "病理号20190305示〖腺癌〗",
        "‹结节›较前（2016-8-29）增大，‹积液›",
        "‹结节›T2W，⟪CT⟫ 3D，⟦射频消融⟧30W，{停经}39w",
        "原片2016-03-09所示‹结节›",
        "2周后复查⟪CT⟫",
        "无{咳嗽}，吸烟20年",
    ],
)
def test_numbers_that_are_no_time(marked):
    assert set(map(str, times(marked))) == {"None"}


def test_offsets_are_the_callers_and_no_time_passes_to_the_next_note():
    notes = [unmark(note) for note in ("{咳嗽}", "3天前", "{发热}", "😀 {头晕}２周")]
    found = [[finding["time"] for finding in findings] for findings in annotate(notes, fields=("time",))]
    assert found == [[None], [], [None], [{"start": 4, "end": 6, "text": "２周", "date": None, "days": 14}]]


def test_a_user_adds_words(tmp_path):
    path = tmp_path / "cues.toml"
    path.write_text('[time_units]\n"周" = ["weeks"]\n[reach]\nends = ["转科后"]', encoding="utf-8")
    assert [time and time["days"] for time in times("2weeks前{发热}，转科后{咳嗽}", cues=path)] == [14, None]


@pytest.mark.parametrize(
    "piece", ["1", "一", "2019-3-5{痛}", "{痛}3天", "既往{痛}本次", "{痛}史", "停«药»", "查体：{痛}", "\n"]
)
def test_a_long_repetitive_note_is_read_to_its_end(piece):
    [findings] = tag("3天前" + piece * 5000 + "。主诉：{咳嗽}2周", fields=("section", "time", "historical"))
    assert (findings[-1]["section"], findings[-1]["time"]["days"], findings[-1]["historical"]) == ("主诉", 14, False)
