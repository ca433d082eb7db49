"""The flags that choose a classifier and its texts, which most commands share."""

import dataclasses
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from absl import flags as absl_flags

from sentjax.cli.parsing import Flags, refuse_unused
from sentjax.errors import UserError
from sentjax.types import Json

if TYPE_CHECKING:
    from sentjax.classifiers import Classifier
    from sentjax.datasets import Examples
    from sentjax.tables import ReadingOptions

log = logging.getLogger(__name__)

READING = ("text_column", "pair_column", "label_column", "label_map", "encoding")  # These are also settings of a run.
TYPED = "--text"  # The name of examples that came from that flag.
_FILE_FLAGS = (*READING, "lines")


def require(flags: Flags, name: str, example: str) -> str:
    """The value of a flag that must be given."""
    value = flags[name].value
    if not value:
        raise UserError(f"--{name} is needed, as in --{name}={example}.")
    return value


def define_code(flags: Flags) -> None:
    absl_flags.DEFINE_multi_string("code", [], "A Python file that registers parts of your own.", flags)


def import_code(flags: Flags) -> None:
    from sentjax.user_code import import_file

    for path in flags.code:
        import_file(path)


def define_encoder(flags: Flags) -> None:
    about = "How a pretrained model hides a word: mask, unk, pad or delete. A decoder has attention and delete."
    absl_flags.DEFINE_string("mask", "mask", about, flags)
    absl_flags.DEFINE_bool("truncate", False, "A pretrained encoder reads only the first window of a text.", flags)


def define_prompt(flags: Flags) -> None:
    about = r"What a language model reads, with {text} where each text goes, and \n for a new line."
    absl_flags.DEFINE_string("prompt", None, about, flags)
    absl_flags.DEFINE_list("answers", None, "What may follow the prompt, as in negative,positive.", flags)
    absl_flags.DEFINE_bool("chat", False, "Put the prompt in the model's chat template, as a user's message.", flags)


def prompt_options(flags: Flags) -> dict[str, Json]:
    """The keywords of `load` for a prompted model."""
    prompt = flags.prompt and flags.prompt.replace(r"\n", "\n")
    return {"prompt": prompt, "answers": flags.answers, "chat": flags.chat}


def define_run(flags: Flags) -> None:
    absl_flags.DEFINE_string("run", "imdb", "The bundled model, a run's folder, or a Hugging Face classifier.", flags)
    about = "For a run that kept every epoch's weights, the epoch to use in place of the best."
    absl_flags.DEFINE_integer("epoch", None, about, lower_bound=1, flag_values=flags)
    define_encoder(flags)
    define_prompt(flags)
    about = "How a Hugging Face model's weights are kept: float32, or bfloat16 for half the memory."
    absl_flags.DEFINE_string("dtype", "float32", about, flags)
    define_code(flags)


def classifier(flags: Flags, engine: str = "auto") -> "Classifier":
    from sentjax.classifiers import load

    import_code(flags)
    options = {"mask": flags.mask, "truncate": flags.truncate, "epoch": flags.epoch, "dtype": flags.dtype}
    return load(flags.run, engine=engine, **options, **prompt_options(flags))


def define_reading(flags: Flags) -> None:
    absl_flags.DEFINE_string("text_column", None, "The name or number of a table's column of texts.", flags)
    absl_flags.DEFINE_string("pair_column", None, "For pairs, the column of second texts.", flags)
    absl_flags.DEFINE_string("label_column", None, "The name or number of a table's column of labels.", flags)
    about = "The class of each label, as in 1,2=negative,3=,4,5=positive. Nothing after = leaves those rows out."
    absl_flags.DEFINE_string("label_map", None, about, flags)
    absl_flags.DEFINE_string("encoding", None, "A file's encoding, in place of the detected one.", flags)


def define_data(flags: Flags) -> None:
    absl_flags.DEFINE_string("data", None, "A file, or the test split of a data set such as imdb, weibo or sst.", flags)
    absl_flags.DEFINE_integer("limit", None, "Read only this many texts.", lower_bound=1, flag_values=flags)
    define_reading(flags)
    absl_flags.DEFINE_bool("lines", False, "Take each line of the file as one text, whatever it looks like.", flags)


