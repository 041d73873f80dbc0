"""Reading a mention or a table's name as words in their usual spelling, by the lists in `phrasing.toml`."""

import re
import tomllib
import unicodedata
from collections import defaultdict
from functools import lru_cache
from itertools import chain
from pathlib import Path

import numpy as np

from hf_cner.model.folding import fold

BUILT_IN = Path(__file__).with_suffix(".toml")
BREAK = ";"  # the word for any mark that ends a part
DENIED = "!"  # before each word that follows 不伴
CODED_AS_CREDIT, BROADER_CREDIT = 0.95, 0.8

_ATOM = re.compile(r"[1-5][型级度期]|[a-z]+|\d+|[^\W_]|[-;]")
_BREAKS = re.compile(r"[,;、。+?/:()\[\]【】\n]|(?<=[^\x00-\x7f])[ .]+(?=[^\x00-\x7f])")
_UNDER = re.compile(r"(?<=[镜导航助麻视])下(?![肢段叶腹颌])")  # of 镜下 and 引导下, where it is no direction
_TNM_OR_CODE = re.compile(r"[ycpr]*t[0-4x][a-d]? ?n[0-3x][a-c]? ?m[01x][a-c]?|\b[a-z]?\d\d\.[\dx]{3,}")
_NUMERALS = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5, "一": 1, "二": 2, "三": 3, "四": 4, "五": 5}
_RANK = re.compile(r"(?:(?<![a-z])|(?<=cin)|(?<=ckd))(i{1,3}|iv|v|[一二三四五])(?:[abc]\d?(?=期))? ?([型级度期°])")
_LONE_RANK = re.compile(r"[(,] ?([1-5][型级度期]|[轻中重]度)(?= ?(?:$|[),;]|[极很]?[高中低]危))")  # 糖尿病（2型）
_VERTEBRA = re.compile(
    r"(?<![a-z])(l(?=[1-5])|t(?=[5-9]|1[0-2])|c(?=[5-7]|[1-4][-/椎])|[颈胸腰](?=\d))"  # T3 and C3 are blood tests too
    r"[-\d/、]++(?![天日周月年次余%]|[cm]m)(?:椎体?)?"
)
_SPINE = {"c": "颈", "t": "胸", "l": "腰"}


