"""Shows the data's part and the model's part of each change."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from reportgen.analyses.change_parts.results import ChangePart, ChangeParts, PartName, SameAnswers
from reportgen.diffs.records import Change
from reportgen.render.blocks import Cell, Column, Folded, Paragraph, Section, Table, Tone, section
from reportgen.render.cells import change_cell, text_columns
from reportgen.render.sections import Sections
from reportgen.render.views import DiffView
from reportgen.render.wording import counted
from reportgen.results.notation import DASH, mid_sentence, score_places
from reportgen.results.types import Estimate

_Split = tuple[Change, Mapping[PartName, ChangePart]]
_HEADINGS: dict[PartName, tuple[str, str]] = {
    "data": (
        "The data’s part",
        "The data’s part is the old model on the new rows, less its old score.",
    ),
    "model": ("The model’s part", "The model’s part is new minus old on the new rows."),
    "shared rows": ("On shared rows", "Shared rows have the same id and target on both sides."),
}
_VERDICTS: dict[str, tuple[str, Tone]] = {
    "worse": ("worse", "bad"),
    "better": ("better", "good"),
    "unclear": ("within noise", ""),
}
_MOST_IN_TOP_BOX = 2


class ChangePartSections(Sections):
    """Adds the parts of each change to a diff."""

    def for_diff(self, view: DiffView) -> dict[str, Section]:
        """Show each model's first metric, and fold the others."""
        firsts, others = _splits(view)
        folded = None
        if others:
            uncaptioned = replace(_table(view, others), caption="")
            folded = Folded(counted(len(others), "more score"), [uncaptioned])
        found = view.diff.part(ChangeParts)
        same = [_as_before(view, own) for own in found.same_answers]
        notes = map(Paragraph, same + found.change_parts_notes)
        table = _table(view, firsts) if firsts else None
        return {"change_parts": section("The data or the model", table, folded, *notes)}

    def diff_sentences(self, view: DiffView) -> list[str]:
        """Say, for the first metric of a model or two, whose doing any clear change is."""
        moved = {
            (change.dataset, change.model)
            for change in view.diff.changes
            if change.verdict in ("better", "worse")
        }
        same = view.diff.part(ChangeParts).same_answers
        sentences = [_as_before(view, own) for own in same if (own.dataset, own.model) in moved]
        for change, parts in _splits(view)[0]:
            if {change.verdict, *(part.verdict for part in parts.values())} <= {"unclear", "same"}:
                continue
            subject = f"{mid_sentence(change.label)} of {view.name(change)}"
            if "data" in parts and "model" in parts:
                sentences.append(
                    f"The new data moves the {subject} by {_with_verdict(parts['data'], change)}, "
                    f"and the new model moves it by {_with_verdict(parts['model'], change)}."
                )
            elif shared := parts.get("shared rows"):
                sentences.append(
                    f"On the {shared.rows:,} test {view.diff.row_names[1]} that both sides share, "
                    f"the {subject} moves by {_with_verdict(shared, change)}."
                )
        return sentences[:_MOST_IN_TOP_BOX]


def _as_before(view: DiffView, same: SameAnswers) -> str:
    noun = view.diff.row_names[1]
    return (
        f"{view.name(same)} predicts as before on all {same.rows:,} test {noun} that both sides "
        f"share, so its change comes from the other {noun}."
    )


def _splits(view: DiffView) -> tuple[list[_Split], list[_Split]]:
    """Join each change with its parts. Each model's first metric comes apart from the others."""
    by_change: dict[tuple[str, str, str], dict[PartName, ChangePart]] = {}
    for part in view.diff.part(ChangeParts).change_parts:
        if part.delta is not None:
            by_change.setdefault((part.dataset, part.model, part.metric), {})[part.part] = part
    firsts: dict[str, _Split] = {}
    others: list[_Split] = []
    for change in view.diff.changes:
        if parts := by_change.get((change.dataset, change.model, change.metric)):
            if firsts.setdefault(view.name(change), (change, parts))[0] is not change:
                others.append((change, parts))
    return list(firsts.values()), others


def _table(view: DiffView, splits: Sequence[_Split]) -> Table:
    names = [name for name in _HEADINGS if any(name in parts for _, parts in splits)]
    rows = [
        [
            Cell(view.name(change), look=view.looks.get(change.model)),
            Cell(change.label),
            change_cell(change.delta, score_places(change.before, change.after)),
            *(_cell(parts.get(name), change) for name in names),
        ]
        for change, parts in splits
    ]
    columns = [*text_columns("Model", "Metric"), Column("Change")]
    for name in names:
        counts = {parts[name].rows for _, parts in splits if name in parts}
        columns.append(
            Column(
                _HEADINGS[name][0],
                note=counted(max(counts), *view.diff.row_names) if len(counts) == 1 else "",
            )
        )
    caption = " ".join(_HEADINGS[name][1] for name in names)
    return Table(f"{caption} With 95% intervals.", columns, rows)


def _cell(part: ChangePart | None, whole: Change) -> Cell:
    if part is None:
        return Cell(DASH)
    delta = Estimate(value=part.delta, low=part.low, high=part.high)
    places = score_places(whole.before, whole.after)
    return change_cell(delta, places, _VERDICTS.get(part.verdict, ("", ""))[1]).written(places)


def _with_verdict(part: ChangePart, whole: Change) -> str:
    words = _VERDICTS.get(part.verdict) if part.low is not None else None
    return _cell(part, whole).text + (f" ({words[0]})" if words else "")
