"""Lets any fitted model predict a dataset's rows, and matches a file's model to its columns."""

import re
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar
from uuid import UUID, uuid4

import numpy as np
import pandas as pd

from reportgen.data.dataset import Dataset, Rows
from reportgen.data.frames import TEXT, handed_over, unshared
from reportgen.data.labels import Labels
from reportgen.errors import Problem, listed
from reportgen.models.examples import View, as_view
from reportgen.models.formats.base import Adapter, Answers, LabelAnswers
from reportgen.models.formats.estimator_model import profile_of
from reportgen.models.from_files.file_inputs import FileInputs
from reportgen.models.from_files.model_files import reporting_format_errors
from reportgen.models.functions import FunctionModel, as_given
from reportgen.models.predictions import Predictions

if TYPE_CHECKING:
    from reportgen.tasks.base import Task


@dataclass(frozen=True)
class Fitted:
    """Holds a fitted model, from a file or from the engine, with its form of input."""

    task: "Task"
    model: Any
    view: View
    labels: Labels | None = None
    classes: Any = None
    """The model's own, in the order of its columns of scores."""
    columns: dict[str, str] | None = None
    """The dataset's name for each column that a file's model takes, to the model's own."""
    takes_repeated_rows: ClassVar[bool] = True

    def columns_of(self, dataset: Dataset, rows: Rows) -> pd.DataFrame:
        """Return the columns that the model takes, for some of a dataset's rows."""
        taken = dataset.frame.take(rows)[list(self.columns or dataset.features)]
        # An array that shares a table's memory cannot be written to.
        return taken if self.view == "array" else unshared(taken, dataset.frame)

    def columns_at(self, points: pd.DataFrame, dataset: Dataset, rows: Rows) -> pd.DataFrame:
        """Return the columns that the model takes, for made-up numbers among a dataset's rows."""
        return points

    def for_table_of(self, dataset: Dataset) -> "Fitted":
        """Prepare it for a dataset with the same columns as its own, and other rows."""
        return self

    def predict_rows(self, dataset: Dataset, rows: Rows) -> Predictions:
        """Predict some of a dataset's rows."""
        return self.predict(self.columns_of(dataset, rows))

    def predict(self, columns: pd.DataFrame) -> Predictions:
        """Predict from what `columns_of` or `columns_at` returned."""
        return self.predict_view(as_view(columns, self.view))

    def predict_changed(self, inputs: Any, dataset: Dataset, rows: Rows) -> Predictions:
        """Predict copies of some of a dataset's rows, in which cells were changed."""
        return self.predict_view(inputs)

    def predict_view(self, inputs: Any) -> Predictions:
        """Predict rows that are already in the form that `view` names."""
        return self.task.predict(self, inputs)


@dataclass(frozen=True)
class FittedElsewhere(Fitted):
    """Holds a file's model, which learnt its columns from pandas and not from the table reader."""

    _identity: UUID = field(default_factory=uuid4, init=False, repr=False)
    """Unlike `id`, it is the same in a worker that was sent the model with its inputs."""

    def columns_of(self, dataset: Dataset, rows: Rows) -> pd.DataFrame:
        """Return some rows as pandas reads them, with the categories that the model stores."""
        return self._inputs(dataset).take(rows)

    def columns_at(self, points: pd.DataFrame, dataset: Dataset, rows: Rows) -> pd.DataFrame:
        """Return made-up numbers, with the nearest real value in a column of categories."""
        return self._inputs(dataset).at(points, rows)

    def predict_view(self, inputs: Any) -> Predictions:
        """Predict from a table."""
        return super().predict_view(self._as_taken(inputs))

    def _try(self, inputs: pd.DataFrame) -> object:
        return self.predict(inputs)

    def _as_taken(self, inputs: pd.DataFrame) -> Any:
        """Give a table the model's own names for its columns, or none if it was fitted without."""
        profile = profile_of(self.model)
        if profile.takes_text:
            return inputs.iloc[:, 0].astype(TEXT).fillna("").to_numpy(object)
        if self.columns is not None:
            return inputs.rename(columns=self.columns)
        has_categories = any(isinstance(kind, pd.CategoricalDtype) for kind in inputs.dtypes)
        if profile.width is None or (has_categories and profile.libraries):
            return inputs  # A booster needs a table for its categories, even without names.
        is_numeric = all(
            kind.kind in "iufb" and isinstance(kind, np.dtype) for kind in inputs.dtypes
        )
        return as_view(inputs, "array") if is_numeric else inputs.to_numpy()

    def _inputs(self, dataset: Dataset) -> FileInputs:
        key = f"inputs of {self._identity}"
        if key not in dataset.scratch:
            names = list(self.columns or dataset.features)
            dataset.scratch[key] = FileInputs(self.model, dataset.table, names, self._try)
        inputs: FileInputs = dataset.scratch[key]
        return inputs


