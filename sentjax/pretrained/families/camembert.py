"""CamemBERT: XLM-RoBERTa with its special tokens at other ids."""

from sentjax.pretrained.families import xlm_roberta  # noqa: F401  It registers what this file builds on.
from sentjax.pretrained.family import FAMILIES, TOKENIZER_CLASSES, ScoredPieces


def _from_sentencepiece(pieces: ScoredPieces) -> ScoredPieces:
    first = [("<s>NOTUSED", 0.0), ("<pad>", 0.0), ("</s>NOTUSED", 0.0), ("<unk>", 0.0), ("<unk>NOTUSED", -100.0)]
    return [*first, *pieces[1:], ("<mask>", 0.0)]


FAMILIES["camembert"] = FAMILIES["xlm-roberta"]._replace(tokenizer="camembert")
TOKENIZER_CLASSES["camembert"] = TOKENIZER_CLASSES["xlmroberta"]._replace(from_sentencepiece=_from_sentencepiece)
