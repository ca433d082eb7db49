"""Data sets that are published as one file, which is downloaded and parsed once."""

import abc
from collections.abc import Mapping
from pathlib import Path
from typing import ClassVar

import numpy as np

from sentjax.datasets.examples import Examples
from sentjax.datasets.interface import DataSet
from sentjax.downloads import fetch

# A "text", a "label" that indexes the classes or is -1, and any further features.
Row = dict[str, str | int | list[int]]


class Published(DataSet):
    """A subclass names its file and its classes, and parses the file.

    Attributes:
        sha256: What a download must match. A copy in `$SENTJAX_DATA` may have been repacked, and is not checked.
        features: The shape of each further feature, which holds integers: () for one, and (None,) for a list.
    """

    file: ClassVar[str]
    url: ClassVar[str]
    sha256: ClassVar[str | None] = None
    class_names: ClassVar[tuple[str, ...]] = ("negative", "positive")
    features: ClassVar[Mapping[str, tuple[None, ...]]] = {}

    @abc.abstractmethod
    def parse(self, path: Path) -> dict[str, list[Row]]:
        """The rows of each part. A `LookupError` means that the file is damaged."""

    def load(self, part: str) -> Examples:
        path = fetch(self.file, self.url, self.sha256)

        from sentjax.datasets.builder import SentjaxRecords  # TFDS takes seconds to import.

        rows = SentjaxRecords(path, self.parse, self.class_names, self.features).rows(part)
        texts = [row["text"].decode() for row in rows]
        labels = np.array([row["label"] for row in rows], np.int32)
        columns = {name: [np.asarray(row[name]).tolist() for row in rows] for name in self.features}
        return Examples(self.file, texts, labels, self.class_names, columns)
