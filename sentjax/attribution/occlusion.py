"""Occlusion: a group's score is how far the outcome falls when it is hidden. Axes: G groups of words."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from sentjax.attribution.methods import Method, Scores, register_method
from sentjax.attribution.question import Question
from sentjax.attribution.subject import Job, Occluded, Subject, falls


@dataclasses.dataclass
class Checked:
    """Scores [G] that start as `estimates`, and become `exact` as they are run."""

    estimates: np.ndarray

    def __post_init__(self) -> None:
        self.scores = self.estimates.copy()
        self.exact = np.zeros(len(self.estimates), bool)

    def waiting(self, count: int) -> np.ndarray:
        """The groups among the `count` strongest that are still estimates."""
        strongest = np.argsort(-np.abs(self.scores), kind="stable")[:count]
        return strongest[~self.exact[strongest]]

    def correct(self, groups: np.ndarray, scores: np.ndarray) -> None:
        self.scores[groups] = scores
        self.exact[groups] = True

    def error(self) -> float | None:
        return float(np.abs(self.scores - self.estimates)[self.exact].mean()) if self.exact.any() else None


@register_method("occlusion")
class Occlusion(Method):
    hides = True
    reads = (*Method.reads, "exact")

    def score(self, subject: Subject, jobs: Sequence[Job], question: Question) -> list[Scores]:
        task, aim, scale = subject.task, question.aim(subject.task), question.scale_of(subject.task)

        def scores_of(result: Occluded) -> np.ndarray:
            logits_C = result.logits
            return falls(task, logits_C, result.hidden, question.target_for(task, logits_C), scale)

        affordable = [subject.affords(job, aim) for job in jobs]
        jobs = [job if fits else job._replace(groups=job.groups[:0]) for job, fits in zip(jobs, affordable)]
        results = subject.occlude(jobs, aim)
        checked = {text: Checked(scores_of(result)) for text, result in enumerate(results) if not result.exact}

        # An exact score can drop out of the strongest, and so let in another estimate.
        while True:
            waiting = _waiting(checked, question.exact or 0)
            if not waiting:
                break
            again = [Job(jobs[text].reading, jobs[text].groups[groups]) for text, groups in waiting.items()]
            verified = subject.verify(again, [results[text] for text in waiting])
            for (text, groups), result in zip(waiting.items(), verified):
                checked[text].correct(groups, scores_of(result))

        scored = []
        for text, result in enumerate(results):
            if text in checked:
                scored.append(Scores(result.logits, checked[text].scores, checked[text].exact, checked[text].error()))
            else:
                scored.append(Scores(result.logits, scores_of(result) if affordable[text] else None))
        return scored


def _waiting(checked: dict[int, Checked], count: int) -> dict[int, np.ndarray]:
    by_text = {text: scores.waiting(count) for text, scores in checked.items()}
    return {text: groups for text, groups in by_text.items() if len(groups)}
