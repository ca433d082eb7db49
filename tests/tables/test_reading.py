import bz2
import csv
import datetime
import gzip
import json
import logging
import lzma
import subprocess
import sys

import pytest
from table_files import CHINESE, DELTA, ENGLISH, HEADER, delimited, parquet, workbook, zipped

from sentjax.errors import UserError
from sentjax.tables import read_table

SAVED = {
    "plain.csv": delimited,
    "semicolons.csv": lambda rows: delimited(rows, delimiter=";"),
    "tabs.csv": lambda rows: delimited(rows, delimiter="\t"),
    "plain.TSV": lambda rows: delimited(rows, delimiter="\t"),
    "quoted.csv": lambda rows: delimited(rows, quoting=csv.QUOTE_ALL),
    "spaced.csv": lambda rows: delimited(rows, delimiter="\x01", quoting=csv.QUOTE_ALL).replace("\x01", ", "),
    "crlf.csv": lambda rows: delimited(rows).replace("\n", "\r\n"),
    "bom.csv": lambda rows: delimited(rows).encode("utf-8-sig"),
    "utf16.txt": lambda rows: delimited(rows, delimiter="\t").encode("utf-16"),
    "title.csv": lambda rows: delimited([["Reviews"], ["Comment:", "by", "me"], [], *rows]),
    "blank.csv": lambda rows: delimited([*rows[:2], [], ["  "], *rows[2:], ["", "", ""]]),
    "trailing.csv": lambda rows: delimited([*row, ""] for row in rows),
    "joined.csv": lambda rows: delimited([*rows[:2], rows[0], *rows[2:]]),
    "plain.jsonl": lambda rows: "\n".join(json.dumps(dict(zip(HEADER, row))) for row in rows[1:]),
    "array.json": lambda rows: json.dumps([dict(zip(HEADER, row)) for row in rows[1:]], indent=1),
    "plain.xlsx": lambda rows: workbook(data=rows),
    "offset.xlsx": lambda rows: workbook(notes=[["From May"]], data=[["Reviews"], [], *([None, *r] for r in rows)]),
    "plain.parquet": lambda rows: parquet({column[0]: list(column[1:]) for column in zip(*rows)}),
    "-": delimited,
    "plain.csv.gz": lambda rows: gzip.compress(delimited(rows).encode()),
    "plain.txt.BZ2": lambda rows: bz2.compress(delimited(rows).encode("utf-16")),
    "plain.xlsx.xz": lambda rows: lzma.compress(workbook(data=rows)),
    "plain.zip": lambda rows: zipped({"d/a.csv": delimited(rows), "d/README.txt": "", "__MACOSX/d/._a.csv": ""}),
    "stray.xlsx": lambda rows: workbook(stray="XFD20000", data=rows),
}


@pytest.mark.parametrize("rows", [ENGLISH, CHINESE], ids=["en", "zh"])
@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_table(read, name, rows):
    table = read(SAVED[name]([HEADER, *rows]), name)
    ids, texts, labels = map(list, zip(*rows))
    assert (table.texts, table.labels) == (texts, labels)
    assert table.columns == {"id": ids, "text": texts, "label": labels}


@pytest.mark.parametrize(
    ("rows", "encoding"), [(ENGLISH, "cp1252"), (CHINESE, "gb18030"), (CHINESE, "utf-16"), (CHINESE, "utf-8")]
)
def test_an_encoding_is_detected_and_named_unless_it_is_utf8(read, caplog, rows, encoding):
    caplog.set_level(logging.INFO, "sentjax")
    assert read(delimited([HEADER, *rows]).encode(encoding)).texts == [row[1] for row in rows]
    assert (f"as {encoding}" in caplog.text) == (encoding != "utf-8")


def test_ascii_is_not_remarked_on(read, caplog):
    caplog.set_level(logging.INFO, "sentjax")
    read("text,label\ngood,1\n")
    assert not caplog.text


def test_the_encoding_is_judged_on_the_whole_file(read):
    assert read((("a" * 999 + "\n") * 300 + "café noir").encode("cp1252"), "a.txt").texts[-1] == "café noir"


