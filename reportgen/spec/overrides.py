"""Applies `--set key.path=value` to a spec."""

from typing import Any

from reportgen.errors import KeyPath, SpecError
from reportgen.spec.document import Document, Place
from reportgen.spec.merging import is_removable


def apply_override(document: Document, override: str) -> None:
    """Set one key of a document from `KEY=VALUE`, making any blocks on the way to it."""
    place = Place("--set", None, 0, override)
    dotted, has_value, text = override.partition("=")
    if not has_value or not dotted.strip():
        example = "For example: --set models.svm.params.C=0.1"
        raise SpecError(place.show("An override is KEY=VALUE.", example))
    value = Document("--set", text).data
    parts = dotted.strip().split(".")
    block = document.data
    path: KeyPath = ()
    while True:
        key, parts = _next_key(block, parts, place)
        path = (*path, key)
        if not parts:
            break
        inner = block[key] if isinstance(block, list) else block.get(key)
        if not isinstance(inner, dict | list):
            # `forest: RandomForestClassifier` is short for a block with that class.
            block[key] = {"class": inner} if isinstance(inner, str) else {}
            if inner is None:
                document.places[path] = place
        block = block[key]
    if value is None and isinstance(block, dict) and key in block and is_removable(path):
        del block[key]
    else:
        block[key] = value
    document.places = {at: old for at, old in document.places.items() if at[: len(path)] != path}
    document.places[path] = place


def _next_key(block: Any, parts: list[str], place: Place) -> tuple[Any, list[str]]:
    if isinstance(block, list):
        if not parts[0].isdecimal() or int(parts[0]) >= len(block):
            hint = f"Number its {len(block)} items from 0."
            raise SpecError(place.show(f"The list has no item '{parts[0]}'.", hint))
        return int(parts[0]), parts[1:]
    existing = {str(key): key for key in block}
    for length in range(len(parts), 0, -1):  # A name may hold dots of its own.
        if (name := ".".join(parts[:length])) in existing:
            return existing[name], parts[length:]
    return parts[0], parts[1:]
