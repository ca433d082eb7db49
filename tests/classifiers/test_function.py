import numpy as np
import pandas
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


def test_a_certain_answer_gives_scores_of_a_usable_size():
    def forest(texts):
        shares = [1 - 0.2 * ("great" not in text) - 0.1 * ("film" not in text) for text in texts]
        return [[1 - share, share] for share in shares]

    classifier = sentjax.wrap(forest, np.array([0, 1]))
    (odds,), (chance,) = (classifier.explain("a great film", scale=scale) for scale in ("log_odds", "probability"))
    assert (odds.label, odds.probabilities) == ("1", [0, 1])
    np.testing.assert_allclose(odds.scores, np.log([1, 200 / 4, 200 / 9]))
    np.testing.assert_allclose(chance.scores, [0, 0.2, 0.1], atol=1e-12)


def test_a_certain_answer_stays_surer_than_a_nearly_certain_one():
    classifier = sentjax.wrap(lambda texts: [[0 if "great" in text else 1e-9, 1] for text in texts], NAMES)
    assert classifier.explain("great film")[0].scores == pytest.approx([np.log(2), 0])


@pytest.mark.parametrize(
    "names", [{"positive": 1, "negative": 0}, {1: "positive", 0: "negative"}, {"1": "positive", "0": "negative"}]
)
def test_numbered_class_names_are_matched_by_number(names):
    assert sentjax.wrap(counting, names).explain("great")[0].label == "positive"


@pytest.mark.parametrize("columns", [["positive", "negative"], [1, 0]])
def test_a_frames_columns_are_matched_by_name(columns):
    classifier = sentjax.wrap(lambda texts: pandas.DataFrame(counting(texts)[:, ::-1], columns=columns), NAMES)
    assert classifier.explain("great")[0].label == "positive"


@pytest.mark.parametrize(
    ("function", "names", "message"),
    [
        (lambda texts: np.ones((len(texts), 3)), NAMES, "shape"),
        (lambda texts: ["positive"] * len(texts), NAMES, "other than an array"),
        (lambda texts: np.log(counting(texts)), NAMES, "sum to 1"),
        (lambda texts: counting(texts) * np.nan, NAMES, "sum to 1"),
        (counting, "ab", "two or more"),
        (counting, ["a", "a"], "two or more"),
        (counting, set(NAMES), "has no order"),
        (counting, {"negative": 1, "positive": 2}, "number them from 0"),
        (lambda texts: pandas.DataFrame(counting(texts), columns=["good", "bad"]), NAMES, "the columns good, bad"),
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
