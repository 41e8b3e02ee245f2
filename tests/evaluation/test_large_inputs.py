"""What spares memory or time on large inputs changes no figure and no pairing."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import reportgen
from reportgen.evaluation.summarising import dataset_summary
from reportgen.results.arrays import Resampled
from reportgen.stats.gap_differences import gap_difference

SPEC = """
datasets: {d: {path: %s.csv, target: y}}
models: {m: {predictions: {predicted: said}}}
discover: false
"""


def table(seed):
    random = np.random.default_rng(seed)
    features = pd.DataFrame(random.normal(size=(40, 8)).round(3), columns=list("abcdefgh"))
    return features.assign(y=np.repeat([0, 1], 20), said=random.integers(2, size=40))


def test_an_own_metric_gets_the_target_column_in_a_type_that_does_not_overflow(project):
    table(0).to_csv("data.csv", index=False)
    project.write("own.py", "def worth(truth, said, y): return (y * 100 * 100).mean()")
    metric = "{name: worth, function: 'own:worth', columns: [y], greater_is_better: true}"
    results = project.build(SPEC % "data" + f"metrics: [{metric}]")
    assert results["datasets"]["d"]["models"]["m"]["metrics"]["worth"]["value"] == 5_000


@pytest.mark.parametrize(("seed", "is_paired"), [(0, True), (1, False)])
def test_rows_are_told_apart_whatever_the_order_of_the_columns(
    project, monkeypatch, seed, is_paired
):
    monkeypatch.setattr(dataset_summary, "_MOST_HASHED_COLUMNS", 3)
    table(0).to_csv("old.csv", index=False)
    table(seed).iloc[:, ::-1].to_csv("new.csv", index=False)
    sides = [project.write(f"{name}.yml", SPEC % name) for name in ("old", "new")]
    changes = reportgen.diff(*sides, jobs=1).diff.changes
    assert {change.paired for change in changes} == {is_paired}


def test_a_gap_stays_paired_though_one_group_has_fewer_resamples():
    noise = np.random.default_rng(0).normal(0, 0.02, size=(4, 1_000))

    def figure(value, deviations):
        return Resampled(value=value, draws=(value + deviations).astype("<f4").tobytes(), units=500)

    old = {"a": figure(0.8, noise[0]), "b": figure(0.7, noise[1])}
    new = {"a": figure(0.8, noise[0] + noise[2] / 10), "b": figure(0.67, noise[1] + noise[3] / 10)}
    in_full = gap_difference(new, old, True, False)
    for side in (old, new):
        side["b"] = replace(side["b"], draws=side["b"].draws[: 4 * 200])
    fewer = gap_difference(new, old, True, False)
    assert fewer.interval[0] > 0
    assert fewer.uncertainty.error == pytest.approx(in_full.uncertainty.error, rel=0.2)
