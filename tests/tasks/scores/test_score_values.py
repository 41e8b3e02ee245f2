"""The figures of scored items, against SciPy and against counting by hand."""

from collections import namedtuple
from datetime import timedelta
from decimal import Decimal
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats

import reportgen

Outcome = namedtuple("Outcome", "won latency")


def evaluate(models, items=None, **keys):
    return reportgen.evaluate(models, items, jobs=1, **keys)


def figures(report, model="model"):
    return report.results.datasets["data"].models[model].metrics


def width(estimate):
    return estimate.high - estimate.low


def test_a_mean_and_its_interval_agree_with_scipy():
    gains = np.random.default_rng(0).normal(0.2, 1, 400)
    found = figures(evaluate({"scores": {"gain": gains}}))["gain"]
    expected = stats.ttest_1samp(gains, 0).confidence_interval()
    assert found.value == pytest.approx(gains.mean())
    assert (found.low, found.high) == pytest.approx(expected, abs=0.006)


def test_a_pass_rate_gets_wilsons_interval():
    found = figures(evaluate(np.arange(50) < 47, task="scores"))["score"]
    expected = stats.binomtest(47, 50).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected)


def test_repeated_runs_count_as_one_item_and_groups_as_one_unit():
    marks = np.random.default_rng(1).normal(size=60)
    once = pd.DataFrame({"item": range(60), "mark": marks})
    copies = pd.concat([once] * 8, ignore_index=True)
    single = figures(evaluate({"scores": "mark"}, once, id="item"))["mark"]
    repeated = figures(evaluate({"scores": "mark", "run": True}, copies, id="item"))["mark"]
    grouped = figures(evaluate({"scores": "mark"}, copies, groups="item"))["mark"]
    as_new_items = figures(evaluate({"scores": "mark"}, copies))["mark"]
    assert repeated == single
    assert width(grouped) == pytest.approx(width(single), rel=0.1)
    assert width(as_new_items) < width(single) / 2.5


def test_pass_at_k_is_the_share_of_draws_with_a_pass_whatever_the_number_of_runs():
    random = np.random.default_rng(2)
    tries = [random.random(random.integers(3, 9)) < random.random() for _ in range(40)]
    lines = pd.DataFrame(
        [(item, run, passed) for item, own in enumerate(tries) for run, passed in enumerate(own)],
        columns=["item", "run", "passed"],
    ).sample(frac=1, random_state=0)
    model, metrics = {"scores": "passed", "run": "run"}, ["pass@3", "pass@1", "passed"]
    found = figures(evaluate(model, lines, id="item", metrics=metrics))
    by_hand = np.mean([np.mean([any(draw) for draw in combinations(own, 3)]) for own in tries])
    assert found["pass@3"].value == pytest.approx(by_hand)
    assert found["pass@1"].value == found["passed"].value
    assert found["passed"].value == pytest.approx(np.mean([own.mean() for own in tries]))


def test_weights_and_slices_leave_out_what_is_skipped():
    random = np.random.default_rng(3)
    items = pd.DataFrame({"topic": ["law", "maths"] * 30, "weight": random.integers(1, 5, 60)})
    items["mark"] = np.where(np.arange(60) % 7, random.integers(1, 6, 60), np.nan)
    report = evaluate({"scores": "mark"}, items, unscored="skip", slices="topic", weights="weight")
    law = items.dropna().query("topic == 'law'")
    found = report.slices.query("slice_value == 'law'").value.item()
    assert found == pytest.approx(np.average(law.mark, weights=law.weight), rel=1e-5)
    assert figures(report)["mark"].left_out == 9


def test_each_score_has_its_own_rule_for_what_is_unscored():
    scores = {"won": [1, 1, None, 0], "cost": [2.0, 4.0, None, 6.0]}
    model = {"scores": scores, "unscored": {"won": 0, "cost": "skip"}}
    found = figures(
        evaluate(model, pd.DataFrame({"item": range(4)}), metrics=[*scores, "unscored"])
    )
    assert {name: own.value for name, own in found.items()} == {
        "won": 0.5,
        "cost": 4,
        "unscored": 0.25,
    }


