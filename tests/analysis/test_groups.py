import datetime

import numpy as np
import pytest
from lexicon import Lexicon, feedback, reviews
from scipy.stats import binomtest

from sentjax.analysis import groupings, slices, summarize
from sentjax.errors import UserError


def days(format, count=3, step=1, start=(2024, 1, 30)):
    return [f"{datetime.datetime(*start) + datetime.timedelta(step * number):{format}}" for number in range(count)]


THREE_DAYS = ["2024-01-30", "2024-01-31", "2024-02-01"]


@pytest.mark.parametrize(
    "values, names",
    [
        (["10", "2", None, "2"], ["2", "10", "(empty)"]),
        ([*range(60), ""], ["0 to 9", "10 to 19", "20 to 29", "30 to 39", "40 to 49", "50 to 59", "(empty)"]),
        ([500_000] * 5 + list(range(100_000, 100_020)), ["500000", "(others)"]),
        ([*days("%Y-%m-%d"), ""], [*THREE_DAYS, "(no date)"]),
        (days("%Y-%m-%d 23:30:00 -0800"), THREE_DAYS),
        (days("%d.%m.%Y"), THREE_DAYS),
        (days("%m/%d/%y %H:%M"), THREE_DAYS),
        (days("%b %d, %Y"), THREE_DAYS),
        (days("%Y/%m/%d"), THREE_DAYS),
        (days("%Y年%m月%d日%H:%M"), THREE_DAYS),
        (days("%a %b %d %H:%M:%S PDT %Y"), THREE_DAYS),
        (["1900-01-01", *days("%Y-%m-%d") * 20], [*THREE_DAYS, "(a far date or none)"]),
        (days("%Y-%m-%d", count=6, step=0.5), THREE_DAYS),
        (days("%Y-%m-%dT%H:%M", count=2, step=0.25), ["2024-01-30 00:00", "2024-01-30 06:00"]),
        (days("%Y-%m-%d", count=2, step=400), ["2024", "2025"]),
        (["2024-01-01", "2024-02-01", "2024-03-01"], ["2024-01", "2024-02", "2024-03"]),
        (["1.2.3", "1.2.4", "1.2.4", "0.9.0"], ["0.9.0", "1.2.3", "1.2.4"]),
    ],
)
def test_a_column_is_grouped_by_its_kind(values, names):
    assert groupings.group_column(values).names == names


def test_a_longer_time_has_longer_periods_and_keeps_its_gaps():
    grouping = groupings.group_column(days("%Y-%m-%d", 13) + days("%Y-%m-%d", 7, start=(2024, 4, 1)))
    assert grouping.names == ["week of 2024-01-29", "week of 2024-02-05", "week of 2024-04-01"]
    assert grouping.timeline == ("week", [0, 1, 9])


@pytest.mark.parametrize(
    "values, reason",
    [
        ([f"id{number}" for number in range(20)], "hardly repeat"),
        (["same"] * 9, "never varies"),
        (["01/02/2024", "03/04/2024", "05/06/2024"], "day or the month first"),
    ],
)
def test_a_column_without_groups_has_a_reason(values, reason):
    with pytest.raises(UserError, match=reason):
        groupings.group_column(values)


def test_a_column_that_is_left_out_is_named():
    left_out = groupings.group_columns(reviews(), by=[]).left_out
    assert left_out == {"label": "it only restates the label", "id": "its values hardly repeat"}


@pytest.mark.parametrize("by, message", [("town", "choose from id, text, shop, day"), ("id", "hardly repeat")])
def test_a_bad_column_is_refused_before_any_text_is_read(monkeypatch, by, message):
    monkeypatch.delattr(Lexicon.__base__, "explanations")
    with pytest.raises(UserError, match=message):
        summarize(Lexicon(), feedback(), by=by)


def test_each_group_gets_its_own_complaints_and_its_own_trend():
    summary = summarize(Lexicon(), feedback(), by=["Shop", "day"])
    north, south = summary.by["shop"]
    complaints = [[found.term.text for found in group.voices["negative"].distinctions] for group in (north, south)]
    assert complaints == [["cold soup"], ["late driver"]]
    (soup,) = north.voices["negative"].distinctions
    assert (soup.term.texts, soup.here, soup.elsewhere) == (30, 1, 0)
    assert not north.voices["positive"].distinctions
    assert [mix.predicted[0].value for mix in south.over_time] == [0, 0, 1, 1]
    assert [group.name for group in summary.by["day"]] == ["2024-01", "2024-02", "2024-03", "2024-04"]
    interval = binomtest(30, 60).proportion_ci(method="wilson")
    assert north.mix.predicted[0] == pytest.approx((30, 60, 0.5, *interval), abs=1e-4) and not north.mix.labelled


def test_with_labels_a_group_has_both_shares():
    _, south = summarize(Lexicon(), reviews(), by="shop").by["shop"]
    assert [[share.hits for share in shares] for shares in (south.mix.predicted, south.mix.labelled)] == [
        [1, 11],
        [11, 1],
    ]


def test_calibration():
    confidence, right = np.repeat([0.62, 1.0], [10, 30]), np.arange(40) >= 5
    (low, high), error = slices.calibration(confidence, right, 2)
    assert (low.confidence, low.accuracy.value, high.accuracy.value, error) == pytest.approx((0.62, 0.5, 1, 0.03))
