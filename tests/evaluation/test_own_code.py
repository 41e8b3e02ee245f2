"""Whatever runs the user's code is computed afresh, unless it has `depends_on`."""

import json
import runpy
import sys
from pathlib import Path

import cloudpickle
import joblib
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from support import model, pip_install, save, table, value

import reportgen
from reportgen.engine import fitting
from reportgen.evaluation.report_cache import OpenSpec, watched_paths
from reportgen.files import files_matching
from reportgen.installed import own_packages
from reportgen.results.store import readable_json
from reportgen.site.preview import _file_states

MODULE = """
import functools, os, pathlib, runpy
import numpy as np, pandas as pd, pyarrow.parquet
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold
from sklearn.preprocessing import FunctionTransformer

@functools.cache
def remembered():
    return int(open("answers/1.txt").read())

def answer():
    return int(READ)

class Fixed(DummyClassifier):
    def predict(self, X):
        return np.full(len(X), answer())

class Step(FunctionTransformer):
    def transform(self, X):
        return scaled(X)

class Folds(KFold):
    def split(self, X, y=None, groups=None):
        return KFold(2 + answer()).split(X)

def scaled(X):
    return X * answer()

def make():
    return DummyClassifier(strategy="constant", constant=answer())

def load():
    return pd.read_csv("data.csv").head(100 + 100 * answer())

def score(y_true, y_pred):
    return answer()
"""
READS = {
    "a cached helper": "remembered()",
    "pyarrow": "pyarrow.parquet.read_table('answer.parquet')['answer'][0].as_py()",
    "runpy": "runpy.run_path('answer.py')['ANSWER']",
    "the newest file": "max(pathlib.Path('answers').iterdir()).read_text()",
    "the environment": "os.environ['ANSWER']",
}
KINDS = {
    "class": ("models.m", {"class": "mine.Fixed"}),
    "step": ("models.m", {"class": "LogisticRegression", "preprocess": ["mine.Step"]}),
    "function": (
        "models.m",
        {
            "class": "LogisticRegression",
            "preprocess": [
                {"class": "FunctionTransformer", "params": {"func": {"function": "mine:scaled"}}}
            ],
        },
    ),
    "object": (
        "models.m",
        {
            "class": "VotingClassifier",
            "params": {"estimators": [["one", {"class": "mine.Fixed"}]]},
        },
    ),
    "factory": ("models.m", {"factory": "mine:make"}),
    "file": ("models.m", {"file": "m.joblib"}),
    "baseline": ("baseline", {"class": "mine.Fixed"}),
    "loader": ("datasets.d", {"loader": "mine:load", "target": "y"}),
    "metric": ("metrics.0", {"function": "mine:score", "greater_is_better": True}),
    "splitter": ("cv", {"class": "mine.Folds"}),
}
SPEC = """
datasets: {d: {path: data.csv, target: y}}
models: {m: LogisticRegression}
metrics: [recall]
cv: false
"""


@pytest.fixture(autouse=True)
def data(project, monkeypatch):
    save(table())
    # Pages are not what these tests are about, and drawing takes most of a small build.
    monkeypatch.setattr("reportgen.api.saving.write_site", lambda *_, **__: None)


@pytest.fixture
def work(monkeypatch):
    """Gives the models fitted since its last call, after 'report' if anything was computed."""
    done, run_batch, prepare = [], fitting._run_batch, OpenSpec.prepare

    def counted(datasets, kept, batch):
        done.append(batch.fit.model)
        return run_batch(datasets, kept, batch)

    monkeypatch.setattr(fitting, "_run_batch", counted)
    monkeypatch.setattr(OpenSpec, "prepare", lambda self: done.append("report") or prepare(self))

    def since():
        found = list(done)
        done.clear()
        return found

    return since


def build(project, overrides=(), spec=SPEC, **options):
    path = project.write("report.yml", spec)
    built = reportgen.build(path, overrides=overrides, **{"jobs": 1, **options})
    return json.loads(readable_json(built.results))


def write_module(project, read):
    project.write("mine.py", MODULE.replace("READ", read))


def save_model():
    """Pickle a fitted `mine.Fixed`, as a training script would."""
    sys.path.insert(0, ".")
    try:
        joblib.dump(__import__("mine").Fixed().fit(table()[["a", "b"]], table().y), "m.joblib")
    finally:
        del sys.path[0], sys.modules["mine"]


