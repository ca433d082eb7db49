"""A classifier whose every score is known by hand, and that needs no compiling."""

import dataclasses

import numpy as np

from sentjax.classifiers import Backend, Classifier
from sentjax.datasets import Examples
from sentjax.tasks import Multiclass
from sentjax.text import Tokenizer, WordReader

# The first class's words count against the second, so for two classes these are log-odds of the second.
WEIGHTS = {"awful": (0, 3), "dull": (0, 1), "great": (1, 2), "fine": (1, 0.5), "weird": (2, 4), "好": (1, 2)}
NEUTRAL = ["a", "very", "film", "plot", "but", "the", "is", "script", "很"]
MARKUP = '</script><img src=x onerror="document.title=1"><!-- & {{7*7}}'
ESCAPES = "\x1b]0;title\x07\x1b[2J\x9b31m\r\u202e\x00\ud800"


class _Sums(Backend):
    def __init__(self, vocab_size, num_classes):
        self.num_classes = num_classes
        self.table = np.zeros((vocab_size, 3))
        for row, (label, weight) in enumerate(WEIGHTS.values(), 2):
            self.table[row, label] = weight
        self.very = 2 + len(WEIGHTS) + NEUTRAL.index("very")

    def run(self, rows):
        sums = [(1 + (np.append(0, row["ids"])[:-1] == self.very)) @ self.table[row["ids"]] for row in rows]
        return np.reshape(sums, (-1, 3))[:, : self.num_classes]


class Lexicon(Classifier):
    """Adds each word's weight to its class, twice over after "very". It drops "of"."""

    def __init__(self, class_names=("negative", "positive")):
        reader = WordReader(Tokenizer(stop_words=("of",)), [*WEIGHTS, *NEUTRAL])
        backend = _Sums(reader.vocab_size, len(class_names))
        super().__init__(reader, backend, Multiclass(tuple(class_names)), name="lexicon")


class Hasty(Lexicon):
    """Foresees `forecast` seconds for exact scores. Its estimates are a quarter too large."""

    def __init__(self, forecast):
        super().__init__()
        self.forecast = forecast

    def seconds(self, texts, **question):
        return self.forecast

    def explanations(self, texts, exact=None, **question):
        found = super().explanations(texts, **question)
        return found if exact is None else (estimated(explanation, exact) for explanation in found)


def estimated(explanation, exact):
    """The explanation with all but its `exact` strongest scores a quarter too large."""
    scores = np.array(explanation.scores)
    is_exact = np.argsort(np.argsort(-np.abs(scores), kind="stable")) < exact
    error = float(np.abs(scores[is_exact]).mean() / 4) if is_exact.any() else None
    guessed = np.where(is_exact, scores, 1.25 * scores).tolist()
    return dataclasses.replace(explanation, scores=guessed, exact=is_exact.tolist(), estimate_error=error)


def feedback():
    """120 texts without labels. Both shops are awful, for different reasons, and the south only from March on."""
    rows = []
    for number in range(120):
        shop, month = ("north", "south")[number % 2], 1 + number // 30
        is_unhappy = number % 4 < 2 if shop == "north" else month >= 3
        reason = {"north": "cold soup", "south": "late driver"}[shop]
        text = f"Awful service, {shop}: {reason}, order {number}." if is_unhappy else f"Great, {shop}! Order {number}."
        rows.append((f"id{number}", text, shop, f"2024-{month:02}-01"))
    columns = dict(zip(("id", "text", "shop", "day"), map(list, zip(*rows))))
    labels = np.full(len(rows), -1)
    return Examples("feedback.csv", columns["text"], labels, ("negative", "positive"), columns, list(range(2, 122)))


def reviews(class_names=("negative", "positive"), name="reviews", extra=""):
    """52 texts, of which the last 12 are mistaken. Deleting its second sentence puts the very last right."""
    rows = [("A very great film.", 1), ("A very awful plot.", 0), ("The film is fine.", 1), ("A dull script.", 0)] * 10
    rows += [("A great plot.", 0)] * 11 + [(f"😀 A great film. But the script is very awful! {extra}", 1)]
    texts, labels = map(list, zip(*rows))
    columns = {"shop": ["north"] * 40 + [f"south{extra}"] * 12, "label": labels, "id": [f"r{n}" for n in range(52)]}
    return Examples(name, texts, np.array(labels), tuple(class_names), columns)
