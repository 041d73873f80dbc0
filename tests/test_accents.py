import unicodedata

import pytest

import hf_cner


@pytest.mark.parametrize("text", ["患者来自Montréal，无发热。", "考虑Ménière病、Sjögren综合征，予倍他司汀。", "é"])
def test_accents_change_no_finding_however_they_are_stored(text):
    ner = hf_cner.pipeline(dictionary=[("Ménière病", "疾病和诊断")])
    apart = unicodedata.normalize("NFD", text)
    expected = [(found["word"], found["entity_group"], found["score"]) for found in ner(text)]
    words = [
        (unicodedata.normalize("NFC", found["word"]), found["entity_group"], found["score"]) for found in ner(apart)
    ]
    assert words == expected


def test_a_term_may_have_its_accents_apart():
    ner = hf_cner.pipeline(dictionary=[(unicodedata.normalize("NFD", "Ménière病"), "罕见病"), ("眩晕", "罕见病")])
    found = [each["word"] for each in ner("Ménière病，Meniere病") if each["entity_group"] == "罕见病"]
    assert found == ["Ménière病", "Meniere病"]
