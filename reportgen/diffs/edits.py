"""Finds what differs between two reports' inputs: gates, models, data, evaluation and libraries."""

from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any

from msgspec import to_builtins

from reportgen.diffs.gates import allowed_drop
from reportgen.diffs.records import Edit
from reportgen.errors import listed
from reportgen.results.privacy import with_secrets_hidden
from reportgen.results.types import (
    BASELINE,
    DEFAULT_ENCODING,
    TEST_SET,
    DatasetResult,
    Gate,
    Results,
)

_SCOPE = ("dataset", "model", "class_name", "slice", "slice_value", "gap", "ratio", "column")


def find_edits(old: Results, new: Results, pairs: Mapping[str, str]) -> list[Edit]:
    """List the differences. `pairs` gives the old name of each renamed model."""
    old, new = with_secrets_hidden(old), with_secrets_hidden(new)
    edits = list(_gate_edits(old, new))
    before, after = _model_facts(old), _model_facts(new)
    for name in after:
        if (previous := pairs.get(name, name)) in before:
            edits += _between("models", before[previous], after[name], f"{name}: ")
        else:
            edits.append(Edit(area="models", what=name, before=None, after=after[name]["model"]))
    for name in before:
        if name not in (pairs.get(kept, kept) for kept in after):
            edits.append(Edit(area="models", what=name, before=before[name]["model"], after=None))
    edits += _order_edits(old, new, pairs)
    for name in new.datasets | old.datasets:
        edits += _data_edits(name, old, new)
    others = [
        {
            key: value
            for key, value in side.spec.items()
            if key not in ("datasets", "models", "gates")
        }
        for side in (old, new)
    ]
    edits += _between("evaluation", _flat(others[0]), _flat(others[1]))
    edits += _metric_edits(old, new)
    return edits + _between("libraries", old.libraries, new.libraries)


def _between(
    area: Any, before: Mapping[str, str], after: Mapping[str, str], prefix: str = ""
) -> list[Edit]:
    return [
        Edit(area=area, what=prefix + key, before=before.get(key), after=after.get(key))
        for key in {**before, **after}
        if before.get(key) != after.get(key)
    ]


