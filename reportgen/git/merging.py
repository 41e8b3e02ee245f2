"""Works out the new state of each published report, from its own and from the built site's."""

from collections.abc import Collection, Iterable
from pathlib import Path

import msgspec

from reportgen.cache import Cache
from reportgen.errors import ReportgenError
from reportgen.files import with_unix_newlines
from reportgen.git.listing import folder_path
from reportgen.render import site_files
from reportgen.render.addresses import HISTORY, STEPS_FOLDER, VERSION_LIST
from reportgen.render.context import RenderContext
from reportgen.results.store import ARRAYS_FILE, RESULTS_FILE, read_report
from reportgen.site import origins
from reportgen.site.ownership import Manifest, is_own_file, own_files, read_manifest, report_names
from reportgen.site.planning import ReportUpdate, extended
from reportgen.site.steps import DrawnStep, diff_page_name, drawn_steps
from reportgen.site.versions import (
    AnyVersion,
    NewVersion,
    StoredVersion,
    latest_key,
    latest_version,
    number_for,
    stored_versions,
)

_DATA_FILES = (RESULTS_FILE, ARRAYS_FILE)


def merged(site: Path, published: Path, chosen: Collection[str]) -> list[ReportUpdate]:
    """Return an update for each report that takes a `chosen` folder or links to a lost version."""
    names = {path.partition("/")[0] for path in chosen}
    names |= {name for name in report_names(published) if _has_lost_a_version(published / name)}
    return [_update(site, published, name, chosen) for name in sorted(names)]


def drawing_context(folder: Path, site: Path) -> RenderContext:
    """Return the context that draws with a report's templates, as found in this project."""
    templates = origins.locate(read_manifest(folder).templates, site)
    return RenderContext(Cache(None), templates=templates)


def _has_lost_a_version(folder: Path) -> bool:
    manifest, versions = read_manifest(folder), stored_versions(folder)
    needed = {diff_page_name(item.version.tag) for item in versions[1:]}
    drawn = {name for name in manifest.steps if name.startswith(f"{STEPS_FOLDER}/")}
    return drawn != needed or (HISTORY in manifest.files) != bool(versions)


def _update(site: Path, published: Path, name: str, chosen: Collection[str]) -> ReportUpdate:
    folder = (site if name in chosen else published) / name
    manifest, report = read_manifest(folder), read_report(folder)
    context = drawing_context(folder, site)
    history = _history(site / name, published / name, chosen)
    if manifest.latest != latest_key(history) or bool(history) != (HISTORY in manifest.files):
        # The pages name another version as the latest, or their link to the history is wrong.
        files = _read(folder, _DATA_FILES)
        latest = latest_version(history, files[RESULTS_FILE])
        files |= site_files.report_files(report, context, latest=latest)
    else:
        of_history = {HISTORY, VERSION_LIST, *manifest.steps}
        names = [file for file in manifest.files if file not in of_history]
        present = [file for file in names if is_own_file(folder, file, manifest)]
        if name in chosen and (lost := [file for file in names if file not in present]):
            raise ReportgenError(f"{folder / lost[0]} is missing or was replaced. Build it again.")
        files = _read(folder, present)
    return ReportUpdate(
        name=name,
        results=report.results,
        files=files,
        history=history,
        context=context,
        spec=manifest.spec,
        templates=manifest.templates,
        drawn_diffs=_drawn_diffs(folder, manifest),
    )


def _drawn_diffs(folder: Path, manifest: Manifest) -> dict[str, DrawnStep]:
    return drawn_steps(folder, msgspec.structs.replace(manifest, files=own_files(folder, manifest)))


def _history(folder: Path, published: Path, chosen: Collection[str]) -> list[AnyVersion]:
    """List the published versions in their order, with the chosen ones of the built site."""
    history: list[AnyVersion] = [*stored_versions(published)]
    if not any(path.startswith(f"{folder.name}/") for path in chosen):
        return history
    local = stored_versions(folder)
    for place, ours in enumerate(local):
        if folder_path(folder.name, ours.version.tag) in chosen:
            number = _number(ours, local[place + 1 :], history)
            version = msgspec.structs.replace(ours.version, number=number)
            names = {*own_files(ours.folder, read_manifest(ours.folder)), *_DATA_FILES}
            history = extended(history, NewVersion(version, ours.report, _read(ours.folder, names)))
    return history


def _number(ours: StoredVersion, later: list[StoredVersion], history: list[AnyVersion]) -> int:
    """Choose a version's number: its own, where that is free before a published successor."""
    numbers = {item.version.tag: item.version.number for item in history}
    tag, own = ours.version.tag, ours.version.number
    is_free = tag not in numbers and own not in numbers.values()
    if is_free and any(own < numbers.get(item.version.tag, 0) for item in later):
        return own
    return number_for(tag, history)


def _read(folder: Path, names: Iterable[str]) -> dict[str, bytes]:
    """Read files as a build wrote them, whatever line endings a checkout has given them."""
    return {name: with_unix_newlines((folder / name).read_bytes()) for name in sorted(names)}
