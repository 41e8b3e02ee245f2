"""Chooses round numbers and dates at which to cut a column."""

from functools import cache
from typing import NamedTuple

import numpy as np

from reportgen.models.predictions import Array

_DATE_UNITS = ("Y", "M", "D", "h", "m", "s")
_MOST_DIGITS = 15


class Cut(NamedTuple):
    """Holds one place at which to cut a column."""

    at: float
    written: float | str
    fineness: int
    """How far it is from round: one more for each finer step, as from 100 to 50 to 10."""


def round_cuts(ordered: Array, shares: Array, is_date: bool) -> list[Cut]:
    """Find the roundest cut between each two neighbouring quantiles of some sorted values."""
    ends = ordered[(shares * (len(ordered) - 1)).astype(int)]
    # Any cut short of the next higher value parts the rows alike.
    following = np.searchsorted(ordered, ends[1:], side="right")
    has_room = following < len(ordered)
    lows, highs = ends[:-1][has_room], ordered[following[has_room]]
    if not len(lows):
        return []
    return sorted(set((_round_dates if is_date else _round_numbers)(lows, highs)))


def _round_numbers(lows: Array, highs: Array) -> list[Cut]:
    steps = _steps_from(int(np.ceil(np.log10(max(-lows[0], highs[-1])))))
    with np.errstate(all="ignore"):
        multiples = np.ceil(lows[:, None] / steps - 1e-9) * steps
        fits = multiples < highs[:, None] - 1e-9 * steps
    cuts = []
    for band, fineness in enumerate(fits.argmax(axis=1).tolist()):
        if fits[band, fineness]:
            at = float(f"{multiples.item(band, fineness):.{_MOST_DIGITS}g}") + 0.0
            cuts.append(Cut(at, at, fineness))
    return cuts


@cache
def _steps_from(power: int) -> Array:
    """List ever finer steps from a power of ten, as in 100, 50, 10, 5."""
    powers = np.repeat(np.arange(power, power - 2 * _MOST_DIGITS, -1), 2)
    return np.asarray(10.0**powers / np.resize([1, 2], len(powers)))


def _round_dates(lows: Array, highs: Array) -> list[Cut]:
    """Find cuts above each low and up to its high, as a date's cut starts what follows it."""
    cuts = []
    for low, high in zip(lows, highs, strict=True):
        for fineness, unit in enumerate(_DATE_UNITS):
            step = np.array(1, f"m8[{unit}]")
            start = np.datetime64(int(low // 1), "s").astype(f"M8[{unit}]") + step
            if (at := float(start.astype("M8[s]").astype(float))) <= high:
                written = str(start.astype("M8[s]")).replace("T", " ").removesuffix(":00")
                cuts.append(Cut(at, written.removesuffix(" 00:00"), fineness))
                break
    return cuts
