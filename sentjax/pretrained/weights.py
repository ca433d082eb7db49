"""From the tensors that transformers saves to a model's parameters."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

import flax.traverse_util
import jax
import jax.numpy as jnp
import numpy as np

from sentjax.errors import UserError
from sentjax.models import Model
from sentjax.pretrained.conversion import find_conversion
from sentjax.pretrained.family import Config, Family, Rename, Tensors
from sentjax.pretrained.hub import Files, unfinished
from sentjax.types import Variables

DTYPES = ("float32", "bfloat16")
_WHOLE, _SHARDS = "model.safetensors", "model-*-of-*.safetensors"
_BY_PIECE = ("embedding", "unembedding")
_TABLES = (*_BY_PIECE, "positions", "distances")  # These are looked up, and so are not transposed.


def _fetch(files: Files, commit: str | None = None) -> list[Path]:
    whole = files.fetch([_WHOLE], commit) / _WHOLE
    return [whole] if whole.exists() else sorted(files.fetch([_SHARDS], commit).glob(_SHARDS))


def fetch_weights(files: Files) -> list[Path]:
    """The safetensors files, which may be those of the Hub's own conversion."""
    paths = _fetch(files)
    if not paths:
        conversion = find_conversion(files)
        paths = _fetch(files, conversion.commit) if conversion.commit else []
        if not paths:
            older = f"take an earlier version as hf://{files.repo}@{conversion.older}, or " if conversion.older else ""
            raise UserError(
                f"{files.name} has no model.safetensors, and sentjax never opens pickled weights, which can run code; "
                f"{older}if you trust the model, load it in transformers and save it to a folder with save_pretrained."
            )
    shards = re.search(r"-of-(\d+)", paths[0].name)
    if shards and int(shards[1]) != len(paths):
        if files.repo:
            raise unfinished(files.name)
        raise UserError(f"{files.name} has {len(paths)} of its {int(shards[1])} files of weights; copy the others in.")
    return paths


def split_tensors(tensors: Tensors, joined: str, parts: Sequence[str]) -> None:
    """Replaces each layer's tensors of the name `joined` with equal `parts` of their outputs."""
    for key in [key for key in tensors if f".{joined}." in key]:
        for part, tensor in zip(parts, np.split(tensors.pop(key), len(parts))):
            tensors[key.replace(joined, part)] = tensor


def _renamed(key: str, renames: Sequence[Rename]) -> str:
    for rename in renames:
        key = re.sub(rename.theirs, rename.ours, key)
    return key


def _tensors(name: str, paths: Sequence[Path], renames: Sequence[Rename], dtype: str) -> Tensors:
    """Vectors are small, so they stay in float32."""
    from safetensors import SafetensorError, safe_open

    tensors = {}
    try:
        for path in paths:
            with safe_open(path, "numpy") as file:
                for key in file.offset_keys():
                    tensor = file.get_tensor(key)
                    kept_as = jnp.dtype(dtype if tensor.ndim > 1 else "float32")
                    tensors[_renamed(key, renames)] = tensor.astype(kept_as, copy=False)
    except SafetensorError as error:
        raise UserError(f"The weights of {name} are damaged; save or download the model again.") from error
    return tensors


@functools.lru_cache(maxsize=1)
def shapes_of(model: Model) -> dict[str, jax.ShapeDtypeStruct]:
    """The model's parameters, by dotted path."""
    return flax.traverse_util.flatten_dict(jax.eval_shape(model.init)["params"], sep=".")


def _fresh(key: str, shape: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    if key.endswith("kernel"):
        return rng.normal(0, 0.02, shape).astype(np.float32)
    return np.full(shape, 1 if key.endswith("scale") else 0, np.float32)


def _laid_out(key: str, tensor: np.ndarray, shape: Sequence[int], spare_ids: int) -> np.ndarray:
    if key in _BY_PIECE and spare_ids:
        tensor = np.concatenate([tensor, np.zeros((spare_ids, tensor.shape[1]), tensor.dtype)])
    if key not in _TABLES:
        tensor = tensor.T
    if tensor.shape[:1] != tuple(shape[:1]) and tensor.ndim > 1:
        raise ValueError(f"{key} has the shape {tensor.shape}, not {tuple(shape)}")
    return np.ascontiguousarray(tensor).reshape(shape)


def read_variables(
    name: str, paths: Sequence[Path], config: Config, family: Family, model: Model, dtype: str, seed: int | None
) -> Variables:
    """The model's variables. With a `seed` the head starts afresh, as does the pooler if the files have none.

    Ids that the model has beyond the config's get embeddings of zeros.
    """
    tensors, rng = _tensors(name, paths, family.renames, dtype), np.random.default_rng(seed)
    shapes = shapes_of(model)
    spare_ids, params = shapes["embedding"].shape[0] - config["vocab_size"], {}
    try:
        family.adjust(tensors, config)
        for key, wanted in shapes.items():
            if seed is not None and (key.startswith("head") or (key.startswith("pooler") and key not in tensors)):
                tensor = _fresh(key, wanted.shape, rng)
            else:
                tensor = _laid_out(key, tensors.pop(key), wanted.shape, spare_ids)
            params[key] = jax.device_put(tensor)  # One at a time, so that the weights are never in memory twice.
    except (KeyError, ValueError) as error:
        raise UserError(f"The weights of {name} do not fit its config.json ({error}); save it again.") from error
    return {"params": flax.traverse_util.unflatten_dict(params, sep=".")}
