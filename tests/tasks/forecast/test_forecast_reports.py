"""Backtests get files, breakdowns, findings, diffs, gates, `init` and the export."""

import shutil

import pandas as pd
import pytest
from backtests import KEYS, POINT, RANGED, backtest, data_of, evaluated, findings, values
from pytest import approx
from support import ROOT
from typer.testing import CliRunner

import reportgen
from reportgen.cli import app
from reportgen.tasks.forecast.results import ForecastArrays, ForecastResults, ShownSeries


def path_of(report):
    return report.report.arrays["data"].models["m"].part(ForecastArrays).total_path


def test_files_of_months_with_forecasts_apart_score_as_whole_numbers_do(project):
    table, whole = backtest()
    expected = values(evaluated(table, whole))
    months = pd.date_range("2020-01-01", periods=50, freq="MS")
    table = table.assign(ds=months[table.ds], cutoff=months[table.cutoff])
    table[["unique_id", "ds", "cutoff", "y"]].to_csv("data.csv", index=False, date_format="%Y-%m")
    table.drop(columns="y")[::-1].to_parquet("m.parquet", index=False)
    history = whole.assign(ds=months[whole.ds]).sample(frac=1, random_state=0)
    history.to_csv("history.csv", index=False)
    spec = """
        datasets:
          d: {path: data.csv, history: history.csv, target: y, series: unique_id, time: ds,
              cutoff: cutoff, season: 4}
        models:
          m: {predictions: {path: m.parquet, predicted: m, interval: {80: [m-lo-80, m-hi-80]}}}
    """
    scores = project.build(spec, predictions="rows.csv")["datasets"]["d"]["models"]["m"]["metrics"]
    assert {name: found["value"] for name, found in scores.items()} == expected

    rows = pd.read_csv("rows.csv", parse_dates=["id_ds", "id_cutoff"]).query("model == 'm'")
    rows = rows.merge(
        table,
        left_on=["id_unique_id", "id_ds", "id_cutoff"],
        right_on=["unique_id", "ds", "cutoff"],
    )
    assert len(rows) == len(table) and rows.low_80.tolist() == approx(rows["m-lo-80"].tolist())
    assert rows.horizon.tolist() == ((rows.ds - rows.cutoff).dt.days / 30.4).round().tolist()

    history.assign(y=history.y * 2).to_csv("history.csv", index=False)
    again = project.build(spec)["datasets"]["d"]["models"]["m"]["metrics"]
    assert again["mase"]["value"] == approx(expected["mase"] / 2, rel=1e-4)


def test_evaluate_takes_arrays():
    table, whole = backtest()
    low, high = table["m-lo-80"].to_numpy(), table["m-hi-80"].to_numpy()
    model = {"predicted": table.m, "interval": {80: (low, high)}, "quantiles": {0.9: high}}
    keys = {key: table[column] for key, column in KEYS.items()}
    keys |= {"history": whole, "season": 4, "metrics": ["mase", "coverage"]}
    report = reportgen.evaluate({"m": model}, None, table.y, **keys)
    assert values(report) == values(evaluated(table, whole, {"m": RANGED}, metrics=keys["metrics"]))


@pytest.mark.heavy
def test_diffs_and_gates_find_the_horizon_and_the_series_that_broke():
    table, whole = backtest(series=12, cutoffs=range(29, 100, 6))
    gates = [
        {"metric": "mase", "slice": {"horizon": 1}, "max": 1.5},
        {"metric": "mase", "slice": "unique_id", "not_worse": True},
    ]
    old = evaluated(table, whole, gates=gates)
    is_last, is_s03 = table.ds - table.cutoff == 6, table.unique_id == "s03"
    for is_hit, scope in ((is_last, ("horizon", "6")), (is_s03, ("unique_id", "s03"))):
        broken = table.assign(m=table.m.mask(is_hit, table.m * 2))
        new = evaluated(broken, whole, gates=gates)
        diff = reportgen.diff(old, new)
        worse = [change for change in diff.diff.slice_changes if change.verdict == "worse"]
        assert {(c.slice, c.slice_value) for c in worse if c.slice == scope[0]} == {scope}
        (wape,) = (c for c in worse if (c.slice, c.metric) == (scope[0], "wape"))
        hit = broken[is_hit]
        assert wape.after == approx((hit.y - hit.m).abs().sum() / hit.y.sum(), rel=1e-4)
        assert [(flips.fixed, flips.broken) for flips in diff.diff.flips] == [(0, len(hit))]
        assert len(diff.rows) == len(hit)
    assert old.passed
    assert [gate.slice_value for gate in diff.diff.gates if not gate.passed] == ["1", "s03"]


