import numpy as np
import pytest

from sentjax.errors import UserError
from sentjax.tables import class_names_of, label_lists, label_numbers, map_labels, match_labels, read_table

BINARY = ("negative", "positive")


@pytest.fixture
def table(tmp_path):
    def table(labels):
        (tmp_path / "a.csv").write_text(
            "text,label\n" + "".join(f'a,"{label}"\n' for label in labels), encoding="utf-8"
        )
        return read_table(tmp_path / "a.csv")

    return table


@pytest.mark.parametrize(
    ("labels", "names"),
    [
        (["Sad", "HAPPY", " happy ", "ｓａｄ", "sad."], ("happy", "sad")),
        (["10", "2", "1.0", "1", "+1", "-1", "-0", "0", "0.50"], ("-1", "0", "0.5", "1", "2", "10")),
        (["café", "cafe\u0301", "none", "", "NA", "<NA>", "#DIV/0!"], ("café", "none")),
    ],
)
def test_spellings_of_a_label_are_one_class(table, labels, names):
    assert class_names_of(table(labels)) == names


def test_one_class_is_refused(table):
    with pytest.raises(UserError, match=r"only one class.*'good'.*row 2 to row 3"):
        class_names_of(table(["Good", "good"]))


def test_a_column_of_identifiers_is_refused(table):
    with pytest.raises(UserError, match=r"30 different labels.*--label_column"):
        class_names_of(table(range(30)))


def test_a_label_that_occurs_once_is_pointed_out(table, caplog):
    class_names_of(table(["good", "good", "godo"]))
    assert "row 4, is the only row with the label 'godo'" in caplog.text


@pytest.mark.parametrize(
    ("labels", "classes", "indices", "remarked"),
    [
        (["SAD", "happy", ""], ("Happy", "Sad"), [1, 0, -1], False),
        (["1.0", "0"], ("1", "0"), [0, 1], False),
        (["pos", "neg", "positive"], BINARY, [1, 0, 1], True),
        (["负面", "正面"], ("neg", "neu", "pos"), [0, 2], True),
        ([1, 0], BINARY, [1, 0], True),
        ([1, -1], BINARY[::-1], [0, 1], True),
    ],
)
def test_labels_are_matched_and_never_translated_silently(table, caplog, labels, classes, indices, remarked):
    assert match_labels(table(labels), classes).tolist() == indices
    assert ("reading the label" in caplog.text) == remarked


@pytest.mark.parametrize(
    ("labels", "classes", "message"),
    [
        (["positive", "neutral"], BINARY, "row 3, has the label 'neutral'.*'negative', 'positive'"),
        ([1, 2], BINARY, "row 2, has the label '1'"),
        ([1, 1], BINARY, "row 2, has the label '1'"),
        ([0, 1], ("angry", "happy"), "row 2, has the label '0'"),
        ([0, 1], ("negative", "neutral", "positive"), "row 2, has the label '0'"),
        (BINARY, ("0", "1"), "row 2, has the label 'negative'"),
    ],
)
def test_an_unknown_or_ambiguous_label_is_refused(table, labels, classes, message):
    with pytest.raises(UserError, match=message):
        match_labels(table(labels), classes)


@pytest.mark.parametrize(
    "labels", [["joy", "joy,awe"], ["awe; joy", "joy; awe"], ["['joy']", "['awe']"], ["[0 1]", "[1 0]"]]
)
def test_several_labels_are_not_taken_for_one_class(table, labels):
    with pytest.raises(UserError, match=r"row \d, has a list of labels"):
        class_names_of(table(labels))
    with pytest.raises(UserError, match=r"row \d, has a list of labels"):
        match_labels(table(labels), ["joy", "awe"])


def test_a_class_may_have_a_comma_in_its_name(table):
    assert class_names_of(table(["Food, drink", "Travel"] * 2)) == ("food, drink", "travel")


@pytest.mark.parametrize(
    ("labels", "lists"),
    [
        (["Joy, awe", "awe|joy|awe", "joy", ""], [("awe", "joy"), ("awe", "joy"), ("joy",), None]),
        (["['joy', 'at ease']", "['joy' 'awe']", "[]"], [("at ease", "joy"), ("awe", "joy"), ()]),
        (["10,2", "[ 3 27]", "1.0"], [("2", "10"), ("3", "27"), ("1",)]),
        (["[0, 1, 1]", "[0. 0. 0.]"], [("1", "2"), ()]),
    ],
)
def test_several_labels_are_read_as_lists(table, labels, lists):
    assert label_lists(table(labels)) == lists


def test_lists_in_json_are_read_as_lists(read):
    table = read('{"text": "a", "labels": ["Joy", "a, b"]}\n{"text": "b", "labels": []}', "a.jsonl", labelled=True)
    assert label_lists(table) == [("a, b", "joy"), ()]


def test_labels_are_read_as_numbers(table):
    np.testing.assert_equal(label_numbers(table(["4.50", "-1e-3", "3,25", "NA"])), [4.5, -0.001, 3.25, np.nan])
    for doubtful in ("1,234", "high", "inf", "1e999"):
        with pytest.raises(UserError, match=r"row 3, has the label .* not a plain number"):
            label_numbers(table(["1", doubtful]))


@pytest.mark.parametrize(
    "label_map",
    [
        "1,2=Negative,3=,4,5=positive",
        "0..2.5=negative; 3=; 4..5=positive",
        {"1..2": "negative", 3: None, 4.0: "positive", 5: "positive"},
    ],
)
def test_a_map_turns_stars_into_classes(read, label_map):
    table = read("text,stars\na,5\nb,3\nc,1.0\nd,\ne,4\n", label_map=label_map)
    assert (table.texts, table.rows, table.labels) == (
        [*"acde"],
        [2, 4, 5, 6],
        ["positive", "negative", None, "positive"],
    )
    assert (table.columns["stars"], table.skipped) == ([5, 1.0, None, 4], {"left out by the label map": 1})


@pytest.mark.parametrize(
    ("label_map", "message"),
    [
        ("0=a,4=b", "row 3, has the label '2'"),
        ("0=a,2,4", "no class for '2', '4'"),
        ("0..2=a,2..4=b", "several classes"),
        ("0..4=", "every row"),
    ],
)
def test_a_faulty_map_is_refused(table, label_map, message):
    with pytest.raises(UserError, match=message):
        map_labels(table([0, 2, 4]), label_map)


def test_a_map_that_is_not_required_leaves_other_labels_alone(table):
    assert map_labels(table(["neg", "pos"]), "0=neg,4=pos", required=False).labels == ["neg", "pos"]
    assert map_labels(table([4, 0]), "0=neg,4=pos", required=False).labels == ["pos", "neg"]
