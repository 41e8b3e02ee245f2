"""Describes an estimator in words that a site may show."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral, Real
from pathlib import PurePath
from typing import Any

from sklearn.pipeline import Pipeline

from reportgen.models.objects import declared_parameters
from reportgen.models.trainable.declared_categories import DeclaredCategories
from reportgen.models.trainable.encoding import DefaultEncoder, without_gaps
from reportgen.models.trainable.native_categories import NativeCategories
from reportgen.results.privacy import (
    HIDDEN,
    hidden_parts,
    name_of_entry,
    name_of_item,
    public_text,
    public_value,
)
from reportgen.results.secret_names import is_secret
from reportgen.results.types import DEFAULT_ENCODING, Step
from reportgen.spec.environment import EnvText, as_number, as_written
from reportgen.spec.schema import ModelSpec

_LONGEST_LIST = 12


def describe_steps(estimator: Any, spec: ModelSpec) -> Iterator[Step]:
    """Yield each step of an estimator, with its columns and the parameters that were changed."""
    params = [spec.params, *(step.params for step in spec.preprocess)]
    written = as_written(params)
    variables = [(name, value) for name, value in _leaves(params) if isinstance(value, EnvText)]
    secrets = [
        value for part in hidden_parts(written, public_value(written)) for _, value in _leaves(part)
    ]
    shown = {value for _, value in _leaves(public_value(written))}
    is_opaque = spec.factory is not None and bool(variables or secrets)
    return _Describer(variables, secrets, shown if is_opaque else None).steps(estimator, [])


def _leaves(value: Any, name: object = "") -> Iterator[tuple[object, Any]]:
    """Yield each single value within some parameters, with the name that it is under."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, key)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, name)
    else:
        yield name, value


@dataclass(frozen=True)
class _Describer:
    """Describes an estimator without its block's secrets, under whatever name it holds them."""

    variables: list[tuple[object, EnvText]]
    """Each with the name of the parameter that it was given to."""
    secrets: list[Any]
    only: set[Any] | None
    """All that may be shown of a factory that got a secret, as it may derive anything from it."""

    def steps(self, estimator: Any, columns: list[str]) -> Iterator[Step]:
        if isinstance(estimator, Pipeline):
            for _, step in estimator.steps:
                yield from self.steps(step, columns)
        elif isinstance(estimator, DefaultEncoder):
            yield Step(name=DEFAULT_ENCODING, columns=columns)
        elif isinstance(estimator, NativeCategories):
            yield Step(name="Native categories")
        elif hasattr(estimator, "transformers"):
            for _, step, selection in estimator.transformers:
                names = selection if isinstance(selection, list) else [selection]
                texts = [name for name in names if isinstance(name, str)]
                yield from self.steps(step, [self._variable(name, "") or name for name in texts])
        elif not isinstance(estimator, str | DeclaredCategories | None):
            if getattr(estimator, "func", 0) is not without_gaps:
                params = self._changed(estimator)
                yield Step(name=type(estimator).__name__, params=params, columns=columns)

    def _changed(self, estimator: Any) -> dict[str, str]:
        if not hasattr(estimator, "get_params"):
            return {}
        declared = declared_parameters(type(estimator))
        defaults = {name: parameter.default for name, parameter in declared.items()}
        plainly = _Describer([], [], None)
        shown = {
            name: self._text(value, name)
            for name, value in estimator.get_params(deep=False).items()
            # To leave out a variable would tell that its value is the default.
            if self._variable(value, name)
            or plainly._text(value) != plainly._text(defaults.get(name))
        }
        return dict(sorted(shown.items()))

    def _variable(self, value: Any, name: object) -> str | None:
        """Write `{env: NAME}` for a variable's value, which may have become a number."""
        for given_to, text in self.variables if isinstance(value, str | Real) else ():
            if name == given_to and value in (text, as_number(text)):
                return f"{{env: {text.variable}}}"
        return f"{{env: {value.variable}}}" if isinstance(value, EnvText) else None

    def _is_withheld(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, str | PurePath | Real):
            return False
        if self.only is not None:
            return value not in self.only
        # A class may pass what it is given on to a part of itself, within a longer text.
        texts = [*map(str, self.secrets), *(text for _, text in self.variables)]
        return not isinstance(value, Real) and any(
            len(text) > 3 and text in str(value) for text in texts
        )

    def _text(self, value: Any, name: object = "") -> str:
        """Write a parameter's value. A foreign `repr` is never used: it may hold a path or data."""
        if variable := self._variable(value, name):
            return variable
        if is_secret(name, value) or self._is_withheld(value):
            return HIDDEN
        if name in ("vocabulary", "categories", "stop_words") and not isinstance(value, str | None):
            return "(given)"  # These are cell values.
        if isinstance(value, str | PurePath):
            return public_text(str(value))[:200]
        if isinstance(value, bool | None | Integral | Real):
            return str(value)
        if isinstance(value, list | tuple | dict) and len(value) > _LONGEST_LIST:
            return f"({len(value):,} values)"
        if isinstance(value, list | tuple):
            items = (self._text(item, name_of_item(value, at)) for at, item in enumerate(value))
            return "[" + ", ".join(items) + "]"
        if isinstance(value, dict):
            pairs = (
                f"{self._text(key)}: {self._text(item, name_of_entry(name, key))}"
                for key, item in value.items()
            )
            return "{" + ", ".join(pairs) + "}"
        if hasattr(value, "get_params") and not isinstance(value, type):
            inner = ", ".join(f"{key}={text}" for key, text in self._changed(value).items())
            return f"{type(value).__name__}({inner})"
        return str(getattr(value, "__name__", type(value).__name__))
