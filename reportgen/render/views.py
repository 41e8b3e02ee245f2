"""Presents a dataset, a model or a diff as a page sees it: with names, colours and links."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import inf
from typing import Literal, Protocol

from msgspec.structs import replace

from reportgen.diffs.records import Change, Diff
from reportgen.render.addresses import HOME, Addresses
from reportgen.render.blocks import Block, Cell, Folded, Key, Table, folded_if_long
from reportgen.render.charts.chart import GREY, INK, Look, nth_class_look, nth_look
from reportgen.render.wording import counted, quoted
from reportgen.results.arrays import DatasetArrays, ModelArrays
from reportgen.results.notation import metric_places, mid_sentence, score_places, to_places
from reportgen.results.types import BASELINE, DatasetResult, GateOutcome, ModelResult, Results

MOST_FEATURED = 6
_TOP_ROWS = 8
_SCORED_ROWS = {"test": "test", "pooled": "cross-validated", "in-sample": "in-sample"}


def model_looks(*reports: Results) -> dict[str, Look]:
    """Give each model a colour, by its place in the first of these reports that has it."""
    names = dict.fromkeys(
        name for report in reports for data in report.datasets.values() for name in data.models
    )
    names.pop(BASELINE, None)
    return {name: nth_look(place) for place, name in enumerate(names)} | {BASELINE: GREY}


@dataclass(frozen=True)
class DatasetView:
    """Presents one dataset's results."""

    report: Results
    name: str
    arrays: DatasetArrays | None = None
    addresses: Addresses = field(default_factory=Addresses)
    page: str = HOME
    """The page that links start from."""
    is_for_html: bool = True
    """In report.md, models keep the spec's order, which no new score can change."""

    @property
    def data(self) -> DatasetResult:
        """Return the dataset's entry in results.json."""
        return self.report.datasets[self.name]

    @cached_property
    def models(self) -> list["ModelView"]:
        """List its models, the baseline last."""
        looks = model_looks(self.report)
        models = [
            ModelView(self, name, result, looks[name]) for name, result in self.data.models.items()
        ]
        if self.is_for_html:
            models.sort(key=lambda model: (model.name == BASELINE, model.result.standing.rank))
        return models

    @property
    def rivals(self) -> list["ModelView"]:
        """List its models without the baseline, unless that stands alone."""
        return [model for model in self.models if model.name != BASELINE] or self.models

    @property
    def ranked(self) -> list["ModelView"]:
        """List those from the best to the worst, also where the page keeps the spec's order."""
        return sorted(self.rivals, key=lambda model: model.result.standing.rank)

    @property
    def featured(self) -> list["ModelView"]:
        """List the best models, which get a figure each on the report's page."""
        best = {model.name for model in self.ranked[:MOST_FEATURED]}
        return [model for model in self.rivals if model.name in best]

    def model(self, name: str | None) -> "ModelView | None":
        """Find a model by name."""
        return next((model for model in self.models if model.name == name), None)

    @property
    def gates(self) -> list[GateOutcome]:
        """List the outcomes of the gates on this dataset."""
        return [gate for gate in self.report.gates if gate.dataset == self.name]

    @property
    def metric_label(self) -> str:
        """Name the primary metric at the start of a sentence."""
        return self.data.metrics[self.data.primary].label

    @property
    def metric(self) -> str:
        """Name the primary metric within a sentence."""
        return mid_sentence(self.metric_label)

    @cached_property
    def places(self) -> int | None:
        """Return the decimals of the primary metric."""
        return metric_places(self.data, self.data.primary)

    def score(self, value: float | None, metric: str | None = None) -> str:
        """Write a value of a metric, by default the primary one, as the tables do."""
        return to_places(value, self.places if metric is None else metric_places(self.data, metric))

    def merit(self, value: float | None) -> float:
        """Turn a value of the primary metric into one of which more is better."""
        return -inf if value is None else float(self.data.metrics[self.data.primary].merit(value))

    def best(self, values: Iterable[float | None]) -> float | None:
        """Pick the best of some values of the primary metric."""
        defined = [value for value in values if value is not None]
        return max(defined, key=self.merit, default=None)

    @property
    def rows(self) -> str:
        """Name the rows behind the headline figures."""
        sizes = self.data.rows
        kind = _SCORED_ROWS[self.data.scored_on]
        if self.data.weighted:
            kind = f"weighted {kind}"
        return self.counted(sizes.get("test", sizes.get("all", 0)), kind)

    def counted(self, amount: int, kind: str = "") -> str:
        """Write a number of rows in the task's word for them, as in '50 test queries'."""
        one, several = (f"{kind} {name}".strip() for name in self.data.row_names)
        return counted(amount, one, several)

    @property
    def rows_label(self) -> str:
        """Name the rows at the head of a column that counts them."""
        return self.data.row_names[1].capitalize()

    @property
    def folds(self) -> str:
        """Name the folds."""
        return counted(self._fold_count, "fold") if self._fold_count else "pooled folds"

    @cached_property
    def _fold_count(self) -> int:
        scores = (model.cv.get(self.data.primary) for model in self.data.models.values())
        return max((len(score.folds) for score in scores if score), default=0)

    @property
    def over_folds(self) -> str:
        """Say what a score of the folds is."""
        return f"average ± SD over {self.folds}" if self._fold_count else self.folds

    @property
    def ranking_rows(self) -> str:
        """Name the rows that rank the models."""
        if self.data.ranked_rows is not None:
            return f"the {self.counted(self.data.ranked_rows)} that every model has scored"
        if self.data.ranked_on == "validation":
            return self.counted(self.data.rows.get("validation", 0), "validation")
        return self.rows if self.data.ranked_on == self.data.scored_on else self.folds

    @property
    def of_positive(self) -> str:
        """End a caption by naming the positive class, if there is one."""
        positive = self.data.positive
        return "" if positive is None else f"; the positive class is {quoted(positive)}"

    def top_first(self, table: Table, noun: str) -> list[Block | None]:
        """Show a long table's first rows, and then the whole of it folded."""
        whole = folded_if_long(table, noun)
        if not isinstance(whole, Folded) or not self.is_for_html:
            return [table]
        return [replace(table, rows=table.rows[:_TOP_ROWS]), replace(whole, repeats=True)]

    def href(self, model: str | None = None, section: str = "") -> str:
        """Link from the current page to the dataset's or a model's, or to a section there."""
        return self.addresses.href(self.page, self.addresses.path(self.name, model), section)


