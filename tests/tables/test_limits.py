import gzip
import tracemalloc

import pyarrow as pa
import pytest
from table_files import DELTA, ENGLISH, HEADER, parquet, workbook

from sentjax.errors import UserError
from sentjax.tables import limits, read_table


def test_input_over_the_limit_is_refused(read, tmp_path, monkeypatch):
    with open(tmp_path / "huge.csv", "wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(UserError, match="limit of 2 GB"):
        read_table(tmp_path / "huge.csv")
    monkeypatch.setattr(limits, "MAX_BYTES", 10)
    with pytest.raises(UserError, match="stdin is over the limit"):
        read("x" * 11, "-")


def test_a_stray_cell_costs_no_memory(read):
    data = workbook(stray="Z300000", data=[HEADER, *ENGLISH])
    tracemalloc.start()
    table = read(data, "a.xlsx")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(table.texts), table.skipped) == (5, {}) and peak < 20e6


LONG = ["a" * 1000] * 1000


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (parquet({"text": LONG}), "a.parquet", "once uncompressed, is over"),
        (parquet({"text": LONG}, **DELTA), "a.parquet", "once uncompressed, is over"),
        (parquet({"text": ["a"], "more": [[{"x": text} for text in LONG]]}), "a.parquet", "once uncompressed, is over"),
        (parquet({"text": pa.nulls(3000, pa.string())}), "a.parquet", "3,000 rows, and the limit is 2,000"),
        (parquet({"text": ["a"], "more": [[0] * 9999]}), "a.parquet", "10,000 cells"),
        ("".join(f'{{"key{n}": 1}}\n' for n in range(100)), "a.jsonl", "10,000 cells"),
        (gzip.compress(b"a" * 10**6), "a.txt.gz", "once uncompressed, is over"),
    ],
    ids=lambda value: value[:12] if isinstance(value, str) else "",
)
def test_a_small_file_that_expands_past_a_limit_is_refused(read, monkeypatch, content, name, message):
    for limit, value in {"MAX_BYTES": 100_000, "MAX_ROWS": 2000, "MAX_CELLS": 5000}.items():
        monkeypatch.setattr(limits, limit, value)
    with pytest.raises(UserError, match=message):
        read(content, name)
