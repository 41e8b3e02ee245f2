"""Guesses which columns of a log say whose line it is: which item's, which model's, which run's."""

import pandas as pd

from reportgen.api.starter.dataset_block import NAMED_LIKE_AN_ID
from reportgen.tasks.scores.public_columns import HARNESS_COLUMNS
from reportgen.tasks.scores.reading import FILTER
from reportgen.tasks.scores.words import (
    ANSWERS,
    OUTCOMES,
    RUNS,
    has_joined_word,
    is_named,
    words_of,
)

_HARNESS_ID = "doc_id"
_ITEMS = {"item", "question", "problem", "example", "case"}
_MODELS = {"model", "system", "variant", "generator", "provider"}
_KEY_TYPES = ("integer", "floating", "string")
_MOST_MODELS = 30
_LINES_AN_ITEM = 1.5
"""A column that is not named like an id must repeat so often to be taken for one."""


def id_columns(log: pd.DataFrame) -> list[str]:
    """Find what identifies an item. Where there are models or runs, that repeats across them."""
    if set(log) >= HARNESS_COLUMNS:
        # A folder of logs numbers the items of each from 0.
        lines = log[[name for name in (_HARNESS_ID, FILTER) if name in log]]
        has_several = lines.duplicated().any() and "doc_hash" in log
        return [_HARNESS_ID, "doc_hash"] if has_several else [_HARNESS_ID]
    others = {*_named(log, RUNS - {"sample"}), *_named(log, _MODELS)}
    sizes = {name: log[name].nunique() for name in log if name not in others and _is_key(log[name])}
    usable = sorted(sizes, key=lambda name: -sizes[name])
    named = [name for name in usable if _is_named_like_an_id(name, log)]
    repeating = [name for name in named if sizes[name] < len(log)] + [
        name
        for name in usable
        if sizes[name] * _LINES_AN_ITEM <= len(log)
        and not has_joined_word(name, ANSWERS | OUTCOMES)
    ]
    across = [
        *model_columns(log),
        *(name for name in _named(log, RUNS) if log[name].nunique() <= len(log) / 2),
    ]
    shared = (name for name in repeating if not log.duplicated(list({name, *across})).any())
    return [*shared, *named][:1]


def model_columns(log: pd.DataFrame) -> list[str]:
    """Find the columns whose few values, taken together, split a log into models."""
    found: list[str] = []
    count = 1
    for name in (name for name in [FILTER, *_named(log, _MODELS)] if name in log):
        if log[name].nunique() > 1:
            if count < (parts := len(log[[*found, name]].drop_duplicates())) <= _MOST_MODELS:
                found, count = [*found, name], parts
    return found


def can_part_models(log: pd.DataFrame, ids: list[str]) -> bool:
    """Tell whether a log has several models, and some item on which to compare them all."""
    if not (ids and set(ids) <= set(log) and (by := model_columns(log))):
        return False
    models = log.groupby(by).ngroup()
    return bool(models.groupby([log[name] for name in ids]).nunique().max() == models.nunique())


def run_column(lines: pd.DataFrame, ids: list[str]) -> str | None:
    """Find the column that numbers each item's tries, in one model's lines."""
    names = [name for name in _named(lines, RUNS) if _is_key(lines[name])]
    telling = (name for name in names if not lines.duplicated([*ids, name]).any())
    return min(telling, key=lambda name: lines[name].nunique(), default=None)


def _is_named_like_an_id(name: str, log: pd.DataFrame) -> bool:
    is_index = words_of(name)[-1:] == ["idx"]
    return bool(is_index or NAMED_LIKE_AN_ID.search(name) or name in _named(log, _ITEMS))


def _is_key(cells: pd.Series) -> bool:
    """Tell whether a column has a number or a text on every line."""
    return not cells.hasnans and pd.api.types.infer_dtype(cells) in _KEY_TYPES


def _named(log: pd.DataFrame, words: set[str]) -> list[str]:
    return [name for name in log if is_named(name, words)]
