"""Notices when the code of a user's model is no longer the code that a run was trained with."""

import flax.errors
import numpy as np

from sentjax.classifiers.predictor import Predictor
from sentjax.errors import UserError
from sentjax.models import Model
from sentjax.registry import is_built_in
from sentjax.runs import Run
from sentjax.types import Arrays, Variables


def probe(model: Model, variables: Variables, vocab_size: int) -> list[list[float]] | None:
    """The logits of two fixed texts, which a run records. None for our own models, whose code a release fixes."""
    if is_built_in(type(model.module)):
        return None
    ids = (2 + 7 * np.arange(30, dtype=np.int32)) % vocab_size
    arrays: Arrays = {"ids": [ids, ids[:5]]}
    for name in model.inputs:
        arrays[name] = [np.zeros_like(row) for row in arrays["ids"]]
    return Predictor(model, variables).logits(arrays).tolist()


def check_probe(run: Run, model: Model, variables: Variables, vocab_size: int) -> None:
    recorded = run.result().get("probe")
    if recorded is None:
        return
    try:
        same = np.allclose(np.array(probe(model, variables, vocab_size)), recorded, rtol=1e-3, atol=1e-3)
    except (flax.errors.FlaxError, KeyError, TypeError):  # The code asks for other parameters than the run has.
        same = False
    if not same:
        raise UserError(
            f"The code of {run.model!r} has changed since {run.path} was trained; "
            "restore it, or train again in another --workdir."
        )
