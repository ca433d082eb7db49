"""Reads models from Hugging Face's files. It needs no PyTorch, and runs no code from them."""

from sentjax.pretrained.hub import is_hub_name, is_pretrained
from sentjax.pretrained.reader import MASKS, PieceReader
from sentjax.pretrained.source import Source

__all__ = ["MASKS", "PieceReader", "Source", "is_hub_name", "is_pretrained"]
