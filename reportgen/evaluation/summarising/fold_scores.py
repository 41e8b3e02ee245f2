"""Scores a model in each fold."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import nan

import numpy as np

from reportgen.evaluation.predicting.runs import pooled_predictions
from reportgen.evaluation.predicting.training import Run, train_scored_folds
from reportgen.evaluation.study import Study
from reportgen.models.predictions import Array
from reportgen.results.types import FoldScores
from reportgen.stats.metric import Metric, Scoring, Undefined
from reportgen.stats.rounding import optional


@dataclass(frozen=True)
class FoldValues:
    """Holds a metric's value in each fold, with NaN where it is undefined and the first reason."""

    all: Array
    reason: str | None

    @classmethod
    def of(cls, metric: Metric, scorings: Sequence[Scoring | str]) -> "FoldValues":
        """Compute a metric on each fold's rows; text stands for a fit that was refused."""
        values, reason = [], None
        for scoring in scorings:
            try:
                if isinstance(scoring, str):
                    raise Undefined(f"the model refuses so few rows: {scoring}")
                values.append(metric.evaluate(scoring)[0])
            except Undefined as undefined:
                values.append(nan)
                reason = reason or str(undefined)
        return cls(np.array(values), reason)

    @property
    def valid(self) -> Array:
        """Return the values that are defined."""
        return np.asarray(self.all[np.isfinite(self.all)])

    @property
    def mean(self) -> float | None:
        """Average the defined values."""
        return optional(self.valid.mean()) if len(self.valid) else None

    @property
    def std(self) -> float | None:
        """Return the standard deviation of the defined values."""
        return optional(self.valid.std()) if len(self.valid) > 1 else None


def pooled(study: Study, runs: list[Run]) -> Scoring:
    """Put the folds' held-out rows together, in the table's order."""
    rows = study.layout.folded[study.layout.scored_order]
    return Scoring(study.stand_in(rows), pooled_predictions(study.layout, runs))


def held_out(study: Study, runs: list[Run]) -> list[Scoring | str]:
    """Return each fold's held-out rows or its error; all together, if the folds are tiny."""
    if study.layout.pools_folds:
        return [next((run.error for run in runs if run.error), None) or pooled(study, runs)]
    return [run.error or run.held_out[0] for run in runs]


def trained_on(study: Study, runs: list[Run]) -> list[Scoring | str]:
    """Return each fold's training rows or its error; only some, if the folds are tiny."""
    scored = runs[train_scored_folds(study)]
    return [str(run.error) if run.train is None else run.train for run in scored]


def fold_scores(study: Study, runs: list[Run]) -> dict[str, FoldScores]:
    """Compute every metric over the folds."""
    if not runs:
        return {}
    held, trained, is_pooled = (
        held_out(study, runs),
        trained_on(study, runs),
        study.layout.pools_folds,
    )
    scores = {}
    for name, metric in study.metrics.items():
        values = FoldValues.of(metric, held)
        valid = len(values.valid) * (len(runs) if is_pooled else 1)
        scores[name] = FoldScores(
            mean=values.mean,
            std=values.std,
            folds=[] if is_pooled else [optional(value) for value in values.all],
            valid=valid,
            train=FoldValues.of(metric, trained).mean,
            pooled=is_pooled,
            reason=values.reason and f"{values.reason} (defined on {valid} of {len(runs)} folds)",
        )
    return scores