def test_the_encoding_can_be_given(read):
    assert read("text\n這部電影\n".encode("big5"), encoding="big5").texts == ["這部電影"]


def test_letter_case_does_not_matter(read):
    table = read("ID,Review Text ,LABEL\n1,Good,Positive\n2,Bad, NEGATIVE \n")
    assert (table.texts, table.labels) == (["Good", "Bad"], ["positive", "negative"])
    assert table.columns["LABEL"] == ["Positive", " NEGATIVE "]


GAPS = 'A title\ntext,label\n"two\nlines",a\n\n,b\nno label,\nlast,b\n'


def test_labelled_reading_counts_what_it_skips(read, caplog):
    table = read(GAPS, labelled=True)
    assert (table.texts, table.rows) == (["two\nlines", "last"], [3, 7])
    assert table.columns["label"] == ["a", "b"]
    assert table.skipped == {"above the header": 1, "blank": 1, "no text": 1, "no label": 1}
    assert "1 (no label)" in caplog.text


@pytest.mark.parametrize(("labelled", "labels"), [(False, None), (None, ["a", "b", None, "b"])])
def test_other_reading_keeps_every_row(read, labelled, labels):
    table = read(GAPS, labelled=labelled)
    assert (table.texts, table.labels) == (["two\nlines", "", "no label", "last"], labels)


@pytest.mark.parametrize("name", ["a.txt", "-"])
def test_output_line_n_is_input_line_n(read, name):
    lines = ["Review, at last", "", '"quoted', "a\u2028b\x0cc\td", ""]
    table = read("\r\n".join(lines) + "\r\n", name, labelled=False)
    assert (table.texts, table.rows) == (lines, [1, 2, 3, 4, 5])


@pytest.mark.parametrize(
    ("content", "options", "texts", "labels"),
    [
        ("blurb,kind\nso good,a\nso bad,b\nall fine,a\ntoo long,b\n", {}, ["so good", "so bad"], ["a", "b"]),
        ("so good\t1\nso bad\t0\nall fine\t1\ntoo long\t0\n", {}, ["so good", "so bad"], ["1", "0"]),
        ("good,1\nbad,2\n", {"text_column": "1", "label_column": "2"}, ["good", "bad"], ["1", "2"]),
        ("A,B,text\nx,y,z\n", {"text_column": "a", "label_column": "b"}, ["x"], ["y"]),
        ("id,review,rating\n1,good,5\n2,bad,1\n", {}, ["good", "bad"], ["5", "1"]),
        ("post,body,label\n17,good,a\n", {}, ["good"], ["a"]),
        ("评论内容,标签\n好,1\n", {}, ["好"], ["1"]),
        (",text,class\n0,good,review\n1,bad,spam\n", {}, ["good", "bad"], ["review", "spam"]),
        ("note,kind\na b,review\nc d,ad\ne f,review\ng h,ad\n", {}, ["a b", "c d"], ["review", "ad"]),
        ('text\tlabel\n"Great" film\t1\nbad\t0\n', {}, ['"Great" film', "bad"], ["1", "0"]),
        ('text\tlabel\n"Open\t1\nshut"\t0\n', {}, ['"Open', 'shut"'], ["1", "0"]),
    ],
)
def test_columns_are_found(read, content, options, texts, labels):
    table = read(content, labelled=True, **options)
    assert (table.texts[:2], table.labels[:2]) == (texts, labels)


def test_one_column_keeps_its_commas_and_empty_texts(read):
    assert read('text\nGood, very good\n""\n"Bad, sadly"\n').texts == ["Good, very good", "", "Bad, sadly"]


def test_a_text_may_be_longer_than_the_csv_modules_default_limit(read):
    assert len(read("text,label\n" + "a" * 200_000 + ",1\n").texts[0]) == 200_000


