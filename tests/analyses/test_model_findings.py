"""What the findings about a model say, and what importance's margins mean."""

import numpy as np
import pytest
from render.reading import Html
from scipy.special import expit, logit
from simulations.product import report_of
from support import ROOT, save, table

import reportgen
from reportgen.analyses.importance.results import ImportanceResults
from reportgen.render.wording import percent

RANDOM = np.random.default_rng(0)
RISK, LOT, NOISE = (
    expit(1.5 * RANDOM.normal(size=4000)),
    RANDOM.random(4000),
    RANDOM.normal(size=4000),
)


def said(code, columns, output, dataset="", rest="", module=None):
    report = report_of(columns, f"m: {{predictions: {{{output}: p}}}}", dataset, rest, module)
    findings = report.results.datasets["d"].findings
    return " ".join(f"{each.message} {each.advice}" for each in findings if each.code == code)


@pytest.mark.parametrize(("worst", "steadier"), [(30, "by mae"), (1e6, "by median_ae")])
def test_heavy_tails_names_a_metric_that_the_rows_do_not_carry(worst, steadier):
    errors = np.append(NOISE[:499], worst)
    text = said("heavy_tails", {"y": LOT[:500], "p": LOT[:500] + errors}, "predicted")
    share = worst**2 / (errors**2).sum()
    assert f"One row carries {percent(share)} of the loss behind its RMSE and R²" in text
    assert steadier in text


def test_a_rare_event_is_no_heavy_tail():
    columns = {"y": [1] * 4 + [0] * 1996, "p": 0.002}
    assert not said("heavy_tails", columns, "probability", rest="metrics: [log_loss]")


@pytest.mark.parametrize("chance", [0.03, 0.3])
def test_calibration_is_told_in_the_digits_of_a_rare_event(chance):
    columns = {"y": [1] * 40 + [0] * 3960, "p": chance}
    assert f"chance of {chance:.3f}, the share that comes true is 0.010" in said(
        "poor_calibration", columns, "probability"
    )


def test_a_curve_that_has_the_right_intercept_and_slope_is_found():
    true_risk = LOT + 0.15 * np.cos(6 * np.pi * LOT)
    columns = {"y": (np.random.default_rng(1).random(4000) < true_risk).astype(int), "p": LOT}
    assert said("poor_calibration", columns, "probability")


def test_a_small_fault_of_calibration_is_let_pass():
    risk = np.tile(RISK, 25)
    columns = {"y": (np.random.default_rng(1).random(len(risk)) < risk).astype(int)}
    assert not said("poor_calibration", columns | {"p": expit(logit(risk) + 0.1)}, "probability")


def test_a_weak_slice_that_holds_most_rows_is_set_against_the_others():
    site = np.where(np.arange(1000) < 900, "large", "small")
    is_wrong = (LOT[:1000] < 0.3) & (site == "large")
    columns = {"y": np.arange(1000) % 2, "p": np.arange(1000) % 2 ^ is_wrong, "site": site}
    assert "against 1.000 elsewhere" in said("weak_slice", columns, "predicted", "slices: site")


def test_a_summed_cost_is_weak_by_the_row():
    site = np.where(np.arange(1000) < 100, "small", "large")
    is_wrong = LOT[:1000] < np.where(site == "small", 0.5, 0.1)
    text = said(
        "weak_slice",
        {"y": np.arange(1000) % 2, "p": np.arange(1000) % 2 ^ is_wrong, "site": site},
        "predicted",
        "slices: site",
        "metrics: [{function: 'mine:cost', greater_is_better: false}]",
        "def cost(y_true, y_pred):\n    return (y_true != y_pred).sum()",
    )
    assert "“small”" in text and f"against {is_wrong.sum() / 10:.1f} for that share" in text


def test_importances_margin_is_the_spread_over_other_rows(tmp_path):
    drops, margins = [], []
    for seed in range(1, 15):
        table(300, seed).to_csv(tmp_path / "test.csv", index=False)
        report = report_of(
            table(500),
            "m: GaussianNB",
            f"test: '{tmp_path}/test.csv'",
            "importance: true\ncv: false",
        )
        (shuffled,) = report.results.datasets["d"].models["m"].part(ImportanceResults).importance
        drops.append(shuffled.values["a"])
        margins.append(shuffled.margin["a"])
    assert np.mean(margins) == pytest.approx(2.09 * np.std(drops, ddof=1), rel=0.4)


def test_the_page_says_what_importances_lines_are(project):
    save(table())
    project.build(
        "datasets: {d: {path: data.csv, target: y}}\nmodels: {m: GaussianNB}\nimportance: true\ncv: false"
    )
    assert "The lines are 95% intervals" in Html(reportgen.load("site/report").html()).text
    stored = reportgen.load(ROOT / "tests/fixtures/format-1/regression/site/regression")
    page = Html(stored.html()).text
    assert "one standard deviation over shuffles" in page and "The lines are 95%" not in page
