"""A step that models share is fitted once, and nobody can tell from the results."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from support import save, table

import reportgen
from reportgen.engine.shared_steps import worth_keeping
from reportgen.engine.waiting import Waiting
from reportgen.evaluation.predicting import training

STEPS = """
import warnings
import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LogisticRegression

class Step(TransformerMixin, BaseEstimator):
    def __init__(self, does=None):
        self.does = does
    def fit(self, X, y=None):
        self.shift_ = np.random.rand() if self.does == "draws" else 0
        if self.does == "warns":
            warnings.warn("Careful.")
        return self
    def transform(self, X):
        return np.asarray(X) + self.shift_

class Noisy(LogisticRegression):
    def fit(self, X, y):
        X += np.random.normal(size=X.shape)
        return super().fit(X, y)
"""


def test_one_vectoriser_serves_every_model_seed_and_candidate(project, monkeypatch):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 200)
    texts = [" ".join(f"w{n}" for n in random.integers(0, 30, 8) + 6 * label) for label in y]
    frame = pd.DataFrame({"text": texts, "y": y})
    save(frame[:150])
    save(frame[150:], "test.csv")
    sizes, fit = [], TfidfVectorizer.fit_transform
    monkeypatch.setattr(
        TfidfVectorizer, "fit_transform", lambda *args: sizes.append(len(args[1])) or fit(*args)
    )
    spec = """
        datasets: {d: {path: data.csv, test: test.csv, target: y}}
        models:
          logistic: {class: LogisticRegression, preprocess: [TfidfVectorizer]}
          bayes: {class: MultinomialNB, preprocess: [TfidfVectorizer], validation_curve: {alpha: [0.5, 2]}}
          sgd: {class: SGDClassifier, params: {fit_intercept: false}, preprocess: [TfidfVectorizer]}
        metrics: [roc_auc]
        cv: 3
        seeds: 2
        learning_curve: false
    """
    models = project.build(spec)["datasets"]["d"]["models"]
    assert sorted(sizes) == [100, 100, 100, 150]

    own = {
        "logistic": LogisticRegression(),
        "bayes": MultinomialNB(),
        "sgd": SGDClassifier(fit_intercept=False, random_state=0),
    }
    for name, estimator in own.items():
        fitted = make_pipeline(TfidfVectorizer(), estimator).fit(texts[:150], y[:150])
        score = getattr(fitted, "decision_function", lambda x, f=fitted: f.predict_proba(x)[:, 1])
        expected = roc_auc_score(y[150:], score(texts[150:]))
        assert models[name]["metrics"]["roc_auc"]["value"] == pytest.approx(expected, abs=1e-5)


class DoublesWhileFitting(TfidfVectorizer):
    def fit_transform(self, X, y=None):
        return 2 * super().fit_transform(X)


@pytest.mark.parametrize("step", [TfidfVectorizer(), DoublesWhileFitting()])
def test_the_training_score_is_that_of_the_fitted_pipeline(step, monkeypatch):
    monkeypatch.setattr(training, "MOST_TRAIN_SCORED", 50)
    random = np.random.default_rng(0)
    X = pd.DataFrame({"text": [f"w{n} v{n % 7}" for n in random.integers(0, 60, 200)]})
    y = random.integers(0, 2, 200)
    pipeline = make_pipeline(make_column_transformer((step, "text")), LogisticRegression())
    keys = {"metrics": ["log_loss"], "cv": False, "seeds": 1, "jobs": 1}
    report = reportgen.evaluate(pipeline, X[:150], y[:150], test=(X[150:], y[150:]), **keys)
    rows = np.linspace(0, 149, 50).astype(int)
    expected = log_loss(y[rows], pipeline.fit(X[:150], y[:150]).predict_proba(X.iloc[rows]))
    found = report.results.datasets["data"].models["model"].train["log_loss"]
    assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("does", ["nothing", "draws", "warns"])
def test_a_model_gives_the_same_beside_others_as_alone(project, does):
    save(table())
    project.write("steps.py", STEPS)
    step = f"{{class: steps.Step, params: {{does: {does}}}}}"
    models = {
        "first": f"{{class: steps.Noisy, preprocess: [{step}]}}",
        "scaled": f"{{class: GaussianNB, preprocess: [{step}, {{class: StandardScaler, params: {{copy: false}}}}]}}",
        "m": f"{{class: steps.Noisy, params: {{max_iter: 99}}, preprocess: [{step}]}}",
    }

    def outcome(*names):
        listed = ", ".join(f"{name}: {models[name]}" for name in names)
        spec = f"datasets: {{d: {{path: data.csv, target: y}}}}\nmodels: {{{listed}}}\n"
        spec += "metrics: [log_loss]\ncv: 2\nseeds: 1\nlearning_curve: false"
        data = reportgen.build(project.write("r.yml", spec), jobs=1).results.datasets["d"]
        warned = [f.message for f in data.findings if f.model == "m" and "warning" in f.code]
        return data.models["m"].metrics, data.models["m"].cv, warned

    alone = outcome("m")
    assert outcome("first", "scaled", "m") == alone
    assert bool(alone[2]) == (does == "warns")


def test_only_the_steps_after_which_fits_part_are_kept():
    fits = [["a", "ab"], ["a", "ab"], ["c", "cd"], ["c"], ["e"], []]
    assert worth_keeping(fits) == [(None, "ab"), (None, "ab"), ("c", None), ("c",), (None,), ()]


def test_a_worker_stays_with_its_group_and_then_helps_out():
    waiting = Waiting(["a", "a", "a", "a", None, "b", "b"])
    taken = [waiting.next_for(worker) for worker in "12222122"]
    assert taken == [0, 4, 5, 6, 1, 2, 3, None]
