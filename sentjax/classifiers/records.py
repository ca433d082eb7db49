"""Turns logits and scores into the records that users get."""

import dataclasses
import math

import numpy as np

from sentjax.attribution import METHODS, Question
from sentjax.attribution.methods import Scores
from sentjax.attribution.subject import Job, Subject, ranges_of
from sentjax.errors import UserError
from sentjax.explanation import Explanation, Prediction
from sentjax.text import MAX_CHARACTERS, Pair, Reading, Status

TOO_COSTLY = (
    "The text is too long for a model that reads it all again for each word; "
    "split it, occlude by --unit=sentence, or estimate with --exact=0."
)
TOO_LONG = f"The text has over {MAX_CHARACTERS:,} characters, which is the limit; split it."
NO_WORDS = "The text has no words; give one that has some."
NONE_KNOWN = "The model knows none of the text's words; use a model trained on its language."

_STATUS_NAMES = np.array([status.name.lower() for status in Status], object)


def obstacle(text: str, reading: Reading) -> str | None:
    """Why a text can have no scores, if it cannot."""
    if len(text) > MAX_CHARACTERS:
        return TOO_LONG
    if reading.refusal:
        return reading.refusal
    if not len(reading.spans):
        return NO_WORDS
    return None if reading.familiar else NONE_KNOWN


def prediction(subject: Subject, text: str, reading: Reading, logits_C: np.ndarray) -> Prediction:
    task, note = subject.task, obstacle(text, reading)
    pair = (text.first, text.second) if isinstance(text, Pair) else None
    if note == TOO_LONG or reading.refusal:
        return Prediction(text, None, None, task.class_names, [], note, task=task, pair=pair)
    with np.errstate(invalid="ignore"):
        probabilities = task.probabilities(logits_C).tolist()
    if not all(map(math.isfinite, probabilities)):
        raise UserError(f"{subject.name} gives no finite answer for {text!r:.60}; check its code and weights.")
    leader = int(task.leader(logits_C))
    label, probability = task.class_names[leader], probabilities[leader] if task.discrete else None
    return Prediction(text, label, probability, task.class_names, probabilities, note, task=task, pair=pair)


def explanation(subject: Subject, text: str, job: Job, scored: Scores, question: Question, unit: str) -> Explanation:
    (reading, groups), task, method = job, subject.task, METHODS[question.method]
    answer = prediction(subject, text, reading, scored.logits)
    note, values = answer.note or (TOO_COSTLY if scored.values is None else None), scored.values
    if note or values is None:
        groups, values = groups[:0], np.zeros(0)
    spans = list(zip(*ranges_of(reading.spans, groups).T.tolist()))
    # A group has the status of its best-known word.
    status = np.minimum.reduceat(np.concatenate([reading.status, [0]]), groups.ravel())[::2]
    is_estimated = scored.exact is not None and not note
    return Explanation(
        **vars(dataclasses.replace(answer, note=note or reading.note)),
        target=None if answer.label is None else task.class_names[question.target_for(task, scored.logits)],
        scale=method.scale or question.scale_of(task),
        method=question.method,
        unit=unit,
        mask=subject.mask if method.hides else "none",
        tokens=[text[start:end] for start, end in spans],
        spans=spans,
        scores=values.tolist(),
        status=_STATUS_NAMES[status].tolist(),
        exact=np.asarray(scored.exact).tolist() if is_estimated else [True] * len(spans),
        estimate_error=scored.error if is_estimated else None,
        interactions=[] if note and scored.interactions else scored.interactions,
    )
