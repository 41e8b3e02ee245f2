"""Picks each model's worst errors, and writes out their cells."""

from collections.abc import Iterator

import pandas as pd

from reportgen.analyses.base import Analysis, Output
from reportgen.analyses.worst_rows.options import WorstRowKeys
from reportgen.analyses.worst_rows.results import BrokenRow, BrokenRows, WorstRow, WorstRowResults
from reportgen.data.dataset import Dataset
from reportgen.data.labels import label_text
from reportgen.evaluation.diff_sides import DiffSides
from reportgen.evaluation.model_pair import ModelPair
from reportgen.evaluation.study import Study
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.results.notation import answer_names
from reportgen.results.store import rounded
from reportgen.results.types import BASELINE
from reportgen.spec.problems import Problems
from reportgen.spec.rules import refuse
from reportgen.spec.schema import DatasetSpec, Spec
from reportgen.stats.metric import Scoring

_MOST_CELLS, _LONGEST_CELL = 30, 200


class WorstRows(Analysis):
    """Lists as many errors as `show_rows` asks for. This puts rows in the site."""

    @classmethod
    def check_spec(cls, spec: Spec, studies: list[Study], problems: Problems) -> None:
        """Refuse a task whose models make no errors, since they have no target to miss."""
        if WorstRowKeys.of(spec).show_rows and studies and not studies[0].dataset.task.needs_target:
            refuse(
                spec,
                ["show_rows"],
                f"to {studies[0].dataset.task.name}, which has no target to miss",
                problems,
            )

    @classmethod
    def reads_features(cls, spec: Spec, block: DatasetSpec) -> bool:
        """Ask for the features if rows are to be shown."""
        return WorstRowKeys.of(spec).show_rows > 0

    @property
    def is_wanted(self) -> bool:
        """Run only where `show_rows` is more than 0."""
        is_asked = WorstRowKeys.of(self.study.spec).show_rows > 0
        return is_asked and not self.study.dataset.task.lists_own_rows

    def analyse_model(self, model: EvaluatedModel) -> Output:
        """List the errors that the task holds to be worst."""
        if model.name != BASELINE:
            most = WorstRowKeys.of(self.study.spec).show_rows
            worst = model.scoring.subset(self.study.dataset.task.worst_first(model.scoring)[:most])
            yield WorstRowResults(
                worst_rows=[_described(worst, at) for at in range(len(worst.sample))]
            )

    @classmethod
    def analyse_diff(cls, sides: DiffSides) -> Iterator[BrokenRows]:
        """List the worst of the broken rows, if the new side has `show_rows`."""
        if most := WorstRowKeys.of(sides.new.spec).show_rows:
            yield BrokenRows(
                broken_rows=[row for pair in sides.row_pairs for row in _broken_rows(pair, most)]
            )


def _broken_rows(pair: ModelPair, most: int) -> Iterator[BrokenRow]:
    if pair.flips is None or pair.new.dataset.task.lists_own_rows:
        return
    dataset = pair.new.dataset
    positions = pair.changed()[: min(most, pair.flips.broken)]
    for row, *answers in zip(pair.rows[positions], *pair.answers(positions), strict=True):
        actual, before, after = map(_cell, answers)
        yield BrokenRow(
            dataset=dataset.name,
            model=pair.model,
            row=_name(dataset, row),
            actual=actual,
            before=before,
            after=after,
            cells=_cells(dataset, row),
        )


def _described(scoring: Scoring, at: int) -> WorstRow:
    dataset, row = scoring.sample.dataset, int(scoring.sample.rows[at])
    predicted, scores = scoring.predictions.predicted, scoring.predictions.top_scores
    if scoring.sample.truth.ndim == 2:
        actual, given = dataset.task.row_answers(scoring.subset([at]))
        assert actual is not None
        name, cells = _name(dataset, row), _cells(dataset, row)
        return WorstRow(row=name, actual=actual[0], predicted=given[0], score=None, cells=cells)

    def shown(value: float) -> str | float:
        return (
            answer_names(dataset.classes.names)[int(value)]
            if dataset.has_classes
            else rounded(value)
        )

    return WorstRow(
        row=_name(dataset, row),
        actual=shown(scoring.sample.truth[at]),
        predicted=None if predicted is None else shown(predicted[at]),
        score=None if scores is None else rounded(scores[at]),
        cells=_cells(dataset, row),
    )


def _name(dataset: Dataset, row: int) -> str:
    column = dataset.spec.id
    return label_text(dataset.frame[column].iloc[row] if column else dataset.table.locate(row)[1])


def _cells(dataset: Dataset, row: int) -> dict[str, str]:
    return {
        column: _cell(dataset.frame[column].iloc[row])
        for column in dataset.features[:_MOST_CELLS]
        if dataset.kinds[column] != "matrix"
    }


def _cell(value: object) -> str:
    if pd.isna(value):
        return ""
    text = label_text(rounded(value) if isinstance(value, float) else value)
    return text.removesuffix(" 00:00:00")[:_LONGEST_CELL]
