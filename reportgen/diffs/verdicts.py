"""Gives each comparison its interval and its verdict, allowing for the others read with it.

A model's metrics, on the test rows and on any external sets, are one family. The classes and slices
of all models are another, and the gaps between groups a third. Within a family, the ends that gates
test are favoured or, without any, the primary metric. Tables, the top box and gates all use these
same verdicts.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from reportgen.diffs.changes import Comparison, comparisons_of
from reportgen.diffs.gate_scopes import covered_scopes, gated_ends
from reportgen.diffs.left_out import Rescore
from reportgen.diffs.records import Change, Match, Verdict
from reportgen.results.measures import ALL_ROWS, MeasureKey
from reportgen.results.store import rounded
from reportgen.results.types import BASELINE, Gate

if TYPE_CHECKING:
    from reportgen.stats.comparisons import Difference
    from reportgen.stats.families import Tails

Changes = dict[MeasureKey, Change]
_Place = tuple[int, MeasureKey]
"""A match's index, and one of its measures."""
_Family = tuple[str | None, int | None]
_SHARED_FAMILIES = {"class": "parts", "slice": "parts", "gap": "gaps", "ratio": "gaps"}
"""For each kind of scope that all models test together, the name of that family."""
_NEGLIGIBLE = 0.002
"""A drop that is bounded by this share of the figure needs no more rows."""
_MAY_BE_WORSE = (
    "the sides leave different things unscored, and on what both have scored it may be worse; "
    "compare two specs, or a spec and a git ref, to tell"
)


def judge(
    matches: Sequence[Match],
    rules: Sequence[Gate],
    doubts: Mapping[int, str] | None = None,
    rescore: Rescore | None = None,
    only_gated: bool = False,
) -> list[Changes]:
    """Return the changes of each match.

    `rules` are the gates that will test them. `doubts` says, by index, why an added model may
    really be a renamed one. `only_gated` is for changes that are shown nowhere but in the gates:
    the others are left out, so that they widen no interval.
    """
    compared = [comparisons_of(match, rescore) for match in matches]
    if only_gated:
        compared = [_gated(*pair, rules) for pair in zip(matches, compared, strict=True)]
    tails = dict(_tails(matches, compared, rules))
    return [
        {
            key: _change(match, comparison, tails.get((index, key)), (doubts or {}).get(index))
            for key, comparison in compared[index].items()
        }
        for index, match in enumerate(matches)
    ]


def _gated(
    match: Match, compared: dict[MeasureKey, Comparison], rules: Sequence[Gate]
) -> dict[MeasureKey, Comparison]:
    assert match.new is not None
    keys = {
        (gate.metric, scope)
        for gate in rules
        for scope in covered_scopes(gate, match.new, compares=True)
    }
    return {key: own for key, own in compared.items() if key in keys or own.difference is None}


def _tails(
    matches: Sequence[Match], compared: list[dict[MeasureKey, Comparison]], rules: Sequence[Gate]
) -> Iterator[tuple[_Place, "Tails"]]:
    from reportgen.stats.families import FAVOURED_LEVEL, LEVEL, family_tails

    families: dict[_Family, dict[_Place, Difference]] = defaultdict(dict)
    family_of: dict[_Place, _Family] = {}
    for index, (_, new, _) in enumerate(matches):
        for key, comparison in compared[index].items():
            if new and comparison.difference:
                shared = _SHARED_FAMILIES.get(key[1].kind)
                family = shared, None if shared and new.name != BASELINE else index
                families[family][index, key], family_of[index, key] = comparison.difference, family
    lower, upper, levels = set[_Place](), set[_Place](), dict.fromkeys(families, FAVOURED_LEVEL)
    for gate in rules:
        reached = set()
        for index, (_, new, _) in enumerate(matches):
            for key, tests_lower, tests_upper in gated_ends(gate, new) if new else ():
                if (index, key) in family_of and compared[index][key].verdict is None:
                    reached.add(family_of[index, key])
                    lower |= {(index, key)} if tests_lower else set()
                    upper |= {(index, key)} if tests_upper else set()
        for family in reached:  # A gate over many models must not fail more often than one.
            levels[family] = min(levels[family], LEVEL / len(reached))
    for family, members in families.items():
        favoured = [(place in lower, place in upper) for place in members]
        if len(members) > 1 and not any(map(any, favoured)):
            favoured = [
                (is_primary := _is_primary(matches[index], key), is_primary)
                for index, key in members
            ]
        yield from zip(
            members, family_tails(list(members.values()), favoured, levels[family]), strict=True
        )


def _is_primary(match: Match, key: MeasureKey) -> bool:
    return match.new is not None and key == (match.new.data.primary, ALL_ROWS)


def _change(
    match: Match, comparison: Comparison, tails: "Tails | None", doubt: str | None
) -> Change:
    old, new, gap = comparison.old, comparison.new, comparison.difference
    model, measure = match.new or match.old, new or old
    assert model is not None and measure is not None
    before, after = (side.estimate.value if side else None for side in (old, new))
    verdict: Verdict = comparison.verdict or "unclear"
    delta = low = high = rows = to_settle = largest_drop = None
    info, drop, reason = measure.info, 0.0, comparison.reason or doubt
    hidden_drop, hidden_gain = comparison.shift[:: 1 if info.greater_is_better else -1]
    if gap and tails and any(comparison.shift) and (drops := gap.drops(info, *tails)):
        if -hidden_drop < drops[0] <= hidden_gain:
            verdict, gap, reason = "incomparable", None, _MAY_BE_WORSE
    if verdict != "incomparable" and before is not None and after is not None:
        delta = rounded(gap.delta if gap else after - before)
        drop = rounded(
            -info.merit(delta) if info.ideal is None else info.merit(before) - info.merit(after)
        )
    if gap and tails:
        (low, high), (below, above) = gap.ends(*tails), comparison.shift
        low, high = rounded(low - below), rounded(high + above)
        if low > 0 or high < 0:
            verdict = "changed"
        if drops := gap.drops(info, *tails):
            least_drop, largest_drop = (
                rounded(drops[0] - hidden_gain),
                rounded(drops[1] + hidden_drop),
            )
            verdict = "worse" if least_drop > 0 else "better" if largest_drop < 0 else verdict
        sizes = model.data.rows
        rows = sizes["train"] + sizes["test"] if comparison.with_folds else None
        if (
            verdict == "unclear"
            and drop > 0
            and (largest_drop or 0) > _NEGLIGIBLE * abs(before or 0)
        ):
            scored = rows or sizes.get("test", sizes.get("all", 0))
            own = measure.size if measure.scope.kind in ("slice", "set") else None
            factor = gap.rows_factor(tails.above if gap.delta < 0 else tails.below)
            to_settle = int(float(f"{(own or scored) * factor:.2g}"))
    return Change(
        dataset=model.dataset,
        model=model.name,
        metric=measure.metric,
        label=info.label,
        before=before,
        after=after,
        delta=delta,
        low=low,
        high=high,
        paired=comparison.is_paired,
        verdict=verdict,
        greater_is_better=info.greater_is_better,
        ideal=info.ideal,
        drop=drop,
        largest_drop=largest_drop,
        old_model=match.old.name if match.old and match.old.name != model.name else None,
        reason=reason,
        common_rows=comparison.common_rows,
        hidden_drop=rounded(hidden_drop),
        with_folds=rows,
        rows_to_settle=to_settle,
        **measure.scope._asdict(),
    )
