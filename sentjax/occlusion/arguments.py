"""Checks the arguments of a call, and turns them into texts and changes. The values of traced arrays go unchecked."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sentjax.occlusion.problem import Change, Text
from sentjax.occlusion.values import Array
from sentjax.types import Tree


class Batch(NamedTuple):
    texts: Text
    changes: Change


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Request:
    """A call's arguments, but for the variables. Every array has a row for each text.

    `fill` is the replacements [B, L, K], or the baseline [B, L]. No span or group is wider than `width`.
    """

    ids: Array
    lengths: Array | None
    inputs: dict[str, Tree]
    spans: Array | None
    groups: Array | None
    fill: Array | None
    outcome: jax.tree_util.Partial | None
    width: int = dataclasses.field(metadata={"static": True})

    @property
    def variants(self) -> tuple[int, ...]:
        """The axes of `deltas` between the texts and the classes."""
        chosen = next(array for array in (self.spans, self.groups, self.ids) if array is not None)
        if self.fill is not None and self.fill.ndim > self.ids.ndim:
            return chosen.shape[1], self.fill.shape[2]
        return (chosen.shape[1],)

    def batch(self, mask_id: int) -> Batch:
        """The same work as the engines take it. A text always gets a variant, if only an empty one."""
        count, size = self.ids.shape[:2]
        lengths = jnp.full(count, size, jnp.int32) if self.lengths is None else self.lengths
        first_B, stop_B = _extents(self.ids, lengths, mask_id)
        spans = jnp.clip(self._spans(), first_B[:, None, None], stop_B[:, None, None]).astype(jnp.int32)
        changes, fill = Change(spans, self.groups, None), self.fill
        if fill is not None:
            fill = fill if fill.ndim > self.ids.ndim else fill[:, :, None]
            choices = fill.shape[2]
            changes = jax.tree.map(lambda array: jnp.repeat(array, choices, axis=1), changes)
            candidates = jnp.tile(jnp.arange(choices, dtype=jnp.int32), (count, spans.shape[1]))
            changes, fill = changes._replace(candidate=candidates), fill.astype(self.ids.dtype)
        if not spans.shape[1]:
            changes = jax.tree.map(lambda array: jnp.zeros_like(array, shape=(count, 1, *array.shape[2:])), changes)
        return Batch(Text([self.ids, lengths, *jax.tree.leaves(self.inputs)], fill, self.outcome), changes)

    def _spans(self) -> Array:
        count, size = self.ids.shape[:2]
        if self.spans is not None:
            return self.spans
        if self.groups is None:
            return jnp.broadcast_to(jnp.arange(size)[:, None] + np.array([[0, 1]]), (count, size, 2))
        stops = self.groups.max(axis=2, initial=-1) + 1
        starts = self.groups.min(axis=2, where=self.groups >= 0, initial=size)
        return jnp.stack([jnp.minimum(starts, stops), stops], axis=2)


def _extents(ids: Array, lengths_B: Array, mask_id: int) -> tuple[Array, Array]:
    """Where each text starts and stops.

    The padding is on the left if every row starts with a run of one id that is long enough for it, and some row does
    not end with one. If both ends have such runs and only the first is of the mask id, either may be the padding,
    so all positions count. Hiding the mask id changes nothing, so that is right in both cases.
    """
    rows_BLF = ids.reshape(*ids.shape[:2], -1)
    size = rows_BLF.shape[1]
    positions_1L, padding_B = jnp.arange(size)[None, :], size - lengths_B

    def is_run(inside_BL: Array, of_B1F: Array) -> Array:
        return jnp.all(rows_BLF == of_B1F, where=inside_BL[:, :, None], axis=(1, 2))

    leads = is_run(positions_1L < padding_B[:, None], rows_BLF[:, :1]).all()
    trails = is_run(positions_1L >= lengths_B[:, None], rows_BLF[:, -1:]).all()
    masked_B2 = (rows_BLF[:, np.array([0, -1])] == mask_id).all(axis=2)
    maybe = leads & (masked_B2[:, 0] & ~masked_B2[:, 1] & (padding_B > 0)).any()
    surely = leads & ~trails
    return jnp.where(surely, padding_B, 0), jnp.where(surely | maybe, size, lengths_B)


def _array(value: Tree) -> Array:
    return value if isinstance(value, jax.Array) else np.asarray(value)  # type: ignore[return-value]


def _known(array: Array) -> np.ndarray | None:
    return None if isinstance(array, jax.core.Tracer) else np.asarray(array)


def _integers(name: str, value: Tree, axes: str, shape: tuple[int | None, ...]) -> Array:
    """`value` as an array of integers of this shape, in which None stands for any size."""
    array = _array(value)
    fits = array.ndim == len(shape) and all(wanted in (None, size) for wanted, size in zip(shape, array.shape))
    if not fits or not jnp.issubdtype(array.dtype, jnp.integer):
        raise ValueError(
            f"`{name}` must be integers {axes} for {shape[0]} texts, not {array.dtype} of shape {array.shape}."
        )
    return array


def _ids(value: Tree, has_fill: bool) -> Array:
    ids = _array(value)
    # Floats without a feature axis are more likely to be ids by mistake, unless the call says what replaces them.
    plausible = jnp.issubdtype(ids.dtype, jnp.integer) or ids.ndim > 2 or has_fill
    if ids.ndim < 2 or not plausible or ids.dtype.kind in "OSU":
        raise ValueError(
            "`ids` must be integers [texts, positions] or features [texts, positions, features], "
            f"not {ids.dtype} of shape {ids.shape}."
        )
    if not ids.size:
        raise ValueError(f"`ids` has shape {ids.shape}; pass at least one text, padded to at least one position.")
    return ids


def _lengths(value: Tree, count: int, size: int) -> Array:
    lengths = _integers("lengths", value, "[texts]", (count,))
    known = _known(lengths)
    if known is not None and (known.min() < 0 or known.max() > size):
        raise ValueError(
            f"`lengths` must lie from 0 to {size}, the width of `ids`, not {known.min()} to {known.max()}."
        )
    return lengths


def _widest_span(spans: Array, size: int) -> int | None:
    known = _known(spans)
    if known is None:
        return None
    starts, stops = known[:, :, 0], known[:, :, 1]
    if not np.all((starts >= 0) & (starts <= stops) & (stops <= size)):
        raise ValueError(f"Each of `spans` must be (start, stop) with 0 <= start <= stop <= {size}.")
    return int((stops - starts).max(initial=1))


def _widest_group(groups: Array, size: int) -> int | None:
    known = _known(groups)
    if known is None:
        return None
    if not np.all((known >= -1) & (known < size)):
        raise ValueError(f"`groups` must hold positions from 0 to {size - 1}, and -1 where a group has no more.")
    widths = known.max(axis=2, initial=-1) + 1 - known.min(axis=2, where=known >= 0, initial=size)
    return int(widths.max(initial=1))


def _width(found: int | None, promised: int | None, size: int) -> int:
    """A static bound on the widths of the spans. `found` is None if they are traced."""
    if promised is None:
        # Rounding up to a power of two lets spans of similar widths share a compiled program.
        return 1 << ((size if found is None else found) - 1).bit_length()
    if not isinstance(promised, int) or promised < (found or 1):
        raise ValueError(f"`widest` must be a whole number of at least {found or 1}, not {promised!r}.")
    return promised


def _fill(ids: Array, replacements: Tree, baseline: Tree) -> Array | None:
    if replacements is None and baseline is None:
        return None
    if replacements is not None and baseline is not None:
        raise ValueError("Pass `replacements` or `baseline`, not both.")
    name, fill = ("baseline", _array(baseline)) if replacements is None else ("replacements", _array(replacements))
    if fill.dtype.kind in "OSU" or (jnp.issubdtype(fill.dtype, jnp.inexact) > jnp.issubdtype(ids.dtype, jnp.inexact)):
        raise ValueError(f"`{name}` is {fill.dtype}, which `ids` of {ids.dtype} cannot hold; give both the same type.")
    if replacements is None:
        fits = fill.ndim <= ids.ndim and all(a in (1, b) for a, b in zip(fill.shape[::-1], ids.shape[::-1]))
        if not fits:
            raise ValueError(f"`baseline` of shape {fill.shape} does not broadcast to `ids` of shape {ids.shape}.")
        return fill.__array_namespace__().broadcast_to(fill, ids.shape)
    if fill.ndim != ids.ndim + 1 or fill.shape[:2] + fill.shape[3:] != ids.shape or not fill.shape[2]:
        wanted = ", ".join(map(str, [*ids.shape[:2], "candidates", *ids.shape[2:]]))
        raise ValueError(f"`replacements` must have shape ({wanted}), not {fill.shape}.")
    return fill


def check(
    ids: Tree,
    lengths: Tree,
    spans: Tree,
    outcome: jax.tree_util.Partial | None,
    /,
    *,
    groups: Tree = None,
    replacements: Tree = None,
    baseline: Tree = None,
    widest: int | None = None,
    **inputs: Tree,
) -> Request:
    """The arguments of `Occluder.__call__` as arrays. Raises `ValueError` for the first that is wrong."""
    ids = _ids(ids, has_fill=replacements is not None or baseline is not None)
    count, size = ids.shape[:2]
    if lengths is not None:
        lengths = _lengths(lengths, count, size)
    if outcome is not None and not isinstance(outcome, jax.tree_util.Partial):
        raise ValueError("`outcome` must be a jax.tree_util.Partial, whose bound arrays have a row for each text.")
    for name, tree in (inputs | {"outcome": outcome}).items():
        if any(np.shape(leaf)[:1] != (count,) for leaf in jax.tree.leaves(tree)):
            raise ValueError(
                f"`{name}` must be an array with a row for each text; bind options with functools.partial."
            )
    found: int | None = 1
    if spans is not None and groups is not None:
        raise ValueError("Pass `spans` or `groups`, not both.")
    if spans is not None:
        spans = _integers("spans", spans, "[texts, spans, 2]", (count, None, 2))
        found = _widest_span(spans, size)
    if groups is not None:
        groups = _integers("groups", groups, "[texts, groups, members]", (count, None, None)).astype(np.int32)
        found = _widest_group(groups, size)
    width = _width(found, widest, size)
    return Request(ids, lengths, inputs, spans, groups, _fill(ids, replacements, baseline), outcome, width)
