"""Encodes any table as numbers, in a way that is learnt from the training rows alone."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from reportgen.data.columns import MOST_CATEGORIES, Kind
from reportgen.data.frames import TEXT
from reportgen.errors import listed
from reportgen.models.objects import components
from reportgen.models.predictions import Array

MOST_WORDS = 300
DATE_PARTS = ("time", "month", "weekday", "hour")


class _Number:
    """Fills a number's gaps with the median."""

    def __init__(self, column: pd.Series) -> None:
        self.names = [str(column.name)]
        self._median = _median(column.to_numpy(float))

    def fill(self, column: pd.Series, out: Array) -> None:
        values = column.to_numpy(float)
        out[:, 0] = np.where(np.isnan(values), self._median, values)


class _Date:
    """Turns a date into elapsed years, month, weekday and any hour."""

    def __init__(self, column: pd.Series) -> None:
        parts = self._parts(column)
        self._medians = [_median(part) for part in parts]
        count = len(DATE_PARTS) if np.nansum(parts[-1]) else len(DATE_PARTS) - 1
        self.names = [f"{column.name} ({part})" for part in DATE_PARTS[:count]]

    def fill(self, column: pd.Series, out: Array) -> None:
        for index, part in enumerate(self._parts(column)[: len(self.names)]):
            out[:, index] = np.where(np.isnan(part), self._medians[index], part)

    @staticmethod
    def _parts(column: pd.Series) -> list[Array]:
        years = (column - pd.Timestamp("2000-01-01")).dt.total_seconds() / (365.25 * 86400)
        return [
            part.to_numpy(float)
            for part in (years, column.dt.month, column.dt.day_of_week, column.dt.hour)
        ]


class _Category:
    """One-hot encodes the commonest values, with columns for the rest and for gaps."""

    def __init__(self, column: pd.Series) -> None:
        values = column.astype("category").array
        gaps, *_ = counts = np.bincount(values.codes + 1, minlength=1)
        counts = counts[1:]
        kept = np.flatnonzero(counts)
        self._has_other = len(kept) > MOST_CATEGORIES
        if self._has_other:
            commonest = np.argsort(-counts, kind="stable")[:MOST_CATEGORIES]
            kept = np.sort(commonest[counts[commonest] > 1])
        self._levels = values.categories[kept]
        self._has_gap = bool(gaps)
        self.names = [f"{column.name} = {level}" for level in self._levels]
        if self._has_other:
            self.names.append(f"{column.name} (other)")
        if self._has_gap:
            self.names.append(f"{column.name} (gap)")

    def fill(self, column: pd.Series, out: Array) -> None:
        values = column.astype("category").array
        slots = np.full(len(values.categories) + 1, len(self._levels) if self._has_other else -1)
        found = values.categories.get_indexer(self._levels)
        slots[found[found >= 0]] = np.flatnonzero(found >= 0)
        slots[-1] = len(self.names) - 1 if self._has_gap else -1
        slot = slots[values.codes]
        rows = np.flatnonzero(slot >= 0)
        out[rows, slot[rows]] = 1


class _Text:
    """Turns free text into TF-IDF weights of its commonest words."""

    def __init__(self, column: pd.Series) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        # A word of only a few rows, such as a surname, can only be memorised.
        fewest_rows = int(np.clip(len(column) // 100, 1, 5))
        self._vectorizer = TfidfVectorizer(max_features=MOST_WORDS, min_df=fewest_rows)
        try:
            weights = self._vectorizer.fit_transform(without_gaps(column))
            self._learnt, words = (column, weights), weights.shape[1]
        except ValueError:  # These rows hold no word at all.
            words = 0
        self.names = [f"{column.name} (word {index})" for index in range(words)]

    def fill(self, column: pd.Series, out: Array) -> None:
        if self.names:
            # The column that it has just learnt from is not read again, and is then let go.
            (learnt_from, weights), self._learnt = self._learnt, (None, None)
            if column is not learnt_from:
                weights = self._vectorizer.transform(without_gaps(column))
            weights = weights.tocoo()
            out[weights.row, weights.col] = weights.data


_CODERS = {"number": _Number, "date": _Date, "category": _Category, "text": _Text}


class DefaultEncoder(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A scikit-learn transformer that encodes each column according to its kind."""

    def __init__(self, kinds: dict[str, Kind]) -> None:
        self.kinds = kinds

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        """Learn each column's medians, categories or words."""
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.DataFrame, y: object = None) -> Array:
        """Learn from a table and encode it, reading its texts only once."""
        columns = {name: X[name] for name in self.kinds}
        self.coders_: dict[str, Any] = {
            name: _CODERS[kind](columns[name]) for name, kind in self.kinds.items()
        }
        return self._encoded(columns, len(X))

    def transform(self, X: pd.DataFrame) -> Array:
        """Encode a table as one array of numbers."""
        return self._encoded(X, len(X))

    def _encoded(self, columns: pd.DataFrame | dict[str, pd.Series], rows: int) -> Array:
        out = np.zeros((rows, len(self.get_feature_names_out())), order="F")
        start = 0
        for column, coder in self.coders_.items():
            coder.fill(columns[column], out[:, start : (start := start + len(coder.names))])
        return out

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Name the columns of the encoded array."""
        return np.array([name for coder in self.coders_.values() for name in coder.names], object)


def only_encodes_text(step: Any) -> bool:
    """Tell whether a step encodes text, and is known to treat its training rows as any others."""
    has_text = False
    for part in components(step):
        name = type(part).__name__ if type(part).__module__.startswith("sklearn.") else None
        if isinstance(part, DefaultEncoder):
            has_text |= "text" in part.kinds.values()
        elif name in ("CountVectorizer", "TfidfVectorizer"):
            has_text = True
        elif name not in ("ColumnTransformer", "Pipeline"):
            if name != "FunctionTransformer" or part.func is not without_gaps:
                return False
    return has_text


def without_gaps(texts: pd.Series) -> list[str]:
    """List a column's texts, with an empty text for each gap."""
    return list(texts.astype(TEXT).fillna("").tolist())


def _median(values: Array) -> float:
    present = values[~np.isnan(values)]
    return float(np.median(present)) if len(present) else 0.0


def describe_encoding(frame: pd.DataFrame, kinds: dict[str, Kind]) -> Iterator[str]:
    """Yield a sentence for each kind of encoding that these columns get."""

    def of(kind: Kind) -> list[str]:
        return [column for column in kinds if kinds[column] == kind]

    if gaps := [column for column in of("number") + of("date") if frame[column].hasnans]:
        yield f"Empty cells get the training rows' median ({listed(gaps)})."
    if categories := of("category"):
        yield (
            f"Categories are one-hot encoded, up to the {MOST_CATEGORIES} commonest values a "
            f"column, with “empty” as a value of its own ({listed(categories)})."
        )
    if dates := of("date"):
        yield f"Dates become elapsed time, month, weekday and any hour ({listed(dates)})."
    if texts := of("text"):
        yield f"Free text gets TF-IDF over its {MOST_WORDS} commonest words ({listed(texts)})."
