"""Slices that the search finds in reports and diffs, and the rules that keep them."""

import json
import re
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, mean_absolute_error

import reportgen
from reportgen.analyses.discovery.columns import search_columns
from reportgen.analyses.discovery.scan import Slices
from reportgen.analyses.slices.rules import cells_meeting
from reportgen.data import samples

ROWS = 3000
HEAVY = pytest.mark.heavy
SPEC = """
datasets: {d: {path: data.csv, target: y, id: customer}}
models: {m: {predictions: {predicted: COLUMN}}}
metrics: [accuracy]
"""
ODD = 'a, "b": {c} #1'


def customers(rows=ROWS):
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "customer": np.arange(rows),
            "plan": random.choice(["monthly", "yearly", ODD], rows),
            "age": random.integers(18, 90, rows),
            "income": np.where(random.random(rows) < 0.1, np.nan, random.lognormal(10, 1, rows)),
            "joined": pd.Timestamp("2020-01-01")
            + pd.to_timedelta(random.integers(0, 1500, rows), "D"),
            "is_new": random.random(rows) < 0.2,
            "y": random.integers(0, 2, rows),
        }
    )


def answered(frame, inside):
    """Add answers that are right in 95% of rows, and new ones that fail most of a slice."""
    chance = np.random.default_rng(1).random((2, len(frame)))
    old = frame.y ^ (chance[0] < 0.05)
    return frame.assign(old=old, new=old ^ (inside & (chance[1] < 0.7)))


def seniors(frame):
    return (frame.plan == "monthly") & (frame.age > 65)


def evaluated(frame, column="new", **keys):
    features = frame.drop(columns=["y", "old", "new"])
    return reportgen.evaluate({"predicted": frame[column]}, features, frame.y, jobs=1, **keys)


PLANTED = {
    "plan is monthly and age over 65": seniors,
    "income is empty": lambda frame: frame.income.isna(),
    f"plan is {ODD} and is_new is True": lambda frame: (frame.plan == ODD) & frame.is_new,
    "joined from 2023-07-01": lambda frame: frame.joined >= "2023-07-01",
    "age from 40 and under 50": lambda frame: frame.age.between(40, 49),
}


@pytest.mark.parametrize(
    "words",
    [*list(PLANTED)[:1], *(pytest.param(words, marks=HEAVY) for words in list(PLANTED)[1:])],
)
def test_a_found_slice_can_be_pasted_and_gated(project, words):
    frame = answered(customers(), inside := PLANTED[words](customers()))
    frame.drop(columns="old").to_csv("data.csv", index=False)
    report = reportgen.build(project.write("report.yml", SPEC.replace("COLUMN", "new")), jobs=1)
    (found,) = report.discovered.itertuples()
    assert (found.description, found.rows, found.metric) == (words, inside.sum(), "accuracy")
    assert found.value == pytest.approx(accuracy_score(frame.y[inside], frame.new[inside]), 1e-5)
    page = Path("site/report/models/m.html").read_text(encoding="utf-8")
    pasted = unescape(re.search("<pre>(.*?)</pre>", page, re.S)[1])
    gated = reportgen.build(project.write("pasted.yml", f"extends: report.yml\n{pasted}"), jobs=1)
    kept = gated.slices.set_index(["model", "slice_value"]).loc["m", "yes"]
    assert (kept.slice, kept.rows, kept.value) == (words, found.rows, found.value)
    assert gated.gates.passed.tolist() == [False]


def test_a_diff_names_the_slice_and_never_a_column_of_predictions(project):
    frame = answered(customers(), inside := seniors(customers()))
    frame.to_csv("data.csv", index=False)
    specs = [project.write(f"{side}.yml", SPEC.replace("COLUMN", side)) for side in ("old", "new")]
    result = reportgen.diff(*specs, jobs=1)
    (found,) = json.loads(result.json())["discovered"]
    assert (found["columns"], found["rows"]) == (["plan", "age"], inside.sum())
    for side, key in (("old", "before"), ("new", "after")):
        assert found[key] == pytest.approx(accuracy_score(frame.y[inside], frame[side][inside]))
    assert result.discovered.verdict.tolist() == ["worse"]
    for text in (
        result.markdown().partition("<details>")[0],
        " ".join(result.text().split()),
        result.html(),
    ):
        assert f"“plan is monthly and age over 65” ({inside.sum()} rows), m got worse" in text
    assert reportgen.diff(*specs, jobs=1).json() == result.json()  # From the cache.
    assert reportgen.diff(*specs[::-1], jobs=1).discovered.verdict.tolist() == ["better"]
    assert reportgen.diff(*specs, overrides={"discover": False}, jobs=1).discovered.empty

    pasted = re.search(r"```yaml\n(.*?)```", result.markdown(), re.S)[1]
    for side, passes in (("old", True), ("new", False)):
        gated = project.write("gated.yml", f"extends: {side}.yml\n{pasted}")
        assert reportgen.diff(specs[0], gated, jobs=1).passed == passes