def test_a_score_that_only_some_models_have_does_not_rank():
    marks = np.arange(30) % 5 + 1
    report = evaluate(
        {"a": {"scores": {"style": marks, "mark": marks}}, "b": {"scores": {"mark": marks + 1}}}
    )
    data = report.results.datasets["data"]
    assert (data.primary, data.leader) == ("mark", "b")
    assert figures(report, "b")["style"].reason == "the model has no score 'style'"


def test_equal_marks_claim_no_interval():
    found = figures(evaluate({"scores": {"mark": np.full(12, 5)}}))["mark"]
    assert (found.value, found.low) == (5, None)


def test_a_fall_in_cost_is_not_cut_to_the_range_of_a_share():
    tries = np.random.default_rng(4).random(50)
    old, new = (evaluate({"scores": {"reward": values}}) for values in (tries + 5, tries))
    change = reportgen.diff(old, new).changes.iloc[0]
    assert change.low == pytest.approx(-5, abs=0.01) and change.verdict == "worse"


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (lambda items: items.size_of > 4, {"score": 0.5}),
        (lambda items: ["pass", "FAIL"] * 5, {"score": 0.5}),
        (lambda items: [None, *[1, 0, 0] * 3], {"score": 1 / 3}),
        (lambda items: items.assign(answer="42", cost=2.0), {"cost": 2}),
        (lambda items: [{"won": True, "answer": "yes"}, None] * 5, {"won": 1}),
        (lambda items: [{"correct": "yes", "answer": "no"}] * 10, {"correct": 1}),
        (
            lambda items: [{"correct": None, "error": None, "ms": 2}] * 10,
            {"correct": None, "ms": 2},
        ),
        (lambda items: [{"checks": [True, False], "ids": [7, 9]}] * 10, {"checks": 0.5}),
        (lambda items: [{"run_id": 3, "cost": Decimal(2), "usage": {"n": 1}}] * 10, {"cost": 2}),
        (lambda items: [{"won": 1, "errors": [], "score_reason": None}] * 10, {"won": 1}),
        (lambda items: {"won": [1] * 10, "status": ["success"] * 9 + ["timeout"]}, {"won": 1}),
        (lambda items: {"verdict": ["C", "I"] * 5, "grade": list("CCCCCCCABD")}, {"verdict": 0.5}),
        (lambda items: pd.concat([pd.Series([1, 0])] * 5), {"score": 0.5}),
        (lambda items: [Outcome(True, timedelta(seconds=3))] * 10, {"won": 1, "latency": 3}),
        (lambda items: [{"won": 1, "quality": "Well done, on the whole."}] * 10, {"won": 1}),
        (lambda items: {"won": [1] * 10, "cost": range(10)}, {"won": 1, "cost": 4.5}),
        (lambda items: pd.concat([items.size_of > 4, items.size_of > 99]), {"score": 0.25}),
    ],
)
def test_a_function_is_called_once_and_may_return_scores_in_any_form(result, expected):
    calls = []

    def grade(items):
        calls.append(len(items))
        return result(items)

    report = evaluate(grade, pd.DataFrame({"size_of": range(10)}), task="scores", unscored="skip")
    assert {name: own.value for name, own in figures(report).items()} == pytest.approx(expected)
    assert calls == [10]


def test_a_listed_field_of_a_functions_inner_mapping_is_a_score():
    results = [{"won": 1, "usage": {"tokens": count}} for count in (10, 30)]
    keys = {"task": "scores", "metrics": ["usage.tokens"]}
    report = evaluate(lambda items: results, pd.DataFrame({"x": range(2)}), **keys)
    assert figures(report)["usage.tokens"].value == 20


def test_pass_at_k_finds_a_functions_score_among_its_costs():
    def grade(items):
        return pd.concat([items.assign(cost=3, ok=items.x > run)[["cost", "ok"]] for run in (2, 9)])

    report = evaluate(grade, pd.DataFrame({"x": range(4)}), task="scores", metrics=["pass@2"])
    assert figures(report)["pass@2"].value == 0.25


def test_pass_at_k_passes_over_a_functions_score_that_the_spec_wants_less_of():
    def grade(items):
        return {"rambling": items.x == 0, "solved": items.x > 0}

    metrics = ["pass@1", {"metric": "rambling", "greater_is_better": False}]
    report = evaluate(grade, pd.DataFrame({"x": range(4)}), task="scores", metrics=metrics)
    assert figures(report)["pass@1"].value == 0.75


