import pytest
from table_files import zipped

from sentjax.errors import UserError
from sentjax.tables import read_table


def test_a_folder_for_each_class(tmp_path):
    files = {"Pos/1.txt": "good\nfilm\n", "neg/2.txt": "bad", "neg/.hidden": "", "neg/a.png": "", "README": ""}
    for name, text in files.items():
        (tmp_path / "train" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "train" / name).write_text(text)
    table = read_table(tmp_path / "train", labelled=True)
    assert (table.texts, table.labels) == (["good\nfilm", "bad"], ["pos", "neg"])
    assert table.columns["file"] == ["Pos/1.txt", "neg/2.txt"]
    assert table.skipped == {"not a .txt file": 1, "outside the class folders": 1}
    assert read_table(tmp_path / "train" / "neg").labels is None
    with pytest.raises(UserError, match="folder inside a class's folder"):
        read_table(tmp_path)


def test_a_zipped_folder_for_each_class(read):
    table = read(zipped({"all/pos/1.txt": "good", "all/neg/1.txt": "bad", "all/README.txt": ""}), "a.zip")
    assert (table.texts, table.labels) == (["bad", "good"], ["neg", "pos"])
