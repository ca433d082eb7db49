"""Film reviews in which people marked the evidence for their label (Zaidan, Eisner and Piatko, 2007)."""

import re
import tarfile
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sentjax.datasets.examples import Examples
from sentjax.downloads import fetch, provided
from sentjax.errors import UserError

_URL = "https://www.cs.jhu.edu/~ozaidan/rationales/review_polarity_rationales.zip"
_MEMBER = re.compile(r"withRats_(?:neg|pos)/(?P<label>neg|pos)R_(?P<number>\d+)\.txt$")


class _Review(NamedTuple):
    number: int
    label: str
    text: str
    evidence: list[tuple[int, int]]


def _members(path: Path) -> dict[str, bytes]:
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as folder:
            return {name: folder.read(name) for name in folder.namelist()}
    with tarfile.open(path) as archive:
        files = ((member.name, archive.extractfile(member)) for member in archive)
        return {name: file.read() for name, file in files if file}


def _unmark(marked: str) -> tuple[str, list[tuple[int, int]]]:
    """The text without its tags, and the spans that they enclosed."""
    pieces = re.split(r"<(?:POS|NEG)> ?| ?</(?:POS|NEG)>", marked)
    ends = np.cumsum([len(piece) for piece in pieces]).tolist()
    return "".join(pieces), list(zip(ends[::2], ends[1::2]))


def load_rationales() -> Examples:
    """The reviews that have evidence, from `$SENTJAX_DATA/rationales.tar.gz` or else from the authors' zip file.

    The column "evidence" holds each review's spans of characters, and "number" its number within its class.
    """
    path = provided("rationales.tar.gz") or fetch(_URL.rpartition("/")[2], _URL)
    try:
        members = _members(path)
    except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UserError(f"{path} is truncated or damaged; delete or replace it.") from error
    reviews = []
    for name, content in members.items():
        match = _MEMBER.search(name)
        text, evidence = _unmark(content.decode("latin-1"))
        if match and evidence:
            reviews.append(_Review(int(match["number"]), match["label"], text, evidence))
    if not reviews:
        raise UserError(f"{path} holds no review with marked evidence; delete or replace it.")
    reviews.sort()
    return Examples(
        name="rationales",
        texts=[review.text for review in reviews],
        labels=np.array([review.label == "pos" for review in reviews], np.int32),
        class_names=("negative", "positive"),
        columns={"number": [one.number for one in reviews], "evidence": [one.evidence for one in reviews]},
    )
