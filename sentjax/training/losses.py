"""The loss of a labelled batch: the task's own, what the model sows, and the terms that a config turns on."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeVar

import jax
import jax.numpy as jnp

from sentjax.errors import UserError
from sentjax.models.interface import Model
from sentjax.registry import Registry
from sentjax.settings import Settings, check_range, frozen
from sentjax.tasks import Task
from sentjax.text import Reader
from sentjax.training.encoded import Batch
from sentjax.types import Inputs, Json, Variables

Metrics = dict[str, jax.Array]


class Report(NamedTuple):
    """What a loss gives beside its value: `updated` collections such as "batch_stats", and `metrics` to log."""

    updated: Variables
    metrics: Metrics


Loss = Callable[[Variables, Batch, jax.Array], tuple[jax.Array, Report]]


class Forward(NamedTuple):
    """One training pass, as a loss term sees it.

    `logits` [B, classes] came from `model.train(variables, batch.inputs, dropout_key)`, after word dropout.
    `key` is a fresh one, so a pass with it has other dropout.
    """

    model: Model
    task: Task
    variables: Variables
    batch: Batch
    key: jax.Array
    dropout_key: jax.Array
    logits: jax.Array

    def divergence(self, from_BC: jax.Array, to_BC: jax.Array) -> jax.Array:
        """[B]: how far the answer moves between two sets of logits.

        It is the height of the task's loss above its tangent at the first, in which the labels cancel. For a softmax
        or a sigmoid that is the Kullback-Leibler divergence, and for a number the squared difference.
        """

        def losses(logits_BC: jax.Array) -> jax.Array:
            return self.task.loss(logits_BC, self.batch.labels)

        first_B, rise_B = jax.jvp(losses, (from_BC,), (to_BC - from_BC,))
        return losses(to_BC) - first_B - rise_B


@dataclasses.dataclass(frozen=True)
class TermSettings(Settings):
    """The base of a term's settings. The first field is its strength, and has its name."""

    def __post_init__(self) -> None:
        name, strength = next(iter(vars(self).items()))
        check_range(name, strength)

    def unread(self) -> dict[str, str]:
        name, *others = vars(self)
        return {} if getattr(self, name) else dict.fromkeys(others, f"`{name}` is 0")


WhyIdle = Callable[[Mapping[str, Json]], str | None]


class LossTerm(NamedTuple):
    function: Callable[..., jax.Array]
    settings: type[TermSettings]
    takes_unlabelled: bool
    why_idle: WhyIdle | None


TERMS = Registry[LossTerm]("loss term")
Function = TypeVar("Function", bound=Callable[..., jax.Array])


def register_loss(
    name: str, *, takes_unlabelled: bool = False, why_idle: WhyIdle | None = None
) -> Callable[[Function], Function]:
    """Decorates `term(forward, strength, **settings)`, which gives one number to add to a batch's loss.

    `name` becomes a setting, whose value is the strength. It is 0 by default, which leaves the term out. Any further
    arguments become settings too, and need defaults that are JSON values. With `takes_unlabelled`, batches also hold
    the run's unlabelled texts, each with the weight 0. `why_idle(config)` says why the term does not apply to a run, or
    gives None if it does.
    """
    if not isinstance(name, str) or not name.isidentifier():
        raise UserError('Name a loss with letters, digits and underscores, as in @sentjax.register_loss("mine").')

    def add(function: Function) -> Function:
        arguments = list(inspect.signature(function).parameters.values())
        further = arguments[2:]
        if len(arguments) < 2 or any(each.default is each.empty or each.name == name for each in further):
            raise UserError(f"The loss {name!r} must take (forward, strength), and then other settings with defaults.")
        fields = [(name, float, 0.0), *((each.name, type(each.default), frozen(each.default)) for each in further)]
        settings = dataclasses.make_dataclass(name, fields, bases=(TermSettings,), frozen=True)
        TERMS.add(name, LossTerm(function, settings, takes_unlabelled, why_idle), function)
        return function

    return add


@dataclasses.dataclass(frozen=True)
class LossSettings(Settings):
    word_dropout: float = 0.0

    def __post_init__(self) -> None:
        check_range("word_dropout", self.word_dropout, below=1)


def loss_records() -> tuple[type[Settings], ...]:
    """The records that `supervised_loss` reads."""
    return LossSettings, *(term.settings for term in TERMS.values())


def idle_terms(config: Mapping[str, Json]) -> dict[str, str]:
    """The terms that do not apply to a run, each with the reason."""
    reasons = {name: term.why_idle(config) for name, term in TERMS.items() if term.why_idle}
    return {name: reason for name, reason in reasons.items() if reason}


def wants_unlabelled(config: Mapping[str, Json]) -> bool:
    """Whether the config turns on a term that learns from unlabelled texts."""
    return any(term.takes_unlabelled and config.get(name) for name, term in TERMS.items())


def _drop_words(reader: Reader, inputs: Inputs, rate: float, key: jax.Array) -> Inputs:
    """Hides words as occlusion does, so that an occluded text is a kind that the model has seen."""
    if reader.mask_id is None:
        raise UserError("This reader has no id for a hidden word; set word_dropout to 0.")
    ids_BL = inputs["ids"]
    at_BL = jnp.arange(ids_BL.shape[1])[None, :]
    is_special_BL = (at_BL < len(reader.before)) | (at_BL >= inputs["lengths"][:, None] - len(reader.after))
    hidden_BL = jax.random.bernoulli(key, rate, ids_BL.shape) & ~is_special_BL
    return inputs | {"ids": jnp.where(hidden_BL, reader.mask_id, ids_BL)}


def _terms(forward: Forward, config: Mapping[str, Json]) -> Metrics:
    """The value of each term that the config turns on."""
    values = {}
    for name, term in TERMS.items():
        settings = dict(vars(term.settings.of(config)))
        strength = settings.pop(name)
        if not strength:
            continue
        values[name] = jnp.asarray(term.function(forward, strength, **settings))
        if values[name].ndim:
            raise UserError(f"The loss {name!r} gave the shape {values[name].shape}; use forward.batch.mean(values).")
    return values


def supervised_loss(reader: Reader, model: Model, task: Task, config: Mapping[str, Json]) -> Loss:
    rate = LossSettings.of(config).word_dropout

    def loss(variables: Variables, batch: Batch, key: jax.Array) -> tuple[jax.Array, Report]:
        word_key, key = jax.random.split(key)
        if rate:
            batch = batch._replace(inputs=_drop_words(reader, batch.inputs, rate, word_key))
        result = model.train(variables, batch.inputs, key)
        fresh_key = jax.random.fold_in(word_key, 1)
        terms = _terms(Forward(model, task, variables, batch, fresh_key, key, result.logits), config)
        total = batch.mean(task.loss(result.logits, batch.labels)) + result.penalty + sum(terms.values())
        return total, Report(result.updated, {"loss": total, **terms})

    return loss
