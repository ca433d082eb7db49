"""From a config to a finished run."""

import contextlib
import dataclasses
import json
import logging
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import jax
import numpy as np

from sentjax import devices
from sentjax.classifiers import load
from sentjax.classifiers.loading import blueprint_of
from sentjax.classifiers.probe import probe
from sentjax.datasets import Examples, Splits, load_splits
from sentjax.errors import UserError
from sentjax.runs import Run, claim
from sentjax.storage import digest, user_path
from sentjax.tasks import TASKS
from sentjax.text import MAX_CHARACTERS
from sentjax.training import resuming
from sentjax.training.interface import Outcome
from sentjax.training.job import Job, RunSettings
from sentjax.training.journal import Callback, Journal
from sentjax.training.meters import Lap, Stopwatch
from sentjax.training.origins import Origin
from sentjax.training.planning import Plan, plan
from sentjax.types import Json, Variables

log = logging.getLogger(__name__)

_FINISHED = "finished-stages"  # No stage can have this name.


@dataclasses.dataclass
class _Tally:
    """What the finished `stages` have given."""

    stages: int = 0
    history: list[dict[str, Json]] = dataclasses.field(default_factory=list)
    best_stage: str | None = None
    best_epoch: int = 0
    validation: dict[str, Json] | None = None
    seconds: float = 0.0
    cpu_seconds: float = 0.0

    def add(self, name: str, outcome: Outcome, lap: Lap) -> None:
        self.stages += 1
        self.history += outcome.history
        self.validation = outcome.validation
        if outcome.best_epoch:
            self.best_stage, self.best_epoch = name, outcome.best_epoch
        # Epochs keep their own time, which survives an interruption.
        laps = [Lap(row["seconds"], row["cpu_seconds"]) for row in outcome.history] or [lap]
        self.seconds += sum(lap.seconds for lap in laps)
        self.cpu_seconds += sum(lap.cpu_seconds for lap in laps)


def _run_stages(planned: Plan, job: Job) -> tuple[Variables, _Tally]:
    finished = job.journal.run.checkpoints(_FINISHED)
    saved = finished.restore()
    devices.wait_for_hosts("stages")
    if saved:
        variables, tally = saved.tree, _Tally(**saved.record)
        log.info("Resuming after the stage %s.", planned.stages[tally.stages - 1].name)
    else:
        variables, tally = planned.origin.variables(job), _Tally()
    for stage in planned.stages[tally.stages :]:
        job.journal.earlier = list(tally.history)
        stopwatch = Stopwatch()
        outcome = stage(job).run(variables)
        variables = outcome.variables
        tally.add(stage.name, outcome, stopwatch.read())
        if outcome.history:
            job.journal.write(outcome.history)
        if tally.stages < len(planned.stages):
            finished.save(tally.stages, variables, vars(tally))
    return variables, tally


def _result(job: Job, splits: Splits, variables: Variables, tally: _Tally) -> dict[str, Json]:
    task, validation = job.task, tally.validation
    if splits.validation:
        labels, probabilities = job.validation.labels, job.probabilities(variables, job.validation.inputs)
        task = task.tuned(labels, probabilities)
        validation = task.metrics(labels, probabilities)
    test = job.held_out(splits.test) if splits.test else None
    return {
        "task": task.learnt(),
        "best_stage": tally.best_stage,
        "best_epoch": tally.best_epoch,
        "validation": validation,
        "test": task.metrics(test.labels, job.probabilities(variables, test.inputs)) if test else None,
        "counts": splits.counts,
        "probe": probe(job.model, variables, job.reader.vocab_size),
        "parameters": sum(leaf.size for leaf in jax.tree.leaves(variables)),
        "seconds": tally.seconds,
        "cpu_seconds": tally.cpu_seconds,
    }


def _doubts(job: Job, result: Mapping[str, Json]) -> list[str]:
    """Warns of a model that may be useless, going by the larger of the two sets that it was scored on."""
    scored = [result[part] for part in ("test", "validation") if result[part]]
    doubts = job.task.doubts(max(scored, key=lambda metrics: metrics["examples"])) if scored else []
    for doubt in doubts:
        log.warning("%s", doubt)
    return doubts


