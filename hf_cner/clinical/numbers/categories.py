"""A radiologist's category, such as BI-RADS 4a, and the lesions that it is given to."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from hf_cner.clinical.players import Player
from hf_cner.clinical.word_lists import WordLists, any_of

REACH = 160  # characters from a category back to its lesion

_SYSTEM = re.compile(r"(?:acr ?|c-?)?(?:(?:bi|ti|li|pi|vi|ni|o|lung|cad)[-— ]?)?\Z")
_CATEGORY = re.compile(
    r"""(?:rads|bosniak)(?:[-— :(为]|us|分类|分级|评分|评级|类别|tr|lr){0,5}+
    (?:[0-6]|[ivⅰ-ⅵ]{1,3}+)[abcxf]?
    (?:[ ]?[类级分型]|(?![a-z\d]|\.\d))""",
    re.VERBOSE,
)


class CategoryReader:
    def __init__(self, words: WordLists) -> None:
        lists = words.tables["categories"]
        self._lesion = re.compile(any_of(lists["lesions"]))
        self._goes_on = re.compile(any_of(lists["elaborates"]))

    @staticmethod
    def may_be_in(text: str) -> bool:
        return "rads" in text or "bosniak" in text

    def find(self, text: str, findings: list[Player]) -> Iterator[tuple[int, int, int]]:
        """A span's number, and the start and end of its category. `findings` are those that a note does not deny."""
        lesions = [finding for finding in findings if self._lesion.search(text, finding[1], finding[2])]
        starts = [start for _, start, _ in lesions]
        floor = 0
        for category in _CATEGORY.finditer(text):
            system = _SYSTEM.search(text, max(floor, category.start() - 10), category.start())
            start = system.start() if system else category.start()
            floor = max(floor, start - REACH)
            floor = max(floor, *(text.rfind(mark, floor, start) for mark in "。;\n"))
            for span in self._owners(text, floor, lesions[bisect_left(starts, floor) : bisect_left(starts, start)]):
                yield span, start, category.end()
            floor = category.end()

    def _owners(self, text: str, floor: int, lesions: list[Player]) -> Iterator[int]:
        """The last lesion, and those that it only says more about: 结节，内见钙化灶，考虑纤维腺瘤."""
        next_start = 0
        for span, start, end in reversed(lesions):
            clause = max(end, text.rfind(",", floor, next_start))
            if end <= next_start and not self._goes_on.search(text, clause, next_start):
                return
            yield span
            next_start = start
