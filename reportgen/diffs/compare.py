"""Turns two reports into their diff."""

from collections.abc import Iterator, Mapping

from reportgen import registry
from reportgen.diffs.data_gates import check_data_gates
from reportgen.diffs.edits import find_edits
from reportgen.diffs.gates import check_gates
from reportgen.diffs.left_out import Rescore, left_out_caveats
from reportgen.diffs.matching import Matching
from reportgen.diffs.notes import caveats_on, notes_on
from reportgen.diffs.records import Diff, DiffPart
from reportgen.diffs.verdicts import judge
from reportgen.results.parts import Parts
from reportgen.results.store import Report
from reportgen.results.types import BASELINE, GateOutcome


def compare(
    old: Report | None,
    new: Report,
    *,
    old_name: str,
    new_name: str,
    renamed: Mapping[str, str] | None = None,
    rescore: Rescore | None = None,
) -> Diff:
    """Compare two reports. `renamed` maps an old model's or dataset's name to its new one."""
    matching, rules = Matching(old, new, renamed or {}), new.results.gate_rules
    old, matches = matching.old_with_new_names(), matching.matches
    judged = judge(
        matches, [gate for gate in rules if gate.against is None], matching.doubts, rescore
    )
    by_model = {
        (match.new.dataset, match.new.name): own
        for match, own in zip(matches, judged, strict=True)
        if match.new
    }
    gates = check_gates(rules, list(new.models()), by_model)
    gates += _gone(old, new) if old else ()
    parts = Parts.of(
        Diff, [kind.between(matches) for kind in registry.from_all("results", DiffPart)]
    )
    gates += check_data_gates(new, old, parts)
    edits = find_edits(old.results, new.results, matching.models) if old else []
    changes = [change for own in judged for change in own.values()]
    compared = [
        change
        for change in changes
        if change.model != BASELINE and change.verdict not in ("added", "removed")
    ]
    return Diff(
        title=new.results.title,
        old=old_name,
        new=new_name,
        row_names=next(iter(new.results.datasets.values())).row_names,
        passed=all(gate.passed for gate in gates),
        caveats=[*caveats_on(matching, judged, edits), *left_out_caveats(matches, bool(rescore))],
        notes=list(notes_on(matching, judged)),
        edits=edits,
        changes=[change for change in changes if change.scope.kind == "all"],
        class_changes=[change for change in compared if change.scope.kind == "class"],
        slice_changes=[change for change in compared if change.scope.kind == "slice"],
        gap_changes=[change for change in compared if change.scope.kind in ("gap", "ratio")],
        external_changes=[
            change for change in changes if change.scope.kind == "set" and change.model != BASELINE
        ],
        flips=[],
        gates=gates,
        class_word=next(iter(new.results.datasets.values())).class_word,
        parts=parts,
    )


def _gone(old: Report, new: Report) -> Iterator[GateOutcome]:
    """Fail each gate whose named model has left a dataset that it ran on."""
    for gate in new.results.gate_rules:
        for name, dataset in old.results.datasets.items():
            remaining = new.results.datasets[name].models if name in new.results.datasets else {}
            gone = {gate.model, gate.against} & (dataset.models.keys() - remaining)
            for model in sorted(map(str, gone)) if gate.dataset in (None, name) else ():
                yield GateOutcome(
                    metric=gate.metric,
                    model=model,
                    label=next(
                        own.label_of(gate.metric) for own in old.models() if own.dataset == name
                    ),
                    passed=False,
                    dataset=name,
                    test="the model is there",
                    message="it no longer runs on this dataset",
                )
