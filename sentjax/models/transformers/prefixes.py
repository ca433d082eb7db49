"""Runs the variants of one text through a decoder, without repeating the prefix that each shares with the original.

The original runs once, and each block's keys and values are kept. What is left of each variant is its suffix, less the
pieces that nothing attends to. Long and short suffixes are packed together into rows of one size, so that little is
padding. One block is compiled, and then called for every layer.

Axes: B rows, S positions of a row, P positions of the original, M suffixes of a row, R positions that the head reads.
"""

import bisect
import functools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np

from sentjax import batching
from sentjax.attention import mask_bias
from sentjax.models.layers import Array
from sentjax.models.transformers.blocks import Block, Memory, Output, Sight, Style
from sentjax.models.transformers.places import Places, sees
from sentjax.progress import progress
from sentjax.types import Tree, Variables

if TYPE_CHECKING:
    from sentjax.models.transformers.decoder import Decoder

_SUFFIXES_A_ROW = 16
_ROW = 256  # Shorter rows hold too few suffixes, and longer ones spend more on masked attention.
_POSITIONS_A_CALL = {"cpu": 1024}
_POSITIONS_ON_AN_ACCELERATOR = 16384


class _Suffix(NamedTuple):
    """The visible pieces of the variant numbered `variant`, after the `shared` first ones of the original's.

    `pieces` [3, length] has their ids, positions and branches.
    """

    variant: int
    shared: int
    pieces: np.ndarray

    @property
    def length(self) -> int:
        return self.pieces.shape[1]


class _Rows(NamedTuple):
    """Packed suffixes. `slot_BS` numbers a row's suffixes from 1, and `ends_BM` says where each ends."""

    ids_BS: np.ndarray
    places: Places
    slot_BS: np.ndarray
    shared_BS: np.ndarray
    ends_BM: np.ndarray


def _visible(decoder: "Decoder", ids: np.ndarray) -> np.ndarray:
    """[3, length]: the ids, positions and branches of the pieces that are not hidden."""
    places = decoder.tail.places(np.arange(len(ids)), len(ids))
    return np.stack([ids, *places])[:, ids != decoder.hidden_id]


def _suffix(variant: int, pieces: np.ndarray, original: np.ndarray, reads: int) -> _Suffix:
    """The positions that the head reads are never shared."""
    most = min(pieces.shape[1] - reads, original.shape[1])
    differing = np.flatnonzero((pieces[:, :most] != original[:, :most]).any(axis=0))
    shared = int(differing[0]) if len(differing) else most
    return _Suffix(variant, shared, pieces[:, shared:])


def _pack(suffixes: Sequence[_Suffix], size: int) -> Iterator[list[_Suffix]]:
    """Fills each row with the longest suffixes that still fit."""
    waiting = sorted(suffixes, key=lambda suffix: suffix.length)
    while waiting:
        row: list[_Suffix] = []
        room = size
        while waiting and waiting[0].length <= room and len(row) < _SUFFIXES_A_ROW:
            row.append(waiting.pop(bisect.bisect(waiting, room, key=lambda suffix: suffix.length) - 1))
            room -= row[-1].length
        yield row


