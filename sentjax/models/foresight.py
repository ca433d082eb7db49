"""A loss that teaches recurrent states what a text is about, and needs no labels (after Johnson and Zhang, 2016).

Each state must tell the words ahead of it from those at the same places in the batch's next text. The very next word
depends mostly on grammar, but the later ones depend on topic and tone. Axes: B texts, L and M positions, D features.
"""

from collections.abc import Sequence
from typing import NamedTuple

import flax.linen as nn
import jax.numpy as jnp
import numpy as np

from sentjax.errors import UserError
from sentjax.models.layers import Array, valid
from sentjax.text import UNKNOWN_ID

PROJECTION_INIT = nn.initializers.normal(0.05)

_REACH = 16  # How many words ahead a state learns to foresee.
_COMMON_WORDS = 300  # Ids are in order of frequency. The words before this one say little, and weigh less.


class Guesses(NamedTuple):
    """One direction's states, projected to where the word vectors are."""

    vectors_BLD: Array
    reads_backwards: bool = False


class _Candidates(NamedTuple):
    """`sign` is 1 for words that are there to foresee, and -1 for those that are not."""

    vectors_BMD: Array
    worth_BM: Array
    sign: int


def _nearness(size: int, reads_backwards: bool) -> np.ndarray:
    """[L, M]: how much the word at M counts for the state at L."""
    ahead_LM = np.arange(size)[None, :] - np.arange(size)[:, None]
    near_LM = np.where(ahead_LM > 0, np.maximum(1 - (ahead_LM - 1) / _REACH, 0), 0).astype(np.float32)
    return near_LM.T if reads_backwards else near_LM


def foresight_loss(directions: Sequence[Guesses], words_BMD: Array, ids_BM: Array, lengths_B: Array) -> Array:
    """[B]: the mean logistic loss over pairs of a state and a word. Padding and unknown words do not count."""
    if len(ids_BM) < 2:
        raise UserError("Foresight tells one text's words from another's; set batch_size to 2 or more.")
    size = ids_BM.shape[1]
    worth_BM = jnp.clip((ids_BM - UNKNOWN_ID) / _COMMON_WORDS, 0, 1) ** 0.5
    own = _Candidates(words_BMD, worth_BM, sign=1)
    strangers = _Candidates(jnp.roll(words_BMD, 1, axis=0), jnp.roll(worth_BM, 1, axis=0), sign=-1)

    loss_B = weight_B = jnp.zeros(len(ids_BM))
    for guesses in directions:
        near_BLM = valid(lengths_B, size) * _nearness(size, guesses.reads_backwards)[None]
        for candidates in (own, strangers):
            scores_BLM = jnp.einsum("bld,bmd->blm", guesses.vectors_BLD, candidates.vectors_BMD)
            weights_BLM = near_BLM * candidates.worth_BM[:, None, :]
            loss_B += (weights_BLM * nn.softplus(-candidates.sign * scores_BLM)).sum(axis=(1, 2))
            weight_B += weights_BLM.sum(axis=(1, 2))
    return loss_B / jnp.maximum(weight_B, 1)
