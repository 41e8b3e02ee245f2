"""Gives a model the rows of data in memory just as the user holds them, and not as a table."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.dataset import Dataset, Rows
from reportgen.data.frames import unshared
from reportgen.data.held import Held, as_series
from reportgen.data.tables.roles import folded
from reportgen.errors import Problem, listed
from reportgen.models.formats.base import real_names
from reportgen.models.formats.blocks import answers_by_row


@dataclass(frozen=True, repr=False)
class HeldInputs:
    """Holds the columns that a model takes, from each of a dataset's tables."""

    tables: list[Held]
    starts: list[int]
    """Where each table's rows start in the dataset's."""
    positions: Rows
    """For each of the dataset's rows, which are sorted and filtered, its place in its table."""
    only_reads: bool = False
    """The model never writes to its inputs, so they need not be copies."""

    @classmethod
    def of(cls, dataset: Dataset, choose: Callable[[Held], list[int]]) -> "HeldInputs":
        """Pick the columns at the positions that `choose` gives, in the first table's order."""
        parts, tables = dataset.table.parts, list[Held]()
        for part in parts:
            assert part.held is not None and part.held.features is not None
            chosen = part.held.features.select(choose(part.held.features))
            tables.append(_in_order_of(tables[0], chosen) if tables else chosen)
        numbers = np.concatenate([part.numbers.to_numpy() for part in parts])
        return cls(tables, [part.start for part in parts], numbers - 1)

    def of_other(self, dataset: Dataset) -> "HeldInputs":
        """Pick the same columns, in the same order, from another dataset."""
        wanted = set(map(folded, self.names))
        other = HeldInputs.of(
            dataset,
            lambda held: [at for at, name in enumerate(held.names) if folded(name) in wanted],
        )
        return replace(other, tables=[_in_order_of(self.tables[0], own) for own in other.tables])

    @property
    def names(self) -> list[str]:
        """List the dataset's names for the columns."""
        return list(dict.fromkeys(self.tables[0].names))

    def take(self, rows: Rows, as_column: bool = False) -> Any:
        """Copy some rows of one table; with `as_column`, a lone column in one dimension."""
        table = self._table_of(rows)
        taken = self._rows_of(table, self.positions[rows])
        if as_column and len(getattr(taken, "shape", ())) == 2:
            return as_series(replace(table, value=taken).to_pandas().iloc[:, 0])
        return taken

    def gather(self, rows: pd.DataFrame, as_column: bool = False) -> Any:
        """Copy rows that are given for each column on its own, as when one has been shuffled."""
        numbers = rows.to_numpy()
        if (numbers == numbers[:, :1]).all():
            return self.take(numbers[:, 0], as_column)
        table = self._table_of(numbers[:, 0])
        own = dict(zip(dict.fromkeys(table.names), self.positions[numbers.T], strict=True))
        return table.join(
            [self._rows_of(table.select([at]), own[name]) for at, name in enumerate(table.names)]
        )

    def _rows_of(self, table: Held, positions: Rows) -> Any:
        taken = table.take(positions)
        return taken if self.only_reads else unshared(taken, table.value)

    def _table_of(self, rows: Rows) -> Held:
        first, last = np.searchsorted(self.starts, [rows.min(), rows.max()], "right") - 1
        assert first == last, "No set of rows spans two tables."
        return self.tables[int(first)]


def _in_order_of(first: Held, other: Held) -> Held:
    """Put a table's columns in the order of the first's, as a model may take them by position."""
    wanted, names = ([folded(name) for name in held.names] for held in (first, other))
    if first.names == other.names or sorted(wanted) != sorted(names):
        return other
    if sorted(first.names) == sorted(other.names):  # Two names may differ only by their case.
        wanted, names = first.names, other.names
    order = np.empty(len(names), int)
    order[np.argsort(wanted, kind="stable")] = np.argsort(names, kind="stable")
    return other.select(order.tolist())


def inputs_to_train(dataset: Dataset) -> HeldInputs:
    """Pick the dataset's features."""
    return HeldInputs.of(dataset, lambda held: _features(held, dataset))


def inputs_of_fitted(model: Any, dataset: Dataset, reads_text: bool) -> HeldInputs:
    """Pick the columns that a fitted model names, or else as many as it takes."""
    # The second is CatBoost's spelling. It and LightGBM number the columns of an array.
    stated = getattr(model, "feature_names_in_", getattr(model, "feature_names_", None))
    named = real_names(real_names(stated, "Column_"))
    expected = 1 if reads_text else getattr(model, "n_features_in_", None)
    stored = (name for name, why in dataset.left_out.items() if why == "stored predictions")
    targets = {dataset.target, *dataset.spec.target_columns}
    outputs = {*targets, *stored}

    def choose(held: Held) -> list[int]:
        features = _features(held, dataset)
        usable = [at for at, name in enumerate(held.names) if name not in outputs]
        if stated is not None and (found := _by_name(list(stated), held)):
            if taken := [held.names[at] for at in found if held.names[at] in targets]:
                raise Problem(f"The model takes the target '{taken[0]}' as a feature.")
            return found
        absent = [name for name in named or () if not _by_name([name], held)]
        # LightGBM would take other columns by their position, without a word.
        may_go_by_position = not absent or not _has_own_names(held)
        # A key such as `groups` takes a column out of the features, but not out of the model.
        whole = [at for at in usable if held.names[at] not in dataset.spec.drop]
        choices = [features] if dataset.spec.features else [whole, features]
        for choice in choices if may_go_by_position else ():
            if expected in (None, 0, held.select(choice).width):
                return choice
        if absent:
            raise Problem(f"The model takes columns that the data lacks: {listed(absent)}.")
        raise Problem(
            f"The model takes {expected} columns; '{dataset.name}' has "
            f"{held.select(choices[0]).width}.",
            "List them under `features`, in the order that the model was trained with.",
        )

    return replace(HeldInputs.of(dataset, choose), only_reads=answers_by_row(model))


def _features(held: Held, dataset: Dataset) -> list[int]:
    """Find the features. A model was written for its columns, even if one is empty."""
    exact: dict[str, list[int]] = {}
    for position, name in enumerate(held.names):
        exact.setdefault(name, []).append(position)
    loose = {folded(name): positions for name, positions in exact.items()}
    empty = [name for name, why in dataset.left_out.items() if why == "empty"]
    found = [
        position
        for name in [*dataset.features, *empty]
        for position in exact.get(name) or loose.get(folded(name), [])
    ]
    return found if dataset.spec.features else sorted(found)


def _has_own_names(held: Held) -> bool:
    """Tell a table whose columns the user named from an array, or a table made from one."""
    is_table = hasattr(held.value, "columns")
    return is_table and all(real_names(held.names, prefix) for prefix in ("", "x", "column_"))


def _by_name(named: list[str], held: Held) -> list[int] | None:
    is_pandas = isinstance(held.value, pd.DataFrame)
    labels = [str(label) for label in (held.value.columns if is_pandas else held.names)]
    # LightGBM stores a name with underscores for its spaces.
    places = {label.replace(" ", "_"): at for at, label in enumerate(labels)}
    places |= {label: at for at, label in enumerate(labels)}
    return [places[name] for name in named] if all(name in places for name in named) else None
