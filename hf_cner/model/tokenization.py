"""A fast tokenizer with one token for each character, which also gives the model's features."""

import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import BatchEncoding, PreTrainedTokenizerFast

from .errors import CnerError
from .features import FEATURE_NAMES, UNKNOWN_ID, Featurizer, parse_strokes
from .folding import fold
from .repository import Repository, Token, refuse_push_on_save
from .text import TextBatch, check_note

PAD, UNKNOWN = "[PAD]", "[UNK]"
_SURROGATE = re.compile("[\ud800-\udfff]")


class CnerTokenizer(PreTrainedTokenizerFast):
    """Offsets are exact and nothing is truncated. `FEATURE_NAMES` lists what it adds to `input_ids`.

    The vocabulary holds folded characters only. Any other is unknown in `input_ids`, which makes the stock
    pipeline quote the caller's own text; the model reads `char_ids`.
    """

    vocab_files_names = {"tokenizer_file": "tokenizer.json", "terms_file": "terms.json", "strokes_file": "strokes.txt"}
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
            terms = json.loads(Path(terms_file).read_text(encoding="utf-8"))
            strokes = parse_strokes(Path(strokes_file).read_text(encoding="utf-8"))
            # Unlike JSON, a cut-off table would still parse.
            if len(strokes) != kwargs.get("stroke_count"):
                raise CnerError(f"{strokes_file} is incomplete")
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

    def save_pretrained(self, *args: Any, push_to_hub: bool = False, **kwargs: Any) -> tuple[str, ...]:
        refuse_push_on_save(push_to_hub)
        return super().save_pretrained(*args, **kwargs)

    def push_to_hub(
        self,
        repo_id: str,
        *,
        private: bool | None = True,
        token: Token = None,
        commit_message: str = "Upload tokenizer",
    ) -> str:
        """As private as the model's, since the tokenizer holds the user's dictionary."""
        with TemporaryDirectory() as folder:
            self.save_pretrained(folder)
            repository = Repository(repo_id, public=private is False, token=token)
            repository.commit(Path(folder), [file.name for file in Path(folder).iterdir()], commit_message)
        return repository.url

    def _encode_plus(
        self,
        text: Any,
        text_pair: Any = None,
        is_split_into_words: bool = False,
        return_tensors: str | None = None,
        **kwargs: Any,
    ) -> BatchEncoding:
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
        batch = TextBatch(["".join(note) for note in pieces], unwrap=False)
        features = self.featurizer(batch)
        encoded = super()._encode_plus(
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
            index = np.array([start for start, _ in encoding.offsets], np.int64)[real] + batch.offsets[note]
            if is_split_into_words:
                piece_starts = np.cumsum([0, *map(len, pieces[note])])
                index += piece_starts[[piece for piece in encoding.word_ids if piece is not None]]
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

    def _pad(self, encoded_inputs: dict[str, Any], padding_side: str | None = None, **kwargs: Any) -> dict[str, Any]:
        padded = super()._pad(encoded_inputs, padding_side=padding_side, **kwargs)
        for name, blank in self.featurizer(TextBatch([""])).items():
            if name in padded:
                row = np.zeros(blank.shape[1:], np.int64).tolist()
                padding = [row] * (len(padded["input_ids"]) - len(padded[name]))
                on_right = (padding_side or self.padding_side) == "right"
                padded[name] = padded[name] + padding if on_right else padding + padded[name]
        return padded

    def _save_pretrained(
        self,
        save_directory: str | os.PathLike[str],
        file_names: tuple[str, ...],
        legacy_format: bool | None = None,
        filename_prefix: str | None = None,
    ) -> tuple[str, ...]:
        contents = {
            "terms_file": json.dumps(self.terms, ensure_ascii=False),
            "strokes_file": "\n".join(character + order for character, order in self.strokes.items()) + "\n",
        }
        for key, content in contents.items():
            path = Path(
                save_directory, (f"{filename_prefix}-" if filename_prefix else "") + self.vocab_files_names[key]
            )
            path.write_text(content, encoding="utf-8")
            file_names += (str(path),)
        return super()._save_pretrained(save_directory, file_names, legacy_format, filename_prefix)


CnerTokenizer.register_for_auto_class()
