"""The drugs that a note says were stopped or replaced."""

import re
from collections.abc import Collection, Mapping

from hf_cner.clinical.timeline.passage_text import CLAUSE, SENTENCE, PassageText, Stretch
from hf_cner.clinical.word_lists import any_of

_LASTING = re.compile(
    "[约近已]?[0-9一二两三四五六七八九十半数]{1,3}[余多个]{0,2}[天日周月年](?:[余后]|$|[,。;)\n])"
)  # 停用1周


class StoppedDrugs:
    """Each rule is given the place of its word. `lists` are those of `[stopped_drugs]` in historical.toml."""

    def __init__(self, lists: Mapping[str, tuple[str, ...]], order_sections: Collection[str]) -> None:
        self._after, self._order_sections = lists["after"], order_sections
        self._replaces = re.compile(any_of(lists["replaces"]))
        self._unless = re.compile(any_of(lists["unless"]))

    def stopping(self, own: PassageText, start: int, end: int) -> Stretch | None:
        """停用华法林, and 口服华法林，已自行停药"""
        text = own.text
        if self._goes_on(own, start):
            return None
        stop = own.end_of(CLAUSE + ")", end)
        if replacing := self._replaces.search(text, end, stop):
            stop = replacing.start()
        if stop > end and text[start:end] not in self._after and not _LASTING.match(text, end):
            return Stretch(end, stop, ("drug",))
        if own.section in self._order_sections and "已" not in text[max(0, start - 3) : start]:
            return None
        drugs = own.spans(Stretch(own.start_of(SENTENCE + ";", start), start, ("drug",)))
        if not drugs:
            return None
        last_drug = own.starts[drugs[-1] - own.first]
        return Stretch(own.start_of(CLAUSE, last_drug), start, ("drug",))

    def changing(self, own: PassageText, start: int, end: int) -> Stretch | None:
        """将华法林改为利伐沙班, but not 将华法林改为3mg"""
        if self._goes_on(own, start) or not own.spans(Stretch(end, end + 4, ("drug",))):
            return None
        return Stretch(own.start_of(CLAUSE, start), start, ("drug",))

    def _goes_on(self, own: PassageText, place: int) -> bool:
        return bool(self._unless.search(own.text, max(own.start_of(CLAUSE + "后", place), place - 4), place))
