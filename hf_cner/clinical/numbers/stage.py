"""The field `stage`: a diagnosis's TNM stage or grade, or a lesion's category, as written."""

import re
from collections.abc import Iterator

import numpy as np

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.numbers.categories import CategoryReader
from hf_cner.clinical.players import Player, scenes
from hf_cner.clinical.word_lists import WordLists, any_of, is_han, is_latin, skip
from hf_cner.data.fields import Column, Field
from hf_cner.model.folding import fold

TNM_REACH = 600  # characters after a tumour: a whole pathology report may come between
LONGEST = 24  # of a stage itself

_TNM = re.compile(
    r"""(?:y?[pcr]|y)?t(?:is|[ax]|[0-4](?:[a-d]|mi)?)(?:\(m\))?
    [ ,、]?[pc]?n(?:x|[0-3o](?:[a-c]|mi)?|\+)(?:\(sn\))?
    (?:[ ,、]?[pc]?m(?:x|[01o][a-c]?))?
    |y?pt(?:is|a|[1-4][a-d]?)(?![a-z\d.])""",
    re.VERBOSE,
)
_LEVEL = r"(?:[ivⅰ-ⅴ]{1,4}+|[0-5一二三四五])(?:[a-c][1-3]?)?"
# In a later sentence, a stage must open it or be announced.
_ANNOUNCES = re.compile(r"(?:分期|病理|诊断|[。\n])[ :,(为提示]{0,4}$")
# Every stage or grade holds one of these, and most text none. They begin so that `re` can skip to them.
_TNM_HINT = re.compile("t[iax0-4]")
_GRADE_HINT = re.compile(r"[期级度类°a-z](?:(?<![a-z])|[ :]?[\dⅰ-ⅴa-d])")
_INTRODUCES = "为有患示断虑现生伴并及后"  # ends a word that a grade may follow: 诊断III期肺癌

Place = tuple[int, int]


def _find_tnm(text: str, start: int, end: int) -> re.Match[str] | None:
    for hint in _TNM_HINT.finditer(text, start, end):
        tnm = _TNM.search(text, max(start, hint.start() - len("yp")), min(end, hint.start() + LONGEST))
        if tnm and tnm.start() <= hint.start():
            return tnm
    return None


