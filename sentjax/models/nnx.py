"""A Flax NNX module as a `Model`, and word embeddings for one."""

import dataclasses
import functools
from collections.abc import Callable
from typing import cast

import jax
import jax.numpy as jnp
from flax import nnx, traverse_util

from sentjax.models.interface import Abilities, Model, Pass
from sentjax.models.layers import EMBEDDING_INIT, blank_out
from sentjax.models.linen import further_inputs, total
from sentjax.types import Inputs, Json, Tree, Variables


class Loss(nnx.Variable):
    """Training adds each of these to its loss. Make one in `__init__`, and set its value in `__call__`."""


class Embed(nnx.Module):
    """`sentjax.models.Embed` for NNX: word vectors, with zeros for id 0 and at padding.

    Its output passes through `seam`, which is where gradient methods and adversarial training reach it.
    """

    def __init__(self, vocab_size: int, features: int, *, rngs: nnx.Rngs) -> None:
        self.embedding = nnx.Param(EMBEDDING_INIT(rngs.params(), (vocab_size, features)))
        self.seam: Callable[[jax.Array], jax.Array] = jnp.asarray

    def __call__(self, ids_BL: jax.Array, lengths_B: jax.Array) -> jax.Array:
        x_BLD = self.seam(jnp.take(self.embedding[...], ids_BL, axis=0, mode="clip"))
        return blank_out(x_BLD, ids_BL, lengths_B)


_COLLECTIONS: dict[str, type[nnx.Variable]] = {"params": nnx.Param, "batch_stats": nnx.BatchStat, "losses": Loss}


def _variables(module: nnx.Module) -> Variables:
    """A module's arrays as Linen would give them: nested dicts, in a collection for each type of variable."""
    arrays = {}
    for path, variable in nnx.to_flat_state(nnx.state(module, nnx.Variable)):
        if not isinstance(variable, nnx.RngState):
            collection = next((name for name, kind in _COLLECTIONS.items() if isinstance(variable, kind)), "fitted")
            (arrays[collection, *map(str, path)],) = jax.tree.leaves(variable)
    return {"params": {}} | traverse_util.unflatten_dict(arrays)


def _embeddings(module: nnx.Module) -> dict[tuple[str, ...], Embed]:
    """Each `Embed` in a module, by the path of its nudge."""
    nodes = nnx.iter_graph(module)
    return {(*map(str, path), "embeddings"): node for path, node in nodes if isinstance(node, Embed)}


@dataclasses.dataclass(frozen=True)
class NNXModel(Model):
    """`definition(vocab_size, num_classes, **options, rngs=...)` makes a module with `__call__(ids, lengths)`.

    Training switches the module to its `train()` mode.
    """

    definition: type[nnx.Module]
    vocab_size: int
    num_classes: int
    options: tuple[tuple[str, Json], ...] = ()

    @functools.cached_property
    def module(self) -> nnx.Module:  # type: ignore[override]
        """The module's structure, with no arrays."""
        return nnx.eval_shape(lambda: self._create(jax.random.key(0)))

    @property
    def inputs(self) -> tuple[str, ...]:  # type: ignore[override]
        return further_inputs(self.module)

    @property
    def abilities(self) -> Abilities:  # type: ignore[override]
        return Abilities(layers_above=getattr(self.module, "layers_above", None))

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def init(self, seed: int = 0) -> Variables:
        variables = jax.jit(lambda key: _variables(self._create(key)))(jax.random.key(seed))
        variables.pop("losses", None)
        return variables

    def apply(self, variables: Variables, ids: jax.Array, lengths: jax.Array, **inputs: jax.Array) -> jax.Array:
        return _call(self.bind(variables), {"ids": ids, "lengths": lengths, **inputs})

    def train(self, variables: Variables, inputs: Inputs, key: jax.Array) -> Pass:
        module = self.bind(variables, key)
        module.train()
        logits = _call(module, inputs)
        after = _variables(module)
        updated = {name: after[name] for name in after.keys() & {"batch_stats"}}
        return Pass(logits, updated, total(after.get("losses", {})))

    def nudges(self, variables: Variables, inputs: Inputs) -> Tree:
        shape = inputs["ids"].shape
        layers = _embeddings(self.module).items()
        zeros = {path: jnp.zeros((*shape, layer.embedding.shape[1])) for path, layer in layers}
        return traverse_util.unflatten_dict(zeros)

    def bind(self, variables: Variables, key: jax.Array | None = None) -> nnx.Module:
        """A module in `eval()` mode that holds these variables, and draws its random numbers from `key`."""
        graph, structure = nnx.split(self.module)
        given = {path[1:]: array for path, array in traverse_util.flatten_dict(variables).items()}
        key = jax.random.key(0) if key is None else key
        state = []
        for number, (path, variable) in enumerate(nnx.to_flat_state(structure)):
            if isinstance(variable, nnx.RngKey):
                array = jax.random.fold_in(key, number)
            elif isinstance(variable, nnx.RngCount):
                array = jnp.zeros((), jnp.uint32)
            elif isinstance(variable, Loss):
                array = jnp.zeros(variable.shape)
            else:
                array = given[tuple(map(str, path))]
            state.append((path, jax.tree.unflatten(jax.tree.structure(variable), [array])))
        module = nnx.merge(graph, nnx.from_flat_state(state), copy=True)
        module.eval()
        for path, nudge in traverse_util.flatten_dict(variables.get("perturbations", {})).items():
            _embeddings(module)[path].seam = functools.partial(jnp.add, nudge)
        return module

    def _create(self, key: jax.Array) -> nnx.Module:
        create = cast(Callable[..., nnx.Module], self.definition)
        sizes = {"vocab_size": self.vocab_size, "num_classes": self.num_classes}
        return create(**sizes, **dict(self.options), rngs=nnx.Rngs(key))


def _call(module: nnx.Module, inputs: Inputs) -> jax.Array:
    further = {name: array for name, array in inputs.items() if name not in ("ids", "lengths")}
    return cast(Callable[..., jax.Array], module)(inputs["ids"], inputs["lengths"], **further)
