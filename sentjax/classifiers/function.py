"""A classifier made of any function from texts to probabilities, which explains by deleting words."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from sentjax.classifiers.base import Classifier
from sentjax.errors import UserError
from sentjax.text import Reading, Status, find_words


def _shortened(reading: Reading) -> str:
    """The text without its hidden words. A space goes with a word where it would be left doubled or leading."""
    text, kept, at, after_space = reading.text, [], 0, True
    for start, end in reading.spans[reading.ids == 0].tolist():
        kept.append(text[at:start])
        after_space = kept[-1][-1].isspace() if kept[-1] else after_space
        at = end + (after_space and text.startswith(" ", end))
    return "".join([*kept, text[at:]])


class FunctionClassifier(Classifier):
    """What `wrap` returns. A reading has one id a word: 1 while it is there, and 0 once it is hidden."""

    mask = "delete"

    def __init__(
        self, function: Callable[[list[str]], Any], class_names: tuple[str, ...], name: str, batch_size: int
    ) -> None:
        self.function, self.class_names, self.name, self.batch_size = function, class_names, name, batch_size

    def read(self, text: str) -> Reading:
        spans = find_words(text).spans
        slots = np.arange(len(spans))[:, None] + np.array([[0, 1]])
        return Reading(text, spans, slots, np.full(len(spans), Status.KNOWN, np.int8), np.ones(len(spans), np.int8))

    def hide(self, reading: Reading, hidden: np.ndarray) -> Reading:
        ids = reading.ids.copy()
        ids[hidden] = 0
        return dataclasses.replace(reading, ids=ids)

    def logits(self, readings: Sequence[Reading]) -> np.ndarray:
        probabilities = np.zeros((len(readings), len(self.class_names)))
        for start in range(0, len(readings), self.batch_size):
            batch = slice(start, start + self.batch_size)
            probabilities[batch] = self._probabilities([_shortened(reading) for reading in readings[batch]])
        return np.log(np.maximum(probabilities, np.finfo(float).tiny))  # Even a certain answer gets finite scores.

    def _probabilities(self, texts: list[str]) -> np.ndarray:
        answer, shape = self.function(texts), (len(texts), len(self.class_names))
        remedy = f"return probabilities of shape {shape}, as scikit-learn's predict_proba does"
        try:
            found = np.asarray(answer, float)
        except (TypeError, ValueError) as error:
            raise UserError(f"{self.name} returned something other than an array of numbers; {remedy}.") from error
        if found.shape != shape:
            raise UserError(f"{self.name} returned an array of shape {found.shape}; {remedy}.")
        if not ((found >= 0).all() and np.allclose(found.sum(axis=1), 1, atol=0.02)):
            raise UserError(f"{self.name} returned a row that is negative or does not sum to 1; {remedy}.")
        return found


def wrap(
    function: Callable[[list[str]], Any], class_names: Iterable[Any], *, name: str = "function", batch_size: int = 256
) -> Classifier:
    """Turns a function from a list of texts to probabilities [texts, classes] into a classifier.

    `class_names` follow the function's columns. It is never given more than `batch_size` texts at once.
    """
    names = () if isinstance(class_names, str) else tuple(map(str, class_names))
    if not callable(function):
        raise UserError(f"A {type(function).__name__} cannot be called; wrap a function, such as its predict_proba.")
    if len(names) < 2 or len(set(names)) < len(names):
        raise UserError(f"The class names are {class_names!r:.60}; give a list of two or more different ones.")
    if batch_size < 1:
        raise UserError(f"batch_size is {batch_size}; give at least 1.")
    return FunctionClassifier(function, names, name, batch_size)
