"""Exact changes to a classifier's texts, by the engine.

Axes: L positions, G changes, K candidates, M positions that change together, C classes.
"""

from collections.abc import Sequence

import numpy as np

from sentjax import batching
from sentjax.attribution.subject import Job, Occluded
from sentjax.classifiers.parts import Launched, Part, lay_out, padded_spans, put_together, run_parts
from sentjax.classifiers.runner import Runner
from sentjax.occlusion import Occlusion
from sentjax.text import Reading
from sentjax.text.interface import Reader
from sentjax.types import Inputs

_WIDE_A_TEXT = 2  # Running this many variants of a text again costs less than giving the engine spans.


def _suits_positions(parts: Sequence[Part]) -> bool:
    """Whether the groups are mostly single positions, and cover most of the texts."""
    busy = [part for part in parts if len(part.spans)]
    groups = sum(len(part.spans) for part in busy)
    positions = sum(len(part.row["ids"]) for part in busy)
    return groups >= 0.75 * positions and sum(len(part.wide_groups) for part in busy) <= _WIDE_A_TEXT * len(busy)


def occlude(runner: Runner, reader: Reader, jobs: Sequence[Job]) -> list[Occluded]:
    """Without spans the engine is faster, and compiles one program for each length, so it goes without where it can."""
    occluder, parts = runner.occluder(reader), lay_out(runner, reader, jobs)
    by_position = _suits_positions(parts)

    def launch(chosen: np.ndarray, inputs: Inputs) -> Launched:
        spans = None if by_position else padded_spans(parts, chosen, len(inputs["ids"]))
        return Launched(occluder(runner.variables, spans=spans, **inputs), by_position=by_position)

    results = put_together(jobs, parts, run_parts(runner, parts, runner.economy, launch))
    if by_position:
        _mend_wide_groups(runner, reader, jobs, parts, results)
    return results


def _mend_wide_groups(
    runner: Runner, reader: Reader, jobs: Sequence[Job], parts: Sequence[Part], results: Sequence[Occluded]
) -> None:
    """Overwrites the results of groups with several positions, such as "3.50", of which only the first was hidden."""
    wide = [part for part in parts if len(part.wide_groups)]
    again = [Job(jobs[part.text].reading, jobs[part.text].groups[part.wide_groups]) for part in wide]
    for part, mended in zip(wide, runner.rerun(reader, again, [results[part.text] for part in wide])):
        results[part.text].hidden[part.wide_groups] = mended.hidden


def _inputs(runner: Runner, reader: Reader, reading: Reading) -> Inputs:
    return next(runner.batches([runner.row(reader, reading)], runner.economy)).inputs


def _changed_logits(result: Occlusion, count: int) -> np.ndarray:
    """The logits of the first changes to the only text."""
    return np.asarray(result.logits, float)[0] - np.asarray(result.deltas, float)[0, :count]


def swap(runner: Runner, reader: Reader, reading: Reading, positions_G: np.ndarray, ids_GK: np.ndarray) -> np.ndarray:
    """As `Backend.swap`, for a text of one window."""
    inputs = _inputs(runner, reader, reading)
    replacements_1LK = np.zeros((*inputs["ids"].shape, ids_GK.shape[1]), np.int32)
    replacements_1LK[0, positions_G] = ids_GK
    spans_1G2 = batching.pad([np.stack([positions_G, positions_G + 1], axis=1)], 1, batching.bucket(len(positions_G)))
    result = runner.occluder(reader)(runner.variables, spans=spans_1G2, replacements=replacements_1LK, **inputs)
    return _changed_logits(result, len(positions_G))


def hide_pairs(runner: Runner, reader: Reader, reading: Reading, pairs_G2: np.ndarray) -> np.ndarray:
    """As `Backend.hide_pairs`, for a text of one window."""
    starts_G21, ends_G21 = np.split(reading.slots[pairs_G2], 2, axis=2)
    longest = batching.bucket((ends_G21 - starts_G21).max(), least=1)
    members_G2M = starts_G21 + np.arange(longest)
    members_GM = np.where(members_G2M < ends_G21, members_G2M, -1).reshape(len(pairs_G2), -1)
    groups_1GM = np.full((1, batching.bucket(len(pairs_G2), least=64), 2 * longest), -1, np.int32)
    groups_1GM[0, : len(pairs_G2)] = members_GM
    result = runner.occluder(reader)(runner.variables, groups=groups_1GM, **_inputs(runner, reader, reading))
    return _changed_logits(result, len(pairs_G2))
