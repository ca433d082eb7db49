"""What every reader must do. A new reader gets a row in `MAKERS`."""

import functools
import json
import pickle
import tempfile
from pathlib import Path

import families
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sentjax
from sentjax.blend import BlendReader
from sentjax.blend.ngrams import commonest_ngrams
from sentjax.text import DELETED, READERS, SavedReader, Status, TextSettings, Tokenizer, WordReader, fit_reader, units

TEXTS = ["A great film, but didn't it drag?! :(", "", "我喜欢这个电影。 It's 3.50 ★", "the plot is dull"]


def fitted(**changes):
    return lambda: fit_reader(TextSettings(**changes), TEXTS)


def pretrained(family, *head, **options):
    def make():
        with tempfile.TemporaryDirectory() as folder:
            return sentjax.load(families.save(Path(folder), family, *head), **options).reader

    return make


def blend(pieces=lambda: None):
    return lambda: BlendReader(commonest_ngrams(TEXTS, 1000), pieces())


MAKERS = {
    "blend": blend(),
    "blend with an encoder": blend(pretrained("xlm-roberta")),
    "word pieces": pretrained("bert"),
    "byte pairs": pretrained("roberta"),
    "sentence pieces": pretrained("xlm-roberta"),
    "prompted": pretrained("llama", "ForCausalLM", prompt=families.PROMPT, answers=families.LONG_ANSWERS, chat=True),
    "nltk": fitted(tokenizer="nltk", punctuation=True, stop_words="english"),
    "jieba": fitted(tokenizer="jieba"),
    "jieba with characters": fitted(tokenizer="jieba", characters=True, punctuation=True),
    "treebank": fitted(tokenizer="treebank"),
    "format 1": lambda: WordReader(Tokenizer(punctuation=True, symbols=False, kana_runs=True), ["film", ":"]),
}
every_reader = pytest.mark.parametrize("name", MAKERS)

PIECES = ["<br />", "n't", "İ", "ß", "ﬁ", "@", "http://", "&amp;", "&#39;", "喜欢", "👨\u200d👩\u200d👧"]
PIECES += ["\ud83d", "film", " ", ".", ":", ")", "3", "\xad", "と", "\n"]
ANY_TEXT = st.lists(st.text() | st.sampled_from(PIECES)).map("".join)


@functools.cache
def reader_of(name):
    return MAKERS[name]()


def cut(row, reader):
    """Nine of a text's own ids, between its special tokens."""
    end = len(row) - len(reader.after)
    return row[: min(end, len(reader.before) + 9)] + row[end:]


def as_lists(reading):
    return [array.tolist() for array in (reading.ids, reading.spans, reading.slots, reading.status)]


def test_the_table_covers_every_built_in_reader():
    built_in = {kind for kind, reader in READERS.items() if reader.__module__.startswith("sentjax.")}
    assert {reader_of(name).save().settings["kind"] for name in MAKERS} >= built_in


@every_reader
@settings(derandomize=True, database=None, deadline=None, max_examples=60)
@given(text=ANY_TEXT)
def test_words_lie_in_order_in_any_text_and_its_ids(name, text):
    reader = reader_of(name)
    reading, fuller = reader.read(text), reader.read(text, punctuation=True)
    for found in (reading, fuller):
        edges = found.spans.ravel().tolist()
        assert edges == sorted(edges) and all(0 <= start < end <= len(text) for start, end in found.spans)
        assert all(0 <= first <= end <= len(found.ids) for first, end in found.slots)
        assert (np.diff(found.slots, axis=0) >= 0).all()
        assert np.diff(units.sentences(found)).sum() == len(found.spans) == len(found.status)
    assert ((reading.ids >= 0) & (reading.ids < reader.vocab_size)).all()
    assert reading.ids.tolist() == fuller.ids.tolist()
    assert reading.unscored == (len(fuller.spans) > len(reading.spans)) and not fuller.unscored


@every_reader
def test_hiding_a_word_changes_its_ids_and_no_others(name):
    reader = reader_of(name)
    reading = reader.read(TEXTS[0])
    for word, (first, end) in enumerate(reading.slots):
        expected = reading.ids.copy()
        expected[first:end] = DELETED if reader.mask_id is None else reader.mask_id
        assert reader.hide(reading, np.array([word])).ids.tolist() == expected.tolist()
        assert (first == end) == (reading.status[word] >= Status.DROPPED)
    assert as_lists(reading) == as_lists(reader.read(TEXTS[0]))


@every_reader
def test_whatever_is_read_can_be_hidden(name):
    reader = reader_of(name)
    reading = reader.read(TEXTS[0], punctuation=True)
    reached = [reader.hidden_positions(reading, np.array([word])) for word in range(len(reading.spans))]
    missed = reading.ids[~np.any(reached, axis=0)].tolist()
    spaces = reader.read("  ").ids.tolist()  # These include the special tokens.
    assert set(missed) <= set(spaces)


@every_reader
@pytest.mark.parametrize("inputs", [(), ("tree", "sentence_ends")])
def test_a_corpus_is_encoded_as_its_texts_are_read(name, inputs):
    reader = reader_of(name)
    encoded = reader.encode(TEXTS, inputs, max_length=9)
    expected = reader.arrays([reader.read(text) for text in TEXTS], inputs)
    assert list(encoded) == ["ids", *inputs]
    for key, rows in encoded.items():
        assert [row.tolist() for row in rows] == [cut(row.tolist(), reader) for row in expected[key]]
        assert list(map(len, rows)) == list(map(len, encoded["ids"]))


@every_reader
def test_a_reader_survives_json_and_pickling(name):
    reader = reader_of(name)
    saved = SavedReader(*json.loads(json.dumps(reader.save())))
    for copy in (READERS[saved.settings["kind"]].restore(saved), pickle.loads(pickle.dumps(reader))):
        assert copy.vocab_size == reader.vocab_size
        assert [as_lists(copy.read(text)) for text in TEXTS] == [as_lists(reader.read(text)) for text in TEXTS]