@pytest.mark.parametrize("order", [["compiles", "passed"], ["passed", "compiles"]])
def test_the_order_of_scores_does_not_choose_that_of_pass_at_k(order):
    table = pd.DataFrame({"compiles": 1, "passed": [1, 0, 0, 0], "x": range(4)})
    models = {"stored": {"scores": order}}, {"called": lambda items: table[order] > 0}
    for named in models:
        report = evaluate(named, table, task="scores", metrics=["pass@1"])
        assert figures(report, *named)["pass@1"].value == 0.25


def test_pass_at_k_asks_which_of_several_scores_and_compares_only_the_same():
    table = pd.DataFrame({"compiles": 1, "lints": [1, 0] * 10})
    with pytest.raises(reportgen.ReportgenError, match="any of compiles, lints could say"):
        evaluate({"scores": ["compiles", "lints"]}, table, metrics=["pass@1"])
    with pytest.raises(reportgen.ReportgenError, match="could say whether a run passed"):
        scores = {"exact_match": "lints", "format_correct": "compiles"}
        evaluate({"scores": scores}, table, metrics=["pass@1"])
    table["item"] = range(20)
    old, new = (
        evaluate({"scores": [name]}, table, id="item", metrics=["pass@1"])
        for name in ("lints", "compiles")
    )
    assert reportgen.diff(old, new).changes.verdict.item() == "incomparable"


def test_scores_in_memory_keep_their_names_and_their_gaps():
    times, items = np.arange(1.0, 5), pd.DataFrame({"x": range(4)})
    for held in (pa.table({"latency": times}), pd.Series(times, name="latency")):
        (info,) = evaluate({"scores": held}, items).results.datasets["data"].metrics.values()
        assert info.greater_is_better is False
    masked = np.ma.array(times, mask=[0, 0, 0, 1])
    assert figures(evaluate({"scores": masked}, items, unscored="skip"))["score"].value == 2
    lists = [[True], [True, False], [False], [True]]
    assert figures(evaluate({"scores": {"checks": lists}}, items))["checks"].value == 0.6


def test_unscored_items_of_an_external_set_are_pointed_out():
    items = pd.DataFrame({"item": range(80), "ok": [1.0, 0.0] * 40})
    hard = items.assign(item=range(80, 160))

    def report(table):
        keys = {"id": "item", "external": {"hard": table}, "unscored": "skip"}
        return evaluate({"scores": "ok"}, items, **keys)

    gappy = hard.assign(ok=hard.ok.where(hard.ok > 0))
    old, new = report(hard), report(gappy)
    assert "40 of the 80 items of hard have no score" in new.findings.message.item()
    assert "Unscored items rose for model on hard" in reportgen.diff(old, new).markdown()
    keys = {"id": "item", "unscored": "skip"}
    renamed = evaluate({"scores": "ok"}, items, external={"tough": gappy}, **keys)
    without = evaluate({"scores": "ok"}, items, **keys)
    assert "rose for model on tough" in reportgen.diff(old, renamed).markdown()
    for sides in ((new, renamed), (without, new)):
        assert "Unscored items rose" not in reportgen.diff(*sides).markdown()
    with pytest.raises(reportgen.ReportgenError, match="hard has no column 'ok'"):
        report(hard.rename(columns={"ok": "fine"}))


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ([1, 0, 1], "3 rows for 4 items"),
        ([1, None, 1, 0], "Row 2 of what it returned has no score"),
        (["The capital of France is Paris"] * 4, "holds text, not a score"),
        (0.5, "returned one value"),
        ({"tests": ["pass", "fail", "pass", "error"], "ms": [1] * 4}, "row 4: 'error' is not"),
        (pd.Series([1, 0, 1, 1], [0, 2, 0, 2]), "runs of only 2 of the 4 items"),
        (pd.DataFrame(np.eye(4, 2), columns=["ok", "ok"]), "two columns named 'ok'"),
    ],
)
def test_what_a_function_should_not_return(result, words):
    with pytest.raises(reportgen.ReportgenError, match=words):
        evaluate(lambda items: result, pd.DataFrame({"x": range(4)}), task="scores")


@pytest.mark.heavy
def test_intervals_hold_in_a_short_simulation():
    from simulations.harness import misses
    from simulations.scores import CASES

    (case,) = (case for case in CASES if case.name == "scores-groups")
    assert misses(case, 40) == {}
