"""Tells whether a gap between groups changed. It needs stored results and nothing else.

A gap is the largest difference of any pair of groups, and other rows could make another pair the
largest, so its resamples cannot simply be subtracted. Instead, a gap has grown by some amount only
if, whichever pair truly differed most before, some pair now clearly exceeds that by so much.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import hypot
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from reportgen.results.arrays import Resampled
from reportgen.stats.comparisons import TAIL, Difference, difference
from reportgen.stats.standard_errors import Uncertainty, figure_error

Figures = Mapping[str, Resampled]
"""One metric's figure in each group."""
_Numbers = NDArray[Any]
_MOST_CANDIDATES, _MOST_LEADING = 60, 4
_SAME_PAIR_SHARE = 0.8
"""The part of the chance of a mistake that goes to comparing a pair with itself."""


class _Pairs(NamedTuple):
    """Holds every ordered pair of one side's groups."""

    names: list[tuple[str, str]]
    sizes: _Numbers
    slopes: _Numbers
    """How each size moves with each figure of both sides: a row a pair."""


class _Noise(NamedTuple):
    """Holds the covariances of both sides' figures."""

    of_rows: _Numbers
    row_freedoms: _Numbers
    of_seeds: _Numbers
    seed_freedom: int

    def errors(self, slopes: _Numbers) -> tuple[_Numbers, _Numbers]:
        """Give the standard error of each row's sum of figures, and its degrees of freedom."""
        rows, seeds = (
            np.vecdot(slopes @ part, slopes).clip(0) for part in (self.of_rows, self.of_seeds)
        )
        # The groups count by their parts in the variance, so one small group does not set it.
        parts = slopes**2 * self.of_rows.diagonal()
        with np.errstate(all="ignore"):
            row_share = parts @ (1 / self.row_freedoms) / parts.sum(axis=1)
            freedoms = (rows + seeds) ** 2 / (rows**2 * row_share + seeds**2 / self.seed_freedom)
        return np.sqrt(rows + seeds), np.nan_to_num(freedoms, nan=1.0)


class _Growth(NamedTuple):
    """Holds, in a row for each pair that may have led before, how far later pairs exceed it."""

    excesses: _Numbers
    errors: _Numbers
    freedoms: _Numbers
    shares: _Numbers

    def least(self, tail: float) -> float:
        """Find the least growth of the gap, but for this chance."""
        from scipy.special import stdtrit

        lows = self.excesses + stdtrit(self.freedoms, tail * self.shares) * self.errors
        return float(lows.max(axis=1).min())


@dataclass(frozen=True)
class GapDifference(Difference):
    """Holds the change of a gap, or of a ratio."""

    growth: _Growth = field(kw_only=True)
    shrinkage: _Growth = field(kw_only=True)
    old_ratio: float | None = None

    def ends(self, below: float = TAIL, above: float = TAIL) -> tuple[float, float]:
        """Return the interval that leaves these chances of the truth lying below and above it."""
        if (ratio := self.old_ratio) is None:
            low, high = self.growth.least(below), -self.shrinkage.least(above)
        else:
            changes = np.array([-self.shrinkage.least(below), self.growth.least(above)])
            # The scale is curved, and the doubt may lie with either side, so each is held in turn.
            new = ratio + self.delta
            from_old = _flipped((_flipped(ratio) + changes).clip(0, 1)) - ratio
            from_new = new - _flipped((_flipped(new) - changes).clip(0, 1))
            # Rounding must not turn an end that is held at the bound into a clear change.
            ends = np.round([from_old, from_new], 9)
            low, high = ends[:, 0].min(), ends[:, 1].max()
        span = self.span or np.inf
        return float(max(min(low, self.delta), -span)), float(min(max(high, self.delta), span))


def _flipped(value: Any) -> Any:
    """Turn a ratio into the difference over the sum, which has no trouble with 0; or back."""
    return (1 - value) / (1 + value)


def gap_difference(new: Figures, old: Figures, paired: bool, is_ratio: bool) -> Difference | None:
    """Subtract the old gap from the new, or the old ratio; None if the resamples are too few."""
    if min(len(new), len(old)) < 2:
        return None
    if paired and new.keys() == old.keys():
        by_group = [difference(new[name], old[name], paired) for name in new]
        if all(own and own.agrees for own in by_group):
            return max(filter(None, by_group), key=lambda own: own.unseen)
    figures = [*new.values(), *old.values()]
    deviations = _deviations(figures)
    noise = _noise(new, old, deviations, paired)
    after, before = _pairs(new, 0, figures, is_ratio), _pairs(old, len(new), figures, is_ratio)
    slopes = after.slopes[after.sizes.argmax()] - before.slopes[before.sizes.argmax()]
    (error,), (freedom,) = noise.errors(slopes[None])
    delta, old_ratio = float(after.sizes.max() - before.sizes.max()), None
    if is_ratio:
        old_ratio, slopes = float(_flipped(before.sizes.max())), -slopes
        delta = float(_flipped(after.sizes.max())) - old_ratio
    return GapDifference(
        delta,
        delta,
        Uncertainty(float(error), float(freedom)),
        slopes @ deviations,
        sampling_share=float(slopes @ noise.of_rows @ slopes / error**2) if error else 1.0,
        span=1.0 if is_ratio else figures[0].span,
        growth=_growth(after, before, noise),
        shrinkage=_growth(before, after, noise),
        old_ratio=old_ratio,
    )


