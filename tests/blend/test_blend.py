import pickle
import shutil

import encoders
import jax
import numpy as np
import pytest
import samples
from scipy import sparse
from sklearn.linear_model import Ridge

import sentjax
from sentjax.blend.calibration import calibrate
from sentjax.blend.features import Counted
from sentjax.blend.ngrams import LONGEST_TERM, find_terms
from sentjax.blend.ridge import Features
from sentjax.blend.selection import deal
from sentjax.classifiers import Predictor
from sentjax.training import blending, embeddings

pytestmark = pytest.mark.usefixtures("quick_compiles")
both = pytest.mark.parametrize("kind", ["with", "without"])
GOOD, BAD = samples.CUES["positive"][0], samples.CUES["negative"][0]
TEXT = f"the {GOOD}ly film, {BAD} plot!"
LONG = " ".join(samples.corpus(5)[0])


def test_terms_keep_their_places():
    text = f"Didn't 好吃<br /> :) {'a' * 20} https://x.y"
    terms = find_terms(text)
    assert terms.spellings == ["didn't", "好", "吃", ":)", "a" * LONGEST_TERM, "aaaa"]
    assert [text[start:end].lower() for start, end in terms.spans] == terms.spellings


@both
def test_it_learns_from_every_row_and_reports_out_of_fold(blends, kind):
    result = blends[kind].run.result()
    metrics = result["validation"]
    assert result["counts"]["train"] == metrics["examples"] == 120 and result["test"] is None
    assert metrics["folds"] == 5 and metrics["majority_accuracy"] < metrics["accuracy_interval"][0]
    assert result["doubts"] == []
    assert sentjax.evaluate(blends[kind], [f"so {GOOD}", f"so {BAD}"], ["positive", "negative"])["accuracy"] == 1


@both
def test_a_hidden_word_leaves_no_trace(blends, kind):
    """Two texts that differ in one word, of one piece each, are the same once it is hidden."""
    classifier = blends[kind]
    readings = [classifier.read(f"the {word} film") for word in (GOOD, BAD)]
    whole = classifier.logits(readings)
    hidden = classifier.logits([classifier.hide(reading, [1]) for reading in readings])
    assert np.abs(whole[0] - whole[1]).max() > 0.5
    np.testing.assert_allclose(hidden[0], hidden[1], atol=1e-5)


@both
def test_scores_are_those_of_a_loop(blends, kind):
    classifier = blends[kind]
    (explanation,) = classifier.explain(TEXT, target="positive")
    reading = classifier.read(TEXT)
    logits = classifier.logits([reading, *(classifier.hide(reading, [word]) for word in range(len(reading.spans)))])
    odds = logits[:, 1] - logits[:, 0]
    np.testing.assert_allclose(explanation.scores, odds[0] - odds[1:], atol=1e-4)


def test_the_engines_serve_it(blends):
    plans = {}
    for kind, classifier in blends.items():
        inputs = {"ids": np.full((1, 24), 7), "lengths": [24], "ngrams": np.zeros((1, 24, 48), np.int32)}
        plan = classifier.occluder.plan_estimate if kind == "with" else classifier.occluder.plan
        plans[kind] = plan(classifier.variables, **inputs)
    assert not plans["with"].exact
    assert plans["without"].exact and plans["without"].passes < 6


@pytest.mark.parametrize("kind", [pytest.param("with", marks=pytest.mark.slow), "without"])
def test_integrated_gradients_add_up(blends, kind):
    jax.config.update("jax_disable_most_optimizations", False)  # XLA's unoptimised code gives NaN for this gradient.
    classifier = blends[kind]
    (explanation,) = classifier.explain(LONG, method="integrated_gradients", target="positive", punctuation=True)
    reading = classifier.read(LONG, punctuation=True)
    logits = classifier.logits([reading, classifier.hide(reading, np.arange(len(reading.spans)))])
    odds = logits[:, 1] - logits[:, 0]
    assert sum(explanation.scores) == pytest.approx(odds[0] - odds[1], abs=0.1)


def test_the_model_computes_what_was_fitted_across_windows(blends):
    classifier, texts = blends["with"], [LONG, TEXT, "", "?"]
    fitted, module = classifier.variables["fitted"], classifier.model
    counted = Counted.of(classifier.reader, texts, None)
    assert len(counted.ids[0]) > encoders.WINDOW + 2
    scale = np.sqrt(fitted["squares"])
    encoder = sentjax.models.LinenModel(module.sentence_encoder(parent=None))
    vectors = Predictor(encoder, {"params": classifier.variables["params"]["frozen"]}).logits({"ids": counted.ids})
    from_ngrams = counted.features(np.arange(4), scale) @ (fitted["weights"] / np.maximum(scale, 1e-9)[:, None])
    expected = from_ngrams + vectors @ fitted["kernel"] + fitted["bias"]
    readings = [classifier.read(text) for text in texts]
    np.testing.assert_allclose(classifier.logits(readings), expected, atol=1e-3)
    whole = classifier.opened(readings[0])
    np.testing.assert_allclose(whole.model.apply(whole.variables, **whole.inputs)[0], expected[0], atol=1e-3)