class StageRules(Annotator):
    fields = (Field("stage", str | None, (Column("stage", "string", "分期"),)),)
    needs = ("assertion",)

    def __init__(self, settings: Settings) -> None:
        words = WordLists("stage", settings.cues, open_sections=("scales",))
        self._lists = lists = words.tables["stage"]
        self._scales = {fold(scale): diagnoses for scale, diagnoses in words.tables["scales"].items()}
        self._grade = re.compile(
            rf"""(?:(?P<scale>{any_of(self._scales)})(?:分级|分期)?[- :(]{{0,2}}|(?<![\d.第])(?<!化疗))
            (?P<level>[gahs深浅]?{_LEVEL}(?:[-~—至/]{_LEVEL})?|[a-d])
            (?:[ ]?[期级]|(?(scale)(?:类|(?![a-z\d.]))|[度°]))  # after a scale, the level needs no word
            |(?P<gleason>gleason(?:评分)?[ :为]{{0,2}}(?:[1-5][ ]?\+[ ]?[1-5](?:[ ]?=[ ]?\d\d?)?|\d\d?)分?)
            |(?P<word>{any_of(lists["words"])})""",
            re.VERBOSE,
        )
        self._links = re.compile(rf"(?:{any_of(lists['links'])}|[^ ,()。;\n期级]{{1,4}}型| ){{0,8}}+")
        self._tumour, self._bystander = re.compile(any_of(lists["tumours"])), re.compile(any_of(lists["bystanders"]))
        self._categories = CategoryReader(words)

    def __call__(self, reading: Reading) -> Columns:
        found: dict[int, Place] = {}
        for offset, text, diagnoses in scenes(reading, reading.plays("diagnosis")):
            for span, (start, end) in self._stages_in(text, diagnoses):
                found[span] = offset + start, offset + end
        for span, (start, end) in self._find_categories(reading):
            if span not in found or start <= found[span][0] < end:  # the 3级 of BI-RADS 3级 says less
                found[span] = start, end

        stages: list[str | None] = [None] * len(reading.spans.starts)
        if found:
            places = np.array(list(found.values()))
            for span, stage in zip(found, reading.batch.locate(places[:, 0], places[:, 1])[2], strict=True):
                stages[span] = stage
        return {"stage": stages}

    def _stages_in(self, text: str, diagnoses: list[Player]) -> Iterator[tuple[int, Place]]:
        next_diagnosis = next_tumour = len(text)
        for span, start, end in reversed(diagnoses):
            place = None
            if self._tumour.search(text, start, end):
                # The 癌转移 or 腺瘤 in a report does not come between a tumour and its stage.
                is_bystander = end - start == 1 or self._bystander.search(text, start, end + 2) is not None
                limit = end + (LONGEST if is_bystander else TNM_REACH)
                if next_tumour >= end:
                    limit = min(limit, next_tumour)
                place = self._tnm(text, start, end, limit, is_bystander)
                if not is_bystander:
                    next_tumour = start
            if place := place or self._grade_of(text, start, end, next_diagnosis):
                yield span, place
            next_diagnosis = start

    def _find_categories(self, reading: Reading) -> Iterator[tuple[int, Place]]:
        if not self._categories.may_be_in(reading.batch.text):
            return
        assertions = reading.columns["assertion"]
        is_finding = reading.plays("sign") | reading.plays("diagnosis") | reading.plays("symptom")
        for offset, text, findings in scenes(reading, is_finding):
            if self._categories.may_be_in(text):
                undenied = [finding for finding in findings if assertions[finding[0]] != "absent"]
                for span, start, end in self._categories.find(text, undenied):
                    yield span, (offset + start, offset + end)

    def _tnm(self, text: str, start: int, end: int, limit: int, is_bystander: bool) -> Place | None:
        """In the tumour's name or after it, or else directly before it."""
        tnm = _find_tnm(text, start, limit)
        if tnm is None:
            tnm = _find_tnm(text, max(0, start - LONGEST), start)
            return tnm.span() if tnm and text[tnm.end() : start] in ("", "期", "期的") else None
        between = text[end : tnm.start()]
        if is_bystander:
            return None if between.strip("( ") else tnm.span()
        is_same_sentence = "。" not in between and "\n" not in between
        return tnm.span() if is_same_sentence or _ANNOUNCES.search(between[-10:]) else None

    def _grade_of(self, text: str, start: int, end: int, next_diagnosis: int) -> Place | None:
        """Directly before the name, inside it, or after it and its links."""
        first = max(0, start - 6)
        if not _GRADE_HINT.search(text, first, end + LONGEST):
            return None
        last = skip(self._links, text, end)
        for grade in self._grade.finditer(text, first, last + LONGEST):
            if grade.start() > last:
                break
            if grade.end() >= start and self._belongs(text, grade, start, end, next_diagnosis):
                # NYHA is part of the grade. 心功能 is not, nor is the CKD that is itself the diagnosis.
                scale = grade["scale"]
                leaves_scale = scale and (not scale.isascii() or "(" in grade[0] or grade.start() == start)
                return grade.start("level") if leaves_scale else grade.start(), grade.end()
        return None

    def _belongs(self, text: str, grade: re.Match[str], start: int, end: int, next_diagnosis: int) -> bool:
        previous, following = text[grade.start() - 1 : grade.start()], text[grade.end() : grade.end() + 1]
        if (is_latin(previous) and grade.start() != end) or text.startswith(self._lists["never_before"], grade.end()):
            return False
        if grade.end() == start:  # III期肺癌, unless it closes the diagnosis before
            return not grade["word"] and (not is_han(previous) or previous in _INTRODUCES)
        if grade.start() < end:
            return not grade["word"] or grade.start() > start  # 早期复极 has no stage
        if grade["gleason"]:
            return True
        if grade["scale"]:
            return any(word in text[start:end] for word in self._scales[grade["scale"]])
        if end <= next_diagnosis < grade.end():
            return False
        is_attached = (
            grade[0].endswith(("期", "级")) and not grade["word"] and not text[end : grade.start()].strip("(病症")
        )
        return is_attached or not is_han(following) or text.startswith(self._lists["before"], grade.end())
