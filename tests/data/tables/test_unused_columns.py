"""Columns of a large table that nothing needs stay unread, and no figure notices."""

import numpy as np
import pandas as pd
import pytest

import reportgen
from reportgen.data.tables import Roles, read_files, unused_columns
from reportgen.spec.read_options import ReadSpec

ROWS = 200
OTHERS = list("abcdef")
SPEC = """
datasets: {d: {path: %s, target: y%s}}
models: {m: {predictions: {probability: p}}}
"""
WRITERS = {
    "data.parquet": lambda table, path: table.to_parquet(path, index=False),
    "data.csv": lambda table, path: table.to_csv(path, index=False),
    "data.csv.gz": lambda table, path: table.to_csv(path, index=False),
    "data.jsonl": lambda table, path: table.to_json(path, orient="records", lines=True),
}


@pytest.fixture(autouse=True)
def two_spare_columns(monkeypatch):
    monkeypatch.setattr(unused_columns, "SPARE_CELLS", 2 * ROWS)


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(ROWS, 6)).round(3), columns=OTHERS)
    y = (table.f + random.normal(size=ROWS) > 0).astype(int)
    return table.assign(y=y, p=(0.2 * y + 0.8 * random.random(ROWS)).round(3))


def read(path, **roles):
    roles = Roles(**{"labels": ("y",), "numbers": ("p",), "skips": ("ignored", "feature")} | roles)
    return read_files([path], ReadSpec.model_validate({}), roles)[0]


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_leaves_the_same_columns_unread(tmp_path, table, name):
    WRITERS[name](table, tmp_path / name)
    found = read(tmp_path / name, named=("E",))
    assert sorted(found.unread) == ["c", "d", "f"]
    expected = table[["a", "b", "e", "y", "p"]].rename(columns={"e": "E"})
    pd.testing.assert_frame_equal(found.frame.reset_index(drop=True), expected)


def test_parts_agree_on_the_columns_whatever_their_order_and_size(tmp_path, table):
    table[:150].to_parquet(tmp_path / "1.parquet")
    table[150:][table.columns[::-1]].to_parquet(tmp_path / "2.parquet")
    found = read(tmp_path)
    assert sorted([*found.frame, *found.unread]) == sorted(table)
    assert len(found.unread) >= 4
    assert found.frame.to_dict("list") == table[list(found.frame)].to_dict("list")


def test_patterns_and_nested_fields_are_read(tmp_path, table):
    table = table.assign(P_no=0.5, doc=[{"size": 1}] * ROWS)
    table.to_parquet(tmp_path / "data.parquet")
    found = read(tmp_path / "data.parquet", patterns=("p_{label}",), named=("doc.size",))
    assert list(found.frame) == ["a", "b", "y", "p", "P_no", "doc.size"]


@pytest.mark.parametrize("name", ["data.parquet", "data.csv"])
def test_a_row_with_a_value_in_an_unread_column_is_not_empty(tmp_path, table, name):
    table.loc[5, ["a", "b", "y", "p"]] = None
    table.loc[9] = None
    WRITERS[name](table, tmp_path / name)
    assert len(read(tmp_path / name).frame) == ROWS - 1


def test_totals_are_seen_in_an_unread_column(tmp_path, table):
    table = table.assign(d="north")
    table.loc[ROWS] = [None, None, None, "Total", None, None, 99, 100]
    table.to_csv(tmp_path / "data.csv", index=False)
    with pytest.raises(reportgen.ReportgenError, match="may hold totals"):
        read(tmp_path / "data.csv")


def test_the_report_names_the_unread_columns_and_has_the_same_figures(project, table):
    table.to_parquet("data.parquet")
    spec = SPEC % ("data.parquet", ", drop: [c]")
    whole = project.build(spec)["datasets"]["d"]
    spared = project.build(spec + "discover: false")["datasets"]["d"]
    assert spared["models"]["m"]["metrics"] == whole["models"]["m"]["metrics"]
    assert spared["fingerprint"] == whole["fingerprint"]
    unread = dict.fromkeys("def", "not read, as nothing uses it")
    assert spared["left_out"] == whole["left_out"] | unread
    assert whole["left_out"] == {"p": "stored predictions", "c": "listed in drop"}
    assert "Did you mean 'f'" in project.error(
        SPEC % ("data.parquet", ", slices: [ff]") + "discover: false"
    )


def test_a_gate_on_shifts_sees_a_change_in_the_last_column(project, table):
    for name, rows in (("old", table), ("new", table.assign(f=table.f + 5))):
        rows.to_parquet(f"{name}.parquet")
        gates = "discover: false\ngates: [{metric: shift_from_old, max: 0.2}]"
        project.write(f"{name}.yml", SPEC % (f"{name}.parquet", "") + gates)
    shifts = reportgen.diff("old.yml", "new.yml", jobs=1).shifts
    assert shifts.column[shifts.shifted].tolist() == ["f"]


def test_same_test_gives_the_old_model_a_column_that_the_new_one_drops(project, table):
    table.to_parquet("data.parquet")
    spec = "datasets: {d: {path: data.parquet, target: y, features: %s}}\n"
    spec += "models: {m: GaussianNB}\ncv: false\nmetrics: [roc_auc]"
    project.write("old.yml", spec % "[f]")
    project.write("new.yml", spec % "[a]")
    changes = reportgen.diff("old.yml", "new.yml", same_test=True, jobs=1).changes
    assert "worse" in set(changes.verdict)
