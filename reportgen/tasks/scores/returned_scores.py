"""Makes a table of what a function returned, and tells its scores from the other columns."""

from collections.abc import Collection, Mapping, Sized
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.tables.marks import MARK_WORDS
from reportgen.errors import Problem
from reportgen.tasks.scores.options import UNNAMED
from reportgen.tasks.scores.words import ANSWERS, GAINS, MARKS, RUNS, has_word, is_named, words_of

FORMS = "Return a score for each item, or a DataFrame with a column for each score."
_PLAIN_MARKS = MARK_WORDS.keys() - {"yes", "no"}
"""Those two are as often a model's answer."""
_OF_THE_CALL = {"status", "state", "finish"}


def as_table(result: Any, listed: Collection[str]) -> pd.DataFrame:
    """Give the result a row for each run, and a column for each field, or listed inner field."""
    if isinstance(result, np.ndarray) and result.ndim > 1:
        result = result.tolist()
    if hasattr(result, "to_pandas"):
        result = result.to_pandas()
    if not pd.api.types.is_list_like(result):
        raise Problem(f"It returned {'None' if result is None else 'one value'}.", FORMS)
    if isinstance(result, Mapping):
        try:
            result = pd.DataFrame(result)
        except ValueError:
            raise Problem("It returned a mapping without a list for each score.", FORMS) from None
    if not isinstance(result, pd.DataFrame):
        # A series is often named after the column that it was made from.
        cells = result if isinstance(result, pd.Series) else pd.Series(list(result), dtype=object)
        if any(records := [_fields(cell) for cell in cells]):
            result = pd.DataFrame(records, cells.index)
            if absent := [name for name in listed if name not in result]:
                inner = pd.json_normalize(records)
                result = result.assign(
                    **{name: inner[name].array for name in absent if name in inner}
                )
        else:
            result = cells.to_frame(UNNAMED)
    table = result.rename(columns=str)
    for name in table.columns[table.columns.duplicated()]:
        raise Problem(f"It returned two columns named '{name}'.", "Give each score its own name.")
    return table


def holds_scores(cells: pd.Series, given: pd.DataFrame) -> bool:
    """Tell a score from an answer, a run's number or a copy of an input. `given` is row by row."""
    name = str(cells.name)
    # By its name, it stays a score when every call failed, and an odd cell is then an error.
    is_named_so = has_word("".join(words_of(name)[-1:]), GAINS | MARKS)
    is_named_so &= not has_word(name, ANSWERS - {"judge"})
    is_copy = name in given and cells.equals(given[name].set_axis(cells.index))
    if is_named(name, RUNS) or (is_copy and not is_named_so):
        return False
    if cells.dtype.kind in "iufbm":
        return True
    filled = [cell for cell in cells.dropna() if not (isinstance(cell, Sized) and not len(cell))]
    if not filled or has_word(name, _OF_THE_CALL):
        return is_named_so
    marks = sum(_is_mark(cell, is_named_so) for cell in filled)
    # Among the letters of a multiple choice, C and I are no marks.
    has_letters = any(isinstance(cell, str) and len(cell.strip()) == 1 for cell in filled)
    return marks == len(filled) or (marks > len(filled) / 2 and not has_letters)


def _fields(cell: Any) -> dict[str, Any]:
    if hasattr(cell, "_asdict"):
        return dict(cell._asdict())
    return dict(cell) if isinstance(cell, Mapping) else {}


def _is_mark(cell: Any, is_named_so: bool) -> bool:
    if isinstance(cell, str):
        return cell.strip().lower() in (MARK_WORDS if is_named_so else _PLAIN_MARKS)
    if isinstance(cell, list | tuple | np.ndarray):  # Lists of numbers may be tokens.
        return is_named_so or all(isinstance(each, bool | np.bool_) for each in cell)
    return isinstance(cell, Number | np.bool_)
