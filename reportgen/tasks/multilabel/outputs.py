"""Matches a model's outputs to the dataset's labels, whichever kind of model gave them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product, takewhile
from string import digits
from typing import Any, Self

import numpy as np

from reportgen.data.labels import Labels, label_text
from reportgen.data.several_labels import likely_separator
from reportgen.errors import Problem, did_you_mean, listed
from reportgen.models.predictions import Array, Predictions
from reportgen.results.types import Threshold
from reportgen.tasks.classification.answers import classes_meant
from reportgen.tasks.multilabel.cells import LabelCells, tidied

CERTAIN = 1e6
"""The size of the decision value for a label that is always given, or never."""
_LABELS_HINT = "Give the model `labels: {ITS LABEL: THE TARGET'S, ...}`."


@dataclass(frozen=True)
class LabelSets(Predictions):
    """Holds predictions with a column for each of the dataset's labels."""

    unknown: Array | None = None
    """How many labels that the dataset lacks each row was given. All of them are wrong."""
    unknown_scores: Array | None = None
    """The model's scores for such labels, on the scale that `scale` names."""

    def cut_by_label(self, threshold: Threshold) -> Self:
        """Label the rows, and hold the unknown labels to the typical threshold."""
        unknown = None
        if self.unknown_scores is not None:
            scores = self.unknown_scores
            level = threshold.value if threshold.scale == self.scale else sigmoid(threshold.value)
            unknown = (scores >= level).sum(axis=1)
        return replace(super().cut_by_label(threshold), unknown=unknown)


def sigmoid(logits: Any) -> Array:
    """Turn log odds into probabilities, each on its own."""
    return np.asarray(np.exp(-np.logaddexp(0, -logits)))


def label_sets(
    places: Array,
    count: int,
    *,
    predicted: Array | None = None,
    probability: Array | None = None,
    decision: Array | None = None,
) -> LabelSets:
    """Move each output to the column that `places` gives it, where -1 is an unknown label.

    Without `predicted`, a row gets the labels that are at least as likely as not.
    """
    scores = decision if probability is None else probability
    if predicted is None:
        assert scores is not None
        predicted = scores >= (0 if probability is None else 0.5)
    is_unknown = places < 0
    return LabelSets(
        _moved(predicted.astype(bool, copy=False), places, count, False),
        None if probability is None else _moved(probability, places, count, 0.0),
        None if decision is None else _moved(decision, places, count, -CERTAIN),
        unknown=predicted[:, is_unknown].sum(axis=1) if is_unknown.any() else None,
        unknown_scores=scores[:, is_unknown] if scores is not None and is_unknown.any() else None,
    )


def _moved(outputs: Array, places: Array, count: int, absent: float) -> Array:
    if np.array_equal(places, np.arange(count)):
        return outputs
    moved = np.full((len(outputs), count), absent, outputs.dtype, order="F")
    for column, place in enumerate(places):
        if place >= 0:  # Of several outputs that mean one label, the highest counts.
            np.maximum(moved[:, place], outputs[:, column], out=moved[:, place])
    return moved


def from_cells(cells: LabelCells, labels: Labels, meanings: Mapping[str, str]) -> LabelSets:
    """Read answers that are written as labels, or as a 0 or a 1 for each."""
    count = len(labels.names)
    if cells.are_flags:
        places = by_position(len(cells.names), labels, meanings)
    else:
        places = _found(cells.names, labels, meanings)
        _refuse_other_vocabulary(cells.names, places, labels)
    unknown = cells.count(places < 0) if (places < 0).any() else None
    return LabelSets(cells.matrix(places, count), unknown=unknown)


def by_position(width: int, labels: Labels, meanings: Mapping[str, str]) -> Array:
    """Place outputs that have no names: as `labels` says, in the labels' order, or by number."""
    numbers, count = list(map(str, range(width))), len(labels.names)
    if meanings and set(meanings) == set(numbers):
        return _found(numbers, labels, meanings)
    if width == count:
        labels.require_one_order()
        places = np.arange(count)
        return places if not meanings else _found(labels.sources, labels, meanings)
    # Without the label 0, they may be numbered from 1.
    if labels.is_numeric and {"0"} <= set(labels.sources) <= set(numbers):
        return _found(numbers, labels, {})
    raise Problem(
        f"It has {width:,} outputs for a row, and the target has {count:,} labels: "
        f"{listed(labels.sources)}.",
        "Add any that the rows lack to the dataset's `classes: {LABEL: NAME}`, or give the model "
        "`labels: {0: LABEL, 1: LABEL, ...}` with every output.",
    )


