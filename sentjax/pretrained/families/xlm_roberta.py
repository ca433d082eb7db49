"""XLM-RoBERTa: RoBERTa with SentencePiece's pieces."""

from typing import TYPE_CHECKING

from sentjax.pretrained.families import roberta
from sentjax.pretrained.family import FAMILIES, TOKENIZER_CLASSES, Config, ScoredPieces, Templates, TokenizerClass
from sentjax.pretrained.vocabularies import character_maps

if TYPE_CHECKING:
    import tokenizers


def _configure(tokenizer: "tokenizers.Tokenizer", settings: Config) -> None:
    from tokenizers import normalizers, pre_tokenizers

    scheme = "always" if settings.get("add_prefix_space", True) else "never"
    tokenizer.normalizer = normalizers.Sequence(character_maps(tokenizer))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace(prepend_scheme=scheme)]
    )


def _from_sentencepiece(pieces: ScoredPieces) -> ScoredPieces:
    return [("<s>", 0.0), ("<pad>", 0.0), ("</s>", 0.0), ("<unk>", 0.0), *pieces[3:], ("<mask>", 0.0)]


FAMILIES["xlm-roberta"] = FAMILIES["roberta"]._replace(tokenizer="xlmroberta")
TOKENIZER_CLASSES["xlmroberta"] = TokenizerClass(
    roberta.SPECIAL_TOKENS, _configure, Templates("bos $A eos", "bos $A eos eos $B eos"), _from_sentencepiece
)
