"""Splits a jaxpr into stages, by which of its arguments each equation depends on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from jax.extend.core import ClosedJaxpr, JaxprEqn, Var

from sentjax.jaxprs import Atom, run_equations
from sentjax.occlusion.values import Array

# Fused into its users, such an equation is free, so each stage repeats it and none stores it.
_REPEATED = ("broadcast_in_dim", "iota")


class Stage(NamedTuple):
    """Its equations read its `arguments` and what earlier stages have `kept`. `results` go to the caller."""

    arguments: Sequence[Var]
    eqns: list[JaxprEqn]
    results: Sequence[Atom]
    kept: list[Var]


class Outputs(NamedTuple):
    results: list[Array]
    kept: list[Array]


@dataclass(frozen=True)
class Staged:
    """A jaxpr, to be run a stage at a time."""

    traced: ClosedJaxpr
    stages: tuple[Stage, ...]

    def run(self, earlier: Sequence[Sequence[Array]], arguments: Sequence[Array]) -> Outputs:
        """Runs the stage that follows those which kept the arrays in `earlier`."""
        stage = self.stages[len(earlier)]
        known = dict(zip(self.traced.jaxpr.constvars, self.traced.consts))
        for before, kept in zip(self.stages, earlier):
            known.update(zip(before.kept, kept, strict=True))
        known.update(zip(stage.arguments, arguments, strict=True))
        outputs = run_equations(self.traced.jaxpr, stage.eqns, known, [*stage.results, *stage.kept])
        return Outputs(outputs[: len(stage.results)], outputs[len(stage.results) :])


def _variables(atoms: Sequence[Atom]) -> list[Var]:
    return [atom for atom in atoms if isinstance(atom, Var)]


def split(traced: ClosedJaxpr, arguments: Sequence[Sequence[Var]], results: Sequence[Sequence[Atom]]) -> Staged:
    """Puts each equation in the first stage that can run it, and drops those whose results nothing uses.

    Each stage has an entry in `arguments` and in `results`. An argument may be the output of an equation, which it
    then replaces.
    """
    level = {var: index for index, group in enumerate(arguments) for var in group}
    eqns = [eqn for eqn in traced.eqns if not any(var in level for var in eqn.outvars)]
    for eqn in eqns:
        latest = max((level.get(var, 0) for var in _variables(eqn.invars)), default=0)
        level.update(dict.fromkeys(eqn.outvars, latest))

    stages: list[Stage] = []
    wanted: list[Var] = []
    for index in reversed(range(len(arguments))):
        # Dicts keep the order fixed from one process to the next, which the cache of compiled programs needs.
        kept = list(dict.fromkeys(var for var in wanted if level.get(var) == index))
        needed = dict.fromkeys([*_variables(results[index]), *kept])
        chosen = []
        for eqn in reversed(eqns):
            used = [var for var in eqn.outvars if var in needed]
            if used and (level[used[0]] == index or eqn.primitive.name in _REPEATED):
                chosen.append(eqn)
                for var in used:
                    del needed[var]
                needed.update(dict.fromkeys(_variables(eqn.invars)))
        wanted.extend(needed)
        stages.insert(0, Stage(arguments[index], chosen[::-1], results[index], kept))
    return Staged(traced, tuple(stages))
