"""Reads a dataset's source, with its test and external files, as typed tables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from inspect import signature
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.held_tables import HeldTable
from reportgen.data.tables import Roles, read_files, tidy_frame, tidy_frames
from reportgen.data.tables.originals import Original
from reportgen.data.tables.typed_tables import TypedTable
from reportgen.errors import KeyPath, Problem, cause_of, did_you_mean
from reportgen.spec import limits
from reportgen.spec.composing import further_tables
from reportgen.spec.environment import as_number
from reportgen.spec.in_memory import is_in_memory, object_named
from reportgen.spec.origin import Origin
from reportgen.spec.read_options import ReadSpec
from reportgen.spec.schema import DatasetSpec, GenerateSpec

_NOT_A_TABLE = "it is not a plain table with one target column"
_NOT_TABLES = {"files", "sample_image", "sample_images", "svmlight_file", "svmlight_files", "file"}


@dataclass(frozen=True)
class Source:
    """A dataset's tables, with what a built-in or generated source knows about its target."""

    description: str
    tables: list[tuple[str, pd.DataFrame]]
    """Each with what to call it in a message: the main one, the test file, the external files."""
    target: str | None
    display_names: dict[str, str] = field(default_factory=dict)
    positive: str | None = None
    originals: dict[str, Original] = field(default_factory=dict)
    """By the table's name. A built-in or generated table is not tidied, so it has none."""
    held: dict[str, HeldTable] = field(default_factory=dict)
    """By the table's name, those that the user holds in memory."""
    further: dict[KeyPath, tuple[str, pd.DataFrame]] = field(default_factory=dict)
    """The tables whose rows are not scored, each with its name, by the key that names it."""
    unread: Sequence[str] = ()
    """The columns that the tables were read without."""
    has_text_labels: bool = False
    """The target's lists of labels were written as text, even if those are all digits."""


def read_source(spec: DatasetSpec, roles: Roles, origin: Origin, seed: int) -> Source:
    """Read a dataset from a file, memory, a loader, a generator or a built-in, with its others."""
    names = list(filter(None, [spec.path, spec.data, spec.test, *spec.external.values()]))
    unscored = further_tables(spec)
    wanted = list(dict.fromkeys([*names, *unscored.values()]))
    in_memory = [name for name in wanted if name == spec.data or is_in_memory(name)]
    if not (spec.path or spec.data) or 0 < len(in_memory) < len(wanted):
        # Tables that are read apart could not agree on which columns to leave.
        roles = roles.reading_all()
    held, read = _from_memory(in_memory, roles, spec.read) if in_memory else ({}, {})
    if files := [name for name in wanted if name not in in_memory]:
        paths = [origin.file(name) for name in files]
        read |= zip(files, read_files(paths, spec.read, roles), strict=True)
    tables = [(name, read[name].frame) for name in names]
    further = {at: (name, read[name].frame) for at, name in unscored.items()}
    originals = {name: table.original for name, table in read.items()}
    unread = [column for name in names for column in read[name].unread]
    if spec.path or spec.data:
        description = held[spec.data].description if spec.data else PureWindowsPath(names[0]).name
        return Source(
            description,
            tables,
            spec.target,
            originals=originals,
            held=held,
            further=further,
            unread=unread,
        )
    if spec.loader:
        source = _from_loader(spec.loader, roles, spec.read, origin)
    elif spec.generate:
        source = _generated(spec.generate, seed)
    else:
        source = _builtin(str(spec.builtin))
    if spec.target not in (None, source.target):
        source = replace(source, target=spec.target, display_names={}, positive=None)
    tables, originals = [*source.tables, *tables], source.originals | originals
    return replace(source, tables=tables, originals=originals, further=further)


def read_table(name: str, read: ReadSpec, roles: Roles, origin: Origin) -> pd.DataFrame:
    """Read one table that stands apart from a dataset's, from a file or from memory."""
    if is_in_memory(name):
        return _from_memory([name], roles, read)[1][name].frame
    return read_files([origin.file(name)], read, roles)[0].frame


def _from_memory(
    names: list[str], roles: Roles, read: ReadSpec
) -> tuple[dict[str, HeldTable], dict[str, TypedTable]]:
    held, frames = {}, {}
    for name in names:
        held[name], frames[name] = object_named(name).laid_out(roles)
    # In memory, text is text: NA is a class, and a column that may be dates or numbers is neither.
    if read.missing is None:
        known = {column for frame in frames.values() for column in frame}
        read = read.model_copy(
            update={"missing": {name: [] for name in known & {*roles.labels, *roles.sets}}}
        )
    tables = tidy_frames(frames, replace(roles, lenient=True), read)
    return held, dict(zip(frames, tables, strict=True))


