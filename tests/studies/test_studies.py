import csv
import json

import numpy as np
import pytest
import samples

import sentjax
from sentjax import configs
from sentjax.datasets import DataSet, Examples
from sentjax.errors import UserError
from sentjax.runs import Run
from sentjax.studies import seeds
from sentjax.studies.sweeps import _trials

pytestmark = pytest.mark.usefixtures("quick_compiles")


def test_one_at_a_time_trains_the_base_once():
    vary = {"options.width": ["64", "128"], "learning_rate": ["1e-3", "1e-2", "0.01"]}
    alone, grid = (_trials(configs.base(), vary, one_at_a_time) for one_at_a_time in (True, False))
    assert [(trial.config["options"]["width"], trial.config["learning_rate"]) for trial in alone] == [
        (128, 1e-3),
        (64, 1e-3),
        (128, 1e-2),
    ]
    assert len(grid) == 4 and {trial.folder for trial in alone} < {trial.folder for trial in grid}


def test_a_sweep_ranks_by_validation_and_resumes(cli, reviews_csv, tmp_path):
    command = ("sweep", f"--data={reviews_csv}", "--model=nb", "--vary=vocab_size=2,100", f"--workdir={tmp_path}")
    status, out, _ = cli(*command, "--format=json")
    best, worst = map(json.loads, out.splitlines())
    assert (status, best["vocab_size"], worst["vocab_size"]) == (0, "100", "2")
    assert best["test_accuracy"] == Run.open(tmp_path / best["folder"] / "seed0").result()["test"]["accuracy"]
    status, out, err = cli(*command, "--seeds=2")
    assert err.count("already finished") == 2 and "± 0.000" in (tmp_path / "table.md").read_text("utf-8")


def test_a_finished_self_trained_run_is_opened_without_its_unlabelled_texts(tmp_path):
    loaded = []

    @sentjax.register_dataset("with_more_texts")
    class WithMoreTexts(DataSet):
        parts = ("train", "unlabelled")

        def load(self, part):
            loaded.append(part)
            return Examples.of(*samples.corpus(60)) if part == "train" else Examples.of(samples.corpus(20, seed=1)[0])

    settings = {"data": "with_more_texts", "unlabelled": True, "epochs": 1, "self_training_epochs": 1}
    config = configs.checked(configs.base("cnn_shallow", {"embed_dim": 4, "width": 4}, **settings))
    (trained,) = seeds.train_seeds(config, tmp_path, 1, seeds.SplitsCache())
    loaded.clear()
    (opened,) = seeds.train_seeds(config, tmp_path, 1, seeds.SplitsCache())
    assert opened.result() == trained.result() and loaded == ["train"]


def test_a_setting_needs_only_one_run_of_a_sweep_to_read_it():
    vary = {"model": ["nb", "cnn"], "learning_rate": [0.1, 0.2]}
    trials = _trials(configs.for_data("reviews.csv"), vary, one_at_a_time=False)
    assert [tuple(trial.values.values()) for trial in trials] == [("nb", ""), ("cnn", "0.1"), ("cnn", "0.2")]
    with pytest.raises(UserError, match="layer_decay has no effect"):
        _trials(configs.base(), {"layer_decay": [1.0, 2.0]}, one_at_a_time=False)


def test_a_sweep_over_a_pretrained_model_fine_tunes_it():
    trials = _trials(configs.for_data("reviews.csv"), {"model": ["cnn", "owner/model"]}, one_at_a_time=False)
    assert [trial.config["learning_rate"] for trial in trials] == [2e-3, 3e-5]


def test_nested_tuples_stay_whole_in_a_list_of_values(cli, reviews_csv, tmp_path):
    vary = "--vary=options.kernel_sizes=(2,3),((2,3),(4,5))"
    status, _, err = cli("sweep", f"--data={reviews_csv}", "--model=textcnn", vary, f"--workdir={tmp_path}")
    assert status == 2 and "kernel_sizes is ((2, 3), (4, 5)); give a tuple of whole numbers" in err


@pytest.mark.parametrize("command", [("sweep", "--model=nb"), ("reproduce", "--table=sst", "--rows=nb", "--seeds=1")])
def test_a_study_replaces_only_what_it_wrote(command, cli, reviews_csv, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "table.csv").write_bytes(reviews_csv.read_bytes())
    status, _, err = cli(*command, "--data=table.csv", "--workdir=.")
    assert status == 2 and "would overwrite the input" in err
    status, _, err = cli(*command, f"--data={reviews_csv}", "--workdir=.")
    assert status == 2 and "would be lost" in err
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [reviews_csv.read_bytes()]


def test_a_finished_table_is_redrawn_from_one_reading_of_its_data(cli, reviews_csv, tmp_path, monkeypatch):
    command = (
        "reproduce",
        "--table=sst",
        "--rows=nb,binb",
        "--seeds=2",
        f"--data={reviews_csv}",
        f"--workdir={tmp_path}",
    )
    first = cli(*command, "--config.stem=True")
    readings, load_splits = [], seeds.load_splits
    monkeypatch.setattr(seeds, "load_splits", lambda config: readings.append(config) or load_splits(config))
    monkeypatch.setattr("sentjax.training.trainer.load_splits", None)
    again = cli(*command, "--config.stem=True")
    assert first[:2] == again[:2] and first[0] == 0 and len(readings) == 1


def test_reproduce_sets_our_runs_beside_the_paper_and_the_baselines(cli, tmp_path):
    posts, _ = samples.corpus(200, cues=samples.CUES_ZH | {"low": ["郁闷"]}, filler=samples.FILLER_ZH, space="")
    data = samples.write_csv(tmp_path / "posts.csv", posts, np.arange(200) % 4)
    small = ("--config.stop_words=none", "--config.options.embed_dim=8", "--epochs=1", "--rows=textcnn", "--seeds=2")
    assert cli("reproduce", "--table=weibo", f"--data={data}", f"--workdir={tmp_path}", *small)[0] == 0
    ours, majority, ngrams = csv.DictReader((tmp_path / "table.csv").read_text("utf-8-sig").splitlines())
    f1 = [Run.open(tmp_path / "textcnn" / f"seed{seed}").result()["test"]["macro_f1"] for seed in (0, 1)]
    assert [float(ours[name]) for name in ("macro_f1", "macro_f1_sd")] == pytest.approx(
        [np.mean(f1), np.std(f1, ddof=1)]
    )
    assert (ours["paper_accuracy"], majority["accuracy"], majority["f1 angry"]) == ("0.73156", "0.5", "0.0")
    assert float(ngrams["macro_f1"]) > 0.9 and "posts.csv" in (tmp_path / "table.md").read_text("utf-8")
    assert (tmp_path / "table.png").read_bytes().startswith(b"\x89PNG")
