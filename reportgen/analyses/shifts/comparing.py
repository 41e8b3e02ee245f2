"""Measures each set's columns, and the models' outputs, against their reference."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import pandas as pd

from reportgen.analyses.shifts.cells import Cells
from reportgen.analyses.shifts.columns import kinds_to_compare
from reportgen.analyses.shifts.judging import Comparison
from reportgen.analyses.shifts.outputs import Outputs, held_out_outputs, outputs_of
from reportgen.analyses.shifts.profiling import FEWEST_GROUPS, profiles_of
from reportgen.analyses.shifts.results import Profile, Role, SetProfile, Worth
from reportgen.analyses.shifts.row_sets import RowSet
from reportgen.analyses.shifts.sampling import Likeness, RowSample
from reportgen.analyses.shifts.sizes import aspects_of, distance_of
from reportgen.data.dataset import Dataset
from reportgen.evaluation.predicting.runs import ModelRuns
from reportgen.evaluation.study import Study, StudyModel
from reportgen.results.types import FEWEST_NAMED_ROWS


@dataclass(frozen=True)
class Reference:
    """Holds some columns of the rows that the others are compared with, by name."""

    dataset: Dataset
    sample: RowSample
    columns: Mapping[str, Cells]
    likeness: Mapping[str, Likeness]
    whole: Callable[[str], pd.Series] | None = None
    """Gives all a column's cells, to tell which values are new."""
    luck: Mapping[str, float] = field(default_factory=dict)
    """For each column that is a model's output: how far it differs from one fit to another."""
    fewest_groups: int = FEWEST_GROUPS
    """That a category must span to be named."""

    @cached_property
    def profiles(self) -> dict[str, Profile]:
        """Sum up its own columns."""
        return self._profiles(self.sample, self.columns, None)

    def profiles_of(self, sample: RowSample, columns: Mapping[str, Cells]) -> dict[str, Profile]:
        """Sum up the same columns of another set."""
        return self._profiles(sample, columns, self.profiles)

    def _profiles(
        self, sample: RowSample, columns: Mapping[str, Cells], known: dict[str, Profile] | None
    ) -> dict[str, Profile]:
        features = len(self.dataset.features)
        return profiles_of(columns, self._worths(sample), features, known, self.fewest_groups)

    def compare(
        self, rows: RowSet, columns: Mapping[str, Cells], profiles: Mapping[str, Profile]
    ) -> Iterator[Comparison]:
        """Measure how the same columns of another set differ."""
        reference = self._unweighted if rows.sample.weights is None else self  # Like with like.
        before, after = self._worths(reference.sample), self._worths(rows.sample)
        for name, cells in columns.items():
            role: Role = "target" if name == self.dataset.target else "feature"
            aspects = aspects_of(
                reference.columns[name],
                cells,
                (before[name], after[name]),
                partial(self.whole, name) if self.whole else None,
                self.luck.get(name, 0.0),
            )
            yield Comparison(
                dataset=self.dataset.name,
                set=rows.name,
                column=name,
                role="output" if name in self.luck else role,
                aspects=list(aspects),
                before=reference.profiles[name],
                after=profiles[name],
                names=self._class_names if cells.kind == "classes" else {},
                is_by_chance=rows.is_random,
            )

    def _worths(self, sample: RowSample) -> dict[str, Worth]:
        return {name: likeness.worth(sample) for name, likeness in self.likeness.items()}

    @cached_property
    def _unweighted(self) -> "Reference":
        if self.sample.weights is None:
            return self
        plain = replace(self.sample, weights=None)
        columns = {
            name: plain.weighed(cells.kind, cells.values, cells.categories)
            for name, cells in self.columns.items()
        }
        return replace(self, sample=plain, columns=columns)

    @property
    def _class_names(self) -> Mapping[str, str]:
        return dict(zip(self.dataset.classes.sources, self.dataset.classes.names, strict=True))


@dataclass
class Survey:
    """Goes through a dataset's sets, and gathers their comparisons and their profiles."""

    study: Study
    sets: list[RowSet]
    """The reference first."""
    comparisons: list[Comparison] = field(default_factory=list, init=False)
    profiles: dict[str, SetProfile] = field(init=False)
    failures: dict[str, dict[str, str]] = field(init=False)
    """By set and model, why it could not predict."""
    _usual: Likeness | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self.profiles = {rows.name: SetProfile(columns={}, outputs={}) for rows in self.sets}
        self.failures = {rows.name: {} for rows in self.sets}

    def add_columns(self) -> None:
        """Profile each feature and the target in every set, and compare it with the reference."""
        first, *others = self.sets
        kinds = kinds_to_compare(first.dataset, first.sample.frame)
        if not kinds:
            return
        columns = first.sample.columns(kinds)
        alone = {name: Likeness.of(first.sample, cells) for name, cells in columns.items()}
        self._usual = Likeness.usual(list(alone.values()))
        likeness = {name: own.at_least(self._usual) for name, own in alone.items()}
        reference = Reference(first.dataset, first.sample, columns, likeness, first.whole_column)
        if self.study.dataset.members:  # A group of them is only one of the report's rows.
            reference = replace(reference, fewest_groups=FEWEST_NAMED_ROWS)
        self.profiles[first.name].columns.update(reference.profiles)
        for rows in others:
            held = set(kinds)
            if rows.kind == "unlabelled":
                held = set(rows.sample.frame.columns) - {first.dataset.target}
            columns = rows.sample.columns({name: kinds[name] for name in kinds if name in held})
            profiles = reference.profiles_of(rows.sample, columns)
            self.profiles[rows.name].columns.update(profiles)
            self.comparisons += reference.compare(rows, columns, profiles)

    def add_outputs(self, model: StudyModel, runs: ModelRuns) -> None:
        """Profile a model's outputs in every set, and compare them with held-out rows' outputs."""
        by_set = (
            outputs_of(self.study, model, runs, rows, self.failures[rows.name])
            for rows in self.sets
        )
        found = [outputs for outputs in by_set if outputs]
        tested = next((outputs for outputs in found if outputs.rows.kind == "test"), None)
        for outputs in found:
            rows, held_out = outputs.rows, tested
            if tested is None or outputs is tested:
                held_out = (
                    None if rows.is_random else held_out_outputs(self.study, runs, self.sets[0])
                )
            reference = self._output_reference(model.name, held_out or outputs)
            columns = {
                name: cells
                for name, cells in outputs.columns(model.name).items()
                if name in reference.columns and name not in self.profiles[rows.name].columns
            }
            profiles = reference.profiles_of(rows.sample, columns)
            self.profiles[rows.name].outputs.update(profiles)
            if held_out is not None:
                self.comparisons += reference.compare(rows, columns, profiles)

    def _output_reference(self, model: str, outputs: Outputs) -> Reference:
        sample, columns = outputs.rows.sample, outputs.columns(model)
        by_fold = list(outputs.columns_by_fold(model))
        # Each fit has its own scale, as a tree has its own few scores.
        luck = {
            name: max((distance_of(cells, own[name]) for own in by_fold if name in own), default=0)
            for name, cells in columns.items()
        }
        likeness = {
            name: Likeness.of(sample, cells).at_least(self._usual)
            for name, cells in columns.items()
        }
        return Reference(self.sets[0].dataset, sample, columns, likeness, luck=luck)
