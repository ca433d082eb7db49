"""Reads models from Hugging Face's files. It needs no PyTorch, and runs no code from them."""

from sentjax.pretrained.hub import is_hub_name, is_pretrained
from sentjax.pretrained.prompts import Prompt
from sentjax.pretrained.reader import KEY_MASK, MASKS, PieceReader
from sentjax.pretrained.source import Source, is_language_model

__all__ = ["KEY_MASK", "MASKS", "PieceReader", "Prompt", "Source", "is_hub_name", "is_language_model", "is_pretrained"]