def _from_loader(loader: str, roles: Roles, read: ReadSpec, origin: Origin) -> Source:
    try:
        frame = origin.call_loader(loader)
    except Problem as problem:
        raise Problem(problem.message, problem.hint, ("loader",)) from None
    if not isinstance(frame, pd.DataFrame):
        message = f"{loader} returned a {type(frame).__name__}, not a pandas DataFrame."
        raise Problem(message, at=("loader",))
    table = tidy_frame(frame, roles, loader, read)
    return Source(loader, [(loader, table.frame)], None, originals={loader: table.original})


def _builtin(name: str) -> Source:
    from sklearn import datasets

    loaders = {
        function.partition("_")[2]: function
        for function in datasets.__all__
        if function.startswith(("load_", "fetch_"))
        and function.partition("_")[2] not in _NOT_TABLES
    }
    short = name.removeprefix("load_").removeprefix("fetch_")
    if short not in loaders:
        raise Problem(f"Unknown built-in '{name}'.", did_you_mean(name, loaders), ("builtin",))
    try:
        bunch = getattr(datasets, loaders[short])()
        if isinstance(bunch.data, list):
            frame = pd.DataFrame({"text": bunch.data, "target": bunch.target})
        else:
            frame = _frame(bunch.data, bunch.target, bunch.get("feature_names"))
    except Exception as error:
        message = f"The built-in '{name}' could not be loaded: {cause_of(error)}"
        raise Problem(message, at=("builtin",)) from None
    names = list(bunch.get("target_names", []))
    are_class_names = set(frame["target"].unique()) == set(range(len(names)))
    return Source(
        f"scikit-learn's {short} data",
        [(name, frame)],
        "target",
        {str(label): str(shown) for label, shown in enumerate(names)} if are_class_names else {},
        str(names.index("malignant")) if short == "breast_cancer" else None,
    )


def _generated(spec: GenerateSpec, seed: int) -> Source:
    from sklearn import datasets

    known = [name for name in datasets.__all__ if name.startswith("make_")]
    if spec.function not in known:
        hint = did_you_mean(spec.function, known)
        raise Problem(f"Unknown generator '{spec.function}'.", hint, ("generate", "function"))
    function = getattr(datasets, spec.function)
    accepted = signature(function).parameters
    for name in spec.params.keys() - accepted.keys():
        message = f"{spec.function} has no parameter '{name}'."
        raise Problem(message, did_you_mean(name, accepted), ("generate", "params", name))
    params = {
        key: tuple(value) if key == "n_samples" and isinstance(value, list) else as_number(value)
        for key, value in spec.params.items()
    }
    if "random_state" in accepted and params.get("random_state") is None:
        params["random_state"] = seed
    try:
        _check_size(function, params)
        features, target, *_ = function(**params)
        frame = _frame(features, target, None)
    except Exception as error:
        raise Problem(f"{spec.function} failed: {cause_of(error)}", at=("generate",)) from None
    return Source(f"synthetic, from {spec.function}", [(spec.function, frame)], "target")


def _check_size(generator: Any, params: dict[str, Any]) -> None:
    """Refuse to generate a table past the limit, counting the sizes that are left to default."""
    defaults = {name: each.default for name, each in signature(generator).parameters.items()}
    if "n_samples" not in defaults:
        raise ValueError(_NOT_A_TABLE)
    given = defaults | params
    if np.ndim(given.get("centers", 0)) == 2:
        columns = len(given["centers"][0])
    elif "n_features" in given:
        columns = given["n_features"]
    else:
        columns = generator(n_samples=2)[0].shape[-1]
    cells = np.sum(given["n_samples"], dtype=float) * float(columns)
    most = min(limits.GENERATED_CELLS, limits.table_bytes() // np.dtype(float).itemsize)
    if cells > most:
        reason = "" if most == limits.GENERATED_CELLS else " in half this machine's memory"
        raise ValueError(f"it would make {cells:,.0f} cells, and the limit is {most:,.0f}{reason}")


def _frame(features: Any, target: Any, names: Any) -> pd.DataFrame:
    if np.ndim(target) != 1 or not isinstance(features, np.ndarray) or features.ndim != 2:
        raise ValueError(_NOT_A_TABLE)
    names = [f"x{index}" for index in range(features.shape[1])] if names is None else names
    rows = pd.RangeIndex(1, len(features) + 1)
    return pd.DataFrame(features, rows, [str(name) for name in names]).assign(target=target)
