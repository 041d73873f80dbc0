"""Every guard that keeps a push private. Each route of transformers would create a public repository by default."""

import sys
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from transformers import TokenClassificationPipeline

from .errors import CnerError
from .import_hooks import after_import
from .repository import Repository


def refuse_push_on_save(push_to_hub: bool) -> None:
    if push_to_hub:
        raise CnerError("save_pretrained does not push: call push_to_hub, which keeps the repository private")


def push_own_files(owner: Any, repo_id: str, **options: Any) -> str:
    """For a config, which names the labels, and a tokenizer, which holds the user's dictionary."""
    with TemporaryDirectory() as folder:
        owner.save_pretrained(folder)
        return Repository(repo_id, **options).commit(Path(folder))


def guard_stock_routes(is_ours: Callable[[Any], bool]) -> None:
    """The pipeline and Trainer create the repository before they call on the model, so no override can step in.

    With other models they work as they did.
    """
    stock_push = TokenClassificationPipeline.push_to_hub

    @wraps(stock_push)
    def push_to_hub(pipeline: Any, *args: Any, **kwargs: Any) -> Any:
        if is_ours(pipeline.model):
            return pipeline.model.push_to_hub(*args, tokenizer=pipeline.tokenizer, **kwargs)
        return stock_push(pipeline, *args, **kwargs)

    TokenClassificationPipeline.push_to_hub = push_to_hub
    after_import("transformers.trainer", lambda: _guard_trainer(is_ours))


def _guard_trainer(is_ours: Callable[[Any], bool]) -> None:
    trainer_class = sys.modules["transformers.trainer"].Trainer
    stock_init = trainer_class.init_hf_repo

    @wraps(stock_init)
    def init_hf_repo(trainer: Any, token: str | None = None, **options: Any) -> None:
        if is_ours(trainer.model) and trainer.is_world_process_zero():
            settings = trainer.args
            private = settings.hub_private_repo if options.get("private") is None else options["private"]
            name = settings.hub_model_id or Path(settings.output_dir).absolute().name
            Repository(name, private=private, token=token or settings.hub_token)  # creates or refuses it
        stock_init(trainer, token, **options)

    trainer_class.init_hf_repo = init_hf_repo
