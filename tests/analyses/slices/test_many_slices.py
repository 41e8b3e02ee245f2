"""Many slices are measured in jobs of their own, and many values are binned."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score

import reportgen
from reportgen.analyses.slices.grouping import slice_rows


def test_many_slices_have_scikit_learns_figures_and_the_same_intervals_in_any_workers():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"shop": random.integers(0, 22, 900), "sex": random.choice(2, 900)})
    table, y = table.map("kind {}".format), random.integers(0, 2, 900)
    answers = np.where(random.random(900) < 0.8, y, 1 - y)
    keys = {"slices": ["shop"], "sensitive": ["sex"], "metrics": ["recall"], "discover": False}
    alone, shared = (
        reportgen.evaluate({"predicted": answers}, table, y, jobs=jobs, **keys) for jobs in (1, 2)
    )
    assert alone.results == shared.results and len(alone.gaps)
    shops = alone.slices.query("model == 'model' and slice == 'shop'")
    expected = [
        recall_score(y[table.shop == shop], answers[table.shop == shop])
        for shop in shops.slice_value
    ]
    assert len(shops) == 22 and shops.value.tolist() == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("values", "is_binned"), [(12, False), (13, True)])
def test_a_rare_value_that_a_sample_misses_still_counts_towards_binning(values, is_binned):
    cells = pd.DataFrame({"x": np.arange(13_000) // 7 % 12})
    cells.loc[1, "x"] = values - 1
    names = slice_rows(cells, np.arange(len(cells)), {}).members
    assert any("under" in name for name in names) == is_binned
