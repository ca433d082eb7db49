"""The options of an explanation."""

import dataclasses
import math
import numbers
from typing import TypedDict

import numpy as np

from sentjax.attribution.subject import Aim
from sentjax.errors import UserError, check_choice
from sentjax.tasks import Task
from sentjax.text import MAX_CHARACTERS, units


class QuestionFields(TypedDict, total=False):
    """The keywords of `Classifier.explain`, which `Question` describes."""

    target: str | int | None
    scale: str | None
    unit: str
    size: int
    stride: int
    method: str
    seed: int
    exact: int | None
    effort: float | None
    punctuation: bool
    reach: int


@dataclasses.dataclass(frozen=True)
class Question:
    """What to explain.

    Attributes:
        target: the class that positive scores support; by default each text's predicted one.
        scale: one of the task's scales, such as "log_odds" or "probability"; by default its first.
        unit: "word", "sentence", or "phrase", which is `size` neighbouring words at every `stride`-th word.
        method: a name in `METHODS`.
        seed: for a method that draws random numbers.
        exact: None for exact scores. With a number, scores are estimated, and that many of the strongest are exact.
        effort: the forward passes that estimates may spend on being closer. None is the estimator's default.
        punctuation: whether every mark that the model reads is a word.
        reach: for interactions, how many of the following words each word is paired with.
    """

    target: str | int | None = None
    scale: str | None = None
    unit: str = "word"
    size: int = 3
    stride: int = 1
    method: str = "occlusion"
    seed: int = 0
    exact: int | None = None
    effort: float | None = None
    punctuation: bool = False
    reach: int = 4

    def __post_init__(self) -> None:
        check_choice("unit", self.unit, units.UNITS)
        for name in ("size", "stride"):
            self._check_whole(name, 1, MAX_CHARACTERS)
            if self.unit != "phrase" and self.changed(name):
                raise UserError(f"{name} is for phrases; give unit=phrase too, or leave it out.")
        self._check_whole("reach", 1, MAX_CHARACTERS)
        self._check_whole("seed", 0, 2**63)
        if self.exact is not None:
            self._check_whole("exact", 0, MAX_CHARACTERS)
        if self.effort is None:
            return
        if self.exact is None:
            raise UserError("effort is for estimates; give exact too, such as exact=0, or leave it out.")
        if not isinstance(self.effort, numbers.Real) or not 0 <= self.effort < math.inf:
            raise UserError(f"effort is {self.effort!r:.40}; give a number of forward passes, 0 or more.")

    def _check_whole(self, name: str, least: int, most: int) -> None:
        value = getattr(self, name)
        if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not least <= int(value) <= most:
            raise UserError(f"{name} is {value!r:.40}; give a whole number from {least} to {most:,}.")

    def changed(self, name: str) -> bool:
        """Whether a field has another value than its default."""
        return bool(getattr(self, name) != getattr(Question, name))

    def scale_of(self, task: Task) -> str:
        scale = self.scale or task.scales[0]
        check_choice("scale", scale, task.scales)
        return scale

    def target_of(self, task: Task) -> int | None:
        """The number of the class that `target` names. Its letter case matters only where two classes differ by it."""
        if self.target is None:
            return None
        name, folded = str(self.target), [each.casefold() for each in task.class_names]
        if name not in task.class_names and folded.count(name.casefold()) == 1:
            return folded.index(name.casefold())
        check_choice("target", name, task.class_names)
        return task.class_names.index(name)

    def target_for(self, task: Task, logits_C: np.ndarray) -> int:
        """The number of the class to explain in a text with these logits."""
        target = self.target_of(task)
        return int(task.leader(logits_C)) if target is None else target

    def aim(self, task: Task) -> Aim | None:
        """What estimates are for, or None if scores are to be exact."""
        return None if self.exact is None else Aim(self.target_of(task), self.effort, self.exact)
