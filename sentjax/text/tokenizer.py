"""Decides which of a text's tokens a model reads, and as which terms."""

import dataclasses
import functools
import html
import unicodedata
from collections.abc import Callable, Sequence
from typing import NamedTuple

import regex

from sentjax.errors import UserError, check_choice
from sentjax.text import chinese
from sentjax.text.parses import Parsed
from sentjax.text.tokens import MARK, Grammar, Kind, grammar

KINDS = ("nltk", "jieba", "treebank")

_HAN = regex.compile(r"\p{Han}")
_MARK = regex.compile(MARK)
_CLITIC = regex.compile(r"(?<=\w)(?=(?:n't|'s|'m|'d|'re|'ve|'ll)$)")
_INVISIBLE = regex.compile(r"\p{Word_Break=Format}")  # Such as a soft hyphen.
# A nose, and the repeats of a mouth, so that :-))) is the same term as :)
_FLOURISH = regex.compile(r"(?<=[:;=']) - (?=.) | (?<=([()\[\]d3])) \1+ $", regex.VERBOSE)
_APOSTROPHES = str.maketrans("’`´", "'''")
_APOSTROPHES_IN_WORDS = str.maketrans("‘＇ʼ", "'''")


class Presplit(NamedTuple):
    """A token that a treebank or jieba's tagger chose, with any spaces before it, and its part of speech if known."""

    text: str
    tag: str = ""


# A token as it stands in a text, with the white space before it. Equal forms are read alike, so they can be cached.
Form = str | Presplit


class Token(NamedTuple):
    """`width` counts the characters of `text` and of the white space before it. `terms` are what the model sees."""

    kind: Kind
    text: str
    width: int
    terms: list[str]


@functools.cache
def _stemmer() -> Callable[[str], str]:
    from nltk.stem import PorterStemmer

    return PorterStemmer().stem


def _normalize(text: str) -> str:
    if text.isascii() and text.isalnum():
        return text.lower()
    plain = html.unescape(text).translate(_APOSTROPHES)
    return unicodedata.normalize("NFKC", plain).lower().replace("\ufe0f", "")


def has_chinese(text: str) -> bool:
    return not text.isascii() and _HAN.search(text) is not None


