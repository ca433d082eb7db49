"""Pictures of interactions, for a rule in which "not" turns "bad"."""

import json

import numpy as np
import pytest

import sentjax
from sentjax.render import figures, pages, terminal, turns
from sentjax.tasks import softmax


def negating(texts):
    def log_odds(words):
        return ("bad" in words) * (1 if "not" in words else -3)

    return softmax(np.array([[0, log_odds(text.split())] for text in texts]))


def explain(text):
    return sentjax.wrap(negating, ["negative", "positive"]).explain(text, method="interaction")[0]


def test_each_picture_shows_that_not_turns_bad():
    explanation = explain("it is not that bad")
    assert turns.strongest(explanation) == [("bad", "not", pytest.approx(-3), pytest.approx(1))]
    assert "“not” turns “bad”: bad[-3.00] without “not”, bad[+1.00] with “not”" in terminal.show(explanation, False)
    assert "“not” turns “bad”" in pages.page([explanation])
    assert "“not” turns “bad”" in [text.get_text() for text in figures.figure([explanation]).axes[0].texts]


def test_a_picture_says_when_words_do_not_interact():
    assert turns.NONE in terminal.show(explain("it is bad"), colour=True)


def test_the_command_writes_interactions_and_swaps(cli, run_dir):
    common = ("explain", f"--run={run_dir}", "--text=a dull film")
    record = json.loads(cli(*common, "--method=interaction", "--reach=1", "--format=json")[1])
    assert [(each["first"], each["second"]) for each in record["interactions"]] == [(0, 1), (1, 2)]
    assert "” for “dull”" in cli(*common, "--counterfactual", "--swap")[1]
    assert "--swap" in cli(*common, "--swap")[2] and "--reach" in cli(*common, "--reach=2")[2]
