"""How often the search names a slice where there is none, and names a planted one first.

A trial has 10,000 rows and 12 columns. The planted slice holds 5% of the rows, and counts as named
if the first slice shares at least half of the rows that either has.
"""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit, softmax

from reportgen.analyses.discovery.changes import changes_in
from reportgen.analyses.discovery.compute import weak_slices
from reportgen.analyses.discovery.rows import SearchTable, search_rows
from reportgen.analyses.discovery.search import FALSE_ALARMS
from reportgen.evaluation.scored_rows import ScoredModel
from reportgen.models.predictions import Predictions
from simulations.harness import Bound, Case
from simulations.product import scorings_of

ROWS = 10_000
RARE = {"a slice is named": Bound(most=0.06)}
FOUND = {"it is named first": Bound(least=0.9), "a second slice is named": Bound()}


def features(random, rows=ROWS):
    """Draw the columns, the slice "plan is monthly and age over 65", and a signal."""
    table = pd.DataFrame(random.normal(size=(rows, 7)), columns=[f"x{n}" for n in range(7)])
    table["plan"] = random.choice(["monthly", "yearly", "free"], rows, p=[0.25, 0.45, 0.3])
    table["age"] = random.integers(18, 78, rows)
    table["region"] = random.choice(list("abcdef"), rows)
    table["calls"] = random.poisson(1.5, rows)
    table["income"] = np.where(random.random(rows) < 0.1, np.nan, random.lognormal(10, 1, rows))
    signal = table.x0 + 0.7 * table.x1 + 0.5 * table.x0 * table.x2 + np.sin(2 * table.x3) / 2
    signal += 0.5 * (table.region == "a")
    return table, ((table.plan == "monthly") & (table.age > 65)).to_numpy(), signal.to_numpy()


def prepared(table, task, y, models, keys):
    scorings = scorings_of(task, pd.DataFrame(keys, index=table.index), y, models)
    sample = scorings[0].sample
    rule = next((key for key in ("groups", "time") if key in keys), "rows")
    cells = SearchTable(list(table), [(replace(sample.dataset.table, frame=table), sample.rows)])
    return search_rows(sample.dataset, sample.rows, rule, cells), scorings


def in_report(table, task, y, outputs, **keys):
    rows, (scoring,) = prepared(table, task, y, [outputs], keys)
    return list(weak_slices(rows, scoring, FALSE_ALARMS))


def in_diff(table, task, y, old, new, **keys):
    """Search between two sides, each a list of the outputs of its trainings."""
    rows, scorings = prepared(table, task, y, [old[0], new[0]], keys)
    trainings = [[Predictions(**outputs) for outputs in side] for side in (old, new)]
    models = [ScoredModel(first, {}, others, []) for first, *others in trainings]
    return [found for _, found in changes_in(rows, scorings, models, FALSE_ALARMS)]


def outcomes(found, planted):
    first = found[0].inside if found else ~planted
    return {
        "a slice is named": bool(found),
        "it is named first": (first & planted).sum() >= (first | planted).sum() / 2,
        "a second slice is named": len(found) > 1,
    }


def answers(chance, with_probabilities):
    labels = {"predicted": (chance > 0.5).astype(np.int16)}
    return labels | ({"probability": chance} if with_probabilities else {})


def corrupted(chance, planted, how, random):
    """Flip answers, or put random ones in their place, until the slice has lost 15 points."""
    lead = np.abs(2 * chance[planted] - 1).mean()  # What a flipped answer loses.
    if how == "flipped":
        return np.where(planted & (random.random(len(chance)) < 0.15 / lead), 1 - chance, chance)
    is_hit = planted & (random.random(len(chance)) < 0.3 / lead)
    return np.where(is_hit, random.random(len(chance)), chance)


