"""Texts with their labels."""

import dataclasses
import functools
import hashlib
import string
from collections.abc import Iterable, Mapping, Sequence, Set

import numpy as np

from sentjax.errors import UserError
from sentjax.tables import Table, is_frame, read_labels, texts_of_frame
from sentjax.tasks import TASKS, Labelling
from sentjax.text.pairs import Text, checked_text
from sentjax.types import Json

FROM_LISTS = "the list of texts"  # The name of examples that came from Python.

# Runs store fingerprints, so these must never change.
_IGNORED = str.maketrans("", "", string.punctuation + string.whitespace + "，。！？、；：“”‘’（）【】…～\u3000\xa0")


def fingerprints(texts: Sequence[str]) -> np.ndarray:
    """A 64-bit number a text. Twins, which differ at most in letter case, spaces and punctuation, get the same."""
    cores = (text.casefold().translate(_IGNORED).encode(errors="surrogatepass") for text in texts)
    return np.frombuffer(b"".join(hashlib.blake2b(core, digest_size=8).digest() for core in cores), "<u8")


def _listed(texts: Iterable[Text]) -> list[str]:
    if is_frame(texts):
        return texts_of_frame(texts)
    if isinstance(texts, str | bytes | Mapping | Set) or not isinstance(texts, Iterable):
        raise UserError(f"The texts are of type {type(texts).__name__}; pass a list of strings.")
    listed = list(texts)
    for row, text in enumerate(listed):
        if not isinstance(text, str | tuple):
            raise UserError(f"Row {row} lacks a string for its text; leave it out.")
    return [text if isinstance(text, str) else checked_text(text, f"Row {row}") for row, text in enumerate(listed)]


@dataclasses.dataclass(frozen=True)
class Examples:
    """Rows of data.

    Attributes:
        name: What messages call them.
        texts: Strings, of which a `Pair` is one.
        labels: In the form of the task's `labelling`. For one class they are indices into `class_names`, or -1.
        columns: Any other values of each row.
        rows: Each row's number in the user's file, if they came from one.
        cut_from: How many there were before a limit cut them short, if one did.
        task: A name in `TASKS`.
    """

    name: str
    texts: list[str]
    labels: np.ndarray
    class_names: tuple[str, ...]
    columns: dict[str, list[Json]] = dataclasses.field(default_factory=dict)
    rows: list[int] | None = None
    cut_from: int | None = None
    task: str = "multiclass"

    @classmethod
    def of(
        cls,
        texts: Iterable[Text],
        labels: Iterable[object] | None = None,
        class_names: Sequence[str] | None = None,
        name: str = FROM_LISTS,
        columns: Mapping[str, Iterable[Json]] | None = None,
        task: str = "multiclass",
    ) -> "Examples":
        """From lists, arrays or series, or a frame of texts. Without `labels` they are unlabelled.

        Labels are read as those of a file are, and give the classes unless these are known.
        """
        texts, labelling = _listed(texts), TASKS[task].labelling
        listed_columns = {column: list(values) for column, values in (columns or {}).items()}
        for column, values in listed_columns.items():
            if len(values) != len(texts):
                raise UserError(f"There are {len(texts)} texts and {len(values)} values of {column}; give one a text.")
        if labels is None:
            class_names = tuple(class_names or ())
            return cls(name, texts, labelling.missing(len(texts), class_names), class_names, listed_columns, task=task)

        names = read_labels(labels, labelling.several)
        if len(texts) != len(names) or not texts:
            raise UserError(f"There are {len(texts)} texts and {len(names)} labels; give one label a text.")
        if None in names:
            raise UserError(f"Row {names.index(None)} lacks a label; leave it out.")
        table = Table(name, texts, names, list(range(len(texts))), {}, "text", "label", {})
        class_names = tuple(class_names or labelling.class_names(table))
        return cls(name, texts, labelling.read(table, class_names), class_names, listed_columns, task=task)

    def __len__(self) -> int:
        return len(self.texts)

    @property
    def labelling(self) -> Labelling:
        return TASKS[self.task].labelling

    @property
    def labelled(self) -> np.ndarray:
        """Which rows have a label."""
        return self.labelling.known(self.labels)

    def spelt(self, rows: Sequence[int]) -> list[str | None]:
        """The labels of some rows, as a person reads them."""
        return self.labelling.spelt(self.labels[list(rows)], self.class_names)

    @functools.cached_property
    def fingerprints(self) -> np.ndarray:
        return fingerprints(self.texts)

    def as_table(self) -> Table:
        """The same rows with each label spelt as its class, so that they can be labelled anew as a file's are."""
        names = self.labelling.cells(self.labels, self.class_names)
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
