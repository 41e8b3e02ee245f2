"""Turns a spec that Python gives as a mapping into a spec's text, and the objects that it names."""

import io
import re
from collections.abc import Mapping
from datetime import date
from os import PathLike, fspath
from typing import Any

import numpy as np
import pandas as pd
from ruamel.yaml import YAML

from reportgen import registry
from reportgen.api.given_labels import add_labels, add_outputs, add_target, has_label_sets
from reportgen.api.given_rows import GivenRows
from reportgen.data.held import hold, is_sequence, name_of
from reportgen.errors import KeyPath, ReportgenError
from reportgen.models.objects import declared_parameters
from reportgen.spec import limits
from reportgen.spec.composing import (
    PredictionKeys,
    column_keys,
    keys_naming_columns,
    keys_naming_tables,
)
from reportgen.spec.in_memory import MODULE, MappingSpec
from reportgen.tasks.base import all_tasks

OUTPUT_KEYS = {*column_keys(), "match", "data"}
_NAMING_OUTPUTS = {
    key: name
    for kind in registry.from_all("options", PredictionKeys)
    for key, name in kind.naming_outputs.items()
}
TAKE_A_MAPPING = {"predictions", "predicted", "probabilities", "logits", *_NAMING_OUTPUTS}
_TAKE_A_COLUMN = ("target", "id", "groups", "time", "weights", *keys_naming_columns())
_TAKE_COLUMNS = ("slices", "sensitive")
_TAKE_A_FUNCTION = ("function", "factory", "loader")


def mapping_spec(mapping: Mapping[str, Any], name: str) -> MappingSpec:
    """Write a mapping as a spec, in which a name stands for each table, model and function."""
    writer, spec = _Writer(), dict(mapping)
    for key, convert in (("datasets", writer.dataset), ("models", writer.model)):
        if isinstance(spec.get(key), Mapping):
            spec[key] = {own: convert(str(own), block) for own, block in spec[key].items()}
    if isinstance(spec.get("costs"), Mapping):
        spec["costs"] = {key: writer.cost(str(key), cost) for key, cost in spec["costs"].items()}
    if not isinstance(spec.get("baseline"), bool | None):
        spec["baseline"] = writer.model("baseline", spec["baseline"])
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = False, limits.SPEC_BYTES
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(writer.plain(spec, ()), text)
    return MappingSpec(name, text.getvalue(), writer.objects)


def model_block(model: Any) -> Any:
    """Spell out a model that is given as an estimator or an array, as a block of keys."""
    if isinstance(model, Mapping):
        if model.keys() & {"function", "predictions"}:  # A model has some keys of the same names.
            return dict(model)
        outputs = {key: value for key, value in model.items() if key in OUTPUT_KEYS}
        others = {key: value for key, value in model.items() if key not in outputs}
        return others | {"predictions": outputs} if outputs else others
    if isinstance(model, str | type):
        return {"class": model}
    if isinstance(model, list | tuple) and any(hasattr(item, "predict") for item in model[:1]):
        raise ReportgenError('Give several models their names, as in {"old": a, "new": b}.')
    if _is_rows(model):
        return {"predictions": model}
    is_function = callable(model) and not hasattr(model, "predict")
    return {"function" if is_function else "estimator": model}


