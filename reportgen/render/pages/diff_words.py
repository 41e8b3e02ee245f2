"""Puts a diff into blocks that its page, its Markdown and its terminal text share."""

from collections.abc import Sequence

from msgspec.structs import replace

from reportgen.diffs.records import Change, Diff
from reportgen.render.blocks import (
    Block,
    Cell,
    Column,
    Folded,
    Paragraph,
    Section,
    Table,
    Tone,
    filled,
    present,
    section,
)
from reportgen.render.cells import (
    Ruler,
    change_cell,
    count_cell,
    direction,
    number_cell,
    text_columns,
)
from reportgen.render.pages.score_tables import gate_blocks
from reportgen.render.sections import all_sections
from reportgen.render.views import DiffView
from reportgen.render.wording import counted, joined
from reportgen.results.notation import DASH, mid_sentence, plural
from reportgen.results.types import Estimate

_VERDICTS: dict[str, tuple[str, Tone, str]] = {
    "worse": ("▼ worse", "bad", "bad"),
    "better": ("▲ better", "good", "good"),
    "changed": ("changed", "", "ink"),
    "unclear": ("within noise", "", "ink"),
    "incomparable": ("not comparable", "warn", "grey"),
    "added": ("added", "", "grey"),
    "removed": ("removed", "", "grey"),
    "same": ("same", "quiet", "grey"),
}
"""Each one's words, tone and colour."""
_CLEAR = ("worse", "better", "changed")
_MOST_ROWS, _MOST_OPEN_ROWS, _MOST_OPEN_SCORES = 300, 12, 60


def diff_title(diff: Diff) -> str:
    """Name the report and its two sides."""
    return f"{diff.title}: {diff.old} → {diff.new}"


def diff_sections(view: DiffView) -> dict[str, Section]:
    """Lay out the sections that every form of a diff has."""
    diff, word = view.diff, view.diff.class_word
    added = (sections.for_diff(view) for sections in all_sections())
    notes = filter(None, [*diff.notes, _keys(diff)])
    return filled(
        {
            "gates": section(
                "Gates", *gate_blocks(diff.gates, view.has_many_datasets, most_open=0)
            ),
            "edits": section("What changed", _edits_table(diff)),
            "changes": section("Scores", *_overall_changes(view)),
            "external": section("External sets", *_external_changes(view)),
            **{name: found for by_name in added for name, found in by_name.items()},
            "flips": section(f"Fixed and broken {diff.row_names[1]}", _flips_table(view)),
            "gaps": section("Gaps between groups", *_part_changes(view, diff.gap_changes, "Gap")),
            "classes": section(
                f"By {word}", *_part_changes(view, diff.class_changes, word.capitalize())
            ),
            "slices": section("By slice", *_part_changes(view, diff.slice_changes, "Slice")),
            "notes": section("How they were compared", *map(Paragraph, notes)),
        }
    )


def _keys(diff: Diff) -> str:
    """Say how to name the metrics in a gate."""
    changes = (*diff.changes, *diff.class_changes, *diff.slice_changes, *diff.gap_changes)
    labels = {change.metric: mid_sentence(change.label) for change in changes}
    keys = [
        key if key.replace("_", " ").casefold() == label.casefold() else f"{key} ({label})"
        for key, label in labels.items()
    ]
    return f"In a spec or a gate, the metrics are named {joined(keys, 20)}." if keys else ""


def _edits_table(diff: Diff) -> Table | None:
    rows = [
        [Cell(edit.area.capitalize()), Cell(edit.what)]
        + [Cell(DASH if side is None else side) for side in (edit.before, edit.after)]
        for edit in diff.edits
    ]
    has_gaps = any(None in (edit.before, edit.after) for edit in diff.edits)
    caption = "A dash means absent, or left at its default." if has_gaps else ""
    sides = [Column(diff.old, "text", brief="Old"), Column(diff.new, "text", brief="New")]
    return Table(caption, [*text_columns("Area", "What"), *sides], rows, naming=2) if rows else None


def _flips_table(view: DiffView) -> Table | None:
    rows = [
        [
            Cell(view.name(flips), look=view.looks.get(flips.model)),
            count_cell(flips.fixed),
            count_cell(flips.broken),
        ]
        for flips in view.diff.flips
        if flips.fixed or flips.broken
    ]
    columns = [Column("Model", "text"), Column("Fixed"), Column("Broken")]
    caption = "Fixed: wrong before, and right now. Broken: right before, and wrong now."
    if metrics := {flips.by for flips in view.diff.flips if flips.by}:
        by = (mid_sentence(own.label) for own in view.diff.changes if own.metric in metrics)
        noun, labels = view.diff.row_names[1], joined(list(dict.fromkeys(by)))
        caption = f"{noun.capitalize()} that got better, and {noun} that got worse"
        caption += f", by {labels}." if labels else "."
    if any(flips.shared_rows for flips in view.diff.flips):
        caption += f" Only the {view.diff.row_names[1]} that both sides have are compared."
    return Table(caption, columns, rows) if rows else None


def _overall_changes(view: DiffView) -> list[Block]:
    changes = view.diff.changes
    moved = {(change.dataset, change.model) for change in changes if change.verdict != "same"}
    still = dict.fromkeys(
        view.name(change) for change in changes if (change.dataset, change.model) not in moved
    )
    shown = [change for change in changes if (change.dataset, change.model) in moved]
    return present(
        *_in_brief_if_long(view, shown),
        Paragraph(f"Unchanged on every metric: {joined(list(still), 30)}.") if still else None,
    )


