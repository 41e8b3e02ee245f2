"""Metrics in each period of a dataset's `time`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import table

import reportgen
from reportgen.analyses.over_time.periods import cut_into_periods
from reportgen.render.figure_names import find_figure


def test_each_month_has_its_own_figure_and_band():
    days = pd.Timestamp("2025-01-01") + pd.to_timedelta(np.arange(1810) // 10, "D")
    frame = table(1810).assign(day=days)
    frame.loc[days.month == 5, "a"] *= -1
    frame = frame[(days.month != 3) | (np.arange(1810) % 100 == 0)]
    model = {"m": {"predictions": {"score": "a"}}}
    report = reportgen.evaluate(model, frame, "y", time="day", metrics=["roc_auc"], discover=False)
    found = report.report.arrays["data"].models["m"].over_time
    assert list(found) == [
        "2025-01",
        "2025-02",
        "2025-04",
        "2025-05",
        "2025-06",
    ]  # March has 3 rows.
    for month, estimates in found.items():
        rows = frame[frame.day.dt.strftime("%Y-%m") == month]
        estimate = estimates["roc_auc"]
        assert estimate.value == pytest.approx(roc_auc_score(rows.y, rows.a), abs=1e-5)
        assert estimate.low < estimate.value < estimate.high < estimate.low + 0.3
    period = report.results.datasets["data"].method["Period"]
    assert period == "By day, the test rows run from 2025-01-01 to 2025-06-30."
    takeaway = find_figure(report.report, "roc_auc_over_time").takeaway
    assert "(2025-05) to" in takeaway and "noise" not in takeaway


@pytest.mark.parametrize(
    ("times", "unit", "first", "count"),
    [
        (pd.date_range("2024-03-01", periods=2000, freq="10min"), "day", "2024-03-01", 14),
        (pd.date_range("2024-01-01", periods=70).repeat(20), "week", "2024-01-01", 10),
        (pd.date_range("2020-01-01", periods=1826), "quarter", "2020Q1", 20),
        (pd.date_range("1900-01-01", periods=1440, freq="MS"), "stretch of years", "1900", 24),
        (np.arange(2015, 2023).repeat(100), "", "2015", 8),
        (np.linspace(0, 0.99, 600), "", "0", 10),
    ],
)
def test_periods_are_those_that_a_reader_knows(times, unit, first, count):
    found, periods = cut_into_periods(pd.Series(times))
    assert (found, next(iter(periods)), len(periods)) == (unit, first, count)
    assert np.array_equal(np.concatenate(list(periods.values())), np.arange(len(times)))
    order = np.random.default_rng(0).permutation(len(times))
    shuffled = cut_into_periods(pd.Series(times).take(order))[1]
    assert {name: sorted(order[rows]) for name, rows in shuffled.items()} == {
        name: list(rows) for name, rows in periods.items()
    }


@pytest.mark.parametrize("times", [np.arange(40), np.repeat([1, 2], 500), np.ones(500)])
def test_few_rows_or_moments_have_no_periods(times):
    assert cut_into_periods(pd.Series(times)) == ("", {})
