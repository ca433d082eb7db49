"""The checks that every model passes, ours and yours."""

import functools
import tempfile
from collections.abc import Callable
from typing import NamedTuple

import jax
import numpy as np

from sentjax import batching, configs, models
from sentjax.classifiers import load
from sentjax.classifiers.loading import blueprint_of
from sentjax.datasets import Examples, load_splits
from sentjax.errors import UserError
from sentjax.models.options import check_options
from sentjax.occlusion import occlude
from sentjax.runs import Run
from sentjax.training import train_run
from sentjax.types import Inputs, Json, Tree, Variables

_VOCAB = 40
_CLASSES = 3
_LENGTHS = np.array([0, 1, 2, 7, 12, 13], np.int32)
_TRAINING = {"learning_rate": 0.01, "epochs": 6, "clip_norm": 1.0}


class ContractError(UserError):
    """`failures` maps the name of each check that a model failed to the reason."""

    def __init__(self, name: str, failures: dict[str, str]) -> None:
        listed = " ".join(f"[{check}] {reason}" for check, reason in failures.items())
        super().__init__(f"{name} breaks the model contract. {listed}")
        self.failures = failures


def _require(holds: bool, reason: str) -> None:
    if not holds:
        raise AssertionError(reason)


def _require_close(found: np.ndarray, expected: np.ndarray, logits: np.ndarray, what: str, remedy: str) -> None:
    """Rounding errors grow with the `logits` that the numbers came from."""
    gap = np.abs(found - expected).max()
    _require(gap <= 1e-5 * max(1, np.abs(logits).max()), f"{what} by {gap:.2g}; {remedy}.")


class _Trained(NamedTuple):
    """The test metrics that a run recorded, and the test loss of the classifier that was loaded from it."""

    recorded: dict[str, Json]
    loaded_loss: float


