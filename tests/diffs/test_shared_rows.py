"""Easier new test rows do not hide a drop on the rows that both sides share."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, recall_score
from support import save

SPEC = """
datasets: {d: {path: %s.csv, target: y, id: key, %s}}
models: {m: {predictions: {predicted: p}}}
metrics: [%s]
gates: [{%s, not_worse: true}]
"""
ROWS = np.arange(900)
KINDS = np.array(["cat", "dog", "hen"])[ROWS % 3]
NEXT_KINDS = np.roll(KINDS, 1)


def table(y, p, name, **columns):
    return pd.DataFrame({"key": [f"{name}{at}" for at in range(len(y))], "y": y, "p": p, **columns})


def compared(compare, old, new, metrics, gate, keys=""):
    save(old, "old.csv")
    save(new, "new.csv")
    return compare(*(SPEC % (side, keys, metrics, gate) for side in ("old", "new")))


def with_easy_rows(easy):
    """Make two sides. The new one breaks 18 rows, and adds 300 that it gets right."""
    old = table(KINDS, np.where(ROWS < 180, NEXT_KINDS, KINDS), "k")
    new = old.assign(p=np.where(ROWS < 198, NEXT_KINDS, KINDS))
    return old, pd.concat([new, table(easy, easy, "n")])


def on_shared_rows(result):
    return {part.metric: part for part in result.change_parts.itertuples()}


@pytest.mark.parametrize("added", ["cat", "ant", "yak"])
def test_a_new_class_leaves_the_other_rows_to_compare(compare, added):
    old, new = with_easy_rows([added] * 300)
    result = compared(compare, old, new, "f1_macro", "metric: f1_macro")
    assert not result.passed and "on the 900 test rows that both sides share" in str(result)
    part = on_shared_rows(result)["f1_macro"]
    expected = [f1_score(side.y[:900], side.p[:900], average="macro") for side in (old, new)]
    assert [part.before, part.after] == pytest.approx(expected, rel=1e-5)
    assert result.rows.change.tolist() == ["broken"] * 18


@pytest.mark.parametrize("breaks_rows", [True, False])
def test_a_new_label_neither_hides_a_drop_nor_makes_one(compare, breaks_rows):
    old, new = with_easy_rows(["ant|cat"] * 300)
    old = pd.concat([old, table(["bee"] * 20, ["bee"] * 20, "gone")])
    if not breaks_rows:
        new = pd.concat([old[:900], new[900:]])
    gates = "metric: f1_macro, not_worse: true}, {metric: f1_micro"
    keys = "task: multilabel, separator: '|'"
    result = compared(compare, old, new, "f1_micro, f1_macro", gates, keys)
    assert result.passed != breaks_rows
    assert len(result.rows) == 18 * breaks_rows


def test_a_gate_on_a_class_is_tested_on_the_shared_rows(compare):
    old, new = with_easy_rows(["dog"] * 300)
    new.iloc[180:300, 2] = np.where(KINDS[180:300] == "dog", "hen", KINDS[180:300])
    result = compared(compare, old, new, "accuracy", "metric: recall, class: dog")
    was, now = (
        recall_score(side.y[:900], side.p[:900], labels=["dog"], average="macro")
        for side in (old, new)
    )
    assert not result.passed and f"share, worsened by {was - now:.3f}" in " ".join(
        str(result).split()
    )


def test_a_gate_on_a_slice_is_tested_on_the_shared_rows(compare):
    old, new = (
        side.assign(shop=np.where(np.arange(len(side)) % 900 < 450, "east", "west"))
        for side in with_easy_rows(["dog"] * 300)
    )
    gate = "metric: accuracy, slice: shop"
    result = compared(compare, old, new, "accuracy", gate, "slices: [shop]")
    (failed,) = [gate for gate in result.diff.gates if not gate.passed]
    assert failed.slice_value == "east" and f"worsened by {18 / 450:.3f}" in failed.message


def test_a_diff_says_when_no_rows_could_be_matched(compare):
    old, new = with_easy_rows(["dog"] * 300)
    result = compared(compare, old, new.assign(key="x" + new.key), "accuracy", "metric: accuracy")
    assert "could not be matched with the old ones" in result.markdown()
