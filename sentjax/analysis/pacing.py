"""Fits work to the time that there is, when the work cannot be stopped in the middle of a batch."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from time import monotonic
from typing import TypeVar

import numpy as np

from sentjax.classifiers import Classifier
from sentjax.errors import UserError
from sentjax.progress import progress

Result = TypeVar("Result")
# Given rows, and the `exact` of `Classifier.explain`, a result for each row.
Work = Callable[[Sequence[int], int | None], Iterable[Result]]

AIM_MINUTES = 3.0  # For a user who names no time.
_GROWTH = 64  # A portion is at most this many times the texts that its pace was measured on.
# Exact scores get this share of the aim, and this many texts, to prove their pace, since the first texts also compile.
_TRIAL, _TRIAL_TEXTS = 0.08, 8


def check_minutes(minutes: float | None) -> None:
    if minutes is not None and not minutes > 0:
        raise UserError(f"Nothing can be explained in {minutes} minutes; give more than 0.")


class Pace:
    """Hands out texts in portions, each sized by the time that a character took in the one before.

    `exact` is None, for exact scores, unless those of all the texts would take over `aim` seconds. Then it is
    `hurried`. The classifiers' own forecast decides that at first, and the pace of the first `run` may
    overrule it.
    """

    def __init__(self, classifiers: Sequence[Classifier], texts: Sequence[str], aim: float, hurried: int) -> None:
        forecasts = [classifier.seconds(texts) for classifier in classifiers]
        foreseen = sum(filter(None, forecasts))
        self.exact = hurried if foreseen > aim else None
        self._aim = aim if any(forecasts) else math.inf  # Without a forecast, estimates would be no faster.
        self._hurried = hurried
        self._sizes = np.array([len(text) + 1 for text in texts])
        self._measured_texts = 0
        self._seconds_a_character = 0.0
        if foreseen > aim:  # Estimates are no slower than that. A lone first text would compile a shape of its own.
            self._measured_texts = 1
            self._seconds_a_character = foreseen / self._sizes.sum()

    def _forecast(self, rows: Sequence[int]) -> np.ndarray:
        """The seconds that the rows will have taken, after each."""
        return np.cumsum(self._sizes[rows]) * self._seconds_a_character

    def _portion(self, rows: Sequence[int], seconds: float) -> Sequence[int]:
        fitting = int(np.sum(self._forecast(rows) <= seconds))
        return rows[: max(1, min(fitting, _GROWTH * self._measured_texts))]

    def run(
        self, name: str, work: Work[Result], rows: Sequence[int], limit: float = math.inf
    ) -> Iterator[tuple[int, Result]]:
        """Yields the first rows with their results, until about `limit` seconds have passed."""
        spent = 0.0
        with progress(None, name, total=len(rows), unit="text") as bar:
            while rows and spent < limit:
                allowed = (limit - spent) / 2  # The pace is a guess, and what is left gets its turn next.
                if self.exact is None and spent + self._forecast(rows)[-1] > self._aim:
                    if spent >= _TRIAL * self._aim and self._measured_texts >= _TRIAL_TEXTS:
                        self.exact = self._hurried
                    else:
                        allowed = min(allowed, _TRIAL * self._aim)
                portion, began = self._portion(rows, allowed), monotonic()
                for row, result in zip(portion, work(portion, self.exact), strict=True):
                    yield row, result
                    bar.update()
                seconds = monotonic() - began
                rows = rows[len(portion) :]
                spent += seconds
                self._measured_texts += len(portion)
                self._seconds_a_character = seconds / self._sizes[portion].sum()
        self._aim = math.inf  # Later work keeps the kind of score that this had.
