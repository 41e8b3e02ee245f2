"""Builds a model's estimator from its block: the steps, the default encoding and the labels."""

from collections import Counter
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any

from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import get_tags

from reportgen.data.dataset import Dataset
from reportgen.data.labels import Labels
from reportgen.errors import KeyPath, Problem, cause_of, did_you_mean
from reportgen.models.examples import View
from reportgen.models.formats.estimator_model import is_dummy
from reportgen.models.held_models import held_view, prepares_own_input
from reportgen.models.objects import build_object, check_value, components, seed_everything
from reportgen.models.pipelines import is_sampler, joined_steps
from reportgen.models.trainable.catboost_setup import allow_copies
from reportgen.models.trainable.declared_categories import DeclaredCategories
from reportgen.models.trainable.early_stopping import check_stopping
from reportgen.models.trainable.encoding import DefaultEncoder, without_gaps
from reportgen.models.trainable.fit_keywords import build_fit_params
from reportgen.models.trainable.native_categories import names_own_columns, native_categories
from reportgen.models.trainable.recipe import Recipe, last_step, weight_requests, weights_argument
from reportgen.spec.in_memory import object_named
from reportgen.spec.problems import Problems
from reportgen.spec.schema import ModelSpec
from reportgen.usercode import call_function

BY_CLASS = ("class_weight", "sampling_strategy")
"""The parameters that may map classes to numbers."""


@dataclass(frozen=True)
class BlockObjects:
    """Holds the objects that a model's block names, before they are set up for a dataset."""

    steps: list[Any]
    model: Any
    fit_params: dict[str, Any] = field(default_factory=dict)


def build_parts(spec: ModelSpec, problems: Problems) -> BlockObjects | None:
    """Build a block's steps and model, or add its mistakes to `problems` and return None."""
    steps = []
    for index, step in enumerate(spec.preprocess):
        inner = problems.under("preprocess", index)
        steps.append(
            step.class_name and build_object(step.class_name, step.params, "estimator", inner)
        )
        if is_sampler(steps[-1]):
            if step.columns is not None:
                inner.add("A sampler takes whole rows, so it has no `columns`.", at=("columns",))
        elif steps[-1] is not None and not hasattr(steps[-1], "transform"):
            inner.add(f"{step.class_name} does not transform new rows, so it cannot be a step.")
    model = None
    if spec.class_name:
        model = build_object(spec.class_name, spec.params, "estimator", problems)
    elif spec.estimator:
        with problems.catching("estimator"):
            model = object_named(spec.estimator)
    elif spec.factory:
        with problems.catching("factory"):
            model = _from_factory(spec.factory, spec.params)
    if model is None or any(step is None for step in steps):
        return None
    allow_copies()
    with problems.catching():
        try:
            # A frozen step is its own clone, and the user's must not be given a seed.
            steps, model = clone(steps), deepcopy(clone(model)) if spec.estimator else clone(model)
            last = last_step(model)[1]
        except Exception as error:
            raise Problem(f"The model cannot be copied for each fit: {cause_of(error)}") from None
        if not (hasattr(type(last), "predict") or hasattr(type(last), "fit_predict")):
            hint = "A transformer goes under `preprocess`."
            raise Problem(f"{type(last).__name__} does not predict.", hint)
        fit_params = build_fit_params(last, spec.fit_params, problems.under("fit_params"))
        return BlockObjects(steps, model, fit_params)
    return None


def _from_factory(factory: str, params: dict[str, Any]) -> Any:
    made = call_function(factory, **params)
    if isinstance(made, type) or not (hasattr(made, "fit") and hasattr(made, "get_params")):
        raise Problem(f"{factory} returned a {type(made).__name__}, not an unfitted estimator.")
    for part in components(made):
        for key, value in part.get_params(deep=False).items() if hasattr(part, "fit") else ():
            check_value(part, key, value)
    return made


