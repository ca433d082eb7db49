import flax.linen as nn
import jax.numpy as jnp
import pytest

import sentjax
from sentjax import models
from sentjax.contract import ContractError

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
