"""The flags that choose a classifier and its texts, which most commands share."""

import logging
from typing import TYPE_CHECKING, Any

from absl import flags as absl_flags

from sentjax.errors import UserError

if TYPE_CHECKING:
    from sentjax.classifiers import Classifier
    from sentjax.datasets import Examples

log = logging.getLogger(__name__)

Flags = absl_flags.FlagValues
READING = ("text_column", "label_column", "encoding")


def require(flags: Flags, name: str, example: str) -> Any:
    if not flags[name].value:
        raise UserError(f"--{name} is needed, as in --{name}={example}.")
    return flags[name].value


def define_code(flags: Flags) -> None:
    absl_flags.DEFINE_multi_string("code", [], "A Python file that registers your own models.", flags)


def import_code(flags: Flags) -> None:
    from sentjax.user_code import import_file

    for path in flags.code:
        import_file(path)


def define_encoder(flags: Flags) -> None:
    about = "What replaces each hidden piece in a pretrained encoder: mask, unk, pad or delete."
    absl_flags.DEFINE_string("mask", "mask", about, flags)
    absl_flags.DEFINE_bool("truncate", False, "A pretrained encoder reads only the first window of a text.", flags)


def define_run(flags: Flags) -> None:
    absl_flags.DEFINE_string("run", "imdb", "The bundled model, a run's folder, or a Hugging Face classifier.", flags)
    define_encoder(flags)
    define_code(flags)


def classifier(flags: Flags, **options: Any) -> "Classifier":
    from sentjax.classifiers import load

    import_code(flags)
    return load(flags.run, mask=flags.mask, truncate=flags.truncate, **options)


def define_reading(flags: Flags) -> None:
    absl_flags.DEFINE_string("text_column", None, "The name or number of a table's column of texts.", flags)
    absl_flags.DEFINE_string("label_column", None, "The name or number of a table's column of labels.", flags)
    absl_flags.DEFINE_string("encoding", None, "A file's encoding, in place of the detected one.", flags)


def define_data(flags: Flags) -> None:
    absl_flags.DEFINE_string("data", None, "imdb, weibo or sst (its test split), or a file.", flags)
    absl_flags.DEFINE_integer("limit", None, "Read only this many texts.", lower_bound=1, flag_values=flags)
    define_reading(flags)


def define_texts(flags: Flags) -> None:
    absl_flags.DEFINE_multi_string("text", [], "A text. Repeat the flag for more.", flags)
    absl_flags.DEFINE_string("input", None, "A table, a file with one text a line, or - for stdin.", flags)
    define_data(flags)


def source(flags: Flags) -> str:
    """The one flag that names the texts."""
    names = [name for name in ("text", "input", "data") if name in flags]
    given = [name for name in names if flags[name].value]
    if len(given) != 1:
        raise UserError(f"Give {'exactly one of ' * (len(names) > 1)}{', '.join(f'--{name}=...' for name in names)}.")
    return given[0]


def examples(flags: Flags, classifier: "Classifier", labelled: bool | None) -> "Examples":
    """The texts that the flags name. `labelled` is as for `read_table`."""
    import numpy as np

    from sentjax.datasets import Examples, count_seen, load_examples

    name = source(flags)
    if name == "text":
        if labelled:
            raise UserError("This needs labels, which --text lacks; give a labelled file with --data.")
        return Examples("--text", flags.text, np.full(len(flags.text), -1), classifier.class_names)
    reading = {name: flags[name].value for name in READING}
    found = load_examples(getattr(flags, name), classifier.class_names, classifier.run, labelled=labelled, **reading)
    found = found.take(slice(flags.limit)) if flags.limit else found
    if name == "data" and (seen := count_seen(found, classifier.run)):
        log.warning("%d of these %d texts were seen in training.", seen, len(found))
    return found
