"""Compares each measure of a model's two versions, as far as that needs no other comparison."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from reportgen.diffs.left_out import Rescore, count_other_rows, unknown_shift, with_figure
from reportgen.diffs.matching import one_for_one
from reportgen.diffs.records import Match, Verdict
from reportgen.results.arrays import Resampled
from reportgen.results.measures import Measure, MeasureKey, ReportedModel, Scope

if TYPE_CHECKING:
    from reportgen.stats.comparisons import Difference


@dataclass(frozen=True)
class Comparison:
    """Holds one measure of both sides: with a verdict, or a difference for its family to judge."""

    old: Measure | None
    new: Measure | None
    verdict: Verdict | None = None
    is_paired: bool = False
    difference: "Difference | None" = None
    reason: str | None = None
    with_folds: bool = False
    common_rows: int | None = None
    """If the sides leave out different rows: how many both count. The measures are on those."""
    shift: tuple[float, float] = (0.0, 0.0)
    """If they do, and are not: how far below and above the change on those rows may be."""


def comparisons_of(match: Match, rescore: Rescore | None = None) -> dict[MeasureKey, Comparison]:
    """Compare every measure that either side has, the new side's first."""
    old, new, _ = match
    before = {} if old is None else _with_new_names(old, new or old)
    after = new.measures if new else {}
    found = {
        key: _compare(match, before[key], measure, rescore)
        if key in before
        else Comparison(None, measure, "added")
        for key, measure in after.items()
    }
    found |= {
        key: Comparison(measure, None, "removed")
        for key, measure in before.items()
        if key not in after
    }
    # The rows of a slice or a set on which some figure differs; classes stand for all rows.
    differing = {
        _rows_of(scope)
        for (_, scope), one in found.items()
        if one.difference and not one.difference.agrees
    }
    return {key: _settled_if_equal(one, differing) for key, one in found.items()}


def _rows_of(scope: Scope) -> Scope:
    return scope._replace(class_name=None)


def _new_class_names(old: ReportedModel, new: ReportedModel) -> dict[str, str]:
    """Map each old display name of a class to its new one."""
    theirs = dict(zip(new.data.labels, new.data.classes or [], strict=True))
    ours = zip(old.data.labels, old.data.classes or [], strict=True)
    return {name: theirs[label] for label, name in ours if label in theirs}


def _why_incomparable(match: Match, old: Measure, new: Measure) -> str | None:
    assert match.old is not None and match.new is not None
    before, after = match.old.data, match.new.data
    if before.task != after.task:
        return f"the task changed from {before.task} to {after.task}"
    if before.target != after.target and before.fingerprint != after.fingerprint:
        return f"the target changed from {before.target} to {after.target}"
    if before.fingerprint != after.fingerprint:
        if before.weighted != after.weighted:
            return f"only the {'old' if before.weighted else 'new'} side weights its rows"
        if before.weights and after.weights and before.weights != after.weights:
            return f"the weights changed from {before.weights} to {after.weights}"
    if (before.scored_on == "in-sample") != (after.scored_on == "in-sample"):
        return "one side is scored in-sample, and the other on held-out rows"
    if before.positive and new.scope.class_name is None:
        if (
            _new_class_names(match.old, match.new).get(before.positive, before.positive)
            != after.positive
        ):
            return f"the positive class changed from {before.positive} to {after.positive}"
    if old.info.definition != new.info.definition:
        return "the metric's definition changed"
    if before is not after:  # The models of one report are compared as its spec defines them.
        for part in match.new.result.parts:
            if reason := part.why_incomparable(match.old, match.new, old, new):
                return reason
    return None


def _with_new_names(old: ReportedModel, new: ReportedModel) -> Mapping[MeasureKey, Measure]:
    """Return the old measures under the new names of their classes and external sets."""
    classes, renamed = _new_class_names(old, new), []
    sets = one_for_one(old.result.external, new.result.external)
    for measure in old.measures.values():
        if (name := measure.scope.class_name) in classes:
            measure = replace(measure, scope=Scope(classes[name]))
        elif (name := measure.scope.set) in sets:
            measure = replace(measure, scope=measure.scope._replace(set=sets[name]))
        renamed.append(measure)
    return {measure.key: measure for measure in renamed}


