"""Findings, gates and a diff's advice say what the rows bear out, at the tables' precision."""

import numpy as np
import pytest
from msgspec.structs import replace
from render.reading import Html, with_model
from support import ROOT, save

import reportgen
from reportgen.render.pages.top_box import report_top_box
from reportgen.render.wording import signed
from reportgen.results.notation import number, to_places, told_apart
from reportgen.results.types import Finding

STORED = "datasets: {d: {path: data.csv, target: y, %s}}\nmodels: {m: {predictions: {%s}}}\n"


def diff_of(project, old, new):
    return reportgen.diff(project.write("old.yml", old), project.write("new.yml", new), jobs=1)


def top_of(diff):
    return diff.markdown().partition("<details>")[0]


def test_a_finding_has_a_title_and_keeps_its_code_and_a_large_share_is_not_all(project):
    y = (np.arange(2000) < 4) * 1
    save({"y": y, "p": y})
    report = reportgen.build(project.write("report.yml", STORED % ("", "predicted: p")), jobs=1)
    folder = project.folder / "site/report"
    pages = (Html((folder / name).read_bytes()).text for name in ("index.html", "report.md"))
    for text in (*pages, " ".join(str(report).split())):
        after_title = text.partition("One class dominates")[2]
        assert "99.8% of the scored rows are “0”" in after_title and "imbalance" in after_title


def test_a_slice_that_only_the_search_finds_worse_is_no_plain_ok(project):
    rows = np.arange(1000)
    y, plan = rows % 2, np.where(rows < 500, "a", "b")
    save({"y": y, "plan": plan, "old": y ^ (rows >= 850), "new": y ^ (rows < 150)})
    rest = "metrics: [accuracy]\ngates: [{metric: accuracy, min: 0.5}]"
    old, new = (STORED % ("", f"predicted: {side}") + rest for side in ("old", "new"))
    top = top_of(diff_of(project, old, new))
    assert "Check before you merge" in top and "from 1.000 to 0.700" in top
    unsearched = (spec + "\ndiscover: false" for spec in (old, new))
    assert "OK to merge" in top_of(diff_of(project, *unsearched))


def test_where_names_what_got_worse_before_what_got_better(project):
    rows = np.arange(1000)
    y, is_first = rows % 2, rows < 500
    old = y | (rows < 100) | (rows >= 600)
    new = y & (rows % 500 >= 100)
    save({"y": y, "plan": np.where(is_first, "a", "b"), "old": old, "new": new})
    specs = (STORED % ("", f"predicted: {side}") + "metrics: [accuracy]" for side in ("old", "new"))
    where = top_of(diff_of(project, *specs)).partition("Where?")[2].partition("\n")[0]
    assert where.index("worsened") < where.index("m got better")


def test_a_new_feature_that_gives_the_answer_away_is_no_plain_ok(project):
    signal, noise = np.random.default_rng(0).normal(size=(2, 400))
    y = (signal + noise > 0) * 1
    save({"signal": signal, "refunded": y, "y": y})
    spec = (
        "datasets: {d: {path: data.csv, target: y, %s}}\nmodels: {m: GaussianNB}\n"
        "metrics: [accuracy]\ncv: false\ngates: [{metric: accuracy, not_worse: true}]"
    )
    top = top_of(diff_of(project, spec % "drop: [refunded]", spec % ""))
    assert "Check before you merge" in top and "The new scores may be too good" in top
    assert "OK to merge" in top_of(diff_of(project, spec % "", spec % ""))


def test_a_small_error_keeps_its_digits_beside_a_huge_one(project):
    y = np.random.default_rng(0).normal(size=100)
    save({"y": y, "near": y + 0.4, "far": y + 30_000})
    near, far = (
        STORED % ("task: regression", f"predicted: {side}") + "metrics: [mae]"
        for side in ("near", "far")
    )
    assert "MAE 0.400 → 30,000" in diff_of(project, near, far).text()
    assert [to_places(value, 0) for value in (0.4, 0, 349.2)] == ["0.4", "0", "349"]
    both = near.replace("{m: ", "{other: {predictions: {predicted: far}}, m: ")
    assert "MAE 0.400" in str(reportgen.build(project.write("both.yml", both), jobs=1))


def test_a_gate_and_a_finding_write_a_score_as_its_table_does(project):
    y = np.tile([-1.25, 1.25], 50)
    save({"y": y, "near": y + 1.11, "far": y + 11.61})
    models = "{near: {predictions: {predicted: near}}, far: {predictions: {predicted: far}}}"
    results = project.build(
        f"datasets: {{d: {{path: data.csv, target: y, task: regression}}}}\nmodels: {models}\n"
        "metrics: [mae]\ngates: [{metric: mae, max: 20, model: far}]"
    )
    assert results["gates"][0]["message"] == "11.61"
    messages = " ".join(finding["message"] for finding in results["datasets"]["d"]["findings"])
    assert "Its MAE of 11.61 is worse than the baseline's 1.25" in messages


