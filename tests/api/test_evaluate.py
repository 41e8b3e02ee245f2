"""`evaluate` gives a spec's figures from objects in memory, and leaves those as they are."""

import copy
import json
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from msgspec import to_builtins
from scipy import sparse
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold, cross_val_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from support import files_of, git, stored, table

import reportgen


def evaluate(*arguments, **keys):
    return reportgen.evaluate(*arguments, **{"jobs": 1, **keys})


def score(report, metric, model="model"):
    return report.leaderboard.loc[("data", model), metric]


def refusal(*arguments, **keys):
    with pytest.raises(reportgen.ReportgenError) as caught:
        evaluate(*arguments, **keys)
    return str(caught.value)


@pytest.fixture
def rows():
    """Features of several types and their target, under an index that is out of order."""
    frame, random = table(160), np.random.default_rng(1)
    frame["plan"] = pd.Categorical(random.choice(["01", "NA", "pro"], 160), ["pro", "NA", "01"])
    frame["shop"] = random.integers(0, 40, 160)
    frame.index = random.permutation(160) + 500
    return frame.drop(columns="y"), frame["y"]


def pipeline():
    categories = make_column_selector(dtype_include="category")
    columns = make_column_transformer((OneHotEncoder(), categories), (StandardScaler(), ["a", "b"]))
    return make_pipeline(columns, LogisticRegression())


class Recorder:
    """Keeps what it is given, and then spoils it."""

    classes_ = np.array([0, 1])

    def predict(self, X):
        self.seen = copy.deepcopy(X)
        if isinstance(X, np.ndarray):
            X[:] = 0
        elif isinstance(X, pd.DataFrame):
            X.iloc[:, 0] = 0
        return np.arange(X.shape[0] if hasattr(X, "shape") else len(X)) % 2


def test_the_same_inputs_give_the_same_figures_as_a_spec(project, rows):
    X, y = rows
    X = X.assign(plan=X["plan"].cat.rename_categories({"NA": "basic", "01": "free"}))
    fitted = pipeline().fit(X, y)
    joblib.dump(fitted, "model.joblib")
    shares = fitted.predict_proba(X)[:, 1] ** 2
    X.assign(y=y, p=shares).to_parquet("data.parquet", index=False)
    spec = """
        datasets: {data: {path: data.parquet, target: y, slices: [plan], groups: shop, keep: shop}}
        models:
          trained: {class: RandomForestClassifier, params: {n_estimators: 5}}
          fitted: {file: model.joblib}
          stored: {predictions: {probability: p}}
        split: 0.5
        cv: 2
        importance: true
    """
    theirs = reportgen.build(project.write("report.yml", spec), jobs=1)
    models = {
        "trained": RandomForestClassifier(5),
        "fitted": fitted,
        "stored": {"probability": shares},
    }
    keys = {"slices": ["plan"], "groups": "shop", "keep": "shop", "importance": True}
    ours = evaluate(models, X, y, split=0.5, cv=2, **keys)
    for name in ("leaderboard", "metrics", "folds", "slices", "per_class", "findings"):
        pd.testing.assert_frame_equal(getattr(ours, name), getattr(theirs, name))
    assert to_builtins(ours.report.arrays) == to_builtins(theirs.report.arrays)
    for name in models:
        parts = [
            to_builtins(side.results.datasets["data"].models[name].parts) for side in (ours, theirs)
        ]
        assert parts[0] == parts[1]


def test_a_fitted_model_is_scored_on_all_rows_whatever_sorts_or_drops_them(project, rows):
    X, y = rows
    model, weights = pipeline().fit(X, y), np.linspace(1, 3, len(y))
    X, y = X.rename_axis("key"), y.astype(float).mask(np.arange(len(y)) % 9 == 0)
    report = evaluate(model, X, y, id="key", groups="shop", weights=weights, slices=X["a"] > 0)
    kept = y.notna().to_numpy()
    expected = metrics.roc_auc_score(
        y[kept], model.predict_proba(X)[kept, 1], sample_weight=weights[kept]
    )
    assert score(report, "roc_auc") == pytest.approx(expected, abs=1e-5)
    assert report.slices["slice_value"].nunique() == 2
    assert report.folder is None and not list(project.folder.iterdir())


