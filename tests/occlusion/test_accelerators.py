"""The branches that only an accelerator takes, run on the CPU, and the programs that CUDA would be given."""

import jax
import pytest
from architectures import Network, assert_exact, conditionals_in_loops, loop, random_batch, random_variables

from sentjax.occlusion import occlude, schedule

pytestmark = pytest.mark.usefixtures("quick_compiles")

MODEL = Network((("conv", "conv", "max"), ("lstm", "causal", "sum")))
IDS, LENGTHS = random_batch([66, 41], 66)


@pytest.fixture
def variables(monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    return random_variables(MODEL, IDS, LENGTHS)


@pytest.mark.slow
def test_the_accelerators_branches_are_exact(variables, monkeypatch):
    monkeypatch.setattr(schedule, "ACCELERATOR", schedule.ACCELERATOR._replace(rows=8))
    result = occlude(MODEL.apply, "incremental")(variables, IDS, LENGTHS)
    assert_exact(result, loop(MODEL.apply, variables, IDS, LENGTHS))


@pytest.mark.parametrize("engine", ["incremental", "vmap", "estimate"])
def test_no_loop_holds_a_conditional_on_cuda(variables, engine):
    explain = occlude(MODEL.apply).estimate if engine == "estimate" else occlude(MODEL.apply, engine)
    traced = jax.jit(explain).trace(variables, IDS, LENGTHS)
    assert "stablehlo.while" in traced.lower(lowering_platforms=("cuda",)).as_text()
    assert conditionals_in_loops(traced.jaxpr) == 0


def test_a_conditional_in_a_loop_is_noticed():
    traced = jax.make_jaxpr(lambda xs: jax.lax.map(lambda x: jax.lax.cond(x > 0, abs, jax.lax.neg, x), xs))(LENGTHS)
    assert conditionals_in_loops(traced) == 1
