"""Tells whether two figures differ by more than noise. It needs stored results and nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import copysign, exp, hypot, inf, log, sqrt
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from reportgen.results.arrays import RETUNINGS, Resampled
from reportgen.results.types import Estimate, MetricInfo
from reportgen.stats.standard_errors import Uncertainty, figure_error, paired_gaps, sampling_error

Z_95 = 1.959963984540054
TAIL = 0.025
"""The chance that the truth lies past one end of an interval that stands alone."""
FEWEST_RESAMPLES = 20
_ROUNDING = 1e-9
_FOLDS_WIDENING = 1.15
"""The folds' fits share training rows, so their errors are more alike than resamples show."""
_FAR = 10
"""A change of this many times the steadier side's own margin is no noise."""
_Z_80 = 0.8416


@dataclass(frozen=True)
class Difference:
    """Holds new minus old, with its uncertainty."""

    delta: float
    centre: float
    """The best estimate of the true change: `delta`, unless the folds add their rows."""
    uncertainty: Uncertainty
    gaps: NDArray[Any]
    """The change on each resample, which tells how it moves with other changes."""
    sampling_share: float = 1.0
    """The part of the variance that comes from the choice of rows, and not from training."""
    step: float = 0.0
    """One row's effect, where the metric moves in steps."""
    unseen: float = 0.0
    """The effect of one row on which the sides would disagree, though none may have been seen."""
    steady_margin: float = 0.0
    """The narrower of the two sides' own 95% margins; 0 if that is not known."""
    span: float | None = None
    agrees: bool = False
    """The two sides are equal on every resample."""
    slack: float = 0.0
    """How much more noise alone adds to one side's value than to the other's."""
    across: "Difference | None" = None
    """For a metric with an ideal: new minus the value that is as far as old on the other side."""

    def ends(self, below: float = TAIL, above: float = TAIL) -> tuple[float, float]:
        """Return the interval that leaves these chances of the truth lying below and above it."""
        low = min(self.delta, self.centre - self._reach(below))
        high = max(self.delta, self.centre + self._reach(above))
        # A few huge errors widen the interval as much as they move the figure, so no size of them
        # would ever count. On the log scale, on which errors get their own intervals, they do.
        if low <= 0 < self.delta and self._is_far(below):
            low = self.delta * exp(max(-30, low / self.delta - 1))
        elif self.delta < 0 <= high and self._is_far(above):
            high = self.delta * exp(max(-30, high / self.delta - 1))
        return max(low, -(self.span or inf)), min(high, self.span or inf)

    def drops(
        self, info: MetricInfo, below: float = TAIL, above: float = TAIL
    ) -> tuple[float, float] | None:
        """Return the least and the most by which the metric may have worsened; None if it cannot.

        `below` and `above` are the chances that the ends of the change itself leave.
        """
        ends = self.ends(below, above)
        if info.greater_is_better is not None:
            return (-ends[1], -ends[0]) if info.greater_is_better else ends
        if self.across is None:
            return None
        # |new| - |old| is the smaller in size of their difference and their sum, with the sign of
        # the product. So the distance from the ideal has clearly changed only if both are clear.
        drops = [
            copysign(min(abs(gap), abs(total)), gap * total)
            for gap in ends
            for total in self.across.ends(below, above)
        ]
        return min(drops), max(drops)

    def test_of_merit(self) -> tuple[float, float]:
        """Test whether one side is better, which across an ideal is more than being different."""
        return weakest([side.test() for side in (self, self.across) if side])

    @property
    def interval(self) -> tuple[float, float]:
        """Return the 95% interval of this change on its own."""
        return self.ends()

    def test(self) -> tuple[float, float]:
        """Return the statistic and the two-sided p-value."""
        excess = copysign(max(0.0, abs(self.centre) - self.step - self.slack), self.centre)
        statistic = _ratio(excess, self.uncertainty.error)
        return statistic, two_sided_p(statistic, self.uncertainty.freedom)

    def rows_factor(self, tail: float) -> float:
        """Say how many times as many rows would show a change of this size, four times in five."""
        reach = self._reach(tail)
        size = abs(self.centre) if self.centre * self.delta > 0 else reach - abs(self.centre)
        return max(1.5, ((reach + _Z_80 * self.uncertainty.error) / max(size, reach / 1e3)) ** 2)

    def _reach(self, tail: float) -> float:
        from scipy.special import stdtrit

        error, freedom = self.uncertainty
        # The rule of three: with no disagreement in n rows, up to 3 in n are not excluded.
        noise = self.step - float(stdtrit(freedom, tail)) * error
        return self.slack + max(noise, -log(2 * tail) * self.unseen)

    def _is_far(self, tail: float) -> bool:
        # Among many comparisons, one row's large error is likelier to fall in one by chance.
        far = _FAR * sqrt(max(1.0, TAIL / tail)) * self.steady_margin
        return 0 < far < abs(self.delta) - self.slack


