import itertools

import flax.linen as nn
import jax.numpy as jnp
import pytest
from flax import nnx

import sentjax
from sentjax import models
from sentjax.contract import ContractError
from sentjax.models import nnx as nnx_models

BUILT_IN = [
    name
    for name in models.names()
    if type(models.build(name, vocab_size=3, num_classes=2)).__module__.startswith("sentjax.")
]
SMALL = {"embed_dim": 12, "width": 12, "hidden": 12, "kernel_sizes": (2, 3), "dropout": 0.1}

pytestmark = pytest.mark.usefixtures("quick_compiles")


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_model_keeps_the_contract(name):
    options = {key: value for key, value in SMALL.items() if key in models.default_options(name)}
    if models.default_options(name).get("order", 1) > 1:
        options["bits"] = 12
    checks = ["logits", "empty_text", "padding", "batch", "occlusion", "learning", "saving"]
    assert sentjax.check_model(name, **options) == checks


@sentjax.register("faulty")
class Faulty(nn.Module):
    vocab_size: int
    num_classes: int
    fault: str = ""

    @nn.compact
    def __call__(self, ids, lengths, train=False):
        x = models.Embed(self.vocab_size, 8)(ids, lengths)
        pooled = models.mean_over(x, lengths)
        faults = {
            "padding": lambda: x.mean(axis=1),
            "batch": lambda: pooled - pooled.mean(axis=0),
            "empty_text": lambda: x.sum(axis=1) / lengths[:, None],
            "learning": lambda: jnp.zeros_like(pooled),
            "logits": lambda: x,
        }
        return nn.Dense(self.num_classes)(faults[self.fault]())


@pytest.mark.parametrize("fault", ["padding", "batch", "empty_text", "learning", "logits"])
def test_a_fault_is_named(fault):
    with pytest.raises(ContractError, match=rf"\[{fault}\]") as caught:
        sentjax.check_model(Faulty, fault=fault)
    assert "padding" not in caught.value.failures or fault == "padding"


@sentjax.register("counts_its_traces")
class CountsItsTraces(nn.Module):
    """It keeps state outside its variables, so that each new program computes something else."""

    vocab_size: int
    num_classes: int

    @nn.compact
    def __call__(self, ids, lengths, train=False):
        pooled = models.mean_over(models.Embed(self.vocab_size, 8)(ids, lengths), lengths)
        return nn.Dense(self.num_classes)(pooled) * (1 + next(TRACES) / 20)


TRACES = itertools.count()


def test_hidden_state_fails_the_checks_of_occlusion_and_saving():
    with pytest.raises(ContractError) as caught:
        sentjax.check_model(CountsItsTraces)
    assert "differs from a plain loop" in caught.value.failures["occlusion"]
    assert "Saving and loading moves" in caught.value.failures["saving"]
    assert "learning" not in caught.value.failures


@sentjax.register("nnx_with_state")
class WithState(nnx.Module):
    def __init__(self, vocab_size, num_classes, widths=((8,), (6,)), *, rngs):
        (embed_dim,), (width,) = widths
        self.embed = nnx_models.Embed(vocab_size, embed_dim, rngs=rngs)
        self.project = nnx.Linear(embed_dim, width, rngs=rngs)
        self.norm = nnx.BatchNorm(width, momentum=0.8, rngs=rngs)
        self.dropout = nnx.Dropout(0.1, rngs=rngs)
        self.head = nnx.Linear(width, num_classes, rngs=rngs)

    def __call__(self, ids, lengths):
        pooled = models.mean_over(self.project(self.embed(ids, lengths)), lengths)
        return self.head(self.dropout(self.norm(pooled)))


def test_an_nnx_model_with_nested_options_keeps_the_contract():
    assert len(sentjax.check_model(WithState, widths=((6,), (8,)))) == 7
