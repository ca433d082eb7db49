"""Scores from swapping a word for others, so that the model never sees a blank. Axes: W words, K stand-ins."""

from collections.abc import Sequence

import numpy as np

from sentjax.attribution.methods import Method, Scores, register_method
from sentjax.attribution.question import Question
from sentjax.attribution.stand_ins import StandIns, swap_each, swapped_by_id
from sentjax.attribution.subject import Job, Subject, falls, totals, word_groups, words_read
from sentjax.batching import MAX_WORK
from sentjax.text import Reading

STAND_INS = 10


def _affords(subject: Subject, reading: Reading, words: np.ndarray) -> bool:
    read_again = int(np.count_nonzero(~swapped_by_id(subject, reading, words))) * STAND_INS * len(reading.ids)
    return read_again <= MAX_WORK and subject.affords(Job(reading, word_groups(words.repeat(STAND_INS))))


@register_method("replacement")
class Replacement(Method):
    """A word's score is the mean fall in the outcome as each of its stand-ins takes its place."""

    def score(self, subject: Subject, jobs: Sequence[Job], question: Question) -> list[Scores]:
        stand_ins = StandIns(subject.whole_words)
        logits = subject.logits([job.reading for job in jobs])
        return [self._score(subject, stand_ins, job, logits_C, question) for job, logits_C in zip(jobs, logits)]

    def _score(
        self, subject: Subject, stand_ins: StandIns, job: Job, logits_C: np.ndarray, question: Question
    ) -> Scores:
        task, words = subject.task, words_read(job.reading)
        if not len(job.groups) or not len(words):
            return Scores(logits_C, np.zeros(len(job.groups)))
        if not _affords(subject, job.reading, words):
            return Scores(logits_C, None)
        swapped = swap_each(subject, stand_ins, job.reading, words, STAND_INS).logits.reshape(-1, len(logits_C))
        fallen = falls(task, logits_C, swapped, question.target_for(task, logits_C), question.scale_of(task))
        scores_W = np.zeros(len(job.reading.spans))
        scores_W[words] = fallen.reshape(-1, STAND_INS).mean(axis=1)
        return Scores(logits_C, totals(scores_W, job.groups))
