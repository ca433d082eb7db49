import jax
import jax.numpy as jnp
import numpy as np
import pytest
from sklearn.naive_bayes import MultinomialNB

from sentjax import models
from sentjax.errors import UserError
from sentjax.models import rnn
from sentjax.models.convolutional import k_max_pool
from sentjax.models.layers import MaskedBatchNorm
from sentjax.models.ngrams import ngram_rows
from sentjax.models.recursive import merges

pytestmark = pytest.mark.usefixtures("quick_compiles")


@pytest.mark.parametrize(
    ("name", "reverse", "restarts"), [("lstm", False, False), ("gru", True, False), ("lstm", True, True)]
)
def test_the_deferred_recurrent_gradient_equals_autodiff(name, reverse, restarts):
    rng, cell = np.random.default_rng(0), rnn.CELLS[name]
    kernel, inputs = rng.normal(size=(4, 4 * cell.gates)), rng.normal(size=(6, 3, 4 * cell.gates))
    valid = (np.arange(6)[:, None] < np.array([0, 4, 6]))[:, :, None]
    marks = rnn.Marks(valid, valid & (rng.random(valid.shape) < 0.4) if restarts else None)

    def gradients(unroll):
        return jax.jit(jax.grad(lambda *xs: sum(jnp.sin(y).sum() for y in unroll(cell, reverse, *xs, marks)), (0, 1)))(
            kernel, inputs
        )

    for ours, plain in zip(gradients(rnn._unroll), gradients(lambda *xs: rnn._scan(*xs)[0])):
        np.testing.assert_allclose(ours, plain, atol=1e-5)


def test_the_input_projections_gradient_equals_autodiff():
    x, kernel = np.random.default_rng(0).normal(size=(2, 3, 4)), np.random.default_rng(1).normal(size=(4, 5))
    ours, plain = (
        jax.jit(jax.grad(lambda *xs, f=f: jnp.sin(f(*xs)).sum(), (0, 1))) for f in (rnn._project, jnp.matmul)
    )
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-5), ours(x, kernel), plain(x, kernel))


def test_batch_statistics_leave_out_padding():
    x, lengths, layer = np.float32([[[1], [3], [99]], [[5], [99], [99]]]), np.array([2, 1]), MaskedBatchNorm(momentum=0)
    variables = layer.init(jax.random.key(0), x, lengths, False)
    updated = layer.apply(variables, x, lengths, True, mutable="batch_stats")[1]
    np.testing.assert_allclose(updated["batch_stats"]["moments"].ravel(), [3, 8 / 3], rtol=1e-6)


def test_k_max_pooling_keeps_the_order_and_each_texts_own_k():
    x = np.float32([[3, 9, 1, 7, 99], [5, 2, 8, 99, 99]])[:, :, None]
    assert k_max_pool(x, np.array([4, 3]), np.array([3, 2]), 3)[:, :, 0].tolist() == [[3, 9, 7], [5, 8, 0]]


@pytest.mark.parametrize(
    ("tree", "expected"), [([0, 3, 2, 1, 0], [(2, 3), (1, 2), (0, 1)]), ([0] * 5, [(0, 1), (2, 3), (0, 2)])]
)
def test_merges_follow_the_parse_or_a_balanced_tree(tree, expected):
    found = merges(jnp.array(tree), 4)
    assert list(zip(found.left[found.is_real].tolist(), found.right[found.is_real].tolist())) == expected


def test_an_ngram_with_a_hidden_word_has_no_row():
    ids = np.int32([[5, 6, 0, 7, 5, 6]])
    rows = ngram_rows(ids, 3, 10, 20)
    assert (rows[1] != 0).tolist() == [[False, True, False, False, True, True]]
    assert rows[1][0, 1] == rows[1][0, 5] != rows[1][0, 4]
    np.testing.assert_array_equal(rows, ngram_rows(jnp.asarray(ids), 3, 10, 20))


def test_naive_bayes_equals_scikit_learns():
    rng = np.random.default_rng(0)
    texts, labels = rng.integers(1, 12, (60, 9), np.int32), np.arange(60) % 3
    counts = np.stack([np.bincount(text, minlength=12)[1:] for text in texts])
    model = models.build("nb", vocab_size=12, num_classes=3)
    variables = model.fit(list(texts), labels, np.ones(60))
    ours = jax.nn.softmax(model.apply(variables, texts, np.full(60, 9)))
    np.testing.assert_allclose(ours, MultinomialNB().fit(counts, labels).predict_proba(counts), atol=1e-5)
    np.testing.assert_allclose(variables["fitted"]["ngrams"]["weights"].sum(axis=1), 0, atol=1e-6)


def test_variables_from_init_serve_any_batch():
    model = models.build("cnn_shallow", vocab_size=9, num_classes=2, embed_dim=2, width=2)
    variables = jax.jit(model.init)(jax.random.key(0), np.ones((2, 5), int), np.array([5, 5]))
    assert set(variables) == {"params"}


def test_the_registry_names_mistakes():
    with pytest.raises(UserError, match="--code=FILE"):
        models.build("mine", vocab_size=3, num_classes=2)
    with pytest.raises(UserError, match="option of cnn 'widht'"):
        models.build("cnn", vocab_size=3, num_classes=2, widht=3)
    with pytest.raises(UserError, match="already has"):
        models.register("cnn")(type(models.build("nb", vocab_size=3, num_classes=2)))
