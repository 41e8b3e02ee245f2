"""Implements `evaluate`, which makes a report of models and data that are in memory."""

from collections.abc import Mapping
from typing import Any, get_args

from reportgen.api.built_report import AnyPath, BuiltReport
from reportgen.engine.run_options import Progress, RunOptions, no_progress
from reportgen.errors import ReportgenError, did_you_mean
from reportgen.evaluation.report_cache import evaluate_spec
from reportgen.render.context import RenderContext

_SET_BY_ARGUMENTS = {"datasets", "models", "data", "builtin", "generate", "path", "loader"}
_NAME_A_MODEL = {"estimator", "fitted", "predictions", "class", "factory", "file", "function"}


def evaluate(
    models: Any,
    X: Any = None,
    y: Any = None,
    *,
    name: str = "report",
    jobs: int | None = None,
    cache_dir: AnyPath | None = None,
    scheduler: str | None = None,
    progress: Progress = no_progress,
    **keys: Any,
) -> BuiltReport:
    """Evaluate models on data in memory. Nothing is written, and nothing given is changed.

    Parameters
    ----------
    models : a model, or a mapping of names to models
        A fitted estimator is scored on all the rows. An unfitted one is split, trained and
        cross-validated. `{"probability": array}`, with any key of `predictions`, is stored output.
        `{"data": table, "score": COLUMN}` is output that is joined by ids, as a file would be.
        To add keys to a model, write `{"estimator": model, "threshold": 0.3}`. A lone model is
        named `model`.
    X : pandas, Polars or Arrow table, array, sparse matrix, list or None
        The features. A fitted model gets them as they are. Stored output needs none.
    y : array, series or the name of a column of X
        The target. It is matched with X by position, so pandas indexes must agree.
    name : str
        The report's name.
    jobs, cache_dir, scheduler, progress
        As for `build`, but the cache is off unless a folder is given.
    **keys
        Keys of a spec, of its dataset or of every model, such as `metrics`, `slices` or
        `threshold`. A key that names a column also takes the column itself, and `test` takes
        `(X, y)`.

    Returns
    -------
    BuiltReport
        The results, to display, to `save`, to draw with `figure` or to `diff`.

    Raises
    ------
    ReportgenError
        If the data, a model or a key has a fault. The message says what to do.

    Examples
    --------
    >>> from sklearn.datasets import make_classification
    >>> from sklearn.linear_model import LogisticRegression
    >>> X, y = make_classification(400, random_state=0)
    >>> model = LogisticRegression().fit(X[:200], y[:200])
    >>> report = reportgen.evaluate(model, X[200:], y[200:], metrics=["roc_auc", "recall"])
    >>> report.figure("roc").savefig("roc.pdf")
    >>> saved = report.save("site", name="churn", tag="v1")
    """
    from reportgen.api.mappings import mapping_spec, model_block

    spec, dataset, shared = _sorted_keys(keys)
    if y is not None and "target" in dataset:
        raise ReportgenError("Give y or `target`, not both.")
    named = models if _are_named(models) else {"model": models}
    blocks = {own: shared | model_block(model) for own, model in named.items()}
    if X is None and y is None and not _brings_its_rows(blocks, dataset):
        raise ReportgenError("There are no rows to evaluate on: give X and y.")
    if X is None and (run := [own for own, block in blocks.items() if "predictions" not in block]):
        raise ReportgenError(f"The model '{run[0]}' needs X. Only stored predictions do not.")
    spec = {
        "datasets": {"data": {"data": X} | ({} if y is None else {"target": y}) | dataset},
        "models": blocks,
    } | spec
    options = RunOptions.of(cache_dir, jobs, scheduler, progress)
    source = mapping_spec(spec, name)
    evaluation = evaluate_spec(source, (), options)
    templates = None if evaluation.templates is None else source.parent / evaluation.templates
    context = RenderContext(options.cache, options.jobs, templates)
    return BuiltReport(evaluation.report, None, context, evaluation)


def _brings_its_rows(blocks: dict[str, Any], dataset: dict[str, Any]) -> bool:
    """Tell whether the models are stored output of a task that needs nothing beside it."""
    from reportgen.tasks.base import all_tasks

    outputs = [block.get("predictions") for block in blocks.values()]
    keys = {key for output in outputs if isinstance(output, Mapping) for key in output}
    return any(
        name == dataset.get("task") or keys & {*task.prediction_keys} - {"predicted"}
        for name, task in all_tasks().items()
        if not task.needs_target
    )


def _are_named(models: Any) -> bool:
    """Tell a mapping of names to models from the keys of one model."""
    from reportgen.api.mappings import OUTPUT_KEYS, TAKE_A_MAPPING

    if not isinstance(models, Mapping):
        return False
    holders = [key for key, value in models.items() if hasattr(value, "predict")]
    if holders and holders not in (["estimator"], ["fitted"]):
        return True
    are_blocks = all(isinstance(own, Mapping) and not _are_named(own) for own in models.values())
    if are_blocks and not models.keys() & TAKE_A_MAPPING:  # Such as one model named "run".
        return True
    has_source = bool(models.keys() & (OUTPUT_KEYS | _NAME_A_MODEL))
    return not (has_source and models.keys() <= OUTPUT_KEYS | _keys_of("models"))


def _sorted_keys(keys: dict[str, Any]) -> list[dict[str, Any]]:
    """Sort keys into those of the spec, those of its dataset and those of every model."""
    known = [
        _keys_of(None) - _SET_BY_ARGUMENTS,
        _keys_of("datasets") - _SET_BY_ARGUMENTS,
        _keys_of("models") - _SET_BY_ARGUMENTS - _NAME_A_MODEL,
    ]
    blocks: list[dict[str, Any]] = [{}, {}, {}]
    for key, value in keys.items():
        place = next((place for place, names in enumerate(known) if key in names), None)
        if place is None:
            hint = did_you_mean(key, sorted(set().union(*known)))
            raise ReportgenError(f"evaluate has no key '{key}'. {hint}")
        blocks[place][key] = value
    return blocks


def _keys_of(block: str | None) -> set[str]:
    from reportgen.spec.composing import spec_class

    kind: Any = spec_class()
    if block is not None:
        kind = get_args(kind.model_fields[block].annotation)[-1]
        kind = getattr(kind, "__origin__", kind)  # Without the shorthand that annotates it.
    return {field.alias or name for name, field in kind.model_fields.items()}
