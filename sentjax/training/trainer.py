"""From a config to a finished run."""

import contextlib
import json
import logging
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax
import numpy as np

from sentjax import devices
from sentjax.classifiers import load
from sentjax.classifiers.probe import probe
from sentjax.datasets import Examples, Splits, load_splits
from sentjax.errors import UserError
from sentjax.models import LinenModel
from sentjax.pretrained import is_pretrained
from sentjax.runs import Run, claim
from sentjax.storage import digest, digest_arrays
from sentjax.text import MAX_CHARACTERS
from sentjax.training import stages
from sentjax.training.finetuning import prepare_encoder
from sentjax.training.loop import Encoded, fit
from sentjax.training.preparation import Inputs, Prepared, prepare

log = logging.getLogger(__name__)


def _differences(saved: Mapping[str, Any], asked: Mapping[str, Any]) -> list[str]:
    found = []
    for name in sorted(saved.keys() & asked.keys()):
        if isinstance(saved[name], dict) and saved[name].keys() == asked[name].keys():
            found += [f"{name}.{difference}" for difference in _differences(saved[name], asked[name])]
        elif saved[name] != asked[name]:
            found.append(f"{name} is {saved[name]!r} there and {asked[name]!r} here")
    return found


def _existing(workdir: Path, config: Mapping[str, Any]) -> Run | None:
    """The folder's run, unless it failed before it had saved anything, and so can give way to a corrected one."""
    if not (workdir / "run.json").exists():
        return None
    run = Run.open(workdir)
    if not run.finished and not any((workdir / name).exists() for name in ("checkpoints", "weights")):
        return None
    if differences := _differences(run.config, config):
        raise UserError(f"{workdir} holds a run with another config ({differences[0]}); use another --workdir.")
    return run


def _cut(inputs: Inputs, max_length: int | None) -> Inputs:
    return {name: [row[:max_length] for row in rows] for name, rows in inputs.items()}


def encode(prepared: Prepared, examples: Examples, balance: float = 0.0, max_length: int | None = None) -> Encoded:
    """With `balance` 1 every class weighs the same in all, and with 0 every text does."""
    inputs = _cut(prepared.encode(examples.texts), max_length)
    weights = np.bincount(examples.labels)[examples.labels] ** -float(balance)
    return Encoded(inputs, examples.labels, (weights / weights.mean()).astype(np.float32))


def _learn(prepared: Prepared, splits: Splits, config: Mapping[str, Any], workdir: Path) -> tuple[Any, dict[str, Any]]:
    """The best variables, and the run's result."""
    model, class_names = prepared.model, splits.train.class_names
    train = encode(prepared, splits.train, config["balance"], config["max_length"])
    validation = encode(prepared, splits.validation)
    unlabelled = prepared.encode(splits.unlabelled)
    variables, history, best_epoch = prepared.initial(), [], 0
    clock, cpu_clock = time.monotonic(), time.process_time()
    if hasattr(model, "fit"):
        variables |= model.fit(train.inputs["ids"], train.labels, train.weights, unlabelled["ids"])
    fitting = {"seconds": time.monotonic() - clock, "cpu_seconds": time.process_time() - cpu_clock}
    if config["pretrain_epochs"]:
        texts = [*train.inputs["ids"], *unlabelled["ids"]][: config["pretrain_texts"] or None]
        own = stages.language_config(config)
        variables, record = fit(
            stages.language_stage(model, texts, validation.inputs["ids"], own), variables, own, workdir
        )
        history = record.history
    if variables["params"]:
        stage = stages.classifier_stage("classifier", model, train, validation, class_names, config)
        variables, record = fit(stage, variables, config, workdir, history)
        history, best_epoch = history + record.history, record.best_epoch
    if variables["params"] and config["self_training_epochs"]:
        own = {**config, "epochs": config["self_training_epochs"]}
        both = stages.with_guesses(model, variables, train, _cut(unlabelled, config["max_length"]))
        stage = stages.classifier_stage("self_training", model, both, validation, class_names, own)
        variables, record = fit(stage, variables, own, workdir, history)
        history, best_epoch = history + record.history, record.best_epoch
    return variables, {
        "best_epoch": best_epoch,
        "validation": stages.measure(model, variables, validation, class_names),
        "test": stages.measure(model, variables, encode(prepared, splits.test), class_names) if splits.test else None,
        "counts": splits.counts,
        "probe": probe(LinenModel(model), variables, model.vocab_size),
        "parameters": sum(leaf.size for leaf in jax.tree.leaves(variables)),
        **{name: sum(row[name] for row in [fitting, *history]) for name in fitting},
    }


def _data_digest(splits: Splits) -> str:
    parts = (splits.train, splits.validation, splits.test)
    if too_long := [part.name for part in parts if any(len(text) > MAX_CHARACTERS for text in part.texts)]:
        raise UserError(
            f"{too_long[0]} has a text of over {MAX_CHARACTERS:,} characters, which is the limit; split it."
        )
    arrays = [array for part in parts for array in (part.fingerprints, part.labels.astype("<i4"))]
    return digest(digest_arrays(arrays), splits.train.class_names)


def train_run(config: Mapping[str, Any], workdir: str | Path, examples: Examples | None = None) -> Run:
    """Trains, resumes, or finds the run finished. `examples` take the place of the config's `data`.

    The test set is read once, after validation has chosen the epoch. Several hosts must share the folder.
    """
    devices.cache_compilations()
    workdir, config = Path(workdir), json.loads(json.dumps(config))
    _existing(workdir, config)  # Refuses before the data is read.
    splits = load_splits(config, examples)
    data = _data_digest(splits)
    if config["self_training_epochs"] and not splits.unlabelled:
        raise UserError("Self-training needs unlabelled texts; use imdb with `unlabelled`, or 0 self_training_epochs.")
    with claim(workdir) if devices.is_primary() else contextlib.nullcontext():
        saved = _existing(workdir, config)
        if saved and saved.data != data:
            raise UserError(
                f"{workdir} holds a run on other data than {splits.train.name} has now; use another --workdir."
            )
        if saved and saved.finished:
            if saved.result().get("probe"):
                load(workdir)  # Refuses a model whose code has changed.
            log.info("The run in %s has already finished.", workdir)
            return saved
        devices.wait_for_hosts("opened")
        prepared = prepare_encoder(config, splits) if is_pretrained(config["model"]) else prepare(config, splits, saved)
        vocabulary, class_names = prepared.vocabulary, list(splits.train.class_names)
        run = Run(
            workdir, config, prepared.name, prepared.options, class_names, prepared.tokenizer, data, digest(vocabulary)
        )
        if saved and saved.vocabulary_digest != run.vocabulary_digest:
            raise UserError(f"The vocabulary has changed since {workdir} was started; use another --workdir.")
        if devices.is_primary():
            run.create(vocabulary, np.unique([*splits.train.fingerprints, *splits.validation.fingerprints]))
        variables, result = _learn(prepared, splits, config, workdir)
        run.finish(variables, result)
        devices.wait_for_hosts("finished")
    return run
