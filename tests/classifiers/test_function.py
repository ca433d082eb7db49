import numpy as np
import pytest
import samples
from scipy.special import expit

import sentjax
from sentjax import render
from sentjax.analysis import faithfulness

NAMES = ("negative", "positive")


def counting(texts):
    positive = expit([2 * text.count("great") - text.count("dull") for text in texts])
    return np.stack([1 - positive, positive], axis=1)


def test_scores_are_the_effect_of_deleting_each_word():
    (explanation,) = sentjax.wrap(counting, NAMES).explain("Didn't look dull: great.")
    assert explanation.tokens == ["Didn't", "look", "dull", "great"] and explanation.mask == "delete"
    np.testing.assert_allclose(explanation.scores, [0, 0, -1, 2], atol=1e-12)


def test_the_function_gets_the_users_text_in_batches():
    calls = []
    classifier = sentjax.wrap(lambda texts: calls.append(texts) or counting(texts), NAMES, batch_size=3)
    classifier.explain("A well-made <b>film</b>")
    assert calls == [
        ["A well-made <b>film</b>", "well-made <b>film</b>", "A -made <b>film</b>"],
        ["A well- <b>film</b>", "A well-made <b></b>"],
    ]
    classifier.explain("one two three four", unit="phrase", size=2)
    assert calls[-2:] == [["one two three four", "three four", "one four"], ["one two "]]


def test_certainty_gives_finite_scores():
    certain = sentjax.wrap(lambda texts: [[0, 1] if "great" in text else [1, 0] for text in texts], np.array([0, 1]))
    (explanation,) = certain.explain("a great film")
    assert explanation.label == "1" and explanation.scores[0] == 0 < explanation.scores[1] < np.inf


@pytest.mark.parametrize(
    ("function", "names", "message"),
    [
        (lambda texts: np.ones(len(texts)), NAMES, "shape"),
        (lambda texts: ["positive"] * len(texts), NAMES, "other than an array"),
        (lambda texts: np.log(counting(texts)), NAMES, "sum to 1"),
        (lambda texts: counting(texts) * np.nan, NAMES, "sum to 1"),
        (counting, "ab", "two or more"),
        (counting, ["a", "a"], "two or more"),
        (object(), NAMES, "cannot be called"),
    ],
)
def test_mistakes_are_named(function, names, message):
    with pytest.raises(sentjax.UserError, match=message):
        sentjax.wrap(function, names).predict("great")


def test_it_works_with_pictures_the_report_and_faithfulness(tmp_path):
    classifier = sentjax.wrap(counting, NAMES)
    texts, labels = samples.corpus(60, cues={"negative": ["dull"], "positive": ["great"]})
    render.save(classifier.explain(texts[1]), tmp_path / "one.html")
    sentjax.analysis.report(classifier, texts, labels, path=tmp_path / "report.html")
    assert all("great" in (tmp_path / name).read_text("utf-8") for name in ("one.html", "report.html"))
    reading, (explanation,) = classifier.read(texts[1]), classifier.explain(texts[1])
    measures = faithfulness.erasure(classifier, reading, np.array(explanation.scores))
    assert measures["comprehensiveness_log_odds"] == pytest.approx(2)
    with pytest.raises(sentjax.UserError, match="not a Flax model"):
        classifier.explain(texts[1], method="gradient_x_input")
