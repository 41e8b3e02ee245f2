"""Lets a task or an analysis store fields of its own in a report's records."""

from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar, Self, TypeVar

from msgspec import NODEFAULT, Struct, structs

from reportgen import registry
from reportgen.results.data_measures import DataMeasure

if TYPE_CHECKING:
    from reportgen.results.measures import Measure, ReportedModel


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Holds plain data. Fields at their default are left out of the file."""

    def __reduce__(self) -> tuple[Any, ...]:
        # msgspec knows a default by identity. A copy of 0.0 from a worker would be written.
        given = {
            name: value
            for (name, default), value in zip(
                _defaults(type(self)), structs.astuple(self), strict=True
            )
            if value is not default
        }
        return partial(type(self), **given), ()


@cache
def _defaults(kind: type[Record]) -> list[tuple[str, Any]]:
    """List a kind of record's fields, each with its default."""
    defaults = dict(zip(kind.__struct_fields__[::-1], kind.__struct_defaults__[::-1], strict=False))
    return [(name, defaults.get(name, NODEFAULT)) for name in kind.__struct_fields__]


class Part(Record, frozen=True, kw_only=True):
    """Adds typed fields to one kind of record. Each field needs a default.

    In the files, and in templates, the fields stand beside the record's own.
    """

    extends: ClassVar[type["Extensible"]]
    shows_rows_by: ClassVar[str | None] = None
    """If it holds single rows of the data, the spec key that asks for it. `publish` names that."""

    def measures(self, model: "ReportedModel") -> Iterable["Measure"]:
        """List what diffs, gates and DataFrames can use of a part that extends `ModelResult`."""
        return ()

    def why_incomparable(
        self, old: "ReportedModel", new: "ReportedModel", before: "Measure", after: "Measure"
    ) -> str | None:
        """For such a part: say why a measure no longer means what it did in an old version."""
        return None

    def data_measures(self, dataset: str) -> Iterable[DataMeasure]:
        """List what gates can test of a part that extends a dataset's records, or a diff."""
        return ()


P = TypeVar("P", bound=Part)


class Parts(tuple[Part, ...]):
    """Holds the parts of one record."""

    @classmethod
    def of(cls, record: type["Extensible"], found: Iterable[object]) -> Self:
        """Pick the parts that extend a kind of record, in the registry's order."""
        by_kind = {type(part): part for part in found if isinstance(part, Part)}
        if strays := by_kind.keys() - set(registry.from_all("results", Part)):
            raise TypeError(f"{strays} must be defined in a `results` module to be read back")
        filled = (kind for kind in part_kinds(record) if kind in by_kind)
        return cls(by_kind[kind] for kind in filled if _has_content(by_kind[kind]))


class Extensible(Record, frozen=True, kw_only=True):
    """Is a record to which tasks and analyses add parts."""

    parts: Parts = Parts()

    def part(self, kind: type[P]) -> P:
        """Return the part of this kind; one with its defaults, where nothing was stored."""
        return next((part for part in self.parts if isinstance(part, kind)), None) or kind()

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            # For users' templates and programs, which know the fields as results.json has them.
            for kind in part_kinds(type(self)):
                if name in kind.__struct_fields__:
                    return getattr(self.part(kind), name)
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")


@cache
def part_kinds(record: type[Extensible]) -> list[type[Part]]:
    """List the registered kinds of part that extend a kind of record."""
    return [kind for kind in registry.from_all("results", Part) if kind.extends is record]


def _has_content(part: Part) -> bool:
    kind = type(part)
    return len(kind.__struct_defaults__) < len(kind.__struct_fields__) or part != kind()
