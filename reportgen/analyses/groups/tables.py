"""Builds the tables of groups and of gaps."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, zip_longest

from reportgen.analyses.groups.results import (
    Gap,
    Group,
    GroupCounts,
    StoredColumn,
    column_in_set,
    stored_columns,
)
from reportgen.render.blocks import (
    Cell,
    Column,
    Table,
)
from reportgen.render.cells import count_cell, estimate_cell, text_columns
from reportgen.render.views import DatasetView, ModelView
from reportgen.render.wording import joined
from reportgen.results.notation import mid_sentence, score_places, to_places, visible

_MEANING = (
    "A gap is the highest value minus the lowest. A ratio is the lowest divided by the highest."
)
_MARK = "“!” marks a metric in which some groups clearly differ, by enough to matter."
_MOST_METRICS = 6
_GAP_COLUMNS = [*text_columns("By", "Metric", "Lowest", "Highest"), Column("Gap"), Column("Ratio")]
_CARD_COLUMNS = [
    *text_columns("By", "Metric", "Lower", "Clearly higher"),
    Column("Gap over all groups"),
]


@dataclass(frozen=True)
class SensitiveColumn(StoredColumn):
    """Presents one model's results on one sensitive column, in one set of rows."""

    model: ModelView

    @property
    def label(self) -> str:
        """Name the column, and its external set if it has one."""
        return column_in_set(self.name, self.external)

    def usual_metrics(self) -> list[str]:
        """List the task's metrics for groups; if it has none, the spec's."""
        return self._defined(self.data.part(GroupCounts).group_metrics or self.infos)

    def leading_metrics(self) -> list[str]:
        """Pick as many metrics as a front page has room for, those with a clear gap first."""
        metrics = self._defined(self.infos)
        kept = sorted(metrics, key=lambda name: not self.gaps[name].clearest)[:_MOST_METRICS]
        return [name for name in metrics if name in kept]

    def _defined(self, metrics: Iterable[str]) -> list[str]:
        groups = self.estimates.values()
        return [name for name in metrics if any(own[name].value is not None for own in groups)]

    def places(self, metric: str) -> int | None:
        """Choose the decimals for a metric's values in the groups, and for its gap."""
        values = (own[metric].value or 0.0 for own in self.estimates.values())
        return score_places(max(values, key=abs, default=None))

    def table(self, metrics: list[str]) -> Table:
        """Tabulate the groups, above their gaps and ratios."""
        view, groups = self.model.dataset, self.groups
        counted_as = [view.rows_label, *([] if view.data.positive is None else ["Positives"])]
        rows = [
            [*_group_cells(name, group), *(estimate_cell(self.estimates[name][m]) for m in metrics)]
            for name, group in groups.items()
        ]
        scored_on = view.rows if self.external is None else f"the set {self.external}"
        blank = [Cell() for _ in counted_as]
        footer = [
            [Cell("Gap"), *blank, *(_gap_cell(self.gaps[metric]) for metric in metrics)],
            [Cell("Ratio"), *blank, *(_ratio_cell(self.gaps[metric]) for metric in metrics)],
        ]
        return Table(
            f"By {self.name}, on {scored_on}, with 95% intervals.",
            [
                Column(self.name, "text"),
                *map(Column, counted_as),
                *(
                    Column(self.infos[metric].label, places=self.places(metric))
                    for metric in metrics
                ),
            ],
            rows,
            footer,
            f"{_MEANING} {_MARK}"
            if any(self.gaps[name].clearest for name in metrics)
            else _MEANING,
        )

    @property
    def has_clear_gap(self) -> bool:
        """Tell whether two groups clearly differ in any metric."""
        return any(gap.clearest for gap in self.gaps.values())

    def gap_rows(self) -> Iterator[list[Cell]]:
        """Make a row for each metric that has a gap, with the groups at its two ends."""
        for metric, gap in self.gaps.items():
            if gap.lowest is not None and gap.highest is not None:
                cells = self._pair_cells(metric, (gap.lowest, gap.highest))
                yield [
                    *cells,
                    _gap_cell(gap, self.places(metric)),
                    estimate_cell(gap.ratio, places=3),
                ]

    def clear_rows(self) -> Iterator[list[Cell]]:
        """Make a row for each metric in which two groups clearly differ, with those two."""
        for metric, gap in self.gaps.items():
            if gap.clearest:
                yield [
                    *self._pair_cells(metric, gap.clearest),
                    estimate_cell(gap.gap, places=self.places(metric)),
                ]

    def summary(self) -> str:
        """Say in what the groups differ, or how large a difference could have gone unseen."""
        labels = {metric: mid_sentence(info.label) for metric, info in self.infos.items()}
        clear = [labels[metric] for metric, gap in self.gaps.items() if gap.clearest]
        primary = self.model.dataset.data.primary
        if clear:
            found = f"the groups clearly differ in {joined(clear)}"
        elif all(gap.gap.value is None for gap in self.gaps.values()):
            return f"By {self.label}, nothing can be compared: {self.gaps[primary].gap.reason}."
        else:
            found = "no two groups are shown to differ by much"
            if (most := self.gaps[primary].gap.high) is not None:
                size = visible(most, self.places(primary))
                found += f", though a gap of up to {size} in {labels[primary]} is possible"
        if left_out := self.left_out:
            rows = self.model.dataset.counted(left_out)
            found += f" (not compared: {rows} in small or unstated groups)"
        return f"By {self.label}, {found}."

    def _pair_cells(self, metric: str, pair: tuple[str, str]) -> list[Cell]:
        groups = self.groups
        ends = (
            Cell(
                f"{name}: {to_places(self.estimates[name][metric].value, self.places(metric))}",
                self.model.dataset.counted(groups[name].rows),
            )
            for name in pair
        )
        return [Cell(self.label), Cell(self.infos[metric].label), *ends]


