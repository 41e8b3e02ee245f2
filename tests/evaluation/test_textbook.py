"""Well-known cases, each from a spec, against scikit-learn and the published figures."""

import numpy as np
import pytest
from render.reading import assert_every_figure_is_read
from scipy import stats
from sklearn import datasets, metrics
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    KFold,
    RepeatedStratifiedKFold,
    cross_val_score,
    train_test_split,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from support import ROOT, model, no_deprecation, only, save, stored, value

import reportgen

PRICES = {"y": [1, 3, 5, 10, 24, 55, 77], "p": [1, 2, 5, 10, 30, 50, 100]}


def test_seven_prices(project):
    results = stored(project, PRICES, "{predicted: p}", rest="metrics: [mse, mae, r2]")
    assert (value(results, "mse"), value(results, "mae")) == (84.4286, 5)
    assert value(results, "r2", "baseline") == 0
    assert value(results, "mse", "baseline") == pytest.approx(
        np.mean((np.array(PRICES["y"]) - 25) ** 2)
    )


@pytest.mark.parametrize(
    ("params", "constant"), [("strategy: median", 10), ("strategy: constant, constant: 3", 3)]
)
def test_other_constants_as_the_baseline(project, params, constant):
    baseline = f"baseline: {{class: DummyRegressor, params: {{{params}}}}}"
    results = stored(project, PRICES, "{predicted: p}", rest=baseline)
    expected = np.abs(np.array(PRICES["y"]) - constant).mean()
    assert value(results, "mae", "baseline") == pytest.approx(expected, rel=1e-5)


def test_nines(project):
    results = project.build("""
        datasets: {d: {builtin: digits, positive: 9}}
        models: {m: {class: LogisticRegression, params: {solver: liblinear}}}
        cv: false
    """)
    assert (value(results, "accuracy", "baseline"), value(results, "recall", "baseline")) == (
        0.9,
        0,
    )
    assert model(results)["confusion"] == [[395, 10], [5, 40]]


def test_circles(project):
    results = project.build("""
        datasets:
          d: {generate: {function: make_circles, params: {noise: 0.25, factor: 0.5, random_state: 1}}}
        models:
          m: &boosting {class: GradientBoostingClassifier, threshold: {decision: 0}}
          low: {<<: *boosting, threshold: {decision: -4}}
          high: {<<: *boosting, threshold: {decision: 4}}
        split: {stratify: false}
        cv: false
        decision_boundary: true
    """)
    assert [value(results, "recall", name) for name in ("m", "low", "high")] == [
        0.8125,
        0.9375,
        0.375,
    ]
    boundary = reportgen.load("site/report").report.arrays["d"].models["low"].boundary
    assert np.array_equal(boundary.predicted, np.array(boundary.scores) >= -4)


def test_rare_blob(project):
    results = project.build("""
        datasets:
          d:
            generate:
              function: make_blobs
              params: {n_samples: [4000, 500], cluster_std: [7.0, 2], random_state: 22}
        models:
          svm: {class: SVC, params: {gamma: 0.05}}
          forest: {class: RandomForestClassifier, params: {max_features: 2}}
        split: {stratify: false}
        cv: false
    """)
    found = [
        value(results, metric, name)
        for metric in ("f1", "average_precision")
        for name in ("svm", "forest")
    ]
    assert found == pytest.approx([0.656, 0.610, 0.666, 0.660], abs=0.005)
    x, y = datasets.make_blobs(n_samples=(4000, 500), cluster_std=[7.0, 2], random_state=22)
    x_train, x_test, y_train, y_test = train_test_split(x, y, random_state=0)
    forest = RandomForestClassifier(max_features=2, random_state=0).fit(x_train, y_train)
    assert (
        model(results, "forest")["confusion"]
        == metrics.confusion_matrix(y_test, forest.predict(x_test)).tolist()
    )


def test_roc(project):
    results = project.build("""
        datasets:
          d:
            generate:
              function: make_classification
              params: {n_samples: 10000, n_features: 10, n_informative: 3, random_state: 3}
        models: {m: {class: LogisticRegression, threshold: 0.52}}
        split: {test_size: 0.1, stratify: false, seed: 1}
        cv: false
        metrics: [roc_auc, recall, fpr]
    """)
    assert value(results, "roc_auc") == pytest.approx(0.9073, abs=1e-4)
    assert [value(results, "recall"), value(results, "fpr")] == pytest.approx(
        [0.81, 0.15], abs=0.006
    )


def test_ten_folds(project):
    results = project.build("""
        datasets: {d: {builtin: digits}}
        models: {m: {class: LogisticRegression, preprocess: [StandardScaler]}}
        split: false
        cv: {class: KFold, params: {n_splits: 10, shuffle: true, random_state: 1}}
        learning_curve: false
    """)
    folds = model(results)["cv"]["accuracy"]
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    expected = cross_val_score(
        pipeline, *datasets.load_digits(return_X_y=True), cv=KFold(10, shuffle=True, random_state=1)
    )
    assert folds["folds"] == pytest.approx(expected, abs=1e-6)
    assert folds["mean"] == pytest.approx(0.9699, abs=1e-3)
    assert only(results)["scored_on"] == "pooled"


