"""The stage in which a model learns to predict each next word, before it sees a label."""

import dataclasses
import functools
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from sentjax import batching
from sentjax.errors import UserError
from sentjax.settings import Settings, check_range
from sentjax.training.descent import Descent
from sentjax.training.encoded import Batch, Encoded
from sentjax.training.interface import Outcome, Outline, Stage, register_stage
from sentjax.training.loop import Course, LoopSettings, run_epochs
from sentjax.training.losses import Report
from sentjax.training.optimizers import LayerSettings, OptimizerSettings
from sentjax.types import Variables

_WINDOW = 64  # Words that the language model reads at once.
_VALIDATION_ROWS = 64


@dataclasses.dataclass(frozen=True)
class LanguageSettings(Settings):
    pretrain_epochs: int = 0
    pretrain_texts: int = 0  # At 0, all of them.
    pretrain_learning_rate: float = 5e-3

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check_range(name, value)


def _windows(texts: Sequence[np.ndarray]) -> Encoded:
    windows = [ids[start : start + _WINDOW] for ids in texts for start in range(0, len(ids) - 1, _WINDOW)]
    if not windows:
        raise UserError("A language model needs texts of two words or more; set pretrain_epochs to 0.")
    return Encoded.unlabelled({"ids": windows})


@register_stage("language")
class Language(Stage):
    """Gradient descent on the model's `language_loss`, over the training texts and the unlabelled ones."""

    settings = (LoopSettings, LanguageSettings, OptimizerSettings)
    switch = "pretrain_epochs"
    takes_unlabelled = True

    @classmethod
    def why_idle(cls, outline: Outline) -> str | None:
        if outline.abilities.language_loss is None:
            return f"{outline.config['model']} is no language model"
        return "the run in `start_from` is a classifier already" if outline.is_trained else None

    @classmethod
    def own_options(cls, outline: Outline) -> Sequence[str]:
        return () if outline.is_trained else outline.abilities.language_options  # A trained model keeps its options.

    def run(self, variables: Variables) -> Outcome:
        job = self.job
        settings, optimizer = LanguageSettings.of(job.config), OptimizerSettings.of(job.config)
        texts = [*job.train.inputs["ids"], *job.unlabelled["ids"]]
        data = _windows(texts[: settings.pretrain_texts or len(texts)])
        epoch_steps = LoopSettings.of(job.config).epoch_steps(data)
        all_layers_alike = LayerSettings().by_layer(job.model.abilities.layers_above, epoch_steps)
        learner = Descent(
            functools.partial(self._loss, train=True),
            optimizer.build(settings.pretrain_learning_rate, settings.pretrain_epochs * epoch_steps, all_layers_alike),
            optimizer.average,
        )
        outcome = run_epochs(self, learner, Course(data, settings.pretrain_epochs, self._validate), variables)
        return outcome._replace(best_epoch=0)  # None of these epochs gives a classifier.

    def _loss(self, variables: Variables, batch: Batch, key: jax.Array, train: bool) -> tuple[jax.Array, Report]:
        """The mean over words, where a text's first word is not predicted."""
        language_loss = self.job.model.abilities.language_loss
        assert language_loss is not None
        by_words = batch._replace(weights=batch.weights * jnp.maximum(batch.inputs["lengths"] - 1, 0))
        loss = by_words.mean(language_loss(variables, batch.inputs, key, train))
        return loss, Report({}, {"loss": loss})

    @functools.cached_property
    def _held_out_loss(self) -> "jax.stages.Wrapped":
        return jax.jit(lambda variables, batch: self._loss(variables, batch, jax.random.key(0), train=False)[0])

    def _validate(self, variables: Variables) -> dict[str, float]:
        data = _windows(self.job.validation.inputs["ids"])
        lengths, rng = data.lengths, np.random.default_rng(0)
        shapes = batching.training_batches(lengths, _VALIDATION_ROWS, rng, self.job.model.economy)
        variables = jax.device_put(variables)
        losses = [self._held_out_loss(variables, data.batch(*shape)) for shape in shapes]
        words = [(lengths[shape.texts] - 1).sum() for shape in shapes]
        return {"loss": float(np.average(jax.device_get(losses), weights=words))}
