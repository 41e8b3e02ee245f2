"""Writes numbers and names for pages, Markdown and the terminal."""

import re
from collections.abc import Callable, Sequence

from reportgen.results.notation import (
    DASH,
    MINUS,
    number,
    score_places,
    to_places,
    told_apart,
    with_minus,
)
from reportgen.results.types import Count, Estimate, ScoreScale

_CONTROLS = re.compile(
    "[\x00-\x09\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\ufffe\uffff]"
)


def printable(text: str) -> str:
    """Spell out control characters, so that they do nothing. Newlines are kept."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def one_line(text: str) -> str:
    """Make text printable, with spaces in place of its newlines."""
    return printable(text.replace("\r\n", " ").replace("\n", " "))


def shortened(text: str, most: int) -> str:
    """Cut text to `most` letters in the middle, since long names often differ only at the end."""
    if len(text) <= most:
        return text
    tail = most // 3
    return f"{text[: most - tail - 1]}…{text[-tail:]}"


def signed(value: float | None, write: Callable[[float], str] = number) -> str:
    """Write a change, with its sign even where it rounds to 0."""
    if value is None:
        return DASH
    sign = "+" if value > 0 else MINUS if value < 0 else ""
    return sign + write(abs(value))


def exact(value: float) -> str:
    """Write a setting, such as a threshold, that would mean something else if it were rounded."""
    return with_minus(f"{value + 0.0:.6g}")


def count(value: Count) -> str:
    """Write a number of rows, or their total weight."""
    if value != int(value) and abs(value) < 100:
        return number(value)
    return f"{round(value):,}".replace("-", MINUS)


def percent(share: float) -> str:
    """Write a share as a percentage, never rounded to 0% or 100%."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}".replace(".0%", "%")


def p_value(value: float) -> str:
    """Write a p-value as '0.03' or 'under 0.001'."""
    return "under 0.001" if value < 0.001 else f"{value:.2g}"


def with_interval(estimate: Estimate, places: int | None = None) -> str:
    """Write an estimate with its interval spelled out, for a sentence."""
    places = score_places(estimate.value) if places is None else places
    value, low, high = (
        to_places(own, places) for own in (estimate.value, estimate.low, estimate.high)
    )
    if estimate.low is None or estimate.low == estimate.high:
        return value
    return f"{value} (95% interval {low} to {high})"


def old_and_new(before: float | None, after: float | None) -> str:
    """Write a change's two scores as its table does, as in '0.845 to 0.780'."""
    return " to ".join(told_apart(before, after, score_places(before, after)))


def counted(amount: Count, noun: str, plural: str = "") -> str:
    """Write an amount with its noun, as in '1 row' and '2 rows'."""
    return f"{count(amount)} {noun if amount == 1 else plural or noun + 's'}"


def joined(names: Sequence[str], most: int = 4) -> str:
    """Join names as in 'a, b and c', and count the rest where there are more than `most`."""
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} others"]
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)


def quoted(name: str | None) -> str:
    """Quote a class for a sentence, where a bare 1 or no would mislead."""
    return f"“{name}”"


def because(claim: str, reason: str | None) -> str:
    """Make a sentence of a claim and its reason, if it has one."""
    return f"{claim}: {reason.removesuffix('.')}." if reason else f"{claim}."


def setting(value: object) -> str:
    """Write a parameter's value, without rounding a number to three digits."""
    return exact(value) if isinstance(value, float) else str(value)


SCALE_LABELS: dict[ScoreScale, str] = {"probability": "Probability", "decision": "Score"}
