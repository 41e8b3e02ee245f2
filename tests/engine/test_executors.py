"""Real worker processes, on this machine and under Dask."""

import signal
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from sklearn import ensemble
from sklearn.model_selection import KFold, validation_curve
from support import ROOT, counting, files_of, model, save, table

import reportgen

SPEC = """
datasets: {d: {path: data.csv, target: y}}
models: {m: mine.Model, boosting: {class: HistGradientBoostingClassifier, params: {max_iter: 5}}}
cv: 3
learning_curve: {sizes: 2}
"""


def write_model(project, before_fit="pass"):
    save(table())
    project.write("helper.py", "SCALE = 2")
    project.write(
        "mine.py",
        "import os, time\nfrom pathlib import Path\nfrom sklearn.linear_model import LogisticRegression\n"
        "class Model(LogisticRegression):\n    def fit(self, X, y):\n        from helper import SCALE\n"
        + textwrap.indent(textwrap.dedent(before_fit), " " * 8)
        + "\n        return super().fit(X * SCALE, y)\n",
    )
    project.write("report.yml", SPEC)


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_one_worker_and_two_give_the_same_bytes(project):
    for jobs in (1, 2):
        done = project.run(
            "build", ROOT / "specs/cancer.yml", "--jobs", jobs, "--no-cache", "--out", f"site{jobs}"
        )
        assert done.stdout.rstrip().endswith(str(Path(f"site{jobs}/cancer/index.html"))), (
            done.stderr
        )
    assert files_of("site1") == files_of("site2")
    assert not Path(".reportgen").exists()


@pytest.mark.parametrize(
    "prelude",
    [
        "from sklearn.cluster import KMeans; import numpy; KMeans(3).fit(numpy.random.rand(9000, 3))",
        "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()",
    ],
    ids=["forked after OpenMP", "without fork"],
)
def test_workers_from_a_script_without_a_main_guard(project, prelude):
    write_model(
        project,
        "from threadpoolctl import threadpool_limits\nfrom sklearn.cluster import KMeans\nwith threadpool_limits(2): KMeans(2).fit(X.repeat(40, 0))",
    )
    project.write(
        "script.py",
        f"{prelude}\nimport reportgen\nreportgen.build('report.yml', out='theirs', jobs=2, cache_dir=None)",
    )
    subprocess.run([sys.executable, "script.py"], check=True, timeout=120)
    reportgen.build("report.yml", jobs=1)
    assert files_of("theirs") == files_of("site")


def test_a_dying_worker_names_its_model(project):
    write_model(project, "os.kill(os.getpid(), 9)")
    done = project.run("build", "report.yml", "--jobs", 2)
    assert done.returncode == 2
    assert "'m'" in done.stderr and "SIGKILL" in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("sent", [signal.SIGKILL, signal.SIGINT])
def test_an_interrupted_build_leaves_no_worker_and_resumes(project, sent):
    fits = counting(project)
    write_model(
        project,
        "if len(X) < 50 and Path('stall').exists():\n    Path('stalled').touch()\n    time.sleep(600)",
    )
    project.write(
        "report.yml", SPEC.replace("{m:", "{counted: {class: counting.Counted, depends_on: []}, m:")
    )
    project.write("stall", "")
    build = psutil.Popen(
        [sys.executable, "-m", "reportgen", "build", "report.yml", "--jobs", "2"],
        stderr=subprocess.PIPE,
    )
    wait_until(Path("stalled").exists)
    workers = build.children(recursive=True)
    build.send_signal(sent)
    errors = build.communicate(timeout=30)[1]
    assert workers and b"Traceback" not in errors and build.returncode not in (0, 1)
    wait_until(
        lambda: not any(item.is_running() and item.status() != "zombie" for item in workers), 10
    )
    Path("stall").unlink()
    assert len(fits()) >= 4
    assert project.run("build", "report.yml").returncode == 0
    assert len(fits()) <= 3


@pytest.mark.parametrize(
    ("name", "size", "params"),
    [
        ("RandomForestClassifier", "n_estimators", {}),
        ("ExtraTreesRegressor", "n_estimators", {}),
        ("BaggingClassifier", "n_estimators", {"max_features": 0.5}),
        ("AdaBoostClassifier", "n_estimators", {}),
        ("AdaBoostRegressor", "n_estimators", {}),
        ("GradientBoostingClassifier", "n_estimators", {"subsample": 0.7}),
        ("GradientBoostingRegressor", "n_estimators", {"n_iter_no_change": 1, "tol": 0.05}),
        ("HistGradientBoostingClassifier", "max_iter", {}),
    ],
)
def test_smaller_ensembles_read_off_one_fit_score_as_their_own_fits(project, name, size, params):
    save(frame := table())
    scorer = "neg_log_loss" if name.endswith("Classifier") else "neg_mean_squared_error"
    results = project.build(f"""
        datasets: {{d: {{path: data.csv, target: y}}}}
        models: {{m: {{class: {name}, params: {params | {size: 3}}, validation_curve: {{{size}: [9, 1, 4]}}}}}}
        split: false
        cv: {{class: KFold, params: {{n_splits: 2}}}}
        learning_curve: false
        metrics: [{scorer}]
    """)
    estimator = getattr(ensemble, name)(random_state=0, **params)
    _, held = validation_curve(
        estimator,
        frame[["a", "b"]],
        frame.y,
        param_name=size,
        param_range=[9, 1, 4],
        cv=KFold(2),
        scoring=scorer,
    )
    assert model(results)["validation_curves"][size]["validation"] == pytest.approx(
        -np.mean(held, axis=1), rel=1e-5
    )


def test_a_forests_curve_takes_one_fit_a_fold(project, monkeypatch):
    save(table())
    sizes, fit = [], ensemble.RandomForestClassifier.fit
    monkeypatch.setattr(
        ensemble.RandomForestClassifier,
        "fit",
        lambda item, *rows: sizes.append(item.n_estimators) or fit(item, *rows),
    )
    project.build("""
        datasets: {d: {path: data.csv, target: y}}
        models: {m: {class: RandomForestClassifier, params: {n_estimators: 4}, validation_curve: {n_estimators: {from: 1, to: 9, step: 2}}}}
        split: false
        cv: 3
        learning_curve: false
        seeds: 1
    """)
    assert sizes == [9, 9, 9]


def test_dask_gives_the_same_bytes_even_when_a_worker_ends(cluster, project):
    fuse = project.folder / "fuse"
    write_model(
        project,
        f"if len(X) < 50 and Path({str(fuse)!r}).exists():\n    Path({str(fuse)!r}).unlink()\n    os._exit(1)",
    )
    reportgen.build("report.yml", jobs=1, cache_dir=None)
    address = cluster.scheduler.address
    for out, workers_left in (("whole", 2), ("shaken", 1)):
        done = project.run(
            "build", "report.yml", "--scheduler", address, "--no-cache", "--out", out
        )
        assert done.returncode == 0, done.stderr
        assert (files_of(out), len(cluster.nthreads())) == (files_of("site"), workers_left)
        fuse.touch()
    cluster.run(lambda: setattr(__import__("sklearn"), "__version__", "0.1"))
    done = project.run("build", "report.yml", "--scheduler", address, "--no-cache")
    assert done.returncode == 2 and "sklearn 0.1" in done.stderr
