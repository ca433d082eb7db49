"""Finds the safetensors that the Hub's own bot has made of a model whose main branch has only pickles.

The bot leaves them in a pull request. Anyone can open one, so its author and its parent are checked.
"""

from typing import NamedTuple

from sentjax.pretrained.hub import Files, unfinished
from sentjax.storage import atomic, cache_dir

_TITLE = "Adding `safetensors` variant of this model"
_BOT = "SFconvertbot"


class Conversion(NamedTuple):
    """The `commit` that converts the model as it is now, or else the revision of an `older` conversion, if any."""

    commit: str | None = None
    older: str | None = None


def _search(repo: str, main: str) -> Conversion:
    from huggingface_hub import HfApi

    api, older = HfApi(), None
    is_private = api.model_info(repo).private  # Its owners then convert it under their own names.
    for request in api.get_repo_discussions(repo, discussion_type="pull_request", discussion_status="open"):
        if request.title != _TITLE or not (is_private or request.author == _BOT):
            continue
        newest, *earlier = (commit.commit_id for commit in api.list_repo_commits(repo, revision=request.git_reference))
        if earlier[:1] == [main]:
            return Conversion(newest)
        older = older or request.git_reference
    return Conversion(older=older)


def find_conversion(files: Files) -> Conversion:
    """What it finds is remembered, so that the model then loads offline. It never asks the Hub to convert one."""
    from huggingface_hub import errors

    if files.repo is None or files.revision not in (None, "main"):
        return Conversion()
    remembered = cache_dir("conversions") / f"{files.repo.replace('/', '--')}--{files.commit}"
    if remembered.exists():
        return Conversion(remembered.read_text("utf-8"))
    try:
        found = _search(files.repo, files.commit)
    except errors.HfHubHTTPError as error:
        if error.response.status_code in (401, 403, 404):  # A mirror may serve no discussions.
            return Conversion()
        raise unfinished(files.name) from error
    except (OSError, errors.HTTPError) as error:
        raise unfinished(files.name) from error
    if found.commit:
        with atomic(remembered) as scratch:
            scratch.write_text(found.commit, "utf-8")
    return found
