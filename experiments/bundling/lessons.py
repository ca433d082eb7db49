"""Labelled texts for the bundled model: more reviews, and short texts with rare words, negation and emoticons."""

import collections
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

import sentjax
from bundling.teachers import FILMS, PRODUCTS
from sentjax import configs
from sentjax.datasets import DATASETS, Examples, Splits
from sentjax.training import train_run

_SENTENCES = 40_000
_SENTENCE_WORDS = range(2, 14)
_NEGATED_WORDS = 1500
_NEUTRAL_WORDS = 3000
_SURE = 3.0  # The log-odds from which a label of FILMS is kept.
_POLAR = 1.1  # The log-odds from which PRODUCTS takes a word to have a side,
_NEUTRAL = 0.3  # and that up to which it has none.

_SENTENCE_END = re.compile(r"(?<=[.!?]) +|<br />")
_NEGATION = re.compile(r"\b(?:not|never|no|nothing|cannot)\b|n't", re.IGNORECASE)
_CLITIC = re.compile(r" (?=n't|'(?:s|m|d|re|ve|ll)\b)")

_SUBJECTS = ("it", "this", "that", "the place", "the thing", "the service", "the product", "the food", "everything")
_FRAMES = (
    "{word}",
    "very {word}",
    "so {word}",
    "{subject} is {word}",
    "{subject} was {word}",
    "{subject} is really {word}",
    "{subject} was rather {word}",
    "I found {subject} {word}",
    "{word} and {other}",
    "{subject} is {other} and {word}",
)
_NEGATED_FRAMES = (
    "not {word}",
    "not {word} at all",
    "not very {word}",
    "not a {word} one",
    "{subject} is not {word}",
    "{subject} was not that {word}",
    "{subject} isn't {word}",
    "{subject} wasn't {word}",
    "they aren't {word}",
    "they weren't {word}",
    "{subject} is never {word}",
    "nothing {word} about {subject}",
    "no {word}",
    "I did not {word} {subject}",
    "I didn't {word} {subject}",
    "I don't {word} {subject}",
    "you won't {word} {subject}",
    "I wouldn't {word} {subject}",
    "{subject} doesn't {word}",
)
_GLAD = ":) :D ;) =) =D :] (: <3 ^_^ ^^ :P"
_GLAD += " 😀 😃 😄 😁 😊 🙂 ☺️ 😍 🥰 😘 😋 😎 🤩 🥳 😂 👍 👏 👌 🙌 💯 ❤️ 💕 💖 🎉 🔥 ✨ ⭐"
_SAD = ":( :'( >:( =( :[ ): :/ :| </3 -_- T_T >.<"
_SAD += " 😞 😔 😟 🙁 ☹️ 😢 😭 😠 😡 🤬 😤 😒 🙄 😩 😫 😖 😕 🤢 🤮 😴 👎 💔 💩"
_HANDS, _SKIN_TONES = "👍👏👌🙌👎", "🏻🏼🏽🏾🏿"
_TEXTS_AN_EMOTICON = 100
_DOUBT, _DOUBT_OF_AN_EMOTICON = 0.04, 0.12  # The shares of labels that are turned over.
_WITHOUT_APOSTROPHES = 0.25


class Lesson(NamedTuple):
    text: str
    is_positive: bool


def labelled(examples: Examples) -> Iterator[Lesson]:
    return map(Lesson, examples.texts, map(bool, examples.labels))


def phrases() -> Iterator[Lesson]:
    """SST's training phrases, with "do n't" put together again."""
    for text, is_positive in labelled(DATASETS["sst"]().load("phrases")):
        yield Lesson(_CLITIC.sub("", text), is_positive)


def guessed_reviews(imdb: Splits, workdir: Path) -> Iterator[Lesson]:
    """IMDB's unlabelled reviews, labelled by a regression on n-grams, which is more accurate than a small CNN."""
    options = {"order": 3, "bits": 24, "inverse_penalty": 300.0, "share": 0.99, "embed_dim": 1, "width": 1}
    config = configs.base("cnn_ngram", options, stages=("fit",), vocab_size=50_000, punctuation=True)
    run = train_run(configs.checked(config), workdir, splits=imdb)
    probabilities = sentjax.load(run.path).predict(imdb.unlabelled)
    return map(Lesson, imdb.unlabelled, (probabilities[:, 1] > 0.5).tolist())


