"""A paper's table beside ours."""

import functools
import json
import statistics
import timeit
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import jax

from sentjax import configs
from sentjax.classifiers import load
from sentjax.datasets import Splits
from sentjax.errors import UserError, check_choice
from sentjax.runs import Run
from sentjax.storage import user_path, write_json
from sentjax.studies import baselines
from sentjax.studies.papers import TABLES
from sentjax.studies.seeds import Record, SplitsCache, costs, ledger_of, save, summary, train_seeds
from sentjax.training.resuming import data_digest
from sentjax.types import Json

_COLOURS = 10  # Matplotlib repeats its colours after so many.


def _remembered(path: Path, compute: Callable[[], Json]) -> Json:
    if not path.exists():
        write_json(path, compute())
    return json.loads(path.read_bytes())


def _explain_ms(run: Run, splits: Splits) -> float:
    """The time to explain the test text of median length, tokenizing included and compiling not."""
    classifier = load(run.path)
    text = sorted(splits.test.texts, key=len)[len(splits.test) // 2]
    classifier.explain([text])
    return 1000 * statistics.median(timeit.repeat(lambda: classifier.explain([text]), number=1, repeat=5))


def _scores(tests: Sequence[Record], with_f1: bool) -> Record:
    names = ("accuracy", "macro_f1", "weighted_f1") if with_f1 else ("accuracy",)
    columns = {name: [test[name] for test in tests] for name in names}
    for name in tests[0]["per_class"] if with_f1 else ():
        columns[f"f1 {name}"] = [test["per_class"][name]["f1"] for test in tests]
    return summary(columns)


def _plot(path: Path, records: Sequence[Record], title: str) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator

    figure = Figure((7, 4.5), dpi=110, layout="constrained")
    axes = figure.subplots()
    timed = [record for record in records if "explain_ms" in record]
    for number, record in enumerate(timed):
        marker = "o" if number < _COLOURS else "s"
        point = record["explain_ms"], record["accuracy"]
        axes.errorbar(*point, yerr=record["accuracy_sd"], fmt=marker, capsize=3, label=record["row"])
    axes.set(xscale="log", xlabel="Milliseconds to explain a text of median length", ylabel="Test accuracy")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.25)
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(path)


def _caption(data: str, first_row: str, counts: Mapping[str, int], costly: Sequence[str]) -> str:
    caption = (
        f"Our figures are on {data}, where {first_row} has {counts['train']:,} training and {counts['test']:,} test "
        f"texts, of which {counts['test_leaked']:,} are also in training. They are means ± standard deviations over "
        "`seeds` runs. The paper's are on its own data and split."
    )
    if costly:
        caption += f" On a CPU, the budget for each of {', '.join(costly)} is one seed."
    return caption


def reproduce(
    table: str,
    workdir: str | Path,
    *,
    rows: Sequence[str] = (),
    seeds: int | None = None,
    changes: Mapping[str, Json] | None = None,
) -> tuple[list[Record], str]:
    """Trains what is missing, writes table.md, table.csv and table.png, and returns the records and their caption.

    `changes` apply to every row's recipe. A row gets `seeds` runs: by default three, or one if it is costly on a CPU.
    """
    check_choice("table", table, TABLES)
    for name in rows:
        check_choice("row", name, TABLES[table])
    workdir, changes, paper = user_path(workdir), changes or {}, TABLES[table]
    chosen = {name: row for name, row in paper.items() if name in rows or not rows}
    asked = [configs.resolve(row.recipe, changes) for row in chosen.values()]
    planned = configs.checked_together(asked, given=changes)
    ledger = ledger_of(workdir, planned)
    ledger.check("table.md", "table.csv", "table.png")
    cache = SplitsCache()
    splits = cache.of(planned[0], training=False)
    if not splits.test:
        raise UserError("A paper's table needs a test set; set test_share above 0.")

    records = []
    with_f1 = any(row.paper_f1 for row in paper.values())
    costly = [name for name, row in chosen.items() if row.one_seed and not seeds and jax.default_backend() == "cpu"]
    for (name, row), config in zip(chosen.items(), planned):
        runs = train_seeds(config, workdir / name, 1 if name in costly else seeds or 3, cache)
        results = [run.result() for run in runs]
        timing = _remembered(workdir / name / "explain_ms.json", functools.partial(_explain_ms, runs[0], splits))
        record: Record = {"row": name, "paper_accuracy": row.paper_accuracy, "paper_f1": row.paper_f1}
        record |= _scores([result["test"] for result in results], with_f1)
        records.append(record | costs(results) | {"explain_ms": timing})
    if with_f1:
        digest = data_digest(splits)
        for baseline in (baselines.majority, baselines.character_ngrams):
            path = workdir / f"{baseline.__name__}-{digest}.json"
            test = _remembered(path, functools.partial(baseline, splits))
            records.append({"row": baseline.__name__} | _scores([test], with_f1))

    data = Path(planned[0]["data"]).name
    caption = _caption(data, next(iter(chosen)), splits.counts, costly)
    save(ledger, records, caption)
    with ledger.writing("table.png") as scratch:
        _plot(scratch, records, data)
    return records, caption