def dataset_views(results: Results, is_for_html: bool = True) -> list[DatasetView]:
    """Present each dataset of a report, without its arrays."""
    return [DatasetView(results, name, is_for_html=is_for_html) for name in results.datasets]


@dataclass(frozen=True)
class ModelView:
    """Presents one model's results."""

    dataset: DatasetView
    name: str
    result: ModelResult
    look: Look

    @property
    def arrays(self) -> ModelArrays:
        """Return the data of its figures; none, where the page has only results.json."""
        stored = self.dataset.arrays
        return stored.models[self.name] if stored else ModelArrays()

    @property
    def against_baseline(self) -> Literal["worse", "no better"] | None:
        """Say how it falls short of the baseline on the scored rows, if a finding says so."""
        for finding in self.dataset.data.findings:
            if (finding.code, finding.model) == ("no_better_than_baseline", self.name):
                return "worse" if finding.is_below_baseline else "no better"
        return None

    def cell(self, note: str = "") -> Cell:
        """Make a table cell that links to its page."""
        return Cell(self.name, note, href=self.dataset.href(self.name), look=self.look)

    def key(self, note: str = "") -> Key:
        """Make its entry in a legend."""
        return Key(self.name, self.look, note=note)


@dataclass(frozen=True)
class DiffView:
    """Presents a diff."""

    diff: Diff
    looks: dict[str, Look] = field(default_factory=dict)

    @cached_property
    def has_many_datasets(self) -> bool:
        """Tell whether a model's name needs its dataset's beside it."""
        return len({change.dataset for change in self.diff.changes}) > 1

    @cached_property
    def headline_changes(self) -> list[Change]:
        """List the changes on whole sets of rows, without the baseline's unless it is alone."""
        overall = [change for change in self.diff.changes if change.model != BASELINE]
        return (overall or self.diff.changes) + self.diff.external_changes

    def places(self, change: Change) -> int | None:
        """Choose a change's decimals: those of its model's overall change in that metric."""
        whole = self.overall.get((change.dataset, change.model, change.metric), change)
        like = change if change.gap or change.ratio else whole
        return score_places(like.before, like.after)

    @cached_property
    def overall(self) -> dict[tuple[str, str, str], Change]:
        """Map a dataset, a model and a metric to the change on all the scored rows."""
        return {(own.dataset, own.model, own.metric): own for own in self.diff.changes}

    def name(self, entry: "_OfModel") -> str:
        """Name the model that an entry is about."""
        return model_name(entry.model, entry.dataset, self.has_many_datasets)


def model_name(model: str, dataset: str, names_datasets: bool) -> str:
    """Name a model, with its dataset where there are several."""
    return f"{model} ({dataset})" if names_datasets else model


class _OfModel(Protocol):
    @property
    def dataset(self) -> str: ...
    @property
    def model(self) -> str: ...


def class_looks(model: ModelView) -> dict[str, Look]:
    """Colour each class. A positive class gets the model's colour, and the other is grey."""
    data = model.dataset.data
    if data.positive is None:
        return {name: nth_class_look(place) for place, name in enumerate(data.classes or [])}
    own = INK if model.look == GREY else Look(model.look.colour)
    return {name: own if name == data.positive else GREY for name in data.classes or []}
