"""Sizes, and the lesions that they belong to."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from hf_cner.clinical.numbers.quantities import BOUNDS, Measurement
from hf_cner.clinical.numerals import NUMBER, read_number, tidy
from hf_cner.clinical.word_lists import WordLists, any_of, skip

REACH = 160  # characters from a size back to its lesion
AHEAD = 12  # and on to a lesion that it stands before
LONGEST = 40  # of a size itself

_GAP = "[ \ufffd]{0,2}"
_BETWEEN_NUMBERS = r"(?:[×x*✕╳乘~—–至]|--?|&times;)"
_FORMER = r"[由从][^,。;\n]{1,20}?(?:增大|缩小|增长|减小)[至到为]"  # 由8mm增大至15mm
_BREAK = re.compile(r"[,。;!?\n\d及伴并与见]")  # between a size and a later lesion
_ANOTHER = re.compile("及.{0,8}淋巴结|(?<!未)[见示]")
_DISTANCE = re.compile(r"距[^,。;\d见及示]*$")
_LARGEST = re.compile("较?最?大[者的].{0,2}位于|[左右双两][^淋]{0,4}大者")  # says only where the largest is
_DENIAL = re.compile("未.?(?:见|及|示|发现)|^[^见示]{0,20}无(?!回声|强化|明显强化|痛)[^见示]*$")


class Lesion(NamedTuple):
    """Spans that end together are one lesion, as are 肝囊肿 and the 囊肿 inside it."""

    end: int
    start: int


class SizeReader:
    def __init__(self, words: WordLists) -> None:
        self._lists = lists = words.tables["size"]
        self._units = {word: unit for word, unit in words.spellings("units").items() if unit in ("cm", "mm")}
        unit = any_of(self._units)
        self._unit = re.compile(rf"{unit}(?!o[l1]| ?/| ?h[g2 ]|汞|摩)")
        further = rf"(?:(?:{_GAP}{unit}|m)?{_GAP}{_BETWEEN_NUMBERS}{_GAP}|{unit}(?=\d)){NUMBER}"  # 6cm5cm lost its ×
        bound = any_of(BOUNDS)
        self._size = re.compile(rf"(?:{_FORMER})?{bound}?(?P<numbers>{NUMBER}(?:{further}){{0,3}}){_GAP}{unit}")
        measure = any_of(word[::-1] for word in lists["measures"] + lists["former"])
        self._measures_backwards = re.compile(rf"(?:{measure}| |\)[^()]{{1,12}}\(){{0,12}}+")
        self._former = re.compile(any_of(lists["former"]) + "(?!.*(?:现|目前|本次|至))")
        self._describes = lists["describes"] + lists["former"]
        self._number_and_unit = re.compile(rf"({NUMBER}){_GAP}({unit})?")
        self.lesion_word = re.compile(any_of(lists["lesions"]))
        self._device = re.compile(rf"\w{{0,8}}{any_of(lists['devices'])}")
        self._feature = re.compile(any_of(lists["features"]) + "(?![灶结肿区])")
        self._verb = re.compile(any_of(lists["verbs"]))

    def find(self, text: str) -> Iterator[Measurement]:
        """Every length in a note. Units are quicker to find than numbers, so the search starts from them."""
        done = 0
        for unit in self._unit.finditer(text):
            if unit.start() < done:
                continue
            start = max(done, unit.start() - LONGEST)
            start = max(start, text.rfind(",", start, unit.start()), text.rfind("约", start, unit.start()))
            size = self._size.search(text, start, unit.end() + LONGEST)
            if size is None or size.start() > unit.start():
                continue
            done = size.end()
            numbers, own_unit = self._in_one_unit(text[size.start("numbers") : done])
            if numbers and not text.startswith(("处", "/"), done):
                yield Measurement(size.start(), done, numbers, own_unit, None)

    def _in_one_unit(self, size: str) -> tuple[list[float], str]:
        """2cm×15mm is given in mm. A number without a unit has that of the next. No numbers if one is unreadable."""
        written = self._number_and_unit.findall(size)
        units = {self._units[word] for _, word in written if word}
        numbers: list[float] = []
        scale = 1
        for digits, word in reversed(written):
            number = read_number(digits)
            if number is None:
                return [], ""
            if word and len(units) > 1:
                scale = 10 if self._units[word] == "cm" else 1
            numbers.insert(0, tidy(number * scale))
        return numbers, "mm" if "mm" in units else "cm"

    def owner(self, text: str, size: Measurement, lesions: list[Lesion]) -> Lesion | None:
        """The lesion that a size belongs to, of the note's `lesions`, which are in order."""
        first = max(0, size.start - REACH)
        before = text[first : size.start]
        if _DISTANCE.search(before[-8:]) or self._device.match(text, size.end):
            return None
        first += max(map(before.rfind, "。;\n")) + 1
        clause = max(text.rfind(",", first, size.start) + 1, first)
        # The subject is what the clause says before words such as 最大直径约.
        subject_end = size.start - skip(self._measures_backwards, text[clause : size.start][::-1], 0)
        if self._former.search(text, subject_end, size.end):
            return None
        subject = text[clause:subject_end]
        first = max(text.rfind(":", first, subject_end) + 1, first)

        count = bisect_left(lesions, (size.start + 1,))
        earlier = lesions[bisect_left(lesions, (first + 1,)) : count]
        if earlier and earlier[-1].end > clause and text[earlier[-1].end : subject_end] in ("", "淋巴结"):
            return earlier[-1]
        is_new = subject.rstrip("一二两三数多个枚处条块123").endswith(self._lists["verbs"])  # 见一, 触及2个
        is_attribute = subject.endswith("一") or text.startswith(("的", "大小"), size.end)
        may_lead = is_new or is_attribute or not subject
        if may_lead and (later := self._following(text, size.end, lesions[count : count + 4])):
            return None if _DENIAL.search(subject) else later  # 未见大于1cm的结节
        if subject and not _LARGEST.match(text, clause, size.start):
            return None
        is_named_again = self.lesion_word.search(text, subject_end, size.start) is not None
        return self._described(text, first, clause, earlier, is_named_again)

    def _following(self, text: str, end: int, lesions: list[Lesion]) -> Lesion | None:
        """The 结节 of 直径约0.8cm的强化结节."""
        near = [one for one in lesions if end <= one.start <= end + AHEAD and not _BREAK.search(text, end, one.start)]
        return next((one for one in near if self._is_a_body(text, one)), near[0] if near else None)

    def _described(
        self, text: str, first: int, clause: int, earlier: list[Lesion], is_named_again: bool
    ) -> Lesion | None:
        """Go back through the clauses that only describe a lesion, to the one that names it.

        The nearest clause may bring in a lesion within it (其内见坏死区), and then the size is that one's.
        """
        is_nearest, inner = not is_named_again, None
        while clause > first:
            end = clause - 1
            clause = max(text.rfind(",", first, end) + 1, first)
            words = text[clause:end].strip()
            body = self._last_body(text, clause, end, earlier)
            has_feature = self._feature.search(words) is not None
            names_one = self.lesion_word.search(words) is not None  # tagged or not
            if clause > first and words.startswith(self._describes):
                if self._verb.search(words) and not has_feature:
                    if is_nearest and (body or names_one):
                        return body
                    inner = inner or body
            elif body is not None:
                return body
            elif words and not words.endswith(self._lists["qualifies"]) and (names_one or not has_feature):
                break  # the clause is about something else
            is_nearest = False
        return inner

    def _last_body(self, text: str, start: int, end: int, lesions: list[Lesion]) -> Lesion | None:
        """That of a clause, unless it is denied or something else follows it (结节及小淋巴结)."""
        for lesion in reversed(lesions):
            if start < lesion.end <= end and self._is_a_body(text, lesion):
                is_void = _DENIAL.search(text[start : lesion.end]) or _ANOTHER.search(text, lesion.end, end)
                return None if is_void else lesion
        return None

    def _is_a_body(self, text: str, lesion: Lesion) -> bool:
        """结节 is one. 毛刺 and the 溃疡 of 溃疡型 only describe one."""
        is_named_so = self.lesion_word.search(text, lesion.start, lesion.end + 1) is not None
        return is_named_so and not text.startswith("型", lesion.end)
