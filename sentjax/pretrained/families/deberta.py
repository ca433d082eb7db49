"""DeBERTa-v3, whose files call it deberta-v2."""

from typing import TYPE_CHECKING

from sentjax.models.transformers import ACTIVATIONS
from sentjax.pretrained.families import bert
from sentjax.pretrained.family import (
    FAMILIES,
    MEAN_POOLING,
    TOKENIZER_CLASSES,
    Config,
    Family,
    Rename,
    TokenizerClass,
    Unsupported,
)
from sentjax.pretrained.vocabularies import character_maps
from sentjax.types import Json

if TYPE_CHECKING:
    import tokenizers

_RENAMES = (
    Rename(r"^deberta\.", ""),
    Rename(r"attention\.self\.(query|key|value)_proj", r"\1"),
    Rename(r"^encoder\.rel_embeddings\.weight", "distances"),
    Rename(r"^encoder\.LayerNorm", "distances_norm"),
    *bert.LAYERS,
    *bert.ENDS,
)
_SUPPORTED: dict[str, list[Json]] = {
    "relative_attention": [True],
    "share_att_key": [True],
    "position_biased_input": [False],
    "pos_att_type": ["p2c|c2p", "c2p|p2c", ["p2c", "c2p"], ["c2p", "p2c"]],
    "norm_rel_ebd": ["layer_norm"],
    "conv_kernel_size": [None, 0],
    "type_vocab_size": [None, 0],
    "hidden_act": list(ACTIVATIONS),
    "pooler_hidden_act": [None, *ACTIVATIONS],
}


def _options(config: Config) -> dict[str, Json]:
    if config.get("position_buckets", -1) < 4:
        raise Unsupported("position_buckets", config.get("position_buckets"))
    farthest = config.get("max_relative_positions", -1)
    return bert.options(config) | {
        "epsilon": config.get("layer_norm_eps", 1e-7),
        "pooler_activation": config.get("pooler_hidden_act", "gelu"),
        "buckets": config["position_buckets"],
        "farthest": farthest if farthest > 0 else config["max_position_embeddings"],
    }


def _configure(tokenizer: "tokenizers.Tokenizer", settings: Config) -> None:
    from tokenizers import Regex, normalizers, pre_tokenizers

    lowering = [normalizers.Lowercase()] if settings.get("do_lower_case") else []
    maps, strip = character_maps(tokenizer), normalizers.Strip(left=False, right=True)
    if maps:
        cleaning = [*maps, strip, normalizers.Replace(Regex(" {2,}"), " ")]
    else:
        cleaning = [normalizers.Replace(Regex(r"\s{2,}|[\n\r\t]"), " "), normalizers.NFC(), strip]
    tokenizer.normalizer = normalizers.Sequence([*lowering, *cleaning])
    splitting = [pre_tokenizers.Punctuation()] if settings.get("split_by_punct") else []
    scheme = "always" if settings.get("add_prefix_space", True) else "first"
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*splitting, pre_tokenizers.Metaspace(prepend_scheme=scheme)])


FAMILIES["deberta-v2"] = Family(
    "deberta", _options, _SUPPORTED, _RENAMES, lambda tensors, config: None, "debertav2", new_head=MEAN_POOLING
)
TOKENIZER_CLASSES["debertav2"] = TokenizerClass(bert.SPECIAL_TOKENS, _configure, bert.TEMPLATES, list)