def test_a_regression_is_weak_where_it_errs_and_not_where_the_target_is_noisy():
    frame, noise = customers(), np.random.default_rng(1).normal(size=(2, ROWS))
    y = frame.age / 5 + noise[0] * np.where(frame.is_new, 4, 1)
    inside, features = seniors(frame), frame.drop(columns="y")
    predicted = frame.age / 5 + inside * 5 * noise[1]
    models = {"best": {"predicted": frame.age / 5}, "broken": {"predicted": predicted}}
    (found,) = reportgen.evaluate(models, features, y, jobs=1).discovered.itertuples()
    assert (found.model, found.columns, found.rows) == ("broken", ["plan", "age"], inside.sum())
    assert found.value == pytest.approx(mean_absolute_error(y[inside], predicted[inside]), 1e-5)


def test_ids_free_text_and_rare_categories_are_never_named():
    frame = customers()
    inside = frame.index < 300
    frame["store_id"] = np.where(inside, "s1", "s2")
    frame["note"] = [f"a {'bad' if row < 300 else row} note here" for row in frame.index]
    frame["town"] = [f"t{row // 9}" for row in frame.index]
    assert evaluated(answered(frame, inside)).discovered.empty


def test_at_most_five_slices_are_named_and_none_twice():
    frame = customers().assign(town=[f"t{row % 30}" for row in range(ROWS)])
    towns = [f"t{number}" for number in range(7)]
    found = evaluated(answered(frame, frame.town.isin(towns))).discovered.description
    assert len(set(found)) == 5 and set(found) < {f"town is {town}" for town in towns}


def test_a_sample_of_many_rows_and_columns_is_searched_and_all_rows_are_counted(monkeypatch):
    monkeypatch.setattr(samples, "MOST_SAMPLED_ROWS", 2000)
    noise = pd.DataFrame(np.random.default_rng(2).random((ROWS, 40))).add_prefix("x")
    frame = answered(customers().join(noise), seniors(customers()))
    report = evaluated(frame)
    assert report.discovered.rows.tolist() == [seniors(frame).sum()]
    assert "a sample of 2,000" in report.results.datasets["data"].method["Weak slices"]
    assert evaluated(frame, discover=False).discovered.empty


def test_rows_without_weight_and_one_bad_group_make_no_slice():
    frame = answered(customers(), inside := seniors(customers()))
    assert evaluated(frame, weights=np.where(inside, 0.0, 1)).discovered.empty
    assert evaluated(frame, groups=np.where(inside, -1, frame.customer // 10)).discovered.empty


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ({"plan": "montly"}, "No row has 'montly' in 'plan'"),
        ({"plan": {"over": 3}}, "`over` needs numbers or dates"),
        ({"age": {"over": "old"}}, "'age' holds numbers, and 'old' is not one"),
        ({"joined": {"from": "March"}}, "'joined' holds dates"),
        ({"age": {"above": 3}}, "Unknown key 'above'"),
        ({"age": None}, "For an empty cell, write {empty: true}"),
        ({"aeg": 3}, "has no column 'aeg'"),
    ],
)
def test_a_faulty_rule_is_refused(where, message):
    with pytest.raises(reportgen.ReportgenError, match=re.escape(message)):
        evaluated(answered(customers(99), False), slices=[{"name": "mine", "where": where}])


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.sampled_from([1e-7, 0.3, 7, 1e9]), st.sampled_from([0, -5, 2000]))
def test_the_scan_sums_the_very_rows_that_each_rule_selects(seed, scale, shift):
    random, frame = np.random.default_rng(seed), customers(150)[["plan", "joined"]]
    frame["number"] = pd.Series(random.normal(shift, scale, 150)).mask(random.random(150) < 0.1)
    frame["tied"] = random.poisson(2, 150) * scale
    frame["joined"] += pd.to_timedelta(random.integers(0, 3, 150), "h")
    slices, values = Slices(list(search_columns(frame).values())), random.random(150)
    (sums,) = slices.sums(values)
    for index in random.choice(len(sums), 10):
        met = [
            cells_meeting(term.condition, frame[term.condition.column])
            for term in slices.terms(index)
        ]
        assert all(each.sum() >= 10 for each in met)
        assert sums[index] == pytest.approx(values[np.all(met, axis=0)].sum(), abs=1e-9)


