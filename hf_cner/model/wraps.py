"""Telling a line break that only wraps a long line from one that ends something.

A break is a wrap if punctuation shows that the sentence goes on, or if its line is full: the next word would not have
fitted into the note's common width.
"""

from typing import Any

import numpy as np

from .compiling import compiled, compiled_part
from .folding import CODE_POINTS, NEWLINE, SPACE

_NARROWEST, _WIDEST = (15, 29), 260  # the widths that are searched, in characters and in columns
_NARROWEST_LONE_WRAP = 28  # characters
_MANY = 3  # full lines that are no accident
_LONGEST_WORD = 20
_LONGEST_LABEL = 8  # characters before the colon of a form's field
_CHARACTERS, _COLUMNS = 0, 1  # the units of width
_CR = ord("\r")
_ASCII, _ONE_COLUMN = 0x80, 0xA0  # the code points below these
_TOO_LONG, _FITS, _FITS_EXACTLY = -8, 4, 5  # a line's vote for a width

_VISIBLE, _DIGIT, _NUMBERER, _BULLET, _PAUSE = (1 << bit for bit in range(5))
_FULL_STOP, _COLON, _HYPHEN, _COMMA, _OPENER, _CLOSER = (1 << bit for bit in range(5, 11))
_LEFT_BRACKET, _RIGHT_BRACKET = (1 << bit for bit in range(11, 13))


def _kinds_table() -> np.ndarray:
    table = np.full(CODE_POINTS, _VISIBLE, np.int16)
    table[[SPACE, NEWLINE]] = 0
    for kind, characters in (
        (_DIGIT, "0123456789"),
        (_NUMBERER, ".、)"),
        (_BULLET, "•●■□☑☐◆①②③④⑤⑥⑦⑧⑨【"),
        (_PAUSE, ",、;。"),
        (_FULL_STOP, "。!?"),
        (_COLON, ":"),
        (_HYPHEN, "-"),
        (_COMMA, ",、"),
        (_OPENER, "(“‘【《"),
        (_CLOSER, ",、;。:!?)”’】》%"),  # no sentence begins with one
        (_LEFT_BRACKET, "("),
        (_RIGHT_BRACKET, ")"),
    ):
        table[list(map(ord, characters))] |= kind
    return table


_KINDS = _kinds_table()
Line = Any  # a record of this type:
_LINE = np.dtype(
    [
        ("start", np.int64),
        ("text_start", np.int64),  # without the blanks around the line
        ("text_end", np.int64),
        ("end", np.int64),  # before its line break
        ("kinds", np.int64),  # of all its characters
        ("width", np.int64, 2),  # in each unit, without trailing blanks
        ("least", np.int64, 2),  # the range of widths at which a wrapper would end the line here; it may be empty
        ("most", np.int64, 2),
    ]
)


def mark_wraps(codes: np.ndarray, written: np.ndarray, offsets: np.ndarray, wraps: np.ndarray) -> None:
    """Flag in `wraps` the characters to read through. `codes` are folded, and `written` are as the note has them."""
    if breaks := np.count_nonzero(codes == NEWLINE):
        lines, votes = np.empty(breaks + 1, _LINE), np.empty(_WIDEST, np.int64)
        _mark(codes, written, _KINDS.take(codes), offsets, lines, votes, wraps)


@compiled
def _mark(
    codes: np.ndarray,
    written: np.ndarray,
    kinds: np.ndarray,
    offsets: np.ndarray,
    lines: np.ndarray,
    votes: np.ndarray,
    wraps: np.ndarray,
) -> None:
    for text in range(len(offsets) - 1):
        start, count = offsets[text], 0
        while start < offsets[text + 1]:
            start = _read_line(codes, written, kinds, start, offsets[text + 1], lines[count])
            if count and _may_go_on(kinds, lines[count - 1], lines[count]):
                _make_room_for_word(written, kinds, lines[count - 1], lines[count])
            count += 1
        if count < 2:
            continue
        unit, width = _common_width(lines, count, votes)
        is_wrapped = _is_running_text(codes, kinds, lines, count, unit, width)
        is_padded = lines[0].end > lines[0].text_end and lines[count - 2].end > lines[count - 2].text_end
        for number in range(count - 1):
            line, following = lines[number], lines[number + 1]
            if not (line.kinds and following.kinds):
                continue
            last, first = kinds[line.text_end - 1], kinds[following.text_start]
            most = line.most[unit]
            if last & _FULL_STOP and following.text_start == following.start:
                most = line.width[unit] + unit  # a paragraph seldom ends just at the margin; a column may be left over
            is_full = is_wrapped and line.least[unit] <= width <= most
            is_hyphenated = is_wrapped and last & _HYPHEN != 0 and line.most[unit] > 0
            if is_full or is_hyphenated or last & (_COMMA | _OPENER) or first & _CLOSER:
                # A blank stays if the text had it before it was wrapped.
                kept = following.start if following.text_start == following.start + 1 else -1
                if is_full and line.end > line.text_end and line.width[unit] < width and not is_padded:
                    kept = line.text_end
                for position in range(line.text_end, following.text_start):
                    wraps[position] = position != kept


