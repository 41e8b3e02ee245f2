"""Finds a spec's files and modules."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from glob import has_magic
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from reportgen.errors import KeyPath, Problem
from reportgen.files import digest, file_digest, files_matching, table_parts, text_digest
from reportgen.usercode import UserCode, call_function

if TYPE_CHECKING:
    from reportgen.spec.block import SpecBlock
    from reportgen.spec.schema import DatasetSpec, FoldsSpec, MetricSpec, ModelSpec, Spec

FileRole = Literal["data", "model"]


@dataclass(frozen=True)
class Origin:
    """Knows the folder that a spec's paths start from.

    `relocate` maps a file of the working tree to the one to read: itself, or an old version.
    """

    folder: Path
    relocate: Callable[[Path], Path] = Path
    former_models: tuple[str, ...] = ()
    """In a diff, models that are gone. A gate that names one fails, and is no mistake."""
    sources: tuple[Path, ...] = ()
    """In a diff, folders with the source of packages, to import in place of installed copies."""
    call_loader: Callable[[str], Any] = call_function
    extended: Mapping[str, str] = field(default_factory=dict)
    """Once the spec is loaded, the text of each file that it extends, by its path from `folder`."""
    reimports: bool = True
    """False for a spec with objects in memory, which belong to the modules as they were loaded."""
    reads_every_column: bool = False
    """In a diff, the other side's models may need columns that this side does not use."""

    def file(self, written: str) -> Path:
        """Return the file, folder or glob to read for a path, written with either slash."""
        parts = Path(written.replace("\\", "/")).expanduser().parts
        path = self.relocate(self.folder.joinpath(*parts))
        fixed = list(takewhile(lambda part: not has_magic(part), parts))
        if len(fixed) == len(parts) or path.exists():
            return path
        return self.relocate(self.folder.joinpath(*fixed)).joinpath(*parts[len(fixed) :])

    def is_a_copy(self, written: str) -> bool:
        """Tell whether a path leads to an old version's file, which lasts no longer than a diff."""
        return self.file(written).resolve() != Origin(self.folder).file(written).resolve()

    def files(self, written: str) -> dict[str, Path]:
        """List the files of a path that may be a folder or a glob, by their names within it."""
        return files_matching(self.file(written))

    def parts(self, written: str) -> dict[str, Path]:
        """List those of the files that can hold a table's rows."""
        return table_parts(self.file(written))

    def table_digest(self, written: str) -> str | None:
        """Hash a table's file, or its parts and their folders, whatever the parts are called."""
        parts = self.parts(written)
        hashes = [text_digest(path) for path in parts.values()]
        if "." in parts or not parts:
            return next(iter(hashes), None)
        return digest(*(name.rpartition("/")[0] for name in parts), *hashes)

    def digest(
        self, written: str, hash_file: Callable[[Path], str | None] = file_digest
    ) -> str | None:
        """Hash a file, or the names and contents of those in a folder or glob; None if absent."""
        hashes = {name: hash_file(path) for name, path in self.files(written).items()}
        if "." in hashes or not (hashes or self.file(written).is_dir()):
            return hashes.get(".")
        return digest(*hashes, *hashes.values())

    def require(self, depends_on: list[str] | None) -> None:
        """Refuse an entry of `depends_on` that matches nothing, as a typo would hide changes."""
        for written in depends_on or ():
            if not (self.file(written).exists() or self.files(written)):
                hint = "Paths start from the spec's folder."
                raise Problem(f"There is no file '{written}'.", hint, ("depends_on",))

    def contents(self, depends_on: list[str] | None) -> str | None:
        """Hash the files under a `depends_on` key, or return None if it names none."""
        hashes = [self.digest(written, text_digest) for written in depends_on or ()]
        return digest(*hashes) if hashes else None

    def code(self) -> UserCode:
        """Return the importer of the user's modules."""
        beside = ((self.folder / Path(name).expanduser()).parent for name in self.extended)
        folders = [folder.absolute() for folder in (self.folder, *beside, Path.cwd())]
        searched = [*map(self.relocate, folders), *self.sources, *folders]
        return UserCode(searched, self.relocate, self.reimports)


