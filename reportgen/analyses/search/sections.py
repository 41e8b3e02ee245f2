"""Shows the candidates of a model's search."""

from reportgen.analyses.search.results import SearchResults
from reportgen.render.blocks import Cell, Column, Section, Table, folded_if_long, section
from reportgen.render.cells import Ruler, number_cell, text_columns
from reportgen.render.sections import Sections
from reportgen.render.views import ModelView
from reportgen.render.wording import setting
from reportgen.results.notation import DASH
from reportgen.results.types import Estimate


class SearchSections(Sections):
    """Adds the search to a model's page."""

    def for_model(self, model: ModelView) -> dict[str, Section]:
        """Show each candidate with its score."""
        return {"search": section("Parameter search", folded_if_long(_table(model), "candidates"))}


def _table(model: ModelView) -> Table | None:
    search = model.result.part(SearchResults).search
    if search is None:
        return None
    names = list(dict.fromkeys(name for tried in search.candidates for name in tried.params))
    ruler = Ruler(tried.score for tried in search.candidates)
    # Hidden values read alike, so the score must tell which of those candidates it was.
    alike = [tried for tried in search.candidates if tried.params == search.best]
    best = model.dataset.best(tried.score for tried in alike)
    chosen = next(tried for tried in alike if tried.score == best)
    rows = [
        [
            *(Cell(setting(tried.params.get(name, DASH))) for name in names),
            number_cell(tried.score, "it could not be scored" if tried.score is None else None),
            ruler.cell(Estimate(value=tried.score, low=None, high=None), model.look.colour),
            Cell("chosen", tone="lead") if tried is chosen else Cell(),
        ]
        for tried in search.candidates
    ]
    label = model.dataset.metric_label
    return Table(
        "The settings that were tried, each scored on folds of the training rows.",
        [
            *text_columns(*names),
            Column(label),
            Column("Lowest to highest", "strips"),
            *text_columns("Outcome"),
        ],
        rows,
    )
