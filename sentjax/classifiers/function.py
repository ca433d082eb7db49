"""A classifier made of any function from texts to probabilities, which explains by deleting words."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sentjax.attribution.subject import Aim, Job
from sentjax.classifiers.backend import Backend, Row
from sentjax.classifiers.classifier import Classifier
from sentjax.errors import UserError
from sentjax.tasks import TASKS
from sentjax.text import Reading, Status, find_words
from sentjax.text.interface import Reader, SavedReader

Function = Callable[[list[str]], ArrayLike]
# The names of a function's columns: in order, by number, or with the number of each.
Names = Iterable[object] | Mapping[int, object] | Mapping[str, int]

_CODE_POINTS = ("utf-32-le", "surrogatepass")


class _CharacterReader(Reader):
    """The ids are the text's own characters, so the function gets it back as it was given, less the hidden words."""

    vocab_size = 0x110000
    mask, mask_id = "delete", None

    def read(self, text: str, punctuation: bool = False) -> Reading:
        words, ids = find_words(text, punctuation), np.frombuffer(text.encode(*_CODE_POINTS), "<i4")
        status_W = np.full(len(words.spans), Status.KNOWN, np.int8)
        return Reading(text, words.spans, words.spans, status_W, ids, note=words.note, unscored=words.unscored)

    def hidden_positions(self, reading: Reading, words: np.ndarray) -> np.ndarray:
        """A space goes with a word where it would be left doubled or leading."""
        text, hidden_L = reading.text, np.zeros(len(reading.ids), bool)
        at, after_space = 0, True
        for start, end in reading.spans[np.unique(words)].tolist():
            if start > at:
                after_space = text[start - 1].isspace()
            at = end + 1 if after_space and text.startswith(" ", end) else end
            hidden_L[start:at] = True
        return hidden_L

    def save(self) -> SavedReader:
        raise UserError("A wrapped function cannot be saved as a run; pickle the classifier.")

    @classmethod
    def restore(cls, saved: SavedReader) -> Self:
        return cls()


class _FunctionBackend(Backend):
    def __init__(self, function: Function, class_names: tuple[str, ...], name: str, batch_size: int) -> None:
        self.function, self.class_names, self.name, self.batch_size = function, class_names, name, batch_size
        self.num_classes = len(class_names)

    def run(self, rows: Sequence[Row]) -> np.ndarray:
        probabilities = np.zeros((len(rows), self.num_classes))
        for start in range(0, len(rows), self.batch_size):
            batch = slice(start, start + self.batch_size)
            texts = [row["ids"].astype("<i4").tobytes().decode(*_CODE_POINTS) for row in rows[batch]]
            probabilities[batch] = self._probabilities(texts)
        with np.errstate(divide="ignore"):
            return np.log(probabilities)

    def work(self, reader: Reader, job: Job, aim: Aim | None) -> float:
        return len(job.groups) * len(job.reading.spans)

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        answer, shape = self.function(texts), (len(texts), self.num_classes)
        remedy = f"return probabilities of shape {shape}, as scikit-learn's predict_proba does"
        try:
            found = np.asarray(answer, float)
        except (TypeError, ValueError) as error:
            raise UserError(f"{self.name} returned something other than an array of numbers; {remedy}.") from error
        if found.shape != shape:
            raise UserError(f"{self.name} returned an array of shape {found.shape}; {remedy}.")
        if not ((found >= 0).all() and np.allclose(found.sum(axis=1), 1, atol=0.02)):
            raise UserError(f"{self.name} returned a row that is negative or does not sum to 1; {remedy}.")
        columns = getattr(answer, "columns", None)
        return found if columns is None else found[:, self._order(columns)]

    def _order(self, columns: Iterable[object]) -> list[int]:
        """Where each class is among the columns of a data frame, which may have names or numbers."""
        names = [str(column) for column in columns]
        for wanted in (self.class_names, [str(number) for number in range(self.num_classes)]):
            if sorted(names) == sorted(wanted):
                return [names.index(name) for name in wanted]
        raise UserError(
            f"{self.name} returned the columns {', '.join(names)} for the classes {', '.join(self.class_names)}; "
            "give them the same names, or return an array."
        )


def class_names_in_order(given: Names) -> tuple[str, ...]:
    """Takes a list, or a dict such as transformers' `id2label` or `label2id`."""
    if isinstance(given, Mapping):
        given = _by_number(given)
    if isinstance(given, Set):
        raise UserError("A set of class names has no order; give a list, in the order of the outputs.")
    names = () if isinstance(given, str) else tuple(map(str, given))
    if len(names) < 2 or len(set(names)) < len(names):
        raise UserError(f"The class names are {given!r:.60}; give a list of two or more different ones.")
    return names


def _by_number(given: Mapping[int, object] | Mapping[str, int]) -> list[object]:
    """JSON turns the keys of an `id2label` into strings, so those count as numbers unless the values are."""
    wanted = [str(number) for number in range(len(given))]
    pairs: list[tuple[object, object]] = list(given.items())
    if all(isinstance(value, numbers.Integral) for _, value in pairs) and all(isinstance(key, str) for key in given):
        pairs = [(number, name) for name, number in pairs]
    named = {str(number): name for number, name in pairs}
    if sorted(named) != sorted(wanted):
        raise UserError(f"The class names are {given!r:.60}; number them from 0, or give a list in the outputs' order.")
    return [named[number] for number in wanted]


def wrap(
    function: Function, class_names: Names, *, name: str = "function", batch_size: int = 256, task: str = "multiclass"
) -> Classifier:
    """Turns a function from a list of texts to probabilities [texts, classes] into a classifier.

    `class_names` follow the function's columns. It is never given more than `batch_size` texts at once.
    """
    if not callable(function):
        raise UserError(f"A {type(function).__name__} cannot be called; wrap a function, such as its predict_proba.")
    names = class_names_in_order(class_names)
    if batch_size < 1:
        raise UserError(f"batch_size is {batch_size}; give at least 1.")
    backend = _FunctionBackend(function, names, name, batch_size)
    return Classifier(_CharacterReader(), backend, TASKS[task](names), name=name)
