"""Tells a model's name on the Hugging Face Hub from a path, and fetches the model's files."""

import contextlib
import dataclasses
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Self

from sentjax import models
from sentjax.errors import UserError
from sentjax.progress import progress
from sentjax.storage import user_path
from sentjax.types import Json

_NAME = re.compile(
    r"(?P<prefix>hf://)?(?P<repo>((?P<owner>\w[\w.-]*)/)?\w[\w.-]*)(@(?P<revision>\w[\w./-]*))?", re.ASCII
)


def _parsed(name: str | Path) -> re.Match[str] | None:
    parts = _NAME.fullmatch(name) if isinstance(name, str) else None
    if parts is None or ".." in parts.string:
        return None
    return parts if parts["prefix"] or (parts["owner"] and not Path(parts["owner"]).exists()) else None


def is_hub_name(name: str | Path) -> bool:
    """Whether it is hf://NAME, or OWNER/MODEL with no folder OWNER here. Nothing else goes to the network."""
    return _parsed(name) is not None


def is_pretrained(model: str) -> bool:
    """Whether a config's `model` is a name on the Hub or a folder, and no registered architecture."""
    return model not in models.names() and ("/" in model or Path(model, "config.json").is_file())


def unfinished(name: str) -> UserError:
    return UserError(f"The download of {name} is unfinished; check the network and the free disk space, and try again.")


@contextlib.contextmanager
def _explained(name: str, begun: bool) -> Iterator[None]:
    """Turns the Hub's errors into ours. A download has `begun` once the model's config is here."""
    from huggingface_hub import errors

    try:
        yield
    except errors.GatedRepoError as error:
        raise UserError(f"{name} is gated; accept its terms on Hugging Face, and run `hf auth login`.") from error
    except errors.RevisionNotFoundError as error:
        raise UserError(f"Hugging Face has no revision {name}; give a branch, a tag or a commit after @.") from error
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise UserError(
            f"{name} is neither a folder nor a model that you can read on Hugging Face; check the name, or log in."
        ) from error
    except (OSError, errors.HTTPError) as error:
        if begun or isinstance(error, errors.IncompleteSnapshotError):
            raise unfinished(name) from error
        raise UserError(
            f"{name} is neither a folder nor a cached model, and could not be downloaded from Hugging Face; "
            "check the path and the current folder, or the name and the network, or set HF_ENDPOINT to a mirror."
        ) from error


def _bar(items: Iterable[object] | None = None, desc: str = "", **options: object) -> object:
    return progress(items, desc, **options)


def _download(repo: str, revision: str | None, patterns: Sequence[str]) -> Path:
    from huggingface_hub import snapshot_download

    # The library warns if no file matches, and every model has a config.
    options: dict[str, Json] = {"allow_patterns": ["config.json", *patterns], "tqdm_class": _bar}
    return Path(snapshot_download(repo, revision=revision, **options))


@dataclasses.dataclass(frozen=True)
class Files:
    """Where a model's files are. For a `repo` on the Hub, the `folder` is that of one commit in the Hub's cache.

    `name` is as the user gave it, and `revision` is what they put after an @.
    """

    name: str
    folder: Path
    repo: str | None = None
    revision: str | None = None

    @classmethod
    def find(cls, name: str | Path) -> Self:
        """Of a model on the Hub, it fetches only config.json."""
        parts = _parsed(name)
        if parts is None:
            return cls(str(name), user_path(name))
        with _explained(str(name), begun=False):
            return cls(str(name), _download(parts["repo"], parts["revision"], []), parts["repo"], parts["revision"])

    @property
    def commit(self) -> str:
        return self.folder.name

    def fetch(self, patterns: Sequence[str], commit: str | None = None) -> Path:
        """The folder, with all the files that match `patterns`. They may be those of another `commit`."""
        if self.repo is None:
            return self.folder
        with _explained(self.name, begun=True):
            return _download(self.repo, commit or self.commit, patterns)


def read_settings(path: Path) -> dict[str, Json]:
    """A JSON object, which is empty if there is no such file."""
    try:
        return dict(json.loads(path.read_bytes())) if path.exists() else {}
    except (ValueError, TypeError, RecursionError) as error:
        raise UserError(f"{path} is damaged; save or download the model again.") from error
