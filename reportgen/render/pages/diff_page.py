"""Lays out a diff's page: its words, with the task's figures of the old and new sides."""

from collections.abc import Iterator

from msgspec.structs import replace

from reportgen.diffs.records import Diff
from reportgen.render.addresses import HISTORY, HOME, version_page
from reportgen.render.blocks import (
    Block,
    Link,
    Page,
    filled,
    section,
    side_by_side,
)
from reportgen.render.charts.chart import GREY, Look
from reportgen.render.histories import StepSummary
from reportgen.render.pages.diff_answers import edits_in_brief, sizes_in_brief
from reportgen.render.pages.diff_top_box import diff_top_box, what_moved
from reportgen.render.pages.diff_words import diff_sections, diff_title
from reportgen.render.pages.report_pages import SITE_INDEX
from reportgen.render.pages.top_box import gate_status
from reportgen.render.sections import OverlaySide, analysis_sections, subject, task_sections
from reportgen.render.terms import report_terms
from reportgen.render.views import (
    MOST_FEATURED,
    DatasetView,
    DiffView,
    ModelView,
    dataset_views,
    model_looks,
)
from reportgen.render.wording import counted
from reportgen.results.notation import mid_sentence
from reportgen.results.store import Report
from reportgen.results.types import BASELINE


def page_of_diff(diff: Diff, old: Report | None, new: Report, in_history: bool) -> Page:
    """Lay out the page. `in_history` says that it is a step between two stored versions."""
    view = _view(diff, old, new)
    curves = side_by_side(_overlaid(view, old, new), across=2) if old else None
    views = dataset_views(new.results)
    figures = {"curves": section("Old and new curves", curves)}
    for task in dict.fromkeys(data.task for data in new.results.datasets.values()):
        figures |= task_sections(task).for_diff_page(view)
    for sections in analysis_sections():
        figures |= sections.for_diff_page(view)
    trail = [Link(SITE_INDEX, f"../../{HOME}"), Link(diff.title, f"../{HOME}")]
    related = [Link(f"Version {tag}", f"../{version_page(tag)}") for tag in (diff.old, diff.new)]
    return Page(
        template="diff.html",
        title=diff_title(diff),
        subtitle=subject(views[0]) if len(views) == 1 else counted(len(views), "dataset"),
        terms=report_terms(new),
        caveats=diff.caveats,
        verdict=diff_top_box(view, is_proposed=not in_history),
        sections=diff_sections(view) | filled(figures),
        trail=trail if in_history else [],
        related=[*related, Link("History", f"../{HISTORY}")] if in_history else [],
    )


def summary_of_step(diff: Diff, old: Report, new: Report) -> StepSummary:
    """Sum up the diff between two stored versions, for the history."""
    view, status = _view(diff, old, new), gate_status(diff.gates, "")
    return StepSummary(
        edits=edits_in_brief(diff.edits),
        verdict=what_moved(view),
        sizes=sizes_in_brief(view),
        caveats=diff.caveats,
        gates=status[0].text if status else "",
        gates_tone=status[0].tone if status else "",
    )


def _view(diff: Diff, old: Report | None, new: Report) -> DiffView:
    return DiffView(diff, model_looks(*(side.results for side in (new, old) if side)))


def _overlaid(view: DiffView, old: Report, new: Report) -> Iterator[Block]:
    diff = view.diff
    changed = {
        view.name(change): change
        for change in diff.changes
        if change.verdict in ("better", "worse", "changed", "unclear") and change.model != BASELINE
    }
    for name, change in list(changed.items())[:MOST_FEATURED]:
        before = _model(old, change.dataset, change.old_model or change.model)
        after = _model(new, change.dataset, change.model)
        if before and after:
            by_class = [own for own in diff.class_changes if view.name(own) == name]
            sides = (
                OverlaySide(diff.old, before, GREY),
                OverlaySide(diff.new, after, Look(after.look.colour), by_class),
            )
            for figure in task_sections(after.dataset.data.task).overlays(*sides):
                yield replace(figure, title=f"{name}: {mid_sentence(figure.title)}")


def _model(report: Report, dataset: str, name: str) -> ModelView | None:
    if dataset not in report.arrays:
        if len(report.arrays) > 1:
            return None
        (dataset,) = report.arrays  # A lone dataset may have been renamed.
    return DatasetView(report.results, dataset, report.arrays[dataset]).model(name)
