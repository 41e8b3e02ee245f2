"""Times of every usual kind count in steps, and a missing one stays a gap."""

import numpy as np
import pandas as pd
import pytest

from reportgen.tasks.forecast.times.clocks import Times
from reportgen.tasks.forecast.times.steps import Steps


def one_series(times):
    zeros = np.zeros(len(times), np.int64)
    return Times(zeros, np.asarray(times), zeros)


def steps_of(moments):
    return Steps.of(moments, one_series(moments), np.ones(len(moments) - 1, bool))


def dates(freq, **options):
    return pd.date_range("2020-01-01", periods=400, freq=freq, **options)


def digits(times, form):
    return times.strftime(form).astype(int)


HOURS = pd.date_range("2020-03-02", periods=2000, freq="h")
TIMES = {
    "integers": np.arange(400),
    "every fifth": np.arange(400) * 5 + 2,
    "fractions of years": 1990 + np.arange(400) / 12,
    "quarter hours": dates("15min"),
    "days": dates("D"),
    "days across a change of the clocks": dates("D", tz="Europe/London").tz_convert(None),
    "working days": dates("B"),
    "opening hours": HOURS[(HOURS.hour >= 9) & (HOURS.hour < 17) & (HOURS.day_of_week < 6)],
    "working days in UTC": dates("B", tz="Europe/London").tz_convert(None),
    "weeks": dates("W"),
    "half months' starts": dates("SMS"),
    "half months' ends": dates("SME"),
    "months' starts": dates("MS"),
    "months' ends": dates("ME"),
    "quarters": dates("QS"),
    "20240131": digits(dates("D"), "%Y%m%d"),
    "202401": digits(dates("MS"), "%Y%m"),
    "202453": digits(dates("W"), "%G%V"),
    "20241": dates("QS").year[:200] * 10 + dates("QS").quarter[:200],
}


@pytest.mark.parametrize("kind", TIMES)
def test_steps_are_counted_across_gaps(kind):
    times = np.asarray(TIMES[kind])
    kept = np.delete(np.arange(len(times)), [5, 17, 18, *range(100, 140)])
    steps = steps_of(times[kept])
    assert steps.gaps(one_series(times[kept]), 1).steps.tolist() == np.diff(kept).tolist()
    for lead in (1, 3):
        assert set(steps.ahead(one_series(times[:-lead]), one_series(times[lead:]))) == {lead}


def test_a_cutoff_may_lie_between_two_steps():
    moments = dates("B").to_numpy()
    steps = steps_of(moments)
    cutoffs = pd.to_datetime(["2020-01-10 18:00", "2020-01-12 00:00"]).to_numpy()
    tuesday = np.full(2, np.datetime64("2020-01-14"))
    assert steps.ahead(one_series(cutoffs), one_series(tuesday)).tolist() == [2, 2]


def test_each_irregular_time_is_one_step():
    moments = np.random.default_rng(0).exponential(size=200).cumsum()
    assert set(steps_of(moments).gaps(one_series(moments), 1).steps) == {1}