@pytest.mark.parametrize(("rows", "splits", "repeats"), [(100, 10, 10), (150, 4, 3)])
def test_corrected_t_test(project, rows, splits, repeats):
    results = project.build(f"""
        datasets:
          d: {{generate: {{function: make_moons, params: {{n_samples: {rows}, noise: 0.352, random_state: 1}}}}}}
        models: {{rbf: SVC, linear: {{class: SVC, params: {{kernel: linear}}}}}}
        split: false
        cv: {{class: RepeatedStratifiedKFold, params: {{n_splits: {splits}, n_repeats: {repeats}}}}}
        learning_curve: false
        metrics: [roc_auc]
    """)
    x, y = datasets.make_moons(rows, noise=0.352, random_state=1)
    folds = RepeatedStratifiedKFold(n_splits=splits, n_repeats=repeats, random_state=0)
    rbf, linear = (
        cross_val_score(SVC(kernel=item), x, y, cv=folds, scoring="roc_auc")
        for item in ("rbf", "linear")
    )
    gaps = rbf - linear
    t = gaps.mean() / np.sqrt(gaps.var(ddof=1) * (1 / len(gaps) + 1 / (splits - 1)))
    standing = model(results, "linear")["standing"]
    assert (only(results)["leader"], standing["statistic"]) == ("rbf", pytest.approx(-t, rel=1e-4))
    assert standing["p_value"] == pytest.approx(2 * stats.t.sf(t, len(gaps) - 1), rel=1e-4)
    if rows == 100:
        assert (rbf.mean(), standing["score"]) == pytest.approx((0.940, 0.930), abs=1e-3)
        assert (t, standing["p_value"] / 2) == pytest.approx((0.750, 0.227), abs=1e-3)
        assert standing["tied"]


@pytest.mark.parametrize("strategy", ["most_frequent", "prior", "stratified", "uniform"])
def test_every_dummy_strategy_as_the_baseline(project, strategy):
    from sklearn.dummy import DummyClassifier

    results = project.build(f"""
        datasets: {{d: {{builtin: wine}}}}
        models: {{m: GaussianNB}}
        baseline: {{class: DummyClassifier, params: {{strategy: {strategy}}}}}
        cv: false
    """)
    x, y = datasets.load_wine(return_X_y=True)
    x_train, x_test, y_train, y_test = train_test_split(x, y, stratify=y, random_state=0)
    dummy = DummyClassifier(strategy=strategy, random_state=0).fit(x_train, y_train)
    assert value(results, "accuracy", "baseline") == pytest.approx(
        dummy.score(x_test, y_test), abs=1e-6
    )


def test_clustering_with_a_sweep_and_a_clusterer_without_predict(project):
    from sklearn.cluster import AgglomerativeClustering, KMeans

    x, _ = datasets.make_blobs(90, centers=3, random_state=4)
    save({"u": x[:, 0], "v": x[:, 1] * 50})
    results = project.build("""
        datasets: {d: {path: data.csv}}
        models:
          m: {class: AgglomerativeClustering, params: {n_clusters: 3}, preprocess: [StandardScaler]}
          k: {class: KMeans, preprocess: [StandardScaler], validation_curve: {n_clusters: [2, 3, 4]}}
    """)
    x = StandardScaler().fit_transform(x)
    clusters = AgglomerativeClustering(3).fit_predict(x)
    assert value(results, "silhouette") == pytest.approx(
        metrics.silhouette_score(x, clusters), rel=1e-5
    )
    sweep = [
        metrics.silhouette_score(x, KMeans(k, random_state=0).fit_predict(x)) for k in (2, 3, 4)
    ]
    assert model(results, "k")["validation_curves"]["n_clusters"]["validation"] == pytest.approx(
        sweep, rel=1e-5
    )


@pytest.mark.parametrize("spec", sorted(ROOT.glob("specs/*.yml")), ids=lambda path: path.stem)
@no_deprecation()
def test_the_example_specs_build_and_pass_their_gates(project, spec):
    report = reportgen.build(spec)
    assert report.passed
    assert all(dataset.leader for dataset in report.results.datasets.values())
    assert report.results.title in (report.folder / "index.html").read_text(encoding="utf-8")
    assert_every_figure_is_read(report.folder)
    if spec.stem == "cancer":
        assert (report.folder / "index.html").stat().st_size < 400_000
        assert report.per_class.query(
            "model == 'logistic' and metric == 'recall'"
        ).value.tolist() == [0.981132, 0.988889]
        assert report.findings.empty


def test_the_cancer_specs_logistic_model_takes_a_value_for_c(project):
    quick = {"cv": False, "learning_curve": False, "seeds": 1, "models.svm.validation_curve": {}}
    changes = quick | {"models.logistic.params.C": 0.001}
    report = reportgen.build(ROOT / "specs/cancer.yml", overrides=changes, jobs=1)
    (dataset,) = report.results.datasets.values()
    assert dataset.models["logistic"].pipeline[-1].params["C"] == "0.001"
