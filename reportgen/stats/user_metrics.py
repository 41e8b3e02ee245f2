"""Makes metrics of the user's own functions."""

import ast
from collections.abc import Callable
from inspect import Signature
from math import inf, isfinite
from typing import Any

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.errors import Problem, ReportgenError, did_you_mean
from reportgen.files import digest
from reportgen.models.identity import identify
from reportgen.models.predictions import Array
from reportgen.results.privacy import public_value
from reportgen.spec.in_memory import is_in_memory
from reportgen.spec.schema import MetricSpec
from reportgen.stats.functions import (
    as_numbers,
    calling,
    calling_for_each_row,
    check_call,
    signature_of,
    trials_within,
)
from reportgen.stats.metric import Metric, Scoring
from reportgen.usercode import UserCode, import_function


def own_metric(spec: MetricSpec, dataset: Dataset, code: UserCode, files: str | None) -> Metric:
    """Make a metric of the function that a spec names. `files` is the hash of what it reads."""
    reference = str(spec.function)
    function = import_function(reference)
    for column in spec.columns:
        if column not in dataset.for_models.frame.columns:
            hint = did_you_mean(column, dataset.for_models.frame.columns)
            raise Problem(f"'{dataset.name}' has no column '{column}'.", hint, ("columns",))
    if spec.needs == "score" and not (dataset.has_labels or dataset.members):
        raise Problem(f"There are no scores in {dataset.task.name}.", at=("needs",))
    if dataset.truth is None:
        raise Problem(f"'{dataset.name}' has no target to pass to {reference}.")
    values = dataset.labels.values if dataset.labels and dataset.y.ndim == 1 else None
    if spec.needs == "score" and dataset.positive == 0:
        values = np.array([1, 0])  # Whatever takes scores takes the greater label for the positive.
    arguments = dict(spec.params)
    takes_label = "pos_label" in (signature_of(function) or Signature()).parameters
    if values is not None and dataset.positive is not None and takes_label:
        arguments.setdefault("pos_label", values[dataset.positive].item())
    check_call(function, {**arguments, **dict.fromkeys(spec.columns)}, dataset, reference)

    def inputs(scoring: Scoring) -> tuple[Array, Array]:
        truth = as_numbers(scoring.sample.truth) if values is None else values[scoring.sample.truth]
        if spec.needs == "score":
            scale = scoring.predictions.scale
            return truth, scoring.probability if scale == "probability" else scoring.scores
        if dataset.has_classes:
            return truth, dataset.classes.values[scoring.predicted_classes]
        return truth, as_numbers(scoring.predicted)

    compute = calling(function, arguments, inputs, spec.columns, reference)
    if dataset.members:
        compute = calling_for_each_row(function, arguments, spec.columns, reference)
    details = (spec.needs, spec.columns, public_value(spec.params), spec.greater_is_better, files)
    logic = _logic_of(function, code) + (identify(function)[0] if is_in_memory(reference) else "")
    definition = f"own {digest(logic, repr(details))[:16]}"
    label = reference.partition(":")[2]
    bounds = _bounds_of(spec)
    return Metric(
        label,
        label,
        _kept_within(compute, bounds, reference),
        bool(spec.greater_is_better),
        spec.needs,
        bounds,
        trials=trials_within(bounds, dataset),
        definition=definition,
    )


def _bounds_of(spec: MetricSpec) -> tuple[float, float]:
    if len(spec.bounds) == 2:
        least, greatest = spec.bounds
        bounds = (-inf if least is None else least, inf if greatest is None else greatest)
        if bounds[0] < bounds[1]:
            return bounds
    hint = "Write [0, 1], or [0, null] if there is no greatest."
    raise Problem("`bounds` are the least value and the greatest.", hint, ("bounds",))


def _kept_within(
    compute: Callable[[Scoring], Array], bounds: tuple[float, float], name: str
) -> Callable[[Scoring], Array]:
    def checked(scoring: Scoring) -> Array:
        values = compute(scoring)
        if isfinite(values[0]) and not np.isclose(values[0], np.clip(values[0], *bounds)):
            raise ReportgenError(
                f"The metric {name} gave {values[0]:g}, outside its `bounds` of "
                f"{bounds[0]:g} to {bounds[1]:g}. Widen them, or remove them."
            )
        return values

    return checked


def _logic_of(function: Callable[..., Any], code: UserCode) -> str:
    """Hash the statements that a function rests on, so that editing others leaves it comparable."""
    home, name = getattr(function, "__module__", ""), getattr(function, "__name__", "")
    module = code.modules([home]).get(home)
    if module is None:
        return f"{home}.{name}"
    statements = [(node, _bound_by(node)) for node in ast.parse(module.source).body]
    wanted, used = {name}, list[ast.stmt]()
    while fresh := [node for node, bound in statements if bound & wanted and node not in used]:
        used += fresh
        wanted |= {node.id for node in _nodes_in(fresh) if isinstance(node, ast.Name)}
    nodes = _nodes_in(used)
    imported = [node.name for node in nodes if isinstance(node, ast.alias)]
    imported += [node.module or home for node in nodes if isinstance(node, ast.ImportFrom)]
    is_traceable = used and not any(getattr(node, "level", 0) for node in nodes)
    return digest(
        *sorted(map(ast.unparse, used)), code.digest(imported if is_traceable else [home])
    )


def _bound_by(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        return {statement.name}
    nodes = list(ast.walk(statement))
    aliases = {
        (node.asname or node.name).partition(".")[0]
        for node in nodes
        if isinstance(node, ast.alias)
    }
    changes_in_place = not isinstance(statement, ast.Assign) or not isinstance(
        statement.targets[0], ast.Name
    )
    names = (node for node in nodes if isinstance(node, ast.Name))
    return aliases | {
        node.id for node in names if changes_in_place or isinstance(node.ctx, ast.Store)
    }


def _nodes_in(statements: list[ast.stmt]) -> list[ast.AST]:
    return [node for statement in statements for node in ast.walk(statement)]
