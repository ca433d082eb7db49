"""What sentjax needs to know of a family of Hugging Face models, such as BERT."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from sentjax.types import Json

if TYPE_CHECKING:
    import tokenizers

Config = Mapping[str, Json]
Tensors = dict[str, np.ndarray]
ScoredPieces = list[tuple[str, float]]

# Rotary positions allow longer windows, but attention's memory grows with the square: this takes 0.27 GB a head.
LONGEST_WINDOW = 8192

# Before any fine-tuning, the mean of an encoder's positions says far more of a text than its first position.
MEAN_POOLING: Mapping[str, Json] = {"pooling": "mean"}


class Unsupported(Exception):
    """A setting in config.json has a value that sentjax's layers do not cover."""

    def __init__(self, key: str, value: Json) -> None:
        super().__init__(f"{key} = {value!r:.60}")


class Rename(NamedTuple):
    """A regular expression in the names of their tensors, and what replaces it."""

    theirs: str
    ours: str


class Family(NamedTuple):
    """Maps a family's config.json and weights onto a registered model.

    Attributes:
        architecture: the model's name in the registry.
        options: the model's options, from the config. It may raise `Unsupported`.
        supported: the values that some keys of the config must have. None stands for a missing key.
        renames: from a tensor's name to a parameter's dotted path. Each applies to what the ones before it gave.
        adjust: changes the renamed tensors in place, where a transpose and a reshape are not enough.
        tokenizer: the tokenizer's class, where its files name none.
        ignores_named_tokenizer: whether transformers takes that class whatever the files say.
        causal: whether it is a decoder, which can be prompted, and hides a word by letting nothing attend to it.
        tied: whether a decoder's embeddings also score the next piece, where the config does not say.
        new_head: the options that differ under a head that is still to be trained.
    """

    architecture: str
    options: Callable[[Config], dict[str, Json]]
    supported: Mapping[str, Sequence[Json]]
    renames: Sequence[Rename]
    adjust: Callable[[Tensors, Config], None]
    tokenizer: str
    ignores_named_tokenizer: bool = False
    causal: bool = False
    tied: bool = False
    new_head: Mapping[str, Json] = {}


class Templates(NamedTuple):
    """Where the special tokens go around one text, and around two. Each is named by its role."""

    single: str
    pair: str


class TokenizerClass(NamedTuple):
    """One of transformers' tokenizers. It takes its pieces from the files, and builds its other steps from settings.

    Attributes:
        special_tokens: the default spelling for each role: "cls", "mask" and so on.
        configure: sets the steps of the saved tokenizer from tokenizer_config.json.
        templates: None if the files say where the special tokens go.
        from_sentencepiece: rearranges the pieces of a SentencePiece model as the ids require. None if it reads none.
        gives_types: whether it tells the model which text of a pair each piece is of, unless its settings say.
    """

    special_tokens: Mapping[str, str]
    configure: Callable[["tokenizers.Tokenizer", Config], None]
    templates: Templates | None = None
    from_sentencepiece: Callable[[ScoredPieces], ScoredPieces] | None = None
    gives_types: bool = False


# The class that takes tokenizer.json as it is.
AS_SAVED = TokenizerClass({}, lambda tokenizer, settings: None)

FAMILIES: dict[str, Family] = {}  # By the `model_type` of config.json.
# By name in lower case, without "Tokenizer" or "TokenizerFast".
TOKENIZER_CLASSES: dict[str, TokenizerClass] = {"pretrained": AS_SAVED}

# The ends of the tensors' names, which all families have in common.
LEAVES = (
    Rename(r"norm\.(weight|gamma)$", "norm.scale"),
    Rename(r"\.beta$", ".bias"),
    Rename(r"\.weight$", ".kernel"),
)