TYPED = pd.DataFrame(
    {
        7: np.arange(8, dtype="float32"),
        " when": pd.date_range("2024-03-30", periods=8, tz="Europe/Paris"),
        "plan": pd.Categorical(["01", "1"] * 4, ["1", "x", "01"], ordered=True),
        "count": pd.array([1, None] * 4, "Int8"),
        "price": ["1,200", "01/02/2020"] * 4,
        "vector": [[row, 1.0] for row in range(8)],
        "empty": np.nan,
        "dummy": pd.arrays.SparseArray([0, 1] * 4),
    }
).set_axis(list("hgfedcba"))
HELD = {
    "pandas": TYPED,
    "arrow": pa.Table.from_pandas(
        TYPED[[" when", "plan", "count", "vector"]], preserve_index=False
    ),
    "array": np.arange(16, dtype="float32").reshape(8, 2),
    "images": np.arange(96, dtype="uint8").reshape(8, 3, 4),
    "texts": [f" text {row}" for row in range(8)],
    "records": [{"a": row} for row in range(8)],
    "series": TYPED["plan"],
    "csc": sparse.csc_matrix(np.eye(8)),
}


@pytest.mark.parametrize("kind", HELD)
def test_a_fitted_model_gets_the_data_as_it_is_held(kind):
    X, before, model = HELD[kind], copy.deepcopy(HELD[kind]), Recorder()
    assert score(evaluate(model, X, [0, 1, 0, 1, 0, 1, 1, 0]), "accuracy") == 0.75
    for found in (model.seen, X):
        assert type(found) is type(before)
        if kind == "pandas":
            pd.testing.assert_frame_equal(found, before)
        elif kind in ("arrow", "series"):
            assert found.equals(before)
        elif kind == "csc":
            assert (found != before).nnz == 0
        else:
            np.testing.assert_array_equal(found, before, strict=True)


POLARS = """
import datetime, numpy as np, polars as pl, reportgen
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
random = np.random.default_rng(0)
X = pl.DataFrame({
    "a": random.normal(size=200).astype("float32"),
    "plan": pl.Series(random.choice(["x", "y"], 200), dtype=pl.Enum(["y", "x"])),
    "day": [datetime.date(2024, 1, 1)] * 200,
})
y = pl.Series("won", random.logistic(3 * X["a"].to_numpy()) > 0)
schema = X.schema
def checked(rows):
    assert rows.schema == schema
    return rows.lazy().select(pl.all()).collect()
def make():
    columns = make_column_transformer((OneHotEncoder(), ["plan"]), ("passthrough", ["a"]))
    return make_pipeline(FunctionTransformer(checked), columns, LogisticRegression())
fitted = make().fit(X, y)
report = reportgen.evaluate(fitted, X.lazy(), y, slices="plan", importance=True, jobs=2)
assert abs(report.leaderboard["roc_auc"].iloc[0] - roc_auc_score(y, fitted.predict_proba(X)[:, 1])) < 1e-5
assert set(report.slices["slice_value"]) == {"x", "y"}
assert reportgen.evaluate(make(), X, y, cv=2, jobs=2).leaderboard["roc_auc"].iloc[0] > 0.8
from sklearn.metrics import f1_score
marks, said = random.integers(0, 2, (2, 200, 3))
as_lists = lambda rows: pl.Series([np.flatnonzero(row).tolist() for row in rows])
for form in (lambda rows: pl.DataFrame(rows, schema=["a", "b", "c"], orient="row"), as_lists):
    found = reportgen.evaluate({"predicted": form(said)}, None, form(marks)).leaderboard
    assert abs(found["f1_micro"].iloc[0] - f1_score(marks, said, average="micro")) < 1e-5
"""


