"""What a network has to beat: the commonest class, and a linear model on characters."""

import itertools
from typing import Any

import numpy as np

from sentjax.datasets import Splits
from sentjax.progress import progress
from sentjax.training import classification_metrics


def majority(splits: Splits) -> dict[str, Any]:
    names = splits.train.class_names
    answer = np.eye(len(names))[np.bincount(splits.train.labels).argmax()]
    return classification_metrics(splits.test.labels, np.tile(answer, (len(splits.test), 1)), names)


def character_ngrams(splits: Splits) -> dict[str, Any]:
    """Logistic regression on tf-idf of 1 to 3 characters, with the penalty and class weights that validate best."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    names = splits.train.class_names
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), min_df=2, sublinear_tf=True, dtype=np.float32)
    train = vectorizer.fit_transform(splits.train.texts)
    validation, test = (vectorizer.transform(part.texts) for part in (splits.validation, splits.test))

    def measure(model: Any, features: Any, labels: np.ndarray) -> dict[str, Any]:
        return classification_metrics(labels, model.predict_proba(features), names)

    grid = progress(list(itertools.product((1, 3, 10, 30), (None, "balanced"))), "Character n-grams")
    # Weighing every text by c is the same as setting C, which scikit-learn 1.10 renames.
    labels = splits.train.labels
    fitted = (
        LogisticRegression(class_weight=w, max_iter=300).fit(train, labels, np.full(len(labels), c)) for c, w in grid
    )
    best = max(fitted, key=lambda model: measure(model, validation, splits.validation.labels)["macro_f1"])
    return measure(best, test, splits.test.labels)
