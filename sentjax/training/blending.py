"""How a run of the model "blend" starts, and the stage that fits it by cross-validation."""

import dataclasses
import logging
import os
from collections.abc import Mapping
from typing import NamedTuple

import jax
import numpy as np

from sentjax.blend import Blend, BlendReader
from sentjax.blend.features import Counted
from sentjax.blend.ngrams import commonest_ngrams
from sentjax.blend.selection import Regression, Validated, deal
from sentjax.datasets import Splits
from sentjax.errors import UserError
from sentjax.models import LinenModel
from sentjax.models.interface import Abilities
from sentjax.models.registry import MODELS
from sentjax.models.transformers.bert import Bert
from sentjax.pretrained import Source
from sentjax.settings import Settings, check_range
from sentjax.text import Pair
from sentjax.text.interface import PAIRS_REFUSED
from sentjax.training.embeddings import embed
from sentjax.training.interface import Outcome, Outline, Stage, register_stage
from sentjax.training.job import Job
from sentjax.training.origins import ORIGINS, Design, Origin
from sentjax.types import Json, Variables

log = logging.getLogger(__name__)

USUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_USUAL_MEGABYTES = 480
_MOST_TEXT = 3_000_000  # Bytes, which two cores encode in about five minutes.
_MOST_NGRAMS, _MOST_WEIGHTS = 500_000, 6_000_000
_WITHOUT = "Training on n-grams alone"


@dataclasses.dataclass(frozen=True)
class BlendSettings(Settings):
    encoder: str = "auto"  # Or "none", or the name or folder of a model of the BERT family.
    folds: int = 5

    def __post_init__(self) -> None:
        check_range("folds", self.folds, least=2)
        if not self.encoder:
            raise UserError("`encoder` is empty; give auto, none, or a pretrained encoder's name or folder.")


def _open_encoder(name: str) -> Source:
    from huggingface_hub import try_to_load_from_cache

    source_name = name
    if name == USUAL_ENCODER:
        source_name = f"hf://{name}"  # A folder with its owner's name must not take its place.
        if not try_to_load_from_cache(name, "model.safetensors"):
            log.warning("Downloading %s (%d MB), once. --encoder=none does without it.", name, _USUAL_MEGABYTES)
    source = Source.open(source_name, classifier=False, dtype="bfloat16")
    if not issubclass(MODELS[source.architecture], Bert):
        raise UserError(f"{name} cannot be the `encoder`; give a BERT, DistilBERT, RoBERTa or XLM-RoBERTa.")
    return source


def _chosen_encoder(setting: str, splits: Splits) -> Source | None:
    """Only "auto" gives way to n-grams alone. An encoder that the user names is used, or else is an error."""
    name = (os.environ.get("SENTJAX_ENCODER") or USUAL_ENCODER) if setting == "auto" else setting
    if name == "none":
        log.info("%s, since the encoder is turned off.", _WITHOUT)
        return None
    if setting != "auto":
        return _open_encoder(name)
    size = sum(len(text.encode(errors="replace")) for text in splits.train.texts)
    if size > _MOST_TEXT:
        message = "%s, since %.0f MB of text would take long to encode, and gain little. --encoder=%s adds the encoder."
        log.warning(message, _WITHOUT, size / 1e6, name)
        return None
    try:
        return _open_encoder(name)
    except UserError as error:
        log.warning("%s, which is less accurate on few rows, since the encoder cannot be had: %s", _WITHOUT, error)
        return None


