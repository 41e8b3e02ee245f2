"""Answers a reviewer's questions about a diff: what changed, how much, where, on how many rows."""

from collections.abc import Sequence
from itertools import groupby

from reportgen.diffs.records import Change, Edit
from reportgen.render.cells import change_cell
from reportgen.render.sections import all_sections
from reportgen.render.views import DiffView
from reportgen.render.wording import counted, quoted, shortened
from reportgen.results.notation import mid_sentence, to_places, told_apart
from reportgen.results.types import BASELINE, Estimate

_MOST_NAMED = 3
_LONGEST_VALUE = 60
_HASHED = (": code", ": file contents", ": contents", ": definition")
"""The endings of the edits whose values are hashes, which tell a reader nothing."""
_CLEAR = ("worse", "better", "changed")


def diff_answers(view: DiffView) -> list[tuple[str, str]]:
    """List the answers that a diff has, each with its label."""
    answers = {
        "What changed": edits_in_brief(view.diff.edits),
        "By how much": sizes_in_brief(view),
        "Where": _places(view),
        f"How many {view.diff.row_names[1]}": _flips(view),
    }
    return [(label, text) for label, text in answers.items() if text]


def edits_in_brief(edits: Sequence[Edit]) -> str:
    """Put the first few edits in one sentence, and count the others."""
    # Where columns came or went, the keys that chose them add nothing.
    implied = {
        edit.what.removesuffix("features") + fact
        for edit in edits
        if edit.what.endswith(": features")
        for fact in ("drop", "listed features")
    }
    # Such columns come first, as they may be the cause of other edits, such as to the encoding.
    ordered = sorted(
        edits,
        key=lambda edit: (not edit.what.endswith(": features"), edit.what.endswith(": contents")),
    )
    clauses = [_edit(edit) for edit in ordered if edit.what not in implied]
    return _first_few(clauses, "other edit")


def sizes_in_brief(view: DiffView) -> str:
    """Give the old and new values of the clearest changes, each model's first one first."""
    changes = view.headline_changes
    clear = [change for verdict in _CLEAR for change in changes if change.verdict == verdict]
    unclear = [change for change in changes if change.verdict == "unclear" and change.delta]
    in_doubt = {
        (gate.dataset, gate.model, gate.metric)
        for gate in view.diff.gates
        if gate.unsettled or not gate.passed
    }
    gated = [own for own in clear + unclear if (own.dataset, own.model, own.metric) in in_doubt]
    firsts: dict[str, Change] = {}
    for change in clear or unclear:
        firsts.setdefault(view.name(change), change)
    shown = dict.fromkeys([*gated, *firsts.values(), *clear])
    return _first_few([f"{view.name(own)}: {_size(view, own)}" for own in shown], "other change")


def _first_few(clauses: list[str], noun: str) -> str:
    """Join the first clauses and count the others. Neighbours name a shared subject once."""
    shown = []
    for subject, run in groupby(clauses[:_MOST_NAMED], lambda clause: clause.partition(": ")[0]):
        first, *others = run
        shown += [first, *(clause.removeprefix(f"{subject}: ") for clause in others)]
    if clauses[_MOST_NAMED:]:
        shown.append(f"and {counted(len(clauses) - _MOST_NAMED, noun)}")
    return f"{'; '.join(shown)}." if shown else ""


def _edit(edit: Edit) -> str:
    before, after = (
        None if side is None else shortened(side, _LONGEST_VALUE)
        for side in (edit.before, edit.after)
    )
    if edit.area == "gates":
        return f"{edit.what} ({before or after})"
    if edit.what.endswith(_HASHED):
        return f"{edit.what} changed"
    if edit.what.endswith(": features"):
        dataset = edit.what.removesuffix(": features")
        return f"{dataset} no longer uses {before}" if before else f"{dataset} now uses {after}"
    if before is None:
        return (
            f"{edit.what} set to {after}" if ": " in edit.what else f"{edit.what} added ({after})"
        )
    if after is None:
        return f"{edit.what} removed (was {before})"
    return f"{edit.what} {before} → {after}"


def _size(view: DiffView, change: Change) -> str:
    on_set = "" if change.set is None else f" on {change.set}"
    remark = ""
    if change.verdict == "unclear":
        remark = ", not tested" if change.low is None else ", within noise"
    delta = Estimate(value=change.delta, low=change.low, high=change.high)
    size = change_cell(delta, places := view.places(change)).written(places)
    scores = _scores(view, change, "→")
    return f"{mid_sentence(change.label)}{on_set} {scores} ({size.text}{remark})"


def _scores(view: DiffView, change: Change, between: str) -> str:
    sides, places = (change.before, change.after), view.places(change)
    if change.verdict in _CLEAR:
        return f" {between} ".join(told_apart(*sides, places))
    return f" {between} ".join(to_places(own, places) for own in sides)


def _places(view: DiffView) -> str:
    """Name a discovered slice, and the class or slice of the spec that worsened most.

    What got worse comes first.
    """
    diff = view.diff
    sentences: list[str] = []
    good_news: list[str] = []
    for sections in all_sections():
        (sentences if sections.diff_needs_care(view) else good_news).extend(
            sections.diff_places(view)
        )
    # The positive class's scores are the overall ones, which have been given.
    given = {_figures(change) for change in diff.changes}
    by_class = [change for change in diff.class_changes if _figures(change) not in given]
    worse = [own for own in diff.slice_changes + by_class if own.verdict == "worse"]
    if worse:
        # Only scores, or the changes of one metric, are on one scale.
        first = worse[0]
        alike = (
            own for own in worse if own.metric == first.metric or (own.is_score and first.is_score)
        )
        worst = max(alike, key=lambda change: change.drop)
        place = "In the slice " + quoted(f"{worst.slice}: {worst.slice_value}")
        if worst.class_name is not None:
            place = f"For the {diff.class_word} {quoted(worst.class_name)}"
        scores = _scores(view, worst, "to")
        # The search may have found it too, and names it by its rule.
        rule = quoted(f"{worst.slice} is {worst.slice_value}")
        if not any(scores in text or rule in text for text in sentences):
            sentences.append(
                f"{place}, the {mid_sentence(worst.label)} of {view.name(worst)} worsened from "
                f"{scores}."
            )
    if worse[1:]:
        others = counted(len(worse) - 1, "other score")
        kinds = f"{diff.class_word} or slice" if diff.class_changes else "slice"
        sentences.append(f"{others} by {kinds} worsened too.")
    return " ".join(sentences + good_news)


def _figures(change: Change) -> tuple[object, ...]:
    return change.dataset, change.model, change.metric, change.before, change.after


def _flips(view: DiffView) -> str:
    moved = [own for own in view.diff.flips if own.model != BASELINE and (own.fixed or own.broken)]
    clauses = []
    for flips in sorted(moved, key=lambda flips: -flips.broken):
        bad, good = ("got worse", "got better") if flips.by else ("broken", "fixed")
        among = f", of the {flips.shared_rows:,} that both sides have" if flips.shared_rows else ""
        counts = f"{flips.broken:,} {bad} and {flips.fixed:,} {good}{among}"
        clauses.append(f"{view.name(flips)}: {counts}")
    return _first_few(clauses, "other model")