def _deviations(figures: list[Resampled]) -> _Numbers:
    """Centre each figure's resamples, and scale them to its standard error: a row a figure."""
    count = min(len(figure.draws) for figure in figures) // 4
    rows = np.zeros((len(figures), count))
    for row, figure in zip(rows, figures, strict=True):
        draws = np.frombuffer(figure.draws, "<f4")[:count].astype(float)
        if (is_defined := np.isfinite(draws)).any():
            row[is_defined] = draws[is_defined] - draws[is_defined].mean()
        if (spread := row.std()) > 0:
            row *= figure_error(figure).error / spread
    return rows


def _noise(new: Figures, old: Figures, deviations: _Numbers, paired: bool) -> _Noise:
    figures = [*new.values(), *old.values()]
    is_new = np.arange(len(figures)) < len(new)
    is_same_side = is_new[:, None] == is_new
    of_rows = deviations @ deviations.T / deviations.shape[1] * (paired | is_same_side)
    # One more row might have gone the other way, however alike the rows that were seen.
    unseen = [
        figure.step or (0.0 if draws.any() else (figure.span or 0.0) / figure.units)
        for figure, draws in zip(figures, deviations, strict=True)
    ]
    own = [
        hypot(row, figure.threshold_error or 0, figure.overstatement / 2)
        for row, figure in zip(unseen, figures, strict=True)
    ]
    seeds = max(len(figure.reseeded) for figure in figures)
    by_seed = np.zeros((len(figures), seeds + 1))
    for row, figure in zip(by_seed, figures, strict=True):
        values = np.array([figure.value, *figure.reseeded])
        row[: len(values)] = (values - values.mean()) / np.sqrt(max(1, len(values) - 1))
    # Where the fits are the same, their luck cancels.
    has_same_fits = figures[0].scores_hash == figures[-1].scores_hash != ""
    return _Noise(
        of_rows + np.diag(np.square(own)),
        np.array([figure_error(figure).freedom for figure in figures]),
        by_seed @ by_seed.T * (has_same_fits | is_same_side),
        min((len(figure.reseeded) for figure in figures if figure.reseeded), default=1),
    )


def _pairs(side: Figures, start: int, figures: list[Resampled], is_ratio: bool) -> _Pairs:
    """List a side's pairs. Its figures begin at `start` among those of both sides."""
    names, values = list(side), np.array([figure.value for figure in side.values()])
    first, second = np.nonzero(~np.eye(len(names), dtype=bool))
    sizes, up, down = values[first] - values[second], np.ones(len(first)), -np.ones(len(first))
    if is_ratio:
        totals = np.maximum(values[first] + values[second], 1e-12)
        # At 0 the other group's slope would vanish, and with it all doubt.
        least = np.array([figure.step for figure in side.values()]).clip(1e-12)
        floored = np.maximum(values, least)
        squares = (floored[first] + floored[second]) ** 2
        sizes, up, down = (
            sizes / totals,
            2 * floored[second] / squares,
            -2 * floored[first] / squares,
        )
    slopes, rows = np.zeros((len(first), len(figures))), np.arange(len(first))
    slopes[rows, start + first], slopes[rows, start + second] = up, down
    pairs = [(names[one], names[other]) for one, other in zip(first, second, strict=True)]
    return _Pairs(pairs, sizes, slopes)


def _growth(after: _Pairs, before: _Pairs, noise: _Noise) -> _Growth:
    """Set each pair that may have led before against itself, and against the later leaders."""
    candidates = np.argsort(-before.sizes - 3 * noise.errors(before.slopes)[0], kind="stable")
    leading = np.argsort(2 * noise.errors(after.slopes)[0] - after.sizes, kind="stable")
    candidates, leading = candidates[:_MOST_CANDIDATES], leading[:_MOST_LEADING]
    places = {pair: place for place, pair in enumerate(after.names)}
    same = np.array([places.get(before.names[at], -1) for at in candidates])
    later = np.column_stack([same, np.tile(leading, (len(same), 1))])
    slopes = after.slopes[later] - before.slopes[candidates, None]
    errors, freedoms = noise.errors(slopes.reshape(later.size, -1))
    others = (1 - _SAME_PAIR_SHARE) / (len(after.names) - 1)
    return _Growth(
        np.where(later < 0, -np.inf, after.sizes[later] - before.sizes[candidates, None]),
        errors.reshape(later.shape),
        freedoms.reshape(later.shape),
        np.array([_SAME_PAIR_SHARE, *[others] * len(leading)]),
    )
