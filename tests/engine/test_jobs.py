"""Scoring, discovery and importance run in workers, and give the bytes of a build in one process."""

import itertools
import os
import threading
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier
from support import files_of, model, save, table

import reportgen
from reportgen.engine import executors, jobs
from reportgen.engine.executors import LocalExecutor
from reportgen.usercode import UserCode

# It notes each process that calls it, with the part of reportgen that asked.
COSTS = """
import itertools, os, traceback
from pathlib import Path

calls = itertools.count()

def cost(y_true, y_pred, c):
    if next(calls) % 20 == 0:
        callers = " ".join(frame.f_code.co_filename for frame, _ in traceback.walk_stack(None))
        step = next((name for name in ("shuffling", "model_summary") if name in callers), "")
        Path({log!r}, f"{{step}} {{os.getpid()}}").touch()
    return ((y_true != y_pred) * (1 + abs(c))).mean()

def rule(rows):
    return (rows.a > 0).astype(int)

def priced(y_true, y_pred):
    return float(Path("price.txt").read_text()) * (y_true != y_pred).mean()
"""
SPEC = """
datasets: {d: {path: data.csv, target: y}}
models:
  m: LogisticRegression
  saved: {file: tree.joblib}
  rule: {function: "costs:rule"}
metrics: [{function: "costs:cost", greater_is_better: false, columns: [c]}]
split: {test_size: 0.5}
cv: false
baseline: false
importance: true
"""
PRICED = """
datasets: {d: {path: data.csv, target: y}}
models: {one: {predictions: {predicted: kind}}, other: {predictions: {predicted: kind}}}
metrics: [{function: "costs:priced", greater_is_better: false}]
"""


@pytest.fixture
def callers(project):
    """Writes the project, and returns a function giving the processes of a step since its last call."""
    frame = table(800)
    frame["c"] = np.random.default_rng(1).normal(size=len(frame)).round(3)
    frame["kind"] = np.where(frame.c > 1, 1, 0)
    frame["y"] = np.where(frame.kind, 1 - frame.y, frame.y)  # A slice for discovery to find.
    save(frame)
    tree = DecisionTreeClassifier(max_depth=2, random_state=0).fit(frame.drop(columns="y"), frame.y)
    joblib.dump(tree, "tree.joblib")
    (log := project.folder / "log").mkdir()
    project.write("costs.py", COSTS.format(log=str(log)))

    def of(step):
        notes = list(log.glob(f"{step} *"))
        for note in notes:
            note.unlink()
        return {int(note.name.split()[1]) for note in notes}

    return of


@pytest.mark.heavy
@pytest.mark.parametrize("forks", [True, False])
def test_local_workers_score_and_shuffle(project, callers, monkeypatch, forks):
    if not forks:
        refuse_to_fork(monkeypatch)
    use_workers_at_once(monkeypatch)
    assert model(project.build(SPEC))["discovered"]
    assert callers("model_summary") == callers("shuffling") == {os.getpid()}
    reportgen.build("report.yml", jobs=2, out="two")
    assert files_of("two") == files_of("site")
    scorers = callers("model_summary")
    assert scorers and os.getpid() not in scorers
    assert callers("shuffling") - {os.getpid()}


@pytest.mark.heavy
def test_dask_workers_score_discover_and_shuffle(cluster, project, callers, capsys):
    address, workers = cluster.scheduler.address, set(cluster.run(os.getpid).values())
    project.build(SPEC)
    for step in ("model_summary", "shuffling"):
        callers(step)

    def note_discovery(log=project.folder / "log"):
        from reportgen.analyses.discovery import compute

        search = compute.weak_slices
        note = log / f"discovery {os.getpid()}"
        compute.weak_slices = lambda *given: note.touch() or search(*given)

    cluster.run(note_discovery)

    def on_dask(spec):
        reportgen.build(project.write("report.yml", spec), scheduler=address, out="dask")
        return capsys.readouterr().err

    assert "goes on here" not in on_dask(SPEC)
    assert files_of("dask") == files_of("site")
    for step in ("model_summary", "discovery"):
        assert set() < callers(step) <= workers
    assert os.getpid() in callers("shuffling")  # A function is only ever called in the build.

    on_dask(SPEC.replace('  rule: {function: "costs:rule"}\n', ""))
    assert set() < callers("shuffling") <= workers

    project.write("price.txt", "3")  # The workers do not have it.
    told = on_dask(PRICED)
    assert "Scoring goes on here" in told and "price.txt" in told
    assert "priced" in Path("dask/report/results.json").read_text()


def test_a_metric_that_fails_in_a_worker_gives_the_usual_error(project, callers, monkeypatch):
    use_workers_at_once(monkeypatch)
    error = project.error(PRICED)
    assert "price.txt" in error and project.error(PRICED, jobs=2) == error


def processes_of(work):
    def asking():
        return (yield work)

    return jobs.run_work(asking(), LocalExecutor(UserCode([]), 2))


def refuse_to_fork(monkeypatch):
    for module in (jobs, executors):
        monkeypatch.setattr(module, "can_fork", lambda: False)


def use_workers_at_once(monkeypatch):
    for name in ("_SECONDS_WORTH_FORKING", "_SECONDS_WORTH_NEW_WORKERS"):
        monkeypatch.setattr(jobs, name, 0)


@pytest.mark.parametrize(("seconds", "done_here"), [(0.01, 4), (0.3, 1)])
def test_workers_are_forked_only_if_the_first_job_took_long(monkeypatch, seconds, done_here):
    monkeypatch.setattr(jobs, "can_fork", lambda: True)
    monkeypatch.setattr(jobs, "perf_counter", itertools.count(0, seconds).__next__)
    monkeypatch.setattr(jobs, "_in_workers", lambda rest, _: enumerate(["worker"] * len(rest)))
    assert processes_of([os.getpid] * 4).count(os.getpid()) == done_here


def test_without_fork_what_has_no_pickle_is_done_here(monkeypatch):
    refuse_to_fork(monkeypatch)
    use_workers_at_once(monkeypatch)
    lock = threading.Lock()
    assert processes_of([lambda: lock and os.getpid()] * 2) == [os.getpid()] * 2
