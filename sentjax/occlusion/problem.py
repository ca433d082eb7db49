"""What an engine is given, and what it gives back. Axes: B texts, L positions, N variants, M members, K candidates."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import jax
import jax.numpy as jnp
from jax import lax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from sentjax.occlusion.plan import Plan
from sentjax.occlusion.values import Array, take


class Occlusion(NamedTuple):
    """`logits` [B, classes], and `deltas` [B, spans, classes]: original minus occluded logits."""

    logits: Array
    deltas: Array


class Text(NamedTuple):
    """One text, or a batch of them when each array has a first axis B.

    Attributes:
        inputs: what the model takes: the ids [L], the length, and the leaves of any further inputs.
        fill: [L, K], what can take each id's place, or None if that is always the mask id.
        outcome: from the text's logits to the number that an estimate explains, or None for the top class's log-odds.
    """

    inputs: list[Array]
    fill: Array | None
    outcome: jax.tree_util.Partial | None

    def direction(self, logits: Array) -> Array:
        """The unit vector along which the outcome rises fastest at these logits, or zeros where it is flat."""
        if self.outcome is not None:
            slope = jax.grad(self.outcome)(logits)
        elif logits.size == 1:
            slope = jnp.ones_like(logits)
        elif logits.ndim == 1:
            top = jnp.arange(len(logits)) == logits.argmax()
            slope = top - jax.nn.softmax(logits, where=~top)
        else:
            raise ValueError(f"An estimate of outputs of shape {logits.shape} needs an `outcome` to explain.")
        # The squares of a saturated probability's slope would underflow.
        largest = jnp.abs(slope).max()
        slope = slope / jnp.where(largest > 0, largest, 1)
        return slope / jnp.maximum(jnp.sqrt(jnp.sum(slope**2)), 1)


class Change(NamedTuple):
    """What one variant does to a text, or what all do when each array has first axes B and N.

    Attributes:
        span: [2], the half-open range of positions to change. It holds no padding, and may be empty.
        members: [M], if only these positions of the span change.
        candidate: which of the K in `Text.fill` they get.
    """

    span: Array
    members: Array | None
    candidate: Array | None

    def covers(self, positions: Array) -> Array:
        """Whether one variant changes each of these positions."""
        chosen = (positions >= self.span[0]) & (positions < self.span[1])
        if self.members is not None:
            chosen &= (positions[:, None] == self.members[None, :]).any(axis=1)
        return chosen


@dataclass(frozen=True)
class Problem:
    """A traced model and the shapes of one call, which are all that choosing and tracing an engine needs.

    Attributes:
        model: maps (*weights, *text.inputs) to the logits of one text.
        weights, text, change: the shapes of the weights, of one text and of one change.
        count: the number of variants of each text.
        width: no span is wider.
        mask_id: what takes a hidden id's place where `text.fill` is None.
    """

    model: ClosedJaxpr
    weights: list[Array]
    text: Text
    change: Change
    count: int
    width: int
    mask_id: int

    def logits(self, weights: list[Array], inputs: list[Array]) -> Array:
        """Runs the model on one text."""
        return jaxpr_as_fun(self.model)(*weights, *inputs)[0]

    def changed_ids(self, text: Text, change: Change, positions: Array | None = None) -> Array:
        """A variant's ids at some positions, or at all of them."""
        ids = text.inputs[0]
        if positions is None:
            positions = lax.iota(jnp.int32, len(ids))
        else:
            ids = take(ids, 0, positions)
        chosen = change.covers(positions)
        if text.fill is None or change.candidate is None:
            new = lax.full_like(ids, self.mask_id)
        else:
            new = take(lax.collapse(text.fill, 0, 2), 0, positions * text.fill.shape[1] + change.candidate)
        return lax.select(lax.broadcast_in_dim(chosen, ids.shape, (0,)), new, ids)


class Engine(Protocol):
    """A way to solve one `Problem`."""

    @property
    def plan(self) -> Plan: ...

    def run(self, weights: list[Array], texts: Text, changes: Change) -> Occlusion:
        """Logits [B, C] and deltas [B, N, C], with zeros for empty spans. It is traced, for one device."""
