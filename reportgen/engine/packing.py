"""Pickles work for a process that has neither this one's memory nor its files."""

import pickle
from io import BytesIO
from types import FunctionType
from typing import Any

import cloudpickle

from reportgen.data.tables.originals import Original
from reportgen.models.formats.base import Adapter
from reportgen.spec.composing import composed_block, is_composed


class NotSent(BaseException):
    """Says that a job needs what stayed in the build's own process.

    It is no Exception, so that no code takes it for the failure of a model.
    """


class _Absent:
    """Stands for what was not sent."""

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(name) if name.startswith("__") else NotSent


class SpecPickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Also pickles the blocks of a spec, whose classes are composed at run time."""

    def reducer_override(self, value: Any) -> Any:
        """Name a composed class, for the other process to compose it again."""
        if is_composed(value):
            return composed_block, (value.__name__,)
        return super().reducer_override(value)


class _WorkPickler(SpecPickler):
    modules: set[str]

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Original) or (isinstance(value, Adapter) and not value.can_be_sent):
            return _Absent, ()
        if isinstance(value, type | FunctionType) and value.__module__:
            self.modules.add(value.__module__)
        return super().reducer_override(value)


def packed(work: Any) -> tuple[bytes, set[str]]:
    """Pickle work, and name the modules of its classes and functions.

    The means to read the data's files again, or to call a model that only runs here, stay behind.
    """
    stream = BytesIO()
    pickler = _WorkPickler(stream, pickle.HIGHEST_PROTOCOL)
    pickler.modules = set()
    pickler.dump(work)
    return stream.getvalue(), pickler.modules
