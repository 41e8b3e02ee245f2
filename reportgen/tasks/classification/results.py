"""Defines what a report stores about a classifier."""

from collections.abc import Iterator, Sequence
from typing import Self

from reportgen.diffs.records import DiffPart, Match
from reportgen.results.arrays import Histogram, Line, ModelArrays, Resampled
from reportgen.results.measures import Measure, ReportedModel, Scope
from reportgen.results.parts import Part, Record
from reportgen.results.types import BASELINE, Count, Estimate, MetricInfo, ModelResult, ScoreScale

EXPECTED_COST = "expected_cost"
"""The metric that `costs` add."""
CLASS_METRICS = {
    name: MetricInfo(label=name.capitalize(), greater_is_better=True, definition=name)
    for name in ("precision", "recall", "f1")
}
"""The metrics that every class gets, whatever the spec lists."""
MOST_CLASSES_IN_FULL = 300
"""Past this, a confusion matrix is stored without its zeros, and tables list the weakest."""
StoredMatrix = list[tuple[int, int, Count]]
"""The row, the column and the count of each cell that is not 0."""
Confusion = dict[tuple[int, int], Count]
"""The counts that are not 0, by the index of the true class and of the answer."""


def confusion_of(matrix: list[list[Count]] | None, cells: StoredMatrix) -> Confusion:
    """Read a confusion matrix from whichever of its two forms is stored."""
    if not matrix:
        return {(actual, answer): count for actual, answer, count in cells}
    return {
        (actual, answer): count
        for actual, row in enumerate(matrix)
        for answer, count in enumerate(row)
        if count
    }


def stored_forms(
    counts: Confusion, classes: int, answers: int
) -> tuple[list[list[Count]], StoredMatrix]:
    """Write a confusion matrix in full or else as cells, and leave the other form empty."""
    if classes > MOST_CLASSES_IN_FULL:
        return [], [(*cell, count) for cell, count in counts.items()]
    columns = range(answers)
    return [[counts.get((row, column), 0) for column in columns] for row in range(classes)], []


class ClassScores(Record, frozen=True, kw_only=True):
    """Holds one row of the classification report."""

    precision: float | None
    recall: float | None
    f1: float | None
    support: Count
    intervals: dict[str, tuple[float, float]] = {}
    reasons: dict[str, str] = {}

    def estimate(self, metric: str) -> Estimate:
        """Return one of the three metrics with its interval."""
        low, high = self.intervals.get(metric, (None, None))
        value = getattr(self, metric)
        return Estimate(value=value, low=low, high=high, reason=self.reasons.get(metric))


class ClassResults(Part, frozen=True, kw_only=True):
    """Holds a model's confusion matrix and classification report, if it gives labels."""

    extends = ModelResult

    confusion: list[list[Count]] | None = None
    """True classes are in rows. If any answer is blank or no class, a last column has those."""
    confusion_cells: StoredMatrix = []
    """In place of `confusion`, where the classes are very many."""
    per_class: dict[str, ClassScores] = {}
    averages: dict[str, ClassScores] = {}
    """The classification report's 'macro' and 'weighted' rows."""

    @property
    def counts(self) -> Confusion:
        """Return the cells of the confusion matrix that are not 0."""
        return confusion_of(self.confusion, self.confusion_cells)

    def measures(self, model: ReportedModel) -> Iterator[Measure]:
        """List each class's precision, recall and F1."""
        resamples = model.arrays.part(ClassArrays).class_resamples
        for name, scores in self.per_class.items():
            for metric, info in CLASS_METRICS.items():
                resampled = resamples.get(name, {}).get(metric)
                yield Measure(
                    metric, info, scores.estimate(metric), resampled, Scope(name), scores.support
                )


class RankingCurves(Record, frozen=True, kw_only=True):
    """Holds the curves of one class against the rest, thinned to what the eye sees."""

    roc: Line
    """False positive rate, true positive rate; from (0, 0) to (1, 1)."""
    pr: Line
    """Recall (ascending from 0), precision. Each precision holds back to the previous recall."""
    roc_auc: float
    average_precision: float
    prevalence: float


class Sweep(Record, frozen=True, kw_only=True):
    """Counts exactly the rows that score at or above each of about 100 round thresholds."""

    scale: ScoreScale
    thresholds: list[float]
    """Ascending, and including `operating`."""
    true_positives: list[Count]
    false_positives: list[Count]
    positives: Count
    negatives: Count
    operating: float | None
    """The threshold that gives the reported confusion matrix, if one is known to."""
    invalid_positives: Count = 0
    invalid_negatives: Count = 0
    """Those of the rows whose answer is blank or no class. No threshold labels them."""
    costs: list[float] = []
    """The mean cost of a row at each threshold, if the spec has `costs`."""


class Calibration(Record, frozen=True, kw_only=True):
    """Holds bins of the positive class's probability or, with many classes, of the top one."""

    predicted: list[float]
    observed: list[float]
    low: list[float]
    high: list[float]
    rows: list[int]
    error: float
    """The mean gap between predicted and observed, by the bins' weight."""


class ClassArrays(Part, frozen=True, kw_only=True):
    """Holds the resamples of each class, and the data of a classifier's figures."""

    extends = ModelArrays

    class_resamples: dict[str, dict[str, Resampled]] = {}
    """By class name, then metric."""
    ranking: dict[str, RankingCurves] = {}
    """By class name: the positive class alone, or each of many."""
    sweep: Sweep | None = None
    gain: Line | None = None
    """Share of rows taken from the top, share of positives found. Lift is y / x."""
    scores: Histogram | None = None
    """By class name, on the scale of `sweep`."""
    calibration: Calibration | None = None


class ConfusionChange(Record, frozen=True, kw_only=True):
    """Holds one model's confusion matrix on both sides of a diff."""

    dataset: str
    model: str
    classes: list[str]
    before: list[list[Count]]
    after: list[list[Count]]
    """If either side has a column of invalid answers, both have."""
    rows: int = 0
    """The rows behind each matrix, whose cells add up to more with repeated folds or weights."""
    weighted: bool = False
    before_cells: StoredMatrix = []
    after_cells: StoredMatrix = []
    """In place of `before` and `after`, where the classes are very many."""

    @property
    def has_moved(self) -> bool:
        """Tell whether any cell differs between the sides."""
        return (self.before, self.before_cells) != (self.after, self.after_cells)


class ConfusionChanges(DiffPart, frozen=True, kw_only=True):
    """Holds the confusion matrices of the models that both sides scored on the same rows."""

    confusions: list[ConfusionChange]

    @classmethod
    def between(cls, matches: Sequence[Match]) -> Self:
        """Collect the matrices that have the same classes on both sides."""
        confusions = []
        for old, new, is_paired in matches:
            if not (old and new and is_paired) or new.name == BASELINE:
                continue
            before, after = (side.result.part(ClassResults).counts for side in (old, new))
            if before and after and new.data.classes and new.data.labels == old.data.labels:
                size = len(new.data.classes)
                width = max(size, *(answer + 1 for _, answer in before | after))
                (was, old_cells), (now, new_cells) = (
                    stored_forms(side, size, width) for side in (before, after)
                )
                confusions.append(
                    ConfusionChange(
                        dataset=new.dataset,
                        model=new.name,
                        classes=new.data.classes,
                        before=was,
                        after=now,
                        rows=sum(new.data.class_counts.values()),
                        weighted=new.data.weighted,
                        before_cells=old_cells,
                        after_cells=new_cells,
                    )
                )
        return cls(confusions=confusions)
