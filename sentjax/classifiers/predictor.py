"""A `Model` with its weights: batched forward passes, exact occlusion and estimates. Axes: B texts, C classes."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np

from sentjax import batching, devices
from sentjax.attribution.subject import Aim, Job, NotApplicable, Occluded, Opened
from sentjax.classifiers.backend import Backend, Row, Variant, without_deleted
from sentjax.classifiers.forward import forward_for
from sentjax.classifiers.parts import KEPT, Part, PartResult, by_text, lay_out, put_together
from sentjax.errors import UserError, check_choice
from sentjax.models import Model
from sentjax.occlusion import ENGINES, Occluder, Occlusion, Plan, occlude
from sentjax.progress import progress
from sentjax.tasks import Task
from sentjax.text import Reading
from sentjax.text.interface import Reader
from sentjax.types import Inputs, Variables

_TYPICAL = 256  # The length of the text whose plan stands for all others.
_MULTIPLY_ADDS = {"cpu": 1e11}  # Roughly, in a second. An accelerator is taken to be a hundred times as fast.


def _apply(model: Model, variables: Variables, ids: jax.Array, lengths: jax.Array, **inputs: jax.Array) -> jax.Array:
    kept = inputs.pop(KEPT, None)
    return model.apply(variables, ids if kept is None else jnp.where(kept >= 0, kept, ids), lengths, **inputs)


@dataclasses.dataclass(frozen=True)
class _Outcome:
    """What an estimate explains, as a function of one window's logits.

    The text's logits are `others + share * logits`. A `target` of -1 stands for the predicted class.
    """

    task: Task

    def __call__(self, target: jax.Array, others_C: jax.Array, share: jax.Array, logits_C: jax.Array) -> jax.Array:
        logits_C = others_C + share * logits_C
        target = jnp.where(target < 0, self.task.leader(logits_C), target)
        return self.task.outcome(logits_C, target, self.task.scales[0])


class Predictor(Backend):
    """`engine` is that of `sentjax.occlude`. With "auto", a model may ask to be run again for each variant."""

    def __init__(self, model: Model, variables: Variables, engine: str = "auto") -> None:
        check_choice("engine", engine, ENGINES)
        self.model, self.variables, self.engine = model, jax.device_put(variables), engine
        self.num_classes, self.inputs = model.num_classes, model.inputs
        self.windows, self.economy = model.windows, model.economy
        self._forward = forward_for(self.variables)
        self._occluders: dict[int, Occluder] = {}

    def __reduce__(self) -> tuple[type[Self], tuple[Model, Variables, str]]:
        return type(self), (self.model, devices.to_host(self.variables), self.engine)

    def occluder(self, reader: Reader) -> Occluder:
        """The engine for this model, with the reader's mask."""
        if reader.mask_id is None:
            raise UserError("The engine keeps a hidden word's place, and so cannot delete it; use another mask.")
        if reader.mask_id not in self._occluders:
            apply = functools.partial(_apply, self.model.hiding_with(reader.mask_id))
            self._occluders[reader.mask_id] = occlude(apply, self.engine, reader.mask_id)
        return self._occluders[reader.mask_id]

    def _batches(self, rows: Sequence[Row], economy: batching.Economy) -> Iterator[tuple[np.ndarray, Inputs]]:
        """The numbers of some rows, and their padded inputs."""
        arrays = {name: [row[name] for row in rows] for name in rows[0]}
        lengths = [len(ids) for ids in arrays["ids"]]
        for batch in batching.inference_batches(lengths, economy, jax.local_device_count()):
            size = min(batch.size, self.windows.size) if self.windows else batch.size
            yield batch.texts, batching.padded_inputs(arrays, batch.texts, batch.rows, size)

    def run(self, rows: Sequence[Row]) -> np.ndarray:
        local, pending = jax.local_devices(), []
        for chosen, inputs in self._batches(rows, self.economy):
            if len(local) > 1 and len(inputs["ids"]) % len(local) == 0:
                inputs = devices.shard(inputs, local)
            pending.append((chosen, self._forward(self.model, self.variables, inputs)))
        logits = np.zeros((len(rows), self.num_classes))
        for chosen, result in progress(pending, "Running the model", unit="batch") if pending[9:] else pending:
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

    def _reruns(self, reader: Reader) -> bool:
        return self.engine == "auto" and (reader.mask_id is None or self.model.engine == "rerun")

    def occlude(self, reader: Reader, jobs: Sequence[Job]) -> list[Occluded]:
        if self._reruns(reader) or not jobs:
            return self.rerun(reader, jobs)
        occluder, parts = self.occluder(reader), lay_out(self, reader, jobs)
        # Where the groups are single positions and cover the texts, the engine needs no spans, and fewer shapes.
        by_position = all(
            len(part.spans) >= len(part.row["ids"]) and (part.spans[:, 1] - part.spans[:, 0] == 1).all()
            for part in parts
            if len(part.spans)
        )

        def launch(chosen: np.ndarray, inputs: Inputs) -> tuple[Occlusion, bool]:
            spans = None if by_position else _padded_spans(parts, chosen, len(inputs["ids"]))
            return occluder(self.variables, spans=spans, **inputs), True

        return put_together(jobs, parts, self._run_parts(parts, self.economy, launch, by_position))

    def _run_parts(
        self,
        parts: Sequence[Part],
        economy: batching.Economy,
        launch: Callable[[np.ndarray, Inputs], tuple[Occlusion, bool]],
        by_position: bool = False,
    ) -> list[PartResult]:
        """`launch` starts the engine on a batch, and says whether its result is exact."""
        busy = [number for number, part in enumerate(parts) if len(part.spans)]
        idle = [number for number, part in enumerate(parts) if not len(part.spans)]
        results = {}
        for number, logits_C in zip(idle, self.run([_model_inputs(parts[n].row) for n in idle]) if idle else ()):
            results[number] = PartResult(logits_C, np.zeros((0, self.num_classes)), True)
        batches = self._batches([parts[number].row for number in busy], economy) if busy else ()
        pending = [(numbers := np.array(busy)[chosen], *launch(numbers, inputs)) for chosen, inputs in batches]
        for numbers, result, exact in pending:
            logits_BC, deltas_BGC = np.asarray(result.logits, float), np.asarray(result.deltas, float)
            for number, logits_C, deltas_GC in zip(numbers.tolist(), logits_BC, deltas_BGC):
                spans = parts[number].spans
                deltas_GC = deltas_GC[spans[:, 0]] if by_position else deltas_GC[: len(spans)]
                results[number] = PartResult(logits_C, deltas_GC, exact)
        return [results[number] for number in range(len(parts))]

    def _typical_plan(self, reader: Reader, aim: Aim | None) -> Plan:
        """The plan for each word of a typical text: of its estimates, or without an `aim` of its exact scores."""
        size = min(_TYPICAL, self.windows.size) if self.windows else _TYPICAL
        inputs = {name: np.ones((1, size), np.int32) for name in ("ids", *self.inputs)} | {"lengths": np.array([size])}
        if aim is None:
            return self.occluder(reader).plan(self.variables, **inputs)
        return self.occluder(reader).plan_estimate(self.variables, effort=aim.effort, **inputs)

    def estimate(self, reader: Reader, jobs: Sequence[Job], task: Task, aim: Aim) -> list[Occluded]:
        if reader.mask_id is None or (typical := self._typical_plan(reader, aim)).exact:
            return self.occlude(reader, jobs)
        is_short = [len(job.groups) < self._least_groups(typical, aim) for job in jobs]
        short = iter(self.occlude(reader, [job for job, exact in zip(jobs, is_short) if exact]))
        long = iter(self._estimate(reader, [job for job, exact in zip(jobs, is_short) if not exact], task, aim))
        return [next(short if exact else long) for exact in is_short]

    def _least_groups(self, typical: Plan, aim: Aim) -> float:
        """With fewer groups than this, running them all costs no more than estimating them and checking a few."""
        return typical.passes + aim.spare

    def _estimate(self, reader: Reader, jobs: Sequence[Job], task: Task, aim: Aim) -> list[Occluded]:
        occluder, parts = self.occluder(reader), lay_out(self, reader, jobs)
        others = np.zeros((len(parts), self.num_classes), np.float32)
        shares = np.ones(len(parts), np.float32)
        has_one_direction = task.opposed or self.num_classes == 1  # Then a window needs nothing of the others.
        for numbers in by_text(parts, len(jobs)):
            if len(numbers) > 1 and not has_one_direction:
                logits_WC = self.run([_model_inputs(parts[number].row) for number in numbers])
                shares[numbers] = 1 / len(numbers)
                others[numbers] = (logits_WC.sum(axis=0) - logits_WC) / len(numbers)

        def launch(chosen: np.ndarray, inputs: Inputs) -> tuple[Occlusion, bool]:
            rows, size = inputs["ids"].shape
            filled = np.resize(chosen, rows)
            targets = np.full(rows, -1 if aim.target is None else aim.target, np.int32)
            outcome = jax.tree_util.Partial(_Outcome(task), targets, others[filled], shares[filled])
            spans = _padded_spans(parts, chosen, rows, size)
            widest = _width_class(spans) if self.model.engine == "rerun" else None
            arguments = inputs | {"spans": spans, "effort": aim.effort, "widest": widest}
            exact = occluder.plan_estimate(self.variables, outcome=outcome, **arguments).exact
            return occluder.estimate(self.variables, outcome=outcome, **arguments), exact

        return put_together(jobs, parts, self._run_parts(parts, self.economy.for_estimates(), launch))

    def work(self, reader: Reader, job: Job, aim: Aim | None) -> float:
        """A job whose cost in passes does not grow with its groups is counted as one pass."""
        plain = super().work(reader, job, aim)
        if plain <= batching.MAX_WORK or reader.mask_id is None:
            return plain  # Not worth tracing a plan for.
        if aim is not None and not self._typical_plan(reader, aim).exact:
            return len(job.reading.ids)
        if self._reruns(reader):
            return plain
        part = lay_out(self, reader, [job])[0]
        _, inputs = next(self._batches([part.row], self.economy))
        plan = self.occluder(reader).plan(self.variables, spans=part.spans[None], **inputs)
        # A recurrence saves a share of each pass, but its steps are slower than the plan's arithmetic suggests.
        return plain if plan.passes > len(part.spans) / 20 else plan.passes * len(job.reading.ids)

    def seconds(self, reader: Reader, jobs: Sequence[Job]) -> float | None:
        weights = sum(
            leaf.size for leaf in jax.tree.leaves(self.variables) if reader.vocab_size > max(leaf.shape, default=0)
        )
        speed = _MULTIPLY_ADDS.get(jax.default_backend(), 1e13)
        seconds = weights * sum(Backend.work(self, reader, job, None) for job in jobs) / speed
        if reader.mask_id is None or self._typical_plan(reader, Aim()).exact:
            return None
        return seconds if self._reruns(reader) else seconds * self._typical_plan(reader, None).passes / _TYPICAL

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


def _width_class(spans: np.ndarray) -> int:
    """A bound on the widths of spans [B, L, 2] that few texts differ in, since each is compiled."""
    widest = (spans[:, :, 1] - spans[:, :, 0]).max()
    return next((bound for bound in (16, 96) if widest <= bound), spans.shape[1])


def _model_inputs(row: Row) -> Row:
    return {name: values for name, values in row.items() if name != KEPT}


def _padded_spans(parts: Sequence[Part], chosen: np.ndarray, rows: int, least: int = 8) -> np.ndarray:
    """[rows, groups, 2], with room for `least` groups or more."""
    spans = [parts[number].spans for number in chosen]
    most = max(map(len, spans))
    return batching.pad(spans, rows, least if most <= least else batching.bucket(most))
