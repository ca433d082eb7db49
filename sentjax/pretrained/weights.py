"""From the tensors that transformers saves to a model's parameters."""

import re
from collections.abc import Sequence
from pathlib import Path

import flax.traverse_util
import jax
import numpy as np

from sentjax.errors import UserError
from sentjax.models import Model
from sentjax.pretrained.family import Config, Family, Rename, Tensors
from sentjax.types import Variables

FILES = ("model.safetensors", "model-*-of-*.safetensors")


def _renamed(key: str, renames: Sequence[Rename]) -> str:
    for rename in renames:
        key = re.sub(rename.theirs, rename.ours, key)
    return key


def _tensors(name: str, folder: Path, renames: Sequence[Rename]) -> Tensors:
    from safetensors import SafetensorError, safe_open

    paths = list(folder.glob(FILES[0])) or list(folder.glob(FILES[1]))
    if not paths:
        raise UserError(
            f"{name} has no model.safetensors, and sentjax never opens pickled weights, which can run code; "
            "if you trust the model, save it again with transformers' save_pretrained."
        )
    tensors = {}
    try:
        for path in paths:
            with safe_open(path, "numpy") as file:
                for key in file.offset_keys():
                    tensors[_renamed(key, renames)] = file.get_tensor(key).astype(np.float32, copy=False)
    except SafetensorError as error:
        raise UserError(f"The weights of {name} are damaged; save or download the model again.") from error
    return tensors


def _fresh(key: str, shape: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    return (rng.normal(0, 0.02, shape) if key.endswith("kernel") else np.zeros(shape)).astype(np.float32)


def read_variables(
    name: str, folder: Path, config: Config, family: Family, model: Model, seed: int | None = None
) -> Variables:
    """The model's variables. With a `seed` the head starts afresh, as does the pooler if the files have none."""
    tensors, rng = _tensors(name, folder, family.renames), np.random.default_rng(seed)
    shapes = flax.traverse_util.flatten_dict(jax.eval_shape(model.init)["params"], sep=".")
    params = {}
    try:
        family.adjust(tensors, config)
        for key, wanted in shapes.items():
            if seed is not None and (key.startswith("head") or (key.startswith("pooler") and key not in tensors)):
                params[key] = _fresh(key, wanted.shape, rng)
            else:
                tensor = tensors.pop(key)
                params[key] = np.ascontiguousarray(tensor if key in family.tables else tensor.T).reshape(wanted.shape)
    except (KeyError, ValueError) as error:
        raise UserError(f"The weights of {name} do not fit its config.json ({error}); save it again.") from error
    return {"params": flax.traverse_util.unflatten_dict(params, sep=".")}
