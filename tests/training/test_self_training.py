import jax
import numpy as np
import pytest
import samples

import sentjax
from sentjax.errors import UserError
from sentjax.training import stages

SETTINGS = {"model": "cnn_shallow", "options": {"embed_dim": 8, "width": 8}, "learning_rate": 0.02, "epochs": 4}

pytestmark = pytest.mark.usefixtures("quick_compiles")


def test_it_learns_from_the_models_guesses_and_is_undone_if_it_lowers_validation(tmp_path, monkeypatch):
    """The guesses are checked, and then inverted, so that the stage does harm."""
    unlabelled, truth = samples.corpus(300, seed=1)
    (tmp_path / "more.txt").write_text("\n".join(unlabelled), "utf-8")
    guessed, with_guesses = [], stages.with_guesses

    def inverted(job, variables):
        data = with_guesses(job, variables)
        known, guesses = np.split(data.labels, [len(job.train)])
        assert set(known.ravel()) == {0, 1}
        guessed.extend(job.task.class_names[guess] for guess in guesses.argmax(axis=1))
        data.labels[:] = 1 - data.labels
        return data

    monkeypatch.setattr(stages, "with_guesses", inverted)
    more = {"unlabelled_data": tmp_path / "more.txt", "self_training_epochs": 1, "keep_epochs": True}
    run = sentjax.train(*samples.corpus(200), workdir=tmp_path / "run", **more, **SETTINGS).run
    history, result = run.history(), run.result()
    assert np.mean(np.array(guessed) == truth) > 0.9
    assert [row["stage"] for row in history] == ["classifier"] * 4 + ["self_training"]
    assert history[-1]["validation_accuracy"] < 0.9 < result["validation"]["accuracy"]
    assert result["best_stage"] == "classifier"
    jax.tree.map(np.testing.assert_array_equal, run.variables(), run.variables(epoch=result["best_epoch"]))

    (tmp_path / "more.txt").write_text("Other texts.", "utf-8")
    with pytest.raises(UserError, match=r"other data than .*more\.txt"):
        sentjax.train(*samples.corpus(200), workdir=tmp_path / "run", **more, **SETTINGS)


def test_it_is_refused_without_unlabelled_texts_before_anything_is_written(tmp_path):
    with pytest.raises(UserError, match="needs unlabelled texts"):
        sentjax.train(*samples.corpus(40), workdir=tmp_path, self_training_epochs=1)
    assert not list(tmp_path.iterdir())
