"""`diff --base` runs the ref's code on the ref's files, or stops. With real git and real pip."""

import shutil
import sys
from pathlib import Path

import pytest
from support import git, pip_install, save, table

import reportgen

SPEC = """
datasets: {d: {path: ../data.csv, target: y}}
models: {m: {factory: 'mine:make'}}
metrics: [recall]
cv: false
gates: [{metric: recall, max_drop: 0.01}]
"""
MODULE = """
import os
from pathlib import Path
from sklearn.dummy import DummyClassifier

def read(path):
    return int(Path(path).read_text())

def read_if_there(path):
    return read(path) if Path(path).exists() else 0

def read_or_make(path):
    if not Path(path).exists():
        Path(path).parent.mkdir()
        Path(path).write_text("1")
    return read(path)

def make(path=None):
    return DummyClassifier(strategy="constant", constant=ANSWER)
"""
RELATIVE = "read('weights/w.txt')"
FROM_FILE = "read(Path(__file__).parent.parent / 'weights' / 'w.txt')"


@pytest.fixture(autouse=True)
def repository(project):
    git("init", "-b", "main")
    save(table())


def commit_model(project, answer, block="", ignored="", module="specs/mine.py", spec=SPEC):
    """Commit a model whose recall is in weights/w.txt: 1 at the ref, and 0 afterwards."""
    project.write(module, MODULE.replace("ANSWER", answer))
    project.write("specs/report.yml", spec.replace("make'", f"make', {block}"))
    project.write(".gitignore", ignored)
    project.write("weights/w.txt", "1")
    git("add", ".")
    git("commit", "-m", "Work")
    project.write("weights/w.txt", "0")


def against_main(**options):
    return reportgen.diff("specs/report.yml", base="main", **{"jobs": 1, **options})


def recall(result):
    (row,) = result.changes.query("model == 'm'").itertuples()
    return row.before, row.after, result.passed


def refusal(**options):
    """With another edit, so that 'nothing has changed' is not what stops it."""
    with pytest.raises(reportgen.ReportgenError, match="--base published") as raised:
        against_main(overrides={"baseline": False}, **options)
    return str(raised.value)


@pytest.mark.parametrize("block", ["", "depends_on: ../weights", "depends_on: '../weights/*.txt'"])
@pytest.mark.parametrize("answer", [RELATIVE, FROM_FILE])
def test_tracked_weights_are_the_refs(project, answer, block):
    commit_model(project, answer, block, ignored="notes.txt")
    project.write("notes.txt", "Ignored, and read by nothing.")
    result = against_main()
    assert recall(result) == (1, 0, False) and not result.diff.caveats


@pytest.mark.parametrize(
    "answer",
    [RELATIVE, FROM_FILE, "read_if_there('weights/w.txt')", "read_or_make('weights/w.txt')"],
)
def test_ignored_weights_stop_the_diff(project, answer):
    commit_model(project, answer, ignored="weights")
    if "if_there" in answer:
        project.write("weights/w.txt", "1")
    assert "weights" in refusal()
    assert "weights" in refusal(same_test=True)
    assert Path("weights/w.txt").exists()


@pytest.mark.parametrize("written", ["../weights/w.txt", "../weights", "'../weights/*.txt'"])
def test_depends_on_an_ignored_file_stops_the_diff(project, written):
    project.write("weights/README.txt", "Tracked.")
    commit_model(project, "read_if_there('weights/w.txt')", f"depends_on: {written}", "w.txt")
    assert "git has no weights/w.txt as of main" in refusal()


def test_a_link_that_leaves_the_repository_is_not_the_refs(project, tmp_path_factory):
    Path("weights").symlink_to(tmp_path_factory.mktemp("store"))
    commit_model(project, RELATIVE)
    assert "(weights)" in refusal()


@pytest.mark.parametrize(
    ("answer", "block", "ignored"),
    [
        ("read('TOP/weights/w.txt')", "", ""),
        ("read('TOP/weights/w.txt')", "", "weights"),
        ("read('TOP/weights/w.txt')", "depends_on: ../weights", ""),
        ("read(Path('TOP') / 'weights/w.txt')", "", ""),
        ("read(path)", "params: {path: TOP/weights/w.txt}", ""),
        ("read(os.environ['WEIGHTS'])", "", ""),
        ("read(Path('paths.toml').read_text().split()[-1].strip('\"'))", "", "weights"),
        ("read(Path.home() / 'NAME' / 'weights' / 'w.txt')", "", ""),
    ],
)
def test_an_absolute_path_to_changed_weights_stops_the_diff(
    project, monkeypatch, answer, block, ignored
):
    top = project.folder
    monkeypatch.setenv("WEIGHTS", str(top / "weights/w.txt"))
    project.write("paths.toml", f'weights = "{top}/weights/w.txt"')
    monkeypatch.setenv("HOME", str(top.parent))
    answer = answer.replace("TOP", str(top)).replace("NAME", top.name)
    commit_model(project, answer, block.replace("TOP", str(top)), ignored)
    assert "leads to today's copy" in refusal()
    # What the old code made of today's file is not stored as the ref's.
    project.write("weights/w.txt", "1")
    built = reportgen.diff("specs/report.yml", "specs/report.yml", jobs=1)
    assert recall(built) == (1, 1, True)


