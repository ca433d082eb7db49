import csv
import dataclasses
import io
import json

import encoders
import numpy as np
import pytest
from lexicon import Hasty, Lexicon
from scipy.special import softmax

import sentjax
from sentjax.analysis import compare, comparison_views
from sentjax.analysis.alignment import align

WEIGHTS = {"great": 3, "fine": 2, "slow": -1, "dull": -2}
TEXTS = ["great fine slow", "dull, fine and great", "fine", "?"]


def linear(names=("negative", "positive"), **changes):
    """A classifier whose score for a word is that word's weight, towards the class that means "positive"."""
    weights = WEIGHTS | changes

    def probabilities(texts):
        totals = [sum(weight * text.count(word) for word, weight in weights.items()) for text in texts]
        return softmax(np.outer(totals, [name.lower() in ("positive", "pos", "1") for name in names]), axis=1)

    return sentjax.wrap(probabilities, names)


def test_it_finds_where_two_models_differ():
    comparison = compare(linear(), linear(("POS", "NEG"), slow=4), TEXTS)
    assert [pair.correlation for pair in comparison.alignments] == [pytest.approx(-0.5), pytest.approx(1), None, None]
    np.testing.assert_allclose(comparison.alignments[0].scores, [[3, 2, -1], [3, 2, 4]])
    assert [record["row"] for record in comparison.texts()] == [0, 1, 2, 3]
    slow = {"word": "slow", "target": "positive", "count": 1, "first": pytest.approx(-1 / 3), "second": 1}
    assert comparison.words()[0] == slow
    summary = comparison.summary()
    assert (summary["texts"], summary["compared"], summary["same_label"]) == (4, 2, 1)
    assert (summary["rank_correlation"], summary["same_strongest_word"]) == (pytest.approx(0.25), 0.5)


def test_tokens_are_joined_where_they_overlap():
    (base,) = linear().explain("abcdefgh")

    def cut(spans, scores, last="known"):
        status = ["known"] * (len(spans) - 1) + [last]
        return dataclasses.replace(base, spans=spans, scores=scores, status=status, exact=[s != 2 for s in scores])

    pair = align(
        cut([(0, 2), (2, 3), (3, 4), (5, 6), (7, 8)], [1, 2, 3, 4, 5]),
        cut([(0, 1), (1, 3), (3, 4), (7, 8)], [10, 20, 40, 0], "unread"),
    )
    assert pair.tokens == ["abc", "d"] and pair.scores.tolist() == [[3, 3], [30, 40]]
    assert pair.exact.tolist() == [[False, True], [True, True]]


def test_other_class_names_need_two_targets():
    with pytest.raises(sentjax.UserError, match="two targets"):
        compare(linear(), linear(("0", "1")), TEXTS)
    comparison = compare(linear(), linear(("0", "1")), TEXTS, target=("positive", "0"))
    assert comparison.summary()["rank_correlation"] == pytest.approx(-1) and comparison.summary()["same_label"] is None
    with pytest.raises(sentjax.UserError, match="Unknown target"):
        compare(linear(), linear(), TEXTS, target="happy")


def test_among_three_classes_the_target_is_the_first_models_answer():
    names = ("negative", "neutral", "positive")
    comparison = compare(linear(names), linear(names[::-1], dull=5), ["dull", "great", "dull slow"])
    assert [pair.second.target for pair in comparison.alignments] == ["negative", "positive", "negative"]


@pytest.mark.parametrize("minutes, estimated, error", [(3, 1, pytest.approx((2 + 1 + 0.5) / 3 / 4)), (20, 0, None)])
def test_scores_are_estimated_when_exact_ones_would_take_too_long(caplog, minutes, estimated, error):
    comparison = compare(Lexicon(), Hasty(forecast=1000), ["a great but dull plot is fine"], minutes=minutes)
    summary, (record,) = comparison.summary(), comparison.texts()
    assert (summary["estimated"], summary["estimate_error"]) == (estimated, error)
    assert all(record["first_exact"]) and sum(record["second_exact"]) == (3 if estimated else 7)
    footnote = comparison_views.figure(comparison).axes[0].texts[-1].get_text()
    assert ("off by 0.29" in footnote) == ("estimates" in caplog.text) == bool(estimated)


def test_the_figure_shows_the_words_that_differ():
    drawn = comparison_views.figure(compare(linear(), linear(slow=4), TEXTS))
    assert drawn.axes[0].child_axes[1].get_yticklabels()[0].get_text() == "slow (1)"


def test_the_command_writes_each_format(cli, run_dir, tmp_path, quick_compiles):
    folder = encoders.save(tmp_path / "bert", "bert")
    flags = "compare", f"--run={run_dir}", f"--run={folder}", "--target=positive", "--target=POSITIVE", "--mask=unk"
    flags += ("--text==the film was great",)
    record = json.loads(cli(*flags, "--format=json", f"--figure={tmp_path / 'figure.svg'}")[1])
    (own,) = sentjax.load(folder, mask="unk").explain("=the film was great", target="POSITIVE")
    assert record["second_scores"] == pytest.approx(own.scores) and record["tokens"] == own.tokens
    assert (record["first_mask"], record["second_mask"]) == ("zero", "unk")
    assert "<svg" in (tmp_path / "figure.svg").read_text("utf-8")
    assert next(csv.DictReader(io.StringIO(cli(*flags, "--format=csv")[1])))["text"] == "'=the film was great"
    assert cli(*flags, "--format=latex")[1].count(r"\begin{tabular}") == 3
    assert cli(*flags, "--format=markdown", "--table=words", "--top=2")[1].count("\n") == 4


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--text=dull", "--run=imdb"], "twice"),
        (["--text=?"], "no words"),
        (["--text=dull", "--mask=unk"], "pretrained encoders"),
        (["--text=dull", "--format=csv", "--top=3"], "--top"),
        (["--text=dull", "--minutes=0"], "minutes"),
        (["--text=dull", "--figure=a.gif"], "suffix"),
    ],
)
def test_the_command_names_mistakes(cli, run_dir, flags, message):
    status, _, err = cli("compare", *[f"--run={run_dir}"] * 2, *flags)
    assert status == 2 and message in err
