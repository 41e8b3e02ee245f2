"""Gathers a spec's mistakes, so that all are reported at once."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from reportgen.errors import KeyPath, Problem, ReportgenError, SpecError
from reportgen.spec.document import Document, Place


@dataclass(frozen=True)
class Problems:
    """Collects the mistakes in a document, with keys taken from the block at `prefix`."""

    document: Document
    prefix: KeyPath = ()
    found: list[Problem] = field(default_factory=list)
    discarded: list[KeyPath] = field(default_factory=list)
    """Keys with a bad value. Checking goes on without them, and does not miss them."""
    is_mapping: bool = False
    """Whether Python gave the spec, so that its lines are none that the user has seen."""

    def __bool__(self) -> bool:
        return bool(self.found or self.document.repeats)

    def under(self, *path: str | int) -> "Problems":
        """Return a view of the same collection for a block inside this one."""
        return replace(self, prefix=(*self.prefix, *path))

    def add(self, message: str, hint: str = "", at: KeyPath = ()) -> None:
        """Record a mistake at a key of this block, unless it follows from a discarded value."""
        path = (*self.prefix, *at)
        if not any(gone[: len(path)] == path for gone in self.discarded):
            self.found.append(Problem(message, hint, path))

    @property
    def is_overridden(self) -> bool:
        """Tell whether this block comes from --set, not from the file."""
        return self.document.place_of(self.prefix).line is None

    def within(self) -> bool:
        """Tell whether a mistake has been found in this block."""
        return any(problem.at[: len(self.prefix)] == self.prefix for problem in self.found)

    @contextmanager
    def catching(self, *path: str | int) -> Iterator[None]:
        """Record a ReportgenError as a mistake at `path`, and go on after the `with` block."""
        try:
            yield
        except Problem as problem:
            self.add(problem.message, problem.hint, (*path, *problem.at))
        except ReportgenError as error:
            self.add(str(error), at=path)

    def raise_any(self) -> None:
        """Raise one SpecError that shows the mistakes, if any, by file and by line."""
        if not self:
            return
        placed = [(self.document.place_of(problem.at), problem) for problem in self.found]
        placed = [*self.document.repeats, *placed]
        placed.sort(key=lambda pair: (pair[0].line is not None, pair[0].source, pair[0].line or 0))
        shown = list(dict.fromkeys(self._shown(place, one) for place, one in placed))
        if len(shown) > 1:
            files = dict.fromkeys(place.source for place, _ in placed if place.line)
            shown.append(f"{len(shown)} mistakes in {', '.join(files) or self.document.source}.")
        raise SpecError("\n\n".join(shown))

    def _shown(self, place: Place, problem: Problem) -> str:
        if self.is_mapping and place.source == self.document.source:
            key = ".".join(map(str, problem.at))
            return f"{key}: {problem}" if key else str(problem)
        return place.show(problem.message, problem.hint)
