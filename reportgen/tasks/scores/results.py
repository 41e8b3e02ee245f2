"""Defines what a report stores about scored items."""

from collections.abc import Iterator, Sequence

from reportgen.diffs.matching import one_for_one
from reportgen.diffs.records import DiffPart, Match
from reportgen.results.arrays import Histogram, ModelArrays
from reportgen.results.measures import Measure, ReportedModel
from reportgen.results.parts import Part, Record
from reportgen.results.types import DatasetResult, Estimate, ModelResult

TASK = "scores"


class Unscored(Record, frozen=True, kw_only=True):
    """Counts what lacks one of a model's scores."""

    items: int
    """Those that lack it in at least one run."""
    share: float
    """Of an item's runs, on average."""
    counted_as: float | None
    """None if they are skipped."""

    @property
    def treatment(self) -> str:
        """Say what was done with them."""
        return "left out" if self.counted_as is None else f"counted as {self.counted_as:g}"


class ItemCounts(Part, frozen=True, kw_only=True):
    """Says how often a model ran on each item, and what was not scored."""

    extends = ModelResult

    fewest_runs: int = 1
    most_runs: int = 1
    items_run: int = 0
    runs: int = 0
    logged_runs: int = 0
    """Those of all the runs that left a line."""
    unscored: dict[str, Unscored] = {}
    """By score, for those that some test item lacks."""
    unscored_by_set: dict[str, dict[str, Unscored]] = {}
    """The same for each external set."""

    @property
    def unscored_in_sets(self) -> dict[str | None, dict[str, Unscored]]:
        """Return the counts of each set, with those of the test items under None."""
        return {None: self.unscored} | dict(self.unscored_by_set.items())


class ScoresTaken(Part, frozen=True, kw_only=True):
    """Says which score each metric with a name of its own, such as pass@k, is of."""

    extends = ModelResult

    scores_taken: dict[str, str] = {}

    def why_incomparable(
        self, old: ReportedModel, new: ReportedModel, before: Measure, after: Measure
    ) -> str | None:
        """Refuse to compare one score with another."""
        was = old.result.part(ScoresTaken).scores_taken.get(before.metric)
        now = self.scores_taken.get(after.metric)
        return f"its score changed from {was} to {now}" if was and now and was != now else None


class UnscoredRule(Record, frozen=True, kw_only=True):
    """Says what an unscored run counts as in one metric, and whether that matters."""

    counted_as: float | None
    """None if it is skipped."""
    is_used: bool
    """Some run is unscored, in any set."""
    is_used_in_part: bool
    """Some item has both scored and unscored runs."""


class UnscoredRules(Part, frozen=True, kw_only=True):
    """Holds a model's `unscored`, which is part of what its metrics mean."""

    extends = ModelResult

    unscored_rules: dict[str, UnscoredRule] = {}
    """By metric, for those that have one."""

    def why_incomparable(
        self, old: ReportedModel, new: ReportedModel, before: Measure, after: Measure
    ) -> str | None:
        """Refuse to take a change of the rule for a change of the model."""
        was = old.result.part(UnscoredRules).unscored_rules.get(before.metric)
        now = self.unscored_rules.get(after.metric)
        if not (was and now) or was.counted_as == now.counted_as:
            return None
        # Items that the new side skips as a whole are left out of both.
        matters = now.is_used_in_part if now.counted_as is None else was.is_used or now.is_used
        first, second = (
            "skip" if own.counted_as is None else f"{own.counted_as:g}" for own in (was, now)
        )
        reason = f"what an unscored item counts as changed from {first} to {second}"
        return reason if matters else None


class Distributions(Part, frozen=True, kw_only=True):
    """Holds the data of a model's figures."""

    extends = ModelArrays

    distributions: dict[str, Histogram] = {}
    """By metric, each with the one series 'items'. With as many edges as counts, an edge is a
    value that items have exactly."""
    bounds: dict[str, tuple[float, float]] = {}
    """By metric, what half of the items are at or below, and what nine in ten are."""