@dataclass(frozen=True, kw_only=True)
class FittedAdapter(FittedElsewhere):
    """Holds a model that gives all its answers in one call, and may name its classes only then."""

    dataset: Dataset = field(repr=False)
    meanings: dict[str, str]
    _by_rows: dict[bytes, Predictions] = field(default_factory=dict, repr=False)

    def for_table_of(self, dataset: Dataset) -> Fitted:
        """Forget its answers, which are kept by the rows' positions."""
        return replace(self, _by_rows={})

    def predict_rows(self, dataset: Dataset, rows: Rows) -> Predictions:
        """Predict some rows only once, as a hosted model may charge for each."""
        if (key := rows.tobytes()) not in self._by_rows:
            self._by_rows[key] = self._predict_anew(dataset, rows)
        return self._by_rows[key]

    def predict_view(self, inputs: Any) -> Predictions:
        """Predict from a table."""
        return self.task.read_answers(self._try(inputs), self.dataset, self.meanings, None)

    def _predict_anew(self, dataset: Dataset, rows: Rows) -> Predictions:
        return self._answer(self.columns_of(dataset, rows), dataset, rows)

    def _answer(self, inputs: pd.DataFrame, dataset: Dataset, rows: Rows) -> Predictions:
        return self.task.read_answers(self._try(inputs), dataset, self.meanings, rows)

    def _try(self, inputs: pd.DataFrame) -> Answers:
        taken = handed_over(self._as_taken(inputs))
        with reporting_format_errors():
            if self.task.target_holds == "sets":
                labels: LabelAnswers = self.model.answer_labels(taken)
                if labels.rows != len(inputs):
                    raise Problem(f"It gave {labels.rows:,} answers for {len(inputs):,} rows.")
                return labels
            answers: Answers = self.model.answer(taken)
        outputs: dict[str, Any] = {}
        for name in ("predicted", "probability", "decision"):
            if (output := getattr(answers, name)) is None:
                continue
            output = np.asarray(output)
            if len(output) != len(inputs) or (name == "predicted" and output.size != len(inputs)):
                raise Problem(f"It gave the shape {output.shape} for {len(inputs):,} rows.")
            if name != "predicted" and not np.isfinite(output).all():
                raise Problem("It gave values that are not finite numbers.")
            outputs[name] = output.ravel() if name == "predicted" else output
        return replace(answers, **outputs)


class FittedFunction(FittedAdapter):
    """Holds a function, which may look rows up by their index or their position."""

    takes_repeated_rows = False

    def predict_changed(self, inputs: Any, dataset: Dataset, rows: Rows) -> Predictions:
        """Predict rows in the order and under the index that the user has them in."""
        order, index = as_given(dataset, rows)
        index = index.set_names([None if name in inputs else name for name in index.names])
        answers = self._answer(inputs.take(order).set_axis(index), dataset, rows[order])
        return answers.take(np.argsort(order))

    def _predict_anew(self, dataset: Dataset, rows: Rows) -> Predictions:
        return self.predict_changed(self.columns_of(dataset, rows), dataset, rows)


def attach(model: Any, dataset: Dataset, meanings: dict[str, str]) -> Fitted:
    """Match a file's model, or a function, to a dataset's columns and classes."""
    task, profile = dataset.task, profile_of(model)
    columns = _match_columns(profile.columns, dataset) if profile.columns else None
    if columns is None and profile.width not in (None, len(dataset.features)):
        given = len(dataset.features)
        raise Problem(
            f"The model takes {profile.width} columns; '{dataset.name}' has {given}.",
            "List them under `features`, in the order that the model was trained with.",
        )
    if isinstance(model, Adapter):
        if "matrix" in dataset.kinds.values() or not task.holds_out_rows:
            raise Problem(f"{profile.label} cannot be evaluated on this data.")
        kind = FittedFunction if isinstance(model, FunctionModel) else FittedAdapter
        return kind(task, model, "raw", columns=columns, dataset=dataset, meanings=meanings)
    labels, classes = task.classes_of(model, dataset, meanings)
    is_array = profile.width and not (columns or profile.takes_text)
    if is_array and set(dataset.kinds.values()) == {"number"}:  # An array has no types to differ.
        return Fitted(task, model, "array", labels, classes)
    return FittedElsewhere(task, model, "raw", labels, classes, columns)


def _match_columns(names: list[str], dataset: Dataset) -> dict[str, str]:
    def loosely(name: str) -> str:
        if unnamed := re.fullmatch(r"Unnamed:[ _](\d+)", name):  # pandas counts from 0.
            return f"column_{int(unnamed[1]) + 1}"
        return name.strip().casefold().replace(" ", "_")

    usable = [
        *dataset.features,
        *(name for name, why in dataset.left_out.items() if why == "empty"),
    ]
    # LightGBM stores a name with underscores for its spaces, and ONNX for all its marks.
    plain = [re.sub(r"\W+", "_", column) for column in usable]
    ours = {
        name: column for name, column in zip(plain, usable, strict=True) if plain.count(name) == 1
    }
    ours |= {loosely(column): column for column in usable} | {column: column for column in usable}
    matched = {name: ours.get(name, ours.get(loosely(name))) for name in names}
    if absent := [name for name, column in matched.items() if column is None]:
        hint = "List it under `keep`." if absent[0] in dataset.left_out else ""
        if absent[0].startswith("Unnamed:"):
            hint = f"That is a saved index. List it under `keep`, as {loosely(absent[0])}."
        message = f"The model takes columns that are not features of '{dataset.name}'"
        raise Problem(f"{message}: {listed(absent)}.", hint)
    return {str(column): name for name, column in matched.items()}
