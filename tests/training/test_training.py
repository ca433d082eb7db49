import json
import shutil

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
import samples
from sklearn import metrics
from tensorboardX.proto.event_pb2 import Event

import sentjax
from sentjax import batching, configs, models
from sentjax.errors import UserError
from sentjax.runs import Checkpoints, Run, claim
from sentjax.tasks import Multiclass, classification_metrics
from sentjax.text import Tokenizer, WordReader
from sentjax.training import Batch, loop, losses, optimizers, train_run

pytestmark = pytest.mark.usefixtures("quick_compiles")


def small(data, **changes):
    settings = {"epochs": 3, "batch_size": 64, "word_dropout": 0.1, "average": 0.9, "learning_rate": 0.01}
    return configs.checked(
        configs.base("cnn_shallow", {"embed_dim": 8, "width": 8}, data=str(data), **settings | changes)
    )


def stop_after(monkeypatch, saves):
    """Checkpoints after every batch, and interrupts training at the given one."""
    save, calls = Checkpoints.save, iter(range(1, saves + 1))

    def interrupting(*arguments):
        save(*arguments)
        if next(calls) == saves:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(Checkpoints, "save", interrupting)


@pytest.fixture(scope="module")
def interrupted_once(tmp_path_factory, reviews_csv):
    folder = tmp_path_factory.mktemp("interrupted")
    jax.config.update("jax_disable_most_optimizations", True)  # As in the tests that resume it.
    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        stop_after(patch, 7)
        train_run(small(reviews_csv), folder)
    return folder


@pytest.fixture
def interrupted(interrupted_once, tmp_path):
    return shutil.copytree(interrupted_once, tmp_path / "run")


def test_an_interrupted_run_resumes_to_the_same_weights(interrupted, tmp_path, reviews_csv):
    with pytest.raises(UserError, match="has not finished"):
        sentjax.load(interrupted)
    resumed, unbroken = (train_run(small(reviews_csv), folder) for folder in (interrupted, tmp_path / "unbroken"))
    jax.tree.map(np.testing.assert_array_equal, resumed.variables(), unbroken.variables())
    assert [row["train_loss"] for row in resumed.history()] == [row["train_loss"] for row in unbroken.history()]


def test_a_damaged_checkpoint_is_named_and_the_one_before_still_serves(interrupted, reviews_csv):
    newest = interrupted / "checkpoints" / "classifier" / "7"
    for path in newest.glob("**/d/*"):
        path.write_bytes(path.read_bytes()[:10])
    with pytest.raises(UserError, match=r"classifier/7 is missing or damaged.*the one before"):
        train_run(small(reviews_csv), interrupted)
    newest.rename(interrupted / "damaged")
    assert train_run(small(reviews_csv), interrupted).finished


def test_a_users_files_survive_resuming_and_finishing(interrupted, reviews_csv):
    places = ["checkpoints", "checkpoints/mine", "weights", "weights/mine", "checkpoints/classifier"]
    places += [f"checkpoints/classifier/{step}" for step in (6, 10, 2024)]
    files = [interrupted / place / "notes.txt" for place in places]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("mine")
    train_run(small(reviews_csv), interrupted)
    assert [file.read_text() for file in files] == ["mine"] * len(files)
    assert {path for path in interrupted.glob("checkpoints/**/*") if path.is_file()} <= set(files)
    assert sentjax.load(interrupted).predict("A great film.").shape == (1, 2)


def test_a_run_is_never_overwritten(tmp_path, cli):
    data, workdir = samples.write_csv(tmp_path / "data.csv", *samples.corpus(60)), tmp_path / "run"
    command = ("train", f"--data={data}", "--model=nb", f"--workdir={workdir}")
    assert cli(*command)[0] == 0
    before = {path: path.read_bytes() for path in workdir.rglob("*") if path.is_file()}
    status, _, err = cli(*command)
    assert status == 0 and "already finished" in err
    status, _, err = cli(*command, "--config.seed=1")
    assert status == 2 and "seed is 0 there and 1 here" in err
    samples.write_csv(data, *samples.corpus(60, seed=1))
    status, _, err = cli(*command)
    assert status == 2 and "other data" in err
    assert before == {path: path.read_bytes() for path in workdir.rglob("*") if path.is_file()}


