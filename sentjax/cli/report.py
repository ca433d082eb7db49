"""Write one page on what a classifier has learnt, and where it goes wrong.

sentjax report --data=imdb --limit=2000 --output=report.html
sentjax report --run=runs/mine --data=reviews.csv --output=report.html
sentjax report --run=runs/mine --data=reviews.csv --by=product --by=date --output=report.html
"""

import logging
from pathlib import Path

from absl import flags as absl_flags

from sentjax.cli import inputs, output
from sentjax.cli.parsing import Flags
from sentjax.errors import UserError

log = logging.getLogger(__name__)


def define(flags: Flags) -> None:
    inputs.define_run(flags)
    inputs.define_data(flags)
    absl_flags.DEFINE_integer("phrases", 2000, "The texts that phrases come from.", lower_bound=0, flag_values=flags)
    absl_flags.DEFINE_multi_string("by", [], "A column whose groups to compare. Dates give a trend. It repeats.", flags)
    about = "The time for explaining. By default scores are estimated past 3 minutes, and texts sampled past 15."
    absl_flags.DEFINE_float("minutes", None, about, flag_values=flags)
    output.define_output(flags, ("html",))
    flags["output"].help = "The file to write."
    flags.set_default("output", "report.html")


def _check_default_output(flags: Flags) -> None:
    """A file that the user never named is replaced only if sentjax wrote it."""
    from sentjax.render.documents import is_our_page

    path = Path(flags.output)
    if not flags["output"].present and path.is_file() and not is_our_page(path):
        raise UserError(f"{path} is not a page of sentjax's; give --output, with that name if it may be replaced.")


def run(flags: Flags) -> None:
    inputs.source(flags)
    inputs.require(flags, "output", "report.html")
    output.chosen_format(flags)
    _check_default_output(flags)

    from sentjax.analysis import report

    classifier = inputs.classifier(flags)
    examples = inputs.examples(flags, classifier, labelled=None)
    summary = report(classifier, examples, path=flags.output, phrases=flags.phrases, minutes=flags.minutes, by=flags.by)
    for column, reason in summary.left_out.items():
        log.info("Nothing is counted by the column %r: %s.", column, reason)
    log.info("Wrote %s.", flags.output)
