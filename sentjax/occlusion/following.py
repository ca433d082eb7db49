"""Takes a block of variants through a model that calls `sentjax.attention`, following only some rows of each.

The rows start as the hidden ones. At each attention layer the riskiest others join them, from a budget that the
variants share. For each row that does not join, the change in its attention output times the gradient there is added
to the variant's leak. From the first operation that mixes positions in another way, such as the pooling, each variant
is run whole. Axes: V variants, L positions, N rows, K candidates of one variant.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, cast

import jax.numpy as jnp
from jax import lax
from jax.extend.core import ClosedJaxpr

from sentjax.attention import ATTENTION_CALL
from sentjax.jaxprs import Equation, shape_of, walk
from sentjax.occlusion.attention_rule import Layer, Operands, attend, leak
from sentjax.occlusion.rows import Followed, Rows, on_rows
from sentjax.occlusion.values import Array, take


def _is_attention(equation: Equation) -> bool:
    return equation.is_jit(ATTENTION_CALL)


def _is_self_attention(equation: Equation, size: int) -> bool:
    """Whether it is our attention layer, from all of a text's positions to all of them."""
    return _is_attention(equation) and all(shape_of(atom)[:2] == (1, size) for atom in equation.eqn.invars[:3])


def _heads_first(arrays: Sequence[Array]) -> Operands:
    return Operands(*(array[0].swapaxes(0, 1) for array in arrays))


class Tape(NamedTuple):
    """The unoccluded pass: every equation's `outputs` in order, the attention `layers`, and the `logits`."""

    outputs: list[list[Array]]
    layers: list[Layer]
    logits: Array


def record(model: ClosedJaxpr, inputs: Sequence[Array], size: int, nudges: Sequence[Array] = ()) -> Tape:
    """Runs the model on a text of `size` positions, with any nudges added to its attention layers' outputs."""
    outputs: list[list[Array]] = []
    layers: list[Layer] = []

    def run(equation: Equation, arrays: list[Array]) -> list[Array]:
        if not _is_self_attention(equation, size):
            outputs.append(equation.evaluate(arrays))
            return outputs[-1]
        layer = Layer.of(_heads_first(arrays))
        output = layer.output + nudges[len(layers)] if nudges else layer.output
        layers.append(layer)
        outputs.append([output.swapaxes(0, 1)[None]])
        return outputs[-1]

    (logits,) = walk(model, inputs, lambda array: cast(Array, array), run, _is_attention)
    return Tape(outputs, layers, logits)


class Budget(NamedTuple):
    """How many rows a block of variants may follow.

    Attributes:
        rows: the most hidden rows in a block, and then the most rows in all after each attention layer.
        room: static bounds on those counts, which depend on the text.
        joins: the most rows that can join one variant.
        most: a static bound on one variant's rows.
    """

    rows: Array
    room: Sequence[int]
    joins: int
    most: int


@dataclass(eq=False)
class _Late:
    """An array that is computed for each variant whole, after all the rows."""


State = Array | Rows | _Late


class _LateStep(NamedTuple):
    equation: Equation
    inputs: list[State]
    outputs: list[_Late]


