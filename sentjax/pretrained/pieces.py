"""A pretrained model's own tokenizer, and the way from its pieces to the user's words."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sentjax.errors import UserError
from sentjax.pretrained.hub import read_settings, require_extra
from sentjax.text import Reading, Status, find_words

FILES = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.txt", "vocab.json", "merges.txt"),
)
TOKENIZER = {"kind": "pretrained"}  # What a run records in place of the settings of a `Tokenizer`.
_SPELLINGS = {"cls": "<s>", "sep": "</s>", "mask": "<mask>", "unk": "<unk>", "pad": "<pad>"}  # RoBERTa's.
_SURROGATE = re.compile("[\ud800-\udfff]")


def _from_vocabulary(name: str, folder: Path, settings: Mapping[str, Any]) -> Any:
    """The tokenizer of a model that was saved without tokenizer.json."""
    from tokenizers import BertWordPieceTokenizer, ByteLevelBPETokenizer

    kind = settings.get("tokenizer_class") or "BertTokenizer"
    if not re.fullmatch("(Bert|DistilBert|Roberta)Tokenizer(Fast)?", kind):
        raise UserError(f"{name} needs the code of {kind}, which sentjax lacks; use a model with a tokenizer.json.")
    tokenizer: Any
    if (folder / "vocab.txt").exists():
        tokenizer = BertWordPieceTokenizer(
            str(folder / "vocab.txt"),
            lowercase=settings.get("do_lower_case", True),
            strip_accents=settings.get("strip_accents"),
            handle_chinese_chars=settings.get("tokenize_chinese_chars", True),
        )
    elif (folder / "vocab.json").exists():
        files = str(folder / "vocab.json"), str(folder / "merges.txt")
        tokenizer = ByteLevelBPETokenizer(*files, settings.get("add_prefix_space", False), trim_offsets=True)
    else:
        raise UserError(f"{name} has no tokenizer.json, vocab.txt or vocab.json; save its tokenizer beside it.")
    added = read_settings(folder / "added_tokens.json")
    tokenizer.add_tokens(sorted(added, key=added.__getitem__))
    return tokenizer


def read_tokenizer(name: str, folder: Path, config: Mapping[str, Any]) -> tuple[str, dict[str, int]]:
    """The tokenizer as JSON, and the ids of its special tokens: `cls_id`, `mask_id` and so on."""
    import tokenizers

    settings = {"tokenizer_class": config.get("tokenizer_class")} | read_settings(folder / "special_tokens_map.json")
    settings |= read_settings(folder / "tokenizer_config.json")
    whole = folder / "tokenizer.json"
    try:
        tokenizer = (
            tokenizers.Tokenizer.from_file(str(whole)) if whole.exists() else _from_vocabulary(name, folder, settings)
        )
    except UserError:
        raise
    except Exception as error:  # tokenizers raises nothing narrower.
        raise UserError(f"The tokenizer of {name} is damaged; save or download the model again.") from error
    ids = {}
    for role, spelling in _SPELLINGS.items():
        given = settings.get(f"{role}_token")
        spellings = [given["content"] if isinstance(given, dict) else given, f"[{role.upper()}]", spelling]
        if not (found := [id_ for id_ in map(tokenizer.token_to_id, filter(None, spellings)) if id_ is not None]):
            raise UserError(f"The tokenizer of {name} has no {role} token; name it in tokenizer_config.json.")
        ids[f"{role}_id"] = found[0]
    if tokenizer.get_vocab_size() > config["vocab_size"]:
        raise UserError(f"The tokenizer of {name} has more pieces than the model; save the model's own beside it.")
    return tokenizer.to_str(), ids


class PieceReader:
    """Reads a text as the pieces of a tokenizer, given as JSON. With a `limit`, later pieces are left unread."""

    def __init__(self, tokenizer: str, unk_id: int, limit: int | None = None) -> None:
        require_extra()
        import tokenizers

        self.tokenizer, self.unk_id, self.limit = tokenizers.Tokenizer.from_str(tokenizer), unk_id, limit
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()
        self.tokenizer.encode_special_tokens = True  # A "[SEP]" or an "<s>" in a user's text is only text.

    def pieces(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """The ids [L], with no special tokens, and the characters [L, 2] of each."""
        encoding = self.tokenizer.encode(_SURROGATE.sub("\ufffd", text), add_special_tokens=False)
        return np.array(encoding.ids, np.int32), np.array(encoding.offsets, np.int32).reshape(-1, 2)

    def read(self, text: str) -> Reading:
        """A word's slots are those of the pieces that overlap it. Punctuation is read, and belongs to no word."""
        ids, offsets_L2 = self.pieces(text)
        spans_W2 = find_words(text).spans
        first_W = np.searchsorted(offsets_L2[:, 1], spans_W2[:, 0], side="right")
        last_W = np.searchsorted(offsets_L2[:, 0], spans_W2[:, 1])
        known = np.append(0, np.cumsum(ids != self.unk_id))
        ids = ids[: self.limit]
        cases = [first_W >= last_W, first_W >= len(ids), known[first_W] == known[last_W]]
        status = np.select(cases, [Status.DROPPED, Status.UNREAD, Status.UNKNOWN], Status.KNOWN)
        slots_W2 = np.minimum(np.stack([first_W, last_W], axis=1), len(ids))
        return Reading(text, spans_W2, slots_W2, status.astype(np.int8), ids)
