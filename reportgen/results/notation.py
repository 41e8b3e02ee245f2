"""Writes a figure for people, in tables and in the sentences of findings and gates."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal

from reportgen.results.types import DatasetResult

DASH = "–"
MINUS = "−"
_PROPER_NOUNS = ("Brier", "Calinski", "Cohen", "Davies", "Gini", "Matthews")
_SMALLEST_PLAIN, _LARGEST_PLAIN = 1e-4, 1e13
"""Numbers outside these are written with an exponent."""


def number(value: float | None, digits: int = 3) -> str:
    """Write three significant digits, and more where a score short of 1 would read as perfect."""
    if value is None:
        return DASH
    if value == 0:
        return "0"
    size = abs(value)
    short = float(f"{size:.{digits}g}")
    if not _SMALLEST_PLAIN <= short < _LARGEST_PLAIN:
        return scientific(value, digits)
    if short == 1:
        places = next((n for n in range(3, 6) if size >= 1 or round(size, n) < 1), 6)
        places = max(places, digits - 1)
        text = f"{size:.{places}f}"
    else:
        text = f"{short:,.{max(0, digits - 1 - math.floor(math.log10(short)))}f}"
    return MINUS + text if value < 0 else text


def decimals(values: Iterable[float | None], digits: int = 3) -> int | None:
    """Choose the decimals for values that are read together; None if no one number suits them.

    The typical value gets `digits` significant digits, and the largest at most one more.
    """
    sizes = sorted(abs(value) for value in values if value)
    if not sizes or not _SMALLEST_PLAIN <= sizes[-1] < _LARGEST_PLAIN:
        return None
    typical, largest = (
        digits - 1 - math.floor(math.log10(size))
        for size in (sizes[(len(sizes) - 1) // 2], sizes[-1])
    )
    # A perfect score has the decimals of the scores just below it.
    places = max(0, min(typical, largest + 1), digits if round(sizes[-1], 2) == 1 else 0)
    # Beside 31,600, an error of 0.5 must not be written as 1.
    return None if places < min(digits, typical - 1) else places


def metric_places(data: DatasetResult, metric: str) -> int | None:
    """Choose the decimals that a metric has in all of a dataset's tables and sentences."""
    values = {
        name: estimate.value or 0.0
        for name, model in data.models.items()
        if (estimate := model.metrics.get(metric))
    }
    # The leader's figure is the one that sentences quote.
    largest = max(values.values(), key=abs, default=None)
    return score_places(values.get(data.leader or ""), largest)


def score_places(*scores: float | None) -> int | None:
    """Choose the decimals for values of one metric, and their changes. Most get the same three."""
    sizes = [abs(score or 0) for score in scores]
    limit = 100 if any(0.02 <= size < 1 for size in sizes) else 2  # A baseline may be far off.
    return 3 if 0.02 <= max(sizes) < limit else decimals(scores)


def to_places(value: float | None, places: int | None) -> str:
    """Write so many decimals, and more where a score short of 1 would read as perfect."""
    if value is None or places is None:
        return number(value)
    is_nearly_perfect = places >= 3 and value < 1 == round(value, places)
    if is_nearly_perfect or (places == 0 and abs(value) >= 1000):
        return number(value)
    if places == 0 and 0 < abs(value) < 1:  # As in a slice that a huge error elsewhere spared.
        return number(value, digits=1)
    return with_minus(f"{value:z,.{places}f}")


def visible(size: float, places: int | None) -> str:
    """Write a difference to so many decimals, or to its first digit if those would show none."""
    if not size or places is None or round(size, places):
        return to_places(size, places)
    first_digit = -math.floor(math.log10(abs(size)))
    return to_places(size, first_digit if first_digit <= places + 3 else None)


def told_apart(first: float | None, second: float | None, places: int | None) -> tuple[str, str]:
    """Write two values to so many decimals, or with more digits if those hide how they differ."""
    texts = to_places(first, places), to_places(second, places)
    if texts[0] != texts[1] or first is None or second is None or first == second:
        return texts
    digits = 1 + math.ceil(math.log10(max(abs(first), abs(second)) / abs(first - second)))
    return number(first, max(digits, 3)), number(second, max(digits, 3))


def in_full(value: float) -> str:
    """Write a number from the spec, such as a limit, with all its digits and no exponent."""
    return with_minus(f"{Decimal(str(value)).normalize():z,f}")


def scientific(value: float, digits: int) -> str:
    """Write a number with an exponent, as in '1.5e-7'."""
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    return with_minus(f"{float(mantissa):.{digits}g}e{int(exponent)}")


def with_minus(text: str) -> str:
    """Replace a number's leading hyphen with a true minus sign."""
    return MINUS + text[1:] if text.startswith("-") else text


def mid_sentence(label: str) -> str:
    """Lower-case a label for a sentence: 'Recall' changes, 'ROC AUC' and 'Brier score' stay."""
    is_plain_word = re.match(r"[A-Z][a-z]+(?![A-Za-z])|A [a-z]", label) and not label.startswith(
        _PROPER_NOUNS
    )
    return label[0].lower() + label[1:] if is_plain_word else label


def answer_names(classes: list[str]) -> list[str]:
    """List the classes' names, then the name for an answer that is blank or no class."""
    is_taken = "other" in map(str.casefold, classes)
    return [*classes, "other (invalid)" if is_taken else "other"]


def plural(noun: str) -> str:
    """Write the plural of a regular noun."""
    return f"{noun}es" if noun.endswith("s") else f"{noun}s"
