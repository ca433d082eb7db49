"""Compare two models' explanations of the same texts.

sentjax compare --run=imdb --run=runs/mine --text="A slow start, but a wonderful film."
sentjax compare --run=imdb --run=runs/mine --data=imdb --limit=100 --output=tables.md --figure=compare.png
"""

import sys
from pathlib import Path

from absl import flags as absl_flags

from sentjax.cli import inputs, output
from sentjax.errors import UserError, check_choice

_TABLES = ("summary", "texts", "words")
_FIGURES = ("png", "svg", "pdf")


def define(flags: inputs.Flags) -> None:
    absl_flags.DEFINE_multi_string("run", [], "Twice: imdb, a run's folder, or a Hugging Face classifier.", flags)
    inputs.define_encoder(flags)
    inputs.define_code(flags)
    inputs.define_texts(flags)
    absl_flags.DEFINE_multi_string("target", [], "The class to explain; twice if the models name it otherwise.", flags)
    absl_flags.DEFINE_enum("scale", "log_odds", ("log_odds", "probability"), "What the scores are of.", flags)
    about = "summary, texts or words. By default csv and json give texts, and the other formats give all three."
    absl_flags.DEFINE_enum("table", None, _TABLES, about, flags)
    absl_flags.DEFINE_integer("top", 10, "Rows to show; csv and json have all.", lower_bound=1, flag_values=flags)
    absl_flags.DEFINE_string("figure", None, "Also draw a figure, in this png, svg or pdf file.", flags)
    output.define_output(flags, ("text", "json", "markdown", "csv", "latex"))


def run(flags: inputs.Flags) -> None:
    inputs.source(flags)
    format, drawing = output.chosen_format(flags), Path(flags.figure or "").suffix.lower().removeprefix(".")
    if len(flags.run) != 2:
        raise UserError("Give --run twice, as in --run=imdb --run=runs/mine.")
    if flags.figure:
        check_choice("suffix of --figure", drawing, _FIGURES)
    from sentjax.analysis import compare, comparison_views
    from sentjax.classifiers.loading import load, reader_options
    from sentjax.render import grids

    inputs.import_code(flags)
    # The options go to whichever models are encoders. If neither is, `load` says so.
    takers = [name for name in flags.run if reader_options(name)] or flags.run
    options = {"mask": flags.mask, "truncate": flags.truncate}
    first, second = (load(name, **options if name in takers else {}) for name in flags.run)
    examples = inputs.examples(flags, first, labelled=False)
    comparison = compare(first, second, examples.texts, target=flags.target, scale=flags.scale)
    if len(flags.text) == 1 and (note := comparison.texts()[0]["note"]):
        raise UserError(note)

    if format in ("json", "csv"):
        makers = {"summary": lambda: [comparison.summary()], "texts": comparison.texts, "words": comparison.words}
        records = makers[flags.table or "texts"]()
        if format == "json":
            output.write_lines(flags, map(output.json_line, records))
        else:
            from sentjax.tables import write_table

            write_table(flags.output or sys.stdout, records, format)
    else:
        show = {"text": grids.aligned, "markdown": grids.markdown, "latex": grids.latex}[format]
        tables = [comparison_views.rows(comparison, name, flags.top) for name in _TABLES if flags.table in (name, None)]
        output.write_lines(flags, ["\n\n".join(map(show, tables))])
    if flags.figure:
        from sentjax.render import figures

        figures.write(comparison_views.figure(comparison), flags.figure, drawing)
