"""sentjax as a scikit-learn estimator."""

import dataclasses
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Self, Unpack, cast

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from sentjax import api, devices
from sentjax.attribution.question import QuestionFields
from sentjax.datasets import Examples
from sentjax.errors import UserError, check_choice
from sentjax.explanation import Explanations
from sentjax.runs import claim
from sentjax.storage import user_path
from sentjax.tables import is_frame
from sentjax.types import Json

if TYPE_CHECKING:
    import pandas
    import shap
    from sklearn.utils import Tags


class TextClassifier(ClassifierMixin, BaseEstimator):
    """`sentjax.train` without a folder. Texts are a list, an array, a series, or a frame with a column of texts.

    Args:
        encoder: the frozen encoder of the default model: "auto", "none", or a model's name or folder.
        balance: at 0 every text weighs the same, and at 1 every class does. None leaves it to the recipe.
        seed: deals the folds, and starts a network's weights.
        text_column: the column of texts in a frame that has several.
        settings: any other keywords of `sentjax.train`, such as {"model": "textcnn", "epochs": 5}.

    Attributes:
        classes_: the labels as they were given, in the order of `predict_proba`'s columns.
        classifier_: the fitted `Classifier`.
        result_: what a run's result.json holds. Its "validation" has the out-of-fold metrics.
    """

    def __init__(
        self,
        encoder: str = "auto",
        balance: float | None = None,
        seed: int = 0,
        text_column: str | None = None,
        settings: Mapping[str, Json] | None = None,
    ) -> None:
        self.encoder, self.balance, self.seed = encoder, balance, seed
        self.text_column, self.settings = text_column, settings

    def fit(self, X: Iterable[str], y: Iterable[object]) -> Self:
        labels, settings = column_or_1d(y, warn=True), self._settings()
        with tempfile.TemporaryDirectory(prefix="sentjax-") as folder:
            classifier = api.train(self._texts(X), labels, workdir=folder, **settings)
            run, classifier.run, classifier.name = classifier.run, None, type(self).__name__
            assert run is not None
            self._run, self._seen, self.result_ = dataclasses.replace(run, path=Path()), run.seen(), run.result()
        self.classifier_ = classifier
        self.classes_ = np.unique(labels)
        self._columns = Examples.of([""] * len(self.classes_), self.classes_, classifier.class_names).labels
        if sorted(self._columns) != list(range(len(classifier.class_names))):
            raise UserError(f"The labels {self.classes_.tolist()!r:.80} spell one class in two ways; use one spelling.")
        return self

    def predict_proba(self, X: Iterable[str]) -> np.ndarray:
        """[texts, classes], in the order of `classes_`."""
        check_is_fitted(self)
        return self.classifier_.predict(self._texts(X))[:, self._columns]

    def predict(self, X: Iterable[str]) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def explain(self, X: Iterable[str], **question: Unpack[QuestionFields]) -> "pandas.DataFrame":
        """A row for each word, as `Explanations.to_frame` gives. Its index is that of a pandas frame or series."""
        return self.explanations(X, **question).to_frame()

    def explanations(self, X: Iterable[str], **question: Unpack[QuestionFields]) -> Explanations:
        """One `Explanation` a text. The list draws itself in a notebook, and has `to_frame` and `to_shap`."""
        check_is_fitted(self)
        return self.classifier_.explain(self._texts(X), **question).of_rows(X)

    def to_shap(self, X: Iterable[str], **question: Unpack[QuestionFields]) -> "shap.Explanation":
        """For SHAP's plots. With two classes and no `target`, every score is towards the second, as SHAP's are."""
        check_is_fitted(self)
        if len(self.classes_) == 2:
            question.setdefault("target", self.classifier_.class_names[self._columns[1]])
        return self.explanations(X, **question).to_shap()

    def save(self, path: str | Path) -> None:
        """Writes an ordinary run, which `sentjax.load` and every command open. It never replaces one."""
        check_is_fitted(self)
        run = dataclasses.replace(self._run, path=user_path(path))
        with claim(run.path):
            if (run.path / "run.json").exists():
                raise UserError(f"{run.path} holds a run already; save to another folder.")
            run.create(self.classifier_.reader.save().vocabulary, self._seen)
            run.finish(devices.to_host(self.classifier_.variables), self.result_, checkpoints=())

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.one_d_array = True, True
        return tags

    def _settings(self) -> dict[str, Json]:
        settings = dict(self.settings or {})
        for name in settings.keys() & {"task", "label_map", "label_names", "workdir", *self.get_params()}:
            raise UserError(f"`settings` cannot hold {name!r}; use TextClassifier's own arguments, or sentjax.train.")
        settings["seed"] = self.seed
        if self.encoder != "auto":
            settings["encoder"] = self.encoder
        if self.balance is not None:
            settings["balance"] = float(self.balance)
        return settings

    def _texts(self, texts: Iterable[str]) -> Iterable[str]:
        if self.text_column is not None and is_frame(texts):
            frame = cast("pandas.DataFrame", texts)
            check_choice("column", self.text_column, list(frame.columns))
            return list(frame[self.text_column])
        if isinstance(texts, np.ndarray) and texts.shape[1:] == (1,):  # As a selector of columns gives.
            return texts[:, 0].tolist()
        return texts
