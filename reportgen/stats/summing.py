"""Resamples someone else's function without calling it again, where it is a sum over rows."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from inspect import signature
from math import isclose
from typing import Any

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.models.predictions import Array
from reportgen.stats.metric import Scoring, Undefined
from reportgen.stats.sample import Sample

Formulas = Mapping[str, Callable[..., Array]]
"""By the name of a function in `sklearn.metrics`: the same from a Scoring, with its resamples.

A formula takes those of the function's keywords that it can follow.
"""
_FEWEST_ROWS_IN_A_CELL = 200
"""With fewer, a call for each cell costs more than a call for each resample."""


def agrees(ours: float, theirs: float, size: float = 1.0) -> bool:
    """Tell whether two figures, summed from terms of some size, differ only by rounding."""
    return isclose(ours, theirs, rel_tol=1e-9, abs_tol=1e-14 * size)


def by_formula(
    function: Callable[..., Any], arguments: Mapping[str, Any], scoring: Scoring
) -> Array | None:
    """Resample a function of scikit-learn's by the task's formula for it, if there is one."""
    if isinstance(function, partial) and not function.args:
        return by_formula(function.func, {**function.keywords, **arguments}, scoring)
    if not str(getattr(function, "__module__", "")).startswith("sklearn.metrics."):
        return None
    formula = scoring.sample.dataset.task.scorer_formulas().get(getattr(function, "__name__", ""))
    if formula is None or arguments.keys() - signature(formula).parameters.keys():
        return None
    try:
        return formula(scoring, **arguments)
    except Undefined:
        return None


def by_cells(
    sample: Sample, function: Callable[..., float], columns: Sequence[Array], value: float
) -> Array | None:
    """Resample a function that turns out to be a total or a mean of rows, from its value by cell.

    `value` is what it gives for all rows, which the cells' values must add up to.
    """
    assert sample.resampling is not None
    cells, count = sample.resampling.cells, sample.resampling.multiples.shape[1]
    if len(sample) < _FEWEST_ROWS_IN_A_CELL * count:
        return None
    rows = np.bincount(cells, minlength=count)
    by_cell = np.split(np.argsort(cells, kind="stable"), np.cumsum(rows)[:-1])

    def on(*taken: int) -> float:
        picked = np.concatenate([by_cell[cell] for cell in taken])
        return function(*(column[picked] for column in columns)) if len(picked) else 0.0

    def combined(values: Array, times: Array, sizes: Array | None) -> Array:
        """Total the cells' values or, with their sizes, average them."""
        if sizes is None:
            return np.asarray(times @ values)
        return np.asarray(times @ (values * sizes) / (times @ sizes))

    def is_same(ours: float, theirs: float) -> bool:
        return agrees(ours, theirs, np.abs(values).max())

    def suiting(ways: list[Array | None], once: int, twice: int) -> list[Array | None]:
        """Keep the ways to combine cells that give what the function does for two of them."""
        times, together = np.bincount([once, twice, twice], minlength=count), on(once, twice, twice)
        return [way for way in ways if is_same(float(combined(values, times, way)), together)]

    values, (first, second) = np.zeros(count), np.argsort(-rows, kind="stable")[[0, 1 % count]]
    try:
        # Two cells rule out most other functions at little cost.
        values[[first, second]] = on(first), on(second)
        if not (ways := suiting([None, rows, sample.weight_by_unit], first, second)):
            return None
        values = np.array([on(cell) for cell in range(count)])
        # A function that is 0 in most cells shows what it is only in the others.
        ways = suiting(ways, first, int(np.abs(values).argmax()))
    except (ValueError, ArithmeticError, ReportgenError):
        return None
    found = (combined(values, sample.resampling.multiples, way) for way in ways)
    return next((resampled for resampled in found if is_same(resampled[0], value)), None)
