"""The Large Movie Review Dataset (Maas et al., 2011), with the film that each review is of."""

import re
import tarfile
from pathlib import Path
from typing import ClassVar, NamedTuple

from sentjax.datasets.interface import register_dataset
from sentjax.datasets.published import Published, Row

_REVIEW = re.compile(r"(?P<folder>train|test)/(?P<kind>neg|pos|unsup)/(?P<number>\d+)_\d+\.txt$")
_URLS = re.compile(r"(?P<folder>train|test)/urls_(?P<kind>neg|pos|unsup)\.txt$")  # Line n is review n's film.
_LABELS = {"unsup": -1, "neg": 0, "pos": 1}


class _Review(NamedTuple):
    folder: str
    kind: str
    number: int
    text: str


@register_dataset("imdb")
class Imdb(Published):
    """The test set is about other films than the training set, so validation holds out whole films too."""

    parts = ("train", "test", "unlabelled")
    group_by = "film"
    file = "aclImdb_v1.tar.gz"
    url = "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz"
    sha256 = "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe"
    features: ClassVar = {"film": ()}

    def parse(self, path: Path) -> dict[str, list[Row]]:
        reviews, films = [], {}
        with tarfile.open(path, "r:gz") as archive:
            for member in archive:
                review, urls = _REVIEW.search(member.name), _URLS.search(member.name)
                file = archive.extractfile(member)
                if file and review:
                    number = int(review["number"])
                    reviews.append(_Review(review["folder"], review["kind"], number, file.read().decode()))
                elif file and urls:
                    films[urls["folder"], urls["kind"]] = re.findall(r"/tt(\d+)", file.read().decode())
            archive.fileobj.read(-1)  # gzip checks its sum only at the very end.
        if not reviews:
            raise LookupError("it holds no reviews")

        rows: dict[str, list[Row]] = {}
        for folder, kind, number, text in sorted(reviews):
            part = "unlabelled" if kind == "unsup" else folder
            film = int(films[folder, kind][number])
            rows.setdefault(part, []).append({"text": text, "label": _LABELS[kind], "film": film})
        return rows
