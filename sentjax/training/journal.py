"""Where each finished epoch is reported: the run's metrics, its kept weights, and the user's callback."""

import dataclasses
import logging
from collections.abc import Callable, Sequence

from sentjax.classifiers import Classifier
from sentjax.runs import Run
from sentjax.runs.history import write_history
from sentjax.types import Json, Variables

log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Epoch:
    """What a callback gets. `metrics` is the epoch's record in the history, and `classifier` has its `variables`."""

    stage: str
    number: int
    metrics: dict[str, Json]
    variables: Variables
    classifier: Classifier


Callback = Callable[[Epoch], object]


@dataclasses.dataclass
class Journal:
    """`earlier` is the history of the stages that have finished."""

    run: Run
    on_epoch: Callback | None = None
    earlier: Sequence[dict[str, Json]] = ()

    def write(self, history: Sequence[dict[str, Json]]) -> None:
        """Saves the history of the stage in progress, after that of the earlier ones."""
        write_history(self.run.path, [*self.earlier, *history])

    def announce(
        self, row: dict[str, Json], variables: Variables, classifier: Callable[[Variables], Classifier]
    ) -> None:
        shown = {name: value for name, value in row.items() if name.startswith(("train_", "validation_"))}
        summary = ", ".join(f"{name.replace('_', ' ', 1)} {value:.4f}" for name, value in shown.items())
        log.info("Epoch %d (%.0f s): %s.", row["epoch"], row["seconds"], summary)
        if self.on_epoch:
            self.on_epoch(Epoch(row["stage"], row["epoch"], dict(row), variables, classifier(variables)))
