"""Cuts a Flax model in two at its word embeddings, which it marks with `self.perturb("embeddings", x)`."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import traverse_util
from jax.extend.core import JaxprEqn, Var

from sentjax.attribution.subject import Case, NotApplicable, totals
from sentjax.jaxprs import run_equations
from sentjax.models import mask
from sentjax.models.ngrams import NGrams, ngram_rows

Array = jax.Array


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Call:
    """A model and its inputs for one padded text, in a form that `jax.jit` takes.

    `blank` is `inputs["ids"]` with every word hidden, and `target` is the number of a class.
    """

    model: nn.Module = dataclasses.field(metadata={"static": True})
    mask: str = dataclasses.field(metadata={"static": True})
    scale: str = dataclasses.field(metadata={"static": True})
    variables: Any
    inputs: dict[str, Any]
    blank: Any
    target: Any

    def apply(self, ids: Array, variables: Any, **options: Any) -> Any:
        others = {name: array for name, array in self.inputs.items() if name not in ("ids", "lengths")}
        return self.model.apply(variables, ids, self.inputs["lengths"], **others, **options)

    def log_odds(self, logits_1C: Array) -> Array:
        others_C = jnp.arange(logits_1C.shape[1]) != self.target
        return logits_1C[0, self.target] - jax.nn.logsumexp(logits_1C[0], where=others_C)

    def outcome(self, logits_1C: Array) -> Array:
        """What is explained: the target's log-odds or probability."""
        return jax.nn.sigmoid(self.log_odds(logits_1C)) if self.scale == "probability" else self.log_odds(logits_1C)


def by_position(score: Callable[[Call], Array]) -> Callable[[Case], np.ndarray]:
    """Compiles a function that scores the positions of a text, [L], into a method that scores its words, [W]."""
    compiled = jax.jit(score)

    def method(case: Case) -> np.ndarray:
        subject, reading = case.subject, case.reading
        blank = subject.hide(reading, np.arange(len(reading.spans)))
        if not (whole := subject.flax_call(reading)) or not (hidden := subject.flax_call(blank)):
            raise NotApplicable("is not a Flax model")
        model, variables, inputs = whole
        call = Call(model, subject.mask, case.scale, variables, inputs, hidden[2]["ids"], case.target)
        with jax.default_matmul_precision("highest"):
            return totals(np.asarray(compiled(call)), reading.slots)

    return method


def _embed_ngrams(layer: Callable[..., Any], arguments: Any, options: Any, context: Any) -> Any:
    """Gives `NGrams` embeddings [B, L, C]: a word's is its even share of the weight of each n-gram that holds it."""
    module, output = context.module, layer(*arguments, **options)
    if not isinstance(module, NGrams) or context.method_name != "__call__":
        return output
    ids_BL, lengths_B = arguments
    shares_BLC = jnp.zeros((*ids_BL.shape, module.num_classes))
    for n, rows_BL in enumerate(ngram_rows(ids_BL, module.order, module.vocab_size, module.bits), 1):
        weights_BLC = mask(jnp.take(module.get_variable("fitted", "weights"), rows_BL, axis=0, mode="clip"), lengths_B)
        # An n-gram is looked up at its last word, and none starts before the text, so nothing rolls round.
        shares_BLC += sum(jnp.roll(weights_BLC, -back, axis=1) for back in range(n)) / n
    return output[0], module.perturb("embeddings", shares_BLC).sum(axis=1)


def _reached(eqns: Sequence[JaxprEqn], ids: Var) -> set[Var]:
    """The values that depend on the ids. A comparison, such as the test for padding, does not pass them on."""
    reached = {ids}
    for eqn in eqns:
        if any(isinstance(atom, Var) and atom in reached for atom in eqn.invars):
            reached.update(var for var in eqn.outvars if getattr(var.aval, "dtype", None) != np.bool_)
    return reached


@nn.intercept_methods(_embed_ngrams)
def split(call: Call, ids_1L: Array) -> tuple[Array, Callable[[Array], Array]]:
    """All the embeddings of some ids, side by side [1, L, D], and the rest of the model, from them to logits [1, C]."""
    points = jax.eval_shape(lambda: call.apply(ids_1L, call.variables, mutable="perturbations")[1])
    zeros = {path: jnp.zeros_like(shape) for path, shape in traverse_util.flatten_dict(points).items()}
    nudges = {
        path: zero for path, zero in zeros.items() if path[-1] == "embeddings" and zero.shape[:-1] == ids_1L.shape
    }
    if not nudges:
        raise NotApplicable("has no word embeddings from sentjax.models.Embed")

    def perturbed(ids_1L: Array, nudges: dict[Any, Array]) -> Array:
        return call.apply(ids_1L, {**call.variables, **traverse_util.unflatten_dict(zeros | nudges)})

    traced = jax.make_jaxpr(perturbed)(ids_1L, nudges)
    jaxpr, (ids, *added) = traced.jaxpr, traced.jaxpr.invars
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*traced.consts, *jax.tree.leaves((ids_1L, nudges))]))
    # `perturb` adds a nudge to the embeddings, so that addition is the place to cut.
    cuts: list[JaxprEqn] = []
    others: list[JaxprEqn] = []
    for eqn in jaxpr.eqns:
        (cuts if any(atom in added for atom in eqn.invars) else others).append(eqn)
    if any(cut.primitive.name != "add" for cut in cuts):
        raise NotApplicable("looks up its embeddings inside a transformation such as nn.jit or nn.remat")
    if jaxpr.outvars[0] in _reached(others, ids):
        raise NotApplicable("also reads words by another way than sentjax.models.Embed")
    embedded = [cut.outvars[0] for cut in cuts]
    tables = run_equations(jaxpr, jaxpr.eqns, known, embedded)

    def rest(x_1LD: Array) -> Array:
        parts = jnp.split(x_1LD, np.cumsum([table.shape[2] for table in tables[:-1]], dtype=int), axis=2)
        return run_equations(jaxpr, others, known | dict(zip(embedded, parts)), jaxpr.outvars)[0]

    return jnp.concatenate(tables, axis=2), rest
