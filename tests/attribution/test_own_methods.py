"""A method of the user's own, and the keywords that a method does not read."""

import numpy as np
import pytest
from lexicon import Lexicon

import sentjax
from sentjax import render
from sentjax.analysis import faithfulness

TEXT = "A very great film. The plot is dull."


@pytest.fixture
def register(monkeypatch):
    """Registers for one test."""
    monkeypatch.setattr(sentjax.attribution.METHODS, "_parts", dict(sentjax.attribution.METHODS))
    return sentjax.register_method


def letters(classifier, text):
    return np.diff(classifier.read(text).spans)[:, 0]


def test_a_function_works_in_explain_pictures_and_the_faithfulness_measures(register, tmp_path):
    register("letters")(letters)
    (words,), (sentences,) = (Lexicon().explain(TEXT, method="letters", unit=unit) for unit in ("word", "sentence"))
    assert (words.scores, words.scale, words.mask) == ([1, 4, 5, 4, 3, 4, 2, 4], "score", "none")
    assert sentences.scores == [14, 13] and all(words.exact)
    render.save(words, tmp_path / "page.html")
    assert "letters" in (tmp_path / "page.html").read_text("utf-8")
    measured = faithfulness.compare_methods(Lexicon(), [TEXT], ["letters"])
    assert measured.mean("letters", "comprehensiveness_log_odds").estimate >= 3


def test_a_function_gets_the_keywords_that_it_names_and_refuses_the_others(register):
    register("aimed")(lambda classifier, text, target: letters(classifier, text) * len(target))
    register("letters")(letters)
    assert Lexicon(("no", "yes")).explain("great", method="aimed", target="no")[0].scores == [10]
    with pytest.raises(sentjax.UserError, match="target has no effect on the method letters"):
        Lexicon().explain(TEXT, method="letters", target="negative")


@pytest.mark.parametrize("scores", [[1.0], [[1.0]] * 8, [np.nan] * 8])
def test_wrong_scores_are_refused(register, scores):
    register("wrong")(lambda classifier, text: scores)
    with pytest.raises(sentjax.UserError, match="one finite number for each"):
        Lexicon().explain(TEXT, method="wrong")


def test_a_built_in_name_cannot_be_taken(register):
    with pytest.raises(sentjax.UserError, match="already has a method called 'lrp'"):
        register("lrp")(letters)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"size": 2}, "size is for phrases"),
        ({"unit": "sentence", "stride": 2}, "stride is for phrases"),
        ({"unit": "phrase", "size": 2**40}, "give a whole number from 1"),
        ({"seed": 1}, "seed has no effect on the method occlusion"),
        ({"method": "random", "scale": "probability"}, "scale has no effect"),
        ({"method": "random", "exact": 3}, "exact has no effect"),
        ({"reach": 2}, "reach has no effect on the method occlusion"),
        ({"effort": 2}, "effort is for estimates"),
        ({"exact": True}, "give a whole number"),
        ({"exact": 0, "effort": float("nan")}, "give a number of forward passes"),
        ({"spans": [[(0, 6)]], "unit": "sentence"}, "give only one of the two"),
        ({"spans": [[[(0, 6), (7, 12)]]]}, r"list of \(start, end\) pairs"),
        ({"spans": [[0, 6]]}, r"list of \(start, end\) pairs"),
    ],
)
def test_a_keyword_with_no_effect_or_no_meaning_is_refused(question, message):
    with pytest.raises(sentjax.UserError, match=message):
        Lexicon().explain(TEXT, **question)


@pytest.mark.parametrize(
    ("names", "target", "found"), [("01", 1, "1"), (("no", "yes"), "Yes", "yes"), ("aA", "A", "A")]
)
def test_a_target_may_be_a_number_or_in_another_case(names, target, found):
    assert Lexicon(names).explain(TEXT, target=target)[0].target == found
