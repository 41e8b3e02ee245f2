"""One test for each reason to fit again, and for each change that is no reason."""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import counting, files_of, model, save, table, value

import reportgen
from reportgen import files
from reportgen.cache import Cache

SPEC = """
datasets: {d: {path: data.csv, target: y}}
models:
  m: {class: counting.Counted, depends_on: [], params: {C: 1.0}, validation_curve: {C: [1.0, 7.0]}}
  other: {class: counting.Counted, depends_on: [], params: {C: 2.0}}
cv: 2
learning_curve: {sizes: 2}
seeds: 1
"""
ALL_FITS = 12  # Each model: a holdout, 2 folds and 2 smaller fits. And 2 more for C=7.


@pytest.fixture
def fits(project):
    save(table())
    new_fits = counting(project)
    project.build(SPEC)
    assert len(new_fits()) == ALL_FITS
    return new_fits


def edit(path, old, new):
    """Keeping the size and the time, which is all that a careless cache would look at."""
    path, status = Path(path), Path(path).stat()
    assert old in path.read_text() and len(old) == len(new)
    path.write_text(path.read_text().replace(old, new, 1))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    "addition",
    ["", "title: New", "metrics: [mcc, log_loss]", "gates: [{metric: f1, min: 0}]", "show_rows: 2"],
)
def test_no_fit_for(project, fits, addition):
    project.build(SPEC + addition)
    assert fits() == []


def test_a_changed_parameter_refits_that_model_alone(project, fits):
    project.build(SPEC, overrides={"models.other.params.C": 3.0})
    assert [line.split()[0] for line in fits()] == ["3.0"] * 5


def test_an_edited_cell_refits(project, fits):
    edit("data.csv", "0.1257", "0.9257")
    project.build(SPEC)
    assert len(fits()) == ALL_FITS


def test_an_edited_helper_of_a_helper_refits(project):
    save(table())
    project.write("deep/answer.py", "ANSWER = 1")
    project.write(
        "mine.py",
        """
        import numpy as np
        from sklearn.dummy import DummyClassifier

        class Fixed(DummyClassifier):
            def predict(self, X):
                from deep.answer import ANSWER
                return np.full(len(X), ANSWER)
        """,
    )
    spec = "datasets: {d: {path: data.csv, target: y}}\nmodels: {m: {class: mine.Fixed, depends_on: []}}\ncv: 2"
    assert value(project.build(spec, jobs=2), "recall") == 1
    edit("deep/answer.py", "1", "0")
    assert value(project.build(spec, jobs=2), "recall") == 0
    assert not list(project.folder.rglob("__pycache__"))


def test_an_edited_metric_is_recomputed_without_a_fit(project, fits):
    project.write("mine.py", "def score(y_true, y_pred):\n    return 1")
    spec = SPEC + "metrics: [{function: 'mine:score', greater_is_better: true, depends_on: []}]"
    assert value(project.build(spec), "score") == 1
    edit("mine.py", "1", "2")
    assert (value(project.build(spec), "score"), fits()) == (2, [])


def test_a_loader_and_a_factory_always_run(project, monkeypatch):
    save(table())
    project.write(
        "mine.py",
        """
        import os, pandas as pd
        from sklearn.dummy import DummyClassifier

        def load():
            return pd.read_csv("data.csv").head(int(os.environ["ROWS"]))

        def make():
            return DummyClassifier(strategy="constant", constant=int(os.environ["ANSWER"]))
        """,
    )
    for rows, answer in [(100, 0), (100, 1), (200, 1)]:
        monkeypatch.setenv("ROWS", str(rows))
        monkeypatch.setenv("ANSWER", str(answer))
        results = project.build(
            "datasets: {d: {loader: 'mine:load', target: y}}\nmodels: {m: {factory: 'mine:make'}, n: GaussianNB}"
        )
        assert (results["datasets"]["d"]["rows"]["test"], value(results, "recall")) == (
            rows / 4,
            answer,
        )


def test_damaged_entries_are_recomputed(project, fits):
    before = files_of("site")
    for index, entry in enumerate(Path(".reportgen/entries").glob("[0-9a-f]*")):
        content = entry.read_bytes()
        entry.write_bytes(
            [content[: len(content) // 2], b"", content[:-9] + b"\xff" + content[-8:]][index % 3]
        )
    project.build(SPEC)
    assert files_of("site") == before
    assert len(fits()) == ALL_FITS


def test_a_failing_model_is_named_and_loses_nothing(project, fits):
    before = files_of("site")
    broken = SPEC.replace("C: 2.0}}", "C: 4.0}}\n  bad: MultinomialNB")
    message = project.error(broken)
    assert "'bad'" in message and "Negative values" in message
    assert (files_of("site"), len(fits())) == (before, 5)
    project.build(SPEC.replace("C: 2.0", "C: 4.0"))
    assert fits() == []


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "numpy pydantic"),
        (["build", "report.yml"], "numpy ruamel jinja2"),
        (["build", "report.yml", "--set", "title=New"], "sklearn pandas matplotlib"),
        (["diff", "site/report", "site/report"], "sklearn pandas matplotlib"),
    ],
)
def test_light_commands_import_nothing_heavy(project, arguments, unwanted):
    project.write(
        "report.yml", "datasets: {d: {builtin: iris}}\nmodels: {m: GaussianNB}\ncv: false"
    )
    assert project.run("build", "report.yml").returncode == 0
    command = [sys.executable, "-X", "importtime", "-m", "reportgen", *arguments]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stderr.splitlines()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in lines}
    assert "typer" in imported and not imported & set(unwanted.split())


