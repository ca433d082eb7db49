"""Every method against its definition, and the promises that they all share."""

import functools

import encoders
import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import sentjax
from sentjax import models
from sentjax.attribution import METHODS
from sentjax.attribution.gradients import STEPS
from sentjax.attribution.relevance import EPSILON
from sentjax.attribution.replacement import STAND_INS
from sentjax.attribution.stand_ins import StandIns
from sentjax.batching import Economy
from sentjax.tasks import Multiclass
from sentjax.text import Tokenizer, WordReader

pytestmark = pytest.mark.usefixtures("quick_compiles")

on_scale = Multiclass(()).outcome
OTHERS = [name for name in METHODS if name not in ("occlusion", "attention")]
READER = WordReader(Tokenizer(stop_words=("the",)), list("abcdefg"))
TEXT = "a b c d. e f g zebra a c"
SIZES = {"embed_dim": 4, "width": 5, "hidden": 3, "bits": 4, "kernel_sizes": (2, 3)}


def randomised(model):
    rng = np.random.default_rng(0)
    shapes = jax.eval_shape(lambda: models.initialize(model))
    variables = jax.tree.map(lambda leaf: np.float32(rng.normal(0, 0.6, leaf.shape)), shapes)
    if "batch_stats" in variables:
        variables["batch_stats"] = jax.tree.map(np.abs, variables["batch_stats"])
    if "fitted" in variables:
        variables["fitted"]["ngrams"]["weights"][0] = 0  # As in any fitted table: it is the row of no n-gram.
    return sentjax.assemble(model.apply, variables, READER, list("xyz"[: model.num_classes]))


@functools.cache
def network(name, classes=3):
    options = {key: size for key, size in SIZES.items() if key in models.default_options(name)}
    return randomised(models.build(name, vocab_size=READER.vocab_size, num_classes=classes, **options))


def scores(classifier, method, text=TEXT, **question):
    return np.array(classifier.explain(text, method=method, **question)[0].scores)


def outcome(classifier, target, scale="log_odds", hidden=()):
    reading = classifier.hide(classifier.read(TEXT), np.array(hidden, int))
    return on_scale(classifier.logits([reading])[0], classifier.class_names.index(target), scale)


class Shallow:
    """`cnn_shallow` on TEXT, in NumPy and float64."""

    def __init__(self, classifier):
        params = jax.tree.map(lambda leaf: np.asarray(leaf, float), classifier.variables["params"])
        self.x = params["Embed_0"]["embedding"][classifier.read(TEXT).ids]
        self.conv, self.hidden, self.head = (params[name] for name in ("Conv_0", "Dense_0", "Dense_1"))

    def taps(self, centre):
        return [(at, self.conv["kernel"][at - centre + 1]) for at in range(len(self.x)) if abs(at - centre) <= 1]

    def convolved(self, x):
        return np.array([sum(x[at] @ w for at, w in self.taps(i)) for i in range(len(x))]) + self.conv["bias"]

    def logits(self, x):
        hidden = self.convolved(x).clip(0).max(axis=0) @ self.hidden["kernel"] + self.hidden["bias"]
        return hidden.clip(0) @ self.head["kernel"] + self.head["bias"]


@pytest.mark.parametrize("scale", ["log_odds", "probability"])
def test_gradient_x_input_is_the_slope_as_a_word_shrinks(scale):
    plain = Shallow(classifier := network("cnn_shallow"))
    steps = 1e-6 * np.eye(len(plain.x))[:, :, None] * plain.x
    falls = [on_scale(plain.logits(plain.x), 1, scale) - on_scale(plain.logits(plain.x - s), 1, scale) for s in steps]
    found = scores(classifier, "gradient_x_input", target="y", scale=scale)
    np.testing.assert_allclose(found, np.array(falls) / 1e-6, rtol=1e-3, atol=1e-6)


def test_a_pair_of_words_shares_its_weight_evenly():
    classifier = network("binb", classes=2)

    def gain(*words):
        logits = classifier.logits([classifier.read(text) for text in (" ".join(words), "")]) @ [-1, 1]
        return logits[0] - logits[1]

    a, b, c = map(gain, "abc")
    ab, bc = gain("a", "b") - a - b, gain("b", "c") - b - c
    found = scores(classifier, "gradient_x_input", "a b c", target="y")
    np.testing.assert_allclose(found, [a + ab / 2, b + (ab + bc) / 2, c + bc / 2], atol=1e-5)


