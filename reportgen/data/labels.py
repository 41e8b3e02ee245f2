"""Keeps track of classes: the source's labels, their display names and which is positive."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reportgen.errors import Problem, did_you_mean, listed
from reportgen.spec import limits

NEGATIVE_AND_POSITIVE = [("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes")]


def label_text(label: Any) -> str:
    """Spell a label in one way, whichever type a file or a model gives it."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


@dataclass(frozen=True)
class ModelLabels:
    """Holds what a model that was trained elsewhere tells of the target's classes."""

    classes: Sequence[Any] = ()
    """Those that it was fitted on, or has a column for."""
    meant: Sequence[str] = ()
    """Those that its `labels` key names."""
    answers: Sequence[Any] = ()
    """Its distinct stored answers, valid or not."""
    count: int = 0
    """The length of its lists of probabilities or logits."""


@dataclass(frozen=True)
class Labels:
    """Holds a target's classes."""

    values: NDArray[Any]
    """As models see them, sorted. Everywhere else a class is its index in here."""
    names: list[str]
    positive: int | None
    indices: dict[str, int]
    """By `label_text`. With one class against the rest, many labels share an index."""
    is_numeric: bool
    sources: list[str]
    """What identifies each class in every version, whatever its display name."""
    in_order: list[str]
    """Every label, sorted. With one class against the rest, there are more labels than classes."""
    has_two_orders: bool = False
    """They are digits in text, which a model may have sorted either as numbers or as text."""

    @property
    def other(self) -> int:
        """Return the index of an answer that is blank or no class. It follows those of classes."""
        return len(self.names)

    def require_one_order(self) -> None:
        """Raise a Problem if outputs without names could follow either of two orders."""
        if self.has_two_orders:
            raise Problem(
                f"Its outputs have no names, and the labels ({listed(self.in_order, 4)}) are in "
                "another order as text than as numbers.",
                "Give the model `labels: {0: LABEL, 1: LABEL, ...}` with every output. In Python "
                "that is `labels=dict(enumerate(classes))`.",
            )

    def find(self, label: Any) -> int | None:
        """Find the class that a spec, a file or a model means by a label."""
        text = match_label(label_text(label), self.indices, self.is_numeric)
        return None if text is None else self.indices[text]

    def find_named(self, label: Any) -> int | None:
        """Find a class by its label, or else by its display name."""
        index = self.find(label)
        return self.names.index(str(label)) if index is None and str(label) in self.names else index

    def as_known_to(
        self, named: Iterable[Any], meanings: Mapping[str, str], are_all: bool = True
    ) -> "Labels":
        """Index the classes by a finished model's labels: `named`, if those `are_all`."""
        if meanings:
            indices = {label: self.find_named(meant) for label, meant in meanings.items()}
            for label in (label for label, index in indices.items() if index is None):
                hint = did_you_mean(meanings[label], self.names)
                raise Problem(f"The target has no label '{meanings[label]}'.", hint)
            return replace(self, indices=cast(dict[str, int], indices), is_numeric=False)
        texts = {label_text(label) for label in named}
        as_truths = {"0": 0, "1": 1}
        if len(self.indices) == len(self.names) or not texts or not texts <= as_truths.keys():
            return self
        # With one class against the rest, 0 and 1 may be labels, or else false and true.
        could_be_labels = texts <= self.indices.keys() and not are_all
        if could_be_labels and any(self.indices[text] != as_truths[text] for text in texts):
            raise Problem(
                "The predictions are all 0 or 1. Are those the target's labels, or no and yes?",
                f"Say which, as in labels: {{0: {self.names[0]}, 1: {self.names[1]}}}.",
            )
        return replace(self, indices=as_truths)

    def encode(self, labels: Any) -> NDArray[np.int16]:
        """Turn labels into class indices, with -1 for a gap or an unknown label."""
        codes, distinct = pd.factorize(labels)
        found = [self.find_named(label) for label in distinct]
        indices = np.array([-1 if index is None else index for index in [*found, None]], np.int16)
        return np.asarray(indices[codes])


def match_label(text: str, known: Iterable[str], is_numeric: bool) -> str | None:
    """Find the known label that a text means, as 1 for "1.0" or for "true"."""
    # The reader trims and normalises a target's labels, and a fitted model keeps them as they were.
    if text in known or (text := unicodedata.normalize("NFC", text).strip()) in known:
        return text
    truths = {label.lower(): label for label in known if label.lower() in ("true", "false")}
    if text.lower() in truths or not is_numeric:
        return truths.get({"1": "true", "0": "false"}.get(text, text.lower()))
    with suppress(ValueError):
        text = label_text(float({"true": 1, "false": 0}.get(text.lower(), text)))
    return text if text in known else None


