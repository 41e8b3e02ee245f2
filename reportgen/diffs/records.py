"""Defines the one structure behind a diff's terminal text, Markdown, JSON and page."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Self

from reportgen.results.measures import ReportedModel, Scope
from reportgen.results.parts import Extensible, Part, Record
from reportgen.results.types import GateOutcome

Verdict = Literal[
    "better", "worse", "changed", "unclear", "same", "added", "removed", "incomparable"
]
"""A figure has `changed` if it moved beyond noise, but not clearly for better or worse."""


class Change(Record, frozen=True, kw_only=True, rename={"class_name": "class"}):
    """Compares one measure of one model between the two sides. `delta` is new minus old."""

    dataset: str
    model: str
    """Its name on the new side, or on the old side if it was removed."""
    metric: str
    label: str
    """What pages call the metric."""
    before: float | None
    after: float | None
    delta: float | None
    low: float | None
    high: float | None
    paired: bool
    verdict: Verdict
    greater_is_better: bool | None
    ideal: float | None = None
    """The metric's best value, where that is no extreme."""
    drop: float = 0.0
    """How far the value worsened; less than 0 if it improved."""
    largest_drop: float | None = None
    """How far the interval allows that it worsened."""
    old_model: str | None = None
    """Its name on the old side, where that differs."""
    class_name: str | None = None
    slice: str | None = None
    slice_value: str | None = None
    set: str | None = None
    """An external set's name."""
    gap: str | None = None
    ratio: str | None = None
    """Either is the sensitive column between whose groups it is taken."""
    reason: str | None = None
    """Why it is incomparable, has no interval, or may not really be added."""
    with_folds: int | None = None
    """If the folds' held-out rows count in the interval and the verdict: the rows in all."""
    common_rows: int | None = None
    """If the sides leave out different rows: how many both count. The figures are on those."""
    hidden_drop: float = 0.0
    """If they do, and the rows are not at hand: how much more the common rows may have dropped."""
    rows_to_settle: int | None = None
    """If it fell, and the rows are too few to tell: about how many would."""

    @property
    def scope(self) -> Scope:
        """Return what the metric was measured on."""
        return Scope.of(self)

    @property
    def is_score(self) -> bool:
        """Tell whether it is of a score that is best at 1, as those share one scale."""
        sides = (self.before, self.after)
        return self.greater_is_better is True and all(abs(own or 0) <= 1 for own in sides)


class Edit(Record, frozen=True, kw_only=True):
    """Names something that differs between the sides' inputs. None means absent on that side."""

    area: Literal["gates", "models", "data", "evaluation", "libraries"]
    what: str
    before: str | None
    after: str | None


class Flips(Record, frozen=True, kw_only=True):
    """Counts the rows that only the new model gets right, and those that only the old one did."""

    dataset: str
    model: str
    fixed: int
    broken: int
    by: str | None = None
    """Where rows are not just right or wrong: the metric by which they got better or worse."""
    shared_rows: int | None = None
    """Where the sides have different rows: the number that both have, of which these are."""


class Diff(Extensible, frozen=True, kw_only=True):
    """Holds all that a diff says."""

    title: str
    old: str
    """What to call the old side: a tag, a ref or a file's name."""
    new: str
    passed: bool
    """No gate failed."""
    caveats: list[str]
    """Sentences to read before any number: the test rows differ, a gate was loosened or removed."""
    notes: list[str]
    """Sentences on how the comparison was made."""
    edits: list[Edit]
    changes: list[Change]
    """By dataset, model and metric, in the reports' order. The baseline is included."""
    class_changes: list[Change]
    slice_changes: list[Change]
    external_changes: list[Change]
    gap_changes: list[Change]
    """Of the gaps and the ratios between groups."""
    flips: list[Flips]
    gates: list[GateOutcome]
    row_names: tuple[str, str] = ("row", "rows")
    """What the new side's task calls one row, and several."""
    class_word: str = "class"
    """What the task calls the subjects of `class_changes`."""


class Match(NamedTuple):
    """Pairs a model's old and new results. One side is None if it was added or removed."""

    old: ReportedModel | None
    new: ReportedModel | None
    is_paired: bool
    """Both sides scored the same rows."""


class DiffPart(Part, frozen=True, kw_only=True):
    """Adds fields to a diff, for a change that is not one of a measure.

    What needs single rows comes from `Analysis.analyse_diff`, and takes the place of `between`'s.
    """

    extends = Diff

    @classmethod
    def between(cls, matches: Sequence[Match]) -> Self:
        """Compute the part from the two sides' models."""
        return cls()
