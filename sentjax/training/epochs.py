"""The base of a stage that has a state and a step of its own, and leaves the rest to the epoch loop."""

import abc
import dataclasses
import functools

from sentjax.settings import Settings, check_range
from sentjax.training.encoded import Batch, Encoded
from sentjax.training.interface import Outcome, Stage
from sentjax.training.loop import Course, LoopSettings, Tick, run_epochs
from sentjax.training.losses import Loss, Metrics, loss_records, wants_unlabelled
from sentjax.types import Tree, Variables


@dataclasses.dataclass(frozen=True)
class EpochSettings(Settings):
    epochs: int = 10
    patience: int = 2  # Stop after this many epochs without a better one. At 0, training never stops early.
    metric: str = "accuracy"  # What chooses the epoch: one of the task's `epoch_metrics`.

    def __post_init__(self) -> None:
        check_range("epochs", self.epochs, least=1)
        check_range("patience", self.patience)


class Epochs(Stage):
    """A subclass defines `start`, `step` and `variables`, and gets batches, checkpoints and early stopping."""

    @abc.abstractmethod
    def start(self, variables: Variables) -> Tree:
        """The first state, which is any tree of arrays."""

    @abc.abstractmethod
    def step(self, state: Tree, batch: Batch, tick: Tick) -> tuple[Tree, Metrics]:
        """The next state, and numbers to log by name. It runs under `jax.jit`."""

    @abc.abstractmethod
    def variables(self, state: Tree) -> Variables:
        """The model's variables in a state."""

    def data(self, variables: Variables) -> Encoded:
        """The examples to step through."""
        return self.job.mixed() if wants_unlabelled(self.job.config) else self.job.train

    def validate(self, variables: Variables) -> dict[str, float]:
        """The metrics of an epoch. They include "loss", and the one that the setting `metric` names."""
        return self.job.validate(variables)

    @functools.cached_property
    def loss(self) -> Loss:
        """The run's loss: `(variables, batch, key)` to its value and a `Report`."""
        return self.job.loss

    @classmethod
    def records(cls) -> tuple[type[Settings], ...]:
        return LoopSettings, EpochSettings, *loss_records(), *cls.settings

    def run(self, variables: Variables) -> Outcome:
        settings = EpochSettings.of(self.job.config)
        data, must_improve = self.data(variables), bool(self.job.settings.start_from)
        course = Course(data, settings.epochs, self.validate, settings.metric, settings.patience, must_improve)
        return run_epochs(self, self, course, variables)
