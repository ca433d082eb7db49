"""RoBERTa: BERT with byte-level pieces, and with positions that are counted from the padding token's id."""

from typing import TYPE_CHECKING

from sentjax.pretrained.families import bert
from sentjax.pretrained.family import FAMILIES, TOKENIZER_CLASSES, Config, Family, Rename, Tensors, TokenizerClass
from sentjax.types import Json

if TYPE_CHECKING:
    import tokenizers

_RENAMES = (
    Rename(r"^roberta\.", ""),
    *bert.LAYERS,
    Rename(r"^classifier\.dense", "head_pooler"),
    Rename(r"^classifier\.out_proj", "head"),
    *bert.LEAVES,
)


def _options(config: Config) -> dict[str, Json]:
    pad_id = config.get("pad_token_id", 1)
    return bert.options(config) | {"context": config["max_position_embeddings"] - pad_id - 1, "unplaced_id": pad_id}


def _adjust(tensors: Tensors, config: Config) -> None:
    bert.add_token_type(tensors)
    tensors["positions"] = tensors["positions"][config.get("pad_token_id", 1) :]
    if "head_pooler.kernel" in tensors:  # A classifier has its own, though its file may hold the base model's too.
        for part in ("kernel", "bias"):
            tensors[f"pooler.{part}"] = tensors[f"head_pooler.{part}"]


def _configure(tokenizer: "tokenizers.Tokenizer", settings: Config) -> None:
    from tokenizers import normalizers, pre_tokenizers

    tokenizer.normalizer = normalizers.Sequence([])
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=settings.get("add_prefix_space", False))


FAMILIES["roberta"] = Family("bert", _options, bert.SUPPORTED, _RENAMES, _adjust)
TOKENIZER_CLASSES["roberta"] = TokenizerClass(
    {"cls": "<s>", "sep": "</s>", "mask": "<mask>", "unk": "<unk>", "pad": "<pad>"}, _configure
)
