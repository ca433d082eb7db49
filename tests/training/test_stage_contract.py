"""What every stage must do, ours and a user's. A built-in stage without a row in `RUNS` fails the first test."""

import re
from collections import Counter

import encoders
import jax
import numpy as np
import pytest
import samples

import sentjax
from sentjax.registry import is_built_in
from sentjax.text import WordReader
from sentjax.training import STAGES, Outcome, Stage
from sentjax.user_code import import_file

NETWORK = {"model": "cnn_shallow", "options": {"embed_dim": 4, "width": 4}, "batch_size": 64}
LANGUAGE_MODEL = {"model": "ulmfit", "options": {"embed_dim": 4, "hidden": 4, "depth": 1}, "batch_size": 64}
RUNS = {
    "probe": {},  # Its model is made in the test.
    "fit": {"model": "nb"},
    "cross_validation": {"model": "blend", "validation_share": 0.1},
    "language": LANGUAGE_MODEL | {"pretrain_epochs": 2},
    "classifier": NETWORK | {"epochs": 2},
    "self_training": NETWORK | {"self_training_epochs": 2, "learning_rate": 0.01},
    "gan": NETWORK | {"epochs": 2},
    "turns": NETWORK | {"epochs": 2},  # The manual's stage with two optimizers.
}

pytestmark = pytest.mark.usefixtures("quick_compiles")


@sentjax.register_stage("stop_once")
class StopOnce(Stage):
    """Interrupts training the first time that it runs in a folder."""

    def run(self, variables):
        mark = self.job.journal.run.path / "stopped"
        if not mark.exists():
            mark.touch()
            raise KeyboardInterrupt
        return Outcome(variables)


@pytest.fixture(scope="module", autouse=True)
def manuals_stage(tmp_path_factory):
    page = (samples.ROOT / "docs" / "extending.md").read_text("utf-8")
    path = tmp_path_factory.mktemp("code") / "turns.py"
    path.write_text(re.search(r"`turns\.py`:\n\n```python\n(.*?)```", page, re.DOTALL)[1])
    import_file(path)


def test_every_built_in_stage_has_a_row():
    assert {name for name, stage in STAGES.items() if is_built_in(stage)} <= RUNS.keys()


@pytest.mark.parametrize("name", RUNS)
def test_a_stage_learns_leaves_its_input_alone_and_is_not_repeated(name, tmp_path, monkeypatch):
    calls, encoded = [], Counter()
    run_stage, encode = STAGES[name].run, WordReader.encode

    def watched(stage, variables):
        before = jax.tree.map(np.array, variables)
        outcome = run_stage(stage, variables)
        jax.tree.map(np.testing.assert_array_equal, variables, before)
        calls.append((before, outcome))
        return outcome

    monkeypatch.setattr(STAGES[name], "run", watched)
    monkeypatch.setattr(
        WordReader, "encode", lambda self, texts, *rest: encoded.update(texts) or encode(self, texts, *rest)
    )
    settings = {"workdir": tmp_path / "run", "stages": (name, "stop_once"), **RUNS[name]}
    if name == "probe":
        settings["model"] = str(encoders.save(tmp_path / "encoder", "bert"))
    if name in ("language", "self_training", "gan"):
        (tmp_path / "more.txt").write_text("\n".join(samples.corpus(20, seed=1)[0]), "utf-8")
        settings["unlabelled_data"] = tmp_path / "more.txt"
    with pytest.raises(KeyboardInterrupt):
        sentjax.train(*samples.corpus(120), **settings)
    assert max(encoded.values(), default=1) == 1
    run = sentjax.train(*samples.corpus(120), **settings).run

    [(before, outcome)] = calls
    assert jax.tree.map(np.shape, outcome.variables) == jax.tree.map(np.shape, before)
    assert not jax.tree.all(jax.tree.map(np.array_equal, outcome.variables, before))
    jax.tree.map(np.testing.assert_array_equal, {"params": {}} | run.variables(), outcome.variables)
    assert run.history() == list(outcome.history) and all(row["stage"] == name for row in outcome.history)
    assert not (run.path / "checkpoints").exists()
