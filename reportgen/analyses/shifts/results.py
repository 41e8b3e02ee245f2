"""Defines the stored shifts and profiles of a dataset, and the shifts of a diff."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, Self

from reportgen.diffs.records import DiffPart, Match
from reportgen.errors import listed
from reportgen.results.arrays import DatasetArrays
from reportgen.results.data_measures import DataMeasure
from reportgen.results.measures import ReportedModel
from reportgen.results.parts import Part, Record
from reportgen.results.types import NOT_READ, DatasetResult

SHIFT, SHIFT_FROM_OLD = "shift", "shift_from_old"
"""What gates call a shift from the reference rows, and one from a diff's old side."""
MOST_FIGURES = 6

ColumnKind = Literal["numbers", "lengths", "categories", "classes", "gaps"]
"""What is compared. Free text has its lengths, and a date or a counter only its gaps."""
Role = Literal["feature", "target", "output"]


def output_columns(model: str) -> dict[str, str]:
    """Name a model's scores and its predictions, as if they were columns."""
    return {noun: f"{noun} of {model}" for noun in ("scores", "predictions")}


class Worth(NamedTuple):
    """Says how many equal, independent rows would tell as much of a column as a set does."""

    of_values: float
    of_gaps: float


class Profile(Record, frozen=True, kw_only=True):
    """Sums up one column of one set of rows. Shares are of the cells that are not empty."""

    kind: ColumnKind
    worth: Worth
    gaps: float = 0.0
    cuts: list[float] = []
    under: list[float] = []
    """The share under each cut. Where a cut is repeated, the second share includes the cut."""
    quartiles: list[float] = []
    shares: dict[str, float] = {}
    others: float = 0.0
    """The share of the categories that are not named."""
    largest_other: float = 1.0
    """The largest share of any one such category, or of any one number beyond the cuts."""

    @property
    def places(self) -> list[tuple[float, bool]]:
        """List each cut, and whether its share includes it. They sort as the shares do."""
        return [(cut, at > 0 and self.cuts[at - 1] == cut) for at, cut in enumerate(self.cuts)]


class SetProfile(Record, frozen=True, kw_only=True):
    """Sums up one set of rows."""

    columns: dict[str, Profile]
    outputs: dict[str, Profile] = {}
    """What the models say of rows that they did not train on."""


class Shift(Record, frozen=True, kw_only=True):
    """Says how far one column of one set has moved."""

    dataset: str
    set: str
    column: str
    role: Role = "feature"
    size: float
    """The share of the rows that would have to change to undo it."""
    shifted: bool
    """It is large enough to matter, and beyond noise."""
    certain_size: float = 0.0
    """The size, counting only what is beyond noise. Gates test this."""
    what: str = ""
    """What moved, in words, if it shifted."""
    before: Profile | None = None
    after: Profile | None = None
    """Only the few that get a figure have these."""


class ComparedSet(Record, frozen=True, kw_only=True):
    """Says what one set of rows was compared with, and what shifted."""

    label: str
    reference: str
    """Each is what a sentence calls those rows, such as 'test rows'."""
    rows: int
    columns: int
    shifted: list[Shift] = []
    """The largest first."""
    failures: dict[str, str] = {}
    """By model, why it could not predict these rows."""


class ShiftResults(Part, frozen=True, kw_only=True):
    """Holds the outcome for each set of rows, but for test rows that were drawn at random."""

    extends = DatasetResult

    compared_sets: dict[str, ComparedSet] = {}


class ShiftArrays(Part, frozen=True, kw_only=True):
    """Holds every column's shift, and the profiles that a later diff compares."""

    extends = DatasetArrays

    shifts: list[Shift] = []
    profiles: dict[str, SetProfile] = {}

    def data_measures(self, dataset: str) -> Iterator[DataMeasure]:
        """List each column's shift, and each set's largest."""
        return _measures(SHIFT, self.shifts)


class DiffShifts(DiffPart, frozen=True, kw_only=True):
    """Holds how far each column of the new side's sets is from the old side's."""

    shifts: list[Shift] | None = None
    without_profiles: list[str] = []
    """The datasets of which the old side stored no profile."""
    unread: dict[str, list[str]] = {}
    """By dataset, the columns that the new side has profiled and the old side did not read."""

    @classmethod
    def between(cls, matches: Sequence[Match]) -> Self:
        """Compare the two sides' profiles of each dataset."""
        from reportgen.analyses.shifts.between_versions import shifts_between

        pairs = [(old, new) for old, new, _ in matches if old and new]
        sides = {new.dataset: (old, new) for old, new in pairs}
        lacking = [
            name
            for name, (old, new) in sides.items()
            if new.data_arrays.part(ShiftArrays).profiles
            and not old.data_arrays.part(ShiftArrays).profiles
        ]
        unread = {
            name: columns for name, side in sides.items() if (columns := _unread_before(*side))
        }
        return cls(shifts=shifts_between(pairs), without_profiles=lacking, unread=unread)

    def data_measures(self, dataset: str) -> Iterator[DataMeasure]:
        """List each column's shift, and each set's largest."""
        if dataset in self.without_profiles:
            reason = "the old side stored no profile of its columns"
            yield DataMeasure(SHIFT_FROM_OLD, None, None, None, reason)
        own = (shift for shift in self.shifts or () if shift.dataset == dataset)
        for measure in _measures(SHIFT_FROM_OLD, own):
            if measure.column is None and dataset in self.unread:  # The largest is not known.
                reason = f"the old side did not read {listed(self.unread[dataset], 3)}"
                yield DataMeasure(SHIFT_FROM_OLD, measure.set, None, None, reason)
            else:
                yield measure


def _unread_before(old: ReportedModel, new: ReportedModel) -> list[str]:
    profiles = new.data_arrays.part(ShiftArrays).profiles.values()
    profiled = {column for profile in profiles for column in profile.columns}
    return [name for name, why in old.data.left_out.items() if why == NOT_READ and name in profiled]


def _measures(metric: str, shifts: Iterable[Shift]) -> Iterator[DataMeasure]:
    largest: dict[str, Shift] = {}
    for shift in shifts:
        remark = (
            f"as {shift.size:.2g} is within noise" if shift.size > shift.certain_size == 0 else ""
        )
        yield DataMeasure(metric, shift.set, shift.column, shift.certain_size, remark)
        if shift.certain_size >= largest.get(shift.set, shift).certain_size:
            largest[shift.set] = shift
    for name, shift in largest.items():
        remark = f"in {shift.column}" if shift.certain_size else "as no column is beyond noise"
        yield DataMeasure(metric, name, None, shift.certain_size, remark)
