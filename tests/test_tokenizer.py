import random
from itertools import pairwise

import numpy as np
import pytest
import rjieba
from tiny import MENTIONS, make_notes
from transformers import AutoTokenizer

from hf_cner import CnerError
from hf_cner.model.features import FEATURE_NAMES, LENGTH_BASE
from hf_cner.model.matcher import Matcher
from hf_cner.model.sentences import MAX_SENTENCE_LENGTH, mark_sentences, to_offsets
from hf_cner.model.text import TextBatch

AWKWARD = "  𬌗面疼痛😷\r\nＣＴ示e\u0301\x00[PAD]\ud800\u3000发热"


def positions(length):
    return [4] if length == 1 else [1, *[2] * (length - 2), 3]


def sentences(text):
    batch = TextBatch([text])
    return [text[a:b] for a, b in pairwise(to_offsets(mark_sentences(batch.codes, batch.offsets)))]


def test_each_character_is_one_token(tokenizer):
    encoded = tokenizer(AWKWARD, return_offsets_mapping=True)
    assert encoded["offset_mapping"] == [(at, at + 1) for at in range(len(AWKWARD))]
    assert {len(encoded[name]) for name in FEATURE_NAMES} == {len(AWKWARD)}


def test_width_and_case_change_no_feature(tokenizer):
    wide, narrow = tokenizer("予５－Ｆｕ，恶心"), tokenizer("予5-fU,恶心")
    assert [wide[name] for name in FEATURE_NAMES] == [narrow[name] for name in FEATURE_NAMES]
    assert [row[3] for row in wide["term_tags"][1:5]] == positions(4)


def test_strokes_are_known_beyond_the_vocabulary(tokenizer):
    encoded = tokenizer("肝a")
    assert encoded["char_ids"][0] == tokenizer.unk_token_id
    assert [np.base_repr(code, 6)[::-1] for code in encoded["stroke_codes"]] == ["3511112", "0"]


def test_words_terms_and_lattice_agree_with_a_plain_search(tokenizer):
    text = "患者上腹部疼痛伴恶心呕吐行胃癌根治术后予奥沙利铂"
    encoded, words = tokenizer(text), rjieba.cut(text)
    assert encoded["word_tags"] == [tag for word in words for tag in positions(len(word))]
    for column, terms in enumerate(MENTIONS.values()):
        expected = []
        while len(expected) < len(text):
            longest = max((len(term) for term in terms if text.startswith(term, len(expected))), default=0)
            expected += positions(longest) if longest else [0]
        assert [row[column] for row in encoded["term_tags"]] == expected

    ends = np.cumsum([len(word) for word in words])
    lattice = {(end, len(word)) for word, end in zip(words, ends, strict=True)}
    lattice |= {(text.find(t) + len(t), len(t)) for terms in MENTIONS.values() for t in terms if t in text}
    found = {(at + 1, word % LENGTH_BASE) for at, row in enumerate(encoded["lattice_words"]) for word in row if word}
    assert found == {(end, length) for end, length in lattice if length > 1}


def test_the_matcher_finds_what_a_plain_search_finds():
    rng = random.Random(0)
    terms = sorted({"".join(rng.choices("腹痛胀𬌗", k=rng.randint(1, 4))) for _ in range(60)})
    batch = TextBatch(["".join(rng.choices("腹痛胀𬌗无", k=size)) for size in (50, 0, 3, 70)])
    expected = [
        (start, end, terms.index(batch.joined[start:end]))
        for first, last in pairwise(batch.offsets)
        for start in range(first, last)
        for end in range(start + 1, last + 1)
        if batch.joined[start:end] in terms
    ]
    assert list(zip(*Matcher(terms).find_all(batch.codes, batch.offsets), strict=True)) == expected


def test_sentences():
    assert sentences(" 发热。咳 嗽 \r\n 痛 ") == [" ", "发热。", "咳 嗽", " \r\n ", "痛", " "]
    assert sentences("痛" * 100 + "；" + "痛" * 50 + "，" + "痛" * 100)[0] == "痛" * 100 + "；"
    assert max(map(len, sentences("痛" * 999 + " " * 999))) == MAX_SENTENCE_LENGTH


@pytest.mark.parametrize("side", ["left", "right"])
def test_a_notes_features_do_not_depend_on_its_batch(tokenizer, side):
    texts = ["恶", "心", "", AWKWARD, *(note.text for note in make_notes(3, seed=1))]
    alone = [tokenizer(text) for text in texts]
    together = tokenizer(texts, padding=True, padding_side=side, return_tensors="np")
    padded_later = tokenizer.pad(alone, padding_side=side, return_tensors="np")
    for name in FEATURE_NAMES:
        assert np.array_equal(together[name], padded_later[name])
        for row, mask, own in zip(together[name], together["attention_mask"], alone, strict=True):
            assert row[mask == 1].tolist() == own[name]


def test_split_words_and_truncation_keep_features_aligned(tokenizer):
    whole = tokenizer("无恶心呕吐")
    split = dict(tokenizer(["无恶", "心", "呕吐"], is_split_into_words=True))
    assert split == dict(whole) | {"word_continues": [0, 1, 0, 0, 1]}
    assert tokenizer("无恶心呕吐", truncation=True, max_length=2)["term_tags"] == whole["term_tags"][:2]


def test_it_saves_and_loads(tokenizer, tmp_path):
    tokenizer.save_pretrained(tmp_path)
    loaded = type(tokenizer).from_pretrained(tmp_path)
    assert dict(loaded(AWKWARD)) == dict(tokenizer(AWKWARD))
    (tmp_path / "terms.json").unlink()
    with pytest.raises(CnerError, match="terms.json"):
        type(tokenizer).from_pretrained(tmp_path)


def test_the_auto_class_opens_it(model_dir):
    assert AutoTokenizer.from_pretrained(model_dir).is_fast
