"""Keeping transformers' progress bars and load reports out of our users' output."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from transformers.utils import logging

_LOCK = threading.RLock()  # the settings are global, and two threads would restore each other's


@contextmanager
def quietly() -> Iterator[None]:
    logger = logging.get_logger()
    with _LOCK:
        level = logger.level
        hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
        logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            logger.setLevel(level)
            logging.set_tqdm_hook(hook)
