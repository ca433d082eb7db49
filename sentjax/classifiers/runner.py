"""A `Model` with its weights, run on padded batches. Axes: C classes."""

import collections
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np

from sentjax import batching, devices
from sentjax.attribution.subject import NotApplicable, Opened
from sentjax.classifiers import compiling
from sentjax.classifiers.backend import Backend, Row, Variant, without_deleted
from sentjax.classifiers.forward import forward_for
from sentjax.errors import UserError, check_choice
from sentjax.models import Model
from sentjax.occlusion import ENGINES, Occluder
from sentjax.progress import progress
from sentjax.text import Reading
from sentjax.text.interface import Reader
from sentjax.types import Inputs, Variables

KEPT = "kept_ids"  # An input with the ids that stay even inside a hidden span, and -1 elsewhere.
_FEW_BATCHES = 9  # So few need no progress bar.


class Padded(NamedTuple):
    """The numbers of some rows, and their padded inputs."""

    chosen: np.ndarray
    inputs: Inputs


def _apply(model: Model, variables: Variables, ids: jax.Array, lengths: jax.Array, **inputs: jax.Array) -> jax.Array:
    kept = inputs.pop(KEPT, None)
    return model.apply(variables, ids if kept is None else jnp.where(kept >= 0, kept, ids), lengths, **inputs)


class Runner(Backend):
    """`engine` is that of `sentjax.occlude`. With "auto", a model may ask to be run again for each variant."""

    def __init__(self, model: Model, variables: Variables, engine: str = "auto") -> None:
        check_choice("engine", engine, ENGINES)
        self.model, self.variables, self.engine = model, jax.device_put(variables), engine
        self.num_classes, self.inputs = model.num_classes, model.inputs
        self.windows, self.economy = model.windows, model.economy
        self._forward = forward_for(self.variables)
        self._occluders: dict[tuple[int, bool], Occluder] = {}
        self.estimates_in_batches = False

    def __reduce__(self) -> tuple[type[Self], tuple[Model, Variables, str]]:
        return type(self), (self.model, devices.to_host(self.variables), self.engine)

    def occluder(self, reader: Reader, hasty: bool = False) -> Occluder:
        """The engine for this model, with the reader's mask. A `hasty` one is compiled as `compiling.in_haste` says."""
        if reader.mask_id is None:
            raise UserError("The engine keeps a hidden word's place, and so cannot delete it; use another mask.")
        if (reader.mask_id, hasty) not in self._occluders:
            apply = functools.partial(_apply, self.model.hiding_with(reader.mask_id))
            options = compiling.in_haste() if hasty else None
            self._occluders[reader.mask_id, hasty] = Occluder(apply, self.engine, reader.mask_id, options)
        return self._occluders[reader.mask_id, hasty]

    def batches(self, rows: Sequence[Row], economy: batching.Economy) -> Iterator[Padded]:
        arrays = {name: [row[name] for row in rows] for name in rows[0]}
        lengths = [len(ids) for ids in arrays["ids"]]
        for batch in batching.inference_batches(lengths, economy, jax.local_device_count()):
            size = min(batch.size, self.windows.size) if self.windows else batch.size
            yield Padded(batch.texts, batching.padded_inputs(arrays, batch.texts, batch.rows, size))

    def run(self, rows: Sequence[Row]) -> np.ndarray:
        local = jax.local_devices()
        pending = []
        for chosen, inputs in self.batches(rows, self.economy):
            if len(local) > 1 and len(inputs["ids"]) % len(local) == 0:
                inputs = devices.shard(inputs, local)
            pending.append((chosen, self._forward(self.model, self.variables, inputs)))
        logits = np.zeros((len(rows), self.num_classes))
        shown = progress(pending, "Running the model", unit="batch") if len(pending) > _FEW_BATCHES else pending
        for chosen, result in shown:
            logits[chosen] = np.asarray(result)[: len(chosen)]
        return logits

    def run_variants(self, variants: Sequence[Variant]) -> np.ndarray:
        run_together = self.model.abilities.run_variants
        if run_together is None:
            return super().run_variants(variants)
        by_window = collections.defaultdict(list)
        for number, variant in enumerate(variants):
            by_window[variant.text, variant.window].append(number)
        logits = np.zeros((len(variants), self.num_classes))
        for numbers in by_window.values():
            rows = [variants[numbers[0]].original, *(variants[number].row for number in numbers)]
            original, *changed = (without_deleted(row)["ids"] for row in rows)
            logits[numbers] = run_together(self.variables, original, changed)
        return logits

    def reruns(self, reader: Reader) -> bool:
        """Whether exact results come from running each variant, and not from the engine."""
        return self.engine == "auto" and (reader.mask_id is None or self.model.engine == "rerun")

    def opened(self, reader: Reader, reading: Reading) -> Opened:
        if reader.mask_id is None:
            raise NotApplicable("deletes words here, and leaves no embedding in their place")
        arrays, length = reader.arrays([reading], self.inputs), len(reading.ids)
        (batch,) = batching.inference_batches([length], self.economy)
        size = batch.size
        if self.windows is not None:
            count = self.windows.count(length)
            room = self.windows.frame + count * (self.windows.size - self.windows.frame)
            size = min(size, room) if count == 1 else room
        return Opened(self.model, self.variables, batching.padded_inputs(arrays, [0], 1, size))
