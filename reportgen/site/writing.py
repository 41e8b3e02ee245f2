"""Writes built reports into a site."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reportgen.errors import ReportgenError, explaining_os_errors
from reportgen.files import write_atomically
from reportgen.render import site_files
from reportgen.render.context import RenderContext
from reportgen.results.store import RESULTS_FILE, Report, stored_files
from reportgen.site import origins, transaction
from reportgen.site.interrupts import ignore_interrupts, interrupt_scope
from reportgen.site.locking import locked
from reportgen.site.origins import report_name
from reportgen.site.ownership import (
    INDEX_FILE,
    MANIFEST_FILE,
    VERSION_FILE,
    VERSIONS_FOLDER,
    is_own_page,
    is_plain_name,
    marked,
    not_ours_error,
    read_manifest,
    report_names,
)
from reportgen.site.planning import ReportUpdate, check_distinct, check_writable, extended, plan
from reportgen.site.versions import (
    AnyVersion,
    NewVersion,
    check_tag,
    latest_version,
    stamp,
    stored_versions,
    version_path,
)


@dataclass(frozen=True)
class ReportToWrite:
    """Holds a built report, with its spec and what is needed to draw it."""

    report: Report
    spec: Path | str
    """Or, for a report that has no spec file, its name."""
    context: RenderContext
    commit: str | None = None
    """The git commit that a version of this build records."""
    is_modified: bool = False
    """Whether the build's inputs differ from that commit."""


def check_destination(out: Path, specs: Sequence[Path | str], tag: str | None, force: bool) -> None:
    """Make the refusals that need no results, so that they come before any fit."""
    if tag is not None:
        check_tag(tag)
    with explaining_os_errors():
        for folder in (out, *out.parents):
            if not folder.is_dir() and (folder.exists() or folder.is_symlink()):
                raise ReportgenError(f"The site cannot go in {out}: {folder} is not a folder.")
        _check_names(specs)
        for spec in specs:
            _check_report(out, spec, force)
            if tag is not None:
                _check_tag_is_free(out / report_name(spec), tag, force)


def write_site(
    out: Path, reports: Sequence[ReportToWrite], *, tag: str | None = None, force: bool = False
) -> None:
    """Bring the site up to date, or leave it as it was. Unchanged files are not touched."""
    with interrupt_scope(), explaining_os_errors(), locked(out):
        transaction.recover(out)
        # Again, because another build may have written here since.
        check_destination(out, [built.spec for built in reports], tag, force)
        updates = [_update(out, built, tag) for built in reports]
        transaction.apply(out, plan(out, updates), on_decided=ignore_interrupts)


def write_page(path: Path, content: bytes) -> None:
    """Write a page that stands alone. Only a page that reportgen wrote is replaced."""
    with explaining_os_errors():
        if (path.exists() or path.is_symlink()) and not is_own_page(path):
            raise not_ours_error(path)
        is_site_index = path.name == INDEX_FILE and path.exists() and report_names(path.parent)
        if path.exists() and (is_site_index or _is_in_a_report(path.resolve())):
            raise ReportgenError(f"{path} is a page of a built site. Write somewhere else.")
        write_atomically(path, marked(content))


def _is_in_a_report(page: Path) -> bool:
    """Tell whether a report or a version lists a page among its files."""
    folders = (folder for folder in page.parents[:3] if (folder / MANIFEST_FILE).exists())
    return any(page.relative_to(own).as_posix() in read_manifest(own).files for own in folders)


def _update(out: Path, built: ReportToWrite, tag: str | None) -> ReportUpdate:
    report, context = built.report, built.context
    name, data = report_name(built.spec), stored_files(report)
    history: list[AnyVersion] = [*stored_versions(out / name)]
    if tag is not None:
        version = stamp(tag, history, built.commit, built.is_modified)
        files = site_files.report_files(report, context, version=version)
        history = extended(history, NewVersion(version, report, files | data))
    latest = latest_version(history, data[RESULTS_FILE])
    return ReportUpdate(
        name=name,
        results=report.results,
        files=site_files.report_files(report, context, latest=latest) | data,
        history=history,
        context=context,
        spec=origins.locator(built.spec, out) if isinstance(built.spec, Path) else None,
        templates=origins.locator(context.templates, out) if context.templates else None,
    )


def _check_names(specs: Sequence[Path | str]) -> None:
    seen: dict[str, Path | str] = {}
    for spec in specs:
        name = report_name(spec).casefold()
        if not is_plain_name(name) or name == INDEX_FILE or name.endswith((".", " ")):
            if isinstance(spec, str):
                raise ReportgenError(f"{spec!r} cannot name a folder of the site.")
            raise ReportgenError(
                f"A report takes its spec's name, and {spec.stem!r} cannot name a folder of the "
                f"site. Rename {spec}."
            )
        if name in seen:
            raise ReportgenError(
                f"{seen[name]} and {spec} would both be the report '{report_name(spec)}'. "
                "Rename one, or build them with different --out folders."
            )
        seen[name] = spec


def _check_report(out: Path, spec: Path | str, force: bool) -> None:
    name = report_name(spec)
    check_distinct(name, out)
    manifest = read_manifest(out / name)
    for file in (MANIFEST_FILE, INDEX_FILE):
        check_writable(out, name, file, manifest)
    other = origins.other_spec(manifest.spec, spec, out)
    if other and not force:
        raise ReportgenError(
            f"{out / name} was built from {other}, and "
            f"{spec if isinstance(spec, Path) else 'this report'} has the same name. "
            "Rename one, use another --out, or replace that report with --force."
        )


def _check_tag_is_free(report_folder: Path, tag: str, force: bool) -> None:
    check_distinct(tag, report_folder / VERSIONS_FOLDER)
    folder = report_folder / version_path(tag)
    if (folder / VERSION_FILE).exists() and not force:
        raise ReportgenError(
            f"The version '{tag}' is already stored in {folder}. "
            "Choose another tag, or replace it with --force."
        )
