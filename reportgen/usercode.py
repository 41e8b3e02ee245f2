"""Imports the user's own modules afresh, and knows exactly which source it ran."""

import ast
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib import import_module, invalidate_caches
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import resolve_name, spec_from_file_location
from pathlib import Path
from traceback import walk_tb
from types import CodeType
from typing import Any

from reportgen.errors import Problem, cause_of, did_you_mean
from reportgen.files import digest, with_unix_newlines
from reportgen.installed import STANDARD_LIBRARY, library_prefixes, own_packages


@dataclass(frozen=True)
class Module:
    """Holds the path and the source of one of the user's modules."""

    path: Path
    source: bytes


class UserCode:
    """Finds and imports the user's modules: all but those of installed libraries.

    `folders` are searched first. `relocate` maps a module's file to the one to run, which lets a
    diff run old code. Without `reimports`, modules that are already loaded stay as they are.
    """

    def __init__(
        self,
        folders: Sequence[Path],
        relocate: Callable[[Path], Path] = Path,
        reimports: bool = True,
    ) -> None:
        self.folders = [folder.resolve() for folder in folders]
        self.relocate = relocate
        self._reimports = reimports
        self._sources: dict[Path, bytes] = {}
        self.imported: set[str] = set()
        self.kept: set[str] = set()
        """The user's packages that were loaded before, and cannot be imported afresh."""
        self._libraries = library_prefixes()
        self._installed = {
            str(package.installed_in / name)
            for package in own_packages(self.folders)
            for name in package.files
        }

    @contextmanager
    def active(self) -> Iterator["UserCode"]:
        """Make imports run the current source, and restore the process's modules afterwards."""
        path, (set_aside, self.kept) = sys.path, self._evict()
        # The standard library stays first, so a stray csv.py cannot break a library's import.
        standard = [entry for entry in path if _is_standard(entry)]
        sys.path = [*standard, *map(str, self.folders), *path]
        sys.meta_path.insert(0, self)
        invalidate_caches()
        try:
            yield self
        finally:
            sys.meta_path.remove(self)
            self._evict()
            sys.path = path
            sys.modules.update(set_aside)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """Find a module for Python's import system, and note it if it is the user's."""
        spec = self._locate(name, path)
        if spec is not None and isinstance(spec.loader, _FreshLoader):
            self.imported.add(name)
        return spec

    def modules(self, names: Iterable[str]) -> dict[str, Module]:
        """Find the user's modules among `names`, and all that they import, even in a function."""
        found: dict[str, Module] = {}
        waiting, seen = set(names), set()
        while waiting:
            seen.add(name := waiting.pop())
            for spec in self._along(name):
                if spec.origin and spec.name not in found:
                    found[spec.name] = module = self._module(Path(spec.origin))
                    waiting |= set(_imports(module, spec.parent or "")) - seen
        return dict(sorted(found.items()))

    def digest(self, names: Iterable[str]) -> str | None:
        """Hash the source of `modules(names)`, or return None if there are none."""
        modules = self.modules(names)
        parts = (
            digest(name, with_unix_newlines(module.source)) for name, module in modules.items()
        )
        return digest(*parts) if modules else None

    def own(self, names: Iterable[str]) -> list[str]:
        """Keep those of some imported modules that are the user's, and no library's."""
        return sorted(
            name
            for name in set(names)
            if any(spec.origin for spec in self._along(name)) or not _is_from_a_file(name)
        )

    def knows_source(self, names: Iterable[str]) -> bool:
        """Tell whether `digest` covers what runs. It cannot for a class made in a notebook."""
        names = self.own(names)
        modules = self.modules(names)
        packages = {name.partition(".")[0] for name in modules}
        elsewhere = modules.keys() - sys.modules.keys()  # A model's own interpreter ran those.
        return not packages & self.kept and all(map(_is_from_a_file, set(names) - elsewhere))

    def _is_own(self, file: object) -> bool:
        if not isinstance(file, str):
            return False
        is_library = file.startswith(self._libraries) and file not in self._installed
        return not is_library and os.path.isabs(file)  # noqa: PTH117

    def _module(self, file: Path) -> Module:
        if file not in self._sources:
            self._sources[file] = file.read_bytes()
        return Module(file, self._sources[file])

    def _evict(self) -> tuple[dict[str, Any], set[str]]:
        """Take the user's modules out of the process, and name the packages that must stay."""
        own, staying = set(), {"__main__", "__mp_main__", "reportgen"}
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            is_own, package = self._is_own(file), name.partition(".")[0]
            if is_own:
                own.add(package)
            if file is not None and not (is_own and file.endswith(".py")):
                staying.add(package)  # Extension modules cannot be imported twice.
        leaving = own - staying if self._reimports else set()
        names = [name for name in sys.modules if name.partition(".")[0] in leaving]
        return {name: sys.modules.pop(name) for name in names}, own - leaving

    def _locate(self, name: str, path: Any) -> ModuleSpec | None:
        others = (finder for finder in sys.meta_path if not isinstance(finder, UserCode))
        spec = next(filter(None, (finder.find_spec(name, path) for finder in others)), None)
        if spec is None or not self._is_own_spec(spec) or not str(spec.origin).endswith(".py"):
            return spec
        file = self.relocate(Path(str(spec.origin)))
        return spec_from_file_location(name, file, loader=_FreshLoader(name, self._module(file)))

    def _is_own_spec(self, spec: ModuleSpec) -> bool:
        return spec.name.partition(".")[0] != "reportgen" and self._is_own(spec.origin)

    def _along(self, name: str) -> Iterator[ModuleSpec]:
        """Yield a module's packages and the module itself, without running any of them."""
        parts, path = name.split("."), None
        for length, part in enumerate(parts, 1):
            if path is not None and (folders := _namespace(part, path)):
                path = folders
                continue
            spec = self._locate(".".join(parts[:length]), path) if part else None
            if spec is None or (spec.origin and not self._is_own_spec(spec)):
                return
            yield spec
            path = list(spec.submodule_search_locations or [])


