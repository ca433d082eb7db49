"""LSTM and GRU layers that are cheap to train and to occlude. Axes: L steps, B texts, H state, G gates."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from sentjax.errors import check_choice
from sentjax.models.layers import Array, mask, valid
from sentjax.types import Tree

Carry = tuple[Array, ...]


class Cell(NamedTuple):
    """`step(carry, projected input, projected state)` gives the next carry, whose first array is the output."""

    step: Callable[[Carry, Array, Array], Carry]
    gates: int
    states: int
    additive: bool  # Whether only the sum of the two projections matters, so that they share one gradient.


def _lstm(carry: Carry, input_BG: Array, state_BG: Array) -> Carry:
    write, forget, candidate, read = jnp.split(input_BG + state_BG, 4, axis=-1)
    memory = nn.sigmoid(forget + 1) * carry[1] + nn.sigmoid(write) * jnp.tanh(candidate)
    return nn.sigmoid(read) * jnp.tanh(memory), memory


def _gru(carry: Carry, input_BG: Array, state_BG: Array) -> Carry:
    inputs, states = jnp.split(input_BG, 3, axis=-1), jnp.split(state_BG, 3, axis=-1)
    reset, keep = nn.sigmoid(inputs[0] + states[0]), nn.sigmoid(inputs[1] + states[1])
    return (keep * carry[0] + (1 - keep) * jnp.tanh(inputs[2] + reset * states[2]),)


CELLS = {"lstm": Cell(_lstm, gates=4, states=2, additive=True), "gru": Cell(_gru, gates=3, states=1, additive=False)}


def _kernel_gradient(x_LBD: Array, d_gates_LBG: Array) -> Array:
    """[D, G]. In this form XLA transposes the narrow factor. In autodiff's it copies the wide one, twice."""
    x_ND, d_gates_NG = (jax.lax.collapse(array, 0, 2) for array in (x_LBD, d_gates_LBG))
    return x_ND.T @ d_gates_NG


@jax.custom_vjp
def _project(x_LBD: Array, kernel_DG: Array) -> Array:
    return x_LBD @ kernel_DG


_project.defvjp(
    lambda x, kernel: (x @ kernel, (x, kernel)),
    lambda saved, d_gates: (d_gates @ saved[1].T, _kernel_gradient(saved[0], d_gates)),
)


def _advance(cell: Cell, valid_B1: Array, carry: Carry, input_BG: Array, state_BG: Array) -> Carry:
    """Padding leaves the carry as it is."""
    return tuple(jnp.where(valid_B1, new, old) for new, old in zip(cell.step(carry, input_BG, state_BG), carry))


class Marks(NamedTuple):
    """Whether each step [L, B, 1] is `valid`, and whether it `restarts` from zeros. The second may be None."""

    valid: Array
    restarts: Array | None

    def carried(self, carry: Carry) -> Carry:
        """What one step takes over of a carry."""
        return carry if self.restarts is None else tuple(jnp.where(self.restarts, 0, each) for each in carry)


class Outputs(NamedTuple):
    """The output after each step [L, B, H], and after the last [B, H]."""

    every: Array
    last: Array


class Steps(NamedTuple):
    """What each step started from. Every array has a first axis L."""

    marks: Marks
    carry: Carry
    input: Array
    state: Array


def _scan(
    cell: Cell, reverse: bool, kernel_HG: Array, inputs_LBG: Array, marks: Marks, save: bool = False
) -> tuple[Outputs, Steps]:
    """Without `save`, the steps' carries and states are None."""

    def step(carry: Carry, row: tuple[Array, Marks]) -> tuple[Carry, Tree]:
        input_BG, mark = row
        carry = mark.carried(carry)
        state_BG = carry[0] @ kernel_HG
        new = _advance(cell, mark.valid, carry, input_BG, state_BG)
        return new, (new[0], carry, state_BG) if save else (new[0], None, None)

    start = _zeros(cell, kernel_HG, inputs_LBG)
    last, (outputs_LBH, carries, states_LBG) = jax.lax.scan(step, start, (inputs_LBG, marks), reverse=reverse)
    return Outputs(outputs_LBH, last[0]), Steps(marks, carries, inputs_LBG, states_LBG)


