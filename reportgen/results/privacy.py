"""Keeps paths and credentials out of the spec and the parameters that a site shows."""

import math
import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from reportgen.results.secret_names import is_secret
from reportgen.results.types import Results, Step
from reportgen.spec.environment import PARAMETER_KEYS, EnvText, as_written, variable_named

HIDDEN = "[hidden]"
_HOLD_LABELS = ("positive", "classes")  # A class may look like a path, and is shown anyway.
_HOLD_PARAMETERS = (*PARAMETER_KEYS, "grid", "validation_curve")
_NAME_CODE = ("function", "factory", "loader")
_ASSIGNED_NAME = re.compile(r"""(?<![\w.-])([\w.-]+)['"]?\s*[=:]\s*""")
_ASSIGNED_VALUE = re.compile(r"""'[^']*'|"[^"]*"|(?:Basic\s+|Token\s+)?[^\s,;&)]+""")
_REFERENCE = re.compile(r"[\w.]+:[\w.]+")
_TOKEN = re.compile(
    r"\b(?:Bearer\s+\S+|(?:sk-|hf_|gh[pousr]_|github_pat_|xox[abp]-|AKIA)[\w-]{12,})"
)
_URL = re.compile(r"(?i)\b([a-z][a-z0-9+]{0,20}://)(?:[^\s'\"]*@)?([^\s?#'\"]*)(?:[?#][^\s'\"]*)?")
_ROOT = r"(?:~\w*[/\\]|[A-Za-z]:[/\\]|\\\\|(?:\.\.[/\\])+|/(?=[\w.]))"
_WHOLE_PATH = re.compile(rf"{_ROOT}[^\n]*")
_PATH_IN_TEXT = re.compile(rf"(?<![\w:/.\\*)\]}}])…?{_ROOT}[^\s'\",)]*|(?<=:///)[^\s'\",)]+")
_HOME = re.compile(r"(?i).*[/\\](?:home|users)[/\\][^/\\]+[/\\]*|/root/?|~\w*/?")


def public_text(text: str) -> str:
    """Cut paths to their last part, and remove credentials."""
    if _WHOLE_PATH.fullmatch(text):
        return _last_part(text)
    return _PATH_IN_TEXT.sub(lambda path: _last_part(path[0]), _without_credentials(text))


def public_value(value: Any, key: object = "") -> Any:
    """Convert a parameter to what JSON can hold and a site may show."""
    if isinstance(value, EnvText) or variable_named(value):
        return as_written(value)
    if is_secret(key, value):
        return HIDDEN
    if isinstance(value, dict):
        return {
            public_text(str(name)): item
            if name == "function" and isinstance(item, str) and _REFERENCE.fullmatch(item)
            else public_value(item, name_of_entry(key, name))
            for name, item in value.items()
        }
    if isinstance(value, list | tuple):
        return [public_value(item, name_of_item(value, at)) for at, item in enumerate(value)]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return public_text(value) if isinstance(value, str) else value


def name_of_entry(key: object, name: object) -> object:
    """Return the name to judge a mapping's entry by. A class called 'pass' is no credential."""
    return "" if str(key).endswith("class_weight") else name


def name_of_item(items: list[Any] | tuple[Any, ...], position: int) -> str:
    """Return the name to judge a list's item by: the option or the header that comes before it."""
    before = items[position - 1] if position and isinstance(items[position], str) else None
    is_name = isinstance(before, str) and before.lower().startswith(("--", "x-", "authorization"))
    return str(before) if is_name else ""


def public_spec(block: Any, key: object = "") -> Any:
    """Convert a spec. Only a parameter is judged by its name: others are columns and labels."""
    if key in _HOLD_LABELS and isinstance(block, dict):
        if not any(isinstance(item, dict | list) for item in block.values()):
            return {str(name): str(label) for name, label in block.items()}
    if isinstance(block, dict):
        convert = public_value if key in _HOLD_PARAMETERS else public_spec
        return {public_text(str(name)): convert(item, name) for name, item in block.items()}
    if isinstance(block, list):
        return [public_spec(item) for item in block]
    if key in (*_HOLD_LABELS, *_NAME_CODE) and isinstance(block, str):
        return block
    return public_value(block)


def hidden_parts(value: Any, shown: Any) -> Iterator[Any]:
    """Yield each credential that `shown` withholds of `value`."""
    if isinstance(value, dict | list) and type(shown) is type(value) and len(shown) == len(value):
        sides = [side.values() if isinstance(side, dict) else side for side in (value, shown)]
        for item, shown_item in zip(*sides, strict=True):
            yield from hidden_parts(item, shown_item)
    elif isinstance(shown, str) and shown != value:
        if shown == HIDDEN or (isinstance(value, str) and _without_credentials(value) != value):
            yield value


def with_secrets_hidden(results: Results) -> Results:
    """Hide what an earlier release stored openly, so that a diff does not repeat it."""

    def public_step(step: Step) -> Step:
        params = {
            name: HIDDEN if is_secret(name, _value_of(text)) else text
            for name, text in step.params.items()
        }
        return replace(step, params=params)

    datasets = {
        name: replace(
            dataset,
            models={
                key: replace(model, pipeline=list(map(public_step, model.pipeline)))
                for key, model in dataset.models.items()
            },
        )
        for name, dataset in results.datasets.items()
    }
    return replace(results, datasets=datasets, spec=public_spec(results.spec))


def _value_of(text: str) -> Any:
    """Read a value that was written as text, as far as that decides whether it is a secret."""
    if text in ("True", "False", "None") or text.startswith("{env: "):
        return None
    return 0 if re.fullmatch(r"-?[\d.]+(e-?\d+)?", text) else text


def _without_credentials(text: str) -> str:
    text = _TOKEN.sub(HIDDEN, _URL.sub(r"\1\2", text))
    for name in reversed(list(_ASSIGNED_NAME.finditer(text))):
        if value := _ASSIGNED_VALUE.match(text, name.end()):
            if is_secret(name[1], _value_of(value[0])):
                text = text[: value.start()] + HIDDEN + text[value.end() :]
    return text


def _last_part(path: str) -> str:
    return "…" if _HOME.fullmatch(path) else "…/" + re.split(r"[/\\]", path.rstrip("/\\"))[-1]
