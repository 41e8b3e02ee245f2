"""Every built-in metric equals scikit-learn's, on the rows themselves and on a resample."""

from functools import partial
from inspect import signature

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from scorings import scoring_of
from sklearn import metrics as sk

from reportgen.evaluation.preparing.metric_choice import built_in
from reportgen.models.predictions import Predictions
from reportgen.tasks.clustering.metrics import Clusters

pytestmark = pytest.mark.filterwarnings("ignore")
cases = given(st.integers(0, 10**6), st.booleans())


def check(scoring, references):
    """`references` take the rows to use, and their weights."""
    sample, metrics = scoring.sample, built_in(scoring.sample.dataset)
    drawn = np.repeat(sample.rows, sample.resampling.draws[1].astype(int))
    for name, reference in references.items():
        for ours, rows in zip(
            metrics[name].evaluate(scoring)[:2], (sample.rows, drawn), strict=False
        ):
            weights = None if sample.weights is None else sample.weights[rows]
            assert ours == pytest.approx(reference(rows, weights), rel=1e-7, abs=1e-9), name


def of(function, truth, answers, **options):
    return lambda rows, weights: function(
        truth[rows], answers[rows], sample_weight=weights, **options
    )


def calibration_error(happened, stated, sample_weight):
    weights = np.ones(len(stated)) if sample_weight is None else sample_weight
    bins = pd.cut(stated, np.linspace(0, 1, 11), include_lowest=True, labels=False)
    return pd.Series((happened - stated) * weights).groupby(bins).sum().abs().sum() / weights.sum()


def classification_case(seed, classes, weighted):
    random = np.random.default_rng(seed)
    truth = random.permutation(np.arange(random.integers(80, 200)) % classes)
    logits = (random.normal(size=(len(truth), classes)) + np.eye(classes)[truth]).round(1)
    weights = random.uniform(0.1, 3, len(truth)) if weighted else None
    return truth, logits.argmax(axis=1), softmax(logits, axis=1), weights


def label_references(truth, predicted):
    plain = {
        "accuracy": sk.accuracy_score,
        "balanced_accuracy": sk.balanced_accuracy_score,
        "mcc": sk.matthews_corrcoef,
        "kappa": sk.cohen_kappa_score,
    }
    averaged = {
        f"{name}_{average}": partial(getattr(sk, f"{name}_score"), average=average)
        for name in ("precision", "recall", "f1")
        for average in ("macro", "micro", "weighted")
    }
    return {name: of(function, truth, predicted) for name, function in (plain | averaged).items()}


@pytest.mark.parametrize("positive", [0, 1])
@cases
def test_binary(positive, seed, weighted):
    truth, predicted, probabilities, weights = classification_case(seed, 2, weighted)
    own, is_positive, other = probabilities[:, positive].round(3), truth == positive, 1 - positive
    scoring = scoring_of("binary", truth, Predictions(predicted, own), weights, str(positive))
    specificity = of(sk.recall_score, truth, predicted, pos_label=other)
    references = {
        "precision": of(sk.precision_score, truth, predicted, pos_label=positive),
        "recall": of(sk.recall_score, truth, predicted, pos_label=positive),
        "f1": of(sk.f1_score, truth, predicted, pos_label=positive),
        "specificity": specificity,
        "fpr": lambda rows, weights: 1 - specificity(rows, weights),
        "npv": of(sk.precision_score, truth, predicted, pos_label=other),
        "roc_auc": of(sk.roc_auc_score, is_positive, own),
        "average_precision": of(sk.average_precision_score, is_positive, own),
        "log_loss": of(sk.log_loss, is_positive, own),
        "brier": of(sk.brier_score_loss, is_positive, own),
        "selection_rate": lambda rows, w: np.average(predicted[rows] == positive, weights=w),
        "ece": of(calibration_error, is_positive, own),
    }
    check(scoring, references | {"mcc": of(sk.matthews_corrcoef, truth, predicted)})


@cases
def test_multiclass(seed, weighted):
    truth, predicted, probabilities, weights = classification_case(seed, 3 + seed % 3, weighted)
    scoring = scoring_of("multiclass", truth, Predictions(predicted, probabilities), weights)
    indicator = np.eye(probabilities.shape[1])[truth]
    references = {
        f"{name}_{average}": of(
            getattr(sk, f"{name}_score"), indicator, probabilities, average=average
        )
        for name in ("roc_auc", "average_precision")
        for average in ("macro", "weighted")
    }
    references["ece"] = of(calibration_error, truth == predicted, probabilities.max(axis=1))
    references["log_loss"] = of(sk.log_loss, truth, probabilities)
    if "labels" in signature(sk.brier_score_loss).parameters:  # Many classes, from 1.7 on.
        references["brier"] = of(sk.brier_score_loss, truth, probabilities)
    check(scoring, references | label_references(truth, predicted))
    micro = sk.roc_auc_score(indicator, probabilities, average="micro", sample_weight=weights)
    assert built_in(scoring.sample.dataset)["roc_auc_micro"].value(scoring) == pytest.approx(micro)