def test_a_run_stands_alone_in_16_bits_and_encodes_no_text_twice(tmp_path, blends, tiny_encoder, monkeypatch):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    texts, labels = samples.corpus(120)
    with monkeypatch.context() as patch:
        patch.setattr(embeddings.Predictor, "logits", None)
        sentjax.train(texts[:60], labels[:60], workdir=tmp_path / "run", encoder=str(folder))
    shutil.rmtree(folder)
    classifier = sentjax.load(tmp_path / "run")
    assert classifier.variables["params"]["frozen"]["embedding"].dtype.itemsize == 2
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(classifier)).predict(TEXT), classifier.predict(TEXT))


def test_auto_does_without_an_encoder_that_is_missing_or_does_not_pay(tmp_path, monkeypatch, caplog, tiny_encoder):
    data = samples.corpus(40)
    monkeypatch.setenv("SENTJAX_ENCODER", str(tmp_path / "absent"))
    assert not sentjax.train(*data, workdir=tmp_path / "offline").model.encoder
    assert "n-grams alone" in caplog.text and "cannot be had" in caplog.text
    with pytest.raises(sentjax.UserError, match="has no config"):
        sentjax.train(*data, workdir=tmp_path / "named", encoder=str(tmp_path / "absent"))
    monkeypatch.setenv("SENTJAX_ENCODER", tiny_encoder)
    monkeypatch.setattr(blending, "_MOST_TEXT", 100)
    assert not sentjax.train(*data, workdir=tmp_path / "large").model.encoder
    assert "long to encode" in caplog.text


@pytest.mark.parametrize(
    "changes, model",
    [
        ({}, "blend"),
        ({"model": "blend", "test_share": 0.2, "balance": 1.0, "seed": 3}, "blend"),
        ({"epochs": 3}, "cnn_ngram"),
        ({"options.width": 8}, "cnn_ngram"),
        ({"data": "sst"}, "cnn_ngram"),
        ({"model": "nb"}, "nb"),
    ],
)
def test_which_default(tmp_path, caplog, changes, model):
    assert sentjax.configs.for_training(None, {"data": "a.csv"} | changes, tmp_path).model == model
    assert ("only a network reads" in caplog.text) == any(name in changes for name in ("epochs", "options.width"))


def test_the_command_holds_rows_out_on_request_and_a_folder_keeps_its_recipe(cli, tmp_path, reviews_csv):
    arguments = ["train", f"--data={reviews_csv}", f"--workdir={tmp_path / 'all'}"]
    status, out, _ = cli(*arguments)
    assert status == 0 and "by 5-fold cross-validation" in out and "Always answering" in out
    status, _, err = cli(*arguments, "--epochs=2")
    assert status == 2 and "epochs has no effect" in err
    status, out, _ = cli(*arguments[:2], f"--workdir={tmp_path / 'held'}", "--config.test_share=0.25")
    assert status == 0 and "on the test set\n100 texts" in out


def test_twins_share_a_fold_and_classes_are_spread():
    groups = np.arange(200) // 2
    labels = (groups < 10).astype(int)
    folds = deal(groups, labels, 5, seed=0)
    assert (folds[::2] == folds[1::2]).all()
    assert np.bincount(folds[labels == 1]).tolist() == [4] * 5 and np.bincount(folds).tolist() == [40] * 5


@pytest.mark.parametrize("outputs", [2, 20])
def test_both_solvers_match_scikit_learn(outputs):
    rng = np.random.default_rng(0)
    features = Features(sparse.random_array((60, 90), density=0.1, random_state=rng).tocsr(), rng.normal(size=(60, 4)))
    targets, weights = rng.normal(size=(60, outputs)), rng.uniform(0.5, 2, 60)
    joined = np.hstack([features.sparse_NF.toarray(), features.dense_ND, np.ones((60, 1))])
    mean = np.average(targets, axis=0, weights=weights)
    expected = Ridge(fit_intercept=False).fit(joined, targets - mean, weights).predict(joined) + mean
    np.testing.assert_allclose(features.outputs(features.fit(targets, 1 / weights)), expected, atol=0.02)


def test_calibration_finds_the_true_slope():
    rng = np.random.default_rng(0)
    outputs = rng.normal(size=(4000, 3))
    labels = (1.5 * outputs + rng.gumbel(size=outputs.shape)).argmax(axis=1)
    assert calibrate(outputs, labels, np.ones(4000)).slope == pytest.approx(1.5, abs=0.1)


def test_random_labels_rare_classes_and_few_rows_are_doubted(tmp_path, caplog):
    texts, _ = samples.corpus(200)
    labels = [*np.random.default_rng(0).choice(["a", "b"], 197), "c", "c", "c"]
    doubts = " ".join(sentjax.train(texts, labels, workdir=tmp_path / "random").run.result()["doubts"])
    assert "no better than guessing" in doubts and "never predicted 'c'" in doubts and "to judge 'c'" in doubts
    sentjax.train(*samples.corpus(12), workdir=tmp_path / "few")
    assert "12 held-out rows are too few" in caplog.text


@pytest.mark.parametrize("model, table", [("blend", "weights"), ("binb", "ngrams")])
def test_many_classes_get_a_table_of_bounded_size(tmp_path, model, table):
    texts = [f"about topic{number} {word}" for number in range(100) for word in ("now", "again", "too", "then")]
    classifier = sentjax.train(texts, np.repeat(np.arange(100), 4), workdir=tmp_path, model=model)
    assert max(leaf.size for leaf in jax.tree.leaves(classifier.variables["fitted"][table])) <= 2**24
    assert next(classifier.predictions("topic42")).label == "42"