@dataclasses.dataclass(frozen=True)
class Tokenizer:
    """Settings that fix what a model reads. It never reads markup or links.

    Attributes:
        kind: "jieba" makes a term of each Chinese word, and the others of each of its characters. "treebank" follows
            the conventions of SST.
        characters: "jieba" too makes a term of each character.
        emoji: The model reads emoji.
        punctuation: The model reads each mark.
        symbols: The model reads symbols such as ★, and an emoticon as one term and not as its marks and letters.
        names: The model reads @names.
        kana_runs: A run of kana is one word, as in the vocabularies of format-1 runs.
        parsed_marks: The model reads the marks that a treebank has made tokens of.
    """

    kind: str = "nltk"
    stop_words: tuple[str, ...] = ()
    stem: bool = False
    pos_tags: bool = False
    characters: bool = False
    emoji: bool = True
    punctuation: bool = False
    symbols: bool = True
    names: bool = False
    kana_runs: bool = False
    parsed_marks: bool = False

    def __post_init__(self) -> None:
        check_choice("tokenizer", self.kind, KINDS)
        if self.pos_tags and (self.kind != "jieba" or self.characters):
            raise UserError("Part-of-speech tags need the jieba tokenizer, with `characters` off.")
        object.__setattr__(self, "stop_words", tuple(self.stop_words))

    @property
    def needs_chinese_words(self) -> bool:
        """Whether the terms depend on where Chinese words end. If not, a corpus can be encoded without jieba."""
        return self.kind == "jieba" and (not self.characters or bool(self.stop_words))

    def cut(self, text: str, chinese_words: bool = True) -> Sequence[Form]:
        """The forms of the text's tokens, in order. Without `chinese_words`, a run of Chinese stays one form."""
        if self.kind == "treebank" and isinstance(text, Parsed):
            return [Presplit(token) for token in regex.findall(" *+[^ ]+", text)]
        forms = self._grammar().cut(text)
        if chinese_words and has_chinese(text):
            return [word for form in forms for word in self._chinese_words(form)]
        return forms

    def token(self, form: Form) -> Token:
        if isinstance(form, str):
            kind, text = self._grammar().identify(form)
            return Token(kind, text, len(form), self._terms(kind, text))
        text = form.text.lstrip() or form.text
        if form.tag or any(map(str.isalnum, text)):
            return Token(Kind.WORD, text, len(form.text), self._terms_of_piece(text, form.tag))
        return Token(Kind.MARK, text, len(form.text), _MARK.findall(text) if self.parsed_marks else [])

    def _grammar(self, whole: bool = True) -> Grammar:
        return grammar(self.kind == "treebank", self.kana_runs, whole)

    def _chinese_words(self, form: str) -> Sequence[Form]:
        run = form.lstrip()
        if not _HAN.match(run):
            return [form]
        space = form.removesuffix(run)
        if self.pos_tags:
            first, *rest = [Presplit(word, tag) for word, tag in chinese.tagged_words(run)]
            return [Presplit(space + first.text, first.tag), *rest]
        words = chinese.words(run)
        return [space + words[0], *words[1:]]

    def _terms(self, kind: Kind, text: str) -> list[str]:
        if kind is Kind.WORD and text.isascii() and text.isalnum():
            return self._terms_of_piece(text)  # Most words have no parts to look for.
        return [term for piece in self._pieces(kind, text) for term in self._terms_of_piece(piece)]

    def _pieces(self, kind: Kind, text: str) -> list[str]:
        """What the model reads of a token, as it is spelt."""
        match kind:
            case Kind.WORD:
                return self._parts(_INVISIBLE.sub("", text).translate(_APOSTROPHES_IN_WORDS))
            case Kind.CHINESE:
                return [text] if self.kind == "jieba" else list(text)
            case Kind.EMOTICON if self.symbols:
                return [_FLOURISH.sub("", _normalize(text))]
            case Kind.EMOTICON:
                return self._parts(text)
            case Kind.EMOJI if self.emoji:
                return [text]
            case Kind.SYMBOL if self.symbols:
                return [text]
            case Kind.NAME if self.names:
                return [text]
            case Kind.MARK | Kind.EMOJI if self.punctuation:
                return _MARK.findall(text)  # A few emoji, such as ‼, are also marks.
        return []

    def _parts(self, text: str) -> list[str]:
        """What the model reads of the letters and marks in a token such as "3.50" or ":D"."""
        parts = self._grammar(whole=False)
        pieces = []
        for kind, part in map(parts.identify, parts.cut(text)):
            pieces += [part] if kind is Kind.WORD else self._pieces(kind, part)
        return pieces

    def _terms_of_piece(self, piece: str, tag: str = "") -> list[str]:
        """Usually one term, and none for a stop word."""
        word = _normalize(piece)
        if word in self.stop_words:
            return []
        if self.characters and _HAN.match(word):
            return list(word)
        if tag:
            word = f"{word}/{tag}"
        terms = _CLITIC.split(word) if self.kind == "treebank" else [word]
        return list(map(_stemmer(), terms)) if self.stem else terms


def detect_kind(texts: Sequence[str]) -> str:
    """The tokenizer for a corpus: "treebank" if it is parsed, "jieba" if a fifth of its letters are Chinese."""
    if texts and isinstance(texts[0], Parsed):
        return "treebank"
    step = max(1, len(texts) // 500)
    sample = "".join(text[:500] for text in texts[::step])
    letters = sum(map(str.isalpha, sample))
    return "jieba" if len(_HAN.findall(sample)) > letters / 5 else "nltk"