@pytest.mark.heavy
def test_polars_keeps_its_types_in_workers_too(project):
    subprocess.run([sys.executable, "-c", POLARS], check=True, timeout=200)


def test_a_sparse_matrix_too_large_to_be_dense():
    count, width, random = 3_000, 2_000_000, np.random.default_rng(0)
    y = random.integers(0, 2, count)
    columns = np.c_[
        np.where(random.random(count) < 0.8, y, 1 - y), random.integers(2, width, count)
    ]
    X = sparse.coo_matrix(
        (np.ones(2 * count), (np.arange(count).repeat(2), columns.ravel())), (count, width)
    )
    fitted = MultinomialNB().fit(X, y)
    assert score(evaluate(fitted, X, y), "accuracy") == pytest.approx(fitted.score(X, y), abs=1e-5)
    report = evaluate(MultinomialNB(), X, y, split=False, cv=KFold(2), metrics=["accuracy"])
    folds = report.folds.query("model == 'model'")["value"]
    assert list(folds) == pytest.approx(
        cross_val_score(MultinomialNB(), X, y, cv=KFold(2)), abs=1e-5
    )
    assert "duplicate_rows" not in set(report.findings["code"])
    twice = evaluate(MultinomialNB(), sparse.vstack([X, X]), np.r_[y, y], cv=False)
    assert "duplicate_rows" in set(twice.findings["code"])


def test_an_unfitted_pipeline_is_trained_as_scikit_learn_trains_it(rows):
    X, y = rows
    frozen = FrozenEstimator(PCA(1).fit(numbers := X[["a", "b"]]))
    texts = pd.DataFrame({"note": np.where(X["a"] > 0, "good stay", "bad stay")}, X.index)
    cases = [
        (pipeline(), X, X),
        (make_pipeline(frozen, LogisticRegression()), numbers, numbers),
        (make_pipeline(TfidfVectorizer(), LogisticRegression()), texts, texts["note"]),
    ]
    for model, features, theirs in cases:
        before = joblib.hash(model)
        report = evaluate(model, features, y, split=False, cv=KFold(3), metrics=["neg_log_loss"])
        assert joblib.hash(model) == before
        expected = -cross_val_score(model, theirs, y, cv=KFold(3), scoring="neg_log_loss")
        folds = report.folds.query("model == 'model'")["value"]
        assert list(folds) == pytest.approx(expected, rel=1e-4)


class Cut(ClassifierMixin, BaseEstimator):
    """Keeps what it learns under a name without scikit-learn's underscore."""

    def __init__(self):
        self.level = None

    def fit(self, X, y):
        self.level = X["a"].median()
        return self

    def predict(self, X):
        return (X["a"] > self.level).astype(int)


def test_a_class_of_ones_own_is_trained_only_if_it_has_learnt_nothing(rows):
    X, y = rows
    models = [Cut(), Cut().fit(X, y)]
    reports = [evaluate(model, X, y, cv=False).results.datasets["data"] for model in models]
    assert [report.rows["test"] for report in reports] == [40, 160]


def test_test_rows_regression_clusters_and_boundaries(rows):
    X, y = rows[0][["a", "b"]].to_numpy(), rows[1].to_numpy()
    amount = X @ [2, 1] + y
    report = evaluate(Ridge(), X[:100], amount[:100], test=(X[100:], amount[100:]), cv=False)
    expected = Ridge().fit(X[:100], amount[:100]).score(X[100:], amount[100:])
    assert score(report, "r2") == pytest.approx(expected, abs=1e-5)
    clusters = KMeans(2, random_state=0)
    expected = metrics.silhouette_score(X, copy.copy(clusters).fit_predict(X))
    assert score(evaluate(clusters, X), "silhouette") == pytest.approx(expected, abs=1e-5)
    report = evaluate(LogisticRegression().fit(X, y), X, y, decision_boundary=True)
    assert '"predicted":[[' in json.dumps(to_builtins(report.report.arrays), separators=(",", ":"))


