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
