"""Says what was evaluated and how: the data, the method, the spec and the libraries."""

import io
from collections import Counter

from reportgen.render.blocks import Cell, Code, Column, Facts, Folded, Section, Table, section
from reportgen.render.cells import count_cell, text_columns
from reportgen.render.views import DatasetView
from reportgen.render.wording import count, counted, joined, percent, quoted
from reportgen.results.notation import plural
from reportgen.results.types import DatasetResult, Results

_MOST_LISTED_CLASSES = 6
_MOST_OPEN_LINES = 12
_ROW_KINDS = {
    "train": "for training",
    "validation": "for validation",
    "test": "for testing",
    "all": "scored, with no holdout",
    "without_target": "left out for lack of a target",
    "unused": "unused",
}


def data_facts(view: DatasetView) -> Facts:
    """List the dataset's source, rows and classes."""
    data = view.data
    kinds = Counter(data.features.values()).most_common()
    features = (counted(amount, f"{kind} column") for kind, amount in kinds)
    left_out = [f"{name} ({reason})" for name, reason in data.left_out.items()]
    facts = [
        ("Source", data.source),
        ("Target", data.target),
        ("Positive class", data.positive),
        (view.rows_label, row_counts(data)),
        (plural(data.class_word).capitalize(), _class_balance(view)),
        ("Features", ", ".join(features)),
        ("Left out", joined(left_out, 12)),
        ("Split", data.method.get("Split")),
    ]
    return Facts([(label, text) for label, text in facts if text])


def method_detail(view: DatasetView) -> Folded:
    """Say how the figures were worked out, folded."""
    data = view.data
    identity = "id" if data.has_ids else "position"
    facts = [(topic, text) for topic, text in data.method.items() if topic != "Split"]
    facts.append(("Fingerprint", f"{data.fingerprint[:12]}, of the scored rows by {identity}"))
    return Folded("How the figures were worked out", [Facts(facts)])


def row_counts(data: DatasetResult) -> str:
    """Say how many rows served each purpose."""
    return ", ".join(
        f"{count(size)} {_ROW_KINDS.get(kind, kind)}" for kind, size in data.rows.items()
    )


def _class_balance(view: DatasetView) -> str:
    sizes = view.data.class_counts
    if not sizes:
        return ""
    if len(sizes) > _MOST_LISTED_CLASSES:
        spread = " to ".join(map(count, sorted({min(sizes.values()), max(sizes.values())})))
        return (
            f"{len(sizes):,} {plural(view.data.class_word)}; each has {spread} of the {view.rows}"
        )
    total = view.data.rows.get("test", view.data.rows.get("all", 0))
    shares = (
        f"{count(size)} {quoted(name)} ({percent(size / total)})" for name, size in sizes.items()
    )
    return f"{joined(list(shares), len(sizes))} among the {view.rows}"


def columns_detail(view: DatasetView) -> Folded | None:
    """Tabulate how each column was read, folded."""
    data = view.data
    rows = [[Cell(name), Cell(kind)] for name, kind in data.features.items()]
    rows += [[Cell(name), Cell(f"left out: {why}")] for name, why in data.left_out.items()]
    table = Table("", text_columns("Column", "Read as"), rows)
    return Folded(f"How each column was read ({len(rows):,})", [table]) if rows else None


def classes_detail(view: DatasetView) -> Folded | None:
    """Tabulate the size of each class, folded, where there are too many to list."""
    rows = [[Cell(name), count_cell(size)] for name, size in view.data.class_counts.items()]
    word = view.data.class_word
    table = Table(f"Among {view.rows}.", [Column(word.capitalize(), "text"), Column("Rows")], rows)
    return Folded(f"Rows in each {word}", [table]) if len(rows) > _MOST_LISTED_CLASSES else None


def spec_section(results: Results) -> Section:
    """Show the spec and the libraries' versions."""
    versions = ", ".join(f"{name} {version}" for name, version in results.libraries.items())
    spec = Code(_as_yaml(results))
    is_long = spec.text.count("\n") > _MOST_OPEN_LINES
    return section(
        "Spec and libraries",
        Folded("The spec", [spec]) if is_long else spec,
        Facts([("Built with", versions)]),
    )


def _as_yaml(results: Results) -> str:
    from ruamel.yaml import YAML

    yaml = YAML(typ="safe", pure=True)
    yaml.default_flow_style = None
    yaml.width = 90
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.representer.ignore_aliases = lambda data: True
    text = io.StringIO()
    yaml.dump(results.spec, text)
    return text.getvalue().rstrip()
