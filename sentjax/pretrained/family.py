"""What sentjax needs to know of a family of Hugging Face models, such as BERT."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sentjax.types import Json

if TYPE_CHECKING:
    import tokenizers

Config = Mapping[str, Json]
Tensors = dict[str, np.ndarray]


class Rename(NamedTuple):
    """A regular expression in the names of their tensors, and what replaces it."""

    theirs: str
    ours: str


class Family(NamedTuple):
    """Maps a family's config.json and weights onto a registered model.

    Attributes:
        architecture: the model's name in the registry.
        options: the model's options, from the config.
        supported: the values that some keys of the config must have. None stands for a missing key.
        renames: from a tensor's name to a parameter's dotted path. Each applies to what the ones before it gave.
        adjust: changes the renamed tensors in place, where a transpose and a reshape are not enough.
        tables: the parameters that are looked up, and so are not transposed.
    """

    architecture: str
    options: Callable[[Config], dict[str, Json]]
    supported: Mapping[str, Sequence[Json]]
    renames: Sequence[Rename]
    adjust: Callable[[Tensors, Config], None]
    tables: Sequence[str] = ("embedding", "positions")


class TokenizerClass(NamedTuple):
    """One of transformers' tokenizers, which builds its steps from its settings whatever tokenizer.json says.

    Attributes:
        special_tokens: the default spelling of "cls", "mask" and so on.
        configure: applies the settings of tokenizer_config.json.
    """

    special_tokens: Mapping[str, str]
    configure: Callable[["tokenizers.Tokenizer", Config], None]


FAMILIES: dict[str, Family] = {}  # By the `model_type` of config.json.
TOKENIZER_CLASSES: dict[str, TokenizerClass] = {}  # By name in lower case, without "Tokenizer" or "TokenizerFast".
