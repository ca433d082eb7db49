"""The backend of a `Model`, which occludes with the engine wherever that is faster than running it again."""

from collections.abc import Sequence

import numpy as np

from sentjax.attribution.subject import Aim, Job, Occluded
from sentjax.classifiers import costs, estimates, exact
from sentjax.classifiers.runner import Runner
from sentjax.occlusion import Plan
from sentjax.tasks import Task
from sentjax.text import Reading
from sentjax.text.interface import Reader


class Predictor(Runner):
    def occlude(self, reader: Reader, jobs: Sequence[Job]) -> list[Occluded]:
        if self.reruns(reader) or not jobs:
            return self.rerun(reader, jobs)
        return exact.occlude(self, reader, jobs)

    def estimate(self, reader: Reader, jobs: Sequence[Job], task: Task, aim: Aim) -> list[Occluded]:
        if not costs.can_estimate(self, reader, aim):
            return self.occlude(reader, jobs)
        least = self._least_groups(costs.typical_plan(self, reader, aim), aim)
        short = iter(self.occlude(reader, [job for job in jobs if len(job.groups) < least]))
        long = iter(estimates.estimate(self, reader, [job for job in jobs if len(job.groups) >= least], task, aim))
        return [next(short if len(job.groups) < least else long) for job in jobs]

    def swap(self, reader: Reader, reading: Reading, positions_G: np.ndarray, ids_GK: np.ndarray) -> np.ndarray:
        if not self._suits_engine(reader, reading):
            return super().swap(reader, reading, positions_G, ids_GK)
        return exact.swap(self, reader, reading, positions_G, ids_GK)

    def hide_pairs(self, reader: Reader, reading: Reading, pairs_G2: np.ndarray) -> np.ndarray:
        if not self._suits_engine(reader, reading):
            return super().hide_pairs(reader, reading, pairs_G2)
        return exact.hide_pairs(self, reader, reading, pairs_G2)

    def work(self, reader: Reader, job: Job, aim: Aim | None) -> float:
        return costs.work(self, reader, job, aim)

    def seconds(self, reader: Reader, jobs: Sequence[Job], over: float, share: float) -> float | None:
        return costs.seconds(self, reader, jobs, over, share)

    def _least_groups(self, typical: Plan, aim: Aim) -> float:
        """With fewer groups than this, running them all costs no more than estimating them and checking a few."""
        return typical.passes + aim.spare

    def _suits_engine(self, reader: Reader, reading: Reading) -> bool:
        return not self.reruns(reader) and (self.windows is None or len(reading.ids) <= self.windows.size)
