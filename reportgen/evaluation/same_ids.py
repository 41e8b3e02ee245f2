"""Tells whether equal ids in two tables name the same rows, or only count each table's own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np
import pandas as pd

from reportgen.data.columns import positions_in
from reportgen.data.frames import TEXT
from reportgen.data.tables.roles import folded
from reportgen.models.predictions import Array

_NEAR = 0.1
"""Measurements within this many standard deviations may be one value, rounded in two ways."""
MOST_COLUMNS = 50
_SHIFTS = (1, 7, 24, 60)
"""Rows this far apart show what agrees by chance, even in sorted tables or with a weekday."""


@dataclass(frozen=True)
class IdMatch:
    """Pairs each of `rows` with the row of `known` that has its id, and compares their cells."""

    rows: pd.DataFrame
    known: pd.DataFrame
    id_column: str
    columns: Sequence[str]

    @cached_property
    def positions(self) -> Array:
        """Find each row's position in `known`, or -1."""
        return loose_positions(self.known[self.id_column], self.rows[self.id_column])

    @cached_property
    def has_id(self) -> Array:
        """Tell which rows have an id that is known."""
        return np.asarray(self.positions >= 0)

    @cached_property
    def are_row_numbers(self) -> bool:
        """Tell whether both tables number their rows from 0 or 1."""
        return all(_counts_rows(table[self.id_column]) for table in (self.rows, self.known))

    @cached_property
    def same_rows(self) -> Array:
        """Tell which rows are known: by their id or, if ids are row numbers, by their cells too."""
        if not (self.has_id.any() and self.are_row_numbers):
            return self.has_id
        alike = _nearly_all(self._agreement(0))
        by_chance = max(_nearly_all(self._agreement(shift)).sum() for shift in self._shifts)
        found = np.zeros(len(self.rows), bool)
        found[self.has_id] = alike & is_beyond_chance(alike.sum(), by_chance)
        return found

    @property
    def keeps_a_column(self) -> bool:
        """Tell whether some column goes with the id, as a customer's date of birth would."""
        if not self.has_id.any():
            return False
        matched = self._agreement(0).mean(axis=0)
        by_chance = np.max([self._agreement(shift).mean(axis=0) for shift in self._shifts], axis=0)
        return bool((matched - by_chance > (1 - by_chance) / 2).any())

    @property
    def _shifts(self) -> list[int]:
        return [shift for shift in _SHIFTS if shift == 1 or shift < len(self.known)]

    def _agreement(self, shift: int) -> Array:
        """Compare each paired row, by column, with its known row or with one `shift` further on."""
        ours = self.rows[self.has_id]
        theirs = self.known.take((self.positions[self.has_id] + shift) % len(self.known))
        columns = [name for name in self.columns if name != self.id_column][:MOST_COLUMNS]
        agreed = [_agree(ours[name], theirs[name], self.known[name]) for name in columns]
        return np.array(agreed, bool).reshape(len(columns), len(ours)).T


def loose_positions(known: pd.Series, ids: pd.Series) -> Array:
    """Find each id's first position among the known ones, or -1, ignoring case and spaces."""
    known, ids = loose(known), loose(ids)
    is_first = ~known.duplicated().to_numpy()
    return np.append(np.flatnonzero(is_first), -1)[positions_in(known[is_first], ids)]


def loose(ids: pd.Series) -> pd.Series:
    """Write ids without their case and their spaces."""
    if ids.dtype.kind in "iufbM":
        return ids
    texts = ids.astype(TEXT)
    is_ascii = not texts.str.contains(r"[^\x00-\x7f]", na=False).any()  # Then Arrow does it all.
    texts = texts.str.lower() if is_ascii else texts.map(folded, na_action="ignore")
    return texts.str.replace(r"\s+", "", regex=True)


def is_beyond_chance(count: float, expected: float) -> bool:
    """Tell whether a count of coincidences is well above the number that chance gives."""
    return bool(count > expected + 4 * sqrt(expected + 0.5))


def _counts_rows(ids: pd.Series) -> bool:
    """Tell whether ids run 1, 2, 3… or row_1, row_2…, though some rows may have been removed."""
    if ids.dtype.kind not in "iuf":
        texts = ids.astype(TEXT)
        if texts.str.replace(r"\d+$", "", regex=True).nunique() > 1:
            return False
        ids = pd.to_numeric(texts.str.replace(r"^.*\D", "", regex=True), errors="coerce")
    return bool(0 <= ids.min() <= 1 + len(ids) / 20 and ids.max() <= 2 * len(ids))


def _agree(ours: pd.Series, theirs: pd.Series, known: pd.Series) -> Array:
    kinds = {ours.dtype.kind, theirs.dtype.kind}
    if "f" in kinds and kinds <= set("iuf"):
        left, right = (cells.to_numpy(float, na_value=np.nan) for cells in (ours, theirs))
        near = _NEAR * np.nan_to_num(known.astype(float).std())
        return np.asarray(np.isclose(left, right, rtol=0, atol=near, equal_nan=True))
    codes = pd.factorize(pd.concat([loose(ours), loose(theirs)]))[0]
    return np.asarray(codes[: len(ours)] == codes[len(ours) :])


def _nearly_all(agreement: Array) -> Array:
    """Tell which rows agree in four fifths of the columns, as a later export may correct some."""
    return np.asarray((~agreement).sum(axis=1) <= agreement.shape[1] // 5)