def _in_brief_if_long(view: DiffView, changes: Sequence[Change]) -> list[Block]:
    """Tabulate the changes. Of very many, show one for each model, and fold the whole."""
    if len(changes) <= _MOST_OPEN_SCORES:
        return [_changes_table(view, changes)] if changes else []
    chosen: dict[str, Change] = {}
    for change in sorted(changes, key=lambda change: change.verdict != "worse"):
        chosen.setdefault(view.name(change), change)
    note = "Each model’s first score that got worse is shown or, if none did, its first score."
    return [
        replace(_changes_table(view, list(chosen.values())), note=note),
        Folded(f"All {len(changes):,} scores", [_changes_table(view, changes)]),
    ]


def _external_changes(view: DiffView) -> list[Block]:
    changes = view.diff.external_changes
    moved = {(change.dataset, change.model) for change in changes if change.verdict != "same"}
    shown = [change for change in changes if (change.dataset, change.model) in moved]
    return [_changes_table(view, shown, "Set")] if shown else []


def _part_changes(view: DiffView, changes: Sequence[Change], part: str) -> list[Block]:
    """Show the clear changes in the open, the worse first, and fold the others."""
    clear = [change for verdict in _CLEAR for change in changes if change.verdict == verdict]
    others = [change for change in changes if change.verdict not in (*_CLEAR, "same")]
    blocks: list[Block] = []
    if clear:
        blocks.append(_changes_table(view, clear, part, _MOST_OPEN_ROWS))
        if clear[_MOST_OPEN_ROWS:]:
            summary = f"All {counted(len(clear), 'clear change')}"
            blocks.append(Folded(summary, [_changes_table(view, clear, part)], repeats=True))
    elif others:
        blocks.append(Paragraph(f"No {part.lower()} is clearly better or worse."))
    if others:
        summary = counted(len(others), "other change" if clear else "change")
        blocks.append(Folded(summary, [_changes_table(view, others, part)]))
    return blocks


def _changes_table(
    view: DiffView, changes: Sequence[Change], part: str = "", most: int = _MOST_ROWS
) -> Table:
    shown = changes[:most] if part else changes
    rulers = _rulers(shown)
    rows = []
    for change in shown:
        words, tone, colour = _VERDICTS[change.verdict]
        has_interval = change.low is not None and change.high is not None
        if change.verdict == "unclear" and not has_interval:
            words = "not tested"
        places = view.places(change)
        was = "" if change.old_model is None else f"was {change.old_model}"
        reason = change.reason or _rows_behind(change)
        delta = Estimate(value=change.delta, low=change.low, high=change.high, reason=reason)
        size = change_cell(delta, places).written(places)
        rows.append(
            [
                Cell(view.name(change), was, look=view.looks.get(change.model)),
                *([Cell(_part_name(change))] if part else []),
                Cell(change.label, _direction(change)),
                Cell(words, tone=tone),
                number_cell(change.before, places=places),
                number_cell(change.after, places=places),
                replace(size, note=""),
                Cell(size.note, tone="quiet"),
                rulers[change.dataset, change.metric].cell(delta, colour),
            ]
        )
    columns = [
        *text_columns("Model", *([part] if part else []), "Metric", "Verdict"),
        Column(view.diff.old, brief="Old"),
        Column(view.diff.new, brief="New"),
        *map(Column, ("Change", "95% interval")),
        Column("Around zero", "strips"),
    ]
    word = view.diff.class_word
    kinds = f"{plural(word)} and slices" if view.diff.class_changes else "slices"
    families = dict.fromkeys([word.capitalize(), "Slice"], f"all {kinds}")
    family = (families | {"Gap": "all gaps"}).get(part, "all of a model’s metrics")
    left_off = len(changes) - len(shown)
    note = (
        f"Not shown: {counted(left_off, 'more row')}; the JSON format has all." if left_off else ""
    )
    return Table(
        "A change is new minus old. It is within noise if its interval includes 0. "
        f"The intervals are widened for looking at {family} at once.",
        columns,
        rows,
        note=note,
        naming=4 if part else 3,
    )


def _direction(change: Change) -> str:
    if change.gap:
        return "a smaller gap is better"
    return direction(change.greater_is_better, change.ideal)


def _rows_behind(change: Change) -> str | None:
    if change.with_folds is None:
        return None
    return (
        "The change is on the test rows. As those are few, its interval and verdict also use "
        f"the folds: {change.with_folds:,} in all."
    )


def _part_name(change: Change) -> str:
    if change.gap or change.ratio:
        gap = f"{change.scope.kind} by {change.gap or change.ratio}"
        return gap if change.set is None else f"{gap} on {change.set}"
    if change.set is not None:
        return change.set
    if change.class_name is not None:
        return change.class_name
    return f"{change.slice}: {change.slice_value}"


def _rulers(changes: Sequence[Change]) -> dict[tuple[str, str], Ruler]:
    """Give the scores that are best at 1 one scale, and each other metric its own."""
    reach: dict[tuple[str, str], float] = {}
    has_units = set()
    for change in changes:
        key = change.dataset, change.metric
        ends = (abs(end or 0.0) for end in (change.delta, change.low, change.high))
        reach[key] = max(reach.get(key, 0.0), *ends)
        if not change.is_score:
            has_units.add(key)
    shared = max((size for key, size in reach.items() if key not in has_units), default=0.0)
    sizes = {key: size if key in has_units else shared for key, size in reach.items()}
    return {key: Ruler([-size, size], 0.0) for key, size in sizes.items()}
