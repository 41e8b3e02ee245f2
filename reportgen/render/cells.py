"""Makes the cells and columns that tables share."""

from collections.abc import Iterable
from itertools import chain

from reportgen.render.amounts import Amount, Places
from reportgen.render.blocks import Cell, Column, Strip, StripNumbers, Tone
from reportgen.render.wording import count
from reportgen.results.notation import DASH, metric_places
from reportgen.results.types import Count, DatasetResult, Estimate


def amount_cell(amount: Amount, reason: str | None = None, tone: Tone = "", note: str = "") -> Cell:
    """Make a cell whose numbers the table writes, at the precision of their column."""
    return Cell(note=note, value=amount.value, reason=reason, tone=tone, amount=amount)


def estimate_cell(
    estimate: Estimate | None, tone: Tone = "", mark: str = "", places: Places = "column"
) -> Cell:
    """Make a cell for a value with its interval."""
    if estimate is None:
        return number_cell(None)
    reason = estimate.reason or ("what is unscored is left out" if estimate.left_out else None)
    if estimate.value is None:
        return Cell(DASH, reason=reason, tone=tone)
    amount = Amount(estimate.value, estimate.low, estimate.high, mark=mark, places=places)
    return amount_cell(amount, reason, tone)


def number_cell(value: float | None, reason: str | None = None, places: Places = "column") -> Cell:
    """Make a cell for a number, with the reason for its absence as a footnote."""
    if value is None:
        return Cell(DASH, reason=reason)
    return amount_cell(Amount(value, places=places), reason)


def change_cell(change: Estimate | float | None, places: int | None, tone: Tone = "") -> Cell:
    """Make a cell for a difference, with its sign and any interval."""
    if not isinstance(change, Estimate):
        change = Estimate(value=change, low=None, high=None)
    if change.value is None:
        return Cell(DASH, reason=change.reason)
    amount = Amount(change.value, change.low, change.high, style="change", places=places)
    return amount_cell(amount, change.reason, tone)


def share_cell(share: float, note: str = "") -> Cell:
    """Make a cell for a share, as a percentage."""
    return amount_cell(Amount(share, style="share"), note=note)


def count_cell(value: Count, note: str = "") -> Cell:
    """Make a cell for a number of rows, or their total weight."""
    return Cell(count(value), note, value)


def text_columns(*labels: str) -> list[Column]:
    """Make a column of text for each label."""
    return [Column(label, "text") for label in labels]


def direction(greater_is_better: bool | None, ideal: float | None = None) -> str:
    """Return the note for a metric's column: which values are better, unless the greater are."""
    if ideal is not None:
        return f"best at {ideal:g}"
    return "lower is better" if greater_is_better is False else ""


def metric_columns(data: DatasetResult, group: str = "") -> list[Column]:
    """Make a column for each of a dataset's metrics."""
    return [
        Column(
            metric.label,
            note=direction(metric.greater_is_better, metric.ideal),
            group=group,
            places=metric_places(data, name),
        )
        for name, metric in data.metrics.items()
    ]


def metric_cells(data: DatasetResult, estimates: dict[str, Estimate]) -> list[Cell]:
    """Make a cell for each of a dataset's metrics, in the order of `metric_columns`."""
    return [estimate_cell(estimates.get(name)) for name in data.metrics]


class Ruler:
    """Puts a column of dots or bars on one scale."""

    def __init__(self, values: Iterable[float | None], reference: float | None = None) -> None:
        defined = [value for value in (*values, reference) if value is not None]
        self._low, self._high = min(defined, default=0.0), max(defined, default=0.0)
        self._reference = reference

    @classmethod
    def around(cls, estimates: Iterable[Estimate], reference: float | None = None) -> "Ruler":
        """Make a scale that covers the estimates, their intervals and the reference."""
        points = ((estimate.value, estimate.low, estimate.high) for estimate in estimates)
        return cls(chain.from_iterable(points), reference)

    def cell(self, estimate: Estimate, colour: str, is_bar: bool = False) -> Cell:
        """Make a cell that shows an estimate as a dot or a bar on this scale."""
        if estimate.value is None:
            return Cell()
        low, high = estimate.low, estimate.high
        ends = None if low is None or high is None else (self._place(low), self._place(high))
        reference = None if self._reference is None else self._place(self._reference)
        numbers = StripNumbers(estimate.value, low, high, self._reference)
        place = self._place(estimate.value)
        return Cell(strip=Strip(place, ends, reference, colour, numbers, is_bar))

    def _place(self, value: float) -> float:
        span = self._high - self._low
        return round(100 * (value - self._low) / span, 1) if span else 50.0
