import itertools

import numpy as np
import pytest
import samples
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sentjax import configs
from sentjax.datasets import DataSettings, Examples, load_splits
from sentjax.errors import UserError


def splits_of(examples=None, **changes):
    return load_splits(configs.base(**changes).to_dict(), examples)


@pytest.fixture
def with_twins():
    texts, labels = samples.corpus(300)
    twins = [text.upper().replace(" ", ", ") for text in texts[:100]]
    return Examples.of(texts + twins + texts[100:200], labels + labels[:100] + labels[101:201])


def test_no_text_is_in_two_splits_and_every_row_is_counted(with_twins):
    splits = splits_of(with_twins)
    train, validation, test = (set(part.fingerprints) for part in (splits.train, splits.validation, splits.test))
    assert not train & test and not train & validation and not validation & test
    assert splits.counts["repeats_dropped"] == 100
    assert sum(splits.counts.values()) == 500
    assert splits.counts["test"] == pytest.approx(80, abs=4)


SPELLINGS = ["text number {}", "Text number {}!", "TEXT, NUMBER  {}"]
# Each row is the number that twins share, a spelling and a label.
ROWS = st.lists(st.tuples(st.integers(0, 40), st.sampled_from(SPELLINGS), st.booleans()), min_size=1, max_size=25)
SHARES = st.sampled_from([0.0, 0.1, 0.3, 0.6])


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(
    extra=ROWS,
    files=st.dictionaries(st.sampled_from(["validation_data", "test_data", "unlabelled_data"]), ROWS),
    shares=st.fixed_dictionaries({"validation_share": SHARES, "test_share": SHARES, "split_seed": st.integers(0, 9)}),
)
def test_no_twin_is_in_two_splits_for_any_mix_of_files_and_shares(tmp_path_factory, extra, files, shares):
    files = files | {"data": [(number, SPELLINGS[0], number % 2 == 1) for number in range(10, 60)] + extra}
    texts = {name: [spelling.format(number) for number, spelling, _ in rows] for name, rows in files.items()}
    paths = {name: str(tmp_path_factory.getbasetemp() / f"twins_{name}.csv") for name in files}
    for name, rows in files.items():
        samples.write_csv(paths[name], texts[name], [label for _, _, label in rows])
    try:
        splits = load_splits(paths | shares)
    except UserError as error:
        assume("also a test text" not in str(error))
        raise

    def numbers(texts):
        return {text.split()[-1].rstrip("!") for text in texts}

    train, validation, test = (numbers(part.texts) for part in (splits.train, splits.validation, splits.test))
    assert not any(first & second for first, second in itertools.combinations((train, validation, test), 2))
    assert not numbers(splits.unlabelled) & (validation | test)
    assert splits.test.texts == texts.get("test_data", splits.test.texts)
    assert sum(splits.counts.values()) == sum(map(len, files.values()))


def test_a_validation_file_loses_its_twins_of_the_test_file(tmp_path):
    texts, labels = samples.corpus(100)
    rows = {"data": slice(60), "validation_data": slice(60, 85), "test_data": slice(80, 100)}
    files = {name: str(samples.write_csv(tmp_path / f"{name}.csv", texts[at], labels[at])) for name, at in rows.items()}
    splits = splits_of(**files)
    assert splits.validation.texts == texts[60:80] and splits.counts["twins_dropped"] == 5
    assert splits_of(**files, split="random").counts["test_leaked"] == 5
    with pytest.raises(UserError, match="also a test text"):
        splits_of(**files | {"validation_data": files["test_data"]})


def test_the_random_split_reports_its_leak(with_twins, caplog):
    splits = splits_of(with_twins, split="random")
    train = {text.upper().replace(",", "") for text in splits.train.texts + splits.validation.texts}
    leaked = sum(text.upper().replace(",", "") in train for text in splits.test.texts)
    assert splits.counts["test_leaked"] == leaked > 20
    assert f"{leaked} of 100 test texts have a twin in another split" in caplog.text


def test_the_split_does_not_follow_the_models_seed(with_twins):
    assert splits_of(with_twins, seed=1).test.texts == splits_of(with_twins).test.texts
    assert splits_of(with_twins, split_seed=1).test.texts != splits_of(with_twins).test.texts


def test_a_given_test_set_stays_whole_and_its_twins_leave_training(tmp_path):
    texts, labels = samples.corpus(100)
    train = samples.write_csv(tmp_path / "train.csv", texts[:80], labels[:80])
    test = samples.write_csv(tmp_path / "test.csv", texts[70:] * 2, labels[70:] * 2)
    splits = splits_of(data=str(train), test_data=str(test))
    assert splits.test.texts == texts[70:] * 2
    assert splits.counts["twins_dropped"] == 10


