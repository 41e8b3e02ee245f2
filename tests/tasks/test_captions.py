"""The numbers in captions are those of the rows, however coarse a drawing's bins are."""

import numpy as np
import pandas as pd
import pytest
from backtests import backtest, evaluated
from scipy.special import expit
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import RepeatedKFold

import reportgen
from reportgen.render.figure_names import named_figures
from reportgen.render.wording import count, percent
from reportgen.results.notation import number

FOLDS = {"n_splits": 3, "n_repeats": 2, "random_state": 0}
REPEATED = {
    "cv": {"class": "RepeatedKFold", "params": FOLDS},
    "split": False,
    "learning_curve": False,
    "jobs": 1,
}


def captions(report):
    return {name: figure.takeaway for name, figure in named_figures(report.report).items()}


def numbers_in(caption):
    words = (word.strip(".,;").replace(",", "").replace("−", "-") for word in caption.split())
    return [float(word) for word in words if word.lstrip("+-").replace(".", "").isdigit()]


def out_of_fold(estimator, X, y, method):
    """List each row once for each repeat, with what the fold that holds it out says of it."""
    splits = list(RepeatedKFold(**FOLDS).split(X))
    answers = [
        getattr(estimator.fit(X.iloc[train], y[train]), method)(X.iloc[held])
        for train, held in splits
    ]
    return y[np.concatenate([held for _, held in splits])], np.concatenate(answers)


def check_classifier(said, y, p, cut, weights):
    flagged = p >= cut
    (kept, alarms), (misses, hits) = metrics.confusion_matrix(y, flagged, sample_weight=weights)
    recall, alarm_rate = hits / (hits + misses), alarms / (alarms + kept)
    assert said["model/scores_by_class"].startswith(
        f"{percent(recall)} of the “1” rows reach {cut}, and {percent(alarm_rate)} of the others."
    )
    for part, rest in ((misses, hits), (alarms, kept)):
        size = f"{count(part)} of {count(part + rest)} "
        if weights is not None and np.ptp(weights):
            size = f"{percent(part / (part + rest))} of the "
        assert size in said["model/confusion"]
    assert number(metrics.roc_auc_score(y, p, sample_weight=weights)) in said["model/roc"]
    area = metrics.average_precision_score(y, p, sample_weight=weights)
    chance = np.average(y, weights=weights)
    assert numbers_in(said["model/precision_recall"]) == pytest.approx([area, chance], abs=5e-4)
    best, f1 = numbers_in(said["model/thresholds"])
    assert f1 == pytest.approx(metrics.f1_score(y, p >= best, sample_weight=weights), rel=5e-3)

    order = np.argsort(-p)
    taken, found = (np.cumsum(part[order]) / part.sum() for part in (weights, weights * y))
    assert percent(np.interp(0.2, taken, found)) in said["model/gain"]
    assert f"{number(np.interp(0.1, taken, found) / 0.1)} times" in said["model/lift"]


@pytest.mark.parametrize("is_weighted", [False, True], ids=["plain", "weighted"])
def test_captions_of_a_rare_class(is_weighted):
    random = np.random.default_rng(0)
    p = expit(random.normal(-5.5, 1.2, 6000))
    y = (random.random(6000) < p) * 1
    weights = random.integers(1, 9, 6000) if is_weighted else np.ones(6000)
    keys = {
        "costs": {"false_positive": 1, "false_negative": 80},
        "weights": "w" if is_weighted else None,
    }
    table = pd.DataFrame({"p": p, "y": y, "w": weights})
    model = {"probability": "p", "threshold": 0.012}
    said = captions(reportgen.evaluate(model, table, "y", jobs=1, **keys))
    check_classifier(said, y, p, 0.012, weights)
    cheapest, lowest, own_cut, own = numbers_in(said["model/cost"].replace("’s", ""))
    for cut, cost in ((cheapest, lowest), (own_cut, own)):
        costs = np.where(y, 80 * (p < cut), p >= cut)
        assert cost == pytest.approx(np.average(costs, weights=weights), rel=5e-3)


def test_captions_of_a_classifier_under_repeated_folds():
    random = np.random.default_rng(1)
    y = (np.arange(200) % 4 == 0) * 1
    X = pd.DataFrame({"x": random.normal(1.5 * y)})
    said = captions(reportgen.evaluate({"estimator": LogisticRegression()}, X, y, **REPEATED))
    truth, p = out_of_fold(LogisticRegression(), X, y, "predict_proba")
    check_classifier(said, truth, p[:, 1], 0.5, np.ones(len(truth)))
    assert "scored on 33.3% of its rows" in said["fold_rows"]


def test_captions_of_a_skewed_target_under_repeated_folds():
    random = np.random.default_rng(2)
    X = pd.DataFrame({"x": random.lognormal(3, 1.5, 150)})
    y = X.x.to_numpy() * random.lognormal(0, 0.3, 150)
    said = captions(reportgen.evaluate({"estimator": LinearRegression()}, X, y, **REPEATED))
    actual, predicted = out_of_fold(LinearRegression(), X, y, "predict")
    means = predicted[np.argsort(actual)].reshape(3, -1).mean(axis=1)
    sizes = abs(actual - predicted)[np.argsort(predicted)].reshape(3, -1).mean(axis=1)
    assert numbers_in(said["model/predictions"]) == pytest.approx(means[::2], rel=5e-3)
    assert numbers_in(said["model/residuals"]) == pytest.approx(sizes[::2], rel=5e-3)
    low, high = numbers_in(said["model/spread_of_residuals"])
    assert 0.9 <= np.mean((low <= actual - predicted) & (actual - predicted <= high)) < 0.93


def assert_tight_bound(bound, values, share):
    assert np.mean(values <= bound) >= share > np.mean(values <= bound * 0.98)


def test_the_caption_of_skewed_scores():
    values = np.random.default_rng(3).lognormal(0, 2.5, 400)
    items = pd.DataFrame({"item": range(400)})
    report = reportgen.evaluate({"scores": {"gain": values}}, items, id="item", jobs=1)
    (half,) = numbers_in(captions(report)["model/spread_of_gain"])
    assert_tight_bound(half, values, 0.5)


def test_captions_of_very_unequal_series_whose_times_are_pooled():
    table, _ = backtest(series=12, cutoffs=[29], horizon=301)
    size = 2.0 ** table.unique_id.str[1:].astype(int) * np.where(table.ds == 330, 500, 1)
    table = table.assign(y=table.y * size, m=table.m * size)
    said = captions(evaluated(table, metrics=["mae"]))
    errors = (table.y - table.m).abs().groupby(table.unique_id).mean()
    half, most = numbers_in(said["m/error_by_series"])
    assert_tight_bound(half, errors, 0.5)
    assert_tight_bound(most, errors, 0.9)
    totals = table.groupby("ds")[["m", "y"]].sum().mean()
    assert numbers_in(said["m/forecast_against_actual"]) == pytest.approx(totals.tolist(), rel=5e-3)


def test_captions_of_a_target_far_from_zero():
    y = 1e6 + np.random.default_rng(0).normal(0, 40, 600)
    said = captions(reportgen.evaluate({"predicted": y + 1}, None, y, task="regression", jobs=1))
    thirds = np.sort(y + 1).reshape(3, -1).mean(axis=1)[::2]
    assert numbers_in(said["model/predictions"]) == pytest.approx(thirds.tolist(), abs=5)
