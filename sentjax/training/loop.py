"""The training loop: it takes a loss and an optimizer, keeps the best epoch, and resumes where it stopped."""

import dataclasses
import logging
import math
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
import optax

from sentjax import batching, devices
from sentjax.errors import UserError
from sentjax.progress import progress
from sentjax.runs import Checkpoints
from sentjax.training.history import write_history
from sentjax.training.losses import Loss
from sentjax.training.step import State, make_step

log = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 300
_LEAST_STEPS = 200  # On a small file, several epochs can pass before anything is learnt.


@dataclasses.dataclass(frozen=True)
class Encoded:
    """Examples as arrays. `inputs` holds "ids", and any other input with one entry a position.

    `labels` are class numbers [N], or probabilities [N, classes].
    """

    inputs: Mapping[str, Sequence[np.ndarray]]
    labels: np.ndarray
    weights: np.ndarray

    @property
    def lengths(self) -> np.ndarray:
        return np.array([len(ids) for ids in self.inputs["ids"]], np.int32)

    def batch(self, chosen: np.ndarray, rows: int, size: int) -> dict[str, np.ndarray]:
        """The chosen examples, filled out to `rows` with empty texts of weight 0."""
        batch = batching.padded_inputs(self.inputs, chosen, rows, size)
        filled = np.resize(chosen, rows)
        return batch | {
            "labels": self.labels[filled],
            "weights": self.weights[filled] * (np.arange(rows) < len(chosen)),
        }


@dataclasses.dataclass(frozen=True)
class Stage:
    """One thing to learn. `validate` gives metrics for variables, and `rank` orders them, the best highest."""

    name: str
    data: Encoded
    loss: Loss
    optimizer: optax.GradientTransformation
    validate: Callable[[Any], dict[str, float]]
    rank: Callable[[Mapping[str, float]], Any]
    padded: Callable[[int], int] | None = None  # A model's own padded length for each length.


@dataclasses.dataclass
class Record:
    """Where training stands. `loss_sum` and the two clocks count from the start of the current epoch."""

    history: list[dict[str, Any]] = dataclasses.field(default_factory=list)
    best_epoch: int = 0
    position: int = 0
    loss_sum: float = 0.0
    seconds: float = 0.0
    cpu_seconds: float = 0.0


class Diverged(UserError):
    """The loss is no longer a finite number."""


def _validation(row: Mapping[str, Any]) -> dict[str, float]:
    return {name.removeprefix("validation_"): value for name, value in row.items() if name.startswith("validation_")}


def _check_finite(value: float, epoch: int) -> float:
    if not math.isfinite(value):
        raise Diverged(
            f"The loss became {value} in epoch {epoch}; earlier checkpoints are kept. "
            "Lower learning_rate or set clip_norm, in a new --workdir."
        )
    return value


def fit(
    stage: Stage, variables: Any, config: Mapping[str, Any], folder: Path, earlier: Sequence[Mapping[str, Any]] = ()
) -> tuple[Any, Record]:
    """Returns the variables of the best epoch, and the record. `earlier` is the history of the stages before."""
    checkpoints, everywhere = Checkpoints(folder / "checkpoints" / stage.name), jax.devices()
    state, best, record = State.start(variables, stage.optimizer, config["average"]), variables, Record()
    if restored := checkpoints.restore((state, best)):
        (state, best), record = restored[0], Record(**restored[1])
        log.info("Resuming after epoch %d, batch %d.", len(record.history), record.position)
    devices.wait_for_hosts("restored")
    state = devices.replicate(state, everywhere)
    step, lengths = make_step(stage.loss, stage.optimizer, config["average"]), stage.data.lengths
    rows = -(-config["batch_size"] // len(everywhere)) * len(everywhere)
    clock, cpu_clock = time.monotonic(), time.process_time()

    def read_clocks() -> None:
        nonlocal clock, cpu_clock
        now, cpu_now = time.monotonic(), time.process_time()
        record.seconds += now - clock
        record.cpu_seconds += cpu_now - cpu_clock
        clock, cpu_clock = now, cpu_now

    if record.history:  # The last run may have died between its checkpoint and its metrics.
        write_history(folder, [*earlier, *record.history])
    while (epoch := len(record.history) + 1) <= config["epochs"]:
        if 0 < config["patience"] < epoch - record.best_epoch and int(state.step) >= _LEAST_STEPS:
            break
        batches = batching.training_batches(
            lengths, config["batch_size"], np.random.default_rng([config["seed"], epoch]), batching.Economy()
        )
        bar = progress(batches[record.position :], f"Epoch {epoch}", initial=record.position, total=len(batches))
        for chosen, _, size in bar:
            state, loss = step(state, devices.shard(stage.data.batch(chosen, rows, size), everywhere), config["seed"])
            record.loss_sum += _check_finite(float(loss), epoch)
            record.position += 1
            bar.set_postfix(loss=f"{record.loss_sum / record.position:.4f}", refresh=False)
            if devices.agreed(time.monotonic() - clock > CHECKPOINT_SECONDS) and record.position < len(batches):
                read_clocks()
                checkpoints.save(int(state.step), (state, best), vars(record))

        candidate = devices.to_host(state.for_evaluation())
        metrics = devices.agreed(stage.validate(candidate))
        _check_finite(metrics["loss"], epoch)
        if epoch == 1 or stage.rank(metrics) > stage.rank(_validation(record.history[record.best_epoch - 1])):
            best, record.best_epoch = candidate, epoch
        read_clocks()
        row = {"stage": stage.name, "epoch": epoch, "train_loss": record.loss_sum / len(batches)}
        row |= {f"validation_{name}": value for name, value in metrics.items()}
        row |= {"seconds": record.seconds, "cpu_seconds": record.cpu_seconds}
        record = Record([*record.history, row], record.best_epoch)
        checkpoints.save(int(state.step), (state, best), vars(record))
        write_history(folder, [*earlier, *record.history])
        summary = ", ".join(f"{name} {value:.4f}" for name, value in metrics.items())
        log.info(
            "Epoch %d (%.0f s): train loss %.4f; validation %s.", epoch, row["seconds"], row["train_loss"], summary
        )
    return best, record
