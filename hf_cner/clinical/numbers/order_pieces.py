"""The pattern for one piece of a drug order, and the usual spellings of what its groups hold."""

import re

from hf_cner.clinical.numerals import ARABIC
from hf_cner.clinical.word_lists import WordLists, any_of

# What a quantity is for.
EACH, DAY, PACK = "each", "day", "pack"
ASIDE = "aside"  # the same dose again, in brackets: 50mg（2片）
ITEM = "item"  # a strength that does not say of what: 规格0.5g
BASES = {"次": EACH, "d": DAY, "天": DAY, "日": DAY, "盒": PACK}

PERIODS = {"h": "h", "hr": "h", "小时": "h", "d": "d", "天": "d", "日": "d", "w": "w", "周": "w", "星期": "w"}
PERIODS |= {"月": "mo", "个月": "mo", "年": "y"}
RATES = {"m2": "m2", "m²": "m2", "㎡": "m2", "m^2": "m2", "kg": "kg", "h": "h", "小时": "h", "min": "min"}
RATES |= {"平方米": "m2", "公斤": "kg", "千克": "kg", "分": "min", "分钟": "min"}
RATE = re.compile(any_of(RATES))

_FEW = r"(?:\d{1,2}+|[一二两三四五六七八九十]{1,3}+)"
_TIMES = rf"{_FEW}(?:[-~至到]{_FEW})?"
_PERIOD = any_of(PERIODS)
_FRACTION = "[1-3]/[2-48]|[二三四八]分之[一二三]"
_OR = "(?:[-~—–至到或]|--| [-~] )"
_NUMBER = (
    rf"(?:(?:[1-4一二]又)?(?:{_FRACTION})|[1-9],\d00|[一二两三四五六七八九十百千]{{1,6}}+|半|{ARABIC})"
    rf"(?:{_OR}(?:{ARABIC}|[一二两三四五六])){{0,3}}"  # also 1-2, and insulin's 8-6-6
)
_CHANGE = "(?:[加增减]量|增加|减少|[加增减改]|[上下]调|调整|滴定)[至为到]"
_LATER = rf"(?:{_FEW}个?[天日周月]|[之以随此然其])?后|继[以之而予]|维持剂?量|逐[渐步]|渐|第{_FEW}[天日周]起?|次日起?"


