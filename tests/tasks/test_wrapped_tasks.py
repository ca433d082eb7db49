"""Several labels, numbers and pairs, through functions whose every score is known by hand."""

import pickle

import numpy as np
import pytest
from scipy.special import expit

import sentjax
from sentjax import analysis, render
from sentjax.analysis.mistakes import as_mistakes, mistaken_rows
from sentjax.datasets import Examples
from sentjax.render import terminal
from sentjax.text import Pair

CUES = {"joy": "glad", "anger": "cross"}


def emotions(texts):
    return expit(np.array([[4.0 * text.count("glad") - 1, 3.0 * text.count("cross") - 1] for text in texts]))


def stars(texts):
    return [3 + 2 * text.count("great") - 1.5 * text.count("dull") for text in texts]


def overlap(pairs):
    return expit(np.array([2.0 * len(set(first.split()) & set(second.split())) - 1 for first, second in pairs]))


SEVERAL = sentjax.wrap(emotions, list(CUES), task="multilabel")
NUMBER = sentjax.wrap(stars, ["stars"], task="regression")
PAIRED = sentjax.wrap(overlap, ["apart", "alike"])


def test_each_of_several_labels_is_explained_by_its_own_log_odds():
    both, none = SEVERAL.explain(["glad but cross", "so so"])
    assert (both.labels, both.target, none.labels) == (["joy", "anger"], "joy", [])
    assert both.scores == pytest.approx([4, 0, 0]) and both.to_dict()["labels"] == ["joy", "anger"]
    assert SEVERAL.explain("glad but cross", target="anger")[0].scores == pytest.approx([0, 0, 3])
    shown = terminal.show(both, colour=False)
    assert "joy (p = 0.953), anger (p = 0.881)" in shown and "opposes joy" in shown and "supports anger" not in shown


def test_a_counterfactual_takes_a_label_away_and_a_number_has_none():
    found, none = SEVERAL.counterfactual(["glad but cross", "so so"])
    assert (found.tokens, found.new_label, found.new_probability) == (["glad"], "not joy", pytest.approx(expit(1)))
    assert none.new_label is None and "no label" in none.note
    with pytest.raises(sentjax.UserError, match="no counterfactuals"):
        NUMBER.counterfactual("great")


def test_a_certain_label_keeps_finite_scores_in_the_shape_that_scikit_learn_gives():
    def forest(texts):
        return [np.array([[cue not in text, cue in text] for text in texts], float) for cue in CUES.values()]

    (found,) = sentjax.wrap(forest, list(CUES), task="multilabel").explain("glad now")
    assert found.probabilities == [1, 0] and 0 < found.scores[0] < 20 and found.scores[1] == 0


def test_a_number_is_explained_in_its_own_unit():
    (found,) = NUMBER.explain("great but dull")
    assert (found.value, found.probability, found.scale, found.scores) == (3.5, None, "value", [2, 0, -1.5])
    assert found.to_dict()["value"] == 3.5 and "lowers stars: dull" in terminal.show(found, colour=False)
    assert sentjax.evaluate(NUMBER, ["great", "dull"], [4, 1.5])["mean_absolute_error"] == 0.5
    with pytest.raises(sentjax.UserError, match="scale"):
        NUMBER.explain("great", scale="probability")


def test_one_sigmoid_output_is_the_second_of_two_classes():
    one = sentjax.wrap(lambda texts: emotions(texts)[:, 0], ["calm", "glad"])
    np.testing.assert_allclose(one.predict(["glad"]), [[expit(-3), expit(3)]])
    with pytest.raises(sentjax.UserError, match='task="multilabel"'):
        sentjax.wrap(emotions, list(CUES)).predict("glad but cross")


def test_both_texts_of_a_pair_get_scores_and_no_phrase_crosses_between_them():
    pair = ("a dog runs", "the dog sleeps")
    (found,) = PAIRED.explain([pair])
    assert found.pair == pair and found.parts == [0, 0, 0, 1, 1, 1] == found.to_dict()["parts"]
    assert found.scores == pytest.approx([0, 2, 0, 0, 2, 0])
    assert found.tokens == [found.text[start:end] for start, end in found.spans] == " ".join(pair).split()
    assert PAIRED.explain([pair], unit="phrase", size=2)[0].tokens == ["a dog", "dog runs", "the dog", "dog sleeps"]
    assert PAIRED.explain([pair], unit="sentence")[0].tokens == list(pair)
    assert PAIRED.counterfactual([pair])[0].tokens == ["dog"]
    assert pickle.loads(pickle.dumps(Pair(*pair))).second == pair[1]
    assert [len(each.tokens) for each in PAIRED.explain([("", "dog"), ("", "")], unit="phrase")] == [1, 0]


def test_a_model_of_single_texts_refuses_a_pair(classifier, tmp_path):
    with pytest.raises(sentjax.UserError, match="one text at a time"):
        classifier.predict([("good", "bad")])
    with pytest.raises(sentjax.UserError, match="tuple of two strings"):
        sentjax.wrap(lambda texts: emotions([text.lower() for text in texts]), list(CUES)).predict([("a", "b")])
    with pytest.raises(sentjax.UserError, match="one text at a time"):
        sentjax.train([(f"a {n}", f"b {n}") for n in range(20)], ["x", "y"] * 10, workdir=tmp_path / "run")
    assert not (tmp_path / "run" / "run.json").exists()


CASES = {
    "labels": (SEVERAL, ["I am glad. He is cross.", "glad", "so so"], [["joy"], ["joy"], []], "He is cross."),
    "numbers": (NUMBER, ["It is great. It is dull.", "great", "dull"], [5, 5, 1.5], "It is dull."),
    "pairs": (
        PAIRED,
        [("Cats nap. A dog ran.", "my dog"), ("a", "a"), ("a", "b")],
        ["apart", "alike", "apart"],
        "A dog ran.",
    ),
}


@pytest.mark.parametrize(("model", "texts", "labels", "fix"), CASES.values(), ids=CASES)
def test_mistakes_pictures_and_the_report(model, texts, labels, fix, tmp_path):
    examples = Examples.of(texts, labels, model.class_names, columns={"shop": "aab"}, task=model.task.name)
    assert mistaken_rows(model, examples) == [0]
    (mistake,) = as_mistakes(model, examples, [0], model.explain(texts[:1]))
    assert mistake.fix == fix
    render.save(model.explain(texts), tmp_path / "cards.html", labels=examples.spelt(range(3)))
    assert (tmp_path / "cards.html").read_text("utf-8").count(">wrong: labelled") == model.task.discrete
    summary = analysis.report(model, examples, path=tmp_path / "report.html", by="shop")
    assert summary.right_share == pytest.approx(2 / 3) and list(summary.cases) == [0]
    drivers = {terms[0].text for terms in summary.words.values() if terms}
    assert drivers & {"glad", "great", "dog"}
