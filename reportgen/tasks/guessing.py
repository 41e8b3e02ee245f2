"""Settles which task reads a spec's datasets: from what the spec says, or else from the target."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from reportgen.errors import KeyPath, Problem
from reportgen.spec.composing import column_keys
from reportgen.spec.problems import Problems
from reportgen.spec.rules import given
from reportgen.spec.schema import Spec
from reportgen.tasks.base import Task, all_tasks

_TELLING_VALUES = 1_000
MOST_UNASKED_CLASSES = 50


class UnclearTask(Problem):
    """Says that neither the models nor the target tell classification from regression."""


class _Claim(NamedTuple):
    """Holds the tasks that one part of a spec allows, and where that part stands."""

    tasks: list[Task]
    who: str
    at: KeyPath


def tasks_for_estimator(estimator_type: str | None) -> list[Task]:
    """List the tasks that an estimator of this type can do."""
    return [task for task in all_tasks().values() if estimator_type in task.estimator_types]


def task_of_metric(written: str) -> Task | None:
    """Find the first task that has a built-in metric of this name."""
    name = built_in_name(written)
    tasks = all_tasks().values()
    return next((task for task in tasks if name in task.metric_names or task.family_of(name)), None)


def task_needed_by(metric: str) -> Task | None:
    """Find the task that a metric's name calls for.

    A scorer such as `jaccard` is built in for sets of labels, but serves single classes too.
    """
    task = task_of_metric(metric)
    if task is not None and task.target_holds == "sets" and not metric.endswith("_samples"):
        from reportgen.stats.scorers import scorer_names

        return None if metric in scorer_names() else task
    return task


def built_in_name(written: str) -> str:
    """Translate scikit-learn's name for a built-in metric, with or without its `neg_`."""
    aliases = scorer_aliases()
    return aliases.get(written) or aliases.get(f"neg_{written}", written)


def scorer_aliases() -> dict[str, str]:
    """Return our name for each scikit-learn scorer that some task has built in."""
    return {
        theirs: ours
        for task in all_tasks().values()
        for theirs, ours in task.scorer_aliases.items()
    }


def task_of_spec(
    spec: Spec, estimator_types: Mapping[str, str | None], problems: Problems
) -> Task | None:
    """Settle the task from the models' types and the spec's keys; None if only the data can."""
    claims = list(_dataset_claims(spec))
    if all(claim.tasks[0].runs_models for claim in claims):  # Else no estimator has a say.
        claims = [*_model_claims(spec, estimator_types), *claims]
    if claims:
        return _agreed(claims, problems)
    if spec.costs or any(block.positive or block.classes for block in spec.datasets.values()):
        return all_tasks()["binary"]
    names = (
        metric.metric or metric.name or "" for metric in spec.metrics or [] if not metric.function
    )
    return next(filter(None, map(task_needed_by, names)), None)


def _model_claims(spec: Spec, estimator_types: Mapping[str, str | None]) -> Iterator[_Claim]:
    for name, estimator_type in estimator_types.items():
        tasks = tasks_for_estimator(estimator_type)
        if tasks := [task for task in tasks if task.is_guessed or _is_named(task, spec)]:
            yield _Claim(tasks, f"the model '{name}'", spec.key_of_model(name))
        model = spec.block_of_model(name)
        stored_keys = given(model.predictions, column_keys()) if model and model.predictions else []
        for key in (key for key in stored_keys if key != "predicted"):  # Most tasks take that one.
            tasks = [task for task in all_tasks().values() if key in task.prediction_keys]
            at = (*spec.key_of_model(name), "predictions", key)
            yield _Claim(tasks, f"`{key}` of the model '{name}'", at)


def _dataset_claims(spec: Spec) -> Iterator[_Claim]:
    for name, block in spec.datasets.items():
        for task in all_tasks().values():
            for key in given(block, task.dataset_keys)[:1]:
                yield _Claim([task], f"`{key}` of '{name}'", ("datasets", name, key))
        if block.target_columns[1:]:
            tasks = [task for task in all_tasks().values() if task.target_holds == "sets"]
            yield _Claim(
                tasks, f"a target of several columns in '{name}'", ("datasets", name, "target")
            )
        if block.task:
            family = all_tasks()[block.task].family
            tasks = [task for task in all_tasks().values() if task.family == family]
            yield _Claim(tasks, f"the task of '{name}'", ("datasets", name, "task"))


def _is_named(task: Task, spec: Spec) -> bool:
    blocks = spec.datasets.values()
    return any(block.task == task.name or given(block, task.dataset_keys) for block in blocks)


def _agreed(claims: list[_Claim], problems: Problems) -> Task:
    """Return the first task that all claims allow, and report those that allow none."""
    allowed, narrowest = claims[0].tasks, claims[0]
    for claim in claims[1:]:
        shared = [task for task in allowed if task in claim.tasks]
        if not shared:
            message = (
                f"{claim.who} is for {claim.tasks[0].family}, "
                f"but {narrowest.who} is for {allowed[0].family}."
            )
            *others, last = dict.fromkeys(f"all {task.family}" for task in all_tasks().values())
            hint = f"A spec is {', '.join(others)} or {last}."
            problems.add(message[0].upper() + message[1:], hint, claim.at)
        elif shared != allowed:
            allowed, narrowest = shared, claim
    return allowed[0]


def task_of_target(target: pd.Series) -> Task:
    """Tell classes from a quantity by the target's values, or raise UnclearTask."""
    classification, regression = all_tasks()["binary"], all_tasks()["regression"]
    distinct = target.head(10 * _TELLING_VALUES).dropna().unique()
    if len(distinct) < _TELLING_VALUES:  # Listing all of a quantity's would be slow, and needless.
        distinct = target.dropna().unique()
    numbers = pd.to_numeric(pd.Series(distinct[:_TELLING_VALUES]), errors="coerce").astype(float)
    if len(distinct) <= 2 or numbers.isna().mean() > 0.5:
        return classification
    is_varied = len(distinct) > min(MOST_UNASKED_CLASSES, len(target) / 2)
    if is_varied or (numbers.dropna() % 1 != 0).any():
        return regression
    if target.dtype.kind not in "iuf":
        return classification
    raise UnclearTask(
        f"The target '{target.name}' has {len(distinct)} whole numbers: classes, or a quantity?",
        "Add task: multiclass or task: regression.",
        ("target",),
    )


def has_fractions(target: pd.Series) -> bool:
    """Tell whether a target holds numbers that are not whole."""
    return bool(target.dtype.kind == "f" and np.any(target % 1 != 0))


def readings_of_whole_numbers(is_quantity: bool) -> tuple[str, str]:
    """Name the likelier task for a target of several whole numbers, and then the other."""
    return ("regression", "multiclass") if is_quantity else ("multiclass", "regression")