def make_recipe(spec: ModelSpec, parts: BlockObjects, dataset: Dataset, seed: int) -> Recipe:
    """Join a block's objects into one seeded estimator that suits a dataset's columns."""
    steps, model = clone(parts.steps), clone(parts.model)
    for part in components([*steps, model]):
        for key in (*BY_CLASS, "constant") if dataset.has_classes else ():
            if (value := getattr(part, key, None)) is not None:
                setattr(part, key, with_labels(key, value, dataset.classes, ("params", key)))
        if "Group" in type(part).__name__ and hasattr(part, "get_n_splits"):
            raise Problem("An estimator's own `cv` gets no groups.", "Use `search`, which does.")
        if is_sampler(part) and not dataset.task.holds_out_rows:
            raise Problem("Clustering scores the rows that it fits, so it takes no sampler.")
    check_stopping(model)
    steps, view = _with_inputs(spec, steps, model, dataset)
    declared = {key: own for key, own in dataset.table.categories.items() if key in dataset.kinds}
    if declared and view == "raw" and not is_dummy(model):
        steps = [DeclaredCategories(declared), *steps]
    estimator = joined_steps(steps, model)
    seed_everything(estimator, seed)
    is_weighted, last = dataset.weights is not None and spec.fit_weights, last_step(model)[1]
    if is_weighted and not (weights_argument(last) or weight_requests(last)):
        raise Problem(
            f"{type(last).__name__} cannot be fitted with the weights of '{dataset.name}'.",
            "Add fit_weights: false to weight the metrics alone.",
        )
    return Recipe(estimator, view, is_weighted, seed, fit_params=parts.fit_params)


def with_labels(key: str, value: Any, labels: Labels, at: KeyPath = ()) -> Any:
    """Rewrite a parameter that names classes, with each class as the model will see it."""
    if key != "constant" and not (key in BY_CLASS and isinstance(value, dict)):
        return value
    named = list(value) if isinstance(value, dict) else [value]
    known, seen = labels.as_known_to(named, {}), []
    for label in named:
        if (index := known.find_named(label)) is None:
            raise Problem(f"Unknown label '{label}'.", did_you_mean(label, labels.indices), at)
        if labels.values[index].item() in seen:
            raise Problem(f"Two weights are for the class '{labels.names[index]}'.", at=at)
        seen.append(labels.values[index].item())
    return dict(zip(seen, value.values(), strict=True)) if isinstance(value, dict) else seen[0]


def _with_inputs(
    spec: ModelSpec, steps: list[Any], model: Any, dataset: Dataset
) -> tuple[list[Any], View]:
    """Return the steps with whatever must come before them, and the form of their input."""
    if "matrix" in dataset.kinds.values():
        if any(step.columns for step in spec.preprocess):
            raise Problem("A step cannot pick `columns` of this data.", "Pass a Pipeline.")
        return steps, "held"
    if spec.estimator and not steps:
        is_told = "encode" in spec.model_fields_set
        if spec.encode is False or (not is_told and prepares_own_input(model)):
            return steps, held_view(model) if dataset.is_held else "raw"
    is_implied = spec.class_name and spec.encode and names_own_columns(model)
    if spec.encode == "categories" or is_implied:
        for index, (step_spec, step) in enumerate(zip(spec.preprocess, steps, strict=True)):
            if step_spec.columns is not None or _reads_text(step):
                message = "A step that picks columns would undo `encode: categories`."
                raise Problem(message, "Remove one of the two.", ("preprocess", index))
        return [native_categories(model, dataset), *steps], "coded"
    by_columns: dict[str | tuple[str, ...], list[Any]] = {}
    general = []
    for index, (step_spec, step) in enumerate(zip(spec.preprocess, steps, strict=True)):
        at = ("preprocess", index)
        columns = step_spec.columns
        if _reads_text(step):
            columns = _text_column(columns, dataset, at)
        if columns is None:
            general.append(step)
            continue
        for column in [columns] if isinstance(columns, str) else columns:
            _check_feature(column, dataset, (*at, "columns"))
        if general:
            message = "A step with `columns` gets them raw, so it must come before the others."
            raise Problem(message, at=at)
        by_columns.setdefault(columns if isinstance(columns, str) else tuple(columns), []).append(
            step
        )
    first = [*general, model][0]
    while isinstance(first, Pipeline):
        first = first.steps[0][1]
    selects = [part for part in components([*general, model]) if hasattr(part, "transformers")]
    if by_columns:
        return [
            _column_transformer(by_columns, bool(spec.encode), [*general, model], dataset),
            *general,
        ], "raw"
    for column in _selected(first) if first in selects else ():
        _check_feature(column, dataset, ())
    if spec.factory or not spec.encode or selects or is_dummy(first):
        return general, "raw"
    if _is_complete_numeric(dataset):
        return general, "array"
    return [DefaultEncoder(dataset.kinds), *general], "coded"


