"""The interface of a stage, which takes a model's variables and gives better ones."""

import abc
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar, NamedTuple, TypeVar

from sentjax.datasets import Splits
from sentjax.errors import UserError
from sentjax.models.interface import Abilities
from sentjax.registry import Registry
from sentjax.settings import Settings
from sentjax.training.job import Job
from sentjax.types import Json, Variables


class Outline(NamedTuple):
    """What is known of a run before any data is read.

    Attributes:
        has_params: whether the model has anything for gradient descent to change.
        is_trained: whether its first weights come from a finished run.
        has_new_head: whether it began as a pretrained body under an untrained head.
    """

    config: Mapping[str, Json]
    abilities: Abilities
    has_params: bool
    is_trained: bool = False
    has_new_head: bool = False


class Outcome(NamedTuple):
    """What a stage hands on.

    Attributes:
        history: one record for each of its epochs.
        best_epoch: the epoch that gave `variables`, or 0 if none did.
        validation: the task's metrics, from a stage that finds them without a validation set.
    """

    variables: Variables
    history: Sequence[dict[str, Json]] = ()
    best_epoch: int = 0
    validation: dict[str, Json] | None = None


class Stage(abc.ABC):
    """One thing to learn. A run records each finished stage, and does not repeat it on resuming.

    Attributes:
        settings: the records of the settings that it reads. Their fields become settings of every config.
        switch: the name of a setting that leaves it out of a run while it is 0, if it has one.
        takes_unlabelled: whether it reads `job.unlabelled`.
        fits: whether it sets the variables that the model's `fit` is for.
    """

    name: ClassVar[str]
    settings: ClassVar[tuple[type[Settings], ...]] = ()
    switch: ClassVar[str | None] = None
    takes_unlabelled: ClassVar[bool] = False
    fits: ClassVar[bool] = False

    def __init__(self, job: Job) -> None:
        self.job = job

    @abc.abstractmethod
    def run(self, variables: Variables) -> Outcome:
        """Learns. It returns variables of the same shapes, and leaves the given ones as they are."""

    @classmethod
    def records(cls) -> tuple[type[Settings], ...]:
        """Its own `settings`, and any that its base class reads for it."""
        return cls.settings

    @classmethod
    def why_idle(cls, outline: Outline) -> str | None:
        """Why it has nothing to do in such a run, or None if it has."""
        return None

    @classmethod
    def unread(cls, outline: Outline) -> Mapping[str, str]:
        """Those of its settings that have no effect in such a run, each with the reason."""
        return {}

    @classmethod
    def own_options(cls, outline: Outline) -> Sequence[str]:
        """The model's options that have no effect in a run without this stage."""
        return ()

    @classmethod
    def check_data(cls, splits: Splits) -> None:
        """Refuses data that it cannot learn from, before anything is written. By default it needs a validation set."""
        if not splits.validation:
            raise UserError(f"The stage {cls.name!r} needs a validation set; set validation_share above 0.")


STAGES = Registry[type[Stage]]("stage")
StageType = TypeVar("StageType", bound=type[Stage])


def register_stage(name: str) -> Callable[[StageType], StageType]:
    """Decorates a subclass of `Stage` so that the setting `stages` can list it as `name`."""
    if not isinstance(name, str) or not name.isidentifier():
        raise UserError('Name a stage with letters, digits and underscores, as in @sentjax.register_stage("mine").')

    def add(stage: StageType) -> StageType:
        if not isinstance(stage, type) or not issubclass(stage, Stage):
            raise UserError(f"The stage {name!r} must be a subclass of sentjax.training.Stage or Epochs.")
        STAGES.add(name, stage)
        stage.name = name
        return stage

    return add
