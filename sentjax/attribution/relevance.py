"""Layer-wise relevance propagation, by the conserving ε-rule of Arras et al. (2017), on any model's jaxpr.

A neuron z = Σ xᵢ wᵢ + b with n inputs gives input i the fraction (xᵢ wᵢ + (b ± ε) / n) / (z ± ε) of its relevance.
Relevance is linear in those fractions, so this module runs them forwards, from a weight of 1 on each position, and
lets `jax.grad` run them backwards.
"""

import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

import jax
import jax.numpy as jnp
from jax.extend.core import ClosedJaxpr

from sentjax.attribution.embeddings import Array, Call, PositionMethod, split
from sentjax.attribution.methods import register_method
from sentjax.attribution.subject import NotApplicable
from sentjax.jaxprs import Equation, Scan, walk

EPSILON = 0.01

# These pick, move or add up their inputs. A maximum picks its winner, which takes all the relevance.
_ROUTES = (
    *("add", "cumsum", "reduce_sum", "reduce_window_sum"),
    *("max", "min", "reduce_max", "reduce_min", "reduce_window_max", "select_n"),
    *("broadcast_in_dim", "convert_element_type", "copy", "reshape", "rev", "squeeze", "transpose"),
    *("concatenate", "dynamic_slice", "dynamic_update_slice", "gather", "pad", "slice", "split", "stack", "unstack"),
)
_PRODUCTS = ("mul", "div", "dot_general", "conv_general_dilated")
# Gates, attention weights and normalisers count as constants: the signal that they scale takes all the relevance.
_GATES = ("logistic", "exp", "erf", "erfc", "rsqrt", "sqrt", "stop_gradient")


class Signal(NamedTuple):
    """An array that depends on the words. `present` is 1 where it does, and 0 at padding and other constants.

    `part` and `share` are linear in the positions' weights, and equal `value` and 1 when all of those are 1. A
    position's term in `part` is how much of the value it accounts for, and in `share` what fraction of a bias it gets.
    """

    value: Array
    present: Array
    part: Array
    share: Array


class Untraceable(NamedTuple):
    """An array that depends on the words through an operation with no rule. It may still feed a gate."""

    value: Array
    cause: str


State = Signal | Untraceable | Array  # A plain array is a constant.
Function = Callable[..., list[Array]]


def _value(state: State) -> Array:
    return state.value if isinstance(state, Signal | Untraceable) else state


def _is_float(array: Array) -> bool:
    return jnp.issubdtype(jnp.result_type(array), jnp.floating)


def _signal(state: State) -> Signal:
    if isinstance(state, Untraceable):
        raise NotApplicable(f"uses the operation {state.cause} in a way that no rule of LRP covers")
    return state if isinstance(state, Signal) else Signal(state, *[jnp.zeros_like(state)] * 3)


def _affine(function: Function, wiring: Function, inputs: Sequence[Signal]) -> list[Signal]:
    """The outputs of a piecewise affine function. `wiring` is the same with every weight set to 1."""
    values, presents, parts, shares = zip(*inputs)
    outputs, linear = jax.linearize(function, *values)
    wires = jax.linearize(wiring, *values)[1]
    unbiased = linear(*(jnp.where(present > 0, value, 0) for value, present in zip(values, presents)))
    signals = []
    for value, weighted, count, part, share in zip(outputs, unbiased, wires(*presents), linear(*parts), wires(*shares)):
        present = count > 0
        share = share / jnp.where(present, count, 1)
        part = part + jnp.where(present, value - weighted, 0) * share
        signals.append(Signal(value, present.astype(value.dtype), part, share))
    return signals


def _activation(neuron: Signal, output: Array) -> Signal:
    """An activation has the same relevance as the neuron before it."""
    stabiliser = jnp.where(neuron.value < 0, -EPSILON, EPSILON)
    fraction = (neuron.part + stabiliser * neuron.share) / (neuron.value + stabiliser)
    return Signal(output, neuron.present, output * fraction, fraction)