class _FreshLoader(SourceFileLoader):
    """Neither writes bytecode nor trusts it: Python would miss an edit made within a second."""

    def __init__(self, name: str, module: Module) -> None:
        super().__init__(name, str(module.path))
        self.module = module

    def get_code(self, fullname: str) -> CodeType:
        return compile(self.module.source, self.path, "exec", dont_inherit=True)


def _is_from_a_file(name: str) -> bool:
    """Tell whether an imported module came from a file, and not from a script or a pickle."""
    package = name.partition(".")[0]
    attributes = getattr(sys.modules.get(package), "__dict__", {})
    has_file = "__path__" in attributes or bool(attributes.get("__file__"))
    return package != "__main__" and (has_file or package in sys.stdlib_module_names)


def _is_standard(entry: str) -> bool:
    return entry.startswith(STANDARD_LIBRARY) and "-packages" not in entry


def _namespace(name: str, path: list[str]) -> list[str]:
    """Find the folders of a sub-package without __init__.py, as Python does only by importing."""
    folders = [Path(entry, name) for entry in path]
    if any(
        (package / "__init__.py").exists() or Path(f"{package}.py").exists() for package in folders
    ):
        return []
    return [str(folder) for folder in folders if folder.is_dir()]


def _imports(module: Module, package: str) -> Iterator[str]:
    if b"import_module" in module.source or b"__import__" in module.source:
        # What it imports is known only when it runs, so count all of its neighbours.
        yield from (
            f"{package}.{file.stem}".lstrip(".") for file in module.path.parent.glob("*.py")
        )
    nodes: Iterable[ast.AST] = ()
    with suppress(SyntaxError, ValueError):  # Importing it reports that.
        nodes = ast.walk(ast.parse(module.source))
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                base = resolve_name("." * node.level + (node.module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in node.names)


def raised_at(error: BaseException) -> str:
    """Return the last line of the user's code that an error passed through, as ' (file:line)'."""
    lines = [
        f" ({Path(frame.f_code.co_filename).name}:{line})"
        for frame, line in walk_tb(error.__traceback__)
        if isinstance(frame.f_globals.get("__loader__"), _FreshLoader)
    ]
    return lines[-1] if lines else ""


def import_name(module_name: str, attribute: str) -> Any:
    """Import a module and return a dotted attribute of it, or raise a Problem."""
    try:
        found = import_module(module_name)
    except ModuleNotFoundError as error:
        hint = "Install it, or put it beside the spec or in the working directory."
        raise Problem(f"There is no module '{error.name}'.", hint) from None
    except (Exception, SystemExit) as error:
        raise Problem(
            f"Importing '{module_name}' failed: {cause_of(error)}{raised_at(error)}"
        ) from None
    for part in attribute.split("."):
        if not hasattr(found, part):
            known = [name for name in dir(found) if not name.startswith("_")]
            raise Problem(f"'{module_name}' has no '{attribute}'.", did_you_mean(part, known))
        found = getattr(found, part)
    return found


def import_function(reference: str) -> Callable[..., Any]:
    """Import the function that `module:function` names, or raise a Problem."""
    module_name, colon, attribute = reference.partition(":")
    if not (colon and module_name and attribute) or module_name.endswith(".py"):
        example = ":".join(reference.replace(".py:", ":").replace(":", ".").rsplit(".", 1))
        hint = f"Write '{example}'." if ":" in example else "For example: mymodels:make"
        raise Problem(f"'{reference}' is not of the form module:function.", hint)
    function: Callable[..., Any] = import_name(module_name, attribute)
    if not callable(function):
        raise Problem(f"'{reference}' is not a function.")
    return function


def call_function(reference: str, **arguments: Any) -> Any:
    """Call the function that `module:function` names, and turn its failure into a Problem."""
    function = import_function(reference)
    try:
        return function(**arguments)
    except (Exception, SystemExit) as error:
        raise Problem(f"{reference} failed: {cause_of(error)}{raised_at(error)}") from None
