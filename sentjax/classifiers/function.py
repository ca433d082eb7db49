"""A classifier made of any function from texts to probabilities, which explains by deleting words."""

import functools
import numbers
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sentjax.attribution.subject import Aim, Job
from sentjax.classifiers.backend import Backend, Row
from sentjax.classifiers.classifier import Classifier
from sentjax.classifiers.pipelines import Pipeline, is_pipeline
from sentjax.errors import UserError
from sentjax.tasks import TASKS, Task
from sentjax.tasks.interface import BadOutputs
from sentjax.text import Reading, Status, find_words, pairs
from sentjax.text.interface import Reader, SavedReader

# It is given a list of strings, with a tuple for each pair.
Function = Callable[..., ArrayLike]
# The names of a function's columns: in order, by number, or with the number of each.
Names = Iterable[object] | Mapping[int, object] | Mapping[str, int]

_CODE_POINTS = ("utf-32-le", "surrogatepass")
_DIVIDER_ID = 0x110000  # No character has this number.


class _CharacterReader(Reader):
    """The ids are the text's own characters, so the function gets it back as it was given, less the hidden words."""

    vocab_size = _DIVIDER_ID + 1
    mask, mask_id = "delete", None

    def read(self, text: str, punctuation: bool = False) -> Reading:
        words, ids = find_words(text, punctuation), np.frombuffer(text.encode(*_CODE_POINTS), "<i4")
        status_W = np.full(len(words.spans), Status.KNOWN, np.int8)
        return Reading(text, words.spans, words.spans, status_W, ids, note=words.note, unscored=words.unscored)

    def read_pair(self, pair: pairs.Pair, punctuation: bool = False, cut: bool = False) -> Reading:
        frame = pairs.Frame([], [_DIVIDER_ID] * len(pairs.DIVIDER), [])
        first, second = self.read(pair.first, punctuation), self.read(pair.second, punctuation)
        return pairs.joined(pair, first, second, frame, context=None, cut=cut)

    def hidden_positions(self, reading: Reading, words: np.ndarray) -> np.ndarray:
        """A space goes with a word where it would be left doubled or leading."""
        text, hidden_L = reading.text, np.zeros(len(reading.ids), bool)
        at, after_space = 0, True
        for start, end in reading.spans[np.unique(words)].tolist():
            if start > at:
                after_space = text[start - 1].isspace()
            at = end + 1 if after_space and text.startswith(" ", end) else end
            hidden_L[start:at] = True
        return hidden_L

    def save(self) -> SavedReader:
        raise UserError("A wrapped function cannot be saved as a run; pickle the classifier.")

    @classmethod
    def restore(cls, saved: SavedReader) -> Self:
        return cls()


def _string(ids: np.ndarray) -> str:
    return ids.astype("<i4").tobytes().decode(*_CODE_POINTS)


def _text(ids: np.ndarray) -> pairs.Text:
    divider = np.flatnonzero(ids == _DIVIDER_ID)
    return (_string(ids[: divider[0]]), _string(ids[divider[-1] + 1 :])) if len(divider) else _string(ids)


