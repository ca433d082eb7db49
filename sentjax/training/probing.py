"""Fits a pretrained model's new head to its frozen features, before anything else moves (Kumar et al., 2022).

A few dozen gentle steps cannot teach a random head anything. From a fitted one, fine-tuning has a score to beat.
"""

import numpy as np

from sentjax.blend.features import Counted
from sentjax.blend.selection import Regression, deal
from sentjax.classifiers import Predictor
from sentjax.datasets import Splits
from sentjax.models import LinenModel
from sentjax.training.interface import Outcome, Outline, Stage, register_stage
from sentjax.types import Arrays, Variables

_MOST_TEXTS = 2000  # With more, fine-tuning has steps enough.
_FOLDS = 5


@register_stage("probe")
class Probe(Stage):
    """A calibrated ridge regression, from what the head reads to the labels."""

    @classmethod
    def why_idle(cls, outline: Outline) -> str | None:
        if outline.is_trained or not outline.has_new_head:
            return "only a pretrained model starts with a new head"
        return None if outline.config["task"] == "multiclass" else "it fits one class a text"

    @classmethod
    def check_data(cls, splits: Splits) -> None:
        """Cross-validation takes the place of a validation set."""

    def run(self, variables: Variables) -> Outcome:
        train, rng = self.job.train, np.random.default_rng(self.job.settings.seed)
        chosen = rng.permutation(len(train))[:_MOST_TEXTS]
        features, labels = self._features(variables, chosen), train.labels[chosen]
        classes = len(self.job.task.class_names)
        regression = Regression(Counted.nothing(len(chosen)), features, labels, train.weights[chosen], classes)
        folds = deal(self.job.train_examples.fingerprints[chosen], labels, _FOLDS, self.job.settings.seed)
        fitted = regression.fitted(np.arange(len(chosen)), regression.validate(folds))

        head = {"kernel": fitted["kernel"], "bias": fitted["bias"]}
        if "bias" not in variables["params"]["head"]:  # The features' mean is nearly constant, and can stand in.
            mean = features.mean(axis=0)
            head = {"kernel": fitted["kernel"] + np.outer(mean / (mean @ mean), fitted["bias"])}
        return Outcome(variables | {"params": variables["params"] | {"head": head}})

    def _features(self, variables: Variables, chosen: np.ndarray) -> np.ndarray:
        """[texts, features]: the outputs of the model with a head that changes nothing."""
        model, head = self.job.model, variables["params"]["head"]
        assert isinstance(model, LinenModel)
        width = len(head["kernel"])
        identity = {"kernel": np.eye(width, dtype=np.float32), "bias": np.zeros(width, np.float32)}
        params = variables["params"] | {"head": {name: identity[name] for name in head}}
        inputs: Arrays = {name: [rows[text] for text in chosen] for name, rows in self.job.train.inputs.items()}
        headless = Predictor(LinenModel(model.module.clone(num_classes=width)), {"params": params})
        return headless.logits(inputs).astype(np.float32)
