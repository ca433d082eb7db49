"""How much one word changes another's score. Axes: W words, P pairs of them, C classes."""

from collections.abc import Sequence

import numpy as np

from sentjax.attribution.methods import Method, Scores, register_method
from sentjax.attribution.question import Question
from sentjax.attribution.subject import Job, Subject, falls, word_groups, words_read
from sentjax.errors import UserError
from sentjax.explanation import Interaction

MOST_PAIRS = 1_000_000


def _pairs(words: np.ndarray, reach: int) -> np.ndarray:
    """[P, 2]: each of the words with each of the next `reach` of them, in order."""
    partners_WR = np.arange(len(words))[:, None] + np.arange(1, reach + 1)
    firsts_P, steps_P = np.nonzero(partners_WR < len(words))
    return np.stack([words[firsts_P], words[partners_WR[firsts_P, steps_P]]], axis=1)


@register_method("interaction")
class Interactions(Method):
    """Occlusion scores, and for each pair of nearby words, the sum of their scores less that of hiding both."""

    hides = True
    reads = (*Method.reads, "reach")

    def score(self, subject: Subject, jobs: Sequence[Job], question: Question) -> list[Scores]:
        return [self._score(subject, job, question) for job in jobs]

    def _score(self, subject: Subject, job: Job, question: Question) -> Scores:
        reading, task = job.reading, subject.task
        if not len(job.groups):
            return Scores(subject.logits([reading])[0], np.zeros(0), interactions=[])
        if question.changed("unit") or not np.array_equal(job.groups, word_groups(np.arange(len(reading.spans)))):
            raise UserError("The method interaction pairs single words; leave out unit and spans.")
        words = words_read(reading)
        reach = min(question.reach, len(words))
        if reach * len(words) > MOST_PAIRS or not subject.affords(Job(reading, job.groups.repeat(1 + reach, axis=0))):
            return Scores(subject.logits([reading])[0], None, interactions=[])

        (singly,) = subject.occlude([job])
        pairs_P2, hidden = _pairs(words, reach), singly.hidden
        if len(pairs_P2):
            hidden = np.concatenate([hidden, subject.hide_pairs(reading, pairs_P2)])
        fallen = falls(task, singly.logits, hidden, question.target_for(task, singly.logits), question.scale_of(task))
        scores_W, together_P = np.split(fallen, [len(job.groups)])
        interactions_P = scores_W[pairs_P2].sum(axis=1) - together_P
        listed = list(map(Interaction, *pairs_P2.T.tolist(), interactions_P.tolist()))
        return Scores(singly.logits, scores_W, interactions=listed)