def test_arrays_of_predictions():
    random = np.random.default_rng(0)
    y = random.choice(["EU", "NA", "none"], 90)
    shares = random.dirichlet([1, 1, 1], 90)
    labels = np.array(["EU", "NA", "none"])
    models = {
        "array": {"probabilities": shares},
        "bare": shares,
        "table": {"probabilities": pd.DataFrame(shares, columns=labels).iloc[:, ::-1]},
        "mapping": {"logits": dict(zip(labels, np.log(shares).T, strict=True))},
    }
    report = evaluate(models, None, y, metrics=["log_loss"])
    for name in models:
        assert score(report, "log_loss", name) == pytest.approx(metrics.log_loss(y, shares), 1e-5)
    guesses = labels[shares.argmax(axis=1)]
    assert score(evaluate(list(guesses), None, y), "accuracy") == pytest.approx(
        (guesses == y).mean(), 1e-5
    )
    expected = metrics.recall_score(y == "EU", shares[:, 0] >= 0.3)
    report = evaluate(shares[:, 0], None, y == "EU", threshold=0.3)
    assert score(report, "recall") == pytest.approx(expected, abs=1e-5)


def test_a_mistake_names_its_key_and_no_line_of_yaml():
    X, y = pd.DataFrame({"a": range(40)}), ["cat", "dog"] * 20
    assert refusal(LogisticRegression(), X, y) == (
        "datasets.data.target: Which class is positive? The target has cat (20 rows), "
        "dog (20 rows). Set `positive` to the class that you want to detect."
    )


def test_rows_that_may_not_belong_together_are_refused(rows):
    X, y = rows
    guesses = pd.Series(y.to_numpy())
    assert "y and X have different pandas indexes" in refusal(Cut(), X, y.sort_index())
    assert "different pandas indexes" in refusal({"predicted": guesses}, None, y)
    assert "`weights` and X have different" in refusal(Cut(), X, y, weights=guesses + 1)
    assert "y has 159 rows, and X has 160" in refusal(Cut(), X, y[1:])
    assert "has 3 rows, and y has 160" in refusal({"predicted": [0, 1, 0]}, None, y)
    assert "has 2 columns" in refusal({"probability": np.ones((160, 2))}, None, y)
    assert "has 3 columns, and the target has 2" in refusal(np.ones((160, 3)), None, y)


@pytest.mark.parametrize("name", ["run", "score", "probability", "data", "file"])
def test_stored_output_may_have_the_name_of_a_key(rows, name):
    _, y = rows
    report = evaluate({name: {"predicted": y}}, None, y, metrics=["accuracy"])
    assert score(report, "accuracy", name) == 1


def test_a_score_named_like_a_key_is_no_model():
    report = evaluate({"scores": {"score": [0, 1, 1, 1]}})
    assert score(report, "score") == 0.75


def test_mistakes_are_named(rows):
    X, y = rows
    assert "Did you mean 'slices'?" in refusal(Cut(), X, y, slice="plan")
    assert "Did you mean 'plan'?" in refusal(Cut(), X, y, slices=["plam"])
    assert "X is a str" in refusal(Cut(), "data.csv", y)
    assert "is a int" in refusal(3, X, y)
    assert "the data lacks: a" in refusal(pipeline().fit(X, y), X.drop(columns="a"), y)
    assert "Pass it unfitted" in refusal(KMeans(2).fit(X[["a"]]), X[["a"]])
    assert "`cv.params.test_fold`" in refusal(
        Cut(), X, y, cv={"class": "PredefinedSplit", "params": {"test_fold": y.to_numpy()}}
    )


def test_a_target_that_was_left_in_x_is_no_feature(rows):
    X, y = rows
    report = evaluate(LogisticRegression(), X.assign(y=y), y, cv=False)
    assert list(report.results.datasets["data"].features) == list(X)


