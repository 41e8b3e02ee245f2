"""Reads a classifier's stored probabilities, logits, scores and confidences."""

import re

import numpy as np

from reportgen.data.labels import Labels
from reportgen.errors import Problem, listed
from reportgen.models.predictions import Array, Predictions, row_blocks
from reportgen.models.stored.reading import StoredCells
from reportgen.models.stored.score_columns import list_column
from reportgen.tasks.classification.alignment import aligned_probability, class_indices
from reportgen.threads import in_threads

_COLUMNS_AT_ONCE = 32
_TOO_SMALL_TO_ADD = 1e-290


def read_scores(stored: StoredCells, labels: Labels, predicted: Array | None) -> Predictions:
    """Read the scores of rows that must all have them. `predicted` has their stored labels."""
    spec = stored.source.spec
    if labels.positive is None and (spec.probability or spec.score):
        raise Problem(
            f"One score a row needs a positive class, and there are {len(labels.names)}.",
            "Give `probabilities` by label, or set the dataset's `positive`. "
            "For the probability of the predicted label, write `confidence`.",
        )
    probability = decision = confidence = None
    if spec.probability:
        probability = _shares(stored, spec.probability, stored.numbers(spec.probability))
    elif spec.logits:
        probability, decision = _from_logits(*_by_class(stored, labels), labels)
    elif spec.probabilities:
        probability = _from_probabilities(stored, *_by_class(stored, labels), labels)
    elif spec.confidence:
        confidence = _shares(stored, spec.confidence, stored.numbers(spec.confidence))
        if labels.positive is not None:
            if len(stored.dataset.classes.in_order) > 2:
                raise Problem(
                    "With more than two labels, a confidence does not give the probability of "
                    "the positive class.",
                    "Give `probabilities`, or remove `confidence` or the dataset's `positive`.",
                )
            # Rounded, so that 0.3 and 1 - 0.7 tie.
            of_other = np.round(1 - confidence, 15)
            probability = np.where(predicted == labels.positive, confidence, of_other)
            probability[predicted == labels.other], confidence = 0.5, None
    if spec.score:
        decision = stored.numbers(spec.score)
    return Predictions(None, probability, decision, confidence)


def _by_class(stored: StoredCells, labels: Labels) -> tuple[Array, Array]:
    """Return a column of probabilities or logits for each of the model's classes, and those.

    The matrix is a new one, with its columns in the order of the dataset's classes.
    """
    source = stored.source
    if (name := list_column(source.spec)) is None:
        indices = class_indices(labels, [*source.by_label])
        order, written = np.argsort(indices, kind="stable"), list(source.by_label.values())
        names = [written[place] for place in order]
        columns = _matrix(stored, names)
    else:
        columns, indices = stored.lists(name), _classes_of_list(stored, name, labels)
        order, names = np.argsort(indices, kind="stable"), [name] * len(indices)
        columns = columns.take(order, axis=1).astype(float, copy=False)
    indices = indices[order]
    if source.spec.probabilities and not 0 <= columns.min(initial=0) <= columns.max(initial=0) <= 1:
        for name, values in zip(names, columns.T, strict=True):
            _shares(stored, name, values)
    if len(indices) == 1 and labels.positive is not None:
        other = np.zeros_like(columns) if source.spec.logits else 1 - columns
        columns, indices = np.hstack([columns, other]), np.array([indices[0], 1 - indices[0]])
    return columns, indices


def _matrix(stored: StoredCells, names: list[str]) -> Array:
    """Read columns a few at a time, so that there is never a second copy of them all."""
    matrix = np.empty((len(stored.rows), len(names)))
    stored.cells(names[0])  # pandas indexes a table on first use, which is not safe in threads.

    def read(start: int) -> None:
        some = slice(start, start + _COLUMNS_AT_ONCE)
        matrix[:, some] = np.transpose([stored.numbers(name) for name in names[some]])

    in_threads(read, range(0, len(names), _COLUMNS_AT_ONCE), matrix.size)
    return matrix