class _Writer:
    """Collects the objects of one mapping, as it rewrites each block."""

    def __init__(self) -> None:
        self.objects: dict[str, Any] = {}
        self._scored: dict[str, tuple[GivenRows, dict[str, Any]]] = {}
        """For each dataset in memory, the rows that arrays of predictions go with, and its keys."""

    def dataset(self, name: str, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        block = dict(given)
        _check_widths(block)
        if "data" in block:
            rows = GivenRows(block["data"], "X")
            block["data"] = self._refer(rows.table, name)
            self._scored[name] = rows, block
            add_target(rows, block)
            _add_columns(rows, block)
        if block.get("test") is not None:
            block["test"], test = self._other_rows(block["test"], "test", block)
            if test is not None:
                self._scored[name] = test, block
        for key in ("external", *keys_naming_tables()):
            if isinstance(block.get(key), Mapping):
                block[key] = {
                    own: self._other_rows(value, str(own), block)[0]
                    for own, value in block[key].items()
                }
            elif key != "external" and block.get(key) is not None:
                block[key] = self._other_rows(block[key], key, block)[0]
        return block

    def cost(self, key: str, given: Any) -> Any:
        """Put a column's name in place of a cost that is given for each row of the one table."""
        tables = [rows for rows, block in self._scored.values() if block.get("test") is None]
        if len(tables) == 1 and tables[0].is_column(given):
            return tables[0].add(given, f"{key} cost", f"`{key}`")
        return given

    def _other_rows(
        self, given: Any, name: str, block: dict[str, Any]
    ) -> tuple[Any, GivenRows | None]:
        if isinstance(given, str | PathLike):
            return given, None
        is_pair = isinstance(given, tuple) and len(given) == 2
        rows = GivenRows(given[0] if is_pair else given, f"the X of {name}")
        if is_pair and has_label_sets(block):
            add_labels(rows, given[1], block.get("target", "target"), f"the y of {name}", {})
        elif is_pair:
            target = str(block.get("target"))
            if rows.add(given[1], target, f"the y of {name}") != target:
                raise ReportgenError(f"The X of {name} has a column '{target}' that is not its y.")
        return self._refer(rows.table, name), rows

    def model(self, name: str, given: Any) -> Any:
        if isinstance(given, str | None):
            return given
        block = model_block(given)
        for key in ("estimator", "fitted"):
            if (model := block.get(key)) is not None:
                from reportgen.models.held_models import is_fitted

                if not (hasattr(model, "fit") or hasattr(model, "predict")):
                    raise ReportgenError(
                        f"The model '{name}' is a {type(model).__name__}. Give an estimator, or "
                        'its predictions, as in {"probability": array}.'
                    )
                del block[key]
                kind = "fitted" if key == "fitted" or is_fitted(model) else "estimator"
                block = {kind: self._refer(model, name)} | block
                break
        if block.get("predictions") is not None:
            block["predictions"] = self._predictions(name, block)
        return block

    def _predictions(self, name: str, model: dict[str, Any]) -> Any:
        given = model["predictions"]
        if isinstance(given, Mapping) and "data" in given:  # A table to join, as a file would be.
            table = GivenRows(given["data"], f"the `data` of the model '{name}'").table
            others = {key: value for key, value in given.items() if key != "data"}
            return {"path": self._refer(table, name)} | others
        has_arrays = _is_rows(given) or (
            isinstance(given, Mapping) and any(map(_holds_rows, given.values()))
        )
        if not has_arrays or (isinstance(given, Mapping) and "path" in given):
            return given
        wanted = np.atleast_1d(model.get("datasets", list(self._scored))).tolist()
        if len(wanted) != 1 or wanted[0] not in self._scored:
            raise ReportgenError(
                f"The predictions of '{name}' are matched by position, so they need one dataset "
                "with `data`. Where there are several, name it in the model's `datasets`."
            )
        rows, dataset = self._scored[wanted[0]]
        if has_label_sets(dataset):
            return add_outputs(rows, given, name)
        if not isinstance(given, Mapping):
            given = {_kind_of_output(given, rows, dataset): given}
        written = dict(given)
        for key, value in given.items():
            column, what = f"{name} {key}", f"`{key}` of the model '{name}'"
            is_by_label = isinstance(value, Mapping) or _width(value) > 1
            if key in _NAMING_OUTPUTS:
                written[key] = _named_columns(rows, value, _NAMING_OUTPUTS[key], name)
            elif _holds_rows(value) and key in ("probabilities", "logits") and is_by_label:
                written[key] = rows.add_by_label(value, str(dataset.get("target")), column, what)
            elif _holds_rows(value):
                written[key] = rows.add(value, column, what)
        return written

    def plain(self, value: Any, at: KeyPath) -> Any:
        """Convert a value to what YAML can hold."""
        value = value.item() if isinstance(value, np.generic) else value
        key = at[-1] if at else None
        for kind in (bool, int, float, str):
            if isinstance(value, kind):
                return kind(value)
        if value is None:
            return None
        if isinstance(value, PathLike | date):
            return fspath(value) if isinstance(value, PathLike) else value.isoformat()
        if isinstance(value, Mapping):
            return {
                self.plain(own, at): self.plain(item, (*at, own)) for own, item in value.items()
            }
        if isinstance(value, list | tuple | range | pd.Index | np.ndarray):
            if len(value) <= limits.SPEC_VALUES and not self._has_a_value_a_row(value, key):
                return [self.plain(item, (*at, index)) for index, item in enumerate(value)]
        elif isinstance(value, type):
            return self._class_name(value) if key == "class" else {"class": self._class_name(value)}
        elif hasattr(value, "get_params") or hasattr(value, "get_n_splits"):
            params = self.plain(_given_parameters(value), (*at, "params"))
            return {"class": self._class_name(type(value))} | ({"params": params} if params else {})
        elif callable(value):
            reference = self._refer(value, getattr(value, "__name__", "function"))
            return reference if key in _TAKE_A_FUNCTION else {"function": reference}
        where = ".".join(map(str, at))
        hint = " Make it a column of the data, and name that." if is_sequence(value) else ""
        raise ReportgenError(f"`{where}` cannot take this {type(value).__name__}.{hint}")

    def _has_a_value_a_row(self, values: Any, key: object) -> bool:
        """Tell whether values may be rows, which must not reach the stored spec."""
        tables = [rows.table for rows, _ in self._scored.values()]
        columns = [part for table in tables for part in (table.features, *table.beside.values())]
        counts = {len(column) for column in columns if column is not None}
        names_columns = key in ("features", "drop", "keep", *_TAKE_COLUMNS)
        return (
            isinstance(values, np.ndarray | pd.Index)
            and len(values) in counts
            and not names_columns
        )

    def _class_name(self, kind: type) -> str:
        if kind.__module__.startswith("sklearn."):
            return f"{kind.__module__.partition('._')[0]}.{kind.__name__}"
        return self._refer(kind, kind.__name__).replace(":", ".")

    def _refer(self, value: Any, name: str) -> str:
        """Keep an object, and return the text that names it."""
        name = free = re.sub(r"\W+", "_", name).strip("_") or "object"
        number = 1
        while self.objects.setdefault(free, value) is not value:
            free = f"{name}_{(number := number + 1)}"
        return f"{MODULE}:{free}"


def _check_widths(block: dict[str, Any]) -> None:
    """Refuse targets whose unnamed columns cannot be the same labels."""
    external = block.get("external")
    others = {"test": block.get("test"), **(external if isinstance(external, Mapping) else {})}
    width = getattr(block.get("target"), "shape", ())[1:]
    for name, given in others.items():
        own = getattr(given[-1], "shape", ())[1:] if isinstance(given, tuple) and given else ()
        if width and own and own != width and not hasattr(given[-1], "columns"):
            raise ReportgenError(f"the y of {name} has {own[0]:,} columns, and y has {width[0]:,}.")


def _add_columns(rows: GivenRows, block: dict[str, Any]) -> None:
    """Put a column's name in place of each value of a dataset's keys that is a column itself."""
    for key in (key for key in _TAKE_A_COLUMN if rows.is_column(block.get(key))):
        what = "y" if key == "target" else f"`{key}`"
        block[key] = rows.add_named(block[key], key, what)

    def named(entry: Any, key: str) -> Any:
        if _is_rule(entry):
            return entry
        if rows.is_column(entry) and not (isinstance(entry, list) and any(map(_is_rule, entry))):
            return rows.add_named(entry, key.removesuffix("s"), f"`{key}`")
        if isinstance(entry, Mapping):
            return [rows.add(cells, str(name), f"`{key}`") for name, cells in entry.items()]
        return [named(item, key) for item in entry] if isinstance(entry, list | tuple) else entry

    block.update({key: named(block[key], key) for key in _TAKE_COLUMNS if key in block})


def _named_columns(rows: GivenRows, given: Any, lone_name: str, model: str) -> Any:
    """Add a model's outputs, from a mapping, a table or one array, and map names to columns."""
    series_name = None
    if hasattr(given, "columns"):  # A table of any library.
        rows.check_index(given, f"the table of the model '{model}'")
        table = hold(given, "").to_pandas()
        given = {name: cells.array for name, cells in table.items()}
    elif not isinstance(given, Mapping):
        if not rows.is_column(given):
            return given
        # A series' name may say which way it improves, but as often names the model.
        given, series_name = {lone_name: given}, name_of(given)

    def column(name: Any, cells: Any) -> Any:
        if isinstance(cells, str):
            return cells
        is_pair = isinstance(cells, list | tuple) and len(cells) == 2
        if is_pair and not rows.is_column(cells):  # An interval's ends.
            return [column(name, each) for each in cells]
        return rows.add(cells, f"{model} {series_name or name}", f"'{name}' of the model '{model}'")

    return {str(name): column(name, cells) for name, cells in given.items()}


def _is_rule(entry: Any) -> bool:
    return isinstance(entry, Mapping) and isinstance(entry.get("where"), Mapping)


def _holds_rows(value: Any) -> bool:
    if isinstance(value, Mapping):
        return "missing" not in value and any(map(is_sequence, value.values()))
    return _is_rows(value)


def _is_rows(value: Any) -> bool:
    return is_sequence(value) or hasattr(value, "tocsr")  # Or a sparse matrix.


def _width(value: Any) -> int:
    shape = getattr(value, "shape", None) or np.shape(value)
    return int(shape[1]) if len(shape) > 1 else 1


def _kind_of_output(values: Any, rows: GivenRows, dataset: dict[str, Any]) -> str:
    """Tell what a bare array holds: fractions for a target of two classes are probabilities."""
    task = all_tasks().get(str(dataset.get("task")))
    if task is not None and "predicted" not in task.prediction_keys:
        return task.prediction_keys[0]
    if _width(values) > 1:
        return "probabilities"
    target, cells = rows.column(str(dataset.get("target"))), np.asarray(values)
    has_two_classes = target is not None and target.nunique() == 2
    is_classes = has_two_classes and (task is None or task.has_classes)
    are_fractions = cells.dtype.kind == "f" and not np.isin(cells, np.asarray(target)).all()
    return "probability" if is_classes and are_fractions and (cells % 1 > 0).any() else "predicted"


def _given_parameters(given: Any) -> dict[str, Any]:
    """Find the arguments that an estimator or a splitter was made with, less the defaults."""
    declared = declared_parameters(type(given))
    if hasattr(given, "get_params"):
        values = given.get_params(deep=False)
    else:
        stored = vars(given) | getattr(given, "cvargs", {})  # Repeated splitters keep some there.
        values = {name: stored[name] for name in declared if name in stored}
    return {
        name: value
        for name, value in values.items()
        if name not in declared or value is not declared[name].default
    }
