"""Shows each group's figures, and the gaps between groups."""

from collections.abc import Callable

from reportgen.analyses.groups.results import column_in_set
from reportgen.analyses.groups.tables import (
    SensitiveColumn,
    clear_gaps_table,
    columns_of,
    gaps_table,
    models_table,
)
from reportgen.render.blocks import (
    Block,
    Folded,
    Link,
    Paragraph,
    Section,
    folded_if_long,
    section,
)
from reportgen.render.sections import Sections
from reportgen.render.views import DatasetView, DiffView, ModelView
from reportgen.render.wording import counted, joined, old_and_new
from reportgen.results.notation import mid_sentence

_MOST_OPEN_COLUMNS, _MOST_OPEN_GROUPS = 2, 8
_MOST_CHANGES_NAMED = 2


class GroupSections(Sections):
    """Adds the groups to a report's page, to each model's, to the card and to a diff."""

    findings_on_card = ("group_gap",)

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Show the leader's groups, and fold every model's gaps."""
        shown = view.model(view.data.leader) or view.models[0]
        if not (columns := columns_of(shown)):
            return {}
        scored = [column for column in columns if column.external is None]
        short = [column for column in scored if len(column.groups) <= _MOST_OPEN_GROUPS]
        opened = [column.name for column in short[:_MOST_OPEN_COLUMNS]]
        blocks: list[Block] = []
        for column in sorted(scored, key=lambda own: own.name not in opened):
            table = column.table(column.leading_metrics())
            summary = f"By {column.name}: {counted(len(column.groups), 'group')}"
            blocks.append(table if column.name in opened else Folded(summary, [table]))
        blocks += _external_sets(columns, SensitiveColumn.leading_metrics)
        if view.rivals[1:]:
            blocks.insert(0, Paragraph("", Link(shown.name, view.href(shown.name, "groups"))))
            by_model = [models_table(view, column.name) for column in scored]
            blocks.append(Folded("The gaps of every model", [*by_model]))
        return {"groups": section("Groups", *blocks)}

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Show each column's groups, and fold the gap of every metric."""
        columns = columns_of(model)
        tables = [
            folded_if_long(column.table(column.usual_metrics()), "groups")
            for column in columns
            if column.external is None
        ]
        tables += _external_sets(columns, SensitiveColumn.usual_metrics)
        gaps = gaps_table(columns)
        return {
            "groups": section("Groups", *tables, Folded("Every gap", [gaps]) if gaps.rows else None)
        }

    def for_card(self, model: ModelView) -> dict[str, Section]:
        """Say for each column whether its groups differ, and tabulate where they do."""
        columns = [own for own in columns_of(model) if own.external is None or own.has_clear_gap]
        if not columns:
            return {}
        summary = Paragraph(" ".join(column.summary() for column in columns))
        return {"groups": section("Groups", summary, clear_gaps_table(columns))}

    def card_sentences(self, model: ModelView) -> list[str]:
        """Name the columns whose groups the model treats differently."""
        first: dict[str, str] = {}
        for column in columns_of(model):
            if column.has_clear_gap:
                first.setdefault(column.name, column.label)
        names = sorted(first.values(), key=lambda label: label not in first)
        return [f"Its results clearly differ by {joined(names)}."] if names else []

    def diff_sentences(self, view: DiffView) -> list[str]:
        """Name the first gaps that clearly widened or, if none did, that clearly narrowed."""
        for verdict, verb in (("worse", "widened"), ("better", "narrowed")):
            moved = [own for own in view.diff.gap_changes if own.gap and own.verdict == verdict]
            sentences = [
                f"For {view.name(change)}, the gap in {mid_sentence(change.label)} by "
                f"{column_in_set(str(change.gap), change.set)} {verb} "
                f"from {old_and_new(change.before, change.after)}."
                for change in moved[:_MOST_CHANGES_NAMED]
            ]
            if others := len(moved) - len(sentences):
                sentences.append(f"{counted(others, 'other gap')} {verb} too.")
            if sentences:
                return sentences
        return []


def _external_sets(
    columns: list[SensitiveColumn], metrics: Callable[[SensitiveColumn], list[str]]
) -> list[Block]:
    """Fold the tables of each external set that has groups to compare."""
    tables: dict[str, list[Block]] = {}
    for column in columns:
        if column.external is not None and any(column.gap_rows()):
            tables.setdefault(column.external, []).append(column.table(metrics(column)))
    return [Folded(f"The groups of the set {name}", own) for name, own in tables.items()]
