"""Model-written notes and tiny models for the tests."""

import random

import torch

from hf_cner.data.notes import Entity, Note
from hf_cner.model.ensemble import CnerEnsembleForTokenClassification
from hf_cner.model.tokenization import CnerTokenizer
from hf_cner.model.variants import VARIANTS
from hf_cner.starter.term_lists import built_in_strokes
from hf_cner.training.building import shape_settings

MENTIONS = {
    "解剖部位": ["上腹", "上腹部", "胸", "左下肢", "腰背部", "腹"],
    "症状描述": ["疼痛", "不适", "麻木", "痛"],
    "独立症状": ["恶心", "呕吐", "发热", "咳嗽", "头晕", "乏力"],
    "药物": ["阿司匹林", "奥沙利铂", "二甲双胍", "5-FU"],
    "手术": ["胃癌根治术", "阑尾切除术", "胆囊切除术"],
    "检查": ["心电图", "血常规", "彩超"],
}
LABELS = list(MENTIONS)[:5]
PATTERNS = [
    ["患者", "解剖部位", "症状描述", "，伴", "独立症状", "。"],
    ["无", "独立症状", "独立症状", "。"],
    ["独立症状"],
    ["服", "药物", "。"],
    ["行", "手术", "后予", "药物", "化疗。"],
    ["复查", "检查", "正常。"],
    ["一般情况可。"],
]
SIZES = {"char_size": 16, "bigram_size": 4, "word_size": 4, "stroke_size": 4, "dictionary_size": 4, "hidden_size": 16}
SIZES |= {"bigram_buckets": 512, "word_buckets": 512}
TINY_RECIPE = (
    "cw2vec_epochs = 1\n[training]\nepochs = 1\nmin_steps = 80\nbatch_size = 256\nlearning_rate = 0.03\n"
    "[fine_tuning]\nepochs = 1\nmin_steps = 80\nbatch_size = 256\nlearning_rate = 0.02\n"
    "[model]\ndropout = 0.05\n" + "".join(f"{name} = {size}\n" for name, size in SIZES.items())
)
TINY_BERT = {"model_type": "bert", "vocab_size": 64, "hidden_size": 8, "num_hidden_layers": 1}
TINY_BERT |= {"num_attention_heads": 2, "intermediate_size": 8}


def make_notes(count, seed, labels=LABELS):
    rng = random.Random(seed)
    notes = []
    for number in range(count):
        text, entities = "", []
        for pattern in rng.choices(PATTERNS, k=6):
            for part in pattern:
                piece = rng.choice(MENTIONS.get(part, [part]))
                if part in labels:
                    entities.append(Entity(len(text), len(text) + len(piece), part))
                text += piece
            text += "" if text.endswith("。") else "\n"
        notes.append(Note(str(number), text, entities))
    return notes


def make_tokenizer():
    texts = [note.text for note in make_notes(40, seed=0)]
    return CnerTokenizer.empty(built_in_strokes()).extended(texts, MENTIONS)


def random_model(variant, tokenizer, seed=0, labels=LABELS):
    torch.manual_seed(seed)
    extra = {"encoder": TINY_BERT, "opening_token": 1, "closing_token": 2} if variant == "transformer" else {}
    model = VARIANTS[variant](VARIANTS[variant].config_class(**SIZES, **shape_settings(tokenizer, labels), **extra))
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.normal_(std=0.5)
        if variant == "transformer":
            model.tokens.random_(64)
    return model.eval()


def random_ensemble(tokenizer):
    members = [random_model(variant, tokenizer) for variant in ("cnn", "lattice", "transformer")]
    return CnerEnsembleForTokenClassification.from_members(members, {"药物": [0], "手术": [1], "解剖部位": [2]})


def triples(entities):
    return [(entity["start"], entity["end"], entity["entity_group"]) for entity in entities]
