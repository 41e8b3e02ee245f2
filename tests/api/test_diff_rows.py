"""What a diff knows of single rows: the same from the cache, from git and from memory."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import git

import reportgen
from reportgen.evaluation import scored_rows

SPEC = """
datasets: {d: {path: data.csv, target: y, id: key}}
models: {m: {predictions: {predicted: said, probability: p}}}
"""


def answers(seed):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"key": [f"k{n:03}" for n in range(200)], "y": random.integers(0, 2, 200)})
    frame["change"] = [f"=secret{n}" for n in range(200)]
    frame["p"] = np.clip(
        0.3 + 0.4 * frame.y + np.random.default_rng(seed).normal(0, 0.2, 200), 0, 1
    )
    return frame.assign(said=(frame.p > 0.5).astype(int))


@pytest.fixture
def specs(project):
    for name, seed in (("old", 1), ("new", 2)):
        answers(seed).to_csv(f"{name}.csv", index=False)
        project.write(f"{name}.yml", SPEC.replace("data.csv", f"{name}.csv"))
    return "old.yml", "new.yml"


def test_the_export_has_every_changed_row_with_the_worst_first(specs):
    result = reportgen.diff(*specs, rows="rows.csv", jobs=1)
    old, new = answers(1), answers(2)
    rise = (new.p - new.y) ** 2 - (old.p - old.y) ** 2
    order = rise[old.said != new.said].sort_values(ascending=False).index
    rows = pd.read_csv("rows.csv")
    assert rows.id.tolist() == result.rows.id.tolist() == new.key[order].tolist()
    assert rows.before.tolist() == old.said[order].tolist()
    assert rows.change.tolist() == np.where(rows.after == rows.actual, "fixed", "broken").tolist()
    assert rows.change_.tolist() == ("'" + new.change[order]).tolist()
    assert (rows.change == "broken").sum() == result.flips.broken.item()
    assert "secret" not in result.html() + result.markdown() + result.json() + result.text()


def test_the_export_has_a_feature_that_only_the_old_side_uses():
    frame = answers(1).assign(kept=1.5, gone=np.arange(200) / 8)
    old, new = (
        reportgen.evaluate({"predicted": answers(seed).said}, frame[columns], frame.y, id="key")
        for seed, columns in ((1, ["key", "kept", "gone"]), (2, ["key", "kept"]))
    )
    rows = reportgen.diff(old, new).rows
    assert rows.gone.tolist() == frame.set_index("key").gone[rows.id].tolist() != []


@pytest.mark.parametrize("most_bytes", [scored_rows.MOST_CACHED_BYTES, 0])
def test_cached_and_past_sides_give_the_same_rows(project, specs, monkeypatch, most_bytes):
    monkeypatch.setattr(scored_rows, "MOST_CACHED_BYTES", most_bytes)
    fresh, cached = (reportgen.diff(*specs, jobs=1) for _ in range(2))
    assert fresh.json() == cached.json() and fresh.rows.equals(cached.rows)
    git("init")
    git("add", "old.yml", "old.csv")
    git("commit", "-m", "First")
    shutil.copy("new.csv", "old.csv")
    assert reportgen.diff("old.yml", base="HEAD", jobs=1).rows.equals(fresh.rows)


def test_a_cached_report_keeps_its_rows_when_its_file_changes(specs):
    reportgen.build("old.yml", jobs=1)
    old, forgotten = (reportgen.build("old.yml", jobs=1) for _ in range(2))
    shutil.copy("new.csv", "old.csv")
    new = reportgen.build("old.yml", jobs=1)
    assert len(reportgen.diff(old, new).rows) == (answers(1).said != answers(2).said).sum()
    shutil.rmtree(".reportgen")
    result = reportgen.diff(forgotten, new)
    assert result.flips.empty and "Single rows were not compared" in result.text()


def test_show_rows_lists_the_worst_on_the_page_alone(specs):
    result = reportgen.diff(*specs, overrides={"show_rows": 3}, jobs=1)
    shown = [f">{key}<" in result.html() for key in result.rows.id]
    assert shown == [True] * 3 + [False] * (len(shown) - 3)
    assert "secret" not in result.markdown() + result.text()


def test_a_regression_row_is_broken_where_its_error_grew():
    y = np.arange(5.0)
    old, new = (
        reportgen.evaluate({"predicted": y + errors}, None, y, task="regression", jobs=1)
        for errors in ([1, 1, 1, 1, 1], [-1, 2, 0, -5, 1])
    )
    result = reportgen.diff(old, new)
    assert result.rows[["actual", "before", "after", "change"]].values.tolist() == [
        [3, 4, -2, "broken"],
        [1, 2, 3, "broken"],
        [2, 3, 2, "fixed"],
    ]
    assert result.flips[["fixed", "broken", "by"]].values.tolist() == [[1, 2, "mae"]]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        ("new.csv", "not an earlier export"),
        ("site/rows.csv", "inside the site"),
        ("page/rows.csv", "inside the site"),
        ("rows.txt", "--rows writes .csv"),
    ],
)
def test_the_export_overwrites_and_publishes_nothing(specs, file, message):
    with pytest.raises(reportgen.ReportgenError, match=message):
        reportgen.diff(*specs, rows=file, html="page", jobs=1)


def test_sides_without_shared_rows_say_so(specs):
    reportgen.build("old.yml", jobs=1)
    with pytest.raises(reportgen.ReportgenError, match="a built site holds none"):
        reportgen.diff("site/old", "new.yml", rows="rows.csv", jobs=1)
    answers(2).assign(key=range(200)).to_csv("new.csv", index=False)
    with pytest.raises(reportgen.ReportgenError, match="--same-test"):
        reportgen.diff(*specs, rows="rows.csv", jobs=1)
    assert not Path("rows.csv").exists()


def test_a_row_that_weighs_nothing_is_neither_fixed_nor_broken():
    truth, weights = np.tile([0, 1], 20), np.repeat([0, 1], [10, 30])
    old, new = (
        reportgen.evaluate({"predicted": answers}, None, truth, weights=weights)
        for answers in (truth, np.where(np.arange(40) < 14, 1 - truth, truth))
    )
    assert reportgen.diff(old, new).rows.change.tolist() == ["broken"] * 4