def by_name(
    names: Sequence[Any], labels: Labels, meanings: Mapping[str, str], is_ordered: bool
) -> Array:
    """Place named outputs, such as pred_spam for spam. A list may also just number them."""
    texts = [tidied(label_text(name)) for name in names]
    places = _found(texts, labels, meanings)
    if (places >= 0).any():
        _refuse_other_vocabulary(texts, places, labels)
        return places
    bare = replace(labels, indices={text: at for at, text in enumerate(_bare(labels.sources))})
    stripped, numbers = _bare(texts), _numbers(texts)
    places = max(
        _found(stripped, labels, meanings),
        _found(stripped, bare, {}),
        key=lambda found: (found >= 0).sum(),
    )
    if is_ordered and numbers and numbers == sorted(numbers):
        is_count = len(texts) == len(labels.names) >= numbers[-1]
        if is_count or ((places < 0).all() and numbers[-1] <= len(texts)):
            return by_position(len(texts), labels, meanings)
    if (places < 0).any():
        places = _within_words(texts, labels, meanings, otherwise=places)
    if is_ordered and (places < 0).all():
        raise Problem(
            f"Its columns ({listed(texts, 3)}) do not say which of the target's labels "
            f"({listed(labels.sources, 3)}) each is for.",
            "In place of the list, write {LABEL: COLUMN, ...}.",
        )
    _refuse_other_vocabulary(texts, places, labels)
    return places


def _shared_ends(names: Sequence[str]) -> tuple[str, str]:
    """Give the letters with which all the names start, and, backwards, those that end them all."""

    def shared_start(texts: Sequence[str]) -> str:
        pairs = zip(min(texts), max(texts), strict=False)
        return "".join(letter for letter, _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    return shared_start(names), shared_start([name[::-1] for name in names])


def _bare(names: Sequence[str]) -> list[str]:
    """Remove the words with which all the names start, and those with which they all end."""
    start, end = (max(map(shared.rfind, "_ .-:")) + 1 for shared in _shared_ends(names))
    return [name[start : len(name) - end] for name in names]


def _numbers(names: Sequence[str]) -> list[int] | None:
    """Read names that differ only in a number, such as p0 and p1."""
    start, end = (len(shared.rstrip(digits)) for shared in _shared_ends(names))
    middles = [name[start : len(name) - end] for name in names]
    return list(map(int, middles)) if all(map(str.isdecimal, middles)) else None


def _within_words(
    names: Sequence[str], labels: Labels, meanings: Mapping[str, str], otherwise: Array
) -> Array:
    """Place names such as probSpam or P(spam), if that pairs off all of them or all the labels."""
    for start, end in product(*(range(len(shared) + 1) for shared in _shared_ends(names))):
        places = _found([name[start : len(name) - end] for name in names], labels, meanings)
        if len(set(places[places >= 0])) == min(len(names), len(labels.names)):
            return places
    return otherwise


def _found(texts: list[str], labels: Labels, meanings: Mapping[str, str]) -> Array:
    """Find the label that each text means, or -1."""
    for meant in meanings.values():
        if labels.find_named(meant) is None:
            hint = did_you_mean(meant, labels.names)
            hint += " Or add it to the dataset's `classes: {LABEL: NAME}`."
            raise Problem(f"The target has no label '{meant}'.", hint)
    meant_texts = [meanings.get(text, text) for text in texts]
    places = np.array(classes_meant(meant_texts, labels, keeps_case=False), int)
    return np.where(places == labels.other, -1, places)


def _refuse_other_vocabulary(texts: list[str], places: Array, labels: Labels) -> None:
    """Raise a Problem if the unknown labels are a mistake of the spec, and not the model's."""
    unknown = [text for text, place in zip(texts, places, strict=True) if place < 0]
    if unknown and (mark := likely_separator([*unknown, *labels.sources])):
        for text in (text for text in unknown if mark in text):
            if all(labels.find_named(part) is not None for part in text.split(mark)):
                hint = f'Give the dataset separator: "{mark}", or write the labels as lists.'
                raise Problem(f"Its label '{text[:60]}' seems to be several.", hint)
    if unknown and len(unknown) == len(texts):
        raise Problem(
            f"None of its labels ({listed([text[:60] for text in texts], 3)}) is one of the "
            f"target's ({listed(labels.sources, 3)}).",
            _LABELS_HINT,
        )
