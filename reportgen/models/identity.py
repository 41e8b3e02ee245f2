"""Hashes all that decides what an estimator will learn, and finds the modules behind it."""

import io
import os
import pickle
import sys
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, BinaryIO

from reportgen.files import digest

_BOOKKEEPING = ("__dict__", "__weakref__", "__slotnames__", "_abc_impl")
"""What Python itself keeps in a class."""


class _Describer(pickle.Pickler):
    """Names the classes and functions that a module defines, and describes any others in full."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file, protocol=5)
        self.fast = True  # Without a memo, equal values give equal bytes.
        self.modules: set[str] = set()
        self._described: list[type | FunctionType] = []

    def persistent_id(self, value: Any) -> Any:
        if callable(value) and isinstance(getattr(value, "__module__", None), str):
            self.modules.add(value.__module__)
        match value:
            case set() | frozenset():
                return sorted(value, key=repr)
            case ModuleType():
                self.modules.add(value.__name__)
                return value.__name__
            case CodeType():
                names = value.co_names, value.co_varnames
                return [value.co_code, value.co_exceptiontable, value.co_consts, *names]
            case staticmethod() | classmethod():
                return [type(value), value.__func__]
            case property():
                return [value.fget, value.fset]
            case type() | FunctionType():
                return self._code(value)
        return None

    def _code(self, value: type | FunctionType) -> Any:
        name = f"{value.__module__}.{value.__qualname__}"
        if _is_known_by_name(value):
            return name
        if value in self._described:  # A method may hold its own class, and a function itself.
            return [name, self._described.index(value)]
        self._described.append(value)
        members = {key: own for key, own in vars(value).items() if key not in _BOOKKEEPING}
        if isinstance(value, type):
            return [name, value.__bases__, members]
        held = [cell.cell_contents for cell in value.__closure__ or ()]
        defaults = value.__defaults__, value.__kwdefaults__
        return [name, value.__code__, defaults, held, members, _stray_globals(value)]


def _is_known_by_name(value: type | FunctionType) -> bool:
    """Tell whether a name leads to it. A lambda's does not, and a script's may be reused."""
    if value.__module__ in ("builtins", "__main__"):
        return value.__module__ == "builtins" and isinstance(value, type)
    found: Any = sys.modules.get(value.__module__)
    for part in value.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is value


def _stray_globals(function: FunctionType) -> dict[str, Any]:
    """Give the globals that a function reads, unless they are those of an imported module."""
    known = function.__globals__
    if known is getattr(sys.modules.get(known.get("__name__", "")), "__dict__", None):
        return {}
    names, codes = set[str](), [function.__code__]
    for code in codes:
        names |= {*code.co_names}
        codes += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
    return {name: known[name] for name in sorted(names & known.keys())}


class _ModuleFinder(pickle.Pickler):
    """Notes the modules of all the classes and functions in a value, without copying its arrays."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file, protocol=5, buffer_callback=lambda _: None)
        self.modules: set[str] = set()

    def reducer_override(self, value: Any) -> Any:
        if callable(value) and isinstance(getattr(value, "__module__", None), str):
            self.modules.add(value.__module__)
        if not isinstance(value, type | FunctionType) or value is tuple:
            return NotImplemented
        return tuple, ()  # In its place, as a lambda would stop the pickler.


def modules_behind(model: Any) -> set[str]:
    """Name the modules whose classes and functions a fitted model holds."""
    with Path(os.devnull).open("wb") as nowhere:
        finder = _ModuleFinder(nowhere)
        try:
            finder.dump(model)
        except Exception:
            return {*finder.modules, "__main__"}  # What cannot be seen counts as the user's.
    return finder.modules


def identify(estimator: Any) -> tuple[str, set[str]]:
    """Hash an estimator, and name the modules whose source is left for the caller to cover."""
    content = io.BytesIO()
    describer = _Describer(content)
    try:
        describer.dump(estimator)
    except (pickle.PicklingError, TypeError, ValueError, RecursionError):
        return os.urandom(32).hex(), describer.modules  # What cannot be described is never reused.
    return digest(content.getbuffer()), describer.modules
