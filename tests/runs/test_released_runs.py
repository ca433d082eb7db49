"""Released versions saved the folders format*_*, and predicted what format*_*.json holds. Never regenerate them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import sentjax
from sentjax.text import Parsed

HERE = Path(__file__).parent

pytestmark = pytest.mark.usefixtures("quick_compiles")


def assert_predicts_as_released(classifier, name, tolerance):
    expected = json.loads((HERE / f"format1_{name}.json").read_text("utf-8"))
    np.testing.assert_allclose(classifier.predict(expected["texts"]), expected["probabilities"], atol=tolerance)


@pytest.mark.filterwarnings("ignore:.*no word")
@pytest.mark.parametrize("name", ["files", "chinese", "encoder"])
def test_a_finished_run_gives_the_same_probabilities(name):
    classifier = sentjax.load(HERE / f"format1_{name}")
    assert_predicts_as_released(classifier, name, 1e-5)
    assert len(classifier.run.history()) == classifier.run.config["epochs"]


@pytest.mark.parametrize(("name", "kind"), [("2_blend", str), ("2_treebank", Parsed), ("3_ulmfit", str)])
def test_a_run_of_a_later_format_gives_the_same_probabilities(name, kind):
    expected = json.loads((HERE / f"format{name}.json").read_text("utf-8"))
    found = sentjax.load(HERE / f"format{name}").predict(list(map(kind, expected["texts"])))
    np.testing.assert_allclose(found, expected["probabilities"], atol=1e-5)


@pytest.mark.filterwarnings("ignore:.*no word")
def test_an_unfinished_run_resumes_to_the_same_probabilities(tmp_path, monkeypatch, caplog):
    """It was stopped in its second epoch."""
    shutil.copytree(HERE / "format1_unfinished", tmp_path / "run")
    shutil.copy(HERE / "format1_unfinished.csv", tmp_path / "reviews.csv")
    monkeypatch.chdir(tmp_path)
    settings = {"data": "reviews.csv", "epochs": 3, "learning_rate": 0.02}
    with caplog.at_level("INFO", "sentjax"):
        classifier = sentjax.train(workdir="run", options={"embed_dim": 8, "width": 8, "bits": 8}, **settings)
    assert "Resuming after epoch 1, batch 2" in caplog.text
    assert_predicts_as_released(classifier, "unfinished", 1e-3)
