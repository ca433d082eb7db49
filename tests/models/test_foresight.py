"""The loss by which a state foresees the words ahead, and the models that learn from it."""

import itertools

import jax
import numpy as np
import optax
import pytest

import sentjax
from sentjax import models
from sentjax.errors import UserError
from sentjax.models.foresight import Guesses, foresight_loss

pytestmark = pytest.mark.usefixtures("quick_compiles")


def pair_by_pair(guesses, words, ids, lengths, direction):
    losses = []
    for text, length in enumerate(lengths):
        terms, weights = [], []
        for at, ahead in itertools.product(range(length), range(1, 17)):
            place = at + direction * ahead
            for source, sign in ((text, 1), (text - 1, -1)):
                if 0 <= place < ids.shape[1]:
                    worth = np.clip((ids[source, place] - 1) / 300, 0, 1) ** 0.5
                    weights.append(worth * (17 - ahead) / 16)
                    terms.append(np.logaddexp(0, -sign * guesses[text, at] @ words[source, place]))
        losses.append(np.dot(terms, weights) / max(sum(weights), 1))
    return losses


@pytest.mark.parametrize("direction", [1, -1])
def test_the_loss_is_a_weighted_mean_over_pairs_of_a_state_and_a_word_ahead(direction):
    rng, lengths = np.random.default_rng(0), np.array([24, 9, 0])
    ids = rng.integers(1, 600, (3, 24)) * (np.arange(24) < lengths[:, None])
    guesses, words = rng.normal(size=(2, 3, 24, 4)).astype(np.float32)
    found = foresight_loss([Guesses(guesses, reads_backwards=direction < 0)], words, ids, lengths)
    np.testing.assert_allclose(found, pair_by_pair(guesses, words, ids, lengths, direction), rtol=1e-5)


def test_a_batch_of_one_text_is_refused():
    vectors = np.ones((1, 4, 2), np.float32)
    with pytest.raises(UserError, match="batch_size"):
        foresight_loss([Guesses(vectors)], vectors, np.full((1, 4), 5), np.array([4]))


def test_no_state_of_region_is_asked_for_a_word_that_it_has_read():
    """In random texts there is nothing to foresee, so only such a leak could bring the loss under that of chance."""
    model = models.create("region", vocab_size=40, num_classes=2, embed_dim=16, hidden=16, width=4)
    optimizer = optax.adam(0.03)

    def learnt(draw):
        def loss(params, key):
            inputs = {"ids": draw(key), "lengths": np.full(32, 3)}
            return model.abilities.language_loss({"params": params}, inputs, key, True).mean()

        def step(state, key):
            value, slopes = jax.value_and_grad(loss)(state[0], key)
            updates, moments = optimizer.update(slopes, state[1])
            return (optax.apply_updates(state[0], updates), moments), value

        params = model.init()["params"]
        return jax.lax.scan(step, (params, optimizer.init(params)), jax.random.split(jax.random.key(0), 150))[1][-1]

    assert learnt(lambda key: jax.random.randint(key, (32, 3), 30, 40)) > 0.65
    assert learnt(lambda key: jax.random.randint(key, (32, 1), 30, 40).repeat(3, axis=1)) < 0.5


def test_ulmfit_learns_foresight_in_pretraining_and_validates_on_the_next_word_alone(tmp_path, reviews_csv):
    options = {"embed_dim": 8, "hidden": 8, "depth": 1, "foresight": 20.0}
    settings = {"data": reviews_csv, "epochs": 1, "pretrain_epochs": 2, "keep_epochs": True}
    run = sentjax.train(workdir=tmp_path, config="imdb_ulmfit", options=options, **settings).run
    first, second = (run.variables(epoch, "language")["params"]["projection"] for epoch in (1, 2))
    assert not np.allclose(first, second)
    language = run.history()[0]
    assert language["train_loss"] > language["validation_loss"] + 5


def test_a_run_with_foresight_can_be_trained_further(tmp_path, reviews_csv):
    options = {"embed_dim": 4, "hidden": 4, "depth": 1, "foresight": 5.0}
    first = tmp_path / "first"
    sentjax.train(workdir=first, data=reviews_csv, model="ulmfit", options=options, epochs=1, pretrain_epochs=1)
    further = sentjax.train(workdir=tmp_path / "further", start_from=str(first), epochs=1)
    assert further.run.options["foresight"] == 5.0
