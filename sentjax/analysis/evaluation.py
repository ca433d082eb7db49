"""A classifier's metrics on labelled examples."""

from sentjax.classifiers import Classifier
from sentjax.datasets import Examples, count_seen
from sentjax.errors import UserError
from sentjax.progress import progress
from sentjax.types import Json


def evaluate_examples(classifier: Classifier, examples: Examples) -> dict[str, Json]:
    """The task's metrics, with the name of the data and how many of its texts the classifier was trained on.

    A row with no text is left out, as it is from a file and from the report.
    """
    examples = examples.take([row for row, text in enumerate(examples.texts) if text.strip()])
    if not len(examples):
        raise UserError(f"Every text of {examples.name} is blank; give some that have words.")
    probabilities = classifier.predict(progress(examples.texts, "Predicting", unit="text"))
    metrics = classifier.task.metrics(examples.labels, probabilities)
    return {"data": examples.name, **metrics, "seen_in_training": count_seen(examples, classifier.run)}
