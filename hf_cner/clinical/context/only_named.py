"""Findings that are only named: the drugs of a sensitivity report or a skin test, the illness of a clinic or score."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from hf_cner.clinical.annotator import Reading
from hf_cner.clinical.context.cues import BODY_PART, CARE, DIAGNOSIS, DRUG, OPERATION, SIGN, SYMPTOM
from hf_cner.clinical.context.tokens import Tokens
from hf_cner.clinical.players import Player, scenes
from hf_cner.clinical.word_lists import WordLists, any_of, skip

Named = tuple[int, int, int]  # a span's number, and the start and end of its cue in the batch

_ILLNESS = SYMPTOM | SIGN | DIAGNOSIS
_SUITED_ROLES = {"illness": _ILLNESS, "places": _ILLNESS, "drug": DRUG, "care": DRUG | OPERATION, "ignored": 0}
_STOPS = ",。;\n"
_CLAUSE_REACH, _REPORT_REACH = 80, 300  # characters
_REST_OF_CLAUSE = re.compile(f"[^{_STOPS}]{{0,{_CLAUSE_REACH}}}")
_HURTS = re.compile(r"(?<=痛)评分[^,。;\n\d]{0,8}[1-9]")  # a pain score above 0
_GRADE = re.compile(r"[ :(|]{0,20}(?:mic[ :=]?)?(?:[<>≤≥=]{0,2}[\d./]{1,9}[ |]{1,20})?([sri])(?![a-z\d.])")


class OnlyNamed:
    def __init__(self, users_file: str | Path | None) -> None:
        tables = WordLists("only_named", users_file).tables
        self._lists, report = tables["only_named"], tables["sensitivity"]
        self._suited: dict[str, int] = {}
        for name, roles in _SUITED_ROLES.items():
            for word in self._lists[name]:
                self._suited[word] = roles and roles | self._suited.get(word, 0)
        self._word = re.compile(any_of(self._suited))
        self._opens_a_word = np.zeros(0x10000, np.bool_)
        self._opens_a_word[[min(ord(word[0]), 0xFFFF) for word in self._suited]] = True

        self._hints = (*report["verdicts"], "药敏", "耐甲", "耐万", "耐碳")
        self._hint_letters = {"敏" if "敏" in hint else "耐" if "耐" in hint else hint[-1] for hint in self._hints}
        self._microbe, self._gives = re.compile(any_of(report["microbes"])), re.compile(any_of(report["gives"]))
        verdict = any_of(report["verdicts"])
        self._verdict_after = re.compile(rf"[^{_STOPS}]*?({verdict})(?!后|的?(?:抗生素|抗菌|药物)|[:])")
        self._verdict_before = re.compile(rf"({verdict}(?=的?(?:抗生素|药物)?[:有为于])|耐$)[^{_STOPS}]*$")

    def __call__(self, reading: Reading, tokens: Tokens) -> Iterator[Named]:
        yield from self._before_a_word(reading, tokens)
        for offset, text, drugs in scenes(reading, (tokens.span_roles & DRUG) != 0):
            if self._may_report(text):
                for span, start, end in self._in_reports(text, drugs):
                    yield span, offset + start, offset + end

    def _before_a_word(self, reading: Reading, tokens: Tokens) -> Iterator[Named]:
        batch, starts, ends, roles = reading.batch, reading.spans.starts, reading.spans.ends, tokens.span_roles
        following = batch.codes.take(ends, mode="clip") if len(ends) else ends
        for span in self._opens_a_word.take(following, mode="clip").nonzero()[0].tolist():
            if not self._word.match(batch.text, ends[span]):  # the quick way out for most
                continue
            note = batch.offsets.searchsorted(starts[span], "right") - 1
            place = ends[span], batch.offsets[note + 1]
            word = self._word.match(batch.text, *place)
            if not word or not roles[span] & self._suited[word[0]] or _HURTS.match(batch.text, *place):
                continue
            first = span  # the 胸 of 胸痛中心 goes with its 痛
            while first and roles[first - 1] & BODY_PART and not roles[span] & CARE:
                if not batch.offsets[note] <= starts[first - 1] <= starts[first] <= ends[first - 1] or span - first > 3:
                    break
                first -= 1
            before = batch.text[max(batch.offsets[note], starts[first] - 4) : starts[first]]
            if word[0] in self._lists["places"] and before and not before.endswith((*self._lists["towards"], *_STOPS)):
                continue
            for named in range(first, span + 1):
                yield named, *word.span()

    def _may_report(self, text: str) -> bool:
        """One character is far quicker to look for than two."""
        return any(map(text.__contains__, self._hint_letters)) and any(hint in text for hint in self._hints)

    def _in_reports(self, text: str, drugs: list[Player]) -> Iterator[Named]:
        """Each drug that has a verdict, or is listed with one that has: 对甲，乙敏感, or 耐药：甲，乙."""
        verdicts = [self._verdict(text, start, end) for _, start, end in drugs]
        for number in range(1, len(drugs)):
            _, start, end = drugs[number]
            if text[drugs[number - 1][2] : start] == "," and text[end : end + 1] in _STOPS:
                verdicts[number] = verdicts[number] or verdicts[number - 1]
        for number in reversed(range(len(drugs) - 1)):
            _, start, end = drugs[number]
            if text[end : drugs[number + 1][1]] == "," and text.endswith(("对", ",", "、", ":", "示"), 0, start):
                verdicts[number] = verdicts[number] or verdicts[number + 1]
        for (span, _, _), verdict in zip(drugs, verdicts, strict=True):
            if verdict:
                yield span, *verdict

    def _verdict(self, text: str, start: int, end: int) -> tuple[int, int] | None:
        first = max(0, start - _CLAUSE_REACH)
        first = max(first, *(text.rfind(stop, first, start) + 1 for stop in _STOPS))
        found = (
            _GRADE.match(text, end)
            or self._verdict_before.search(text, first, start)
            or self._verdict_after.match(text, end, end + _CLAUSE_REACH)
        )
        if not found or self._gives.search(text, first, max(start, found.start(1))):
            return None
        is_of_microbes = self._microbe.search(text, max(0, start - _REPORT_REACH), skip(_REST_OF_CLAUSE, text, end))
        return found.span(1) if is_of_microbes else None
