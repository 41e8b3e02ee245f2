"""Trains and runs each kind of model on rankings, and holds it against its own library."""

import joblib
import numpy as np
import pandas as pd
import pytest
from rankings import DATASET, results_of, searches, table_values
from sklearn.linear_model import LogisticRegression, Ridge
from support import save

import reportgen

FEATURES = ["score", "noise"]
SPLIT = f"{DATASET}, test: test.csv, features: [score, noise]"
LEAN = "cv: false\nlearning_curve: false\nseeds: 1\n"
TRAIN, TEST = searches(60).assign(query=lambda table: "t" + table["query"]), searches(seed=1)
IN_ORDER = TRAIN.sort_values(["query", "item"], ascending=[True, False])


@pytest.fixture
def files(project):
    save(TRAIN)
    save(TEST, "test.csv")
    return project


def agrees(result, scores):
    expected = table_values(TEST.assign(score=np.asarray(scores, float)))["ndcg@10"].mean()
    return result.metrics["ndcg@10"].value == pytest.approx(expected, abs=1e-5)


def test_regressors_classifiers_their_files_and_functions_score_items(files):
    ridge = Ridge().fit(TRAIN[FEATURES], TRAIN.grade)
    logistic = LogisticRegression().fit(TRAIN[FEATURES], TRAIN.grade)
    joblib.dump(logistic, "logistic.joblib")
    files.write("mine.py", "def score(rows):\n    return rows.score - rows.noise\n")
    models = (
        "a: Ridge, b: LogisticRegression, c: {file: logistic.joblib}, d: {function: 'mine:score'}"
    )
    found = results_of(files, models, SPLIT, LEAN).models
    expected_grades = logistic.predict_proba(TEST[FEATURES]) @ [0, 1, 2]
    assert agrees(found["a"], ridge.predict(TEST[FEATURES]))
    assert agrees(found["b"], expected_grades) and agrees(found["c"], expected_grades)
    assert agrees(found["d"], TEST.score - TEST.noise)


RANKERS = {
    "lightgbm.LGBMRanker": ({"n_estimators": 8, "verbose": -1}, "txt"),
    "xgboost.XGBRanker": ({"n_estimators": 8, "max_depth": 3}, "json"),
    "catboost.CatBoostRanker": ({"iterations": 8, "verbose": 0, "random_seed": 0}, "cbm"),
}


@pytest.mark.parametrize("name", RANKERS)
def test_a_ranker_gets_its_queries_and_its_file_scores_alike(files, name):
    library, _, kind = name.partition(".")
    params, suffix = RANKERS[name]
    own = (
        {"thread_count": 1, "allow_writing_files": False}
        if library == "catboost"
        else {"n_jobs": 1}
    )
    model = getattr(pytest.importorskip(library), kind)(**params, **own)
    numbers = pd.factorize(IN_ORDER["query"])[0]
    queries = {"lightgbm": {"group": np.bincount(numbers)}, "xgboost": {"qid": numbers}}
    model.fit(IN_ORDER[FEATURES], IN_ORDER.grade, **queries.get(library, {"group_id": numbers}))
    getattr(model, "booster_", model).save_model(f"model.{suffix}")
    models = f"a: {{class: {name}, params: {params}}}, b: {{file: model.{suffix}}}"
    found = results_of(files, models, SPLIT, LEAN).models
    assert agrees(found["a"], model.predict(TEST[FEATURES]))
    assert agrees(found["b"], model.predict(TEST[FEATURES]))


@pytest.mark.heavy
@pytest.mark.parametrize("name", RANKERS)
def test_a_ranker_stops_early_on_whole_queries_with_their_weights(project, name):
    pytest.importorskip(name.partition(".")[0])
    save(TRAIN.assign(traffic=TRAIN["query"].str[2:].astype(int) % 3 + 1))
    params = RANKERS[name][0] | {"early_stopping_rounds": 2}
    dataset = f"{DATASET}, weights: traffic"
    found = results_of(project, f"m: {{class: {name}, params: {params}}}", dataset, LEAN)
    scores = {name: model.metrics["ndcg@10"].value for name, model in found.models.items()}
    assert scores["m"] > scores["baseline"] + 0.05


