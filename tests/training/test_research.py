"""A researcher's own loss terms and stages, and ways to study training."""

import dataclasses
import re
import shlex

import flax.linen as nn
import jax
import numpy as np
import pytest
import samples
from sklearn.model_selection import KFold

import sentjax
from sentjax import configs, models
from sentjax.errors import UserError
from sentjax.runs import Run
from sentjax.tasks import Multiclass
from sentjax.training import TERMS, Outcome, Settings, Stage, losses, meters
from sentjax.training.losses import Batch

SMALL = {"options": {"embed_dim": 8, "width": 8}, "batch_size": 64, "learning_rate": 0.01}

pytestmark = pytest.mark.usefixtures("quick_compiles")


@sentjax.register("sows")
class Sows(nn.Module):
    """Only its sown loss moves `pulled`."""

    vocab_size: int
    num_classes: int

    @nn.compact
    def __call__(self, ids, lengths, train=False):
        self.sow("losses", "pull", (self.param("pulled", nn.initializers.zeros, ()) - 1) ** 2)
        self.param("pushed", nn.initializers.zeros, ())
        return models.mean_over(models.Embed(self.vocab_size, self.num_classes)(ids, lengths), lengths)


@sentjax.register_loss("push")
def push(forward, strength, push_goal=1.0):
    return strength * (forward.variables["params"]["pushed"] - push_goal) ** 2


def test_sown_losses_and_terms_are_learnt_from(tmp_path, reviews_csv):
    settings = {"data": str(reviews_csv), "epochs": 1, "batch_size": 8, "optimizer": "sgd", "learning_rate": 0.1}
    config = configs.base("sows", **settings)
    run = sentjax.train(workdir=tmp_path, config=config, push=1.0, push_goal=-2.0).run
    params = run.variables()["params"]
    assert (params["pulled"], params["pushed"]) == pytest.approx((1, -2), abs=0.3)
    assert 0 < run.history()[0]["train_push"] < run.history()[0]["train_loss"]
    with pytest.raises(UserError, match=r"push is 1.0 there and 0.0 here"):
        sentjax.train(workdir=tmp_path, config=config)
    with pytest.raises(UserError, match="push_goal has no effect, since `push` is 0"):
        sentjax.train(workdir=tmp_path, config=config, push_goal=3.0)


def test_a_run_records_no_setting_of_code_that_it_does_not_use():
    assert {"push", "push_goal"} & configs.checked(configs.base()).keys() == set()


@pytest.mark.parametrize("name", ["epochs", "adversarial"])
def test_a_term_cannot_take_the_name_of_a_setting(name, monkeypatch):
    monkeypatch.setattr(TERMS, "_parts", dict(TERMS))
    with pytest.raises(UserError, match=name):
        sentjax.register_loss(name)(lambda forward, strength: 0)
        configs.base()


@dataclasses.dataclass(frozen=True)
class Folds(Settings):
    test_folds: int = 2


@sentjax.register_stage("folds")
class CrossValidated(Stage):
    settings = (Folds,)
    fits = True

    @classmethod
    def check_data(cls, splits):
        pass

    def run(self, variables):
        job, train = self.job, self.job.train

        def fitted(rows):
            texts = [train.inputs["ids"][row] for row in rows]
            return variables | job.model.abilities.fit(texts, train.labels[rows], train.weights[rows], [])

        probabilities = np.zeros((len(train), 2))
        for rest, held in KFold(Folds.of(job.config).test_folds).split(train.labels):
            probabilities[held] = job.probabilities(fitted(rest), train.inputs)[held]
        return Outcome(fitted(np.arange(len(train))), validation=job.task.metrics(train.labels, probabilities))


def test_a_stage_can_do_without_a_validation_set_or_a_gradient(tmp_path):
    settings = {"model": "nb", "validation_share": 0.0, "test_share": 0.0, "workdir": tmp_path}
    with pytest.raises(UserError, match="'fit' needs a validation set"):
        sentjax.train(*samples.corpus(100), **settings)
    result = sentjax.train(*samples.corpus(100), stages=["folds"], test_folds=3, **settings).run.result()
    assert result["validation"]["examples"] == result["counts"]["train"] == 100
    assert result["validation"]["accuracy"] > 0.8


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"test_folds": 3}, "test_folds has no effect, since only the stage .* reads it"),
        ({"stages": ("folds",), "learning_rate": 0.5}, "learning_rate has no effect"),
        ({"stages": ("classifier",)}, "put 'fit' first"),
        ({"stages": ("fit", "fit")}, "twice"),
        ({"stages": ("fit", "language")}, "nothing to do, since cnn_ngram is no language model"),
    ],
)
def test_a_list_of_stages_that_makes_no_sense_is_refused(changes, message):
    with pytest.raises(UserError, match=message):
        configs.checked(configs.base("cnn_ngram", **changes))


