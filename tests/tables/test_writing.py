import io

import numpy as np
import openpyxl
import pytest

from sentjax.errors import UserError
from sentjax.tables import TABLE_FORMATS, read_table, write_table, writing

FORMULAS = ["=1+1", "+a", "-a", "@小明", " =1", "\ta"]


@pytest.mark.parametrize("format", TABLE_FORMATS)
def test_what_is_written_reads_back(tmp_path, format):
    texts = ["今天真好 😀", 'a "b",\tc\nd', "007", "bell\x07 _x0041_ \ufffe", "#N/A", ""]
    records = ({"text": text, "n": np.int64(-i), "p": np.float32(0.25)} for i, text in enumerate(texts))
    write_table(tmp_path / f"a.{format}", records, format)
    table = read_table(tmp_path / f"a.{format}")
    assert table.columns == {"text": texts, "n": [0, -1, -2, -3, -4, -5], "p": [0.25] * 6}


def test_csv_cannot_start_a_formula():
    stream = io.StringIO()
    write_table(stream, [{"=text": text, "n": -1.5} for text in FORMULAS], "csv")
    assert stream.getvalue() == "'=text,n\n" + "".join(f"'{text},-1.5\n" for text in FORMULAS)


def test_a_csv_file_tells_excel_its_encoding(tmp_path):
    write_table(tmp_path / "a.csv", [{"text": "好"}, {"tags": ["好"]}], "csv")
    assert (tmp_path / "a.csv").read_bytes() == 'text,tags\n好,\n,"[""好""]"\n'.encode("utf-8-sig")


def test_a_sheet_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    texts = [*FORMULAS, "#N/A", "007"]
    write_table(tmp_path / "a.xlsx", [{"text": text, "p": 0.5, "id": 10**18 + 1} for text in texts], "xlsx")
    rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.iter_rows(min_row=2)
    cells = [[(cell.value, cell.data_type) for cell in row] for row in rows]
    assert cells == [[(text, "s"), (0.5, "n"), ("1000000000000000001", "s")] for text in texts]


def test_what_a_sheet_cannot_hold_is_refused_and_the_old_file_is_kept(tmp_path, monkeypatch):
    path = tmp_path / "a.xlsx"
    path.write_text("old")
    monkeypatch.setattr(writing, "_SHEET_ROWS", 3)
    with pytest.raises(UserError, match="holds 2 rows"):
        write_table(path, [{"text": "a"}] * 3, "xlsx")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_mixed_column_is_text_in_parquet(tmp_path):
    write_table(tmp_path / "a.parquet", [{"text": "a", "id": id} for id in (1, "b", None)], "parquet")
    assert read_table(tmp_path / "a.parquet").columns["id"] == ["1", "b", None]


@pytest.mark.parametrize(("format", "message"), [("xlsx", "needs a file"), ("doc", "Unknown table format")])
def test_a_wrong_format_is_refused(format, message):
    with pytest.raises(UserError, match=message):
        write_table(io.StringIO(), [], format)


def test_a_long_text_goes_on_in_further_cells(tmp_path):
    texts = ["short", "ab " * 30_000, "😀\x07" * 20_000]
    write_table(tmp_path / "a.xlsx", [{"text": text, "p": 0.5} for text in texts], "xlsx")
    header, *rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.values
    assert header[:2] == ("text", "text (continued 1)")
    assert max(len(str(cell).encode("utf-16-le")) // 2 for row in rows for cell in row) == 32_767
    assert read_table(tmp_path / "a.xlsx").columns == {"text": texts, "p": [0.5] * 3}


@pytest.mark.parametrize(("terminal", "shown"), [(True, r"\x1b[31m\u202e"), (False, "\x1b[31m\u202e")])
def test_a_terminal_obeys_nothing_in_csv(terminal, shown):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    write_table(stream, [{"\x1b[31m\u202e": "a \x1b[31m\u202e"}], "csv")
    assert stream.getvalue() == f"{shown}\na {shown}\n"


def test_an_empty_object_reaches_parquet(tmp_path):
    write_table(tmp_path / "a.parquet", [{"text": "a", "meta": {}}], "parquet")
    assert read_table(tmp_path / "a.parquet").columns["meta"] == ["{}"]
