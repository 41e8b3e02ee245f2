"""Writes reports into a site, with the record of the commit that they come from."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from reportgen.engine.collecting import collecting_seldom
from reportgen.git.builds import record_builds
from reportgen.git.repository import head_commit
from reportgen.site.interrupts import interrupt_scope
from reportgen.site.writing import ReportToWrite, write_site


def save_reports(
    site: Path, reports: Sequence[ReportToWrite], tag: str | None, force: bool
) -> None:
    """Write reports, and with a tag their versions too, or else leave the site as it was."""
    is_modified = any(report.is_modified for report in reports)
    with interrupt_scope(), collecting_seldom():
        entries = reports if tag is None else [_with_commit(report, site) for report in reports]
        write_site(site, entries, tag=tag, force=force)
        record_builds(site, [report.spec for report in reports], tag, is_modified)


def _with_commit(report: ReportToWrite, site: Path) -> ReportToWrite:
    # Without a spec file, nothing shows that the report follows from the commit.
    has_file = isinstance(report.spec, Path)
    commit, has_edits = head_commit(Path(report.spec if has_file else "spec.yml"), site)
    return replace(
        report, commit=commit, is_modified=report.is_modified or has_edits or not has_file
    )
