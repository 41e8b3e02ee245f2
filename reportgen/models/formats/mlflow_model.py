"""Loads an MLflow model folder, with MLflow."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

from reportgen.models.formats.base import (
    Adapter,
    Answers,
    FormatError,
    LabelAnswers,
    Profile,
    import_library,
    real_names,
)
from reportgen.models.formats.estimator_model import EstimatorModel, profile_of
from reportgen.models.formats.label_scores import labels_from_result
from reportgen.models.formats.onnx_model import OnnxModel
from reportgen.models.formats.returned_rows import in_given_order
from reportgen.models.formats.scores import from_result

# MLflow's general interface gives only the labels of these, so each is loaded as its library's own.
_FLAVORS = ("sklearn", "xgboost", "lightgbm", "catboost", "onnx")


def load_mlflow(folder: Path) -> Any:
    """Load a folder's model as its library's own object, or else as MLflow calls it."""
    if not (folder / "MLmodel").is_file():
        raise FormatError(
            f"The folder {folder.name} has no file MLmodel.",
            "Name a model's file, or the folder that MLflow saved.",
        )
    place = str(folder.absolute())  # MLflow would take a name such as `models:` for an address.
    flavors = import_library("mlflow.models").Model.load(place).flavors
    flavor = next((name for name in _FLAVORS if name in flavors), None)
    if flavor is None:
        return PythonFunctionModel(import_library("mlflow.pyfunc").load_model(place))
    model = import_library(f"mlflow.{flavor}").load_model(place)
    return OnnxModel(model.SerializeToString()) if flavor == "onnx" else model


def with_signature(model: Any, folder: Path) -> Any:
    """Give a model that knows no column names those of its folder's signature."""
    schema = import_library("mlflow.models").Model.load(str(folder.absolute())).get_input_schema()
    if schema is None or schema.is_tensor_spec() or not schema.has_input_names():
        return model
    profile, names = profile_of(model), real_names(schema.input_names())
    if profile.columns or names is None or len(names) != profile.width:
        return model
    named = model if isinstance(model, Adapter) else EstimatorModel(model)
    named.profile = replace(profile, columns=names)
    return named


class PythonFunctionModel(Adapter):
    """Wraps a model that only MLflow's general interface, `pyfunc`, can call."""

    def __init__(self, model: Any) -> None:
        self.model, self.schema = model, model.metadata.get_input_schema()
        self.is_table = self.schema is not None and not self.schema.is_tensor_spec()
        has_names = self.is_table and self.schema.has_input_names()
        self.profile = Profile(
            label="MLflow model",
            columns=self.schema.input_names() if has_names else None,
            libraries=("mlflow",),
            modules=("__main__",),  # It is the user's code, and has no source to hash.
        )

    def answer(self, inputs: Any) -> Answers:
        """Predict one label or value for each row."""
        return from_result(self._predict(inputs))

    def answer_labels(self, inputs: Any) -> LabelAnswers:
        """Predict any number of labels for each row."""
        return labels_from_result(self._predict(inputs))

    def _predict(self, inputs: Any) -> Any:
        """Predict, from numbers in the types of the signature, as MLflow converts few itself."""
        table = inputs.reset_index(drop=True)
        if self.schema is not None and not self.is_table:
            (tensor,) = self.schema.inputs
            return self.model.predict(table.to_numpy(tensor.type))
        for name, dtype in zip(table, self.schema.numpy_types() if self.is_table else ()):
            cells = table[name]
            if cells.dtype.kind in "iuf" and dtype.kind in "iuf":
                if dtype.kind == "f" or (
                    cells.notna().all() and (cells.astype(dtype) == cells).all()
                ):
                    table[name] = cells.astype(dtype)
        return in_given_order(self.model.predict(table), table)
