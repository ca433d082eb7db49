"""A model as Hugging Face stores it: what it is, whether sentjax can run it, and its parts."""

import dataclasses
from pathlib import Path
from typing import NamedTuple, Self

from sentjax import models
from sentjax.errors import UserError, check_choice
from sentjax.pretrained import families, prompt_reader, weights  # noqa: F401  The families register themselves.
from sentjax.pretrained.capacity import check_memory
from sentjax.pretrained.family import FAMILIES, Config, Family, Unsupported
from sentjax.pretrained.hub import Files, read_settings
from sentjax.pretrained.prompts import EXAMPLE, Prompt
from sentjax.pretrained.reader import KEY_MASK, PieceReader, PieceSettings, open_tokenizer
from sentjax.pretrained.tokenizer_files import TokenizerFiles, read_tokenizer
from sentjax.tasks import TASKS, Task, task_of_head
from sentjax.text.interface import SavedReader
from sentjax.types import Json, Variables

_FOR_ALL: dict[str, list[Json]] = {"auto_map": [None], "quantization_config": [None]}
_WRAP = "run it in transformers, and pass the pipeline to sentjax.wrap"


class Setup(NamedTuple):
    """A registered model's name and options, and the reader that goes with it."""

    architecture: str
    options: dict[str, Json]
    reader: SavedReader


def _family(name: str, config: Config) -> Family:
    if not config:
        raise UserError(f"{name} has no config.json; give a folder that transformers has saved, or hf://OWNER/MODEL.")
    kind = str(config.get("model_type"))
    if kind not in FAMILIES:
        known = ", ".join(sorted(FAMILIES))
        raise UserError(f"{name} has the architecture {kind!r:.60}, and sentjax reads only {known}; {_WRAP}.")
    return FAMILIES[kind]


def _options(name: str, config: Config, family: Family) -> dict[str, Json]:
    """Refuses a model that would be read wrongly."""
    try:
        for key, values in (_FOR_ALL | dict(family.supported)).items():
            if config.get(key) not in values:
                raise Unsupported(key, config.get(key))
        if "vocab_size" not in config:
            raise KeyError("vocab_size")
        return family.options(config)
    except Unsupported as error:
        raise UserError(f"{name} is a {config['model_type']} with {error}, which sentjax lacks; {_WRAP}.") from error
    except KeyError as error:
        raise UserError(f"The config.json of {name} lacks {error}; save the model again.") from error


def _head(config: Config) -> str:
    return str((config.get("architectures") or ["bare model"])[0])


def _is_classifier(config: Config) -> bool:
    return _head(config).endswith("ForSequenceClassification")


def _can_be_prompted(config: Config, family: Family) -> bool:
    return family.causal and not _head(config).endswith("Classification")


def is_language_model(name: str | Path) -> bool:
    """Whether a model from Hugging Face takes a prompt."""
    config = read_settings(Files.find(name).folder / "config.json")
    return _can_be_prompted(config, _family(str(name), config))


def _class_names(name: str, config: Config, family: Family) -> tuple[str, ...]:
    if not _is_classifier(config):
        asking = f"ask it a question, as in {EXAMPLE}, or " if family.causal else ""
        raise UserError(
            f"{name} is a {_head(config)}, and no classifier of texts; "
            f"{asking}fine-tune it with `train --model={name}`."
        )
    labels = config.get("id2label") or {number: f"LABEL_{number}" for number in range(config.get("num_labels", 2))}
    return tuple(str(labels[number]) for number in sorted(labels, key=int))


def _settings(config: Config, family: Family, tokenizer: TokenizerFiles, context: int) -> PieceSettings:
    window = context - len(tokenizer.before) - len(tokenizer.after)
    settings = PieceSettings(
        config["vocab_size"], window, tokenizer.special_ids, tokenizer.before, tokenizer.after, pair=tokenizer.pair
    )
    return _for_a_decoder(settings, config.get("pad_token_id")) if family.causal else settings