def clustering(kind, random, table):
    """Give a shock that rows share, and its dataset key. Some columns come to follow it too."""
    if kind == "groups":
        codes = np.sort(random.choice(150, ROWS, p=softmax(random.normal(size=150) / 2)))
        shocks = random.normal(size=(3, 150))
    else:
        codes = np.arange(ROWS) // 20
        shocks = lfilter([0.44], [1, -0.9], random.normal(size=(3, ROWS // 20)))
    table["x5"], table["x6"] = shocks[1:, codes]
    return shocks[0, codes], {kind: codes}


def classifier(world, with_probabilities, how, random):
    table, planted, signal = features(random)
    hidden, wide = random.normal(size=ROWS), (table.x4 > 0.5).to_numpy()
    chance, keys = expit(3 * signal), {}
    if world == "noisier labels":
        chance = np.where(planted | wide, 0.3 + 0.4 * chance, chance)
    elif world == "more balanced":
        chance = expit(1.5 * hidden + np.where(planted | wide, 0, -3))
    elif world == "noise on a chessboard":
        chance = 0.5 + np.sign(table.x0 * table.x1).to_numpy() * np.where(planted, 0.18, 0.45)
    elif world == "partly unseen features":
        chance = expit(2.5 * (signal + hidden))
    elif world == "unseen features":
        chance = expit(4 * hidden)
    elif world == "weights":
        keys = {"weights": random.lognormal(0, 1, ROWS)}
    y = random.random(ROWS) < chance
    if world in ("groups", "time"):
        shock, keys = clustering(world, random, table)
        y = random.logistic(3 * signal + shock) > 0
    if how:
        chance = corrupted(chance, planted, how, random)
    outputs = answers(chance, with_probabilities)
    return outcomes(in_report(table, "binary", y.astype(int), outputs, **keys), planted)


def regressor(world, how, random):
    table, planted, signal = features(random)
    mean, noise = 10 + 2 * signal, random.normal(size=ROWS)
    if world == "more spread":
        noise *= np.where(planted, 4, np.exp(table.x4.to_numpy() / 2))
    elif world == "larger and skewed":
        mean = np.exp(signal / 2 + 2 * planted)
        noise = mean * (random.lognormal(-0.32, 0.8, ROWS) - 1)
    elif world == "unseen features":
        mean = 10 + 3 * random.normal(size=ROWS)
    added = {None: 0, "noise": 2 * random.normal(size=ROWS), "bias": 1.5}[how]
    outputs = {"predicted": mean + planted * added}
    return outcomes(in_report(table, "regression", mean + noise, outputs), planted)


def two_versions(world, with_probabilities, how, random):
    """Compare two models that are equally far from the truth, or that only a slice parts."""
    table, planted, signal = features(random)
    y, keys = (random.logistic(3 * signal) > 0).astype(int), {}
    errors = random.normal(size=(2, ROWS))
    if world in ("groups", "time"):
        shock, keys = clustering(world, random, table)
        errors *= np.exp(np.outer([0.4, -0.4], shock))
    elif world == "weights":
        keys = {"weights": random.lognormal(0, 1, ROWS)}
    old, new = expit(3 * signal + errors)
    if world == "worse everywhere":
        y, is_wrong = random.integers(0, 2, ROWS), random.random((2, ROWS)) < [[0.1], [0.2]]
        old, new = 0.1 + 0.8 * (y ^ is_wrong)
    if how:
        new = corrupted(new, planted, how, random)
    sides = ([answers(chance, with_probabilities)] for chance in (old, new))
    return outcomes(in_diff(table, "binary", y, *sides, **keys), planted)


def two_regressors(random):
    table, planted, signal = features(random)
    old, new = signal + random.normal(size=(2, ROWS)) / 2
    sides = [{"predicted": old}], [{"predicted": new + planted * random.normal(size=ROWS) * 1.5}]
    return outcomes(in_diff(table, "regression", random.normal(signal), *sides), planted)


def reseeded(learner, random):
    """Train the same learner three times for each side."""
    from sklearn.base import clone

    table, planted, signal = features(random, 5000)
    x, y = table.iloc[:, :7].to_numpy(), (random.logistic(2 * signal) > 0).astype(int)
    trainings = []
    for seed in random.integers(0, 10**6, 6):
        fitted = clone(learner()).set_params(random_state=seed).fit(x[:1000], y[:1000])
        trainings.append(answers(fitted.predict_proba(x[1000:])[:, 1], True))
    tested = table[1000:].reset_index(drop=True)
    found = in_diff(tested, "binary", y[1000:], trainings[:3], trainings[3:])
    return outcomes(found, planted[1000:])


def sgd():
    from sklearn.linear_model import SGDClassifier

    return SGDClassifier("log_loss")


def network():
    from sklearn.neural_network import MLPClassifier

    return MLPClassifier([16], learning_rate_init=0.05, tol=0.01, n_iter_no_change=3)


def trees():
    from sklearn.ensemble import RandomForestClassifier

    return RandomForestClassifier(5, max_depth=5)


_HARD_WORLDS = ["noisier labels", "more balanced", "noise on a chessboard"]
_PLANTED = [
    ("plain", "flipped"),
    ("plain", "random"),
    ("partly unseen features", "flipped"),
    ("unseen features", "flipped"),
]


def _cases():
    for kind, scores in (("labels", False), ("probabilities", True)):
        for world in (*_HARD_WORLDS, "weights", "groups", "time"):
            trial = partial(classifier, world, scores, None)
            yield Case(f"report, best possible {kind}, {world}", trial, RARE)
        for world, how in _PLANTED:
            trial = partial(classifier, world, scores, how)
            yield Case(f"report, {how} {kind} in a slice, {world}", trial, FOUND)
        trial = partial(two_versions, "plain", scores, "flipped")
        yield Case(f"diff, flipped {kind} in a slice", trial, FOUND)
    for world in ("more spread", "larger and skewed"):
        yield Case(f"report, best possible values, {world}", partial(regressor, world, None), RARE)
    for world, how in (("plain", "noise"), ("plain", "bias"), ("unseen features", "noise")):
        yield Case(f"report, {how} in a slice, {world}", partial(regressor, world, how), FOUND)
    for world in ("plain", "worse everywhere", "weights", "groups", "time"):
        yield Case(
            f"diff, no slice differs, {world}", partial(two_versions, world, True, None), RARE
        )
    yield Case("diff, noise in a slice", two_regressors, FOUND)
    for learner in (sgd, network, trees):
        yield Case(
            f"diff, only the seed differs, {learner.__name__}", partial(reseeded, learner), RARE
        )


CASES = [replace(case, name=f"slices in a {case.name}", cost=5) for case in _cases()]
