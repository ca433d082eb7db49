"""Learning from texts without labels: virtual adversarial training, neutral texts, and the GAN."""

import encoders
import jax
import numpy as np
import pytest
import samples
from scipy.special import rel_entr, softmax

import sentjax
from sentjax import configs, models
from sentjax.datasets import Examples, load_splits
from sentjax.errors import UserError
from sentjax.tasks import Multiclass
from sentjax.training import STAGES, TERMS, Batch, Forward, adversarial
from sentjax.training.trainer import scratch_job

pytestmark = pytest.mark.usefixtures("quick_compiles")

OPTIONS = {"embed_dim": 16, "width": 16, "kernel_sizes": (1,), "dropout": 0.1}
NETWORK = {"model": "textcnn", "options": OPTIONS, "learning_rate": 0.01}


def test_the_virtual_loss_is_the_divergence_after_a_change_that_is_worse_than_a_random_one(monkeypatch):
    model = models.create("cnn_shallow", vocab_size=20, num_classes=3, embed_dim=16, width=8, dropout=0.0)
    rng, key = np.random.default_rng(0), jax.random.key(0)
    variables = jax.tree.map(lambda leaf: np.float32(rng.normal(0, 0.3, leaf.shape)), jax.eval_shape(model.init))
    inputs = {"ids": rng.integers(2, 20, (4, 12)), "lengths": np.array([12, 12, 7, 0])}
    clean, passes, logits = model.apply(variables, **inputs), [], adversarial._Adversary.logits

    def watched(*arguments):
        passes.append(logits(*arguments))
        return passes[-1]

    monkeypatch.setattr(adversarial._Adversary, "logits", watched)
    forward = Forward(
        model, Multiclass(tuple("abc")), variables, Batch(inputs, np.arange(4) % 3, np.zeros(4)), key, key, clean
    )
    value = TERMS["virtual_adversarial"].function(forward, 0.1)

    def divergence(moved):
        return rel_entr(softmax(clean, axis=1), softmax(np.asarray(moved), axis=1)).sum(axis=1)[:3].mean()

    assert value == pytest.approx(divergence(passes[-1]), rel=1e-2)
    adversary = adversarial._Adversary(forward, 0.1)
    noise = {path: rng.normal(size=zeros.shape) for path, zeros in adversary.no_change.items()}
    assert value > 5 * divergence(logits(adversary, variables, adversary.sized(noise)))


def test_the_neutral_loss_is_how_far_the_unlabelled_texts_are_from_even_odds():
    logits = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)
    batch = Batch({"lengths": np.array([5, 5, 5, 0])}, np.arange(4) % 3, np.array([1.0, 0.0, 0.0, 0.0]))
    forward = Forward(None, Multiclass(tuple("abc")), {}, batch, None, None, logits)
    leanings = rel_entr(1 / 3, softmax(logits, axis=1)).sum(axis=1)
    assert TERMS["neutral"].function(forward, 2.0) == pytest.approx(2 * leanings[1:3].sum() / 3, rel=1e-4)


@pytest.mark.parametrize("changes", [{"data": "imdb"}, {"data": "reviews.csv"}, {"labelled": 0.5}])
def test_only_texts_that_are_known_to_be_neutral_are_trained_as_such(changes):
    assert configs.checked(configs.recipe("sst_dcnn"))["neutral"] > 0
    assert configs.checked(configs.recipe("sst_dcnn", **changes))["neutral"] == 0
    with pytest.raises(UserError, match="neutral has no effect"):
        configs.checked(configs.recipe("sst_dcnn", neutral=1.0, **changes))


@pytest.mark.parametrize(("changes", "rows"), [({}, 36), ({"virtual_adversarial": 0.1}, 252 + 4 * 36)])
def test_unlabelled_texts_join_the_batches_only_for_a_term_that_reads_them(changes, rows):
    examples = Examples.of(*samples.corpus(400))
    config = configs.checked(configs.base(data=examples.name, labelled=36, **NETWORK, **changes))
    with scratch_job(config, load_splits(config, examples)) as (job, _):
        data = STAGES["classifier"](job).data()
    assert len(data) == rows and np.count_nonzero(data.weights) in (36, 4 * 36)


def test_an_unlabelled_file_is_accepted_only_with_such_a_term():
    configs.checked(configs.base(unlabelled_data="more.txt", virtual_adversarial=0.1))
    with pytest.raises(UserError, match="unlabelled_data has no effect"):
        configs.checked(configs.base(unlabelled_data="more.txt", adversarial=0.1))


@pytest.mark.parametrize("changes", [{"stages": ("gan",)}, {"virtual_adversarial": 0.05}])
def test_a_run_with_few_labels_learns_and_saves_a_plain_model(changes, tmp_path):
    settings = {"labelled": 0.3, "epochs": 16, "patience": 0, "keep_epochs": True}
    classifier = sentjax.train(*samples.corpus(400), workdir=tmp_path, **NETWORK, **settings, **changes)
    assert classifier.run.result()["test"]["accuracy"] > 0.9
    plain = jax.eval_shape(lambda: models.initialize(classifier.model))
    for variables in (classifier.variables, classifier.run.variables(epoch=1)):
        assert jax.tree.structure(variables) == jax.tree.structure(plain)


def test_each_player_of_the_gan_learns_from_its_own_loss_alone():
    examples = Examples.of(*samples.corpus(100))
    config = configs.checked(configs.base(data=examples.name, stages=("gan",), **NETWORK))
    with scratch_job(config, load_splits(config, examples)) as (job, variables):
        learner = STAGES["gan"](job).learner(variables, None, 0.0)
        batch = job.train.batch(np.arange(8), 8, 16)

    def losses(params):
        return learner.loss({"params": params}, batch, jax.random.key(0))[1].metrics

    slopes = jax.jit(jax.jacrev(losses))(variables["params"] | {"gan": learner.extra})

    def moved(tree):
        return any(np.any(leaf) for leaf in jax.tree.leaves(tree))

    assert moved(slopes["generator"]["gan"].pop("generator")) and not moved(slopes["generator"])
    assert not moved(slopes["discriminator"]["gan"]["generator"])
    assert moved(slopes["discriminator"]["gan"]["fake_class"]) and moved(slopes["discriminator"]["Embed_0"])


def test_the_gan_refuses_a_model_without_a_dense_head(tmp_path):
    @sentjax.register("scaled_cnn")
    class Scaled(models.convolutional.ShallowCNN):
        def __call__(self, ids, lengths, train=False):
            return 2 * super().__call__(ids, lengths, train)

    with pytest.raises(UserError, match=r"logits come from nn\.Dense"):
        sentjax.train(*samples.corpus(60), workdir=tmp_path, model="scaled_cnn", stages=("gan",))


@pytest.mark.slow
def test_a_pretrained_model_takes_the_virtual_loss(tmp_path):
    model = str(encoders.save(tmp_path / "encoder", "bert"))
    settings = {"model": model, "labelled": 0.5, "virtual_adversarial": 0.5, "epochs": 1}
    (epoch,) = sentjax.train(*samples.corpus(80), workdir=tmp_path / "run", **settings).run.history()
    assert epoch["train_virtual_adversarial"] > 0
