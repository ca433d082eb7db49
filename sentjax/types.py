"""Names for the types that several parts share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeAlias

if TYPE_CHECKING:
    import numpy as np

# Any nesting of containers with arrays as its leaves. JAX has no narrower type for one.
Tree: TypeAlias = Any
# What `json.loads` gives: a tree whose leaves are strings, numbers and None.
Json: TypeAlias = Tree
# A model's weights and state, by collection: "params", "batch_stats" and so on.
Variables: TypeAlias = dict[str, Tree]
# A model's inputs before padding: "ids" and any others by name, each with one array a text and one entry a position.
Arrays: TypeAlias = "dict[str, Sequence[np.ndarray]]"
# A model's inputs after padding: "ids" [B, L], "lengths" [B], and any others [B, L].
Inputs: TypeAlias = dict[str, Tree]
