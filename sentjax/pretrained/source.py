"""A model as Hugging Face stores it: what it is, whether sentjax can run it, and its parts."""

import dataclasses
from pathlib import Path
from typing import Self

from sentjax import models
from sentjax.errors import UserError
from sentjax.pretrained import families, tokenizer_files, weights  # noqa: F401  The families register themselves.
from sentjax.pretrained.family import FAMILIES, Config, Family
from sentjax.pretrained.hub import fetch, read_settings, require_extra
from sentjax.pretrained.reader import PieceReader, PieceSettings
from sentjax.text.interface import SavedReader
from sentjax.types import Json, Variables


def _family(name: str, config: Config) -> Family:
    """Refuses a model that would be read wrongly."""
    if not config:
        raise UserError(f"{name} has no config.json; give a folder that transformers has saved, or hf://OWNER/MODEL.")
    kind = str(config.get("model_type"))
    remedy = f"use one of {', '.join(FAMILIES)}, or pass your own function to sentjax.wrap"
    if kind not in FAMILIES:
        raise UserError(f"{name} has the architecture {kind!r}, which sentjax cannot read; {remedy}.")
    for key, values in {"auto_map": [None], **FAMILIES[kind].supported}.items():
        if config.get(key) not in values:
            raise UserError(f"{name} is a {kind} with {key} = {config.get(key)!r:.60}; {remedy}.")
    return FAMILIES[kind]


def _class_names(name: str, config: Config) -> tuple[str, ...]:
    kind = (config.get("architectures") or ["bare encoder"])[0]
    if not kind.endswith("ForSequenceClassification"):
        raise UserError(f"{name} is a {kind}, and no classifier of texts; fine-tune it with `train --model={name}`.")
    labels = config.get("id2label") or {number: f"LABEL_{number}" for number in range(config.get("num_labels", 2))}
    names = tuple(str(labels[number]) for number in sorted(labels, key=int))
    if len(names) < 2 or config.get("problem_type") not in (None, "single_label_classification"):
        problem = config.get("problem_type") or "regression"
        raise UserError(f"{name} is made for {problem}; use a model that chooses one class, or sentjax.wrap.")
    return names


@dataclasses.dataclass(frozen=True)
class Source:
    """`options` are those of the registered model `architecture`. `class_names` are empty if it is no classifier."""

    name: str
    folder: Path
    config: Config
    family: Family
    options: dict[str, Json]
    class_names: tuple[str, ...]

    @classmethod
    def open(cls, name: str | Path, *, classifier: bool) -> Self:
        """Finds a model by name or folder. One that will be refused for its config is not downloaded."""
        require_extra()
        config = read_settings(fetch(name, ["config.json"]) / "config.json")
        family = _family(str(name), config)
        try:
            options = family.options(config)
        except KeyError as error:
            raise UserError(f"The config.json of {name} lacks {error}; save the model again.") from error
        class_names = _class_names(str(name), config) if classifier else ()
        folder = fetch(name, ["config.json", *tokenizer_files.FILES, *weights.FILES])
        return cls(str(name), folder, config, family, options, class_names)

    @property
    def architecture(self) -> str:
        return self.family.architecture

    def saved_reader(self) -> SavedReader:
        return self.reader().save()

    def reader(self) -> PieceReader:
        files = tokenizer_files.read_tokenizer(self.name, self.folder, self.config)
        before, after = [files.special_ids["cls"]], [files.special_ids["sep"]]
        window = self.options["context"] - len(before) - len(after)
        settings = PieceSettings(self.config["vocab_size"], window, files.special_ids, before, after)
        return PieceReader(files.tokenizer, settings)

    def variables(self, model: models.Model, seed: int | None = None) -> Variables:
        """With a `seed`, the head is new and untrained."""
        return weights.read_variables(self.name, self.folder, self.config, self.family, model, seed)
