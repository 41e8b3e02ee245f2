"""Finds a few distinct slices, by taking the strongest away and searching again."""

from collections.abc import Iterator, Sequence
from math import sqrt

import numpy as np

from reportgen.analyses.discovery.candidates import Candidate, SymptomSearch
from reportgen.analyses.discovery.evidence import contrast, excess
from reportgen.analyses.discovery.rows import SearchRows
from reportgen.models.predictions import Array
from reportgen.tasks.row_losses import Symptom
from reportgen.threads import in_threads

FALSE_ALARMS = 0.05
"""The chance of naming any slice by chance, in a whole report or diff."""
_MOST_ROUNDS = 6
_CONFIRMED, _NOTICED = 3.2, 2.0
"""In standard errors."""
_ROUGHNESS = 1.5
_TOGETHER = 0.3
"""How much more often the yardstick errs where the model does than where it does not."""
_MOST_OVERLAP = 0.5


def distinct_slices(
    rows: SearchRows, symptoms: Sequence[Symptom], level: float
) -> Iterator[Candidate]:
    """Give the slices that show any symptom, the strongest first, without near-repeats.

    `level` is the chance of naming any where there is none.
    """
    level /= max(len(symptoms), 1)
    # Each symptom has rows of its own, without the slices whose difficulty explains it.
    remaining = [(symptom, rows.weights.copy()) for symptom in symptoms]
    taken: list[Array] = []

    def best_with(own: tuple[Symptom, Array]) -> tuple[Candidate | None, tuple[Symptom, Array]]:
        return SymptomSearch(rows, *own, level).best(), own

    for _ in range(_MOST_ROUNDS):
        cells = len(rows) * len(rows.columns) * len(remaining)
        searched = in_threads(best_with, remaining, cells)
        remaining = [own for found, own in searched if found]
        standing = []
        for found, (_, weights) in searched:
            if found and (strength := _beyond_difficulty(found, weights)):
                standing.append((strength, found))
            elif found:
                weights[found.inside] = 0
        if standing:
            best = max(standing, key=lambda pair: pair[0])[1]
            if not any(_are_near(best.inside, earlier) for earlier in taken):
                yield best
            taken.append(best.inside)
            for _, weights in remaining:
                weights[best.inside] = 0


def _beyond_difficulty(found: Candidate, weights: Array) -> float:
    """Give the strength of a slice's case; 0 if it is slight, or the rows are only harder."""
    symptom, inside = found.symptom, found.inside
    if not symptom.is_weakness:
        return found.strength
    weights = weights * np.isfinite(symptom.values)
    strength, least = found.strength, symptom.least_effect * sqrt(np.count_nonzero(weights[inside]))
    if symptom.confirmed_by:
        confirmed = max(excess(each, inside, weights, False) for each in symptom.confirmed_by)
        return sqrt(strength * confirmed) if confirmed > max(_CONFIRMED, least) else 0
    if symptom.unless is not None and _is_as_hard_for(symptom.unless, found, weights):
        return 0
    return strength if strength > least else 0


def _is_as_hard_for(yardstick: Array, found: Candidate, weights: Array) -> bool:
    """Tell whether a yardstick's losses show that a slice is only difficult."""
    own, inside = found.symptom.loss.values, found.inside
    losses, theirs = np.nan_to_num(1.0 * own), np.nan_to_num(1.0 * yardstick)
    # A yardstick is rougher than the model, so it may show only part of the difficulty.
    beyond = excess(losses - _ROUGHNESS * theirs, inside, weights)
    if excess(theirs, inside, weights) > _NOTICED and beyond < found.strength / 2:
        return True
    # A noisy label trips both. So where they tend to err together, a weakness must part them.
    err_together = own.dtype == bool and contrast(own, weights) @ theirs > _TOGETHER
    return bool(err_together and excess(-theirs, inside, weights * own) < _NOTICED)


def _are_near(one: Array, other: Array) -> bool:
    return bool((one & other).sum() > _MOST_OVERLAP * min(one.sum(), other.sum()))