def _for_a_decoder(settings: PieceSettings, pad_id: int | None) -> PieceSettings:
    """One more id marks a hidden piece. A padding token at the end goes, since the head reads the piece before it."""

    def unpadded(ids: list[int]) -> list[int]:
        return [id_ for id_ in ids if id_ != pad_id]

    after, pair = unpadded(settings.after), settings.pair
    return dataclasses.replace(
        settings,
        vocab_size=settings.vocab_size + 1,
        window=settings.window + len(settings.after) - len(after),
        special_ids={KEY_MASK: settings.vocab_size},
        after=after,
        pair=pair and pair | {"after": unpadded(pair["after"])},
    )


def _framed(options: dict[str, Json], settings: PieceSettings) -> dict[str, Json]:
    return options | {"before": len(settings.before), "after": len(settings.after)}


def _prompted(
    name: str, options: dict[str, Json], tokenizer: TokenizerFiles, plain: PieceSettings, prompt: Prompt
) -> Setup:
    if prompt.chat:  # A chat template brings its own special tokens.
        plain = dataclasses.replace(plain, before=[], window=plain.window + len(plain.before))
    wording = prompt.wording(name, tokenizer.chat_template, tokenizer.spellings)
    settings, answers = prompt_reader.frame(open_tokenizer(tokenizer.tokenizer), plain, wording)
    if settings.window < 1:
        raise UserError(
            f"The prompt leaves no room for a text in the {options['context']} pieces that {name} reads; shorten it."
        )
    reader = prompt_reader.PromptReader.saved(tokenizer.tokenizer, settings)
    return Setup("prompted", _framed(options, settings) | {"answers": answers}, reader)


@dataclasses.dataclass(frozen=True)
class Source:
    """A model whose files are all here. `class_names` are empty unless it was opened as a classifier."""

    name: str
    config: Config
    family: Family
    setup: Setup
    class_names: tuple[str, ...]
    paths: list[Path]
    dtype: str

    @classmethod
    def open(cls, name: str | Path, *, classifier: bool, prompt: Prompt | None = None, dtype: str = "float32") -> Self:
        """Finds a model by name or folder, as a `classifier` or else to fine-tune.

        Whatever will refuse the model comes before the download of its weights.
        """
        check_choice("dtype", dtype, weights.DTYPES)
        files = Files.find(name)
        config = read_settings(files.folder / "config.json")
        family = _family(files.name, config)
        options = _options(files.name, config, family)
        class_names: tuple[str, ...] = ()
        if prompt is not None:
            if not _can_be_prompted(config, family):
                raise UserError(f"{name} is a {_head(config)}, which cannot go on with a text; leave out the prompt.")
            class_names = prompt.class_names
        elif classifier:
            class_names = _class_names(files.name, config, family)

        tokenizer = read_tokenizer(files, family, config)
        settings = _settings(config, family, tokenizer, options["context"])
        if prompt is None:
            reader = PieceReader.saved(tokenizer.tokenizer, settings)
            setup = Setup(family.architecture, _framed(options, settings), reader)
        else:
            options["tied"] = config.get("tie_word_embeddings", family.tied)
            setup = _prompted(files.name, options, tokenizer, settings, prompt)

        sizes = {"vocab_size": settings.vocab_size, "num_classes": len(class_names) or 2}
        model = models.create(setup.architecture, **sizes, **setup.options)
        parameters = sum(wanted.size for wanted in weights.shapes_of(model).values())
        check_memory(files.name, parameters, dtype, training=not classifier)
        return cls(files.name, config, family, setup, class_names, weights.fetch_weights(files), dtype)

    @property
    def task(self) -> Task:
        """What a classifier's outputs mean. A prompt's answers are always classes, whatever the config says."""
        problem = self.config.get("problem_type") if _is_classifier(self.config) else None
        return TASKS[task_of_head(problem, len(self.class_names))](self.class_names)

    @property
    def architecture(self) -> str:
        return self.setup.architecture

    @property
    def options(self) -> dict[str, Json]:
        return self.setup.options

    def saved_reader(self) -> SavedReader:
        return self.setup.reader

    def variables(self, model: models.Model, seed: int | None = None) -> Variables:
        """With a `seed`, the head is new and untrained."""
        return weights.read_variables(self.name, self.paths, self.config, self.family, model, self.dtype, seed)
