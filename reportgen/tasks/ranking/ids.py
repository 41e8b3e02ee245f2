"""Compares and orders the ids of queries and items as text, as trec_eval does."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.dataset import Rows
from reportgen.data.tables.raw import as_text
from reportgen.errors import Problem
from reportgen.models.predictions import Array
from reportgen.threads import in_threads

_PARTS = 8


def id_text(ids: pd.Series) -> pa.Array:
    """Write ids as text, so that 7 in one file is '7' in another, and '007' is neither."""
    return as_text(pa.table({"ids": pa.array(ids, from_pandas=True)})["ids"]).combine_chunks()


def shared_codes(ours: pd.Series, theirs: pd.Series) -> tuple[Rows, Rows]:
    """Number the ids of two columns from 0, so that equal ids have equal numbers."""
    if ours.dtype.kind == theirs.dtype.kind == "i":
        codes = pd.factorize(np.concatenate([ours, theirs]))[0]
    else:
        both = pa.concat_arrays([id_text(ours), id_text(theirs)])
        codes = np.asarray(both.dictionary_encode().indices).astype(np.intp)
    return codes[: len(ours)], codes[len(ours) :]


def tie_order(lists: Rows, items: pa.Array) -> tuple[Rows, Array]:
    """Sort rows by their list's number, and within a list from the last item's id to the first.

    Also tell of each sorted row whether it repeats the one before.
    """

    def sort_between(span: tuple[int, int]) -> tuple[Rows, Array]:
        first, end = span
        rows = np.flatnonzero((first <= lists) & (lists < end))
        table = pa.table({"list": lists[rows], "item": items.take(rows)})
        rows = rows[pc.sort_indices(table, [("list", "ascending"), ("item", "descending")])]
        ordered, is_repeat = items.take(rows), np.zeros(len(rows), bool)
        is_repeat[1:] = np.asarray(pc.equal(ordered[1:], ordered[:-1])) & (
            np.diff(lists[rows]) == 0
        )
        return rows, is_repeat

    edges = np.linspace(0, lists.max(initial=0) + 1, _PARTS + 1).astype(int)
    orders, repeats = zip(*in_threads(sort_between, pairwise(edges), 2 * len(lists)), strict=True)
    return np.concatenate(orders), np.concatenate(repeats)


def refuse_gaps(file: str, ids: pd.Series) -> None:
    """Raise a Problem for a row without a query or an item. The index holds the rows' numbers."""
    if (gaps := ids.isna()).any():
        raise Problem(f"{file}, row {gaps.idxmax()}: '{ids.name}' is empty.")


def repeat_problem(file: str, numbers: Sequence[int], query: object, item: object) -> Problem:
    """Describe the mistake that two rows have the same query and item."""
    return Problem(
        f"{file}, rows {min(numbers)} and {max(numbers)}: the item '{item}' is repeated for the "
        f"query '{query}'.",
        "A query has one row for each of its items. Keep one of the two.",
    )
