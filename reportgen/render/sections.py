"""Says how a task or an analysis adds sections to the pages."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import ClassVar, NamedTuple

from reportgen import registry
from reportgen.diffs.records import Change
from reportgen.render.blocks import Block, Figure, Paragraph, Section, side_by_side
from reportgen.render.charts.chart import Look
from reportgen.render.views import DatasetView, DiffView, ModelView


class Sections:
    """Turns the stored results of an analysis into sections, by their names.

    A section reaches the page and report.md alike, and one without blocks is left out.
    """

    findings_on_card: ClassVar[tuple[str, ...]] = ()
    """The codes of the findings that `for_card` covers, which the card then does not repeat."""

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Give the sections for a dataset's page, which compares its models."""
        return {}

    def report_sentences(self, view: DatasetView) -> list[str]:
        """Give what a report's top box is to say after the models' standing."""
        return []

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Give the sections for one model's page."""
        return {}

    def for_card(self, model: ModelView) -> dict[str, Section]:
        """Give what the model card says: paragraphs and narrow tables, the weightiest rows first.

        The card joins the sections of one name, and leaves off the last rows where it lacks room.
        """
        return {}

    def card_sentences(self, model: ModelView) -> list[str]:
        """Give what the card's verdict is to say of a model, in words that need no training."""
        return []

    def for_diff(self, view: DiffView) -> dict[str, Section]:
        """Give the sections that a diff's page, its comment and its terminal text all have."""
        return {}

    def for_diff_page(self, view: DiffView) -> dict[str, Section]:
        """Give the sections that only a diff's page has."""
        return {}

    def diff_sentences(self, view: DiffView) -> list[str]:
        """Give what a diff's top box is to say straight after its headline."""
        return []

    def diff_needs_care(self, view: DiffView) -> bool:
        """Tell whether it found something worse, which a reviewer should check before a merge."""
        return False

    def diff_places(self, view: DiffView) -> list[str]:
        """Give the sentences with which a diff's top box says where a model changed."""
        return []


class OverlaySide(NamedTuple):
    """Holds one side of a diff, as a figure that shows both draws it."""

    name: str
    model: ModelView
    look: Look
    changes: Sequence[Change] = ()
    """On the new side: the model's changes by class."""


class TaskSections(Sections):
    """Gives the sections of one task, and its figures in a diff."""

    task: ClassVar[str]
    label: ClassVar[str]
    """What pages call the task."""
    meanings: ClassVar[Mapping[str, str]] = {}
    """What each of its metrics measures, as `terms.meaning_of` looks that up."""

    def details(self, view: DatasetView) -> str:
        """Say in a few words what a reader must know of the dataset, such as its positive class."""
        return ""

    def overlays(self, old: OverlaySide, new: OverlaySide) -> list[Figure]:
        """Draw a model's old and new versions together."""
        return []


@cache
def task_sections(task: str) -> TaskSections:
    """Return the sections of the task of this name."""
    return next(
        kind() for kind in registry.from_tasks("sections", TaskSections) if kind.task == task
    )


def analysis_sections() -> Iterator[Sections]:
    """Go through the sections of every analysis, in the registry's order."""
    return (kind() for kind in registry.from_analyses("sections", Sections))


def all_sections() -> Iterator[Sections]:
    """Go through those of every task too. In a diff, each finds its own parts or nothing."""
    return (kind() for kind in registry.from_all("sections", Sections))


def subject(view: DatasetView) -> str:
    """Name the dataset and its task, in a line."""
    task = task_sections(view.data.task)
    return " · ".join(filter(None, [task.label, f"dataset: {view.name}", task.details(view)]))


def each_featured(view: DatasetView, blocks: Sequence[Block | None]) -> list[Block | None]:
    """Make a grid of the leading models' blocks, with a word on the models left out."""
    grid = side_by_side(blocks)
    return [left_out(view, len(view.featured)), grid] if grid else []


def left_out(view: DatasetView, shown: int) -> Paragraph | None:
    """Say that only the best models are shown, if that is so."""
    is_all = shown == len(view.rivals)
    return None if is_all else Paragraph(f"The {shown} best models; each one’s page has its own.")
