"""Defines the bulky records that figures and diffs need, which are stored beside results.json."""

from reportgen.results.parts import Extensible, Record
from reportgen.results.types import Count

RETUNINGS = 30
"""How many resamples of the tuning rows give a figure its `threshold_error`."""


class CountedRows(Record, frozen=True, kw_only=True):
    """Describes the rows behind a mean that leaves out those without a value."""

    rows: int
    left_out: int
    rows_hash: str
    """Equal for two means of the same rows if they leave out the same ones."""
    lowest: float
    highest: float
    """No row's value lies outside these two."""
    heaviest: float
    """The largest share that one row has in the mean."""


class Resampled(Record, frozen=True, kw_only=True):
    """Holds a metric's value on each resample. Two with the same draws subtract to a paired gap."""

    value: float
    """Unrounded."""
    draws: bytes
    """Little-endian float32, NaN where the metric is undefined on a resample."""
    units: int
    """How many equal, independent units the rows are worth."""
    step: float = 0.0
    """One row's effect on a count metric; 0 for others."""
    span: float | None = None
    """The width of the metric's range, which no change can exceed."""
    contrasts: bytes = b""
    """With time: float32 gaps between halves of the rows and the whole, which subtract too."""
    blocks: int = 0
    """With `contrasts`: the blocks of time that the rows touch, if they touch most of them."""
    widening: float = 1.0
    """How many times the draws understate the spread, as they do where classes have few rows."""
    is_root: bool = False
    """It is the square root of a mean, so a difference is judged by the squares."""
    ideal: float | None = None
    """The metric's best value, where that is no extreme."""
    overstatement: float = 0.0
    """How much noise alone may have added to the value, as it does to a sum of absolute gaps."""
    strays: list[float] = []
    """For each class that only wrong answers bring into an average: how far chance may have moved
    the value by that class and those before it."""
    reseeded: list[float] = []
    """Its value for each further training, with another seed."""
    threshold_error: float | None = None
    """Its standard deviation over thresholds that were tuned on resamples of the tuning rows."""
    scores_hash: str = ""
    labels_hash: str = ""
    """These two hash the outputs that it rests on, to tell equal predictions from equal figures."""
    counted: CountedRows | None = None
    with_folds: "Resampled | None" = None
    """Where test rows are few: its mean, by rows, over the test rows and each fold's own."""


class Line(Record, frozen=True, kw_only=True):
    """Holds the points of a line."""

    x: list[float]
    y: list[float]


class Histogram(Record, frozen=True, kw_only=True):
    """Holds counts between bin edges, for one or more series."""

    edges: list[float]
    counts: dict[str, list[Count]]
    """By the name of the series."""
    has_outliers: bool = False
    """Some values lie beyond the edges, and are counted in the bins at the ends."""


class ModelArrays(Extensible, frozen=True, kw_only=True):
    """Holds one model's resamples, and the data of its figures."""

    resamples: dict[str, Resampled] = {}
    """By metric; an undefined metric, or one without an interval, has none."""
    external_resamples: dict[str, dict[str, Resampled]] = {}
    """By external set, then metric."""
    on_common_rows: dict[str, dict[str, tuple[Resampled, Resampled]]] = {}
    """By the model that a gate sets it against, then by measure: that one's figure and its own."""


class FoldPicture(Record, frozen=True, kw_only=True):
    """Gives, for each of the first folds, the role of up to 120 rows spread over the data."""

    order: str
    """What the rows are sorted by: 'row', or a time or group column's name."""
    roles: list[str]
    """A string a fold and a letter a row: t(raining), v(alidation), h(eld out) or '.' (unused)."""
    folds: int
    scored_share: float | None = None
    """The share of a fold's rows that it is scored on, counted over all folds and rows."""


class DatasetArrays(Extensible, frozen=True, kw_only=True):
    """Holds one dataset's hashes and figure data, and its models' arrays."""

    models: dict[str, ModelArrays]
    column_hashes: dict[str, str] = {}
    """Each varying feature's keyed hash over the scored rows. Empty where rows have ids."""
    folds: FoldPicture | None = None
    external_fingerprints: dict[str, str] = {}
    """For each external set, what the dataset's `fingerprint` is for the scored rows."""
    folds_fingerprint: str | None = None
    """The same as `fingerprint` for the folds, where they add to few test rows."""
