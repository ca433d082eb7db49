"""Show how far each word moved a prediction.

sentjax explain --text="A slow start, but a wonderful film."
sentjax explain --text="A slow start, but a wonderful film." --output=film.png
sentjax explain --text="A slow start, but a wonderful film." --counterfactual
sentjax explain --text="It is not bad." --method=interaction
sentjax explain --run=distilbert/distilbert-base-uncased-finetuned-sst-2-english --input=reviews.csv --exact=5
sentjax explain --data=imdb --limit=100 --output=scores.jsonl
sentjax explain --data=imdb --limit=100 --only=errors --output=errors.html
"""

import logging
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from absl import flags as absl_flags

from sentjax import render
from sentjax.cli import inputs, output, results
from sentjax.cli.parsing import Flags, refuse_unused
from sentjax.errors import UserError
from sentjax.printing import plain
from sentjax.progress import progress
from sentjax.render import capacity, terminal
from sentjax.types import Json

if TYPE_CHECKING:
    from sentjax.attribution import Counterfactual
    from sentjax.classifiers import Classifier
    from sentjax.datasets import Examples
    from sentjax.explanation import Explanation

log = logging.getLogger(__name__)

_QUESTION = ("target", "scale", "unit", "size", "stride", "method", "seed", "exact", "effort", "reach")
_ENGINE_METHODS = ("occlusion", "iterative", "replacement", "interaction")
_OTHER_METHODS = ("gradient_x_input", "integrated_gradients", "lrp", "tds", "attention", "random")
_MOST_WORDS = 1_000_000
_LONG_WAIT_SECONDS = 60


def define(flags: Flags) -> None:
    def define_words(name: str, default: int, about: str) -> None:
        absl_flags.DEFINE_integer(name, default, about, lower_bound=1, upper_bound=_MOST_WORDS, flag_values=flags)

    inputs.define_run(flags)
    inputs.define_texts(flags)
    absl_flags.DEFINE_string("target", None, "The class that positive scores support; by default the predicted.", flags)
    absl_flags.DEFINE_string(
        "scale", None, "log_odds, which is the default, or probability. Regression has only value.", flags
    )
    absl_flags.DEFINE_string("unit", "word", "What is hidden at once: word, phrase or sentence.", flags)
    define_words("size", 3, "The words in a phrase.")
    define_words("stride", 1, "The words from one phrase to the next.")
    methods = f"{', '.join(_ENGINE_METHODS + _OTHER_METHODS)}, or one that --code registers."
    absl_flags.DEFINE_string("method", "occlusion", methods, flags)
    define_words("reach", 4, "With --method=interaction: how many of the following words each is paired with.")
    absl_flags.DEFINE_integer("seed", 0, "For a method that draws random numbers.", flag_values=flags)
    exact = "Estimate every score, which is much faster for a large model, then run this many of the strongest exactly."
    absl_flags.DEFINE_integer("exact", None, exact, lower_bound=0, flag_values=flags)
    effort = "With --exact: the forward passes that the estimates may spend on being closer."
    absl_flags.DEFINE_float("effort", None, effort, lower_bound=0, flag_values=flags)
    absl_flags.DEFINE_bool("punctuation", False, "Treat every mark that the model reads as a word.", flags)
    absl_flags.DEFINE_enum("engine", "auto", ("auto", "vmap", "incremental"), "All give the same scores.", flags)
    only = "errors: only the mistakes, most confident first, each with any sentence whose removal puts it right."
    absl_flags.DEFINE_enum("only", None, ("errors",), only, flags)
    absl_flags.DEFINE_bool("counterfactual", False, "Find a few words whose hiding changes the prediction.", flags)
    absl_flags.DEFINE_bool("swap", False, "A counterfactual swaps words for others, and hides none.", flags)
    define_words("max_words", 100, "The most words in a counterfactual.")
    output.define_output(flags, ("text", "json", *render.FORMATS, *output.TABLES))


def _check_flags(flags: Flags, format: str) -> None:
    shows_labels = None if format in render.FORMATS and not flags.text else False
    inputs.source(flags, labelled=True if flags.only else shows_labels)
    if format in render.FORMATS and format != "html" and not flags.output:
        raise UserError(f"A figure needs a file; give --output=explanation.{format}.")
    if not flags.counterfactual:
        refuse_unused(flags, ["max_words", "swap"], "without --counterfactual")
    elif format not in render.FORMATS:
        refuse_unused(flags, _QUESTION, "to a counterfactual, which has no scores")
    if flags.unit != "phrase":
        refuse_unused(flags, ["size", "stride"], "without --unit=phrase")
    if flags.method != "interaction":
        refuse_unused(flags, ["reach"], "without --method=interaction")
    if flags.exact is None:
        refuse_unused(flags, ["effort"], "without --exact")
    if flags.method in _OTHER_METHODS and not flags.counterfactual:
        refuse_unused(flags, ["engine"], f"to {flags.method}, which does not occlude")


def _question(flags: Flags) -> dict[str, Json]:
    return {name: flags[name].value for name in (*_QUESTION, "punctuation") if flags[name].present}


