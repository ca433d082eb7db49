"""Searches for a few words to hide or swap, so that the model answers otherwise. Axes: W words, S sets, C classes."""

import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from sentjax.attribution.stand_ins import StandIns, respelt, swap_each
from sentjax.attribution.subject import Aim, Job, Subject, finite, rest_of, word_groups, words_read
from sentjax.explanation import Prediction
from sentjax.text import Reading

_EXHAUSTIVE = 8  # With no more words than this, every set is tried.
_SWAPPED_WORDS, _STAND_INS = 4, 64  # A round of swapping tries each of this many words with this many others.


@dataclasses.dataclass(frozen=True)
class Counterfactual(Prediction):
    """A prediction, and words that change it to `new_label` when they are all replaced by `mask`.

    Of several labels they take away `label`, and `new_label` is "not" and its name.
    Putting back any one of them restores `label`. `tokens` and `spans` are parallel, and in the text's order.
    If no such words were found they are empty, `new_label` and `new_probability` are None, and `note` says why.

    If the words were swapped, `replacements` has what took the place of each, `new_text` is the result, and `mask` is
    "none". Otherwise they are empty and None.
    """

    new_label: str | None
    new_probability: float | None
    mask: str
    tokens: list[str]
    spans: list[tuple[int, int]]
    replacements: list[str] = dataclasses.field(default_factory=list)
    new_text: str | None = None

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

    def changed(self, words: Sequence[int]) -> Reading:
        return self.subject.hide(self.reading, np.array(words, int))

    def logits(self, sets: Sequence[Sequence[int]]) -> np.ndarray:
        """[S, C]: the logits with each set of words changed."""
        return self.subject.logits([self.changed(words) for words in sets])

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


@dataclasses.dataclass(frozen=True)
class _Swapping(_Search):
    """Changes words to their `spellings`, which it chooses as it goes. Each check reads the new string afresh."""

    stand_ins: StandIns
    spellings: dict[int, str] = dataclasses.field(default_factory=dict)

    def changed(self, words: Sequence[int]) -> Reading:
        return respelt(self.subject, self.reading, {word: self.spellings[word] for word in words}, punctuation=True)

    def grow(self, words: list[int]) -> list[int]:
        """Each round takes the words that support the label most, and makes the one swap that lowers it furthest."""
        swapped: list[int] = []
        left = np.array(words)
        margin = self.margins(self.logits([swapped]))[0]
        while len(left) and len(swapped) < self.limit and margin >= 0:
            reading = self._renumbered(swapped)
            (result,) = self.subject.occlude([Job(reading, word_groups(left))], Aim(self.label))
            strongest = left[np.argsort(self.margins(result.hidden), kind="stable")[:_SWAPPED_WORDS]]
            tried = swap_each(self.subject, self.stand_ins, reading, strongest, _STAND_INS)
            row, column = divmod(self.margins(tried.logits).argmin(), _STAND_INS)
            word = int(strongest[row])
            self.spellings[word] = self.stand_ins.words[tried.ids[row, column]]
            new_margin = self.margins(self.logits([[*swapped, word]]))[0]
            if new_margin >= margin:
                break
            swapped, margin, left = sorted([*swapped, word]), new_margin, left[left != word]
        return swapped if margin < 0 else []

    def _renumbered(self, swapped: list[int]) -> Reading:
        """The changed text with its words numbered as at first, though a swap may have joined or split some."""
        changed = self.changed(swapped)
        growth_W = np.zeros(len(self.reading.spans), int)
        for word in swapped:
            start, end = self.reading.spans[word]
            growth_W[word] = len(self.spellings[word]) - (end - start)
        starts_W = self.reading.spans[:, 0] + growth_W.cumsum() - growth_W
        words_W = changed.spans[:, 1].searchsorted(starts_W, side="right").clip(max=len(changed.spans) - 1)
        return dataclasses.replace(
            changed, spans=changed.spans[words_W], slots=changed.slots[words_W], status=changed.status[words_W]
        )


def _not_found(reading: Reading, words: int, limit: int, exhaustive: bool) -> str:
    """Claims only what was tried."""
    sets = "set of words" if words <= limit else f"set of up to {limit} {'word' if limit == 1 else 'words'}"
    if not exhaustive:
        note = f"No {sets} that changes the prediction was found, though not every one was tried."
    else:
        note = f"No {sets} changes the prediction; every one was tried."
    if reading.unscored:
        note += " The model also reads punctuation, which was not tried; --punctuation includes it."
    return note


def find(
    subject: Subject, prediction: Prediction, reading: Reading, limit: int, stand_ins: StandIns | None = None
) -> Counterfactual:
    """A counterfactual of at most `limit` words to the prediction for a text. With `stand_ins` it swaps them."""
    label, mask = prediction.class_names.index(prediction.label), "none" if stand_ins else subject.mask
    if not prediction.labels:
        return Counterfactual.none(prediction, mask, "The text is given no label, so there is none to lose.")
    if stand_ins:
        search: _Search = _Swapping(subject, reading, label, limit, stand_ins)
    else:
        search = _Search(subject, reading, label, limit)
    words = words_read(reading).tolist()
    exhaustive = not stand_ins and len(words) <= _EXHAUSTIVE
    chosen = search.smallest(words) if exhaustive else search.prune(search.grow(words))
    logits_C = search.logits([chosen])[0]
    if search.margins(logits_C) >= 0:
        return Counterfactual.none(prediction, mask, _not_found(reading, len(words), limit, exhaustive))
    instead = subject.task.instead(logits_C, label)
    spans = [(start, end) for start, end in reading.spans[chosen].tolist()]
    found = Counterfactual(
        **vars(prediction),
        new_label=instead.name,
        new_probability=instead.number,
        mask=mask,
        tokens=[prediction.text[start:end] for start, end in spans],
        spans=spans,
    )
    if not isinstance(search, _Swapping):
        return found
    replacements = [search.spellings[word] for word in chosen]
    return dataclasses.replace(found, replacements=replacements, new_text=search.changed(chosen).text)
