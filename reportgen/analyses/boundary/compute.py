"""Runs a classifier on a grid over its two features."""

import numpy as np
import pandas as pd

from reportgen.analyses.base import Analysis
from reportgen.analyses.boundary.options import BoundaryKeys
from reportgen.analyses.boundary.results import Boundary, BoundaryArrays
from reportgen.engine.jobs import Work
from reportgen.evaluation.predicting.runs import ModelRuns, fitted_model
from reportgen.evaluation.study import StudyModel
from reportgen.models.thresholds import labelled
from reportgen.results.store import rounded
from reportgen.stats.rounding import floats

_GRID, _MOST_POINTS = 70, 600


class DecisionBoundary(Analysis):
    """Records each model's classes and scores on a grid, with some of the scored rows."""

    needs_fitted = True

    @property
    def is_wanted(self) -> bool:
        """Run only with `decision_boundary: true`."""
        return BoundaryKeys.of(self.study.spec).decision_boundary

    def check(self) -> None:
        """Refuse anything but a classifier on two numeric features."""
        study, kinds = self.study, list(self.study.dataset.kinds.values())
        if kinds != ["number", "number"] or not (study.dataset.has_classes and study.uses_features):
            message = "A decision boundary needs a classifier and exactly two numeric features."
            study.problems.add(message, "Name two under `features`.", ("decision_boundary",))

    def probe_model(self, model: StudyModel, runs: ModelRuns) -> Work[list[BoundaryArrays]]:
        """Predict a grid that spans the scored rows."""
        yield from ()
        if (fitted := fitted_model(model, runs.final)) is None:
            return []
        from reportgen.engine.quiet import quietly
        from reportgen.engine.threads import one_thread

        dataset, threshold = self.study.dataset, runs.final.threshold
        rows = np.unique(self.study.layout.scored)
        rows = rows[:: -(-len(rows) // _MOST_POINTS)]
        points = dataset.frame[dataset.features].take(rows).astype(float).dropna()
        low, high = points.min().to_numpy(), points.max().to_numpy()
        margin = np.where(high > low, high - low, 1) * 0.08
        x, y = np.linspace(low - margin, high + margin, _GRID).T
        cells = np.column_stack([side.ravel() for side in np.meshgrid(x, y)])
        with one_thread(), quietly():
            grid = pd.DataFrame(cells, columns=dataset.features)
            answers = fitted.predict(fitted.columns_at(grid, dataset, rows))
        answers = labelled(answers, threshold, dataset.positive)
        scale = (
            None if dataset.positive is None else threshold.scale if threshold else answers.scale
        )
        usual = {"probability": 0.5, "decision": 0.0, None: None}[scale]
        assert answers.predicted is not None
        boundary = Boundary(
            features=(dataset.features[0], dataset.features[1]),
            x=floats(x),
            y=floats(y),
            predicted=answers.predicted.reshape(_GRID, _GRID).tolist(),
            scores=scale and [floats(row) for row in answers.on(scale).reshape(_GRID, _GRID)],
            scale=scale,
            level=threshold.value if threshold else usual,
            points=[
                (rounded(across), rounded(up), int(dataset.y[row]))
                for row, across, up in points.itertuples()
            ],
        )
        return [BoundaryArrays(boundary=boundary)]
