"""Makes the draws behind every interval. They follow from the rows, so equal rows share them."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import isqrt
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.columns import column_digest, comparable
from reportgen.data.dataset import Dataset, Rows
from reportgen.data.labels import label_text
from reportgen.data.splits import Rule
from reportgen.files import digest
from reportgen.models.predictions import Array
from reportgen.stats.blocks import bin_totals, mapped
from reportgen.stats.halves import Halves

RESAMPLES = 1_000
MOST_UNITS = 1_000
BUCKETS = 500
_TIME_BLOCKS = (10, 100)
_ROUGH_RESAMPLES, _ROUGH_UNITS = 20, _TIME_BLOCKS[1]


@dataclass(frozen=True)
class Resampling:
    """Says which unit each row belongs to, and how often each resample draws each unit."""

    key: str
    """Never published: with the draws, the resamples could be solved for each row's error."""
    units: Array
    """Each row's unit."""
    count: int
    is_clustered: bool
    """Rows of one unit may be alike: they share a group or a period, or repeat each other."""
    description: str
    places: Array | None = None
    """With time, a number for each row that puts the rows in order."""
    resamples: int = RESAMPLES

    @property
    def fingerprint(self) -> str:
        """Return a hash of the rows that is safe to publish."""
        return digest("fingerprint", self.key)[:32]

    @property
    def draws(self) -> Array:
        """Count how often each unit is drawn, a row a resample. The first is the data as it is."""
        return _draws(self.key, self.count)[: self.resamples + 1]

    @cached_property
    def halves(self) -> Halves | None:
        """Cut rows with times into halves, which show how persistent their errors are."""
        return None if self.places is None else Halves.of(self.places)

    @cached_property
    def cells(self) -> Array:
        """Number the sets of rows that neither a resample nor a half parts; by row."""
        # Blocks and periods both rise with time, so their sum changes wherever either does.
        return self.units if self.halves is None else self.units + self.halves.periods

    @cached_property
    def multiples(self) -> Array:
        """Count how often each cell is taken: a row for each of `draws`, then for each half."""
        if self.halves is None:
            return self.draws
        units, periods = np.zeros((2, int(self.cells.max()) + 1), np.int16)
        units[self.cells], periods[self.cells] = self.units, self.halves.periods
        # A half is taken twice, so that a sum keeps its size.
        return np.vstack([self.draws[:, units], 2 * self.halves.is_taken[:, periods]])

    def rough(self) -> "Resampling":
        """Keep few resamples of few units, for work that is repeated many times."""
        rough = replace(self, resamples=_ROUGH_RESAMPLES)
        if self.count <= _ROUGH_UNITS:  # As blocks of time always are.
            return rough
        return replace(rough, units=self.units % _ROUGH_UNITS, count=_ROUGH_UNITS)

    def subset(self, which: Any) -> "Resampling":
        """Pick some of the rows, with the same draws."""
        places = None if self.places is None else self.places[which]
        return replace(self, units=self.units[which], places=places)


@lru_cache(maxsize=12)  # Every model goes through the test rows and up to ten folds.
def _draws(key: str, count: int) -> Array:
    # A hash, unlike a library's generator, gives the same stream for ever.
    stream = hashlib.shake_128(key.encode()).digest(4 * RESAMPLES * count)
    picks = np.frombuffer(stream, "<u4").reshape(RESAMPLES, count) % count
    cells = picks + np.arange(RESAMPLES)[:, None] * count
    drawn = np.bincount(cells.ravel(), minlength=cells.size).reshape(cells.shape)
    return np.vstack([np.ones(count), drawn])


