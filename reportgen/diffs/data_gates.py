"""Checks the gates on values of a dataset alone, such as how far a column has shifted."""

from collections.abc import Iterable, Iterator, Sequence

from reportgen.diffs.gates import allowed_drop, drop_test, limit_tests, written_near
from reportgen.results.data_measures import THE_DATA, DataMeasure
from reportgen.results.parts import Part
from reportgen.results.store import Report, rounded
from reportgen.results.types import Gate, GateOutcome


def check_data_gates(
    report: Report, old: Report | None = None, diff_parts: Sequence[Part] = ()
) -> Iterator[GateOutcome]:
    """Test each such gate on each set that it covers. Without `old`, `max_drop` is left out."""
    for dataset, data in report.results.datasets.items():
        rules = [
            gate
            for gate in report.results.gate_rules
            if gate.dataset in (None, dataset) and gate.metric not in data.metrics
        ]
        if not rules:
            continue
        measures = [*_stored(report, dataset), *_of_parts(diff_parts, dataset)]
        earlier = {measure.key: measure for measure in _stored(old, dataset)} if old else None
        for gate in rules:
            for measure in _covered(gate, measures):
                tests = list(_limits(gate, measure))
                if earlier is not None and gate.max_drop is not None:
                    tests.append(_growth(gate.max_drop, earlier.get(measure.key), measure))
                for test, passed, message in tests:
                    yield GateOutcome(
                        metric=gate.metric,
                        model=THE_DATA,
                        dataset=dataset,
                        set=measure.set,
                        column=measure.column,
                        label=gate.metric.replace("_", " ").capitalize(),
                        test=test,
                        passed=passed,
                        message=message,
                    )


def _stored(report: Report, dataset: str) -> list[DataMeasure]:
    if dataset not in report.arrays:
        return []
    parts = [*report.results.datasets[dataset].parts, *report.arrays[dataset].parts]
    return _of_parts(parts, dataset)


def _of_parts(parts: Iterable[Part], dataset: str) -> list[DataMeasure]:
    return [measure for part in parts for measure in part.data_measures(dataset)]


def _covered(gate: Gate, measures: list[DataMeasure]) -> list[DataMeasure]:
    """Pick the measures to test. A gate that finds none of those it names gets one that fails."""
    of_metric = [measure for measure in measures if measure.metric == gate.metric]
    of_set = [measure for measure in of_metric if gate.set in (None, measure.set)]
    found = [measure for measure in of_set if measure.column == gate.column]
    if gate.column == "each" and not found:  # The set's own value is its worst column's.
        found = [measure for measure in of_set if measure.column is None]
    if found or not of_metric:
        return found
    reason = next((measure.remark for measure in of_metric if measure.set is None), None)
    return [DataMeasure(gate.metric, gate.set, gate.column, None, reason or "it was not measured")]


def _limits(gate: Gate, measure: DataMeasure) -> Iterator[tuple[str, bool, str]]:
    for test, limit, sign in limit_tests(gate):
        if measure.value is None:
            yield test, False, f"undefined: {measure.remark}"
        else:
            found = ", ".join(filter(None, [written_near(measure.value, limit), measure.remark]))
            yield test, (measure.value - limit) * sign >= 0, found


def _growth(
    max_drop: float | str, old: DataMeasure | None, new: DataMeasure
) -> tuple[str, bool, str]:
    test = drop_test(max_drop)
    if new.value is None:
        return test, False, f"undefined: {new.remark}"
    # What the old side did not measure must not pass unchecked, so all of it counts as growth.
    before = (old and old.value) or 0.0
    growth, allowed = rounded(new.value - before), allowed_drop(max_drop, before)
    moved = f"{'worsened' if growth > 0 else 'improved'} by {written_near(abs(growth), allowed)}"
    if old is None:
        moved = f"{written_near(new.value, allowed)}, and the old side has no such figure"
    return test, growth <= allowed, moved if growth else "unchanged"
