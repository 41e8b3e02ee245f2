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


def test_a_new_gate_on_shifts_does_not_pass_over_columns_that_were_not_read(project, table):
    table.to_parquet("old.parquet")
    table.assign(f=table.f + 5).to_parquet("new.parquet")
    project.write("old.yml", SPEC % ("old.parquet", "") + "discover: false")
    gates = "[{metric: shift_from_old, max: 0.2}, {metric: shift_from_old, column: a, max: 0.2}]"
    project.write("new.yml", SPEC % ("new.parquet", "") + f"discover: false\ngates: {gates}")
    of_all, of_one = reportgen.diff("old.yml", "new.yml", jobs=1).diff.gates
    assert not of_all.passed and "the old side did not read c, d" in of_all.message
    assert of_one.passed
    found = reportgen.diff("old.yml", "new.yml", old_overrides={"discover": True}, jobs=1)
    assert found.diff.gates[0].message.endswith("in f")


def test_a_feature_is_read_though_it_is_dropped_in_another_letter_case(tmp_path, table):
    table.assign(F=1).to_parquet(tmp_path / "data.parquet")
    found = read(tmp_path / "data.parquet", ignored=(*"bcde", "F"), skips=("ignored",))
    assert found.unread and found.frame.f.tolist() == table.f.tolist()


def test_a_dropped_column_is_read_if_the_spec_has_another_use_for_it(project, table):
    table.assign(z=table.a > 0, said_y=table.y, said_z=table.a > 0).to_parquet("data.parquet")
    spec = """
    datasets: {d: {path: data.parquet, target: [y, z], drop: [b, c, d, said_y, said_z]}}
    models: {m: {predictions: {predicted: {y: said_y, z: said_z}}}}
    """
    metrics = project.build(spec)["datasets"]["d"]["models"]["m"]["metrics"]
    assert metrics["f1_micro"]["value"] == 1