SPY = """
from sklearn.linear_model import Ridge

class Spy(Ridge):
    def fit(self, X, y):
        self.met_ = set(X[:, 0])
        assert len(X) == 8 * len(self.met_), "a query was cut"
        return super().fit(X, y)

    def predict(self, X):
        own = set(X[:, 0])
        assert own <= self.met_ or not own & self.met_, "a query is on both sides"
        assert len(X) == 8 * len(own), "a query was cut"
        return super().predict(X)
"""


@pytest.mark.parametrize(
    ("dataset", "rest"),
    [
        ("", "split: {validation_size: 0.2}"),
        ("", "split: {stable: true}\nlearning_curve: false"),
        ("", "split: false\nlearning_curve: false"),
        (", time: day", "learning_curve: false"),
    ],
)
def test_splits_folds_searches_and_curves_keep_queries_whole(project, dataset, rest):
    number = TRAIN["query"].str[2:].astype(int)
    save(TRAIN.assign(number=number * 1.5, day=number * 7 % 30))
    project.write("spy.py", SPY)
    model = "m: {class: spy.Spy, search: {grid: {alpha: [1, 2]}}}"
    dataset = f"{DATASET}, features: [number, score]{dataset}"
    found = results_of(project, model, dataset, f"cv: 3\nseeds: 1\n{rest}")
    assert sum(found.rows.values()) == 60
    assert found.models["m"].cv["ndcg@10"].valid == 3
    assert "library_warning" not in {finding.code for finding in found.findings}


def test_importance_shuffles_the_items_features(files):
    found = results_of(files, "m: Ridge", SPLIT, f"{LEAN}importance: true").models["m"]
    drops = found.importance[0].values
    assert drops["score"] > 0.1 > abs(drops["noise"])


@pytest.mark.parametrize("item", ["item: item, ", ""])
def test_a_constant_model_gains_nothing_from_the_order_of_rows_or_ids(project, item):
    frame = searches(200).sort_values("grade", ascending=False, ignore_index=True)
    frame["item"] = [f"d{number:05}" for number in range(len(frame), 0, -1)]
    save(frame.assign(same=1.0))
    dataset = f"path: data.csv, query: query, {item}target: grade, features: [noise]"
    models = "run: {predictions: {score: same}}, trained: DummyRegressor"
    found = results_of(project, models, dataset, f"{LEAN}split: {{test_size: 0.9}}")
    by_chance = table_values(frame, "noise")["ndcg@10"].mean()
    scores = {name: model.metrics["ndcg@10"].value for name, model in found.models.items()}
    for name in ("baseline", "trained", *([] if item else ["run"])):
        assert scores[name] == pytest.approx(by_chance, abs=0.05)
    tied = [finding.model for finding in found.findings if finding.code == "tied_scores"]
    # A stored run is scored as trec_eval would, and the report says what that is worth.
    assert (scores["run"] > 0.9, tied) == ((True, ["run"]) if item else (False, []))


def test_evaluate_takes_queries_and_scores_as_arrays():
    ridge = Ridge().fit(TRAIN[FEATURES], TRAIN.grade)
    models = {"stored": {"score": TEST.score}, "array": TEST.noise.to_numpy(), "fitted": ridge}
    report = reportgen.evaluate(
        models, TEST[FEATURES], TEST.grade, query=TEST["query"], item=TEST.item
    )
    found = report.results.datasets["data"].models
    assert agrees(found["stored"], TEST.score) and agrees(found["array"], TEST.noise)
    assert agrees(found["fitted"], ridge.predict(TEST[FEATURES]))


@pytest.mark.heavy
def test_an_unpruned_tree_overfits_and_a_forest_does_not(project):
    save(searches(150))
    models = "tree: DecisionTreeRegressor, forest: {class: RandomForestRegressor, params: {n_estimators: 20, min_samples_leaf: 5}}"
    found = results_of(project, models, rest=f"{LEAN}split: {{test_size: 0.6}}")
    assert [own.model for own in found.findings if own.code == "overfitting"] == ["tree"]


def test_evaluate_joins_a_run_that_is_a_table_of_its_own():
    judged = TEST[["query", "item", "grade"]]
    runs = [
        {"data": TEST[["query", "item", name]].sample(frac=1, random_state=0), "score": name}
        for name in ("noise", "score")
    ]
    old, new = (
        reportgen.evaluate(run, judged, "grade", query="query", item="item") for run in runs
    )
    assert agrees(new.results.datasets["data"].models["model"], TEST.score)
    assert reportgen.diff(old, new).changes.verdict.iloc[0] == "better"
