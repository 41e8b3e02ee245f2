"""Checks a report's gates: on its own, or against an older report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from reportgen.diffs.gate_scopes import applies, covered_scopes
from reportgen.diffs.left_out import from_the_report
from reportgen.diffs.records import Change, Match
from reportgen.diffs.verdicts import Changes, judge
from reportgen.results.measures import MeasureKey, ReportedModel, Scope
from reportgen.results.notation import MINUS, in_full, metric_places, number, score_places, visible
from reportgen.results.store import rounded
from reportgen.results.types import Estimate, Gate, GateOutcome

DROP_TEST = "worsens by at most"
"""How the test of a `max_drop` starts."""
ChangesByModel = Mapping[tuple[str, str], Changes]
"""By dataset and model."""


class _Result(NamedTuple):
    passed: bool
    message: str
    unsettled: bool = False


def check_gates(
    rules: Sequence[Gate], models: Sequence[ReportedModel], changes: ChangesByModel | None = None
) -> list[GateOutcome]:
    """Test each gate on each model. Without `changes`, tests that need an old side are left out."""
    outcomes = []
    for gate in rules:
        covered = [model for model in models if applies(gate, model)]
        compared = changes if gate.against is None else _against(gate, covered)
        for model in covered:
            own = None if compared is None else compared[model.dataset, model.name]
            label = model.label_of(gate.metric)
            outcomes += [
                GateOutcome(
                    metric=gate.metric,
                    model=model.name,
                    dataset=model.dataset,
                    test=test,
                    label=label,
                    **scope._asdict(),
                    **result._asdict(),
                )
                for scope, test, result in _tests(gate, model, own)
            ]
    return outcomes


def _against(gate: Gate, models: list[ReportedModel]) -> ChangesByModel:
    matches = [Match(replace(model, name=str(gate.against)), model, True) for model in models]
    changes = judge(matches, [gate], rescore=from_the_report, only_gated=True)
    return {(model.dataset, model.name): own for model, own in zip(models, changes, strict=True)}


def _tests(
    gate: Gate, model: ReportedModel, changes: Changes | None
) -> Iterator[tuple[Scope, str, _Result]]:
    for scope in covered_scopes(gate, model, compares=False):
        for test, limit, sign in limit_tests(gate):
            result = _within_limit(model, (gate.metric, scope), limit, sign, gate)
            yield scope, _confidently(test, gate.confident), result
    if changes is None or not gate.compares:
        return
    against = f", against {gate.against}" if gate.against else ""
    keys = [(gate.metric, scope) for scope in covered_scopes(gate, model, compares=True)]
    keys += _lost_sets(gate, model, changes)
    found = [changes[key] for key in keys if key in changes]
    has_value = any(change.delta is not None for change in found)
    has_interval = any(change.largest_drop is not None for change in found)
    for key in keys:
        settled = _without_comparing(gate, _estimate(model, key), key, changes, has_value)
        if gate.max_drop is not None:
            test = _confidently(drop_test(gate.max_drop), gate.confident) + against
            yield key[1], test, settled or _on_its_rows(_max_drop(gate, changes[key]), changes[key])
        if gate.not_worse:
            result = settled or _on_its_rows(_not_worse(changes[key], has_interval), changes[key])
            yield key[1], f"not worse{against}", result


def limit_tests(gate: Gate) -> Iterator[tuple[str, float, int]]:
    """Word a gate's `min` and `max`, each with its limit and the sign of the side that passes."""
    for words, limit, sign in (("at least", gate.min, 1), ("at most", gate.max, -1)):
        if limit is not None:
            yield f"{words} {in_full(limit)}", limit, sign


def drop_test(max_drop: float | str) -> str:
    """Word the test of a `max_drop`, which is an amount or a percentage."""
    return f"{DROP_TEST} {max_drop if isinstance(max_drop, str) else in_full(max_drop)}"


