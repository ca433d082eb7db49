"""The built-in stages that learn from labels: counting, gradient descent, and self-training."""

import dataclasses
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import optax

from sentjax.datasets import Splits
from sentjax.errors import UserError
from sentjax.settings import Settings, check_range
from sentjax.training.descent import Descent
from sentjax.training.encoded import Encoded
from sentjax.training.epochs import EpochSettings
from sentjax.training.interface import Outcome, Outline, Stage, register_stage
from sentjax.training.job import Job
from sentjax.training.loop import Course, LoopSettings, run_epochs
from sentjax.training.losses import loss_records, wants_unlabelled
from sentjax.training.optimizers import LayerSettings, OptimizerSettings
from sentjax.types import Json, Variables


@register_stage("fit")
class Fit(Stage):
    """Sets what a model counts or solves for, through its `fit`."""

    takes_unlabelled = True
    fits = True

    @classmethod
    def why_idle(cls, outline: Outline) -> str | None:
        if outline.abilities.fit is None:
            return f"{outline.config['model']} has nothing to count or solve for"
        return "the run in `start_from` has been fitted" if outline.is_trained else None

    @classmethod
    def unread(cls, outline: Outline) -> Mapping[str, str]:
        return outline.abilities.unread()

    def run(self, variables: Variables) -> Outcome:
        fit, train = self.job.model.abilities.fit, self.job.train
        assert fit is not None
        labels = self.job.task.fitting_labels(train.labels)
        return Outcome(variables | fit(train.inputs["ids"], labels, train.weights, self.job.unlabelled["ids"]))


@dataclasses.dataclass(frozen=True)
class RateSettings(Settings):
    learning_rate: float = 1e-3

    def __post_init__(self) -> None:
        check_range("learning_rate", self.learning_rate)


@register_stage("classifier")
class Supervised(Stage):
    """Gradient descent on the labelled texts."""

    settings: ClassVar[tuple[type[Settings], ...]] = (
        LoopSettings,
        EpochSettings,
        RateSettings,
        OptimizerSettings,
        LayerSettings,
    )
    takes_unlabelled = True

    @classmethod
    def records(cls) -> tuple[type[Settings], ...]:
        return *cls.settings, *loss_records()

    @classmethod
    def why_idle(cls, outline: Outline) -> str | None:
        return None if outline.has_params else f"{outline.config['model']} is counted, and takes no gradient steps"

    @classmethod
    def unread(cls, outline: Outline) -> Mapping[str, str]:
        reasons = {} if cls.learns_from_unlabelled(outline.config) else {"unlabelled": "no loss term reads them"}
        if outline.abilities.layers_above:
            return reasons
        return reasons | dict.fromkeys(LayerSettings.defaults(), f"{outline.config['model']} defines no `layers_above`")

    @classmethod
    def learns_from_unlabelled(cls, config: Mapping[str, Json]) -> bool:
        return wants_unlabelled(config)

    def run(self, variables: Variables) -> Outcome:
        epochs = EpochSettings.of(self.job.config).epochs
        return self.descend(variables, self.data(), epochs, must_improve=self.job.starts_trained)

    def data(self) -> Encoded:
        return self.job.mixed() if self.learns_from_unlabelled(self.job.config) else self.job.train

    def learner(self, variables: Variables, optimizer: optax.GradientTransformation, average: float) -> Descent:
        return Descent(self.job.loss, optimizer, average)

    def descend(self, variables: Variables, data: Encoded, epochs: int, must_improve: bool) -> Outcome:
        job, config = self.job, self.job.config
        stopping, optimizer = EpochSettings.of(config), OptimizerSettings.of(config)
        epoch_steps = LoopSettings.of(config).epoch_steps(data)
        by_layer = LayerSettings.of(config).by_layer(job.model.abilities.layers_above, epoch_steps)
        updates = optimizer.build(RateSettings.of(config).learning_rate, epochs * epoch_steps, by_layer)
        learner = self.learner(variables, updates, optimizer.average)
        course = Course(data, epochs, job.validate, stopping.metric, stopping.patience, must_improve)
        return run_epochs(self, learner, course, variables)


@dataclasses.dataclass(frozen=True)
class SelfTrainingSettings(Settings):
    self_training_epochs: int = 0

    def __post_init__(self) -> None:
        check_range("self_training_epochs", self.self_training_epochs)


def with_guesses(job: Job, variables: Variables) -> Encoded:
    """The training examples, and the unlabelled texts under the probabilities that the model now gives them."""
    known = dataclasses.replace(job.train, labels=job.task.soft_labels(job.train.labels))
    guesses = job.probabilities(variables, job.unlabelled).astype(np.float32)
    return known + Encoded(job.unlabelled, guesses, np.ones(len(guesses), np.float32))


@register_stage("self_training")
class SelfTraining(Supervised):
    """More epochs that add the unlabelled texts, under the model's own guesses. They count only if they help."""

    settings = (*Supervised.settings, SelfTrainingSettings)
    switch = "self_training_epochs"

    @classmethod
    def learns_from_unlabelled(cls, config: Mapping[str, Json]) -> bool:
        return True

    @classmethod
    def check_data(cls, splits: Splits) -> None:
        super().check_data(splits)
        if not splits.unlabelled:
            raise UserError("Self-training needs unlabelled texts; give unlabelled_data, or 0 self_training_epochs.")

    @classmethod
    def unread(cls, outline: Outline) -> Mapping[str, str]:
        return {**super().unread(outline), "epochs": "self-training runs for `self_training_epochs`"}

    def run(self, variables: Variables) -> Outcome:
        epochs = SelfTrainingSettings.of(self.job.config).self_training_epochs
        return self.descend(variables, with_guesses(self.job, variables), epochs, must_improve=True)
