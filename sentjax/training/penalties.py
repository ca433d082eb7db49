"""Loss terms that hold a model back: on the size of its weights, and on its confidence."""

from collections.abc import Mapping

import jax
import jax.numpy as jnp
import optax
from flax import traverse_util

from sentjax.datasets import DATASETS, DataSettings
from sentjax.errors import UserError
from sentjax.training.losses import Forward, register_loss
from sentjax.types import Json, Tree


def _half_of_squares(tree: Tree) -> jax.Array:
    return optax.tree.vdot(tree, tree) / 2


@register_loss("l2")
def l2(forward: Forward, strength: float) -> jax.Array:
    """Half the sum of the parameters' squares. Unlike `weight_decay`, it passes through the optimizer's scaling."""
    return strength * _half_of_squares(forward.variables["params"])


@register_loss("embedding_l2")
def embedding_l2(forward: Forward, strength: float) -> jax.Array:
    """`l2` on the embeddings alone, where rare words would otherwise memorize their texts."""
    params = traverse_util.flatten_dict(forward.variables["params"])
    tables = [table for path, table in params.items() if path[-1] == "embedding"]
    if not tables:
        raise UserError("This model has no table called 'embedding'; leave embedding_l2 at 0.")
    return strength * _half_of_squares(tables)


def _why_none_are_neutral(config: Mapping[str, Json]) -> str | None:
    settings = DataSettings.of(config)
    reads_own = settings.unlabelled and "unlabelled" not in settings.unread()
    if settings.labelled != 1:
        return "the texts that `labelled` strips of their labels are not neutral"
    if reads_own and not DATASETS[settings.data].unlabelled_are_neutral:
        return f"the unlabelled texts of {settings.data} are not neutral"
    return None if reads_own or settings.unlabelled_data else "the run has no unlabelled texts"


@register_loss("neutral", takes_unlabelled=True, why_idle=_why_none_are_neutral)
def neutral(forward: Forward, strength: float) -> jax.Array:
    """How far the model takes a side on the unlabelled texts, which are known to have none."""
    leaning_B = forward.divergence(jnp.zeros_like(forward.logits), forward.logits)
    is_unlabelled_B = forward.batch.weights == 0
    return strength * forward.batch.unweighted().mean(leaning_B * is_unlabelled_B)