class Follower:
    """One block's way through the model.

    Attributes:
        followed: the rows so far.
        leaked: [V], the first-order change in the outcome from the rows that were not followed.
        layers: how many attention layers have been followed.
    """

    def __init__(self, tape: Tape, gradients: Sequence[Array], budget: Budget, hidden_VL: Array, length: Array) -> None:
        self._tape, self._gradients, self._budget = tape, gradients, budget
        self._variants, self._size = hidden_VL.shape
        inside_L = jnp.arange(self._size) < length
        self._can_join_VL = hidden_VL.any(axis=1, keepdims=True) & inside_L[None, :] & ~hidden_VL
        self._allowed_V = hidden_VL.sum(axis=1) + budget.joins
        self._bases = iter(tape.outputs)
        self._layer_numbers = iter(range(len(tape.layers)))
        self._late: list[_LateStep] = []
        self.followed = Followed.of(hidden_VL, budget.room[0])
        self.leaked = jnp.zeros(self._variants)
        self.layers = 0

    def run(self, model: ClosedJaxpr, inputs: Sequence[State]) -> State:
        """The state of the model's output."""
        (output,) = walk(model, inputs, lambda array: cast(Array, array), self._equation, _is_attention)
        return output

    def finish(self, output: State, variant: Array) -> Array:
        """One variant's value of what `run` gave."""
        known: dict[_Late, Array] = {}

        def whole(state: State) -> Array:
            if isinstance(state, Rows):
                return state.whole(variant)
            return known[state] if isinstance(state, _Late) else state

        for step in self._late:
            known.update(zip(step.outputs, step.equation.evaluate([whole(state) for state in step.inputs])))
        return whole(output)

    def _equation(self, equation: Equation, inputs: list[State]) -> Sequence[State]:
        bases = next(self._bases)
        number = next(self._layer_numbers) if _is_self_attention(equation, self._size) else None
        early = [state for state in inputs if not isinstance(state, _Late)]
        changed = [state for state in early if isinstance(state, Rows)]
        if len(early) == len(inputs):
            if not changed:
                return bases
            if number is not None and all(rows.axis == 1 for rows in changed):
                return [self._attention(number, early, bases[0])]
            outputs = on_rows(equation, early, bases, self.followed)
            if outputs is not None:
                return outputs
        self._late.append(_LateStep(equation, inputs, [_Late() for _ in bases]))
        return self._late[-1].outputs

    def _operands(self, inputs: Sequence[Array | Rows]) -> Operands:
        followed = self.followed
        return _heads_first([x.on(followed) if isinstance(x, Rows) else take(x, 1, followed.position) for x in inputs])

    def _attention(self, number: int, inputs: Sequence[Array | Rows], base: Array) -> Rows:
        layer = self._tape.layers[number]
        leaks = leak(layer, self._gradients[number], self._operands(inputs), self.followed)
        risk_VL = jnp.where(self._can_join_VL, leaks.risk, 0)
        # The more a variant changes in all, the less its own gradient is like the unoccluded one.
        total_V1 = risk_VL.sum(axis=1, keepdims=True)
        risk_VL *= jnp.sqrt(total_V1 / (total_V1.max() + jnp.finfo(jnp.float32).tiny))
        self.followed = self._joined(risk_VL, number)
        self.leaked += jnp.where(self.followed.chosen, 0, leaks.effect).sum(axis=1)
        self.layers += 1
        output_HNK = attend(layer, self._operands(inputs), self.followed, self._budget.most)
        return Rows(base, 1, self.followed, output_HNK.swapaxes(0, 1)[None])

    def _joined(self, risk_VL: Array, number: int) -> Followed:
        """The followed rows and the riskiest others, as many as the budget allows after this layer."""
        budget, chosen_VL = self._budget, self.followed.chosen
        rows = min(budget.room[number + 1], self._variants * budget.most)
        wanted = jnp.minimum(budget.rows[number + 1], rows) - chosen_VL.sum()

        candidates = min(budget.joins, self._size)
        risk_VK, position_VK = lax.top_k(jnp.where(self._can_join_VL & ~chosen_VL, risk_VL, -1), candidates)
        left_V = self._allowed_V - chosen_VL.sum(axis=1)
        risk_VK = jnp.where(jnp.arange(candidates)[None, :] < left_V[:, None], risk_VK, -1)

        risk_N, flat_N = lax.top_k(risk_VK.ravel(), min(rows, risk_VK.size))
        joins_N = (risk_N >= 0) & (jnp.arange(len(risk_N)) < wanted)
        return Followed.of(chosen_VL.at[flat_N // candidates, position_VK.ravel()[flat_N]].max(joins_N), rows)
