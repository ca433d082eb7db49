"""Writes what a classifier says of each text, beside the other columns of the text's row."""

import collections
import dataclasses
import logging
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Generic, TypeVar

from sentjax.cli import inputs, output
from sentjax.cli.parsing import Flags
from sentjax.errors import UserError
from sentjax.progress import progress

if TYPE_CHECKING:
    import numpy as np

    from sentjax.datasets import Examples
    from sentjax.explanation import Prediction

log = logging.getLogger(__name__)

Result = TypeVar("Result", bound="Prediction")

_BY_CLASS = {"probabilities": "probability", "values": "value"}  # A table has a column for each entry of these.


@dataclasses.dataclass(frozen=True)
class Answers(Generic[Result]):
    """A result for each of these rows of `examples`. The work is done as `results` is read."""

    examples: "Examples"
    rows: Sequence[int]
    results: Iterable[Result]


@dataclasses.dataclass
class Tracker:
    """Shows progress, and on leaving its block says how many results had each note."""

    description: str
    notes: collections.Counter[str | None] = dataclasses.field(default_factory=collections.Counter)

    def __enter__(self) -> "Tracker":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        for note, count in self.notes.items():
            if note and failure is None:
                log.warning("%d of %d texts: %s", count, self.notes.total(), note)

    def track(self, answers: Answers[Result]) -> Answers[Result]:
        return dataclasses.replace(answers, results=self._results(answers))

    def _results(self, answers: Answers[Result]) -> Iterator[Result]:
        """In a batch a text with no answer gets a note, but a lone --text is an error."""
        is_alone = answers.examples.name == inputs.TYPED and len(answers.examples) == 1
        for result in progress(answers.results, self.description, total=len(answers.rows), unit="text"):
            if not is_alone:
                self.notes[result.note] += 1
            elif result.note and not result.to_dict().get("scores"):
                raise UserError(result.note)
            yield result


def beside_columns(columns: Mapping[str, Sequence[object]], row: int, fields: dict[str, object]) -> dict[str, object]:
    """A row's own columns and then our fields. A column that has a field's name gets "input_" before it."""
    kept: dict[str, object] = {}
    for column, values in columns.items():
        name = column
        while name in fields or name in kept or (name != column and name in columns):
            name = f"input_{name}"
        kept[name] = values[row]
    return kept | fields


def _single_precision(scores: list[float]) -> "np.ndarray":
    """Models compute in float32, so further digits would be noise."""
    import numpy as np

    return np.array(scores, np.float32)


def _record(examples: "Examples", row: int, result: "Prediction", format: str) -> dict[str, object]:
    fields = result.to_dict()
    if format in output.TABLES:
        for field in _BY_CLASS.keys() & fields.keys():
            by_class = fields.pop(field)
            fields |= {f"{_BY_CLASS[field]}_{name}": by_class.get(name) for name in result.class_names}
    elif "scores" in fields:
        fields["scores"] = _single_precision(fields["scores"])
    return beside_columns(examples.columns, row, fields)


def _records(answers: Answers[Result], format: str) -> Iterator[dict[str, object]]:
    for row, result in zip(answers.rows, answers.results, strict=True):
        yield _record(answers.examples, row, result, format)


def _write_table(flags: Flags, batches: Iterable[Answers[Result]], format: str) -> None:
    from sentjax.tables.writing import check_table, write_delimited, write_table

    if flags.output:
        (answers,) = batches
        check_table(format, to_file=True, rows=len(answers.rows))
        write_table(flags.output, _records(answers, format), format)
    else:
        with output.destination(flags) as stream:
            write_delimited(stream, (_records(answers, format) for answers in batches), format)


def write(flags: Flags, batches: Iterable[Answers[Result]], as_text: Callable[[Result], str]) -> None:
    """Writes each batch out before it asks for the next. With --output there is only one."""
    format = output.chosen_format(flags)
    if format in output.TABLES:
        _write_table(flags, batches, format)
        return
    with output.destination(flags) as stream:
        for answers in batches:
            if format == "json":
                lines = map(output.json_line, _records(answers, format))
            else:
                lines = map(as_text, answers.results)
            stream.writelines(line + "\n" for line in lines)
            stream.flush()
