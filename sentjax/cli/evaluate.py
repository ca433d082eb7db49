"""Measure a classifier on labelled texts.

sentjax evaluate --data=imdb
sentjax evaluate --run=runs/mine --data=reviews.csv --format=json
"""

from collections.abc import Mapping

from sentjax.cli import inputs, output
from sentjax.cli.parsing import refuse_unused
from sentjax.types import Json

_TOTALS = ("accuracy", "macro_f1", "weighted_f1")
_SHARES = ("precision", "recall", "f1")


def define(flags: inputs.Flags) -> None:
    inputs.define_run(flags)
    inputs.define_data(flags)
    output.define_output(flags, ("text", "json"))


def describe(metrics: Mapping[str, Json]) -> list[str]:
    """The totals, then a line a class, which ends with that class's row of the confusion matrix."""
    from sentjax.render.grids import aligned

    totals = ", ".join(f"{name} {metrics[name]:.4f}" for name in _TOTALS)
    rows = [["class", *_SHARES, "support", *(f"as {name}" for name in metrics["per_class"])]]
    for (name, of_class), confusions in zip(metrics["per_class"].items(), metrics["confusion"]):
        shares = [f"{of_class[share]:.4f}" for share in _SHARES]
        rows.append([name, *shares, str(of_class["support"]), *map(str, confusions)])
    return [f"{metrics['examples']} texts: {totals}", "", aligned(rows)]


def run(flags: inputs.Flags) -> None:
    inputs.source(flags, labelled=True)
    refuse_unused(flags, ["mask"], "to `evaluate`, which hides no words")
    format = output.chosen_format(flags)
    from sentjax.analysis.evaluation import evaluate_examples

    classifier = inputs.classifier(flags)
    metrics = evaluate_examples(classifier, inputs.examples(flags, classifier, labelled=True))
    output.write_lines(flags, [output.json_line(metrics)] if format == "json" else describe(metrics))
