"""A diff whose data changed: its shifts, the two parts of a change, and the rows that stayed."""

import json

import joblib
import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from support import counting, save, table

import reportgen
from reportgen.diffs.compare import compare
from reportgen.render.pages.diff_page import page_of_diff
from reportgen.results.parts import Parts

REST = "metrics: [roc_auc]\ncv: false\nseeds: 1\ndiscover: false\n"


def rows_with_ids(start, count, seed):
    return table(count, seed).assign(id=np.arange(start, start + count))


def spec(project, name, files, model):
    text = f"datasets: {{d: {{{files}, target: y, id: id}}}}\nmodels: {{m: {model}}}\n{REST}"
    return project.write(f"{name}.yml", text)


def stored(frame, **keys):
    model = {"m": {"predictions": {"score": "a"}}}
    return reportgen.evaluate(model, frame, "y", metrics=["roc_auc"], discover=False, **keys)


def auc(model, rows, features=("a", "b")):
    return roc_auc_score(rows.y, model.predict_proba(rows[list(features)])[:, 1])


def test_stored_reports_have_shifts_a_figure_and_a_gate():
    old = table(1000, 0).assign(charges=lambda rows: 65 + 10 * rows.b, plan="monthly")
    new = table(1000, 1).assign(charges=lambda rows: 6500 + 1000 * rows.b, plan="monthly")
    new.loc[:199, "plan"] = "trial"
    gate = {"metric": "shift_from_old", "column": "charges", "max": 0.5}
    sides = [stored(old), stored(new, gates=[gate])]
    assert sides[1].passed
    changed = reportgen.diff(
        *(reportgen.BuiltReport(one.report, None, one.context) for one in sides)
    )
    shifted = changed.shifts.query("shifted")
    assert dict(zip(shifted.column, shifted.what, strict=True)) == {
        "charges": "the median went from about 65 to about 6,500",
        "plan": "20% of the values are new, such as “trial”",
    }
    assert not changed.passed
    assert "The data shifted in charges and plan" in changed.markdown()
    assert [
        shift["column"] for shift in json.loads(changed.json())["shifts"] if shift["shifted"]
    ] == [
        "charges",
        "plan",
    ]
    page = page_of_diff(changed.diff, changed.old, changed.new, in_history=False)
    (figures,) = page.sections["shift_figures"].blocks
    assert [figure.title for figure in figures.blocks] == ["Shift in charges", "Shift in plan"]


def test_a_column_that_lost_all_its_values_has_shifted():
    changed = reportgen.diff(stored(table(200)), stored(table(200).assign(b=np.nan)))
    assert list(changed.shifts.query("shifted").what) == ["empty cells went from 0% to 100%"]


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [("town", "unknown", "the share of “unknown” went from at most"), ("x", -999, "are now −999")],
)
def test_a_stand_in_that_fills_some_cells_is_a_shift(column, value, words):
    random = np.random.default_rng(0)
    old, new = (
        pd.DataFrame({"town": random.integers(0, 150, 1500), "x": random.normal(size=1500)}).assign(
            town=lambda rows: "town " + rows.town.astype(str)
        )
        for _ in range(2)
    )
    new.loc[: 300 if column == "town" else 130, column] = value
    y = np.arange(1500) % 2
    sides = (reportgen.evaluate({"predicted": y}, rows, y, discover=False) for rows in (old, new))
    changed = reportgen.diff(*sides)
    (found,) = changed.shifts.query("shifted").itertuples()
    assert found.column == column and words in found.what
    assert f"Shift in {column}" in changed.html()


def test_an_old_side_without_profiles_has_no_shifts_and_fails_their_gate():
    report = stored(table(200), gates=[{"metric": "shift_from_old", "max": 0.5}]).report
    bare = {name: replace(own, parts=Parts()) for name, own in report.arrays.items()}
    found = compare(replace(report, arrays=bare), report, old_name="old", new_name="new")
    assert found.shifts == []
    assert [gate.message for gate in found.gates if not gate.passed] == [
        "undefined: the old side stored no profile of its columns"
    ]
    assert compare(report, report, old_name="old", new_name="new").passed


