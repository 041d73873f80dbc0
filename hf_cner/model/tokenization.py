"""A fast tokenizer with one token for each character, which also gives the model's features."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import BatchEncoding, PreTrainedTokenizerFast

from .errors import CnerError
from .features import FEATURE_NAMES, UNKNOWN_ID, Features, Featurizer
from .folding import fold
from .guards import push_own_files, refuse_push_on_save
from .sentences import WRAP
from .stored_format import STROKES, TERMS, VOCABULARY, read_json, read_strokes
from .text import TextBatch, check_note

PAD, UNKNOWN = "[PAD]", "[UNK]"
_SURROGATE = re.compile("[\ud800-\udfff]")


class CnerTokenizer(PreTrainedTokenizerFast):
    """Offsets are exact and nothing is truncated. `FEATURE_NAMES` lists what it adds to `input_ids`.

    The vocabulary holds folded characters only. Any other is unknown in `input_ids`, which makes the stock
    pipeline quote the caller's own text; the model reads `char_ids`.
    """

    vocab_files_names = {"tokenizer_file": VOCABULARY, "terms_file": TERMS, "strokes_file": STROKES}
    model_input_names = ["input_ids", "attention_mask", *FEATURE_NAMES]
    model = models.WordPiece
    unk_token_id = UNKNOWN_ID  # the stock pipeline asks at every character, and transformers would look it up

    def __init__(
        self,
        vocab: Mapping[str, int] | None = None,
        terms: Mapping[str, Sequence[str]] | None = None,
        strokes: Mapping[str, str] | None = None,
        terms_file: str | None = None,
        strokes_file: str | None = None,
        **kwargs: Any,
    ) -> None:
        if terms is None or strokes is None:
            if terms_file is None or strokes_file is None:
                raise CnerError(f"{kwargs.get('name_or_path', 'the tokenizer')} lacks terms.json or strokes.txt")
            terms, strokes = read_json(Path(terms_file)), read_strokes(Path(strokes_file), kwargs.get("stroke_count"))
        self.terms, self.strokes = dict(terms or {}), strokes
        if vocab is not None:
            self._tokenizer = Tokenizer(models.WordPiece(dict(vocab), unk_token=UNKNOWN))
            self._tokenizer.pre_tokenizer = pre_tokenizers.Split(Regex(r"[\s\S]"), behavior="isolated")
            self._tokenizer.decoder = decoders.Fuse()
        elif not kwargs.get("tokenizer_file"):
            raise CnerError(f"{kwargs.get('name_or_path', 'the tokenizer')} lacks tokenizer.json")
        fixed = {"pad_token": PAD, "unk_token": UNKNOWN, "split_special_tokens": True, "stroke_count": len(strokes)}
        super().__init__(**kwargs | fixed)
        self.featurizer = Featurizer(self.get_vocab(), self.terms, strokes)

    @classmethod
    def empty(cls, strokes: Mapping[str, str]) -> "CnerTokenizer":
        return cls({PAD: 0, UNKNOWN: UNKNOWN_ID}, {}, strokes)

    def extended(self, characters: Iterable[str], terms: Mapping[str, Sequence[str]]) -> "CnerTokenizer":
        """A copy that knows more. Known characters and term types keep their places."""
        vocab = self.get_vocab()
        for character in sorted(set(fold("".join(characters)))):
            vocab.setdefault(character, len(vocab))
        merged = {kind: sorted({*self.terms.get(kind, ()), *terms.get(kind, ())}) for kind in (*self.terms, *terms)}
        return type(self)(vocab, merged, self.strokes)

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return "".join(tokens)  # as the decoder does, but for lone surrogates too

    def save_pretrained(
        self,
        save_directory: str | os.PathLike[str],
        *,
        filename_prefix: str | None = None,
        push_to_hub: bool = False,
        **kwargs: Any,
    ) -> tuple[str, ...]:
        refuse_push_on_save(push_to_hub)
        saved = super().save_pretrained(save_directory, filename_prefix=filename_prefix, **kwargs)
        contents = {
            TERMS: json.dumps(self.terms, ensure_ascii=False),
            STROKES: "\n".join(character + order for character, order in self.strokes.items()) + "\n",
        }
        for name, content in contents.items():
            path = Path(save_directory, f"{filename_prefix}-{name}" if filename_prefix else name)
            path.write_text(content, encoding="utf-8")
            saved += (str(path),)
        return saved

    def push_to_hub(self, repo_id: str, **options: Any) -> str:
        return push_own_files(self, repo_id, **options)

    def __call__(
        self,
        text: Any = None,
        text_pair: Any = None,
        *,
        is_split_into_words: bool = False,
        return_tensors: str | None = None,
        **kwargs: Any,
    ) -> BatchEncoding:
        """Text that is split into words also gets `word_continues`, by which a word's label covers all of it."""
        if text_pair is not None:
            raise CnerError("the tokenizer takes single notes, not pairs")
        if is_split_into_words:
            is_batched = bool(text) and not isinstance(text[0], str)
        else:
            is_batched = isinstance(text, list | tuple)
        notes = text if is_batched else [text]
        pieces = [list(map(_checked_piece, note if is_split_into_words else [note])) for note in notes]
        batch = TextBatch(["".join(note) for note in pieces])
        features = self._features_with_wraps(batch)
        word_starts = None
        if is_split_into_words:
            word_starts = [np.cumsum([0, *map(len, words)]) for words in pieces]
            features["word_continues"] = _word_continues(batch, word_starts)
        encoded = super().__call__(
            pieces if is_split_into_words else [note for [note] in pieces],
            is_split_into_words=is_split_into_words,
            **kwargs,
        )
        feature_rows = _by_token(features, encoded, batch, word_starts)

        if return_tensors is not None:
            arrays = {name: np.array(rows, np.int64) for name, rows in (dict(encoded) | feature_rows).items()}
            if "offset_mapping" in arrays:  # an empty note needs its full rank, too
                arrays["offset_mapping"] = arrays["offset_mapping"].reshape(*arrays["input_ids"].shape, 2)
            return BatchEncoding(arrays, encoded.encodings, tensor_type=return_tensors)
        lists = dict(encoded) | {name: [row.tolist() for row in rows] for name, rows in feature_rows.items()}
        if not is_batched and not kwargs.get("return_overflowing_tokens"):
            lists = {name: rows[0] for name, rows in lists.items()}
        return BatchEncoding(lists, encoded.encodings)

    def pad(self, encoded_inputs: Any, *args: Any, **kwargs: Any) -> BatchEncoding:
        """transformers pads what it knows, and the features follow suit."""
        if not isinstance(encoded_inputs, Mapping):
            encoded_inputs = {name: [row[name] for row in encoded_inputs] for name in encoded_inputs[0]}
        blanks = self.featurizer(TextBatch([""])) | {"word_continues": np.zeros(0)}
        padded = super().pad(
            {name: rows for name, rows in encoded_inputs.items() if name not in blanks}, *args, **kwargs
        )
        ids = padded["input_ids"]
        is_batched = len(ids) > 0 and np.ndim(ids[0]) > 0
        lengths = list(map(len, ids)) if is_batched else [len(ids)]
        on_right = (kwargs.get("padding_side") or self.padding_side) == "right"
        for name, given in encoded_inputs.items():
            if name not in blanks:
                continue
            rows = [
                _padded(values, (length, *blanks[name].shape[1:]), on_right)
                for values, length in zip(given if is_batched else [given], lengths, strict=True)
            ]
            if isinstance(ids, list):
                padded[name] = [row.tolist() for row in rows] if is_batched else rows[0].tolist()
            else:
                stacked = np.stack(rows) if is_batched else rows[0]
                padded[name] = stacked if isinstance(ids, np.ndarray) else ids.new_tensor(stacked)
        return padded

    def _features_with_wraps(self, batch: TextBatch) -> Features:
        """A row for every character, since each is a token. The model leaves out those flagged as wraps."""
        features = self.featurizer(batch)
        if batch.origins is not None:
            for name, values in features.items():
                filler = WRAP if name == "sentence_starts" else 0
                features[name] = np.full((len(batch.joined), *values.shape[1:]), filler, values.dtype)
                features[name][batch.origins] = values
        return features


