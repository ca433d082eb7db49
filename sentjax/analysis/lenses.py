"""How a report sorts any task's answers into classes, and judges them. Axes: N texts, C outputs, K classes."""

import dataclasses

import numpy as np

from sentjax.classifiers import Classifier
from sentjax.datasets import Examples
from sentjax.explanation import Explanation, Prediction
from sentjax.tasks import Multiclass, Task
from sentjax.tasks.regression import rounded

_SAMPLE = 200  # The texts whose answers place the middle of a scale, where there are no labels.


@dataclasses.dataclass(frozen=True)
class Lens:
    """For one class a text. Any other task's lens shows it in the same terms.

    Attributes:
        section: the template that shows how good the answers are.
        exclusive: whether a text is in exactly one class.
        worded: whether a text's card gives the task's own verdict, and not a class with its probability.
    """

    task: Task

    section = "classes.html"
    exclusive = True
    worded = False

    @classmethod
    def of(cls, classifier: Classifier, examples: Examples) -> "Lens":
        return cls(classifier.task)

    @property
    def shown(self) -> Task:
        """The task whose classes the report has."""
        return self.task

    def given(self, probabilities_NC: np.ndarray) -> np.ndarray:
        """[N, K]: the classes of each answer."""
        return self.task.given(probabilities_NC)

    def true(self, labels: np.ndarray) -> np.ndarray:
        """[N, K]: the classes of each label."""
        return self.given(self.task.soft_labels(labels))

    def right(self, labels: np.ndarray, probabilities_NC: np.ndarray) -> np.ndarray:
        return (self.true(labels) == self.given(probabilities_NC)).all(axis=1)

    def misses(self, labels: np.ndarray, probabilities_NC: np.ndarray) -> np.ndarray:
        """[N]: how far each answer is from its label."""
        return np.abs(probabilities_NC - self.task.soft_labels(labels)).max(axis=1)

    def gravity(self, labels: np.ndarray, probabilities_NC: np.ndarray) -> np.ndarray:
        """[N]: how bad each answer is, if it is wrong."""
        return probabilities_NC.max(axis=1)

    def leader(self, prediction: Prediction) -> int:
        """The class that a text's scores are shown for."""
        return prediction.class_names.index(prediction.label)

    def confidence(self, prediction: Prediction) -> float:
        """From 0 to 1."""
        return prediction.probability or 0.0

    def recast(self, explanation: Explanation) -> Explanation:
        """The explanation with its `target` and `scores` for the `leader`."""
        return explanation

    @property
    def remark(self) -> str:
        """What a reader must know of the classes."""
        return ""


class LabelsLens(Lens):
    """Each label is a class, and a text can be in any number of them."""

    section = "labels.html"
    exclusive = False
    worded = True

    def gravity(self, labels: np.ndarray, probabilities_NC: np.ndarray) -> np.ndarray:
        return self.misses(labels, probabilities_NC)

    @property
    def remark(self) -> str:
        return (
            "A text can have any number of labels. Its answer counts as right if it has all of them and no other, "
            "and its words are scored for the likeliest one."
        )


@dataclasses.dataclass(frozen=True)
class ScaleLens(Lens):
    """The first output is low below `middle` and otherwise high. It is right within `tolerance` of its label."""

    middle: float
    tolerance: float

    section = "values.html"
    worded = True

    @classmethod
    def of(cls, classifier: Classifier, examples: Examples) -> "Lens":
        values = examples.labels[examples.labelled]
        if not len(values):
            answers = classifier.predictions(examples.texts[:: 1 + len(examples) // _SAMPLE])
            values = np.array([answer.value for answer in answers if answer.value is not None] or [0.0])
        return cls(classifier.task, float(rounded(values.mean())), float(f"{values.std() / 2:.2g}"))

    @property
    def shown(self) -> Task:
        return Multiclass(tuple(f"{side} {self.task.class_names[0]}" for side in ("low", "high")))

    def given(self, probabilities_NC: np.ndarray) -> np.ndarray:
        is_high_N = probabilities_NC[:, 0] >= self.middle
        return np.stack([~is_high_N, is_high_N], axis=1)

    def true(self, labels: np.ndarray) -> np.ndarray:
        return self.given(labels[:, None])

    def right(self, labels: np.ndarray, probabilities_NC: np.ndarray) -> np.ndarray:
        return self.misses(labels, probabilities_NC) <= self.tolerance

    def gravity(self, labels: np.ndarray, probabilities_NC: np.ndarray) -> np.ndarray:
        return self.misses(labels, probabilities_NC)

    def leader(self, prediction: Prediction) -> int:
        return int(prediction.probabilities[0] >= self.middle)

    def confidence(self, prediction: Prediction) -> float:
        """It grows with the distance from the middle."""
        distance = abs(prediction.probabilities[0] - self.middle)
        return distance / (distance + self.tolerance) if distance else 0.0

    def recast(self, explanation: Explanation) -> Explanation:
        if explanation.label is None:
            return explanation
        side = self.leader(explanation)
        scores = explanation.scores if side else [-score for score in explanation.scores]
        return dataclasses.replace(explanation, target=self.shown.class_names[side], scores=scores)

    @property
    def remark(self) -> str:
        return (
            f"The model answers with a number, which counts as high from {self.middle:g} up, the mean of these texts. "
            f"It counts as right within {self.tolerance:g} of its label, which is half a standard deviation."
        )


_BY_FORM: dict[str, type[Lens]] = {"one class": Lens, "several labels": LabelsLens, "a number": ScaleLens}


def lens_for(classifier: Classifier, examples: Examples) -> Lens:
    return _BY_FORM[classifier.task.labelling.form].of(classifier, examples)
