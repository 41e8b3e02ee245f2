"""Refuses times among which a value's place in its season cannot be known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from reportgen.data.dataset import Dataset
from reportgen.data.labels import label_text
from reportgen.errors import Problem
from reportgen.models.predictions import Array
from reportgen.tasks.forecast.options import ForecastKeys
from reportgen.tasks.forecast.times.clocks import Times
from reportgen.tasks.forecast.times.steps import Steps
from reportgen.tasks.forecast.times.time_columns import history_name, time_text

_FEWEST_ALIKE = 3


@dataclass(frozen=True)
class GridChecks:
    """Checks the times of a timeline's entries. Each check may raise a Problem."""

    dataset: Dataset
    names: pd.Index
    times: Times
    is_past: Array
    """The history has the entry."""

    def refuse_other_stamps(self, step: Steps, is_scored: Array) -> None:
        """Refuse a history that marks its steps by other times than the backtest does."""
        series, sides = self.times.series, (self.is_past, is_scored)
        is_apart = np.bincount(series, self.is_past) > 0
        is_apart &= np.bincount(series, self.is_past & is_scored) == 0
        if not is_apart.any() or (stamps := step.stamps(self.times)) is None:
            return
        for one, other in (sides, sides[::-1]):
            usual = np.zeros(len(is_apart), np.int64)
            usual[series[one]] = stamps[one]
            is_usual = stamps == usual[series]
            is_wrong = is_apart & (np.bincount(series, one) >= _FEWEST_ALIKE)
            is_wrong &= np.bincount(series, (one & ~is_usual) | (other & is_usual)) == 0
            if is_wrong.any():
                past, own = (np.flatnonzero(side & (series == is_wrong.argmax())) for side in sides)
                raise self._out_of_step(past[np.abs(past - own[0]).argmin()], own[0])

    def refuse_crowded(self, step: Steps, is_crowded: Array, season: int) -> None:
        """Refuse two values within one step, unless each can count as a step of its own."""
        if season == 1:
            is_crowded = is_crowded & (self.is_past[1:] != self.is_past[:-1])
        if is_crowded.any():
            at = int(is_crowded.argmax())
            if self.is_past[at] != self.is_past[at + 1]:
                raise self._out_of_step(*((at, at + 1) if self.is_past[at] else (at + 1, at)))
            raise Problem(
                f"The values of {self._series(self.times.series[at])} at {self._time(at)} and "
                f"{self._time(at + 1)} lie within one step{step.words and f' ({step.words})'}, so "
                "their place in the season is unclear.",
                "Keep one value for each step. Give series with shorter steps their own dataset.",
                ("history",),
            )

    def refuse_misfit(self, step: Steps, season: int) -> None:
        """Refuse a season that is another length of time for some series than for the others."""
        if (calendars := step.calendars) and (odd := calendars.misfit(season)) is not None:
            per_day = calendars.per_day
            a_day = f", or {per_day:,} for a day" if per_day > 1 else ""
            raise Problem(
                f"A week has {calendars.week_lengths[odd]:,} steps for {self._series(odd)} and "
                f"{calendars.per_week:,} for most others, so a season of {season:,} steps is not "
                "the same time for all.",
                f"Write `season: {7 * per_day}` for a week of any calendar{a_day}. Or give each "
                "calendar its own dataset.",
                ("season",),
            )

    def _out_of_step(self, past: int, own: int) -> Problem:
        return Problem(
            f"The times of {history_name(self.dataset)} do not line up with the backtest's: for "
            f"{self._series(self.times.series[own])} it has {self._time(past)}, and the backtest "
            f"has {self._time(own)}.",
            "Mark each step by the same time in both, such as the first day of each month.",
            ("history",),
        )

    def _series(self, number: int) -> str:
        has_names = ForecastKeys.of(self.dataset.spec).series is not None
        return f"the series '{label_text(self.names[number])}'" if has_names else "the series"

    def _time(self, entry: int) -> str:
        return time_text(self.times.values[entry], self.times.offsets[entry])
