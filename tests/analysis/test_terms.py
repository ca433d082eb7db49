import dataclasses

import numpy as np
import pytest
from lexicon import Lexicon

from sentjax.analysis import context
from sentjax.analysis.lenses import Lens
from sentjax.analysis.scored import Collector, RunFinder
from sentjax.analysis.terms import PRIOR_TEXTS, Tally


def tally(explanations):
    collector = Collector(Lens(explanations[0].task))
    for row, explanation in enumerate(explanations):
        collector.add(row, explanation)
    return Tally(collector.result())


def drivers(texts, target):
    return tally(Lexicon().explain(texts)).drivers(target, 10)


def test_a_word_counts_once_a_text_whichever_class_is_predicted():
    great, very = drivers(["Great, very great", "great but awful", "plot"], 1)
    assert (great.text, great.texts, great.mean, very.text) == ("great", 2, 2.5, "very")
    assert great.weight == pytest.approx(5 / (2 + PRIOR_TEXTS))
    assert [dataclasses.astuple(one) for one in great.examples] == [(0, 12, 17, 4, True), (1, 0, 5, 2, True)]


def test_a_rare_word_needs_a_larger_score_than_a_common_one():
    assert [term.text for term in drivers(["dull"] * 30 + ["awful"], 0)] == ["dull", "awful"]
    assert [term.text for term in drivers(["dull"] * 300 + ["awful"] * 9, 0)] == ["awful", "dull"]


def test_counts_means_and_examples_equal_a_plain_loop():
    rng = np.random.default_rng(0)
    texts = [" ".join(rng.choice(["great", "dull", "plot", "film"], 5)) for _ in range(60)]
    explanations = [dataclasses.replace(one, scores=rng.normal(size=5).tolist()) for one in Lexicon().explain(texts)]
    found = tally(explanations)
    for term in found.drivers(0, 4) + found.drivers(1, 4):
        by_row = {}
        for row, one in enumerate(explanations):
            sign = 1 if one.target == term.target else -1
            if term.text in one.tokens:
                by_row[row] = [sign * score for token, score in zip(one.tokens, one.scores) if token == term.text]
        assert term.texts == len(by_row)
        assert term.mean == pytest.approx(np.mean([np.mean(scores) for scores in by_row.values()]), abs=1e-6)
        assert [one.row for one in term.examples] == sorted(by_row, key=lambda row: -max(by_row[row]))[:3]


def test_of_three_classes_each_has_its_own_words():
    found = tally(Lexicon(("bad", "good", "odd")).explain(["awful film", "great film", "weird but dull"]))
    assert [found.drivers(target, 1)[0].text for target in range(3)] == ["awful", "great", "weird"]


def test_a_run_of_words_stops_at_punctuation_and_at_the_end_of_a_text():
    texts = ["A very  great film", "plot, very great! film", "plot very", "great film"]
    runs = RunFinder(tally(Lexicon().explain(texts)).scored, texts).runs(2, fewest=2).scored
    found = [(runs.vocabulary[term], row, score) for term, row, score in zip(runs.terms, runs.owners, runs.scores)]
    assert found == [("very great", 0, 6), ("great film", 0, 4), ("very great", 1, 6), ("great film", 3, 2)]


def test_a_word_changes_sides_only_where_a_neighbour_turns_it_round():
    texts = (
        ["the film is a very great film but the plot is a plot"] * 30
        + ["the plot is very dull"] * 6
        + ["very awful"] * 2
    )
    words = tally(Lexicon().explain(texts))
    (very,) = context.reversals(words, RunFinder(words.scored, texts))
    assert (very.usual.text, very.usual.target) == ("very", "positive")
    assert [(phrase.text, phrase.texts, phrase.mean) for phrase in very.phrases] == [("very dull", 6, 1)]
