"""Masked layers, and one Flax module for each architecture. Importing this package registers them all."""

from sentjax.attention import attention, rotate
from sentjax.models import (  # noqa: F401
    convolutional,
    fused,
    hierarchical,
    hybrid,
    ngrams,
    recurrent,
    recursive,
    regions,
    transformers,
    ulmfit,
)
from sentjax.models.interface import Model
from sentjax.models.layers import Embed, conv_relu, mask, max_over, mean_over, valid
from sentjax.models.linen import LinenModel
from sentjax.models.registry import (
    build,
    create,
    default_options,
    describe,
    initialize,
    name_of,
    names,
    register,
)
from sentjax.models.rnn import Bidirectional, Recurrent

__all__ = [
    "Bidirectional",
    "Embed",
    "LinenModel",
    "Model",
    "Recurrent",
    "attention",
    "build",
    "conv_relu",
    "create",
    "default_options",
    "describe",
    "initialize",
    "mask",
    "max_over",
    "mean_over",
    "name_of",
    "names",
    "register",
    "rotate",
    "valid",
]
