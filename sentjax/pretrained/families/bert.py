"""BERT."""

from typing import TYPE_CHECKING

import numpy as np

from sentjax.models.transformers import ACTIVATIONS
from sentjax.pretrained.family import (
    FAMILIES,
    LEAVES,
    MEAN_POOLING,
    TOKENIZER_CLASSES,
    Config,
    Family,
    Rename,
    Templates,
    Tensors,
    TokenizerClass,
)
from sentjax.types import Json

if TYPE_CHECKING:
    import tokenizers

ENDS = (
    Rename(r"^embeddings\.word_embeddings\.weight", "embedding"),
    Rename(r"^embeddings\.position_embeddings\.weight", "positions"),
    Rename(r"^embeddings\.token_type_embeddings\.weight", "types"),
    Rename(r"^embeddings\.LayerNorm", "norm"),
    Rename(r"^classifier", "head"),
    *LEAVES,
)
LAYERS = (
    Rename(r"^encoder\.layer\.", "layer_"),
    Rename(r"attention\.self\.query", "query"),
    Rename(r"attention\.self\.(key|value)\.weight", r"\1"),
    Rename(r"attention\.self\.value\.bias", "value_bias"),
    Rename(r"attention\.output\.dense", "mix"),
    Rename(r"attention\.output\.LayerNorm", "mix_norm"),
    Rename(r"intermediate\.dense", "up"),
    Rename(r"output\.dense", "down"),
    Rename(r"output\.LayerNorm", "down_norm"),
    Rename(r"^pooler\.dense", "pooler"),
)


def options(config: Config) -> dict[str, Json]:
    return {
        "layers": config["num_hidden_layers"],
        "width": config["hidden_size"],
        "heads": config["num_attention_heads"],
        "hidden": config["intermediate_size"],
        "context": config["max_position_embeddings"],
        "activation": config["hidden_act"],
        "epsilon": config.get("layer_norm_eps", 1e-12),
    }


def add_token_type(tensors: Tensors) -> None:
    """The first token type's vector joins those of the positions. Some models have no second one."""
    if "types" in tensors:
        first, second = tensors["types"].take([0, 1], axis=0, mode="clip").astype(np.float32)
        tensors["positions"] = tensors["positions"] + first[None, :]
        tensors["second_type"] = second - first


def adjust(tensors: Tensors, config: Config) -> None:
    add_token_type(tensors)
    tensors["positions"] = np.pad(tensors["positions"], ((1, 0), (0, 0)))  # Ours count from 1.


def _configure(tokenizer: "tokenizers.Tokenizer", settings: Config) -> None:
    from tokenizers import normalizers, pre_tokenizers

    tokenizer.normalizer = normalizers.BertNormalizer(
        handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
        strip_accents=settings.get("strip_accents"),
        lowercase=settings.get("do_lower_case", True),
    )
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()


SUPPORTED: dict[str, list[Json]] = {
    "is_decoder": [None, False],
    "position_embedding_type": [None, "absolute"],
    "hidden_act": list(ACTIVATIONS),
}
SPECIAL_TOKENS = {"cls": "[CLS]", "sep": "[SEP]", "mask": "[MASK]", "unk": "[UNK]", "pad": "[PAD]"}
TEMPLATES = Templates("cls $A sep", "cls $A sep $B:1 sep:1")
FAMILIES["bert"] = Family(
    "typed_bert", options, SUPPORTED, (Rename(r"^bert\.", ""), *LAYERS, *ENDS), adjust, "bert", new_head=MEAN_POOLING
)
TOKENIZER_CLASSES["bert"] = TokenizerClass(SPECIAL_TOKENS, _configure, TEMPLATES, gives_types=True)