def resampling_of(dataset: Dataset, rows: Rows, rule: Rule) -> Resampling:
    """Build the bootstrap draws for sorted rows."""
    hashes = _identity(dataset, rows), _targets(dataset, rows)
    units, noun = dataset.task.resampling_units(dataset, rows, rule)
    count = int(units.max()) + 1
    key = digest(
        *hashes,
        None if dataset.weights is None else dataset.weights[rows].astype("<f8").data,
        None if count == len(rows) else units.astype("<i8").data,
    )
    is_clustered = count < len(rows)
    description = f"the {count:,} {noun}"
    if count > MOST_UNITS:
        units = mapped(lambda own: _mixed(own, key) % np.uint32(BUCKETS), units, np.int16)
        count = BUCKETS
        description += f", in {BUCKETS} random buckets"
    places = _places(dataset, rows, units, key) if rule == "time" else None
    return Resampling(key, units.astype(np.int16), count, is_clustered, description, places)


def _places(dataset: Dataset, rows: Rows, units: Array, key: str) -> Array | None:
    """Order rows by time, and those of one moment at random, with a group's rows together."""
    if dataset.times is None or (np.diff(units) < 0).any():  # A task's own units may cross time.
        return None
    times = dataset.times[rows]
    starts = (times[1:] != times[:-1]) | (units[1:] != units[:-1])
    moments = np.concatenate([[0], np.cumsum(starts)])
    if dataset.groups is None:
        together = np.concatenate([[0], np.cumsum(rows[1:] != rows[:-1])])
    else:
        together = pd.factorize(dataset.groups[rows])[0]
    return np.asarray((moments << 32) + _mixed(together * len(rows) + moments, key))


def natural_units(dataset: Dataset, rows: Rows, rule: Rule) -> tuple[Array, str]:
    """Number each row's group, block of time or self, and say which those are."""
    if rule == "groups" and dataset.groups is not None:
        return pd.factorize(dataset.groups[rows])[0], f"groups of {dataset.spec.groups}"
    if rule == "time" and dataset.times is not None:
        moments, places = np.unique(dataset.times[rows], return_inverse=True)
        blocks = min(len(moments), int(np.clip(isqrt(len(moments)), *_TIME_BLOCKS)))
        return places * blocks // len(moments), "blocks of time"
    numbers = np.append(False, rows[1:] != rows[:-1]).astype(rows.dtype)
    return np.cumsum(numbers, out=numbers), dataset.task.row_names[1]


def _identity(dataset: Dataset, rows: Rows) -> str:
    columns = (dataset.frame[name].take(rows) for name in dataset.spec.id_columns)
    if digests := [column_digest(comparable(cells)) for cells in columns]:
        return " ".join(digests)
    start = max(part.start for part in dataset.table.parts if part.start <= rows[0])
    return digest(np.subtract(rows, start, dtype="<i8").data)


def _targets(dataset: Dataset, rows: Rows) -> str | None:
    if dataset.truth is None:
        return None
    if dataset.members:
        return dataset.members.content(rows)
    truth = dataset.truth[rows]
    if dataset.labels is None:
        return digest(truth.astype("<f8", copy=False).data)
    # Numbered among the classes present, so that a class known only from training changes nothing.
    if truth.ndim == 2:  # Nor does the order of the labels' columns.
        sources = dataset.labels.sources
        present = sorted(np.flatnonzero(truth.any(axis=0)), key=sources.__getitem__)
        bits = np.packbits(truth.take(present, axis=1))
        return digest(repr([sources[index] for index in present]), bits.data)
    is_present = bin_totals(truth, len(dataset.labels.names)) > 0
    names = [label_text(label) for label in dataset.labels.values[is_present]]
    return digest(repr(names), (np.cumsum(is_present) - 1).astype("<i2")[truth].data)


def _mixed(numbers: Array, key: str) -> Array:
    """Turn whole numbers into random ones of 32 bits, by the SplitMix64 mixing function."""
    mixed = numbers.astype(np.uint64)
    mixed *= np.uint64(0x9E3779B97F4A7C15)
    mixed += np.uint64(int(key[:16], 16))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    mixed >>= np.uint64(32)
    return mixed.astype(np.uint32)