@pytest.mark.parametrize("arrays", [1, 2, 3])
def test_columns_that_are_summed_three_at_a_time_give_each_slices_sums(arrays):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({f"c{size}": random.integers(0, size, 3000) for size in (2, 3, 5, 40, 4)})
    slices = Slices(list(search_columns(frame.astype(str)).values()))
    values = random.normal(size=(arrays, 3000))
    sums = np.array(slices.sums(*values))
    for index in range(sums.shape[1]):
        inside = np.all([term.met for term in slices.terms(index)], axis=0)
        assert sums[:, index] == pytest.approx(values[:, inside].sum(axis=1), abs=1e-9)


def test_a_stored_report_keeps_its_slices(project):
    evaluated(answered(customers(), seniors(customers()))).save("site", name="churn")
    assert reportgen.load("site/churn").discovered.description.tolist() == [next(iter(PLANTED))]
    for page in ("index.html", "report.md", "card.md"):
        assert next(iter(PLANTED)) in Path("site/churn", page).read_text(encoding="utf-8")


def test_the_card_says_what_is_wrong_in_a_slice_and_gives_no_figure_that_is_noise(project):
    frame, random = customers(), np.random.default_rng(0)
    score, is_yearly = random.normal(size=ROWS), frame.plan == "yearly"
    y = (score + random.logistic(size=ROWS) + np.where(is_yearly, 0.4, -0.4) > 0).astype(int)
    report = reportgen.evaluate({"score": score}, frame[["plan"]], y, metrics=["roc_auc"])
    card = (report.save("site", name="churn").folder / "card.md").read_text(encoding="utf-8")
    assert re.search(
        r"In the slice “plan is [a-z ]+” \([\d,]+ rows\): expects too (few|many)", card
    )


@pytest.mark.parametrize("if_negative", [np.nan, 0.0])
def test_a_column_that_only_positives_have_makes_no_slice(if_negative):
    random = np.random.default_rng(0)
    chance = random.random(1000)
    y = (random.random(1000) < chance).astype(int)
    cells = pd.DataFrame({"loss": np.where(y, random.gamma(2, 50, 1000), if_negative), "x": chance})
    costs = {"false_positive": 1, "false_negative": "loss"}
    assert reportgen.evaluate({"probability": chance}, cells, y, costs=costs).discovered.empty


def test_other_tasks_name_the_slice_that_changed(project):
    random = np.random.default_rng(0)
    topic, grade = np.repeat(random.choice(list("abcde"), 300), 3), random.integers(0, 2, 900)
    old = grade + random.normal(size=900) / 4
    columns = {"query": np.arange(900) // 3, "item": np.arange(900), "topic": topic, "y": grade}
    for side, scores in (("old", old), ("new", np.where(topic == "a", -old, old))):
        pd.DataFrame(columns | {"s": scores}).to_csv(f"{side}.csv", index=False)
    for keys, predictions in (
        ("query: query, item: item, target: y", "{score: s}"),
        ("id: item, drop: [query, y]", "{scores: {quality: s}}"),
    ):
        spec = f"datasets: {{d: {{path: SIDE.csv, {keys}}}}}\nmodels: {{m: {{predictions: {predictions}}}}}"
        sides = [
            project.write(f"{side}.yml", spec.replace("SIDE", side)) for side in ("old", "new")
        ]
        result = reportgen.diff(*sides, jobs=1)
        assert result.discovered[["description", "verdict"]].values.tolist() == [
            ["topic is a", "worse"]
        ]
        assert set(result.rows.topic) == {"a"}


def test_unscored_items_are_left_out_of_the_search():
    frame = customers(600)[["customer", "plan"]].replace(ODD, "free")
    marks = np.random.default_rng(1).random(600) * np.where(frame.plan == "yearly", 0.5, 1)
    frame["mark"] = np.where(frame.customer % 20 == 0, np.nan, marks)
    model = {"predictions": {"scores": {"quality": "mark"}, "unscored": "skip"}}
    (found,) = reportgen.evaluate(model, frame, id="customer", jobs=1).discovered.itertuples()
    assert found.description == "plan is yearly"
    assert found.value == pytest.approx(frame.mark[frame.plan == "yearly"].mean(), 1e-5)


@HEAVY
def test_another_seed_moves_slices_that_are_not_named():
    from sklearn.linear_model import SGDClassifier

    X = pd.DataFrame(np.random.default_rng(0).normal(size=(4000, 3)), columns=list("abc"))
    y = np.random.default_rng(1).logistic(X.a + X.b) > 0
    keys = {"cv": False, "learning_curve": False, "split": {"test_size": 3500}, "jobs": 1}
    for seeds, is_named in ((1, True), (3, False)):
        old, new = (
            reportgen.evaluate(
                SGDClassifier("log_loss", random_state=seed), X, y, seeds=seeds, **keys
            )
            for seed in (1, 2)
        )
        assert reportgen.diff(old, new).discovered.empty != is_named
