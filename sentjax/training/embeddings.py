"""A frozen encoder's outputs, cached text by text, so that folds, subsets and grown files are not encoded again."""

import contextlib
import logging
import sqlite3
from collections.abc import Iterator, Sequence

import jax
import numpy as np

from sentjax import __version__
from sentjax.classifiers import Predictor
from sentjax.errors import UserError
from sentjax.models import Model
from sentjax.progress import progress
from sentjax.storage import cache_dir, digest, digest_arrays
from sentjax.types import Variables

log = logging.getLogger(__name__)

_TEXTS_A_COMMIT = 2000  # An interrupted run loses no more than these.


@contextlib.contextmanager
def _store(model: Model, variables: Variables) -> Iterator[sqlite3.Connection]:
    key = digest(__version__, repr(model), digest_arrays(map(np.asarray, jax.tree.leaves(variables))))
    path = cache_dir("embeddings") / f"{key}.sqlite"
    try:
        with contextlib.closing(sqlite3.connect(path, timeout=60)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key TEXT PRIMARY KEY, vector BLOB)")
            yield store
    except sqlite3.Error as error:
        raise UserError(f"The cache {path} cannot be used ({error}); delete it, or make room on its disk.") from error


def embed(model: Model, variables: Variables, texts: Sequence[np.ndarray]) -> np.ndarray:
    """[texts, outputs]: the model's outputs for texts of ids."""
    keys = [digest_arrays([ids]) for ids in texts]
    with _store(model, variables) as store:

        def stored(key: str) -> bytes:
            row = store.execute("SELECT vector FROM vectors WHERE key = ?", [key]).fetchone()
            return row[0] if row else b""

        ids_of = dict(zip(keys, texts))
        missing = sorted((key for key in ids_of if not stored(key)), key=lambda key: len(ids_of[key]))
        if missing:
            log.info("Encoding %s texts.", f"{len(missing):,}")
        predictor = Predictor(model, variables)
        for start in progress(range(0, len(missing), _TEXTS_A_COMMIT), "Encoding", unit="part"):
            some = missing[start : start + _TEXTS_A_COMMIT]
            vectors = predictor.logits({"ids": [ids_of[key] for key in some]}).astype("<f4")
            rows = [(key, vector.tobytes()) for key, vector in zip(some, vectors)]
            with store:
                store.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        return np.array([np.frombuffer(stored(key), "<f4") for key in keys])
