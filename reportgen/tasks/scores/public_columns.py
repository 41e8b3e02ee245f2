"""Chooses the columns whose values a report may name, so that prompts and answers stay out."""

from collections.abc import Iterable

import pandas as pd

from reportgen.data.columns import ID_NAME
from reportgen.data.dataset import Dataset
from reportgen.data.labels import label_text
from reportgen.tasks.scores.words import (
    ANSWERS,
    KINDS,
    OUTCOMES,
    QUALIFIERS,
    SIZES,
    has_joined_word,
    words_of,
)

HARNESS_COLUMNS = {"doc_id", "resps", "filtered_resps"}
"""Those by which a log of lm-evaluation-harness is known."""
_MOST_WORDS, _MOST_LETTERS = 6, 60
_MOST_WORDS_UNASKED = 3
"""Of a category in a column that the spec does not name, where a short prompt might stand."""
_COMPARED_ROWS = 2_000


def are_labels(texts: Iterable[str], most_words: int = _MOST_WORDS) -> bool:
    """Tell whether texts are all short, as the names of categories are."""
    return all(len(text) <= _MOST_LETTERS and len(text.split()) <= most_words for text in texts)


def holds_prose(cells: pd.Series, most_words: int = _MOST_WORDS) -> bool:
    """Tell whether a column has any text that is longer than a category's name."""
    return cells.dtype.kind == "O" and not are_labels(map(str, cells.dropna().unique()), most_words)


def is_text(cells: pd.Series) -> bool:
    """Tell whether a column holds anything but numbers, flags or dates."""
    if cells.dtype.kind in "iufbM":
        return False
    # Flags with gaps are held as text.
    return not all(str(cell).lower() in ("true", "false") for cell in cells.dropna().unique())


def describes_items(name: str, cells: pd.Series) -> bool:
    """Tell whether a column's name and values both say that it sorts items into kinds or sizes."""
    words = words_of(name)
    if not is_text(cells):
        return bool(words) and words[-1] in KINDS | SIZES and not has_joined_word(name, ANSWERS)
    if words[-1:] in (["name"], ["code"]):
        words.pop()
    # Any unknown word may make it an answer, as in detected_language.
    is_known = bool(words) and words[-1] in KINDS and set(words) <= KINDS | QUALIFIERS
    return is_known and not holds_prose(cells, _MOST_WORDS_UNASKED)


def public_columns(dataset: Dataset, chosen: Iterable[str], outputs: Iterable[str]) -> list[str]:
    """List the columns that the spec slices by, and the features that hold no prompt or answer.

    `outputs` are the names of models and of their columns. Beside `gpt4`, `gpt5` is an output too.
    """
    frame, first = dataset.frame, dataset.frame.head(_COMPARED_ROWS)
    of_models = [set(words) for words in map(words_of, outputs) if words]
    answers = [
        name
        for name in frame
        if has_joined_word(name, ANSWERS)
        or any(words <= set(words_of(name)) for words in of_models)
    ]
    answer_texts = [_texts(first[name]) for name in answers if not has_joined_word(name, OUTCOMES)]
    # All that the harness knows of an item is under `doc`.
    prefix = "doc." if set(frame) >= HARNESS_COLUMNS else ""
    unasked = [
        name
        for name in dataset.features
        if name.startswith(prefix)
        and (
            describes_items(name, frame[name])
            or (name not in answers and _is_plain(name, frame[name]))
        )
        and not _repeats_answers(first[name], answer_texts)
    ]
    return list(dict.fromkeys([*(name for name in chosen if name in dataset.features), *unasked]))


def _is_plain(name: str, cells: pd.Series) -> bool:
    """Tell whether a column holds numbers or dates that are neither outcomes nor ids."""
    return not (is_text(cells) or has_joined_word(name, OUTCOMES) or ID_NAME.search(name))


def _repeats_answers(cells: pd.Series, answers: list[pd.Series]) -> bool:
    """Tell whether a column is one of answers under another name, as their values show."""
    if not answers or (texts := _texts(cells)).empty:
        return False
    if not is_text(cells):  # Small numbers and flags are in many columns by chance.
        return any(texts.equals(other) for other in answers)
    return any(texts.isin(other).mean() > 0.5 for other in answers)


def _texts(cells: pd.Series) -> pd.Series:
    texts = cells.dropna().astype(object).map(label_text)
    return texts.astype(str).str.strip(" []'\"().").str.lower()
