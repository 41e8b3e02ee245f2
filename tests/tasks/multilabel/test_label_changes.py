"""A label that comes or goes, or has an unclear place, never passes for a change of the model."""

import numpy as np
import pandas as pd
import pytest
from label_data import NAMES, labelled_rows
from sklearn import metrics as sk
from sklearn.preprocessing import MultiLabelBinarizer

import reportgen

_, Y, P = labelled_rows(300)
ROWS = pd.DataFrame({"place": range(300)})


def sets(marks, names=NAMES, one_offs=0):
    found = [[name for name, has in zip(names, row, strict=True) if has] for row in marks]
    return [[*own, f"rare{at}"] if at < one_offs else own for at, own in enumerate(found)]


def scoring(scores):
    return lambda rows: pd.DataFrame(scores[rows.place], columns=NAMES)


def evaluate(model, y, **keys):
    return reportgen.evaluate(model, ROWS, y, jobs=1, **keys)


def values(report):
    found = report.results.datasets["data"].models["model"].metrics
    return {name: own.value for name, own in found.items()}


def test_the_labels_of_an_external_set_leave_the_test_rows_figures_alone():
    def macro_f1(truth, given):
        return sk.f1_score(truth, given, average="macro", zero_division=0)

    own = {"name": "own", "function": macro_f1, "greater_is_better": True}
    external = {"later": (ROWS, sets(Y, one_offs=3))}
    report = evaluate(scoring(P), sets(Y), external=external, metrics=["roc_auc_micro", own])
    expected = [sk.roc_auc_score(Y, P, average="micro"), macro_f1(Y, P >= 0.5)]
    assert list(values(report).values()) == pytest.approx(expected, abs=1e-5)


def test_averages_over_another_number_of_labels_are_not_compared():
    metrics = ["roc_auc_micro", "hamming_loss", "f1_macro", "f1_micro"]
    old, new = (
        evaluate(scoring(P), sets(Y), external={"later": (ROWS, y)}, metrics=metrics)
        for y in (sets(Y), sets(Y, one_offs=3))
    )
    named = evaluate(scoring(P), sets(Y), classes={"unused": "unused"}, metrics=metrics)
    for changes in (reportgen.diff(old, new).external_changes, reportgen.diff(old, named).changes):
        verdicts = changes.query("model == 'model'").verdict
        assert verdicts.eq("incomparable").tolist() == [True, True, True, False]


def test_labels_that_go_do_not_hide_a_drop_of_the_macro_average():
    keys = {"id": np.arange(300), "gates": [{"metric": "f1_macro", "max_drop": 0.01}]}
    old = evaluate(scoring(P), sets(Y, one_offs=6), **keys)
    new = evaluate(scoring(P**3), sets(Y), **keys)
    assert values(new)["f1_macro"] > values(old)["f1_macro"]
    before, after = (sk.f1_score(Y[6:], own[6:] >= 0.5, average="macro") for own in (P, P**3))
    (message,) = reportgen.diff(old, new).gates.query("not passed").message
    assert f"that both sides share, worsened by {before - after:.3f}" in message
    assert reportgen.diff(old, evaluate(scoring(P), sets(Y), **keys)).passed


@pytest.mark.parametrize("kind", [str, int])
def test_unnamed_outputs_follow_digits_only_if_their_order_is_known(kind):
    binarizer = MultiLabelBinarizer()
    y = sets(Y[:, :3], [kind(code) for code in (250, 4019, 428)])
    marks, keys = binarizer.fit_transform(y), {}
    if kind is str:
        with pytest.raises(reportgen.ReportgenError, match="another order as text"):
            evaluate(lambda rows: marks, y)
        keys = {"labels": dict(enumerate(binarizer.classes_))}
    assert values(evaluate(lambda rows: marks, y, **keys))["f1_micro"] == 1


def test_a_column_of_the_target_may_have_spaces_in_its_name():
    y = pd.DataFrame(Y[:, :2], columns=["very\xa0urgent", "cafe\u0301"])
    assert values(evaluate({"predicted": y}, y))["f1_micro"] == 1


def test_a_probability_just_over_1_is_still_one():
    scores = np.where(P.max() == P, 1 + 1e-7, P)
    expected = sk.f1_score(Y, P >= 0.5, average="micro")
    assert values(evaluate(scoring(scores), sets(Y)))["f1_micro"] == pytest.approx(expected, 1e-5)


@pytest.mark.parametrize(
    ("model", "y", "keys", "words"),
    [
        (scoring(100 * P), sets(Y), {}, "none is below 0"),
        (lambda rows: Y[:, :4], sets(Y[:, :3], [1, 2, 3]), {}, "4 outputs for a row"),
        (scoring(P), sets(Y), {"external": {"later": (ROWS, Y)}}, "None of the labels of"),
        (lambda rows: Y, Y, {"external": {"later": (ROWS, Y[:, 1:])}}, "columns, and y has"),
    ],
)
def test_outputs_and_labels_that_may_not_go_together_are_refused(model, y, keys, words):
    with pytest.raises(reportgen.ReportgenError, match=words):
        evaluate(model, y, **keys)
