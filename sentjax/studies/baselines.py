"""What a network has to beat: the commonest class, and a linear model on characters."""

import itertools

import numpy as np

from sentjax.datasets import Splits
from sentjax.progress import progress
from sentjax.tasks import classification_metrics
from sentjax.types import Json


def majority(splits: Splits) -> dict[str, Json]:
    names = splits.train.class_names
    answer = np.eye(len(names))[np.bincount(splits.train.labels).argmax()]
    return classification_metrics(splits.test.labels, np.tile(answer, (len(splits.test), 1)), names)


def character_ngrams(splits: Splits) -> dict[str, Json]:
    """Logistic regression on tf-idf of 1 to 3 characters, with the penalty and class weights that validate best."""
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression

    names = splits.train.class_names
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(1, 3), min_df=2, sublinear_tf=True, dtype=np.float32)
    train = vectorizer.fit_transform(splits.train.texts)
    validation = vectorizer.transform(splits.validation.texts)

    def fitted(inverse_penalty: float, class_weight: str | None) -> LogisticRegression:
        # Weighing every text by the inverse penalty is the same as scikit-learn's `C`, which its newer versions drop.
        weights = np.full(len(splits.train), float(inverse_penalty))
        return LogisticRegression(class_weight=class_weight, max_iter=300).fit(train, splits.train.labels, weights)

    def validated(model: LogisticRegression) -> float:
        return classification_metrics(splits.validation.labels, model.predict_proba(validation), names)["macro_f1"]

    grid = list(itertools.product((1, 3, 10, 30), (None, "balanced")))
    best = max(itertools.starmap(fitted, progress(grid, "Character n-grams")), key=validated)
    probabilities = best.predict_proba(vectorizer.transform(splits.test.texts))
    return classification_metrics(splits.test.labels, probabilities, names)
