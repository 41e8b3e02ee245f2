"""How often a diff calls a change that is not there, and how often it finds one that is."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import reportgen
from reportgen.diffs.compare import compare
from simulations.harness import Bound, Case
from simulations.product import report_of

RARE = Bound(most=0.06)
LEAN = "baseline: false\nlearning_curve: false\n"
LEARNERS = {
    "SGD": "class: SGDClassifier, params: {random_state: SEED}",
    "MLP": "class: MLPClassifier, params: {random_state: SEED, hidden_layer_sizes: [16], max_iter: 15, learning_rate_init: 0.02}",
    "boosting": "class: GradientBoostingClassifier, params: {random_state: SEED, n_estimators: 25, subsample: 0.5, learning_rate: 0.3, max_features: 3}",
    "forest": "class: RandomForestClassifier, params: {random_state: SEED, n_estimators: 20}",
    "logistic": "class: LogisticRegression",
    "neighbours": "class: KNeighborsClassifier, params: {n_neighbors: 15}",
}


def diff_of(old, new):
    return compare(old, new, old_name="old", new_name="new")


def stored_diff(columns, old, new, key, dataset="", rest=""):
    """Compare two columns of stored predictions."""
    model = f"m: {{predictions: {{{key}: p}}}}"
    return diff_of(
        *(
            report_of(columns | {"p": p}, model, dataset, f"baseline: false\n{rest}")
            for p in (old, new)
        )
    )


def is_called(changes):
    return any(change.verdict in ("better", "worse") for change in changes)


def calls(found):
    return {
        "a metric is called": is_called(found.changes),
        "a class or slice is called": is_called(found.class_changes + found.slice_changes),
        "the gate fails": not found.passed,
    }


def features(random, rows, count=8):
    """Draw features, and a target that is partly linear in them and partly not."""
    x = random.normal(size=(rows, count))
    logit = x @ np.linspace(1.2, 0.2, count) + x[:, 0] * x[:, 1] - 1
    return {f"x{index}": column for index, column in enumerate(x.T)} | {
        "y": random.binomial(1, expit(logit))
    }


def retrained(learner, reorders, random):
    columns, reports = features(random, 5000), []
    names, seeds = list(columns)[:-1], random.integers(0, 10**6, 2)
    for order, seed in zip((names, names[::-1] if reorders else names), seeds, strict=True):
        model = LEARNERS[learner].replace("SEED", str(seeds[0] if reorders else seed))
        rest = f"{LEAN}cv: false\nsplit: {{test_size: 3500}}\ngates: [{{metric: roc_auc, not_worse: true}}]"
        reports.append(
            report_of(columns, f"m: {{{model}}}", f"features: [{', '.join(order)}]", rest)
        )
    return calls(diff_of(*reports))


def lost_feature(random):
    """Train a model with randomness again, with another seed and without a minor feature."""
    columns, reports = features(random, 14000), []
    for dataset in ("", "drop: [x4]"):
        params = (
            f"random_state: {random.integers(10**6)}, max_iter: 40, max_depth: 4, max_features: 0.5"
        )
        model = f"m: {{class: HistGradientBoostingClassifier, params: {{{params}}}}}"
        reports.append(report_of(columns, model, dataset, f"{LEAN}cv: false\ngates: [{AUC_GATE}]"))
    found = diff_of(*reports)
    return calls(found) | {"AUC's mean drop": found.changes[0].drop}


def equal_scores(random, rows, count=2, separations=None):
    """Draw a target, and the probabilities of models whose errors are half alike."""
    y, shared = random.binomial(1, 0.4, rows), random.normal(size=rows)
    errors = (shared + random.normal(size=(count, rows))) * 0.5**0.5
    return y, expit(errors + np.c_[separations or [1.5] * count] * (y - 0.5))


def tuned_thresholds(random):
    y, scores = equal_scores(random, 6000)
    model = "m: {predictions: {probability: p}, threshold: {maximize: f1}}"
    rest = "baseline: false\nsplit: {test_size: 0.5}\ngates: [{metric: recall, not_worse: true}]"
    return calls(diff_of(*(report_of({"y": y, "p": p}, model, "", rest) for p in scores)))


def six_metrics(gates, random):
    y, scores = equal_scores(random, 2000)
    return calls(stored_diff({"y": y}, *scores, "probability", rest=f"gates: [{gates}]"))


def partly_shared_rows(random):
    """Score two equal models on test sets that share three rows in four, known by their ids."""
    y, scores = equal_scores(random, 2500)
    keys = {"id": "id", "gates": [{"metric": "roc_auc", "not_worse": True}], "jobs": 1}
    old, new = (
        reportgen.evaluate(
            {"probability": p[rows]}, pd.DataFrame({"id": rows}), y[rows], baseline=False, **keys
        )
        for p, rows in zip(scores, (np.arange(2000), np.arange(500, 2500)), strict=True)
    )
    return calls(reportgen.diff(old, new).diff)


def twenty_slices(random):
    y, scores = equal_scores(random, 4000)
    columns = {"y": y, "shop": [f"s{index}" for index in random.integers(0, 20, 4000)]}
    rest = (
        "metrics: [accuracy, f1, recall]\ngates: [{metric: accuracy, slice: each, not_worse: true}]"
    )
    return calls(stored_diff(columns, *scores, "probability", "slices: shop", rest))


def ten_classes(drop, gates, random):
    """Each model is right on 85% of the rows, and the two share their luck on half of them."""
    y, shared = random.integers(0, 10, 4000), random.random(4000)
    answers = []
    for lost in (0, drop):
        luck = np.where(random.random(4000) < 0.5**0.5, shared, random.random(4000))
        is_right = luck < 0.85 - lost * (y == 0)
        answers.append(np.where(is_right, y, (y + random.integers(1, 10, 4000)) % 10))
    found = stored_diff({"y": y}, *answers, "predicted", "task: multiclass", f"gates: [{gates}]")
    own = [change for change in found.class_changes if change.class_name == "0"]
    return calls(found) | {
        "the class is called worse": any(change.verdict == "worse" for change in own)
    }


def ten_models(random):
    y, scores = equal_scores(random, 1000, count=10)
    columns = {"y": y} | {f"p{index}": p for index, p in enumerate(scores)}
    models = ", ".join(f"m{index}: {{predictions: {{score: p{index}}}}}" for index in range(10))
    found = report_of(columns, models, rest="baseline: false\nmetrics: [roc_auc]").results.datasets[
        "d"
    ]
    return {
        "a model is behind": any(
            model.standing.rank > 1 and not model.standing.tied for model in found.models.values()
        )
    }


def delong_z(y, old, new):
    """Compute DeLong's statistic from each row's placement among the other class."""
    sides = []
    for own in (y == 1, y == 0):
        placed = [
            (stats.rankdata(p)[own] - stats.rankdata(p[own])) / (~own).sum() for p in (old, new)
        ]
        sides.append(placed[1] - placed[0])
    return sides[0].mean() / np.sqrt(sum(gaps.var(ddof=1) / len(gaps) for gaps in sides))


def gate_power(metric, random):
    y, (old, new) = equal_scores(random, 2000, separations=[1.5, 1.37])
    found = stored_diff(
        {"y": y}, old, new, "probability", rest=f"gates: [{{metric: {metric}, not_worse: true}}]"
    )
    was, now = (old >= 0.5) == y, (new >= 0.5) == y
    broken, fixed = (was & ~now).sum(), (now & ~was).sum()
    # McNemar's test without the continuity correction, which is its most powerful form.
    z = delong_z(y, old, new) if metric == "roc_auc" else (fixed - broken) / np.sqrt(fixed + broken)
    return {"the gate fails": not found.passed, "the classical test rejects": z < -1.96}


def with_shortfall(outcomes):
    rates = outcomes.mean()
    return {**rates, "power lost": rates["the classical test rejects"] - rates["the gate fails"]}


def small_data(learner, weaker, gates, random):
    """Each version sees its own noisy copies of three causes; the new one's may be `weaker`."""
    causes = random.normal(size=(569, 3))
    columns = {"y": random.binomial(1, expit(causes.sum(axis=1) * 1.3 - 0.6))}
    reports = []
    for side, noise in (("a", 0.55), ("b", 0.55 + weaker)):
        seen = causes + noise * random.normal(size=causes.shape)
        own = {f"{side}{index}": column for index, column in enumerate(seen.T)}
        model = LEARNERS[learner].replace("SEED", str(random.integers(10**6)))
        reports.append(report_of(columns | own, f"m: {{{model}}}", rest=f"{LEAN}gates: [{gates}]"))
    found = diff_of(*reports)
    area = found.changes[0]
    return calls(found) | {
        "AUC is called worse": area.verdict == "worse",
        "AUC's mean drop": area.drop,
    }


