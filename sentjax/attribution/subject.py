"""What a method needs of a classifier. Axes: W words, G groups of words, C classes."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from sentjax.models import Model
from sentjax.tasks import Task
from sentjax.text import Reader, Reading
from sentjax.types import Inputs, Variables

# A model that answers exactly 0, as a tree does, is taken to mean at most this.
_LEAST_CHANCE = 0.005


class NotApplicable(Exception):
    """A method cannot explain this model. The message is a clause about the model, such as "has no convolution"."""


class Job(NamedTuple):
    """A text, and the `groups` [G, 2] of its words to hide in turn, as half-open ranges of word numbers."""

    reading: Reading
    groups: np.ndarray


class Occluded(NamedTuple):
    """A job's result: the logits [windows, C] of the whole text, and the `hidden` ones [G, C] without each group."""

    windows: np.ndarray
    hidden: np.ndarray
    exact: bool = True

    @property
    def logits(self) -> np.ndarray:
        return self.windows[0] if len(self.windows) == 1 else self.windows.mean(axis=0)


class Aim(NamedTuple):
    """What estimates are for: the class `target`, or the predicted one if it is None.

    `effort` is their budget in forward passes, and `spare` the passes that will be spent on checking them.
    """

    target: int | None = None
    effort: float | None = None
    spare: int = 0


class Opened(NamedTuple):
    """A model with its variables, and its padded inputs for one text, for a method to look into."""

    model: Model
    variables: Variables
    inputs: Inputs


class Subject(Protocol):
    """The part of `sentjax.Classifier` that methods use. Each member is described there."""

    name: str
    task: Task
    reader: Reader

    @property
    def mask(self) -> str: ...

    @property
    def whole_words(self) -> Mapping[int, str]: ...

    def read(self, text: str, punctuation: bool = False) -> Reading: ...

    def logits(self, readings: Sequence[Reading]) -> np.ndarray: ...

    def hide(self, reading: Reading, words: np.ndarray) -> Reading: ...

    def occlude(self, jobs: Sequence[Job], aim: Aim | None = None) -> list[Occluded]: ...

    def verify(self, jobs: Sequence[Job], earlier: Sequence[Occluded]) -> list[Occluded]: ...

    def swap(self, reading: Reading, positions: np.ndarray, ids: np.ndarray) -> np.ndarray: ...

    def hide_pairs(self, reading: Reading, pairs: np.ndarray) -> np.ndarray: ...

    def affords(self, job: Job, aim: Aim | None = None) -> bool: ...

    def opened(self, reading: Reading) -> Opened: ...


def finite(logits: np.ndarray, least_chance: float = _LEAST_CHANCE) -> np.ndarray:
    """The logits of a text and its variants, with each impossible class made less likely than any other, but not by
    so much that it would swamp the other scores. A label that is certain is treated likewise."""
    if not np.isinf(logits).any():
        return logits
    others = logits[np.isfinite(logits)]
    floor = min(np.log(least_chance), others.min(initial=0) - np.log(2))
    ceiling = max(-np.log(least_chance), others.max(initial=0) + np.log(2))
    return logits.clip(floor, ceiling)


def falls(task: Task, logits_C: np.ndarray, hidden_GC: np.ndarray, target: int, scale: str) -> np.ndarray:
    """[G]: how far the outcome falls from a text to each of its variants."""
    least_chance = _LEAST_CHANCE if scale == task.scales[0] else np.finfo(float).tiny
    outcomes = task.outcome(finite(np.concatenate([logits_C[None], hidden_GC]), least_chance), target, scale)
    return outcomes[0] - outcomes[1:]


def words_read(reading: Reading) -> np.ndarray:
    """The numbers of the words that the model sees."""
    return np.flatnonzero(reading.slots[:, 0] < reading.slots[:, 1])


def word_groups(words: np.ndarray) -> np.ndarray:
    """[G, 2]: each of these word numbers as a group of its own."""
    return np.stack([words, words + 1], axis=1)


def ranges_of(words_W2: np.ndarray, groups_G2: np.ndarray) -> np.ndarray:
    """[G, 2]: from the start of each group's first word to the end of its last, given each word's range."""
    ranges_G2 = np.empty((len(groups_G2), 2), words_W2.dtype)
    ranges_G2[:, 0] = words_W2[:, 0][groups_G2[:, 0]]
    ranges_G2[:, 1] = words_W2[:, 1][groups_G2[:, 1] - 1]
    return ranges_G2


def rest_of(subject: Subject, reading: Reading, hidden_W: np.ndarray) -> Job:
    """The text without the words of a mask, and each of its other words as a group."""
    return Job(subject.hide(reading, np.flatnonzero(hidden_W)), word_groups(np.flatnonzero(~hidden_W)))


def totals(values: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """[G]: the sum of the values in each half-open range [G, 2]."""
    running = np.concatenate([[0], np.cumsum(values, dtype=float)])
    return running[ranges[:, 1]] - running[ranges[:, 0]]
