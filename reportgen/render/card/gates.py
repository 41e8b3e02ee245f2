"""Lists a card's requirements. Every failed one is named, however many there are."""

from collections.abc import Iterable

from msgspec.structs import replace

from reportgen.render.blocks import Cell, Paragraph, Section, Table, section
from reportgen.render.card.subject import CardSubject
from reportgen.render.cells import text_columns
from reportgen.render.pages.score_tables import gate_subject, gates_for_diffs, outcome_cell
from reportgen.render.wording import counted, joined
from reportgen.results.types import GateOutcome


def gates_section(subject: CardSubject, most_rows: int) -> Section:
    """Tabulate the failed checks and some that passed, and name what other models failed."""
    failed = _by_requirement(gate for gate in subject.gates if not gate.passed)
    doubtful_first = sorted(subject.gates, key=lambda gate: not gate.unsettled)
    passed = _by_requirement(gate for gate in doubtful_first if gate.passed)
    met = [required for required in passed if required not in failed][:most_rows]
    rows = [
        row
        for required, gates in failed.items()
        for row in _failed_rows(subject, required, gates, most_rows // 3)
    ]
    rows += [_passed_row(subject, required, passed[required]) for required in met]
    notes = []
    if unlisted := sum(len(gates) for required, gates in passed.items() if required not in met):
        notes.append(f"{counted(unlisted, 'more check' if rows else 'check')} passed.")
    elsewhere = _by_requirement(subject.others_failures)
    if shared := len(elsewhere.keys() & failed):
        notes.append(f"Of those that it fails, {shared:,} failed elsewhere in the report too.")
    if others := {
        required: gates for required, gates in elsewhere.items() if required not in failed
    }:
        listed = (
            f"{required} ({joined(list(dict.fromkeys(gate.model for gate in gates)), 2)})"
            for required, gates in others.items()
        )
        notes.append(f"Elsewhere in the report, these failed: {'; '.join(listed)}.")
    rules = [rule for rule in subject.results.gate_rules if rule.model in (None, subject.name)]
    note = " ".join([*notes, gates_for_diffs(rules, subject.views[0].data)]).strip()
    table = Table("", text_columns("Check", "Required", "Found"), rows)
    return section("Requirements", table if rows else None, Paragraph(note) if note else None)


def _row(subject: CardSubject, gate: GateOutcome) -> list[Cell]:
    required = subject.about(gate.dataset, f"{gate_subject(gate)}: {gate.test}")
    return [outcome_cell(gate), Cell(required), Cell(gate.message)]


def _passed_row(subject: CardSubject, required: str, gates: list[GateOutcome]) -> list[Cell]:
    if len(gates) == 1:
        return _row(subject, gates[0])
    places = joined([_place(subject, gate) for gate in gates])
    return [outcome_cell(gates[0]), Cell(required), Cell(f"it holds for {places}")]


def _by_requirement(gates: Iterable[GateOutcome]) -> dict[str, list[GateOutcome]]:
    """Gather the checks that differ only in their model, dataset, class or slice."""
    gathered: dict[str, list[GateOutcome]] = {}
    for gate in gates:
        by = "class" if gate.class_name is not None else gate.slice
        whole = gate_subject(replace(gate, class_name=None, slice_value=None))
        required = f"{whole} by {by}: {gate.test}" if by else f"{whole}: {gate.test}"
        gathered.setdefault(required, []).append(gate)
    return gathered


def _failed_rows(
    subject: CardSubject, required: str, gates: list[GateOutcome], most_apart: int
) -> list[list[Cell]]:
    """Give each failed check a row, or one row to all where one requirement failed many times."""
    if len(gates) <= max(1, most_apart):
        return [_row(subject, gate) for gate in gates]
    first, *others = (_place(subject, gate) for gate in gates)
    found = f"{gates[0].message} for {first}; it also fails for {joined(others)}"
    return [[outcome_cell(gates[0]), Cell(required), Cell(found)]]


def _place(subject: CardSubject, gate: GateOutcome) -> str:
    part = gate.class_name or gate.slice_value
    if part is None:
        return gate.dataset
    return f"{part} ({gate.dataset})" if subject.views[1:] else part
