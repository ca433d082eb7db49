"""Training and evaluation from Python, on lists of texts and labels."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from ml_collections import ConfigDict

from sentjax import configs
from sentjax.analysis.evaluation import evaluate_examples
from sentjax.classifiers import Classifier, load
from sentjax.datasets import Examples
from sentjax.datasets.examples import FROM_LISTS
from sentjax.errors import UserError
from sentjax.text.pairs import Text
from sentjax.training import train_run
from sentjax.training.journal import Callback
from sentjax.types import Json


def train(
    texts: Iterable[Text] | None = None,
    labels: Iterable[object] | None = None,
    *,
    workdir: str | Path,
    config: ConfigDict | str | None = None,
    model: str | None = None,
    options: Mapping[str, Json] | None = None,
    on_epoch: Callback | None = None,
    **settings: Json,
) -> Classifier:
    """Trains in `workdir`, or resumes there, and returns the classifier.

    Args:
        texts: with `labels`, the data. Without them, it is the setting `data`.
        config: a config, a recipe's name or a file. By default it is the config of the run in `start_from`, or else
            `blend`, or a network if a setting such as `epochs` needs one.
        options: the model's fields.
        on_epoch: is called with an `Epoch` once each has been saved.
        settings: changes to the config, such as `task="multilabel"` for a list of labels a text.
    """
    names_data = config is not None or "data" in settings or "start_from" in settings
    if (texts is None) != (labels is None) or (texts is None and not names_data):
        raise UserError("Give texts and labels together, or a `config`, or the name of a file as `data`.")
    if not isinstance(settings.get("data", ""), str | Path):
        raise UserError(
            "`data` is a file or a data set's name; pass a frame's columns, as in train(df.text, df.label)."
        )
    changes = settings | {f"options.{name}": value for name, value in (options or {}).items()}
    if model:
        changes["model"] = model
    if texts is not None:
        if "data" in settings:
            raise UserError("`data` has no effect, since the texts and labels are the data; leave it out.")
        changes["data"] = FROM_LISTS
    if isinstance(config, ConfigDict):
        chosen = configs.override(config, changes)
    else:
        chosen = configs.for_training(config, changes, workdir, wants_epochs=on_epoch is not None)
    examples = None if texts is None else Examples.of(texts, labels, task=chosen.task)
    run = train_run(configs.checked(chosen, given=changes), workdir, examples, on_epoch=on_epoch)
    return load(run.path)


def evaluate(classifier: Classifier, texts: Iterable[Text], labels: Iterable[object]) -> dict[str, Json]:
    """What the `evaluate` command prints as JSON."""
    return evaluate_examples(classifier, Examples.of(texts, labels, classifier.class_names, task=classifier.task.name))
