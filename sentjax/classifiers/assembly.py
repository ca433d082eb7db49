"""A classifier from someone's own `apply`, weights and tokenizer."""

from collections.abc import Callable, Sequence
from typing import Protocol, Self, runtime_checkable

import flax.linen as nn
import jax
import numpy as np

from sentjax.classifiers.classifier import Classifier
from sentjax.classifiers.function import Names, class_names_in_order
from sentjax.classifiers.predictor import Predictor
from sentjax.errors import UserError
from sentjax.models import LinenModel, Model
from sentjax.models.function import FunctionModel
from sentjax.pretrained.reader import Pieces, SubwordReader
from sentjax.tasks import TASKS
from sentjax.text.interface import Reader, SavedReader
from sentjax.types import Tree

# From a text to its ids, and the (start, end) of each in characters. A special token has an empty span.
Tokenize = Callable[[str], tuple[Sequence[int], Sequence[tuple[int, int]]]]


class _Encoding(Protocol):
    ids: list[int]
    offsets: list[tuple[int, int]]


@runtime_checkable
class LibraryTokenizer(Protocol):
    """A `tokenizers.Tokenizer`, which one from transformers holds as its `backend_tokenizer`."""

    def encode(self, text: str) -> _Encoding: ...

    def token_to_id(self, token: str) -> int | None: ...


class _TokenizeReader(SubwordReader):
    vocab_size = 0

    def __init__(self, tokenizer: Tokenize | LibraryTokenizer, mask_id: int) -> None:
        self.tokenizer, self.mask_id = tokenizer, mask_id
        self.mask = f"id {mask_id}"

    def pieces(self, text: str) -> Pieces:
        remedy = "return its ids and their (start, end) in characters, in the text's order"
        if isinstance(self.tokenizer, LibraryTokenizer):
            encoding = self.tokenizer.encode(text)
            answer: Tree = encoding.ids, encoding.offsets
        else:
            answer = self.tokenizer(text)
        try:
            ids, offsets = answer
            ids_P, spans_P2 = np.array(ids, np.int32), np.array(offsets, np.int32).reshape(len(ids), 2)
        except (TypeError, ValueError) as error:
            raise UserError(f"The tokenizer gave {answer!r:.60} for a text; {remedy}.") from error
        # A special token takes the place where the piece before it ends, so that it overlaps no word.
        is_special_P = spans_P2[:, 0] == spans_P2[:, 1]
        spans_P2[is_special_P] = np.maximum.accumulate(spans_P2[:, 1])[is_special_P, None]
        if (np.diff(spans_P2, axis=0) < 0).any():
            raise UserError(f"The tokenizer's spans go backwards in {text!r:.60}; {remedy}.")
        return Pieces(ids_P, spans_P2)

    def save(self) -> SavedReader:
        raise UserError("Your own tokenizer cannot be saved as a run; pickle the classifier.")

    @classmethod
    def restore(cls, saved: SavedReader) -> Self:
        raise UserError("Your own tokenizer cannot be restored from a run.")


def assemble(
    apply: Callable[..., jax.Array] | Model,
    variables: Tree,
    tokenizer: Tokenize | LibraryTokenizer | Reader,
    class_names: Names,
    *,
    mask_id: int | None = None,
    name: str = "model",
    task: str = "multiclass",
    engine: str = "auto",
) -> Classifier:
    """A classifier that explains with the fast engine.

    Args:
        apply: a pure function from (variables, ids [B, L], lengths [B]) to logits [B, classes], which ignores padding.
        variables: its weights.
        tokenizer: a tokenizer from `tokenizers` or transformers, a `Reader`, or a function from a text to its ids and
            their spans.
        class_names: the names of the logits.
        mask_id: the id that replaces each piece of a hidden word, by default 0. A `Reader` has its own.
        name: what messages and pages call the classifier.
        task: a name in `sentjax.tasks.TASKS`.
        engine: as for `sentjax.occlude`.
    """
    names = class_names_in_order(class_names, TASKS[task].fewest_outputs)
    tokenizer = getattr(tokenizer, "backend_tokenizer", tokenizer)
    if isinstance(tokenizer, Reader) and mask_id is not None:
        raise UserError("A Reader has a mask_id of its own; leave this one out.")
    reader = tokenizer if isinstance(tokenizer, Reader) else _TokenizeReader(tokenizer, mask_id or 0)
    model = apply if isinstance(apply, Model) else _model_of(apply, len(names))
    return Classifier(reader, Predictor(model, variables, engine), TASKS[task](names), name=name)


def _model_of(apply: Callable[..., jax.Array], num_classes: int) -> Model:
    """The `apply` of a module on the model contract keeps its seam, so that gradient methods work too."""
    module = getattr(apply, "__self__", None)
    if isinstance(module, nn.Module) and getattr(module, "num_classes", None) == num_classes:
        return LinenModel(module)
    return FunctionModel(apply, num_classes)
