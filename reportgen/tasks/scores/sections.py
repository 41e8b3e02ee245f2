"""Places the tables and figures of scored items on the pages."""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from reportgen.render.blocks import (
    Block,
    Cell,
    Column,
    Figure,
    Folded,
    Section,
    Table,
    section,
    side_by_side,
)
from reportgen.render.cells import Ruler, change_cell, count_cell, text_columns
from reportgen.render.sections import OverlaySide, TaskSections, left_out
from reportgen.render.views import DatasetView, DiffView, ModelView
from reportgen.render.wording import counted, joined, percent
from reportgen.results.notation import metric_places, mid_sentence
from reportgen.tasks.scores.figures import cost_figure, distribution_figure
from reportgen.tasks.scores.meanings import MEANINGS
from reportgen.tasks.scores.results import (
    Duel,
    Duels,
    FewerRuns,
    ItemCounts,
    RunChanges,
    Unscored,
    UnscoredChanges,
)

_MOST_FIGURES = 3


class ScoreSections(TaskSections):
    """Shows wins, ties and losses, quality against cost, and how the scores are spread."""

    task = "scores"
    meanings = MEANINGS
    label = "Scored outputs"

    def details(self, view: DatasetView) -> str:
        """Say how many runs an item has, if more than one."""
        counts = [model.result.part(ItemCounts) for model in view.models]
        fewest, most = min(own.fewest_runs for own in counts), max(own.most_runs for own in counts)
        runs = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
        return f"{runs} runs an item" if most > 1 else ""

    def for_report(self, view: DatasetView) -> dict[str, Section]:
        """Compare the models."""
        stored = view.data.part(Duels)
        sides = [OverlaySide(model.name, model, model.look) for model in view.featured]
        spreads = side_by_side(_spreads(sides, view.data.metrics)[:_MOST_FIGURES])
        gains = [name for name, info in view.data.metrics.items() if info.greater_is_better]
        costs = [
            cost_figure(view, gain, cost) for gain in gains[:1] for cost in stored.cost_metrics
        ]
        return {
            "head_to_head": section("Head to head", *_duel_blocks(view, stored.head_to_head)),
            "cost": section("Quality against cost", side_by_side(costs[:_MOST_FIGURES])),
            "spread": section(
                "Spread over the items", spreads and left_out(view, len(sides)), spreads
            ),
            "unscored": section("Unscored items", _unscored_table(view.models)),
        }

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Show one model against each other, and all of its spreads."""
        view = model.dataset
        spreads = _spreads([OverlaySide(model.name, model, model.look)], view.data.metrics)
        return {
            "head_to_head": section("Head to head", *_duel_blocks(view, _duels_of(model))),
            "spread": section("Spread over the items", side_by_side(spreads)),
            "unscored": section("Unscored items", _unscored_table([model])),
        }

    def card_sentences(self, model: ModelView) -> list[str]:
        """Say how it fares against its best rival, item by item, and what its figure leaves out."""
        primary, sentences = model.dataset.data.primary, []
        for duel in [duel for duel in _duels_of(model) if duel.metric == primary][:1]:
            sentences.append(
                f"It beats {duel.other} on {counted(duel.wins, 'item')}, and loses on "
                f"{duel.losses:,}."
            )
        if skipped := model.result.metrics[primary].left_out:
            sentences.append(f"Its figure leaves out {counted(skipped, 'item')} without a score.")
        return sentences

    def overlays(self, old: OverlaySide, new: OverlaySide) -> list[Figure]:
        """Draw the old and the new spreads."""
        return _spreads([old, new], new.model.dataset.data.metrics)[:_MOST_FIGURES]

    def diff_needs_care(self, view: DiffView) -> bool:
        """Tell whether a model leaves more unscored than before, or has fewer runs."""
        has_risen = any(change.has_risen for change in view.diff.part(UnscoredChanges).unscored)
        return has_risen or bool(view.diff.part(RunChanges).fewer_runs)

    def diff_sentences(self, view: DiffView) -> list[str]:
        """Say which models leave more unscored or lost runs, and which datasets lost items."""
        rises: dict[str, str] = {}
        for change in view.diff.part(UnscoredChanges).unscored:
            if change.has_risen and change.after:
                name = _in_set(view.name(change), change.set)
                rises.setdefault(
                    name,
                    f"{name}, from {_amount(change.before)} to "
                    f"{_amount(change.after)}, {change.after.treatment}",
                )
        sentences = [f"Unscored items rose for {joined(list(rises.values()), 3)}."] if rises else []
        sentences += _lost_runs(view, view.diff.part(RunChanges).fewer_runs)
        return sentences + [
            f"The items of {lost.dataset} fell from {lost.before:,} to {lost.after:,}. If the "
            "others went unanswered, the new scores are too good."
            for lost in view.diff.part(UnscoredChanges).fewer_items
        ]

    def for_diff(self, view: DiffView) -> dict[str, Section]:
        """List each score whose unscored items changed."""
        rows = [
            [
                Cell(view.name(change), look=view.looks.get(change.model)),
                Cell(_in_set(change.score, change.set)),
                Cell(_amount(change.before), change.before.treatment if change.before else ""),
                Cell(
                    _amount(change.after),
                    change.after.treatment if change.after else "",
                    tone="warn" if change.has_risen else "",
                ),
            ]
            for change in view.diff.part(UnscoredChanges).unscored
        ]
        columns = text_columns("Model", "Score", view.diff.old, view.diff.new)
        table = Table(_UNSCORED_CAPTION, columns, rows) if rows else None
        return {"unscored": section("Unscored items", table)}


_UNSCORED_CAPTION = "Items that lack a score in at least one run, with the share of all runs."


def _in_set(name: str, external: str | None) -> str:
    return name if external is None else f"{name} on {external}"


def _amount(unscored: Unscored | None) -> str:
    return f"{unscored.items:,} ({percent(unscored.share)})" if unscored else "none"


def _lost_runs(view: DiffView, losses: Sequence[FewerRuns]) -> Iterator[str]:
    clauses = [
        f"{view.name(own)}, by {own.runs:,}"
        + (f" on {counted(own.items, 'item')}" if own.items else "")
        for own in losses
    ]
    if clauses:
        yield f"Runs fell for {joined(clauses, 3)}."
    if unnoticed := sum(own.unnoticed for own in losses):
        yield (
            f"The new scores ignore {unnoticed:,} of them, and are too good if those failed. "
            "To count them as unscored, give the model `runs`."
        )


def _spreads(sides: Sequence[OverlaySide], metrics: Iterable[str]) -> list[Figure]:
    return list(filter(None, (distribution_figure(sides, metric) for metric in metrics)))


def _duels_of(model: ModelView) -> list[Duel]:
    """List a model's comparisons from its own side, with the best rival first."""
    duels = model.dataset.data.part(Duels).head_to_head
    own = (duel for duel in duels if model.name in (duel.model, duel.other))
    return [duel if duel.model == model.name else _turned(duel) for duel in own]


