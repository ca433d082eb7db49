"""Compares a run of several labels with one-against-the-rest regression on tf-idf, on the run's own splits.

sentjax train --data=emotions_train.csv --config.test_data=emotions_test.csv --task=multilabel --workdir=runs/emotions
python experiments/emotions.py runs/emotions

The regression's features, penalty, class weights and way of setting thresholds are all chosen on validation.
"""

import dataclasses
import functools
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import FeatureUnion, make_union

import sentjax
from sentjax.datasets import Splits, load_splits
from sentjax.tasks import Multilabel
from sentjax.tasks.multilabel import best_thresholds

TRIED = np.linspace(0.02, 0.98, 49)
Rule = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _f1(labels: np.ndarray, probabilities: np.ndarray, axis: int | tuple[int, int]) -> np.ndarray:
    given = probabilities[None] >= TRIED[:, None, None]
    return 2 * (given * labels).sum(axis=axis) / np.maximum((given + labels).sum(axis=axis), 1)


RULES: dict[str, Rule] = {
    "one threshold": lambda labels, scores: np.full(labels.shape[1], TRIED[_f1(labels, scores, (1, 2)).argmax()]),
    "a threshold a label": lambda labels, scores: TRIED[_f1(labels, scores, 1).argmax(axis=0)],
    "sentjax's thresholds": best_thresholds,
    "sentjax's thresholds, drawn closer together": functools.partial(best_thresholds, prior_texts=10),
}


def crossed(rule: Rule, labels: np.ndarray, probabilities: np.ndarray, folds: int = 5) -> dict[str, float]:
    """Validation's F1, with each fifth of it judged by thresholds from the rest."""
    given, fold_of = np.zeros(labels.shape), np.arange(len(labels)) % folds
    for fold in range(folds):
        held = fold_of == fold
        given[held] = probabilities[held] >= rule(labels[~held], probabilities[~held])
    metrics = Multilabel(tuple(map(str, range(labels.shape[1])))).metrics(labels, given)
    return {name: round(metrics[name], 4) for name in Multilabel.epoch_metrics}


class Candidate(NamedTuple):
    description: str
    validation: dict[str, float]
    task: Multilabel
    test_probabilities: np.ndarray


def vectorizers() -> dict[str, FeatureUnion]:
    def words(longest: int) -> TfidfVectorizer:
        return TfidfVectorizer(ngram_range=(1, longest), token_pattern=r"\w+|[^\w\s]", min_df=2, sublinear_tf=True)

    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=3, sublinear_tf=True)
    return {
        "words": make_union(words(1)),
        "words and pairs of words": make_union(words(2)),
        "words and characters": make_union(words(1), characters),
    }


def candidates(splits: Splits) -> Iterator[Candidate]:
    labels, task = splits.validation.labels, Multilabel(splits.train.class_names)
    for features, vectorizer in vectorizers().items():
        train = vectorizer.fit_transform(splits.train.texts)
        held_out = [vectorizer.transform(part.texts) for part in (splits.validation, splits.test)]
        for inverse_penalty, class_weight in itertools.product((0.3, 1, 3), (None, "balanced")):
            weights = np.full(len(splits.train), float(inverse_penalty if class_weight else 3 * inverse_penalty))
            regression = LogisticRegression(
                solver="liblinear", dual=True, tol=0.1, class_weight=class_weight, random_state=0
            )
            outputs = []
            for flags in splits.train.labels.T:
                regression.fit(train, flags, weights)
                outputs.append([regression.predict_proba(rows)[:, 1] for rows in held_out])
            validation, test = (np.stack(columns, axis=1) for columns in zip(*outputs))
            for name, rule in RULES.items():
                description = f"{features}, C = {weights[0]:g}, class weights {class_weight}, {name}"
                tuned = dataclasses.replace(task, thresholds=tuple(rule(labels, validation)))
                yield Candidate(description, crossed(rule, labels, validation), tuned, test)


def main(workdir: str) -> None:
    classifier = sentjax.load(workdir)
    assert classifier.run
    splits = load_splits(classifier.run.config)
    tried = list(candidates(splits))
    results = {"sentjax": sentjax.evaluate(classifier, splits.test.texts, splits.test.labels)}
    for metric in Multilabel.epoch_metrics:
        best = max(tried, key=lambda candidate: candidate.validation[metric])
        name = f"tf-idf with the best {metric} on validation ({best.description})"
        results[name] = best.task.metrics(splits.test.labels, best.test_probabilities)
    for name, metrics in results.items():
        print(f"{name}: micro-F1 {metrics['micro_f1']:.4f}, macro-F1 {metrics['macro_f1']:.4f}")


if __name__ == "__main__":
    main(sys.argv[1])