def _calls(rows: list[list[_Suffix]], size: int) -> Iterator[list[list[_Suffix]]]:
    """Full batches, and then smaller ones for what is left. Each has a power of 4 of rows, so there are few shapes."""
    most = max(1, _POSITIONS_A_CALL.get(jax.default_backend(), _POSITIONS_ON_AN_ACCELERATOR) // size)
    while rows:
        count = 4 ** ((min(most, len(rows)).bit_length() - 1) // 2)
        yield rows[:count]
        rows = rows[count:]


def _arrays(rows: Sequence[Sequence[_Suffix]], size: int) -> _Rows:
    pieces_3BS = np.zeros((3, len(rows), size), np.int32)
    slot_BS, shared_BS = np.zeros((2, len(rows), size), np.int32)
    ends_BM = np.full((len(rows), _SUFFIXES_A_ROW), size, np.int32)
    for number, row in enumerate(rows):
        end = 0
        for slot, suffix in enumerate(row):
            start, end = end, end + suffix.length
            pieces_3BS[:, number, start:end] = suffix.pieces
            slot_BS[number, start:end] = slot + 1
            shared_BS[number, start:end] = suffix.shared
            ends_BM[number, slot] = end
    ids_BS, position_BS, branch_BS = pieces_3BS
    return _Rows(ids_BS, Places(position_BS, branch_BS), slot_BS, shared_BS, ends_BM)


@functools.partial(jax.jit, static_argnums=(0, 3))
def _enter(decoder: "Decoder", ends: Variables, rows: _Rows, earlier: int) -> tuple[Array, Sight]:
    """The first block's input, and what each position sees of the `earlier` P positions and then of its own row."""
    of_original_BSP = jnp.arange(earlier)[None, None, :] < rows.shared_BS[:, :, None]
    of_row_BSS = sees(rows.places, rows.places) & (rows.slot_BS[:, :, None] == rows.slot_BS[:, None, :])
    bias_BQHS = mask_bias(jnp.concatenate([of_original_BSP, of_row_BSS], axis=2))[:, :, None, :]
    x_BSD = cast(Array, decoder.apply(ends, rows.ids_BS, rows.places, method="enter"))
    return x_BSD, Sight(decoder.angles(rows.places.position), bias_BQHS=bias_BQHS)


@functools.partial(jax.jit, static_argnums=0)
def _block(style: Style, params: Tree, x_BSD: Array, sight: Sight, earlier: Memory | None) -> Output:
    return cast(Output, Block(style).apply({"params": params}, x_BSD, sight, earlier))


@functools.partial(jax.jit, static_argnums=0)
def _leave(
    decoder: "Decoder", ends: Variables, params: Tree, x_BSD: Array, sight: Sight, earlier: Memory, ends_BM: Array
) -> Array:
    """[B, M, classes]. The last block computes only the positions that the head reads."""
    reads = decoder.tail.reads
    wanted_BQ = (ends_BM[:, :, None] + np.arange(-reads, 0)[None, None, :]).reshape(len(ends_BM), -1)
    assert sight.bias_BQHS is not None
    sight = sight._replace(bias_BQHS=jnp.take_along_axis(sight.bias_BQHS, wanted_BQ[:, :, None, None], axis=1))
    x_BQD = cast(Output, Block(decoder.style).apply({"params": params}, x_BSD, sight, earlier, wanted_BQ)).x_BQD
    logits = cast(Array, decoder.apply(ends, x_BQD.reshape(-1, reads, decoder.width), method="leave"))
    return logits.reshape(*ends_BM.shape, -1)


def _remember(decoder: "Decoder", ends: Variables, layers: Sequence[Tree], pieces: np.ndarray) -> list[Memory]:
    """Each block's keys and values for the original."""
    size = batching.bucket(pieces.shape[1], rungs=2, least=32)
    x_BSD, sight = _enter(decoder, ends, _arrays([[_Suffix(0, 0, pieces)]], size), 0)
    memories = []
    for params in layers:
        x_BSD, memory = _block(decoder.style, params, x_BSD, sight, None)
        memories.append(memory)
    return memories


@jax.default_matmul_precision("highest")
def run_variants(
    decoder: "Decoder", variables: Variables, original: np.ndarray, variants: Sequence[np.ndarray]
) -> np.ndarray:
    """[variants, classes]: what `decoder.apply` gives for these ids, each of which fits in a window."""
    others = dict(variables["params"])
    layers = [others.pop(f"layer_{number}") for number in range(decoder.layers)]
    ends, whole, reads = {"params": others}, _visible(decoder, original), decoder.tail.reads
    visible = (_visible(decoder, ids) for ids in variants)
    suffixes = [_suffix(number, pieces, whole, reads) for number, pieces in enumerate(visible) if pieces.size]

    memories = _remember(decoder, ends, layers, whole)
    earlier = memories[0].key_BSGK.shape[1]
    lengths = [suffix.length for suffix in suffixes]
    size = batching.bucket(max([min(sum(lengths), _ROW), *lengths]), rungs=2, least=64)
    logits = np.zeros((len(variants), decoder.num_classes))  # A text with nothing visible has logits of 0.
    for packed in progress(list(_calls(list(_pack(suffixes, size)), size)), "Running the model", unit="batch"):
        rows = _arrays(packed, size)
        x_BSD, sight = _enter(decoder, ends, rows, earlier)
        for params, memory in zip(layers[:-1], memories):
            x_BSD = _block(decoder.style, params, x_BSD, sight, memory).x_BQD
        logits_BMC = np.asarray(_leave(decoder, ends, layers[-1], x_BSD, sight, memories[-1], rows.ends_BM))
        for row, logits_MC in zip(packed, logits_BMC):
            logits[[suffix.variant for suffix in row]] = logits_MC[: len(row)]
    return logits
