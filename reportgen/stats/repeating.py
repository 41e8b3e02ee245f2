"""Resamples the plain, slower way: by calling a function again on the repeated rows."""

import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from math import isclose, nan

import numpy as np
import pandas as pd

from reportgen.errors import ReportgenError
from reportgen.models.predictions import Array
from reportgen.results.remarks import Remark
from reportgen.stats.metric import Undefined
from reportgen.stats.sample import Sample

FEWEST_CALLS, MOST_CALLS = 30, 200
_ROW_BUDGET = 2_000_000

Copies = Callable[[int], Array]
"""Gives a column with new names, which are different for each copy of its rows."""


def by_repeating(
    sample: Sample,
    function: Callable[..., float],
    columns: Sequence[Array],
    identifiers: Collection[int] = (),
    name: str = "that was asked for",
    summed: Callable[[float], Array | None] = lambda value: None,
) -> Array:
    """Call a function on some columns, for the rows and for each resample of them.

    `identifiers` are the positions of the columns that name rows or groups. In those, each copy
    of a unit gets names of its own, so that a function that groups by them keeps copies apart.
    `summed` is given the value. If it returns that and the resamples, no more calls are made.
    """
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            values = [function(*(column.copy() for column in columns))]
        except (ValueError, ArithmeticError) as error:
            remark = Remark.of_error(error)
            remark.tell(f"The metric {name} is undefined", sample.dataset.scratch)
            raise Undefined(f"its function raised {remark.public}") from None
        if sample.resampling is None:
            return np.array(values, float)
        if (resampled := summed(values[0])) is not None:
            return np.append(values, resampled[1:])
        renamed = {position: _renaming(columns[position]) for position in identifiers}
        renamed = {
            position: copies
            for position, copies in renamed.items()
            if _gives(
                values[0], function, [*columns[:position], copies(0), *columns[position + 1 :]]
            )
        }
        for resample in _resamples(sample, columns, renamed):
            try:
                values.append(function(*resample) if len(resample[0]) else nan)
            except (ValueError, ArithmeticError):
                values.append(nan)
    return np.array(values, float)


def _renaming(names: Array) -> Copies:
    codes, distinct = pd.factorize(names, sort=True, use_na_sentinel=False)

    def of_copy(copy: int) -> Array:
        if names.dtype.kind == "O":
            return np.asarray(np.array([f"{name}#{copy}" for name in distinct], object)[codes])
        return np.asarray(codes + (copy + 1) * len(distinct))

    return cache(of_copy)


def _gives(value: float, function: Callable[..., float], columns: Sequence[Array]) -> bool:
    """Say whether new names leave the value alone, as they do not if the function looks them up."""
    try:
        return isclose(function(*(column.copy() for column in columns)), value, rel_tol=1e-9)
    except (ValueError, ArithmeticError, ReportgenError):
        return False


def _resamples(
    sample: Sample, columns: Sequence[Array], renamed: dict[int, Copies]
) -> Iterator[list[Array]]:
    """Yield the columns of each resample, then of each half."""
    resampling = sample.resampling
    assert resampling is not None
    # With each unit's rows side by side, a resample is a few block copies.
    order = np.argsort(resampling.units, kind="stable")
    present, starts = np.unique(resampling.units[order], return_index=True)

    def column(position: int, copy: int) -> Array:
        return renamed[position](copy) if position in renamed else columns[position]

    @cache
    def blocks(position: int, copy: int) -> list[Array]:
        return np.split(column(position, copy)[order], starts[1:])

    def joined(position: int, taken: list[tuple[int, int]]) -> Array:
        if position in renamed:
            parts = [blocks(position, copy)[unit] for unit, copy in taken]
        else:
            by_unit = blocks(position, 0)
            parts = [by_unit[unit] for unit, _ in taken]
        return np.concatenate([columns[position][:0], *parts])

    # Many rows get fewer resamples, which the interval's t allows for.
    calls = np.clip(_ROW_BUDGET // len(sample), FEWEST_CALLS, MOST_CALLS)
    for drawn in resampling.draws[1 : calls + 1, present].astype(np.intp):
        units = np.repeat(np.arange(len(present)), drawn)
        copies = np.arange(len(units)) - (np.cumsum(drawn) - drawn)[units]
        taken = list(zip(units.tolist(), copies.tolist(), strict=True))
        yield [joined(position, taken) for position in range(len(columns))]
    if halves := resampling.halves:
        for is_taken in halves.is_taken:
            rows = np.flatnonzero(is_taken[halves.periods])
            yield [
                np.concatenate([column(position, copy)[rows] for copy in (0, 1)])
                for position in range(len(columns))
            ]