def define_texts(flags: Flags) -> None:
    absl_flags.DEFINE_multi_string("text", [], "A text. Repeat the flag for more.", flags)
    absl_flags.DEFINE_multi_string("pair", [], "The second text of a pair: one for each --text.", flags)
    absl_flags.DEFINE_string("input", None, "A table, a file with one text a line, or - for stdin.", flags)
    define_data(flags)


def source(flags: Flags, labelled: bool | None = None) -> str:
    """The one flag that names the texts. It refuses the flags that would have no effect on them."""
    names = [name for name in ("text", "input", "data") if name in flags]
    given = [name for name in names if flags[name].value]
    if len(given) != 1:
        choices = ", ".join(f"--{name}=..." for name in names)
        raise UserError(f"Give exactly one of {choices}." if len(names) > 1 else f"Give {choices}.")
    if "pair" in flags and flags.pair and len(flags.pair) != len(flags.text):
        raise UserError("Give one --pair for each --text, or for a file, --pair_column.")
    if given == ["text"]:
        refuse_unused(flags, (*_FILE_FLAGS, "limit"), "to --text, only to a file")
    if labelled and (given == ["text"] or flags.lines):
        lacking = "--lines" if flags.lines else "--text"
        raise UserError(f"This needs labels, which {lacking} does not give; pass a labelled file with --data.")
    if labelled is False:
        refuse_unused(flags, ("label_column", "label_map"), "here, where no labels are read")
    if flags.lines:
        refuse_unused(
            flags, ("text_column", "pair_column", "label_column", "label_map"), "with --lines, which gives no columns"
        )
    return given[0]


def reading_options(flags: Flags, name: str) -> "ReadingOptions":
    """The keywords of `read_table` that the flags give for this file."""
    from sentjax.tables import is_binary

    if is_binary(name):
        refuse_unused(flags, ["encoding"], f"to {name}, whose format fixes its encoding")
    return cast(
        "ReadingOptions", {flag: flags[flag].value for flag in _FILE_FLAGS if flag in flags and flags[flag].value}
    )


def examples(flags: Flags, classifier: "Classifier", labelled: bool | None) -> "Examples":
    """The texts that the flags name. `labelled` is as for `read_table`."""
    from sentjax.datasets import Examples, count_seen, load_examples

    flag = source(flags, labelled)
    if flag == "text":
        texts = list(zip(flags.text, flags.pair)) or flags.text
        return Examples.of(texts, class_names=classifier.class_names, name=TYPED, task=classifier.task.name)
    name = str(flags[flag].value)
    options = reading_options(flags, name)
    found = load_examples(
        name, classifier.class_names, classifier.run, labelled=labelled, task=classifier.task.name, **options
    )
    if flags.limit and flags.limit < len(found):
        found = dataclasses.replace(found.take(slice(flags.limit)), cut_from=len(found))
    seen = count_seen(found, classifier.run) if flag == "data" else None
    if seen:
        log.warning("%d of these %d texts were seen in training.", seen, len(found))
    return found


def arriving_examples(flags: Flags, classifier: "Classifier", same_columns: bool) -> Iterator["Examples"]:
    """The texts without labels: those of stdin batch by batch as they arrive, and any others at once.

    An --output file appears only when it is whole, so stdin is then read at once too, as pairs are.
    `same_columns` is as for `stream_stdin`.
    """
    from sentjax.datasets import Examples
    from sentjax.tables import stream_stdin

    takes_pairs = flags.pair_column or (classifier.run and classifier.run.config.get("pair_column"))
    if flags.input != "-" or flags.output or takes_pairs:
        yield examples(flags, classifier, labelled=False)
        return
    count = 0
    options = {"text_column": flags.text_column, "encoding": flags.encoding, "lines": flags.lines}
    for table in stream_stdin(**options, same_columns=same_columns):
        others = {name: values for name, values in table.columns.items() if name != table.text_column}
        batch = Examples.of(table.texts, class_names=classifier.class_names, name=table.name, columns=others)
        if flags.limit and count + len(batch) >= flags.limit:
            yield batch.take(slice(flags.limit - count))
            return
        count += len(batch)
        yield batch
