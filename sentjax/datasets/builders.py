"""TFDS builders that need no TensorFlow. Each turns one published file into array records."""

import abc
import contextlib
import io
import logging
import re
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any, ClassVar

import filelock
import numpy as np
import tensorflow_datasets as tfds

from sentjax.downloads import fetch
from sentjax.errors import UserError
from sentjax.storage import cache_dir, digest
from sentjax.tables import read_table

log = logging.getLogger(__name__)

# TFDS otherwise asks Google's servers about every data set that it has not prepared yet.
tfds.core.utils.gcs_utils._is_gcs_disabled = True
tfds.disable_progress_bar()

Rows = dict[str, list[dict[str, Any]]]


class _Builder(tfds.core.GeneratorBasedBuilder):
    """A subclass names its file and classes, and parses the file into the rows of each split."""

    VERSION = tfds.core.Version("1.0.0")
    FILE: ClassVar[str]
    URL: ClassVar[str]
    SHA256: ClassVar[str | None] = None
    CLASSES: ClassVar[tuple[str, ...]] = ("negative", "positive")
    EXTRAS: ClassVar[dict[str, Any]] = {}

    def __init__(self) -> None:
        self.source = fetch(self.FILE, self.URL, self.SHA256)
        stat = self.source.stat()
        key = digest(str(self.source.resolve()), stat.st_size, stat.st_mtime_ns)
        # A builder notes at once what is prepared, so it must not be made while another process is preparing.
        with filelock.FileLock(cache_dir("tfds") / ".lock"), contextlib.redirect_stdout(io.StringIO()):
            super().__init__(data_dir=str(cache_dir("tfds") / key), file_format="array_record")
            self.download_and_prepare(download_config=tfds.download.DownloadConfig(try_download_gcs=False))

    @abc.abstractmethod
    def _parse(self) -> Rows: ...

    def _info(self) -> Any:
        features = {"text": tfds.features.Text(), "label": tfds.features.ClassLabel(names=self.CLASSES), **self.EXTRAS}
        return tfds.core.DatasetInfo(
            builder=self, description=self.__doc__, features=tfds.features.FeaturesDict(features)
        )

    def _split_generators(self, dl_manager: Any) -> dict[str, Any]:
        log.info("Preparing %s, which happens once.", self.source.name)
        try:
            return {split: self._generate_examples(rows) for split, rows in self._parse().items()}
        except (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, OSError, LookupError) as error:
            raise UserError(f"{self.source} is truncated or damaged ({error}); delete or replace it.") from error

    def _generate_examples(self, rows: list[dict[str, Any]]) -> Iterator[tuple[int, dict[str, Any]]]:
        yield from enumerate(rows)

    def columns(self, split: str) -> dict[str, list[Any]]:
        """A split's features, in TFDS's fixed shuffled order."""
        source = self.as_data_source(split)
        rows = source.__getitems__(range(len(source)))
        columns = {name: [row[name] for row in rows] for name in self.info.features}
        return columns | {"text": [text.decode() for text in columns["text"]]}


class SentjaxImdb(_Builder):
    """The Large Movie Review Dataset (Maas et al., 2011), with the film that each review is of."""

    FILE = "aclImdb_v1.tar.gz"
    URL = "https://ai.stanford.edu/~amaas/data/sentiment/aclImdb_v1.tar.gz"
    SHA256 = "c40f74a18d3b61f90feba1e17730e0d38e8b97c05fde7008942e91923d1658fe"
    EXTRAS: ClassVar = {"film": np.int64}

    def _parse(self) -> Rows:
        reviews, films = [], {}
        with tarfile.open(self.source, "r:gz") as archive:
            for member in archive:
                match = re.search(r"(train|test)/(urls_)?(neg|pos|unsup)(?:/(\d+)_\d+)?\.txt$", member.name)
                if not match or not (file := archive.extractfile(member)):
                    continue
                split, is_urls, kind, number = match.groups()
                if is_urls:
                    films[split, kind] = re.findall(r"/tt(\d+)", file.read().decode())
                else:
                    reviews.append((split, kind, int(number), file.read().decode()))
            archive.fileobj.read(-1)  # gzip checks its sum only at the very end.
        if not reviews:
            raise LookupError("it holds no reviews")
        rows: Rows = {}
        for split, kind, number, text in sorted(reviews):
            row = {"text": text, "label": ["unsup", "neg", "pos"].index(kind) - 1}
            row["film"] = int(films[split, kind][number])
            rows.setdefault("unlabelled" if kind == "unsup" else split, []).append(row)
        return rows


class SentjaxWeibo(_Builder):
    """simplifyweibo_4_moods, with its labels 2 and 3 merged as by Zhang et al. (2020). It has no official split."""

    FILE = "simplifyweibo_4_moods.csv"
    URL = f"https://huggingface.co/datasets/dirtycomputer/simplifyweibo_4_moods/resolve/main/{FILE}"
    CLASSES = ("pleased", "angry", "disgusted/depressed")

    def _parse(self) -> Rows:
        table = read_table(self.source, labelled=True, text_column="review", label_column="label")
        merged = {"0": 0, "1": 1, "2": 2, "3": 2}
        return {"train": [{"text": t, "label": merged[str(mood)]} for t, mood in zip(table.texts, table.labels or ())]}


def phrases_of(tree: str) -> list[tuple[int, list[str], list[int]]]:
    """Every node of a bracketed tree, the root last: its grade, its tokens, and the height before each token."""
    nodes, stack = [], []
    grades = []
    for grade, token in re.findall(r"\((\d) ([^()]*)|\)", tree):
        if grade:
            grades.append(int(grade))
            if token:
                token = token.replace("-LRB-", "(").replace("-RRB-", ")").replace("\\", "")
                stack.append(([token], [0], True))
            continue
        tokens, heights, is_leaf = stack.pop()
        if not is_leaf:
            left, left_heights, _ = stack.pop()
            tokens, heights = left + tokens, [*left_heights, 1 + max(left_heights + heights), *heights[1:]]
        stack.append((tokens, heights, False))
        nodes.append((grades.pop(), tokens, heights))
    return nodes


class SentjaxSst(_Builder):
    """The binary Stanford Sentiment Treebank (Socher et al., 2013): phrases to train on, and sentences to test on."""

    FILE = "trainDevTestTrees_PTB.zip"
    URL = f"https://nlp.stanford.edu/sentiment/{FILE}"
    EXTRAS: ClassVar = {"heights": tfds.features.Tensor(shape=(None,), dtype=np.int32)}

    def _parse(self) -> Rows:
        def rows(nodes: Any) -> list[dict[str, Any]]:
            return [
                {"text": " ".join(tokens), "label": int(grade > 2), "heights": heights}
                for grade, tokens, heights in nodes
                if grade != 2
            ]

        with zipfile.ZipFile(self.source) as archive:
            lines = {name: archive.read(f"trees/{name}.txt").decode().splitlines() for name in ("train", "dev", "test")}
        trees = {name: [phrases_of(line) for line in own] for name, own in lines.items()}
        distinct = {(node[0], *node[1]): node for tree in trees["train"] for node in tree}
        names = {"train": "train", "validation": "dev", "test": "test"}
        sentences = {split: rows(tree[-1] for tree in trees[name]) for split, name in names.items()}
        return sentences | {"phrases": rows(distinct.values())}


BUILDERS = {"imdb": SentjaxImdb, "weibo": SentjaxWeibo, "sst": SentjaxSst}
