"""A classifier's metrics on labelled examples."""

from typing import Any

from sentjax.classifiers import Classifier
from sentjax.datasets import Examples, count_seen
from sentjax.progress import progress
from sentjax.tasks import classification_metrics


def evaluate_examples(classifier: Classifier, examples: Examples) -> dict[str, Any]:
    """The metrics, with the name of the data and how many of its texts the classifier was trained on."""
    probabilities = classifier.predict(progress(examples.texts, "Predicting", unit="text"))
    metrics = classification_metrics(examples.labels, probabilities, classifier.class_names)
    return {"data": examples.name, **metrics, "seen_in_training": count_seen(examples, classifier.run)}
