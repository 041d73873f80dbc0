"""Laying a table's name against a mention, word by word, and measuring how well it fits."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from hf_cner.coding.phrasing import BROADER_CREDIT
from hf_cner.model.compiling import compiled, compiled_part

HEAVY = 1.55  # above the weight of any light word, and below that of any other


class Names(NamedTuple):
    """Every spelling of the table's names. Name i has the words from starts[i] to starts[i + 1]."""

    starts: np.ndarray
    words: np.ndarray  # their keys
    weights: np.ndarray
    character_starts: np.ndarray
    characters: np.ndarray
    claims: np.ndarray  # [name, exclusive line]
    demands: np.ndarray
    part_counts: np.ndarray
    codes: np.ndarray  # the number of the name's code
    priors: np.ndarray  # log odds, before any mention is seen


class Mention(NamedTuple):
    words: np.ndarray  # [word, reading]: its own key, then those of words that may stand for it, then zeros
    credits: np.ndarray  # the same shape
    weights: np.ndarray
    denies: np.ndarray  # true for a word such as 无
    parts: np.ndarray  # for each word, the number of its part
    characters: np.ndarray  # distinct: first those that were written, then those of its words in any reading
    written: int
    claims: np.ndarray  # [part, exclusive line], and a last row for the whole


class Fit(IntEnum):
    """What is measured. A share is one of weight, and "the part" is the one that holds most of the name."""

    NAME_SHARE = 0  # of the name, found in the mention
    NAME_SHARE_IN_PART = 1
    MENTION_SHARE = 2  # of the mention, found in the name
    PART_SHARE = 3
    BROADER_SHARE = 4  # of the name, found only as a broader word
    ADJACENT_SHARE = 5  # of the name's neighbouring words, that are neighbours in the mention too
    FOUND = 6  # weights, of the name's words
    MISSING = 7
    HEAVIEST_MISSING = 8
    EXTRA = 9  # weights, of the part's words that the name lacks
    HEAVIEST_EXTRA = 10
    EXTRA_INSIDE = 11  # between words that the name has
    EXTRA_AFTER = 12
    NAME_CHARACTERS = 13  # shares of characters, for words that match in part
    MENTION_CHARACTERS = 14
    UNSTATED_CLAIMS = 15  # exclusive lines on which only the name speaks
    DROPPED_CLAIMS = 16  # and those on which only the part does
    CONTRADICTS = 17
    PRIOR = 18
    NAME_SHARE_ELSEWHERE = 19  # in the next best part, which may then be the same thing told another way
    SAME_AS_PART = 20  # 1 if they differ in light words alone
    SAME_AS_WHOLE = 21
    SPANS_PARTS = 22  # 1 if it has one part but draws on several, as 糖尿病性高血压 does on 糖尿病，高血压


class Alignments(NamedTuple):
    """A row for each name tried."""

    names: np.ndarray
    fits: np.ndarray  # [name, Fit]
    found: np.ndarray  # [name, its word]: the credit that the word got
    taken: np.ndarray  # [name, mention's word]: the same, at the one place that each of the name's words took
    echoed: np.ndarray  # like `taken`, at every place that it could have taken

    def select(self, rows: np.ndarray) -> "Alignments":
        return Alignments(*(array.take(rows, axis=0) for array in self))


def align(mention: Mention, names: Names, tried: np.ndarray) -> Alignments:
    count, length = len(tried), len(mention.words)
    longest = (names.starts[tried + 1] - names.starts[tried]).max(initial=0)
    result = Alignments(tried, *(np.zeros((count, width)) for width in (len(Fit), longest, length, length)))
    _align(mention, names, result, np.zeros((longest, length)), np.zeros(len(mention.claims)))
    return result


@compiled
def _align(mention: Mention, names: Names, out: Alignments, credits: np.ndarray, in_part: np.ndarray) -> None:
    for row in range(len(out.names)):
        part = _match_words(mention, names, out, row, credits, in_part)
        _place_words(mention, names, out, row, credits, part)
        _measure_mention(mention, names, out, row, part)
        _compare_characters(mention, names, out, row)
        _compare_claims(mention, names, out, row, part)


@compiled_part
def _match_words(
    mention: Mention, names: Names, out: Alignments, row: int, credits: np.ndarray, in_part: np.ndarray
) -> int:
    """Fill `credits` for each word of the name against each of the mention, and choose the part."""
    words, parts, echoed = mention.words, mention.parts, out.echoed
    first, end = names.starts[out.names[row]], names.starts[out.names[row] + 1]
    for part in range(len(in_part)):
        in_part[part] = 0
    total = 0.0
    for word in range(end - first):
        key, weight, counted_part = names.words[first + word], names.weights[first + word], -1
        total += weight
        for place in range(len(words)):
            credit = 0.0
            for reading in range(words.shape[1]):
                if words[place, reading] == key:
                    credit = mention.credits[place, reading]
            credits[word, place] = credit
            if credit > echoed[row, place]:
                echoed[row, place] = credit
            if credit > 0 and parts[place] != counted_part:
                counted_part = parts[place]
                in_part[counted_part] += weight * credit
    best = 0
    for part in range(len(in_part)):
        if in_part[part] > in_part[best]:
            best = part
    next_best = 0.0
    for part in range(len(in_part)):
        if part != best:
            next_best = max(next_best, in_part[part])
    out.fits[row, Fit.NAME_SHARE_IN_PART.value] = in_part[best] / total
    out.fits[row, Fit.NAME_SHARE_ELSEWHERE.value] = next_best / total
    return best


