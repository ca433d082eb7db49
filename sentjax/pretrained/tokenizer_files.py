"""Builds a pretrained model's tokenizer from its files, as transformers would."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from sentjax.errors import UserError
from sentjax.pretrained import tokenizer_settings, vocabularies
from sentjax.pretrained.family import AS_SAVED, TOKENIZER_CLASSES, Config, Family, TokenizerClass
from sentjax.pretrained.hub import Files
from sentjax.pretrained.reader import PairFrame
from sentjax.pretrained.tokenizer_settings import FLAGS, Token, TokenizerSettings

if TYPE_CHECKING:
    import tokenizers


class TokenizerFiles(NamedTuple):
    """A tokenizer as JSON, which adds no special tokens itself. `before` and `after` are those that go around a text.

    `spellings` and `special_ids` are by role: "cls", "mask" and so on.
    """

    tokenizer: str
    spellings: dict[str, str]
    special_ids: dict[str, int]
    before: list[int]
    after: list[int]
    pair: PairFrame
    chat_template: str | None


def _class_name(family: Family, config: Config, settings: TokenizerSettings) -> str:
    named = settings.values.get("tokenizer_class") or config.get("tokenizer_class")
    return named if named and not family.ignores_named_tokenizer else family.tokenizer


def _with_whole(
    saved: "tokenizers.Tokenizer", tokens: Sequence[Token], as_text: Collection[str], vocab_size: int
) -> "tokenizers.Tokenizer":
    """The tokenizer with these added tokens in place of its own. Those `as_text` are marked as special.

    A token that was added without making room for it in the model is left out.
    """
    from tokenizers import AddedToken, Tokenizer

    tokenizer = Tokenizer(saved.model)
    tokenizer.normalizer, tokenizer.pre_tokenizer = saved.normalizer, saved.pre_tokenizer
    room, kept = vocab_size - tokenizer.get_vocab_size(), []
    for token in tokens:
        is_new = tokenizer.token_to_id(token["content"]) is None
        if is_new:
            room -= 1
        if room >= 0 or not is_new:
            flags = {"normalized": not token.get("special")} | {flag: token[flag] for flag in FLAGS if flag in token}
            kept.append(AddedToken(token["content"], special=token["content"] in as_text, **flags))
    tokenizer.add_tokens(kept)
    return tokenizer


def _framer(
    saved: "tokenizers.Tokenizer", kind: TokenizerClass, settings: TokenizerSettings, special_ids: Mapping[str, int]
) -> "tokenizers.processors.PostProcessor":
    """What puts the special tokens around a text."""
    from tokenizers.processors import TemplateProcessing

    if kind.templates:
        return TemplateProcessing(*kind.templates, special_tokens=list(special_ids.items()))
    if saved.post_processor:
        return saved.post_processor
    asked = {} if (settings.folder / "tokenizer.json").exists() else settings.values
    bos, eos = (role if asked.get(f"add_{role}_token") and role in special_ids else "" for role in ("bos", "eos"))
    single, second = f"{bos} $A {eos}".split(), f"{bos} $B {eos}".split()
    return TemplateProcessing(single, [*single, *second], list(special_ids.items()))


def _around_texts(framed: "tokenizers.Encoding") -> list[list[int]]:
    """The special ids before, between and after texts of one piece each."""
    runs: list[list[int]] = [[]]
    for id_, is_special in zip(framed.ids, framed.special_tokens_mask):
        if is_special:
            runs[-1].append(id_)
        else:
            runs.append([])
    return runs


def _pair_frame(framed: "tokenizers.Encoding", gives_types: bool) -> PairFrame:
    before, between, after = _around_texts(framed)
    has_types = gives_types and 1 in framed.type_ids
    typed = framed.type_ids.index(1) - len(before) - 1 if has_types else None
    return PairFrame(before=before, between=between, after=after, typed=typed)


def _build(name: str, folder: Path, family: Family, config: Config) -> TokenizerFiles:
    from tokenizers import Tokenizer, models

    settings = TokenizerSettings.read(folder)
    class_name = _class_name(family, config, settings)
    kind = TOKENIZER_CLASSES.get(re.sub("Tokenizer(Fast)?$", "", class_name).lower(), AS_SAVED)
    roles = settings.roles(kind.special_tokens)
    spellings = {role: token["content"] for role, token in roles.items()}
    saved = vocabularies.read_vocabulary(folder, kind, spellings.get("unk", ""))
    if saved is None:
        raise UserError(
            f"{name} has no tokenizer.json, nor other files from which sentjax can build its {class_name} tokenizer; "
            "save one beside it with transformers' AutoTokenizer, or pass a pipeline to sentjax.wrap."
        )
    if saved.get_vocab_size(with_added_tokens=False) > config["vocab_size"]:
        raise UserError(f"The tokenizer of {name} has more pieces than the model; save the model's own beside it.")

    tokens = settings.whole_tokens(saved, roles)
    if kind is AS_SAVED:
        by_spelling = {token["content"]: token for token in [*tokenizer_settings.added_tokens(saved).values(), *tokens]}
        tokens = list(by_spelling.values())
        usual = TOKENIZER_CLASSES[family.tokenizer].special_tokens
        spellings = {role: spelling for role, spelling in usual.items() if spelling in by_spelling} | spellings
    # What steers the model stays text when a user's text spells it. Any other token, such as "@USER", stays whole.
    in_chat = {token["content"] for token in tokens if token["content"] in (settings.chat_template or "")}
    as_text = {*spellings.values(), *(spelling for spelling in in_chat if spelling.strip())}
    kind.configure(saved, settings.values)
    vocabularies.keep_from_spelling(saved, as_text)
    tokenizer = _with_whole(saved, tokens, as_text, config["vocab_size"])
    found = {role: tokenizer.token_to_id(spelling) for role, spelling in spellings.items()}
    special_ids = {role: id_ for role, id_ in found.items() if id_ is not None}

    probe = Tokenizer(models.WordLevel({"text": 0}, unk_token="text"))
    probe.post_processor = _framer(saved, kind, settings, special_ids)
    before, after = _around_texts(probe.encode("text"))
    inputs = settings.values.get("model_input_names")
    pair = _pair_frame(probe.encode("text", "text"), "token_type_ids" in inputs if inputs else kind.gives_types)
    return TokenizerFiles(tokenizer.to_str(), spellings, special_ids, before, after, pair, settings.chat_template)


def read_tokenizer(files: Files, family: Family, config: Config) -> TokenizerFiles:
    """The settings in tokenizer_config.json take precedence over tokenizer.json."""
    folder = files.fetch(["tokenizer.json", *tokenizer_settings.FILES])
    if not (folder / "tokenizer.json").exists():
        files.fetch(vocabularies.OLDER_FILES)
    try:
        return _build(files.name, folder, family, config)
    except (UserError, ImportError):
        raise
    except Exception as error:  # tokenizers raises nothing narrower.
        raise UserError(f"The tokenizer of {files.name} is damaged; save or download the model again.") from error
