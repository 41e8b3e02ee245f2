"""Holds a model's scores with one entry for each item, in which its runs are averaged."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from reportgen.data.dataset import Rows
from reportgen.errors import Problem
from reportgen.models.predictions import Array, Predictions
from reportgen.tasks.scores.options import Rule, Rules, rule_for


class Marks(NamedTuple):
    """Holds one score of each run, with NaN for a run that has none."""

    values: Array
    sizes: Array | None = None
    """Where a run has a list of marks, whose mean its value is: their number."""

    @classmethod
    def of(cls, cells: pd.Series) -> "Marks":
        """Read a typed column of numbers, or of lists of them."""
        is_filled = cells.notna().to_numpy()
        if cells.dtype.kind in "iufb":
            return cls(cells.to_numpy(float, na_value=np.nan))
        values, sizes = np.full(len(cells), np.nan), np.ones(len(cells))
        if len(lists := cells.to_numpy()[is_filled]):
            lengths = np.fromiter(map(len, lists), int, len(lists))
            totals = np.add.reduceat(np.concatenate(lists), np.cumsum(lengths) - lengths)
            values[is_filled], sizes[is_filled] = totals / lengths, lengths
        return cls(values, sizes if len(lists) else None)

    def with_blanks(self, count: int) -> "Marks":
        """Add so many runs without a score."""
        sizes = None if self.sizes is None else np.append(self.sizes, np.ones(count))
        return Marks(np.append(self.values, np.full(count, np.nan)), sizes)


@dataclass(frozen=True)
class Score:
    """Holds one score of each item."""

    means: Array
    """Over the item's runs; NaN if the item is skipped."""
    blanks: Array
    """How many of its runs have no score."""
    sizes: Array | None
    """The number of marks in a run, on average, where they come as lists."""
    rule: Rule | None
    lowest: float
    highest: float
    """These two span the runs of all items."""
    is_pass_or_fail: bool
    """Every run scores 0 or 1."""

    @property
    def counted_as(self) -> float | None:
        """Return the number that stands in for a missing score, if any does."""
        return None if self.rule is None or self.rule == "skip" else self.rule

    def take(self, which: Any) -> "Score":
        """Pick some of the items."""
        sizes = None if self.sizes is None else self.sizes[which]
        return replace(self, means=self.means[which], blanks=self.blanks[which], sizes=sizes)


@dataclass(frozen=True, kw_only=True)
class ItemScores(Predictions):
    """Holds each of a model's scores, by name."""

    runs: Array
    """How many runs each item has, scored or not; 0 for an item that the model's file lacks."""
    lines: Array
    """How many of those left a line."""
    scores: dict[str, Score] = field(default_factory=dict)

    def arrays(self) -> dict[str, Array]:
        """Return each score's means."""
        return {name: score.means for name, score in self.scores.items()}

    def take(self, which: Any) -> Self:
        """Pick some of the items."""
        scores = {name: score.take(which) for name, score in self.scores.items()}
        return replace(self, runs=self.runs[which], lines=self.lines[which], scores=scores)

    @property
    def outcomes(self) -> Array:
        """Return the means, a column a score."""
        return np.column_stack([np.nan_to_num(means) for means in self.arrays().values()])

    def unscored(self, name: str) -> Array:
        """Return the share of each item's runs that lack a score; 1 for an item without runs."""
        return np.where(self.runs > 0, self.scores[name].blanks / np.maximum(self.runs, 1), 1.0)


@dataclass(frozen=True)
class Runs:
    """Says which item each of a model's runs belongs to."""

    items: Rows
    count: int
    """Of items, some of which may have no run."""
    name_run: Callable[[int], str]
    """Says where a run is, for a message."""

    @property
    def by_item(self) -> Array:
        """Count each item's runs."""
        return np.bincount(self.items, minlength=self.count).astype(np.int32)

    def averaged(
        self, marks: Mapping[str, Marks], rules: Rules, missing: Array | None = None
    ) -> ItemScores:
        """Average each item's runs, with an unscored one counted as the rules say.

        `missing` counts each item's further runs, which left no line and so are unscored.
        """
        runs = self.by_item
        if missing is not None and missing.any():
            items = np.append(self.items, np.repeat(np.arange(self.count), missing))
            padded = {name: own.with_blanks(missing.sum()) for name, own in marks.items()}
            return replace(replace(self, items=items).averaged(padded, rules), lines=runs)
        scores = {
            name: self._score(name, own, runs, rule_for(rules, name)) for name, own in marks.items()
        }
        return ItemScores(runs=runs, lines=runs, scores=scores)

    def _score(self, name: str, marks: Marks, runs: Array, rule: Rule | None) -> Score:
        values, is_blank = marks.values, np.isnan(marks.values)
        if rule is None and is_blank.any():
            others = int(is_blank.sum()) - 1
            raise Problem(
                f"{self.name_run(int(is_blank.argmax()))} has no score for '{name}'"
                + (f", nor have {others:,} more." if others else "."),
                unscored_hint(),
            )
        stand_in = np.nan if rule is None or rule == "skip" else rule
        values = np.where(is_blank, stand_in, values)
        is_counted = ~np.isnan(values)
        items, values = self.items[is_counted], values[is_counted]
        sizes = np.ones(len(values)) if marks.sizes is None else marks.sizes[is_counted]
        size = np.bincount(items, sizes, self.count)
        with np.errstate(invalid="ignore"):
            means = np.bincount(items, values * sizes, self.count) / size
        means[runs == 0] = stand_in
        if not runs.all() and not np.isnan(stand_in):
            values = np.append(values, stand_in)
        counted_runs = np.maximum(np.bincount(items, minlength=self.count), 1)
        return Score(
            means=means,
            blanks=np.bincount(self.items[is_blank], minlength=self.count).astype(np.int32),
            sizes=None if marks.sizes is None else np.maximum(size / counted_runs, 1),
            rule=rule,
            lowest=float(values.min(initial=inf)),
            highest=float(values.max(initial=-inf)),
            is_pass_or_fail=bool(((values == 0) | (values == 1)).all()),
        )


def unscored_hint() -> str:
    """Say how to settle what an unscored item counts as."""
    return (
        "Say what an unscored item counts as: `unscored: 0` (or any number) if it is the model's "
        "failure, or `unscored: skip` to leave it out."
    )
