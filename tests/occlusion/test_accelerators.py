"""The branches that only an accelerator takes, run on the CPU, and the programs that CUDA would be given."""

import jax
import numpy as np
import optax
import pytest
import samples
from architectures import Network, assert_exact, conditionals_in_loops, loop, random_batch, random_variables

from sentjax import configs
from sentjax.datasets import Examples, load_splits
from sentjax.occlusion import occlude, schedule
from sentjax.training import STAGES
from sentjax.training.loop import compile_step
from sentjax.training.trainer import scratch_job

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


@pytest.mark.parametrize("model", ["cnn", "cnn_bilstm"])
def test_a_training_step_lowers_for_cuda_with_no_conditional_in_a_loop(model, monkeypatch):
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    examples = Examples.of(*samples.corpus(100))
    config = configs.checked(configs.base(model, {"embed_dim": 4, "width": 4}, data=examples.name, adversarial=0.1))
    with scratch_job(config, load_splits(config, examples)) as (job, variables):
        learner = STAGES["classifier"](job).learner(variables, optax.adam(0.01), 0.9)
        traced = compile_step(learner).trace(learner.start(variables), job.train.batch(np.arange(64), 64, 32), 0, 0)
    # At this size a CPU would train by Winograd's method, which has no convolution.
    assert "stablehlo.convolution" in traced.lower(lowering_platforms=("cuda",)).as_text()
    assert conditionals_in_loops(traced.jaxpr) == 0


def test_a_conditional_in_a_loop_is_noticed():
    traced = jax.make_jaxpr(lambda xs: jax.lax.map(lambda x: jax.lax.cond(x > 0, abs, jax.lax.neg, x), xs))(LENGTHS)
    assert conditionals_in_loops(traced) == 1