def _check_data(planned: Plan, splits: Splits) -> None:
    for part in (splits.train, splits.validation, splits.test):
        if any(len(text) > MAX_CHARACTERS for text in part.texts):
            raise UserError(f"{part.name} has a text of over {MAX_CHARACTERS:,} characters, the limit; split it.")
    for stage in planned.stages:
        stage.check_data(splits)


def _new_run(workdir: Path, config: dict[str, Json], planned: Plan, splits: Splits) -> Run:
    data = resuming.data_digest(splits)
    design, task_name = planned.origin.design(splits, data), RunSettings.of(config).task
    run = Run(
        path=workdir,
        config=config,
        model=design.model,
        options=design.options,
        class_names=list(splits.train.class_names),
        tokenizer=design.reader.settings,
        data=data,
        vocabulary_digest=digest(design.reader.vocabulary),
        task=task_name,
        prepared=TASKS[task_name](splits.train.class_names).prepared(splits.train.labels).learnt(),
        unlabelled=resuming.unlabelled_digest(config, splits),
    )
    devices.wait_for_hosts("designed")
    if devices.is_primary():
        run.create(design.reader.vocabulary, np.union1d(splits.train.fingerprints, splits.validation.fingerprints))
    devices.wait_for_hosts("created")
    return run


def _job(run: Run, origin: Origin, splits: Splits, on_epoch: Callback | None = None) -> Job:
    """The reader is the run's own, so that a run goes on reading as it began."""
    reader, model = blueprint_of(run)
    return Job(
        config=origin.config,
        reader=reader,
        model=model,
        task=run.restore_task(),
        train_examples=splits.train,
        validation_examples=splits.validation,
        unlabelled_texts=splits.unlabelled,
        journal=Journal(run, on_epoch),
        starts_trained=origin.brings_weights,
    )


@contextlib.contextmanager
def scratch_job(config: dict[str, Json], splits: Splits) -> Iterator[tuple[Job, Variables]]:
    """A job and its first weights, for work that leaves no run behind."""
    devices.cache_compilations()
    planned = plan(config)
    _check_data(planned, splits)
    with tempfile.TemporaryDirectory(prefix="sentjax-") as folder:
        job = _job(_new_run(Path(folder), config, planned, splits), planned.origin, splits)
        yield job, planned.origin.variables(job)


def train_run(
    config: Mapping[str, Json],
    workdir: str | Path,
    examples: Examples | None = None,
    *,
    splits: Splits | None = None,
    on_epoch: Callback | None = None,
) -> Run:
    """Trains, resumes, or finds the run finished. `config` is as `configs.checked` gives it.

    `examples` take the place of the config's `data`, and `splits` spare a second reading of it. The test set is
    scored once, after validation has chosen the epoch. Several hosts must share the folder.
    """
    devices.cache_compilations()
    workdir, config = user_path(workdir), json.loads(json.dumps(config))
    planned = plan(config)
    earlier = resuming.existing(workdir, config, planned.unread)  # Refuses before the data is read.
    splits = splits or load_splits(config, examples)
    if not (earlier and earlier.finished):  # A study opens a finished run without reading the unlabelled texts.
        _check_data(planned, splits)
    with claim(workdir) if devices.is_primary() else contextlib.nullcontext():
        run = resuming.existing(workdir, config, planned.unread)
        if run:
            resuming.check_same_data(run, config, splits)
        if run and run.finished:
            if run.result().get("probe"):
                load(workdir)  # Refuses a model whose code has changed.
            log.info("The run in %s has already finished.", workdir)
            return run
        run = run or _new_run(workdir, config, planned, splits)
        job = _job(run, planned.origin, splits, on_epoch)
        variables, tally = _run_stages(planned, job)
        checkpoints = [_FINISHED, *(stage.name for stage in planned.stages)]
        result = _result(job, splits, variables, tally)
        run.finish(variables, result | {"doubts": _doubts(job, result)}, checkpoints)
        devices.wait_for_hosts("finished")
    return run
