"""Classify texts.

sentjax predict --text="A slow start, but a wonderful film."
sentjax predict --run=runs/mine --input=reviews.csv --output=scored.csv
"""

from typing import TYPE_CHECKING

from sentjax.cli import inputs, output, results
from sentjax.cli.parsing import refuse_unused
from sentjax.printing import plain

if TYPE_CHECKING:
    from sentjax.explanation import Prediction


def define(flags: inputs.Flags) -> None:
    inputs.define_run(flags)
    inputs.define_texts(flags)
    output.define_output(flags, ("text", "json", *output.TABLES))


def _line(prediction: "Prediction") -> str:
    texts = [" ".join(text.split()) for text in prediction.pair or [prediction.text]]
    fields = [*prediction.task.cells(prediction.probabilities), *texts]
    if prediction.note:
        fields.append(prediction.note)
    return "\t".join(map(plain, fields))


def run(flags: inputs.Flags) -> None:
    inputs.source(flags, labelled=False)
    refuse_unused(flags, ["mask"], "to `predict`, which hides no words")
    format = output.chosen_format(flags)
    classifier = inputs.classifier(flags)
    batches = (
        results.Answers(examples, range(len(examples)), classifier.predictions(examples.texts))
        for examples in inputs.arriving_examples(flags, classifier, same_columns=format in output.TABLES)
    )
    with results.Tracker("Predicting") as tracker:
        results.write(flags, map(tracker.track, batches), _line)