def piece_pattern(words: WordLists) -> re.Pattern[str]:
    """One piece of an order. The outermost group that matches says which kind, and the first that can match wins."""
    unit, count = any_of(words.spellings("dose_units")), any_of(words.spellings("dose_counts"))
    route, frequency = any_of(words.spellings("routes")), any_of(words.spellings("frequencies"))
    moment = any_of(words.spellings("moments"))
    diluent, filler = any_of(words.tables["dose"]["diluents"]), any_of(words.tables["dose"]["fillers"])
    before_dose = rf"(?=[ :]?(?:每[次日天晚])?[\d.半一两二三四]{{1,6}}+[ ]?(?:{count}|{unit})(?!/l))"
    pattern = rf"""[ ,:“”"')]{{0,6}}+(?:
        # 3次/日, 2/日
        (?P<slashed>(?P<times>{_TIMES})[ ]?(?:次[ ]?[/每]|/)[ ]?(?P<every>{_FEW})?(?P<period>{_PERIOD}|[早午晚]))
        # 每日3次, 每2周口服1次, 日二次
        |(?P<spelt>(?:每|(?=[一1]?[天日周]))(?P<every2>{_TIMES})?[ ]?(?P<period2>{_PERIOD})
            (?P<verb>[^\d\W一二两三四五六每早晚睡]{{0,4}}?)[ ]?(?P<times2>{_TIMES})[ ]?次)
        # q8h, 每12小时, 8小时一次, but not 每2周减1片
        |(?P<interval>(?:[每q]|(?=\d\d?(?:小时|周)[一1]次))(?P<every3>{_TIMES})[ ]?(?P<period3>{_PERIOD})
            (?![左右,可再]{{0,3}}[减加增递调复查测监随]))
        |(?P<weekdays>每周[一二三四五六日](?:[、,]?周?[一二三四五六日]){{0,6}}+(?![-~次天至到针]|{count}))
        |(?P<split>分(?P<times3>{_FEW})次)
        # These four say what the next quantity is for. The 1次 of 1次3.复查 does not.
        |(?P<each>每次量?|[一1]次(?=[ :]?[\d一二两三四五六半])(?!\d\d?[.、]\D))
        |(?P<holds>每(?P<holder>{count})含?)
        |(?P<item>规格)
        |(?P<daily>[每一1][天日]|日剂量)
        # 8u-6u-6u, 1片-2片
        |(?P<varies>(?:{ARABIC}|[半一两])(?:{count}|{unit})(?:{_OR}(?:{ARABIC}|[一两二三])(?:{count}|{unit})){{1,3}}
            (?:/次)?)
        # 5mg/片, 1片半, 130mg/m2, 5mg/(kg·d), ×7片, but not 35g/L
        |(?P<quantity>(?:(?P<by>[×x*][ ]?)|(?P<total>数量[ :]{{0,2}}|共))?(?P<number>{_NUMBER})(?P<myriad>万)?[ ]?
            (?:(?P<count>{count})(?P<half>半)?|(?P<unit>(?>{unit})))
            (?P<rate>(?:(?:/\(?|每(?=公斤|千克|平方米)){RATE.pattern}(?:[/·•.*]{RATE.pattern})?+)?+)
            (?:(?:[ ]?/[ ]?|[·•]|(?<=kg|m2)[.*]|(?<=g)(?=[片粒][ ,每]))
                (?P<basis>{count}|{any_of(BASES)})|/(?=[早中晚]))?+
            (?![ ]?/[ ]?(?!w\b)[a-z\d(]|[·•]|:{ARABIC}[mμu]?g))
        # Of no use: 80mg/5mg, 5ml:15mg, 0.05/片
        |{ARABIC}[a-zμ]{{0,2}}[/:](?:{ARABIC}[ ]?{unit}(?:/{count})?|{count})
        # Nor are the 0.9% of 0.9% 500ml, 2盒, and the first half of 由40mg减至20mg
        |{ARABIC}%(?=[ ]?\d)|[×x*]?[ ]?\d\d?[盒板]|[由从][^,。;\n]{{1,16}}?(?:[减加增调改][量整少加]?|[上下]调)[至为到]
        # What stands between two doses: 现加至 replaces the first, and 2周后加至 or 之后 only follows it
        |(?P<replaced>(?:(?:现|目前|今日?|已)已?(?:逐[渐步]|渐)?|自行)?(?:剂量)?{_CHANGE}{before_dose})
        |(?P<step>(?:{_LATER}){{1,2}}(?:{_CHANGE}|予|以)?{before_dose})
        |(?P<alternates>[与和、][^,。;\n]{{2,10}}?交替)
        |(?P<frequency>{frequency})
        |(?P<route>(?!口服[液溶]|ivd\d){route}|iv)
        |(?P<moment>、?每?(?P<when>{moment})[前后时]?|\d\d?(?::[03]0|点))
        # d1-14, ×7天, 46h
        |(?P<days>[d第]\d\d?(?:[-~,、]d?\d\d?(?![\d.]|[ ]?m?g))*+(?!\d)[天日]?|(?:[×x*]|连用?)[ ]?\d\d?[ ]?[天日d])
        |\d\d?(?:h|小时)
        # The 2.0 of 2.0 bid
        |(?P<bare>\d\d?\.\d{{1,3}}(?=[ ,]?(?:[qbtpi][a-z\d]|d\d|静|口服|每)))
        # +0.9%氯化钠100ml, 溶于100ml生理盐水
        |(?P<diluent>(?:\+|加入?|溶于|入)[ ]?(?P<volume>\d{{1,4}}[ ]?(?:ml|毫升)[ ]?)?
            (?:[\d.]{{1,3}}%)?[ ]?{diluent}(?:注射液|溶液)?
            (?(volume)|(?:稀释|配)?[ 至]?\d{{1,4}}[ ]?(?:ml|毫升))[中内]?)
        |(?<=[早午晚前])、(?=\d)  # 12u 1/早、10u 1/午
        |\([a-z]{{7,}}\)  # an English name, whose letters may spell a route
        |(?<=[a-z])\.(?=[ ]?[a-z])  # po. qd
        |(?P<opening>\()
        |(?P<once>[一1]次)
        # 失眠时服, if no other drug follows
        |(?P<occasion>[^\W\da-z]{{2,6}}(?<![同餐饭腹小院起])时(?=(?:服用?|{route})[,。;)\n]))
        |{filler}(?![\d.]{{0,6}}%)
    )"""
    return re.compile(pattern, re.VERBOSE)
