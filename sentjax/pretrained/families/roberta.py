"""RoBERTa: BERT with GPT-2's pieces, and with positions that are counted from the padding token's id."""

from sentjax.pretrained.families import bert, gpt2
from sentjax.pretrained.family import (
    FAMILIES,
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

_RENAMES = (
    Rename(r"^roberta\.", ""),
    *bert.LAYERS,
    Rename(r"^classifier\.dense", "head_pooler"),
    Rename(r"^classifier\.out_proj", "head"),
    *bert.ENDS,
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


SPECIAL_TOKENS = {"bos": "<s>", "eos": "</s>", "cls": "<s>", "sep": "</s>"}
SPECIAL_TOKENS |= {"mask": "<mask>", "unk": "<unk>", "pad": "<pad>"}
FAMILIES["roberta"] = Family(
    "typed_bert", _options, bert.SUPPORTED, _RENAMES, _adjust, "roberta", new_head=MEAN_POOLING
)
TOKENIZER_CLASSES["roberta"] = TokenizerClass(
    SPECIAL_TOKENS, gpt2.configure, Templates("cls $A sep", "cls $A sep sep $B sep")
)
