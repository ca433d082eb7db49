"""Optimizers and learning-rate schedules."""

import dataclasses
from collections.abc import Callable

import jax
import jax.numpy as jnp
import optax

from sentjax.errors import check_choice
from sentjax.settings import Settings, check_range
from sentjax.types import Tree


def _slanted(steps: int) -> optax.Schedule:
    """Rises for a tenth of the steps, and then falls to 1/32 of its peak."""
    peak = max(1, steps // 10)
    rise = optax.linear_schedule(1 / 32, 1, peak)
    fall = optax.linear_schedule(1, 1 / 32, max(1, steps - peak))
    return optax.join_schedules([rise, fall], [peak])


# Each takes the number of steps, and gives a factor on the learning rate.
SCHEDULES: dict[str, Callable[[int], optax.Schedule]] = {
    "constant": lambda steps: optax.constant_schedule(1.0),
    "slanted": _slanted,
}
_RULES: dict[str, Callable[[], optax.GradientTransformation]] = {
    # As in the Keras of 2019, which had its epsilon outside the root.
    "rmsprop": lambda: optax.scale_by_rms(decay=0.9, eps=1e-7, eps_in_sqrt=False),
    "adam": optax.scale_by_adam,
    "adagrad": lambda: optax.scale_by_rss(initial_accumulator_value=0.0, eps=1e-12),
    "sgd": lambda: optax.trace(decay=0.9),
}


@dataclasses.dataclass(frozen=True)
class LayerSettings(Settings):
    layer_decay: float = 1.0  # Each layer learns this many times more slowly than the one above.
    thaw_epochs: float = 0.0  # And it starts this many epochs later.

    def __post_init__(self) -> None:
        check_range("layer_decay", self.layer_decay, least=1)
        check_range("thaw_epochs", self.thaw_epochs)

    def by_layer(self, layers_above: Callable[[str], int] | None, epoch_steps: int) -> optax.GradientTransformation:
        """Scales the updates of each layer. It does nothing for a model that does not say what its layers are."""
        if layers_above is None:
            return optax.identity()
        thaw_steps = int(self.thaw_epochs * epoch_steps)

        def update(updates: Tree, step: Tree, params: Tree = None) -> tuple[Tree, Tree]:
            def rate(depth: int) -> jax.Array:
                return jnp.where(step >= depth * thaw_steps, self.layer_decay**-depth, 0.0)

            scaled = {name: optax.tree.scale(rate(layers_above(name)), layer) for name, layer in updates.items()}
            return scaled, step + 1

        return optax.GradientTransformation(lambda params: jnp.zeros((), jnp.int32), update)


@dataclasses.dataclass(frozen=True)
class OptimizerSettings(Settings):
    optimizer: str = "adam"
    schedule: str = "constant"
    weight_decay: float = 0.0
    clip_norm: float = 0.0
    average: float = 0.0  # The decay of a moving average of the weights, which is then what gets saved.

    def __post_init__(self) -> None:
        check_choice("optimizer", self.optimizer, _RULES)
        check_choice("schedule", self.schedule, SCHEDULES)
        check_range("weight_decay", self.weight_decay)
        check_range("clip_norm", self.clip_norm)
        check_range("average", self.average, below=1)

    def build(self, rate: float, steps: int, by_layer: optax.GradientTransformation) -> optax.GradientTransformation:
        """The optimizer for a stage of so many `steps`, whose learning rate peaks at `rate`."""
        factor = SCHEDULES[self.schedule](steps)
        return optax.chain(
            optax.clip_by_global_norm(self.clip_norm) if self.clip_norm else optax.identity(),
            _RULES[self.optimizer](),
            # Decay comes before the learning rate, which also flips the sign.
            optax.add_decayed_weights(self.weight_decay) if self.weight_decay else optax.identity(),
            by_layer,
            optax.scale_by_learning_rate(lambda step: rate * factor(step)),
        )