def test_another_history_does_not_pass_for_a_better_model():
    table, whole = backtest()
    old = evaluated(table, whole)
    for history, verdict in (
        (whole[whole.ds <= 29], "same"),
        (whole.assign(y=whole.y * 2), "incomparable"),
    ):
        changes = reportgen.diff(old, evaluated(table, history)).diff.changes
        assert [change.verdict for change in changes if change.model == "m"] == [
            verdict,
            "same",
            "same",
        ]


def test_the_history_of_an_external_set_is_checked_on_its_own():
    table, whole = backtest(cutoffs=[29, 45])
    early, late = (table[table.cutoff == cutoff] for cutoff in (29, 45))
    revised = whole.assign(y=whole.y.mask(whole.ds.between(36, 42), whole.y * 3))
    diff = reportgen.diff(
        *(evaluated(early, own, external={"late": late}) for own in (whole, revised))
    )
    for changes, verdict in ((diff.changes, "same"), (diff.external_changes, "incomparable")):
        assert changes.query("model == 'm' and metric == 'mase'").verdict.item() == verdict


def test_without_a_cutoff_a_series_must_start_with_an_actual_value():
    table, whole = backtest(cutoffs=[29])
    table, is_first = table.drop(columns="cutoff"), table.unique_id == table.unique_id.min()

    def without(time):
        return table.assign(y=table.y.mask(is_first & (table.ds == time)))

    assert (
        evaluated(without(31), whole, cutoff=None).results.datasets["data"].rows["test"]
        == len(table) - 1
    )
    with pytest.raises(reportgen.ReportgenError, match="a series starts without a value"):
        evaluated(without(30), whole, cutoff=None)


@pytest.mark.parametrize(
    ("cutoffs", "series", "keys"),
    [
        ([59, 63, 67], range(12), {}),
        ([63, 67], range(12), {}),
        ([71, 75], range(12), {}),
        ([59, 63, 67], range(1, 13), {}),
        ([75], range(12), {"cutoff": None}),
    ],
)
def test_a_history_that_changed_is_told_from_one_that_grew(cutoffs, series, keys):
    table, whole = backtest(series=13, cutoffs=range(59, 76, 4))

    def report(cutoffs, series, history):
        is_kept = table.cutoff.isin(cutoffs) & table.unique_id.str[1:].astype(int).isin(series)
        return evaluated(table[is_kept], history[history.ds <= max(cutoffs)], **keys)

    old = report([63] if keys else [59, 63], range(12), whole)
    histories = {
        "grown": whole,
        "rescaled": whole.assign(y=whole.y.mask(whole.ds < 30, whole.y * 2)),
        "shortened": whole[whole.ds >= 10],
    }
    if series == range(12):
        is_revised = (whole.unique_id == "s05") & (whole.ds == 40)
        histories["revised"] = whole.assign(y=whole.y.mask(is_revised, 0))
    for name, history in histories.items():
        changes = reportgen.diff(old, report(cutoffs, series, history)).diff.changes
        refused = {change.metric for change in changes if change.verdict == "incomparable"}
        assert refused == (set() if name == "grown" else {"mase"}), name


def test_a_weak_slice_is_discovered():
    table, whole = backtest(series=40)
    table["offer"] = table.index * 7 % 11
    report = evaluated(table.assign(m=table.m.mask(table.offer == 2, table.m * 1.2)), whole)
    assert list(report.discovered["columns"][0]) == ["offer"]


@pytest.mark.heavy
def test_many_series_have_values_that_gates_test():
    table, whole = backtest(series=70, cutoffs=[29], horizon=10)
    table.loc[table.unique_id == "s42", "m"] = 0
    report = evaluated(table, whole, gates=[{"metric": "wape", "slice": "unique_id", "max": 0.5}])
    gates = report.results.gates
    assert (len(gates), [gate.slice_value for gate in gates if not gate.passed]) == (70, ["s42"])
    assert data_of(report).models["m"].part(ForecastResults).worst_series[0].name == "s42"
    sound = evaluated(backtest(series=70, cutoffs=[29], horizon=10)[0], whole)
    assert "s42" in str(reportgen.diff(sound, report)).partition("Series that worsened most")[2]


def test_intervals_that_shrink_are_caught_without_listing_coverage():
    table, _ = backtest(series=30)
    gates = [{"metric": "coverage", "not_worse": True}]
    old = evaluated(table, None, {"m": RANGED}, gates=gates)
    narrow = table.assign(**{"m-lo-80": table.m - 0.5, "m-hi-80": table.m + 0.5})
    diff = reportgen.diff(old, evaluated(narrow, None, {"m": RANGED}, gates=gates))
    verdicts = {change.metric: change.verdict for change in diff.diff.changes}
    assert verdicts == {"wape": "same", "rmse": "same", "coverage": "worse"} and not diff.passed
    with pytest.raises(reportgen.ReportgenError, match="no metric 'coverage'"):
        evaluated(table, gates=gates)


