"""Chooses where an axis has ticks, and what they say."""

import math
import re
from itertools import takewhile

from matplotlib.ticker import MaxNLocator

from reportgen.render.charts.chart import LONGEST_TICK, Axis
from reportgen.render.wording import one_line, shortened
from reportgen.results.notation import MINUS, scientific

_SUFFIXES = ((1e9, "B"), (1e6, "M"), (1e3, "k"))


def ticks(axis: Axis, most: int) -> list[tuple[float, str]]:
    """Return the position and the text of each tick, with about `most` round numbers."""
    if axis.names is not None:
        names = _short_names([one_line(name) for _, name in axis.names])
        return [(place, name) for (place, _), name in zip(axis.names, names, strict=True)]
    low, high = sorted((axis.low, axis.high))
    if axis.scale == "log":
        powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
        return [(10.0**power, _power(power)) for power in powers[:: len(powers) // 7 + 1]]
    if axis.knee is not None:
        return _ticks_beyond(axis.knee, low, high, most)
    locator = MaxNLocator(most, steps=[1, 2, 5, 10], integer=axis.scale == "whole")
    candidates = [float(value) for value in locator.tick_values(low, high)]
    slack = (high - low) * 1e-9
    values = [value for value in candidates if low - slack <= value <= high + slack]
    step = candidates[1] - candidates[0]
    if axis.scale == "percent":
        return [(value, f"{_fixed(value * 100, step * 100)}%") for value in values]
    largest = max(abs(low), abs(high))
    if not 1e-3 <= largest < 1e12:
        return [(value, _scientific(value, step)) for value in values]
    unit, suffix = next(
        ((unit, suffix) for unit, suffix in _SUFFIXES if largest >= 5 * unit and step >= unit / 10),
        (1.0, ""),
    )
    return [
        (value, _fixed(value / unit, step / unit) + (suffix if abs(value) > slack else ""))
        for value in values
    ]


def _ticks_beyond(knee: float, low: float, high: float, most: int) -> list[tuple[float, str]]:
    """Mark 0, and powers of ten on both sides of it."""
    powers = range(round(math.log10(knee)), math.floor(math.log10(max(-low, high, knee))) + 1)
    stride = math.ceil((math.asinh(high / knee) - math.asinh(low / knee)) / math.log(10) / most)
    marks = [(0.0, "0")]
    for power in powers[stride - 1 :: stride]:
        size = 10.0**power
        short = (f"{size / unit:g}{suffix}" for unit, suffix in _SUFFIXES if unit <= size < 1e12)
        text = next(short, _power(power))
        marks = [(-size, MINUS + text), *marks, (size, text)]
    return [(value, text) for value, text in marks if low <= value <= high]


def _short_names(names: list[str]) -> list[str]:
    """Shorten long names, dropping the beginning that they all share before anything else."""
    if len(set(names)) > 1 and max(map(len, names)) > LONGEST_TICK:
        shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
        start = re.sub(r"[^\W_]*$", "", "".join(letters[0] for letters in shared))
        names = [f"…{name[len(start) :]}" for name in names] if len(start) > 3 else names
    return [shortened(name, LONGEST_TICK) for name in names]


def _fixed(value: float, step: float) -> str:
    if abs(value) < step / 2:
        return "0"
    places = max(0, math.ceil(-math.log10(step) - 1e-6))
    return f"{value:,.{places}f}".replace("-", MINUS)


def _scientific(value: float, step: float) -> str:
    if abs(value) < step / 2:
        return "0"
    return scientific(value, math.ceil(math.log10(abs(value) / step)) + 2)


def _power(power: int) -> str:
    return f"{10.0**power:,g}" if -4 < power < 5 else f"1e{power}"
