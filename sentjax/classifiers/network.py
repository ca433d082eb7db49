"""A classifier made of a Flax module on the model contract, and a vocabulary of words."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence
from typing import Any, cast

import flax.linen as nn
import jax
import numpy as np

from sentjax import batching, devices
from sentjax.classifiers.base import MAX_WORK, Classifier
from sentjax.models import takes_tree
from sentjax.occlusion import occlude
from sentjax.runs import Run
from sentjax.text import Reading, WordReader

Arrays = dict[str, Sequence[np.ndarray]]


def batches(arrays: Arrays) -> Iterator[tuple[list[int], dict[str, np.ndarray]]]:
    """Pads per-position arrays, "ids" among them. Yields each batch's text numbers, and the model's keyword inputs."""
    lengths = [len(ids) for ids in arrays["ids"]]
    for chosen, rows, size in batching.inference_batches(lengths, batching.Economy(), jax.local_device_count()):
        yield chosen, batching.padded_inputs(arrays, chosen, rows, size)


@functools.partial(jax.jit, static_argnums=0)
def forward_batch(model: nn.Module, variables: Any, inputs: dict[str, Any]) -> Any:
    """The logits of one padded batch."""
    inputs = dict(inputs)
    with jax.default_matmul_precision("highest"):
        return model.apply(variables, inputs.pop("ids"), inputs.pop("lengths"), **inputs)


def forward(model: nn.Module, variables: Any, arrays: Arrays) -> np.ndarray:
    """The logits [texts, classes] of any number of texts, computed on this host's devices."""
    local = jax.local_devices()
    pending = []
    for chosen, inputs in batches(arrays):
        spread = len(local) > 1 and len(inputs["ids"]) % len(local) == 0
        pending.append((chosen, forward_batch(model, variables, devices.shard(inputs, local) if spread else inputs)))
    logits = np.zeros((len(arrays["ids"]), model.num_classes))
    for chosen, result in pending:
        logits[chosen] = np.asarray(result)[: len(chosen)]
    return logits


def _positions(reading: Reading, words_G2: np.ndarray) -> np.ndarray:
    return np.stack([reading.slots[words_G2[:, 0], 0], reading.slots[words_G2[:, 1] - 1, 1]], axis=1)


class Network(Classifier):
    """`model`, `variables` and `reader` are open to researchers. `engine` is that of `sentjax.occlude`."""

    mask = "zero"

    def __init__(
        self,
        model: nn.Module,
        variables: Any,
        reader: WordReader,
        class_names: Sequence[str],
        *,
        name: str = "model",
        run: Run | None = None,
        engine: str = "auto",
    ) -> None:
        self.model, self.variables, self.reader = model, jax.device_put(variables), reader
        self.class_names, self.name, self.run = tuple(class_names), name, run
        self.occluder = occlude(cast(Any, model.apply), engine=engine)

    def read(self, text: str) -> Reading:
        return self.reader.read(text)

    def arrays(self, readings: Sequence[Reading]) -> Arrays:
        """What the model takes for each text, position by position."""
        return self.reader.arrays(readings, ["tree"] if takes_tree(self.model) else [])

    def logits(self, readings: Sequence[Reading]) -> np.ndarray:
        return forward(self.model, self.variables, self.arrays(readings))

    def flax_call(self, reading: Reading) -> tuple[nn.Module, Any, dict[str, np.ndarray]]:
        return self.model, self.variables, next(batches(self.arrays([reading])))[1]

    def hide(self, reading: Reading, hidden: np.ndarray) -> Reading:
        """Any punctuation between two hidden words goes with them, as it does in a phrase."""
        ids, gone = reading.ids.copy(), np.zeros(len(reading.slots) + 2, np.int8)
        gone[1:-1][hidden] = 1
        for start, end in _positions(reading, np.flatnonzero(np.diff(gone)).reshape(-1, 2)).tolist():
            ids[start:end] = 0
        return dataclasses.replace(reading, ids=ids)

    def work(self, reading: Reading, ranges: np.ndarray) -> float:
        if (plain := super().work(reading, ranges)) <= MAX_WORK:
            return plain  # Not worth tracing a plan for.
        inputs = self.flax_call(reading)[2]
        plan = self.occluder.plan(self.variables, spans=_positions(reading, ranges)[None], **inputs)
        return plan.passes * len(reading.ids)

    def occlude(self, readings: Sequence[Reading], groups: Sequence[np.ndarray]) -> list[tuple[np.ndarray, np.ndarray]]:
        ranges = list(map(_positions, readings, groups))
        # Where the groups are single positions and cover the texts, the engine needs no spans, and fewer shapes.
        single = all(len(own) >= len(one.ids) and (np.diff(own) <= 1).all() for one, own in zip(readings, ranges))
        pending = []
        for chosen, inputs in batches(self.arrays(readings)):
            ids, lengths, spans = inputs.pop("ids"), inputs.pop("lengths"), None
            if not single:
                count = batching.bucket(max(len(ranges[i]) for i in chosen))
                spans = batching.pad([ranges[i] for i in chosen], len(ids), count)
            pending.append((chosen, self.occluder(self.variables, ids, lengths, spans, **inputs)))
        results: list[Any] = [None] * len(readings)
        for chosen, result in pending:
            for i, logits, deltas in zip(chosen, np.asarray(result.logits, float), np.asarray(result.deltas, float)):
                start, end = ranges[i].T
                own = deltas.take(start, axis=0, mode="clip") if single else deltas[: len(start)]
                results[i] = logits, np.where((start < end)[:, None], own, 0)
        return results
