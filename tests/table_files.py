"""Rows, and the bytes of files that hold them."""

import csv
import io
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

ENGLISH = [
    [1, "A “fine” film, café scenes; superb", "positive"],
    [2, 'He said "no".\nTwice.', "negative"],
    [3, "NA", "negative"],
    [4, "007", "positive"],
    [5, " null ", "negative"],
]
CHINESE = [[1, "今天天气真好，我很开心", "开心"], [2, "气死我了！又迟到了", "生气"], [3, "这部电影真好看", "开心"]]
HEADER = ["id", "text", "label"]
DELTA = {"use_dictionary": False, "column_encoding": {"text": "DELTA_BYTE_ARRAY"}}


def delimited(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return stream.getvalue()


def workbook(stray=None, **sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        if stray:
            sheet[stray] = " "
    book.save(stream)
    return stream.getvalue()


def parquet(columns, **options):
    stream = io.BytesIO()
    pq.write_table(pa.table(columns), stream, **options)
    return stream.getvalue()


def zipped(files):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return stream.getvalue()
