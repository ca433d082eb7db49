import gzip
import lzma
import sys

import numpy as np
import pytest

from sentjax.errors import UserError
from sentjax.text import skipgram
from sentjax.text.vectors import read_vectors, word2vec

FILES = {
    "glove.txt": b"good 1 2\nBad 3 4\n",
    "windows.txt": b"\xef\xbb\xbfgood 1 2\r\nBad 3 4\r\n\r\n",
    "word2vec.txt": b"2 2\ngood 1 2\nBad 3 4\n",
    "word2vec.bin": b"2 2\ngood " + np.float32([1, 2]).tobytes() + b"Bad " + np.float32([3, 4]).tobytes(),
    "phrases.txt": b"good 1 2\ngood day 5 6\nGOOD 7 8\nBad\t3\t4\n",
}
FILES["word2vec.bin.gz"] = gzip.compress(FILES["word2vec.bin"].replace(b"Bad", b"\nBad"))
FILES["glove.txt.xz"] = lzma.compress(FILES["glove.txt"])


@pytest.fixture(autouse=True)
def no_gensim(monkeypatch):
    """It cannot be installed on every Python that sentjax runs on."""
    monkeypatch.setitem(sys.modules, "gensim", None)


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_table(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    table = read_vectors(tmp_path / name, ["bad", "rare", "good"])
    np.testing.assert_array_equal(table[2:], [[3, 4], [np.nan, np.nan], [1, 2]])


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b"some plain words\n", "not a file of"),
        ("a.txt", b"other 1 2\n", "no word"),
        ("a.txt", b"other 1 2\ngood 1", "'good' has 1 numbers"),
        ("a.txt.gz", b"good 1 2\n", "not a file of"),
        ("a.bin", FILES["word2vec.bin"][:-10], "ends too early"),
        ("a.bin", FILES["glove.txt"], "first line"),
    ],
)
def test_useless_files_are_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UserError, match=cause):
        read_vectors(tmp_path / name, ["good"])


def test_word2vec_puts_words_of_one_topic_together():
    rng = np.random.default_rng(0)
    texts = [rng.integers(2, 52, 20) + 50 * (row % 2) for row in range(600)]
    table = word2vec(texts, 103, 8, epochs=10)
    assert np.isnan(table[[0, 102]]).all()
    centred = table[2:102] - table[2:102].mean(axis=0)
    assert (centred[:50] @ centred[:50].T).mean() > 0 > (centred[:50] @ centred[50:].T).max()
    np.testing.assert_array_equal(table, skipgram.train(texts, 103, 8, epochs=10))
