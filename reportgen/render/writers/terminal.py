"""Writes results and diffs as text for a terminal.

Print it with `typer.echo`, which drops the colours where they would not show.
"""

import re
import shutil
import textwrap
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace
from typer import style

from reportgen.render.blocks import Block, Cell, Column, Notice, Paragraph, Table, Tone, TopBox
from reportgen.render.pages.score_tables import finding_notices, gates_table, leaderboard_table
from reportgen.render.pages.top_box import dataset_top_box, gate_summary
from reportgen.render.views import DiffView, dataset_views
from reportgen.render.wording import counted, one_line, printable, shortened
from reportgen.render.writers.plain import footnote_mark, footnotes, plain_cell, without_strips
from reportgen.results.notation import DASH, MINUS
from reportgen.results.types import GateOutcome, Results

if TYPE_CHECKING:
    from reportgen.diffs.records import Diff

__all__ = ["diff_text", "leaderboard", "printable", "without_colours"]

_COLOURS: dict[Tone, str] = {"good": "green", "lead": "green", "bad": "red", "warn": "yellow"}
_COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_MOST_LISTED = 12
_LONGEST_CELL = 60
_GAP = "  "


class _Span(NamedTuple):
    text: str
    tone: Tone = ""


def leaderboard(results: Results) -> str:
    """Write the verdict, the scores with their intervals, the gates, and the findings in brief."""
    parts = []
    for view in dataset_views(results):
        table = leaderboard_table(view)
        rows = [[Cell(row[0].text), *row[1:]] for row in table.rows]
        findings = finding_notices(view.data.findings)
        more = counted(len(findings) - _MOST_LISTED, "more finding")
        parts += [
            _heading(
                f"{results.title}: {view.name}" if len(results.datasets) > 1 else results.title
            ),
            _verdict(dataset_top_box(view)),
            _table(without_strips(replace(table, rows=rows))),
            _gates(gate_summary(view.gates), view.gates, names_datasets=False),
            "\n".join(map(_block, findings[:_MOST_LISTED])),
            f"The report has {more}." if len(findings) > _MOST_LISTED else "",
        ]
    return _joined(parts)


def diff_text(diff: "Diff") -> str:
    """Write a diff's caveats, verdict, sections and gates."""
    from reportgen.render.pages.diff_top_box import diff_top_box
    from reportgen.render.pages.diff_words import diff_sections, diff_title

    view = DiffView(diff)
    parts = [_heading(diff_title(diff))]
    parts += [_styled(_wrapped(f"! {caveat}", "  "), "warn") for caveat in diff.caveats]
    verdict = diff_top_box(view)
    parts += [_verdict(verdict), _gates("Gates", diff.gates, view.has_many_datasets)]
    for name, section in diff_sections(view).items():
        if name != "gates":
            body = "\n".join(filter(None, map(_block, section.blocks)))
            parts.append(f"{_heading(section.title)}\n{body}")
    # A long diff scrolls its first lines away.
    return _joined([*parts, _styled(_wrapped(verdict.headline), verdict.tone)])


def without_colours(text: str) -> str:
    """Remove a terminal's colour and cursor codes."""
    return _COLOUR_CODE.sub("", text)


def _joined(parts: list[str]) -> str:
    return "\n\n".join(filter(None, parts)).replace(MINUS, "-")


