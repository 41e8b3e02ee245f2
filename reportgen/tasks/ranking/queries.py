"""Turns a table of judged items into a dataset with a row for each query."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.assembly import assemble, require_column
from reportgen.data.dataset import Dataset, Members, Rows
from reportgen.data.sources import Source
from reportgen.errors import Problem
from reportgen.files import digest
from reportgen.models.predictions import Array
from reportgen.spec.schema import DatasetSpec
from reportgen.tasks.ranking.cutoffs import USUAL_CUTOFF, Cutoff
from reportgen.tasks.ranking.ids import id_text, refuse_gaps, repeat_problem, tie_order
from reportgen.tasks.ranking.options import RankingKeys

_UNJUDGED = -np.inf
"""Stands for a gap among the grades while the table is assembled, which would drop its row."""
_FIRST_LOOK = 2_000


@dataclass(frozen=True)
class Judgements(Members):
    """Holds each query's items, in the order that breaks their ties."""

    is_pooled: bool = False
    """Runs draw on more items than a query's rows, so those are no list of candidates."""
    cutoff: Cutoff = USUAL_CUTOFF
    """The metric by which single queries are judged."""

    @cached_property
    def grades(self) -> Array:
        """Return each item's grade, as the file has it; NaN if it is not judged."""
        return np.asarray(self.dataset.frame[self.dataset.target].to_numpy(float))

    @cached_property
    def is_relevant(self) -> Array:
        """Tell of each item whether it counts as relevant."""
        least = RankingKeys.of(self.dataset.spec).relevant_from
        return np.asarray(self.grades > 0 if least is None else self.grades >= least)

    @cached_property
    def ideal(self) -> tuple[Rows, Rows, Array]:
        """Rank each query's items that have a gain, best first: their queries, ranks and gains."""
        gains = self.dataset.y
        items = np.flatnonzero(gains)
        items = items[np.lexsort((-gains[items], self.owners[items]))]
        return self.owners[items], places_in_runs(self.owners[items]), gains[items]

    def content(self, rows: Rows) -> str:
        """Hash the judged items of some queries. Unjudged ones come and go with a run."""
        items, counts = self._judged(rows)
        names = pc.binary_join(pa.ListArray.from_arrays([0, len(items)], self._names(items)), "\0")
        grades = self.grades[items].astype("<f8") + 0.0
        return digest(counts.astype("<i8").data, grades.data, memoryview(names[0].as_buffer()))

    def are_same(self, rows: Rows, other: Members, other_rows: Rows) -> Array:
        """Tell of some queries whether another version judges the same items alike for each."""
        assert isinstance(other, Judgements)
        is_same = self._judged(rows)[1] == other._judged(other_rows)[1]
        ours, theirs = self._judged(rows[is_same])[0], other._judged(other_rows[is_same])[0]
        differs = ~np.isclose(self.grades[ours], other.grades[theirs])
        differs |= np.asarray(pc.not_equal(self._names(ours), other._names(theirs)))
        return np.asarray(is_same & ~np.isin(rows, self.owners[ours[differs]]))

    def layout(self, rows: Rows) -> str:
        """Hash where some queries have their unjudged items."""
        return digest(self.sizes[rows].data, np.isnan(self.grades[self.of(rows)]).data)

    def _judged(self, rows: Rows) -> tuple[Rows, Rows]:
        """List the judged items of some queries, end to end, and count each query's."""
        items, is_judged = self.of(rows), ~np.isnan(self.grades)
        counts = np.bincount(self.owners[is_judged], minlength=len(self.sizes))
        return items[is_judged[items]], counts[rows]

    def _names(self, items: Rows) -> pa.Array:
        """Write the ids of some items as text, which is empty where the dataset has none."""
        if item := RankingKeys.of(self.dataset.spec).item:
            return id_text(self.dataset.frame[item]).take(items)
        return pa.repeat("", len(items))


def judgements_of(dataset: Dataset) -> Judgements:
    """Return the items behind a dataset of queries."""
    assert isinstance(dataset.members, Judgements)
    return dataset.members


def places_in_runs(numbers: Rows) -> Rows:
    """Count from 1 along each run of equal numbers."""
    starts, lengths = runs_of(numbers)
    return np.arange(1, len(numbers) + 1) - np.repeat(starts, lengths)


def runs_of(numbers: Rows) -> tuple[Rows, Rows]:
    """Find where each run of equal numbers starts, and how long it is."""
    is_edge = np.ones(len(numbers) + 1, bool)
    is_edge[1:-1] = numbers[1:] != numbers[:-1]
    edges = np.flatnonzero(is_edge)
    return edges[:-1], np.diff(edges)


def with_unjudged_items(source: Source, block: DatasetSpec) -> Source:
    """Keep the rows without a grade in a query that has grades. They take up ranks."""
    keys, tables = RankingKeys.of(block), []
    for name, frame in source.tables:
        for column in filter(None, [keys.query, keys.item]):
            require_column(name, frame, column)
            refuse_gaps(name, frame[column])
        require_column(name, frame, source.target)
        grades = frame[source.target]
        if grades.dtype.kind not in "iufb":
            hint = "Give each item a number: 0 if it is not relevant, and more the more it is."
            raise Problem(f"{name}: the grades in '{source.target}' are not numbers.", hint)
        if grades.hasnans:
            is_judged = frame[keys.query].isin(frame.loc[grades.notna(), keys.query])
            frame = frame.copy(deep=False)
            frame[source.target] = grades.astype(float).fillna(_UNJUDGED).where(is_judged)
        tables.append((name, frame))
    return replace(source, tables=tables)


