"""Chooses the texts that a report's file holds, when they do not all fit."""

import itertools
from collections.abc import Iterator

from sentjax.analysis.summaries import Summary
from sentjax.analysis.terms import Term
from sentjax.datasets import Examples
from sentjax.tables import as_text

# With their scores, this many bytes of rows make a file of about 13 MB.
MOST_BYTES = 7_500_000


def other_columns(examples: Examples) -> dict[str, list[str]]:
    """The columns beside the texts, as they read in a cell."""
    return {name: list(map(as_text, cells)) for name, cells in examples.columns.items() if cells != examples.texts}


def _quoted_terms(summary: Summary) -> Iterator[Term]:
    for terms in (*summary.words.values(), *summary.phrases.values()):
        yield from terms
    for reversal in summary.reversals:
        yield from (reversal.usual, *reversal.phrases)


def _quoted_rows(summary: Summary) -> Iterator[int]:
    for term in _quoted_terms(summary):
        yield from (example.row for example in term.examples)
    for group in itertools.chain.from_iterable(summary.by.values()):
        for voice in group.voices.values():
            yield voice.surest
            yield from (example.row for found in voice.distinctions for example in found.term.examples[:1])


def rows_for_page(summary: Summary) -> list[int]:
    """Rows in their own order. Room goes first to quoted texts, then to mistakes and cases, then to a random sample."""
    columns = [summary.examples.texts, *other_columns(summary.examples).values()]
    wanted = itertools.chain(_quoted_rows(summary), summary.answers.mistakes(), summary.cases, summary.sample)
    rows, room = [], MOST_BYTES
    for row in dict.fromkeys(wanted):
        size = 1 + sum(len(column[row].encode(errors="replace")) for column in columns)
        if size <= room:
            rows.append(row)
            room -= size
        elif size < MOST_BYTES // 100:
            break  # To go on with only the shortest texts would bias the sample.
    return sorted(rows)
