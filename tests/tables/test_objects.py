import numpy as np
import pandas as pd
import pytest

from sentjax.errors import UserError
from sentjax.tables import read_labels, texts_of_frame


class Tensor:
    """Prints itself as PyTorch's tensors do."""

    def __init__(self, value):
        self.value = value

    def __iter__(self):
        return map(Tensor, self.value)

    def __repr__(self):
        return f"tensor({self.value})"

    def tolist(self):
        return self.value


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Good", pd.NA, None, float("nan"), pd.NaT], ["good", None, None, None, None]),
        (pd.Series([1, None], dtype="Int64"), ["1", None]),
        (pd.Series(["a", None], dtype="category"), ["a", None]),
        (pd.DataFrame({"label": [0, 1]}), ["0", "1"]),
        (Tensor([0, 1]), ["0", "1"]),
        ([Tensor(0), Tensor(1.0)], ["0", "1"]),
        (np.array([0.1, 2], np.float32), ["0.1", "2"]),
        (iter([True, np.False_, b"pos"]), ["true", "false", "pos"]),
    ],
)
def test_labels_are_read_as_a_file_would_hold_them(labels, expected):
    assert read_labels(labels) == expected


@pytest.mark.parametrize("labels", ["ab", {"a": 1}, {"a", "b"}, 3, pd.DataFrame({"a": [0], "b": [1]})])
def test_labels_that_are_not_one_for_each_row_are_refused(labels):
    with pytest.raises(UserError, match="The labels are"):
        read_labels(labels)


@pytest.mark.parametrize("name", ["Review Text", "blurb", 0])
def test_a_frame_gives_its_texts(name):
    frame = pd.DataFrame({"id": [7, 8, 9], name: ["so good", None, "so bad"]}, index=[5, 1, 3])
    assert texts_of_frame(frame) == ["so good", "", "so bad"]


@pytest.mark.parametrize("columns", [{"text": ["a b"], "review": ["c d"]}, {"x": [1], "y": [2]}])
def test_a_frame_without_one_clear_column_of_texts_is_refused(columns):
    with pytest.raises(UserError, match="pass the column of texts itself"):
        texts_of_frame(pd.DataFrame(columns))