@cases
def test_regression(seed, weighted):
    random = np.random.default_rng(seed)
    truth = random.uniform(1, 50, random.integers(10, 100)) * 10.0 ** random.integers(-2, 6)
    predicted = truth * random.lognormal(0, 0.3, len(truth))
    weights = random.uniform(0.1, 3, len(truth)) if weighted else None
    functions = {
        "mse": sk.mean_squared_error,
        "rmse": sk.root_mean_squared_error,
        "mae": sk.mean_absolute_error,
        "msle": sk.mean_squared_log_error,
        "rmsle": sk.root_mean_squared_log_error,
        "mape": sk.mean_absolute_percentage_error,
        "median_ae": sk.median_absolute_error,
        "r2": sk.r2_score,
        "explained_variance": sk.explained_variance_score,
    }
    references = {name: of(function, truth, predicted) for name, function in functions.items()}
    references["max_error"] = lambda rows, _: sk.max_error(truth[rows], predicted[rows])
    errors, sizes = predicted - truth, (truth + predicted) / 2
    references |= {
        "bias": lambda rows, w: np.average(errors[rows], weights=w),
        "smape": lambda rows, w: np.average(abs(errors / sizes)[rows], weights=w),
        "wape": lambda rows, w: references["mae"](rows, w) / np.average(truth[rows], weights=w),
    }
    scoring = scoring_of("regression", truth, Predictions(predicted), weights)
    check(scoring, references)


@pytest.mark.parametrize("rows", [1, 2, 9, 30, 1_500])
def test_the_median_of_every_resample(rows):
    errors = np.random.default_rng(rows).exponential(size=rows).round(2)
    scoring = scoring_of("regression", np.zeros(rows), Predictions(errors), None)
    metric, resampling = built_in(scoring.sample.dataset)["median_ae"], scoring.sample.resampling
    for part in (np.arange(rows), np.arange(rows)[::7]):
        drawn = resampling.draws[:200, resampling.units[part]].astype(int)
        expected = [np.median(np.repeat(errors[part], times)) for times in drawn]
        found = metric.evaluate(scoring.subset(part))[:200]
        assert found == pytest.approx(expected, nan_ok=True)


@given(st.integers(0, 10**6))
def test_clustering(seed):
    truth, clusters, space, _ = classification_case(seed, 3, False)
    scoring = scoring_of("clustering", truth, Clusters(clusters, space=space), None)
    check(
        scoring,
        {
            "calinski_harabasz": lambda rows, _: sk.calinski_harabasz_score(
                space[rows], clusters[rows]
            ),
            "davies_bouldin": lambda rows, _: sk.davies_bouldin_score(space[rows], clusters[rows]),
            "adjusted_rand": lambda rows, _: sk.adjusted_rand_score(truth[rows], clusters[rows]),
            "nmi": lambda rows, _: sk.normalized_mutual_info_score(truth[rows], clusters[rows]),
        },
    )
    silhouette = built_in(scoring.sample.dataset)["silhouette"].value(scoring)
    assert silhouette == pytest.approx(sk.silhouette_score(space, clusters))


@pytest.mark.parametrize("prevalence", [0.002, 0.3])
def test_binned_resamples_of_a_large_set_follow_the_exact_ones(prevalence):
    random = np.random.default_rng(0)
    truth = (random.random(30_000) < prevalence).astype(int)
    scores = random.normal(2.5 * truth)
    scoring = scoring_of("binary", truth, Predictions(decision=scores), None)
    resampling = scoring.sample.resampling
    for name in ("roc_auc", "average_precision"):
        ours = built_in(scoring.sample.dataset)[name].evaluate(scoring)
        function = getattr(sk, f"{name}_score")
        exact = [
            function(truth, scores, sample_weight=item[resampling.units])
            for item in resampling.draws[:20]
        ]
        assert ours[0] == pytest.approx(exact[0], rel=1e-12)
        assert np.abs(ours[:20] - exact).max() < 0.25 * ours.std()
