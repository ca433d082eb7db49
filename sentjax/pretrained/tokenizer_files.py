"""Builds a pretrained model's tokenizer from its files, as transformers would."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sentjax.errors import UserError
from sentjax.pretrained.family import TOKENIZER_CLASSES, Config
from sentjax.pretrained.hub import read_settings
from sentjax.types import Json

if TYPE_CHECKING:
    import tokenizers

FILES = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("vocab.txt", "vocab.json", "merges.txt"),
)
_TOKEN_FLAGS = ("single_word", "lstrip", "rstrip", "normalized")


class TokenizerFiles(NamedTuple):
    """The tokenizer as JSON, and the ids of the tokens that have a role: "cls", "mask" and so on."""

    tokenizer: str
    special_ids: dict[str, int]


def _pieces(name: str, folder: Path, unknown: str) -> "tokenizers.Tokenizer":
    """The tokenizer as saved, or else a bare one over the vocabulary's files."""
    from tokenizers import Tokenizer, models

    if (folder / "tokenizer.json").exists():
        return Tokenizer.from_file(str(folder / "tokenizer.json"))
    if (folder / "vocab.txt").exists():
        return Tokenizer(models.WordPiece.from_file(str(folder / "vocab.txt"), unk_token=unknown))
    if (folder / "vocab.json").exists():
        return Tokenizer(models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt")))
    raise UserError(f"{name} has no tokenizer.json, vocab.txt or vocab.json; save its tokenizer beside it.")


def _record(token: Json) -> dict[str, Json]:
    """A token is saved as its spelling, or as a record of that and its flags."""
    return token if isinstance(token, dict) else {"content": token}


def _added_tokens(tokenizer: "tokenizers.Tokenizer", folder: Path, settings: Config) -> list[dict[str, Json]]:
    """The tokens that stay whole in a text, in the order of their ids."""
    extra = settings.get("extra_special_tokens") or settings.get("additional_special_tokens") or []
    special = [_record(token) for token in (extra.values() if isinstance(extra, dict) else extra)]
    names = {token["content"] for token in special}
    by_id: dict[int, dict[str, Json]] = {
        id_: {"content": content, "normalized": content not in names}
        for content, id_ in read_settings(folder / "added_tokens.json").items()
    }
    for id_, token in tokenizer.get_added_tokens_decoder().items():
        by_id[id_] = {"content": token.content} | {flag: getattr(token, flag) for flag in _TOKEN_FLAGS}
    by_id |= {int(id_): token for id_, token in settings.get("added_tokens_decoder", {}).items()}
    numbered = [by_id[id_] for id_ in sorted(by_id)]
    known = {token["content"] for token in numbered}
    return numbered + [{"normalized": False} | token for token in special if token["content"] not in known]


def _keep_whole(tokenizer: "tokenizers.Tokenizer", tokens: list[dict[str, Json]], roles: set[str]) -> None:
    """Only a token with a role counts as special, and so is read as plain text. An "@USER" stays one piece."""
    from tokenizers import AddedToken

    for token in tokens:
        flags = {flag: token[flag] for flag in _TOKEN_FLAGS if flag in token}
        tokenizer.add_tokens([AddedToken(token["content"], special=token["content"] in roles, **flags)])


def read_tokenizer(name: str, folder: Path, config: Config) -> TokenizerFiles:
    """The settings in tokenizer_config.json take precedence over tokenizer.json."""
    import tokenizers

    settings = read_settings(folder / "special_tokens_map.json") | read_settings(folder / "tokenizer_config.json")
    class_name = settings.get("tokenizer_class") or config.get("tokenizer_class") or config["model_type"]
    known_class = TOKENIZER_CLASSES.get(re.sub("Tokenizer(Fast)?$", "", class_name).lower())
    if not known_class and not (folder / "tokenizer.json").exists():
        raise UserError(f"{name} needs the code of {class_name}, which sentjax lacks; use one with a tokenizer.json.")
    defaults = (known_class or TOKENIZER_CLASSES[config["model_type"]]).special_tokens
    spellings = {role: _record(settings.get(f"{role}_token") or given)["content"] for role, given in defaults.items()}
    try:
        tokenizer = _pieces(name, folder, spellings["unk"])
        added = _added_tokens(tokenizer, folder, settings)
        if known_class:
            tokenizer = tokenizers.Tokenizer(tokenizer.model)
            known_class.configure(tokenizer, settings)
        _keep_whole(tokenizer, added, set(spellings.values()))
    except UserError:
        raise
    except Exception as error:  # tokenizers raises nothing narrower.
        raise UserError(f"The tokenizer of {name} is damaged; save or download the model again.") from error

    special_ids = {role: tokenizer.token_to_id(spelling) for role, spelling in spellings.items()}
    for role, id_ in special_ids.items():
        if id_ is None:
            raise UserError(f"The tokenizer of {name} has no {role} token; name it in tokenizer_config.json.")
    if tokenizer.get_vocab_size() > config["vocab_size"]:
        raise UserError(f"The tokenizer of {name} has more pieces than the model; save the model's own beside it.")
    return TokenizerFiles(tokenizer.to_str(), special_ids)
