"""Loads the built-in templates, overlaid with the user's own."""

import re
import traceback
from base64 import b64encode
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import msgspec
from jinja2 import Environment, FunctionLoader, StrictUndefined, TemplateSyntaxError, nodes
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from reportgen.errors import ReportgenError, cause_of, did_you_mean
from reportgen.render import wording
from reportgen.render.context import PICTURE_TYPES, RenderContext
from reportgen.render.writers import fitting
from reportgen.results.encoding import flattened
from reportgen.results.notation import number

BUILT_IN = "builtin/"
_HEADING = re.compile(r'<section id="([^"]*)"[^>]*>\s*<h2>(.*?)</h2>', re.DOTALL)


class Templates:
    """Renders pages, and reports a mistake in a user's template with its file and line."""

    def __init__(self, context: RenderContext) -> None:
        self._own = context.own_templates()
        self._environment = _environment(self._own) if self._own else _built_in_environment()
        for name in self._own.keys() & {entry.name for entry in _folder().iterdir()}:
            if name.endswith(".html"):
                self._check_blocks(name)

    def render(self, name: str, **names: Any) -> str:
        """Render one template with these variables."""
        try:
            return self._environment.get_template(name).render(names)
        except ReportgenError:
            raise
        except Exception as error:
            mistake = self._mistake(error)
            if mistake is None:
                raise
            raise mistake from None

    def _mistake(self, error: Exception) -> ReportgenError | None:
        """Turn an error into one in the user's template, if any of theirs is involved."""
        if isinstance(error, TemplateSyntaxError):
            return _at(error.filename or "", error.lineno, error.message or "")
        own = {str(path) for path in self._own.values()}
        for frame in reversed(traceback.extract_tb(error.__traceback__)):
            if frame.filename in own:
                return _at(frame.filename, frame.lineno or 1, cause_of(error))
        if "blocks.html" in self._own:  # A macro that the built-in pages call is missing.
            return _at(str(self._own["blocks.html"]), 1, cause_of(error))
        return None

    def _check_blocks(self, name: str) -> None:
        """Refuse a misspelt block, which Jinja would drop in silence."""
        tree = self._parsed(name)
        if not tree.find(nodes.Extends):
            return
        known = [
            block.name
            for parent in {BUILT_IN + name, "base.html", f"{BUILT_IN}base.html"} - {name}
            for block in self._parsed(parent).find_all(nodes.Block)
        ]
        for other in self._own.keys() - {name}:
            if other.endswith(".html"):
                known += [block.name for block in self._parsed(other).find_all(nodes.Block)]
        for block in tree.body:
            if isinstance(block, nodes.Block) and block.name not in known:
                hint = did_you_mean(block.name, sorted(known))
                message = f"{name} has no block '{block.name}'. {hint}"
                raise _at(str(self._own[name]), block.lineno, message)

    def _parsed(self, name: str) -> nodes.Template:
        source, filename, _ = _source(self._own, name) or ("", None, None)
        try:
            return self._environment.parse(source, name, filename)
        except TemplateSyntaxError as error:
            raise _at(filename or name, error.lineno, error.message or "") from None


def _at(filename: str, line: int, message: str) -> ReportgenError:
    path = Path(filename)
    shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return ReportgenError(f"{shown}:{line}: {message}")


def _folder() -> Any:
    return files("reportgen.templates")


def _source(own: dict[str, Path], name: str) -> tuple[str, str | None, None] | None:
    if name in own:
        try:
            return own[name].read_text(encoding="utf-8-sig"), str(own[name]), None
        except UnicodeError:
            raise _at(str(own[name]), 1, "A template must be saved as UTF-8.") from None
    for entry in _folder().iterdir():
        if entry.name == name.removeprefix(BUILT_IN):
            return entry.read_text(encoding="utf-8"), None, None
    return None


def compile_built_in() -> None:
    """Compile the built-in pages' templates ahead of their first use."""
    for entry in _folder().iterdir():
        if entry.name.endswith(".html"):
            _built_in_environment().get_template(entry.name)


@cache
def _built_in_environment() -> Environment:
    return _environment({})


def _environment(own: dict[str, Path]) -> Environment:
    kind = ImmutableSandboxedEnvironment if own else Environment
    environment = kind(
        loader=FunctionLoader(lambda name: _source(own, name)),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    # A template that extends its own name means the built-in one.
    environment.join_path = lambda template, parent: (  # type: ignore[method-assign]
        BUILT_IN + template if template == parent else template
    )
    environment.policies["json.dumps_function"] = _json
    environment.filters.update(
        number=number,
        one_line=wording.one_line,
        percent=wording.percent,
        with_interval=wording.with_interval,
        headings=lambda html: [tuple(map(Markup, found)) for found in _HEADING.findall(html)],
    )
    environment.globals.update(
        is_wordy=fitting.is_wordy,
        parts_for_paper=fitting.parts_for_paper,
        column_names=fitting.column_names,
    )
    environment.globals["asset"] = cache(lambda name: _asset(own, name))
    return environment


def _asset(own: dict[str, Path], name: str) -> Markup:
    """Return a file as it is, without Jinja's syntax; a picture as an address that holds it."""
    if name in own and (kind := PICTURE_TYPES.get(own[name].suffix)):
        return Markup(f"data:{kind};base64,{b64encode(own[name].read_bytes()).decode()}")
    if name == "style.css" and name not in own:
        return Markup("".join(_parts("styles")))
    if name == "script.js" and name not in own:
        # Each has its own scope, and none depends on another.
        return Markup('"use strict";\n' + "".join(f"{{\n{part}}}\n" for part in _parts("scripts")))
    source = _source(own, name)
    if source is None and name != "extra.css":
        raise LookupError(f"The templates folder has no '{name}'. {did_you_mean(name, own)}")
    return Markup(source[0] if source else "")


def _parts(folder: str) -> list[str]:
    """Read the files of a built-in folder, in order of name."""
    entries = sorted(_folder().joinpath(folder).iterdir(), key=lambda entry: entry.name)
    return [entry.read_text(encoding="utf-8") for entry in entries]


def _json(value: object, **_: object) -> str:
    return msgspec.json.encode(flattened(value)).decode()
