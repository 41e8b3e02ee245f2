"""Reads a column whose cells each hold any number of labels: as lists, or as separated text."""

import ast
import json
import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pandas as pd

from reportgen.data.tables.label_lists import numbered_as_text
from reportgen.data.tables.raw import PADDING
from reportgen.models.predictions import Array

_BRACKETS = {"[]", "()", "{}"}
_EMPTY_SETS = ("set()", "frozenset()")
# An item is quoted or bare, and NumPy 2 prints its type around it.
_ITEM = re.compile(
    r"""(?:np\.\w+\()?('(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")\)?|np\.\w+\(([^)]*)\)|([^,\s][^,]*)"""
)
_ONLY_NUMBERS = re.compile(r"(?:[-\d.,\s]|True|False)*")
_MALFORMED = re.compile(r"""^['":]|[\[\]{}]|^\.\.\.""")
_NO_LABEL = ("None", "null", "NULL", "nan", "NaN")
_FLAGS = dict.fromkeys(["0", "0.", "0.0", "False", "false"], False)
_FLAGS |= dict.fromkeys(["1", "1.", "1.0", "True", "true"], True)
_SAMPLED_CELLS = 200


@dataclass(frozen=True)
class LabelCells:
    """Holds the labels in a column. Equal cells are read only once."""

    names: list[str]
    """The labels as they are written. For flags, their positions."""
    are_lists: bool
    are_flags: bool
    """Each cell has a 0 or a 1 for every label, in the labels' order."""
    are_text: bool
    """The labels are quoted or stand in a text, even if they are all digits."""
    is_malformed: Array
    """By row: in a column of lists, a cell that is no list of labels."""
    _cell_of_row: Array
    """-1 for a gap, which has no label."""
    _cell_of_item: Array
    _name_of_item: Array

    def matrix(self, places: Array, count: int) -> Array:
        """Mark each row's labels, given the column of each of `names`, or -1 to leave it out."""
        columns = places[self._name_of_item]
        by_cell = np.zeros((self._cell_of_row.max() + 2, count), bool)
        by_cell[self._cell_of_item[columns >= 0], columns[columns >= 0]] = True
        return np.asarray(by_cell[self._cell_of_row])

    def count(self, is_counted: Array) -> Array:
        """Count in each row the distinct labels that a mask over `names` picks."""
        chosen, width = is_counted[self._name_of_item], max(1, len(self.names))
        pairs = np.unique(self._cell_of_item[chosen] * width + self._name_of_item[chosen])
        by_cell = np.bincount(pairs // width, minlength=self._cell_of_row.max() + 2)
        return np.asarray(by_cell[self._cell_of_row])

    def as_text(self, spellings: list[str]) -> pd.Series:
        """Write each row's labels as a sorted list, so that equal sets read alike."""
        names, ranks = np.unique(np.array(spellings, object), return_inverse=True)
        width = max(1, len(names))
        pairs = np.unique(self._cell_of_item * width + ranks[self._name_of_item])
        lengths = np.bincount(pairs // width, minlength=self._cell_of_row.max() + 2)
        return numbered_as_text(pairs % width, lengths, names.tolist()).take(self._cell_of_row)


def holds_lists(column: pd.Series, separator: str | None) -> bool:
    """Tell whether a column's cells are written as lists, by most of its first distinct ones."""
    filled = column[column.notna() & (column != "")]
    cells = filled.head(50 * _SAMPLED_CELLS).unique()[:_SAMPLED_CELLS].tolist()
    lists = [items for cell in cells if (items := _list_items(str(cell))) is not None]
    if separator:  # Labels may have brackets of their own, as in [bug]|[urgent].
        lists = [items for items in lists if not any(map(_is_malformed, items))]
    return 2 * len(lists) > len(cells)


def read_cells(column: pd.Series, separator: str | None) -> LabelCells:
    """Split each cell into its labels. Without a separator, a cell that is no list is one label."""
    cell_of_row, distinct = pd.factorize(column)
    texts, are_lists = list(map(str, distinct.tolist())), holds_lists(column, separator)
    found = [_list_items(text) for text in texts] if are_lists else [None] * len(texts)
    items = [
        _separated(text, separator) if listed is None else listed
        for text, listed in zip(texts, found, strict=True)
    ]
    lengths = np.fromiter(map(len, items), np.intp, len(items))
    cell_of_item = np.repeat(np.arange(len(items)), lengths)
    codes, written = pd.factorize(np.array(list(chain.from_iterable(items)), object))
    is_malformed = np.array([are_lists and listed is None for listed in found] + [False])
    if are_flags := _are_flags(items, lengths, written):
        names = list(map(str, range(lengths[0])))
        is_set = np.array([_FLAGS[item.strip()] for item in written])[codes]
        name_of_item = np.where(is_set, np.tile(np.arange(lengths[0]), len(items)), -1)
    else:
        if are_lists:
            is_bad = np.array(list(map(_is_malformed, written)), bool)
            is_malformed[cell_of_item[is_bad[codes]]] = True
        labels = [tidied(_unquoted(item) if are_lists else item) or None for item in written]
        name_codes, distinct_names = pd.factorize(np.array(labels, object))
        names, name_of_item = distinct_names.tolist(), name_codes[codes]
    is_label = name_of_item >= 0
    return LabelCells(
        names,
        are_lists,
        are_flags,
        not are_flags and (not are_lists or any(map(_is_quoted, written))),
        is_malformed[cell_of_row],
        cell_of_row,
        cell_of_item[is_label],
        name_of_item[is_label],
    )


def _separated(text: str, separator: str | None) -> list[str]:
    if separator is None:
        return [text]
    # Spaces around a mark are optional, so ", " also splits "a,b".
    return text.split(separator.strip(" ") or separator)


def _list_items(text: str) -> list[str] | None:
    """Split a list as JSON, Python, NumPy, Spark or PostgreSQL writes it; None if it is none."""
    if text[:1] + text[-1:] not in _BRACKETS:
        return [] if text in _EMPTY_SETS else None
    inner = text[1:-1]
    if "..." not in inner and _ONLY_NUMBERS.fullmatch(inner):  # NumPy writes no commas.
        return inner.replace(",", " ").split()
    return ["".join(groups) for groups in _ITEM.findall(inner)]


def _is_quoted(item: str) -> bool:
    return len(item) > 1 and item[0] == item[-1] and item[0] in "'\""


def _is_malformed(item: str) -> bool:
    return not _is_quoted(item) and (bool(_MALFORMED.search(item)) or " ... " in item)


def _unquoted(item: str) -> str:
    if not _is_quoted(item):
        return "" if item.strip() in _NO_LABEL else item
    if "\\" in item:
        with suppress(ValueError, SyntaxError):
            text: str = json.loads(item) if item[0] == '"' else ast.literal_eval(item)
            return text.encode(errors="replace").decode()
    return item[1:-1]


def tidied(label: str) -> str:
    """Give a label that looks the same one spelling."""
    return unicodedata.normalize("NFC", label).replace("\xa0", " ").strip(PADDING)


def _are_flags(items: list[list[str]], lengths: Array, written: Array) -> bool:
    """Tell lists such as [0, 1, 0] from sets of the labels 0 and 1, which would be shorter."""
    if not len(items) or lengths.min() != lengths.max() or lengths[0] < 2:
        return False
    return all(item.strip() in _FLAGS for item in written) and items != [["0", "1"]]
