"""Turns a spec's gates into their stored form, and checks that each could ever match."""

from collections.abc import Collection, Iterator
from itertools import permutations

from reportgen.analyses.base import all_analyses
from reportgen.diffs.gate_scopes import scope_named
from reportgen.errors import Problem, did_you_mean
from reportgen.evaluation.preparing.data_gate_rules import check_data_gate, is_about_data
from reportgen.evaluation.preparing.metric_choice import name_of, reported_name
from reportgen.evaluation.study import Study
from reportgen.results.measures import ALL_ROWS, Scope, intersection_name
from reportgen.results.types import BASELINE, TEST_SET, Gate
from reportgen.spec.block import as_list
from reportgen.spec.problems import Problems
from reportgen.spec.schema import GateSpec, Spec
from reportgen.stats.metric import Metric
from reportgen.tasks.base import all_tasks

_MOST_REORDERED = 6
_LISTED_UNDER = {"slice": "slices", "gap": "sensitive", "ratio": "sensitive"}


def stored_gate(spec: GateSpec, studies: list[Study]) -> Gate:
    """Write a gate with the names that the report uses for its metric, class and slice."""
    fields = spec.model_dump(exclude={"slice"})
    sliced = {scope.slice for scope, _ in _measured(studies)}
    for key in ("gap", "ratio"):
        if fields[key] is not None:
            fields[key] = intersection_name(_as_sliced(as_list(fields[key]), sliced))
    column = value = None
    if isinstance(spec.slice, str):
        column = spec.slice
        if "=" in column and column not in sliced:
            column, value = (part.strip() for part in column.split("=", 1))
    elif spec.slice:
        columns = _as_sliced(list(spec.slice), sliced)
        column = intersection_name(columns)
        if isinstance(spec.slice, dict):
            value = intersection_name(spec.slice[name] for name in columns)
    if not any(spec.metric in study.metrics for study in studies):
        fields["metric"] = reported_name(spec.metric)
    for labels in (study.dataset.classes for study in studies if study.dataset.has_labels):
        if spec.class_name not in (None, "each", *labels.names):
            index = labels.find(spec.class_name)
            fields["class_name"] = fields["class_name"] if index is None else labels.names[index]
    return Gate(**fields, slice=column, slice_value=value)


def _as_sliced(columns: list[str], sliced: Collection[str | None]) -> list[str]:
    """Put an intersection's columns in the order that the dataset gives them."""
    orders = permutations(columns) if len(columns) <= _MOST_REORDERED else ()
    return next((list(order) for order in orders if intersection_name(order) in sliced), columns)


def validate_gates(spec: Spec, studies: list[Study], problems: Problems) -> None:
    """Report each gate that names something that will not be measured, or that cannot fail."""
    for index, block in enumerate(spec.gates):
        gate = stored_gate(block, studies)
        with problems.catching("gates", index):
            if is_about_data(block, spec, studies):
                check_data_gate(block, spec, studies, problems.under("gates", index))
                continue
            if spec.metrics is not None and scope_named(gate) == ALL_ROWS:
                # This much is known even where a dataset could not be read.
                added = [metric.name for kind in all_analyses() for metric in kind.added_metrics]
                added += [
                    name for task in all_tasks().values() for name in task.added_metrics(spec)
                ]
                _check_metric(gate, [*map(name_of, spec.metrics), *added])
            if len(studies) == len(spec.datasets) and not problems.under("gates", index).within():
                _check_measures(gate, _covered_studies(gate, spec, studies))


def _measured(studies: list[Study]) -> Iterator[tuple[Scope, Metric]]:
    for study in studies:
        derived = (found for analysis in study.analyses for found in analysis.derived_measures())
        for request in (*study.measure_requests, *derived):
            yield from ((request.scope, metric) for metric in request.metrics)


def _covered_studies(gate: Gate, spec: Spec, studies: list[Study]) -> list[Study]:
    studies = [study for study in studies if gate.dataset in (None, study.dataset.name)]
    for name in filter(None, [gate.model, gate.against]):
        studies = [study for study in studies if _may_have(study, name)]
        if not studies:
            raise Problem(f"The model '{name}' does not run on a dataset that this gate covers.")
    if gate.against and not gate.model and {gate.against} == set(spec.models):
        raise Problem(f"There is no other model to compare with '{gate.against}'.", at=("against",))
    return studies


