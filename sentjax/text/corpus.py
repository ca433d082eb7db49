"""Tokenizes a whole corpus once, and builds a vocabulary from it."""

import array
import dataclasses
import functools
import importlib.metadata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sentjax.progress import progress
from sentjax.storage import cached_arrays, digest, digest_texts
from sentjax.text.parses import Parsed
from sentjax.text.reading import RESERVED_IDS, UNKNOWN_ID
from sentjax.text.tokenizer import Form, Tokenizer

_TEXTS_A_JOB = 4000
_MOST_WORKERS = 8
# Starting worker processes takes about as long as tokenizing this many characters, with jieba and without.
_WORTH_WORKERS_WITH_JIEBA = 2_000_000
_WORTH_WORKERS = 200_000_000
# A change to one of these files or libraries may change a corpus's terms.
_SOURCES = ("tokens.py", "tokenizer.py", "chinese.py", "corpus.py")
_LIBRARIES = ("nltk", "jieba", "regex")


@dataclasses.dataclass(frozen=True)
class Corpus:
    """Texts as numbers into `terms`, laid end to end in `codes`."""

    terms: list[str]
    codes: np.ndarray
    lengths: np.ndarray

    def vocabulary(self, size: int, min_count: int) -> list[str]:
        """The `size` most frequent terms that occur `min_count` times or more. Ties go by spelling."""
        counts = np.bincount(self.codes, minlength=len(self.terms)).tolist()
        ranked = sorted((-count, term) for term, count in zip(self.terms, counts) if count >= min_count)
        return [term for _, term in ranked[:size]]

    def encode(self, vocabulary: Sequence[str]) -> list[np.ndarray]:
        """Each text's ids."""
        id_of = {term: id_ for id_, term in enumerate(vocabulary, RESERVED_IDS)}
        ids = np.array([id_of.get(term, UNKNOWN_ID) for term in self.terms], np.int32)[self.codes]
        ends = np.cumsum(self.lengths).tolist()
        return [ids[start:end] for start, end in zip([0, *ends], ends)]


def _tokenize_part(tokenizer: Tokenizer, texts: Sequence[str]) -> Corpus:
    code_of: dict[str, int] = {}

    @functools.cache
    def packed_codes(form: Form) -> bytes:
        codes = [code_of.setdefault(term, len(code_of)) for term in tokenizer.token(form).terms]
        return array.array("i", codes).tobytes()

    rows = [b"".join(map(packed_codes, tokenizer.cut(text, tokenizer.needs_chinese_words))) for text in texts]
    lengths = np.array([len(row) for row in rows], np.int64) // np.dtype(np.int32).itemsize
    return Corpus(list(code_of), np.frombuffer(b"".join(rows), np.int32), lengths)


def _joined(parts: Sequence[Corpus]) -> Corpus:
    code_of: dict[str, int] = {}
    codes = []
    for part in parts:
        new_codes = np.array([code_of.setdefault(term, len(code_of)) for term in part.terms], np.int32)
        codes.append(new_codes[part.codes])
    return Corpus(list(code_of), np.concatenate(codes), np.concatenate([part.lengths for part in parts]))


def _tokenize(tokenizer: Tokenizer, texts: Sequence[str]) -> Corpus:
    worth_workers = _WORTH_WORKERS_WITH_JIEBA if tokenizer.needs_chinese_words else _WORTH_WORKERS
    if sum(map(len, texts)) <= worth_workers:
        return _tokenize_part(tokenizer, texts)

    import joblib

    starts = range(0, len(texts), _TEXTS_A_JOB)
    jobs = (joblib.delayed(_tokenize_part)(tokenizer, texts[start : start + _TEXTS_A_JOB]) for start in starts)
    parts = joblib.Parallel(min(joblib.cpu_count(), _MOST_WORKERS), return_as="generator")(jobs)
    return _joined(list(progress(parts, "Tokenizing", total=len(starts))))


@functools.cache
def _code_digest() -> str:
    sources = [Path(__file__).with_name(name).read_text("utf-8") for name in _SOURCES]
    return digest(sources, [importlib.metadata.version(library) for library in _LIBRARIES])


def tokenize(tokenizer: Tokenizer, texts: Sequence[str]) -> Corpus:
    """The corpus, cached under its texts, the settings, the tokenizer's own source and its libraries' versions."""

    def compute() -> dict[str, np.ndarray]:
        corpus = _tokenize(tokenizer, texts)
        terms = np.frombuffer("\n".join(corpus.terms).encode(errors="surrogatepass"), np.uint8)
        return {"terms": terms, "codes": corpus.codes, "lengths": corpus.lengths}

    is_parsed = any(isinstance(text, Parsed) for text in texts)
    key = digest(digest_texts(texts), is_parsed, dataclasses.asdict(tokenizer), _code_digest())
    arrays = cached_arrays("tokens", key, compute)
    terms = arrays["terms"].tobytes().decode(errors="surrogatepass").split("\n")
    return Corpus(terms, arrays["codes"], arrays["lengths"])
