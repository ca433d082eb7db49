"""Where a run's reader, model and first weights come from: nothing, a pretrained model, or a finished run."""

import abc
import dataclasses
import functools
import logging
from collections.abc import Mapping
from typing import ClassVar, NamedTuple

import jax

from sentjax import models
from sentjax.classifiers.probe import check_probe
from sentjax.datasets import DataSettings, Splits
from sentjax.errors import UserError, check_choice
from sentjax.models.interface import Abilities
from sentjax.models.options import check_options
from sentjax.pretrained import Source, is_pretrained
from sentjax.registry import Registry
from sentjax.runs import Run
from sentjax.settings import check_range, frozen
from sentjax.text import SavedReader, TextSettings, fit_reader
from sentjax.training.interface import Outline
from sentjax.training.job import Job
from sentjax.training.vectors import VectorSettings, with_vectors
from sentjax.types import Json, Variables

log = logging.getLogger(__name__)


class Design(NamedTuple):
    """A registered model with all its options, and its reader, as a run records them."""

    model: str
    options: dict[str, Json]
    reader: SavedReader

    @classmethod
    def of(cls, run: Run) -> "Design":
        return cls(run.model, run.options, SavedReader(run.tokenizer, run.vocabulary()))


@dataclasses.dataclass
class Origin(abc.ABC):
    config: Mapping[str, Json]

    settings: ClassVar = (TextSettings, VectorSettings)
    brings_weights: ClassVar[bool] = False  # Whether the first weights are a model already, for training to beat.

    @classmethod
    def adapt(cls, recipe: Mapping[str, Json]) -> dict[str, Json]:
        """What a model from here takes of a recipe's settings."""
        return dict(recipe)

    @classmethod
    def default_options(cls, model: str) -> dict[str, Json]:
        """What `config.options` starts as."""
        return models.default_options(model)

    @abc.abstractmethod
    def outline(self) -> Outline:
        """Checks the model's options, and says what it can do. It reads no data and downloads nothing."""

    @abc.abstractmethod
    def unread(self) -> Mapping[str, str]:
        """Those of its `settings` that have no effect, each with the reason."""

    @abc.abstractmethod
    def design(self, splits: Splits, data: str) -> Design:
        """`data` is the digest of the splits."""

    @abc.abstractmethod
    def variables(self, job: Job) -> Variables:
        """The first weights."""

    @property
    def takes_unlabelled(self) -> bool:
        return False

    def _all_unread(self, reason: str) -> dict[str, str]:
        return {name: reason for record in self.settings for name in record.defaults()}


@functools.lru_cache(64)
def _has_params(model: models.Model) -> bool:
    """Only a model that is fitted some other way can do without parameters, so no other is traced."""
    return model.abilities.fit is None or bool(jax.eval_shape(model.init)["params"])


def _outline(config: Mapping[str, Json], name: str, options: Mapping[str, Json]) -> Outline:
    sketch = models.create(name, vocab_size=16, num_classes=2, **options)
    return Outline(config, sketch.abilities, _has_params(sketch))


class Scratch(Origin):
    """A registered model with fresh weights. The vocabulary comes from the training texts alone."""

    def outline(self) -> Outline:
        check_options(self.config["model"], self.config["options"])
        return _outline(self.config, self.config["model"], self.config["options"])

    def unread(self) -> Mapping[str, str]:
        reasons = TextSettings.of(self.config).unread() | VectorSettings.of(self.config).unread()
        if not self.outline().has_params:
            reasons |= dict.fromkeys(VectorSettings.defaults(), f"{self.config['model']} has no embedding")
        return reasons

    @property
    def takes_unlabelled(self) -> bool:
        return "vector_epochs" not in self.unread()

    def design(self, splits: Splits, data: str) -> Design:
        name = self.config["model"]
        reader = fit_reader(TextSettings.of(self.config), splits.train.texts)
        return Design(name, models.default_options(name) | self.config["options"], reader.save())

    def variables(self, job: Job) -> Variables:
        return with_vectors(job.model.init(job.settings.seed), job)


