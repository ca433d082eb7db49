"""Public files: found in $SENTJAX_DATA, which is never written to, or else downloaded once."""

import hashlib
import os
import urllib.request
from http.client import HTTPException
from pathlib import Path

from sentjax.errors import UserError
from sentjax.progress import progress
from sentjax.storage import atomic, cache_dir, user_path

_BLOCK_BYTES = 2**18


def provided(name: str) -> Path | None:
    """The user's own copy of a file, if `$SENTJAX_DATA` has one."""
    folder = os.environ.get("SENTJAX_DATA")
    if not folder:
        return None
    path = user_path(folder) / name
    return path if path.is_file() else None


def fetch(name: str, url: str, sha256: str | None = None) -> Path:
    """The path of a public file. A download is kept only if it is whole, and matches `sha256` where one is known."""
    path = provided(name) or cache_dir("downloads") / name
    if path.exists():
        return path
    remedy = f"try again, or save the file as $SENTJAX_DATA/{name}"
    checksum = hashlib.sha256()
    try:
        with atomic(path) as scratch, scratch.open("wb") as file, urllib.request.urlopen(url, timeout=60) as response:
            size = response.length
            with progress(None, f"Downloading {path.name}", total=size, unit="B", unit_scale=True) as bar:
                for block in iter(lambda: response.read(_BLOCK_BYTES), b""):
                    checksum.update(block)
                    bar.update(file.write(block))
            if size not in (None, file.tell()):
                raise UserError(f"The download of {url} was cut short; {remedy}.")
            if sha256 not in (None, checksum.hexdigest()):
                raise UserError(f"The download of {url} does not match its checksum; {remedy}.")
    except (OSError, HTTPException) as error:
        raise UserError(f"Could not download {url} ({getattr(error, 'reason', error)}); {remedy}.") from error
    return path