def make_labels(
    target: pd.Series,
    further: Iterable[Any],
    display_names: Mapping[str, str],
    positive: str | None,
    is_binary: bool | None,
) -> Labels:
    """Collect a target's classes, with the `further` ones that no row has.

    `is_binary` says whether one of them is to be positive; with None, the target settles that.
    """
    counts = target.value_counts(sort=False)
    if len(counts) > limits.CLASSES:
        raise Problem(
            f"The target '{target.name}' has {len(counts):,} distinct values, "
            f"and the limit is {limits.CLASSES:,} classes.",
            "For a quantity, use regression models; if it is an id, name another column.",
            ("target",),
        )
    is_numeric = target.dtype.kind in "iuf"
    by_text = {label_text(label): label for label in counts.index.tolist()}
    by_text |= {label_text(label): label for label in further}
    by_text = dict(sorted(by_text.items(), key=lambda pair: pair[1]))
    names = displayed_names(by_text, display_names, is_numeric)
    tally = listed(
        [f"{names[label_text(label)]} ({rows:,} rows)" for label, rows in counts.items()], 12
    )
    if len(by_text) < 2 and positive is None:
        hint = "To score such a batch, name the class to detect in `positive`, or all in `classes`."
        raise Problem(f"The target '{target.name}' has one class only: {tally}.", hint, ("target",))

    indices = {text: index for index, text in enumerate(by_text)}
    values, shown, texts = np.array(list(by_text.values())), list(names.values()), list(by_text)
    if is_binary is False or (is_binary is None and positive is None and len(by_text) > 2):
        return Labels(values, shown, None, indices, is_numeric, texts, texts)
    chosen = _positive_label(names, positive, is_numeric, tally)
    if len(by_text) == 2:
        return Labels(values, shown, indices[chosen], indices, is_numeric, texts, texts)
    sides = {"False": 0, "True": 1} | {text: int(text == chosen) for text in by_text}
    both = [f"not {names[chosen]}", names[chosen]]
    sources = [f"not {chosen}", chosen]
    return Labels(np.array([False, True]), both, 1, sides, is_numeric, sources, texts)


def refuse_other_spelling(files: list[tuple[str, list[str]]], named: Iterable[str]) -> None:
    """Refuse a file whose labels are neither the first file's nor `named` in the spec."""
    for name, labels in files[1:]:
        first, known = files[0]
        if known[1:] and labels[1:] and {*known, *named}.isdisjoint(labels):
            raise Problem(
                f"None of the labels of {name} ({listed(labels, 3)}) is one of those of {first} "
                f"({listed(known, 3)}).",
                "Write them alike. If they are all new, name them in `classes: {LABEL: NAME}`.",
                ("target",),
            )


def displayed_names(
    by_text: dict[str, Any], display_names: Mapping[str, str], is_numeric: bool
) -> dict[str, str]:
    """Give each label its display name, or else its own text."""
    names = {text: text for text in by_text}
    for label, name in display_names.items():
        if (text := match_label(label, by_text, is_numeric)) is None:
            hint = did_you_mean(label, by_text)
            raise Problem(f"The target has no label '{label}'.", hint, ("classes", label))
        names[text] = name
    if len(set(names.values())) < len(names):
        raise Problem("Two classes have the same display name.", at=("classes",))
    return names


def _positive_label(
    names: dict[str, str], positive: str | None, is_numeric: bool, tally: str
) -> str:
    if positive is None:
        folded = {text.lower(): text for text in names}
        for negative, known in NEGATIVE_AND_POSITIVE:
            if folded.keys() == {negative, known}:
                return folded[known]
        hint = "Set `positive` to the class that you want to detect."
        raise Problem(f"Which class is positive? The target has {tally}.", hint, ("target",))
    by_name = {name: text for text, name in names.items()}
    chosen = match_label(positive, names, is_numeric) or by_name.get(positive)
    if chosen is None:
        message = f"Unknown label '{positive}'. The target has {tally}."
        raise Problem(message, did_you_mean(positive, [*by_name, *names]), ("positive",))
    return chosen
