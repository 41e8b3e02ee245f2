"""Work that is spared, or spread over the cores, gives what the estimator's own calls would."""

import gc
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn import ensemble, linear_model, svm
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.ensemble import _forest
from support import files_of, model, save, table
from xgboost import XGBClassifier

import reportgen
from reportgen.data.labels import Labels
from reportgen.engine.executors import LocalExecutor
from reportgen.engine.threads import one_thread
from reportgen.models.fitted import Fitted
from reportgen.tasks.base import all_tasks

DATA = "datasets: {d: {path: data.csv, target: y}}\nlearning_curve: false\n"


@pytest.fixture(autouse=True)
def single_thread():
    with one_thread():
        yield


def calls_of(monkeypatch, owner, name):
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(
        owner, name, lambda *given, **keys: calls.append(given) or method(*given, **keys)
    )
    return calls


def fitted(estimator, classes):
    X, y = make_classification(150, 6, n_informative=4, n_classes=classes, random_state=0)
    estimator = clone(estimator).fit(X[:100], y[:100])
    names = list(map(str, range(classes)))
    indices, positive = {name: int(name) for name in names}, 1 if classes == 2 else None
    labels = Labels(np.arange(classes), names, positive, indices, True, names, names)
    return Fitted(
        all_tasks()["binary" if classes == 2 else "multiclass"],
        estimator,
        "array",
        labels,
        estimator.classes_,
    ), X


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "estimator",
    [
        linear_model.LogisticRegression(),
        linear_model.SGDClassifier(loss="log_loss", random_state=0),
        ensemble.HistGradientBoostingClassifier(max_iter=3),
        ensemble.GradientBoostingClassifier(n_estimators=3),
        svm.SVC(),
        XGBClassifier(n_estimators=3, n_jobs=1),
        LGBMClassifier(n_estimators=3, n_jobs=1, verbose=-1),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_labels_and_scores_are_the_estimators_own(estimator, classes):
    held, X = fitted(estimator, classes)
    found, attributes = held.predict_view(X), set(vars(held.model))
    assert found.predicted.tolist() == held.model.predict(X).tolist()
    if hasattr(held.model, "predict_proba"):
        expected = held.model.predict_proba(X)
        assert found.probability == pytest.approx(expected[:, 1] if classes == 2 else expected)
    if found.decision is not None:
        assert np.array_equal(found.decision, held.model.decision_function(X))
    assert not attributes & {"decision_function", "_raw_predict"}


def test_raw_scores_are_worked_out_once(monkeypatch):
    held, X = fitted(ensemble.HistGradientBoostingClassifier(max_iter=3), 2)
    calls = calls_of(monkeypatch, type(held.model), "_raw_predict")
    held.predict_view(X)
    assert len(calls) == 1


def test_a_forests_seeds_are_all_fitted_in_the_first_round(project):
    save(table())
    known = set()
    results = project.build(
        DATA + "models: {m: {class: RandomForestClassifier, params: {n_estimators: 3}}}\ncv: false",
        progress=lambda done, total: known.add(total),
    )
    assert known == {3} and model(results)["noise"]["trainings"] == 3


def test_a_forest_that_proves_to_have_no_randomness_reports_none(project):
    save(table()[["a", "y"]])
    params = "{n_estimators: 2, bootstrap: false}"
    results = project.build(
        DATA + f"models: {{m: {{class: RandomForestClassifier, params: {params}}}}}\ncv: false"
    )
    assert model(results)["noise"]["randomness"] == "none"


def test_leaving_one_out_predicts_the_training_rows_of_few_folds(project, monkeypatch):
    save(table(60))
    calls = calls_of(monkeypatch, linear_model.LogisticRegression, "predict_proba")
    keys = "split: false\ncv: LeaveOneOut\nseeds: 1"
    results = project.build(DATA + "models: {m: LogisticRegression}\n" + keys)
    assert [len(X) for _, X in calls].count(59) == 20
    assert 0.5 < model(results)["cv"]["roc_auc"]["train"] <= 1


@pytest.mark.heavy
def test_a_large_forest_uses_threads_and_gives_the_same_bytes(project, monkeypatch):
    X, y = make_classification(2800, 50, random_state=0)
    save(pd.DataFrame(X.round(2)).add_prefix("x").assign(y=y))
    params = "{n_estimators: 6, max_depth: 3}"
    project.build(
        DATA + f"models: {{m: {{class: RandomForestClassifier, params: {params}}}}}\n"
        "cv: false\ndiscover: false"
    )
    pool = LocalExecutor.pool  # The fits are planned for two cores, and run here to be watched.
    monkeypatch.setattr(
        LocalExecutor, "pool", lambda own, start: pool(replace(own, cores=1), start)
    )
    build = _forest._parallel_build_trees

    def watched(*given, **keys):
        if threading.current_thread() is not threading.main_thread():
            (project.folder / "threaded").touch()
        return build(*given, **keys)

    monkeypatch.setattr(_forest, "_parallel_build_trees", watched)
    reportgen.build("report.yml", jobs=2, cache_dir=None, out="two")
    assert files_of("two") == files_of("site") and (project.folder / "threaded").exists()


def test_a_build_leaves_the_garbage_collector_as_it_was(project):
    before, during = gc.get_threshold(), set()
    save(table())
    project.build(
        DATA + "models: {m: GaussianNB}\ncv: false",
        progress=lambda *_: during.add(gc.get_threshold()[0]),
    )
    assert during == {500_000} and gc.get_threshold() == before