def test_columns_hold_json_values_and_lose_no_digits(read):
    table = read("text,zip,id,price,n\n1 a,007,1234567890123456789,4.50,-2.5\n")
    assert [values[0] for values in table.columns.values()] == ["1 a", "007", "1234567890123456789", "4.50", -2.5]
    table = read(parquet({"text": ["a"], "on": [datetime.date(2020, 1, 2)], "x": [float("nan")]}), "a.parquet")
    assert table.columns == {"text": ["a"], "on": ["2020-01-02"], "x": [None]}
    assert read('{"text": "cut \\ud83d"}', "-").texts == ["cut \ufffd"]


@pytest.mark.parametrize(
    ("content", "name", "options", "message"),
    [
        ("text,review,label\na,b,c\n", "a.csv", {}, "'text', 'review'.*--text_column"),
        ("text,text,label\na,b,c\n", "a.csv", {}, r"'text', 'text \(2\)'.*--text_column"),
        ("text,label,sentiment\na,b,c\n", "a.csv", {}, "'label', 'sentiment'.*--label_column"),
        ("id,text\n1,a\n2,b\n", "a.csv", {}, "no clear label.*--label_column"),
        ("so good\nso bad\n", "a.csv", {}, "row 1 .*header or data.*--text_column"),
        ("so good\nso bad\n", "a.txt", {}, "no labels"),
        ("Reviews\nblurb,kind\na b,x\nc d,y\n", "a.csv", {"labelled": False}, "row 2, has 2 cell"),
        ("text,label\na,b\n", "a.csv", {"text_column": "body"}, "no column 'body'.*'text', 'label'"),
        ("text,label\na,b\n", "a.csv", {"text_column": "0"}, "no column '0'"),
        ("text,label\na,b\n", "a.csv", {"text_column": "1", "label_column": "text"}, "both name"),
        ("text,label\na,1\nb, c,0\n", "a.csv", {}, "row 3, has 3 cell"),
        ("text,label\na,1\nb\n", "a.csv", {}, "row 3, has 1 cell"),
        ('text,label\na,1\n"b,0\nc,1\n', "a.csv", {}, "row 3, has an unmatched double quote"),
        ("text,label\na,\n", "a.csv", {}, "No row"),
        ("text,label\n", "a.csv", {}, "no rows"),
        ("", "a.xlsx", {}, "no rows"),
        (b"text\n\xe9\n", "a.csv", {"encoding": "utf-8"}, "line 2.*--encoding"),
        ("text\n", "a.csv", {"encoding": "klingon"}, "Unknown encoding"),
        (bytes(range(32)) * 9, "a.csv", {}, "not look like text"),
        ('{"text": "a"}\n{oops\n', "a.jsonl", {}, "line 2, is not JSON"),
        ('{"text": "a"}\n3\n', "a.jsonl", {}, "row 2, is not an object"),
        ('{"text": ["a"], "label": 1}', "a.jsonl", {}, "row 1.*--text_column"),
        ('{"text": "a"}\n{"text": ' + "[" * 100_000, "a.jsonl", {}, "line 2, has values nested over 50"),
        ('{"text": "a", "x": ' + "[" * 400 + "]" * 400 + "}", "a.jsonl", {}, "line 1, has values nested over 50"),
        (b"text,label\n" + "I’m in a café,a\n".encode() * 3 + b"caf\xe9,b\n", "a.csv", {}, "UTF-8, but line 5"),
        ("text,label\n很好看,a\n很难看".encode()[:-1] + b",b\n", "a.csv", {}, "UTF-8, but line 3"),
        ("text,label\n这部电影很好看,a\n很难看".encode("gb18030")[:-1] + b",b\n", "a.csv", {}, "damaged character"),
        ("text,label\nочень хороший фильм,a\n".encode("cp1251"), "a.csv", {}, "not detected.*--encoding"),
        ("text,label\ncafé,a\n".encode("cp1252"), "-", {}, "line 2, is not valid utf-8"),
        ("text\n", "a.csv", {"encoding": "zlib"}, "Unknown encoding"),
        (workbook(a=[HEADER, *ENGLISH], b=[HEADER, *CHINESE]), "a.xlsx", {}, "several sheets.*'a', 'b'"),
        ("text", "a.xlsx", {}, "not a readable workbook"),
        ("text", "a.parquet", {}, "not a readable Parquet"),
        (gzip.compress(b"text\na\n")[:-4], "a.csv.gz", {}, "cannot be unpacked"),
        ("text", "a.zip", {}, "cannot be unpacked"),
        (zipped({"train.txt": "a", "test.txt": "b"}), "a.zip", {}, "several files of data.*'train.txt', 'test.txt'"),
        (gzip.compress(b"text"), "a.tar.gz", {}, r"Cannot read a \.tar"),
        ("text", "a.xlsx", {"lines": True}, "--lines does not apply"),
        ("text", "a.pdf", {}, r"Cannot read a \.pdf"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_doubtful_file_gets_one_line_with_the_cause(read, content, name, options, message):
    with pytest.raises(UserError, match=message) as caught:
        read(content, name, **{"labelled": True, **options})
    assert "\n" not in str(caught.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UserError, match=r"absent\.csv: No such file"):
        read_table(tmp_path / "absent.csv")


def test_reading_text_imports_no_heavy_library(tmp_path):
    (tmp_path / "a.csv").write_text("text\ngood\n")
    code = "import sys, sentjax.tables as t; t.read_table('a.csv'); print({'pandas', 'pyarrow'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True) == "set()\n"


MOODS = ["It broke at once,angry", "We won the cup,happy", "They lost my bag,angry", "It all went well,happy"] * 2


@pytest.mark.parametrize("odd", ["A calm day at home,content", "Calm,content", "Review,happy"])
def test_a_value_that_reads_as_a_name_is_no_header(read, odd):
    lines = [*MOODS[:4], odd, *MOODS[4:], "One more text,happy"]
    table = read("\n".join(lines), labelled=True, text_column="1")
    assert [f"{text},{label}" for text, label in zip(table.texts, table.labels)] == lines


def test_a_file_without_a_header_keeps_every_row(read):
    lines = [*MOODS[:4], "A calm day at home,content", "I had a feast,happy", "The train was late,angry"]
    assert read("\n".join(lines), labelled=True).labels == [line.split(",")[1] for line in lines]


@pytest.mark.parametrize(
    "lines",
    [
        ["A calm day at home,content", *MOODS],
        ["A calm day at home,serene", *MOODS],
        ["Loved it", "Content", "Hated it"],
        ["服务很好,内容,还行", "发货很慢,书很旧,差劲", "质量太差,不要买,退了"],
    ],
)
def test_a_first_row_that_may_be_data_is_never_dropped(read, lines):
    with pytest.raises(UserError, match=r"row 1 .* may be a header or data; pass --text_column"):
        read("\n".join(lines), labelled=False)


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("id,premise,hypothesis,label", {"paired": True}),
        ("id,Sentence 1,Sentence 2,label", {"paired": True}),
        ("id,title,body,label", {"text_column": "title", "pair_column": "3"}),
    ],
)
def test_two_columns_make_pairs(read, header, options):
    table = read(
        f"{header}\n1,It rains.,007,yes\n2,It snows.,,no\n3,It is hot.,It is cold.,no\n", labelled=True, **options
    )
    assert (table.pairs(), table.labels) == ([("It rains.", "007"), ("It is hot.", "It is cold.")], ["yes", "no"])


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "a.txt").write_text("good")
    assert read_table("~/a.txt").texts == ["good"]


def test_a_huge_integer_is_text(read):
    assert read('{"text": "a", "id": ' + "9" * 5000 + "}", "a.jsonl").columns["id"] == ["9" * 5000]


@pytest.mark.parametrize("options", [{"row_group_size": 2}, DELTA])
def test_parquet_keeps_nested_and_missing_values(read, options):
    columns = {"text": ["a", "b", "a"], "tags": [["x"], None, ["y", "x"]], "who": [{"n": "p"}, {"n": None}, None]}
    assert read(parquet(columns, **options), "a.parquet").columns == columns


@pytest.mark.parametrize("top", ["sep=,\n", "My reviews\nSaved in May\n\n"])
def test_a_title_above_rows_without_a_header_is_no_row(read, top):
    assert read(top + "\n".join(MOODS), text_column="1").texts == [line.split(",")[0] for line in MOODS]
