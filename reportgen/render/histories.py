"""Defines what pages are told of a report's stored versions."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.render.blocks import Tone
from reportgen.results.parts import Record
from reportgen.results.types import Results, Version

Versions = Sequence[tuple[Version, Results]]
"""Oldest first."""


class StepSummary(Record, frozen=True, kw_only=True):
    """Sums up the diff between two versions. The manifest keeps it, so no build repeats that."""

    edits: str = ""
    verdict: str
    sizes: str = ""
    caveats: list[str] = []
    gates: str = ""
    gates_tone: Tone = ""


class Comparison(NamedTuple):
    """Sums up the diff from an earlier version to the last one."""

    tag: str
    """The earlier version's."""
    href: str
    """The diff's address, from the report's folder."""
    summary: StepSummary


class LatestVersion(NamedTuple):
    """Names the version that was stored last."""

    tag: str
    is_current: bool
    """The current report has the same results."""


class ListedReport(NamedTuple):
    """Holds what the site's index shows of one report."""

    folder: str
    results: Results
    versions: Versions
    last_step: StepSummary | None
