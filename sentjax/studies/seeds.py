"""One config over several seeds, and the table that sums such groups up."""

import dataclasses
import logging
import statistics
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import jax

from sentjax.datasets import DataSettings, Splits, load_splits
from sentjax.render.grids import markdown
from sentjax.runs import Run
from sentjax.storage import Ledger
from sentjax.tables import write_table
from sentjax.training import train_run
from sentjax.types import Json

log = logging.getLogger(__name__)

Record = dict[str, Json]
_DIGITS = {"parameters": ",.0f", "train_cpu_seconds": ",.0f", "explain_ms": ",.1f", "seeds": "d"}


class SplitsCache:
    """Reads a study's data once for each way of splitting it."""

    def __init__(self) -> None:
        self._splits: dict[DataSettings, Splits] = {}

    def of(self, config: Mapping[str, Json], training: bool = True) -> Splits:
        """Unlabelled texts of a named data set matter only in `training`, and are slow to read."""
        settings = DataSettings.of(config)
        if not training:
            settings = dataclasses.replace(settings, unlabelled=False)
        if settings not in self._splits:
            self._splits[settings] = load_splits(vars(settings))
        return self._splits[settings]


def train_seeds(config: Mapping[str, Json], folder: Path, seeds: int, cache: SplitsCache) -> list[Run]:
    """Runs with the config's seed and those after it, all on the same split. Finished ones are only opened."""
    runs = []
    folders = {seed: folder / f"seed{seed}" for seed in range(config["seed"], config["seed"] + seeds)}
    training = not all((workdir / "result.json").exists() for workdir in folders.values())
    for seed, workdir in folders.items():
        log.info("%s, seed %d", folder.name, seed)
        runs.append(train_run({**config, "seed": seed}, workdir, splits=cache.of(config, training)))
    if training:
        jax.clear_caches()  # The next config has other programs.
    return runs


def ledger_of(workdir: Path, configs: Iterable[Mapping[str, Json]]) -> Ledger:
    """What guards a study's tables. Any setting that is a string may name an input."""
    named = {value for config in configs for value in config.values() if isinstance(value, str)}
    return Ledger(workdir, sorted(named))


def summary(columns: Mapping[str, Sequence[float]]) -> Record:
    """Each column's mean over seeds, and as NAME_sd its sample standard deviation."""
    record: Record = {}
    for name, values in columns.items():
        spread = statistics.stdev(values) if len(values) > 1 else None
        record |= {name: statistics.fmean(values), f"{name}_sd": spread}
    return record


def costs(results: Sequence[Record]) -> Record:
    seconds = statistics.fmean(result["cpu_seconds"] for result in results)
    return {"seeds": len(results), "parameters": results[0]["parameters"], "train_cpu_seconds": seconds}


def _cell(record: Record, name: str) -> str:
    value, spread = record.get(name), record.get(f"{name}_sd")
    if value is None or isinstance(value, str):
        return value or ""
    return format(value, _DIGITS.get(name, ".3f")) + ("" if spread is None else f" ± {spread:.3f}")


def as_rows(records: Sequence[Record]) -> list[list[str]]:
    """The records as cells under a header, without the columns that are empty."""
    names = dict.fromkeys(name for record in records for name in record if not name.endswith("_sd"))
    used = [name for name in names if any(_cell(record, name) for record in records)]
    return [used, *([_cell(record, name) for name in used] for record in records)]


def save(ledger: Ledger, records: Sequence[Record], caption: str) -> None:
    with ledger.writing("table.md") as scratch:
        scratch.write_text(f"{markdown(as_rows(records))}\n\n{caption}\n", encoding="utf-8")
    with ledger.writing("table.csv") as scratch:
        write_table(scratch, records, "csv")
