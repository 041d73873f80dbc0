from collections import Counter
from pathlib import Path

import pytest

from hf_cner.starter import term_lists
from hf_cner.starter.term_lists import KINDS, built_in_terms


def test_every_list_is_registered():
    assert {path.stem for path in Path(term_lists.__file__).with_name("terms").glob("*.txt")} == set(KINDS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_list_holds_bare_terms_each_once(kind):
    counts = Counter(built_in_terms()[kind])
    assert [term for term, count in counts.items() if count > 1] == []
    assert [term for term in counts if term != term.strip() or set(term) & set("[]{}<>|，。")] == []
