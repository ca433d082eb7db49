"""The interface of a task. Axes: B texts, C outputs of the model."""

import abc
import dataclasses
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from sentjax.registry import Registry
from sentjax.tasks.labellings import Labelling
from sentjax.types import Json

if TYPE_CHECKING:
    import jax

# NumPy's arrays keep float64 on the host, and JAX's can be differentiated.
Numbers = TypeVar("Numbers", np.ndarray, "jax.Array")


class Claim(NamedTuple):
    """One part of an answer: a class or a label with its probability, or an output with its value."""

    name: str
    number: float


class BadOutputs(Exception):
    """A function's outputs are not what the task takes. The message says what they are, as "a negative number"."""


@dataclasses.dataclass(frozen=True)
class Task(abc.ABC):
    """Turns a model's outputs into answers, a loss and metrics. `class_names` name the outputs.

    Any further fields are what it has learnt from labels. They must be JSON values or tuples of them, with defaults.

    Attributes:
        labelling: the form of its labels.
        scales: what a score can measure. The first is the default, and does not saturate.
        epoch_metrics: the metrics that can choose an epoch. More is better.
        totals: the metrics that sum up an evaluation.
        outputs: what `predict` returns, as messages say it.
        fewest_outputs: how many `class_names` it needs.
        discrete: whether an answer is a choice, which can be right, wrong or changed, and not a quantity.
        effects: what a negative and a positive score do to their target.
    """

    class_names: tuple[str, ...]

    name: ClassVar[str]
    labelling: ClassVar[Labelling]
    scales: ClassVar[tuple[str, ...]]
    epoch_metrics: ClassVar[tuple[str, ...]]
    totals: ClassVar[tuple[str, ...]]
    outputs: ClassVar[str]
    fewest_outputs: ClassVar[int] = 1
    discrete: ClassVar[bool] = True
    effects: ClassVar[tuple[str, str]] = ("opposes", "supports")

    # Answers.

    @abc.abstractmethod
    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """[..., C]: what `predict` returns."""

    @abc.abstractmethod
    def logits_of(self, outputs_BC: np.ndarray) -> np.ndarray:
        """[B, C]: logits that have these `probabilities`. It may raise `BadOutputs`."""

    @abc.abstractmethod
    def given(self, probabilities: np.ndarray) -> np.ndarray:
        """[..., C]: which outputs the answer is made of."""

    def claims(self, probabilities: Sequence[float]) -> list[Claim]:
        """One text's answer, with the likeliest part first."""
        given = np.flatnonzero(self.given(np.array(probabilities))).tolist()
        return sorted((Claim(self.class_names[at], probabilities[at]) for at in given), key=lambda claim: -claim.number)

    def verdict(self, probabilities: Sequence[float]) -> str:
        """One text's answer, for a person to read."""
        return ", ".join(f"{name} (p = {probability:.3f})" for name, probability in self.claims(probabilities))

    @abc.abstractmethod
    def fields(self, probabilities: Sequence[float]) -> dict[str, Json]:
        """One text's answer as JSON values. Without `probabilities`, it has the same keys and says nothing."""

    @abc.abstractmethod
    def cells(self, probabilities: Sequence[float]) -> list[str]:
        """One text's answer as the columns of a line, which are as many without `probabilities`."""

    # Explanations.

    @property
    def opposed(self) -> bool:
        """Whether there are two outputs, and a score for one is minus the score for the other."""
        return False

    def leader(self, logits_C: Numbers) -> Numbers:
        """The number of the output to explain, if none is asked for."""
        return logits_C.__array_namespace__().argmax(logits_C)

    @abc.abstractmethod
    def outcome(self, logits: Numbers, target: "int | jax.Array", scale: str) -> Numbers:
        """[...]: the number that a score explains, for the output numbered `target`."""

    def margin(self, logits: np.ndarray, target: int) -> np.ndarray:
        """[...]: how far the answer `target` is from being lost, which happens below 0. It is for a `discrete` task."""
        raise NotImplementedError

    def instead(self, logits_C: np.ndarray, target: int) -> Claim:
        """What is answered in place of a `target` that has been lost. It is for a `discrete` task."""
        raise NotImplementedError

    # Training.

    @abc.abstractmethod
    def loss(self, logits_BC: "jax.Array", labels: "jax.Array") -> "jax.Array":
        """[B]: each text's loss. `labels` are as in `Examples`, or else [B, C] as `probabilities` gives them."""

    @abc.abstractmethod
    def soft_labels(self, labels: np.ndarray) -> np.ndarray:
        """[B, C]: the `probabilities` of a model that is sure of these labels."""

    def fitting_labels(self, labels: np.ndarray) -> np.ndarray:
        """The labels as a model's `fit` takes them."""
        return labels

    def weights(self, labels: np.ndarray, balance: float) -> np.ndarray:
        """[B]: each text's weight in the loss, with a mean of 1. With `balance` 1 every stratum weighs the same."""
        _, strata_B, sizes = np.unique(self.labelling.strata(labels), return_inverse=True, return_counts=True)
        weights_B = sizes[strata_B] ** -float(balance)
        return (weights_B / weights_B.mean()).astype(np.float32)

    @abc.abstractmethod
    def metrics(self, labels: np.ndarray, probabilities_BC: np.ndarray) -> dict[str, Json]:
        """How well the answers match the labels. It includes "examples", "loss", the `epoch_metrics` and `totals`."""

    def prepared(self, labels: np.ndarray) -> Self:
        """The task for a new model that will learn these labels."""
        return self

    def tuned(self, labels: np.ndarray, probabilities_BC: np.ndarray) -> Self:
        """The task that makes the best answers of a model's `probabilities` for its validation set."""
        return self

    def learnt(self) -> dict[str, Json]:
        """The further fields, as a run stores them."""
        return {name: value for name, value in vars(self).items() if name != "class_names"}

    @classmethod
    def restore(cls, class_names: Sequence[str], learnt: dict[str, Json]) -> Self:
        fields = {name: tuple(value) if isinstance(value, list) else value for name, value in learnt.items()}
        return cls(tuple(class_names), **fields)

    def doubts(self, metrics: Mapping[str, Json]) -> list[str]:
        """A sentence for each reason, in a new model's held-out `metrics`, not to rely on it."""
        return []


TASKS = Registry[type[Task]]("task")
TaskType = TypeVar("TaskType", bound=type[Task])


def register_task(name: str) -> Callable[[TaskType], TaskType]:
    """Decorates a subclass of `Task` so that configs, saved runs and `wrap` can find it as `name`."""

    def add(task: TaskType) -> TaskType:
        TASKS.add(name, task)
        task.name = name
        return task

    return add
