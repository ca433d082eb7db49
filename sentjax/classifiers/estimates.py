"""Estimated occlusion of a classifier's texts. Axes: B texts, W windows, C classes."""

import dataclasses
from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from sentjax.attribution.subject import Aim, Job, Occluded
from sentjax.classifiers.parts import Launched, by_text, lay_out, padded_spans, put_together, run_parts
from sentjax.classifiers.runner import Runner
from sentjax.tasks import Task
from sentjax.text.interface import Reader
from sentjax.types import Inputs

_SHORT = 128  # For texts of up to this length, compiling a transformer's estimates takes longer than running them.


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


def _width_class(spans: np.ndarray) -> int:
    """A bound on the widths of spans [B, L, 2] that few texts differ in, since each is compiled."""
    widest, size = (spans[:, :, 1] - spans[:, :, 0]).max(), spans.shape[1]
    bounds = (16, 96) if size > _SHORT else ()
    return next((bound for bound in bounds if widest <= bound), size)


def estimate(runner: Runner, reader: Reader, jobs: Sequence[Job], task: Task, aim: Aim) -> list[Occluded]:
    parts, is_costly = lay_out(runner, reader, jobs), runner.model.engine == "rerun"
    others = np.zeros((len(parts), runner.num_classes), np.float32)
    shares = np.ones(len(parts), np.float32)
    has_one_direction = task.opposed or runner.num_classes == 1  # Then a window needs nothing of the others.
    for numbers in by_text(parts, len(jobs)):
        if len(numbers) > 1 and not has_one_direction:
            logits_WC = runner.run([parts[number].model_inputs for number in numbers])
            shares[numbers] = 1 / len(numbers)
            others[numbers] = (logits_WC.sum(axis=0) - logits_WC) / len(numbers)

    def launch(chosen: np.ndarray, inputs: Inputs) -> Launched:
        rows, size = inputs["ids"].shape
        filled = np.resize(chosen, rows)
        targets = np.full(rows, -1 if aim.target is None else aim.target, np.int32)
        outcome = jax.tree_util.Partial(_Outcome(task), targets, others[filled], shares[filled])
        spans = padded_spans(parts, chosen, rows, size)
        widest = _width_class(spans) if is_costly else None
        occluder = runner.occluder(reader, hasty=is_costly and size <= _SHORT)
        arguments: Inputs = inputs | {"spans": spans, "effort": aim.effort, "widest": widest}
        exact = occluder.plan_estimate(runner.variables, outcome=outcome, **arguments).exact
        return Launched(occluder.estimate(runner.variables, outcome=outcome, **arguments), exact)

    economy = runner.economy.for_estimates()
    runner.estimates_in_batches |= is_costly and len(parts) > economy.handful
    if runner.estimates_in_batches:  # A few more texts are not worth programs of their own.
        economy = dataclasses.replace(economy, handful=0)
    return put_together(jobs, parts, run_parts(runner, parts, economy, launch))
