"""Searches each model's scored rows for slices where it is weak."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

import numpy as np

from reportgen.analyses.base import Analysis, Output
from reportgen.analyses.discovery.candidates import Candidate
from reportgen.analyses.discovery.changes import changed_slices
from reportgen.analyses.discovery.describing import (
    common_fields,
    rule_of,
    telling_metrics,
    value_on,
)
from reportgen.analyses.discovery.guessing import Guesser
from reportgen.analyses.discovery.options import DiscoveryKeys
from reportgen.analyses.discovery.results import MOST_SHOWN, ChangedSlices, WeakSlice, WeakSlices
from reportgen.analyses.discovery.rows import (
    SearchRows,
    SearchTable,
    search_rows,
    searchable_columns,
)
from reportgen.analyses.discovery.search import FALSE_ALARMS, distinct_slices
from reportgen.evaluation.diff_sides import DiffSides
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.results.notation import number
from reportgen.results.store import rounded
from reportgen.results.types import BASELINE
from reportgen.spec.schema import DatasetSpec, Spec
from reportgen.stats.intervals import measure
from reportgen.stats.metric import Scoring


class Discovery(Analysis):
    """Names the slices, of one or two conditions, where a model is weak or a version changed."""

    @classmethod
    def samples_features(cls, spec: Spec, block: DatasetSpec) -> bool:
        """Ask for the features unless `discover` is false."""
        return DiscoveryKeys.of(spec).discover

    @property
    def is_wanted(self) -> bool:
        """Run unless `discover` is false, or the models are scored on their own training rows."""
        return DiscoveryKeys.of(self.study.spec).discover and self.study.dataset.task.holds_out_rows

    def analyse_dataset(self) -> Output:
        """Bin the columns, once for all models."""
        _ = self._rows
        return ()

    def analyse_model(self, model: EvaluatedModel) -> Output:
        """Store the slices where a model is weak."""
        if self._rows is None or model.name == BASELINE:
            return
        spec = self.study.spec
        searches = sum(len(spec.models_on(name)) for name in spec.datasets)
        found = weak_slices(self._rows, model.scoring, FALSE_ALARMS / searches)
        described = filter(None, (self._described(each, model.scoring) for each in found))
        yield WeakSlices(discovered=list(islice(described, MOST_SHOWN)))

    @classmethod
    def analyse_diff(cls, sides: DiffSides) -> Iterator[ChangedSlices]:
        """Name the slices where the models got worse or better."""
        if DiscoveryKeys.of(sides.new.spec).discover:
            yield ChangedSlices(discovered=changed_slices(sides.row_pairs))

    def describe_method(self) -> dict[str, str]:
        """Say what was searched."""
        if self._rows is None:
            return {}
        rows = f"a sample of {len(self._rows):,}" if self._rows.is_sample else "the"
        return {
            "Weak slices": f"Slices of one or two conditions were sought in {rows} scored rows, "
            f"among {len(self._rows.columns):,} of the columns, allowing for their number."
        }

    @cached_property
    def _table(self) -> SearchTable:
        dataset, rows = self.study.dataset, self.study.layout.scored
        return SearchTable(searchable_columns(dataset, rows), [(dataset.table, rows)])

    @cached_property
    def _rows(self) -> SearchRows | None:
        layout = self.study.layout
        return search_rows(self.study.dataset, layout.scored, layout.folding.rule, self._table)

    def _described(self, found: Candidate, scoring: Scoring) -> WeakSlice | None:
        """Measure a slice on all the scored rows, by the first metric that is worse in it."""
        rows, reported = scoring.sample.rows, self.study.metrics
        rule = rule_of(found)
        is_inside = self._table.meeting(rule)
        inside, outside = np.flatnonzero(is_inside), np.flatnonzero(~is_inside)
        for metric in telling_metrics(found, scoring, reported):
            here, elsewhere = (value_on(metric, scoring, which) for which in (inside, outside))
            if metric.merit(here) < metric.merit(elsewhere):
                return WeakSlice(
                    **common_fields(rule, rows[inside], metric, reported),
                    estimate=measure(metric, scoring.subset(inside)).estimate,
                    elsewhere=rounded(elsewhere),
                    symptom=self._symptom_words(found),
                    allows_for_difficulty=found.symptom.allows_for_difficulty,
                )
        return None

    def _symptom_words(self, found: Candidate) -> str:
        assert self._rows is not None
        values, weights = found.symptom.values[found.inside], self._rows.weights[found.inside]
        mean = float(np.average(np.nan_to_num(values), weights=weights * np.isfinite(values)))
        return found.symptom.words.format(mean=number(mean), points=f"{100 * mean:.2g}")


def weak_slices(rows: SearchRows, scoring: Scoring, level: float) -> Iterator[Candidate]:
    """Find where a model shows the symptoms that its task looks for."""
    task = scoring.sample.dataset.task
    symptoms = list(task.symptoms(scoring.subset(rows.positions), Guesser(rows)))
    return distinct_slices(rows, symptoms, level)