class _FunctionBackend(Backend):
    def __init__(self, function: Function, task: Task, name: str, batch_size: int) -> None:
        self.function, self.task, self.name, self.batch_size = function, task, name, batch_size
        self.class_names, self.num_classes = task.class_names, len(task.class_names)

    def run(self, rows: Sequence[Row]) -> np.ndarray:
        logits = np.zeros((len(rows), self.num_classes))
        for start in range(0, len(rows), self.batch_size):
            batch = slice(start, start + self.batch_size)
            logits[batch] = self._logits([_text(row["ids"]) for row in rows[batch]])
        return logits

    def work(self, reader: Reader, job: Job, aim: Aim | None) -> float:
        return len(job.groups) * len(job.reading.spans)

    def _answer(self, texts: list[pairs.Text]) -> ArrayLike:
        try:
            return self.function(texts)
        except (TypeError, AttributeError) as error:
            if all(isinstance(text, str) for text in texts):
                raise
            raise UserError(
                f"{self.name} failed on a pair, which it gets as a tuple of two strings ({error}); "
                "make it take those, or give single texts."
            ) from error

    def _logits(self, texts: list[pairs.Text]) -> np.ndarray:
        answer, shape = self._answer(texts), (len(texts), self.num_classes)
        remedy = f"return {self.task.outputs} of shape {shape}, as scikit-learn's estimators do"
        try:
            found = np.asarray(answer, float)
        except (TypeError, ValueError) as error:
            raise UserError(f"{self.name} returned something other than an array of numbers; {remedy}.") from error
        outputs = self._laid_out(found, len(texts))
        if outputs.shape != shape:
            raise UserError(f"{self.name} returned an array of shape {found.shape}; {remedy}.")
        columns = getattr(answer, "columns", None)
        if columns is not None and len(columns) > 1:
            outputs = outputs[:, self._order(columns)]
        try:
            return self.task.logits_of(outputs)
        except BadOutputs as fault:
            raise UserError(f"{self.name} returned {fault}; {remedy}.") from None

    def _laid_out(self, found: np.ndarray, texts: int) -> np.ndarray:
        """[texts, classes], from the other shapes that say the same."""
        if found.shape == (self.num_classes, texts, 2):  # scikit-learn's, for several labels.
            return found[:, :, 1].T
        if found.shape not in ((texts,), (texts, 1)):
            return found
        column = found.reshape(texts, 1)
        return np.concatenate([1 - column, column], axis=1) if self.task.opposed else column

    def _order(self, columns: Iterable[object]) -> list[int]:
        """Where each class is among the columns of a data frame, which may have names or numbers."""
        names = [str(column) for column in columns]
        for wanted in (self.class_names, [str(number) for number in range(self.num_classes)]):
            if sorted(names) == sorted(wanted):
                return [names.index(name) for name in wanted]
        raise UserError(
            f"{self.name} returned the columns {', '.join(names)} for the classes {', '.join(self.class_names)}; "
            "give them the same names, or return an array."
        )


def class_names_in_order(given: Names, fewest: int = 2) -> tuple[str, ...]:
    """Takes a list, or a dict such as transformers' `id2label` or `label2id`."""
    if isinstance(given, Mapping):
        given = _by_number(given)
    if isinstance(given, Set):
        raise UserError("A set of class names has no order; give a list, in the order of the outputs.")
    names = () if isinstance(given, str) else tuple(map(str, given))
    if len(names) < fewest or len(set(names)) < len(names):
        least = "one" if fewest == 1 else "two"
        raise UserError(f"The class names are {given!r:.60}; give a list of {least} or more different ones.")
    return names


def _by_number(given: Mapping[int, object] | Mapping[str, int]) -> list[object]:
    """JSON turns the keys of an `id2label` into strings, so those count as numbers unless the values are."""
    wanted = [str(number) for number in range(len(given))]
    pairs: list[tuple[object, object]] = list(given.items())
    if all(isinstance(value, numbers.Integral) for _, value in pairs) and all(isinstance(key, str) for key in given):
        pairs = [(number, name) for name, number in pairs]
    named = {str(number): name for number, name in pairs}
    if sorted(named) != sorted(wanted):
        raise UserError(f"The class names are {given!r:.60}; number them from 0, or give a list in the outputs' order.")
    return [named[number] for number in wanted]


def wrap(
    function: Function,
    class_names: Names | None = None,
    *,
    name: str = "function",
    batch_size: int = 256,
    task: str | None = None,
) -> Classifier:
    """Turns a function from a list of texts to outputs [texts, classes] into a classifier.

    Args:
        function: it gives probabilities, or in regression values. Of two classes, it may give only the second's. It
            can also be a text-classification pipeline of transformers, which knows its own names and task.
        class_names: the names of the function's columns.
        name: what messages and pages call the classifier.
        batch_size: the most texts that the function is given at once.
        task: "multiclass", which is the default, "multilabel", "regression", or one that you registered.
    """
    if not callable(function):
        raise UserError(f"A {type(function).__name__} cannot be called; wrap a function, such as its predict_proba.")
    if batch_size < 1:
        raise UserError(f"batch_size is {batch_size}; give at least 1.")
    if is_pipeline(function):
        pipeline = Pipeline(function)
        chosen = _task(task or pipeline.task, pipeline.class_names if class_names is None else class_names)
        function = functools.partial(pipeline.outputs, chosen)
    elif class_names is None:
        raise UserError("wrap needs the names of the function's outputs; give a list, in their order.")
    else:
        chosen = _task(task or "multiclass", class_names)
    return Classifier(_CharacterReader(), _FunctionBackend(function, chosen, name, batch_size), chosen, name=name)


def _task(name: str, class_names: Names) -> Task:
    return TASKS[name](class_names_in_order(class_names, TASKS[name].fewest_outputs))