def test_a_leader_that_beats_the_baseline_only_on_the_folds_is_told_so(binary):
    data = binary.results.datasets["cancer"]
    doubt = Finding(code="no_better_than_baseline", model=data.leader, message="", advice="")
    standing = replace(data.models["baseline"].standing, tied=False, p_value=0.001)
    results = replace(binary.results, datasets={"cancer": replace(data, findings=[doubt])})
    detail = report_top_box(with_model(results, "baseline", standing=standing)).detail
    assert "although it does on 3 folds" in detail and "may be chance" not in detail


@pytest.mark.parametrize(("value", "change"), [(-0.0001, "−0.000"), (0.0001, "+0.000")])
def test_only_a_change_keeps_its_sign_where_it_rounds_to_zero(value, change):
    assert to_places(value, 3) == "0.000"
    assert signed(value, lambda size: to_places(size, 3)) == change


def regression_diff(project, y, old, new, rest):
    save({"y": y, "old": old, "new": new})
    specs = (STORED % ("task: regression", f"predicted: {side}") + rest for side in ("old", "new"))
    return diff_of(project, *specs)


def test_tiny_errors_keep_their_digits_beside_other_metrics(project):
    y, error = np.random.default_rng(0).normal(size=(2, 200))
    old, new = (1e-6 * (y + size * error) for size in (0.1, 0.2))
    found = regression_diff(project, 1e-6 * y, old, new, "metrics: [r2, mae]")
    was, now = (number(np.abs(side - 1e-6 * y).mean()) for side in (old, new))
    assert f"| ▼ worse | {was} | {now} |" in found.markdown()


def test_rows_whose_errors_grew_are_not_called_wrong(project):
    y, error = np.random.default_rng(0).normal(size=(2, 200))
    found = regression_diff(project, y, y + error, y + 2 * error, "metrics: [rmse]")
    assert "and rows that got worse." in found.markdown() and "wrong now" not in found.markdown()


def test_a_bias_that_changed_its_sign_is_not_within_noise(project):
    y, error = np.random.default_rng(0).normal(size=(2, 200))
    rest = "metrics: [bias]\ngates: [{metric: bias, not_worse: true}]"
    error -= error.mean()
    found = regression_diff(project, y, y + error - 1, y + error + 1.01, rest)
    assert "different on bias" in top_of(found) and "a clear change" in found.markdown()


@pytest.mark.parametrize(
    ("values", "places", "texts"),
    [
        ((0.8123, 0.7), 3, ("0.812", "0.700")),
        ((0.9004, 0.8996), 3, ("0.90040", "0.89960")),
        ((101_279, 101_367), None, ("101,280", "101,370")),
        ((1.0001, 1.0003), 3, ("1.0001", "1.0003")),
        ((0.5, 0.5), 3, ("0.500", "0.500")),
    ],
)
def test_two_values_that_a_sentence_contrasts_differ_as_written(values, places, texts):
    assert told_apart(*values, places) == texts


def test_where_names_the_class_that_fell_most_by_any_score(project):
    y = np.arange(900) % 3
    save({"y": y, "old": y, "new": np.minimum(y, 1)})
    specs = (STORED % ("", f"predicted: {side}") + "metrics: [accuracy]" for side in ("old", "new"))
    assert "For the class “2”, the recall of m worsened from 1.000 to 0.000" in top_of(
        diff_of(project, *specs)
    )


def test_a_gate_against_a_model_agrees_with_the_leaderboard(project):
    built = reportgen.build(ROOT / "specs/ranking.yml", out="site", jobs=1)
    (gate,) = built.report.results.gates
    assert "clearly ahead of words" in str(built) and "more than noise" in gate.message


def test_the_shares_that_explain_a_gap_are_weighted_as_the_gap_is(project):
    rows = np.arange(800)
    y, is_east = rows % 2, rows < 400
    weights = np.where(is_east & (y == 0), 9, 1)
    side = np.where(is_east, "east", "west")
    save({"y": y, "side": side, "w": weights, "p": y * (is_east | (rows % 4 == 1))})
    results = project.build(STORED % ("weights: w, sensitive: [side]", "predicted: p"))
    (advice,) = [
        f["advice"] for f in results["datasets"]["d"]["findings"] if f["code"] == "group_gap"
    ]
    assert advice.startswith("By weight, ") and "10% of the 400" in advice


def test_a_small_change_has_the_decimals_of_its_scores(project):
    rows = np.arange(1000)
    save({"y": rows % 2, "old": rows % 2 ^ (rows < 100), "new": rows % 2 ^ (rows < 172)})
    specs = (STORED % ("", f"predicted: {side}") + "metrics: [accuracy]" for side in ("old", "new"))
    assert "0.900 → 0.828 (−0.072)" in top_of(diff_of(project, *specs))
