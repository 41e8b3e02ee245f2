"""Sums a value for each row over every slice of one or two conditions at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reportgen.analyses.discovery.columns import LOWER_ENDS, UPPER_ENDS, SearchColumn
from reportgen.analyses.slices.conditions import Condition
from reportgen.models.predictions import Array

MOST_PAIRED_COLUMNS = 16
_MOST_CELLS_A_ROW = 0.25


class Term(NamedTuple):
    """Holds one condition of a slice, with the rows that meet it."""

    column: SearchColumn
    condition: Condition
    met: Array


def strongest_columns(
    columns: list[SearchColumn], values: Array, weights: Array, most: int
) -> list[SearchColumn]:
    """Keep the columns in which one condition alone sets the values furthest apart."""
    if len(columns) <= most:
        return columns
    packed = _packed([weights, weights * (values - np.average(values, weights=weights))])
    sums = [
        _bin_sums(column.codes, column.bin_count, packed) @ column.takes.T for column in columns
    ]
    size, total = _unpacked(np.concatenate(sums, axis=1), 2)
    strengths = total**2 / np.maximum(size * (weights.sum() - size), 1)
    starts = np.cumsum([0, *(len(column.conditions) for column in columns[:-1])])
    order = np.argsort(-np.maximum.reduceat(strengths, starts), kind="stable")
    return [columns[place] for place in np.sort(order[:most])]


@dataclass(frozen=True)
class Slices:
    """Lists every slice of one or two conditions on some columns."""

    columns: list[SearchColumn]

    @cached_property
    def _conditions(self) -> list[tuple[SearchColumn, int]]:
        return [(column, own) for column in self.columns for own in range(len(column.conditions))]

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """Give the places of each slice's two conditions; the same place twice, if it has one."""
        sizes = [len(column.conditions) for column in self.columns]
        owners = np.repeat(np.arange(len(sizes)), sizes)
        tests = [column.conditions[own].test for column, own in self._conditions]
        is_range = np.isin(tests, LOWER_ENDS)[:, None] & np.isin(tests, UPPER_ENDS)
        is_slice = (owners[:, None] < owners) | ((owners[:, None] == owners) & is_range)
        first, second = np.nonzero(is_slice | np.eye(len(owners), dtype=bool))
        return first, second

    def terms(self, index: int) -> list[Term]:
        """Return the conditions of one slice."""
        places = dict.fromkeys(int(side[index]) for side in self.pairs)
        return [
            Term(column, column.conditions[own], column.takes[own][column.codes])
            for column, own in map(self._conditions.__getitem__, places)
        ]

    def sums(self, *summed: Array) -> list[Array]:
        """Sum each of some arrays, which have an entry for each row, over every slice."""
        starts = np.cumsum([0, *(column.bin_count for column in self.columns)])
        spans = list(map(slice, starts, starts[1:]))
        joint = np.zeros((len(summed), starts[-1], starts[-1]))
        packed = _packed(summed)
        for (one, other), table in self._tables(packed):
            joint[:, spans[one], spans[other]] = _unpacked(table, len(summed))
        for column, start in zip(self.columns, starts, strict=False):
            bins = np.arange(start, start + column.bin_count)
            own = _bin_sums(column.codes, column.bin_count, packed)
            joint[:, bins, bins] = _unpacked(own, len(summed))
        for _ in range(2):  # From bins to conditions, along one side and then the other.
            parts = zip(self.columns, spans, strict=True)
            joint = np.concatenate([column.takes @ joint[:, span] for column, span in parts], 1)
            joint = joint.swapaxes(1, 2)
        return list(joint[:, *self.pairs])

    def _tables(self, packed: Sequence[Array]) -> Iterator[tuple[tuple[int, int], Array]]:
        """Sum by the bins of each two columns. One pass over the rows serves three of few bins."""
        sizes = [column.bin_count for column in self.columns]
        codes = [column.codes.astype(np.intp) for column in self.columns]
        for first in range(0, len(codes) - 1, 2):
            second = first + 1
            both = codes[first] * sizes[second] + codes[second]
            count = sizes[first] * sizes[second]
            shape = (len(packed), sizes[first], sizes[second])
            yield (first, second), _bin_sums(both, count, packed).reshape(shape)
            for third in range(second + 1, len(codes)):
                size = sizes[third]
                if count * size <= _MOST_CELLS_A_ROW * len(both):
                    cube = _bin_sums(both * size + codes[third], count * size, packed)
                    yield (first, third), cube.reshape(*shape, size).sum(axis=2)
                    yield (second, third), cube.reshape(*shape, size).sum(axis=1)
                    continue
                for own in (first, second):
                    table = _bin_sums(codes[own] * size + codes[third], sizes[own] * size, packed)
                    yield (own, third), table.reshape(-1, sizes[own], size)


def _packed(summed: Sequence[Array]) -> list[Array]:
    """Make one complex array of each two real ones, as it is summed in far less than their time."""
    pairs = [
        real + 1j * imaginary for real, imaginary in zip(summed[::2], summed[1::2], strict=False)
    ]
    return [*pairs, *summed[2 * len(pairs) :]]


def _unpacked(sums: Array, count: int) -> list[Array]:
    return [part for own in sums for part in (own.real, own.imag)][:count]


def _bin_sums(codes: Array, count: int, summed: Sequence[Array]) -> Array:
    """Sum each of some arrays by bin. This takes half the time of `np.bincount`."""
    sums, codes = np.zeros((len(summed), count), complex), codes.astype(np.intp, copy=False)
    for own, values in zip(sums, summed, strict=True):
        np.add.at(own if values.dtype == complex else own.real, codes, values)
    return sums


def count_conditions(columns: list[SearchColumn], for_a_cut: float = 1) -> float:
    """Count the conditions on some columns, where a cut may count for less than one."""
    cuts = sum(column.close_cuts for column in columns)
    return sum(len(column.conditions) for column in columns) - (1 - for_a_cut) * cuts