def gather_queries(items: Dataset, of_whole_rows: dict[str, str]) -> Dataset:
    """Gather items by their query. `of_whole_rows` has the key of each column that must agree."""
    keys = RankingKeys.of(items.spec)
    block, items = items.spec.model_copy(update={"ids": [keys.query]}), _for_models(items)
    lists = _list_numbers(items)
    order = _item_order(items, lists)
    is_first = np.diff(lists[order], prepend=-1) != 0
    steady = []
    for column in items.frame.columns.drop(items.target):
        change = (
            None if column == keys.query else _first_change(items.frame[column], order, is_first)
        )
        if change is None:
            steady.append(column)
        elif column in of_whole_rows:
            raise _varying(items, column, of_whole_rows[column], order[change - 1 : change + 1])
    firsts = np.minimum.reduceat(order, np.flatnonzero(is_first))
    judgements = Judgements(items, order, np.bincount(lists))
    if not judgements.is_relevant.any():
        least = "above 0" if keys.relevant_from is None else f"of {keys.relevant_from:g} or more"
        raise Problem(f"No item is relevant: none has a grade {least}.", at=("target",))
    relevant = np.bincount(lists, judgements.is_relevant)
    frame = items.frame[steady].take(firsts)
    frame[items.target] = relevant
    tables = []
    for part in items.table.parts:
        own = frame[(firsts >= part.start) & (firsts < part.start + len(part.numbers))]
        tables.append((part.name, own.set_axis(part.numbers[own.index - part.start])))
    table = assemble(Source(items.source, tables, items.target), block)
    return replace(
        items,
        spec=block,
        table=table,
        truth=relevant,
        features=[column for column in items.features if column in steady],
        members=judgements,
    )


def _for_models(items: Dataset) -> Dataset:
    """Make a query's items a group, and give the unjudged ones their gaps back."""
    frame, groups = items.frame, items.spec.groups or RankingKeys.of(items.spec).query
    if (is_unjudged := frame[items.target] == _UNJUDGED).any():
        frame = frame.copy(deep=False)
        frame[items.target] = frame[items.target].mask(is_unjudged)
    spec = items.spec.model_copy(update={"groups": groups})
    return replace(items, spec=spec, table=replace(items.table, frame=frame))


def _list_numbers(items: Dataset) -> Rows:
    """Number the queries in the order of a dataset's rows: by file, then time, then id."""
    codes = items.codes(str(RankingKeys.of(items.spec).query))
    count, parts = int(codes.max()) + 1, items.table.parts
    keys = codes + count * np.repeat(np.arange(len(parts)), [len(part.numbers) for part in parts])
    numbers, distinct = pd.factorize(keys, sort=True)
    if items.times is None:
        return np.asarray(numbers)
    times = np.empty(len(distinct), items.times.dtype)
    times[numbers] = items.times
    return np.asarray(np.argsort(np.lexsort((times, distinct // count)))[numbers])


def _item_order(items: Dataset, lists: Rows) -> Rows:
    """Order each query's items as ties are broken: never as the file has them."""
    keys = RankingKeys.of(items.spec)
    if keys.item is None:
        shuffled = np.random.RandomState(0).permutation(len(lists))
        return np.asarray(shuffled[np.argsort(lists[shuffled], kind="stable")])
    order, is_repeat = tie_order(lists, id_text(items.frame[keys.item]))
    for at in np.flatnonzero(is_repeat)[:1]:
        (file, first), (_, second) = map(items.table.locate, order[at - 1 : at + 1])
        query, item = (items.frame[name].iloc[order[at]] for name in (keys.query, keys.item))
        raise repeat_problem(file, (first, second), query, item)
    return order


def _first_change(cells: pd.Series, order: Rows, is_first: Array) -> int | None:
    """Find the first item in `order` whose cell differs from the one before it in its query."""
    for end in (_FIRST_LOOK, len(order)):  # The first few rows settle most columns.
        codes = pd.factorize(cells.take(order[:end]))[0]
        if len(changes := np.flatnonzero((codes[1:] != codes[:-1]) & ~is_first[1:end])):
            return int(changes[0]) + 1
    return None


def _varying(items: Dataset, column: str, key: str, pair: Rows) -> Problem:
    (file, first), (_, second) = (items.table.locate(row) for row in sorted(pair))
    query = items.frame[RankingKeys.of(items.spec).query].iloc[pair[0]]
    return Problem(
        f"{file}, rows {first} and {second}: '{column}' varies within the query '{query}'.",
        f"A query is scored as a whole, so `{key}` takes a column that describes the query, "
        "and not its items.",
        (key,) if key in type(items.spec).model_fields else (),
    )
