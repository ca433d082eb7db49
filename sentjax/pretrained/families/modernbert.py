"""ModernBERT."""

from sentjax.models.transformers import ACTIVATIONS
from sentjax.pretrained.family import (
    FAMILIES,
    LEAVES,
    LONGEST_WINDOW,
    MEAN_POOLING,
    Config,
    Family,
    Rename,
    Tensors,
    Unsupported,
)
from sentjax.pretrained.weights import split_tensors
from sentjax.types import Json

_RENAMES = (
    Rename(r"^model\.", ""),
    Rename(r"^embeddings\.tok_embeddings\.weight", "embedding"),
    Rename(r"^embeddings\.norm", "norm"),
    Rename(r"^layers\.", "layer_"),
    Rename(r"attn_norm", "attention_norm"),
    Rename(r"attn\.Wo", "mix"),
    Rename(r"mlp_norm", "feed_norm"),
    Rename(r"mlp\.Wo", "down"),
    Rename(r"^head\.dense", "pooler"),
    Rename(r"^head\.norm", "pooler_norm"),
    Rename(r"^classifier", "head"),
    *LEAVES,
)
_SUPPORTED: dict[str, list[Json]] = {
    "hidden_activation": [None, *ACTIVATIONS],
    "classifier_activation": [None, *ACTIVATIONS],
    "classifier_pooling": [None, "cls", "mean"],
    "rope_scaling": [None],
}
_BIASED = {
    "attention_bias": ("query", "key", "value", "mix"),
    "mlp_bias": ("gate", "up", "down"),
    "norm_bias": ("norm",),
    "classifier_bias": ("pooler",),
}


def _base(config: Config, kind: str, otherwise: float) -> float:
    rope = (config.get("rope_parameters") or {}).get(kind) or {}
    if rope.get("rope_type", "default") != "default":
        raise Unsupported("rope_type", rope["rope_type"])
    return rope.get("rope_theta", otherwise)


def _local_layers(config: Config) -> list[int]:
    if config.get("layer_types"):
        return [number for number, kind in enumerate(config["layer_types"]) if kind == "sliding_attention"]
    every = config.get("global_attn_every_n_layers", 3)
    return [number for number in range(config["num_hidden_layers"]) if number % every]


def _options(config: Config) -> dict[str, Json]:
    global_base = _base(config, "full_attention", config.get("global_rope_theta", 160_000.0))
    return {
        "layers": config["num_hidden_layers"],
        "width": config["hidden_size"],
        "heads": config["num_attention_heads"],
        "key_heads": config["num_attention_heads"],
        "head_size": config["hidden_size"] // config["num_attention_heads"],
        "hidden": config["intermediate_size"],
        "context": min(config["max_position_embeddings"], LONGEST_WINDOW),
        "activation": config.get("hidden_activation", "gelu"),
        "epsilon": config.get("norm_eps", 1e-5),
        "biased": [layer for key, layers in _BIASED.items() if config.get(key) for layer in layers],
        "local_layers": _local_layers(config),
        "reach": config.get("local_attention", 128) // 2,
        "global_base": global_base,
        "local_base": _base(config, "sliding_attention", config.get("local_rope_theta", 10_000.0)) or global_base,
        "pooling": config.get("classifier_pooling", "cls"),
        "pooler_activation": config.get("classifier_activation", "gelu"),
    }


def _adjust(tensors: Tensors, config: Config) -> None:
    split_tensors(tensors, "attn.Wqkv", ("query", "key", "value"))
    split_tensors(tensors, "mlp.Wi", ("gate", "up"))


FAMILIES["modernbert"] = Family(
    "modernbert",
    _options,
    _SUPPORTED,
    _RENAMES,
    _adjust,
    "pretrained",
    ignores_named_tokenizer=True,
    new_head=MEAN_POOLING,
)