def test_an_absolute_path_to_an_unchanged_file_is_allowed(project):
    commit_model(project, f"read('{project.folder}/weights/w.txt')")
    project.write("weights/w.txt", "1")
    assert recall(against_main()) == (1, 1, True)


def test_an_unchanged_result_of_undeclared_code_is_said_to_be_in_doubt(project):
    commit_model(project, "1")
    (caveat,) = against_main().diff.caveats
    assert "models.m" in caveat and "cannot show" in caveat
    assert against_main(overrides={"models.m.depends_on": []}).diff.caveats == []


def test_a_metric_gets_an_ignored_file_once_it_depends_on_it(project):
    project.write(
        "specs/prices.py", "def cost(y_true, y_pred):\n    return float(open('price.txt').read())"
    )
    project.write("price.txt", "3")
    metric = "{function: 'prices:cost', greater_is_better: false}"
    commit_model(
        project, RELATIVE, ignored="price.txt", spec=SPEC.replace("[recall]", f"[recall, {metric}]")
    )
    assert "price.txt" in refusal()
    result = against_main(overrides={"metrics.1.depends_on": "../price.txt"})
    assert result.changes.query("model == 'm'").verdict.tolist() == ["worse", "unclear"]
    assert "price.txt" in result.diff.notes[0]


def test_a_loader_sees_ignored_data_but_a_model_does_not(project):
    project.write(
        "specs/rows.py", "import pandas\ndef load():\n    return pandas.read_csv('data.csv')"
    )
    spec = SPEC.replace("path: ../data.csv", "loader: 'rows:load'")
    commit_model(project, RELATIVE, ignored="data.csv", spec=spec)
    result = against_main()
    assert recall(result) == (1, 0, False) and "data.csv" in result.diff.notes[0]
    git("rm", "--cached", "weights/w.txt")
    git("commit", "-m", "Untrack the weights")
    assert "w.txt" in refusal()


def test_ignored_predictions_behind_a_loader_stop_the_diff(project):
    project.write(
        "specs/rows.py", "import pandas\ndef load():\n    return pandas.read_csv('data.csv')"
    )
    spec = "datasets: {d: {loader: 'rows:load', target: y}}\nmodels: {m: {predictions: {score: a}}}"
    commit_model(project, "1", ignored="data.csv", spec=spec)
    assert "data.csv, which holds the stored predictions" in refusal()


def test_the_old_side_runs_the_old_source_of_an_installed_package(
    project, monkeypatch, tmp_path_factory
):
    project.write("pyproject.toml", "[project]\nname = 'ours'\nversion = '1'")
    project.write("src/ours/__init__.py", "")
    project.write("src/ours/former.py", "VALUE = 1")
    spec = SPEC.replace("mine:", "ours.models:")
    answer = "__import__('ours.former').former.VALUE"
    commit_model(project, answer, module="src/ours/models.py", spec=spec)
    Path("src/ours/former.py").unlink()
    project.write("src/ours/models.py", MODULE.replace("ANSWER", "0"))
    target = tmp_path_factory.mktemp("packages")
    pip_install(project.folder, target)
    monkeypatch.syspath_prepend(target)
    assert recall(against_main()) == (1, 0, False)
    assert recall(against_main(jobs=2, same_test=True)) == (1, 0, False)
    assert "ours" not in sys.modules

    # The new side is the working tree, also before the package is installed again.
    project.write("src/ours/models.py", MODULE.replace("ANSWER", "1"))
    assert recall(against_main()) == (1, 1, True)

    git("rm", "-r", "--cached", "src")
    git("commit", "-m", "Untrack the package")
    shutil.rmtree("src")
    assert "models.py as of main" in refusal()


def test_a_copy_of_reportgen_in_the_repository_is_no_models_code(project):
    project.write("reportgen/__init__.py", "")
    save(table().assign(shop=lambda rows: ["north", "south"] * (len(rows) // 2)))
    project.write("specs/report.yml", SPEC.replace("{factory: 'mine:make'}", "GaussianNB"))
    git("add", ".")
    git("commit", "-m", "Work")
    assert "depends_on" not in against_main().text()
