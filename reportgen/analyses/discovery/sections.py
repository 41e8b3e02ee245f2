"""Shows the slices that a search found, on a report's pages and in a diff."""

from collections.abc import Sequence

from reportgen.analyses.discovery.pasting import spec_lines
from reportgen.analyses.discovery.results import (
    MOST_SHOWN,
    ChangedSlice,
    ChangedSlices,
    FoundSlice,
    WeakSlice,
    WeakSlices,
)
from reportgen.render.blocks import Cell, Code, Column, Folded, Paragraph, Section, Table, section
from reportgen.render.cells import (
    change_cell,
    count_cell,
    direction,
    estimate_cell,
    number_cell,
    text_columns,
)
from reportgen.render.sections import Sections
from reportgen.render.views import DatasetView, DiffView, ModelView
from reportgen.render.wording import counted
from reportgen.results.notation import mid_sentence, score_places, told_apart

_TITLE = "Weak slices"
_MOST_ON_CARD = 2


class DiscoverySections(Sections):
    """Adds the weak slices to a report, and the changed ones to a diff."""

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """List the leader's weak slices, and then each other model's clearest."""
        by_model = [[(model, found) for found in _weak(model)] for model in view.ranked]
        others = [own[0] for own in by_model[1:] if own]
        room = max(MOST_SHOWN - len(others), MOST_SHOWN // 2)
        shown = [*(pair for own in by_model[:1] for pair in own[:room]), *others][:MOST_SHOWN]
        more = sum(map(len, by_model)) - len(shown)
        note = f"The models’ pages have {counted(more, 'more slice')}." if more else ""
        return {"discovered": section(_TITLE, _weak_table(view, shown, note))}

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """List a model's weak slices, with the YAML that gates each."""
        view, weak = model.dataset, _weak(model)
        pasted = [
            spec_lines(found, view.name, model.name, (found.estimate.value or 0, found.elsewhere))
            for found in weak
        ]
        table = _weak_table(view, [(None, found) for found in weak])
        return {"discovered": section(_TITLE, table, _to_paste(pasted))}

    def for_card(self, model: ModelView) -> dict[str, Section]:
        """Name the clearest weak slices."""
        sentences = (_on_card(model.dataset, found) for found in _weak(model)[:_MOST_ON_CARD])
        return {"weak_slices": section("Weak spots", *map(Paragraph, sentences))}

    def for_diff(self, view: DiffView) -> dict[str, Section]:
        """List where the models changed, with the YAML that gates each slice that got worse."""
        changed = _changed(view)
        pasted = [
            spec_lines(found, found.dataset, found.model, (found.after, found.before))
            for found in changed
            if found.verdict == "worse"
        ]
        table = _changed_table(view, changed)
        return {"discovered": section("Where it changed", table, _to_paste(pasted))}

    def diff_needs_care(self, view: DiffView) -> bool:
        """Tell whether the search found a slice that got worse."""
        return any(found.verdict == "worse" for found in _changed(view))

    def diff_places(self, view: DiffView) -> list[str]:
        """Name the first slice."""
        shared = " that both sides have" if any(own.shared_rows for own in view.diff.flips) else ""
        return [
            f"In the slice “{found.description}” ({rows}{shared}), "
            f"{view.name(found)} got {found.verdict}: its {_metric(found)} went from "
            f"{' to '.join(told_apart(found.before, found.after, _places_in_diff(view, found)))}."
            for found in _changed(view)[:1]
            for rows in [counted(found.rows, *view.diff.row_names)]
        ]


def _weak(model: ModelView) -> list[WeakSlice]:
    return model.result.part(WeakSlices).discovered


def _changed(view: DiffView) -> list[ChangedSlice]:
    return view.diff.part(ChangedSlices).discovered


def _metric(found: FoundSlice) -> str:
    return mid_sentence(found.metric_info.label)


def _on_card(view: DatasetView, found: WeakSlice) -> str:
    """Say what is wrong in a slice, and give its figure only if that differs beyond noise."""
    where = f"In the slice “{found.description}” ({view.counted(found.rows)})"
    symptom, estimate = mid_sentence(found.symptom), found.estimate
    if (estimate.low or 0) <= found.elsewhere <= (estimate.high or 0):
        return f"{where}: {symptom}."
    there, elsewhere = told_apart(estimate.value, found.elsewhere, _places(found))
    figures = f"{there}, against {elsewhere} elsewhere"
    return f"{where}, its {_metric(found)} is {figures}: {symptom}."


def _places(found: WeakSlice) -> int | None:
    return score_places(found.elsewhere, found.estimate.value)


def _places_in_diff(view: DiffView, found: ChangedSlice) -> int | None:
    like = view.overall.get((found.dataset, found.model, found.metric), found)
    return score_places(like.before, like.after)


def _metric_cell(found: FoundSlice) -> Cell:
    info = found.metric_info
    return Cell(info.label, direction(info.greater_is_better, info.ideal))


def _weak_table(
    view: DatasetView, shown: Sequence[tuple[ModelView | None, WeakSlice]], note: str = ""
) -> Table | None:
    """Tabulate some weak slices, with a column for the model where one is given."""
    if not shown:
        return None
    rows = [
        [
            *([model.cell()] if model else []),
            Cell(found.description),
            count_cell(found.rows),
            _metric_cell(found),
            estimate_cell(found.estimate, places=_places(found)),
            number_cell(found.elsewhere, places=_places(found)),
            Cell(found.symptom),
        ]
        for model, found in shown
    ]
    columns = [
        *text_columns(*(["Model"] if shown[0][0] else []), "Where"),
        Column(view.rows_label),
        Column("Metric", "text"),
        Column("There", note="95% interval"),
        Column("Elsewhere"),
        Column("What is wrong", "text"),
    ]
    causes = "chance"
    if all(found.allows_for_difficulty for _, found in shown):
        causes = "chance, or those rows being harder,"
    caption = (
        f"A search of {view.rows} found these slices, where more is wrong than {causes} would "
        "explain. It picks the worst, so on new rows they may look less bad."
    )
    return Table(caption, columns, rows, note=note)


def _changed_table(view: DiffView, changed: Sequence[ChangedSlice]) -> Table | None:
    rows = [
        [
            Cell(view.name(found), look=view.looks.get(found.model)),
            Cell(found.description),
            count_cell(found.rows),
            _metric_cell(found),
            Cell("▼ worse", tone="bad")
            if found.verdict == "worse"
            else Cell("▲ better", tone="good"),
            number_cell(found.before, places=places),
            number_cell(found.after, places=places),
            change_cell(found.after - found.before, places),
            change_cell(found.change_elsewhere, places),
        ]
        for found in changed
        for places in [_places_in_diff(view, found)]
    ]
    columns = [
        *text_columns("Model", "Where"),
        Column(view.diff.row_names[1].capitalize()),
        *text_columns("Metric", "Verdict"),
        *map(Column, (view.diff.old, view.diff.new, "Change", "Change elsewhere")),
    ]
    caption = "A search found these slices, where the errors clearly changed more than elsewhere."
    if any(abs(own.after - own.before) <= abs(own.change_elsewhere or 0) for own in changed):
        caption += " It goes by the errors on single rows, which a metric does not always show."
    if any(flips.shared_rows for flips in view.diff.flips):
        caption += f" Only the {view.diff.row_names[1]} that both sides have are searched."
    return Table(caption, columns, rows) if rows else None


def _to_paste(pasted: list[str]) -> Folded | None:
    advice = Paragraph("Add these keys to the spec, and set the limit that you need.")
    return Folded("To keep a slice and gate it", [advice, *map(Code, pasted)]) if pasted else None
