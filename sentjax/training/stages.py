"""The stages of training: the classifier, and where a config asks, a language model before and self-training after."""

from collections.abc import Mapping, Sequence
from typing import Any

import flax.linen as nn
import jax
import numpy as np

from sentjax import batching
from sentjax.classifiers import Predictor
from sentjax.errors import UserError
from sentjax.models import LinenModel
from sentjax.tasks import classification_metrics, softmax
from sentjax.training import losses
from sentjax.training.loop import Encoded, Stage
from sentjax.training.optimizers import build_optimizer

_WINDOW = 64  # Words that the language model reads at once.


def _probabilities(model: nn.Module, variables: Any, inputs: Mapping[str, Sequence[np.ndarray]]) -> np.ndarray:
    return softmax(Predictor(LinenModel(model), variables).logits(dict(inputs)))


def measure(model: nn.Module, variables: Any, data: Encoded, class_names: Sequence[str]) -> dict[str, Any]:
    return classification_metrics(data.labels, _probabilities(model, variables, data.inputs), class_names)


def with_guesses(model: nn.Module, variables: Any, train: Encoded, more: Mapping[str, Sequence[np.ndarray]]) -> Encoded:
    """The training examples, and `more` texts under the probabilities that the model now gives them."""
    guesses = _probabilities(model, variables, more)
    labels = np.concatenate([np.eye(guesses.shape[1])[train.labels], guesses], dtype=np.float32)
    weights = np.pad(train.weights, (0, len(guesses)), constant_values=1)
    return Encoded({name: [*own, *more[name]] for name, own in train.inputs.items()}, labels, weights)


def _epoch_steps(data: Encoded, config: Mapping[str, Any]) -> int:
    return -(-len(data.labels) // config["batch_size"])


def classifier_stage(
    name: str,
    model: nn.Module,
    train: Encoded,
    validation: Encoded,
    class_names: Sequence[str],
    config: Mapping[str, Any],
) -> Stage:
    loss = losses.classification_loss(model, config["word_dropout"])
    if config["adversarial"]:
        loss = losses.adversarial(loss, model, config["adversarial"])

    def validate(variables: Any) -> dict[str, float]:
        metrics = measure(model, variables, validation, class_names)
        return {key: metrics[key] for key in ("loss", "accuracy", "macro_f1")}

    optimizer = build_optimizer(config, model, _epoch_steps(train, config))
    padded = None
    # Small validation sets often tie.
    return Stage(
        name, train, loss, optimizer, validate, lambda found: (found[config["metric"]], -found["loss"]), padded
    )


def _windows(texts: Sequence[np.ndarray]) -> Encoded:
    windows = [ids[start : start + _WINDOW] for ids in texts for start in range(0, len(ids) - 1, _WINDOW)]
    return Encoded({"ids": windows}, np.zeros(len(windows), np.int32), np.ones(len(windows), np.float32))


def language_config(config: Mapping[str, Any]) -> dict[str, Any]:
    """All layers learn the language together, at one rate."""
    changes = {"epochs": config["pretrain_epochs"], "learning_rate": config["pretrain_learning_rate"]}
    return {**config, **changes, "layer_decay": 1.0, "thaw_epochs": 0.0, "patience": 0}


def language_stage(
    model: nn.Module, texts: Sequence[np.ndarray], held_out: Sequence[np.ndarray], config: Mapping[str, Any]
) -> Stage:
    if not hasattr(model, "language_loss"):
        raise UserError(f"{config['model']} is no language model; set pretrain_epochs to 0.")
    train, validation = _windows(texts), _windows(held_out)
    loss = jax.jit(losses.language_loss(model, train=False))

    def validate(variables: Any) -> dict[str, float]:
        values, words = [], []
        for chosen, _, size in batching.training_batches(
            validation.lengths, 64, np.random.default_rng(0), batching.Economy()
        ):
            batch = validation.batch(chosen, 64, size)
            values.append(float(loss(variables, batch, jax.random.key(0))[0]))
            words.append(batch["lengths"].sum() - len(chosen))
        return {"loss": float(np.average(values, weights=words))}

    optimizer = build_optimizer(config, model, _epoch_steps(train, config))
    return Stage(
        "language", train, losses.language_loss(model, True), optimizer, validate, lambda found: -found["loss"]
    )
