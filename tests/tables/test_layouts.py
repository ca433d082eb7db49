"""Files of lines: .txt files and stdin."""

import io
import itertools
import sys

import pytest

from sentjax.errors import UserError
from sentjax.tables import label_lists, stream_stdin, streaming

TEXTS = ["I liked it, truly.", '"Slow" is the word.', "Ask me@home about it", "Never again."]
LABELS = ["positive", "negative", "positive", "negative"]
LAYOUTS = {
    "{text}\t{label}": "a table",
    "{label}\t{text}": "a table",
    "{text}@{label}": "text@label",
    "__label__{label} {text}": "texts with fastText's __label__",
    "{text} __label__{label}": "texts with fastText's __label__",
}


def written(layout):
    return "".join(layout.format(text=text, label=label) + "\n" for text, label in zip(TEXTS, LABELS))


@pytest.mark.parametrize("name", ["a.txt", "-"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_command_reads_labelled_lines_in_one_way(read, caplog, layout, name):
    for labelled in (False, None, True):
        caplog.clear()
        table = read(written(layout), name, labelled=labelled)
        assert table.texts == TEXTS and f"reading the lines as {LAYOUTS[layout]}" in caplog.text
    assert table.labels == LABELS
    assert read(written(layout), name, lines=True).texts == written(layout).splitlines()


@pytest.mark.parametrize(
    "content", ["so good,joy\nso bad,ire\nall fine,joy\ntoo long,ire\n", "shop,comment\na,so good\nb,so bad\n"]
)
def test_lines_with_commas_may_be_a_table(read, content):
    assert read(content, "a.txt", labelled=False).texts[:2] == ["so good", "so bad"]


@pytest.mark.parametrize(
    "lines",
    [
        ["Well, fine", "Well, dull", "Oh, fine", "Oh, dull"],
        ["Thanks @united", "Late again @delta", "Well done @delta", "Lost my bag @united"],
        ["\tAn indented line", "\tAnd another"],
        ["I paid 1,000", "It cost 2,500"],
        ["发货很快,书不错", "太差了,不推荐"] * 3,
    ],
)
def test_texts_that_only_resemble_a_table_stay_whole(read, caplog, lines):
    assert read("\n".join(lines), "a.txt").texts == lines and not caplog.text


def test_a_first_line_that_may_be_a_text_is_never_dropped(read):
    lines = ["服务很好,内容,还行", "发货很慢,书很旧,差劲"]
    with pytest.raises(UserError, match=r"line 1 .* may be a header or a text.*--lines"):
        read("\n".join(lines), "a.txt")
    assert read("\n".join(lines), "a.txt", lines=True).texts == lines


def test_fasttext_lines_may_have_several_labels(read):
    table = read("__label__b __label__a Both\n__label__a One\n", "food.train", labelled=True)
    assert (table.texts, label_lists(table)) == (["Both", "One"], [("a", "b"), ("a",)])


class Trickle(io.BytesIO):
    """Gives a few bytes at a time, as a slow writer does."""

    def read1(self, size):
        return super().read1(3)


@pytest.fixture
def trickle(monkeypatch):
    def trickle(data):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(Trickle(data)))
        return sys.stdin.buffer

    return trickle


@pytest.mark.parametrize(
    ("content", "options", "batches"),
    [
        ("\ufeffgood\r\n\r\n很好看\r\nlast", {}, 4),
        ('id,text\n1,"two\nlines"\n\n2,"a, b"\n3,last\n', {}, 3),
        ("1;It was good\n2;It was bad\n", {"text_column": "2"}, 2),
        ('{"text": "a", "id": 1}\n\n{"id": 2, "text": "b"}\n', {}, 2),
        ("My title\nid,text\n1,good\n2,bad\n", {"text_column": "text"}, 1),
        ("blurb\tscore\nso good\t1\nso bad\t0\n", {}, 1),
        *((written(layout), {}, 4) for layout in LAYOUTS),
    ],
)
def test_a_stream_gives_the_rows_of_the_whole_as_they_arrive(read, trickle, content, options, batches):
    whole = read(content, "-", labelled=False, **options)
    trickle(content.encode())
    tables = list(stream_stdin(**options))
    assert len(tables) == batches
    assert [row for table in tables for row in table.rows] == whole.rows
    assert {name: [cell for table in tables for cell in table.columns[name]] for name in whole.columns} == whole.columns


def test_a_line_is_given_before_the_next_is_read(trickle):
    stream = trickle(b"first\nsecond\n")
    assert next(stream_stdin()).texts == ["first"] and stream.tell() == len("first\n")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"one\ntwo\ncaf\xe9\n", "line 3, is not valid utf-8"),
        (b"id,text\n1,a\n\n2,b,c\n", "row 4, has 3 cell"),
        (b'id,text\n1,a\n2,"b\n', "row 3, has an unmatched double quote"),
        (b"", "no rows"),
    ],
)
def test_a_fault_in_a_stream_is_named_with_its_line(trickle, data, message):
    trickle(data)
    with pytest.raises(UserError, match=message):
        list(stream_stdin())


def test_lines_above_a_short_table_do_not_hide_it(read):
    assert read("My reviews\nSaved in May\n" + written("{text}\t{label}"), "a.txt", labelled=False).texts == TEXTS


def test_a_writer_that_never_pauses_is_answered_too(trickle, monkeypatch):
    monkeypatch.setattr(streaming, "_more_is_waiting", lambda stream: True)
    monkeypatch.setattr(streaming.time, "monotonic", itertools.count(step=0.05).__next__)
    stream = trickle(b"ab\n" * 100)
    assert next(stream_stdin()).texts[0] == "ab" and stream.tell() < 30


@pytest.mark.parametrize("line", ["Thanks a lot &lt;3", "I would give it, 5", "It took 2,5", "1,5 hours late"])
def test_one_line_that_ends_with_a_digit_is_a_text(read, line):
    assert read(line, "-").texts == [line]


def test_labels_after_at_signs_need_not_be_usual_ones(read):
    assert read("We won!@joy\nThey lied .@anger\n", "a.txt").labels == ["joy", "anger"]