def short_sentences(reviews: Sequence[Lesson], rng: np.random.Generator) -> list[Lesson]:
    """Sentences under their review's label. Up to half of them have a negation."""
    found = {
        sentence.strip(): review.is_positive
        for review in reviews
        for sentence in _SENTENCE_END.split(review.text)
        if len(sentence.split()) in _SENTENCE_WORDS
    }
    sentences = [Lesson(*pair) for pair in found.items()]
    shuffled = [sentences[number] for number in rng.permutation(len(sentences))]
    negated = [sentence for sentence in shuffled if _NEGATION.search(sentence.text)][: _SENTENCES // 2]
    plain = [sentence for sentence in shuffled if not _NEGATION.search(sentence.text)]
    return [*negated, *plain][:_SENTENCES]


def confirmed(lessons: Sequence[Lesson]) -> list[Lesson]:
    """Those of whose label the teacher is sure."""
    log_odds = FILMS.log_odds([lesson.text for lesson in lessons])
    return [lesson for lesson, odds in zip(lessons, log_odds) if (odds if lesson.is_positive else -odds) > _SURE]


def leanings(reviews: Sequence[Lesson]) -> dict[str, float]:
    """The log-odds that each word has alone, the commonest first."""
    counts = collections.Counter(word for review in reviews for word in re.findall("[a-z]+", review.text.lower()))
    whole = set(FILMS.words())
    words = [word for word, count in counts.most_common() if len(word) > 2 and (word in whole or count >= 8)]
    log_odds = PRODUCTS.log_odds(words)
    log_odds -= np.median(log_odds)  # It likes a word that says nothing.
    return dict(zip(words, log_odds.tolist()))


def polar_words(leanings: Mapping[str, float]) -> list[Lesson]:
    """The words on whose side both teachers agree."""
    return confirmed([Lesson(word, odds > 0) for word, odds in leanings.items() if abs(odds) > _POLAR])


def neutral_words(leanings: Mapping[str, float]) -> Iterator[Lesson]:
    """Common words that take no side, each under both labels, so that the model is unsure of them."""
    words = [word for word, odds in leanings.items() if abs(odds) < _NEUTRAL][:_NEUTRAL_WORDS]
    for word in words:
        for text in (word, f"the {word}"):
            yield Lesson(text, False)
            yield Lesson(text, True)


def framed(words: Sequence[Lesson], rng: np.random.Generator) -> Iterator[Lesson]:
    sides = {side: [word.text for word in words if word.is_positive == side] for side in (False, True)}
    for word, is_positive in words:
        for frame in _FRAMES:
            other = sides[is_positive][rng.integers(len(sides[is_positive]))]
            yield Lesson(frame.format(word=word, other=other, subject=rng.choice(_SUBJECTS)), is_positive)


def negated(words: Sequence[Lesson], rng: np.random.Generator) -> list[Lesson]:
    """Common words in frames that turn them, wherever the teacher agrees that they do."""
    lessons = [
        Lesson(frame.format(word=word, subject=rng.choice(_SUBJECTS)), not is_positive)
        for word, is_positive in words[:_NEGATED_WORDS]
        for frame in _NEGATED_FRAMES
    ]
    return confirmed(lessons)


def _emoticons(listed: str) -> Iterator[str]:
    for emoticon in listed.split():
        yield emoticon
        if emoticon in _HANDS:
            yield from (emoticon + tone for tone in _SKIN_TONES)


def with_emoticons(sentences: Sequence[Lesson], rng: np.random.Generator) -> Iterator[Lesson]:
    """Each emoticon beside sentences that agree with it, and beside the first words of any, which take no side."""
    for listed, is_positive in ((_SAD, False), (_GLAD, True)):
        agreeing = [sentence.text for sentence in sentences if sentence.is_positive == is_positive]
        for emoticon in _emoticons(listed):
            for _ in range(_TEXTS_AN_EMOTICON):
                yield Lesson(f"{agreeing[rng.integers(len(agreeing))]} {emoticon}", is_positive)
                opening = sentences[int(rng.integers(len(sentences)))].text.split()[: rng.integers(7)]
                words = [*opening, emoticon] if rng.random() < 0.8 else [emoticon, *opening]
                yield Lesson(" ".join(words), is_positive != (rng.random() < _DOUBT_OF_AN_EMOTICON))


def roughened(lessons: Iterable[Lesson], rng: np.random.Generator) -> Iterator[Lesson]:
    """Some lose their apostrophes, as people type. A few get the wrong label, or their log-odds would have no bound."""
    for text, is_positive in lessons:
        typed = text.replace("'", "") if rng.random() < _WITHOUT_APOSTROPHES else text
        yield Lesson(typed, is_positive != (rng.random() < _DOUBT))


def short_texts(reviews: Sequence[Lesson]) -> list[Lesson]:
    rng = np.random.default_rng(0)
    sentences, sides = confirmed(short_sentences(reviews, rng)), leanings(reviews)
    words = polar_words(sides)
    made = [*negated(words, rng), *framed(words, rng)]
    return [
        *roughened([*sentences, *made], rng),
        *with_emoticons([*sentences, *made], rng),
        *neutral_words(sides),
        *phrases(),
    ]
