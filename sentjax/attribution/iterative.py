"""Occlusion repeated in rounds, which finds the words that other words cover for. Axes: W words, G groups."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sentjax.attribution.methods import Method, Scores, register_method
from sentjax.attribution.occlusion import Checked
from sentjax.attribution.question import Question
from sentjax.attribution.subject import Job, Occluded, Subject, falls, rest_of, totals, word_groups

# The share of words that is hidden grows from round to round, while the share that is kept alone shrinks.
SHARES = np.geomspace(0.02, 0.5, 8)


class _Variant(NamedTuple):
    """The text with only the words `shown` [W], and what hiding each of those gave."""

    shown: np.ndarray
    job: Job
    result: Occluded


class _Rounds:
    """The variants of one text that have been occluded so far."""

    def __init__(self, subject: Subject, job: Job, question: Question) -> None:
        self.subject, self.reading, self.question = subject, job.reading, question
        self.words = len(job.reading.spans)
        self.variants: list[_Variant] = []
        self.total_W, self.seen_W = np.zeros(self.words), np.zeros(self.words)
        self.logits_C = subject.logits([job.reading])[0]
        self.target = question.target_for(subject.task, self.logits_C)

    def _falls(self, result: Occluded) -> np.ndarray:
        task = self.subject.task
        return falls(task, result.logits, result.hidden, self.target, self.question.scale_of(task))

    def occlude(self, hidden_W: np.ndarray) -> None:
        job, aim = rest_of(self.subject, self.reading, hidden_W), self.question.aim(self.subject.task)
        (result,) = self.subject.occlude([job], aim and aim._replace(target=self.target))
        self.variants.append(_Variant(~hidden_W, job, result))
        self.total_W[~hidden_W] += self._falls(result)
        self.seen_W += ~hidden_W

    def means(self) -> np.ndarray:
        return self.total_W / self.seen_W

    def top(self, share: float) -> np.ndarray:
        """[W]: whether each word is among this share of the highest scores so far."""
        return np.argsort(np.argsort(-self.means(), kind="stable")) < share * self.words

    def exact_means(self, words: np.ndarray) -> np.ndarray:
        """[W]: the means of these words, from running them in every variant that shows them. The others are 0."""
        shown = [words[variant.shown[words]] for variant in self.variants]
        jobs = [Job(variant.job.reading, word_groups(some)) for variant, some in zip(self.variants, shown)]
        total_W = np.zeros(self.words)
        for some, result in zip(shown, self.subject.verify(jobs, [variant.result for variant in self.variants])):
            total_W[some] += self._falls(result)
        return total_W / self.seen_W


@register_method("iterative")
class Iterative(Method):
    """Each word's mean occlusion score, over the whole text and those variants of it that show the word.

    A round makes two variants from the ranking so far: one without the top words, and one with only the top words.
    With `exact`, estimates choose the variants, and the strongest groups are then run exactly in all of them.
    """

    hides = True
    reads = (*Method.reads, "exact")

    def score(self, subject: Subject, jobs: Sequence[Job], question: Question) -> list[Scores]:
        return [self._score(subject, job, question) for job in jobs]

    def _score(self, subject: Subject, job: Job, question: Question) -> Scores:
        rounds = _Rounds(subject, job, question)
        nothing_W = np.zeros(rounds.words, bool)
        if not subject.affords(rest_of(subject, job.reading, nothing_W), question.aim(subject.task)):
            return Scores(rounds.logits_C, None)
        rounds.occlude(nothing_W)
        for hidden, kept in zip(SHARES, SHARES[::-1]):
            rounds.occlude(rounds.top(hidden))
            rounds.occlude(~rounds.top(kept))
        scores_G = totals(rounds.means(), job.groups)
        if all(variant.result.exact for variant in rounds.variants):
            return Scores(rounds.logits_C, scores_G)

        checked = Checked(scores_G)
        waiting = checked.waiting(question.exact or 0)
        while len(waiting):
            words = np.unique(np.concatenate([np.arange(*group) for group in job.groups[waiting]]))
            checked.correct(waiting, totals(rounds.exact_means(words), job.groups[waiting]))
            waiting = checked.waiting(question.exact or 0)
        return Scores(rounds.logits_C, checked.scores, checked.exact, checked.error())
