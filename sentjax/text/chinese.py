"""Chinese word segmentation with jieba, which takes a second to load and so is loaded on first use."""

import functools
import logging
import warnings
from typing import TYPE_CHECKING

from sentjax.storage import cache_dir

if TYPE_CHECKING:
    import jieba
    import jieba.posseg


@functools.cache
def _segmenter() -> "jieba.Tokenizer":
    with warnings.catch_warnings(action="ignore"):  # jieba warns about its own escapes and imports.
        import jieba
    jieba.setLogLevel(logging.WARNING)
    # The default segmenter is shared with the user's code, and loads its cache from a folder that anyone can write.
    segmenter = jieba.Tokenizer()
    segmenter.tmp_dir = str(cache_dir("jieba"))
    return segmenter


@functools.cache
def _tagger() -> "jieba.posseg.POSTokenizer":
    segmenter = _segmenter()
    with warnings.catch_warnings(action="ignore"):
        from jieba import posseg
    return posseg.POSTokenizer(segmenter)


def words(run: str) -> list[str]:
    """The words that make up a run of Chinese characters."""
    return _segmenter().lcut(run)


def tagged_words(run: str) -> list[tuple[str, str]]:
    """Each word with its part of speech. The tagger may choose other words than `words` does."""
    return [(pair.word, pair.flag) for pair in _tagger().cut(run)]