def _may_have(study: Study, name: str) -> bool:
    if name in study.spec.models:
        return name in study.spec.models_on(study.dataset.name)
    # Any other name but the baseline's was reported already, or is that of a model that has gone.
    return name != BASELINE or any(model.name == name for model in study.models)


def _check_measures(gate: Gate, studies: list[Study]) -> None:
    measured = list(_measured(studies))
    scopes = list(dict.fromkeys(scope for scope, _ in measured))
    _check_choice("class", gate.class_name, [scope.class_name for scope in scopes])
    for key in ("slice", "gap", "ratio"):
        _check_choice(key, getattr(gate, key), [getattr(scope, key) for scope in scopes])
    values = [scope.slice_value for scope in scopes if scope.slice == gate.slice]
    if gate.slice_value is not None and gate.slice_value not in values:
        message = f"No slice of '{gate.slice}' is named '{gate.slice_value}'."
        raise Problem(message, did_you_mean(gate.slice_value, values), ("slice",))
    kind = scope_named(gate).kind
    if gate.set not in (None, TEST_SET):
        sets = [TEST_SET, *(name for study in studies for name in study.layout.external)]
        if gate.set not in sets:
            raise Problem(
                f"The report has no set '{gate.set}'.", did_you_mean(gate.set, sets), ("set",)
            )
        if kind in ("class", "slice"):
            raise Problem(f"An external set is not scored by {kind}.", at=("set",))
        if kind == "all":
            measured = [(ALL_ROWS, own) for study in studies for own in study.metrics.values()]
    if gate.slice is not None and any(scope.slice == gate.slice for scope in scopes):
        measured = [(scope, metric) for scope, metric in measured if scope.slice == gate.slice]
    # Some scopes of a kind may lack intervals; a gate can be tested if any has them.
    measured.sort(key=lambda pair: not pair[1].no_interval)
    metrics = {metric.name: metric for scope, metric in measured if scope.kind == kind}
    if gate.class_name is not None and gate.metric not in metrics:
        hint = f"A class has {', '.join(metrics)}."
        raise Problem(f"There is no '{gate.metric}' for one class.", hint, ("metric",))
    if gate.metric in metrics:
        _check_test(gate, metrics[gate.metric])
    elif not any(study.problems.under("metrics").within() for study in studies):
        _check_metric(gate, list(metrics))


def _check_metric(gate: Gate, known: list[str]) -> None:
    if gate.metric not in known:
        hint = f"{did_you_mean(gate.metric, known)} Or add it to `metrics`."
        raise Problem(f"The report has no metric '{gate.metric}'.", hint, ("metric",))


def _check_test(gate: Gate, metric: Metric) -> None:
    if gate.ratio is not None and (metric.ideal is not None or (gate.min or 0) > 1):
        why = "is never above 1" if metric.ideal is None else "needs values that start from 0"
        hint = "It is the lowest value over the highest; `gap` tests their difference."
        raise Problem(f"A ratio of '{gate.metric}' {why}, so this gate never passes.", hint)
    if gate.compares and not (metric.info.is_judged or gate.gap or gate.ratio):
        message = f"'{gate.metric}' is neither better nor worse when it rises, so it cannot worsen."
        raise Problem(message, "Use min and max.")
    if metric.no_interval and (gate.not_worse or gate.confident):
        raise Problem(
            f"'{gate.metric}' has no interval for this gate to test.", "Use max or max_drop."
        )
    if isinstance(gate.max_drop, float) and gate.max_drop > (metric.span or gate.max_drop):
        message = f"'{gate.metric}' cannot drop by {gate.max_drop:g}, so this gate never fails."
        raise Problem(message, f"Did you mean '{gate.max_drop:g}%'?", ("max_drop",))


def _check_choice(key: str, chosen: str | None, names: list[str | None]) -> None:
    known = [name for name in names if name is not None]
    if chosen is not None and not (known and chosen in ("each", *known)):
        listed = (
            f"List it under the dataset's `{_LISTED_UNDER[key]}`." if key in _LISTED_UNDER else ""
        )
        noun = "sensitive column" if key in ("gap", "ratio") else key
        hint = f"{did_you_mean(chosen, known)} {listed}".strip()
        raise Problem(f"The report has no {noun} '{chosen}'.", hint, (key,))
