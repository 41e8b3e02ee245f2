"""Holds the numbers of a table's cell, so that the table can write a column at one precision."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

from reportgen.render.wording import percent, signed
from reportgen.results.notation import DASH, decimals, to_places, visible

Places = int | Literal["column"] | None
"""A number of decimals; those of its table's column; or None for three significant digits."""


class Amount(NamedTuple):
    """Holds a value, with its interval or its standard deviation."""

    value: float
    low: float | None = None
    high: float | None = None
    deviation: float | None = None
    style: Literal["score", "change", "share"] = "score"
    mark: str = ""
    """Set before the value, such as a star."""
    places: Places = "column"

    def text(self, places: int | None) -> str:
        """Write the value."""
        return self.mark + self._written(self.value, places)

    def spread(self, places: int | None) -> str:
        """Write the interval or the standard deviation, if there is one."""
        write = partial(self._written, places=places)
        if self.deviation is not None:
            return f"± {write(self.deviation)}"
        if self.low is None or self.high is None or self.low == self.high:
            return ""
        is_plain = self.style == "score" and self.low >= 0
        return f"{write(self.low)}{DASH if is_plain else ' to '}{write(self.high)}"

    def _written(self, value: float, places: int | None) -> str:
        if self.style == "share":
            text = percent(value)
            return text if "." in text or places == _WHOLE_PERCENT else text.replace("%", ".0%")
        if self.style == "score":
            return to_places(value, places)
        # Neither a clear change nor an end of its interval may read as no change.
        is_clear = (self.low or 0) > 0 or (self.high or 0) < 0
        return signed(value, partial(visible if is_clear else to_places, places=places))


_WHOLE_PERCENT, _TENTH_OF_A_PERCENT = 2, 3


def shared_places(amounts: Sequence[Amount]) -> int | None:
    """Choose the decimals for the amounts of one column; None if each is to keep its own."""
    if all(amount.style == "share" for amount in amounts):
        is_whole = all("." not in percent(amount.value) for amount in amounts)
        return _WHOLE_PERCENT if is_whole else _TENTH_OF_A_PERCENT
    places = decimals(amount.value for amount in amounts)
    # Where figures differ in scale, as those of several metrics may, the small would round away.
    smallest = min((abs(amount.value) for amount in amounts if amount.value), default=0)
    is_too_coarse = places is not None and places < 3 and smallest < 10 ** (1 - places)
    return None if is_too_coarse else places
