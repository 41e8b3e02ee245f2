"""Merges the documents of a spec and of the files that it extends, and keeps each key's place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from reportgen.errors import KeyPath
from reportgen.spec.document import Document

_MODEL_SOURCES = {"class", "factory", "file", "function", "predictions", "estimator", "fitted"}
_SOURCES = {"builtin", "data", "generate", "loader", "path", *_MODEL_SOURCES}


def merge(layers: Sequence[Document]) -> Document:
    """Lay each document over those before it. Mappings merge by key, and anything else replaces."""
    merged = Document(layers[-1].source, "{}")
    merged.places = {(): layers[-1].place_of(())}
    for layer in layers:
        _Merge(merged, layer).lay_over(merged.data, layer.data, ())
        merged.repeats += layer.repeats
    return merged


@dataclass(frozen=True)
class _Merge:
    merged: Document
    layer: Document

    def lay_over(self, old: dict[Any, Any], new: dict[Any, Any], path: KeyPath) -> None:
        """Change the block `old`, which stands at `path`, by the layer's block there."""
        spellings = {str(key): key for key in old}  # 2024 and "2024" are one name.
        for written, value in new.items():
            key = spellings.get(str(written), written)
            at, inherited = (*path, key), old.get(key)
            if _is_change_to_a_class(at, inherited, value):
                inherited = old[key] = {"class": inherited}
                self.merged.places[*at, "class"] = self.merged.place_of(at)
            if isinstance(inherited, dict) and isinstance(value, dict):
                # A mistake in a whole block, such as a missing file, is shown at its source.
                if not _SOURCES.isdisjoint(value):
                    self.merged.places[at] = self.layer.place_of((*path, written))
                self.lay_over(inherited, value, at)
                continue
            for inner in _paths_in(inherited, at):
                self.merged.places.pop(inner, None)
            if value is None and key in old and is_removable(at):
                del old[key]
                continue
            old[key] = value
            for inner in _paths_in(value, ()):
                self.merged.places[*at, *inner] = self.layer.place_of((*path, written, *inner))


def _is_change_to_a_class(at: KeyPath, inherited: Any, value: Any) -> bool:
    """Tell whether a block adds keys to a model that was written as `forest: CLASS`."""
    is_model = at == ("baseline",) or (len(at) == 2 and at[0] == "models")
    has_no_source = isinstance(value, dict) and _MODEL_SOURCES.isdisjoint(value)
    return is_model and isinstance(inherited, str) and has_no_source


def is_removable(at: KeyPath) -> bool:
    """Tell whether null removes a key: a dataset, a model or one of their own keys."""
    return at[0] in ("datasets", "models") and len(at) in (2, 3)


def _paths_in(value: Any, path: KeyPath) -> list[KeyPath]:
    """List `path`, and the path of every key and item inside its value."""
    paths = [path]
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            paths += _paths_in(item, (*path, key))
    return paths
