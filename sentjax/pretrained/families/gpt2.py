"""GPT-2."""

from typing import TYPE_CHECKING

from sentjax.models.transformers import ACTIVATIONS
from sentjax.pretrained.family import (
    FAMILIES,
    LEAVES,
    TOKENIZER_CLASSES,
    Config,
    Family,
    Rename,
    Tensors,
    TokenizerClass,
)
from sentjax.pretrained.weights import split_tensors
from sentjax.types import Json

if TYPE_CHECKING:
    import tokenizers

_RENAMES = (
    Rename(r"^transformer\.", ""),
    Rename(r"^wte\.weight", "embedding"),
    Rename(r"^wpe\.weight", "positions"),
    Rename(r"^h\.", "layer_"),
    Rename(r"ln_1", "attention_norm"),
    Rename(r"attn\.c_proj", "mix"),
    Rename(r"ln_2", "feed_norm"),
    Rename(r"mlp\.c_fc", "up"),
    Rename(r"mlp\.c_proj", "down"),
    Rename(r"^ln_f", "final_norm"),
    Rename(r"^lm_head\.weight", "unembedding"),
    Rename(r"^score", "head"),
    *LEAVES,
)
_SUPPORTED: dict[str, list[Json]] = {
    "activation_function": [None, *ACTIVATIONS],
    "scale_attn_weights": [None, True],
    "scale_attn_by_inverse_layer_idx": [None, False],
    "add_cross_attention": [None, False],
}


def _options(config: Config) -> dict[str, Json]:
    return {
        "layers": config["n_layer"],
        "width": config["n_embd"],
        "heads": config["n_head"],
        "key_heads": config["n_head"],
        "head_size": config["n_embd"] // config["n_head"],
        "hidden": config.get("n_inner") or 4 * config["n_embd"],
        "context": config["n_positions"],
        "activation": config.get("activation_function", "gelu_new"),
        "gated": False,
        "epsilon": config.get("layer_norm_epsilon", 1e-5),
        "biased": ["query", "key", "value", "mix", "up", "down", "norm"],
    }


def _adjust(tensors: Tensors, config: Config) -> None:
    for key, tensor in tensors.items():
        if key.startswith("layer_") and key.endswith("kernel"):
            tensors[key] = tensor.T  # GPT-2's layers store their weights the other way round from all others.
    split_tensors(tensors, "attn.c_attn", ("query", "key", "value"))


def configure(tokenizer: "tokenizers.Tokenizer", settings: Config) -> None:
    from tokenizers import normalizers, pre_tokenizers

    tokenizer.normalizer = normalizers.Sequence([])
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=bool(settings.get("add_prefix_space")))


FAMILIES["gpt2"] = Family("decoder", _options, _SUPPORTED, _RENAMES, _adjust, "gpt2", causal=True, tied=True)
TOKENIZER_CLASSES["gpt2"] = TokenizerClass(dict.fromkeys(("bos", "eos", "unk"), "<|endoftext|>"), configure)
