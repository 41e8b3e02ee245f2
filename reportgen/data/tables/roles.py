"""Records what a spec uses each column for, which decides how strictly it is read."""

import unicodedata
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Literal

Role = Literal["label", "set", "id", "number", "time", "feature", "ignored"]
_NOT_COLUMNS = ("only", "lenient", "skips", "samples_features", "part_count")


def folded(name: str) -> str:
    """Reduce a column name to a form that ignores letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclass(frozen=True)
class Roles:
    """Column names, as the spec spells them. A column that a file lacks is no error here."""

    named: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()
    sets: tuple[str, ...] = ()
    """A cell has any number of labels. It is kept as text, and a list is written as JSON."""
    answers: tuple[str, ...] = ()
    """Those of the labels or sets that a model gave. Any text may be among them."""
    ids: tuple[str, ...] = ()
    text_ids: tuple[str, ...] = ()
    """Those of the ids in which a point is no decimal mark, so that 1.10 is not 1.1."""
    numbers: tuple[str, ...] = ()
    lists: tuple[str, ...] = ()
    """Those of the numbers that may have a list in each cell."""
    marks: tuple[str, ...] = ()
    """Those of the numbers that may be words such as pass and fail, or lists."""
    patterns: tuple[str, ...] = ()
    """Names with `{label}` for any text. The nested fields that they match become columns."""
    quantities: tuple[str, ...] = ()
    """Digits in these are numbers, even if they look like codes or dates."""
    verbatim: tuple[str, ...] = ()
    """A CSV's cells in these are first read as text, whatever their role."""
    times: tuple[str, ...] = ()
    local_times: tuple[str, ...] = ()
    """Those of the times whose offsets from UTC are kept, in `Original.offsets`."""
    ignored: tuple[str, ...] = ()
    only: tuple[str, ...] | None = None
    """When given, a column that is not named here or in another field is ignored."""
    lenient: bool = False
    """An ambiguous column without a role stays text, for when no model uses the features."""
    skips: tuple[Role, ...] = ()
    """Of a large table, columns with these roles need not be read, unless named for some use."""
    samples_features: bool = False
    """Only samples of the features are needed, so a large Parquet table's may be read later."""
    part_count: int = 1
    """The file at hand is one of so many, which together tell whether the table is large."""

    @classmethod
    def of_text_ids(cls, *names: str) -> "Roles":
        """Give some columns the role of ids that are compared as text."""
        return cls(ids=names, text_ids=names)

    @cached_property
    def by_name(self) -> dict[str, Role]:
        """Map each named column to its role."""
        # Of a column's several roles, the last one holds.
        groups: dict[Role, tuple[str, ...]] = {
            "feature": self.named + (self.only or ()),
            "ignored": self.ignored,
            "id": self.ids,
            "label": self.labels,
            "set": self.sets,
            "time": self.times,
            "number": self.numbers,
        }
        return {name: role for role, names in groups.items() for name in names}

    @cached_property
    def folded_names(self) -> frozenset[str]:
        """Return the named columns, ignoring letter case and spacing."""
        return frozenset(map(folded, self.by_name))

    def plus(self, other: "Roles") -> "Roles":
        """Add the columns that another gives a role. Its other fields stay as they are."""
        lists = (field.name for field in fields(self) if field.name not in _NOT_COLUMNS)
        return replace(self, **{name: getattr(self, name) + getattr(other, name) for name in lists})

    def reading_all(self) -> "Roles":
        """Return the same roles, with no column left unread."""
        return replace(self, skips=(), samples_features=False)

    def are_all_sets(self, names: list[str]) -> bool:
        """Tell whether a table has several columns, and all of them hold sets of labels."""
        return len(names) > 1 and set(names) <= set(self.sets)

    def of(self, name: str) -> Role:
        """Return the role of any column, named or not."""
        return self.by_name.get(name, "feature" if self.only is None else "ignored")