@pytest.mark.parametrize("way", READS)
def test_nothing_is_stale_however_it_is_read(project, monkeypatch, way):
    write_module(project, READS[way])
    for turn, answer in enumerate((1, 0), 1):
        project.write(f"answers/{turn if way == 'the newest file' else 1}.txt", str(answer))
        project.write("answer.py", f"ANSWER = {answer}")
        pd.DataFrame({"answer": [answer]}).to_parquet("answer.parquet")
        monkeypatch.setenv("ANSWER", str(answer))
        # With a second model first, a helper has its answer before `m` asks.
        results = build(
            project,
            {
                "models": {
                    "first": "mine.Fixed",
                    "m": {"class": "mine.Fixed", "params": {"random_state": 1}},
                }
            },
        )
        assert value(results, "recall") == answer


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_code_is_afresh_until_it_has_depends_on(project, work, capsys, kind):
    key, block = KINDS[kind]
    write_module(project, READS["a cached helper"])
    if kind == "file":
        save_model()
    extra = {"learning_curve": False} if kind == "splitter" else {}

    def figures(answer, block, **options):
        project.write("answers/1.txt", str(answer))
        results = build(project, {key: block} | extra, **options)
        found = model(results, "baseline" if kind == "baseline" else "m")
        return found["metrics"], found.get("cv")

    truth = [figures(answer, block, cache_dir=None) for answer in (0, 1)]
    assert truth[0] != truth[1] and "depends_on" not in capsys.readouterr().err
    assert [figures(answer, block) for answer in (0, 1)] == truth
    said = capsys.readouterr().err
    assert said.count(f"anything: {key}.") == said.count("\n") == 2

    declared = block | {"depends_on": "answers"}
    assert [figures(answer, declared) for answer in (0, 1)] == truth
    work()
    assert [figures(answer, declared) for answer in (0, 1)] == truth
    assert work() == [] and capsys.readouterr().err == ""


def test_equal_fits_run_once_and_other_models_stay_cached(project, work, capsys):
    write_module(project, "1")
    models = {
        "m": "mine.Fixed",
        "twin": "mine.Fixed",
        "declared": {"class": "mine.Fixed", "depends_on": []},
        "plain": "GaussianNB",
    }
    build(project, {"models": models})
    # Each own class is fitted with a second seed too, to see whether it has randomness.
    assert sorted(work()) == ["declared", "declared", "plain", "report", "twin", "twin"]
    build(project, {"models": models})
    assert work() == ["report", "twin", "twin"]
    assert capsys.readouterr().err.count("models.m, models.twin.") == 2


def test_the_advice_is_given_once_for_several_specs(project):
    write_module(project, "1")
    for name in "ab":
        project.write(f"{name}.yml", SPEC.replace("LogisticRegression", "mine.Fixed"))
    done = project.run("build", "a.yml", "b.yml", "--jobs", "1")
    assert done.returncode == 0 and done.stderr.count("depends_on: []") == 1


def test_what_libraries_do_is_cached_without_depends_on(project, work, capsys):
    from lightgbm import LGBMClassifier
    from xgboost import XGBClassifier

    frame, models = table(), {}
    for estimator in (
        HistGradientBoostingClassifier(max_iter=2),
        LGBMClassifier(n_estimators=2, verbose=-1),
        XGBClassifier(n_estimators=2),
    ):
        name = type(estimator).__name__
        joblib.dump(estimator.fit(frame[["a", "b"]], frame.y), name)
        models[name] = {"file": name}
    step = {"class": "FunctionTransformer", "params": {"func": {"function": "numpy:tanh"}}}
    models["m"] = {"class": "GaussianNB", "preprocess": [step]}
    metric = {"function": "sklearn.metrics:recall_score", "greater_is_better": True}
    build(project, {"models": models, "metrics": [metric], "split": 0.3})
    work()
    build(project, {"models": models, "metrics": [metric], "split": 0.3})
    assert work() == [] and "depends_on" not in capsys.readouterr().err


def test_code_that_a_pickle_holds_by_value_is_the_users(project, monkeypatch):
    write_module(project, READS["the environment"])
    fixed = runpy.run_path("mine.py", run_name="gone")["Fixed"]
    Path("m.pkl").write_bytes(cloudpickle.dumps(fixed().fit(table()[["a", "b"]], table().y)))
    for answer in (1, 0):
        monkeypatch.setenv("ANSWER", str(answer))
        assert value(build(project, {"models.m": {"file": "m.pkl"}}), "recall") == answer