@compiled_part
def _read_line(codes: np.ndarray, written: np.ndarray, kinds: np.ndarray, start: int, end: int, line: Line) -> int:
    """Describe the line at `start`, in a note that ends at `end`, and give the next line's start."""
    line.start = line.text_start = line.text_end = position = start
    line.kinds = line.width[_COLUMNS] = columns = 0
    while position < end and codes[position] != NEWLINE:
        columns += 1 if written[position] < _ONE_COLUMN else 2
        if kinds[position]:
            line.text_start = line.text_start if line.kinds else position
            line.text_end, line.width[_COLUMNS] = position + 1, columns
            line.kinds |= kinds[position]
        position += 1
    line.end, line.width[_CHARACTERS] = position, line.text_end - start

    hanging = 0  # closing punctuation may stand beyond the margin
    while hanging < 2 and line.text_end - hanging > start and kinds[line.text_end - hanging - 1] & _CLOSER:
        hanging += 1
    line.least[_CHARACTERS] = line.width[_CHARACTERS] - hanging
    line.least[_COLUMNS] = line.width[_COLUMNS] - 2 * hanging
    line.most[_CHARACTERS] = line.most[_COLUMNS] = 0
    is_crlf = position + 1 < end and written[position] == _CR and written[position + 1] == NEWLINE
    return position + 2 if is_crlf else position + 1


@compiled_part
def _may_go_on(kinds: np.ndarray, line: Line, following: Line) -> bool:
    """Not after a full stop, and not into an item of a list."""
    if not (line.kinds and following.kinds):
        return False
    last, position = kinds[line.text_end - 1], following.text_start
    if last & _FULL_STOP or kinds[position] & _BULLET:
        return False
    while position < following.text_end - 2 and kinds[position] & _DIGIT:
        position += 1
    is_numbered = 0 < position - following.text_start <= 2 and kinds[position] & _NUMBERER != 0
    is_in_number = (last | kinds[position + 1]) & _DIGIT != 0
    return not is_numbered or is_in_number or _ends_in_brackets(kinds, line)


@compiled_part
def _ends_in_brackets(kinds: np.ndarray, line: Line) -> bool:
    """As （0-- does, so that the 12） on the next line numbers no item."""
    position = line.text_end - 1
    while position > line.text_start and not kinds[position] & (_LEFT_BRACKET | _RIGHT_BRACKET):
        position -= 1
    return kinds[position] & _LEFT_BRACKET != 0


@compiled_part
def _make_room_for_word(written: np.ndarray, kinds: np.ndarray, line: Line, following: Line) -> None:
    """The line is full at any width too narrow for the next word: a Latin one whole, with its punctuation."""
    characters = columns = 0
    for position in range(following.text_start, following.text_end):
        is_latin = written[position - 1] < _ASCII and written[position] < _ASCII and kinds[position] != 0
        is_attached = is_latin or kinds[position] & _CLOSER or kinds[position - 1] & _OPENER
        if characters == _LONGEST_WORD or (characters and not is_attached):
            break
        characters += 1
        columns += 1 if written[position] < _ONE_COLUMN else 2
    # A blank may have been dropped after a Latin word. More than two are padding.
    blanks = line.end - line.text_end
    if not 0 < blanks <= 2:
        blanks = 1 if written[line.text_end - 1] < _ASCII else 0
    line.most[_CHARACTERS] = line.width[_CHARACTERS] + blanks + characters - 1
    line.most[_COLUMNS] = line.width[_COLUMNS] + blanks + columns - 1


@compiled_part
def _common_width(lines: np.ndarray, count: int, votes: np.ndarray) -> tuple[int, int]:
    """The unit and the width at which most lines are full, and fewest too long."""
    best_unit, best_width, best_votes = 0, -1, 0
    for unit in range(2):
        for width in range(_WIDEST):
            votes[width] = 0
        for number in range(count):
            line, width = lines[number], _NARROWEST[unit]
            while width < _WIDEST and (width < line.least[unit] or width <= line.most[unit]):
                if width < line.least[unit]:
                    votes[width] += _TOO_LONG
                else:
                    votes[width] += _FITS_EXACTLY if width == line.width[unit] else _FITS
                width += 1
        for width in range(_WIDEST):
            if votes[width] > best_votes:
                best_unit, best_width, best_votes = unit, width, votes[width]
    return best_unit, best_width


@compiled_part
def _is_running_text(
    codes: np.ndarray, kinds: np.ndarray, lines: np.ndarray, count: int, unit: int, width: int
) -> bool:
    """Whether the full lines are wrapped prose. The lines of a list or a form may be equally long by chance."""
    full = punctuated = end_alike = before_fields = finished = characters = items = 0
    for number in range(count - 1):
        line, following = lines[number], lines[number + 1]
        if width < 0 or not line.least[unit] <= width <= line.most[unit]:
            is_unfinished = line.most[unit] > 0 and line.width[_CHARACTERS] > _LONGEST_LABEL
            # Some wrappers end a line early at a hyphen, as in a date.
            items += is_unfinished and not kinds[line.text_end - 1] & _HYPHEN
            continue
        full += 1
        characters = line.width[_CHARACTERS]
        punctuated += line.kinds & _PAUSE != 0
        finished += (line.kinds | following.kinds) & _FULL_STOP != 0
        next_last = following.text_end - (2 if kinds[following.text_end - 1] & _FULL_STOP else 1)
        end_alike += codes[line.text_end - 1] == codes[next_last]
        colon = following.text_start
        while colon < following.text_end - 1 and not kinds[colon] & (_COLON | _PAUSE):
            colon += 1
        before_fields += kinds[colon] & _COLON != 0 and 0 < colon - following.text_start <= _LONGEST_LABEL
    if 2 * punctuated < full or 2 * end_alike >= full or 4 * before_fields > 3 * full:
        return False
    return full >= _MANY or (finished > 0 and not items and (full > 1 or characters >= _NARROWEST_LONE_WRAP))
