"""From a diagnosis, an operation or a drug to the codes of a user's table."""

import logging
import os
from collections.abc import Iterable
from functools import cached_property, lru_cache
from numbers import Real
from pathlib import Path
from typing import Any

from hf_cner.coding import storing
from hf_cner.coding.candidates import chances_from_table
from hf_cner.coding.code_table import Example, read_examples, read_table, without_repeated_names
from hf_cner.coding.codebook import Codebook
from hf_cner.coding.known_terms import KnownTerms
from hf_cner.io.files import StrPath, existing
from hf_cner.io.term_files import MAX_TERM_LENGTH
from hf_cner.model.errors import CnerError

logger = logging.getLogger(__name__)

MIN_SCORE = 0.85
FURTHER_CODE = 0.5  # beside the best code, another is given if it is more likely right than wrong
TERMS_REMEMBERED = 50_000

Code = dict[str, Any]
Ranking = list[tuple[int, float]]  # numbers of codes and their chances, best first


class Coder:
    """Gives a term its codes. `hf_cner.coder` is this class.

    `table` is a file of codes and names, or a folder that `save` wrote. `examples` is a file of mentions with their
    names or codes, to learn from. A score is the chance of being right, and no code is given below `min_score`.

    >>> coder = Coder("examples/codes.csv")
    >>> coder("卵巢Ca")
    [{'code': 'C56', 'name': '卵巢恶性肿瘤', 'score': 0.9682}]
    >>> [[found["code"] for found in codes] for codes in coder(["2型DM伴高血压", "头晕"])]
    [['E11', 'I10'], []]
    """

    def __init__(
        self,
        table: StrPath,
        examples: StrPath | None = None,
        min_score: float | None = None,
        *,
        encoding: str | None = None,
    ) -> None:
        if not isinstance(table, str | os.PathLike) or not isinstance(examples, str | os.PathLike | None):
            raise CnerError("a coder's table and examples must be paths")
        if min_score is not None and not (isinstance(min_score, Real) and 0 <= min_score <= 1):
            raise CnerError("min_score must be a number from 0 to 1")
        path = existing(table)
        if not path.is_dir():
            self._contents, usual_score = _build(path, examples, encoding), MIN_SCORE
        elif examples is None:
            self._contents, usual_score = storing.load(path)
        else:
            raise CnerError(f"{path} is a folder; to learn from examples, give the code table's file")
        self.min_score = float(usual_score if min_score is None else min_score)

    def __call__(self, terms: str | Iterable[str]) -> Any:
        """A string gives a list of codes, maybe empty. Several give a list of lists."""
        if isinstance(terms, str) or not isinstance(terms, Iterable):
            return self._codes(terms)
        return [self._codes(term) for term in terms]

    def candidates(self, term: str, count: int = 5) -> list[Code]:
        """The likeliest codes whatever their scores, for a person to choose from.

        >>> coder = Coder("examples/codes.csv")
        >>> coder("肾癌"), len(coder.candidates("肾癌", 3))
        ([], 3)
        """
        return self._described(self._ranking(_checked(term))[:count])

    def save(self, folder: StrPath, overwrite: bool = False) -> None:
        """Write a folder that `hf_cner.coder` and `--codes` take in place of the table. It keeps `min_score`.

        >>> Coder("examples/codes.csv", min_score=0.5).save("coder")
        >>> Coder("coder").min_score
        0.5
        """
        storing.save(Path(folder), self._contents, self.min_score, overwrite)

    @property
    def fingerprint(self) -> str:
        """Equal for coders of equal contents, however they were made."""
        return f"{self._digest}-{self.min_score}"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_ranking"}

    @cached_property
    def _digest(self) -> str:
        return storing.digest(self._contents)

    @cached_property
    def _ranking(self) -> Any:
        contents = self._contents
        return lru_cache(TERMS_REMEMBERED)(lambda term: _rank(contents, term))

    def _codes(self, term: str) -> list[Code]:
        ranking = self._ranking(_checked(term))
        answer = ranking[:1] + [(code, chance) for code, chance in ranking[1:] if chance >= FURTHER_CODE]
        answer.sort(key=lambda found: self._contents.book.axes[found[0]])  # a tumour's site before its morphology
        return self._described([(code, chance) for code, chance in answer if chance >= self.min_score])

    def _described(self, ranking: Ranking) -> list[Code]:
        book = self._contents.book
        return [{"code": book.codes[code], "name": book.names[code], "score": chance} for code, chance in ranking]


coder = Coder


def _checked(term: object) -> str:
    if not isinstance(term, str):
        raise CnerError(f"a term must be a string, not {type(term).__name__}")
    return term


def _build(table: Path, examples_file: StrPath | None, encoding: str | None) -> storing.Contents:
    entries = read_table(table, encoding)
    examples: list[Example] = [] if examples_file is None else read_examples(examples_file, entries, encoding)
    entries = without_repeated_names(entries, examples)
    book = Codebook.build(entries)
    numbers = {code: number for number, code in enumerate(book.codes)}
    ranker = None
    if examples:
        from hf_cner.coding.learning import Lesson, learn  # LightGBM is slow to import

        queries = [(book.index.read(mention), codes) for mention, codes in dict.fromkeys(examples)]
        ranker = learn(book, [Lesson(query, [numbers[code] for code in codes]) for query, codes in queries if query])
    return storing.Contents(book, KnownTerms.build(numbers, entries, examples), ranker)


def _rank(contents: storing.Contents, term: str) -> Ranking:
    book, known, ranker = contents
    if len(term) > MAX_TERM_LENGTH:
        logger.warning("a text of %s characters gets no code; a term has at most %s", f"{len(term):,}", MAX_TERM_LENGTH)
        return []
    chances = known.look_up(term)
    if query := book.index.read(term):
        doubt = 1 - max(chances.values(), default=0)
        codes, guesses = chances_from_table(book, query) if ranker is None else ranker.chances(book, query)
        chances = dict(zip(codes.tolist(), (guesses * doubt).tolist(), strict=True)) | chances
    return [(code, round(chances[code], 4)) for code in sorted(chances, key=chances.__getitem__, reverse=True)]
