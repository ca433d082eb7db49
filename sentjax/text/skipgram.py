"""Skip-gram word vectors with negative sampling (Mikolov et al., 2013), arranged as matrix products.

The corpus is cut into rows. Each word of a row is scored against all of the row's words and against negative samples
that the row shares, and the window is a weight on those scores. So a word's vectors are fetched and updated once a
visit, and not once a pair. Sharing makes some gradients large, which AdaGrad's step for each word absorbs.

Axes: S steps, R rows, L words of a row, K negative samples, C = L + K candidates, V ids, D dimensions.
"""

import functools
import logging
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from sentjax.progress import progress

log = logging.getLogger(__name__)

_WINDOW = 5
_NEGATIVES_A_PAIR = 5
_LEARNING_RATE = 0.2
_FIRST_SQUARES = 1.0  # Keeps the first steps of a rare word short.
_STEPS, _ROWS, _ROW_LENGTH, _NEGATIVES_A_ROW = 32, 16, 32, 16
_NO_TEXT = -1


class _Table(NamedTuple):
    """Vectors [V, D], and AdaGrad's sum of squared gradients for each, [V]."""

    vectors: jax.Array
    squares: jax.Array


class _Tables(NamedTuple):
    words: _Table
    contexts: _Table


class _Batch(NamedTuple):
    """`texts` numbers the text that each of `ids` is from. Both are [..., R, L], and `negatives` is [..., R, K]."""

    ids: jax.Array | np.ndarray
    texts: jax.Array | np.ndarray
    negatives: jax.Array | np.ndarray


def _pair_weights(texts_RL: jax.Array) -> jax.Array:
    """[R, L, L]: the chance that one word is in another's window, whose reach is drawn from 1 to `_WINDOW`."""
    distances = np.abs(np.subtract.outer(np.arange(_ROW_LENGTH), np.arange(_ROW_LENGTH)))
    chances = np.where(distances > 0, np.maximum(_WINDOW + 1 - distances, 0) / _WINDOW, 0).astype(np.float32)
    in_one_text = (texts_RL[:, :, None] == texts_RL[:, None, :]) & (texts_RL[:, :, None] != _NO_TEXT)
    return jnp.where(in_one_text, chances[None], 0)


def _updated(table: _Table, ids: jax.Array, gradients: jax.Array) -> _Table:
    squares = table.squares.at[ids].add(jnp.mean(gradients**2, axis=-1))
    steps = -_LEARNING_RATE * gradients * jax.lax.rsqrt(squares[ids])[..., None]
    return _Table(table.vectors.at[ids].add(steps), squares)


def _step(tables: _Tables, batch: _Batch) -> _Tables:
    candidates = jnp.concatenate([batch.ids, batch.negatives], axis=1)
    words_RLD = tables.words.vectors[batch.ids]
    contexts_RCD = tables.contexts.vectors[candidates]
    probabilities = jax.nn.sigmoid(jnp.einsum("rld,rcd->rlc", words_RLD, contexts_RCD))

    # The gradient of the logistic loss at each score.
    pairs_RLL = _pair_weights(jnp.asarray(batch.texts))
    negative_weights = pairs_RLL.sum(axis=-1, keepdims=True) * _NEGATIVES_A_PAIR / _NEGATIVES_A_ROW
    at_neighbours, at_negatives = jnp.split(probabilities, [_ROW_LENGTH], axis=-1)
    errors = jnp.concatenate([pairs_RLL * (at_neighbours - 1), negative_weights * at_negatives], axis=-1)

    return _Tables(
        _updated(tables.words, jnp.asarray(batch.ids), jnp.einsum("rlc,rcd->rld", errors, contexts_RCD)),
        _updated(tables.contexts, candidates, jnp.einsum("rlc,rld->rcd", errors, words_RLD)),
    )


@functools.partial(jax.jit, donate_argnums=0)
def _steps(tables: _Tables, batches: _Batch) -> _Tables:
    return jax.lax.scan(lambda tables, batch: (_step(tables, batch), None), tables, batches)[0]


def _epoch(ids: np.ndarray, texts: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> Iterator[_Batch]:
    """One pass in random order, `_STEPS` batches at a time. Frequent words are mostly left out, as in word2vec."""
    frequent_count = np.clip(1e3, 1e-4 * len(ids), 1e-3 * len(ids))
    rarity = frequent_count / np.maximum(counts, 1)
    is_kept = rng.random(len(ids), np.float32) < (np.sqrt(rarity) + rarity).astype(np.float32)[ids]
    padding = -int(is_kept.sum()) % (_STEPS * _ROWS * _ROW_LENGTH)
    id_rows = np.pad(ids[is_kept], (0, padding)).reshape(-1, _ROW_LENGTH)
    text_rows = np.pad(texts[is_kept], (0, padding), constant_values=_NO_TEXT).reshape(-1, _ROW_LENGTH)

    order = rng.permutation(len(id_rows)).reshape(-1, _STEPS, _ROWS)
    noise = counts**0.75
    negatives = rng.choice(len(counts), (*order.shape, _NEGATIVES_A_ROW), p=noise / noise.sum()).astype(np.int32)
    for rows_SR, negatives_SRK in zip(order, negatives):
        yield _Batch(id_rows[rows_SR], text_rows[rows_SR], negatives_SRK)


def train(texts: Sequence[np.ndarray], vocab_size: int, size: int, epochs: int) -> np.ndarray:
    """[vocab_size, size]: the vectors, with NaN for ids that never occur."""
    ids = np.concatenate(texts, dtype=np.int32)
    text_numbers = np.repeat(np.arange(len(texts), dtype=np.int32), [len(text) for text in texts])
    counts = np.bincount(ids, minlength=vocab_size)
    log.info("Training word2vec on %s words.", f"{len(ids):,}")

    def table(vectors: np.ndarray) -> _Table:
        return _Table(jnp.asarray(vectors, jnp.float32), jnp.asarray(np.full(vocab_size, _FIRST_SQUARES, np.float32)))

    rng = np.random.default_rng(0)
    tables = _Tables(table(rng.uniform(-1, 1, (vocab_size, size)) / size), table(np.zeros((vocab_size, size))))
    for _ in progress(range(epochs), "word2vec", unit="epoch"):
        for batches in _epoch(ids, text_numbers, counts, rng):
            tables = _steps(tables, batches)
        jax.block_until_ready(tables)  # Keeps the progress bar true.
    return np.where(counts[:, None] > 0, np.asarray(tables.words.vectors), np.nan)
