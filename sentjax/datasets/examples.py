"""Texts with their labels."""

import dataclasses
import functools
import hashlib
import string
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sentjax.errors import UserError
from sentjax.tables import Table, class_name, class_names_of, match_labels

_IGNORED = str.maketrans("", "", string.punctuation + string.whitespace + "，。！？、；：“”‘’（）【】…～\u3000\xa0")


def fingerprints(texts: Sequence[str]) -> np.ndarray:
    """A 64-bit number a text. Twins, which differ at most in letter case, spaces and punctuation, get the same."""
    cores = (text.casefold().translate(_IGNORED).encode(errors="surrogatepass") for text in texts)
    return np.frombuffer(b"".join(hashlib.blake2b(core, digest_size=8).digest() for core in cores), "<u8")


@dataclasses.dataclass(frozen=True)
class Examples:
    """`labels` index `class_names`, with -1 for a text that has none. `columns` are any other values of each row."""

    name: str
    texts: list[str]
    labels: np.ndarray
    class_names: tuple[str, ...]
    columns: dict[str, list[Any]] = dataclasses.field(default_factory=dict)

    @classmethod
    def of(
        cls,
        texts: Iterable[str],
        labels: Iterable[Any],
        class_names: Sequence[str] | None = None,
        name: str = "the list of texts",
    ) -> "Examples":
        """From Python's lists. Labels are read as those of a file are, and give the classes unless these are known."""
        texts, names = list(texts), [class_name(str(label)) if label is not None else None for label in labels]
        if len(texts) != len(names) or not texts:
            raise UserError(f"There are {len(texts)} texts and {len(names)} labels; give one label a text.")
        for row, (text, label) in enumerate(zip(texts, names)):
            if not isinstance(text, str) or label is None:
                raise UserError(f"Row {row} lacks a string for its text, or a label; leave it out.")
        table = Table(name, texts, names, list(range(len(texts))), {}, "text", "label", {})
        class_names = tuple(class_names or class_names_of(table))
        return cls(name, texts, match_labels(table, class_names), class_names)

    def __len__(self) -> int:
        return len(self.texts)

    @functools.cached_property
    def fingerprints(self) -> np.ndarray:
        return fingerprints(self.texts)

    def take(self, which: Any) -> "Examples":
        """The rows that a NumPy index selects."""
        rows = np.arange(len(self))[which].tolist()
        columns = {name: [values[row] for row in rows] for name, values in self.columns.items()}
        taken = Examples(self.name, [self.texts[row] for row in rows], self.labels[rows], self.class_names, columns)
        if "fingerprints" in vars(self):
            vars(taken)["fingerprints"] = self.fingerprints[rows]
        return taken
