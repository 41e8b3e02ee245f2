"""Calls someone else's function, a scorer's or the user's, as a metric."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Any

import numpy as np

from reportgen.data.dataset import Dataset
from reportgen.errors import Problem, ReportgenError, cause_of, did_you_mean
from reportgen.models.predictions import Array
from reportgen.stats.metric import Scoring, smaller_class
from reportgen.stats.repeating import by_repeating
from reportgen.stats.summing import agrees, by_cells, by_formula
from reportgen.usercode import raised_at


def calling(
    function: Callable[..., Any],
    arguments: dict[str, Any],
    inputs: Callable[[Scoring], tuple[Array, Array]],
    columns: list[str],
    name: str,
) -> Callable[[Scoring], Array]:
    """Wrap a function so that it is called on the rows and, if it is no sum, on each resample."""

    def compute(scoring: Scoring) -> Array:
        sample = scoring.sample
        truth, answers = (sample.dataset.task.for_functions(sample, own) for own in inputs(scoring))
        by_row = {
            column: sample.dataset.frame[column].take(sample.rows).to_numpy() for column in columns
        }
        if sample.weights is not None:
            by_row["sample_weight"] = sample.weights

        def on(y_true: Array, y_pred: Array, *others: Array) -> float:
            keywords = arguments | dict(zip(by_row, others, strict=True))
            return _number_from(function, name, y_true, y_pred, keywords)

        names = (sample.dataset.spec.id, sample.dataset.spec.groups)
        identifiers = [position for position, column in enumerate(by_row, 2) if column in names]
        given = [truth, answers, *by_row.values()]

        def summed(value: float) -> Array | None:
            found = None if columns else by_formula(function, arguments, scoring)
            if found is not None and agrees(found[0], value):
                return found
            return by_cells(sample, on, given, value)

        return by_repeating(sample, on, given, identifiers, name, summed)

    return compute


def calling_for_each_row(
    function: Callable[..., Any], arguments: dict[str, Any], columns: list[str], name: str
) -> Callable[[Scoring], Array]:
    """Wrap a function so that it is called once on each row's members, and averaged."""

    def compute(scoring: Scoring) -> Array:
        sample, dataset = scoring.sample, scoring.sample.dataset
        assert dataset.members is not None
        members, ends = dataset.model_rows(sample.rows), dataset.members.sizes[sample.rows].cumsum()
        given = [dataset.for_models.y[members], dataset.task.member_answers(scoring)]
        given += [dataset.for_models.frame[column].take(members).to_numpy() for column in columns]
        values = []
        for truth, answers, *cells in zip(
            *(np.split(each, ends[:-1]) for each in given), strict=True
        ):
            keywords = arguments | dict(zip(columns, cells, strict=True))
            try:
                values.append(_number_from(function, name, truth, answers, keywords))
            except (ValueError, ArithmeticError) as error:
                raise _failure(name, error) from None
        return sample.mean(np.array(values))

    return compute


def _number_from(
    function: Callable[..., Any], name: str, y_true: Array, y_pred: Array, keywords: dict[str, Any]
) -> float:
    try:
        value = function(y_true, y_pred, **keywords)
    except (ValueError, ArithmeticError):
        raise
    except Exception as error:
        raise _failure(name, error) from None
    if np.size(value) != 1 or np.asarray(value).dtype.kind not in "iufb":
        raise ReportgenError(f"The metric {name} gave a {type(value).__name__}, not a number.")
    return float(np.asarray(value).item())


def _failure(name: str, error: Exception) -> ReportgenError:
    return ReportgenError(f"The metric {name} failed. {cause_of(error)}{raised_at(error)}")


def as_numbers(values: Array) -> Array:
    """Write a column of booleans for each label as 0 and 1, which a function can subtract."""
    return values.astype(np.int8) if values.dtype == bool else values


def signature_of(function: Callable[..., Any]) -> Signature | None:
    """Return a function's signature, if it declares one."""
    try:
        return signature(function)
    except ValueError:  # Compiled functions may not declare one.
        return None


def check_call(
    function: Callable[..., Any], arguments: dict[str, Any], dataset: Dataset, name: str
) -> None:
    """Raise a Problem if a function cannot be called with these keywords and any weights."""
    if (form := signature_of(function)) is None:
        return
    takes_any = any(
        parameter.kind is Parameter.VAR_KEYWORD for parameter in form.parameters.values()
    )
    for key in () if takes_any else arguments.keys() - form.parameters.keys():
        raise Problem(f"{name} has no parameter '{key}'.", did_you_mean(key, form.parameters))
    if dataset.weights is not None and not dataset.members:  # Whole rows are weighted after it.
        if not (takes_any or "sample_weight" in form.parameters):
            message = f"'{dataset.name}' has weights, and {name} takes no `sample_weight`."
            raise Problem(message, "Every metric must use them.")
        arguments = arguments | {"sample_weight": None}
    try:
        form.bind(None, None, **arguments)
    except TypeError as error:
        raise Problem(f"{name} cannot be called as f(y_true, y_pred): {error}.") from None


def trials_within(
    bounds: tuple[float, float], dataset: Dataset
) -> Callable[[Scoring], Array] | None:
    """Say what a perfect score rests on, as it shows no spread: of two classes, the smaller."""
    is_bounded = np.isfinite(bounds).all()
    return smaller_class if is_bounded and dataset.positive is not None else None