def test_a_mapping_builds_and_nothing_stale_comes_from_the_cache(project, rows):
    X, y = rows
    frame, model = X.assign(y=y), pipeline()
    spec = {"datasets": {"data": {"data": frame, "target": "y"}}, "models": {"model": model}}
    spec |= (keys := {"cv": False, "metrics": ["log_loss"]})

    def built():
        report = reportgen.build(spec, name="v1.2", jobs=1)
        assert score(report, "log_loss") == score(evaluate(model, frame, "y", **keys), "log_loss")
        return score(reportgen.load("site/v1.2"), "log_loss")

    found = [built()]
    frame["plan"] = frame["plan"].astype(str)  # The same cells, which the pipeline now leaves out.
    found.append(built())
    model.set_params(logisticregression__C=0.01)
    found.append(built())
    assert len(set(found)) == 3
    with pytest.raises(reportgen.ReportgenError, match="needs a `name`"):
        reportgen.build(spec)


def test_a_spec_file_cannot_name_objects(project):
    assert "only from Python" in project.error("datasets: {d: {data: rows.csv}}\nmodels: {m: SVC}")


def test_a_site_holds_no_row_repr_or_address(project, rows):
    X, y = rows
    cost = {"function": lambda truth, guess: (truth != guess).mean(), "greater_is_better": False}
    models = {"own": Recorder(), "line": pipeline().fit(X, y), "given": y.to_numpy()}
    groups = [f"secret{row // 2}" for row in range(len(y))]
    report = evaluate(models, X, y, groups=groups, metrics=[{"name": "cost", **cost}])
    assert score(report, "cost", "given") == 0
    assert report.results.spec["datasets"] == {
        "data": {"data": "in_memory:data", "target": "y", "groups": "groups"}
    }
    report.save("site")
    text = b"".join(content for name, content in files_of("site").items() if ".gz" not in name)
    assert not re.search(rb"secret|0x[0-9a-f]{6}| object at|" + str(X["a"].iloc[0]).encode(), text)


def test_reports_diff_as_pairs_and_save_as_versions(project, rows):
    X, y = rows
    was, now = (X["b"] > 0).astype(int), (X["a"] > 0).astype(int)
    old, new = evaluate(was, X, y), evaluate(now, X, y)
    changed = reportgen.diff(old, new)
    fixed, broken = ((now == y) & (was != y)).sum(), ((now != y) & (was == y)).sum()
    assert changed.flips[["fixed", "broken"]].to_numpy().tolist() == [[fixed, broken]]
    assert not changed.diff.caveats and "<html" in changed.html()
    assert not list(project.folder.iterdir())

    sides = [
        {"datasets": {"data": {"data": X, "target": y}}, "models": {"model": guesses}}
        for guesses in (was, now)
    ]
    pd.testing.assert_frame_equal(reportgen.diff(*sides, jobs=1).changes, changed.changes)

    old.save("site", name="churn", tag="v1")
    saved = new.save("site", name="churn", tag="v2")
    assert saved.folder == Path("site/churn") and saved.results.title == "churn"
    assert Path("site/churn/diffs/v2.html").exists()
    later = reportgen.diff("site/churn/versions/v1", saved)
    pd.testing.assert_frame_equal(later.changes, changed.changes)
    with pytest.raises(reportgen.ReportgenError, match="already stored"):
        old.save("site", name="churn", tag="v2")
    with pytest.raises(reportgen.ReportgenError, match="cannot name a folder"):
        old.save("site", name="../churn")


def test_saving_keeps_a_specs_report_and_can_be_published(project, tmp_path_factory):
    git("init", "--bare", remote := str(tmp_path_factory.mktemp("remote")))
    git("init")
    git("remote", "add", "origin", remote)
    stored(project, {"y": [0, 1, 0, 1], "p": [0, 1, 1, 1]}, "{predicted: p}")
    git("add", "report.yml", "data.csv")
    git("commit", "-m", "Start")
    report = evaluate([0, 1, 0, 0], None, [0, 1, 0, 1])
    with pytest.raises(reportgen.ReportgenError, match=r"was built from report\.yml"):
        report.save("site")
    report.save("site", name="notebook", tag="v1")
    done = project.run("publish")
    assert done.returncode == 0, done.stderr
    published = git("--git-dir", remote, "ls-tree", "-r", "--name-only", "gh-pages").split()
    assert {"notebook/index.html", "notebook/versions/v1/results.json"} <= set(published)