def columns_of(model: ModelView) -> list[SensitiveColumn]:
    """Present each of a model's sensitive columns, in the scored rows and each external set."""
    return [
        SensitiveColumn(own.data, own.result, own.name, own.external, model)
        for own in stored_columns(model.dataset.data, model.result)
    ]


def gaps_table(columns: list[SensitiveColumn]) -> Table:
    """Tabulate every gap of one model."""
    rows = [row for column in columns for row in column.gap_rows()]
    return Table(f"{_MEANING} {_MARK}", _GAP_COLUMNS, rows)


def clear_gaps_table(columns: list[SensitiveColumn]) -> Table | None:
    """Tabulate the clear gaps, with each column's first before any column's second."""
    in_turn = zip_longest(*(column.clear_rows() for column in columns))
    rows = list(filter(None, chain.from_iterable(in_turn)))
    return Table("", _CARD_COLUMNS, rows) if rows else None


def models_table(view: DatasetView, name: str) -> Table:
    """Tabulate every model's gaps by one column."""
    columns = [SensitiveColumn(view.data, model.result, name, None, model) for model in view.rivals]
    infos = {
        metric: info
        for metric, info in columns[0].infos.items()
        if any(column.gaps[metric].gap.value is not None for column in columns)
    }
    return Table(
        f"Gaps by {name}, with 95% intervals. {_MARK}",
        [
            Column("Model", "text"),
            *(Column(info.label, places=columns[0].places(key)) for key, info in infos.items()),
        ],
        [[own.model.cell(), *(_gap_cell(own.gaps[metric]) for metric in infos)] for own in columns],
    )


def _group_cells(name: str, group: Group) -> list[Cell]:
    reason = (
        None if group.is_compared else "these rows are not one group, so it is not part of any gap"
    )
    counts = (count for count in (group.rows, group.positives) if count is not None)
    return [Cell(name, reason=reason), *map(count_cell, counts)]


def _gap_cell(gap: Gap, places: int | None = None) -> Cell:
    return (
        estimate_cell(gap.gap, "warn", "! ", places)
        if gap.clearest
        else estimate_cell(gap.gap, places=places)
    )


def _ratio_cell(gap: Gap) -> Cell:
    return Cell() if gap.ratio.value is None else estimate_cell(gap.ratio, places=3)
