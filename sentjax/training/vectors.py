"""Starts a model's embedding from word vectors."""

import dataclasses

import numpy as np
from flax import traverse_util

from sentjax.downloads import provided
from sentjax.errors import UserError
from sentjax.settings import Settings, check_range
from sentjax.storage import user_path
from sentjax.text.vectors import read_vectors, word2vec
from sentjax.training.job import Job
from sentjax.types import Variables

_SPREAD = 0.2  # The standard deviation that the vectors are given, whatever their source.


@dataclasses.dataclass(frozen=True)
class VectorSettings(Settings):
    vectors: str = ""  # "word2vec", or a file in GloVe's or word2vec's format.
    vector_epochs: int = 0  # At 0, the size of the corpus decides.

    def __post_init__(self) -> None:
        check_range("vector_epochs", self.vector_epochs)

    def unread(self) -> dict[str, str]:
        return {} if self.vectors == "word2vec" else {"vector_epochs": "`vectors` is not word2vec"}


def _vectors(settings: VectorSettings, job: Job, size: int) -> np.ndarray:
    """[ids, size], with NaN for the words that have none."""
    if settings.vectors == "word2vec":
        texts = [*job.train.inputs["ids"], *job.unlabelled["ids"]]
        return word2vec(texts, job.reader.vocab_size, size, settings.vector_epochs)
    path = user_path(settings.vectors)
    found = path if path.is_file() else provided(settings.vectors)
    if not found:
        raise UserError(f"There are no vectors at {path} or in $SENTJAX_DATA; give their file, or 'word2vec'.")
    return read_vectors(found, job.reader.save().vocabulary)


def with_vectors(variables: Variables, job: Job) -> Variables:
    """The variables, with their first table called "embedding" set from the vectors that the config names, if any."""
    settings = VectorSettings.of(job.config)
    if not settings.vectors:
        return variables
    params = traverse_util.flatten_dict(variables["params"])
    path = min((path for path in params if path[-1] == "embedding"), default=None)
    if path is None:
        raise UserError("This model has no embedding for word vectors to start; set vectors to ''.")
    fresh = np.asarray(params[path])
    vectors = _vectors(settings, job, fresh.shape[1])
    if vectors.shape != fresh.shape:
        raise UserError(f"The vectors have {vectors.shape[1]} dimensions; set options.embed_dim to that.")
    vectors = vectors - np.nanmean(vectors, axis=0)
    params[path] = np.where(np.isnan(vectors), fresh, _SPREAD * vectors / np.nanstd(vectors))
    return variables | {"params": traverse_util.unflatten_dict(params)}
