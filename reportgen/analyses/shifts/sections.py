"""Shows the shifts of a report and of a diff."""

from collections.abc import Sequence

from reportgen.analyses.shifts.figures import shift_figure
from reportgen.analyses.shifts.judging import weight_of
from reportgen.analyses.shifts.results import (
    ComparedSet,
    DiffShifts,
    Shift,
    ShiftArrays,
    ShiftResults,
)
from reportgen.render.blocks import (
    Block,
    Cell,
    Column,
    Folded,
    Paragraph,
    Section,
    Table,
    present,
    section,
    side_by_side,
)
from reportgen.render.cells import share_cell, text_columns
from reportgen.render.sections import Sections
from reportgen.render.views import DatasetView, DiffView, ModelView, model_name
from reportgen.render.wording import counted, joined
from reportgen.results.types import TEST_SET

_MOST_OPEN, _MOST_LISTED, _OPEN_FIGURES = 6, 100, 3
_SIZE = "A shift’s size is the share of rows that would have to change to undo it."


class ShiftSections(Sections):
    """Adds what shifted to a dataset's page, to the model card and to a diff."""

    findings_on_card = ("data_shift",)

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Say of each set whether it shifted, and show the largest shifts."""
        sets = view.data.part(ShiftResults).compared_sets
        shifted = [shift for compared in sets.values() for shift in compared.shifted]
        stored = view.arrays.part(ShiftArrays).shifts if view.arrays else []
        figures = [
            shift_figure(
                shift,
                "held-out rows" if shift.role == "output" else sets[shift.set].reference,
                sets[shift.set].label,
                f"{sets[shift.set].rows:,} {sets[shift.set].label}",
            )
            for shift in sorted(stored, key=weight_of)
            if shift.shifted
        ]
        # The finding has spoken of the others.
        calm = [_outcome(compared) for compared in sets.values() if not compared.shifted]
        summary = Paragraph(" ".join(calm)) if calm else None
        drawn = present(*figures)
        tables = _tables(shifted, [shift.set for shift in shifted], _SIZE, drawn[_OPEN_FIGURES:])
        first = side_by_side(drawn[:_OPEN_FIGURES])
        return {"shifts": section("Data shift", summary, first, *tables)}

    def report_sentences(self, view: DatasetView) -> list[str]:
        """Name, in the top box, the columns in which the test rows shifted."""
        tested = view.data.part(ShiftResults).compared_sets.get(TEST_SET)
        return [_outcome(tested)] if tested and tested.shifted else []

    def for_card(self, model: ModelView) -> dict[str, Section]:
        """Say which sets differ, with the largest shift of each."""
        paragraphs = []
        for compared in model.dataset.data.part(ShiftResults).compared_sets.values():
            text = _outcome(compared)
            if compared.shifted:
                text += f" For {compared.shifted[0].column}, {compared.shifted[0].what}."
            paragraphs.append(Paragraph(text))
        return {"shifts": section("Data shift", *paragraphs)}

    def for_diff(self, view: DiffView) -> dict[str, Section]:
        """List the columns in which the new data differs from the old."""
        shifted, part = _shifted_in(view), view.diff.part(DiffShifts)
        names = [model_name(shift.set, shift.dataset, view.has_many_datasets) for shift in shifted]
        caption = f"Each new set of rows against the old one. {_SIZE} The true size may be larger."
        blocks = _tables(shifted, names, caption)
        if part.without_profiles and any(edit.area == "data" for edit in view.diff.edits):
            text = "The old side stored no summary of its columns, so they were not compared."
            blocks.append(Paragraph(text))
        return {"shifts": section("Data shift", *blocks)}

    def for_diff_page(self, view: DiffView) -> dict[str, Section]:
        """Draw each column's largest shift, old against new."""
        largest: dict[tuple[str, str], Shift] = {}
        for shift in _shifted_in(view):
            largest.setdefault((shift.dataset, shift.column), shift)
        figures = [
            shift_figure(shift, view.diff.old, view.diff.new, f"{shift.dataset}, set: {shift.set}")
            for shift in largest.values()
        ]
        return {"shift_figures": section("Old and new data", side_by_side(figures))}

    def diff_sentences(self, view: DiffView) -> list[str]:
        """Name the columns that shifted, and say how the first did."""
        shifted = [shift for shift in _shifted_in(view) if shift.role != "output"]
        if not shifted:
            return []
        columns = list(dict.fromkeys(shift.column for shift in shifted))
        which = f"; for {columns[0]}, " if columns[1:] else ": "
        return [f"The data shifted in {joined(columns)}{which}{shifted[0].what}."]


def _shifted_in(view: DiffView) -> list[Shift]:
    shifts = view.diff.part(DiffShifts).shifts or []
    return sorted((shift for shift in shifts if shift.shifted), key=weight_of)


def _outcome(compared: ComparedSet) -> str:
    if compared.shifted:
        names = [
            f"the {shift.column}" if shift.role == "output" else shift.column
            for shift in compared.shifted
        ]
        text = f"The {compared.label} differ from the {compared.reference} in {joined(names)}."
    else:
        text = (
            f"The {compared.rows:,} {compared.label} show no clear shift from the "
            f"{compared.reference}, in {counted(compared.columns, 'column')}."
        )
    if compared.failures:
        text += f" They cannot be predicted by {joined(list(compared.failures))}."
    return text


def _tables(
    shifts: Sequence[Shift], sets: Sequence[str], caption: str, figures: Sequence[Block] = ()
) -> list[Block]:
    """Show the first shifts, and fold the others with some further figures."""
    rows = [
        [
            Cell(shift.column),
            Cell(name),
            share_cell(shift.size),
            Cell(shift.what),
        ]
        for shift, name in zip(shifts, sets, strict=True)
    ]
    columns = [*text_columns("Column", "Set"), Column("Size"), Column("What moved", "text")]
    blocks: list[Block] = [Table(caption, columns, rows[:_MOST_OPEN])] if rows else []
    grid = side_by_side(figures)
    if others := rows[_MOST_OPEN:]:
        left_off = len(others) - _MOST_LISTED
        note = f"Not shown: {counted(left_off, 'more shift')}." if left_off > 0 else ""
        table = Table("", columns, others[:_MOST_LISTED], note=note)
        blocks.append(Folded(counted(len(others), "more shift"), present(table, grid)))
    elif grid:
        blocks.append(Folded(counted(len(figures), "more figure"), [grid]))
    return blocks
