"""python experiments/own_data.py FOLDER [--part=accuracy|audit]

The default for users' files beside tf-idf, and `audit` beside cleanlab, which the second part needs installed.
FOLDER holds NAME_train.csv and NAME_test.csv, shuffled, with the columns text and label, for each name in `ROWS`.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import Pipeline, make_pipeline, make_union

import sentjax
from sentjax.audit import suspects
from sentjax.datasets import Examples

ROWS = {"sentences": (200, 1980), "airline": (200, 2000), "waimai": (200, 2000)}
FLIPPED_SHARE, LISTED = 0.05, 100


def tf_idf() -> Pipeline:
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TfidfVectorizer(analyzer="char_wb", ngram_range=(1, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, characters), LogisticRegression(C=10, max_iter=1000))


def calibration_error(confidences: np.ndarray, is_right: np.ndarray, bins: int = 10) -> float:
    """The mean gap between confidence and accuracy, over equal ranges of confidence."""
    numbers = np.minimum((confidences * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(numbers, is_right - confidences)).sum() / len(is_right))


def accuracy(folder: Path) -> None:
    table = {}
    for name, sizes in ROWS.items():
        rows, test = (pandas.read_csv(folder / f"{name}_{part}.csv") for part in ("train", "test"))
        for size in sizes:
            train, scores = rows[:size], {}
            for encoder in ("auto", "none"):
                with tempfile.TemporaryDirectory() as workdir:
                    classifier = sentjax.train(train.text, train.label, workdir=workdir, encoder=encoder)
                probabilities = classifier.predict(test.text)
                is_right = np.array(classifier.class_names)[probabilities.argmax(axis=1)] == test.label.to_numpy()
                scores[encoder] = is_right.mean()
                scores[f"{encoder}, calibration"] = calibration_error(probabilities.max(axis=1), is_right)
            scores["tf-idf"] = tf_idf().fit(train.text, train.label).score(test.text, test.label)
            table[f"{name}, {size}"] = scores
            print(name, size, {column: round(float(score), 3) for column, score in scores.items()}, flush=True)
    print(pandas.DataFrame(table).mean(axis=1).round(4).to_string())


def audit(folder: Path) -> None:
    from cleanlab.rank import get_label_quality_scores

    train = pandas.read_csv(folder / "sentences_train.csv")
    labels = np.array(train.label == "positive", int)
    flipped = np.random.default_rng(0).choice(len(labels), round(FLIPPED_SHARE * len(labels)), replace=False)
    labels[flipped] = 1 - labels[flipped]
    examples = Examples.of(train.text, labels)

    def show(name: str, rows: list[int]) -> None:
        print(f"{name}: {np.isin(rows, flipped).sum()} of its first {len(rows)} are flipped", flush=True)

    show("audit", [suspect.row for suspect in suspects(examples, LISTED)])
    for name, model in {"tf-idf": tf_idf(), "sentjax.TextClassifier": sentjax.TextClassifier()}.items():
        probabilities = cross_val_predict(model, train.text, labels, cv=5, method="predict_proba")
        show(f"cleanlab over {name}", np.argsort(get_label_quality_scores(labels, probabilities))[:LISTED].tolist())


if __name__ == "__main__":
    parts = {"accuracy": accuracy, "audit": audit}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", choices=parts, default="accuracy")
    options = parser.parse_args()
    parts[options.part](options.folder)