def test_a_rare_class_reaches_every_split():
    texts, _ = samples.corpus(103)
    splits = splits_of(Examples.of(texts, ["common"] * 100 + ["rare"] * 3))
    assert [np.sum(part.labels == 1) for part in (splits.train, splits.validation, splits.test)] == [1, 1, 1]


def test_too_few_texts_are_refused():
    with pytest.raises(UserError, match="too few distinct texts"):
        splits_of(Examples.of(["good", "bad"], [1, 0]))


def test_label_names_name_and_merge_the_labels_from_0(tmp_path):
    texts, _ = samples.corpus(60)
    numbers, names = np.arange(60) % 3, ("low", "high", "high")
    path = samples.write_csv(tmp_path / "moods.csv", texts, numbers)
    for splits in (
        splits_of(data=str(path), label_names=names),
        splits_of(Examples.of(texts, numbers), label_names=names),
    ):
        assert splits.test.class_names == ("low", "high")
        assert splits.test.labels.tolist() == [min(texts.index(text) % 3, 1) for text in splits.test.texts]


@pytest.mark.parametrize("labels", [[1, 2, 3], [0, 1], ["sad", "calm", "glad"]])
def test_label_names_that_have_no_effect_are_refused_unless_a_recipe_brought_them(labels):
    examples = Examples.of(samples.corpus(60)[0], np.resize(labels, 60))
    with pytest.raises(UserError, match=r"label_names names the labels 0 to 2.*label_map"):
        splits_of(examples, label_names=("low", "middle", "high"))
    assert load_splits(configs.recipe("weibo_best").to_dict(), examples).train.class_names == examples.class_names


def test_a_label_map_applies_to_every_file_of_a_run_and_to_lists(tmp_path):
    texts, _ = samples.corpus(100)
    stars = 1 + np.arange(100) % 5
    train = samples.write_csv(tmp_path / "train.csv", texts[:80], stars[:80])
    test = samples.write_csv(tmp_path / "test.csv", texts[80:], stars[80:])
    for examples in (None, Examples.of(texts[:80], stars[:80])):
        splits = splits_of(examples, data=str(train), test_data=str(test), label_map="1,2=bad,3=,4,5=good")
        assert splits.train.class_names == ("bad", "good") and splits.test.labels.tolist() == [0, 0, 1, 1] * 4


def test_any_run_takes_unlabelled_texts_less_the_twins_of_held_out_ones(tmp_path):
    texts, labels = samples.corpus(120)
    (tmp_path / "more.txt").write_text("\n".join(texts[50:]))
    path = samples.write_csv(tmp_path / "train.csv", texts[:100], labels[:100])
    splits = splits_of(data=str(path), text_column="text", unlabelled_data=str(tmp_path / "more.txt"))
    held_out = {*splits.validation.texts, *splits.test.texts}
    assert splits.unlabelled == [text for text in texts[50:] if text not in held_out]
    assert splits.counts["unlabelled_dropped"] == 70 - len(splits.unlabelled) > 0


@pytest.mark.parametrize(
    ("changes", "unread"),
    [
        ({"data": "a.csv"}, "unlabelled phrases"),
        ({"data": "a.csv", "test_data": "b.csv"}, "unlabelled phrases test_share"),
        ({"data": "imdb"}, "phrases test_share text_column pair_column label_column encoding"),
        ({"data": "sst", "test_data": "b.csv"}, "test_share validation_share split_seed"),
        ({"data": "the list of texts", "unlabelled_data": "b.csv"}, "unlabelled phrases label_column"),
    ],
)
def test_the_settings_say_which_of_them_have_no_effect(changes, unread):
    assert set(DataSettings(**changes).unread()) == set(unread.split())


@pytest.mark.parametrize(("labelled", "expected"), [(0.25, 72), (40, 40)])
def test_training_texts_beyond_those_labelled_become_unlabelled(labelled, expected):
    examples = Examples.of(*samples.corpus(400))
    whole, few = splits_of(examples), splits_of(examples, labelled=labelled)
    assert np.bincount(few.train.labels).tolist() == [expected // 2] * 2 and few.counts["train"] == expected
    assert sorted(few.train.texts + few.unlabelled) == sorted(whole.train.texts)
    assert (few.validation.texts, few.test.texts) == (whole.validation.texts, whole.test.texts)


@pytest.mark.parametrize(
    ("labelled", "message"), [(0, "give a share"), (2.5, "give a share"), (2, "raise it"), (5000, "only 288 texts")]
)
def test_an_impossible_number_of_labels_is_refused(labelled, message):
    with pytest.raises(UserError, match=message):
        splits_of(Examples.of(*samples.corpus(400)), labelled=labelled)