def _column_transformer(
    by_columns: dict[str | tuple[str, ...], list[Any]],
    encode: bool,
    after: list[Any],
    dataset: Dataset,
) -> Any:
    from sklearn.compose import ColumnTransformer
    from sklearn.preprocessing import FunctionTransformer

    branches, used, counts = [], set(), Counter[str]()
    for columns, steps in by_columns.items():
        counts[name := type(steps[0]).__name__.lower()] += 1
        if _reads_text(steps[0]):
            steps = [FunctionTransformer(without_gaps), *steps]
        elif isinstance(columns, str) and type(steps[0]).__module__.startswith("sklearn.prepro"):
            # Scalers and encoders refuse one dimension; a function is the user's to define.
            columns = columns if isinstance(steps[0], FunctionTransformer) else (columns,)
        used |= {columns} if isinstance(columns, str) else set(columns)
        branch = make_pipeline(*steps) if len(steps) > 1 else steps[0]
        selection = columns if isinstance(columns, str) else list(columns)
        branches.append((f"{name}-{counts[name]}".removesuffix("-1"), branch, selection))
    if rest := {column: kind for column, kind in dataset.kinds.items() if column not in used}:
        branches.append(("rest", DefaultEncoder(rest) if encode else "passthrough", list(rest)))
    stays_sparse = all(map(_takes_sparse, after)) or type(after[0]).__name__ == "TruncatedSVD"
    return ColumnTransformer(branches, sparse_threshold=float(stays_sparse))


def _takes_sparse(estimator: Any) -> bool:
    return isinstance(estimator, BaseEstimator) and bool(get_tags(estimator).input_tags.sparse)


def _reads_text(step: Any) -> bool:
    return hasattr(step, "build_analyzer")


def _text_column(columns: str | list[str] | None, dataset: Dataset, at: KeyPath) -> str:
    if columns is None:
        texts = [name for name, kind in dataset.kinds.items() if kind in ("text", "category")]
        columns = texts
    if isinstance(columns, list) and len(columns) != 1:
        hint = "Name it: {class: TfidfVectorizer, columns: COLUMN}, with a step for each."
        raise Problem("A text step reads one column.", hint, at)
    return columns if isinstance(columns, str) else columns[0]


def _selected(transformer: Any) -> list[str]:
    names = []
    for entry in transformer.transformers:
        if isinstance(entry, tuple) and len(entry) == 3:
            names += entry[2] if isinstance(entry[2], list) else [entry[2]]
    return [name for name in names if isinstance(name, str)]


def _check_feature(column: str, dataset: Dataset, at: KeyPath) -> None:
    if column in dataset.left_out:
        message = f"'{column}' is not a feature of '{dataset.name}': {dataset.left_out[column]}."
        raise Problem(message, at=at)
    if column not in dataset.kinds:
        message = f"'{dataset.name}' has no feature '{column}'."
        raise Problem(message, did_you_mean(column, dataset.features), at)


def _is_complete_numeric(dataset: Dataset) -> bool:
    is_numeric = set(dataset.kinds.values()) == {"number"}
    frames = [dataset.frame, *(frame for _, frame in dataset.table.unlabelled.values())]
    return is_numeric and not any(
        frame.filter(dataset.features).isna().any(axis=None) for frame in frames
    )