def test_a_pickle_that_only_calls_the_users_code_as_it_loads(project, monkeypatch):
    write_module(project, READS["the environment"])
    project.write(
        "loading.py", "import mine\ndef fitted():\n    return mine.make().fit([[0], [1]], [0, 1])"
    )
    Path("m.pkl").write_bytes(b"cloading\nfitted\n(tR.")
    overrides = {"models.m": {"file": "m.pkl"}, "datasets.d.features": ["a"]}
    for answer in (1, 0):
        monkeypatch.setenv("ANSWER", str(answer))
        assert value(build(project, overrides), "recall") == answer


def test_a_class_of_the_running_script_is_never_cached(project, monkeypatch):
    for answer in (1, 0):
        predict = lambda self, X, answer=answer: [answer] * len(X)  # noqa: E731
        kind = type("Fixed", (DummyClassifier,), {"predict": predict, "__module__": "__main__"})
        monkeypatch.setattr(sys.modules["__main__"], "Fixed", kind, raising=False)
        block = {"class": "__main__.Fixed", "depends_on": []}
        assert value(build(project, {"models.m": block}), "recall") == answer


@pytest.mark.parametrize("written", ["answers", "answers/", "answers/*.txt", "an*/**/[0-9].txt"])
def test_a_folder_or_a_glob_notices_a_new_file_and_so_does_serve(project, written):
    write_module(project, READS["the newest file"])
    spec = SPEC.replace("LogisticRegression", f"{{class: mine.Fixed, depends_on: '{written}'}}")
    project.write("answers/1.txt", "1")
    assert value(build(project, spec=spec), "recall") == 1
    watched = watched_paths(Path("report.yml"))
    before = _file_states(watched, Path("site"))
    project.write("notes.txt", "unrelated")
    assert _file_states(watched, Path("site")) == before
    project.write("answers/2.txt", "0")
    assert _file_states(watched, Path("site")) != before
    assert value(build(project, spec=spec), "recall") == 0


def test_which_files_a_path_matches(project):
    for name in (
        "a[1]/x.txt",
        "a[1]/.env",
        "a[1]/deep/y.txt",
        "a[1]/__pycache__/z.pyc",
        "a1/other.txt",
    ):
        project.write(name, "")
    assert list(files_matching(Path("a[1]"))) == [".env", "deep/y.txt", "x.txt"]
    assert list(files_matching(Path("a[1]/*.txt"))) == ["x.txt"]
    assert list(files_matching(Path("a[1]/d*"))) == ["deep/y.txt"]
    assert files_matching(Path("a[1]/x.txt")) == {".": Path("a[1]/x.txt")}
    assert files_matching(Path("a[1]/x.txt/more")) == files_matching(Path("absent/*")) == {}


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"models.m.depends_on": "wieghts/*.bin"}, "There is no file 'wieghts/*.bin'"),
        ({"datasets.d.depends_on": []}, "without a `loader`"),
        ({"cv": {"folds": 2, "depends_on": []}}, "without `class`"),
        ({"models.m": {"predictions": {"score": "a"}, "depends_on": []}}, "stored predictions"),
    ],
)
def test_a_mistaken_depends_on_is_refused(project, overrides, message):
    assert message in project.error(SPEC, overrides=overrides)


def test_a_package_installed_from_a_folder_is_the_users_code(
    project, monkeypatch, tmp_path_factory
):
    source, target = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("packages")
    (source / "pyproject.toml").write_text("[project]\nname = 'Our-Models'\nversion = '1'")
    (source / "ours.py").write_text(MODULE.replace("READ", READS["the environment"]))
    pip_install(source, target)
    monkeypatch.syspath_prepend(target)
    for answer in (1, 0):
        monkeypatch.setenv("ANSWER", str(answer))
        assert value(build(project, {"models.m": "ours.Fixed"}), "recall") == answer

    # conda's libraries record a build folder that is gone. A project's own wheel records none.
    moved = source.rename(source.with_name("moved"))
    assert own_packages([project.folder]) == []
    assert [package.project for package in own_packages([moved / "specs"])] == [moved]
