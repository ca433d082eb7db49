"""Several labels and numbers, from a user's file or lists to a trained run and its explanations."""

import csv
import json

import encoders
import numpy as np
import pandas as pd
import pytest

import sentjax
from sentjax.datasets import Examples, load_splits

CUES = {"anger": "cross", "joy": "glad"}
SMALL = {"embed_dim": 8, "width": 8, "bits": 8}


def comments(count=240):
    """Texts that hold the cue of each of their labels."""
    rng, filler = (
        np.random.default_rng(0),
        ["we", "saw", "the", "old", "mill", "by", "a", "slow", "river", "at", "dawn"],
    )
    labels = [[name for name in CUES if rng.random() < 0.4] for _ in range(count)]
    texts = [" ".join(rng.permutation([*rng.choice(filler, 4), *map(CUES.get, names)])) for names in labels]
    return texts, labels


def write(path, **columns):
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def test_a_file_of_several_labels_trains_and_explains_each(cli, tmp_path, quick_compiles):
    texts, labels = comments()
    data, run = write(tmp_path / "data.csv", text=texts, labels=map(",".join, labels)), tmp_path / "run"
    arguments = ["train", f"--data={data}", f"--workdir={run}"]
    assert "--task=multilabel" in cli(*arguments)[2]
    assert "one class a text" in cli(*arguments, "--task=multilabel", "--model=nb")[2]
    options = [f"--config.options.{name}={value}" for name, value in SMALL.items()]
    status, out, _ = cli(*arguments, "--task=multilabel", "--epochs=2", *options)
    assert status == 0 and "micro_f1 1.0000" in out
    model = sentjax.load(run)
    assert len(model.task.thresholds) == 2
    for name, cue in CUES.items():
        (found,) = model.explain("we saw glad cross river", target=name)
        assert found.tokens[np.argmax(found.scores)] == cue and set(found.labels) == set(CUES)
    assert json.loads(cli("evaluate", f"--run={run}", f"--data={data}", "--format=json")[1])["examples"] == 240
    (row,) = csv.DictReader(cli("predict", f"--run={run}", "--text=we saw glad river", "--format=csv")[1].splitlines())
    assert json.loads(row["labels"]) == ["joy"] and float(row["probability_anger"]) < 0.5


def test_numbers_of_any_size_are_learnt_and_every_method_scores_in_their_unit(tmp_path, quick_compiles):
    texts, labels = comments()
    prices = [50_000.5 + 9000 * ("joy" in names) - 4000 * ("anger" in names) for names in labels]
    model = sentjax.train(
        texts, prices, workdir=tmp_path, task="regression", options=SMALL, epochs=4, learning_rate=0.02
    )
    assert model.run.result()["test"]["r2"] > 0.9
    for method in ("occlusion", "gradient_x_input", "lrp"):
        (found,) = model.explain("we saw glad cross river", method=method)
        assert found.scores[2] > 4000 and found.scores[3] < -1500


def test_every_way_to_write_several_labels_gives_the_same(tmp_path):
    texts, labels = comments(40)
    flags = pd.DataFrame({name: [int(name in names) for names in labels] for name in CUES})
    for given in (labels, list(map(set, labels)), flags, flags.to_numpy()):
        np.testing.assert_array_equal(Examples.of(texts, given, task="multilabel").labels, flags)
    config = {"task": "multilabel", "data": str(write(tmp_path / "a.csv", text=texts, labels=map(";".join, labels)))}
    wanted = load_splits(config).train
    by_columns = {"data": str(write(tmp_path / "b.csv", text=texts, **flags)), "label_column": "anger,joy"}
    by_numbers = {"data": str(write(tmp_path / "c.csv", text=texts, labels=flags.to_numpy().tolist()))}
    for changes in (by_columns, by_numbers | {"label_names": tuple(CUES)}):
        found = load_splits(config | changes).train
        assert (found.texts, found.class_names) == (wanted.texts, tuple(CUES))
        np.testing.assert_array_equal(found.labels, wanted.labels)
    with pytest.raises(sentjax.UserError, match="'fear', which is not one of"):
        Examples.of(["a"], [["joy", "fear"]], tuple(CUES), task="multilabel")


def test_measurements_are_not_taken_for_classes():
    with pytest.raises(sentjax.UserError, match="--task=regression"):
        Examples.of(["a"] * 300, np.arange(300) % 30 / 4)


def test_two_columns_are_read_as_pairs(tmp_path):
    texts, _ = comments(40)
    data = write(tmp_path / "pairs.csv", premise=texts, hypothesis=texts[::-1], label=["yes", "no"] * 20)
    with pytest.raises(sentjax.UserError, match="--pair_column"):
        load_splits({"data": str(data)})
    train = load_splits({"data": str(data), "pair_column": "hypothesis"}).train
    assert {(pair.first, pair.second) for pair in train.texts} < set(zip(texts, texts[::-1]))


@pytest.mark.slow
def test_an_encoder_learns_from_a_file_of_pairs_and_every_command_reads_them(cli, tmp_path, quick_compiles):
    texts, _ = comments(30)
    data = write(tmp_path / "pairs.csv", premise=texts, hypothesis=["good", "bad"] * 15, score=[4.5, 1.5] * 15)
    run, model = tmp_path / "run", encoders.save(tmp_path / "bert", "bert")
    training = [f"--data={data}", f"--model={model}", "--pair_column=hypothesis", "--task=regression", "--epochs=1"]
    status, out, _ = cli("train", f"--workdir={run}", *training)
    assert status == 0 and "mean_absolute_error" in out
    rows = list(csv.DictReader(cli("predict", f"--run={run}", f"--input={data}", "--format=csv")[1].splitlines()))
    assert [row["first_text"] for row in rows] == texts
    assert any("--truncate" in row["note"] and not row["value"] for row in rows)
    typed = ["explain", f"--run={run}", "--text=the film", "--pair=was great"]
    assert json.loads(cli(*typed, "--format=json")[1])["parts"] == [0, 0, 1, 1]
    assert cli(*typed, f"--output={tmp_path / 'pair.png'}")[0] == 0
