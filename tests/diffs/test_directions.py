"""A metric that is best at an ideal, or best nowhere, is never called better or worse wrongly."""

import numpy as np
import pandas as pd
import pytest

import reportgen

RANDOM = np.random.default_rng(0)
TRUTH = RANDOM.normal(50, 10, 800)
NOISE = RANDOM.normal(0, 2, 800)
NOISE -= NOISE.mean()


def biased(offsets, X=None, metrics=("bias",), **keys):
    models = {name: {"predicted": TRUTH + NOISE + offset} for name, offset in offsets.items()}
    return reportgen.evaluate(models, X, TRUTH, metrics=list(metrics), baseline=False, **keys)


@pytest.mark.parametrize(
    ("before", "after", "verdict", "passes"),
    [
        (-3, -1, "better", True),
        (3, 1, "better", True),
        (-3, 1, "better", True),
        (-1, -3, "worse", False),
        (1, -3, "worse", False),
        (-2, 2.02, "changed", True),
    ],
)
def test_a_bias_is_judged_by_its_distance_from_zero(before, after, verdict, passes):
    gates = [{"metric": "bias", "not_worse": True}, {"metric": "bias", "max_drop": 0.5}]
    diff = reportgen.diff(biased({"m": before}), biased({"m": after}, gates=gates))
    (change,) = diff.changes.itertuples()
    assert (change.before, change.after) == pytest.approx((before, after), abs=1e-5)
    assert change.delta == pytest.approx(after - before, abs=1e-5)
    assert change.verdict == verdict
    assert diff.gates.passed.tolist() == [passes, passes]


def test_the_leader_is_the_model_nearest_the_ideal():
    report = biased({"low": -4, "high": 4, "near": -1, "mirror": 1.01})
    data = report.results.datasets["data"]
    assert data.leader == "near"
    tied = {name: model.standing.tied for name, model in data.models.items()}
    assert tied == {"low": False, "high": False, "near": False, "mirror": True}


@pytest.mark.parametrize("offset", [-3, 3])
def test_the_weak_slice_is_the_one_farthest_from_the_ideal(offset):
    X = pd.DataFrame({"shop": np.resize(list("abcd"), 800)})
    report = biased({"m": offset * (X.shop == "c").to_numpy()}, X, slices=["shop"])
    (message,) = report.findings.query("code == 'weak_slice'").message
    assert "“c”" in message


def test_an_unbiased_model_raises_no_finding_for_being_no_less_biased_than_the_mean():
    X = pd.DataFrame({"x": TRUTH + NOISE})
    report = reportgen.evaluate(
        "LinearRegression", X, TRUTH, metrics=["bias"], learning_curve=False
    )
    assert not {"no_better_than_baseline", "unstable_folds"} & set(report.findings.code)


def flagged(threshold, **keys):
    scores = np.linspace(0, 1, 600)
    truth = np.random.default_rng(1).random(600) < scores
    frame = pd.DataFrame({"y": truth.astype(int), "p": scores})
    return {
        "datasets": {"data": {"data": frame, "target": "y"}},
        "models": {"m": {"predictions": {"probability": "p"}, "threshold": threshold}},
        "metrics": ["selection_rate", "roc_auc"],
        **keys,
    }


def test_a_selection_rate_only_changes_and_ranks_nothing(project):
    diff = reportgen.diff(flagged(0.5), flagged(0.8), name="rates")
    changes = diff.changes.query("model == 'm'").set_index("metric")
    assert changes.index[0] == "roc_auc"
    assert changes.verdict["selection_rate"] == "changed"
    assert changes.after["selection_rate"] == pytest.approx(0.2)
    with pytest.raises(reportgen.ReportgenError, match="neither better nor worse"):
        gates = [{"metric": "selection_rate", "not_worse": True}]
        reportgen.build(flagged(0.5, gates=gates), name="rates")


def test_a_gate_quotes_its_limits_as_the_spec_gives_them():
    y = np.arange(50.0)
    gate = {"metric": "mae", "min": 0.00005, "max": 2_500_000, "max_drop": 0.00002}
    old, new = (
        reportgen.evaluate({"m": y + error}, y=y, task="regression", gates=[gate], jobs=1)
        for error in (1, 2)
    )
    said = reportgen.diff(old, new).markdown()
    assert "worsens by at most 0.00002" in said
    assert [gate.test for gate in new.results.gates] == ["at least 0.00005", "at most 2,500,000"]
