import re

import pytest
import samples
from lexicon import ESCAPES, Lexicon, estimated

from sentjax.render import marks, terminal

STYLE = re.compile(r"\x1b\[[\d;]*m")


def shown(text, colour, names=("negative", "positive"), **question):
    return terminal.show(Lexicon(names).explain(text, **question)[0], colour)


def test_plain_spells_out_what_a_terminal_obeys():
    assert terminal.plain(f"a{ESCAPES}").isprintable()
    assert terminal.plain("\x1b[1m") == "\\x1b[1m"
    assert terminal.plain("很好 😀\r\nnaïve\tb\n") == "很好 😀\nnaïve b\n"


def test_scores_that_support_no_class_name_none():
    lines = shown("A dull plot, but great.", False, method="random").splitlines()
    assert "random; random by word" in lines[0] and not any("supports" in line for line in lines)


def test_without_colour_chinese_words_stand_apart():
    parts = [marks.Piece("失望", 0.0), marks.Piece("了", 1.0), marks.Piece("！")]
    assert terminal._annotated(parts) == ["失望 了[+1.00]！"]


def test_plain_imports_nothing_heavy():
    script = "import sys, sentjax.render.terminal; print(*sys.modules)"
    assert not {"numpy", "jinja2", "matplotlib", "jax"} & set(samples.python("-c", script).stdout.split())


def test_without_colour_the_scores_are_written_out():
    assert shown("A dull plot of Zork, but great.", False).splitlines() == [
        "positive (p = 0.731)  log-odds of positive; occlusion by word; mask: zero",
        "A dull[-1.00] plot of[x] Zork[?], but great[+2.00].",
        "[?] unknown word  [x] dropped stop word",
        "supports positive: great +2.00",
        "supports negative: dull -1.00",
    ]


@pytest.mark.parametrize("target", ["negative", "positive"])
def test_a_class_keeps_its_colour_and_the_text_is_the_users(target):
    line = shown("So  DULL, <br />but great!", True, target=target).splitlines()[1]
    assert STYLE.sub("", line) == "So  DULL, <br />but great!"
    assert "48;5;33mgreat" in line and "48;5;216mDULL" in line


def test_of_three_classes_the_legend_names_the_target():
    assert "opposes odd" in shown("weird but dull", True, ("bad", "good", "odd"))


@pytest.mark.parametrize("colour", [False, True])
@pytest.mark.parametrize("text", [f"great {ESCAPES} film", ESCAPES])
def test_no_escape_code_gets_through(colour, text):
    out = shown(text, colour, ("a" + ESCAPES, "b" + ESCAPES), unit="sentence")
    assert (STYLE.sub("", out) if colour else out).replace("\n", "").isprintable()


def test_a_text_without_scores_shows_its_note():
    assert "note: The text has no words" in shown("...", True)


def test_overlapping_phrases_share_their_words_by_the_mean():
    (explanation,) = Lexicon().explain("great plot dull film", unit="phrase", size=2)
    parts = marks.pieces(explanation)
    assert "".join(part.text for part in parts) == explanation.text
    assert [(part.text.strip(), part.score) for part in parts if part.text.strip()] == [
        ("great", 2),
        ("plot", 0.5),
        ("dull", -1),
        ("film", -1),
    ]


def test_estimates_are_marked_and_their_error_is_given():
    guessed = estimated(Lexicon().explain("dull but great")[0], exact=1)
    _, text, _, against, note = terminal.show(guessed, colour=False).splitlines()
    assert (text, against) == ("dull[≈-1.25] but great[+2.00]", "supports negative: dull ≈-1.25")
    assert "off by 0.50" in note
    assert re.findall(r"\[1;[\d;]*m(\w+)", terminal.show(guessed, colour=True)) == ["great"]
