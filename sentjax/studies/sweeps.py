"""Trains a config at several values of its settings."""

import itertools
import logging
import math
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ml_collections import ConfigDict

from sentjax import configs
from sentjax.errors import UserError
from sentjax.storage import digest, user_path
from sentjax.studies.seeds import Record, SplitsCache, costs, ledger_of, save, summary, train_seeds
from sentjax.tasks import TASKS
from sentjax.training.meters import Diverged
from sentjax.training.resuming import flattened
from sentjax.types import Json

log = logging.getLogger(__name__)

CAPTION = "Means ± standard deviations over seeds, best first by validation."


class Trial(NamedTuple):
    """`values` are those of the varied settings as text, with "" for one that this config does not read."""

    folder: str
    config: dict[str, Json]
    values: dict[str, str]


def _combinations(vary: Mapping[str, Sequence[Json]], one_at_a_time: bool) -> list[dict[str, Json]]:
    if one_at_a_time:
        return [{}, *({name: value} for name, values in vary.items() for value in values)]
    return [dict(zip(vary, values)) for values in itertools.product(*vary.values())]


def _folder(changed: Mapping[str, Json]) -> str:
    """A name that depends only on how a config differs from the first, so that adding values moves no run."""
    parts = sorted(f"{name}={value}" for name, value in changed.items())
    readable = re.sub(r"[^\w.=-]+", "_", "-".join(parts))[:80]
    return f"{readable}-{digest(parts)[:6]}" if parts else "base"


def _trials(
    config: ConfigDict, vary: Mapping[str, Sequence[Json]], one_at_a_time: bool, given: Collection[str] = ()
) -> list[Trial]:
    """Each distinct config."""
    if "seed" in vary:
        raise UserError("Seeds are averaged over, not compared; give their number with --seeds.")
    combinations = _combinations(vary, one_at_a_time)
    if not combinations:
        raise UserError("A setting in `vary` has no values; give it one or more.")
    asked = [configs.override(config, changes) for changes in combinations]
    ranking = [] if "metric" in vary else ["metric"]  # It ranks the table, even where it chooses no epoch.
    checked = configs.checked_together(asked, given=[*vary, *given], excused=ranking)
    start = flattened(config.to_dict())
    trials: list[Trial] = []
    for changes, as_asked, as_checked in zip(combinations, asked, checked):
        if any(trial.config == as_checked for trial in trials):
            continue
        values, kept = flattened(as_asked.to_dict()), flattened(as_checked)
        changed = {name: values[name] for name in changes if values[name] != start.get(name)}
        shown = {name: str(values.get(name, "")) if kept.get(name, 0) == values.get(name) else "" for name in vary}
        trials.append(Trial(_folder(changed), as_checked, shown))
    return trials


def _scores(results: Sequence[Record], metrics: Sequence[str]) -> Record:
    parts = [part for part in ("validation", "test") if results[0][part]]
    return summary({f"{part}_{name}": [result[part][name] for result in results] for part in parts for name in metrics})


def sweep(
    config: ConfigDict,
    vary: Mapping[str, Sequence[Json]],
    workdir: str | Path,
    *,
    seeds: int = 1,
    one_at_a_time: bool = False,
    given: Collection[str] = (),
) -> list[Record]:
    """Trains every combination of values, or each change alone, and writes table.md and table.csv in `workdir`.

    `vary` maps dotted settings, such as "options.width", to values. A run that diverges gets a note in its row.
    `given` is as for `configs.checked`.
    """
    workdir, trials = user_path(workdir), _trials(config, vary, one_at_a_time, given)
    ledger = ledger_of(workdir, (trial.config for trial in trials))
    ledger.check("table.md", "table.csv")
    metrics = TASKS[trials[0].config["task"]].epoch_metrics
    records, cache = [], SplitsCache()
    for trial in trials:
        try:
            runs = train_seeds(trial.config, workdir / trial.folder, seeds, cache)
        except Diverged as error:
            log.warning("%s", error)
            found: Record = {"note": "diverged"}
        else:
            results = [run.result() for run in runs]
            found = _scores(results, metrics) | costs(results)
        records.append(trial.values | found | {"folder": trial.folder})
    ranked_by = config.metric if config.metric in metrics else metrics[0]
    records.sort(key=lambda record: record.get(f"validation_{ranked_by}", -math.inf), reverse=True)
    save(ledger, records, CAPTION)
    return records
