"""The features of a large Parquet table stay on disk, and give what they would in memory."""

import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import files_of

import reportgen
from reportgen.data import on_disk, samples
from reportgen.data.tables import unused_columns
from reportgen.engine import executors, jobs
from reportgen.results.store import stored_files

ROWS = 3000
SPEC = "datasets: {d: {path: %s, target: y%s}}\nmodels: {m: {predictions: {probability: %s}}}\n"


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(unused_columns, "SPARE_CELLS", 2 * ROWS)
    monkeypatch.setattr(samples, "MOST_SAMPLED_ROWS", 2000)
    monkeypatch.setattr(on_disk, "_CELLS_IN_A_BATCH", 3 * ROWS)


@pytest.fixture
def table():
    """The column `p` is wrong where `plan` is free and `age` is over 50, and `good` never is."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(ROWS, 3)), columns=list("abc")).assign(
        counter=np.arange(ROWS),
        nothing=None,
        day=pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, ROWS), "D"),
        code=random.choice(["01067", "20095", "00501"], ROWS),
        mostly_numbers=["unknown", *map(str, random.integers(0, 5, ROWS - 1))],
        plan=random.choice(["free", " paid", "NA"], ROWS),
        age=random.integers(18, 80, ROWS),
        late=random.integers(0, 2, ROWS),
        key=random.permutation(ROWS),
        w=random.choice([0.0, 1, 2], ROWS),
        y=random.integers(0, 2, ROWS),
    )
    good = 0.6 * table.y + 0.4 * random.random(ROWS)
    return table.assign(good=good, p=good.mask((table.plan == "free") & (table.age > 50), 1 - good))


def in_one_file(table):
    table.to_parquet("data.parquet")


def in_parts(table):
    Path("data.parquet").mkdir()
    table[:1000].to_parquet("data.parquet/1.parquet", index=False)
    table[1000:][table.columns[::-1]].to_parquet("data.parquet/2.parquet", index=False)


def without_some_targets(table):
    in_one_file(table.assign(y=table.y.mask(table.index % 9 == 0)))


def with_an_empty_row(table):
    in_parts(table.reindex([*range(50), -1, *range(50, ROWS)]))


@pytest.mark.parametrize(
    ("write", "keys"),
    [
        (in_one_file, ""),
        (in_parts, ", id: key"),
        (without_some_targets, ", id: key, time: day"),
        (with_an_empty_row, ""),
        (in_one_file, ", weights: w, slices: [code, late]"),
    ],
)
def test_a_report_is_the_same_as_with_all_columns_in_memory(
    project, monkeypatch, table, write, keys
):
    write(table)
    spec = project.write("spec.yml", SPEC % ("data.parquet", ", drop: [good]" + keys, "p"))
    lean = reportgen.build(spec, jobs=1, cache_dir=None)
    dataset = lean.evaluation.rows["d"].dataset
    assert {"plan", "age"} <= {*dataset.features} - {*dataset.frame}
    assert lean.discovered.description[0] == "plan is free and age over 50"

    monkeypatch.setattr(unused_columns, "SPARE_CELLS", 10**9)
    whole = reportgen.build(spec, jobs=1, cache_dir=None)
    assert whole.evaluation.rows["d"].dataset.table.on_disk is None
    assert stored_files(lean.report) == stored_files(whole.report)


def test_read_keys_may_name_a_folders_column_or_a_nested_field(project, table):
    table.assign(doc=[{"zip": "01067"}] * ROWS).to_parquet("data.parquet", partition_cols=["code"])
    keys = ", drop: [good], slices: [doc.zip], read: {text: [code, doc.zip]}"
    report = reportgen.build(project.write("spec.yml", SPEC % ("data.parquet", keys, "p")), jobs=1)
    assert report.discovered.description[0] == "plan is free and age over 50"


def test_a_columns_decimal_mark_does_not_depend_on_the_columns_read_with_it(project, table):
    in_one_file(table.assign(clear="1,5", unclear=np.where(table.y, "1,500", "2,250")))
    report = reportgen.build(project.write("spec.yml", SPEC % ("data.parquet", "", "p")), jobs=1)
    data, rows = report.evaluation.rows["d"].dataset.table, np.arange(ROWS)
    alone, together = data.cells(["unclear"], rows), data.cells(["clear", "unclear"], rows)
    assert alone.unclear.tolist() == together.unclear.tolist()


def test_a_diff_finds_the_slice_and_exports_its_cells_though_the_old_file_is_gone(project, table):
    spec = project.write("spec.yml", SPEC % ("data.parquet", ", id: key", "p"))
    in_one_file(table.assign(p=table.good).drop(columns="good").assign(only_old=table.a))
    old = reportgen.build(spec, jobs=1)
    in_one_file(table.drop(columns="good"))
    found = reportgen.diff(old, reportgen.build(spec, jobs=1))
    assert found.discovered.description.tolist() == ["plan is free and age over 50"]
    expected = table.set_index("key").loc[found.rows.id]
    assert len(expected) == (table.p != table.good).sum()
    assert found.rows.age.tolist() == expected.age.tolist()


def test_a_shift_between_versions_is_found_in_a_column_on_disk(project, table):
    for name, rows in (("old", table), ("new", table.assign(age=table.age + 30))):
        rows.to_parquet(f"{name}.parquet")
        project.write(f"{name}.yml", SPEC % (f"{name}.parquet", "", "p"))
    shifts = reportgen.diff("old.yml", "new.yml", jobs=1).shifts
    assert shifts.column[shifts.shifted].tolist() == ["age"]


@pytest.mark.parametrize("keys", ["", ", id: key"])
def test_a_file_that_changes_during_the_build_stops_it(project, monkeypatch, table, keys):
    in_one_file(table)
    read = on_disk.FeaturesOnDisk.read

    def read_and_replace(*arguments):
        found = read(*arguments)
        in_one_file(table[::-1])
        return found

    monkeypatch.setattr(on_disk.FeaturesOnDisk, "read", read_and_replace)
    assert "changed while it was in use" in project.error(SPEC % ("data.parquet", keys, "p"))


def test_workers_that_are_not_given_the_file_make_the_same_site(project, monkeypatch, table):
    in_one_file(table)
    spec = SPEC[:-2] % ("data.parquet", "", "p") + ", n: {predictions: {probability: good}}}"
    project.build(spec, cache_dir=None)
    alone = files_of("site")
    monkeypatch.setattr(executors, "can_fork", lambda: False)
    monkeypatch.setattr(jobs, "can_fork", lambda: True)
    project.build(spec, cache_dir=None, jobs=2)
    assert files_of("site") == alone


def test_a_diff_with_git_exports_a_column_that_only_the_old_side_has(project, table):
    in_one_file(table)
    project.write("spec.yml", SPEC % ("data.parquet", ", id: key, drop: [p]", "good"))
    author = ["-c", "user.name=test", "-c", "user.email="]
    for words in (["init"], ["add", "."], ["commit", "-m", "The old side"]):
        subprocess.run(["git", *author, *words], check=True, capture_output=True)
    project.write("spec.yml", SPEC % ("data.parquet", ", id: key, drop: [good, age]", "p"))
    rows = reportgen.diff("spec.yml", base="HEAD", jobs=1).rows
    assert rows.age.tolist() == table.set_index("key").age[rows.id].tolist()
