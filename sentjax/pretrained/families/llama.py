"""Llama, and the models that are saved as one, such as SmolLM2."""

from typing import TYPE_CHECKING

import numpy as np

from sentjax.attention import rotary_frequencies
from sentjax.models.transformers import ACTIVATIONS
from sentjax.pretrained.family import (
    FAMILIES,
    LEAVES,
    LONGEST_WINDOW,
    TOKENIZER_CLASSES,
    Config,
    Family,
    Rename,
    TokenizerClass,
    Unsupported,
)
from sentjax.pretrained.vocabularies import reads_bytes
from sentjax.types import Json

if TYPE_CHECKING:
    import tokenizers

_RENAMES = (
    Rename(r"^model\.", ""),
    Rename(r"^embed_tokens\.weight", "embedding"),
    Rename(r"^layers\.", "layer_"),
    Rename(r"input_layernorm", "attention_norm"),
    Rename(r"self_attn\.q_proj", "query"),
    Rename(r"self_attn\.k_proj", "key"),
    Rename(r"self_attn\.v_proj", "value"),
    Rename(r"self_attn\.o_proj", "mix"),
    Rename(r"post_attention_layernorm", "feed_norm"),
    Rename(r"mlp\.(gate|up|down)_proj", r"\1"),
    Rename(r"^norm", "final_norm"),
    Rename(r"^lm_head\.weight", "unembedding"),
    Rename(r"^score", "head"),
    *LEAVES,
)
_BIASED = {"attention_bias": ("query", "key", "value", "mix"), "mlp_bias": ("gate", "up", "down")}


def _frequencies(config: Config, head_size: int) -> np.ndarray:
    """Models that were trained on for longer texts slow down some or all of their rotary frequencies."""
    rope: Config = config.get("rope_scaling") or config.get("rope_parameters") or {}
    base = rope.get("rope_theta", config.get("rope_theta", 10_000.0))
    frequencies = rotary_frequencies(head_size, base)
    match rope.get("rope_type", rope.get("type", "default")):
        case "default":
            return frequencies
        case "linear":
            return frequencies / rope["factor"]
        case "llama3":
            turns = rope["original_max_position_embeddings"] * frequencies / (2 * np.pi)
            kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
            return frequencies * (kept + (1 - kept) / rope["factor"])
        case other:
            raise Unsupported("rope_type", other)


def options(config: Config) -> dict[str, Json]:
    heads = config["num_attention_heads"]
    head_size = config.get("head_dim") or config["hidden_size"] // heads
    return {
        "layers": config["num_hidden_layers"],
        "width": config["hidden_size"],
        "heads": heads,
        "key_heads": config.get("num_key_value_heads") or heads,
        "head_size": head_size,
        "hidden": config["intermediate_size"],
        "context": min(config["max_position_embeddings"], LONGEST_WINDOW),
        "activation": config.get("hidden_act", "silu"),
        "norm": "rms",
        "epsilon": config.get("rms_norm_eps", 1e-6),
        "biased": [layer for key, layers in _BIASED.items() if config.get(key) for layer in layers],
        "frequencies": _frequencies(config, head_size).tolist(),
    }


def _configure(tokenizer: "tokenizers.Tokenizer", settings: Config) -> None:
    from tokenizers import normalizers, pre_tokenizers

    if reads_bytes(tokenizer):  # Some models with Llama 3's pieces name the class of Llama 2's.
        return
    scheme = "always" if settings.get("legacy") else "first"
    if settings.get("add_prefix_space") is False:
        scheme = "never"
    tokenizer.normalizer = normalizers.Sequence([])
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme=scheme, split=False)


SUPPORTED: dict[str, list[Json]] = {"hidden_act": [None, *ACTIVATIONS], "partial_rotary_factor": [None, 1]}
FAMILIES["llama"] = Family(
    "decoder", options, SUPPORTED, _RENAMES, lambda tensors, config: None, "pretrained", causal=True
)
TOKENIZER_CLASSES["llama"] = TokenizerClass({"bos": "<s>", "eos": "</s>", "unk": "<unk>"}, _configure)