class Hashed(Scratch):
    """A model with a weight for each class in each of 2**bits rows. Many classes lower the default for `bits`."""

    _MOST_BITS = 24  # Of the table's weights in all.

    def design(self, splits: Splits, data: str) -> Design:
        design, classes = super().design(splits, data), len(splits.train.class_names)
        bits, affordable = design.options["bits"], self._MOST_BITS - (classes - 1).bit_length()
        if design.options["order"] == 1 or bits <= affordable or bits != models.default_options(design.model)["bits"]:
            return design
        log.info("With %d classes, n-grams share 2**%d rows. `options.bits` sets another number.", classes, affordable)
        return design._replace(options=design.options | {"bits": affordable})


class Pretrained(Origin):
    """A model in Hugging Face's files, under a new head. The run gets its whole tokenizer, and so stands alone."""

    options: ClassVar = {"dropout": 0.1}  # Its files fix the others.
    brings_weights = True
    _FINE_TUNING: ClassVar[dict[str, Json]] = {
        "phrases": False,
        "learning_rate": 3e-5,
        "schedule": "slanted",
        "batch_size": 16,
        "epochs": 3,
        "clip_norm": 1.0,
        "weight_decay": 0.01,
    }

    @classmethod
    def adapt(cls, recipe: Mapping[str, Json]) -> dict[str, Json]:
        """It takes only the data, and has its own way of reading and learning."""
        return {name: recipe[name] for name in recipe.keys() & DataSettings.defaults()} | cls._FINE_TUNING

    @classmethod
    def default_options(cls, model: str) -> dict[str, Json]:
        return dict(cls.options)

    def outline(self) -> Outline:
        for name, value in self.config["options"].items():
            check_choice(f"option of {self.config['model']}", name, self.options)
            check_range(name, value, below=1)
        return Outline(self.config, Abilities(), has_params=True, has_new_head=True)

    def unread(self) -> Mapping[str, str]:
        return self._all_unread(f"{self.config['model']} brings its own tokenizer and vectors")

    @functools.cached_property
    def source(self) -> Source:
        return Source.open(self.config["model"], classifier=False)

    def design(self, splits: Splits, data: str) -> Design:
        log.info("Fine-tuning %s.", self.source.name)
        options = self.source.options | self.config["options"] | dict(self.source.family.new_head)
        return Design(self.source.architecture, options, self.source.saved_reader())

    def variables(self, job: Job) -> Variables:
        return self.source.variables(job.model, job.settings.seed)


class Continued(Origin):
    """The chosen weights of a finished run, with its reader. The same data keeps its test set unseen."""

    brings_weights = True

    @functools.cached_property
    def earlier(self) -> Run:
        run = Run.open(self.config["start_from"])
        if not run.finished:
            raise UserError(f"{run.path} has not finished; run its `train` command again to resume it.")
        return run

    def outline(self) -> Outline:
        earlier = self.earlier.config | {"task": self.earlier.task}
        for name in ("model", "options", "task"):
            if frozen(earlier[name]) != frozen(self.config[name]):
                raise UserError(f"`{name}` must be {earlier[name]!r}, as in {self.earlier.path}; leave it out.")
        outline = _outline(self.config, self.earlier.model, self.earlier.options)
        return outline._replace(is_trained=True, has_new_head=first_origin(self.config["model"]) is Pretrained)

    def unread(self) -> Mapping[str, str]:
        return self._all_unread("the run in `start_from` brings its own tokenizer and vectors")

    def design(self, splits: Splits, data: str) -> Design:
        if data != self.earlier.data:
            raise UserError(f"{self.earlier.path} was trained on other data or another split; give it the same.")
        return Design.of(self.earlier)

    def variables(self, job: Job) -> Variables:
        variables: Variables = {"params": {}} | self.earlier.variables()
        check_probe(self.earlier, job.model, variables, job.reader.vocab_size)
        return variables


ORIGINS = Registry[type[Origin]]("origin")  # By the name of a model whose reader or options follow from the data.
for _model in ("nb", "binb", "cnn_ngram", "rcnn_ngram", "region_ngram"):
    ORIGINS.add(_model, Hashed)


def first_origin(model: str) -> type[Origin]:
    """Where a model comes from in a run that continues no other."""
    if model in ORIGINS:
        return ORIGINS[model]
    return Pretrained if is_pretrained(model) else Scratch


def origin_of(config: Mapping[str, Json]) -> Origin:
    return Continued(config) if config.get("start_from") else first_origin(config["model"])(config)