def test_a_change_is_split_only_when_data_and_model_both_changed(project):
    fits = counting(project)
    train, january = rows_with_ids(0, 300, 0), rows_with_ids(1000, 300, 1)
    february = rows_with_ids(2000, 300, 2).assign(b=lambda rows: -4 * rows.b)
    for name, frame in {"data": train, "jan": january, "feb": february}.items():
        save(frame, f"{name}.csv")
    strong, weak = (f"{{class: counting.Counted, params: {{C: {C}}}}}" for C in (1.0, 0.001))
    old = spec(project, "old", "path: data.csv, test: jan.csv", strong)
    for files, model in (("feb.csv", strong), ("jan.csv", weak)):
        one_changed = spec(project, "new", f"path: data.csv, test: {files}", model)
        assert reportgen.diff(old, one_changed, jobs=1, cache_dir=None).change_parts.empty
        assert len(fits()) == 2

    both = spec(project, "new", "path: data.csv, test: feb.csv", weak)
    changed = reportgen.diff(old, both, jobs=1, cache_dir=None)
    before, after = (LogisticRegression(C=C).fit(train[["a", "b"]], train.y) for C in (1, 0.001))
    parts = changed.change_parts.set_index("part")
    assert parts.delta["data"] == pytest.approx(auc(before, february) - auc(before, january), 1e-4)
    assert parts.delta["model"] == pytest.approx(auc(after, february) - auc(before, february), 1e-4)
    assert parts.verdict["data"] == "worse"
    assert "The new data moves the ROC AUC of m by" in changed.markdown()
    assert "--same-test" in changed.markdown()


def test_the_old_model_is_not_scored_on_rows_that_it_may_have_trained_on(project):
    old_rows, january = rows_with_ids(0, 200, 0), rows_with_ids(1000, 200, 1)
    fresh = rows_with_ids(2000, 150, 2)
    save(old_rows, "trained.csv")
    save(january, "jan.csv")
    save(pd.concat([old_rows[:50], fresh]), "feb.csv")
    before = LogisticRegression().fit(old_rows[["a", "b"]], old_rows.y)
    joblib.dump(before, "old.joblib")
    joblib.dump(LogisticRegression(C=0.001).fit(old_rows[["a", "b"]], old_rows.y), "new.joblib")
    new = spec(project, "new", "path: feb.csv", "{file: new.joblib, trained_on: []}")

    unknown = reportgen.diff(
        spec(project, "old", "path: jan.csv", "{file: old.joblib}"), new, jobs=1
    )
    assert unknown.change_parts.empty
    assert "the old model may have trained on the new test rows" in unknown.markdown()

    old = spec(project, "old", "path: jan.csv", "{file: old.joblib, trained_on: trained.csv}")
    parts = reportgen.diff(old, new, jobs=1).change_parts.set_index("part")
    assert parts.rows["data"] == 150
    assert parts.after["data"] == pytest.approx(auc(before, fresh), abs=1e-5)


def test_rows_that_both_sides_share_give_a_paired_change():
    whole = rows_with_ids(0, 900, 0)
    noisy = whole.assign(a=whole.a + np.random.default_rng(1).normal(size=900))
    old, shared = stored(whole[:600], id="id"), slice(300, 600)
    changed = reportgen.diff(old, stored(noisy[300:], id="id"))
    (part,) = changed.change_parts.itertuples()
    expected = [roc_auc_score(side.y[shared], side.a[shared]) for side in (whole, noisy)]
    assert (part.part, part.rows, part.verdict) == ("shared rows", 300, "worse")
    assert [part.before, part.after] == pytest.approx(expected, abs=1e-5)
    assert "the old predictions are stored" in changed.markdown()

    same = reportgen.diff(old, stored(whole[300:], id="id"))
    assert "m predicts as before on all 300 test rows" in same.markdown()

    renumbered = reportgen.diff(old, stored(rows_with_ids(0, 600, 5), id="id"))
    assert renumbered.change_parts.empty
