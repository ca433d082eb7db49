"""Word vectors to start an embedding from: trained with word2vec, or read from a file."""

import bz2
import gzip
import io
import logging
import lzma
import zlib
from collections.abc import Callable, Container, Iterator, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from sentjax.errors import UserError
from sentjax.storage import cached_arrays, digest, digest_arrays
from sentjax.text import skipgram
from sentjax.text.reading import RESERVED_IDS

log = logging.getLogger(__name__)

_OPENERS: dict[str, Callable[..., IO[bytes]]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}  # type: ignore[dict-item]
_WORD_VISITS = 10_000_000
_MOST_DIMENSIONS = 2**16

Entries = Iterator[tuple[str, np.ndarray]]


def word2vec(texts: Sequence[np.ndarray], vocab_size: int, size: int, epochs: int) -> np.ndarray:
    """[vocab_size, size]: vectors for texts of ids, with NaN for ids that never occur. The result is seeded and cached.

    With `epochs` 0, it makes about 10 million word visits, in 1 to 10 epochs.
    """
    epochs = epochs or int(np.clip(_WORD_VISITS // sum(map(len, texts)), 1, 10))
    key = digest(digest_arrays(texts), vocab_size, size, epochs, Path(skipgram.__file__).read_text("utf-8"))
    return cached_arrays("word2vec", key, lambda: {"table": skipgram.train(texts, vocab_size, size, epochs)})["table"]


def _text_entries(file: IO[bytes], wanted: Container[str]) -> Entries:
    """Each line has a word and its numbers. Only those of wanted words are parsed."""
    size = 0
    for line in io.TextIOWrapper(file, "utf-8-sig", errors="replace"):
        if not size and len(line.split()) > 2:  # The first line that is neither blank nor word2vec's header.
            size = len(np.array(line.split()[1:], float))
        if not size or line.isspace() or line.split(maxsplit=1)[0].lower() not in wanted:
            continue
        word, *numbers = line.split()
        if len(numbers) < size:
            raise ValueError(f"{word!r} has {len(numbers)} numbers, and the first word has {size}")
        if len(numbers) == size:  # A longer line is that of a phrase with spaces in it.
            yield word, np.array(numbers, np.float32)


def _binary_word(file: IO[bytes]) -> str:
    spelling = bytearray()
    while not spelling.endswith(b" "):
        byte = file.read(1)
        if not byte:
            raise EOFError("it ends too early")
        spelling += byte
    return spelling.decode(errors="replace").strip()


def _binary_entries(file: IO[bytes], wanted: Container[str]) -> Entries:
    """A line with two sizes, and then each word, a space and its 32-bit floats."""
    header = file.readline(100).split()
    if len(header) != 2 or not all(map(bytes.isdigit, header)) or not 0 < int(header[1]) <= _MOST_DIMENSIONS:
        raise ValueError("its first line does not give the number of words and of dimensions")
    count, size = map(int, header)
    for _ in range(count):
        word, numbers = _binary_word(file), file.read(4 * size)
        if word.lower() in wanted:
            yield word, np.frombuffer(numbers, "<f4", count=size)


def read_vectors(path: Path, vocabulary: Sequence[str]) -> np.ndarray:
    """[ids, size]: vectors from a GloVe file, or a word2vec one (binary if named .bin), with NaN for missing words.

    The file may be compressed. A word in lower case is preferred to the same word in another.
    """
    id_of = {term: id_ for id_, term in enumerate(vocabulary, RESERVED_IDS)}
    entries = _binary_entries if ".bin" in path.suffixes else _text_entries
    found: dict[int, np.ndarray] = {}
    with _OPENERS.get(path.suffix, open)(path, "rb") as file:
        try:
            for word, vector in entries(file, id_of):
                id_ = id_of[word.lower()]
                if id_ not in found or word in id_of:
                    found[id_] = vector
        except (ValueError, EOFError, OSError, zlib.error, lzma.LZMAError) as error:
            raise UserError(f"{path} is not a file of GloVe or word2vec vectors ({error}); give another.") from error
    if not found:
        raise UserError(f"{path} has no word of the vocabulary; use vectors for the language of the texts.")
    log.info("%s has vectors for %d of %d words.", path.name, len(found), len(vocabulary))
    vectors = np.stack(list(found.values()))
    table = np.full((len(vocabulary) + RESERVED_IDS, vectors.shape[1]), np.nan, np.float32)
    table[list(found)] = vectors
    return table
