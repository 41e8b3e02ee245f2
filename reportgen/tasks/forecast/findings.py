"""Raises findings about a backtest, and about a model's bias and intervals."""

from collections.abc import Iterator, Sequence

import numpy as np

from reportgen.evaluation.study import Study
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.results.notation import number
from reportgen.results.types import Finding
from reportgen.stats.intervals import measure
from reportgen.tasks.forecast.backtest import Backtest
from reportgen.tasks.forecast.metrics import BIAS, absolute_errors
from reportgen.tasks.forecast.results import IntervalScore
from reportgen.tasks.forecast.times.timeline import differ

_LEAST_BIAS = 0.3
"""As a share of the mean absolute error."""
_LEAST_MISS, _MOST_MISSES = 0.05, 1.5
"""Coverage matters if it is this far from its level, or misses this many times too often."""


def conflicting_actuals(study: Study) -> Iterator[Finding]:
    """Point out rows whose actual value is not the one that the history, or another row, has."""
    timeline, rows = Backtest.of(study.dataset).timeline, study.layout.scored
    known = timeline.values[timeline.of_rows[rows]]
    if count := np.count_nonzero(differ(study.dataset.y[rows], known)):
        yield Finding(
            code="conflicting_actuals",
            model=None,
            message=f"{count:,} of the {len(rows):,} scored rows have another actual value than "
            "the history, or an earlier cutoff, has for the same series and time.",
            advice="Check that both have the same units and times. Forecasts are scored against "
            "their own rows' values, but scales and the baseline come from the history's.",
        )


def biased_forecast(model: EvaluatedModel) -> Iterator[Finding]:
    """Point out forecasts that are too high or too low on average, by much of their error."""
    sample, bias = model.scoring.sample, measure(BIAS, model.scoring).estimate
    if bias.value is None or bias.low is None or bias.high is None or bias.low <= 0 <= bias.high:
        return
    if abs(bias.value) >= _LEAST_BIAS * sample.mean(absolute_errors(model.scoring))[0]:
        size = sample.mean(np.abs(sample.truth))[0]
        share = f", which is {abs(bias.value) / size:.1%} of the mean actual value" if size else ""
        yield model.finding(
            "biased_forecast",
            f"Its forecasts are too {'high' if bias.value > 0 else 'low'} by "
            f"{number(abs(bias.value))} on average{share}.",
            "Look for a trend or a change of level that it misses, or a transform that is not "
            "undone.",
        )


def miscalibrated_intervals(
    model: EvaluatedModel, scores: Sequence[IntervalScore]
) -> Iterator[Finding]:
    """Point out the interval that covers too little, or else too much, by the widest margin."""
    narrow, wide = [], []
    for score in scores:
        found, level = score.coverage, score.level
        if found.value is None or found.low is None or found.high is None:
            continue
        shortfall = level - found.value
        if found.high < level and shortfall >= min(_LEAST_MISS, (_MOST_MISSES - 1) * (1 - level)):
            narrow.append((shortfall, _claim(score)))
        elif found.low > level and -shortfall >= min(_LEAST_MISS, 0.8 * (1 - level)):
            wide.append((-shortfall, _claim(score)))
    if narrow:
        advice = "It is surer than it should be. Widen them, for example by conformal prediction."
        yield model.finding("narrow_intervals", max(narrow)[1], advice)
    elif wide:
        advice = "They could be narrower, unless many actual values lie on an end, such as 0."
        yield model.finding("wide_intervals", max(wide)[1], advice)


def _claim(score: IntervalScore) -> str:
    share = score.coverage.value or 0.0
    only = "only " if share < score.level else ""
    return f"Its {score.level * 100:g}% intervals hold {only}{share:.1%} of the actual values."
