"""Gives a diff the rows of its two sides."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd
from msgspec.structs import replace

from reportgen.analyses.base import all_analyses
from reportgen.diffs.records import Diff, Match
from reportgen.engine.threads import one_native_thread
from reportgen.evaluation.common_rows import rescored
from reportgen.evaluation.model_pair import ModelPair
from reportgen.evaluation.scored_rows import ScoredDataset
from reportgen.evaluation.shared_rows import SharedRows
from reportgen.results.arrays import Resampled
from reportgen.results.measures import MeasureKey, Scope
from reportgen.results.parts import Parts
from reportgen.results.store import Report
from reportgen.results.types import BASELINE, GateOutcome
from reportgen.spec.schema import Spec

if TYPE_CHECKING:
    from reportgen.evaluation.report_cache import Evaluation, OpenSpec

ChosenModels = tuple[Collection[tuple[str, str]], Collection[tuple[str, str]]]
"""Some models of the old side and some of the new, each as its dataset and its name."""


@dataclass(frozen=True)
class DiffSide:
    """Holds one side of a diff, with its rows."""

    report: Report
    datasets: Mapping[str, ScoredDataset]
    reopen: Callable[[], AbstractContextManager["OpenSpec"]] | None = None
    """Opens its spec again, to run its models; None for a report that was made earlier."""

    @property
    def spec(self) -> Spec:
        """Return its spec."""
        return next(iter(self.datasets.values())).spec


@dataclass(frozen=True)
class DiffSides:
    """Holds both sides of a diff, where neither was read from a site, which has no rows."""

    old: DiffSide
    new: DiffSide
    matches: Sequence[Match]
    on_same_rows: Callable[[ChosenModels], tuple["Evaluation", "Evaluation", list[str]]] | None = (
        None
    )
    """Runs some models as --same-test does; None unless both sides are specs in files."""

    @cached_property
    def pairs(self) -> list[ModelPair]:
        """List the models that both sides have, without the baseline."""
        olds, news = self.old.datasets, self.new.datasets
        return [
            ModelPair(olds[old.dataset], news[new.dataset], old.name, new.name, is_paired)
            for old, new, is_paired in self.matches
            if old and new and new.name != BASELINE
        ]

    @cached_property
    def shared_rows(self) -> dict[str, SharedRows | None]:
        """Find the rows that both sides have, in each dataset whose rows differ."""
        unpaired = {pair.new.dataset.name: pair for pair in self.pairs if not pair.is_paired}
        return {name: SharedRows.between(pair.old, pair.new) for name, pair in unpaired.items()}

    @cached_property
    def row_pairs(self) -> list[ModelPair]:
        """List the same models to compare row by row: on the shared rows, if the rows differ."""
        shared = (self.shared_rows.get(pair.new.dataset.name) for pair in self.pairs)
        return [
            own.narrowed(pair) if own else pair
            for own, pair in zip(shared, self.pairs, strict=True)
        ]

    def rescore(self, match: Match, key: MeasureKey) -> tuple[Resampled, Resampled] | None:
        """Work out a measure of both sides on the rows that both count."""
        old, new, _ = match
        assert old is not None and new is not None
        sides = (
            (self.old.datasets[old.dataset], old.name),
            (self.new.datasets[new.dataset], new.name),
        )
        return rescored(*sides, key)

    def added_to(self, diff: Diff) -> Diff:
        """Add to a diff of the reports what only their rows can tell."""
        with one_native_thread():
            found = [part for kind in all_analyses() for part in kind.analyse_diff(self)]
        flips = [pair.flips for pair in self.row_pairs if pair.flips]
        parts = [part for part in found if not isinstance(part, GateOutcome)]
        failures = {_check_of(own): own for own in found if isinstance(own, GateOutcome)}
        gates = [failures.get(_check_of(own), own) if own.passed else own for own in diff.gates]
        return replace(
            diff,
            flips=flips,
            gates=gates,
            passed=diff.passed and all(gate.passed for gate in gates),
            parts=Parts.of(Diff, [*diff.parts, *parts]),
        )

    def changed_rows(self) -> pd.DataFrame | None:
        """Tabulate each model's changed rows; None if no model's rows can be compared."""
        tables = [pair.changed_rows() for pair in self.row_pairs if pair.flips]
        if not tables:
            return None
        return pd.concat([table for table in tables if len(table)] or tables[:1], ignore_index=True)


def _check_of(outcome: GateOutcome) -> tuple[object, ...]:
    return outcome.dataset, outcome.model, outcome.metric, outcome.test, Scope.of(outcome)