def _scan(scan: Scan, inputs: Sequence[State]) -> list[State]:
    parts = scan.split(inputs)

    def lifted(states: Sequence[State]) -> list[State]:
        return [_signal(state) if _is_float(_value(state)) else state for state in states]

    def step(carry: list[State], row: list[State]) -> tuple[list[State], list[State]]:
        outputs = lifted(_run(scan.body, [*parts.consts, *carry, *row]))
        return outputs[: scan.num_carry], outputs[scan.num_carry :]

    rows: list[State] = [_signal(state) if isinstance(state, Untraceable) else state for state in parts.rows]
    carry, stacked = jax.lax.scan(step, lifted(parts.carry), rows, scan.length, scan.reverse)
    return [*carry, *stacked]


def _equation(equation: Equation, inputs: Sequence[State]) -> Sequence[State]:
    name, values = equation.name, [_value(state) for state in inputs]
    live = [at for at, state in enumerate(inputs) if isinstance(state, Signal)]
    causes = [state.cause for state in inputs if isinstance(state, Untraceable)]
    if name == "scan" and (live or causes):
        return _scan(Scan.of(equation.eqn), inputs)
    outputs = equation.evaluate(values)
    if name in _GATES or not (live or causes) or not any(map(_is_float, outputs)):
        return outputs

    def given(constants: Sequence[Array], *arrays: Array) -> list[Array]:
        chosen = dict(zip(live, arrays))
        return equation.evaluate([chosen.get(at, constant) for at, constant in enumerate(constants)])

    signals, function = [_signal(inputs[at]) for at in live], functools.partial(given, values)
    if not causes:
        if name in ("tanh", "max", "min") and len(live) == 1:
            return [_activation(signals[0], outputs[0])]
        if name in _ROUTES:
            return _affine(function, function, signals)
        if name in ("sub", "neg"):
            return _affine(function, lambda *arrays: [sum(arrays, jnp.zeros_like(outputs[0]))], signals)
        if name in _PRODUCTS and live in ([[0]] if name == "div" else [[0], [1]]):
            return _affine(function, functools.partial(given, [jnp.ones_like(value) for value in values]), signals)
    return [Untraceable(output, [*causes, name][0]) if _is_float(output) else output for output in outputs]


def _run(jaxpr: ClosedJaxpr, inputs: Sequence[State]) -> list[State]:
    """The outputs of a jaxpr. Each input is a `Signal`, an `Untraceable` or a constant."""
    return walk(jaxpr, inputs, lambda array: cast(Array, array), _equation)


@register_method("lrp")
class RelevancePropagation(PositionMethod):
    """Shares out the target's log-odds, or its probability less a half, among the words."""

    def score_positions(self, call: Call) -> Array:
        x_1LD, rest = split(call, call.inputs["ids"])
        traced = jax.make_jaxpr(rest)(x_1LD)
        is_word_1L = call.inputs["ids"] != call.blank
        present_1LD = jnp.broadcast_to(is_word_1L[:, :, None], x_1LD.shape).astype(x_1LD.dtype)

        def unsaturated(logits_1C: Array) -> list[Array]:
            return [call.outcome(logits_1C, call.task.scales[0])]

        def explained(weights_L: Array) -> tuple[Array, Array]:
            share_1LD = present_1LD * weights_L[None, :, None]
            (logits,) = _run(traced, [Signal(x_1LD, present_1LD, x_1LD * share_1LD, share_1LD)])
            if not isinstance(logits, Signal | Untraceable):
                raise NotApplicable("passes its words only through gates, such as sigmoids, which carry no relevance")
            (odds,) = _affine(unsaturated, lambda logits_1C: [logits_1C.sum()], [_signal(logits)])
            return odds.part, odds.value

        relevance_L, odds = jax.grad(explained, has_aux=True)(jnp.ones(x_1LD.shape[1], x_1LD.dtype))
        if call.scale == "probability":
            return relevance_L * jnp.where(odds == 0, 0.25, jnp.tanh(odds / 2) / (2 * odds))
        return relevance_L
