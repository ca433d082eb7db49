"""The data that the report's script reads: see script/corpus.js. Axes: R rows in the page, T their tokens, V terms."""

import base64
import gzip
import json
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sentjax.analysis.mistakes import Mistake
from sentjax.analysis.page import excerpts
from sentjax.analysis.page.selection import other_columns
from sentjax.analysis.scored import STATUS_NAMES, Collector, ScoredTexts, code_points
from sentjax.analysis.summaries import Summary
from sentjax.render import documents, marks, pages
from sentjax.tasks import Task
from sentjax.types import Json

_LAST_SINGLE_UNIT = 0xFFFF  # JavaScript counts a later code point as two characters.
_ESTIMATE_FLAG = 4  # Added to a token's status.


class Packed(NamedTuple):
    """JSON or an array, gzipped and then in base 64. `kind` is "json" or the array's type."""

    kind: str
    encoded: str


def _block(kind: str, content: bytes) -> Packed:
    return Packed(kind, base64.b64encode(gzip.compress(content, compresslevel=5, mtime=0)).decode())


def _whole_numbers(values: np.ndarray) -> Packed:
    narrowest = np.min_scalar_type(values.max(initial=0))
    return _block(narrowest.name, values.astype(narrowest.newbyteorder("<")).tobytes())


def _fractions(values: np.ndarray) -> Packed:
    """Rounded to 16 significant bits, so that a byte of each compresses away."""
    bits = (values.astype("<f4").view("<u4") + 0x80) & 0xFFFFFF00
    return _block("float32", bits.astype("<u4").tobytes())


def _in_utf16(text: str, places: np.ndarray) -> np.ndarray:
    if text.isascii():
        return places
    return places + np.searchsorted(np.flatnonzero(code_points(text) > _LAST_SINGLE_UNIT), places)


def _late_cases(summary: Summary) -> ScoredTexts:
    """The cases that were explained only after the time for the words ran out."""
    collector = Collector(summary.answers.lens)
    for row, case in summary.cases.items():
        if row not in summary.tally.scored.numbers:
            collector.add(row, case)
    return collector.result()


def _tokens(summary: Summary, rows: Sequence[int]) -> dict[str, Packed]:
    """`steps` go from each start or end of a token to the next, since small numbers compress well."""
    late = _late_cases(summary)
    steps, scores, flags = [np.zeros(0, int)], [np.zeros(0)], [np.zeros(0, int)]
    for row in rows:
        scored = late if row in late.numbers else summary.tally.scored
        tokens = scored.tokens_of(row)
        steps.append(np.diff(_in_utf16(summary.examples.texts[row], scored.spans[tokens].ravel()), prepend=0))
        scores.append(scored.scores[tokens])
        flags.append(scored.status[tokens] + np.where(scored.exact[tokens], 0, _ESTIMATE_FLAG))
    return {
        "counts": _whole_numbers(np.array([len(part) for part in scores[1:]], int)),
        "steps": _whole_numbers(np.concatenate(steps)),
        "scores": _fractions(np.concatenate(scores)),
        "flags": _whole_numbers(np.concatenate(flags)),
    }


def _terms(summary: Summary) -> dict[str, Packed]:
    """Every word's count and status [V], and its count and mean score for each class [classes, V]."""
    tally = summary.tally
    effects = [tally.effects(tally.scored.towards(target)) for target in range(len(tally.scored.class_names))]
    return {
        "termTotals": _whole_numbers(tally.effects(np.ones(len(tally.scored))).texts),
        "termStatus": _whole_numbers(tally.status_V),
        "termTexts": _whole_numbers(np.array([one.texts for one in effects])),
        "termMeans": _fractions(np.array([one.means for one in effects])),
    }


def _side(side: marks.Side) -> Json:
    return {"meaning": documents.showable(side.meaning), "colour": side.colour.name, "sign": side.sign}


def _classes(task: Task) -> Json:
    return [{"name": name, "sides": list(map(_side, marks.sides(task, name)))} for name in task.class_names]


def _numbers(classes_RK: np.ndarray) -> list[list[int]]:
    return [[number for number, is_member in enumerate(row) if is_member] for row in classes_RK.tolist()]


def _verdicts(summary: Summary, rows: list[int]) -> list[str] | None:
    lens = summary.answers.lens
    return list(map(lens.task.verdict, summary.answers.probabilities[rows].tolist())) if lens.worded else None


def _fixes(summary: Summary) -> Json:
    fixes = {}
    for row, case in summary.cases.items():
        if isinstance(case, Mistake) and case.fix_span:
            start, end = _in_utf16(case.text, np.array(case.fix_span)).tolist()
            fixes[row] = {"start": start, "end": end, "probability": case.fix_probability, "answer": case.fix_answer}
    return fixes


def _rows(summary: Summary, rows: list[int]) -> Json:
    """A list [R] for each field of a row. A column's cells are null if it is the column of texts."""
    examples, answers, others = summary.examples, summary.answers, other_columns(summary.examples)
    fixes = _fixes(summary)
    return {
        "texts": [examples.texts[row] for row in rows],
        "numbers": [excerpts.row_number(examples, row) for row in rows],
        "labels": examples.spelt(rows),
        "trueClasses": _numbers(answers.true[rows]),
        "givenClasses": _numbers(answers.given[rows]),
        "right": answers.right[rows].tolist(),
        "verdicts": _verdicts(summary, rows),
        "predicted": answers.predicted[rows].tolist(),
        "confidence": answers.confidence[rows].round(6).tolist(),
        "notes": [answers.notes.get(row) for row in rows],
        "fixes": [fixes.get(row) for row in rows],
        "columns": [
            {"name": name, "cells": [others[name][row] for row in rows] if name in others else None}
            for name in examples.columns
        ],
        "groupings": [
            {"column": column, "names": grouping.names, "groups": grouping.groups[rows].tolist()}
            for column, grouping in summary.groupings.items()
        ],
    }


def blocks(summary: Summary, rows: list[int]) -> dict[str, Packed]:
    index = {
        "classes": _classes(summary.answers.lens.shown),
        "opposed": summary.tally.scored.opposed,
        "total": len(summary.examples),
        "explained": summary.word_texts,
        "estimated": summary.estimates is not None,
        "vocabulary": summary.tally.scored.vocabulary,
        "rows": _rows(summary, rows),
        "style": {
            "statuses": [
                {"name": name, "meaning": marks.STATUSES[name]} if name in marks.STATUSES else None
                for name in STATUS_NAMES
            ],
            "estimateFlag": _ESTIMATE_FLAG,
            "shades": pages.SHADES,
            "negligible": pages.NEGLIGIBLE,
            "unshown": documents.UNSHOWN.pattern,
            "lineBreak": excerpts.LINE_BREAK.pattern,
            "reach": excerpts.REACH,
        },
    }
    content = json.dumps(index, ensure_ascii=False, separators=(",", ":")).encode(errors="replace")
    return {"index": _block("json", content), **_tokens(summary, rows), **_terms(summary)}
