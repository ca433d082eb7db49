"""A semi-supervised GAN on feature vectors (Salimans et al., 2016; Croce et al., 2020).

A generator makes vectors like those that the model's last layer reads, and that layer gains a class for fakes. Telling
real texts from fakes needs no labels. Axes: B texts, F features, C classes.
"""

import dataclasses
from collections.abc import Callable, Mapping
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

from sentjax.errors import UserError
from sentjax.training.descent import Descent, State
from sentjax.training.encoded import Batch
from sentjax.training.interface import Outline, register_stage
from sentjax.training.losses import Report
from sentjax.training.stages import Supervised
from sentjax.types import Inputs, Json, Tree, Variables

_NOISE = 100
_EXTRA = "gan"  # The entry of the parameters that only this stage has.
_FAKE_CLASS = nn.Dense(1, kernel_init=nn.initializers.zeros)


class Generator(nn.Module):
    features: int

    @nn.compact
    def __call__(self, noise: jax.Array) -> jax.Array:
        return nn.Dense(self.features)(nn.leaky_relu(nn.Dense(self.features)(noise), 0.2))


class _DenseCall(NamedTuple):
    path: tuple[str, ...]
    features: jax.Array
    output: jax.Array
    layer: nn.Module
    variables: Variables


class _Head(NamedTuple):
    """The dense layer that gives the logits, and the number of features that it reads."""

    path: tuple[str, ...]
    features: int


def _with_dense_calls(run: Callable[[], Tree]) -> tuple[Tree, list[_DenseCall]]:
    """What `run` returns, and each call that it made of a dense layer."""
    calls = []

    def watch(method: Callable[..., Tree], arguments: Tree, options: Tree, at: nn.module.InterceptorContext) -> Tree:
        output = method(*arguments, **options)
        if isinstance(at.module, nn.Dense) and at.method_name == "__call__":
            layer, variables = at.module.unbind()
            calls.append(_DenseCall(at.module.path, arguments[0], output, layer, dict(variables)))
        return output

    with nn.intercept_methods(watch):
        return run(), calls


def _log_odds_of_real(head: _DenseCall, fake_class: Variables, features_BF: jax.Array) -> jax.Array:
    """[B]: of any of the model's classes, against the class of fakes."""
    logits_BC = jnp.asarray(head.layer.apply(head.variables, features_BF))
    return jax.nn.logsumexp(logits_BC, axis=1) - jnp.asarray(_FAKE_CLASS.apply(fake_class, features_BF))[:, 0]


def _without_extra(variables: Variables) -> Variables:
    return variables | {"params": {name: tree for name, tree in variables["params"].items() if name != _EXTRA}}


@dataclasses.dataclass(frozen=True)
class _Game(Descent):
    """Learns some `extra` parameters beside the model's, and leaves them out of its variables."""

    extra: Tree = None

    def start(self, variables: Variables) -> State:
        return super().start(variables | {"params": variables["params"] | {_EXTRA: self.extra}})

    def variables(self, state: State) -> Variables:
        return _without_extra(super().variables(state))


@register_stage("gan")
class Gan(Supervised):
    """The two players share one loss and one optimizer. Each one's terms hold the other's parameters fixed."""

    @classmethod
    def why_idle(cls, outline: Outline) -> str | None:
        if outline.config["task"] != "multiclass":
            return "it adds a class to a softmax, and this task has none"
        return super().why_idle(outline)

    @classmethod
    def learns_from_unlabelled(cls, config: Mapping[str, Json]) -> bool:
        return True

    def learner(self, variables: Variables, optimizer: optax.GradientTransformation, average: float) -> Descent:
        self.head = self._find_head(variables)
        self.generator = Generator(self.head.features)
        key = jax.random.key(self.job.settings.seed)
        extra = {
            "generator": self.generator.init(key, jnp.zeros((1, _NOISE))),
            "fake_class": _FAKE_CLASS.init(key, jnp.zeros((1, self.head.features))),
        }
        return _Game(self._both_losses, optimizer, average, extra)

    def _find_head(self, variables: Variables) -> _Head:
        found: list[_Head] = []

        def look(variables: Variables, inputs: Inputs) -> None:
            result, calls = _with_dense_calls(lambda: self.job.model.train(variables, inputs, jax.random.key(0)))
            found.extend(_Head(call.path, call.features.shape[1]) for call in calls if call.output is result.logits)

        jax.eval_shape(look, variables, self.job.model.sample_inputs())
        if not found:
            raise UserError("The stage gan needs a Linen model whose logits come from nn.Dense; use another stage.")
        return found[0]

    def _both_losses(self, variables: Variables, batch: Batch, key: jax.Array) -> tuple[jax.Array, Report]:
        extra, every, fixed = variables["params"][_EXTRA], batch.unweighted(), jax.lax.stop_gradient
        key, noise_key = jax.random.split(key)
        (supervised, report), calls = _with_dense_calls(lambda: self.job.loss(_without_extra(variables), batch, key))
        head = next(call for call in calls if call.path == self.head.path)
        noise = jax.random.normal(noise_key, (len(head.features), _NOISE))
        fakes_BF = jnp.asarray(self.generator.apply(extra["generator"], noise))

        real_B = _log_odds_of_real(head, extra["fake_class"], head.features)
        fake_B = _log_odds_of_real(head, extra["fake_class"], fixed(fakes_BF))
        discriminator = every.mean(nn.softplus(-real_B) + nn.softplus(fake_B))

        # The generator only matches the mean of the real features. If it also tried to pass for real, it would win by
        # making its vectors ever longer, which a linear layer can answer only by forgetting the classes.
        mismatch_F = every.mean((fakes_BF - fixed(head.features)).T)
        generator = jnp.mean(mismatch_F**2)

        metrics = report.metrics | {"discriminator": discriminator, "generator": generator}
        return supervised + discriminator + generator, report._replace(metrics=metrics)
