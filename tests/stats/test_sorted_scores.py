"""Scores are totalled a block of rows at a time, in little memory and with the same figures."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import reportgen
from reportgen.stats import blocks


def predictions(rows, rate=0.3):
    random = np.random.default_rng(0)
    y = (random.random(rows) < rate).astype(int)
    p = 1 / (1 + np.exp(-random.normal(2 * y + np.log(rate) - 1)))
    weights = random.integers(0, 3, rows) * random.random(rows)
    return pd.DataFrame({"y": y, "p": p, "tied": p.round(1), "weight": weights})


@pytest.mark.parametrize(("rate", "weights"), [(0.4, ""), (0.03, ", weights: weight")])
def test_many_small_blocks_give_the_figures_of_one(project, monkeypatch, rate, weights):
    table = predictions(3000, rate)
    table.to_parquet("data.parquet")
    spec = f"""
    datasets: {{d: {{path: data.parquet, target: y{weights}}}}}
    models: {{p: {{predictions: {{probability: p}}}}, tied: {{predictions: {{probability: tied}}}}}}
    discover: false
    """
    whole = project.build(spec, cache_dir=None)
    figures = (project.folder / "site/report/models/p.html").read_text()
    monkeypatch.setattr(blocks, "ROWS_AT_ONCE", 16)
    assert project.build(spec, cache_dir=None) == whole
    assert (project.folder / "site/report/models/p.html").read_text() == figures
    weight = table.weight if weights else None
    for model in ("p", "tied"):
        found = whole["datasets"]["d"]["models"][model]["metrics"]
        for name in ("roc_auc", "average_precision"):
            expected = getattr(metrics, f"{name}_score")(
                table.y, table[model], sample_weight=weight
            )
            assert found[name]["value"] == pytest.approx(expected, abs=1e-6)


@pytest.mark.heavy
@pytest.mark.skipif(pd.__version__.startswith("2."), reason="pandas 2 copies at each step")
def test_a_stored_prediction_takes_few_bytes():
    def evaluate(rows):
        table = predictions(rows, 0.01)  # Rare events take the most, for their calibration.
        tracemalloc.start()
        reportgen.evaluate({"probability": table.p}, y=table.y, jobs=1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    few = predictions(1000)
    reportgen.evaluate({"probability": few.p}, y=few.y, jobs=1)  # Imports are slow to trace.
    assert (evaluate(2_000_000) - evaluate(1_000_000)) / 1_000_000 < 60  # With its input.
