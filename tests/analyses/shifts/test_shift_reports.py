"""Shifts in a report: the finding, unlabelled rows, gates, and what stays quiet."""

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import ks_2samp
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from support import save

import reportgen
from reportgen.evaluation.report_cache import evaluate_spec

QUICK = {"metrics": ["roc_auc"], "discover": False, "jobs": 1}
STORED = {"predictions": {"probability": "p"}}


def customers(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"charges": random.normal(65, 20, rows).round(2)})
    frame["age"] = random.integers(20, 70, rows)
    frame["plan"] = random.choice(["monthly", "yearly"], rows)
    frame["p"] = expit((frame.charges - 65) / 10)
    return frame.assign(y=(random.random(rows) < frame.p).astype(int))


def moved(report):
    shifted = report.shifts.query("shifted")
    return dict(zip(zip(shifted["set"], shifted["column"], strict=True), shifted.what, strict=True))


def stored(frame, **keys):
    return reportgen.evaluate({"m": STORED}, frame, "y", **QUICK | keys)


def test_a_broken_month_is_named_in_place_of_advice_about_the_model():
    train, sound = (customers(600, seed).drop(columns="p") for seed in (0, 1))
    broken = sound.assign(
        charges=(sound.charges * 100).mask(sound.index % 5 < 2), plan=sound.plan.str.title()
    )
    tree = DecisionTreeClassifier(random_state=0)
    keys = QUICK | {"cv": False, "seeds": 1}
    reports = [reportgen.evaluate(tree, train, "y", test=own, **keys) for own in (sound, broken)]
    assert "overfitting" in set(reports[0].findings.code) and not moved(reports[0])
    first, *others = reports[1].findings.itertuples()
    assert first.code == "data_shift" and "overfitting" in first.advice
    assert not {"overfitting", "poor_calibration"} & {finding.code for finding in others}
    assert not any("regularis" in advice for advice in reports[1].findings.advice)
    assert moved(reports[1]) == {
        ("test", "charges"): "the median went from about 64 to about 6,500, and empty cells went "
        "from 0% to 40%",
        ("test", "plan"): "100% of the values are new, such as “Yearly” and “Monthly”",
    }
    top = " ".join(repr(reports[1]).split()).partition("Standing")[0]
    assert "The test rows differ from the training rows in charges and plan." in top
    assert {"shift_in_charges", "shift_in_plan"} <= set(reports[1].figures)


def test_without_training_the_test_rows_are_the_reference():
    test, clinic = customers(2000, 0), customers(1500, 1)
    clinic = clinic.assign(age=clinic.age + 10, y=clinic.y * (clinic.index % 2))
    report = stored(test, external={"clinic": clinic}, classes={0: "stays", 1: "leaves"})
    sizes = report.shifts.set_index("column")["size"]
    for column, name in (("age", "age"), ("charges", "charges"), ("p", "scores of m")):
        expected = ks_2samp(test[column], clinic[column], method="asymp").statistic
        assert sizes[name] == pytest.approx(expected, abs=1e-4)
    assert set(moved(report)) == {("clinic", "age"), ("clinic", "y")}
    rates = f"went from {test.y.mean():.0%} to {clinic.y.mean():.0%}"
    assert moved(report)["clinic", "y"] == f"the share of “leaves” {rates}"
    assert "The rows of clinic differ from the test rows." in report.findings.message[0]


def test_many_rows_do_not_make_a_small_difference_a_shift():
    before, after = customers(60_000, 0), customers(60_000, 1)
    after["charges"] += 2
    assert ks_2samp(before.charges, after.charges).pvalue < 1e-20
    assert not moved(stored(before, unlabelled={"june": after.drop(columns="y")}))


def test_what_always_differs_in_a_split_by_time_is_no_shift():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(1200) // 4, "D")
    frame = customers(1200, 0).assign(
        day=days,
        signed=days - pd.Timedelta(days=3),
        ticket=np.arange(1200) + 5000,
        month=days.month,
        batch=days.strftime("batch %m"),
        running=np.random.default_rng(0).random(1200).cumsum(),
    )
    frame.loc[900:, "age"] += 20
    report = stored(frame, time="day", split={"test_size": 0.25})
    assert set(moved(report)) == {("test", "age")}


def test_rows_drawn_at_random_get_sizes_and_no_section():
    frame = customers(300, 0).drop(columns="p")
    report = reportgen.evaluate(DecisionTreeClassifier(), frame, "y", cv=False, seeds=1, **QUICK)
    assert list(report.shifts.column) == ["charges", "age", "plan", "y"]
    assert not report.results.datasets["data"].compared_sets


