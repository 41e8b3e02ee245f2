"""Holds all of a dataset's rows in one table, with what its columns mean."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reportgen.data.columns import Kind, columns_of, id_like_columns, kind_of
from reportgen.data.held_tables import HeldTable
from reportgen.data.labels import Labels
from reportgen.data.on_disk import FeaturesOnDisk
from reportgen.data.tables.declared import Declared
from reportgen.data.tables.originals import Original
from reportgen.errors import KeyPath
from reportgen.spec.schema import CostsSpec, DatasetSpec

if TYPE_CHECKING:
    from reportgen.tasks.base import Task

Rows = NDArray[np.intp]
"""Positions in a dataset's table."""
UNLABELLED = "unlabelled"


@dataclass(frozen=True)
class FileRows:
    """Marks the rows of the table that came from one file."""

    name: str
    start: int
    numbers: pd.Index
    """Each row's number in its file."""
    original: Original | None = None
    """The file as pandas reads it, for a model that was fitted elsewhere."""
    numbers_without_target: Sequence[int] = ()
    """Those of the file's rows that were left out."""
    held: HeldTable | None = None
    """The rows as the user holds them, if they are in memory."""

    @property
    def rows(self) -> Rows:
        """Return their positions in the table."""
        return np.arange(self.start, self.start + len(self.numbers))


@dataclass(frozen=True)
class DataTable:
    """Holds the rows that have a target. Each file's are sorted by time, then id, where given."""

    frame: pd.DataFrame
    main: FileRows
    test: FileRows | None
    external: dict[str, FileRows]
    ids_without_target: pd.Series | None
    without_target: int
    further: dict[KeyPath, tuple[str, pd.DataFrame]] = field(default_factory=dict)
    """The tables whose rows are not scored, each with its name, by the key that names it."""
    further_rows: dict[KeyPath, FileRows] = field(default_factory=dict)
    """Where each of those came from, as if it were a table by itself."""
    on_disk: FeaturesOnDisk | None = None
    """Features that the frame lacks, where no model uses them and analyses only take samples."""
    categories: dict[str, Declared] = field(default_factory=dict)
    """The columns that the dataset's own file declares to be categories. Their cells are plain."""

    def cells(self, names: Sequence[str], rows: Rows) -> pd.DataFrame:
        """Give some columns in some rows, whether the frame has them or they are on disk."""
        frame = self.frame
        own = [name for name in names if name in frame]
        # Each step may copy, so the one that leaves less goes first.
        is_narrow = len(own) * len(frame) < len(rows) * len(frame.columns)
        held = frame[own].take(rows) if is_narrow else frame.take(rows)[own]
        if not (absent := [name for name in names if name not in frame]):
            return held
        assert self.on_disk is not None
        return pd.concat([held, self.on_disk.cells(absent, rows)], axis=1)[list(names)]

    @property
    def columns(self) -> list[str]:
        """List the columns that `cells` can give. Those of a file that has changed are gone."""
        is_there = self.on_disk and not self.on_disk.original.changed_files
        return [*self.frame.columns, *(self.on_disk.kinds if self.on_disk and is_there else ())]

    @property
    def unlabelled(self) -> dict[str, tuple[FileRows, pd.DataFrame]]:
        """Return, by name, the further tables that models are to predict."""
        return {
            str(at[-1]): (self.further_rows[at], frame)
            for at, (_, frame) in self.further.items()
            if at[0] == UNLABELLED
        }

    @property
    def parts(self) -> list[FileRows]:
        """List the rows of each file, in the table's order."""
        parts = [self.main, *filter(None, [self.test]), *self.external.values()]
        return sorted(parts, key=lambda part: part.start)

    def locate(self, row: int) -> tuple[str, int]:
        """Return the file that a row came from, and its number there."""
        part = [part for part in self.parts if part.start <= row][-1]
        return part.name, int(part.numbers[row - part.start])

    def where(self, row: int) -> str:
        """Name a row for a message."""
        return "{}, row {}".format(*self.locate(row))


@dataclass(frozen=True)
class Members(ABC):
    """Holds the rows of the files, where each row of a dataset stands for several of them.

    Models see the members, such as the items of a query. All else goes by the whole rows.
    """

    dataset: "Dataset"
    """It has a row for each member."""
    order: Rows
    """The members of each whole row in turn."""
    sizes: Rows
    """The number of each whole row's members."""

    @cached_property
    def owners(self) -> Rows:
        """Return the whole row that each member belongs to."""
        owners = np.empty_like(self.order)
        owners[self.order] = np.repeat(np.arange(len(self.sizes)), self.sizes)
        return owners

    def of(self, rows: Rows) -> Rows:
        """List the members of some whole rows, end to end."""
        return self.order[ranges((np.cumsum(self.sizes) - self.sizes)[rows], self.sizes[rows])]

    @abstractmethod
    def content(self, rows: Rows) -> str:
        """Hash what the members of some whole rows are scored against."""

    @abstractmethod
    def are_same(self, rows: Rows, other: "Members", other_rows: Rows) -> NDArray[np.bool_]:
        """Tell of some whole rows whether their counterparts in another version agree with them."""

    @abstractmethod
    def layout(self, rows: Rows) -> str:
        """Hash how some whole rows list their members, which their predictions follow."""


