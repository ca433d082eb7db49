import jax
import numpy as np
import pytest
from scipy.special import softmax

from sentjax import models
from sentjax.classifiers import Classifier, Predictor
from sentjax.models.sentences import Groups
from sentjax.render import terminal
from sentjax.tasks import Multiclass
from sentjax.text import Tokenizer, WordReader

pytestmark = pytest.mark.usefixtures("quick_compiles")

ENDS = np.zeros((1, 20), np.int32)
ENDS[0, [5, 8, 10, 19]] = 1  # The end at 8 shares a block with that at 10, and the last is in the padding.
LENGTHS = np.array([17])
SENTENCES = [slice(0, 6), slice(6, 11), slice(11, 17)]


def test_sentences_follow_the_readers_ends():
    groups = Groups.of_sentences(ENDS, LENGTHS)
    assert groups.number[0].tolist() == [0] * 6 + [1] * 5 + [2] * 6 + [groups.size] * 3
    assert groups.places[0, :17].tolist() == [*range(6), *range(5), *range(6)]
    assert groups.counts.tolist() == [3]


def test_attention_in_blocks_equals_a_loop_over_each_sentence():
    query, key, value = np.random.default_rng(0).normal(size=(3, 1, 20, 2, 4))
    found = jax.jit(lambda: Groups.of_sentences(ENDS, LENGTHS).attend(query, key, value, reach=3))()
    for sentence in SENTENCES:
        for at in range(sentence.start, sentence.stop):
            seen = slice(max(sentence.start, at - 3), min(sentence.stop, at + 4))
            weights = softmax(np.einsum("hd,khd->kh", query[0, at], key[0, seen]) / 2, axis=0)
            np.testing.assert_allclose(found[0, at], np.einsum("kh,khd->hd", weights, value[0, seen]), atol=1e-5)


@pytest.mark.parametrize("name", ["han", "hcan"])
def test_a_words_share_of_its_sentences_attention_depends_on_that_sentence_alone(name):
    model = models.create(name, vocab_size=30, num_classes=2, embed_dim=8)
    rng = np.random.default_rng(0)
    variables = jax.tree.map(lambda leaf: np.float32(rng.normal(0, 0.5, leaf.shape)), jax.eval_shape(model.init))
    ids = rng.integers(2, 30, (2, 20))
    ids[1, SENTENCES[1]] = ids[0, SENTENCES[1]]
    inputs = {"ids": ids, "lengths": LENGTHS.repeat(2), "sentence_ends": ENDS.repeat(2, axis=0)}
    weights = np.asarray(jax.jit(model.abilities.attention_weights)(variables, inputs))
    np.testing.assert_allclose(weights[:, :17].sum(axis=1), 1, rtol=1e-5)
    assert not weights[:, 17:].any()
    same, other = (weights[:, at] / weights[:, at].sum(axis=1, keepdims=True) for at in SENTENCES[1:])
    np.testing.assert_allclose(same[0], same[1], atol=1e-6)
    assert np.abs(other[0] - other[1]).max() > 1e-3


def test_the_method_gives_each_word_the_models_own_attention():
    reader = WordReader(Tokenizer(), list("abcdefg"))
    model = models.create("han", vocab_size=reader.vocab_size, num_classes=2, embed_dim=4, hidden=4)
    variables = jax.tree.map(lambda leaf: 5 * leaf, model.init())
    classifier = Classifier(reader, Predictor(model, variables), Multiclass(("x", "y")))
    (explanation,) = classifier.explain("a b c d. e f g a b", method="attention")
    inputs = {"ids": np.array([[2, 3, 4, 5, 6, 7, 8, 2, 3]]), "lengths": np.array([9])}
    expected = model.abilities.attention_weights(variables, inputs | {"sentence_ends": np.eye(9, dtype=int)[[3]]})
    assert explanation.scale == "attention"
    np.testing.assert_allclose(explanation.scores, expected[0], atol=1e-5)
    assert "supports" not in terminal.show(explanation, False)
