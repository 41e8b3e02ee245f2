"""Chooses how a table or a matrix is set where room is short: on a phone, and on paper."""

from typing import Literal

from msgspec.structs import replace

from reportgen.render.blocks import Matrix, Table

_FEWEST_WORDY_COLUMNS = 3
# The rest count characters.
_PAPER_WIDTH, _COLUMN_GAP, _SWATCH, _LONGEST_WHOLE = 114, 2, 3, 24
_MATRIX_WIDTH, _TILE_WIDTH, _LONGEST_UPRIGHT = 30, 5, 16


def is_wordy(table: Table) -> bool:
    """Tell whether a table's text would push its numbers off a phone's screen."""
    return sum(column.holds == "text" for column in table.columns) >= _FEWEST_WORDY_COLUMNS


def parts_for_paper(table: Table) -> list[Table]:
    """Cut a table that is too wide to print into several, which each name the rows.

    A table that fits, once its text and its intervals wrap, has no parts.
    """
    shown = [place for place, column in enumerate(table.columns) if column.holds != "strips"]
    if sum(_width(table, place, is_wrapped=True) for place in shown) <= _PAPER_WIDTH:
        return []
    names, others = shown[: table.naming], shown[table.naming :]
    widths = {place: _width(table, place, is_wrapped=is_wordy(table)) for place in shown}
    parts: list[list[int]] = []
    for place in others:
        if parts and sum(widths[each] for each in (*parts[-1], place)) <= _PAPER_WIDTH:
            parts[-1].append(place)
        else:
            parts.append([*names, place])
    return [
        replace(
            table,
            columns=[table.columns[place] for place in part],
            rows=[[row[place] for place in part] for row in table.rows],
            footer=[[row[place] for place in part] for row in table.footer],
        )
        for part in parts
    ]


def _width(table: Table, place: int, is_wrapped: bool) -> int:
    """Estimate the characters that a column takes, with the gap beside it."""
    column, cells = table.columns[place], [row[place] for row in (*table.rows, *table.footer)]
    widths = [_longest_word(column.label)]
    for cell in cells:
        swatch = _SWATCH if cell.look else 0
        if column.holds == "numbers":
            widths += [len(cell.text) + 1, len(cell.note) // (2 if is_wrapped else 1)]
        elif is_wrapped:
            widths += [_longest_word(cell.text) + swatch, _longest_word(cell.note)]
        else:
            widths.append(min(max(len(cell.text) + swatch, len(cell.note)), _LONGEST_WHOLE))
    return max(widths) + _COLUMN_GAP


def _longest_word(text: str) -> int:
    return min(max(map(len, text.replace("-", "- ").split()), default=0), _LONGEST_WHOLE)


def column_names(matrix: Matrix) -> Literal["across", "upright", "numbered"]:
    """Choose how to write the names over a matrix's columns, so that they do not widen it."""
    longest, classes = max(map(len, matrix.classes)), len(matrix.classes)
    if classes <= 2 or longest <= max(_MATRIX_WIDTH // classes, _TILE_WIDTH):
        return "across"
    return "upright" if longest <= _LONGEST_UPRIGHT else "numbered"
