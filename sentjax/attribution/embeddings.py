"""Cuts a model in two at its word embeddings, for the methods that look inside it."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from flax import traverse_util
from jax.extend.core import JaxprEqn, Var

from sentjax.attribution.methods import Case, WordMethod
from sentjax.attribution.subject import NotApplicable, totals
from sentjax.jaxprs import run_equations
from sentjax.models import Model, mask
from sentjax.models.ngrams import NGrams, ngram_rows
from sentjax.tasks import Task
from sentjax.types import Inputs, Tree, Variables

Array = jax.Array
_STATIC = {"static": True}


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Call:
    """A model and its inputs for one padded text, in a form that `jax.jit` takes.

    `blank` is `inputs["ids"]` with every word hidden, and `target` is the number of a class.
    """

    model: Model = dataclasses.field(metadata=_STATIC)
    task: Task = dataclasses.field(metadata=_STATIC)
    mask: str = dataclasses.field(metadata=_STATIC)
    scale: str = dataclasses.field(metadata=_STATIC)
    variables: Variables
    inputs: Inputs
    blank: Array
    target: Array

    def outcome(self, logits_1C: Array, scale: str | None = None) -> Array:
        """What is explained, by default on the scale that was asked for."""
        return self.task.outcome(logits_1C[0], self.target, scale or self.scale)


class PositionMethod(WordMethod):
    """A method that scores the positions of one padded text. A word gets the sum of its positions."""

    def __init__(self) -> None:
        self._compiled = jax.jit(self.score_positions)

    def score_positions(self, call: Call) -> Array:
        """[L]."""
        raise NotImplementedError

    def score_words(self, case: Case) -> np.ndarray:
        subject, reading = case.subject, case.reading
        whole = subject.opened(reading)
        blank = subject.opened(subject.hide(reading, np.arange(len(reading.spans)))).inputs["ids"]
        target = jnp.asarray(case.target)
        call = Call(whole.model, subject.task, subject.mask, case.scale, whole.variables, whole.inputs, blank, target)
        with jax.default_matmul_precision("highest"):
            return totals(np.asarray(self._compiled(call)), reading.slots)


class Split(NamedTuple):
    """All of a text's `embeddings` side by side [1, L, D], and the `rest` of the model, from them to logits [1, C]."""

    embeddings: Array
    rest: Callable[[Array], Array]


def _embed_ngrams(
    layer: Callable[..., Tree], arguments: Tree, options: Tree, context: nn.module.InterceptorContext
) -> Tree:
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
    bias_1C, _ = output
    return bias_1C, module.perturb("embeddings", shares_BLC).sum(axis=1)


def _reached(eqns: Sequence[JaxprEqn], ids: Var) -> set[Var]:
    """The values that depend on the ids. A comparison, such as the test for padding, does not pass them on."""
    reached = {ids}
    for eqn in eqns:
        if any(isinstance(atom, Var) and atom in reached for atom in eqn.invars):
            reached.update(var for var in eqn.outvars if getattr(var.aval, "dtype", None) != np.bool_)
    return reached


@nn.intercept_methods(_embed_ngrams)
def split(call: Call, ids_1L: Array) -> Split:
    """The model, cut at the embeddings of these ids."""
    zeros = traverse_util.flatten_dict(call.model.nudges(call.variables, call.inputs))
    nudges = {
        path: zero for path, zero in zeros.items() if path[-1] == "embeddings" and zero.shape[:-1] == ids_1L.shape
    }
    if not nudges:
        raise NotApplicable("has no word embeddings from sentjax.models.Embed")

    def nudged(ids_1L: Array, nudges: Tree) -> Array:
        variables = {**call.variables, "perturbations": traverse_util.unflatten_dict(zeros | nudges)}
        return call.model.apply(variables, **(call.inputs | {"ids": ids_1L}))

    traced = jax.make_jaxpr(nudged)(ids_1L, nudges)
    jaxpr = traced.jaxpr
    ids, *added = jaxpr.invars
    known = dict(zip([*jaxpr.constvars, *jaxpr.invars], [*traced.consts, *jax.tree.leaves((ids_1L, nudges))]))
    # A nudge is added to the embeddings, so that addition is the place to cut.
    cuts = [eqn for eqn in jaxpr.eqns if any(atom in added for atom in eqn.invars)]
    others = [eqn for eqn in jaxpr.eqns if not any(atom in added for atom in eqn.invars)]
    if any(cut.primitive.name != "add" for cut in cuts):
        raise NotApplicable("looks up its embeddings inside a transformation such as nn.jit or nn.remat")
    if call.model.windows is None and jaxpr.outvars[0] in _reached(others, ids):
        raise NotApplicable("also reads words by another way than sentjax.models.Embed")
    embedded = [cut.outvars[0] for cut in cuts]
    tables = run_equations(jaxpr, jaxpr.eqns, known, embedded)

    def rest(x_1LD: Array) -> Array:
        parts = jnp.split(x_1LD, np.cumsum([table.shape[2] for table in tables[:-1]], dtype=int), axis=2)
        return run_equations(jaxpr, others, known | dict(zip(embedded, parts)), jaxpr.outvars)[0]

    return Split(jnp.concatenate(tables, axis=2), rest)
