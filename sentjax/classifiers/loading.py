"""Opens a classifier by name or folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from sentjax import blend, models  # noqa: F401  The blend registers its reader and its model.
from sentjax.classifiers.classifier import Classifier
from sentjax.classifiers.predictor import Predictor
from sentjax.classifiers.probe import check_probe
from sentjax.devices import cache_compilations
from sentjax.errors import UserError, check_choice
from sentjax.occlusion import ENGINES
from sentjax.pretrained import KEY_MASK, MASKS, PieceReader, Prompt, Source, is_hub_name, is_language_model
from sentjax.runs import Run
from sentjax.storage import user_path
from sentjax.text import READERS, Reader, SavedReader
from sentjax.types import Json

BUNDLED = Path(__file__).parent.parent / "bundled"


class Blueprint(NamedTuple):
    """A classifier's reader and model, without the weights."""

    reader: Reader
    model: models.Model


def _folder(run: str | Path) -> Path:
    return BUNDLED / "imdb" if run == "imdb" else user_path(run)


def _is_hugging_face(run: str | Path) -> bool:
    return is_hub_name(run) or ((_folder(run) / "config.json").is_file() and not (_folder(run) / "run.json").exists())


def reader_options(run: str | Path) -> tuple[str, ...]:
    """Which of the keywords `mask` and `truncate` `load` takes for this name or folder."""
    return (PieceReader if _is_hugging_face(run) else READERS[Run.open(_folder(run)).tokenizer["kind"]]).options


def takes_prompt(run: str | Path) -> bool:
    return _is_hugging_face(run) and is_language_model(run)


def blueprint(saved: SavedReader, model: str, options: dict[str, Json], outputs: int, **reading: Json) -> Blueprint:
    """A saved reader, restored with the options `reading`, and the registered model that goes with it."""
    reader = READERS[saved.settings["kind"]].restore(saved, **reading)
    return Blueprint(reader, models.create(model, vocab_size=reader.vocab_size, num_classes=outputs, **options))


def blueprint_of(run: Run, **reading: Json) -> Blueprint:
    saved = SavedReader(run.tokenizer, run.vocabulary())
    return blueprint(saved, run.model, run.options, len(run.class_names), **reading)


def load(
    run: str | Path = "imdb",
    *,
    engine: str = "auto",
    mask: str = "mask",
    truncate: bool = False,
    epoch: int | None = None,
    prompt: str | None = None,
    answers: Sequence[str] | None = None,
    chat: bool = False,
    dtype: str = "float32",
) -> Classifier:
    """The bundled model "imdb", a run's folder, or a Hugging Face classifier by name or folder.

    Args:
        run: the name or folder. A folder that is called imdb is "./imdb".
        engine: that of `sentjax.occlude`.
        mask: for a pretrained model, what replaces a hidden piece.
        truncate: for a pretrained model, whether to read only the first window of a text.
        epoch: for a run that kept every epoch's weights, the one to load in place of the best.
        prompt: for a language model, what it reads, with "{text}" where each text goes.
        answers: what may follow the prompt. They are the classes.
        chat: whether the prompt is a user's message in the model's chat template.
        dtype: for a Hugging Face model, "bfloat16" keeps the weights in half the memory.
    """
    check_choice("engine", engine, ENGINES)
    check_choice("mask", mask, (*MASKS, KEY_MASK))
    asked = Prompt.of(prompt, answers, chat)
    reading: dict[str, Json] = {"mask": mask} if mask != "mask" else {}
    reading |= {"truncate": True} if truncate else {}
    for option in reading.keys() - reader_options(run) if reading else ():
        raise UserError(f"--{option} is for pretrained encoders and decoders, and {run} is not one; leave it out.")
    cache_compilations()

    if _is_hugging_face(run):
        if epoch is not None:
            raise UserError(f"{run} is not a run of sentjax, so it has no epochs; leave out epoch.")
        source = Source.open(run if is_hub_name(run) else _folder(run), classifier=True, prompt=asked, dtype=dtype)
        outputs = len(source.class_names)
        reader, model = blueprint(source.saved_reader(), source.architecture, source.options, outputs, **reading)
        return Classifier(reader, Predictor(model, source.variables(model), engine), source.task, name=str(run))

    opened = Run.open(_folder(run))
    if asked is not None or dtype != "float32":
        option = "--dtype" if asked is None else "--prompt"
        raise UserError(f"{option} is for models from Hugging Face, and {run} is a run of sentjax; leave it out.")
    variables = opened.variables(epoch)
    reader, model = blueprint_of(opened, **reading)
    if opened.finished:
        chosen = variables if epoch is None else opened.variables()  # The probe is of the chosen weights.
        check_probe(opened, model, chosen, reader.vocab_size)
    task = opened.restore_task()
    return Classifier(reader, Predictor(model, variables, engine), task, name=str(run), run=opened)
