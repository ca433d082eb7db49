"""Qwen2 and Qwen2.5: Llama with biases in its queries, keys and values."""

from typing import TYPE_CHECKING

from sentjax.pretrained.families import llama
from sentjax.pretrained.family import FAMILIES, TOKENIZER_CLASSES, Config, TokenizerClass
from sentjax.types import Json

if TYPE_CHECKING:
    import tokenizers

# The stretches of a text that no piece crosses. This is part of the tokenizer's format.
_STRETCHES = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def _options(config: Config) -> dict[str, Json]:
    return llama.options(config) | {"biased": ["query", "key", "value"]}


def _configure(tokenizer: "tokenizers.Tokenizer", settings: Config) -> None:
    from tokenizers import Regex, normalizers, pre_tokenizers

    to_bytes = pre_tokenizers.ByteLevel(add_prefix_space=bool(settings.get("add_prefix_space")), use_regex=False)
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Split(Regex(_STRETCHES), "isolated"), to_bytes])


FAMILIES["qwen2"] = FAMILIES["llama"]._replace(
    options=_options,
    supported=llama.SUPPORTED | {"use_sliding_window": [None, False]},
    tokenizer="qwen2",
    ignores_named_tokenizer=True,
)
TOKENIZER_CLASSES["qwen2"] = TokenizerClass(dict.fromkeys(("eos", "unk", "pad"), "<|endoftext|>"), _configure)
