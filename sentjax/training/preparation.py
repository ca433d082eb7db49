"""From splits of texts to a model with its first weights, and ids to train it on."""

import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import flax.linen as nn
import jax
import numpy as np

from sentjax import models
from sentjax.datasets import Splits
from sentjax.downloads import provided
from sentjax.errors import UserError
from sentjax.runs import Run
from sentjax.text import READERS, SavedReader, TextSettings, fit_reader
from sentjax.text.vectors import read_vectors, word2vec

log = logging.getLogger(__name__)

Inputs = dict[str, Sequence[np.ndarray]]


@dataclasses.dataclass(frozen=True)
class Prepared:
    """What a run records of its model and its way of reading, and how training gets inputs and first weights.

    `encode` gives the model's inputs for texts. `initial` is put off because it can be slow.
    """

    name: str
    options: dict[str, Any]
    model: nn.Module
    tokenizer: dict[str, Any]
    vocabulary: Any
    encode: Callable[[Sequence[str]], Inputs]
    initial: Callable[[], dict[str, Any]]


def _with_vectors(variables: dict[str, Any], vectors_of: Callable[[int], np.ndarray]) -> dict[str, Any]:
    """Starts the embedding from vectors, centred and at one scale whatever their source."""
    leaves, structure = jax.tree.flatten_with_path(variables)
    tables = [i for i, (path, _) in enumerate(leaves) if path[-1].key == "embedding"]
    if not tables:
        raise UserError("This model has no embedding for word vectors to start; set vectors to ''.")
    arrays = [leaf for _, leaf in leaves]
    start = np.asarray(arrays[tables[0]])
    vectors = vectors_of(start.shape[1])
    if vectors.shape != start.shape:
        raise UserError(f"The vectors have {vectors.shape[1]} dimensions; set options.embed_dim to that.")
    vectors = vectors - np.nanmean(vectors, axis=0)
    arrays[tables[0]] = np.where(np.isnan(vectors), start, 0.2 * vectors / np.nanstd(vectors))
    return jax.tree.unflatten(structure, arrays)


def prepare(config: Mapping[str, Any], splits: Splits, saved: Run | None = None) -> Prepared:
    """The vocabulary and the vectors come from training texts alone."""
    name = config["model"]
    if saved:
        reader = READERS[saved.tokenizer["kind"]].restore(SavedReader(saved.tokenizer, saved.vocabulary()))
    else:
        reader = fit_reader(TextSettings.of(config), splits.train.texts)
    tokenizer, vocabulary = reader.save()
    options = models.default_options(name) | dict(config["options"])
    model = models.build(name, vocab_size=reader.vocab_size, num_classes=len(splits.train.class_names), **options)

    def encode(texts: Sequence[str]) -> Inputs:
        return reader.encode(texts, models.LinenModel(model).inputs)

    def vectors_of(size: int) -> np.ndarray:
        if config["vectors"] == "word2vec":
            texts = [*encode(splits.train.texts)["ids"], *encode(splits.unlabelled)["ids"]]
            return word2vec(texts, reader.vocab_size, size, config["vector_epochs"])
        path = Path(config["vectors"])
        if not (found := path if path.is_file() else provided(config["vectors"])):
            raise UserError(f"There are no vectors at {path} or in $SENTJAX_DATA; give their file, or 'word2vec'.")
        return read_vectors(found, vocabulary)

    def initial() -> dict[str, Any]:
        variables = models.initialize(model, config["seed"])
        return _with_vectors(variables, vectors_of) if config["vectors"] else variables

    return Prepared(name, options, model, tokenizer, vocabulary, encode, initial)
