"""Groups the scored rows by the values of a column."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from reportgen.data.columns import count_distinct
from reportgen.data.dataset import Rows
from reportgen.data.labels import label_text
from reportgen.files import digest
from reportgen.results.measures import intersection_name
from reportgen.results.types import FEWEST_NAMED_ROWS

MOST_SLICES = 60
_MOST_UNBINNED = 12
_POOLED, _GAP = "(small slices)", "(empty)"


@dataclass(frozen=True)
class Slicing:
    """Holds the rows of each slice of one column."""

    members: dict[str, Rows]
    """Positions among the scored rows."""
    sizes: dict[str, int]
    """Each slice's rows, counted once though repeated folds score them many times."""
    key: str
    leftovers: frozenset[str] = frozenset()
    """The slices that stand for no one value: the pooled ones, and rows with an empty cell."""


def slice_rows(cells: pd.DataFrame, rows: Rows, bins: Mapping[str, list[float]]) -> Slicing:
    """Group rows by their values or bins in some columns, and pool slices too small to name."""
    coded = [_coded(cells[column], bins.get(column)) for column in cells.columns]
    codes = coded[0][0]
    for further, names in coded[1:]:
        codes = pd.factorize(codes * len(names) + further, sort=True)[0]
    is_first = np.append(True, rows[1:] != rows[:-1])  # Repeated folds score a row many times.
    sizes = np.bincount(codes[is_first])
    largest = np.argsort(-sizes, kind="stable")[:MOST_SLICES]
    named = np.sort(largest[sizes[largest] >= FEWEST_NAMED_ROWS])
    slots = np.full(len(sizes), len(named), np.int16)
    slots[named] = np.arange(len(named))
    slot = slots[codes]
    parts = np.split(np.argsort(slot, kind="stable"), np.cumsum(np.bincount(slot))[:-1])
    shown, leftovers = list[str](), set[str]()
    for first in (positions[0] for positions in parts[: len(named)]):
        shown.append(_unused(intersection_name(names[own[first]] for own, names in coded), shown))
        if any(own[first] == len(names) - 1 for own, names in coded):
            leftovers.add(shown[-1])
    shown.append(_unused(_POOLED, shown))
    members = dict(zip(shown, parts, strict=False))
    key = digest(repr(shown), slot.tobytes())
    counts = {name: int(np.count_nonzero(is_first[at])) for name, at in members.items()}
    return Slicing(members, counts, key, frozenset(members.keys() & {*leftovers, shown[-1]}))


def _coded(column: pd.Series, edges: list[float] | None) -> tuple[Rows, list[str]]:
    """Number each row's value or bin, and name the numbers. The last is for an empty cell."""
    codes, names = _binned(column, edges) if edges else _categories(column)
    return np.where(codes < 0, len(names), codes), [*names, _unused(_GAP, names)]


def _categories(column: pd.Series) -> tuple[Rows, list[str]]:
    if column.dtype.kind == "M":
        periods = (column.dt.to_period(unit) for unit in "DMQ")
        column = next((period for period in periods if _has_few_values(period)), column.dt.year)
    elif column.dtype.kind in "iuf" and not _has_few_values(column):
        return _binned(column, _quartiles(column.dropna().to_numpy(float)))
    codes, values = pd.factorize(column, sort=True)
    return codes, [label_text(value) for value in values]


def _has_few_values(column: pd.Series) -> bool:
    return count_distinct(column, _MOST_UNBINNED + 1) <= _MOST_UNBINNED


def _quartiles(values: np.ndarray) -> list[float]:
    exact = np.unique(np.quantile(values, [0.25, 0.5, 0.75]))
    # Round edges read well, and are nobody's own value.
    digits = 1 - int(np.floor(np.log10(np.ptp(exact) or np.ptp(values))))
    edges = [round(edge, digits) for edge in exact.tolist()]
    if edges[0] <= values.min():  # Many rows share the lowest value: give them a bin of their own.
        step = 10.0**-digits
        next_up = values.min(where=values > edges[0], initial=values.max())
        edges[0] = round(max(edges[0] + step, float(next_up // step * step)), digits)
    return edges


def _binned(column: pd.Series, edges: list[float]) -> tuple[Rows, list[str]]:
    values, edges = column.to_numpy(float, na_value=np.nan), sorted(set(edges))
    texts = [f"{edge + 0.0:.12g}" for edge in edges]
    between = [f"{low} to under {high}" for low, high in pairwise(texts)]
    codes = np.where(np.isnan(values), -1, np.searchsorted(edges, values, side="right"))
    return codes, [f"under {texts[0]}", *between, f"{texts[-1]} or more"]


def _unused(name: str, taken: list[str]) -> str:
    while name in taken:
        name = f"({name})"
    return name