class _Subject:
    """A model with noisy weights, since the zero biases of a fresh one would hide a leak from padding."""

    def __init__(self, name: str, options: dict[str, Json]) -> None:
        check_options(name, options)
        self.name, self.options = name, options
        self.model = models.create(name, vocab_size=_VOCAB, num_classes=_CLASSES, **options)
        self.rng = np.random.default_rng(0)
        self.ids = self.rng.integers(1, _VOCAB, (len(_LENGTHS), _LENGTHS.max()), np.int32)
        self._apply = jax.jit(self.model.apply)

    @functools.cached_property
    def variables(self) -> Variables:
        def noisy(leaf: np.ndarray) -> np.ndarray:
            return np.asarray(leaf + self.rng.normal(0, 0.1, leaf.shape), leaf.dtype)

        return jax.tree.map(noisy, jax.device_get(self.model.init()))

    @functools.cached_property
    def expected(self) -> np.ndarray:
        return self.forward(self.ids, _LENGTHS)

    def further(self, ids: np.ndarray) -> Inputs:
        return {name: np.zeros_like(ids) for name in self.model.inputs}

    def forward(self, ids: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        return np.asarray(self._apply(self.variables, ids, lengths, **self.further(ids)))

    def logits(self) -> None:
        _require(self.expected.shape == (len(_LENGTHS), _CLASSES), "The logits are not [texts, num_classes].")

    def empty_text(self) -> None:
        inputs = {"ids": self.ids, "lengths": np.zeros_like(_LENGTHS), **self.further(self.ids)}

        def loss(params: Tree, variables: Variables) -> tuple[jax.Array, Tree]:
            result = self.model.train(variables | {"params": params}, inputs, jax.random.key(0))
            return result.logits.sum() + result.penalty, result

        trained = jax.jit(jax.grad(loss, has_aux=True))(self.variables["params"], self.variables)
        finite = all(np.isfinite(np.asarray(leaf)).all() for leaf in jax.tree.leaves([self.expected, trained]))
        _require(
            finite, "Length 0 gives NaN or infinity in logits, gradients or statistics; use max_over or mean_over."
        )

    def padding(self) -> None:
        wider = self.rng.integers(0, _VOCAB, (len(self.ids), 24), np.int32)
        for row, ids, length in zip(wider, self.ids, _LENGTHS):
            row[:length] = ids[:length]
        has_words = _LENGTHS > 0
        found = self.forward(wider, _LENGTHS)[has_words]
        expected = self.expected[has_words]
        _require_close(found, expected, expected, "Padding moves the logits", "mask before each convolution and pool")

    def batch(self) -> None:
        for row in np.flatnonzero(_LENGTHS):
            copies = np.full(len(self.ids), row)
            alone = self.forward(self.ids[copies], _LENGTHS[copies])[0]
            remedy = "use stored statistics unless train=True"
            _require_close(alone, self.expected[row], alone, "Other texts in the batch move the logits", remedy)

    def occlusion(self) -> None:
        explain = occlude(self.model.apply)
        deltas = np.asarray(explain(self.variables, self.ids, _LENGTHS, **self.further(self.ids)).deltas)
        for at in range(self.ids.shape[1]):
            hidden = self.ids.copy()
            hidden[:, at] = 0
            looped = self.expected - self.forward(hidden, _LENGTHS)
            inside = at < _LENGTHS
            what, remedy = "Occlusion differs from a plain loop", "make the model a pure function of each text"
            _require_close(deltas[inside, at], looped[inside], self.expected[inside], what, remedy)

    def _cued_examples(self) -> Examples:
        """Texts whose class one word gives away."""
        labels = np.arange(600) % _CLASSES
        texts = [[f"cue{label}", *(f"word{n}" for n in self.rng.integers(20, size=4))] for label in labels]
        return Examples.of([" ".join(self.rng.permutation(words)) for words in texts], labels.tolist())

    @functools.cached_property
    def trained(self) -> _Trained:
        examples = self._cued_examples()
        config = configs.base(self.name, self.options, data=examples.name, **_TRAINING)
        checked = configs.checked(config, excused=_TRAINING)
        splits = load_splits(checked, examples)
        with tempfile.TemporaryDirectory() as folder:
            recorded = train_run(checked, folder, splits=splits).result()["test"]
            try:
                classifier = load(folder)
                model = blueprint_of(Run.open(folder)).model
            except UserError:  # It no longer gives the logits that the run recorded.
                return _Trained(recorded, np.inf)
        arrays = classifier.reader.encode(splits.test.texts, self.model.inputs)
        count, size = len(splits.test), max(map(len, arrays["ids"]))
        # A batch of a new shape is traced afresh, as the model would be in another process.
        inputs = batching.padded_inputs(arrays, range(count), count, size)
        logits = np.asarray(jax.jit(model.apply)(classifier.variables, **inputs), float)
        loaded = classifier.task.metrics(splits.test.labels, classifier.task.probabilities(logits))
        return _Trained(recorded, loaded["loss"])

    def learning(self) -> None:
        accuracy = self.trained.recorded["accuracy"]
        _require(accuracy >= 0.9, f"It reached {accuracy:.2f} on texts whose class one word gives away.")

    def saving(self) -> None:
        recorded = np.array(self.trained.recorded["loss"])
        what, remedy = "Saving and loading moves the loss", "keep all state in the model's variables"
        _require_close(np.array(self.trained.loaded_loss), recorded, recorded, what, remedy)


def check_model(model: str | type, **options: Json) -> list[str]:
    """Runs the contract's checks on a registered model, given by name or class, and returns their names.

    Raises:
        ContractError: naming each check that failed.
    """
    name = model if isinstance(model, str) else models.name_of(model)
    subject = _Subject(name, options)
    # The others of a group make sense only if its first check passes.
    groups: list[list[Callable[[], None]]] = [
        [subject.logits, subject.empty_text, subject.padding, subject.batch, subject.occlusion],
        [subject.learning, subject.saving],
    ]
    failures, cause = {}, None
    for group in groups:
        for check in group:
            try:
                with jax.default_matmul_precision("highest"):
                    check()
            except AssertionError as error:
                failures[check.__name__] = str(error)
            except Exception as error:
                first_line, _, _ = str(error).partition("\n")
                failures[check.__name__] = f"{type(error).__name__}: {first_line}"
                cause = error
            if group[0].__name__ in failures:
                break
    if failures:
        raise ContractError(name, failures) from cause
    return [check.__name__ for group in groups for check in group]
