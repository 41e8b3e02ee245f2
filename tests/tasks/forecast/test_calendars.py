"""On any calendar, a season is the same time for every value, and horizons count open steps."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from backtests import evaluated, values
from pytest import approx

import reportgen
from reportgen.evaluation.report_cache import open_spec
from reportgen.tasks.forecast.backtest import Backtest

BERLIN, NEW_YORK = "Europe/Berlin", "America/New_York"
DAYS = pd.date_range("2024-01-01", "2024-04-28")
MONTHS = pd.date_range("2019-01-01", periods=60, freq="MS")
WEEK = pd.Timedelta(days=7)
SPEC = """
datasets:
  d: {path: data.csv, history: %s, target: y, series: unique_id, time: ds, cutoff: cutoff,
      season: %d}
models: {m: {predictions: {predicted: m}}}
"""

pytestmark = pytest.mark.usefixtures("project")


def on(weekdays, times=DAYS):
    return times[times.day_of_week.isin(weekdays)]


def hours(first, last, zone=None, weekdays=range(7), end="2024-04-10", start="2024-02-05"):
    times = on(weekdays, pd.date_range(start, end, freq="h", inclusive="left"))
    return times[(times.hour >= first) & (times.hour < last)].tz_localize(zone)


def panel(calendars, horizon, forecasts=4):
    """Series with the given times, and forecasts of the last of those. `h` is the horizon."""
    random, wholes, windows = np.random.default_rng(0), [], []
    for number, times in enumerate(calendars):
        whole = pd.DataFrame({"unique_id": f"s{number}", "ds": times})
        whole["y"] = random.normal(100, 10, len(times)).round(2)
        wholes.append(whole)
        for start in len(times) - horizon * np.arange(1, forecasts + 1):
            window = whole[start : start + horizon]
            windows.append(window.assign(cutoff=times[start - 1], h=range(1, horizon + 1)))
    table = pd.concat(windows, ignore_index=True)
    table["m"] = (table.y + random.normal(0, 3, len(table))).round(2)
    return table, pd.concat(wholes, ignore_index=True)


def expected(table, whole, season):
    """Both MASEs, where a season is a number of rows or a length of time."""
    errors = []
    for (name, cutoff), window in table.groupby(["unique_id", "cutoff"], sort=False):
        own = whole[whole.unique_id == name]
        past = own[own.ds <= cutoff].set_index("ds").y.sort_index()
        if isinstance(season, int):
            changes, naive = past.diff(season), np.resize(past[-season:], len(window))
        else:
            changes = past - past.shift(freq=season)
            naive = [
                past[(time - past.index) % season == season * 0].iloc[-1] for time in window.ds
            ]
        misses = np.mean(abs(window.y - window.m)), np.mean(abs(window.y - naive))
        errors.append(np.divide(misses, changes.abs().mean()))
    return approx(np.mean(errors, axis=0).tolist(), rel=2e-5)


def check(table, whole, season, mases):
    report = evaluated(table.drop(columns="h"), whole, season=season, metrics=["mase"])
    assert [values(report, model)["mase"] for model in ("m", "baseline")] == mases
    table.to_csv("data.csv", index=False)
    whole.to_csv("history.csv", index=False)
    Path("spec.yml").write_text(SPEC % ("history.csv", season), encoding="utf-8")
    with open_spec(Path("spec.yml")) as spec:
        (study,) = spec.prepare()
    assert Backtest.of(study.dataset).horizons.tolist() == study.dataset.frame.h.tolist()


def as_text(frame):
    return frame.assign(
        **{name: frame[name].map(str) for name in ("ds", "cutoff") if name in frame}
    )


def changed(frame, change):
    times = (name for name in ("ds", "cutoff") if name in frame)
    return frame.assign(**{name: change(pd.DatetimeIndex(frame[name])) for name in times})


def in_utc(times):
    return times.tz_convert("UTC")


TRADING = hours(9, 16, NEW_YORK, range(5), "2024-03-14") + pd.Timedelta(minutes=30)
BAR = on(range(1, 6), hours(12, 19)) + pd.Timedelta(hours=8)
ALL_DAY = pd.date_range("2023-10-01", "2023-10-31", freq="h", tz=BERLIN)
EVEN = {
    "opening hours": ([hours(9, 17, BERLIN, end="2024-04-02")] * 2, 8),
    "opening hours, by the week": ([hours(9, 17, BERLIN, range(5), "2024-04-13")], 40),
    "opening hours in UTC": ([in_utc(hours(9, 17, BERLIN, end="2024-04-02"))], 8),
    "opening hours in Santiago": ([hours(9, 17, "America/Santiago")], 8),
    "Sydney's working hours in UTC": ([in_utc(hours(9, 17, "Australia/Sydney", range(5)))], 8),
    "trading hours": ([TRADING], 7),
    "trading hours in UTC": ([in_utc(TRADING).tz_localize(None)], 7),
    "two exchanges": ([TRADING, hours(9, 16, BERLIN, range(5))], 7),
    "two exchanges in UTC": ([in_utc(TRADING), in_utc(hours(9, 16, BERLIN, range(5)))], 7),
    "shops with other hours": ([hours(9, 17), hours(10, 18), hours(7, 15, None, range(6))], 8),
    "a fortnight of hours": ([hours(9, 17, None, range(5), "2024-02-17")], 8),
    "open past midnight": ([BAR], 7),
    "all day": ([ALL_DAY], 24),
    "all day on working days": ([on(range(5), ALL_DAY)], 24),
    "every sixth hour of the clock": ([hours(0, 24)[::6].tz_localize(BERLIN)], 4),
    "every sixth hour of UTC": ([hours(0, 24, "UTC")[::6].tz_convert(BERLIN)], 4),
    "two working weeks": ([on(range(5)), on([6, 0, 1, 2, 3])], 5),
    "a trading month": ([on(range(5), pd.date_range("2023-01-01", "2023-12-31"))], 21),
    "local days in UTC": ([in_utc(on(range(5)).tz_localize("Europe/London"))], 5),
    "the last day": ([on(range(5)), DAYS, on(range(6))], 1),
    "half months": ([pd.date_range("2018-01-01", periods=150, freq="SMS")], 24),
}


@pytest.mark.parametrize("name", EVEN)
def test_without_gaps_a_season_is_so_many_rows(name):
    calendars, season = EVEN[name]
    table, whole = panel(calendars, max(season, 6))
    mases = expected(table, whole, season)
    check(as_text(table), as_text(whole), season, mases)


def test_zones_are_read_from_any_kind_of_table(project):
    table, whole = panel([hours(9, 17, "America/Santiago")], 8)
    check(table, whole, 8, mases := expected(table, whole, 8))
    table.to_csv("data.csv", index=False, date_format="%d %b %Y %H:%M %z")
    whole[::-1].to_parquet("history.parquet")
    models = project.build(SPEC % ("history.parquet", 8))["datasets"]["d"]["models"]
    assert [models[name]["metrics"]["mase"]["value"] for name in ("m", "baseline")] == mases


WORKING = on(range(5))
HOLIDAYS = pd.to_datetime(["2024-01-15", "2024-02-19", "2024-03-15"])
WEEKLY = {
    "holidays": ([WORKING.difference(HOLIDAYS)] * 2, 5),
    "one shop opens on Saturdays": ([WORKING, WORKING, on(range(6))], 5),
    "one shop closes on Sundays": ([DAYS, DAYS, on(range(6))], 7),
    "working days with a season of 7": ([WORKING], 7),
    "Saturdays that stopped": ([WORKING.union(on([5])[:11])], 5),
    "Saturdays that began": ([WORKING.union(on([5])[-6:])], 6),
    "short Saturdays": ([hours(9, 17, None, range(5)).union(hours(9, 13, None, [5]))], 44),
}


@pytest.mark.parametrize("name", WEEKLY)
def test_a_week_is_seven_days_for_every_series(name):
    calendars, season = WEEKLY[name]
    table, whole = panel(calendars, season)
    check(table, whole, season, expected(table, whole, WEEK))


@pytest.mark.parametrize("series", [1, 12])
@pytest.mark.parametrize(
    ("times", "season", "strays"),
    [
        (WORKING, 5, ["2024-01-13", "2024-04-14"]),
        (hours(9, 17), 8, ["2024-02-07 17:00", "2024-04-07 06:00"]),
        (hours(9, 17, None, range(5)), 8, ["2024-02-10 10:00", "2024-04-07 11:00"]),
    ],
)
def test_a_stray_row_changes_nothing(series, times, season, strays):
    table, whole = panel([times] * series, season + 2)
    extra = pd.DataFrame({"unique_id": "s0", "ds": pd.to_datetime(strays), "y": 90.0})
    check(table, pd.concat([whole, extra]), season, expected(table, whole, season))


def test_days_that_are_missing_by_chance_stay_gaps():
    table, whole = panel([DAYS] * 40, 7, forecasts=1)
    table = table.sample(frac=0.5, random_state=0)
    whole = pd.concat([whole[whole.ds <= DAYS[6]], whole.sample(frac=0.5, random_state=1)])
    check(table, whole.drop_duplicates(), 7, expected(table, whole.drop_duplicates(), WEEK))


@pytest.mark.parametrize("zone", [BERLIN, NEW_YORK, "Pacific/Auckland", "UTC"])
def test_dates_match_whichever_has_a_zone(zone):
    table, whole = panel([DAYS] * 2, 7)
    mases = expected(table, whole, 7)
    check(changed(table, lambda times: times.tz_localize(zone)), whole, 7, mases)
    check(table, as_text(changed(whole, lambda times: times.tz_localize(zone))), 7, mases)
    check(table.assign(cutoff=table.cutoff.dt.tz_localize(zone)), whole, 7, mases)


@pytest.mark.parametrize(
    ("times", "season"), [(hours(9, 17, "Asia/Tokyo"), 8), (DAYS.tz_localize(BERLIN), 7)]
)
def test_a_history_may_be_in_utc_beside_local_offsets(times, season):
    table, whole = panel([times], season)
    history = changed(whole[whole.ds <= table.cutoff.min()], in_utc)
    check(table, history, season, expected(table, whole, season))


def month_ends(times):
    return times + pd.offsets.MonthEnd(0)


@pytest.mark.parametrize("overlaps", [True, False])
@pytest.mark.parametrize("side", ["history", "backtest"])
@pytest.mark.parametrize(
    ("times", "change", "message"),
    [
        (MONTHS, month_ends, "do not line up"),
        (MONTHS, lambda times: times + pd.offsets.BMonthEnd(0), "do not line up"),
        (MONTHS[::3], lambda times: times + pd.DateOffset(months=2), "do not line up"),
        (on([0]), lambda times: times + pd.Timedelta(days=6), "do not line up"),
        (DAYS, lambda times: times + pd.Timedelta(hours=16), "do not line up"),
        (hours(9, 17), lambda times: times.tz_localize(BERLIN), "could be local times or UTC"),
    ],
)
def test_times_that_are_marked_in_two_ways_are_refused(times, change, message, side, overlaps):
    table, whole = panel([times], 3, forecasts=2)
    whole = whole if overlaps else whole[whole.ds <= table.cutoff.min()]
    if side == "history":
        whole = changed(whole, change)
    else:
        table = changed(table, change)
    for season in (1, 4):
        with pytest.raises(reportgen.ReportgenError, match=message):
            evaluated(table, whole, season=season)


@pytest.mark.parametrize(("times", "stray"), [(DAYS, "2024-01-10 12:30"), (MONTHS, "2020-03-16")])
def test_two_values_in_one_step_are_refused(times, stray):
    table, whole = panel([times], 4)
    whole = pd.concat([whole, whole[:1].assign(ds=pd.Timestamp(stray))])
    with pytest.raises(reportgen.ReportgenError, match=f"'s0' at .*{stray}.* within one step"):
        evaluated(table, whole)


@pytest.mark.parametrize(
    ("calendars", "season"), [([DAYS, DAYS, WORKING], 5), ([WORKING, WORKING, DAYS], 21)]
)
def test_a_season_that_differs_between_calendars_is_refused(calendars, season):
    with pytest.raises(reportgen.ReportgenError, match=r"(?s)the series 's2'.*`season: 7`"):
        evaluated(*panel(calendars, 5), season=season)
