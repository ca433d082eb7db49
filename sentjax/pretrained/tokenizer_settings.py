"""What the JSON files beside a tokenizer say of it, with the precedence that transformers gives them."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self

from sentjax.pretrained.family import Config
from sentjax.pretrained.hub import read_settings
from sentjax.types import Json

if TYPE_CHECKING:
    import tokenizers

FILES = ("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "chat_template.jinja")
ROLES = ("bos", "eos", "unk", "sep", "pad", "cls", "mask")
FLAGS = ("single_word", "lstrip", "rstrip", "normalized")

# A token's spelling under "content", and any of its `FLAGS`.
Token = dict[str, Json]


def _token(saved: Json) -> Token:
    """A special token is saved as a record, or as its spelling alone."""
    return {"normalized": False} | (saved if isinstance(saved, dict) else {"content": saved})


def _extra(settings: Config) -> list[Token]:
    """The special tokens that have no role, under the name of transformers 5 or else that of earlier versions."""
    listed = settings.get("extra_special_tokens") or settings.get("additional_special_tokens") or []
    return [_token(saved) for saved in (listed.values() if isinstance(listed, dict) else listed)]


def _chat_template(folder: Path, settings: Config) -> str | None:
    if (folder / "chat_template.jinja").exists():
        return (folder / "chat_template.jinja").read_text("utf-8")
    saved = settings.get("chat_template")
    if isinstance(saved, list):
        return {named["name"]: named["template"] for named in saved}.get("default")
    return saved


@dataclasses.dataclass(frozen=True)
class TokenizerSettings:
    """`values` are those of tokenizer_config.json, such as `do_lower_case`.

    If that file numbers the added tokens, they are in `numbered`, and the older files' lists are not read.
    """

    folder: Path
    values: Config
    extra: list[Token]
    numbered: dict[int, Token] | None
    chat_template: str | None

    @classmethod
    def read(cls, folder: Path) -> Self:
        values = read_settings(folder / "tokenizer_config.json")
        extra, chat_template = _extra(values), _chat_template(folder, values)
        if "added_tokens_decoder" in values:
            numbered = {int(id_): token for id_, token in values["added_tokens_decoder"].items()}
            return cls(folder, values, extra, numbered, chat_template)
        older = read_settings(folder / "special_tokens_map.json")
        if "additional_special_tokens" in values or isinstance(values.get("extra_special_tokens"), list):
            older.pop("additional_special_tokens", None)
        return cls(folder, values | older, extra + _extra(older), None, chat_template)

    def roles(self, defaults: Mapping[str, str]) -> dict[str, Token]:
        saved = {role: self.values.get(f"{role}_token", defaults.get(role)) for role in ROLES}
        return {role: _token(token) for role, token in saved.items() if token}

    def whole_tokens(self, saved: "tokenizers.Tokenizer", roles: Mapping[str, Token]) -> list[Token]:
        """The tokens that stay whole in a text. Those that are not among the pieces get the next ids, in this order."""
        named = [
            _token(value)
            for key, value in self.values.items()
            if key.endswith("_token") and isinstance(value, str) and key.removesuffix("_token") not in ROLES
        ]
        special = [*roles.values(), *named, *self.extra]
        numbered = self.numbered
        if numbered is None:
            spellings = {token["content"] for token in special}
            numbered = {
                id_: {"content": spelling, "normalized": spelling not in spellings}
                for spelling, id_ in read_settings(self.folder / "added_tokens.json").items()
            }
            numbered |= added_tokens(saved)
        by_spelling: dict[str, Token] = {}
        for token in [*(numbered[id_] for id_ in sorted(numbered)), *special]:
            by_spelling.setdefault(token["content"], token)
        return list(by_spelling.values())


def added_tokens(tokenizer: "tokenizers.Tokenizer") -> dict[int, Token]:
    """In the order of their ids."""
    return {
        id_: {"content": token.content} | {flag: getattr(token, flag) for flag in FLAGS}
        for id_, token in sorted(tokenizer.get_added_tokens_decoder().items())
    }
