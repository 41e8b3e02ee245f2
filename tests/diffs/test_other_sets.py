"""A slice or an external set that lacks a class, or is written otherwise, hides no drop."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score

import reportgen


def answered(labels, right, rows=1500, seed=0):
    """Make rows whose answer is right so often, and is otherwise the next label."""
    random, names = np.random.default_rng(seed), np.array(list(labels), object)
    truth = random.integers(len(names), size=rows)
    given = np.where(random.random(rows) < right, truth, (truth + 1) % len(names))
    return pd.DataFrame({"x": random.normal(size=rows), "y": names[truth], "p": names[given]})


def report(table, metric="accuracy", gate=None, **keys):
    gates = [{"metric": metric, "not_worse": True, **(gate or {})}]
    return reportgen.evaluate(
        {"predicted": "p"}, table, "y", metrics=[metric], gates=gates, jobs=1, **keys
    )


@pytest.mark.parametrize(("labels", "own"), [("abc", "ab"), ("abcdefgh", "aceg")])
@pytest.mark.parametrize("metric", ["f1_macro", "precision_macro", "recall_macro"])
def test_a_macro_average_on_some_of_the_classes_has_the_interval_of_those_alone(
    labels, own, metric
):
    sides = [answered(own, right, seed=1) for right in (0.9, 0.8)]
    alone = reportgen.diff(*(report(side, metric, task="multiclass") for side in sides)).changes
    diff = reportgen.diff(
        *(report(answered(labels, 0.9), metric, external={"shop": side}) for side in sides)
    )
    found, expected = (
        rows.query("model == 'model'").iloc[0] for rows in (diff.external_changes, alone)
    )
    assert not diff.passed and found.verdict == "worse"
    assert found.high - found.low == pytest.approx(expected.high - expected.low, rel=0.3)


def test_a_slice_that_lacks_a_class_fails_its_gate():
    sides = [answered("ab", right, seed=1) for right in (0.9, 0.8)]
    tables = [
        pd.concat([answered("abc", 0.9).assign(shop="big"), own.assign(shop="small")])
        for own in sides
    ]
    keys = {"slices": ["shop"], "gate": {"slice": {"shop": "small"}}}
    (message,) = reportgen.diff(*(report(own, "f1_macro", **keys) for own in tables)).gates.message
    before, after = (f1_score(own.y, own.p, average="macro") for own in sides)
    assert message.startswith(f"worsened by {before - after:.3f}, more than noise")


@pytest.mark.parametrize(("strays", "verdict"), [(1, "unclear"), (4, "unclear"), (40, "worse")])
def test_a_few_answers_of_a_class_that_no_row_has_are_noise(strays, verdict):
    table, keys = (
        answered("ab", 0.9),
        {"task": "multiclass", "classes": {key: key for key in "abc"}},
    )
    sides = table, table.assign(p=table.p.mask(table.index < strays, "c"))
    changes = reportgen.diff(*(report(own, "f1_macro", **keys) for own in sides)).changes
    change = changes.query("model == 'model'").iloc[0]
    assert change.delta < -0.25 and change.verdict == verdict


def test_a_model_with_one_answer_has_worse_macro_precision():
    table = answered("abc", 0.9)
    sides = (report(own, "precision_macro") for own in (table, table.assign(p="a")))
    assert not reportgen.diff(*sides).passed


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda y: y.astype(bool), "None of the labels of"),
        (lambda y: y.mask(y.index == 0, 9), "has two classes, and in_memory:later also has 9"),
    ],
)
def test_an_external_sets_labels_do_not_change_the_task(change, words):
    table = answered([0, 1], 0.9).infer_objects()
    with pytest.raises(reportgen.ReportgenError, match=words):
        report(table, external={"later": table.assign(y=change(table.y))})


def test_a_gate_fails_on_a_set_that_no_model_predicts():
    table = answered("abc", 0.9)
    side = report(table, external={"later": table.rename(columns={"p": "prediction"})})
    assert "no predictions" in reportgen.diff(side, side).gates.query("not passed").message.item()


def test_a_renamed_set_beside_a_new_one_does_not_pass_unchecked():
    table = answered("abc", 0.9)
    old = report(table, external={"may": table})
    new = report(table, external={"May": answered("abc", 0.7), "June": table})
    assert not reportgen.diff(old, new).passed
    assert reportgen.diff(old, report(table, external={"may": table, "June": table})).passed


def test_the_y_of_an_external_set_is_not_shadowed_by_its_x():
    table = answered("abc", 0.9)
    with pytest.raises(reportgen.ReportgenError, match="has a column 'y' that is not its y"):
        report(table, external={"later": (table, table.p)})
