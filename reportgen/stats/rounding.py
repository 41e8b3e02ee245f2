"""Rounds arrays and scalars as a report stores them."""

from decimal import ROUND_CEILING, Context
from math import isfinite
from typing import Any

import numpy as np

from reportgen.results.store import rounded
from reportgen.results.types import Count


def optional(value: float) -> float | None:
    """Round a value, or return None if it is not finite."""
    return rounded(value) if isfinite(value) else None


def floats(values: Any) -> list[float]:
    """Round each of some values."""
    return [rounded(value) for value in np.asarray(values, float).tolist()]


def count(value: float) -> Count:
    """Round a weight, and keep a number of rows whole, so that 7 is not written 7.0."""
    return int(value) if float(value).is_integer() and value < 2**53 else rounded(value)


def counts(values: Any) -> list[Count]:
    """Round each of some weights or numbers of rows."""
    return [count(value) for value in np.asarray(values).tolist()]


def quantile_bounds(values: Any) -> tuple[float, float]:
    """Find what half of some values are at or below, and what nine in ten are.

    Each is rounded up to the three digits that are shown, so a sentence that quotes it is true.
    """
    upwards = Context(prec=3, rounding=ROUND_CEILING)
    quantiles = floats(np.quantile(values, [0.5, 0.9], method="inverted_cdf"))
    half, most = (float(upwards.create_decimal(str(value))) for value in quantiles)
    return half, most


def round_steps(low: float, high: float, most: int) -> Any:
    """Span a range with multiples of 1, 2 or 5 times a power of ten, which reveal no row."""
    span = (high - low) or abs(high) or 1.0
    power = int(np.floor(np.log10(span / most)))
    factor = next(
        size for size in (1, 2, 5, 10, 20) if span / (size * 10.0**power) <= most * (1 + 1e-9)
    )
    step = factor * 10.0**power
    first, last = int(np.floor(low / step)), int(np.ceil(high / step))
    return np.array(
        [
            float(f"{multiple * factor}e{power}")
            for multiple in range(first, max(last, first + 1) + 1)
        ]
    )