def test_findings_name_bias_and_intervals_that_are_off():
    table, whole = backtest(series=30)
    table = table.assign(up=table.m * 1.05, low=table.m * 0.7, high=table.m * 1.3)
    models = {
        "m": RANGED,
        "up": {"predicted": "up"},
        "sure": POINT | {"interval": {95: ["m-lo-80", "m-hi-80"]}},
        "vague": POINT | {"interval": {80: ["low", "high"]}},
    }
    raised = findings(evaluated(table, whole, models)) - {("up", "no_better_than_baseline")}
    assert raised == {
        ("up", "biased_forecast"),
        ("sure", "narrow_intervals"),
        ("vague", "wide_intervals"),
    }


def test_the_figure_over_time_sums_each_series_latest_forecast():
    table, _ = backtest(series=10)
    latest = table.sort_values("cutoff").groupby(["unique_id", "ds"]).last().groupby("ds").sum()
    path = path_of(evaluated(table, None, {"m": RANGED}))
    assert (path.actual, path.forecast) == (
        approx(latest.y.tolist(), rel=1e-5),
        approx(latest.m.tolist(), rel=1e-5),
    )
    assert path.overlaps and not path.low


def test_the_rows_of_one_series_are_stored_only_with_show_rows():
    table, whole = backtest(series=1, cutoffs=[29], horizon=25)
    hidden = evaluated(table, whole, {"m": RANGED})
    assert path_of(hidden).actual == approx([table.y[:10].mean(), table.y[10:].mean()], rel=1e-5)
    horizons = data_of(hidden).models["m"].part(ForecastResults).by_horizon
    assert {name: subset.rows for name, subset in horizons.items()} == {
        "1 to 10": 10,
        "11 to 25": 15,
    }
    shown = path_of(evaluated(table, whole, {"m": RANGED}, show_rows=3))
    assert shown.actual == table.y.tolist() and shown.low == approx(table["m-lo-80"].tolist())


def test_short_series_are_named_and_drawn_only_with_show_rows():
    table, whole = backtest(series=12, cutoffs=[29])
    hidden, shown = (evaluated(table, whole, show_rows=rows) for rows in (0, 3))
    assert not any(repr(name) in repr(hidden.report) for name in table.unique_id)
    for name, path in (drawn := data_of(shown).models["m"].part(ShownSeries).shown_series).items():
        assert path.actual == table.y[table.unique_id == name].tolist()
    assert len(drawn) == 3


@pytest.mark.parametrize("maker", ["nixtla", pytest.param("prophet", marks=pytest.mark.heavy)])
def test_init_reads_a_table_of_cross_validation(project, maker):
    table, _ = backtest(series=1 if maker == "prophet" else 3)
    covered = table.y.between(table["m-lo-80"], table["m-hi-80"]).mean()
    days = pd.date_range("2024-01-01", periods=50)
    table = table.assign(ds=days[table.ds], cutoff=days[table.cutoff], promotion=table.index % 2)
    models = ["m", "Naive"]
    if maker == "prophet":
        names = {"m": "yhat", "m-lo-80": "yhat_lower", "m-hi-80": "yhat_upper"}
        table, models = table.drop(columns="unique_id").rename(columns=names), ["yhat", "Naive"]
    table.assign(Naive=table.y.mean()).to_csv("cv.csv", index=False)
    assert CliRunner().invoke(app, ["init", "cv.csv"]).exit_code == 0
    assert "# season: 7" in (project.folder / "specs/cv.yml").read_text()
    data = reportgen.build("specs/cv.yml", jobs=1).results.datasets["cv"]
    assert (data.task, list(data.models)) == ("forecast", models)
    (interval,) = data.models[models[0]].part(ForecastResults).intervals
    assert (interval.level, interval.coverage.value) == (0.8, approx(covered, rel=1e-4))


@pytest.mark.heavy
def test_the_example_has_its_sections_and_a_history(project):
    shutil.copytree(ROOT / "specs", "specs")
    assert reportgen.build("specs/forecast.yml", jobs=1, tag="v1").passed
    changed = ["models.slow.predictions.predicted=smooth"]
    report = reportgen.build("specs/forecast.yml", jobs=1, tag="v2", overrides=changed)
    assert {"forecast_against_actual", "error_by_horizon", "slow/coverage_by_horizon"} <= set(
        report.figures
    )
    pages = [
        page.read_text(encoding="utf-8") for page in project.folder.glob("site/forecast/**/*.html")
    ]
    assert any("slow: error by horizon" in page for page in pages)
    assert "beats the seasonal naive" in (project.folder / "site/forecast/card.md").read_text(
        encoding="utf-8"
    )
