"""Defines how a task says what each single row costs a model, and what shows a weak slice."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from reportgen.models.predictions import Array


@dataclass(frozen=True)
class RowLoss:
    """Holds a loss for each scored row. Lower is better, and NaN means that a row has none.

    Between two versions, a row is fixed where its loss fell, and broken where it rose.
    """

    metric: str
    """The name of a metric that follows the mean of these losses."""
    values: Array
    """True for a wrong row, where rows are only right or wrong; otherwise numbers."""
    difficulty: Array | None = None
    """The same loss for a simple yardstick, such as a naive forecast, if the task has one."""


BEATEN = "A simple model does better"
MISSES_PATTERN = "Misses what a simple model sees"
MOST_GUESSED_LABELS = 20
Guess = Callable[[Array], Array]
"""Predicts some values from each row's features, with a simple model that never saw that row."""


@dataclass(frozen=True)
class Symptom:
    """Holds a value for each row, whose mean in a slice is above 0 only if something is wrong.

    The search names a slice where that mean is clearly above both 0 and that of the other rows.
    """

    loss: RowLoss
    """The loss that it speaks of."""
    values: Array
    words: str = ""
    """What is wrong in a slice that shows it. `{mean}` and `{points}` give its mean value."""
    confirmed_by: Sequence[Array] = ()
    """Where difficulty raises the values too: others that it does not. One must be above 0."""
    unless: Array | None = None
    """The losses of a yardstick. A slice where those rise about as much is only difficult."""
    least_effect: float = 0.1
    """In standard deviations of a row. With rows enough, every model is a little off somewhere."""
    allows_for_difficulty: bool = True
    is_weakness: bool = True
    """It is about one version, and not a change between two."""
    noise: Sequence[Array] = ()
    """How training again would move the values: a slice's variance is the sum of their squares."""


def symptoms_of(loss: RowLoss) -> Iterator[Symptom]:
    """Look for high losses, beyond what those of the task's yardstick explain."""
    values = loss.values.astype(float)
    is_known = np.isfinite(values if loss.difficulty is None else values + loss.difficulty)
    if not is_known.any():
        return
    if loss.difficulty is None:
        yield Symptom(
            loss,
            values - values[is_known].mean(),
            "Worse than on other rows",
            allows_for_difficulty=False,
        )
        return
    theirs = loss.difficulty.astype(float)
    yield Symptom(loss, values - theirs, BEATEN)
    own, other = (each - each[is_known].mean() for each in (values, theirs))
    slope = own[is_known] @ other[is_known] / (other[is_known] @ other[is_known] or 1)
    yield Symptom(
        loss,
        own - max(slope, 0) * other,
        "Does worse here, though a simple model does not",
        unless=theirs,
    )
