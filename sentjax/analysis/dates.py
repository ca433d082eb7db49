"""Reads a column of dates, and cuts time into periods."""

import datetime
import functools
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from sentjax.errors import UserError

Moment = datetime.datetime
Parser = Callable[[str], Moment]

_LOOKS_LIKE_A_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\b(?:19|20)\d\d\b")
_CHINESE_DATE = re.compile(r"(\d+)年(\d+)月(\d+)日 ?")
_ZONE_NAME = re.compile(r" [A-Z]{1,2}[SD]T\b")
_SHORT_YEAR = re.compile(r"(?<!\d)\d\d?([-/.])\d\d?\1\d\d(?!\d)")
_LONGEST = 40
_SAMPLES = 10  # Values whose format is guessed.
_LEAST_READ = 0.9  # A column of dates may hold a few other things, such as "n/a".
_MOST_PERIODS = 36
_STRAY_SHARE, _STRAY_DISTANCE = 0.02, 5  # At most this share at each end, this many times the others' span away.


def _plainer(value: str) -> str:
    """The value without what `strptime` and pandas cannot read."""
    return _ZONE_NAME.sub("", _CHINESE_DATE.sub(r"\1/\2/\3 ", value)).strip()


def _guessed_formats(samples: Sequence[str]) -> list[str]:
    from pandas.tseries.api import guess_datetime_format

    formats = set()
    for sample in samples:
        # pandas guesses only years of four digits.
        lengthened = _SHORT_YEAR.sub(lambda date: f"{date[0][:-2]}20{date[0][-2:]}", sample)
        for day_first in (False, True):
            with warnings.catch_warnings(action="ignore", category=UserWarning):  # That the other order was needed.
                guess = guess_datetime_format(lengthened, dayfirst=day_first)
            if guess and not guess.startswith(("%Y-%d", "%Y/%d", "%Y.%d")):
                formats.add(guess if lengthened == sample else guess.replace("%Y", "%y"))
    return sorted(formats)


def _in_format(format: str, value: str) -> Moment:
    return Moment.strptime(value, format)


def _read_all(parse: Parser, plainer: Mapping[str, str]) -> dict[str, Moment]:
    """The values whose plainer form can be read, each on the clock that it was written by."""
    moments = {}
    for value, plain in plainer.items():
        try:
            moments[value] = parse(plain).replace(tzinfo=None)
        except ValueError:
            continue
    return moments


def read_dates(values: Sequence[str]) -> dict[str, Moment]:
    """The moment of each of the distinct values that has one, or nothing if they are not dates.

    Raises a `UserError` where the day cannot be told from the month.
    """
    plainer = {value: _plainer(value) for value in values if len(value) <= _LONGEST}
    likely = {value: plain for value, plain in plainer.items() if _LOOKS_LIKE_A_DATE.search(plain)}
    enough = max(min(_LEAST_READ * len(values), len(values) - 1), 2)
    if len(likely) < enough:
        return {}
    standard = _read_all(Moment.fromisoformat, likely)
    if len(standard) >= enough:
        return standard
    formats = _guessed_formats(list(likely.values())[:: 1 + len(likely) // _SAMPLES])
    readings = [_read_all(functools.partial(_in_format, format), likely) for format in formats]
    best = max(readings, key=len, default={})
    if len(best) < enough:
        return {}
    if any(reading.keys() == best.keys() and reading != best for reading in readings):
        raise UserError("its dates could have the day or the month first; write them as in 2024-03-01")
    return best


def usual_span(moments: Sequence[Moment]) -> tuple[Moment, Moment]:
    """The first and the last moment, but for the few that lie far from the rest, as a placeholder in 1900 does."""
    ordered = sorted(moments)
    spare = int(_STRAY_SHARE * len(ordered))
    early, late = ordered[spare], ordered[-1 - spare]
    reach = _STRAY_DISTANCE * max(late - early, datetime.timedelta(days=30))
    usual = [moment for moment in ordered if early - moment <= reach and moment - late <= reach]
    return usual[0], usual[-1]


class Period(NamedTuple):
    """A length of time. `number` counts such periods up to a moment, and `label` names the one that holds it."""

    name: str
    number: Callable[[Moment], int]
    label: Callable[[Moment], str]


def _monday(moment: Moment) -> datetime.date:
    return moment.date() - datetime.timedelta(moment.weekday())


def _months(moment: Moment) -> int:
    return 12 * moment.year + moment.month - 1


_PERIODS = (
    Period("hour", lambda moment: 24 * moment.toordinal() + moment.hour, "{:%Y-%m-%d %H}:00".format),
    Period("day", Moment.toordinal, "{:%Y-%m-%d}".format),
    Period("week", lambda moment: _monday(moment).toordinal() // 7, lambda moment: f"week of {_monday(moment)}"),
    Period("month", _months, "{:%Y-%m}".format),
    Period("quarter", lambda moment: _months(moment) // 3, lambda moment: f"{moment.year} Q{(moment.month + 2) // 3}"),
    Period("year", lambda moment: moment.year, "{:%Y}".format),
)


def period_for(moments: Sequence[Moment]) -> Period:
    """The shortest period of which a plot can show enough, and that is not finer than the dates themselves."""
    first, last, distinct = min(moments), max(moments), set(moments)
    fitting = [period for period in _PERIODS if period.number(last) - period.number(first) < _MOST_PERIODS]
    # Monthly figures, each dated the first of its month, are told apart by months as well as by weeks.
    telling = [period for period in fitting if len(set(map(period.number, distinct))) == len(distinct)]
    if telling:
        return telling[-1]
    return fitting[0] if fitting else _PERIODS[-1]