def test_every_kind_of_model_predicts_unlabelled_rows(project):
    frame, june = customers(800, 0), customers(400, 1).drop(columns="y")
    june["charges"] += 15
    june["p"] = expit((june.charges - 65) / 10)
    features = ["charges", "age", "plan"]
    encoder = make_column_transformer((OneHotEncoder(), ["plan"]), remainder="passthrough")
    fitted = make_pipeline(encoder, LogisticRegression()).fit(frame[features][:400], frame.y[:400])
    joblib.dump(fitted, "m.joblib")
    frame, june = frame.assign(id=frame.index), june.assign(id=june.index + 1000)
    save(frame[:400])
    save(frame[400:], "test.csv")
    june[june.columns[::-1]].to_csv("june.csv", index=False, sep=";", decimal=",")
    save(pd.concat([frame[400:], june])[["id", "p"]], "p.csv")
    project.write(
        "mine.py",
        """
        def predict(rows):
            risk = 1 / (1 + 2.718281828 ** ((65 - rows.charges) / 10))
            return risk.to_frame(1).join((1 - risk).rename(0))
        """,
    )
    spec = """
        datasets:
          d: {path: data.csv, test: test.csv, target: y, id: id, unlabelled: {june: june.csv}}
        models:
          trained: LogisticRegression
          file: {file: m.joblib}
          function: {function: "mine:predict"}
          column: {predictions: {probability: p}}
          joined: {predictions: {path: p.csv, probability: p}}
        metrics: [roc_auc]
        cv: false
        discover: false
        """
    shifts = evaluate_spec(project.write("spec.yml", spec)).report.arrays["d"].shifts
    sizes = {shift.column: shift.size for shift in shifts if shift.shifted}
    by_model = [fitted.predict_proba(rows[features])[:, 1] for rows in (frame[400:], june)]
    of_fitted = ks_2samp(*by_model, method="asymp").statistic
    of_formula = ks_2samp(frame.p[400:], june.p, method="asymp").statistic
    assert sizes.pop("scores of trained") == pytest.approx(of_fitted, abs=0.02)
    assert sizes.pop("charges") > 0.2
    expected = dict.fromkeys(["function", "column", "joined"], of_formula) | {"file": of_fitted}
    assert sizes == pytest.approx({f"scores of {name}": size for name, size in expected.items()})

    held = reportgen.evaluate(
        fitted, frame[features][400:], frame.y[400:], unlabelled={"june": june}, **QUICK
    )
    assert held.shifts.set_index("column")["size"]["scores of model"] == pytest.approx(of_fitted)


def test_a_model_that_unlabelled_rows_break_is_reported_without_their_cells():
    frame = customers(300, 0).drop(columns="p")
    encoder = make_column_transformer((OneHotEncoder(), ["plan"]), remainder="passthrough")
    X = frame.drop(columns="y")
    fitted = make_pipeline(encoder, LogisticRegression()).fit(X, frame.y)
    june = X.assign(plan=X.plan.mask(X.index == 3, "Ada Lovelace"))
    report = reportgen.evaluate(fitted, X, frame.y, unlabelled={"june": june}, **QUICK)
    message = report.findings.set_index("code").message["data_shift"]
    assert "cannot predict them: ValueError" in message and "Lovelace" not in message


def test_gates_test_the_largest_shift_of_each_set_or_one_column():
    june = customers(500, 1).assign(age=lambda rows: rows.age + 20)
    gates = [
        {"metric": "shift", "max": 0.2},
        {"metric": "shift", "set": "june", "column": "charges", "max": 0.01},
    ]
    sets = {"may": customers(40, 2), "june": june}
    outcomes = stored(customers(500, 0), unlabelled=sets, gates=gates).gates
    assert list(zip(outcomes["set"], outcomes.passed, strict=True)) == [
        ("may", True),
        ("june", False),
        ("june", True),
    ]
    assert outcomes.message[1].endswith("in age") and "within noise" in outcomes.message[2]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"gates": [{"metric": "shift", "column": "agee", "max": 0.1}]}, "Did you mean 'age'"),
        ({"gates": [{"metric": "shift", "set": "july", "max": 0.1}]}, "for the set 'july'"),
        ({"gates": [{"metric": "shift", "max": 10}]}, "never fails"),
        ({"gates": [{"metric": "shift", "not_worse": True}]}, "`not_worse` does not apply"),
        ({"gates": [{"metric": "roc_auc", "column": "age", "min": 0.5}]}, "`column` does not"),
        ({"gates": [{"metric": "shift", "max": 0.1}], "unlabelled": {}}, "No set of rows has"),
        ({"unlabelled": {"test": customers(20, 0)}}, "the name of another set"),
        ({"unlabelled": {"june": pd.DataFrame({"other": [1, 2]})}}, "has none of the columns"),
    ],
)
def test_mistakes_are_refused(keys, message):
    with pytest.raises(reportgen.ReportgenError, match=message):
        stored(customers(50, 0), **{"unlabelled": {"june": customers(50, 1)}} | keys)


def test_unlabelled_rows_need_the_features_that_a_model_takes():
    frame = customers(50, 0).drop(columns="p")
    with pytest.raises(reportgen.ReportgenError, match="lacks the feature 'age'"):
        reportgen.evaluate(
            LogisticRegression(), frame, "y", unlabelled={"june": frame[["charges", "plan"]]}
        )