class Phrasing:
    """
    >>> Phrasing(BUILT_IN.read_text("utf-8")).parts("右側卵巢Ca，II型DM")
    [['右', '卵巢', '癌'], ['2型', '糖尿病']]
    """

    def __init__(self, source: str) -> None:
        self.source = source
        lists = tomllib.loads(source)
        self.fillers, self._joining = set(lists["fillers"].split()), set(lists["joining"].split())
        self._complications = set(lists["complications"].split())
        self._light = self.fillers | set(lists["light"].split())
        self.asides, self.denying = set(lists["asides"].split()), set(lists["denying"].split())
        self._stand_ins: dict[str, dict[str, float]] = defaultdict(dict)
        for kind, credit in (("coded_as", CODED_AS_CREDIT), ("broader", BROADER_CREDIT)):
            for stand_in, words in lists[kind].items():
                for word in words.split():
                    self._stand_ins[word][stand_in] = credit

        # For each word, a byte for each exclusive line, with a bit for each choice that the word allows.
        self.lines = list(lists["exclusive"])
        self._claims: dict[str, int] = defaultdict(int)
        for line, choices in enumerate(lists["exclusive"].values()):
            for choice, words in enumerate(choices):
                for word in words.split():
                    self._claims[word] |= 1 << (8 * line + choice)
        self._unspoken = self._claims.pop("*").to_bytes(len(self.lines), "little")
        self._must_be_stated = {word for words in lists["stated"].values() for word in words.split()}

        self._phrases: dict[str, list[str]] = {"-": []}
        self._lengths: dict[str, list[int]] = {"-": [1]}  # of the phrases that begin with an atom, longest first
        stand_ins = chain(self._stand_ins, *self._stand_ins.values())
        for word in chain(lists["words"].split(), self._light, self.asides, self.denying, self._claims, stand_ins):
            self._add(word, [word])
        for word in lists["silent"].split():
            self._add(word, [])
        # A long spelling is cut into words, so that it can match in part.
        for usual in sorted(lists["spellings"], key=len):
            words = [usual] if len(usual) <= 2 else self._words(usual)
            for spelling in (usual, *lists["spellings"][usual].split()):
                self._add(spelling, words)

    def parts(self, text: str) -> list[list[str]]:
        """The words of each diagnosis or operation that `text` seems to list."""
        parts: list[list[str]] = [[]]
        is_denied = False
        for word in self._words(_tidied(text)):
            if word == BREAK or (word in self._joining and not is_denied):
                parts.append([])
                is_denied = False
            if word != BREAK:
                parts[-1].append(DENIED + word if is_denied else word)
            is_denied = is_denied or word == "不伴"
        distinct: list[list[str]] = []
        for part in parts:
            if distinct and len(part) == 2 and part[0] in self._joining and part[1] in self._complications:
                distinct[-1] += part
            elif part and part not in distinct:
                distinct.append(part)
        return distinct

    def readings(self, word: str) -> dict[str, float]:
        """The words of a name that match this word of a mention, and the credit that each gets."""
        return {word: 1.0} | self._stand_ins.get(word, {})

    def is_light(self, word: str) -> bool:
        return word in self._light or word[0] == DENIED or word.isdigit()

    def claims(self, words: list[str]) -> bytes:
        """For each exclusive line, the choices that the words allow, or 0 if they say nothing of it."""
        return bytes(said or usual for said, usual in zip(self._stated(words), self._unspoken, strict=True))

    def demands(self, words: list[str]) -> bytes:
        """Like `claims`, for the words that a mention has to bear out."""
        return self._stated([word for word in words if word in self._must_be_stated])

    def _stated(self, words: list[str]) -> bytes:
        bits = 0
        for word in self._claims.keys() & words:
            bits |= self._claims[word]
        if "左" in words and "右" in words:
            bits |= self._claims["双"]
        return bits.to_bytes(len(self.lines), "little")

    def as_rows(self, claims: list[bytes]) -> np.ndarray:
        return np.frombuffer(bytearray().join(claims), np.uint8).reshape(-1, len(self.lines))

    def _add(self, phrase: str, words: list[str]) -> None:
        atoms = _ATOM.findall(phrase)
        self._phrases[phrase] = words
        self._lengths[atoms[0]] = sorted({len(atoms), *self._lengths.get(atoms[0], ())}, reverse=True)

    def _words(self, text: str) -> list[str]:
        """Take the longest known phrase at each place."""
        atoms = _ATOM.findall(text)
        words: list[str] = []
        place = 0
        while place < len(atoms):
            for length in self._lengths.get(atoms[place], ()):
                if (phrase := "".join(atoms[place : place + length])) in self._phrases:
                    words += self._phrases[phrase]
                    place += length
                    break
            else:
                words.append(atoms[place])
                place += 1
        return words


@lru_cache(16)  # each step of coding a term asks for it
def _folded(text: str) -> str:
    return fold(unicodedata.normalize("NFKC", text))


def plain(text: str) -> str:
    """Without the differences of script, width, case and blanks."""
    return "".join(_folded(text).split())


def _tidied(text: str) -> str:
    """Folded, without TNM stages and codes, with （II型） as 2型, L4-5 as 腰椎, and one mark between parts."""
    text = _TNM_OR_CODE.sub(" ", _folded(text))
    text = _RANK.sub(lambda rank: f"{_NUMERALS[rank[1]]}{rank[2].replace('°', '度')}", text)
    text = _LONE_RANK.sub(r"\1", text)
    text = _VERTEBRA.sub(lambda level: f"{_SPINE.get(level[1], level[1])}椎", text)
    return _BREAKS.sub(BREAK, _UNDER.sub("", text))