def agreeing_on_positives(random):
    y = np.arange(143) < 53
    answers = [
        np.where(y, np.arange(143) >= 2, random.random(143) < 0.1).astype(int) for _ in range(2)
    ]
    found = stored_diff(
        {"y": y.astype(int)},
        *answers,
        "predicted",
        rest="gates: [{metric: recall, not_worse: true}]",
    )
    return {"a drop is excluded": "could be up to" not in found.gates[0].message}


def quantities(random, sigma, outlier=None):
    y = random.normal(size=1000)
    old, new = y + random.choice([-0.5, 0.5], (2, 1000)) * random.lognormal(0, sigma, (2, 1000))
    if outlier:
        new[random.integers(1000)] = outlier
    rest = "gates: [{metric: rmse, not_worse: true}]"
    return calls(stored_diff({"y": y}, old, new, "predicted", "task: regression", rest))


def rare(*names):
    return dict.fromkeys(
        names or ["a metric is called", "a class or slice is called", "the gate fails"], RARE
    )


AUC_GATE, CLASS_GATE = (
    "{metric: roc_auc, not_worse: true}",
    "{metric: recall, class: each, not_worse: true}",
)
CASES = [
    *(
        Case(f"another seed, {name}", partial(retrained, name, False), rare(), cost=8)
        for name in list(LEARNERS)[:4]
    ),
    *(
        Case(f"features reordered, {name}", partial(retrained, name, True), rare(), cost=8)
        for name in ("MLP", "boosting")
    ),
    Case("thresholds tuned for F1", tuned_thresholds, rare(), cost=4),
    Case("six metrics", partial(six_metrics, ""), rare("a metric is called"), cost=2),
    Case("six metrics, one gated", partial(six_metrics, AUC_GATE), rare(), cost=2),
    Case("partly shared test rows", partly_shared_rows, rare(), cost=4),
    Case("a gate over 20 slices", twenty_slices, rare(), cost=4),
    Case("a gate over 10 classes", partial(ten_classes, 0, CLASS_GATE), rare(), cost=2),
    Case("ten equal models", ten_models, rare("a model is behind"), cost=4),
    Case(
        "equal errors with heavy tails",
        partial(quantities, sigma=1.5),
        rare("a metric is called", "the gate fails"),
        cost=2,
    ),
    *(
        Case(
            f"143 test rows, equal, {name}", partial(small_data, name, 0, AUC_GATE), rare(), cost=8
        )
        for name in ("logistic", "neighbours", "forest", "boosting", "MLP")
    ),
    Case(
        "another seed, and AUC lower by 0.01",
        lost_feature,
        {"the gate fails": Bound(least=0.75), "AUC's mean drop": Bound()},
        cost=8,
    ),
    Case(
        "143 test rows, AUC lower by 0.055",
        partial(small_data, "logistic", 0.4, AUC_GATE),
        {"AUC is called worse": Bound(least=0.6), "AUC's mean drop": Bound()},
        cost=4,
    ),
    Case(
        "143 test rows, AUC lower by 0.055, no gate",
        partial(small_data, "logistic", 0.4, ""),
        {"AUC is called worse": Bound(least=0.6)},
        cost=4,
    ),
    *(
        Case(
            f"one gate beside {test}'s test",
            partial(gate_power, metric),
            {
                "the gate fails": Bound(),
                "the classical test rejects": Bound(),
                "power lost": Bound(most=0.03),
            },
            with_shortfall,
            cost=2,
        )
        for test, metric in (("DeLong", "roc_auc"), ("McNemar", "accuracy"))
    ),
    Case(
        "one class of ten loses 10 points",
        partial(ten_classes, 0.1, CLASS_GATE),
        {"the gate fails": Bound(least=0.75)},
        cost=4,
    ),
    Case(
        "one class of ten loses 10 points, no gate",
        partial(ten_classes, 0.1, ""),
        {"the class is called worse": Bound(least=0.75)},
        cost=4,
    ),
    Case(
        "two models agree on 53 positives",
        agreeing_on_positives,
        {"a drop is excluded": Bound(most=0)},
        cost=20,
    ),
    Case(
        "one prediction in 1,000 is a million",
        partial(quantities, sigma=0.3, outlier=1e6),
        {"the gate fails": Bound(least=1)},
        cost=20,
    ),
]
