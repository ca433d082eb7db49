"""Measure a classifier on labelled texts.

sentjax evaluate --data=imdb
sentjax evaluate --run=runs/mine --data=reviews.csv --format=json
"""

from collections.abc import Mapping, Sequence

from sentjax.cli import inputs, output
from sentjax.cli.parsing import refuse_unused
from sentjax.types import Json

_SHARES = ("precision", "recall", "f1")


def define(flags: inputs.Flags) -> None:
    inputs.define_run(flags)
    inputs.define_data(flags)
    output.define_output(flags, ("text", "json"))


def describe(metrics: Mapping[str, Json], totals: Sequence[str]) -> list[str]:
    """The metrics named in `totals`, then a line a class, which ends with its row of any confusion matrix."""
    from sentjax.render.grids import aligned

    heading = f"{metrics['examples']} texts: " + ", ".join(f"{name} {metrics[name]:.4f}" for name in totals)
    if "per_class" not in metrics:
        return [heading]
    confusion = dict(zip(metrics["per_class"], metrics.get("confusion", ())))
    rows = [["class", *_SHARES, "support", *(f"as {name}" for name in confusion)]]
    for name, of_class in metrics["per_class"].items():
        shares = [f"{of_class[share]:.4f}" for share in _SHARES]
        rows.append([name, *shares, str(of_class["support"]), *map(str, confusion.get(name, ()))])
    return [heading, "", aligned(rows)]


def run(flags: inputs.Flags) -> None:
    inputs.source(flags, labelled=True)
    refuse_unused(flags, ["mask"], "to `evaluate`, which hides no words")
    format = output.chosen_format(flags)
    from sentjax.analysis.evaluation import evaluate_examples

    classifier = inputs.classifier(flags)
    metrics = evaluate_examples(classifier, inputs.examples(flags, classifier, labelled=True))
    output.write_lines(
        flags, [output.json_line(metrics)] if format == "json" else describe(metrics, classifier.task.totals)
    )