def _compare(match: Match, old: Measure, new: Measure, rescore: Rescore | None) -> Comparison:
    from reportgen.stats.comparisons import difference, difference_of_estimates
    from reportgen.stats.gap_differences import gap_difference

    assert match.old is not None and match.new is not None
    before, after = old.estimate, new.estimate
    # An external set has rows of its own, whatever happened to the test rows.
    is_paired = old.rows_hash == new.rows_hash and (
        match.is_paired if new.scope.set is None else bool(new.rows_hash)
    )
    if reason := _why_incomparable(match, old, new):
        return Comparison(old, new, "incomparable", reason=reason)
    if before.value is None and after.value is None:
        return Comparison(
            old, new, "same", is_paired, reason=f"undefined on both sides: {after.reason}"
        )
    if before.value is None or after.value is None:
        side, why = ("old", before.reason) if before.value is None else ("new", after.reason)
        return Comparison(
            old, new, "incomparable", is_paired, reason=f"undefined on the {side} side: {why}"
        )
    if is_paired and count_other_rows(old, new):
        return _on_common_rows(
            old, new, rescore and rescore(match, new.key), match.new.data.row_names[1]
        )
    gap, with_folds = None, False
    # Release 0.1.0 stored neither the resamples nor the fingerprint of an external set.
    has_only_estimate = new.scope.set is not None and not (old.rows_hash and new.rows_hash)
    if new.between and old.between:
        gap = gap_difference(new.between, old.between, is_paired, new.scope.kind == "ratio")
    elif new.resampled and old.resampled:
        folds = {side.data_arrays.folds_fingerprint for side in (match.old, match.new)}
        with_folds = (
            is_paired
            and len(folds) == 1
            and bool(new.resampled.with_folds and old.resampled.with_folds)
        )
        gap = difference(new.resampled, old.resampled, is_paired, with_folds)
    elif has_only_estimate:
        gap = difference_of_estimates(after, before)
    if gap is not None:
        return Comparison(old, new, None, is_paired, gap, with_folds=with_folds)
    is_same = before.value == after.value and (is_paired or has_only_estimate)
    reason = (after if after.low is None else before).reason or "no interval"
    return Comparison(old, new, "same" if is_same else "unclear", is_paired, reason=reason)


def _on_common_rows(
    old: Measure, new: Measure, rescored: tuple[Resampled, Resampled] | None, rows: str
) -> Comparison:
    """Compare figures that leave out different rows: on the others, or else within bounds."""
    from reportgen.stats.comparisons import difference

    before, after = rescored or (old.resampled, new.resampled)
    gap = difference(after, before, paired=True) if before and after else None
    if not (before and after and after.counted and gap):
        reason = f"too few {rows} are scored on both sides"
        return Comparison(old, new, "incomparable", True, reason=reason)
    if rescored:
        sides = with_figure(old, before), with_figure(new, after)
        reason = f"on the {after.counted.rows:,} {rows} that both sides have scored"
        return Comparison(*sides, None, True, gap, reason, common_rows=after.counted.rows)
    reason = f"the sides skip different {rows}, and the interval allows for what that may hide"
    gap = replace(gap, agrees=False)
    return Comparison(old, new, None, True, gap, reason, shift=unknown_shift(before, after))


def _settled_if_equal(comparison: Comparison, differing: set[Scope]) -> Comparison:
    """Call figures the same if the sides predict alike on their rows, as far as is known.

    Only where they predict alike on all rows is the change known to be 0. Otherwise it keeps its
    difference, since two models that agree on these rows may still disagree on others.
    """
    from reportgen.stats.comparisons import have_equal_predictions

    old, new, gap = comparison.old, comparison.new, comparison.difference
    if not (gap and gap.agrees and old and new):
        return comparison
    are_equal = have_equal_predictions(new.resampled, old.resampled)
    if are_equal or (are_equal is None and not differing):
        exact = replace(
            gap, centre=0.0, uncertainty=gap.uncertainty._replace(error=0.0), step=0.0, unseen=0.0
        )
        return replace(comparison, verdict="same", difference=exact, with_folds=False)
    agree_here = bool(new.between) or (
        new.scope.kind == "slice" and _rows_of(new.scope) not in differing
    )
    if gap.uncertainty.error == gap.unseen == 0:
        reason = "no interval: the predictions differ, but the figure is equal on every resample"
        return Comparison(old, new, "same" if agree_here else "unclear", True, reason=reason)
    return replace(comparison, verdict="same") if agree_here else comparison
