"""Every setting of a run, with its default."""

from collections.abc import Mapping
from typing import Any

from ml_collections import ConfigDict

from sentjax import models
from sentjax.datasets import DataSettings
from sentjax.errors import UserError, check_choice
from sentjax.pretrained import is_pretrained

DEFAULTS: dict[str, Any] = {
    "model": "cnn",
    "seed": 0,
    **DataSettings.defaults(),
    # Text
    "tokenizer": "auto",  # nltk, jieba or treebank
    "vocab_size": 30_000,
    "min_count": 1,
    "max_length": 2000,  # In training only
    "stop_words": "none",  # english, chinese or a file
    "keep_negations": True,
    "stem": False,
    "pos_tags": False,
    "characters": False,
    "emoji": True,
    "punctuation": False,
    "vectors": "",  # word2vec, or a file in GloVe's or word2vec's format
    "vector_epochs": 0,  # 0 chooses by the size of the corpus
    # Optimization
    "optimizer": "adam",  # rmsprop or sgd
    "learning_rate": 1e-3,
    "schedule": "constant",  # Or slanted
    "batch_size": 32,
    "epochs": 10,
    "patience": 2,  # Stop after this many epochs without a better one; 0 never stops early
    "metric": "accuracy",  # Or macro_f1: what chooses the epoch
    "balance": 0.0,  # A text weighs its class's frequency to the power of minus this
    "weight_decay": 0.0,
    "clip_norm": 0.0,
    "word_dropout": 0.0,
    "adversarial": 0.0,  # The size of the perturbation, relative to the embeddings
    "average": 0.0,  # The decay of a moving average of the weights, which is what gets saved
    "self_training_epochs": 0,  # Further epochs that add the unlabelled texts, under the model's own predictions
    # Fine-tuning
    "pretrain_epochs": 0,
    "pretrain_texts": 0,  # 0 takes all
    "pretrain_learning_rate": 5e-3,
    "layer_decay": 1.0,  # Each layer learns this many times more slowly than the one above
    "thaw_epochs": 0.0,  # And starts this many epochs later
}

_AT_LEAST_ONE = ("vocab_size", "min_count", "max_length", "batch_size", "epochs", "layer_decay")
_BELOW_ONE = ("validation_share", "test_share", "word_dropout", "average")


def options_of(model: str) -> dict[str, Any]:
    """What `config.options` starts as. A pretrained encoder's files fix all but its dropout."""
    return {"dropout": 0.1} if is_pretrained(model) else models.default_options(model)


def base(model: str = "cnn", options: Mapping[str, Any] | None = None, **changes: Any) -> ConfigDict:
    """A locked config: the defaults, with `changes`. `config.options` holds the model's own fields."""
    own = options_of(model)
    for name in options or {}:
        check_choice(f"option of {model}", name, own)
    for name in changes:
        check_choice("setting", name, DEFAULTS)
    config = ConfigDict(DEFAULTS | {"model": model, "options": own}).lock()
    try:
        config.update(changes, options=dict(options or {}))
    except TypeError as error:
        raise UserError(str(error)) from error
    return config


def checked(config: ConfigDict) -> dict[str, Any]:
    """The config as a plain dict, once its numbers are known to make sense."""
    values = config.to_dict()
    check_choice("metric", values["metric"], ("accuracy", "macro_f1"))
    for name, value in (values | values["options"]).items():
        if isinstance(value, bool) or not isinstance(value, int | float):
            continue
        least = int(name in (*_AT_LEAST_ONE, "embed_dim", "width", "hidden", "taps"))
        limit = 1 if name in (*_BELOW_ONE, "dropout") else 2**31
        if (name in (*DEFAULTS, "topics") or least or limit == 1) and not least <= value < limit:
            raise UserError(f"{name} is {value}; give a value of at least {least} and below {limit}.")
    return values