def _flat(block: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in block.items():
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = _text(value)
    return flat


def _text(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {_text(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_text, value)) + "]"
    return (
        {True: "true", False: "false", None: "null"}[value]
        if isinstance(value, bool | None)
        else str(value)
    )


def _model_facts(results: Results) -> dict[str, dict[str, str]]:
    """Describe the estimators as built, which also shows what a factory or a file changed."""
    found: dict[str, dict[str, str]] = {}
    for dataset in results.datasets.values():
        for name, model in dataset.models.items():
            written = results.spec.get("models", {}).get(name)
            written = written if isinstance(written, dict) else {}
            facts = {"model": model.label}
            if steps := [step.name for step in model.pipeline[:-1]]:
                facts["steps"] = ", ".join(steps)
            for step in model.pipeline:
                owner = "" if step is model.pipeline[-1] else f"{step.name}."
                facts |= {owner + key: text for key, text in step.params.items()}
                if step.columns and step.name != DEFAULT_ENCODING:
                    facts[f"{owner}columns"] = listed(step.columns, 20)
            for key, text in _flat(written.get("params") or {}).items():
                if "." not in key or "class" not in written:
                    facts.setdefault(key, text)  # Written out, although it is the default.
            facts |= _flat(
                {
                    key: value
                    for key, value in written.items()
                    if key not in ("class", "params", "preprocess")
                }
            )
            if model.content:
                is_code = model.source in ("trained", "function")
                facts["code" if is_code else "file contents"] = model.content
            if name != BASELINE or model.source != "constant":
                found.setdefault(name, facts)
    return found


def _order_edits(old: Results, new: Results, pairs: Mapping[str, str]) -> Iterator[Edit]:
    """Yield each change of order in the columns of a model that takes them by position."""
    for key in (key for key in new.datasets if key in old.datasets):
        for name, model in new.datasets[key].models.items():
            previous = old.datasets[key].models.get(pairs.get(name, name))
            if previous is None or not (after := model.column_order):
                continue
            # A report from 0.1.0 lacks the order, but the same file got the features in theirs.
            is_same_file = previous.content == model.content
            before = list(old.datasets[key].features) if is_same_file else previous.column_order
            if before and before != after:
                # Long lists are shown from their first difference.
                same = takewhile(bool, map(str.__eq__, before, after))
                start = sum(same) if len(after) > 20 else 0
                yield Edit(
                    area="models",
                    what=f"{name}: column order" + (f" on {key}" if len(new.datasets) > 1 else ""),
                    before=("…, " if start else "") + listed(before[start:], 20),
                    after=("…, " if start else "") + listed(after[start:], 20),
                )


def _metric_edits(old: Results, new: Results) -> list[Edit]:
    """List the user's own metrics whose code or settings changed, which no spec need show."""
    before, after = (
        {
            name: info.definition.removeprefix("own ")
            for data in side.datasets.values()
            for name, info in data.metrics.items()
            if info.definition.startswith("own ")
        }
        for side in (old, new)
    )
    return [
        Edit(area="evaluation", what=f"{name}: definition", before=before[name], after=after[name])
        for name in after
        if before.get(name, after[name]) != after[name]
    ]


def _data_edits(name: str, old: Results, new: Results) -> list[Edit]:
    before, after = old.datasets.get(name), new.datasets.get(name)
    if before is None or after is None:
        return [
            Edit(
                area="data",
                what=name,
                before=before.source if before else None,
                after=after.source if after else None,
            )
        ]
    facts = _data_facts(old, name, before), _data_facts(new, name, after)
    if before.features.keys() != after.features.keys():  # Their hashes must then differ.
        for side in facts:
            side.pop("contents", None)
    edits = _between("data", *facts, f"{name}: ")
    gone = [column for column in before.features if column not in after.features]
    added = [column for column in after.features if column not in before.features]
    if gone:
        edits.append(
            Edit(area="data", what=f"{name}: features", before=listed(gone, 20), after=None)
        )
    if added:
        edits.append(
            Edit(area="data", what=f"{name}: features", before=None, after=listed(added, 20))
        )
    kinds = [
        {column: side.features[column] for column in before.features if column in after.features}
        for side in (before, after)
    ]
    return edits + _between("data", kinds[0], kinds[1], f"{name}: kind of ")


def _data_facts(results: Results, name: str, dataset: DatasetResult) -> dict[str, str]:
    facts = _flat(results.spec.get("datasets", {}).get(name, {}))
    if "features" in facts:  # The columns that came and went are edits of that name.
        facts["listed features"] = facts.pop("features")
    facts |= {f"{kind} rows".replace("_", " "): f"{rows:,}" for kind, rows in dataset.rows.items()}
    facts |= {"contents": dataset.content} if dataset.content else {}
    return facts | {"task": dataset.task, "classes": listed(dataset.classes or [], 20)}


def _describe(gate: Gate) -> str:
    return ", ".join(f"{key}: {_text(value)}" for key, value in to_builtins(gate).items())


def _gate_edits(old: Results, new: Results) -> Iterator[Edit]:
    fresh = [gate for gate in new.gate_rules if gate not in old.gate_rules]
    for gate in old.gate_rules:
        if gate in new.gate_rules:
            continue
        heir = next(
            (
                other
                for other in fresh
                if other.metric == gate.metric and other.model in (None, gate.model)
            ),
            None,
        )
        what = (
            "gate changed" if _is_kept(gate, new) else "gate loosened" if heir else "gate removed"
        )
        yield Edit(
            area="gates", what=what, before=_describe(gate), after=_describe(heir) if heir else None
        )
        fresh = [other for other in fresh if other is not heir]
    for gate in fresh:
        yield Edit(area="gates", what="gate added", before=None, after=_describe(gate))


def _is_kept(gate: Gate, new: Results) -> bool:
    """Tell whether each of a gate's tests is still made, as strictly, on all that it covered."""
    wider = [
        other
        for other in new.gate_rules
        if (other.metric, other.against) == (gate.metric, gate.against)
        and all(_covers(key, getattr(other, key), getattr(gate, key)) for key in _SCOPE)
    ]
    # Without `set`, limits cover the test rows, and comparisons cover every set.
    limiting = [
        other
        for other in wider
        if other.confident >= gate.confident and (other.set or TEST_SET) == (gate.set or TEST_SET)
    ]
    wider = [other for other in wider if other.set in (None, gate.set)]
    firm = [other for other in wider if other.confident >= gate.confident]
    drops = [
        other.max_drop
        for other in firm
        if other.max_drop is not None and type(other.max_drop) is type(gate.max_drop)
    ]
    return (
        (
            gate.min is None
            or any(other.min is not None and other.min >= gate.min for other in limiting)
        )
        and (
            gate.max is None
            or any(other.max is not None and other.max <= gate.max for other in limiting)
        )
        and (
            gate.max_drop is None
            or any(allowed_drop(other, 1) <= allowed_drop(gate.max_drop, 1) for other in drops)
        )
        and (not gate.not_worse or any(other.not_worse for other in wider))
    )


def _covers(key: str, new: str | None, old: str | None) -> bool:
    if key in ("class_name", "slice", "gap", "ratio", "column"):
        return new == old or (new == "each" and old is not None)
    return new == old or (new is None and old != BASELINE)
