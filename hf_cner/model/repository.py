"""A repository on the Hub: private unless asked, written in one commit, and one clear message when that fails."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import CommitOperationAdd, HfApi, get_token
from huggingface_hub.errors import HfHubHTTPError, HFValidationError, OfflineModeIsEnabled, RepositoryNotFoundError
from huggingface_hub.utils import httpx

from .errors import CnerError

logger = logging.getLogger(__name__)

Token = str | bool | None


class Repository:
    """Opening one creates it if need be. Unless `public`, one that others can see is refused."""

    def __init__(self, repo_id: str, *, public: bool, repo_type: str = "model", token: Token = None) -> None:
        self._api, self._type, self._failure = HfApi(token=token), repo_type, f"cannot push to {repo_id}"
        if not isinstance(token, str) and get_token() is None:
            raise CnerError(f"{self._failure}: you are not logged in; run 'hf auth login', or set HF_TOKEN")
        with explaining(self._failure):
            url = self._api.create_repo(repo_id, repo_type=repo_type, private=not public, exist_ok=True)
            # `private` is ignored for a repository that was already there.
            is_private = self._api.repo_info(url.repo_id, repo_type=repo_type).private
        self.id, self.url = url.repo_id, str(url)
        if not (is_private or public):
            raise CnerError(
                f"{self._failure}: it is public, so nothing was sent; choose another name, or allow it with --public "
                "(private=False in push_to_hub)"
            )
        if is_private and public:
            logger.warning("%s stays private: opening it would show its history too, so do that on the Hub", self.id)

    def commit(self, folder: Path, files: Iterable[str], message: str) -> None:
        with explaining(self._failure):
            additions = [CommitOperationAdd(name, folder / name) for name in files]
            self._api.create_commit(self.id, additions, commit_message=message, repo_type=self._type)


def refuse_push_on_save(push_to_hub: bool) -> None:
    if push_to_hub:  # transformers would create a public repository
        raise CnerError("save_pretrained does not push: call push_to_hub, which keeps the repository private")


@contextmanager
def explaining(failure: str) -> Iterator[None]:
    """Turn whatever the Hub's client raises into one line that starts with `failure`."""
    try:
        yield
    except Exception as error:
        raise CnerError(f"{failure}: {_reason(error)}") from error


def _reason(error: BaseException) -> str:
    match error:
        case HFValidationError():
            return "a repository is named owner/name, in letters, digits, '-', '_' and '.'"
        case OfflineModeIsEnabled():
            return "HF_HUB_OFFLINE is set"
        case RepositoryNotFoundError():
            return "there is no such repository, or it is private and you are not logged in ('hf auth login')"
        case HfHubHTTPError() if error.response.status_code in (401, 403):
            return "the Hub refused your token; run 'hf auth login' with one that has the right to do this"
        case HfHubHTTPError():
            return f"the Hub answered {error.response.status_code} {error.server_message or ''}".splitlines()[0].strip()
        case httpx.TransportError():
            return f"the connection to the Hub failed ({type(error).__name__}); try again"
    return _reason(error.__cause__) if error.__cause__ else " ".join(str(error).split()) or type(error).__name__