def _turned(duel: Duel) -> Duel:
    """Tell the same comparison from the other model's side."""
    gap = duel.difference
    value, low, high = (end and -end for end in (gap.value, gap.high, gap.low))
    return replace(
        duel,
        model=duel.other,
        other=duel.model,
        wins=duel.losses,
        losses=duel.wins,
        difference=replace(gap, value=value, low=low, high=high),
    )


def _duel_blocks(view: DatasetView, duels: list[Duel]) -> list[Block]:
    """Show the first metric's table, and fold the others."""
    by_metric = ([duel for duel in duels if duel.metric == name] for name in view.data.metrics)
    tables: list[Block] = [_duel_table(view, own) for own in by_metric if own]
    if not tables[1:]:
        return tables
    return [tables[0], Folded(counted(len(tables) - 1, "other metric"), tables[1:])]


def _duel_table(view: DatasetView, duels: list[Duel]) -> Table:
    info, ruler = view.data.metrics[duels[0].metric], Ruler.around((d.difference for d in duels), 0)
    rows = []
    for duel in duels:
        model, other, gap = view.model(duel.model), view.model(duel.other), duel.difference
        assert model is not None and other is not None
        rows.append(
            [
                model.cell(),
                other.cell(),
                *map(count_cell, (duel.items, duel.wins, duel.ties, duel.losses)),
                change_cell(gap, metric_places(view.data, duel.metric)),
                ruler.cell(gap, model.look.colour),
            ]
        )
    columns = [
        *text_columns("Model", "Against"),
        *map(Column, ("Items", "Wins", "Ties", "Losses", "Difference")),
        Column("Around zero", "strips"),
    ]
    caption = (
        f"By {mid_sentence(info.label)}: a win is an item on which the model scores "
        f"{'higher' if info.greater_is_better else 'lower'} than the other. Only items that both "
        "have scored count."
    )
    return Table(caption, columns, rows)


def _unscored_table(models: Sequence[ModelView]) -> Table | None:
    rows = [
        [
            model.cell(),
            Cell(_in_set(score, set_name)),
            count_cell(unscored.items, percent(unscored.share)),
            Cell(unscored.treatment),
        ]
        for model in models
        for set_name, by_score in model.result.part(ItemCounts).unscored_in_sets.items()
        for score, unscored in by_score.items()
    ]
    columns = [*text_columns("Model", "Score"), Column("Items"), Column("They are", "text")]
    return Table(_UNSCORED_CAPTION, columns, rows) if rows else None
