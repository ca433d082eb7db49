import dataclasses

import jax
import numpy as np
import pytest
import samples

import sentjax
from sentjax.attribution.subject import Job
from sentjax.batching import Economy
from sentjax.classifiers import Backend
from sentjax.errors import UserError
from sentjax.text import MAX_CHARACTERS, WordReader

TEXT = "The plot was Wonderful,<br />and I didn't mind the zebra. This ending is moving!"


def test_scores_equal_a_ten_line_loop(classifier):
    (explanation,) = classifier.explain([TEXT])
    ids = classifier.read(TEXT).ids
    deltas = samples.loop_deltas(jax.jit(classifier.model.apply), classifier.variables, ids, len(ids))
    np.testing.assert_allclose(explanation.scores, deltas[:, 1] - deltas[:, 0], atol=2e-4)
    assert explanation.label == explanation.target == "positive"
    assert explanation.tokens == [TEXT[start:end] for start, end in explanation.spans]
    assert dict(zip(explanation.tokens, explanation.status))["zebra"] == "unknown"
    assert "didn't" in explanation.tokens and "br" not in explanation.tokens


def test_a_confident_prediction_still_has_scores(classifier):
    (odds,), (probability,) = (classifier.explain("great great great", scale=s) for s in ("log_odds", "probability"))
    assert odds.probability > 0.999 and max(map(abs, probability.scores)) < 1e-3 < max(odds.scores)


def test_the_other_target_flips_the_sign(classifier):
    (own,), (other,) = classifier.explain(TEXT), classifier.explain(TEXT, target="negative")
    assert (other.label, other.target) == ("positive", "negative")
    np.testing.assert_allclose(other.scores, np.negative(own.scores), atol=1e-9)
    with pytest.raises(UserError, match="choose from negative, positive"):
        classifier.explain(TEXT, target="happy")


def test_a_batch_equals_its_texts_one_by_one_across_chunks(classifier, monkeypatch):
    monkeypatch.setattr(classifier.backend, "economy", Economy(texts=35))
    texts = [*samples.corpus(110, seed=1)[0], TEXT * 3, ""]
    together = classifier.explain(iter(texts))
    assert [explanation.text for explanation in together] == texts
    with pytest.warns(UserWarning, match="knows no word of 1 of these 112 texts") as warned:
        predicted = classifier.predict(texts)
    assert len(warned) == 1
    for explanation, probabilities in zip(together, predicted):
        (alone,) = classifier.explain(explanation.text)
        np.testing.assert_allclose(explanation.scores, alone.scores, atol=2e-4)
        np.testing.assert_allclose(probabilities, alone.probabilities, atol=1e-5)


def test_a_text_that_cannot_be_explained_gets_a_note(classifier):
    results = classifier.explain(["", "?!", "zebra okapi", "x" * (MAX_CHARACTERS + 1), "dull"])
    for result, cause in zip(results, ["no words", "no words", "knows none", "limit"]):
        assert cause in result.note and result.scores == result.tokens == []
    assert (results[-1].note, results[-1].label, len(results[-1].scores)) == (None, "negative", 1)
    assert classifier.explain([]) == [] and classifier.predict([]).shape == (0, 2)
    with pytest.raises(UserError, match="Text 1 is nan"):
        classifier.predict(["fine", float("nan")])


def test_quadratic_work_is_refused_at_once_and_linear_work_is_not(classifier):
    plain = sentjax.assemble(
        classifier.model.apply, classifier.variables, classifier.reader, classifier.class_names, engine="vmap"
    )
    text = "the film is dull " * 3000
    (refused,), (explained,) = plain.explain(text), classifier.explain(text)
    assert (refused.label, refused.scores) == ("negative", []) and "--unit=sentence" in refused.note
    assert len(explained.scores) == 12_000


def test_a_recurrent_model_is_held_to_the_limit_on_work(classifier):
    module = sentjax.models.build("lstm", vocab_size=classifier.reader.vocab_size, num_classes=2, hidden=8)
    shapes = jax.eval_shape(lambda: sentjax.models.initialize(module))
    lstm = sentjax.assemble(module.apply, jax.tree.map(jax.numpy.zeros_like, shapes), classifier.reader, ["no", "yes"])
    assert "--exact=0" in lstm.explain("the film is dull " * 3375)[0].note


def test_an_unknown_engine_is_refused(run_dir):
    with pytest.raises(UserError, match="Unknown engine 'bogus'"):
        sentjax.load(run_dir, engine="bogus")


def test_a_long_text_is_read_to_its_end(classifier):
    (explanation,) = classifier.explain("the film " * 1020 + "wonderful", target="positive")
    assert len(explanation.scores) == 2041 and np.argmax(explanation.scores) == 2040


@pytest.mark.parametrize(
    ("question", "tokens"),
    [
        ({"unit": "sentence"}, ["The plot was Wonderful", "and I didn't mind the zebra", "This ending is moving"]),
        ({"unit": "phrase", "size": 8, "stride": 6}, [TEXT[:46], TEXT[35:-1]]),
        ({"spans": [[(4, 12), (73, 76)]]}, ["plot was", "moving"]),
    ],
)
def test_groups_equal_hiding_their_words_by_hand(classifier, question, tokens):
    (explanation,), reading = classifier.explain(TEXT, **question), classifier.read(TEXT)
    assert explanation.tokens == tokens
    hidden = [np.flatnonzero((reading.spans[:, 0] >= a) & (reading.spans[:, 1] <= b)) for a, b in explanation.spans]
    odds = np.diff(classifier.logits([reading, *(classifier.hide(reading, words) for words in hidden)]))[:, 0]
    np.testing.assert_allclose(explanation.scores, odds[0] - odds[1:], atol=2e-4)


def test_a_stop_word_is_shown_as_dropped(classifier):
    tokenizer = dataclasses.replace(classifier.reader.tokenizer, stop_words=("the",))
    reader = WordReader(tokenizer, classifier.reader.vocabulary)
    (explanation,) = sentjax.assemble(classifier.model.apply, classifier.variables, reader, ["n", "p"]).explain(
        "The dull film, the"
    )
    assert explanation.status == ["dropped", "known", "known", "dropped"]
    np.testing.assert_allclose(explanation.scores, [0, *classifier.explain("dull film")[0].scores, 0], atol=1e-6)


def test_a_raw_post_is_highlighted_on_the_right_characters(chinese_run_dir):
    classifier, post = sentjax.load(chinese_run_dir), "@朋友: 今天😀 iPhone http://t.cn/abc 真的，难过！"
    (explanation,), reading = classifier.explain(post), classifier.read(post)
    start, end = explanation.spans[np.argmax(explanation.scores)]
    assert (explanation.label, post[start:end]) == ("sad", "难过")
    jobs = [Job(reading, np.array([[word, word + 2] for word in range(len(reading.spans) - 1)]))]
    (fast,), (defined,) = classifier.occlude(jobs), Backend.occlude(classifier.backend, classifier.reader, jobs)
    np.testing.assert_allclose(fast.hidden, defined.hidden, atol=2e-4)
