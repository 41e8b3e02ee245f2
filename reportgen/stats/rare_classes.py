"""Corrects the interval of a mean over classes, where some classes have few rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.models.predictions import Array

_FEW_ANSWERS = 10


@dataclass(frozen=True)
class ClassMean:
    """Describes the classes that a metric averages with equal weight."""

    rows: Array
    """How many rows each class's score rests on."""
    shares: Array | None = None
    """The classes' scores, where they move in steps of a row and stick at 0 and 1."""
    is_biased: bool = False
    """A class's score is too high or too low on average when it has few rows."""
    strays: Sequence[float] = ()
    """As `Resampled.strays`."""

    @property
    def widening(self) -> float:
        """Return how many times resamples understate the mean's spread."""
        # Resamples of n rows show (n - 1) / n of their variance. A lone row shows a quarter, since
        # some resamples leave its class out.
        shown = np.maximum(1 - self._rarity, 0.25)
        return float(np.sqrt(self._rarity.sum() / (self._rarity @ shown)))

    def allowance(self) -> tuple[float, float]:
        """Return how far to move the mean of `shares`, and what to add to its variance.

        Resamples of a class with three rows, all right, show no spread. As in Agresti and Coull's
        interval, imagined successes and failures pull such a share from its bound. The classes
        divide one of each, most going to the rarest, so that many classes add no bias.
        """
        rows, shares, rarity = self.rows, self.shares, self._rarity
        assert shares is not None
        imagined = rarity / rarity.sum()
        pulled = (shares * rows + imagined) / (rows + 2 * imagined)
        variances = pulled * (1 - pulled) / np.maximum(rows + 2 * imagined - 1, 1)
        unseen = float((variances - shares * (1 - shares) * rarity).sum()) / len(rows) ** 2
        return float((pulled - shares).mean()), max(0.0, unseen)

    @property
    def _rarity(self) -> Array:
        return np.asarray(1 / np.maximum(self.rows, 1))


def stray_effects(shares: Array, has_rows: Array, answers: Array) -> list[float]:
    """Say how far a mean of classes moves without one, two or more of those that no row has.

    Only a class that is in so few `answers` that chance could have spared it is taken out.
    """
    absent = np.flatnonzero(~has_rows)
    absent = absent[np.argsort(answers[absent], kind="stable")]
    is_stray = answers[absent] < _FEW_ANSWERS
    rest = (shares.sum() - np.cumsum(shares[absent] * is_stray)) / (
        len(shares) - np.cumsum(is_stray)
    )
    return list(np.abs(rest - shares.mean()).tolist())