def test_integrated_gradients_add_up_to_the_change_from_the_hidden_text():
    classifier = randomised(
        Own(num_classes=3, tables=("ours", "ours"))
    )  # It is smooth, so the quadrature is all but exact.
    change = outcome(classifier, "z") - outcome(classifier, "z", hidden=range(10))
    assert scores(classifier, "integrated_gradients", target="z").sum() == pytest.approx(change, abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cnn", "cnn_bilstm"])
def test_integrated_gradients_agree_with_captum(name):
    import torch
    from captum.attr import LayerIntegratedGradients

    from sentjax.benchmark.peers import twin

    classifier = network(name)
    module, ids = twin(classifier.model, classifier.variables), torch.tensor(READER.read(TEXT).ids[None]).long()

    def log_odds(ids):
        logits = module(ids)
        return logits[:, 0] - logits[:, 1:].logsumexp(dim=1)

    expected = LayerIntegratedGradients(log_odds, module.embedding).attribute(ids, 0, n_steps=STEPS)[0].sum(dim=1)
    assert expected.abs().max() > 0.1
    np.testing.assert_allclose(scores(classifier, "integrated_gradients", target="x"), expected, atol=1e-5, rtol=1e-4)


def test_lrp_follows_the_epsilon_rule_layer_by_layer():
    plain = Shallow(classifier := network("cnn_shallow", classes=2))

    def share_out(terms, bias, relevance, epsilon=EPSILON):
        total = terms.sum(axis=0) + bias
        stabiliser = np.where(total < 0, -epsilon, epsilon)
        return (terms + (bias + stabiliser) / len(terms)) / (total + stabiliser) * relevance

    maps = plain.convolved(plain.x).clip(0)
    pooled = maps.max(axis=0)
    hidden = (pooled @ plain.hidden["kernel"] + plain.hidden["bias"]).clip(0)
    weights, bias = plain.head["kernel"] @ [-1, 1], plain.head["bias"] @ [-1, 1]
    relevance = share_out(hidden * weights, bias, hidden @ weights + bias, epsilon=0)
    relevance = share_out(pooled[:, None] * plain.hidden["kernel"], plain.hidden["bias"], relevance).sum(axis=1)
    expected = np.zeros(len(plain.x))
    assert pooled.all()  # Every filter has one winner.
    for feature, winner in enumerate(maps.argmax(axis=0)):
        places, terms = zip(*((at, plain.x[at] * w[:, feature]) for at, w in plain.taps(winner)))
        shares = share_out(np.ravel(terms), plain.conv["bias"][feature], relevance[feature])
        expected[list(places)] += shares.reshape(len(places), -1).sum(axis=1)
    np.testing.assert_allclose(scores(classifier, "lrp", target="y"), expected, atol=1e-5)


CONSERVING = ["cnn_shallow", "cnn_ngram"]
SLOWER = ["cnn_gru", "textcnn_bn", "dcnn", "cnn_bilstm_attention"]


@pytest.mark.parametrize("name", CONSERVING + [pytest.param(name, marks=pytest.mark.slow) for name in SLOWER])
def test_lrp_conserves_relevance(name):
    classifier = network(name)
    for target in classifier.class_names:
        assert scores(classifier, "lrp", target=target).sum() == pytest.approx(outcome(classifier, target), abs=1e-4)


def test_lrp_shares_out_the_probability_beyond_a_half():
    classifier = network("cnn_shallow")
    total = scores(classifier, "lrp", target="y", scale="probability").sum()
    assert total == pytest.approx(outcome(classifier, "y", "probability") - 0.5, abs=1e-5)


def test_tds_is_the_transposed_convolution_of_the_feature_map():
    plain = Shallow(classifier := network("cnn_shallow"))
    projected = np.zeros_like(plain.x)
    for centre, features in enumerate(plain.convolved(plain.x).clip(0)):
        for at, w in plain.taps(centre):
            projected[at] += w @ features
    np.testing.assert_allclose(scores(classifier, "tds"), projected.clip(0).sum(axis=1), atol=1e-5)


def test_iterative_occlusion_equals_occlusion_when_words_do_not_interact():
    classifier = network("nb", classes=2)
    np.testing.assert_allclose(scores(classifier, "iterative"), scores(classifier, "occlusion"), atol=1e-5)


def test_iterative_occlusion_finds_words_that_cover_for_each_other():
    def either(texts):
        return [[0.1, 0.9] if {"great", "superb"} & set(text.split()) else [0.6, 0.4] for text in texts]

    classifier, text = sentjax.wrap(either, ["no", "yes"]), "a film so great that the cast is superb in it"
    assert not scores(classifier, "occlusion", text).any()
    found = scores(classifier, "iterative", text)
    assert np.flatnonzero(found).tolist() == [3, 8] and (found >= 0).all()


def by_loop(classifier, readings, target=1):
    return on_scale(classifier.logits(readings), target, "log_odds")


def test_a_word_of_several_ids_among_single_ones_is_hidden_whole():
    classifier, text = network("cnn_shallow"), "a b 3.50 c d e f g a b c"
    reading = classifier.read(text)
    assert np.diff(reading.slots)[2] == 2
    outcomes = by_loop(classifier, [reading, *(classifier.hide(reading, [word]) for word in range(11))])
    np.testing.assert_allclose(scores(classifier, "occlusion", text, target="y"), outcomes[0] - outcomes[1:], atol=1e-5)


@pytest.mark.parametrize("swaps_ids", [True, False])
def test_replacement_is_the_mean_fall_over_the_texts_with_each_stand_in(monkeypatch, swaps_ids):
    monkeypatch.setattr(READER, "swaps_ids", swaps_ids)
    classifier, words = network("cnn_shallow"), ["a", "zebra", "c", "3.50", "g"]
    reading, stand_ins = classifier.read(" ".join(words)), StandIns(classifier.whole_words)
    expected = []
    for at, word in enumerate(words):
        others = [stand_ins.words[id_] for id_ in stand_ins.of(reading, at, STAND_INS)]
        assert word not in others
        texts = [" ".join([*words[:at], other, *words[at + 1 :]]) for other in [word, *others]]
        outcomes = by_loop(classifier, [classifier.read(text) for text in texts])
        expected.append(outcomes[0] - outcomes[1:].mean())
    np.testing.assert_allclose(scores(classifier, "replacement", reading.text, target="y"), expected, atol=1e-5)


def test_stand_ins_are_as_common_as_their_word_and_of_its_script():
    reader = WordReader(Tokenizer(), ["a", "好", "b", "c", "坏", "7", "d", "e", "f"])
    stand_ins, reading = StandIns(reader.whole_words()), reader.read("a d zebra 好")
    found = ["".join(stand_ins.words[id_] for id_ in stand_ins.of(reading, word, 2)) for word in range(4)]
    assert found == ["bc", "ce", "de", "坏坏"]


def test_an_interaction_is_how_far_a_score_moves_when_the_other_word_is_hidden():
    classifier, text = network("cnn_shallow"), "a b, the 3.50 c d e f g a b c"
    (explanation,), reading = classifier.explain(text, method="interaction", target="y", reach=2), classifier.read(text)
    assert [(each.first, each.second) for each in explanation.interactions[:4]] == [(0, 1), (0, 3), (1, 3), (1, 4)]
    np.testing.assert_allclose(explanation.scores, scores(classifier, "occlusion", text, target="y"), atol=1e-6)
    for each in explanation.interactions:
        sets = [[], [each.first], [each.second], [each.first, each.second]]
        whole, first, second, both = by_loop(classifier, [classifier.hide(reading, words) for words in sets])
        assert each.score == pytest.approx((whole - second) - (first - both), abs=1e-5)
    assert max(abs(each.score) for each in explanation.interactions) > 0.01


@pytest.mark.parametrize("question", [{"unit": "sentence"}, {"spans": [[(0, 3)]]}])
def test_interactions_are_only_of_words(question):
    with pytest.raises(sentjax.UserError, match="pairs single words"):
        network("cnn_shallow").explain(TEXT, method="interaction", **question)


def test_random_scores_follow_the_seed_and_the_text():
    first = scores(classifier := network("nb"), "random")
    assert np.array_equal(first, scores(classifier, "random"))
    assert not np.allclose(first, scores(classifier, "random", seed=1))
    assert not np.allclose(first, scores(classifier, "random", TEXT.replace("b", "g")))
    with pytest.raises(sentjax.UserError, match="seed"):
        classifier.explain(TEXT, method="random", seed=-1)


@pytest.mark.parametrize("method", OTHERS)
def test_a_batch_equals_its_texts_one_by_one(method):
    classifier, texts = network("cnn_shallow"), [TEXT, "", "b", "zebra", "the", "g the a", "?!"]
    together = classifier.explain(texts, method=method)
    assert together == [classifier.explain(text, method=method)[0] for text in texts]
    assert [len(one.scores) for one in together] == [10, 0, 1, 0, 0, 3, 0]
    assert all(np.isfinite(one.scores).all() for one in together)
    assert together[5].scores[1] == 0 and together[5].status[1] == "dropped"


@pytest.mark.parametrize("method", ["gradient_x_input", "integrated_gradients", "lrp", "tds"])
def test_padding_does_not_matter(method, monkeypatch):
    classifier, text = network("cnn_shallow"), "a b c d e f g"
    padded, ids = scores(classifier, method, text), READER.read(text).ids
    monkeypatch.setattr(classifier.backend, "economy", Economy(least=len(ids)))
    assert classifier.opened(READER.read(text)).inputs["ids"].shape == (1, len(ids))
    np.testing.assert_allclose(scores(classifier, method, text), padded, atol=1e-5)


@pytest.mark.parametrize("method", [name for name in OTHERS if name != "interaction"])
def test_a_group_gets_the_sum_of_its_words(method):
    words = scores(classifier := network("cnn_shallow"), method)
    np.testing.assert_allclose(scores(classifier, method, unit="sentence"), [words[:4].sum(), words[4:].sum()])
    np.testing.assert_allclose(scores(classifier, method, unit="phrase", size=2), words[:-1] + words[1:], atol=1e-12)
    np.testing.assert_allclose(scores(classifier, method, spans=[[(2, 5)]]), [words[1:3].sum()])


@pytest.mark.parametrize(
    ("method", "scale", "mask"),
    [
        ("integrated_gradients", "log_odds", "zero"),
        ("lrp", "log_odds", "none"),
        ("tds", "activation", "none"),
        ("replacement", "log_odds", "none"),
        ("interaction", "log_odds", "zero"),
    ],
)
def test_an_explanation_names_its_true_scale_and_mask(method, scale, mask):
    (explanation,) = network("cnn_shallow").explain(TEXT, method=method)
    assert (explanation.method, explanation.scale, explanation.mask) == (method, scale, mask)


class Own(nn.Module):
    vocab_size: int = READER.vocab_size
    num_classes: int = 2
    activation: object = jnp.sin
    tables: tuple = ("ours",)

    @nn.compact
    def __call__(self, ids, lengths, train=False):
        size = self.vocab_size, 3
        x = sum(models.Embed(*size)(ids, lengths) if own == "ours" else nn.Embed(*size)(ids) for own in self.tables)
        return nn.Dense(self.num_classes)(models.mean_over(self.activation(x), lengths))


@pytest.mark.parametrize(
    ("build", "method", "reason"),
    [
        (lambda: randomised(Own(tables=("flax",))), "gradient_x_input", "has no word embeddings"),
        (lambda: randomised(Own(tables=("ours", "flax"))), "integrated_gradients", "by another way"),
        (lambda: network("rnn"), "tds", "has no convolution"),
        (lambda: network("rnn"), "attention", "defines no `attention_weights`"),
        (lambda: randomised(Own()), "lrp", "uses the operation sin"),
        (lambda: randomised(Own(activation=nn.sigmoid)), "lrp", "only through gates"),
        (lambda: sentjax.wrap(lambda texts: [[0.4, 0.6]] * len(texts), ["x", "y"]), "lrp", "is not a Flax model"),
        (lambda: sentjax.wrap(lambda texts: [[0.4, 0.6]] * len(texts), ["x", "y"]), "replacement", "has no vocabulary"),
    ],
)
def test_a_method_that_does_not_apply_says_why(build, method, reason):
    with pytest.raises(sentjax.UserError, match=f"{method} does not apply .*{reason}.*; use occlusion"):
        build().explain(TEXT, method=method)


@pytest.mark.slow
def test_a_transformer_is_explained_from_its_own_mask_token(tmp_path):
    classifier = sentjax.load(encoders.save(tmp_path, "roberta"))
    words = len(classifier.read(TEXT).spans)
    change = outcome(classifier, "NEUTRAL") - outcome(classifier, "NEUTRAL", hidden=range(words))
    assert abs(change) > 1e-3
    assert scores(classifier, "integrated_gradients", target="NEUTRAL").sum() == pytest.approx(change, rel=0.02)
    total = scores(classifier, "lrp", target="NEUTRAL").sum()
    assert total == pytest.approx(outcome(classifier, "NEUTRAL"), abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("method", ["replacement", "interaction"])
def test_a_transformer_gives_the_same_by_the_engine_and_by_running_again(tmp_path, method):
    folder, text = encoders.save(tmp_path, "bert"), "the film, was unbelievably great"
    again, fast = (sentjax.load(folder, engine=engine).explain(text, method=method)[0] for engine in ("auto", "vmap"))
    assert np.any(again.scores)
    np.testing.assert_allclose(again.scores, fast.scores, atol=1e-4)
    pairs = [[each.score for each in found.interactions or ()] for found in (again, fast)]
    np.testing.assert_allclose(*pairs, atol=1e-4)
