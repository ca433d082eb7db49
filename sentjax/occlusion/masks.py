"""Finds which attention scores a mask can let through, by reading back how the model built the mask."""

from collections.abc import Callable

import jax.numpy as jnp
from jax.typing import ArrayLike

from sentjax.occlusion.rules import Operation
from sentjax.occlusion.values import Array, Value

# Gives the array of a value that can be relied on, and None for any other.
Known = Callable[[Value], ArrayLike | None]
# Gives an array that is true wherever a score may get through, in any variant.
Mask = Callable[[Known], Array]

# A score to which this much is added gets a weight of exactly zero.
_SHUT = -1e9
_MOVES = ("broadcast_in_dim", "reshape", "transpose")


def in_example(value: Value) -> ArrayLike | None:
    """What is known while tracing, for a text without padding."""
    return None if value.example is None else value.example()


def in_this_text(value: Value) -> ArrayLike | None:
    """What all the variants of one text share."""
    return None if value.changed else value.base


def _nonzero(mask: Value, known: Known) -> Array:
    """Where a mask of truth values may be true."""
    array = known(mask)
    if array is not None:
        return jnp.asarray(array) != 0
    if mask.origin is not None:
        equation, inputs = mask.origin
        if equation.name in ("and", "mul"):
            return jnp.broadcast_to(_nonzero(inputs[0], known) & _nonzero(inputs[1], known), mask.shape)
        if equation.name == "convert_element_type" or (equation.name in ("ne", "gt") and inputs[1].constant == 0):
            return jnp.broadcast_to(_nonzero(inputs[0], known), mask.shape)
        if equation.name in _MOVES:
            return equation.eqn.primitive.bind(_nonzero(inputs[0], known), **equation.eqn.params)
    return jnp.ones(mask.shape, bool)


def _open(bias: Value, known: Known) -> Array:
    """Where a mask that is added to the scores may leave them some weight."""
    array = known(bias)
    if array is not None:
        return jnp.asarray(array, jnp.float32) > _SHUT
    if bias.origin is not None:
        equation, inputs = bias.origin
        if equation.name == "add":
            return jnp.broadcast_to(_open(inputs[0], known) & _open(inputs[1], known), bias.shape)
        if equation.name == "select_n" and len(inputs) == 3:
            return _open(inputs[1], known) | _nonzero(inputs[0], known)
        if equation.name == "convert_element_type":
            return _open(inputs[0], known)
        if equation.name in _MOVES:
            return equation.eqn.primitive.bind(_open(inputs[0], known), **equation.eqn.params)
    return jnp.ones(bias.shape, bool)


def mask_of(op: Operation, is_scores: Callable[[Value], bool]) -> Mask | None:
    """The mask, if the operation may be one that applies a mask to scores: by `where`, or as a bias."""
    if not jnp.issubdtype(op.bases[0].dtype, jnp.floating):
        return None
    if op.primitive.name == "add":
        biases = [value for value in op.inputs if not is_scores(value)]
        return (lambda known: _open(biases[0], known)) if len(biases) == 1 else None
    if op.primitive.name != "select_n" or len(op.inputs) != 3:
        return None
    mask, if_false, if_true = op.inputs
    if is_scores(if_true) and not if_false.changed:
        return lambda known: _nonzero(mask, known)
    if is_scores(if_false) and not if_true.changed and mask.example is not None:
        return lambda known: ~_nonzero(mask, known)
    return None
