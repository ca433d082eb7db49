"""Gradient descent on one loss with one optimizer, as a learner for the epoch loop."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import optax

from sentjax.training.encoded import Batch
from sentjax.training.loop import Tick
from sentjax.training.losses import Loss, Metrics, Report
from sentjax.types import Tree, Variables


class State(NamedTuple):
    """`average` is a moving average of the parameters, or None where none is kept."""

    variables: Variables
    moments: Tree
    average: Tree


@dataclasses.dataclass(frozen=True)
class Descent:
    """With an `average` above 0, its variables are a moving average with that decay."""

    loss: Loss
    optimizer: optax.GradientTransformation
    average: float = 0.0

    def start(self, variables: Variables) -> State:
        params = variables["params"]
        return State(variables, jax.jit(self.optimizer.init)(params), params if self.average else None)

    def step(self, state: State, batch: Batch, tick: Tick) -> tuple[State, Metrics]:
        def loss_of(params: Tree) -> tuple[jax.Array, Report]:
            return self.loss(state.variables | {"params": params}, batch, tick.key)

        params = state.variables["params"]
        gradients, report = jax.grad(loss_of, has_aux=True)(params)
        updates, moments = self.optimizer.update(gradients, state.moments, params)
        params = optax.apply_updates(params, updates)
        variables = state.variables | report.updated | {"params": params}
        return State(variables, moments, self._averaged(params, state.average, tick.step)), report.metrics

    def variables(self, state: State) -> Variables:
        return state.variables | {"params": state.average} if self.average else state.variables

    def _averaged(self, params: Tree, average: Tree, step: jax.Array) -> Tree:
        if not self.average:
            return None
        # The average starts with a short memory, so that it forgets the initial weights.
        decay = jnp.minimum(self.average, (1 + step) / (10 + step))
        return optax.incremental_update(params, average, 1 - decay)
