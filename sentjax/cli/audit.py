"""List the labels that are most likely wrong.

sentjax audit --data=reviews.csv
sentjax audit --data=reviews.csv --top=500 --output=doubtful.xlsx
"""

import dataclasses
from typing import TYPE_CHECKING

from absl import flags as absl_flags

from sentjax.cli import inputs, output, results, train
from sentjax.printing import plain

if TYPE_CHECKING:
    from sentjax.audit import Suspect
    from sentjax.tables import Table


def define(flags: inputs.Flags) -> None:
    absl_flags.DEFINE_string("data", None, "A file of texts and labels.", flags)
    absl_flags.DEFINE_integer("top", 100, "The most rows to list.", lower_bound=1, flag_values=flags)
    train.define_encoder(flags)
    inputs.define_reading(flags)
    output.define_output(flags, ("text", "json", *output.TABLES))


def _record(table: "Table", suspect: "Suspect", format: str) -> dict[str, object]:
    fields = dataclasses.asdict(suspect) | {"row": table.rows[suspect.row]}
    fields = {"given_label" if name == "label" else name: value for name, value in fields.items()}
    if format in output.TABLES:
        fields["words"] = ", ".join(suspect.words)
    return results.beside_columns(table.columns, suspect.row, fields)


def _line(table: "Table", suspect: "Suspect") -> str:
    change = f"{suspect.label} -> {suspect.suggested_label}"
    text = " ".join(table.texts[suspect.row].split())
    fields = [
        f"row {table.rows[suspect.row]}",
        change,
        f"{suspect.suggested_probability:.2f}",
        ", ".join(suspect.words),
    ]
    return "\t".join(map(plain, [*fields, text]))


def run(flags: inputs.Flags) -> None:
    path = inputs.require(flags, "data", "reviews.csv")
    format = output.chosen_format(flags)
    from sentjax.audit import suspects
    from sentjax.datasets.labelling import examples_of
    from sentjax.tables import read_table
    from sentjax.tables.writing import write_table

    table = read_table(path, labelled=True, **inputs.reading_options(flags, path))
    found = suspects(examples_of(table), flags.top, {"encoder": flags.encoder} if flags.encoder else {})
    records = [_record(table, suspect, format) for suspect in found]
    if format == "text":
        output.write_lines(flags, (_line(table, suspect) for suspect in found))
    elif format == "json":
        output.write_lines(flags, map(output.json_line, records))
    elif flags.output:
        write_table(flags.output, records, format)
    else:
        with output.destination(flags) as stream:
            write_table(stream, records, format)
