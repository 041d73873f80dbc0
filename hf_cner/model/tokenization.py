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
        pieces = notes if is_split_into_words else [[note] for note in notes]
        for note in pieces:
            for piece in note:
                check_note(piece)
        pieces = [[_SURROGATE.sub("\ufffd", piece) for piece in note] for note in pieces]
        batch = TextBatch(["".join(note) for note in pieces])
        features = self._features_with_wraps(batch)
        piece_starts = [np.cumsum([0, *map(len, note)]) for note in pieces]
        if is_split_into_words:
            features["word_continues"] = np.ones(len(batch.joined), np.int64)
            for offset, starts in zip(batch.joined_offsets, piece_starts, strict=False):
                features["word_continues"][offset + starts[starts < starts[-1]]] = 0
        encoded = super().__call__(
            pieces if is_split_into_words else [note[0] for note in pieces],
            is_split_into_words=is_split_into_words,
            **kwargs,
        )

        # Tokens are matched to characters by their offsets, which holds under any padding or truncation.
        arrays = {name: [np.array(row, np.int64) for row in rows] for name, rows in encoded.items()}
        if "offset_mapping" in arrays:  # an empty note needs its full rank, too
            arrays["offset_mapping"] = [row.reshape(-1, 2) for row in arrays["offset_mapping"]]
        arrays |= {name: [] for name in features}
        notes_of_rows = encoded.get("overflow_to_sample_mapping", range(len(notes)))
        for note, encoding in zip(notes_of_rows, encoded.encodings, strict=True):
            real = np.array(encoding.attention_mask, np.bool_)
            index = np.array([start for start, _ in encoding.offsets], np.int64)[real] + batch.joined_offsets[note]
            if is_split_into_words:
                index += piece_starts[note][[piece for piece in encoding.word_ids if piece is not None]]
            for name, values in features.items():
                row = np.zeros((len(real), *values.shape[1:]), np.int64)
                row[real] = values[index]
                arrays[name].append(row)

        if return_tensors is not None:
            stacked = {name: np.stack(rows) for name, rows in arrays.items()}
            return BatchEncoding(stacked, encoded.encodings, tensor_type=return_tensors)
        lists = dict(encoded) | {name: [row.tolist() for row in arrays[name]] for name in features}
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
        is_batched = len(padded["input_ids"]) > 0 and np.ndim(padded["input_ids"][0]) > 0
        lengths = list(map(len, padded["input_ids"])) if is_batched else [len(padded["input_ids"])]
        on_right = (kwargs.get("padding_side") or self.padding_side) == "right"
        for name in (name for name in encoded_inputs if name in blanks):
            rows = []
            for given, length in zip(
                encoded_inputs[name] if is_batched else [encoded_inputs[name]], lengths, strict=True
            ):
                rows.append(np.zeros((length, *blanks[name].shape[1:]), np.int64))
                if len(given):
                    first = 0 if on_right else length - len(given)
                    rows[-1][first : first + len(given)] = np.asarray(given)
            if isinstance(padded["input_ids"], list):
                padded[name] = [row.tolist() for row in rows] if is_batched else rows[0].tolist()
            else:
                stacked = np.stack(rows) if is_batched else rows[0]
                is_numpy = isinstance(padded["input_ids"], np.ndarray)
                padded[name] = stacked if is_numpy else padded["input_ids"].new_tensor(stacked)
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
