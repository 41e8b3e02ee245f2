"""Gives a slice that has been found its simplest rule, and its best round cuts."""

import numpy as np

from reportgen.analyses.discovery.columns import LOWER_ENDS, UPPER_ENDS
from reportgen.analyses.discovery.evidence import excess
from reportgen.analyses.discovery.scan import Term
from reportgen.analyses.slices.conditions import Condition, Test
from reportgen.analyses.slices.rules import COMPARISONS
from reportgen.models.predictions import Array

_NEEDED = 3.0
"""By how many standard errors the rows that a second condition takes must differ from the rest."""
_PRICE_OF_FINENESS = 0.02
"""The share of the fit that a cut must gain for each step by which it is less round."""


def rows_of(terms: list[Term]) -> Array:
    """Tell which rows meet all of some conditions."""
    return np.asarray(np.logical_and.reduce([term.met for term in terms]))


def tidied(terms: list[Term], values: Array, weights: Array) -> list[Term]:
    """Move each cut to where it fits best, and drop a condition that adds too little."""
    terms = list(terms)
    for place in [*range(len(terms))] * 2:
        others = terms[1 - place].met if terms[1:] else np.ones(len(values), bool)
        terms[place] = _with_best_cut(terms[place], others, values, weights)
    if terms[1:]:
        # For each condition, what the other adds among its rows.
        added = [
            excess(values, other.met, weights * own.met) for own, other in (terms, terms[::-1])
        ]
        if min(added) < _NEEDED:
            return tidied([terms[int(np.argmin(added))]], values, weights)
    return terms


def _with_best_cut(term: Term, others: Array, values: Array, weights: Array) -> Term:
    column, test = term.column, term.condition.test
    if column.numbers is None or test not in (*LOWER_ENDS, *UPPER_ENDS) or not column.finer_cuts:
        return term
    tests: list[Test] = [test]
    if not column.is_date:
        tests = ["over", "from"] if test in LOWER_ENDS else ["up_to", "under"]
    rows = column.order[others[column.order]]
    ordered = column.numbers[rows]
    centred = weights * (values - max(np.average(values, weights=weights), 0))
    running = np.cumsum(np.pad([weights[rows], centred[rows]], ((0, 0), (1, 0))), axis=1)
    limits, fineness = np.array([(cut.at, cut.fineness) for cut in column.finer_cuts]).T

    def fit(size: Array, total: Array) -> Array:
        return np.asarray(np.maximum(total, 0) ** 2 / np.maximum(size * (weights.sum() - size), 1))

    fits = []
    for each in tests:
        below = running[
            :, ordered.searchsorted(limits, "right" if each in ("over", "up_to") else "left")
        ]
        fits.append(fit(*(running[:, -1:] - below if each in LOWER_ENDS else below)))
    priced = np.array(fits) * (1 - _PRICE_OF_FINENESS) ** fineness
    which, place = np.unravel_index(priced.argmax(), priced.shape)
    present = others & term.met
    if fits[which][place] < 0.9 * fit(weights @ present, centred @ present):
        return term
    cut, test = column.finer_cuts[place], tests[which]
    condition = Condition(column=term.condition.column, test=test, value=cut.written)
    return Term(column, condition, COMPARISONS[test](column.numbers, cut.at))
