"""Loads a spec file, with what it extends and its overrides, into a Spec."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from reportgen.errors import KeyPath
from reportgen.spec.block import plain
from reportgen.spec.extending import SpecReader
from reportgen.spec.fields import validate_fields
from reportgen.spec.in_memory import AnySpec, MappingSpec
from reportgen.spec.origin import Origin, modules_in
from reportgen.spec.problems import Problems
from reportgen.spec.rules import check_rules
from reportgen.spec.schema import Spec

PRESENTATION_KEYS = {"title", "description", "card", "templates"}
_MODULE_ENDS = (".py", "/__init__.py")


@dataclass(frozen=True)
class LoadedSpec:
    """Holds a spec with the mistakes found in it so far.

    With `problems`, `spec` holds only the sound keys, and serves only to find more mistakes.
    """

    spec: Spec
    problems: Problems
    origin: Origin
    """Knows the files that the spec extends."""

    def substance(self) -> dict[str, Any]:
        """Return the keys, as written, that the numbers depend on."""
        written = self.problems.document.data
        return {key: plain(value) for key, value in written.items() if key not in PRESENTATION_KEYS}


def load_spec(path: AnySpec, text: str, overrides: Sequence[str], origin: Origin) -> LoadedSpec:
    """Parse and validate a spec's text. Mistakes are gathered where checks can go on."""
    reader = SpecReader(Path(str(path)), origin)
    document = reader.read(text, overrides)
    origin = replace(origin, extended=reader.extended)
    discarded: list[KeyPath] = [("models", name) for name in origin.former_models]
    problems = Problems(document, discarded=discarded, is_mapping=isinstance(path, MappingSpec))
    spec = validate_fields(problems)
    check_rules(spec, problems)
    if spec.templates is not None and not origin.file(spec.templates).is_dir():
        hint = "Paths start from the spec's folder."
        problems.add(f"There is no folder '{spec.templates}'.", hint, ("templates",))
    if origin.extended:
        _check_modules(problems, reader)
    return LoadedSpec(spec, problems, origin)


def _check_modules(problems: Problems, reader: SpecReader) -> None:
    """Report a module beside an extended file that another of the same name would stand in for."""
    folders = reader.folders
    for at, module in modules_in(problems.document.data):
        package = module.partition(".")[0]
        holders = [
            folder
            for folder in folders.values()
            if any(reader.origin.file(f"{folder}/{package}{end}").is_file() for end in _MODULE_ENDS)
        ]
        own = folders.get(problems.document.place_of(at).source)
        if own in holders and own != holders[0]:
            message = f"The module '{package}' beside this file is hidden by one in '{holders[0]}'."
            problems.add(message, "Python has one module of each name. Rename one of them.", at)