def _zeros(cell: Cell, kernel_HG: Array, inputs_LBG: Array) -> Carry:
    return (jnp.zeros((inputs_LBG.shape[1], len(kernel_HG)), inputs_LBG.dtype),) * cell.states


# Autodiff would save a dozen arrays a step, and add up the kernel's gradient step by step, which rewrites the whole
# matrix each time. Here each step's gates are recomputed, and one large product gives the kernel's gradient.
@partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _unroll(cell: Cell, reverse: bool, kernel_HG: Array, inputs_LBG: Array, marks: Marks) -> Outputs:
    return _scan(cell, reverse, kernel_HG, inputs_LBG, marks)[0]


def _forward(
    cell: Cell, reverse: bool, kernel_HG: Array, inputs_LBG: Array, marks: Marks
) -> tuple[Outputs, tuple[Array, Steps]]:
    outputs, steps = _scan(cell, reverse, kernel_HG, inputs_LBG, marks, save=True)
    return outputs, (kernel_HG, steps)


def _backward(cell: Cell, reverse: bool, saved: tuple[Array, Steps], d_outputs: Outputs) -> tuple[Array, Array, None]:
    kernel_HG, steps = saved
    kernel_GH = kernel_HG.T

    def step(d_carry: Carry, row: tuple[Array, Steps]) -> tuple[Carry, tuple[Array, Array | None]]:
        d_output_BH, (mark, *arguments) = row
        pullback = jax.vjp(partial(_advance, cell, mark.valid), *arguments)[1]
        d_carry, d_input_BG, d_state_BG = pullback((d_carry[0] + d_output_BH, *d_carry[1:]))
        d_carry = mark.carried((d_carry[0] + d_state_BG @ kernel_GH, *d_carry[1:]))
        return d_carry, (d_input_BG, None if cell.additive else d_state_BG)

    start = (d_outputs.last, *_zeros(cell, kernel_HG, steps.input)[1:])
    _, d_gates = jax.lax.scan(step, start, (d_outputs.every, steps), reverse=not reverse)
    d_inputs_LBG, d_states_LBG = d_gates
    d_kernel_HG = _kernel_gradient(steps.carry[0], d_inputs_LBG if d_states_LBG is None else d_states_LBG)
    return d_kernel_HG, d_inputs_LBG, None


_unroll.defvjp(_forward, _backward)


class Recurrent(nn.Module):
    """Reads a text in one direction. Returns the masked outputs [B, L, H] and the last one [B, H].

    `weight_dropout` drops entries of the recurrent matrix during training (Merity et al., 2018).
    `restarts_BL` marks the positions at which it forgets all that it has read.
    """

    hidden: int
    cell: str = "lstm"
    reverse: bool = False
    weight_dropout: float = 0.0

    @nn.compact
    def __call__(
        self, x_BLD: Array, lengths_B: Array, train: bool = False, restarts_BL: Array | None = None
    ) -> tuple[Array, Array]:
        check_choice("cell", self.cell, CELLS)
        cell = CELLS[self.cell]
        dense = nn.Dense(cell.gates * self.hidden, dot_general=lambda x, kernel, *_, **__: _project(x, kernel))
        inputs_LBG = dense(x_BLD.swapaxes(0, 1))
        kernel_HG = self.param("kernel", nn.initializers.glorot_uniform(), (self.hidden, cell.gates * self.hidden))
        kernel_HG = nn.Dropout(self.weight_dropout, deterministic=not train)(kernel_HG)
        valid_LB1 = valid(lengths_B, x_BLD.shape[1]).swapaxes(0, 1)
        marks = Marks(valid_LB1, None if restarts_BL is None else restarts_BL.T[:, :, None] & valid_LB1)
        outputs = _unroll(cell, self.reverse, kernel_HG, inputs_LBG, marks)
        return mask(outputs.every.swapaxes(0, 1), lengths_B), outputs.last


class Bidirectional(nn.Module):
    """Two `Recurrent` layers, one each way, with their results concatenated."""

    hidden: int
    cell: str = "lstm"

    @nn.compact
    def __call__(self, x_BLD: Array, lengths_B: Array) -> tuple[Array, Array]:
        outputs, lasts = zip(*(Recurrent(self.hidden, self.cell, back)(x_BLD, lengths_B) for back in (False, True)))
        return jnp.concatenate(outputs, axis=-1), jnp.concatenate(lasts, axis=-1)
