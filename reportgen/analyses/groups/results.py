"""Defines what a report stores about the groups of its sensitive columns."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from reportgen.analyses.slices.results import SliceArrays, SliceHashes, SliceResults
from reportgen.errors import listed
from reportgen.results.arrays import DatasetArrays, ModelArrays, Resampled
from reportgen.results.measures import Measure, ReportedModel, Scope
from reportgen.results.parts import Part, Record
from reportgen.results.types import DatasetResult, Estimate, MetricInfo, ModelResult


class Group(Record, frozen=True, kw_only=True):
    """Counts the scored rows of one group."""

    rows: int
    positives: int | None = None
    """The rows of the positive class, if there is one."""
    prevalence: float | None = None
    """Their share, by weight."""
    is_compared: bool = True
    """False for the pooled small groups, and for rows whose cell is empty."""


class GroupCounts(Part, frozen=True, kw_only=True):
    """Holds a dataset's groups, and names what is measured in each whatever the spec lists."""

    extends = DatasetResult

    groups: dict[str, dict[str, Group]] = {}
    """By column, then by value, in the order of the values."""
    external_groups: dict[str, dict[str, dict[str, Group]]] = {}
    """The same for each external set."""
    group_metrics: dict[str, MetricInfo] = {}


class GroupHashes(Part, frozen=True, kw_only=True):
    """Holds, by external set and then by column, a hash that changes with the groups' rows."""

    extends = DatasetArrays

    external_group_hashes: dict[str, dict[str, str]] = {}


class Gap(Record, frozen=True, kw_only=True):
    """Says how far one metric differs between the groups of one column."""

    gap: Estimate
    """The highest value minus the lowest."""
    ratio: Estimate
    """The lowest value over the highest."""
    lowest: str | None = None
    highest: str | None = None
    clearest: tuple[str, str] | None = None
    """The lower and the higher group of the pair that differs most surely, if any pair differs
    beyond the noise of all comparisons and by enough to matter."""


class GroupResults(Part, frozen=True, kw_only=True):
    """Holds a model's gaps, and those figures of its groups that its slices lack."""

    extends = ModelResult

    group_scores: dict[str, dict[str, dict[str, Estimate]]] = {}
    """By column, then value, then metric."""
    gaps: dict[str, dict[str, Gap]] = {}
    """By column, then metric."""
    external_group_scores: dict[str, dict[str, dict[str, dict[str, Estimate]]]] = {}
    """By external set, then as `group_scores`, but with every metric."""
    external_gaps: dict[str, dict[str, dict[str, Gap]]] = {}

    def measures(self, model: ReportedModel) -> Iterator[Measure]:
        """List the groups' further figures, and each metric's gap and ratio in each set."""
        for stored in stored_columns(model.data, model.result):
            resamples, rows_hash = _resamples(model, stored), _rows_hash(model, stored)
            if stored.external is None:
                slices = model.result.part(SliceResults).slices[stored.name]
                for name, estimates in self.group_scores[stored.name].items():
                    scope, size = Scope(slice=stored.name, slice_value=name), slices[name].rows
                    for metric, estimate in estimates.items():
                        info, resampled = stored.infos[metric], resamples[name].get(metric)
                        yield Measure(metric, info, estimate, resampled, scope, size, rows_hash)
            for metric, gap in stored.gaps.items():
                between = {
                    name: resamples[name][metric]
                    for name, group in stored.groups.items()
                    if group.is_compared and metric in resamples[name]
                }
                for estimate, scope in (
                    (gap.gap, Scope(gap=stored.name, set=stored.external)),
                    (gap.ratio, Scope(ratio=stored.name, set=stored.external)),
                ):
                    # Whichever way the metric improves, groups that are closer are better.
                    info = replace(
                        stored.infos[metric], greater_is_better=scope.kind == "ratio", ideal=None
                    )
                    yield Measure(
                        metric,
                        info,
                        estimate,
                        scope=scope,
                        rows_hash=rows_hash,
                        between=between,
                        detail=stored.ends_in_words(metric),
                    )


