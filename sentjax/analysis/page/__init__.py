"""A `Summary` as one offline HTML file. Templates draw the figures, and a script lets the reader into the texts."""

import collections
import urllib.parse
from collections.abc import Iterable, Sequence
from pathlib import Path

from sentjax import __version__, tables
from sentjax.analysis.mistakes import Mistake
from sentjax.analysis.page import confusion, excerpts, payload, plots, selection
from sentjax.analysis.summaries import Summary, summarize
from sentjax.analysis.terms import PRIOR_TEXTS
from sentjax.classifiers import Classifier
from sentjax.datasets import Examples
from sentjax.errors import UserError
from sentjax.render import captions, documents, marks
from sentjax.storage import check_output, write_text
from sentjax.text.pairs import Text

ASSETS = Path(__file__).parent / "assets"


def link(column: str = "", group: str = "", phrase: str = "", **filters: str | int) -> str:
    """The address of the texts that are in a column's group, hold a word or phrase, and pass filters.js's `filters`."""
    wanted = {"q": f'"{phrase}"' if " " in phrase or "*" in phrase else phrase} if phrase else {}
    wanted |= {f"in:{column}": group} if group else {}
    wanted |= {name: str(value) for name, value in filters.items()}
    shown = {documents.showable(name): documents.showable(value) for name, value in wanted.items()}
    return f"#texts?{urllib.parse.urlencode(shown)}" if shown else "#texts"


def report_page(summary: Summary) -> str:
    examples, lens, metrics = summary.examples, summary.answers.lens, summary.metrics or {}
    names = lens.shown.class_names
    rows = selection.rows_for_page(summary)
    provenance = captions.Provenance(summary.name, examples.name, len(examples), examples.cut_from)
    sheets = [documents.ASSETS / "page.css", documents.ASSETS / "card.css", *sorted(ASSETS.glob("*.css"))]
    return documents.document(
        ASSETS / "report.html",
        style=documents.styles(sheets),
        script=documents.bundle(ASSETS / "script" / "main.js"),
        title=provenance.title,
        version=__version__,
        provenance=provenance,
        summary=summary,
        names=names,
        lens=lens,
        colours={name: marks.sides(lens.shown, name).of(1).colour for name in names},
        prior_texts=PRIOR_TEXTS,
        notes=collections.Counter(summary.answers.notes.values()),
        mistakes=summary.answers.mistakes(),
        fixed=sum(isinstance(case, Mistake) and case.fix is not None for case in summary.cases.values()),
        matrix=confusion.matrix(metrics["confusion"], names) if "confusion" in metrics else None,
        plots=plots,
        link=link,
        excerpt=excerpts.Quoter(examples),
        held=set(rows),
        blocks=payload.blocks(summary, rows),
    )


def report(
    classifier: Classifier,
    texts: Examples | Iterable[Text],
    labels: Iterable[object] | None = None,
    *,
    path: str | Path,
    phrases: int = 2000,
    minutes: float | None = None,
    by: str | Sequence[str] = (),
) -> Summary:
    """Writes one offline HTML file, and returns what it shows. The last three keywords are those of `summarize`."""
    if isinstance(texts, Examples) and labels is not None:
        raise UserError("The examples have their own labels; leave out `labels`.")
    task = classifier.task
    if isinstance(texts, Examples):
        examples = texts
    else:
        columns = tables.other_columns(texts) if tables.is_frame(texts) else None
        examples = Examples.of(texts, labels, task.class_names, columns=columns, task=task.name)
    check_output(path, inputs=[examples.name])
    summary = summarize(classifier, examples, phrases, minutes, by)
    write_text(path, report_page(summary))
    return summary