def _on_its_rows(result: _Result, change: Change) -> _Result:
    """Say so if the sides leave out different rows."""
    if change.common_rows is None and not change.hidden_drop:
        return result
    return result._replace(message=f"{result.message}; {change.reason}")


def _lost_sets(gate: Gate, model: ReportedModel, changes: Changes) -> list[MeasureKey]:
    """List the dataset's external sets that the model no longer predicts, or that none does."""
    predicted = {
        name
        for own in model.data.models.values()
        if own.source != "constant"
        for name in own.external
    }
    keys = (
        (gate.metric, scope._replace(set=name))
        for scope in covered_scopes(gate, model, compares=False)
        for name in model.data_arrays.external_fingerprints
        if gate.set is None
    )
    return [
        key
        for key in keys
        if (changes[key].verdict == "removed" if key in changes else key[1].set not in predicted)
    ]


def _estimate(model: ReportedModel, key: MeasureKey) -> Estimate:
    if key in model.measures:
        return model.measures[key].estimate
    reason = (
        "the model gives no labels" if key[1].set is None else "it has no predictions for this set"
    )
    return Estimate(value=None, low=None, high=None, reason=reason)


def _confidently(test: str, confident: bool) -> str:
    return f"{test}, with confidence" if confident else test


def _within_limit(
    model: ReportedModel, key: MeasureKey, limit: float, sign: int, gate: Gate
) -> _Result:
    estimate = _estimate(model, key)
    metric, scope = key
    places = score_places(estimate.value)
    if metric in model.data.metrics and not (scope.gap or scope.ratio):
        places = metric_places(model.data, metric)
    result = _within(estimate, limit, sign, gate.confident, places)
    if estimate.value is None or not (detail := model.measures[key].detail):
        return result
    return result._replace(message=f"{result.message}, {detail}")


def _within(
    estimate: Estimate, limit: float, sign: int, confident: bool, places: int | None
) -> _Result:
    if estimate.value is None:
        return _Result(False, f"undefined: {estimate.reason}")
    tested = (estimate.low if sign > 0 else estimate.high) if confident else estimate.value
    value = written_near(estimate.value, places=places)
    if tested is None:
        return _Result(False, f"{value}, with {estimate.reason}")
    found = written_near(tested, limit, places)
    if confident:
        found = f"{value}, with an interval that reaches {found}"
    if estimate.left_out:
        found += f", leaving out {estimate.left_out:,} unscored"
    return _Result((tested - limit) * sign >= 0, found)


def _without_comparing(
    gate: Gate, estimate: Estimate, key: MeasureKey, changes: Changes, has_value: bool
) -> _Result | None:
    """Judge a figure that has no change to test; None if it has one."""
    change = changes.get(key)
    if estimate.value is None or change is None:
        # A slice of one class has no AUC on either side, and the gate's other slices still count.
        is_excused = (
            has_value and change is not None and change.verdict == "same" and key[1].kind != "all"
        )
        return _Result(
            is_excused, f"undefined{' on both sides' if is_excused else ''}: {estimate.reason}"
        )
    if change.verdict == "added":
        if gate.against is not None:
            return _Result(False, f"{gate.against} has no such figure")
        return _Result(False, change.reason) if change.reason else _when_added(key, changes)
    return _Result(False, f"not comparable: {change.reason}") if change.delta is None else None


def _when_added(key: MeasureKey, changes: Changes) -> _Result:
    """Judge a measure that the old side lacks: it must not let a changed model pass unchecked."""
    verdicts = {change.verdict for change in changes.values()}
    if verdicts == {"added"}:
        return _Result(True, "the model is new")
    metric, scope = key
    # The test rows say nothing of a set that took the place of another.
    replaces_a_set = scope.set and any(
        change.set and change.verdict == "removed" for change in changes.values()
    )
    if verdicts <= {"added", "removed", "same"} and "same" in verdicts and not replaces_a_set:
        return _Result(True, "the figure is new, and the model's others are unchanged")
    kinds = ("all", "set") if scope.kind == "set" else (scope.kind,)
    siblings = {
        change.verdict
        for change in changes.values()
        if change.metric == metric
        and change.scope.kind in kinds
        and _column(change.scope) == _column(scope)
    }
    if "removed" not in siblings and siblings != {"added"}:
        return _Result(True, f"the {'set' if scope.set else scope.kind} is new")
    hint = "" if scope.slice is None else "; if the column's bins moved, fix them with `bins`"
    return _Result(False, f"not comparable: the old side has no such figure{hint}")


