"""Searches for a few words without which the model would answer otherwise. Axes: W words, S sets, C classes."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from sentjax.attribution.subject import Aim, Subject, finite, rest_of
from sentjax.explanation import Prediction
from sentjax.text import Reading

_EXHAUSTIVE = 8  # With no more words than this, every set is tried.


@dataclasses.dataclass(frozen=True)
class Counterfactual(Prediction):
    """A prediction, and words that change it to `new_label` when they are all replaced by `mask`.

    Of several labels they take away `label`, and `new_label` is "not" and its name.
    Putting back any one of them restores `label`. `tokens` and `spans` are parallel, and in the text's order.
    If no such words were found they are empty, `new_label` and `new_probability` are None, and `note` says why.
    """

    new_label: str | None
    new_probability: float | None
    mask: str
    tokens: list[str]
    spans: list[tuple[int, int]]

    @classmethod
    def none(cls, prediction: Prediction, mask: str, note: str | None) -> "Counterfactual":
        fields = vars(dataclasses.replace(prediction, note=note))
        return cls(**fields, new_label=None, new_probability=None, mask=mask, tokens=[], spans=[])


@dataclasses.dataclass(frozen=True)
class _Search:
    """Looks for at most `limit` words whose hiding loses the class numbered `label`."""

    subject: Subject
    reading: Reading
    label: int
    limit: int

    def logits(self, sets: Sequence[Sequence[int]]) -> np.ndarray:
        """[S, C]: the logits with each set of words hidden."""
        return self.subject.logits([self.subject.hide(self.reading, np.array(words, int)) for words in sets])

    def margins(self, logits: np.ndarray) -> np.ndarray:
        """[...]: how far the label is from being lost, which it is below 0."""
        return self.subject.task.margin(finite(logits), self.label)

    def smallest(self, words: list[int]) -> list[int]:
        """Of the smallest sets that change the label, the one that changes it most."""
        for size in range(1, min(len(words), self.limit) + 1):
            sets = list(itertools.combinations(words, size))
            margins_S = self.margins(self.logits(sets))
            if margins_S.min() < 0:
                return list(sets[margins_S.argmin()])
        return []

    def grow(self, words: list[int]) -> list[int]:
        """Hides the words that support the label most, scoring them again after each round, until the label changes.

        Estimates are enough to choose the words, since each round runs the text exactly.
        """
        hidden_W = np.zeros(len(self.reading.spans), bool)
        left = np.array(words)
        while True:
            (result,) = self.subject.occlude([rest_of(self.subject, self.reading, hidden_W)], Aim(self.label))
            margins = self.margins(np.concatenate([result.logits[None], result.hidden]))
            if margins[0] < 0:
                return np.flatnonzero(hidden_W).tolist()
            room = self.limit - hidden_W.sum()
            if not len(left) or not room:
                return []
            drops_W = np.zeros(len(hidden_W))
            drops_W[~hidden_W] = margins[0] - margins[1:]
            left = left[np.argsort(-drops_W[left], kind="stable")]
            # Scores go stale, so a round takes only enough words to halve the margin, and at most doubles the set.
            enough = 1 + np.searchsorted(np.cumsum(drops_W[left].clip(0)), margins[0] / 2)
            count = min(enough, max(1, hidden_W.sum()), room)
            hidden_W[left[:count]] = True
            left = left[count:]

    def prune(self, hidden: list[int]) -> list[int]:
        """Puts words back, the least needed first, until each that remains is needed."""
        while len(hidden) > 1:
            margins_S = self.margins(self.logits([hidden[:at] + hidden[at + 1 :] for at in range(len(hidden))]))
            spare = [hidden[at] for at in np.argsort(margins_S) if margins_S[at] < 0]
            if not spare:
                break
            for word in spare:  # Each could go back alone, but perhaps not after the others.
                fewer = [other for other in hidden if other != word]
                if word == spare[0] or self.margins(self.logits([fewer]))[0] < 0:
                    hidden = fewer
        return hidden


def _not_found(reading: Reading, words: int, limit: int) -> str:
    """Claims only what was tried."""
    sets = "set of words" if words <= limit else f"set of up to {limit} {'word' if limit == 1 else 'words'}"
    if words > _EXHAUSTIVE:
        note = f"No {sets} that changes the prediction was found, though not every one was tried."
    else:
        note = f"No {sets} changes the prediction; every one was tried."
    if reading.unscored:
        note += " The model also reads punctuation, which was not tried; --punctuation includes it."
    return note


def find(subject: Subject, prediction: Prediction, reading: Reading, limit: int) -> Counterfactual:
    """A counterfactual of at most `limit` words to the prediction for a text."""
    search = _Search(subject, reading, prediction.class_names.index(prediction.label), limit)
    if not prediction.labels:
        return Counterfactual.none(prediction, subject.mask, "The text is given no label, so there is none to lose.")
    words = np.flatnonzero(reading.slots[:, 0] < reading.slots[:, 1]).tolist()
    hidden = search.smallest(words) if len(words) <= _EXHAUSTIVE else search.prune(search.grow(words))
    logits_C = search.logits([hidden])[0]
    if search.margins(logits_C) >= 0:
        return Counterfactual.none(prediction, subject.mask, _not_found(reading, len(words), limit))
    instead = subject.task.instead(logits_C, search.label)
    spans = [(start, end) for start, end in reading.spans[hidden].tolist()]
    return Counterfactual(
        **vars(prediction),
        new_label=instead.name,
        new_probability=instead.number,
        mask=subject.mask,
        tokens=[prediction.text[start:end] for start, end in spans],
        spans=spans,
    )
