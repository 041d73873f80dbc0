"""A whole checkpoint (weights, tokenizer, code, card and training record), saved or pushed."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from huggingface_hub import snapshot_download, try_to_load_from_cache
from huggingface_hub.errors import HFValidationError
from safetensors import SafetensorError, safe_open
from transformers import PreTrainedModel

from .card import Table, render_card, with_metadata_of, with_usage_of
from .errors import CnerError
from .hub_ids import is_hub_id
from .repository import Repository, Token, explaining
from .stored_format import CARD, CONFIG, DATA_FILES, RECORD, WEIGHTS, read_json, read_part
from .tokenization import CnerTokenizer

logger = logging.getLogger(__name__)


def save_checkpoint(model: PreTrainedModel, tokenizer: CnerTokenizer, folder: str | os.PathLike[str]) -> None:
    if Path(folder, CARD).exists() and not Path(folder, WEIGHTS).exists():
        raise CnerError(f"{folder} holds a {CARD} and no model, and the card would replace it: choose another folder")
    with _writing(folder):
        Path(folder).mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".partial-", dir=folder) as temporary:
            card = _write(model, tokenizer, Path(temporary), _origin(model, None))
            Path(temporary, CARD).write_text(with_usage_of(card, "."), encoding="utf-8")
            # Nothing opens without a config, so a mix of old and new files cannot pass for a model.
            Path(folder, CONFIG).unlink(missing_ok=True)
            for file in sorted(Path(temporary).iterdir(), key=lambda file: file.name == CONFIG):
                file.replace(Path(folder, file.name))


def push_checkpoint(model: PreTrainedModel, tokenizer: CnerTokenizer | None, repo_id: str, **options: Any) -> str:
    """Only files written here are sent, so nothing that lies beside a model can leave with it."""
    origin = _origin(model, options.get("token"))
    if tokenizer is None:
        if origin is None or not (origin / "tokenizer.json").exists():
            raise CnerError("a model is of no use without its tokenizer: pass it, as push_to_hub(..., tokenizer=...)")
        tokenizer = CnerTokenizer.from_pretrained(origin)
    with TemporaryDirectory() as temporary, _writing(temporary):
        card = _write(model, tokenizer, Path(temporary), origin)
        repository = Repository(repo_id, **options)
        card = _with_edits_on_the_hub(card, Path(temporary), repository)
        Path(temporary, CARD).write_text(with_usage_of(card, repository.id), encoding="utf-8")
        return repository.commit(Path(temporary))


def _with_edits_on_the_hub(card: str, folder: Path, repository: Repository) -> str:
    """The Hub's card stays if ours has no news. Otherwise the metadata that was added there does, such as a licence."""
    if (theirs := repository.read(CARD)) is None:
        return card
    config, record = read_json(folder / CONFIG), read_json(folder / RECORD)
    is_unedited = with_usage_of(card, ".") == render_card(config, record)
    if is_unedited and record and repository.read(RECORD) == (folder / RECORD).read_text(encoding="utf-8"):
        return theirs
    return with_metadata_of(card, theirs)


@contextmanager
def _writing(folder: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except CnerError:
        raise
    except Exception as error:  # safetensors and tokenizers each have their own type for a full disk
        raise CnerError(f"cannot write {folder}: {error}") from error


def _write(model: PreTrainedModel, tokenizer: CnerTokenizer, folder: Path, origin: Path | None) -> str:
    """Write all but the card, and return that. The origin's card and record hold only while the model is unchanged."""
    model.save_pretrained(folder)
    config = read_json(folder / CONFIG)
    members = config.get("members", [config])
    if members[0]["vocab_size"] != len(tokenizer):
        raise CnerError("the tokenizer is not this model's: their vocabularies differ in size")
    tokenizer.save_pretrained(folder)

    record: Table = {}
    card = None
    if origin and _is_same_model(origin, folder):
        record = read_json(origin / RECORD) if (origin / RECORD).exists() else {}
        card = read_part(origin / CARD) if (origin / CARD).exists() else None
    elif origin:
        logger.info("the model differs from the one that was loaded, so it gets a new card, without scores")
    # Written even if empty, so that it replaces the record of an earlier model.
    (folder / RECORD).write_text(json.dumps(record, ensure_ascii=False, indent=1), encoding="utf-8")
    return card or render_card(config, record)


def local_copy(name: object, options: dict[str, Any]) -> Path | None:
    """Where `from_pretrained`, called with these options, has just found a model."""
    subfolder = options.get("subfolder") or ""
    if name and Path(str(name)).is_dir():
        return Path(str(name), subfolder).resolve()
    with suppress(HFValidationError):
        revision = getattr(options.get("revision"), "resolved", options.get("revision"))
        config = try_to_load_from_cache(
            str(name), Path(subfolder, CONFIG).as_posix(), options.get("cache_dir"), revision
        )
        return Path(config).parent if isinstance(config, str) else None
    return None


def _origin(model: PreTrainedModel, token: Token) -> Path | None:
    """The folder that the model was loaded from. Of a snapshot, transformers fetched only what it needed."""
    origin, name = model.origin, str(model.name_or_path)
    if origin and origin.parent.name == "snapshots" and is_hub_id(name):
        try:
            with explaining(f"cannot fetch the card of {name}"):
                cache = origin.parents[2]
                snapshot_download(name, revision=origin.name, allow_patterns=DATA_FILES, cache_dir=cache, token=token)
        except CnerError as error:
            logger.warning("%s", error)
    return origin


def _is_same_model(old: Path, new: Path) -> bool:
    with suppress(OSError, ValueError, SafetensorError):
        if _deciding_settings(old) != _deciding_settings(new):
            return False
        with safe_open(old / WEIGHTS, "pt") as before, safe_open(new / WEIGHTS, "pt") as after:
            names = after.keys()
            pairs = ((before.get_tensor(name), after.get_tensor(name)) for name in names)
            return before.keys() == names and all(torch.equal(one.to(other.dtype), other) for one, other in pairs)
    return False


def _deciding_settings(folder: Path) -> dict[str, Any]:
    """Those that change the entities. One that is left out is the same as one that is empty."""
    config = read_json(folder / CONFIG)
    return {key: config[key] for key in ("id2label", "layers", "voters", "averaging", "min_score") if config.get(key)}