@pytest.fixture(scope="module")
def watched(tmp_path_factory, reviews_csv):
    """A run that kept its epochs, and what its callback was given."""
    seen, folder = [], tmp_path_factory.mktemp("watched")
    config = configs.base("cnn_shallow", data=str(reviews_csv), epochs=2, keep_epochs=True, **SMALL)
    return sentjax.train(workdir=folder, config=config, on_epoch=seen.append).run, seen


def test_a_callback_and_the_kept_epochs_agree(watched):
    run, seen = watched
    assert [epoch.metrics for epoch in seen] == run.history() and [epoch.number for epoch in seen] == [1, 2]
    kept = [sentjax.load(run.path, epoch=number).predict("A great film.") for number in (1, 2)]
    np.testing.assert_array_equal(kept, [epoch.classifier.predict("A great film.") for epoch in seen])
    assert not np.allclose(*kept)


def test_an_epoch_that_was_not_kept_is_refused(watched, run_dir):
    with pytest.raises(UserError, match="it has epochs 1 to 2 of 'classifier'"):
        sentjax.load(watched[0].path, epoch=3)
    with pytest.raises(UserError, match="keep_epochs"):
        sentjax.load(run_dir, epoch=1)


def test_a_finished_run_gets_more_epochs_in_a_new_folder(watched, cli, tmp_path):
    first = watched[0]
    before = {path: path.read_bytes() for path in first.path.rglob("*") if path.is_file()}
    assert cli("train", f"--start_from={first.path}", "--epochs=1", f"--workdir={tmp_path}/more")[0] == 0
    more = Run.open(tmp_path / "more")
    assert more.history()[0]["train_loss"] < first.history()[-1]["train_loss"]
    assert more.result()["validation"]["loss"] < first.result()["validation"]["loss"]
    assert before == {path: path.read_bytes() for path in first.path.rglob("*") if path.is_file()}
    for change, message in [
        ({"split_seed": 1}, "other data or another split"),
        ({"vocab_size": 5}, "brings its own tokenizer"),
        ({"model": "lstm"}, "`model` must be 'cnn_shallow'"),
    ]:
        with pytest.raises(UserError, match=message):
            sentjax.train(start_from=first.path, workdir=tmp_path / "refused", **change)


def test_the_loop_does_not_wait_for_each_steps_loss():
    read = []

    class Pending:
        def __float__(self):
            read.append(self)
            return 2.0

    meter = meters.Meter({}, steps=0, epoch=1)
    for _ in range(20):
        meter.add({"loss": (newest := Pending())})
        assert newest not in read
    meter.catch_up()
    assert len(read) == 20 and meter.means() == {"loss": 2.0}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "column"), [("pooled", "train_loss"), ("doubt", "train_doubt"), ("turns", "train_sgd")]
)
def test_the_manuals_file_works_from_the_command_line(name, column, tmp_path):
    page = (samples.ROOT / "docs" / "extending.md").read_text("utf-8")
    source, commands = re.search(rf"`{name}\.py`:\n\n```python\n(.*?)```\n\n```sh\n(.*?)```", page, re.DOTALL).groups()
    assert len(source.splitlines()) < 40
    (tmp_path / f"{name}.py").write_text(source)
    samples.write_csv(tmp_path / "reviews.csv", *samples.corpus(400))
    for command in commands.splitlines():
        samples.python("-m", *shlex.split(command), cwd=tmp_path)
    run = Run.open(tmp_path / "runs" / name)
    assert column in run.history()[0] and run.result()["test"]["accuracy"] > 0.9


def test_a_terms_key_gives_other_dropout_and_its_dropout_key_the_same(monkeypatch):
    def gaps(forward, config):
        def gap(key):
            return abs(forward.model.train(forward.variables, forward.batch.inputs, key).logits - forward.logits).max()

        return {"fresh": gap(forward.key), "same": gap(forward.dropout_key)}

    monkeypatch.setattr(losses, "_terms", gaps)
    model = sentjax.models.create("cnn_shallow", vocab_size=9, num_classes=2, width=8)
    loss = losses.supervised_loss(None, model, Multiclass(("a", "b")), sentjax.configs.base().to_dict())
    batch = Batch({"ids": np.arange(1, 9)[None], "lengths": np.array([8])}, np.zeros(1, int), np.ones(1))
    metrics = jax.jit(loss)(model.init(), batch, jax.random.key(0))[1].metrics
    assert metrics["same"] == 0 < metrics["fresh"]
