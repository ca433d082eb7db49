"""What the epoch loop measures as it goes: time, and the metrics of its steps."""

import collections
import math
import time
from collections.abc import Mapping
from typing import NamedTuple

import jax

from sentjax.errors import UserError

_LAG = 8  # The steps that the host may run ahead of the device.


class Diverged(UserError):
    """The loss is no longer a finite number."""


def check_finite(metrics: Mapping[str, float], epoch: int) -> None:
    for name, value in metrics.items():
        if not math.isfinite(value):
            raise Diverged(
                f"The {name} became {value} in epoch {epoch}; earlier checkpoints are kept. "
                "Lower learning_rate or set clip_norm, in a new --workdir."
            )


class Lap(NamedTuple):
    seconds: float
    cpu_seconds: float


class Stopwatch:
    def __init__(self) -> None:
        self._start = Lap(time.monotonic(), time.process_time())

    def read(self) -> Lap:
        return Lap(time.monotonic() - self._start.seconds, time.process_time() - self._start.cpu_seconds)


class Meter:
    """Adds each step's metrics to `sums`. It reads them a few steps late, so that the device never waits."""

    def __init__(self, sums: dict[str, float], steps: int, epoch: int) -> None:
        self.sums, self.steps, self.epoch = sums, steps, epoch
        self._pending: collections.deque[Mapping[str, jax.Array]] = collections.deque()

    def add(self, metrics: Mapping[str, jax.Array]) -> None:
        self._pending.append(metrics)
        if len(self._pending) > _LAG:
            self._read_oldest()

    def catch_up(self) -> None:
        while self._pending:
            self._read_oldest()

    def means(self) -> dict[str, float]:
        return {name: total / max(self.steps, 1) for name, total in self.sums.items()}

    def _read_oldest(self) -> None:
        metrics = {name: float(value) for name, value in self._pending.popleft().items()}
        check_finite(metrics, self.epoch)
        for name, value in metrics.items():
            self.sums[name] = self.sums.get(name, 0.0) + value
        self.steps += 1