class Blending(Origin):
    """The n-grams come from the training texts, and the encoder from its files. The run keeps both."""

    source: Source | None = None  # The encoder that `design` chose.

    @classmethod
    def default_options(cls, model: str) -> dict[str, Json]:
        return {}  # The data and the encoder fix them all.

    def outline(self) -> Outline:
        if self.config["task"] != "multiclass":
            raise UserError(f"blend chooses one class a text; for the task {self.config['task']}, use another model.")
        if CrossValidation.name not in self.config["stages"]:
            raise UserError(f"blend is fitted by the stage {CrossValidation.name!r}; use --config=blend.")
        return Outline(self.config, Abilities(), has_params=False)

    def unread(self) -> Mapping[str, str]:
        reasons = self._all_unread("blend has its own way of reading")
        if not (self.config["validation_share"] or self.config["test_share"]):
            reasons["split_seed"] = "no share is held out, and `seed` deals the folds"
        return reasons

    def design(self, splits: Splits, data: str) -> Design:
        if isinstance(splits.train.texts[0], Pair):
            raise UserError(PAIRS_REFUSED)
        source = self.source = _chosen_encoder(BlendSettings.of(self.config).encoder, splits)
        most = min(_MOST_NGRAMS, _MOST_WEIGHTS // len(splits.train.class_names))
        ngrams = commonest_ngrams(splits.train.texts, most)
        if not ngrams:
            raise UserError(f"The texts of {splits.train.name} have no words; check --text_column.")
        reader = BlendReader.saved(ngrams, None if source is None else source.saved_reader())
        options: dict[str, Json] = {"rows": len(ngrams) + 1}
        if source is not None:
            options["mask_id"] = reader.settings["encoder"]["special_ids"]["mask"]
            options["encoder"] = sorted(source.options.items())
        return Design("blend", options, reader)

    def variables(self, job: Job) -> Variables:
        """A run that has saved no weights is designed anew, so this always follows `design`."""
        params = {"frozen": self.source.variables(_encoder_of(job))["params"]} if self.source else {}
        tables = jax.eval_shape(job.model.init)["fitted"]
        return {
            "params": params,
            "fitted": jax.tree.map(lambda table: np.zeros(table.shape, table.dtype), tables),
        }


ORIGINS.add("blend", Blending)


def _encoder_of(job: Job) -> LinenModel:
    assert isinstance(job.model.module, Blend)
    return LinenModel(job.model.module.sentence_encoder(parent=None))


class Folded(NamedTuple):
    """A job's training texts, the `folds` [texts] that they were dealt to, and what came of holding each out."""

    regression: Regression
    folds: np.ndarray
    validated: Validated

    def variables(self, first: Variables, without_fold: int | None = None) -> Variables:
        """The first variables, with what is fitted to all the texts or to all but one fold."""
        return first | {"fitted": self.regression.fitted(np.flatnonzero(self.folds != without_fold), self.validated)}


def cross_validate(job: Job, variables: Variables) -> Folded:
    examples, settings = job.train_examples, job.settings
    assert isinstance(job.reader, BlendReader)
    counted = Counted.of(job.reader, examples.texts, settings.max_length)
    embeddings = np.zeros((len(examples), 0), np.float32)
    if job.reader.encoder is not None:
        embeddings = embed(_encoder_of(job), {"params": variables["params"]["frozen"]}, counted.ids)
    weights = job.task.weights(examples.labels, settings.balance)
    regression = Regression(counted, embeddings, examples.labels, weights, len(examples.class_names))
    folds = deal(examples.fingerprints, examples.labels, BlendSettings.of(job.config).folds, settings.seed)
    return Folded(regression, folds, regression.validate(folds))


@register_stage("cross_validation")
class CrossValidation(Stage):
    """Chooses a blend's settings and calibrates it on out-of-fold predictions, then fits it to every training text."""

    settings = (BlendSettings,)
    fits = True

    @classmethod
    def why_idle(cls, outline: Outline) -> str | None:
        if outline.config["model"] != "blend":
            return f"it fits blend, and not {outline.config['model']}"
        return "the run in `start_from` has been fitted" if outline.is_trained else None

    @classmethod
    def check_data(cls, splits: Splits) -> None:
        if len(np.unique(splits.train.fingerprints)) < 4:
            raise UserError(f"{splits.train.name} has too few distinct texts to learn from; give 3 or more a class.")

    def run(self, variables: Variables) -> Outcome:
        folded, task = cross_validate(self.job, variables), self.job.task
        metrics = task.metrics(self.job.train_examples.labels, task.probabilities(folded.validated.logits))
        about = {"folds": len(np.unique(folded.folds)), "chosen": folded.validated.choice._asdict()}
        return Outcome(folded.variables(variables), validation=metrics | about)
