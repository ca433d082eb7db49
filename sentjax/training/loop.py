"""The epoch loop: it steps a learner through batches, keeps the best epoch, and resumes where it stopped."""

import dataclasses
import logging
from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol

import jax
import numpy as np

from sentjax import batching, devices
from sentjax.errors import UserError
from sentjax.progress import progress
from sentjax.runs import migration
from sentjax.settings import Settings, check_range
from sentjax.training.encoded import Batch, Encoded
from sentjax.training.interface import Outcome, Stage
from sentjax.training.losses import Metrics
from sentjax.training.meters import Meter, Stopwatch, check_finite
from sentjax.types import Json, Tree, Variables

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 300
_STEPS_BETWEEN_VOTES = 50  # Hosts must agree that a checkpoint is due, and each such vote makes their devices wait.
_LEAST_STEPS = 200  # On a small file, several epochs can pass before anything is learnt.


@dataclasses.dataclass(frozen=True)
class LoopSettings(Settings):
    batch_size: int = 32
    keep_epochs: bool = False

    def __post_init__(self) -> None:
        check_range("batch_size", self.batch_size, least=1)

    def epoch_steps(self, data: Encoded) -> int:
        return -(-len(data) // self.batch_size)


class Tick(NamedTuple):
    """The number of a step, from 0, and its random key. The key follows from the seed, so a resumed run repeats it."""

    step: jax.Array
    key: jax.Array


class Learner(Protocol):
    """Pure functions of a state, which is any tree of arrays."""

    def start(self, variables: Variables, /) -> Tree: ...

    def step(self, state: Tree, batch: Batch, tick: Tick, /) -> tuple[Tree, Metrics]: ...

    def variables(self, state: Tree, /) -> Variables: ...


@dataclasses.dataclass(frozen=True)
class Course:
    """What to learn from, for how long, and how to choose an epoch.

    Attributes:
        validate: gives the metrics of some variables, "loss" among them.
        metric: the one that chooses the epoch, with ties going to the lower loss. If None, the loss alone chooses.
        patience: stop after this many epochs without a better one, or never if it is 0.
        must_improve: the first variables are kept unless an epoch validates better.
    """

    data: Encoded
    epochs: int
    validate: Callable[[Variables], dict[str, float]]
    metric: str | None = None
    patience: int = 0
    must_improve: bool = False

    def rank(self, metrics: Mapping[str, float]) -> tuple[float, float]:
        return metrics[self.metric] if self.metric else 0.0, -metrics["loss"]


@dataclasses.dataclass
class Record:
    """Where a stage stands. `position`, `sums` and the two clocks count from the start of the current epoch."""

    history: list[dict[str, Json]] = dataclasses.field(default_factory=list)
    best_epoch: int = 0
    position: int = 0
    sums: dict[str, float] = dataclasses.field(default_factory=dict)
    seconds: float = 0.0
    cpu_seconds: float = 0.0

    @property
    def epoch(self) -> int:
        return len(self.history) + 1

    @property
    def best_metrics(self) -> dict[str, float]:
        row = self.history[self.best_epoch - 1]
        return {name.removeprefix("validation_"): row[name] for name in row if name.startswith("validation_")}


def compile_step(learner: Learner) -> Callable[[Tree, Batch, int, int], tuple[Tree, Metrics]]:
    """`step(state, batch, seed, number)`, which reuses the memory of the state that it is given."""

    def step(state: Tree, batch: Batch, seed: jax.Array, number: jax.Array) -> tuple[Tree, Metrics]:
        return learner.step(state, batch, Tick(number, jax.random.fold_in(jax.random.key(seed), number)))

    return jax.jit(step, donate_argnums=0)


class _Loop:
    def __init__(self, stage: Stage, learner: Learner, course: Course, variables: Variables) -> None:
        self.name, self.job, self.learner, self.course = stage.name, stage.job, learner, course
        self.settings = LoopSettings.of(self.job.config)
        self.checkpoints = self.job.journal.run.checkpoints(self.name)
        self.step = compile_step(learner)
        self.steps, self.state, self.best, self.record = 0, learner.start(variables), variables, Record()
        self._restore()
        self.state = devices.replicate(self.state, jax.devices())
        self.stopwatch = Stopwatch()

    def _restore(self) -> None:
        saved = self.checkpoints.restore()
        devices.wait_for_hosts("restored")
        if saved is None:
            return
        saved = migration.checkpoint(saved)
        leaves, structure = jax.tree.flatten((self.steps, self.state, self.best))
        if list(map(np.shape, leaves)) != list(map(np.shape, saved.tree["leaves"])):
            raise UserError(f"The code has changed since {self.checkpoints.folder} was saved; use another --workdir.")
        steps, self.state, self.best = jax.tree.unflatten(structure, saved.tree["leaves"])
        self.steps, self.record = int(steps), Record(**saved.record)
        log.info("Resuming after epoch %d, batch %d.", len(self.record.history), self.record.position)
        if self.record.history:  # The last process may have died between its checkpoint and its metrics.
            self.job.journal.write(self.record.history)

    def _save(self) -> None:
        leaves = jax.tree.leaves((np.int32(self.steps), self.state, self.best))
        self.checkpoints.save(self.steps, {"leaves": leaves}, vars(self.record))

    def _count_time(self) -> None:
        lap, self.stopwatch = self.stopwatch.read(), Stopwatch()
        self.record.seconds += lap.seconds
        self.record.cpu_seconds += lap.cpu_seconds

    def _checkpoint_is_due(self) -> bool:
        if jax.process_count() > 1 and self.steps % _STEPS_BETWEEN_VOTES:
            return False
        return devices.agreed(self.stopwatch.read().seconds > CHECKPOINT_SECONDS)

    def is_over(self) -> bool:
        epochs_without_gain = len(self.record.history) - self.record.best_epoch
        has_stalled = 0 < self.course.patience <= epochs_without_gain and self.steps >= _LEAST_STEPS
        return has_stalled or self.record.epoch > self.course.epochs

    def train_epoch(self) -> dict[str, float]:
        """Takes the epoch's remaining steps, and returns the means of their metrics."""
        record, data, seed, everywhere = self.record, self.course.data, self.job.settings.seed, jax.devices()
        rng = np.random.default_rng([seed, record.epoch])
        batches = batching.training_batches(data.lengths, self.settings.batch_size, rng, self.job.model.economy)
        rows = -(-self.settings.batch_size // len(everywhere)) * len(everywhere)
        meter = Meter(record.sums, record.position, record.epoch)
        bar = progress(batches[record.position :], f"Epoch {record.epoch}", initial=record.position, total=len(batches))
        for shape in bar:
            batch = devices.shard(data.batch(shape.texts, rows, shape.size), everywhere)
            self.state, metrics = self.step(self.state, batch, seed, self.steps)
            self.steps += 1
            record.position += 1
            meter.add(metrics)
            bar.set_postfix(meter.means(), refresh=False)
            if record.position < len(batches) and self._checkpoint_is_due():
                meter.catch_up()
                self._count_time()
                self._save()
        meter.catch_up()
        return meter.means()

    def end_epoch(self, trained: Mapping[str, float]) -> None:
        """Validates, saves and reports."""
        record, journal, rank = self.record, self.job.journal, self.course.rank
        candidate = devices.to_host(self.learner.variables(self.state))
        metrics = devices.agreed(self.course.validate(candidate))
        check_finite({"loss": metrics["loss"]}, record.epoch)
        if not record.history or rank(metrics) > rank(record.best_metrics):
            self.best, record.best_epoch = candidate, record.epoch
        self._count_time()
        row: dict[str, Json] = {"stage": self.name, "epoch": record.epoch}
        row |= {f"train_{name}": value for name, value in trained.items()}
        row |= {f"validation_{name}": float(value) for name, value in metrics.items()}
        row |= {"seconds": record.seconds, "cpu_seconds": record.cpu_seconds}
        if self.settings.keep_epochs:
            journal.run.keep_epoch(self.name, record.epoch, candidate)
        self.record = Record([*record.history, row], record.best_epoch)
        self._save()
        journal.write(self.record.history)
        journal.announce(row, candidate, self.job.classifier)
        self.stopwatch = Stopwatch()  # A callback's time is not training's.


def run_epochs(stage: Stage, learner: Learner, course: Course, variables: Variables) -> Outcome:
    """The variables of the best epoch. The stage must declare `LoopSettings`."""
    loop = _Loop(stage, learner, course, variables)
    while not loop.is_over():
        loop.end_epoch(loop.train_epoch())
    record = loop.record
    if course.must_improve and course.rank(devices.agreed(course.validate(variables))) >= course.rank(
        record.best_metrics
    ):
        log.info("No epoch of %s validated better than the weights that it started from, which are kept.", stage.name)
        return Outcome(variables, record.history)
    return Outcome(loop.best, record.history, record.best_epoch)
