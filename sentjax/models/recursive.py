"""The recursive neural tensor network."""

from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

from sentjax.models.layers import Array, Embed, head
from sentjax.models.options import Rate, Size
from sentjax.models.registry import register


class Merges(NamedTuple):
    """For each merge in turn, where its two children begin, and whether it is of the text and not of its padding."""

    left: Array
    right: Array
    is_real: Array


def merges(tree_L: Array, length: Array) -> Merges:
    """The order in which a tree joins its nodes.

    `tree_L[i]` is the height of the node that joins word i - 1 to word i. Zeros stand for a balanced tree.
    """
    at = jnp.arange(len(tree_L))
    balanced = at & -at  # The lowest set bit: 1, 2, 1, 4, 1, 2, 1, 8 and so on.
    heights = jnp.where(tree_L > 0, tree_L, balanced)
    is_joint = (at > 0) & (at < length)
    rights = jnp.argsort(jnp.where(is_joint, heights, jnp.iinfo(jnp.int32).max), stable=True)

    def join(other_end: Array, right: Array) -> tuple[Array, Array]:
        """The first and the last position of each phrase so far point at one another in `other_end`."""
        left = other_end[right - 1]
        last = other_end[right]
        return other_end.at[left].set(last).at[last].set(left), left

    _, lefts = jax.lax.scan(join, at, rights)
    return Merges(lefts, rights, at < length - 1)


@register("recntn")
class RecNTN(nn.Module):
    """Socher et al. (2013): composes phrases along a parse tree as tanh(xᵀVx + Wx + b)."""

    vocab_size: int
    num_classes: int
    embed_dim: Size = 25
    dropout: Rate = 0.0

    @nn.compact
    def __call__(self, ids: Array, lengths: Array, train: bool = False, tree: Array | None = None) -> Array:
        size = self.embed_dim
        tensor = self.param("tensor", nn.initializers.normal(0.005), (2 * size, 2 * size * size))
        kernel = self.param("kernel", lambda _: jnp.tile(0.7 * jnp.eye(size), (2, 1)))
        bias = self.param("bias", nn.initializers.zeros, (size,))

        def compose(nodes_LD: Array, merge: Merges) -> tuple[Array, None]:
            """A phrase's vector takes the place of its left child's."""
            pair = jnp.concatenate([nodes_LD[merge.left], nodes_LD[merge.right]])
            matrix = (pair @ tensor).reshape(2 * size, size) + kernel
            parent = jnp.tanh(pair @ matrix + bias)
            return nodes_LD.at[merge.left].set(jnp.where(merge.is_real, parent, pair[:size])), None

        def root(leaves_LD: Array, tree_L: Array, length: Array) -> Array:
            nodes_LD, _ = jax.lax.scan(compose, leaves_LD, merges(tree_L, length))
            return nodes_LD[0]

        leaves = Embed(self.vocab_size, size)(ids, lengths)
        roots = jax.vmap(root)(leaves, jnp.zeros_like(ids) if tree is None else tree, lengths)
        return head(roots, self.num_classes, self.dropout, train)
