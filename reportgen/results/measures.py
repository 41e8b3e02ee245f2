"""Describes what was measured in one form, so that diffs, gates and DataFrames need no other."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from reportgen.results.arrays import DatasetArrays, ModelArrays, Resampled
from reportgen.results.types import Count, DatasetResult, Estimate, MetricInfo, ModelResult, Subset


class Scope(NamedTuple):
    """Says what a metric is measured on: the scored rows, a class, a slice, a set or a gap."""

    class_name: str | None = None
    slice: str | None = None
    slice_value: str | None = None
    set: str | None = None
    gap: str | None = None
    """A sensitive column: the measure is the metric's largest difference between its groups."""
    ratio: str | None = None
    """Likewise, for its lowest value over its highest."""

    @classmethod
    def of(cls, record: object) -> "Scope":
        """Read the scope of a gate, an outcome or a change, which have the same fields."""
        return cls(*(getattr(record, field) for field in cls._fields))

    @property
    def kind(self) -> Literal["all", "class", "slice", "set", "gap", "ratio"]:
        """Say which kind of scope it is."""
        if self.class_name is not None:
            return "class"
        if self.slice is not None:
            return "slice"
        if self.gap is not None:
            return "gap"
        if self.ratio is not None:
            return "ratio"
        return "all" if self.set is None else "set"


def intersection_name(parts: Iterable[str]) -> str:
    """Name an intersection of columns, or one of its slices from their values."""
    return " & ".join(parts)


ALL_ROWS = Scope()
MeasureKey = tuple[str, Scope]
"""A metric's name and a scope, which identify one of a model's measures."""


def key_text(key: MeasureKey) -> str:
    """Write a measure's key as text, for a stored mapping."""
    metric, scope = key
    named = sorted(pair for pair in scope._asdict().items() if pair[1] is not None)
    return json.dumps([metric, *named])


@dataclass(frozen=True)
class Measure:
    """Holds one metric of one model on one scope, with its interval and its resamples."""

    metric: str
    info: MetricInfo
    estimate: Estimate
    resampled: Resampled | None = None
    scope: Scope = ALL_ROWS
    size: Count | None = None
    """The rows, or the weight, of a scope that is less than all rows."""
    rows_hash: str | None = None
    """Where a scope's rows could change while the scored rows stay, this tells when they did."""
    between: Mapping[str, Resampled] | None = None
    """For a gap or a ratio, in place of resamples of its own: those of each group."""
    detail: str = ""
    """What a gate adds to its value, such as the groups at the two ends of a gap."""

    @property
    def key(self) -> MeasureKey:
        """Return what identifies it among a model's measures."""
        return self.metric, self.scope


def estimates_of(measures: Mapping[str, Measure]) -> dict[str, Estimate]:
    """Pick what results.json stores of some measures."""
    return {name: measure.estimate for name, measure in measures.items()}


def resamples_of(measures: Mapping[str, Measure]) -> dict[str, Resampled]:
    """Pick what the arrays file stores of some measures."""
    return {name: measure.resampled for name, measure in measures.items() if measure.resampled}


def subset_of(rows: int, measures: Mapping[str, Measure]) -> Subset:
    """Store the measures of some set of rows."""
    return Subset(rows=rows, metrics=estimates_of(measures))


@dataclass(frozen=True)
class ReportedModel:
    """Gives all that a report stores about one model on one dataset."""

    dataset: str
    data: DatasetResult
    data_arrays: DatasetArrays
    name: str

    @property
    def result(self) -> ModelResult:
        """Return its entry in results.json."""
        return self.data.models[self.name]

    @property
    def arrays(self) -> ModelArrays:
        """Return its curves and resamples."""
        return self.data_arrays.models[self.name]

    @cached_property
    def measures(self) -> dict[MeasureKey, Measure]:
        """Collect its measures on each set of rows, and those of every task and analysis."""
        found = list(self.read_measures(self.result.metrics, self.arrays.resamples))
        for name, subset in self.result.external.items():
            resamples = self.arrays.external_resamples.get(name, {})
            fingerprint = self.data_arrays.external_fingerprints.get(name)
            found += self.read_measures(
                subset.metrics, resamples, Scope(set=name), subset.rows, fingerprint
            )
        for part in self.result.parts:
            found += part.measures(self)
        return {measure.key: measure for measure in found}

    def label_of(self, metric: str) -> str:
        """Return what pages call one of its metrics."""
        labels = (own.info.label for own in self.measures.values() if own.metric == metric)
        return next(labels, metric)

    def read_measures(
        self,
        estimates: Mapping[str, Estimate],
        resamples: Mapping[str, Resampled],
        scope: Scope = ALL_ROWS,
        size: Count | None = None,
        rows_hash: str | None = None,
    ) -> Iterable[Measure]:
        """Join stored estimates of the report's own metrics with their resamples."""
        return (
            Measure(
                name, self.data.metrics[name], estimate, resamples.get(name), scope, size, rows_hash
            )
            for name, estimate in estimates.items()
        )


def reported_models(
    datasets: Mapping[str, DatasetResult], arrays: Mapping[str, DatasetArrays]
) -> Iterator[ReportedModel]:
    """Go through every model of every dataset, in the spec's order."""
    for dataset, data in datasets.items():
        for name in data.models:
            yield ReportedModel(dataset, data, arrays[dataset], name)
