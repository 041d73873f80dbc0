"""Whether a finding is present, and the word that says otherwise. As in ConText, a cue claims its scope."""

from typing import Any, Literal

import numpy as np

from hf_cner.clinical.annotator import Annotator, Columns, Reading, Settings
from hf_cner.clinical.context.cues import ASSERTIONS, HYPOTHETICAL, PRESENT
from hf_cner.clinical.context.only_named import OnlyNamed
from hf_cner.clinical.context.scopes import find_cues
from hf_cner.clinical.context.tokens import token_reader
from hf_cner.data.fields import Column, Field

_NAMES = np.array(ASSERTIONS, object)


class AssertionRules(Annotator):
    fields = (
        Field("assertion", Literal[ASSERTIONS], (Column("assertion", "string", "状态"),)),
        Field("cue", str | None, (Column("cue", "string", "提示词"),)),
    )

    def __init__(self, settings: Settings) -> None:
        self._read_tokens = token_reader(settings.cues)
        self._only_named = OnlyNamed(settings.cues)

    def __call__(self, reading: Reading) -> Columns:
        tokens, batch = reading.shared(self._read_tokens), reading.batch
        cues = find_cues(tokens.stream).take(tokens.holders)
        assertions = cues["assertion"]
        for span, start, end in self._only_named(reading, tokens):
            if assertions[span] == PRESENT:
                assertions[span], cues["start"][span], cues["end"][span] = HYPOTHETICAL, start, end
        asserted = assertions.nonzero()[0]
        words: list[Any] = [None] * len(assertions)
        starts, ends = cues["start"][asserted], cues["end"][asserted]
        is_written = starts < ends
        for span, word in zip(
            asserted[is_written].tolist(), batch.locate(starts[is_written], ends[is_written])[2], strict=True
        ):
            words[span] = word
        if reading.headings is not None:  # the other cues are names of columns
            notes = batch.offsets.searchsorted(starts[~is_written], "right") - 1
            for span, note in zip(asserted[~is_written].tolist(), notes.tolist(), strict=True):
                words[span] = reading.headings[note]
        return {"assertion": _NAMES[assertions].tolist(), "cue": words}
