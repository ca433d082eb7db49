"""The reader of the models that sentjax trains: a tokenizer and a vocabulary of terms."""

import dataclasses
import logging
from collections.abc import Sequence
from typing import Self

from sentjax.errors import UserError
from sentjax.text import boundaries
from sentjax.text.boundaries import Scored
from sentjax.text.corpus import tokenize
from sentjax.text.interface import Reader, SavedReader, TextSettings, register_reader
from sentjax.text.reading import RESERVED_IDS, UNKNOWN_ID, Reading, Status
from sentjax.text.stop_words import stop_words
from sentjax.text.tokenizer import Form, Tokenizer
from sentjax.text.tokens import Kind
from sentjax.types import Arrays

log = logging.getLogger(__name__)


@register_reader("nltk")
@register_reader("jieba")
@register_reader("treebank")
class WordReader(Reader):
    """The terms of `vocabulary` have the ids from 2 on."""

    reads = tuple(TextSettings.defaults())

    def __init__(self, tokenizer: Tokenizer, vocabulary: Sequence[str]) -> None:
        self.tokenizer = tokenizer
        self.vocabulary = vocabulary
        self.vocab_size = len(vocabulary) + RESERVED_IDS
        self._id_of = {term: id_ for id_, term in enumerate(vocabulary, RESERVED_IDS)}
        self._descriptions = boundaries.Descriptions(self._describe)

    def __reduce__(self) -> tuple[type[Self], tuple[Tokenizer, Sequence[str]]]:
        return type(self), (self.tokenizer, self.vocabulary)  # Without the cache, which may be large.

    @classmethod
    def fit(cls, texts: Sequence[str], settings: TextSettings) -> Self:
        tokenizer = Tokenizer(
            kind=settings.tokenizer,
            stop_words=stop_words(settings.stop_words, settings.keep_negations),
            stem=settings.stem,
            pos_tags=settings.pos_tags,
            characters=settings.characters,
            emoji=settings.emoji,
            punctuation=settings.punctuation,
            symbols=settings.emoji,
            names=settings.punctuation,
            parsed_marks=settings.punctuation and settings.tokenizer == "treebank",
        )
        vocabulary = tokenize(tokenizer, texts).vocabulary(settings.vocab_size, settings.min_count)
        if not vocabulary:
            raise UserError(f"No word occurs {settings.min_count} times or more in training; check --text_column.")
        log.info("Reading with %s, and a vocabulary of %d terms.", tokenizer.kind, len(vocabulary))
        return cls(tokenizer, vocabulary)

    def save(self) -> SavedReader:
        settings = dataclasses.asdict(self.tokenizer) | {"stop_words": list(self.tokenizer.stop_words)}
        return SavedReader(settings, list(self.vocabulary))

    @classmethod
    def restore(cls, saved: SavedReader) -> Self:
        return cls(Tokenizer(**saved.settings), saved.vocabulary)

    def read(self, text: str, punctuation: bool = False) -> Reading:
        layout = boundaries.lay_out(self._descriptions.of(self.tokenizer.cut(text)), punctuation)
        note = boundaries.caveat(text, self.tokenizer.kana_runs)
        return Reading(text, layout.spans, layout.slots, layout.status, layout.ids, note, layout.unscored)

    def encode(self, texts: Sequence[str], inputs: Sequence[str] = (), max_length: int | None = None) -> Arrays:
        """Ids alone come from the cached corpus. Further inputs need each text's reading."""
        if inputs:
            return super().encode(texts, inputs, max_length)
        return {"ids": [ids[:max_length] for ids in tokenize(self.tokenizer, texts).encode(self.vocabulary)]}

    def whole_words(self) -> dict[int, str]:
        untagged = {id_: term.partition("/")[0] for term, id_ in self._id_of.items()}
        return {id_: word for id_, word in untagged.items() if word.isalpha()}

    def _describe(self, form: Form) -> bytes:
        token = self.tokenizer.token(form)
        ids = [self._id_of.get(term, UNKNOWN_ID) for term in token.terms]
        if ids:
            status = Status.KNOWN if max(ids) > UNKNOWN_ID else Status.UNKNOWN
            scored = boundaries.when_scored(token)
        else:
            # A stop word is shown as dropped. Anything else that the model does not read is no word at all.
            status = Status.DROPPED
            scored = Scored.BY_DEFAULT if token.kind in (Kind.WORD, Kind.CHINESE) else Scored.NEVER
        return boundaries.describe(token, ids, status, scored)
