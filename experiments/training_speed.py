"""python experiments/training_speed.py --config=weibo_cnn_bilstm [--data=FILE] [--batches=N] [--pad_to=2000]

Times an epoch of a recipe beside the same model in PyTorch, on the same batches. It needs the `bench` extra.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np
import torch
from absl import app, flags, logging

from sentjax import batching, configs, devices, models
from sentjax.benchmark.peers import twin
from sentjax.benchmark.timing import hardware
from sentjax.datasets import load_splits
from sentjax.memory import keep_freed_memory
from sentjax.training.losses import classification_loss
from sentjax.training.optimizers import build_optimizer
from sentjax.training.preparation import prepare
from sentjax.training.step import State, make_step
from sentjax.training.trainer import encode

Batch = dict[str, np.ndarray]
Step = Callable[[Batch], float]


def our_step(config: Mapping[str, Any], model: Any, variables: Any) -> Step:
    optimizer = build_optimizer(config, model, epoch_steps=1)
    step = make_step(classification_loss(model, word_dropout=0), optimizer, average=0)
    state = devices.replicate(State.start(variables, optimizer, average=0), jax.devices())

    def run(batch: Batch) -> float:
        nonlocal state
        state, loss = step(state, devices.shard(batch, jax.devices()), 0)
        return float(loss)

    return run


def torch_step(config: Mapping[str, Any], model: Any, variables: Any) -> Step:
    if (module := twin(model, variables)) is None:
        raise SystemExit("Only cnn and cnn_bilstm have a twin in PyTorch.")
    parameters, rate = module.train().parameters(), config["learning_rate"]
    rmsprop = config["optimizer"] == "rmsprop"
    optimizer = (
        torch.optim.RMSprop(parameters, rate, 0.9) if rmsprop else torch.optim.Adam(parameters, rate, fused=True)
    )

    def run(batch: Batch) -> float:
        ids, lengths, labels = (torch.from_numpy(batch[name]).long() for name in ("ids", "lengths", "labels"))
        optimizer.zero_grad()
        loss = torch.nn.functional.cross_entropy(module(ids, lengths), labels)
        loss.backward()
        optimizer.step()
        return loss.item()

    return run


def seconds(step: Step, batches: Sequence[Batch]) -> float:
    start = time.perf_counter()
    for batch in batches:
        step(batch)
    return time.perf_counter() - start


def resized(batch: Batch, size: int) -> Batch:
    return batch | {"ids": batching.pad(list(batch["ids"][:, :size]), len(batch["ids"]), size)}


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    devices.cache_compilations()
    options = flags.FLAGS
    config = configs.checked(configs.resolve(options.config, {"data": options.data} if options.data else {}))
    splits, rows = load_splits(config), config["batch_size"]
    prepared = prepare(config, splits)
    data, variables = encode(prepared, splits.train, max_length=config["max_length"]), models.initialize(prepared.model)
    epoch = batching.training_batches(data.lengths, rows, np.random.default_rng(0), batching.Economy())
    batches = [data.batch(chosen, rows, size) for chosen, _, size in epoch[: options.batches]]
    ours, theirs = our_step(config, prepared.model, variables), torch_step(config, prepared.model, variables)

    one_of_each_shape = list({batch["ids"].shape: batch for batch in batches}.values())
    print(f"{hardware()}; {len(batches)} of an epoch's {len(epoch)} batches")
    print(f"First step of each shape: ours {seconds(ours, one_of_each_shape):.1f} s, ", end="")
    print(f"PyTorch {seconds(theirs, one_of_each_shape):.1f} s")
    contenders = {
        "sentjax": (ours, batches),
        "PyTorch, same batches": (theirs, batches),
        "PyTorch, each cut to its longest text": (theirs, [resized(b, max(b["lengths"].max(), 1)) for b in batches]),
    }
    if options.pad_to:  # All these batches cost the same, so a few stand for the rest.
        contenders[f"PyTorch, padded to {options.pad_to}"] = (theirs, [resized(b, options.pad_to) for b in batches[:4]])
        theirs(resized(batches[0], options.pad_to))
    times = {name: seconds(step, own) * len(epoch) / len(own) for name, (step, own) in contenders.items()}
    for name, value in times.items():
        print(f"{name}: {value:.1f} s an epoch, {value / times['sentjax']:.2f}×")


if __name__ == "__main__":
    keep_freed_memory()
    flags.DEFINE_string("config", "imdb_cnn", "A recipe whose model is cnn or cnn_bilstm.")
    flags.DEFINE_string("data", None, "A file to use in place of the recipe's data.")
    flags.DEFINE_integer("batches", None, "Time only this many batches, and scale up to an epoch.")
    flags.DEFINE_integer("pad_to", None, "Also time PyTorch with every text padded to this length.")
    app.run(main)
