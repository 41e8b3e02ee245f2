"""Shows which features a model relies on."""

from reportgen.analyses.importance.results import Importance, ImportanceResults
from reportgen.render.amounts import Amount
from reportgen.render.blocks import Cell, Column, Section, Table, section, side_by_side
from reportgen.render.cells import Ruler, amount_cell, number_cell
from reportgen.render.sections import Sections
from reportgen.render.views import ModelView
from reportgen.render.wording import counted
from reportgen.results.notation import decimals, number
from reportgen.results.types import Estimate

_IMPORTANCE_CAPTIONS = {
    "permutation": (
        "How much the model relies on each column: how far {metric} worsens on held-out rows when "
        "that column is shuffled."
    ),
    "coefficient": "The weight that the model gives each feature, after any scaling.",
    "coefficient size": "The size of the weights that each feature gets, after any scaling.",
    "impurity": "How much each feature helped the trees to split the training rows, as a share.",
}
_MARGINS = (
    "95% margin",
    "The lines are 95% intervals: they show how a figure would vary with other held-out rows.",
)
_SPREADS = (
    "SD",
    "The lines are one standard deviation over shuffles. Other rows could move a figure further.",
)


class ImportanceSections(Sections):
    """Adds the importance of features to a model's page."""

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Show a table for each kind of importance, side by side."""
        tables = (_table(model, kind) for kind in model.result.part(ImportanceResults).importance)
        return {"importance": section("Importance", side_by_side(tables, across=2))}


def _spread_cell(reach: float | None, places: int | None) -> Cell:
    if reach is None:
        return Cell()
    return amount_cell(Amount(reach, mark="± ", places=places), tone="quiet")


def _table(model: ModelView, importance: Importance) -> Table:
    estimates, reaches = {}, importance.margin or importance.spread
    heading, note = _MARGINS if importance.margin else _SPREADS
    for name, value in importance.values.items():
        reach = reaches.get(name)
        low, high = (None, None) if reach is None else (value - reach, value + reach)
        estimates[name] = Estimate(value=value, low=low, high=high)
    ruler, has_spread = Ruler.around(estimates.values(), 0.0), bool(reaches)
    places = decimals([max(map(abs, importance.values.values()), default=None)])
    rows = [
        [
            Cell(name),
            number_cell(estimate.value, places=places),
            *([_spread_cell(reaches.get(name), places)] if has_spread else []),
            ruler.cell(estimate, model.look.colour, is_bar=True),
        ]
        for name, estimate in estimates.items()
    ]
    notes = [note] if has_spread else []
    if importance.unnamed:
        totals = "; ".join(
            f"{own.count:,} from {column or 'text or several columns'}, "
            f"up to {number(own.largest)} in size and {number(own.total)} together"
            for column, own in importance.unnamed.items()
        )
        notes.append(f"Not named, as that would show words or rare values of the data: {totals}.")
    if importance.omitted:
        notes.append(f"Not listed: {counted(importance.omitted, 'other feature')}.")
    return Table(
        _IMPORTANCE_CAPTIONS[importance.kind].format(metric=model.dataset.metric),
        [
            Column("Feature", "text"),
            Column(importance.kind.capitalize()),
            *([Column(heading)] if has_spread else []),
            Column("Size", "strips"),
        ],
        rows,
        note=" ".join(notes),
    )
