"""Compares each set of rows with the training rows, and profiles them for later diffs."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from msgspec.structs import replace

from reportgen.analyses.base import Analysis, Output
from reportgen.analyses.shifts.columns import compared_columns
from reportgen.analyses.shifts.comparing import Survey
from reportgen.analyses.shifts.finding import reviewed, shift_findings
from reportgen.analyses.shifts.judging import judged, weight_of
from reportgen.analyses.shifts.options import UnlabelledKeys
from reportgen.analyses.shifts.results import (
    SHIFT,
    SHIFT_FROM_OLD,
    ComparedSet,
    Shift,
    ShiftArrays,
    ShiftResults,
    output_columns,
)
from reportgen.analyses.shifts.row_sets import RowSet, row_sets
from reportgen.analyses.shifts.unlabelled import check_unlabelled
from reportgen.evaluation.predicting.runs import ModelRuns
from reportgen.evaluation.study import Study, StudyModel
from reportgen.results.data_measures import DataMetric
from reportgen.results.types import BASELINE, FEWEST_NAMED_ROWS, TEST_SET, Finding
from reportgen.spec.schema import DatasetSpec, Spec


class Shifts(Analysis):
    """Finds the columns in which the test, external and unlabelled rows differ."""

    data_metric_names = (SHIFT, SHIFT_FROM_OLD)

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self.needs_fitted = bool(study.dataset.for_models.table.unlabelled and self._models)
        self._is_test_shifted = False

    @classmethod
    def reads_features(cls, spec: Spec, block: DatasetSpec) -> bool:
        """Ask for the features if there are two sets to compare, or a gate on a shift."""
        has_others = block.test or block.external or UnlabelledKeys.of(block).unlabelled
        is_split = "split" in spec.model_fields_set and spec.split is not None
        is_gated = any(gate.metric in cls.data_metric_names for gate in spec.gates)
        return bool(has_others or is_split or is_gated)

    def check(self) -> None:
        """Refuse unlabelled rows that cannot be compared."""
        check_unlabelled(self.study)

    def data_metrics(self) -> Iterator[DataMetric]:
        """Offer gates the shift from the reference, and the shift from a diff's old side."""
        columns, names = (
            compared_columns(self.study.dataset.for_models),
            [rows.name for rows in self._sets],
        )
        columns += [name for model in self._models for name in output_columns(model.name).values()]
        hint = f"Add a `test`, `external` or `unlabelled` file, or gate '{SHIFT_FROM_OLD}'."
        yield DataMetric(SHIFT, names[1:], columns, 1.0, hint)
        yield DataMetric(SHIFT_FROM_OLD, names, columns, 1.0)

    def analyse_runs(self, runs: Mapping[str, ModelRuns]) -> Output:
        """Compare the columns and the models' outputs, and say what moved."""
        if not self._sets:
            return
        survey = Survey(self.study, self._sets)
        survey.add_columns()
        for model in self._models:
            survey.add_outputs(model, runs[model.name])
        order = [rows.name for rows in self._sets]
        comparisons = sorted(survey.comparisons, key=lambda each: order.index(each.set))
        shifts = judged(comparisons, len(self.study.spec.datasets))
        sets = {
            rows.name: self._outcome(rows, shifts, survey.failures[rows.name])
            for rows in self._sets[1:]
            if not rows.is_random
        }
        self._is_test_shifted = TEST_SET in sets and bool(sets[TEST_SET].shifted)
        yield from shift_findings(sets)
        yield ShiftResults(compared_sets=sets)
        yield ShiftArrays(shifts=shifts, profiles=survey.profiles)

    def review_findings(self, findings: list[Finding]) -> list[Finding]:
        """Put `data_shift` before, and in place of, advice about the models."""
        return reviewed(findings, self._is_test_shifted, bool(self.study.layout.folds))

    @cached_property
    def _sets(self) -> list[RowSet]:
        """List the sets, the reference first. A profile of very few rows would show those rows."""
        reference, *others = row_sets(self.study)
        if len(reference.rows) < FEWEST_NAMED_ROWS:
            return []
        return [reference, *(rows for rows in others if len(rows.rows) >= FEWEST_NAMED_ROWS)]

    @property
    def _models(self) -> list[StudyModel]:
        """List the models whose outputs are compared."""
        if not self.study.dataset.task.holds_out_rows:
            return []
        return [
            model
            for model in self.study.models
            if model.name != BASELINE and not model.ignores_features
        ]

    def _outcome(self, rows: RowSet, shifts: list[Shift], failures: dict[str, str]) -> ComparedSet:
        own = [shift for shift in shifts if shift.set == rows.name]
        moved = sorted((shift for shift in own if shift.shifted), key=weight_of)
        return ComparedSet(
            label=rows.label,
            reference=self._sets[0].label,
            rows=len(rows.rows),
            columns=sum(shift.role != "output" for shift in own),
            shifted=[replace(shift, before=None, after=None) for shift in moved],
            failures=failures,
        )