def _screen_width() -> int:
    return max(40, shutil.get_terminal_size((120, 24)).columns)


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(
        one_line(text),
        min(_screen_width(), 120),
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _styled(text: str, tone: Tone) -> str:
    if not tone or not text.strip():
        return text
    return style(text, dim=True) if tone == "quiet" else style(text, fg=_COLOURS[tone])


def _heading(text: str) -> str:
    return style(_wrapped(text), bold=True)


def _verdict(verdict: TopBox) -> str:
    answers = (_wrapped(f"{label}? {text}", "  ") for label, text in verdict.answers)
    return "\n".join(filter(None, [_wrapped(verdict.headline), _wrapped(verdict.detail), *answers]))


def _gates(heading: str, gates: list[GateOutcome], names_datasets: bool) -> str:
    """Write every failed gate and, where there are few gates, the passed ones too."""
    shown = gates if len(gates) <= _MOST_LISTED else [gate for gate in gates if not gate.passed]
    table = gates_table(shown, names_datasets)
    lines = [_heading(heading)] if gates else []
    for outcome, model, required, found in table.rows if table else []:
        line = _wrapped(
            f"{outcome.text}: {model.text}, {plain_cell(required, [])}. Found: {found.text}.", "  "
        )
        lines.append(_styled(outcome.text, outcome.tone) + line.removeprefix(outcome.text))
    if unlisted := len(gates) - len(shown):
        lines.append(f"{counted(unlisted, 'check')} passed.")
    return "\n".join(lines)


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return _wrapped(block.text)
        case Table():
            return _table(without_strips(block))
        case Notice():
            words = f"! {block.label}: {block.text} [{block.code}]"
            return _styled("!", "warn") + _wrapped(words, "  ")[1:]
    return ""  # Folded detail is for the page.


def _table(table: Table) -> str:
    """Write a table with notes beside their values, else below them, else in several parts."""
    reasons, room = table.reasons, _screen_width()
    for is_stacked in (False, True):
        columns = [
            _column(column, [row[place] for row in table.rows], reasons, is_stacked)
            for place, column in enumerate(table.columns)
        ]
        if _total_width(columns) <= room:
            break
    panels = [columns[:2]]
    for column in columns[2:]:
        if _total_width([*panels[-1], column]) > room:
            panels.append(columns[:1])
        panels[-1].append(column)
    notes = [
        _styled(_wrapped(note), "quiet")
        for note in (table.caption, *footnotes(reasons), table.note)
    ]
    return "\n".join(filter(None, ["\n\n".join(map(_panel, panels)), *notes]))


def _column(column: Column, cells: list[Cell], reasons: list[str], is_stacked: bool) -> list[_Span]:
    """Write a column's lines, all of one width."""
    is_right = column.holds == "numbers"
    texts = [
        shortened(one_line(cell.text), _LONGEST_CELL) + footnote_mark(cell, reasons)
        for cell in cells
    ]
    notes = [shortened(one_line(cell.note), _LONGEST_CELL) for cell in cells]
    lines = [_Span(shortened(one_line(column.label), _LONGEST_CELL)), _Span(column.note, "quiet")]
    widest_note = max(map(_width, notes), default=0)
    for cell, text, note in zip(cells, texts, notes, strict=True):
        if is_stacked:
            lines += [_Span(text, cell.tone), _Span(note, "quiet")]
        else:
            beside = f" ({note})" if note else ""
            padding = widest_note + 3 - _width(beside) if widest_note and is_right else 0
            lines.append(_Span(text + beside + " " * padding, cell.tone))
    width = max(_width(line.text) for line in lines)
    return [_Span(_padded(line.text, width, is_right), line.tone) for line in lines]


def _panel(columns: list[list[_Span]]) -> str:
    last = [_Span(span.text.rstrip(), span.tone) for span in columns[-1]]
    rows = zip(*columns[:-1], last, strict=True)
    lines = (_GAP.join(_styled(*span) for span in row).rstrip() for row in rows)
    return "\n".join(filter(None, lines))


def _total_width(columns: list[list[_Span]]) -> int:
    return sum(_width(column[0].text) + len(_GAP) for column in columns) - len(_GAP)


def _padded(text: str, width: int, is_right: bool) -> str:
    padding = " " * (width - _width(text))
    return padding + text if is_right else text + padding


def _width(text: str) -> int:
    """Measure text in a terminal's cells, where East Asian letters take two."""
    # An unchanged build prints little else, and need not wait for rich to be imported.
    if text.replace(DASH, "-").replace(MINUS, "-").isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
