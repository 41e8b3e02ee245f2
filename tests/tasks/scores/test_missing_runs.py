"""Runs that left no line in the log."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.diffs.compare import compare

RANDOM = np.random.default_rng(0)
FULL = pd.DataFrame({"item": np.repeat(range(150), 4), "run": [1, 2, 3, 4] * 150})
FULL["ok"] = (RANDOM.random(600) < 0.6).astype(int)
# Most failing runs crash before they are logged.
LOSSY = FULL[(FULL.ok == 1) | (FULL.run == 1) | (RANDOM.random(600) < 0.3)]
LOST, LAST_RUNS = len(FULL) - len(LOSSY), LOSSY.groupby("item").run.max()
NOT_WORSE = [{"metric": "ok", "not_worse": True}]


def report_of(log, metrics=("ok", "unscored"), **keys):
    model = {"predictions": {"scores": "ok", "run": "run"} | keys}
    return reportgen.evaluate(model, log, id="item", metrics=list(metrics), gates=NOT_WORSE, jobs=1)


def values(report):
    return report.metrics.value.tolist()


def top(diff):
    return " ".join(diff.text().split())


def test_with_runs_every_missing_one_is_unscored():
    for run in ("run", True):
        report = report_of(LOSSY, ["ok", "unscored", "pass@4"], run=run, runs=4, unscored=0)
        passes_once = FULL.groupby("item").ok.max().mean()
        assert values(report) == pytest.approx([FULL.ok.mean(), LOST / 600, passes_once], 1e-5)


@pytest.mark.parametrize("first", [0, 1, 8])
def test_a_gap_in_an_items_numbers_is_unscored(first):
    log = LOSSY.assign(run=LOSSY.run - 1 + first).sample(frac=1, random_state=0)
    by_item = LOSSY.groupby("item").ok
    expected = [(by_item.sum() / LAST_RUNS).mean(), 1 - (by_item.size() / LAST_RUNS).mean()]
    assert values(report_of(log, unscored=0)) == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize(
    "labels",
    [
        LOSSY.groupby("item").cumcount(),
        np.arange(len(LOSSY)),
        LOSSY.item // 75 * 4 + LOSSY.run,
        "try " + LOSSY.run.astype(str),
    ],
    ids=["counted afresh", "one count for all", "batches", "text"],
)
def test_unequal_runs_alone_are_not_taken_for_missing_ones(labels):
    expected = LOSSY.groupby("item").ok.mean().mean()
    assert values(report_of(LOSSY.assign(run=labels))) == pytest.approx([expected, 0], 1e-5)


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({}, f"gaps in 'run'.* missing {LAST_RUNS.sum() - len(LOSSY)} of its runs.*`run: true`"),
        ({"runs": 4}, f"missing {LOST} of its runs.*`unscored: 0`"),
        ({"runs": 3, "unscored": 0}, "has 4 runs, and `runs` is 3"),
    ],
)
def test_missing_runs_stop_a_build_that_has_no_rule_for_them(keys, words):
    with pytest.raises(reportgen.ReportgenError, match=f"(?s){words}"):
        report_of(LOSSY, **keys)


@pytest.mark.parametrize(
    ("keys", "ignored"),
    [({"run": True}, LOST), ({}, 600 - LAST_RUNS.sum()), ({"runs": 4}, 0)],
)
def test_a_diff_says_by_how_many_the_runs_fell(keys, ignored):
    old, new = (report_of(log, ["ok"], unscored=0, **keys) for log in (FULL, LOSSY))
    said, items = top(reportgen.diff(old, new)), (LOSSY.groupby("item").size() < 4).sum()
    assert "Check before you merge" in said
    assert f"Runs fell for model, by {LOST} on {items} items." in said
    assert f"ignore {ignored} of them" in said if ignored else "ignore" not in said
    (stored,) = compare(old.report, new.report, old_name="a", new_name="b").fewer_runs
    assert (stored.runs, stored.unnoticed) == (LOST, ignored)


def test_more_runs_of_other_items_and_new_items_hide_no_loss():
    more = pd.concat([LOSSY, *[FULL[FULL.item == 0]] * 60, FULL.assign(item=FULL.item + 500)])
    lost = LOST - 4 + (LOSSY.item == 0).sum()
    diff = reportgen.diff(report_of(FULL, run=True), report_of(more, run=True))
    assert f"Runs fell for model, by {lost} on" in top(diff)


def test_as_many_runs_as_before_need_no_care():
    old, new = (report_of(log, run=True) for log in (LOSSY, pd.concat([LOSSY, LOSSY])))
    assert "Runs fell" not in top(reportgen.diff(old, new))
    assert "OK to merge" in top(reportgen.diff(old, old))


def test_a_report_points_out_the_model_with_fewer_runs():
    logs = {"full": FULL, "lossy": LOSSY, "brief": FULL[FULL.run < 3]}
    log = pd.concat(own.assign(model=name) for name, own in logs.items())
    models = {name: {"scores": "ok", "run": True, "where": {"model": name}} for name in logs}
    found = reportgen.evaluate(models, log, id="item", jobs=1).findings.query(
        "code == 'fewer_runs'"
    )
    assert found.model.tolist() == ["lossy"]
    assert f"than full, by {LOST} in all" in found.message.item()
