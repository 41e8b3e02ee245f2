"""Standings, diffs and gates, where models leave different items unscored."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import reportgen
from reportgen.diffs.compare import compare
from reportgen.diffs.left_out import unknown_shift
from reportgen.results.arrays import CountedRows, Resampled

RANDOM = np.random.default_rng(0)
EASE = RANDOM.normal(size=400)
ITEMS = pd.DataFrame({"item": range(400), "topic": ["law", "maths"] * 200})
STEADY = (RANDOM.logistic(2 * EASE + 0.5) > 0).astype(float)
BETTER = np.maximum(STEADY, RANDOM.random(400) < 0.3)
# It fails more of the easy items, and skips the hard ones, which raises its own mean.
DODGER = np.where(EASE < 0, np.nan, STEADY * (RANDOM.random(400) < 0.88))
NOT_WORSE = [{"metric": "win", "not_worse": True}]


def near(value):
    return pytest.approx(value, abs=2e-6)


def without(values, *items):
    return np.where(np.isin(np.arange(len(values)), items), np.nan, values)


def report_of(unscored="skip", gates=(), **wins):
    models = {name: {"scores": {"win": values}} for name, values in wins.items()}
    keys = {"id": "item", "slices": ["topic"], "unscored": unscored, "gates": list(gates)}
    return reportgen.evaluate(models, ITEMS, jobs=1, **keys)


def stored_diff(old, new):
    """Compare two reports without their rows, as two stored versions are."""
    return compare(old.report, new.report, old_name="old", new_name="new")


def paired(old, new):
    both = ~np.isnan(old + new)
    return (new - old)[both], stats.ttest_rel(new[both], old[both]).confidence_interval()


def test_a_model_that_skips_hard_items_does_not_lead():
    assert np.nanmean(DODGER) > STEADY.mean()
    gate = {"metric": "win", "model": "dodger", "against": "steady", "not_worse": True}
    report = report_of(gates=[gate, gate | {"slice": "topic"}], dodger=DODGER, steady=STEADY)
    data, (gaps, interval) = report.results.datasets["data"], paired(STEADY, DODGER)
    assert (data.leader, data.ranked_rows) == ("steady", len(gaps))
    assert data.models["dodger"].standing.gap == near(gaps.mean())
    (duel,) = data.head_to_head
    assert (duel.model, duel.wins, duel.losses) == ("steady", (gaps < 0).sum(), 0)
    assert (-duel.difference.high, -duel.difference.low) == pytest.approx(interval, abs=0.006)
    assert not report.gates.passed.any() and len(report.gates) == 3
    assert f"on the {len(gaps)} " in report.gates.message[0]
    assert report.findings.query("code == 'unscored_items'").model.tolist() == ["dodger"]


def test_a_diff_compares_on_the_items_that_both_have():
    old, new = report_of(m=STEADY), report_of(gates=NOT_WORSE, m=DODGER)
    diff, (gaps, _) = reportgen.diff(old, new), paired(STEADY, DODGER)
    change = diff.changes.iloc[0]
    assert (change.verdict, change.common_rows) == ("worse", len(gaps))
    assert change.delta == near(gaps.mean()) == change.after - change.before
    assert diff.flips[["fixed", "broken"]].to_numpy().tolist() == [[0, (gaps < 0).sum()]]
    assert diff.rows.before.eq(1).all() and diff.rows.after.eq(0).all()
    law = diff.slice_changes.query("slice_value == 'law'").delta.item()
    assert law == near(np.nanmean((DODGER - STEADY)[::2]))
    assert not diff.passed and "Unscored items rose for m" in diff.markdown()


def test_stored_versions_say_what_they_cannot_tell():
    gates = [*NOT_WORSE, {"metric": "win", "max_drop": 0.02}]
    diff = stored_diff(report_of(m=STEADY), report_of(gates=gates, m=DODGER))
    assert diff.changes[0].verdict == "incomparable"
    assert [gate.passed for gate in diff.gates] == [False, False]
    assert any("keeps no items" in caveat for caveat in diff.caveats)


def test_stored_versions_with_a_few_gaps_still_get_a_verdict():
    before, after = without(STEADY, 3), without(BETTER, 5, 8)
    diff = stored_diff(report_of(m=before), report_of(gates=NOT_WORSE, m=after))
    change, (_, interval) = diff.changes[0], paired(before, after)
    assert change.verdict == "better" and diff.passed
    assert interval.low - 0.02 < change.low < interval.low < interval.high < change.high


def test_a_stored_drop_that_gaps_could_hide_fails_max_drop():
    after = STEADY.copy()
    after[np.flatnonzero(STEADY)[:3]] = 0
    after = without(after, *np.flatnonzero(STEADY == 0)[:2])
    new = report_of(gates=[{"metric": "win", "max_drop": 0.006}], m=after)
    diff = stored_diff(report_of(m=STEADY), new)
    assert diff.changes[0].drop < 0.006 < -paired(STEADY, after)[0].mean()
    assert not diff.passed


def test_the_same_gaps_need_no_rows():
    before, after = without(STEADY, 3), without(BETTER, 3)
    diff = stored_diff(report_of(m=before), report_of(m=after))
    assert diff.changes[0].delta == near(paired(before, after)[0].mean())
    assert not diff.caveats and diff.changes[0].reason is None


def test_a_rise_is_reported_where_unscored_items_count_as_a_number():
    diff = reportgen.diff(report_of(0, m=STEADY), report_of(0, m=without(STEADY, *range(8))))
    assert "Unscored items rose for m, from none to 8 (2%), counted as 0" in diff.markdown()
    lost_anyway = without(STEADY, *np.flatnonzero(STEADY == 0)[:8])
    diff = reportgen.diff(report_of(0, m=STEADY), report_of(0, NOT_WORSE, m=lost_anyway))
    assert diff.changes.delta.eq(0).all() and "Check before you merge" in diff.markdown()


GAPPY = without(STEADY, *range(40))


@pytest.mark.parametrize(
    ("old", "new", "verdict"),
    [
        ((0, GAPPY), (1, GAPPY), "incomparable"),
        ((0, STEADY), (1, GAPPY), "incomparable"),
        ((1, GAPPY), (0, STEADY), "incomparable"),
        (("skip", GAPPY), (1, GAPPY), "incomparable"),
        ((0, STEADY), (1, STEADY), "same"),
        ((0, GAPPY), ("skip", GAPPY), "same"),
        ((None, STEADY), (0, GAPPY), "worse"),
    ],
)
def test_another_stand_in_is_another_metric_where_items_are_unscored(old, new, verdict):
    old, new = (report_of(rule, NOT_WORSE, m=values) for rule, values in (old, new))
    diff = reportgen.diff(old, new)
    assert diff.changes.verdict.item() == verdict and diff.passed == (verdict == "same")
    if verdict == "incomparable":
        assert "what an unscored item counts as changed from" in diff.markdown()
        assert stored_diff(old, new).changes[0].verdict == verdict


@pytest.mark.parametrize("rule", [1, "skip"])
def test_a_rule_for_some_of_an_items_runs_changes_only_the_metrics_of_its_score(rule):
    log = pd.DataFrame({"item": np.arange(400) % 100, "win": GAPPY, "mark": without(EASE, 0)})
    old, new = (
        reportgen.evaluate(
            {"scores": ["win", "mark"], "run": True, "unscored": {"win": own, "mark": 0}},
            log,
            id="item",
            metrics=["win", "pass@2", "mark", "unscored"],
            jobs=1,
        )
        for own in (0, rule)
    )
    verdicts = reportgen.diff(old, new).changes.verdict
    assert verdicts.eq("incomparable").tolist() == [True, True, False, False]


def test_the_models_of_one_report_may_have_different_rules():
    models = {
        name: {"scores": {"win": GAPPY}, "unscored": rule}
        for name, rule in (("a", "skip"), ("b", 0))
    }
    gates = [NOT_WORSE[0] | {"model": "b", "against": "a"}]
    assert reportgen.evaluate(models, ITEMS, gates=gates, jobs=1).gates.passed.item()


def test_a_log_that_omits_its_hard_items_is_pointed_out():
    log = ITEMS.assign(win=STEADY)
    old, new = (
        reportgen.evaluate({"scores": "win"}, rows, id="item", jobs=1)
        for rows in (log, log[EASE > 0])
    )
    assert f"fell from 400 to {(EASE > 0).sum()}" in reportgen.diff(old, new).markdown()


def test_weak_and_changed_slices_are_found_among_skipped_items():
    log = ITEMS.assign(old=without(STEADY, 2, 3), new=without(STEADY, *range(4, 30)))
    log.loc[(log.topic == "law") & (log.item % 8 > 0), "new"] *= 0
    old, new = (
        reportgen.evaluate({"scores": {"win": side}}, log, id="item", unscored="skip", jobs=1)
        for side in ("old", "new")
    )
    found = reportgen.diff(old, new).discovered.iloc[0]
    law = log.query("topic == 'law'").dropna()
    assert new.discovered.description[0] == found.description == "topic is law"
    assert (found.before, found.after) == (near(law.old.mean()), near(law.new.mean()))


def test_other_items_are_compared_on_those_that_both_have_scored():
    log = ITEMS.assign(old=STEADY, new=DODGER)
    old, new = (
        reportgen.evaluate({"scores": {"win": side}}, rows, id="item", unscored="skip", jobs=1)
        for side, rows in (("old", log), ("new", log[20:]))
    )
    drop = paired(STEADY[20:], DODGER[20:])[0].mean()
    assert f"moves by −{-drop:.3f} (worse)" in reportgen.diff(old, new).markdown()


@given(st.lists(st.tuples(*[st.none() | st.integers(0, 5)] * 2), max_size=12))
def test_the_change_on_common_items_is_within_the_stated_bounds(pairs):
    def stored(values):
        own = values[~np.isnan(values)]
        counted = CountedRows(
            rows=len(own),
            left_out=len(values) - len(own),
            rows_hash="",
            lowest=own.min(),
            highest=own.max(),
            heaviest=1 / len(own),
        )
        return Resampled(value=own.mean(), draws=b"", units=len(own), counted=counted)

    old, new = np.array([(2, 3), *pairs], float).T
    below, above = unknown_shift(stored(old), stored(new))
    shift = np.nanmean(new - old) - (np.nanmean(new) - np.nanmean(old))
    assert -below - 1e-9 <= shift <= above + 1e-9
