"""Makes the files of a site. Each is cached whole, so an unchanged build draws nothing."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from msgspec import json

from reportgen.diffs.records import Diff
from reportgen.files import digest
from reportgen.render.addresses import CARD, version_page
from reportgen.render.context import RenderContext
from reportgen.render.histories import (
    Comparison,
    LatestVersion,
    ListedReport,
    StepSummary,
    Versions,
)
from reportgen.results.store import Report
from reportgen.results.types import Version

T = TypeVar("T")


def report_files(
    report: Report,
    context: RenderContext,
    *,
    version: Version | None = None,
    latest: LatestVersion | None = None,
) -> dict[str, bytes]:
    """Make the pages and the Markdown files, by their paths in a report's or version's folder."""

    def make(context: RenderContext) -> dict[str, bytes]:
        from reportgen.render.pages.report_pages import report_pages
        from reportgen.render.writers.card_markdown import card_markdown
        from reportgen.render.writers.html import written_pages
        from reportgen.render.writers.report_markdown import report_markdown

        pages = report_pages(report, version=version, latest=latest)
        files = written_pages(pages, context, report.results)
        texts = {
            "report.md": report_markdown(report.results),
            "card.md": card_markdown(pages[CARD]),
        }
        return files | {name: text.encode() for name, text in texts.items()}

    return _remembered(context, make, "report", report, version, latest)


def single_file(report: Report, context: RenderContext) -> bytes:
    """Make one page that holds the whole report, model pages included."""

    def make(context: RenderContext) -> bytes:
        from reportgen.render.pages.report_pages import report_pages
        from reportgen.render.writers.html import written_together

        pages = report_pages(report, is_one_file=True)
        return written_together(list(pages.values()), context, report.results)

    return _remembered(context, make, "single file", report)


def diff_page(
    diff: Diff, old: Report | None, new: Report, context: RenderContext, *, in_history: bool = False
) -> bytes:
    """Make a diff's page. With `in_history` it is in a site, and its sides are tags."""

    def make(context: RenderContext) -> bytes:
        from reportgen.render.pages.diff_page import page_of_diff
        from reportgen.render.writers.html import written_together

        return written_together([page_of_diff(diff, old, new, in_history)], context, new.results)

    return _remembered(context, make, "diff", diff, old, new, in_history)


def history_page(
    versions: Versions, steps: list[StepSummary], to_last: list[Comparison], context: RenderContext
) -> bytes:
    """Make the page that lists a report's versions, given the diffs between them."""

    def make(context: RenderContext) -> bytes:
        from reportgen.render.pages.history_page import page_of_history
        from reportgen.render.writers.html import written_together

        return written_together(
            [page_of_history(versions, steps, to_last)], context, versions[-1][1]
        )

    return _remembered(context, make, "history", versions, steps, to_last)


def version_list(versions: Versions, to_last: list[Comparison]) -> bytes:
    """Make the script from which a stored version's pages, which never change, learn of others."""
    diffs = {comparison.tag: comparison.href for comparison in to_last}
    listed = [
        [version.tag, version_page(version.tag), version.date[:10], diffs.get(version.tag)]
        for version, _ in versions
    ]
    return b"var storedVersions = [\n%b];\n" % b"".join(json.encode(row) + b",\n" for row in listed)


def index_page(reports: list[ListedReport], context: RenderContext) -> bytes:
    """Make the site's index."""

    def make(context: RenderContext) -> bytes:
        from reportgen.render.pages.index_page import page_of_index
        from reportgen.render.writers.html import written_together

        return written_together([page_of_index(reports)], context, None)

    return _remembered(context, make, "index", reports)


def _remembered(context: RenderContext, make: Callable[[RenderContext], T], *inputs: object) -> T:
    key = digest(json.encode(inputs), context.templates_key())
    compute = partial(make, replace(context, page_process=None))
    process = context.page_process
    return context.cache.remember(key, partial(process.result_of, compute) if process else compute)
