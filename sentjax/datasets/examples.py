"""Texts with their labels."""

import dataclasses
import functools
import hashlib
import string
from collections.abc import Iterable, Mapping, Sequence, Set

import numpy as np

from sentjax.errors import UserError
from sentjax.tables import Table, class_names_of, is_frame, match_labels, read_labels, texts_of_frame
from sentjax.types import Json

FROM_LISTS = "the list of texts"  # The name of examples that came from Python.
NO_LABEL = -1

# Runs store fingerprints, so these must never change.
_IGNORED = str.maketrans("", "", string.punctuation + string.whitespace + "，。！？、；：“”‘’（）【】…～\u3000\xa0")


def fingerprints(texts: Sequence[str]) -> np.ndarray:
    """A 64-bit number a text. Twins, which differ at most in letter case, spaces and punctuation, get the same."""
    cores = (text.casefold().translate(_IGNORED).encode(errors="surrogatepass") for text in texts)
    return np.frombuffer(b"".join(hashlib.blake2b(core, digest_size=8).digest() for core in cores), "<u8")


def _listed(texts: Iterable[str]) -> list[str]:
    if is_frame(texts):
        return texts_of_frame(texts)
    if isinstance(texts, str | bytes | Mapping | Set) or not isinstance(texts, Iterable):
        raise UserError(f"The texts are of type {type(texts).__name__}; pass a list of strings.")
    listed = list(texts)
    for row, text in enumerate(listed):
        if not isinstance(text, str):
            raise UserError(f"Row {row} lacks a string for its text; leave it out.")
    return listed


@dataclasses.dataclass(frozen=True)
class Examples:
    """Rows of data.

    Attributes:
        name: What messages call them.
        labels: Indices into `class_names`, with -1 for a text that has none.
        columns: Any other values of each row.
        rows: Each row's number in the user's file, if they came from one.
        cut_from: How many there were before a limit cut them short, if one did.
    """

    name: str
    texts: list[str]
    labels: np.ndarray
    class_names: tuple[str, ...]
    columns: dict[str, list[Json]] = dataclasses.field(default_factory=dict)
    rows: list[int] | None = None
    cut_from: int | None = None

    @classmethod
    def of(
        cls,
        texts: Iterable[str],
        labels: Iterable[object] | None = None,
        class_names: Sequence[str] | None = None,
        name: str = FROM_LISTS,
        columns: Mapping[str, Iterable[Json]] | None = None,
    ) -> "Examples":
        """From lists, arrays or series, or a frame of texts. Without `labels` they are unlabelled.

        Labels are read as those of a file are, and give the classes unless these are known.
        """
        texts = _listed(texts)
        listed_columns = {column: list(values) for column, values in (columns or {}).items()}
        for column, values in listed_columns.items():
            if len(values) != len(texts):
                raise UserError(f"There are {len(texts)} texts and {len(values)} values of {column}; give one a text.")
        if labels is None:
            return cls(name, texts, np.full(len(texts), NO_LABEL, np.int32), tuple(class_names or ()), listed_columns)

        names = read_labels(labels)
        if len(texts) != len(names) or not texts:
            raise UserError(f"There are {len(texts)} texts and {len(names)} labels; give one label a text.")
        if None in names:
            raise UserError(f"Row {names.index(None)} lacks a label; leave it out.")
        table = Table(name, texts, names, list(range(len(texts))), {}, "text", "label", {})
        class_names = tuple(class_names or class_names_of(table))
        return cls(name, texts, match_labels(table, class_names), class_names, listed_columns)

    def __len__(self) -> int:
        return len(self.texts)

    @functools.cached_property
    def fingerprints(self) -> np.ndarray:
        return fingerprints(self.texts)

    def as_table(self) -> Table:
        """The same rows with each label spelt as its class, so that they can be labelled anew as a file's are."""
        names = [None if label == NO_LABEL else self.class_names[label] for label in self.labels.tolist()]
        return Table(self.name, self.texts, names, self.rows or list(range(len(self))), self.columns, "", "label", {})

    def take(self, which: slice | Sequence[int] | np.ndarray) -> "Examples":
        """The rows that a NumPy index selects."""
        chosen = np.arange(len(self))[which].tolist()
        taken = dataclasses.replace(
            self,
            texts=[self.texts[row] for row in chosen],
            labels=self.labels[chosen],
            columns={name: [values[row] for row in chosen] for name, values in self.columns.items()},
            rows=None if self.rows is None else [self.rows[row] for row in chosen],
        )
        if "fingerprints" in vars(self):  # Spares hashing the texts again.
            vars(taken)["fingerprints"] = self.fingerprints[chosen]
        return taken
