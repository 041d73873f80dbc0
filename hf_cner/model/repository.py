"""A repository on the Hub: private unless asked, written in one commit, and one clear message when that fails."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import CommitOperationAdd, HfApi, get_token
from huggingface_hub.errors import (
    GatedRepoError,
    HfHubHTTPError,
    HFValidationError,
    OfflineModeIsEnabled,
    RemoteEntryNotFoundError,
    RepositoryNotFoundError,
    RevisionNotFoundError,
)
from huggingface_hub.utils import httpx

from .errors import CnerError

logger = logging.getLogger(__name__)

Token = str | bool | None


class Repository:
    """Opening one creates it if need be. Unless `private` is False, one that others can see is refused.

    The other options are those of transformers' `push_to_hub`.
    """

    def __init__(
        self,
        repo_id: str,
        *,
        private: bool | None = True,
        repo_type: str = "model",
        token: Token = None,
        revision: str | None = None,
        create_pr: bool = False,
        commit_message: str | None = None,
        commit_description: str | None = None,
    ) -> None:
        self._api, self._failure = HfApi(token=token), f"cannot push to {repo_id}"
        self._place: dict[str, Any] = {"repo_type": repo_type, "revision": revision}
        self._commit: dict[str, Any] = {
            "create_pr": create_pr,
            "commit_message": commit_message or f"Upload {repo_type}",
            "commit_description": commit_description,
        }
        if not isinstance(token, str) and get_token() is None:
            raise CnerError(f"{self._failure}: you are not logged in; run 'hf auth login', or set HF_TOKEN")
        public = private is False
        with explaining(self._failure):
            url = self._api.create_repo(repo_id, repo_type=repo_type, private=not public, exist_ok=True)
            # `private` is ignored for a repository that was already there.
            is_private = self._api.repo_info(url.repo_id, repo_type=repo_type).private
        self.id, self.url = url.repo_id, str(url)
        if not (is_private or public):
            raise CnerError(
                f"{self._failure}: it is public, so nothing was sent; choose another name, or allow it with --public "
                "(private=False in push_to_hub, hub_private_repo=False for Trainer)"
            )
        if is_private and public:
            logger.warning("%s stays private: opening it would show its history too, so do that on the Hub", self.id)
        if revision and not revision.startswith("refs/pr/"):
            with explaining(self._failure):
                self._api.create_branch(self.id, branch=revision, repo_type=repo_type, exist_ok=True)

    def read(self, name: str) -> str | None:
        """A text file as it is on the Hub now, if there is one."""
        with explaining(self._failure), TemporaryDirectory() as cache:
            try:
                file = self._api.hf_hub_download(self.id, name, cache_dir=cache, **self._place)
            except RemoteEntryNotFoundError:
                return None
            return Path(file).read_text(encoding="utf-8-sig")

    def commit(self, folder: Path, files: Iterable[str] | None = None) -> str:
        """Send the named files, or all of them. Gives the repository's URL, or the pull request's."""
        with explaining(self._failure):
            names = sorted(file.name for file in folder.iterdir()) if files is None else files
            additions = [CommitOperationAdd(name, folder / name) for name in names]
            done = self._api.create_commit(self.id, additions, **self._place, **self._commit)
        return done.pr_url or self.url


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
        case GatedRepoError():
            return "it is gated: ask for access on its page, and log in ('hf auth login')"
        case RevisionNotFoundError():
            return "it has no such revision"
        case RepositoryNotFoundError():
            return "there is no such repository, or it is private and you are not logged in ('hf auth login')"
        case HfHubHTTPError() if error.response.status_code in (401, 403):
            return "the Hub refused your token; run 'hf auth login' with one that has the right to do this"
        case HfHubHTTPError():
            return f"the Hub answered {error.response.status_code} {error.server_message or ''}".splitlines()[0].strip()
        case httpx.TransportError():
            return f"the connection to the Hub failed ({type(error).__name__}); try again"
    if error.__cause__:
        return _reason(error.__cause__)
    return " ".join(str(error).split()) or type(error).__name__
