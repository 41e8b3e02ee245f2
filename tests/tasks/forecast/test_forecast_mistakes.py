"""A backtest that cannot be scored is refused, with the cause."""

import pandas as pd
import pytest
from backtests import POINT, RANGED, backtest, evaluated, values
from support import save

import reportgen

TABLE, WHOLE = backtest()
IS_S01 = WHOLE.unique_id == "s01"
CONSTANT = WHOLE.assign(y=WHOLE.y.mask(IS_S01 & (WHOLE.ds <= 29), 0.1))
MISTAKES = {
    "crossed": (
        {
            "table": TABLE.assign(m=TABLE.m.mask(TABLE.index == 4, 1e3)),
            "models": {"m": {"quantiles": {0.5: "m", 0.9: "m-hi-80"}}},
        },
        "row 5: the quantiles are crossed, as in 1 of the 72 rows",
    ),
    "swapped": ({"models": {"m": POINT | {"interval": {80: ["m-hi-80", "m-lo-80"]}}}}, "swapped"),
    "level": ({"models": {"m": POINT | {"interval": {0.8: ["m", "m"]}}}}, "percentages"),
    "no median": ({"models": {"m": {"quantiles": {0.9: "m"}}}}, "Add `predicted`"),
    "constant": ({"history": CONSTANT}, "constant .* the series 's01' up to the cutoff 29"),
    "short": ({"history": WHOLE[WHOLE.ds > 26]}, "too short .* 3 more series"),
    "no history": ({"history": WHOLE[~IS_S01]}, "no value for the series 's01'"),
    "late history": ({"history": WHOLE[WHOLE.ds > 29]}, "no value for the series 's00' up to"),
    "two values": ({"history": pd.concat([WHOLE, WHOLE[:1].assign(y=0)])}, "two values for 0"),
    "history's column": ({"history": WHOLE.rename(columns={"y": "sales"})}, "no column 'y'"),
    "repeated": ({"table": pd.concat([TABLE, TABLE[:1]])}, "'s00, 30, 29' is repeated"),
    "unnamed cutoff": ({"cutoff": None}, "one row for each series, time and cutoff"),
    "early": ({"table": TABLE.assign(cutoff=TABLE.cutoff + 1)}, "30 is not after its cutoff, 30"),
    "dated cutoff": (
        {"table": TABLE.assign(cutoff=pd.to_datetime(TABLE.cutoff, unit="D"))},
        "'cutoff' holds dates, but",
    ),
    "empty cutoff": (
        {"table": TABLE.assign(cutoff=TABLE.cutoff.mask(TABLE.index == 3))},
        "row 4: the id 'cutoff' is empty",
    ),
    "no time": ({"time": None}, "Add `time:`"),
    "no scale": ({"history": None, "metrics": ["mase"]}, "has no `history`"),
    "season": ({"history": None, "season": 7}, "without a `history`"),
    "estimator": ({"models": {"m": "LinearRegression"}}, "scores stored predictions"),
    "untestable gate": (
        {"gates": [{"metric": "mase", "slice": "unique_id", "not_worse": True}]},
        "no interval for this gate",
    ),
}


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_named(name):
    changes, message = MISTAKES[name]
    with pytest.raises(reportgen.ReportgenError, match=message):
        evaluated(**{"table": TABLE, "history": WHOLE, "models": {"m": RANGED}} | changes)


def test_a_constant_history_still_gives_a_baseline_to_metrics_without_a_scale():
    assert values(evaluated(TABLE, CONSTANT, metrics=["wape"]), "baseline")["wape"] > 0


def test_the_keys_of_forecasts_are_refused_elsewhere():
    with pytest.raises(reportgen.ReportgenError, match=r"`series` of .* is for forecasting"):
        reportgen.evaluate(POINT, TABLE, "y", task="regression", series="unique_id")


def test_forecasts_beside_a_test_file_are_not_taken_for_training_rows(project):
    table, _ = backtest()
    save(table[table.cutoff > 29], "later.csv")
    save(table[table.cutoff < 37], "earlier.csv")
    results = project.build(
        "datasets: {d: {path: later.csv, test: earlier.csv, target: y, task: forecast, "
        "series: unique_id, time: ds, cutoff: cutoff}}\n"
        "models: {m: {predictions: {predicted: m}}}"
    )
    assert "training row" not in str(results["datasets"]["d"]["findings"])
    assert "for training" not in (project.folder / "site/report/report.md").read_text()
