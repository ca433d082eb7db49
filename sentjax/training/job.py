"""What the stages of a run share. The test set is not among it."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence

import numpy as np

from sentjax.classifiers import Classifier, Predictor
from sentjax.datasets import Examples
from sentjax.models.interface import Model
from sentjax.settings import Settings, check_range
from sentjax.tasks import TASKS, Task
from sentjax.text.interface import Reader
from sentjax.training.encoded import Encoded
from sentjax.training.journal import Journal
from sentjax.training.losses import Loss, supervised_loss
from sentjax.types import Arrays, Json, Variables


@dataclasses.dataclass(frozen=True)
class RunSettings(Settings):
    """The settings that every run reads."""

    model: str = "cnn"
    task: str = "multiclass"
    seed: int = 0
    stages: tuple[str, ...] = ()  # If empty, the built-in ones that have something to do.
    start_from: str = ""  # A finished run to train further.
    max_length: int = 2000  # In training only.
    balance: float = 0.0  # At 0 every text weighs the same, and at 1 every class does.

    def __post_init__(self) -> None:
        TASKS[self.task]
        check_range("seed", self.seed)
        check_range("max_length", self.max_length, least=1)
        check_range("balance", self.balance)


@dataclasses.dataclass(frozen=True)
class Job:
    """A run in training. Each set of texts is encoded once, when a stage first asks for it."""

    config: Mapping[str, Json]
    reader: Reader
    model: Model
    task: Task
    train_examples: Examples
    validation_examples: Examples
    unlabelled_texts: Sequence[str]
    journal: Journal
    starts_trained: bool  # Whether the first weights are a model already, which an epoch has to beat.

    @functools.cached_property
    def settings(self) -> RunSettings:
        return RunSettings.of(self.config)

    @functools.cached_property
    def train(self) -> Encoded:
        examples = self.train_examples
        weights = self.task.weights(examples.labels, self.settings.balance)
        return Encoded(self.encode(examples.texts, self.settings.max_length), examples.labels, weights)

    @functools.cached_property
    def validation(self) -> Encoded:
        return self.held_out(self.validation_examples)

    @functools.cached_property
    def unlabelled(self) -> Arrays:
        return self.encode(self.unlabelled_texts, self.settings.max_length)

    @functools.cached_property
    def loss(self) -> Loss:
        """The loss of a labelled batch, with the terms that the config turns on."""
        return supervised_loss(self.reader, self.model, self.task, self.config)

    def mixed(self) -> Encoded:
        """The training examples, and the unlabelled texts with the weight 0.

        Where labelled texts are few they are repeated, so that they make up about a third.
        """
        count = len(self.unlabelled_texts)
        labels = np.zeros_like(self.train.labels, shape=(count, *self.train.labels.shape[1:]))
        mixed = Encoded(self.unlabelled, labels, np.zeros(count, np.float32))
        for _ in range(max(1, round(count / len(self.train) / 2))):
            mixed += self.train
        return mixed

    def encode(self, texts: Sequence[str], max_length: int | None = None) -> Arrays:
        return self.reader.encode(texts, self.model.inputs, max_length)

    def held_out(self, examples: Examples) -> Encoded:
        """Whole texts of equal weight."""
        return Encoded(self.encode(examples.texts), examples.labels, np.ones(len(examples), np.float32))

    def probabilities(self, variables: Variables, inputs: Arrays) -> np.ndarray:
        """[texts, classes]"""
        return self.task.probabilities(Predictor(self.model, variables).logits(inputs))

    def measure(self, variables: Variables, data: Encoded) -> dict[str, Json]:
        """All the task's metrics."""
        return self.task.metrics(data.labels, self.probabilities(variables, data.inputs))

    def validate(self, variables: Variables) -> dict[str, float]:
        """The loss on the validation set, and the metrics that can choose an epoch."""
        labels, probabilities = self.validation.labels, self.probabilities(variables, self.validation.inputs)
        metrics = self.task.tuned(labels, probabilities).metrics(labels, probabilities)
        return {name: metrics[name] for name in ("loss", *self.task.epoch_metrics)}

    def classifier(self, variables: Variables) -> Classifier:
        return Classifier(self.reader, Predictor(self.model, variables), self.task)
