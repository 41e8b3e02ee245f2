"""Works out the writes that give a site some new reports. Nothing here writes."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import msgspec

from reportgen.errors import ReportgenError
from reportgen.files import with_unix_newlines
from reportgen.render import site_files
from reportgen.render.addresses import HISTORY, VERSION_LIST
from reportgen.render.context import RenderContext
from reportgen.render.histories import ListedReport
from reportgen.results.encoding import readable_json
from reportgen.results.store import read_results
from reportgen.results.types import FORMAT, Results, Version
from reportgen.site.home import users_home_page
from reportgen.site.ownership import (
    INDEX_FILE,
    MANIFEST_FILE,
    VERSION_FILE,
    Manifest,
    first_symlink,
    is_own_file,
    is_own_page,
    marked,
    not_ours_error,
    own_files,
    read_manifest,
    report_names,
)
from reportgen.site.steps import DrawnStep, Steps, diff_page_name, drawn_steps, steps_of
from reportgen.site.transaction import FileWrite, SiteWrite, VersionWrite
from reportgen.site.versions import (
    AnyVersion,
    NewVersion,
    latest_key,
    place_in_history,
    stored_versions,
    version_path,
)


@dataclass(frozen=True)
class ReportUpdate:
    """Holds the new state of one report, from a build or from a site that is being published."""

    name: str
    results: Results
    files: dict[str, bytes]
    history: list[AnyVersion]
    """Every version that it will have, oldest first."""
    context: RenderContext
    spec: str | None
    templates: str | None
    drawn_diffs: dict[str, DrawnStep] = field(default_factory=dict)
    """Diff pages that exist elsewhere, by the hash of what they were drawn from."""


def extended(history: Sequence[AnyVersion], new: NewVersion) -> list[AnyVersion]:
    """Return the history with a new version, which replaces any that has the same tag."""
    others = [item for item in history if item.version.tag != new.version.tag]
    return sorted([*others, new], key=place_in_history)


def plan(site: Path, updates: Sequence[ReportUpdate]) -> list[SiteWrite]:
    """List the writes that bring a site up to date, in the order to make them.

    Versions come last: once a tag is taken, the build that took it has nothing left to do.
    """
    writes: list[SiteWrite] = []
    listed = []
    for update in updates:
        before = read_manifest(site / update.name)
        drawn = drawn_steps(site / update.name, before)
        steps = steps_of(update.history, update.context, drawn, update.drawn_diffs)
        writes += _report_writes(site, update, before, steps)
        last = steps.summaries[-1] if steps.summaries else None
        listed.append(ListedReport(update.name, update.results, _timeline(update.history), last))
    writes += index_writes(site, listed, updates[0].context)
    for update in updates:
        new = (item for item in update.history if isinstance(item, NewVersion))
        writes += (_version_write(site, update.name, item) for item in new)
    return writes


def _report_writes(
    site: Path, update: ReportUpdate, before: Manifest, diffs: Steps
) -> Iterator[FileWrite]:
    folder, steps = site / update.name, diffs.pages
    files = update.files | {step.name: step.page for step in steps if step.page is not None}
    if update.history:
        timeline = _timeline(update.history)
        files[HISTORY] = site_files.history_page(
            timeline, diffs.summaries, diffs.to_last, update.context
        )
        files[VERSION_LIST] = site_files.version_list(timeline, diffs.to_last)
    after = Manifest(
        format=FORMAT,
        spec=update.spec,
        templates=update.templates,
        files=sorted({*files, *(step.name for step in steps)}),
        steps={step.name: step.key for step in steps},
        summaries={step.name: step.summary for step in steps},
        latest=latest_key(update.history),
    )
    # Listed before they are written, so that a killed build leaves no file without an owner.
    during = msgspec.structs.replace(
        after,
        files=sorted({*before.files, *after.files}),
        steps={name: key for name, key in after.steps.items() if name not in files},
    )
    manifest_path = f"{update.name}/{MANIFEST_FILE}"
    check_writable(site, update.name, MANIFEST_FILE, before)
    if not _has_content(folder / MANIFEST_FILE, during.encoded()):
        yield FileWrite(manifest_path, during.encoded())
    for name, content in _with_page_marks(files).items():
        if not _has_content(folder / name, content) or first_symlink(folder, name):
            check_writable(site, update.name, name, before)
            yield FileWrite(f"{update.name}/{name}", content)
    for name in sorted({*before.files} - {*after.files}):
        if is_own_file(folder, name, before):
            yield FileWrite(f"{update.name}/{name}", None)
    if after != during:
        yield FileWrite(manifest_path, after.encoded())


def _version_write(site: Path, name: str, new: NewVersion) -> VersionWrite:
    path = f"{name}/{version_path(new.version.tag)}"
    before = read_manifest(site / path)
    files = _with_page_marks({**new.files, VERSION_FILE: readable_json(new.version)})
    files[MANIFEST_FILE] = Manifest(format=FORMAT, files=sorted(files)).encoded()
    for file_name in files:
        check_writable(site, path, file_name, before)
    return VersionWrite(path, files, dropped=own_files(site / path, before))


def index_writes(
    site: Path, updated: Sequence[ListedReport], context: RenderContext
) -> Iterator[FileWrite]:
    """Yield the write of the list of reports, unless it would replace or hide the user's page."""
    path = site / INDEX_FILE
    if not is_own_page(path) and (home := users_home_page(site)):
        logging.getLogger(__name__).warning(
            "The site's %s is not reportgen's, so it is kept, and no list of reports is written.",
            home.name,
        )
        return
    listed = {report.folder: report for report in updated}
    listed |= {name: _as_stored(site / name) for name in report_names(site) if name not in listed}
    page = marked(site_files.index_page([listed[name] for name in sorted(listed)], context))
    if not _has_content(path, page):
        yield FileWrite(INDEX_FILE, page)


def _as_stored(folder: Path) -> ListedReport:
    versions, last = stored_versions(folder), None
    if versions[1:]:
        last = read_manifest(folder).summaries.get(diff_page_name(versions[-1].version.tag))
    return ListedReport(folder.name, read_results(folder), _timeline(versions), last)


def check_writable(site: Path, folder: str, name: str, manifest: Manifest) -> None:
    """Refuse to write a file through a link, or over anything that is not ours."""
    path = Path(folder, name)
    if link := first_symlink(site, path.as_posix()):
        raise not_ours_error(link)
    for above in path.parents[:-1]:
        if (site / above).is_file():
            raise not_ours_error(site / above)
    if (site / path).exists() and not is_own_file(site / folder, name, manifest):
        raise not_ours_error(site / path)


def check_distinct(name: str, folder: Path) -> None:
    """Refuse a name that would share a folder with another on macOS or Windows."""
    for other in folder.iterdir() if folder.is_dir() else ():
        if other.name != name and other.name.casefold() == name.casefold():
            raise ReportgenError(
                f"'{name}' differs from {other} only in letter case, which some systems ignore. "
                "Choose another name."
            )


def _timeline(history: Sequence[AnyVersion]) -> list[tuple[Version, Results]]:
    return [(item.version, item.results) for item in history]


def _with_page_marks(files: dict[str, bytes]) -> dict[str, bytes]:
    return {name: marked(data) if name.endswith(".html") else data for name, data in files.items()}


def _has_content(path: Path, content: bytes) -> bool:
    """Tell whether a file holds this content, whichever line endings git gave it."""
    return path.is_file() and with_unix_newlines(path.read_bytes()) == with_unix_newlines(content)
