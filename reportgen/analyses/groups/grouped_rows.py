"""Splits one set of rows by the sensitive columns, and compares a model between the groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from reportgen.analyses.groups.figures import GroupFigures
from reportgen.analyses.groups.findings import Contrast, clearest_contrast
from reportgen.analyses.groups.gaps import TOO_FEW_GROUPS, gap_of, undefined_gap
from reportgen.analyses.groups.results import Gap, Group
from reportgen.analyses.slices.grouping import Slicing
from reportgen.data.dataset import Rows
from reportgen.evaluation.summarising.measuring import Measures
from reportgen.results.measures import ALL_ROWS, Measure, Scope
from reportgen.results.store import rounded
from reportgen.stats.metric import Metric, Scoring
from reportgen.stats.sample import Sample


class Compared(NamedTuple):
    """Holds one model's gaps on one set of rows, by column and then by metric."""

    gaps: dict[str, dict[str, Gap]]
    contrasts: dict[str, dict[str, Contrast]]
    """For the metrics in which two groups clearly differ."""


@dataclass(frozen=True)
class GroupedRows:
    """Holds the scored rows, or an external set, with the groups of each sensitive column."""

    sample: Sample
    slicings: dict[str, Slicing]
    metrics: Mapping[str, Metric]

    @cached_property
    def groups(self) -> dict[str, dict[str, Group]]:
        """Count each group's rows and positives, by column."""
        return {
            column: {
                name: self._counted(positions, is_compared=name not in slicing.leftovers)
                for name, positions in slicing.members.items()
            }
            for column, slicing in self.slicings.items()
        }

    def compare(self, scoring: Scoring, measures: Measures, false_alarms: float) -> Compared:
        """Find every gap. Each column has the chance `false_alarms` of a contrast from noise."""
        compared = Compared({}, {})
        for column, slicing in self.slicings.items():
            figures = self._figures(scoring, measures, column)
            level = false_alarms / max(1, len(figures))
            contrasts = compared.contrasts[column] = {
                name: found
                for name, own in figures.items()
                if (found := clearest_contrast(own, slicing.members, scoring, level))
            }
            pairs = {name: (own.lower, own.higher) for name, own in contrasts.items()}
            compared.gaps[column] = {
                name: gap_of(figures[name], pairs.get(name))
                if name in figures
                else _without_gap(measures[ALL_ROWS][name])
                for name in self.metrics
            }
        return compared

    def _figures(
        self, scoring: Scoring, measures: Measures, column: str
    ) -> dict[str, GroupFigures]:
        """Gather the figures of each metric that two groups or more have."""
        groups = {
            name: (measures[Scope(slice=column, slice_value=name)], scoring.subset(at))
            for name, at in self.slicings[column].members.items()
            if self.groups[column][name].is_compared
        }
        figures = {
            name: GroupFigures.of(
                metric,
                {group: (own[name], rows) for group, (own, rows) in groups.items()},
                (measures[ALL_ROWS][name], scoring),
            )
            for name, metric in self.metrics.items()
        }
        return {name: own for name, own in figures.items() if len(own.names) > 1}

    def _counted(self, positions: Rows, is_compared: bool) -> Group:
        dataset, rows = self.sample.dataset, self.sample.rows[positions]
        # Repeated folds score a row many times.
        rows = rows[np.append(True, rows[1:] != rows[:-1])]
        positives = prevalence = None
        if dataset.positive is not None:
            is_positive = dataset.y[rows] == dataset.positive
            weights = None if dataset.weights is None else dataset.weights[rows]
            positives = int(np.count_nonzero(is_positive))
            if weights is None or weights.any():
                prevalence = rounded(float(np.average(is_positive, weights=weights)))
        return Group(
            rows=len(rows), positives=positives, prevalence=prevalence, is_compared=is_compared
        )


def _without_gap(overall: Measure) -> Gap:
    is_defined = overall.estimate.value is not None
    return undefined_gap(TOO_FEW_GROUPS if is_defined else overall.estimate.reason)
