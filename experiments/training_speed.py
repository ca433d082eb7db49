"""python experiments/training_speed.py --config=weibo_cnn_bilstm [--data=FILE] [--batches=N] [--pad_to=2000]

Times an epoch of a recipe beside the same model in PyTorch, on the same batches. It needs the `bench` extra.
"""

import itertools
import time
from collections.abc import Callable, Mapping, Sequence

import jax
import numpy as np
import optax
import torch
from absl import app, flags, logging

from sentjax import batching, configs, devices, models
from sentjax.benchmark.peers import twin
from sentjax.benchmark.timing import hardware
from sentjax.datasets import load_splits
from sentjax.memory import keep_freed_memory
from sentjax.tasks import Multiclass, Task
from sentjax.text import Reader, TextSettings, fit_reader
from sentjax.training import Batch, Encoded
from sentjax.training.descent import Descent
from sentjax.training.loop import compile_step
from sentjax.training.losses import supervised_loss
from sentjax.training.optimizers import OptimizerSettings
from sentjax.types import Json, Variables

Step = Callable[[Batch], float]


def our_step(config: Mapping[str, Json], reader: Reader, model: models.Model, task: Task, variables: Variables) -> Step:
    """Without word dropout or an average of the weights, which the twin lacks."""
    optimizer = OptimizerSettings.of(config).build(config["learning_rate"], steps=1, by_layer=optax.identity())
    learner = Descent(supervised_loss(reader, model, task, {}), optimizer)
    step = compile_step(learner)
    state = devices.replicate(learner.start(variables), jax.devices())
    numbers = itertools.count()

    def run(batch: Batch) -> float:
        nonlocal state
        state, metrics = step(state, devices.shard(batch, jax.devices()), 0, next(numbers))
        return float(metrics["loss"])

    return run


def torch_step(config: Mapping[str, Json], model: models.Model, variables: Variables) -> Step:
    module = twin(model.module, variables)
    if module is None:
        raise SystemExit("Only cnn and cnn_bilstm have a twin in PyTorch.")
    parameters, rate = module.train().parameters(), config["learning_rate"]
    optimizer: torch.optim.Optimizer
    if config["optimizer"] == "rmsprop":
        optimizer = torch.optim.RMSprop(parameters, rate, 0.9)
    else:
        optimizer = torch.optim.Adam(parameters, rate, fused=True)

    def run(batch: Batch) -> float:
        arrays = batch.inputs["ids"], batch.inputs["lengths"], batch.labels
        ids, lengths, labels = (torch.from_numpy(array).long() for array in arrays)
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
    ids = batch.inputs["ids"]
    return batch._replace(inputs=batch.inputs | {"ids": batching.pad(list(ids[:, :size]), len(ids), size)})


def trimmed(batch: Batch) -> Batch:
    return resized(batch, max(batch.inputs["lengths"].max(), 1))


def main(_: list[str]) -> None:
    logging.set_verbosity(logging.WARNING)
    devices.cache_compilations()
    options = flags.FLAGS
    config = configs.checked(configs.resolve(options.config, {"data": options.data} if options.data else {}))
    splits, rows = load_splits(config), config["batch_size"]
    examples, task = splits.train, Multiclass(splits.train.class_names)
    reader = fit_reader(TextSettings.of(config), examples.texts)
    sizes = {"vocab_size": reader.vocab_size, "num_classes": len(task.class_names)}
    model = models.create(config["model"], **sizes, **config["options"])
    inputs = reader.encode(examples.texts, max_length=config["max_length"])
    data = Encoded(inputs, examples.labels, task.weights(examples.labels, balance=0))
    epoch = batching.training_batches(data.lengths, rows, np.random.default_rng(0), model.economy)
    batches = [data.batch(*shape) for shape in epoch[: options.batches]]
    variables = model.init()
    ours = our_step(config, reader, model, task, variables)
    theirs = torch_step(config, model, variables)

    one_of_each_shape = list({batch.inputs["ids"].shape: batch for batch in batches}.values())
    print(f"{hardware()}; {len(batches)} of an epoch's {len(epoch)} batches")
    print(f"First step of each shape: ours {seconds(ours, one_of_each_shape):.1f} s, ", end="")
    print(f"PyTorch {seconds(theirs, one_of_each_shape):.1f} s")
    contenders = {
        "sentjax": (ours, batches),
        "PyTorch, same batches": (theirs, batches),
        "PyTorch, each cut to its longest text": (theirs, list(map(trimmed, batches))),
    }
    if options.pad_to:  # All these batches cost the same, so a few stand for the rest.
        contenders[f"PyTorch, padded to {options.pad_to}"] = (theirs, [resized(b, options.pad_to) for b in batches[:4]])
        theirs(resized(batches[0], options.pad_to))
    times = {name: seconds(step, some) * len(epoch) / len(some) for name, (step, some) in contenders.items()}
    for name, value in times.items():
        print(f"{name}: {value:.1f} s an epoch, {value / times['sentjax']:.2f}×")


if __name__ == "__main__":
    keep_freed_memory()
    flags.DEFINE_string("config", "imdb_cnn", "A recipe whose model is cnn or cnn_bilstm.")
    flags.DEFINE_string("data", None, "A file to use in place of the recipe's data.")
    flags.DEFINE_integer("batches", None, "Time only this many batches, and scale up to an epoch.")
    flags.DEFINE_integer("pad_to", None, "Also time PyTorch with every text padded to this length.")
    app.run(main)