def _suggest_estimates(flags: Flags, classifier: "Classifier", texts: Sequence[str]) -> None:
    """Names --exact before a long wait that it would cut short."""
    if flags.exact is not None or flags.method != "occlusion":
        return
    seconds = classifier.seconds(texts, _LONG_WAIT_SECONDS, **_question(flags))
    if seconds:
        remedy = "--exact=5 is much faster: it estimates every score, and runs the 5 strongest exactly"
        log.info("Exact scores will take about %d min. %s.", round(seconds / 60), remedy)


def _change(found: "Counterfactual") -> str:
    if found.new_label is None:
        return f"note: {found.note}"
    result = f"It becomes {found.new_label} (p = {found.new_probability:.3f})"
    if found.replacements:
        swaps = ", ".join(f"“{new}” for “{old}”" for old, new in zip(found.tokens, found.replacements))
        return f"{result} with {swaps}"
    words = ", ".join(f"“{token}”" for token in found.tokens)
    return f"{result} with {words} hidden; mask: {found.mask}"


def _remark(explanation: "Explanation") -> str:
    """What a mistake says of itself. Other explanations say nothing."""
    from sentjax.analysis.mistakes import Mistake

    return explanation.remark() if isinstance(explanation, Mistake) else ""


def _rows(flags: Flags, classifier: "Classifier", examples: "Examples") -> Sequence[int]:
    """The rows to explain: all, or the mistakes with the most confident first."""
    if not flags.only:
        return range(len(examples))
    from sentjax.analysis.mistakes import mistaken_rows

    rows = mistaken_rows(classifier, examples)
    log.info("Mistakes: %d of %d texts.", len(rows), len(examples))
    return rows


def _explanations(
    flags: Flags, classifier: "Classifier", examples: "Examples", rows: Sequence[int]
) -> results.Answers["Explanation"]:
    texts = [examples.texts[row] for row in rows]
    _suggest_estimates(flags, classifier, texts)
    explanations = classifier.explanations(texts, **_question(flags))
    if not flags.only:
        return results.Answers(examples, rows, explanations)
    from sentjax.analysis.mistakes import as_mistakes

    return results.Answers(examples, rows, as_mistakes(classifier, examples, rows, explanations))


def _counterfactuals(
    flags: Flags, classifier: "Classifier", examples: "Examples", rows: Sequence[int]
) -> results.Answers["Counterfactual"]:
    texts = [examples.texts[row] for row in rows]
    found = classifier.counterfactuals(texts, flags.max_words, flags.punctuation, flags.swap)
    return results.Answers(examples, rows, progress(found, "Searching", total=len(rows), unit="text"))


def _rows_that_fit(flags: Flags, examples: "Examples", rows: Sequence[int], format: str) -> Sequence[int]:
    """Refuses more texts than a picture can show, except that the least confident mistakes are left out."""
    picture = capacity.PAGE if format == "html" else capacity.FIGURE
    room = picture.fit([examples.texts[row] for row in rows])
    if flags.only and 0 < room < len(rows):
        log.warning("A %s has room for the %d most confident; other formats take them all.", picture.name, room)
        rows = rows[:room]
    picture.check([examples.texts[row] for row in rows])
    return rows


def _draw(flags: Flags, classifier: "Classifier", format: str) -> None:
    from sentjax.render.pages import page

    examples = inputs.examples(flags, classifier, labelled=True if flags.only else None)
    rows = _rows_that_fit(flags, examples, _rows(flags, classifier, examples), format)
    with results.Tracker("Explaining") as tracker:
        explanations = list(tracker.track(_explanations(flags, classifier, examples, rows)).results)
    remarks = []
    if flags.counterfactual:
        remarks = [_change(found) for found in _counterfactuals(flags, classifier, examples, rows).results]
    elif flags.only:
        remarks = [_remark(explanation) for explanation in explanations]
    labels = examples.spelt(rows)
    provenance = render.Provenance(classifier.name, examples.name, len(examples), examples.cut_from)
    if flags.output:
        render.save(explanations, flags.output, format, remarks, labels=labels, provenance=provenance)
    else:
        html = page(explanations, remarks, labels, provenance)
        output.write_lines(flags, [plain(html) if sys.stdout.isatty() else html])


def _write(flags: Flags, classifier: "Classifier", format: str) -> None:
    colour = output.wants_colour(flags)
    batches: Iterable[Examples]
    if flags.only:
        batches = [inputs.examples(flags, classifier, labelled=True)]
    else:
        batches = inputs.arriving_examples(flags, classifier, same_columns=format in output.TABLES)

    if flags.counterfactual:
        changes = (_counterfactuals(flags, classifier, batch, _rows(flags, classifier, batch)) for batch in batches)
        results.write(flags, changes, lambda found: terminal.strike(found, found.spans, colour, _change(found)))
        return

    def as_text(explanation: "Explanation") -> str:
        return terminal.show(explanation, colour, _remark(explanation) if flags.only else "")

    answers = (_explanations(flags, classifier, batch, _rows(flags, classifier, batch)) for batch in batches)
    with results.Tracker("Explaining") as tracker:
        results.write(flags, map(tracker.track, answers), as_text)


def run(flags: Flags) -> None:
    format = output.chosen_format(flags)
    _check_flags(flags, format)
    classifier = inputs.classifier(flags, engine=flags.engine)
    if format in render.FORMATS:
        _draw(flags, classifier, format)
    else:
        _write(flags, classifier, format)
