"""The interface of a method of explanation, and the table of them. Axes: W words, G groups of words, C classes."""

import abc
import dataclasses
import inspect
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from sentjax.attribution.question import Question
from sentjax.attribution.subject import Job, Subject, totals
from sentjax.errors import UserError
from sentjax.explanation import Interaction
from sentjax.registry import Registry
from sentjax.text import Reading

_OPTIONAL = ("target", "scale", "seed", "exact", "reach", "punctuation")


class Scores(NamedTuple):
    """A text's `logits` [C], and its groups' `values` [G], which are None if they would be too much work.

    `exact` [G] marks the values that are no estimates, or is None if all are. `error` and `interactions` are as in
    `Explanation`.
    """

    logits: np.ndarray
    values: np.ndarray | None
    exact: np.ndarray | None = None
    error: float | None = None
    interactions: list[Interaction] | None = None


class Method(abc.ABC):
    """Scores groups of words.

    Attributes:
        hides: whether the classifier's mask plays a part.
        scale: the name of its scores' own scale, or None if they are on the one that is asked for.
        reads: which of the question's `target`, `scale`, `seed`, `exact`, `reach` and `punctuation` it accepts.
    """

    hides: bool = False
    scale: str | None = None
    reads: tuple[str, ...] = ("target", "scale", "punctuation")

    @abc.abstractmethod
    def score(self, subject: Subject, jobs: Sequence[Job], question: Question) -> list[Scores]:
        """One result a job. It may raise `NotApplicable`."""

    def check(self, subject: Subject, question: Question) -> None:
        """Refuses a keyword that would have no effect."""
        for name in _OPTIONAL:
            is_default = name == "scale" and question.scale == subject.task.scales[0]
            if name not in self.reads and question.changed(name) and not is_default:
                raise UserError(f"{name} has no effect on the method {question.method}; leave it out.")


@dataclasses.dataclass(frozen=True)
class Case:
    """One text to explain, for the class numbered `target`."""

    subject: Subject
    reading: Reading
    target: int
    scale: str
    question: Question


class WordMethod(Method):
    """A method that scores the words of one text at a time. A group gets the sum of its words."""

    @abc.abstractmethod
    def score_words(self, case: Case) -> np.ndarray:
        """[W]."""

    def score(self, subject: Subject, jobs: Sequence[Job], question: Question) -> list[Scores]:
        task, scored = subject.task, []
        for job, logits_C in zip(jobs, subject.logits([job.reading for job in jobs])):
            case = Case(subject, job.reading, question.target_for(task, logits_C), question.scale_of(task), question)
            scores_W = self.score_words(case) if len(job.groups) else np.zeros(0)
            scored.append(Scores(logits_C, totals(scores_W, job.groups)))
        return scored


class _FunctionMethod(WordMethod):
    """A function of a classifier and a text. It accepts the optional keywords that the function names."""

    def __init__(self, function: Callable[..., ArrayLike], hides: bool) -> None:
        self.function, self.hides = function, hides
        parameters = inspect.signature(function).parameters
        self.reads = tuple(name for name in ("target", "scale", "seed", "punctuation") if name in parameters)
        self.scale = None if "scale" in self.reads else "score"

    def score_words(self, case: Case) -> np.ndarray:
        question, words = case.question, len(case.reading.spans)
        given = {
            "target": case.subject.task.class_names[case.target],
            "scale": case.scale,
            "seed": question.seed,
            "punctuation": question.punctuation,
        }
        keywords = {name: given[name] for name in self.reads}
        scores_W = np.asarray(self.function(case.subject, case.reading.text, **keywords), float)
        if scores_W.shape != (words,):
            raise UserError(
                f"The method {question.method} gave scores of shape {scores_W.shape} for {words} words; "
                "give one finite number for each of classifier.read(text).spans."
            )
        if not np.isfinite(scores_W).all():
            raise UserError(f"The method {question.method} gave NaN or infinity; give one finite number for each word.")
        return scores_W


METHODS = Registry[Method]("method")
Definition = TypeVar("Definition", bound=Callable[..., object])


def register_method(name: str, *, hides: bool = False) -> Callable[[Definition], Definition]:
    """Decorates a subclass of `Method`, or a function from (classifier, text) to a score for each word.

    A function's scores support the predicted class. If it has the keywords `target`, `scale`, `seed` or `punctuation`,
    it is given them. `hides` says whether it uses the classifier's mask.
    """

    def add(definition: Definition) -> Definition:
        is_class = isinstance(definition, type) and issubclass(definition, Method)
        METHODS.add(name, definition() if is_class else _FunctionMethod(definition, hides), definition)  # type: ignore[arg-type]
        return definition

    return add
