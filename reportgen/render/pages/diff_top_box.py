"""Writes the sentences at the top of a diff: the gates, what moved, and what cannot be told."""

from collections.abc import Iterator, Sequence

from reportgen.diffs.gates import DROP_TEST
from reportgen.diffs.records import Change
from reportgen.render.blocks import Tone, TopBox
from reportgen.render.pages.diff_answers import diff_answers
from reportgen.render.pages.top_box import gate_summary
from reportgen.render.sections import all_sections
from reportgen.render.views import DiffView
from reportgen.render.wording import because, joined
from reportgen.results.measures import Scope
from reportgen.results.notation import mid_sentence, visible

_MOST_NAMED_MODELS, _MOST_UNSETTLED = 3, 2
_ROUGHEST = 20
"""Where a drop could be so many times what was seen, a count of the rows needed means little."""
_ADVICE = {"bad": "Do not merge", "warn": "Check before you merge", "": "OK to merge"}
_MOVED = {"worse": "worse", "better": "better", "changed": "different"}


def diff_top_box(view: DiffView, is_proposed: bool = True) -> TopBox:
    """Say whether to merge, which metrics moved, and what the rows are too few to tell.

    A step between stored versions is no longer proposed, so it gets no advice on merging.
    """
    diff, changes = view.diff, view.headline_changes
    details = [text for sections in all_sections() for text in sections.diff_sentences(view)]
    details += (unsettled := list(_unsettled(view, changes)))
    overall = [change for change in changes if change.set is None]
    for verdict in ("added", "removed"):
        if names := _subjects(view, overall, verdict):
            details.append(f"{verdict.capitalize()}: {joined(names)}.")
    if not diff.gates:
        advice = ", so whether to merge is up to you" if is_proposed else ""
        details.append(f"No gate was checked{advice}.")
    in_parts = (*diff.slice_changes, *diff.class_changes, *diff.gap_changes)
    needs_care = (
        unsettled
        or diff.caveats
        or any(sections.diff_needs_care(view) for sections in all_sections())
        or any(change.verdict == "worse" for change in in_parts)
        or any(gate.unsettled for gate in diff.gates)
        or any(change.verdict in ("worse", "incomparable") for change in changes)
    )
    tone: Tone = "bad" if not diff.passed else "warn" if needs_care else ""
    gates = f"{gate_summary(diff.gates)}. " if diff.gates else ""
    if gates and is_proposed:
        gates = f"{_ADVICE[tone]}: {gates}"
    return TopBox(gates + what_moved(view), " ".join(details), tone, diff_answers(view))


def what_moved(view: DiffView) -> str:
    """Say which models got better or worse overall, and what cannot be compared."""
    changes = view.headline_changes
    verdicts = {change.verdict for change in changes}
    sentences, other = [], ""
    if lost := _subjects(view, changes, "incomparable"):
        reasons = {change.reason for change in changes if change.verdict == "incomparable"}
        reason = reasons.pop() if len(reasons) == 1 else None
        sentences.append(because(f"{joined(lost)} cannot be compared", reason))
        other = "other "
    if moved := [clause for verdict in _MOVED for clause in _clauses(view, changes, verdict)]:
        sentences.insert(0, f"{'; '.join(moved)}.")
    elif "unclear" in verdicts:
        sentences.append(f"No {other}overall score is clearly better or worse.")
    elif "same" in verdicts:
        sentences.append(f"No {other}overall score changed.")
    return " ".join(sentences) or "No score can be compared."


def _clauses(view: DiffView, changes: Sequence[Change], verdict: str) -> list[str]:
    labels: dict[str, dict[str | None, list[str]]] = {}
    for change in changes:
        if change.verdict == verdict:
            by_set = labels.setdefault(view.name(change), {})
            by_set.setdefault(change.set, []).append(mid_sentence(change.label))
    if len(labels) > _MOST_NAMED_MODELS:
        return [f"{joined(list(labels))} are {_MOVED[verdict]} on at least one metric"]
    return [
        f"{model} is {_MOVED[verdict]} on "
        + ", and on ".join(joined(names) + _in_set(name) for name, names in by_set.items())
        for model, by_set in labels.items()
    ]


def _in_set(name: str | None) -> str:
    return "" if name is None else f" in the external set {name}"


def _unsettled(view: DiffView, changes: Sequence[Change]) -> Iterator[str]:
    """For each model that is not clearly worse, name one drop that too few rows leave open."""
    gated = {
        (gate.dataset, gate.model, gate.metric, gate.set)
        for gate in view.diff.gates
        if gate.unsettled
    }
    # Where even the worst case is within its `max_drop`, the spec has accepted the drop.
    accepted = {
        (gate.dataset, gate.model, gate.metric, Scope.of(gate))
        for gate in view.diff.gates
        if gate.passed
        and not gate.unsettled
        and gate.test.startswith(DROP_TEST)
        and ", against " not in gate.test
    }
    settled = {view.name(change) for change in changes if change.verdict == "worse"}
    first: dict[str, Change] = {}
    for is_gated in (True, False):  # A gated metric comes before the primary one.
        for change in changes:
            has_gate = (change.dataset, change.model, change.metric, change.set) in gated
            is_accepted = (change.dataset, change.model, change.metric, change.scope) in accepted
            if (
                change.rows_to_settle
                and has_gate == is_gated
                and (is_gated or not (is_accepted or view.name(change) in settled))
            ):
                first.setdefault(view.name(change), change)
    for name, change in list(first.items())[:_MOST_UNSETTLED]:
        places = view.places(change)
        drop, most = (visible(size or 0.0, places) for size in (change.drop, change.largest_drop))
        doubt = "real" if most == drop else f"up to {most} worse"
        rows = view.diff.row_names[1] if change.with_folds else f"test {view.diff.row_names[1]}"
        needed = f"about {change.rows_to_settle:,} {rows}"
        if change.drop * _ROUGHEST < (change.largest_drop or 0.0):
            needed = f"only far more {rows}"
        yield (
            f"The {mid_sentence(change.label)} of {name}{_in_set(change.set)} worsened by {drop}. "
            f"That may be noise, or it may be {doubt}; {needed} would tell."
        )
    if others := list(first)[_MOST_UNSETTLED:]:
        yield f"There are also too few to tell for {joined(others)}."


def _subjects(view: DiffView, changes: Sequence[Change], verdict: str) -> list[str]:
    """Name the models to which a verdict applies throughout, then the metrics of the others."""
    mixed = {(change.dataset, change.model) for change in changes if change.verdict != verdict}
    subjects = (
        change.label if (change.dataset, change.model) in mixed else view.name(change)
        for change in changes
        if change.verdict == verdict
    )
    return list(dict.fromkeys(subjects))
