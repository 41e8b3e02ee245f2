"""Chooses which rows train and which are scored, given the kinds of model that a spec names."""

from typing import Any

import numpy as np

from reportgen.data.assembly import require_column
from reportgen.data.dataset import Dataset
from reportgen.data.folds import Folding
from reportgen.data.layout import Layout
from reportgen.data.splits import Holdout, gap_of, hold_out, rule_of
from reportgen.errors import Problem
from reportgen.evaluation.preparing.loading_models import LoadedModel
from reportgen.models.objects import build_object, seed_everything
from reportgen.spec.problems import Problems
from reportgen.spec.schema import Spec


def splitter_of(spec: Spec, problems: Problems) -> Any:
    """Build the splitter that `cv` names, if it names one."""
    if spec.cv is None or spec.cv.class_name is None:
        return None
    splitter = build_object(spec.cv.class_name, spec.cv.params, "splitter", problems)
    seed_everything(splitter, spec.seed)
    return splitter


def lay_out(
    spec: Spec, dataset: Dataset, models: list[LoadedModel], splitter: Any, problems: Problems
) -> Layout | None:
    """Split a dataset and fold its training rows; None if mistakes prevent that."""
    trains = any(model.spec.is_trained and not model.ignores_features for model in models)
    finished = [model.name for model in models if not model.spec.is_trained]
    holdout = None
    with problems.catching("split"):
        rule = rule_of(dataset, spec.split)
        folding = Folding(dataset, rule, spec.seed, gap_of(dataset, spec.split))
        holdout = _holdout(spec, folding, trains, finished)
    if holdout is None:
        return None
    folds = []
    if spec.cv is not None and trains and dataset.task.holds_out_rows:
        folding = Folding(
            dataset, rule, spec.seed, folding.gap, spec.cv.folds, splitter, spec.cv.column
        )
        with problems.catching("cv"):
            require_column(dataset.table.main.name, dataset.frame, spec.cv.column)
            _check_order(folding, holdout)
            folds = folding.split(holdout.train)
        if not folds:
            return None
    external = {name: part.rows for name, part in dataset.table.external.items()}
    return Layout(
        holdout.train,
        holdout.validation,
        holdout.test,
        external,
        folds,
        folding,
        holdout.description,
    )


def _holdout(spec: Spec, folding: Folding, trains: bool, finished: list[str]) -> Holdout:
    dataset, rows = folding.dataset, folding.dataset.table.main.rows
    if not dataset.task.holds_out_rows:
        if dataset.table.test or dataset.table.external:
            raise Problem(
                "Clustering scores the rows that it clusters: remove `test` and `external`."
            )
        return Holdout(rows, None, None, "All rows are clustered and scored.")
    split = spec.split
    only_says_by = split is not None and split.model_fields_set == {"by"}
    is_explicit = "split" in spec.model_fields_set and not only_says_by
    if (
        not trains
        and dataset.table.test is None
        and not (is_explicit and split and split.test_size)
    ):
        row = dataset.task.row_names[0]
        rows = rows.astype(np.int32)  # Stored predictions may be very many. This halves the bytes.
        return Holdout(
            rows[:0], None, rows, f"No model is trained here, so every {row} is a test {row}."
        )
    # `init` writes `stable`, so alone it is no word on how another model was trained.
    only_says_stable = split is not None and split.model_fields_set - {"by"} == {"stable"}
    if trains and finished and (only_says_stable or not is_explicit) and dataset.table.test is None:
        raise Problem(
            f"The model '{finished[0]}' was trained elsewhere, and may have seen the rows of a "
            "random holdout.",
            "To compare it with models trained here, give the dataset a `test` file, or write "
            "out the `split` that it was trained with, with its `test_size`.",
        )
    return hold_out(dataset, spec.split, folding.rule, spec.seed)


def _check_order(folding: Folding, holdout: Holdout) -> None:
    numbers = folding.dataset.table.main.numbers.to_numpy()[holdout.train]
    is_shuffled = bool((numbers[1:] < numbers[:-1]).any())
    if (
        type(folding.splitter).__name__ == "TimeSeriesSplit"
        and is_shuffled
        and folding.dataset.times is None
    ):
        hint = "Give the dataset a `time` column; or set split: false, and no `id` to sort by."
        raise Problem("TimeSeriesSplit needs rows in time order, and these are reordered.", hint)
