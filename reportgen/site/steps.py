"""Works out the diffs between a report's versions. Each pair is compared only once.

Each version is compared with the one before. The last is also compared with the first and with the
ten before it, and the next version replaces those pages, so a site grows only as its versions do.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from reportgen.diffs.records import Diff
from reportgen.files import digest, with_unix_newlines
from reportgen.render import site_files
from reportgen.render.addresses import SINCE_FOLDER, STEPS_FOLDER, diff_path
from reportgen.render.context import RenderContext
from reportgen.render.histories import Comparison, StepSummary
from reportgen.site.ownership import Manifest
from reportgen.site.versions import AnyVersion

_MOST_RECENT = 10
_OLDER_PAGE = "The page of this diff is from reportgen 0.1.0, which may have judged it otherwise."


class DrawnStep(NamedTuple):
    """Points to a diff page that exists, and holds its summary."""

    path: Path
    summary: StepSummary | None
    """None for a page from 0.1.0."""


class Step(NamedTuple):
    """Holds the diff between two versions."""

    name: str
    """Its page's path in the report's folder."""
    key: str
    """The hash of what it is drawn from."""
    summary: StepSummary
    page: bytes | None
    """None if the page in the folder is up to date."""


class Steps(NamedTuple):
    """Holds all the diffs of one history."""

    pages: list[Step]
    summaries: list[StepSummary]
    """Of the step to each version but the first, oldest first."""
    to_last: list[Comparison]
    """Newest first."""


def diff_page_name(tag: str, folder: str = STEPS_FOLDER) -> str:
    """Return the path, in a report's folder, of a diff page that is named after a version."""
    return f"{folder}/{tag}.html"


def drawn_steps(folder: Path, manifest: Manifest) -> dict[str, DrawnStep]:
    """List a folder's diff pages by the hash of what they were drawn from."""
    return {
        key: DrawnStep(folder / name, manifest.summaries.get(name))
        for name, key in manifest.steps.items()
        if name in manifest.files and (folder / name).is_file()
    }


def steps_of(
    history: Sequence[AnyVersion],
    context: RenderContext,
    here: Mapping[str, DrawnStep],
    elsewhere: Mapping[str, DrawnStep],
) -> Steps:
    """Work out a history's diffs. Only those that neither folder has are compared and drawn."""
    templates = context.templates_key()

    def step(name: str, old: AnyVersion, new: AnyVersion) -> Step:
        key = digest(old.key(), new.key(), templates)[:16]
        if drawn := here.get(key) or elsewhere.get(key):
            # When a version is dropped, the two around it keep their page under another name.
            is_in_place = key in here and drawn.path.match(name)
            page = None if is_in_place else with_unix_newlines(drawn.path.read_bytes())
            if (summary := drawn.summary) is None:
                _, summary = _compared(old, new)
                summary = replace(summary, caveats=[*summary.caveats, _OLDER_PAGE])
        else:
            diff, summary = _compared(old, new)
            page = site_files.diff_page(diff, old.report, new.report, context, in_history=True)
        return Step(name, key, summary, page)

    steps = [step(diff_page_name(new.version.tag), old, new) for old, new in pairwise(history)]
    if not steps:
        return Steps([], [], [])
    *earlier, before_last, last = history
    to_last = [Comparison(before_last.version.tag, diff_path(last.version.tag), steps[-1].summary)]
    longer = []
    for place, old in reversed(list(enumerate(earlier))):
        if place == 0 or len(to_last) < _MOST_RECENT:
            tag = old.version.tag
            longer.append(step(diff_page_name(tag, SINCE_FOLDER), old, last))
            to_last.append(Comparison(tag, diff_path(tag, SINCE_FOLDER), longer[-1].summary))
    return Steps([*steps, *longer], [each.summary for each in steps], to_last)


def _compared(old: AnyVersion, new: AnyVersion) -> tuple[Diff, StepSummary]:
    from reportgen.diffs.compare import compare
    from reportgen.render.pages.diff_page import summary_of_step

    diff = compare(old.report, new.report, old_name=old.version.tag, new_name=new.version.tag)
    return diff, summary_of_step(diff, old.report, new.report)
