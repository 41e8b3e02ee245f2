"""Places a ranker's figures and tables on the pages."""

from collections.abc import Iterator

from reportgen.render.blocks import (
    Block,
    Cell,
    Column,
    Facts,
    Figure,
    Folded,
    Section,
    Table,
    section,
    side_by_side,
)
from reportgen.render.cells import change_cell, count_cell, estimate_cell, number_cell
from reportgen.render.sections import OverlaySide, TaskSections, left_out
from reportgen.render.views import DatasetView, DiffView, ModelView
from reportgen.render.wording import count, counted, percent
from reportgen.results.notation import decimals, mid_sentence
from reportgen.results.types import BASELINE
from reportgen.tasks.ranking import figures
from reportgen.tasks.ranking.cutoffs import KIND_LABELS
from reportgen.tasks.ranking.meanings import MEANINGS
from reportgen.tasks.ranking.results import (
    ChangedQueries,
    QueryChanges,
    RankingArrays,
    RankingResults,
    ShownQuery,
    TiedScores,
    WorstQueries,
)

_MAIN_KINDS = ("ndcg", "recall")
_NEAR_THE_TOP = 5


class RankingSections(TaskSections):
    """Shows the metrics by k, and single queries."""

    task = "ranking"
    meanings = MEANINGS
    label = "Ranking"

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Draw the leading models, and the baseline, by k."""
        sides = _sides(view, view.featured)
        drawn = side_by_side(figures.depth_figure(kind, sides) for kind in _MAIN_KINDS)
        return {"curves": section("By k", drawn and left_out(view, len(view.featured)), drawn)}

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Show one model by k and by query."""
        by_depth = None
        if model.name != BASELINE:  # It is drawn beside every other model.
            sides = _sides(model.dataset, [model])
            by_depth = side_by_side(figures.depth_figure(kind, sides, True) for kind in _MAIN_KINDS)
        spread = None if model.name == BASELINE else figures.spread_figure(model)
        return {
            "curves": section("By k", by_depth, _depth_table(model)),
            "predictions": section("Queries", _coverage(model), side_by_side([spread])),
            "worst_queries": section("Worst queries", _worst_table(model)),
        }

    def card_sentences(self, model: ModelView) -> list[str]:
        """Say how often a relevant item is at or near the top."""
        arrays = model.arrays.part(RankingArrays)
        if not arrays.depths:
            return []
        hits = dict(zip(arrays.depths, arrays.by_depth["hit"], strict=True))
        near = max(depth for depth in hits if depth <= _NEAR_THE_TOP)
        first, within = (percent(round(hits[depth].value or 0, 2)) for depth in (1, near))
        return [
            f"It puts a relevant item first for {first} of the queries, "
            f"and in the top {near} for {within}."
        ]

    def overlays(self, old: OverlaySide, new: OverlaySide) -> list[Figure]:
        """Draw the old and the new version by k."""
        drawn = (figures.depth_figure(kind, [new, old], is_diff=True) for kind in _MAIN_KINDS)
        return list(filter(None, drawn))

    def diff_needs_care(self, view: DiffView) -> bool:
        """Tell whether a change may be due to how ties are broken."""
        return bool(view.diff.part(TiedScores).tied_scores)

    def diff_sentences(self, view: DiffView) -> list[str]:
        """Say whose figures rest on ties."""
        return view.diff.part(TiedScores).tied_scores[:2]

    def for_diff_page(self, view: DiffView) -> dict[str, Section]:
        """Show the queries that changed most."""
        changed = view.diff.part(ChangedQueries).changed_queries
        blocks = (block for found in changed for block in _change_blocks(view, found))
        return {"changed_queries": section("Queries that changed most", *blocks)}


def _sides(view: DatasetView, models: list[ModelView]) -> list[OverlaySide]:
    shown = {model.name: model for model in [*models, view.model(BASELINE)] if model}
    return [OverlaySide(name, model, model.look) for name, model in shown.items()]


def _depth_table(model: ModelView) -> Block | None:
    arrays = model.arrays.part(RankingArrays)
    if not arrays.depths:
        return None
    rows = [
        [count_cell(depth), *(estimate_cell(each[at]) for each in arrays.by_depth.values())]
        for at, depth in enumerate(arrays.depths)
    ]
    columns = [Column("k"), *(Column(KIND_LABELS[kind]) for kind in arrays.by_depth)]
    caption = f"In the top k of each list, on {model.dataset.rows}, with 95% intervals."
    return Folded("Each k", [Table(caption, columns, rows)])


def _coverage(model: ModelView) -> Facts | None:
    found = model.result.part(RankingResults).ranking_coverage
    if found is None or model.name == BASELINE:
        return None
    facts = [("Median list", counted(found.median_length, "item"))]
    if found.queries_without_relevant:
        queries = model.dataset.counted(found.queries_without_relevant)
        facts.append(("Nothing to find", f"{queries} without any relevant item"))
    if found.relevant_returned < found.relevant:
        returned = f"{count(found.relevant_returned)} of {count(found.relevant)}"
        facts.append(("Relevant items", f"{returned} are in its lists"))
    if found.unjudged_at_top:
        facts.append(("Unjudged items", f"{percent(found.unjudged_at_top)} of its top 10"))
    if found.omitted_queries:
        facts.append(("Omitted queries", f"{count(found.omitted_queries)}, scored as 0"))
    if found.other_queries:
        facts.append(("Unjudged queries", f"{count(found.other_queries)}, left out"))
    return Facts(facts)


def _worst_table(model: ModelView) -> Table | None:
    if not (worst := model.result.part(WorstQueries).worst_queries):
        return None
    label = model.arrays.part(RankingArrays).query_metric or "Score"
    rows = [[Cell(str(own.query)), number_cell(own.value), *_list_cells(own)] for own in worst]
    columns = [Column("Query", "text"), Column(label), *_LIST_COLUMNS]
    caption = f"The worst of those among {model.dataset.rows} that have a relevant item."
    return Table(caption, columns, rows)


_LIST_COLUMNS = (Column("Relevant items"), Column("Rank of the first"))


def _list_cells(query: ShownQuery) -> list[Cell]:
    rank = query.first_relevant
    return [count_cell(query.relevant), Cell("not returned") if rank is None else count_cell(rank)]


def _change_blocks(view: DiffView, found: QueryChanges) -> Iterator[Block | None]:
    yield side_by_side([figures.changes_figure(view, found)])
    places = decimals(own.value for own in (*found.worse, *found.better))
    rows = [
        [
            Cell(own.query or f"{kind} {place}"),
            number_cell(own.before, places=places),
            number_cell(own.value, places=places),
            change_cell(change, places, "good" if change > 0 else "bad"),
            *_list_cells(own),
        ]
        for kind, queries in (("Loss", found.worse), ("Gain", found.better))
        for place, own in enumerate(queries, 1)
        for change in [own.value - (own.before or 0)]
    ]
    sides = (view.diff.old, view.diff.new, "Change")
    is_named = [*found.worse, *found.better][0].query is not None
    yield Table(
        f"The largest losses and gains of {view.name(found)}, in {mid_sentence(found.metric)}.",
        [Column("Query", "text"), *map(Column, sides), *_LIST_COLUMNS],
        rows,
        note="" if is_named else "For their ids, set show_rows, or export them with diff --rows.",
    )
