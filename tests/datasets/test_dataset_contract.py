"""What every named data set must do. A new built-in one needs a fixture of its name in conftest.py."""

import itertools

import pytest
import samples

import sentjax
from sentjax.datasets import DATASETS, DataSet, Examples, load_examples, load_splits
from sentjax.errors import UserError

BUILT_IN = [name for name, dataset in DATASETS.items() if dataset.__module__.startswith("sentjax.")]


class Shops(DataSet):
    parts = ("train", "unlabelled")
    group_by = "shop"

    def load(self, part):
        texts, labels = samples.corpus(90, seed=len(part))
        if part == "unlabelled":
            return Examples.of(texts)
        return Examples.of(texts, labels, columns={"shop": [row // 3 for row in range(90)]})


@pytest.fixture
def register(monkeypatch):
    """Registers a data set as "mine", for one test."""
    monkeypatch.setattr(DATASETS, "_parts", dict(DATASETS))
    return sentjax.register_dataset("mine")


@pytest.fixture
def mine(register):
    register(Shops)


@pytest.fixture(params=[*BUILT_IN, "mine"])
def name(request):
    request.getfixturevalue(request.param)
    return request.param


def test_each_part_loads_the_same_labelled_rows_every_time(name):
    dataset = DATASETS[name]
    for part in dataset.parts:
        first, second = dataset().load(part), dataset().load(part)
        assert first.texts == second.texts and first.labels.tolist() == second.labels.tolist()
        assert len(first.labels) == len(first.texts) > 0 and all(isinstance(text, str) for text in first.texts)
        assert set(first.labels) <= ({-1} if part == "unlabelled" else set(range(len(first.class_names))))


def test_its_splits_share_no_twin_and_no_group_and_evaluation_reads_the_test_split(name):
    dataset = DATASETS[name]
    splits = load_splits({"data": name, "unlabelled": True})
    for first, second in itertools.combinations((splits.train, splits.validation, splits.test), 2):
        assert not set(first.fingerprints) & set(second.fingerprints)
        assert first.class_names == second.class_names and first.name == name
    if dataset.group_by:
        assert not set(splits.train.columns[dataset.group_by]) & set(splits.validation.columns[dataset.group_by])
    assert bool(splits.unlabelled) == ("unlabelled" in dataset.parts)

    reordered = splits.test.class_names[::-1]
    test = load_examples(name, reordered)
    assert test.texts == splits.test.texts
    assert [reordered[label] for label in test.labels] == [splits.test.class_names[at] for at in splits.test.labels]


def test_a_flag_for_files_is_refused(mine):
    with pytest.raises(UserError, match="--text_column is for files"):
        load_examples("mine", ("negative", "positive"), text_column="review")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"parts": ("train", "dev")}, "Unknown part of mine 'dev'"),
        ({"parts": ("test",)}, "no training set"),
        ({"group_by": "town"}, "no column 'town'"),
        ({"load": lambda self, part: (["good"], [1])}, "gave a tuple"),
        ({"load": lambda self, part: Examples.of(["good"])}, "lacks labels"),
    ],
)
def test_a_broken_data_set_is_refused(register, changes, cause):
    with pytest.raises(UserError, match=cause):
        register(type("Broken", (Shops,), changes))
        load_splits({"data": "mine"})


def test_a_built_in_name_cannot_be_taken():
    with pytest.raises(UserError, match="already has"):
        sentjax.register_dataset("imdb")(Shops)