def test_a_metric_that_was_redefined_is_not_compared_with_its_former_self():
    def report(function):
        metric = {"name": "cost", "function": function, "greater_is_better": False}
        return evaluate([0, 1, 1, 0] * 9, None, [0, 1, 0, 0] * 9, metrics=[metric])

    def verdict(old, new):
        changes = reportgen.diff(report(old), report(new)).changes
        return changes.query("model == 'model'")["verdict"].tolist()

    once = lambda truth, guess: 1 * np.mean(truth != guess)  # noqa: E731
    again = lambda truth, guess: 1 * np.mean(truth != guess)  # noqa: E731
    twice = lambda truth, guess: 2 * np.mean(truth != guess)  # noqa: E731
    assert verdict(once, again) == ["same"]
    assert verdict(once, twice) == ["incomparable"]
    betas = [partial(metrics.fbeta_score, beta=beta) for beta in (1, 9)]
    assert verdict(*betas) == ["incomparable"]


def test_labels_with_spaces_around_them_are_the_models_labels(rows):
    X, y = rows[0][["a", "b"]], rows[1].map({0: " low", 1: " high"})
    model = LogisticRegression().fit(X, y)
    expected = metrics.recall_score(y, model.predict(X), pos_label=" high")
    report = evaluate(model, X, y, positive=" high")
    assert score(report, "recall") == pytest.approx(expected, abs=1e-5)


def test_a_models_module_stays_as_the_user_loaded_it(project, monkeypatch, rows):
    source = """
        COLUMN = "b"
        class Rule:
            def predict(self, X):
                import own_rule
                return (X[own_rule.COLUMN] > 0).astype(int)
    """
    project.write("own_rule.py", source)
    monkeypatch.syspath_prepend(project.folder)
    X, y = rows
    try:
        import own_rule

        own_rule.COLUMN = "a"
        report = evaluate(own_rule.Rule(), X, y)
    finally:
        del sys.modules["own_rule"]
    assert score(report, "accuracy") == pytest.approx(((X["a"] > 0) == y).mean(), abs=1e-5)


def test_a_booster_and_a_function_are_models(rows):
    import lightgbm

    X, y = rows
    booster = lightgbm.train({"objective": "binary", "verbose": -1}, lightgbm.Dataset(X, y), 3)
    models = {"booster": booster, "rule": lambda features: (features["a"] > 0).astype(int)}
    report = evaluate(models, X, y)
    expected = metrics.roc_auc_score(y, booster.predict(X))
    assert score(report, "roc_auc", "booster") == pytest.approx(expected, abs=1e-5)
    expected = metrics.recall_score(y, X["a"] > 0)
    assert score(report, "recall", "rule") == pytest.approx(expected, abs=1e-5)


def test_further_tables_get_their_columns_in_the_order_of_x():
    rows = table()
    X, other = rows[["a", "b"]], rows[["b", "a"]]
    by_position = LogisticRegression().fit(X.to_numpy(), rows.y)
    models = {"fitted": by_position, "trained": make_pipeline(LogisticRegression())}
    report = evaluate(
        models, X, rows.y, test=(other, rows.y), external={"e": (other, rows.y)}, cv=False
    )
    expected = metrics.roc_auc_score(rows.y, by_position.decision_function(X.to_numpy()))
    for name in models:
        result = report.results.datasets["data"].models[name]
        found = [part.metrics["roc_auc"].value for part in (result, result.external["e"])]
        assert found == pytest.approx([expected] * 2, abs=1e-5)