def test_a_folder_in_use_or_with_other_files_is_refused(tmp_path, reviews_csv):
    with claim(tmp_path), pytest.raises(UserError, match="Another process"):
        train_run(small(reviews_csv), tmp_path)
    (tmp_path / "weights").mkdir()
    with pytest.raises(UserError, match="would overwrite its weights"):
        train_run(small(reviews_csv), tmp_path)


@sentjax.register("explodes")
class Explodes(nn.Module):
    """Its loss is NaN from the eighth step on."""

    vocab_size: int
    num_classes: int

    @nn.compact
    def __call__(self, ids, lengths, train=False):
        steps = self.variable("batch_stats", "steps", jnp.zeros, ())
        if train:
            steps.value += 1
        logits = models.mean_over(models.Embed(self.vocab_size, self.num_classes)(ids, lengths), lengths)
        return logits + jnp.where(steps.value > 7, jnp.nan, 0)


def test_a_loss_of_nan_stops_training_and_keeps_the_finished_epoch(tmp_path, reviews_csv):
    with pytest.raises(UserError, match="became nan in epoch 2"):
        sentjax.train(workdir=tmp_path, config=configs.base("explodes", data=str(reviews_csv), batch_size=64))
    assert len(Run.open(tmp_path).history()) == 1 and (tmp_path / "checkpoints" / "classifier" / "5").is_dir()


def test_a_change_to_the_models_code_is_noticed(tmp_path, reviews_csv):
    def register(scale, features):
        @sentjax.register("edited")
        class Edited(nn.Module):
            vocab_size: int
            num_classes: int

            @nn.compact
            def __call__(self, ids, lengths, train=False):
                x = models.Embed(self.vocab_size, features)(ids, lengths)
                return nn.Dense(self.num_classes)(scale * models.max_over(x, lengths))

    register(1, 4)
    config = configs.base("edited", data=str(reviews_csv), epochs=1)
    sentjax.train(workdir=tmp_path, config=config)
    for edit in ((2, 4), (1, 5)):
        register(*edit)
        for reopen in (lambda: sentjax.load(tmp_path), lambda: train_run(configs.checked(config), tmp_path)):
            with pytest.raises(UserError, match="code of 'edited' has changed"):
                reopen()


def test_the_best_epoch_on_validation_is_saved_and_logged(run_dir):
    run = Run.open(run_dir)
    best = max(run.history(), key=lambda row: (row["validation_accuracy"], -row["validation_loss"]))
    assert run.result()["best_epoch"] == best["epoch"]
    assert run.result()["validation"]["loss"] == pytest.approx(best["validation_loss"])
    [events] = run_dir.glob(f"tensorboard/events.out.tfevents.*.{best['epoch']:05}")
    content, logged = events.read_bytes(), {}
    while content:
        size = int.from_bytes(content[:8], "little")
        logged |= {value.tag: value.simple_value for value in Event.FromString(content[12 : 12 + size]).summary.value}
        content = content[16 + size :]
    assert logged["classifier/train_loss"] == pytest.approx(best["train_loss"])


def test_the_default_recipe_suits_a_small_unbalanced_list(tmp_path):
    texts, labels = samples.corpus(200)
    kept = [row for row in range(200) if labels[row] == "positive" or row < 40]
    classifier = sentjax.train([texts[row] for row in kept], [labels[row] for row in kept], workdir=tmp_path)
    found = sentjax.evaluate(classifier, *samples.corpus(100, seed=5))
    assert found["macro_f1"] > 0.9 and found["seen_in_training"] == 0


@pytest.mark.parametrize(
    ("model", "options", "cause"),
    [
        ("cnn_ngram", {"topics": 900, "bits": 8}, "too few for 900 topics"),
        ("dcnn", {"maps": (3,)}, "maps is"),
        ("dcnn", {"embed_dim": 10}, "a multiple of 4"),
    ],
)
def test_a_refused_option_can_be_corrected_in_the_same_folder(tmp_path, reviews_csv, model, options, cause):
    with pytest.raises(UserError, match=cause):
        sentjax.train(workdir=tmp_path, data=reviews_csv, model=model, options=options)
    assert sentjax.train(workdir=tmp_path, data=reviews_csv, model="nb").run.finished


