"""`python` scores a file in the environment that saved it, and advice about pickles works."""

import gc
import io
import re
import shlex
import subprocess
import sys
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import psutil
import pytest
from model_files import (
    FEATURES,
    NUMBERS,
    assert_classifies,
    assert_estimates,
    close_to,
    customers,
    spec,
)
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from support import files_of, git, model, save, table, value

import reportgen
from reportgen.evaluation.predicting import elsewhere
from reportgen.models.formats import wire
from reportgen.spec.interpreters import interpreter_digest

TRAINING = """
import joblib, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
%s
train, test = pd.read_csv("train.csv"), pd.read_csv("data.csv")
for rows in (train, test):
    rows["shop"] = rows.shop.astype(str)
steps = make_column_transformer((SimpleImputer(), ["monthly fee"]), (OneHotEncoder(), ["shop", "city"]))
features = ["monthly fee", "shop", "city"]
fitted = make_pipeline(steps, FunctionTransformer(double), LogisticRegression()).fit(train[features], train.answer)
joblib.dump(fitted, "m.joblib")
pd.DataFrame(fitted.predict_proba(test[features])).to_csv("expected.csv", index=False)
"""
DOUBLE = "def double(values):\n    print('doubling')\n    return values * 2\n"


def train_with(project, python, definitions):
    """Train in a process of its own, and return a check of a report against that model."""
    train, test = customers()
    train.to_csv("train.csv", index=False)
    project.write("train.py", TRAINING % definitions)
    subprocess.run([python, "-B", "train.py"], check=True, capture_output=True)
    probability = pd.read_csv("expected.csv").to_numpy()
    labels = np.where(probability[:, 1] > 0.5, "yes", "no")
    return lambda results: assert_classifies(results, test.answer, labels, probability)


def environment(folder, *requirements):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    python = str(folder / "bin/python")
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        python,
        "install",
        "--quiet",
        "--no-compile",
    ]
    subprocess.run(
        [*install, "--only-binary=:all:", *requirements], check=True, capture_output=True
    )
    return python


@pytest.fixture(scope="module")
def old_python(tmp_path_factory):
    """An environment whose NumPy, pandas and scikit-learn are all too old for reportgen."""
    if sys.version_info >= (3, 13):
        pytest.skip("Those versions have no wheels for this Python.")
    return environment(
        tmp_path_factory.mktemp("old"),
        "scikit-learn==1.3.2",
        "numpy<2",
        "pandas==2.1.4",
        "lightgbm==4.1.0",
    )


@pytest.mark.heavy
def test_versions_from_two_scikit_learns_are_diffed(project, old_python):
    project.write("steps.py", DOUBLE)
    check = train_with(project, old_python, "from steps import double")
    message = project.error(spec("answer", "file: m.joblib"))
    assert "scikit-learn 1.3.2" in message and "`python:`" in message and "nstall" not in message
    text = spec("answer", f"file: m.joblib, python: {old_python}", rest="importance: true")
    check(old := project.build(text, jobs=2))
    assert model(old)["pipeline"][0]["params"]["scikit-learn"] == "1.3.2"
    assert old_python not in Path("site/report/results.json").read_text()
    project.write("report.yml", spec("answer", "file: m.joblib"))  # As it was before the upgrade.
    git("init")
    git("add", "m.joblib", "steps.py", "data.csv", "report.yml")
    git("commit", "-m", "First")
    project.write("steps.py", DOUBLE.replace("* 2", "/ 20"))
    check = train_with(project, sys.executable, "from steps import double")
    check(new := project.build(spec("answer", "file: m.joblib")))
    changes = reportgen.diff(
        "report.yml", base="HEAD", old_overrides={"models.m.python": old_python}
    ).changes
    change = changes.query("model == 'm' and metric == 'log_loss'").iloc[0]
    assert [change.before, change.after] == close_to(
        [value(old, "log_loss"), value(new, "log_loss")]
    )


@pytest.mark.heavy
def test_an_environment_without_pandas_is_enough_and_is_part_of_the_cache_key(project):
    _, test = customers()
    python = environment(project.folder / "env", "scikit-learn")
    fitting = (
        "import joblib; from sklearn.ensemble import HistGradientBoostingRegressor as Trees;"
        "joblib.dump(Trees(max_iter=2).fit([[0, 0], [1, 1]], [2, 4]), 'm.joblib')"
    )
    subprocess.run([python, "-c", fitting], check=True)
    text = spec("amount", "file: m.joblib, python: env/bin/python", NUMBERS)
    assert_estimates(project.build(text), test.amount, np.full(len(test), 3))
    before = interpreter_digest("env/bin/python", project.folder)
    subprocess.run(
        [sys.executable, "-m", "pip", "--python", python, "uninstall", "-qy", "scikit-learn"],
        check=True,
    )
    assert interpreter_digest("env/bin/python", project.folder) != before
    assert "needs the module 'sklearn'" in project.error(text)