@dataclass(frozen=True)
class CodeBlock:
    """Describes a block of a spec that can name the user's code, and so takes `depends_on`."""

    path: KeyPath
    role: FileRole
    spec: "DatasetSpec | ModelSpec | MetricSpec | FoldsSpec"

    @property
    def key(self) -> str:
        """Name the block as --set would."""
        return ".".join(map(str, self.path))

    @property
    def modules(self) -> list[str]:
        """List the modules that the block names."""
        return list(modules_named(self.spec))

    @property
    def loader(self) -> str | None:
        """Return the function that brings the block's rows, if it is a dataset."""
        return getattr(self.spec, "loader", None)

    @property
    def may_run_code(self) -> bool:
        """Tell whether it names a module, or a model's file, which may hold code."""
        return bool(self.modules or getattr(self.spec, "file", None))

    @property
    def is_call(self) -> bool:
        """Tell whether it calls for rows, a model or its answers, and so may read anything."""
        is_model = self.path[0] in ("models", "baseline")
        keys = ("factory", "function") if is_model else ("loader",)
        return any(getattr(self.spec, key, None) for key in keys)


def code_blocks(spec: "Spec") -> Iterator[CodeBlock]:
    """List a spec's loaders, models, metric functions and splitter."""
    for name, dataset in spec.datasets.items():
        if dataset.loader:
            role: FileRole = "model" if _holds_predictions(spec, name) else "data"
            yield CodeBlock(("datasets", name), role, dataset)
    for name, model in spec.models.items():
        yield CodeBlock(("models", name), "model", model)
    if spec.baseline is not None:
        yield CodeBlock(("baseline",), "model", spec.baseline)
    for index, metric in enumerate(spec.metrics or []):
        yield CodeBlock(("metrics", index), "data", metric)
    if spec.cv is not None:
        yield CodeBlock(("cv",), "data", spec.cv)


def files_named(spec: "Spec") -> Iterator[tuple[str, FileRole]]:
    """List each path that a spec names, and whether it holds data or a model's work."""
    from reportgen.spec.composing import further_tables  # An unchanged build needs no pydantic.

    tables = set()
    for name, dataset in spec.datasets.items():
        for written in filter(None, [dataset.path, dataset.test, *dataset.external.values()]):
            is_scored = written != dataset.path or dataset.test is None
            tables.add(written)
            yield written, "model" if is_scored and _holds_predictions(spec, name) else "data"
        yield from ((written, "data") for written in further_tables(dataset).values())
    for model in filter(None, [*spec.models.values(), spec.baseline]):
        for written in filter(
            None, [model.file, model.predictions.path if model.predictions else None]
        ):
            yield written, "model"
        yield from ((written, "model") for written in weight_files(model.file or ""))
    for block in code_blocks(spec):
        others = (written for written in block.spec.depends_on or () if written not in tables)
        yield from ((written, block.role) for written in others)


def weight_files(written: str) -> list[str]:
    """Name the files in which exporters put the weights of a large ONNX model, beside it."""
    return [f"{written}.data", f"{written}_data"] if written.lower().endswith(".onnx") else []


def _holds_predictions(spec: "Spec", dataset: str) -> bool:
    stored = [model.predictions for model in spec.models_on(dataset).values()]
    return any(block is not None and block.path is None for block in stored)


def module_of(name: str) -> str:
    """Return the module of a dotted class or a module:function; nothing for a bare name."""
    return name.rpartition(":" if ":" in name else ".")[0]


def modules_named(block: "SpecBlock") -> Iterator[str]:
    """List the module of every dotted class and module:function in a block, however deep."""
    return (module for _, module in modules_in(block.model_dump(by_alias=True, warnings=False)))


def modules_in(value: object, path: KeyPath = ()) -> Iterator[tuple[KeyPath, str]]:
    """List the modules that a part of a spec's data names, each with the key that names it."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from modules_in(item, (*path, key))
    elif isinstance(value, str) and _names_code(path) and (module := module_of(value)):
        yield path, module


def _names_code(path: KeyPath) -> bool:
    match path:
        case (*_, "class" | "function" | "factory" | "loader"):
            return True
        case ("models", _) | ("baseline" | "cv",) | (*_, "preprocess", int()):
            return True  # These are short for a block with only `class`.
    return False
