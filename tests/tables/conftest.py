import io
import sys

import pytest

from sentjax.tables import read_table


@pytest.fixture
def read(tmp_path, monkeypatch):
    def read(content, name="data.csv", **options):
        content = content if isinstance(content, bytes) else content.encode()
        if name == "-":
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
            return read_table("-", **options)
        (tmp_path / name).write_bytes(content)
        return read_table(tmp_path / name, **options)

    return read
