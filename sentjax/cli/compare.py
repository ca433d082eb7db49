"""Compare two models' explanations of the same texts.

sentjax compare --run=imdb --run=runs/mine --text="A slow start, but a wonderful film."
sentjax compare --run=imdb --run=runs/mine --data=imdb --limit=100 --output=tables.md --figure=compare.png
"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

from absl import flags as absl_flags

from sentjax.cli import inputs, output
from sentjax.cli.parsing import Flags, refuse_unused
from sentjax.errors import UserError, check_choice

if TYPE_CHECKING:
    from sentjax.analysis.comparison import Comparison
    from sentjax.classifiers import Classifier

_TABLES = ("summary", "texts", "words")
_FIGURES = ("png", "svg", "pdf")
_RECORD_FORMATS = ("json", "csv")


def define(flags: Flags) -> None:
    absl_flags.DEFINE_multi_string("run", [], "Twice: imdb, a run's folder, or a Hugging Face classifier.", flags)
    inputs.define_encoder(flags)
    inputs.define_prompt(flags)
    inputs.define_code(flags)
    inputs.define_texts(flags)
    absl_flags.DEFINE_multi_string("target", [], "The class to explain; twice if the models name it otherwise.", flags)
    absl_flags.DEFINE_string("scale", None, "What the scores are of: log_odds, the default, or probability.", flags)
    about = "summary, texts or words. By default csv and json give texts, and the other formats give all three."
    absl_flags.DEFINE_enum("table", None, _TABLES, about, flags)
    absl_flags.DEFINE_integer("top", 10, "Rows to show; csv and json have all.", lower_bound=1, flag_values=flags)
    absl_flags.DEFINE_string("figure", None, "Also draw a figure, in this png, svg or pdf file.", flags)
    absl_flags.DEFINE_float("minutes", 3, "Estimate the scores if exact ones would take longer.", flag_values=flags)
    output.define_output(flags, ("text", "json", "markdown", "csv", "latex"))


def _figure_format(flags: Flags) -> str:
    return Path(flags.figure).suffix.lower().removeprefix(".")


def _check_flags(flags: Flags, format: str) -> None:
    inputs.source(flags, labelled=False)
    if len(flags.run) != 2:
        raise UserError("Give --run twice, as in --run=imdb --run=runs/mine.")
    if flags.figure:
        check_choice("suffix of --figure", _figure_format(flags), _FIGURES)
    if format in _RECORD_FORMATS:
        refuse_unused(flags, ["top"], f"to {format}, which has every row")
    elif flags.table == "summary":
        refuse_unused(flags, ["top"], "to the summary")


def _classifiers(flags: Flags) -> list["Classifier"]:
    """Each option goes to the models that take it. If neither does, both get it, and `load` says why it is refused."""
    from sentjax.classifiers.loading import load, reader_options, takes_prompt

    inputs.import_code(flags)
    options = {"mask": flags.mask, "truncate": flags.truncate}
    takers = {name: [run for run in flags.run if name in reader_options(run)] or flags.run for name in options}
    if flags.prompt or flags.answers or flags.chat:
        asking = inputs.prompt_options(flags)
        options |= asking
        takers |= dict.fromkeys(asking, list(filter(takes_prompt, flags.run)) or flags.run)
    return [load(run, **{name: options[name] for name in options if run in takers[name]}) for run in flags.run]


def _write_records(flags: Flags, comparison: "Comparison", format: str) -> None:
    from sentjax.tables import write_table

    makers = {"summary": lambda: [comparison.summary()], "texts": comparison.texts, "words": comparison.words}
    records = makers[flags.table or "texts"]()
    if format == "json":
        output.write_lines(flags, map(output.json_line, records))
    else:
        write_table(flags.output or sys.stdout, records, format)


def _write_grids(flags: Flags, comparison: "Comparison", format: str) -> None:
    from sentjax.analysis import comparison_views
    from sentjax.render import grids

    show = {"text": grids.aligned, "markdown": grids.markdown, "latex": grids.latex}[format]
    tables = [comparison_views.rows(comparison, name, flags.top) for name in _TABLES if flags.table in (name, None)]
    output.write_lines(flags, ["\n\n".join(map(show, tables))])


def run(flags: Flags) -> None:
    format = output.chosen_format(flags)
    _check_flags(flags, format)

    from sentjax.analysis import compare, comparison_views

    first, second = _classifiers(flags)
    texts = inputs.examples(flags, first, labelled=False).texts
    comparison = compare(first, second, texts, target=flags.target, scale=flags.scale, minutes=flags.minutes)
    if len(flags.text) == 1 and not comparison.alignments[0].spans:
        raise UserError(comparison.texts()[0]["note"])
    if format in _RECORD_FORMATS:
        _write_records(flags, comparison, format)
    else:
        _write_grids(flags, comparison, format)
    if flags.figure:
        from sentjax.render import figures

        figures.write(comparison_views.figure(comparison), flags.figure, _figure_format(flags))
