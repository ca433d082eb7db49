import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
import samples

from sentjax.datasets import Examples, load_examples
from sentjax.errors import UserError

TEXTS = ["a dull film", "a great film", "an awful plot", "a moving plot"]


@pytest.mark.parametrize(
    "labels",
    [jnp.array([0, 1, 0, 1]), list(jnp.array([0, 1, 0, 1])), np.array([0.0, 1, 0, 1]), pd.array([0, 1, 0, 1], "Int64")],
)
def test_labels_are_read_by_value(labels):
    examples = Examples.of(TEXTS, labels)
    assert examples.class_names == ("0", "1") and examples.labels.tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("texts", "labels", "cause"),
    [
        (TEXTS, ["no", "yes", pd.NA, "yes"], "Row 2 lacks a label"),
        (TEXTS, [["joy"], ["joy", "fear"], ["fear"], ["joy"]], "list of labels"),
        (TEXTS, ["joy,fear", "fear,joy", "joy", "fear"], "list of labels"),
        (["fine", None], [0, 1], "Row 1 lacks a string"),
        ("ab", [0, 1], "of type str"),
        ({"text": TEXTS, "shop": TEXTS}, [0, 1], "of type dict"),
    ],
)
def test_what_would_be_misread_is_refused(texts, labels, cause):
    with pytest.raises(UserError, match=cause):
        Examples.of(texts, labels)


def test_a_frame_gives_its_column_of_texts():
    frame = pd.DataFrame({"id": range(4), "text": TEXTS})
    assert Examples.of(frame, [0, 1, 0, 1]).texts == TEXTS


def test_rows_keep_their_numbers_in_the_file(tmp_path):
    path = samples.write_csv(tmp_path / "reviews.csv", TEXTS, ["no", "", "no", "yes"])
    assert load_examples(str(path), ("no", "yes")).take(slice(1, None)).rows == [4, 5]


def test_labels_of_other_classes_stop_only_what_needs_them(tmp_path, caplog):
    path = str(samples.write_csv(tmp_path / "reviews.csv", TEXTS, ["no", "yes", "maybe", "yes"]))
    assert load_examples(path, ("no", "yes"), labelled=None).labels.tolist() == [-1] * 4
    assert "Going on without labels" in caplog.text and "maybe" in caplog.text
    for options in ({"labelled": True}, {"labelled": None, "label_column": "label"}):
        with pytest.raises(UserError, match="maybe"):
            load_examples(path, ("no", "yes"), **options)