def difference(
    new: Resampled, old: Resampled, paired: bool, with_folds: bool = False
) -> Difference | None:
    """Subtract old from new; None if too few resamples define both.

    `with_folds` says that both sides have the same folds, whose rows then count too.
    """
    gap = _subtract(new, old, paired, with_folds)
    if gap is None or new.ideal is None:
        return gap
    return replace(gap, across=_subtract(new, _mirrored(old, new.ideal), paired, with_folds))


def weakest(tests: Sequence[tuple[float, float]]) -> tuple[float, float]:
    """Pick the statistic and p-value that decide, of tests that must all succeed."""
    return max(tests, key=lambda test: test[1])


def _mirrored(figure: Resampled, ideal: float) -> Resampled:
    """Move a figure and its resamples to the other side of the ideal."""
    return msgspec.structs.replace(
        figure,
        value=2 * ideal - figure.value,
        draws=(2 * ideal - np.frombuffer(figure.draws, "<f4")).astype("<f4").tobytes(),
        contrasts=(-np.frombuffer(figure.contrasts, "<f4")).astype("<f4").tobytes(),
        reseeded=[2 * ideal - value for value in figure.reseeded],
        with_folds=figure.with_folds and _mirrored(figure.with_folds, ideal),
    )


def _subtract(new: Resampled, old: Resampled, paired: bool, with_folds: bool) -> Difference | None:
    gaps, delta = paired_gaps(new, old), new.value - old.value
    defined = gaps[np.isfinite(gaps)]
    if paired and len(defined) < FEWEST_RESAMPLES:
        return None
    # Resamples are stored in single precision, and another machine may round them otherwise.
    size = max(abs(new.value), abs(old.value))
    agrees = (
        paired
        and abs(delta) <= _ROUNDING * size
        and np.abs(defined).max() <= np.finfo("f4").eps * 2 * size
    )
    sampling = Uncertainty(0.0, len(defined) - 1) if agrees else sampling_error(new, old, paired)
    delta = centre = 0.0 if agrees else delta
    seeds, step, units = (
        list(_seed_noise(new, old)),
        max(new.step, old.step),
        min(new.units, old.units),
    )
    if with_folds and paired and new.with_folds and old.with_folds:
        more_new, more_old = new.with_folds, old.with_folds
        error, freedom = sampling_error(more_new, more_old, paired=True)
        sampling = Uncertainty(error * _FOLDS_WIDENING, freedom)
        gaps, centre = paired_gaps(more_new, more_old), more_new.value - more_old.value
        # The seeds' noise was measured on the test rows alone, and averages out over the fits.
        seeds = [
            Uncertainty(noise.error * sqrt(new.units / more_new.units), noise.freedom)
            for noise in seeds
        ]
        step, units = max(more_new.step, more_old.step), min(more_new.units, more_old.units)
    total = _combined([sampling, *seeds, *map(_threshold_noise, (new, old))])
    return Difference(
        delta,
        centre,
        total,
        gaps,
        (sampling.error / total.error) ** 2 if total.error else 1.0,
        step,
        step or (0.0 if sampling.error else (new.span or 0.0) / units),
        min(_own_margin(new), _own_margin(old)) if abs(delta) > _FAR * step else 0.0,
        None if old.counted and old.span != new.span else new.span,  # It follows the values.
        bool(agrees),
        abs(new.overstatement - old.overstatement) + _by_strays(new, old),
    )


