"""A function that is a sum over rows is resampled without a call for each resample."""

from functools import partial
from inspect import signature

import numpy as np
import pytest
from scipy.special import softmax
from scorings import scoring_of
from sklearn import metrics as sk

import reportgen
from reportgen.evaluation.preparing.metric_choice import find_metric
from reportgen.models.predictions import Predictions
from reportgen.spec.schema import MetricSpec
from reportgen.stats import functions
from reportgen.stats.functions import calling

pytestmark = pytest.mark.filterwarnings("ignore")
NOT_SUMS = (
    "roc_auc",
    "average_precision",
    "adjusted_mutual",
    "d2_absolute",
    "neg_median",
    "neg_max",
)
WITH_PARAMS = [
    ("accuracy_score", {"normalize": False}),
    ("zero_one_loss", {}),
    ("hamming_loss", {}),
    ("balanced_accuracy_score", {"adjusted": True}),
    ("cohen_kappa_score", {"weights": "linear"}),
    ("cohen_kappa_score", {"weights": "quadratic"}),
    ("matthews_corrcoef", {}),
    ("fbeta_score", {"beta": 2, "average": "weighted"}),
    ("fbeta_score", {"beta": 0.5, "average": "micro"}),
    ("precision_score", {"average": "macro", "zero_division": 1}),
    ("precision_score", {"average": "macro", "zero_division": np.nan}),
    ("v_measure_score", {"beta": 2}),
    ("normalized_mutual_info_score", {"average_method": "geometric"}),
    ("adjusted_rand_score", {}),
]
OF_SCORES = [
    ("log_loss", {"normalize": False}),
    ("hinge_loss", {}),
    ("top_k_accuracy_score", {"k": 1, "normalize": False}),
]
OF_QUANTITIES = [
    ("mean_pinball_loss", {"alpha": 0.9}),
    ("mean_absolute_percentage_error", {}),
    ("root_mean_squared_log_error", {}),
    ("r2_score", {}),
    *(("mean_tweedie_deviance", {"power": power}) for power in (-1, 0, 1.5, 3)),
    *(("d2_tweedie_score", {"power": power}) for power in (0, 1, 1.5, 2)),
]


@pytest.fixture
def calls(monkeypatch):
    """The number of rows in each call of someone else's function."""
    seen, call = [], functions._number_from

    def counted(function, name, y_true, *rest):
        seen.append(len(y_true))
        return call(function, name, y_true, *rest)

    monkeypatch.setattr(functions, "_number_from", counted)
    return seen


def case(task, weighted, rows=120):
    random = np.random.default_rng(0)
    weights = random.uniform(0.1, 3, rows) if weighted else None
    if task == "regression":
        truth = random.gamma(3, size=rows)
        return scoring_of(task, truth, Predictions(truth * random.lognormal(size=rows)), weights)
    classes = 2 if task == "binary" else 4
    truth = random.permutation(np.arange(rows) % classes)
    shares = softmax(random.normal(size=(rows, classes)) + np.eye(classes)[truth], axis=1)
    if task == "binary":
        return scoring_of(task, truth, Predictions(shares.argmax(1), shares[:, 1]), weights, "1")
    return scoring_of(task, truth, Predictions(shares[:, :3].argmax(1), shares), weights)


def check(values, function, scoring, answers):
    """Compare the value, the first resample and the last with the function's own."""
    sample = scoring.sample
    assert len(values) == 1001
    for draw in (0, 1, 1000):
        times = sample.resampling.draws[draw].astype(int)[sample.resampling.units]
        rows = np.repeat(sample.rows, times)
        weights = {} if sample.weights is None else {"sample_weight": sample.weights[rows]}
        expected = function(sample.truth[rows], answers[rows], **weights)
        assert values[draw] == pytest.approx(expected, rel=1e-8, abs=1e-12), function


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("task", ["binary", "multiclass", "regression"])
def test_every_scorer_that_is_a_sum_is_called_at_most_once(task, weighted, calls):
    scoring, checked = case(task, weighted), 0
    for name in sk.get_scorer_names():
        scorer = sk.get_scorer(name)
        function, keywords = scorer._score_func, dict(scorer._kwargs)
        accepted = signature(function).parameters
        is_for_two = "likelihood" in name or (
            name == "neg_brier_score" and "labels" not in accepted
        )
        if (
            name.startswith(NOT_SUMS)
            or name.endswith("_samples")
            or (is_for_two and task != "binary")
            or (weighted and "sample_weight" not in accepted)
            or (task == "regression") != function.__module__.endswith("._regression")
        ):
            continue
        if task == "multiclass" and keywords.get("average") == "binary":
            keywords["average"] = "macro"
        calls.clear()
        values = find_metric(MetricSpec(metric=name), scoring.sample.dataset).evaluate(scoring)
        assert len(calls) <= 1, name
        answers = scoring.predicted if scorer._response_method == "predict" else scoring.probability
        check(values, partial(function, **keywords), scoring, answers)
        checked += 1
    assert checked >= 10


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("task", "listed", "output"),
    [
        *((task, WITH_PARAMS, "predicted") for task in ("binary", "multiclass")),
        *((task, OF_SCORES, "probability") for task in ("binary", "multiclass")),
        ("regression", OF_QUANTITIES, "predicted"),
    ],
)
def test_so_is_a_function_of_scikit_learns_with_params(task, listed, output, weighted, calls):
    scoring = case(task, weighted)
    answers = getattr(scoring, output)
    for name, params in listed:
        function = getattr(sk, name)
        if weighted and "sample_weight" not in signature(function).parameters:
            continue
        calls.clear()
        values = calling(function, params, lambda own: (own.sample.truth, answers), [], name)(
            scoring
        )
        assert len(calls) == 1, name
        check(values, partial(function, **params), scoring, answers)