CnerTokenizer.register_for_auto_class()


def _checked_piece(piece: Any) -> str:
    """A note or a word, without the lone surrogates that the Rust tokenizer refuses."""
    check_note(piece)
    return _SURROGATE.sub("\ufffd", piece)


def _word_continues(batch: TextBatch, word_starts: list[np.ndarray]) -> np.ndarray:
    """0 at the first character of each word. A note's `word_starts` end with its length."""
    continues = np.ones(len(batch.joined), np.int64)
    for offset, starts in zip(batch.joined_offsets[:-1], word_starts, strict=True):
        continues[offset + starts[starts < starts[-1]]] = 0
    return continues


def _by_token(
    features: Features, encoded: BatchEncoding, batch: TextBatch, word_starts: list[np.ndarray] | None
) -> dict[str, list[np.ndarray]]:
    """Each feature for each row of tokens. Offsets match tokens to characters, under any padding or truncation."""
    rows: dict[str, list[np.ndarray]] = {name: [] for name in features}
    notes_of_rows = encoded.get("overflow_to_sample_mapping", range(len(encoded.encodings)))
    for note, encoding in zip(notes_of_rows, encoded.encodings, strict=True):
        is_real = np.array(encoding.attention_mask, np.bool_)
        places = np.array([start for start, _ in encoding.offsets], np.int64)[is_real] + batch.joined_offsets[note]
        if word_starts is not None:  # offsets then count within a word
            places += word_starts[note][[word for word in encoding.word_ids if word is not None]]
        for name, values in features.items():
            row = np.zeros((len(is_real), *values.shape[1:]), np.int64)
            row[is_real] = values[places]
            rows[name].append(row)
    return rows


def _padded(values: Any, shape: tuple[int, ...], on_right: bool) -> np.ndarray:
    row = np.zeros(shape, np.int64)
    if len(values):
        first = 0 if on_right else len(row) - len(values)
        row[first : first + len(values)] = np.asarray(values)
    return row
