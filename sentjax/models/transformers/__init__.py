"""The architectures of pretrained models. Importing this package registers them all."""

from sentjax.models.transformers import bert, deberta, decoder, modernbert  # noqa: F401
from sentjax.models.transformers.base import ACTIVATIONS, Transformer

__all__ = ["ACTIVATIONS", "Transformer"]
