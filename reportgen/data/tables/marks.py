"""Reads a column of marks: numbers, or words such as pass and fail, or lists of either."""

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.data.tables.number_lists import holds_lists
from reportgen.data.tables.raw import PADDING, all_true, any_true, is_text
from reportgen.data.tables.source_column import CellError, SourceColumn, map_distinct

MARK_WORDS = {
    **dict.fromkeys(["true", "pass", "passed", "yes", "correct", "c", "success", "win"], 1.0),
    **dict.fromkeys(["false", "fail", "failed", "no", "incorrect", "i", "failure", "loss"], 0.0),
    **dict.fromkeys(["tie", "draw"], 0.5),
}
# A tie is written so that either decimal mark reads it.
_AS_TEXT = {1.0: "1", 0.0: "0", 0.5: "5e-1"}
_PROSE = r"\pL.*\s.*\pL.*\s.*\pL|\pL{25}"


def with_words_as_numbers(column: SourceColumn) -> pa.ChunkedArray:
    """Write one file's marks as numbers, or as text that holds numbers."""
    cells = column.cells
    if pa.types.is_boolean(cells.type):
        return pc.cast(cells, pa.int64())
    if pa.types.is_list(cells.type) or pa.types.is_large_list(cells.type):
        _refuse_pairs(column)
    if pa.types.is_dictionary(cells.type) or is_text(cells):
        cells = pc.cast(cells, pa.string())
        distinct = pc.unique(cells).drop_null()
        if any_true(pc.match_substring_regex(distinct, r"\pL")):
            return map_distinct(_written_as_numbers(column, distinct), distinct, cells)
    return cells


def holds_lists_of_marks(cells: pa.ChunkedArray) -> bool:
    """Tell whether cells are lists. An object is no list: its fields are to be named."""
    return holds_lists(cells) and not pa.types.is_struct(cells.type)


def _written_as_numbers(column: SourceColumn, distinct: pa.Array) -> pa.Array:
    text = pc.utf8_trim(distinct, PADDING)
    is_gap = pc.is_in(text, pa.array(column.missing or [], pa.string()))
    for mark, written in _AS_TEXT.items():
        words = "|".join(word for word, value in MARK_WORDS.items() if value == mark)
        pattern = rf"(?i)(^|[\[ ,])({words})($|\]|,)"
        for _ in range(2):  # Neighbours in a list share a comma.
            text = pc.replace_substring_regex(text, pattern, rf"\1{written}\3")
    text = pc.if_else(is_gap, pa.scalar(None, pa.string()), text)
    if any_true(is_prose := pc.match_substring_regex(text, _PROSE)):
        # It may be a prompt or an answer, so it is not quoted.
        at = pc.index(map_distinct(is_prose, distinct, column.cells), True).as_py()
        table = column.tables[0]
        raise CellError(
            f"{table.source}, column {column.name!r}, row {table.rows[at]}: the cell holds text, "
            "not a score. If it means that there is none, list it under `read.missing`."
        )
    return text


def _refuse_pairs(column: SourceColumn) -> None:
    """Refuse what a benchmark logs to work out a figure of the whole set, such as a perplexity."""
    are_outcomes = pa.types.is_boolean(column.cells.type.value_type)
    if not are_outcomes and all_true(pc.equal(pc.list_value_length(column.cells), 2)):
        raise column.error(
            pc.is_valid(column.cells),
            "holds a pair, as every row does, such as a log-likelihood and a length, or a right "
            "and a given answer. Its mean would be no score. Name another column, or one of the "
            f"two as '{column.name}.0' or '{column.name}.1'.",
        )
