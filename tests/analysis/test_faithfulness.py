"""The measures on a model whose words have known weights."""

import numpy as np
import pytest

import sentjax
from sentjax.analysis.faithfulness import Measurements, agreement, compare_methods, erasure, lime
from sentjax.datasets import Examples
from sentjax.tasks import softmax

WEIGHTS = {"great": 2.0, "good": 1.0, "bad": -1.5}
CLASSES = ("negative", "positive")
TEXT = "one great two good three bad four five six seven"


def weights(text):
    return np.array([WEIGHTS.get(word, 0) for word in text.split()])


@pytest.fixture
def additive():
    return sentjax.wrap(lambda texts: softmax(np.array([[0, weights(text).sum()] for text in texts])), CLASSES)


def test_erasure_averages_the_falls_over_the_shares(additive):
    falls = erasure(additive, additive.read(TEXT), weights(TEXT))
    top = np.array([2, 2, 2, 3, 3])  # The weight of the best 1, 1, 1, 2 and 5 words.
    assert falls["comprehensiveness_log_odds"] == pytest.approx(top.mean())
    assert falls["sufficiency_log_odds"] == pytest.approx(1.5 - top.mean())
    assert falls["sufficiency_probability"] == pytest.approx(1 / (1 + np.exp(-1.5)) - np.mean(1 / (1 + np.exp(-top))))


def test_agreement_is_the_average_precision_of_the_marked_words(additive):
    reading, falling = additive.read(TEXT), -np.arange(10.0)
    assert agreement(reading, falling, [(4, 9), (14, 18)]) == pytest.approx((1 / 2 + 2 / 4) / 2)
    assert np.isnan(agreement(reading, falling, []))


def test_true_weights_beat_a_control_and_mistakes_have_no_agreement(additive):
    rng = np.random.default_rng(0)
    texts = [" ".join(["great", *rng.permutation(["good", "bad", *"abcdefghijklmnopq"])]) for _ in range(12)]
    examples = Examples("toy", texts, np.array([0] + [1] * 11), ("Negative", "POSITIVE"), {"evidence": [[(0, 5)]] * 12})
    comparison = compare_methods(additive, examples, ["occlusion", "random"])
    assert comparison.difference("occlusion", "random", "comprehensiveness_log_odds").low > 0
    assert comparison.difference("occlusion", "random", "sufficiency_log_odds").high < 0
    np.testing.assert_array_equal(comparison.values["occlusion"]["agreement"], [np.nan] + [1] * 11)


def test_intervals_have_the_usual_width_and_differences_are_paired():
    values = np.random.default_rng(0).normal(size=100)
    seconds = np.array([50] + [1.0] * 99)
    comparison = Measurements(
        {"a": {"x": values + 0.01, "seconds": seconds}, "b": {"x": values, "seconds": 3 * seconds}}
    )
    estimate, low, high = comparison.mean("b", "x")
    assert estimate == values.mean() and high - low == pytest.approx(2 * 1.96 * values.std() / 10, rel=0.05)
    assert comparison.difference("a", "b", "x") == pytest.approx((0.01,) * 3)
    assert (comparison.seconds("a").estimate, comparison.speedup("a", "b").estimate) == (1, 3)


@pytest.mark.parametrize(
    ("text", "methods", "message"),
    [("...", ["random"], "no words"), (TEXT, ["shap"], "Unknown method"), (TEXT, {"own": lambda *_: [1]}, "1 scores")],
)
def test_mistakes_are_named(additive, text, methods, message):
    with pytest.raises(sentjax.UserError, match=message):
        compare_methods(additive, [text], methods)


@pytest.mark.slow
def test_limes_weights_land_on_their_words(additive):
    assert np.corrcoef(lime(additive, TEXT, samples=500), weights(TEXT))[0, 1] > 0.99