@pytest.mark.heavy
def test_so_it_is_for_sets_of_labels(calls):
    random = np.random.default_rng(0)
    truth, given = random.random((2, 80, 4)) < [0.5, 0.3, 0.2, 0.1]
    listed = {
        average: partial(sk.fbeta_score, beta=2, average=average, zero_division=1)
        for average in ("micro", "macro", "weighted", "samples")
    }
    metrics = [
        {"name": name, "function": function, "greater_is_better": True}
        for name, function in listed.items()
    ]
    report = reportgen.evaluate(given * 1, None, truth * 1, metrics=metrics, jobs=1)
    found = report.metrics.query("model == 'model'").set_index("metric")
    for name, function in listed.items():
        assert found.low[name] < function(truth, given) < found.high[name]
        assert found.value[name] == pytest.approx(function(truth, given), rel=1e-5)
    assert len(calls) < 30


@pytest.mark.heavy
def test_a_keyword_that_no_formula_follows_is_left_to_the_function(calls):
    scoring, params = case("multiclass", False, rows=20_000), {"labels": [1], "average": "macro"}
    values = calling(sk.f1_score, params, lambda own: (own.sample.truth, own.predicted), [], "f")(
        scoring
    )
    assert values[0] == sk.f1_score(scoring.sample.truth, scoring.predicted, **params)
    assert len(calls) == len(values) > 30


def own(function, scoring):
    return calling(function, {}, lambda rows: (rows.sample.truth, rows.predicted), [], "f")(scoring)


@pytest.mark.parametrize(
    ("function", "weighted"),
    [
        (lambda y, guess: np.abs(y - guess).mean(), False),
        (lambda y, guess: np.sum(y > guess), False),
        (lambda y, guess, sample_weight: np.average(y - guess, weights=sample_weight), True),
        (lambda y, guess, sample_weight: np.mean((y - guess) * sample_weight), True),
    ],
)
def test_an_own_mean_or_total_of_many_rows_sees_each_row_twice(function, weighted, calls):
    scoring = case("regression", weighted, rows=100_000)
    check(own(function, scoring), function, scoring, scoring.predicted)
    assert sum(calls) < 2.1 * 100_000


@pytest.mark.parametrize(
    "function",
    [
        lambda y, guess: np.sqrt(np.mean((y - guess) ** 2)),
        lambda y, guess: guess.sum() / y.sum(),
        # It is 0 in most cells, as a mean would be.
        lambda y, guess: float(np.any(guess > 300)),
        lambda y, guess: len(np.unique(y[guess > 200])),
    ],
)
def test_any_other_function_is_called_for_each_resample(function, calls):
    scoring = case("regression", False, rows=100_000)
    values, sample = own(function, scoring), scoring.sample
    assert len(values) == 31
    rows = np.repeat(sample.rows, sample.resampling.draws[1].astype(int)[sample.resampling.units])
    assert values[1] == pytest.approx(function(sample.truth[rows], scoring.predicted[rows]))


def test_a_mean_of_tiny_values_is_not_taken_for_a_total():
    scoring = case("regression", False, rows=100_000)
    usual = own(lambda y, guess: np.mean((y - guess) ** 2), scoring)
    tiny = own(lambda y, guess: np.mean((y - guess) ** 2) * 1e-24, scoring)
    assert tiny * 1e24 == pytest.approx(usual)