@compiled_part
def _place_words(mention: Mention, names: Names, out: Alignments, row: int, credits: np.ndarray, part: int) -> None:
    """Each word of the name takes one place: in the part and beside its neighbours, if it can."""
    first, end = names.starts[out.names[row]], names.starts[out.names[row] + 1]
    length, size = len(mention.words), end - first
    found = missing = heaviest_missing = broader = 0.0
    previous = last_heavy = -2
    heavy = adjacent = 0
    for word in range(size):
        weight, chosen, best = names.weights[first + word], -2, 0.0
        for place in range(length):
            if credits[word, place] == 0 or credits[word, place] == out.taken[row, place] == 1:
                continue
            leads_on = word + 1 < size and place + 1 < length and credits[word + 1, place + 1] > 0
            merit = credits[word, place] + 2 * (mention.parts[place] == part) + (place == previous + 1) + leads_on
            if merit > best:
                chosen, best = place, merit
        if chosen < 0:
            missing += weight
            heaviest_missing = max(heaviest_missing, weight)
        else:
            credit = credits[word, chosen]
            out.found[row, word] = credit
            out.taken[row, chosen] = max(out.taken[row, chosen], credit)
            found += weight
            broader += weight * (credit <= BROADER_CREDIT)
        previous = chosen
        if weight > HEAVY:
            between = 0.0
            for place in range(max(last_heavy + 1, 0), chosen):
                between = max(between, mention.weights[place])
            adjacent += 0 <= last_heavy <= chosen and between < HEAVY
            heavy, last_heavy = heavy + 1, chosen
    fits = out.fits
    fits[row, Fit.NAME_SHARE.value] = found / (found + missing)
    fits[row, Fit.BROADER_SHARE.value] = broader / (found + missing)
    fits[row, Fit.ADJACENT_SHARE.value] = adjacent / (heavy - 1) if heavy > 1 else 1.0 * (last_heavy >= 0)
    fits[row, Fit.FOUND.value] = found
    fits[row, Fit.MISSING.value] = missing
    fits[row, Fit.HEAVIEST_MISSING.value] = heaviest_missing
    fits[row, Fit.PRIOR.value] = names.priors[out.names[row]]


@compiled_part
def _measure_mention(mention: Mention, names: Names, out: Alignments, row: int, part: int) -> None:
    total = echoed = part_total = extra = heaviest_extra = inside = pending = 0.0
    has_begun = has_more = has_taken_more = False
    for place in range(len(mention.words)):
        weight, is_echoed = mention.weights[place], out.echoed[row, place] > 0
        total += weight
        echoed += weight * is_echoed
        if mention.parts[place] != part:
            has_more |= weight > HEAVY and not is_echoed
            has_taken_more |= weight > HEAVY and out.taken[row, place] > 0
            continue
        part_total += weight
        if out.taken[row, place] > 0:
            if not has_begun and place > 0 and mention.denies[place - 1] and mention.parts[place - 1] == part:
                out.fits[row, Fit.CONTRADICTS.value] = 1
            inside += pending * has_begun
            has_begun, pending = True, 0.0
        elif not is_echoed:
            extra += weight
            pending += weight
            heaviest_extra = max(heaviest_extra, weight)
    fits = out.fits
    fits[row, Fit.MENTION_SHARE.value] = echoed / total
    fits[row, Fit.PART_SHARE.value] = 1 - extra / part_total
    fits[row, Fit.EXTRA.value] = extra
    fits[row, Fit.HEAVIEST_EXTRA.value] = heaviest_extra
    fits[row, Fit.EXTRA_INSIDE.value] = inside
    fits[row, Fit.EXTRA_AFTER.value] = pending
    if has_taken_more and names.part_counts[out.names[row]] == 1:
        fits[row, Fit.SPANS_PARTS.value] = 1
    elif max(heaviest_extra, fits[row, Fit.HEAVIEST_MISSING.value]) < HEAVY < part_total:
        fits[row, Fit.SAME_AS_PART.value] = 1
        fits[row, Fit.SAME_AS_WHOLE.value] = not has_more


@compiled_part
def _compare_characters(mention: Mention, names: Names, out: Alignments, row: int) -> None:
    first, end = names.character_starts[out.names[row]], names.character_starts[out.names[row] + 1]
    ours, theirs = mention.characters, names.characters
    shared = shared_as_written = 0
    for character in range(first, end):
        for place in range(len(ours)):
            if ours[place] == theirs[character]:
                shared += 1
                shared_as_written += place < mention.written
    out.fits[row, Fit.NAME_CHARACTERS.value] = shared / max(end - first, 1)
    out.fits[row, Fit.MENTION_CHARACTERS.value] = shared_as_written / max(mention.written, 1)


@compiled_part
def _compare_claims(mention: Mention, names: Names, out: Alignments, row: int, part: int) -> None:
    name, claims, fits = out.names[row], mention.claims, out.fits
    for line in range(claims.shape[1]):
        claimed, in_part, in_whole = names.claims[name, line], claims[part, line], claims[len(claims) - 1, line]
        said = in_part if in_part else in_whole
        fits[row, Fit.UNSTATED_CLAIMS.value] += claimed != 0 and said == 0
        fits[row, Fit.DROPPED_CLAIMS.value] += claimed == 0 and in_part != 0
        if (claimed and said and not claimed & said) or (names.demands[name, line] and not said):
            fits[row, Fit.CONTRADICTS.value] = 1