def ranges(starts: Rows, sizes: Rows) -> Rows:
    """Count up from each start for as many numbers as its size says, and join the results."""
    shifts = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    return np.asarray(shifts + np.arange(len(shifts)))


@dataclass(frozen=True)
class Dataset:
    """Holds a table with its task, its target and its features."""

    name: str
    spec: DatasetSpec
    source: str
    task: "Task"
    table: DataTable
    target: str | None
    truth: NDArray[Any] | None
    """Class indices, or values; or, where a row has several labels, a 0/1 column for each."""
    labels: Labels | None
    features: list[str]
    left_out: dict[str, str]
    costs: CostsSpec | None = None
    """The spec's, if there is a positive class for them to apply to."""
    members: Members | None = None
    scratch: dict[str, Any] = field(default_factory=dict, init=False)
    """For work that metrics share across models, and that should end with the build."""

    @property
    def frame(self) -> pd.DataFrame:
        """Return every row, with all columns but those of `table.on_disk`."""
        return self.table.frame

    @property
    def size(self) -> int:
        """Estimate the bytes that it takes, with its members."""
        held = [self.truth, *(vars(self.members).values() if self.members else ())]
        arrays = sum(array.nbytes for array in held if isinstance(array, np.ndarray))
        members = self.members.dataset.size if self.members else 0
        return int(self.frame.memory_usage().sum()) + arrays + members

    @property
    def for_models(self) -> "Dataset":
        """Return the dataset as models see it: that of its members, if it has any."""
        return self.members.dataset if self.members else self

    def model_rows(self, rows: Rows) -> Rows:
        """Find the rows of `for_models` behind some of its own."""
        return self.members.of(rows) if self.members else rows

    @property
    def has_classes(self) -> bool:
        """Tell whether models are to predict classes."""
        return self.task.has_classes

    @property
    def has_labels(self) -> bool:
        """Tell whether models are to predict labels: one class a row, or any number of them."""
        return self.has_classes or self.task.target_holds == "sets"

    @property
    def classes(self) -> Labels:
        """Return the labels of a dataset that has them."""
        assert self.labels is not None
        return self.labels

    @property
    def positive(self) -> int | None:
        """Return the positive class's index, if there is one."""
        return None if self.labels is None else self.labels.positive

    @property
    def y(self) -> NDArray[Any]:
        """Return the truth of a dataset that has a target."""
        assert self.truth is not None
        return self.truth

    @cached_property
    def target_codes(self) -> Rows:
        """Number each row's target, so that equal ones have equal numbers."""
        return np.asarray(pd.factorize(self.y if self.y.ndim == 1 else self.frame[self.target])[0])

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        """Say of each feature whether it holds numbers, categories, dates, text or a matrix."""
        hashed = self.table.main.held.hashed if self.table.main.held else ()
        known: dict[str, Kind] = dict.fromkeys(columns_of(self.frame, "iufb"), "number")
        for name in self.table.categories.keys() & known:
            known[name] = "number" if self.frame[name].dtype == bool else "category"
        known |= dict.fromkeys(hashed, "matrix")
        known |= self.table.on_disk.kinds if self.table.on_disk else {}
        return {name: known.get(name) or kind_of(self.frame[name]) for name in self.features}

    @cached_property
    def id_like(self) -> list[str]:
        """List the features that seem to identify rows, though the spec does not say so."""
        held = set(self.frame.columns) - {self.spec.time}
        kinds = {name: kind for name, kind in self.kinds.items() if name in held}
        found = id_like_columns(self.frame.iloc[: len(self.table.main.numbers)], kinds)
        return found + (self.table.on_disk.id_like if self.table.on_disk else [])

    @property
    def is_held(self) -> bool:
        """Tell whether the user holds all of its features in memory."""
        parts = [*self.table.parts, *(part for part, _ in self.table.unlabelled.values())]
        return all(part.held and part.held.features is not None for part in parts)

    @cached_property
    def weights(self) -> NDArray[np.float64] | None:
        """Return each row's weight, if the spec names any."""
        return self.frame[self.spec.weights].to_numpy(float) if self.spec.weights else None

    @cached_property
    def groups(self) -> Rows | None:
        """Number each row's group, if the spec names any."""
        return self.codes(self.spec.groups) if self.spec.groups else None

    @cached_property
    def times(self) -> NDArray[Any] | None:
        """Return each row's time, if the spec names any."""
        return self.frame[self.spec.time].to_numpy() if self.spec.time else None

    def codes(self, column: str) -> Rows:
        """Number a column's distinct values in sorted order, with -1 for a gap."""
        return np.asarray(pd.factorize(self.frame[column], sort=True)[0])