def test_ulmfit_learns_the_language_first_and_starts_its_classifier_from_that(tmp_path, reviews_csv):
    """At a learning rate of 0, the saved weights are those that the classifier's stage was given."""
    options = {"embed_dim": 8, "hidden": 8, "depth": 1}
    settings = {"data": reviews_csv, "epochs": 1, "pretrain_epochs": 3, "pretrain_learning_rate": 0.05}
    settings |= {"learning_rate": 0.0, "keep_epochs": True}
    run = sentjax.train(workdir=tmp_path, config="imdb_ulmfit", options=options, **settings).run
    history = run.history()
    assert [row["stage"] for row in history] == ["language"] * 3 + ["classifier"]
    assert history[2]["validation_loss"] < history[1]["validation_loss"] < history[0]["validation_loss"]
    jax.tree.map(np.testing.assert_array_equal, run.variables(), run.variables(epoch=3, stage="language"))
    first, last = (run.variables(epoch, "language")["params"]["embed"]["embedding"] for epoch in (1, 3))
    assert not np.allclose(first, last)


def test_layers_thaw_in_turn_each_at_its_own_rate():
    model = models.build("ulmfit", vocab_size=5, num_classes=2)
    updates = dict.fromkeys(["Dense_0", "lstm_1", "lstm_0", "embed"], 1.0)
    assert set(updates) <= set(models.initialize(model)["params"])
    rule = optimizers.LayerSettings(layer_decay=2.0, thaw_epochs=1.0).by_layer(model.layers_above, epoch_steps=10)
    rates = [[float(rate) for rate in rule.update(updates, step)[0].values()] for step in (0, 10, 20)]
    assert rates == [[1, 0, 0, 0], [1, 0.5, 0, 0], [1, 0.5, 0.25, 0.25]]
    assert [float(optimizers.SCHEDULES["slanted"](100)(step)) for step in (0, 10, 100)] == [1 / 32, 1, 1 / 32]


def test_weight_decay_shrinks_the_weights():
    optimizer = optimizers.OptimizerSettings(weight_decay=0.1).build(1e-3, 10, optax.identity())
    params = {"w": jnp.ones(1)}
    assert optimizer.update(optax.tree.zeros_like(params), optimizer.init(params), params)[0]["w"] < 0


def test_the_adversarial_change_raises_the_loss():
    model = models.create("cnn_shallow", vocab_size=9, num_classes=2, embed_dim=4, width=4)
    inputs = {"ids": np.int32([[2, 3, 4], [5, 0, 0]]), "lengths": np.int32([3, 0])}
    batch = Batch(inputs, np.int32([0, 1]), np.float32([1, 1]))
    reader = WordReader(Tokenizer(), list("abcdefg"))
    loss = losses.supervised_loss(reader, model, Multiclass(("a", "b")), {"adversarial": 0.1})
    total, report = jax.jit(loss)(model.init(), batch, jax.random.key(0))
    attacked = report.metrics["adversarial"]
    assert attacked > total - attacked > 0


def test_an_epoch_has_each_text_once_in_few_shapes_with_little_padding():
    lengths = np.random.default_rng(0).lognormal(5.2, 0.7, 20_000).astype(int)
    batches = batching.training_batches(lengths, 64, np.random.default_rng(0), batching.Economy())
    assert sorted(np.concatenate([chosen for chosen, _, _ in batches])) == list(range(20_000))
    assert all(lengths[chosen].max() <= size for chosen, _, size in batches)
    assert len({size for _, _, size in batches}) < 14
    assert sum(len(chosen) * size for chosen, _, size in batches) < 1.25 * lengths.sum()


def test_metrics_equal_scikit_learns():
    rng = np.random.default_rng(0)
    labels, probabilities = rng.integers(3, size=50), rng.dirichlet([1, 1, 1], 50)
    found, predicted = classification_metrics(labels, probabilities, "abc"), probabilities.argmax(axis=1)
    for average in ("macro", "weighted"):
        assert found[f"{average}_f1"] == pytest.approx(metrics.f1_score(labels, predicted, average=average))
    assert found["confusion"] == metrics.confusion_matrix(labels, predicted).tolist()
    assert json.loads(json.dumps(found))["loss"] == pytest.approx(metrics.log_loss(labels, probabilities))
