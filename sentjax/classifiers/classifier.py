"""What users call: a reader, a backend that runs a model, and a task."""

import functools
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Unpack

import numpy as np

from sentjax.attribution import METHODS, Counterfactual, Question, counterfactuals
from sentjax.attribution.methods import Scores
from sentjax.attribution.question import QuestionFields
from sentjax.attribution.stand_ins import StandIns
from sentjax.attribution.subject import Aim, Job, NotApplicable, Occluded, Opened
from sentjax.batching import MAX_WORK
from sentjax.classifiers import records, streaming
from sentjax.classifiers.backend import Backend
from sentjax.classifiers.predictor import Predictor
from sentjax.classifiers.streaming import Computed, Result
from sentjax.errors import UserError, check_choice
from sentjax.explanation import Explanation, Explanations, Prediction
from sentjax.occlusion import Occluder
from sentjax.runs import Run
from sentjax.tasks import Task
from sentjax.text import MAX_CHARACTERS, Reading, units
from sentjax.text.interface import Reader
from sentjax.text.pairs import Pair, Text, checked_text
from sentjax.types import Tree, Variables

Spans = Sequence[tuple[int, int]]


class Classifier:
    """Predicts and explains. Wherever texts are expected, a lone string counts as a list of one.

    A tuple of two strings inside the list is a pair, which the model reads together.

    It pickles by value, with its weights, so it can be sent to other processes and machines.
    """

    def __init__(
        self, reader: Reader, backend: Backend, task: Task, *, name: str = "model", run: Run | None = None
    ) -> None:
        self.reader, self.backend, self.task = reader, backend, task
        self.name, self.run = name, run

    @property
    def class_names(self) -> tuple[str, ...]:
        return self.task.class_names

    @property
    def mask(self) -> str:
        """What stands in for a hidden word."""
        return self.reader.mask

    @property
    def model(self) -> Tree:
        """The Linen module, or else its `Model`. Its `apply(variables, ids, lengths)` gives the logits."""
        return self._predictor.model.public

    @property
    def variables(self) -> Variables:
        return self._predictor.variables

    @property
    def occluder(self) -> Occluder:
        """`sentjax.occlude` of the model's `apply`."""
        return self._predictor.occluder(self.reader)

    @property
    def _predictor(self) -> Predictor:
        if not isinstance(self.backend, Predictor):
            raise AttributeError(f"{self.name} is a plain function, with no model or weights to show.")
        return self.backend

    def predict(self, texts: Iterable[Text]) -> np.ndarray:
        """Probabilities, or in regression values, [texts, classes]. It warns if it knows no word of some texts."""
        rows, unknown = [], 0
        for prediction in self.predictions(texts):
            if prediction.label is None:
                raise UserError(prediction.note)
            rows.append(prediction.probabilities)
            unknown += prediction.note is not None
        if unknown:
            warnings.warn(
                f"{self.name} knows no word of {unknown:,} of these {len(rows):,} texts, so it gives them only its "
                "default answer. `predictions` has a note on each.",
                stacklevel=2,
            )
        return np.array(rows).reshape(-1, len(self.class_names))

    def predictions(self, texts: Iterable[Text]) -> Iterator[Prediction]:
        """Streams one record a text, in order."""
        return (records.prediction(self, *row) for row in self._stream(texts, self.logits))

    def explain(
        self, texts: Iterable[Text], spans: Sequence[Spans] | None = None, **question: Unpack[QuestionFields]
    ) -> Explanations:
        """One explanation a text. The keywords are the fields of `Question`.

        `spans` gives each text's own groups to hide, as (start, end) in characters, in place of a unit.
        """
        found = self.explanations(texts, **question) if spans is None else self._explain_spans(texts, spans, question)
        return Explanations(found).of_rows(texts)

    def _explain_spans(
        self, texts: Iterable[Text], spans: Sequence[Spans], question: QuestionFields
    ) -> Iterator[Explanation]:
        asked, listed = self._question(question), list(streaming.strings(texts))
        if asked.changed("unit"):
            raise UserError("spans take the place of a unit; give only one of the two.")
        if len(spans) != len(listed):
            raise UserError(f"There are {len(listed)} texts and {len(spans)} lists of spans; give one list a text.")
        readings = [self._read_within_limit(text, asked.punctuation) for text in listed]
        jobs = [Job(reading, units.covering(reading, _span_array(some))) for reading, some in zip(readings, spans)]
        rows = zip(listed, jobs, self._score(jobs, asked))
        return (records.explanation(self, text, job, scored, asked, "span") for text, job, scored in rows)

    def explanations(self, texts: Iterable[Text], **question: Unpack[QuestionFields]) -> Iterator[Explanation]:
        """Streams what `explain` returns, in order and in bounded memory."""
        asked = self._question(question)

        def score(readings: Sequence[Reading]) -> Iterable[tuple[Job, Scores]]:
            jobs = [_job(reading, asked) for reading in readings]
            return zip(jobs, self._score(jobs, asked))

        rows = self._stream(texts, score, asked.punctuation)
        return (records.explanation(self, row.text, *row.result, asked, asked.unit) for row in rows)

    def counterfactual(
        self, texts: Iterable[Text], max_words: int = 100, punctuation: bool = False, swap: bool = False
    ) -> list[Counterfactual]:
        """For each text, a small set of words whose hiding changes the prediction, or a note that none was found.

        With `swap`, other words of the model's vocabulary take their place, and nothing is hidden.
        """
        return list(self.counterfactuals(texts, max_words, punctuation, swap))

    def counterfactuals(
        self, texts: Iterable[Text], max_words: int = 100, punctuation: bool = False, swap: bool = False
    ) -> Iterator[Counterfactual]:
        """Streams what `counterfactual` returns."""
        if not self.task.discrete:
            raise UserError(
                f"{self.name} answers with a number, which hiding any word changes, so it has no counterfactuals; "
                "explain it, and each score says by how much."
            )
        if max_words < 1:
            raise UserError(f"A counterfactual needs at least 1 word, not {max_words}; raise max_words.")
        try:
            stand_ins = StandIns(self.whole_words) if swap else None
        except NotApplicable as reason:
            raise UserError(f"{self.name} {reason}; leave out swap.") from None
        mask = "none" if swap else self.mask

        def find(row: Computed[np.ndarray]) -> Counterfactual:
            prediction = records.prediction(self, *row)
            if prediction.note or not self.affords(_job(row.reading, Question()), Aim()):
                return Counterfactual.none(prediction, mask, prediction.note or records.TOO_COSTLY)
            return counterfactuals.find(self, prediction, row.reading, max_words, stand_ins)

        return map(find, self._stream(texts, self.logits, punctuation))

    def seconds(self, texts: Sequence[Text], over: float = 0, **question: Unpack[QuestionFields]) -> float | None:
        """Roughly how long exact occlusion will take, if that is `over` and estimates are much faster. Else None."""
        asked, sample = self._question(question), texts[:: 1 + len(texts) // 200]
        jobs = [_job(self._read_within_limit(text, asked.punctuation), asked) for text in streaming.strings(sample)]
        share = len(sample) / len(texts) if len(texts) else 1
        seconds = self.backend.seconds(self.reader, jobs, over * share, share)
        return seconds and seconds / share

    # What methods of explanation build on.

    @functools.cached_property
    def whole_words(self) -> Mapping[int, str]:
        """The words that the model reads as one id each, by that id."""
        return self.reader.whole_words()

    def read(self, text: Text, punctuation: bool = False) -> Reading:
        """Finds a text's words and its ids. With `punctuation`, every mark that the model reads is a word."""
        whole = checked_text(text, "The text")
        if isinstance(whole, Pair):
            return self.reader.read_pair(whole, punctuation)
        return self.reader.read(whole, punctuation)

    def logits(self, readings: Sequence[Reading]) -> np.ndarray:
        """[texts, classes], in float64."""
        return self.backend.logits(self.reader.arrays(readings, self.backend.inputs))

    def hide(self, reading: Reading, words: np.ndarray) -> Reading:
        """The same reading, with the words that have these numbers occluded."""
        return self.reader.hide(reading, np.asarray(words, int))

    def occlude(self, jobs: Sequence[Job], aim: Aim | None = None) -> list[Occluded]:
        """The logits without each group of words. With an `aim` they are estimates, wherever those cost less."""
        if aim is None:
            return self.backend.occlude(self.reader, jobs)
        return self.backend.estimate(self.reader, jobs, self.task, aim)

    def verify(self, jobs: Sequence[Job], earlier: Sequence[Occluded]) -> list[Occluded]:
        """Exact results for a few groups of texts that were estimated `earlier`."""
        return self.backend.rerun(self.reader, jobs, earlier)

    def swap(self, reading: Reading, positions: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """[positions, candidates, classes]: the logits with each of `ids` [positions, candidates] at its position."""
        return self.backend.swap(self.reader, reading, positions, ids)

    def hide_pairs(self, reading: Reading, pairs: np.ndarray) -> np.ndarray:
        """[pairs, classes]: the logits without each of these pairs [pairs, 2] of word numbers."""
        return self.backend.hide_pairs(self.reader, reading, pairs)

    def affords(self, job: Job, aim: Aim | None = None) -> bool:
        """Whether a job is within the limit on work."""
        return self.backend.work(self.reader, job, aim) <= MAX_WORK

    def opened(self, reading: Reading) -> Opened:
        """The model, its variables and its inputs for one text. It raises `NotApplicable` if there are none."""
        return self.backend.opened(self.reader, reading)

    def _question(self, fields: QuestionFields) -> Question:
        """Refuses a bad question before any text is read."""
        for name in fields:
            check_choice("keyword of explain", name, QuestionFields.__annotations__)
        question = Question(**fields)
        question.scale_of(self.task)
        question.target_of(self.task)
        METHODS[question.method].check(self, question)
        return question

    def _read_within_limit(self, text: str, punctuation: bool) -> Reading:
        return self.read(text if len(text) <= MAX_CHARACTERS else "", punctuation)

    def _stream(
        self, texts: Iterable[Text], compute: Callable[[Sequence[Reading]], Iterable[Result]], punctuation: bool = False
    ) -> Iterator[Computed[Result]]:
        read = functools.partial(self._read_within_limit, punctuation=punctuation)
        return streaming.stream(streaming.strings(texts), read, compute, self.backend.economy.texts)

    def _score(self, jobs: Sequence[Job], question: Question) -> list[Scores]:
        try:
            return METHODS[question.method].score(self, jobs, question)
        except NotApplicable as reason:
            raise UserError(
                f"The method {question.method} does not apply to {self.name}, which {reason}; use occlusion."
            ) from None


def _job(reading: Reading, question: Question) -> Job:
    groups = units.groups(reading, question.unit, question.size, question.stride)
    return Job(reading, groups[:0] if reading.refusal else groups)


def _span_array(spans: Spans) -> np.ndarray:
    """[G, 2]."""
    try:
        array = np.array(spans) if len(spans) else np.zeros((0, 2), int)
    except (TypeError, ValueError):
        array = np.zeros(0)
    if array.shape[1:] != (2,) or array.dtype.kind not in "iu":
        raise UserError(f"A text's spans are {spans!r:.60}; give a list of (start, end) pairs for each text.")
    return array
