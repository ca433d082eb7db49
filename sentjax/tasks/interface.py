"""The interface of a task. Axes: B texts, C outputs of the model."""

import abc
import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar, TypeVar

import numpy as np

from sentjax.registry import Registry
from sentjax.types import Json

if TYPE_CHECKING:
    import jax

# NumPy's arrays keep float64 on the host, and JAX's can be differentiated.
Numbers = TypeVar("Numbers", np.ndarray, "jax.Array")


@dataclasses.dataclass(frozen=True)
class Task(abc.ABC):
    """Turns a model's outputs into answers, a loss and metrics. `class_names` name the outputs."""

    class_names: tuple[str, ...]

    name: ClassVar[str]
    scales: ClassVar[tuple[str, ...]]  # What a score can measure. The first is the default, and does not saturate.
    epoch_metrics: ClassVar[tuple[str, ...]]  # The metrics that can choose an epoch. More is better.

    @abc.abstractmethod
    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        """[..., C]: what `predict` returns."""

    @abc.abstractmethod
    def outcome(self, logits: Numbers, target: "int | jax.Array", scale: str) -> Numbers:
        """[...]: the number that a score explains, for the output numbered `target`."""

    @abc.abstractmethod
    def margin(self, logits: np.ndarray, target: int) -> np.ndarray:
        """[...]: how far the answer `target` is from being lost, which happens below 0."""

    @abc.abstractmethod
    def loss(self, logits_BC: "jax.Array", labels: "jax.Array") -> "jax.Array":
        """[B]: each text's loss. `labels` are as in `Examples`, or else [B, C] as `probabilities` gives them."""

    @abc.abstractmethod
    def soft_labels(self, labels: np.ndarray) -> np.ndarray:
        """[B, C]: the `probabilities` of a model that is sure of these labels."""

    @abc.abstractmethod
    def weights(self, labels: np.ndarray, balance: float) -> np.ndarray:
        """[B]: each text's weight in the loss, with a mean of 1. They are all equal if `balance` is 0."""

    @abc.abstractmethod
    def metrics(self, labels: np.ndarray, probabilities_BC: np.ndarray) -> dict[str, Json]:
        """How well the answers match the labels. It includes "examples", "loss" and the `epoch_metrics`."""


TASKS = Registry[type[Task]]("task")
TaskType = TypeVar("TaskType", bound=type[Task])


def register_task(name: str) -> Callable[[TaskType], TaskType]:
    """Decorates a subclass of `Task` so that configs, saved runs and `wrap` can find it as `name`."""

    def add(task: TaskType) -> TaskType:
        TASKS.add(name, task)
        task.name = name
        return task

    return add