@pytest.mark.heavy
def test_the_advice_for_a_pickle_that_needs_its_script_works(project):
    check = train_with(project, sys.executable, DOUBLE)
    message = project.error(spec("answer", "file: m.joblib"))
    assert "needs double from the script" in message
    assert "needs double from the script" in project.error(
        spec("answer", f"file: m.joblib, python: {sys.executable}")
    )
    project.write("model_code.py", DOUBLE)
    subprocess.run(
        [sys.executable, *shlex.split(re.search(r"python (-c .*)", message)[1])], check=True
    )
    check(project.build(spec("answer", re.search(r"`(file: .*?)`", message)[1])))


@pytest.mark.heavy
def test_categories_reach_the_other_process_which_then_ends(project):
    train, test = customers()
    fitted = HistGradientBoostingClassifier(max_iter=5, categorical_features=["shop", "city"])
    joblib.dump(fitted.fit(train[FEATURES], train.tier), "m.joblib")
    before = set(psutil.Process().children())
    gc.disable()  # The process must end with the build, and not by a collection.
    try:
        results = project.build(spec("tier", f"file: m.joblib, python: {sys.executable}"))
        started = [child.cmdline() for child in set(psutil.Process().children()) - before]
    finally:
        gc.enable()
    held = test[FEATURES]
    assert_classifies(results, test.tier, fitted.predict(held), fitted.predict_proba(held))
    assert not [words for words in started if "formats.serving" in " ".join(words)]


@pytest.mark.heavy
def test_an_old_lightgbm_gets_its_columns_by_name(project, old_python):
    train, test = customers()
    train.to_csv("train.csv", index=False)
    fitting = (
        "import joblib, lightgbm, numpy, pandas; train, test = map(pandas.read_csv, ['train.csv', 'data.csv']);"
        f"fitted = lightgbm.LGBMRegressor(n_estimators=5).fit(train[{NUMBERS}], train.amount);"
        f"joblib.dump(fitted, 'm.joblib'); numpy.save('expected', fitted.predict(test[{NUMBERS}]))"
    )
    subprocess.run([old_python, "-c", fitting], check=True, capture_output=True)
    results = project.build(spec("amount", f"file: m.joblib, python: {old_python}", NUMBERS[::-1]))
    assert_estimates(results, test.amount, np.load("expected.npy"))


def test_an_interpreter_that_is_absent_or_fails_is_explained(project):
    customers()
    project.write("m.joblib", "x")
    assert "no interpreter 'env/python'" in project.error(
        spec("flag", "file: m.joblib, python: env/python")
    )
    project.write("env/python", "#!/bin/sh\necho Broken >&2\n").chmod(0o755)
    assert "Broken" in project.error(spec("flag", "file: m.joblib, python: env/python"))
    assert "without a `file`" in project.error(
        spec("flag", "class: GaussianNB, python: env/python")
    )


def test_a_table_crosses_without_the_pickles_of_numpy_or_pandas():
    days = pd.to_datetime(["2024-01-31 08:00", None])
    table = pd.DataFrame(
        {
            "floats": np.float32([0.1, np.nan]),
            "text": ["é", None],
            "nullable": pd.array([1, None]),
            "category": pd.Categorical(["b", None], ["c", "b"], True),
            "date": days,
            "zoned": days.tz_localize("Asia/Tokyo"),
            "period": days.to_period("M"),
            "lists": [[1, 2], [3, 4]],
        }
    )
    stream = io.BytesIO()
    wire.send(stream, table)
    assert b"numpy" not in stream.getvalue() and b"pandas" not in stream.getvalue()
    pd.testing.assert_frame_equal(wire.receive(io.BytesIO(stream.getvalue())), table)


@pytest.mark.heavy
def test_files_that_predict_side_by_side_give_the_bytes_of_one_process(project, monkeypatch):
    save(frame := table(300))
    X = frame[["a", "b"]]
    for seed in (0, 1):
        forest = RandomForestClassifier(4, random_state=seed).fit(X[:80], frame.y[:80])
        joblib.dump(forest, f"{seed}.joblib")
    monkeypatch.setattr(elsewhere, "_ROWS_WORTH_FORKING", 100)
    monkeypatch.setattr(elsewhere, "_FIRST_ROWS", 10)
    results = project.build(
        f"""
        datasets: {{d: {{path: data.csv, target: y}}}}
        models:
          first: {{file: 0.joblib, python: {sys.executable}}}
          m: {{file: 1.joblib, python: {sys.executable}}}
          here: {{file: 1.joblib}}
        """,
        jobs=2,
    )
    accuracy = (forest.predict(X) == frame.y).mean()  # Four trees often tie.
    assert [value(results, "accuracy", name) for name in ("m", "here")] == close_to([accuracy] * 2)
    reportgen.build("report.yml", jobs=1, cache_dir=None, out="one")
    assert files_of("one") == files_of("site")
