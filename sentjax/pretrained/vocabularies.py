"""Reads a tokenizer's pieces from tokenizer.json, or from the older files that stand in for it."""

import base64
import json
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from sentjax.pretrained.family import AS_SAVED, TokenizerClass

if TYPE_CHECKING:
    import tokenizers

_SENTENCEPIECE = ("sentencepiece.bpe.model", "spm.model")
OLDER_FILES = ("vocab.txt", "vocab.json", "merges.txt", *_SENTENCEPIECE)


def _from_sentencepiece(path: Path, kind: TokenizerClass, unknown: str) -> "tokenizers.Tokenizer":
    from sentencepiece import sentencepiece_model_pb2
    from tokenizers import Tokenizer, models, normalizers

    assert kind.from_sentencepiece
    saved = sentencepiece_model_pb2.ModelProto.FromString(path.read_bytes())  # type: ignore[attr-defined]
    pieces = kind.from_sentencepiece([(piece.piece, piece.score) for piece in saved.pieces])
    tokenizer = Tokenizer(models.Unigram(pieces, [spelling for spelling, _ in pieces].index(unknown)))
    if saved.normalizer_spec.precompiled_charsmap:
        tokenizer.normalizer = normalizers.Precompiled(saved.normalizer_spec.precompiled_charsmap)
    return tokenizer


def read_vocabulary(folder: Path, kind: TokenizerClass, unknown: str) -> "tokenizers.Tokenizer | None":
    """The tokenizer as saved, or else a bare one over the older files, or None if there are none that `kind` reads."""
    from tokenizers import Tokenizer, models

    if (folder / "tokenizer.json").exists():
        return Tokenizer.from_file(str(folder / "tokenizer.json"))
    if kind is AS_SAVED:
        return None
    if kind.from_sentencepiece:
        paths = [folder / name for name in _SENTENCEPIECE if (folder / name).exists()]
        return _from_sentencepiece(paths[0], kind, unknown) if paths else None
    if (folder / "vocab.txt").exists():
        return Tokenizer(models.WordPiece.from_file(str(folder / "vocab.txt"), unk_token=unknown))
    if (folder / "vocab.json").exists():
        return Tokenizer(models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt")))
    return None


def character_maps(tokenizer: "tokenizers.Tokenizer") -> list["tokenizers.normalizers.Normalizer"]:
    """SentencePiece's own normalizer, if it is among the tokenizer's."""
    from tokenizers import normalizers

    saved = json.loads(tokenizer.normalizer.__getstate__()) if tokenizer.normalizer else {}
    maps = [step.get("precompiled_charsmap") for step in saved.get("normalizers", [saved])]
    return [normalizers.Precompiled(base64.b64decode(encoded)) for encoded in maps if encoded]


def reads_bytes(tokenizer: "tokenizers.Tokenizer") -> bool:
    return "ByteLevel" in repr(tokenizer.pre_tokenizer)


def keep_from_spelling(tokenizer: "tokenizers.Tokenizer", spellings: Collection[str]) -> None:
    """SentencePiece has its special tokens among its pieces. This cuts them up in a text, so that they stay text."""
    from tokenizers import Regex, models, pre_tokenizers

    if isinstance(tokenizer.model, models.Unigram) and spellings:
        firsts = "|".join(f"{re.escape(spelling[0])}(?={re.escape(spelling[1:])})" for spelling in sorted(spellings))
        steps = [tokenizer.pre_tokenizer] if tokenizer.pre_tokenizer else []
        cut = pre_tokenizers.Split(Regex(firsts), "merged_with_previous")
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*steps, cut])
