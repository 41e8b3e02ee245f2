"""Counts a regressor's predictions and residuals on grids, and sums them up for the captions."""

from collections.abc import Callable
from math import ceil, floor, log10

import numpy as np

from reportgen.analyses.base import Analysis, Output
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.models.predictions import Array
from reportgen.results.arrays import Histogram
from reportgen.results.types import FEWEST_NAMED_ROWS
from reportgen.stats.blocks import bin_totals, blocks, mapped
from reportgen.stats.rounding import counts, floats, round_steps
from reportgen.tasks.regression.results import Density, ResidualArrays, ResidualSummary

_GRID_CELLS = 50
_CROWDED = 0.15
"""Values are skewed if the middle 80% of them take less than this share of their range."""
_ROWS_FOR_SHAPE = 20_000


class ResidualAnalysis(Analysis):
    """Makes the data of the prediction and residual figures."""

    def analyse_model(self, model: EvaluatedModel) -> Output:
        """Count the rows by actual value, predicted value and residual."""
        sample, predicted = model.scoring.sample, model.scoring.predicted
        actual, weights = sample.truth, sample.weights
        has_thirds = len(sample) >= 3 * FEWEST_NAMED_ROWS
        if has_thirds:  # These copy the rows, so they come before the residuals take their room.
            by_actual = _in_outer_thirds(lambda block: predicted[block], actual, weights)
            sizes = _in_outer_thirds(
                lambda block: np.abs(actual[block] - predicted[block]), predicted, weights
            )
        residuals = actual - predicted
        # Residuals gather at 0, where too long a log scale would tear them apart.
        knee, residual_knee = _knee(actual, 0.25), _knee(residuals, 0.8)
        shared, by_predicted = _Cells(knee, actual, predicted), _Cells(knee, predicted)
        by_residual = _Cells(residual_knee, residuals)
        tally = bin_totals(by_residual.of(residuals), len(by_residual.edges) - 1, weights)
        yield ResidualArrays(
            predicted_by_actual=_density(actual, predicted, shared, shared),
            residual_by_predicted=_density(predicted, residuals, by_predicted, by_residual),
            residuals=Histogram(edges=by_residual.edges, counts={"residual": counts(tally)}),
            value_knee=knee,
            residual_knee=residual_knee,
            residual_summary=ResidualSummary(
                predicted=by_actual, size=sizes, middle=_middle_nine_tenths(residuals, weights)
            )
            if has_thirds
            else None,
        )


def _knee(values: Array, linear_share: float) -> float | None:
    """Choose where a scale turns logarithmic, if a linear one would crowd most rows together."""
    some = values[:: max(1, len(values) // _ROWS_FOR_SHAPE)]
    if not (sizes := np.abs(some[some != 0])).size:
        return None
    knee = 10.0 ** floor(log10(np.quantile(sizes, linear_share)))
    marks = np.array([values.min(), *np.quantile(some, [0.1, 0.9]), values.max()])

    def crowded_share(places: Array) -> float:
        return float((places[2] - places[1]) / ((places[3] - places[0]) or 1))

    plain, bent = crowded_share(marks), crowded_share(np.arcsinh(marks / knee))
    return knee if plain < _CROWDED and bent > 2 * plain else None


class _Cells:
    """Cuts the range of some values into cells that look equal on their scale."""

    def __init__(self, knee: float | None, *series: Array) -> None:
        self._knee = knee
        ends = self._on_scale(np.array([[values.min(), values.max()] for values in series]))
        self._steps = round_steps(ends.min(), ends.max(), _GRID_CELLS)
        self.edges = self._steps.tolist() if knee is None else floats(knee * np.sinh(self._steps))

    def of(self, values: Array) -> Array:
        """Number each value's cell."""
        return mapped(self._of_block, values, np.int16)

    def _of_block(self, values: Array) -> Array:
        steps = self._steps
        places = (self._on_scale(values) - steps[0]) * ((len(steps) - 1) / (steps[-1] - steps[0]))
        return np.asarray(places + 1e-9, np.int32).clip(0, len(steps) - 2)

    def _on_scale(self, values: Array) -> Array:
        return values if self._knee is None else np.arcsinh(values / self._knee)


def _density(x: Array, y: Array, across: _Cells, up: _Cells) -> Density:
    rows = bin_totals(across.of(x) * len(up.edges) + up.of(y), len(across.edges) * len(up.edges))
    cells = [(*divmod(int(cell), len(up.edges)), int(rows[cell])) for cell in np.flatnonzero(rows)]
    return Density(x_edges=across.edges, y_edges=up.edges, cells=cells)


def _quantiles(values: Array, shares: list[float], weights: Array | None) -> list[float]:
    """Give quantiles of some values, which may be left in another order."""
    found = np.quantile(
        values, shares, overwrite_input=True, method="inverted_cdf", weights=weights
    )
    return list(found.tolist())


def _in_outer_thirds(
    values_of: Callable[[slice], Array], by: Array, weights: Array | None
) -> tuple[float, float]:
    """Average values over the third of rows where `by` is lowest, and where it is highest."""
    low, high = _quantiles(by.copy(), [1 / 3, 2 / 3], weights)
    third = (len(by) if weights is None else weights.sum()) / 3
    sizes, totals = np.zeros((2, 4))
    for block in blocks(len(by)):
        own = by[block]
        parts = np.array([own < low, own == low, own > high, own == high], float)
        if weights is not None:
            parts *= weights[block]
        sizes += parts.sum(axis=1)
        totals += parts @ values_of(block)
    # The rows at a cut share what is left of the third.
    means = (totals[::2] + totals[1::2] * (third - sizes[::2]) / sizes[1::2]) / third
    # Four digits, or more where those would hide the difference, as for a pressure in pascals.
    apart = float(np.ptp(means) / (np.abs(means).max() or 1))
    digits = 4 if apart < 1e-9 else max(4, 2 - floor(log10(apart)))
    return float(f"{means[0]:.{digits}g}"), float(f"{means[1]:.{digits}g}")


def _middle_nine_tenths(residuals: Array, weights: Array | None) -> tuple[float, float]:
    """Bound nine in ten residuals, rounded outwards so that neither end is one row's own."""
    low, high = _quantiles(residuals, [0.05, 0.95], weights)
    power = floor(log10(max(abs(low), abs(high)) or 1)) - 1
    step = 10.0**power
    return float(f"{floor(low / step)}e{power}"), float(f"{ceil(high / step)}e{power}")
