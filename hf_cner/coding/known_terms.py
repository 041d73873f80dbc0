"""Terms that need no guess: the table's own names, and the examples. Only their digests are kept."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hf_cner.coding.code_table import Entry, Example
from hf_cner.coding.phrasing import plain

DOUBT = 0.03  # a vote for "none", since coders slip too


class KnownTerms(NamedTuple):
    digests: np.ndarray  # sorted
    codes: np.ndarray
    chances: np.ndarray

    @classmethod
    def build(cls, numbers: dict[str, int], entries: Sequence[Entry], examples: Sequence[Example]) -> "KnownTerms":
        """Each example is a vote for its codes. A name of the table is one too, unless examples overrule it."""
        voters: dict[int, list[tuple[str, ...]]] = defaultdict(list)
        for mention, codes in examples:
            if codes:
                voters[_digest(mention)].append(codes)
        for code, name in entries:
            voters.setdefault(_digest(name), [(code,)])
        rows = [
            (digest, numbers[code], votes / (len(voters[digest]) + DOUBT))
            for digest in sorted(voters)
            for code, votes in Counter(code for codes in voters[digest] for code in codes).items()
        ]
        return cls(*map(np.array, zip(*rows, strict=True)))

    def look_up(self, term: str) -> dict[int, float]:
        digest = _digest(term)
        first, end = self.digests.searchsorted([digest, digest + 1])
        return dict(zip(self.codes[first:end].tolist(), self.chances[first:end].tolist(), strict=True))


def _digest(term: str) -> int:
    return int.from_bytes(hashlib.blake2b(plain(term).rstrip("。.;,").encode(), digest_size=7).digest())