def _column(scope: Scope) -> str | None:
    return scope.slice or scope.gap or scope.ratio


def allowed_drop(max_drop: float | str, before: float) -> float:
    """Turn a `max_drop`, which may be a percentage of the old value, into an amount."""
    if isinstance(max_drop, str):
        return rounded(float(max_drop.rstrip(" %")) / 100 * abs(before))
    return max_drop


def _max_drop(gate: Gate, change: Change) -> _Result:
    drop, largest = change.drop, change.largest_drop
    allowed = allowed_drop(gate.max_drop or 0.0, change.before or 0.0)
    moved = _moved(change, allowed)
    if isinstance(gate.max_drop, str) and drop and change.before:
        moved += f" ({abs(drop / change.before):.1%})"
    if not gate.confident:
        if drop <= allowed < drop + change.hidden_drop:
            most = _size(drop + change.hidden_drop, change, allowed)
            return _Result(
                False, f"{moved}, but may have worsened by {most} on what both have scored"
            )
        if drop <= allowed < (largest or 0) and change.rows_to_settle:
            return _Result(True, f"{moved}; {_at_worst(change)}", unsettled=True)
        return _Result(drop <= allowed, moved)
    if largest is None:
        return _Result(change.verdict == "same", f"{moved}, with {change.reason}")
    return _Result(largest <= allowed, f"{moved}; {_at_worst(change, allowed)}")


def _not_worse(change: Change, has_interval: bool) -> _Result:
    moved = _moved(change)
    if change.verdict == "same":
        return _Result(True, moved)
    if change.largest_drop is None:
        # One slice may be too small for an interval, but a whole gate must not pass untested.
        is_doubtful = change.drop > 0
        message = f"{moved}, with no interval to tell whether that is noise"
        return _Result(has_interval or not is_doubtful, message, is_doubtful and has_interval)
    if change.verdict == "changed":
        moved += ", a clear change, but not clearly for better or worse"
    elif change.drop:
        is_clear = change.verdict in ("worse", "better")
        moved += ", more than noise" if is_clear else ", within noise"
    if change.largest_drop > 0:
        moved += f"; {_at_worst(change)}"
    return _Result(change.verdict != "worse", moved, unsettled=bool(change.rows_to_settle))


def _moved(change: Change, limit: float | None = None) -> str:
    """Say which way a figure went, in words that suit both a score and an error."""
    if not change.drop:
        return "as far from its best value as before" if change.delta else "unchanged"
    way = "worsened" if change.drop > 0 else "improved"
    return f"{way} by {_size(abs(change.drop), change, limit)}"


def _at_worst(change: Change, limit: float | None = None) -> str:
    largest = change.largest_drop or 0.0
    if largest > 0:
        return f"it could be up to {_size(largest, change, limit)} worse"
    return "it is no worse, even allowing for noise"


def _size(size: float, change: Change, limit: float | None) -> str:
    return written_near(size, limit, score_places(change.before, change.after))


def written_near(value: float, limit: float | None = None, places: int | None = None) -> str:
    """Write a number as tables do, or with more digits if those hide its side of the limit."""
    texts = (visible(value, places), number(value), number(value, 6))
    return next((text for text in texts if not _misleads(text, value, limit)), texts[-1])


def _misleads(text: str, value: float, limit: float | None) -> bool:
    shown = float(text.replace(",", "").replace(MINUS, "-"))
    return limit is not None and (shown > limit, shown < limit) != (value > limit, value < limit)
