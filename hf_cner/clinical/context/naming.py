"""A finding's name as a clinician says it: 腹痛 for the 痛 of 腹痛, and 肝结节 for 肝内见一结节."""

import re

import numpy as np

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.context.site import site_finder
from hf_cner.data.fields import Column, Field
from hf_cner.model.folding import CAPITALS, FOLD, to_text

_LINE_BREAK = re.compile(r" *\n[ \n]*")
_NEAR = 24  # characters from a lesion to its change

# What a name is wrong without, though spans often leave it out.
_REST_OF_SITE = re.compile("(听诊)?区|旁|周围")  # 瓣膜区杂音
_SWOLLEN, _NODES = ("肿大", "增大"), ("淋巴结", "的淋巴结")  # 纵隔未见肿大淋巴结 is not 纵隔肿大
_CHANGES = ("增大", "缩小", "增多", "减少")  # 肝结节较前增大 is not 肝增大
_CHANGED = re.compile("(结节|肿块|肿物|包块|病灶|病变|占位|囊肿|积液|淋巴结)[^、,;。及伴并]*$")


def _fold_but_case() -> np.ndarray:
    table = FOLD.copy()
    for code in CAPITALS:
        table[code] = ord(chr(FOLD[code]).upper())
    return table


_FOLD_BUT_CASE = _fold_but_case()


class NameRules(Annotator):
    fields = (Field("name", str, (Column("name", "string", "名称"),)),)

    def __init__(self, settings: Settings) -> None:
        self._find_sites = site_finder(settings.cues)

    def __call__(self, reading: Reading) -> Columns:
        text = to_text(_FOLD_BUT_CASE.take(reading.batch.written))
        starts, ends = reading.spans.starts.tolist(), reading.spans.ends.tolist()
        words = [text[start:end] for start, end in zip(starts, ends, strict=True)]
        if "\n" in text:
            words = [_LINE_BREAK.sub("", word) if "\n" in word else word for word in words]

        names, previous = words.copy(), -1
        # From the last site of each finding to its first, so that each goes in front.
        for span, part in reversed(reading.shared(self._find_sites)):
            is_of_nodes = words[span] in _SWOLLEN and text.startswith(_NODES, ends[span])
            if is_of_nodes and span != previous and not words[part].endswith(_NODES):
                names[span] = "淋巴结" + names[span]
            elif words[span] in _CHANGES and span != previous:
                lesion = _CHANGED.search(text, max(ends[part], starts[span] - _NEAR), starts[span])
                names[span] = (lesion[1] if lesion else "") + names[span]
            if starts[part] < starts[span] < ends[part]:  # the finding holds the end of its body part
                names[span] = text[starts[part] : starts[span]].replace("\n", "") + names[span]
            elif words[part] not in names[span]:
                rest = _REST_OF_SITE.match(text, ends[part], starts[span])
                names[span] = words[part] + (rest[0] if rest else "") + ("、" if span == previous else "") + names[span]
            previous = span
        return {"name": names}
