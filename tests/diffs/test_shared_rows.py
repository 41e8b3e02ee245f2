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
    assert not result.passed and "on the 900 test rows that both sides share" in result.markdown()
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


def test_so_does_a_diff_whose_gate_allows_no_drop_at_all(compare):
    old, new = with_easy_rows(["dog"] * 300)
    save(old, "old.csv")
    save(new.assign(key="x" + new.key), "new.csv")
    spec = SPEC.replace("not_worse: true", "max_drop: 0")
    result = compare(
        *(spec % (side, "", "accuracy", "metric: accuracy") for side in ("old", "new"))
    )
    assert "could not be matched with the old ones" in result.markdown()


LABELS = "task: multilabel, separator: '|'"


def test_more_labels_do_not_pass_for_a_lower_hamming_loss(compare):
    old, new = with_easy_rows(["ant|bee|elk"] * 30)
    result = compared(compare, old, new, "hamming_loss", "metric: hamming_loss", LABELS)
    assert not result.passed and "went from 3 to 6" in result.markdown()
    assert "better" not in {*result.changes.verdict, *result.change_parts.verdict}


def test_a_label_that_only_an_external_set_has_leaves_the_test_scores(compare):
    rows, _ = with_easy_rows([])
    save(rows, "data.csv")
    for side, first in (("old", "cat"), ("new", "yak")):
        save(table([first, *KINDS[1:90]], KINDS[:90], "e"), f"{side}.csv")
    keys, gate = LABELS + ", external: {e: %s.csv}", "metric: f1_macro, set: test"
    specs = (
        SPEC % ("data", keys % side, "f1_macro, hamming_loss", gate) for side in ("old", "new")
    )
    result = compare(*specs)
    own = result.changes.query("model == 'm'")
    assert result.passed and set(own.verdict) == {"same"}
    assert own.after.tolist() == pytest.approx([0.8, 0.2 * 2 / 3], rel=1e-5)
    expected = f1_score(["yak", *KINDS[1:90]], KINDS[:90], average="macro")
    assert result.external_changes.after[0] == pytest.approx(expected, rel=1e-5)


def test_a_label_that_is_only_named_does_not_pass_for_a_worse_model(compare):
    save(with_easy_rows([])[0], "data.csv")
    keys = LABELS, LABELS + ", classes: {yak: yak}"
    result = compare(
        *(SPEC % ("data", own, "f1_macro, f1_micro", "metric: f1_micro") for own in keys)
    )
    assert result.changes.query("model == 'm'").verdict.tolist() == ["incomparable", "same"]


@pytest.mark.parametrize("kept", [900, 700])
def test_a_diff_says_when_the_rows_of_an_external_set_differ(compare, kept):
    rows, _ = with_easy_rows([])
    save(rows, "data.csv")
    save(external := rows.assign(key="e" + rows.key), "old.csv")
    save(external[-kept:], "new.csv")
    keys = (f"external: {{hard: {side}.csv}}" for side in ("old", "new"))
    text = compare(
        *(SPEC % ("data", own, "accuracy", "metric: accuracy") for own in keys)
    ).markdown()
    assert ("set hard differ (900 before, 700 now)" in text) == (kept < 900)
    assert ("OK to merge" in text) == (kept == 900)


@pytest.mark.parametrize("broken", [0, 18])
def test_a_row_that_changes_its_slice_does_not_hide_a_drop_there(compare, broken):
    old = with_easy_rows([])[0].assign(shop=np.where(ROWS < 450, "east", "west"))
    new = old.assign(p=np.where(180 + broken > ROWS, NEXT_KINDS, KINDS))
    new.loc[449, "shop"] = "west"
    gate = "metric: accuracy, slice: shop"
    result = compared(compare, old, new, "accuracy", gate, "slices: [shop]")
    failed = [gate.message for gate in result.diff.gates if not gate.passed]
    assert len(failed) == bool(broken) and all(f"by {18 / 449:.3f}" in text for text in failed)


@pytest.mark.parametrize(
    ("column", "is_paired"), [("question", False), ("doc_hash", False), ("prompt", True)]
)
def test_other_items_under_the_same_numbers_are_not_paired(compare, column, is_paired):
    for side, first in (("old", 0), ("new", 5000)):
        texts = [f"What is {at} and {at}?" for at in ROWS + first]
        save({"doc_id": ROWS, column: texts, "passed": (ROWS + first) % 3 > 0}, f"{side}.csv")
    spec = """
datasets: {d: {path: %s.csv, task: scores, id: doc_id}}
models: {m: {predictions: {scores: [passed]}}}
"""
    result = compare(spec % "old", spec % "new")
    assert result.changes.paired.tolist() == [is_paired]
    assert bool(result.diff.flips) == is_paired
