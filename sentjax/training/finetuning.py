"""From a pretrained encoder to a model with its first weights, and pieces to train it on."""

import logging
from collections.abc import Mapping
from typing import Any

from sentjax.classifiers.loading import blueprint
from sentjax.datasets import Splits
from sentjax.errors import UserError
from sentjax.pretrained import Source
from sentjax.training.preparation import Prepared

log = logging.getLogger(__name__)

# The settings of sentjax's own tokenizer and word vectors, with the values that leave them unused.
_UNUSED = {
    "tokenizer": "auto",
    "stop_words": "none",
    "stem": False,
    "pos_tags": False,
    "characters": False,
    "vectors": "",
}


def prepare_encoder(config: Mapping[str, Any], splits: Splits) -> Prepared:
    """The run's vocabulary is the whole tokenizer, so the run needs neither the network nor the original model."""
    for name, value in _UNUSED.items():
        if config[name] != value:
            raise UserError(f"{config['model']} brings its own tokenizer and vectors; set {name} to {value!r}.")
    source = Source.open(config["model"], classifier=False)
    options = source.options | dict(config["options"])
    saved = source.saved_reader()
    reader, model = blueprint(saved, source.architecture, options, len(splits.train.class_names))
    log.info("Fine-tuning %s.", source.name)

    def initial() -> dict[str, Any]:
        return source.variables(model, config["seed"])

    return Prepared(source.architecture, options, model.module, *saved, reader.encode, initial)