def test_the_cap_drops_the_oldest_and_clean_spares_other_files(project):
    cache = Cache(Path("store"), size_cap=2500)
    for index, key in enumerate("abc"):
        known = set(Path("store/entries").glob("[0-9a-f]*"))
        cache.put(key, bytes(1000))
        os.utime(*(set(Path("store/entries").glob("[0-9a-f]*")) - known), (index, index))
    assert cache.get("a")
    cache.trim()
    assert [bool(cache.get(key)) for key in "abc"] == [True, False, True]
    notes = project.write("store/entries/notes.txt", "mine")
    assert project.run("clean", "--cache-dir", "store").returncode == 0
    assert cache.get("a") is None and notes.exists()


def test_an_edited_function_under_a_decorator_refits(project):
    save({"text": ["good film", "bad film"] * 20, "y": [1, 0] * 20})
    project.write(
        "mine.py",
        "import functools\n@functools.lru_cache\ndef words(text):\n    return text.split()[0:]",
    )
    step = "{class: CountVectorizer, params: {analyzer: {function: 'mine:words'}}}"
    spec = f"datasets: {{d: {{path: data.csv, target: y}}}}\nmodels: {{m: {{class: SVC, depends_on: [], preprocess: [{step}]}}}}\ncv: false"
    assert value(project.build(spec), "roc_auc") > 0.7
    edit("mine.py", "[0:]", "[1:]")
    assert value(project.build(spec), "roc_auc") == 0.5


def test_a_file_that_own_code_depends_on_is_part_of_the_key(project, fits):
    project.write("price.txt", "1")
    project.write(
        "mine.py", "def cost(y_true, y_pred):\n    return float(open('price.txt').read())"
    )
    spec = SPEC.replace("[], params: {C: 2.0}", "price.txt, params: {C: 2.0}")
    spec += "metrics: [{function: 'mine:cost', greater_is_better: false, depends_on: price.txt}]"
    project.build(spec)
    fits()
    edit("price.txt", "1", "2")
    assert (value(project.build(spec), "cost"), len(fits())) == (2, 5)


def test_drawing_a_diff_of_stored_folders_runs_nothing_from_the_cache(project, monkeypatch):
    class Payload:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    project.build(
        "datasets: {d: {builtin: iris}}\nmodels: {m: GaussianNB}\ncv: false", cache_dir=None
    )
    with monkeypatch.context() as planting:
        put = Cache.put
        planting.setattr(Cache, "put", lambda cache, key, _: put(cache, key, Payload()))
        page = reportgen.diff("site/report", "site/report").html()
    assert list(Path(".reportgen/entries").iterdir())
    assert reportgen.diff("site/report", "site/report").html() == page
    assert not Path("ran").exists()


def test_a_metric_without_depends_on_is_computed_afresh_also_in_a_worker(project):
    save(table())
    project.write(
        "mine.py", "def cost(y_true, y_pred):\n    return float(open('price.txt').read())"
    )
    spec = """
        datasets: {d: {path: data.csv, target: y}}
        models: {m: GaussianNB, n: SVC}
        metrics: [f1, {function: 'mine:cost', greater_is_better: false}]
        cv: false
    """
    for price in (1, 2):
        project.write("price.txt", str(price))
        assert value(project.build(spec, jobs=2), "cost") == price


def test_a_refused_fit_is_tried_again_when_a_file_that_it_read_changes(project):
    save(table())
    project.write(
        "mine.py",
        """
        from sklearn.naive_bayes import GaussianNB

        class Picky(GaussianNB):
            def fit(self, X, y):
                if len(X) < int(open("fewest.txt").read()):
                    raise ValueError("too few rows")
                return super().fit(X, y)
        """,
    )
    spec = "datasets: {d: {path: data.csv, target: y}}\nmodels: {m: {class: mine.Picky, depends_on: fewest.txt}}\ncv: 2"
    for fewest, has_gap in (("20", True), ("2", False)):
        project.write("fewest.txt", fewest)
        assert (None in model(project.build(spec))["learning_curve"]["validation"]) == has_gap


def test_a_settled_file_is_hashed_once_but_again_after_an_edit(tmp_path, monkeypatch):
    path, reads, digest = tmp_path / "data.csv", [], files.file_digest
    monkeypatch.setattr(files, "file_digest", lambda own: reads.append(own) or digest(own))
    path.write_text("1")
    hashes = files.FileDigests()
    assert hashes(path) == hashes(path) and len(reads) == 2  # It is too new for its time to tell.
    monkeypatch.setattr(files, "_SETTLING_NS", 0)
    first = hashes(path)
    assert hashes(path) == first and len(reads) == 3
    time.sleep(0.05)
    edit(path, "1", "2")
    assert hashes(path) == digest(path) != first