def _classes_of_list(stored: StoredCells, column: str, labels: Labels) -> Array:
    """Find the class of each place in a list: the model's labels, or the target's, sorted."""
    length, classes = stored.source.list_length, stored.dataset.classes
    if length == 1 and labels.positive is not None:
        return np.array([labels.positive])
    if length == len(stored.source.meanings):
        return class_indices(labels, sorted(stored.source.meanings, key=_natural_order))
    if length == len(classes.in_order):
        classes.require_one_order()
        return class_indices(classes, classes.in_order)
    if length == len(classes.names):  # The rest, then the positive class.
        return np.arange(length)
    raise Problem(
        f"The lists in '{column}' have the length {length:,}, and there are "
        f"{len(classes.in_order):,} classes: {listed(classes.in_order)}.",
        "If the rows lack a class, give the model `labels: {0: LABEL, 1: LABEL, ...}`.",
    )


def _natural_order(label: str) -> list[str | int]:
    """Sort LABEL_2 before LABEL_10."""
    parts = re.split(r"((?:^-)?\d+)", label)
    return [int(part) if at % 2 else part for at, part in enumerate(parts)]


def _from_probabilities(
    stored: StoredCells, columns: Array, indices: Array, labels: Labels
) -> Array:
    # Files often round to two decimals.
    is_off = np.abs(columns.sum(axis=1) - 1) > min(0.1, 0.005 * len(indices) + 1e-9)
    if is_off.any():
        total = columns[is_off.argmax()].sum()
        message = f"{stored.where(is_off)}: the probabilities add up to {total:.4g}, not 1."
        raise Problem(message, "Give a column for every class or, for raw outputs, `logits`.")
    return aligned_probability(columns, indices, labels)


def _from_logits(logits: Array, indices: Array, labels: Labels) -> tuple[Array, Array]:
    """Return the probabilities, and the log odds, which still rank where those round to 1."""
    if absent := sorted(set(range(len(labels.names))) - set(indices.tolist())):
        raise Problem(f"There are no logits for {listed([labels.names[at] for at in absent])}.")
    if labels.positive is not None or len(indices) > len(labels.names):
        logits = np.column_stack(
            [_log_total(logits[:, indices == index]) for index in range(len(labels.names))]
        )
    if labels.positive is not None:
        log_odds = logits[:, labels.positive] - logits[:, 1 - labels.positive]
        of_lower = np.exp(-np.abs(log_odds))
        return np.where(log_odds > 0, 1, of_lower) / (1 + of_lower), log_odds
    probability = np.empty_like(logits)

    def convert(rows: slice) -> None:
        probability[rows], logits[rows] = _softmax(logits[rows])

    in_threads(convert, row_blocks(logits), logits.size)
    return probability, logits


def _softmax(logits: Array) -> tuple[Array, Array]:
    """Return each class's probability, and its log odds against the rest."""
    top = np.arange(len(logits)), logits.argmax(axis=1)
    logits = logits - logits[top][:, None]
    weights = np.exp(logits)
    # Taking the top class from the total would leave only rounding, so its rivals are added up.
    weights[top] = 0
    rivals = weights.sum(axis=1)
    weights[top], totals = 1, 1 + rivals[:, None]
    of_rivals = totals - weights
    of_rivals[top] = np.maximum(rivals, _TOO_SMALL_TO_ADD)
    log_odds = logits - np.log(of_rivals)
    if len(sure := np.flatnonzero(rivals < _TOO_SMALL_TO_ADD)):
        logits[top] = -np.inf
        log_odds[sure, top[1][sure]] = -_log_total(logits[sure])
    return weights / totals, log_odds


def _log_total(logits: Array) -> Array:
    """Compute the logarithm of each row's sum of exponentials, without overflow."""
    return np.asarray(np.logaddexp.reduce(logits, axis=1))


def _shares(stored: StoredCells, column: str, values: Array) -> Array:
    hint = "For raw outputs, use `logits`; for a column that only ranks, `score`."
    stored.refuse((values < 0) | (values > 1), column, "is not a probability, 0 to 1", hint)
    return values