def _by_strays(new: Resampled, old: Resampled) -> float:
    """Give the leap of an average that a few wrong answers bring more classes into on one side."""
    fewer, more = sorted((new.strays, old.strays), key=len)
    return more[len(more) - len(fewer) - 1] if len(more) > len(fewer) else 0.0


def have_equal_predictions(new: Resampled | None, old: Resampled | None) -> bool | None:
    """Tell whether two figures rest on the same outputs; None if a side does not record them."""
    hashes = [(side.scores_hash, side.labels_hash) if side else () for side in (new, old)]
    return hashes[0] == hashes[1] if all(map(any, hashes)) else None


def difference_of_estimates(new: Estimate, old: Estimate) -> Difference | None:
    """Subtract two figures that have intervals but no resamples, as if they were independent."""
    if new.value is None or old.value is None:
        return None
    margins = [
        (side.high - side.low) / 2
        for side in (new, old)
        if side.low is not None and side.high is not None
    ]
    if len(margins) < 2:
        return None
    delta, error = new.value - old.value, hypot(*margins) / Z_95
    return Difference(
        delta,
        delta,
        Uncertainty(error, 1e6),
        np.empty(0),
        steady_margin=min(margins),
        agrees=delta == 0,
    )


def _seed_noise(new: Resampled, old: Resampled) -> Iterator[Uncertainty]:
    by_seed = [np.array([side.value, *side.reseeded]) for side in (new, old)]
    if (
        new.scores_hash
        and new.scores_hash == old.scores_hash
        and len(new.reseeded) == len(old.reseeded)
    ):
        by_seed = [by_seed[0] - by_seed[1]]  # The fits are the same, so their luck cancels.
    for values in by_seed:
        if len(values) > 1:
            yield Uncertainty(float(values.std(ddof=1)), len(values) - 1)


def _threshold_noise(figure: Resampled) -> Uncertainty:
    return Uncertainty(figure.threshold_error or 0.0, RETUNINGS - 1)


def _own_margin(figure: Resampled) -> float:
    by_seed = [figure.value, *figure.reseeded]
    seeds = [Uncertainty(float(np.std(by_seed, ddof=1)), len(by_seed) - 1)] if by_seed[1:] else []
    margin = _combined([figure_error(figure), _threshold_noise(figure), *seeds]).margin
    return max(margin, 3 * (figure.step or (figure.span or 0.0) / figure.units))


def _combined(parts: Sequence[Uncertainty]) -> Uncertainty:
    """Add independent errors, with Satterthwaite's degrees of freedom."""
    total = hypot(*(part.error for part in parts))
    if not 0 < total < inf:
        return Uncertainty(total, parts[0].freedom)
    return Uncertainty(total, 1 / sum((part.error / total) ** 4 / part.freedom for part in parts))


def two_sided_p(statistic: float, freedom: float) -> float:
    """Return the chance of a t at least this far from 0."""
    from scipy.special import stdtr

    return float(2 * stdtr(freedom, -abs(statistic)))


def corrected_t_test(
    gaps: NDArray[Any], test_to_train: float, step: float = 0
) -> tuple[float, float]:
    """Run Nadeau and Bengio's test, which allows for folds sharing their training rows."""
    # Gaps that happen to be equal are still no surer than one row's `step`.
    variance = gaps.var(ddof=1) if np.ptp(gaps) > _ROUNDING * np.abs(gaps).max() else step**2
    error = sqrt(variance * (1 / len(gaps) + test_to_train))
    statistic = _ratio(float(gaps.mean()), error)
    return statistic, two_sided_p(statistic, len(gaps) - 1)


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for their number, by Holm's method."""
    adjusted, floor = list(p_values), 0.0
    for rank, index in enumerate(np.argsort(p_values, kind="stable")):
        adjusted[index] = floor = min(1.0, max(floor, p_values[index] * (len(p_values) - rank)))
    return adjusted


def _ratio(gap: float, error: float) -> float:
    return gap / error if error > 0 else copysign(inf, gap) if gap else 0.0