class GroupArrays(Part, frozen=True, kw_only=True):
    """Holds the resamples of a model's `group_scores` and `external_group_scores`."""

    extends = ModelArrays

    group_resamples: dict[str, dict[str, dict[str, Resampled]]] = {}
    external_group_resamples: dict[str, dict[str, dict[str, dict[str, Resampled]]]] = {}


@dataclass(frozen=True)
class StoredColumn:
    """Gathers one model's results on one sensitive column, in one set of rows."""

    data: DatasetResult
    result: ModelResult
    name: str
    external: str | None
    """The external set, or None for the scored rows."""

    @cached_property
    def groups(self) -> dict[str, Group]:
        """Return the groups, in the order of their values."""
        counts = self.data.part(GroupCounts)
        if self.external is None:
            return counts.groups[self.name]
        return counts.external_groups[self.external][self.name]

    @cached_property
    def gaps(self) -> dict[str, Gap]:
        """Return each metric's gap."""
        own = self.result.part(GroupResults)
        return (own.gaps if self.external is None else own.external_gaps[self.external])[self.name]

    @cached_property
    def infos(self) -> dict[str, MetricInfo]:
        """Describe every metric that is compared, the task's first."""
        return self.data.part(GroupCounts).group_metrics | self.data.metrics

    @cached_property
    def estimates(self) -> dict[str, dict[str, Estimate]]:
        """Gather each group's figures, by metric."""
        own = self.result.part(GroupResults)
        if self.external is not None:
            return own.external_group_scores[self.external][self.name]
        slices, further = self.result.part(SliceResults).slices, own.group_scores
        return {
            group: slices[self.name][group].metrics | further[self.name][group]
            for group in self.groups
        }

    @property
    def left_out(self) -> int:
        """Count the rows that belong to no group that is compared."""
        return sum(group.rows for group in self.groups.values() if not group.is_compared)

    def ends_in_words(self, metric: str) -> str:
        """Say between which groups a metric's gap lies, and what it leaves out."""
        words = f"from “{self.gaps[metric].lowest}” to “{self.gaps[metric].highest}”"
        if self.left_out:
            rows = f"{self.left_out:,} of the {self.data.row_names[1]}"
            words += f", leaving out {rows}, in small or unstated groups"
        lacking = [
            f"“{name}”"
            for name, group in self.groups.items()
            if group.is_compared and self.estimates[name][metric].value is None
        ]
        return f"{words}; it is undefined for {listed(lacking, 3)}" if lacking else words


def stored_columns(data: DatasetResult, result: ModelResult) -> Iterator[StoredColumn]:
    """Go through a model's sensitive columns in the scored rows, and then in each external set."""
    own = result.part(GroupResults)
    for external in (None, *own.external_gaps):
        yield from (StoredColumn(data, result, name, external) for name in own.gaps)


def column_in_set(column: str, external: str | None) -> str:
    """Name a sensitive column, and its external set if it has one."""
    return column if external is None else f"{column} in the set {external}"


def _resamples(model: ReportedModel, stored: StoredColumn) -> dict[str, dict[str, Resampled]]:
    """Gather each group's resamples, by metric."""
    own = model.arrays.part(GroupArrays)
    if stored.external is not None:
        return own.external_group_resamples[stored.external][stored.name]
    of_slices = model.arrays.part(SliceArrays).slice_resamples[stored.name]
    further = own.group_resamples.get(stored.name, {})
    return {name: resamples | further.get(name, {}) for name, resamples in of_slices.items()}


def _rows_hash(model: ReportedModel, stored: StoredColumn) -> str | None:
    if stored.external is None:
        return model.data_arrays.part(SliceHashes).slice_hashes.get(stored.name)
    hashes = model.data_arrays.part(GroupHashes).external_group_hashes
    return hashes.get(stored.external, {}).get(stored.name)