class Duel(Record, frozen=True, kw_only=True):
    """Compares two models on one metric, on the items that both have scored."""

    metric: str
    model: str
    other: str
    wins: int
    ties: int
    losses: int
    difference: Estimate
    """The model's mean minus the other's."""

    @property
    def items(self) -> int:
        """Count the items that both have scored."""
        return self.wins + self.ties + self.losses


class Duels(Part, frozen=True, kw_only=True):
    """Compares models two at a time, and says which metrics are costs."""

    extends = DatasetResult

    head_to_head: list[Duel] = []
    cost_metrics: list[str] = []


class UnscoredChange(Record, frozen=True, kw_only=True):
    """Says how what lacks a score differs between a model's two versions."""

    dataset: str
    model: str
    set: str | None = None
    """None for the test items."""
    score: str
    before: Unscored | None
    after: Unscored | None

    @property
    def has_risen(self) -> bool:
        """Tell whether the new version leaves more unscored."""
        return bool(self.after and self.after.share > (self.before.share if self.before else 0))


class FewerItems(Record, frozen=True, kw_only=True):
    """Says that a dataset has lost items, as a model's own log does where it gave no answer."""

    dataset: str
    before: int
    after: int


class UnscoredChanges(DiffPart, frozen=True, kw_only=True):
    """Lists the scores that more or fewer items lack than before."""

    unscored: list[UnscoredChange] = []
    fewer_items: list[FewerItems] = []

    @classmethod
    def between(cls, matches: Sequence[Match]) -> "UnscoredChanges":
        """Compare each model's counts."""
        sizes = {
            new.dataset: (old.data.rows.get("test", 0), new.data.rows.get("test", 0))
            for old, new, _ in matches
            if old and new and old.data.task == new.data.task == TASK
        }
        return cls(
            unscored=[change for match in matches for change in _changes(match)],
            fewer_items=[
                FewerItems(dataset=dataset, before=before, after=after)
                for dataset, (before, after) in sizes.items()
                if after < before
            ],
        )


def _changes(match: Match) -> Iterator[UnscoredChange]:
    """Compare the counts of each set that both sides have."""
    old, new, _ = match
    if not (old and new):
        return
    was, now = (side.result.part(ItemCounts).unscored_in_sets for side in (old, new))
    renamed = one_for_one(old.result.external, new.result.external)
    for old_name, before in was.items():
        if (name := old_name and renamed.get(old_name, old_name)) not in now:
            continue
        for score in now[name] | before:
            if before.get(score) != now[name].get(score):
                yield UnscoredChange(
                    dataset=new.dataset,
                    model=new.name,
                    set=name,
                    score=score,
                    before=before.get(score),
                    after=now[name].get(score),
                )


class FewerRuns(Record, frozen=True, kw_only=True):
    """Counts the runs that a model's items have lost."""

    dataset: str
    model: str
    runs: int
    unnoticed: int
    """Those of them that do not count as unscored."""
    items: int | None = None
    """That have fewer; None without the rows, where only the totals are compared."""


class RunChanges(DiffPart, frozen=True, kw_only=True):
    """Lists the models whose items have fewer runs than before."""

    fewer_runs: list[FewerRuns] = []

    @classmethod
    def between(cls, matches: Sequence[Match]) -> "RunChanges":
        """Compare each model's runs with what the old version had for as many items."""
        return cls(fewer_runs=list(filter(None, map(_fewer_runs, matches))))


def _fewer_runs(match: Match) -> FewerRuns | None:
    old, new, _ = match
    if not (old and new and old.result.part(ItemCounts).items_run):
        return None
    before, after = (side.result.part(ItemCounts) for side in (old, new))
    scale = after.items_run / before.items_run
    if (runs := round(before.logged_runs * scale) - after.logged_runs) <= 0:
        return None
    unnoticed = min(runs, max(0, round(before.runs * scale) - after.runs))
    return FewerRuns(dataset=new.dataset, model=new.name, runs=runs, unnoticed=unnoticed)
