"""Defines what a report and a diff store about rankings."""

from collections.abc import Sequence
from typing import Self

from reportgen.diffs.records import DiffPart, Match
from reportgen.results.arrays import ModelArrays
from reportgen.results.parts import Part, Record
from reportgen.results.types import Estimate, ModelResult


class Coverage(Record, frozen=True, kw_only=True):
    """Says how far a model's lists and the judgements meet, on the scored queries."""

    omitted_queries: int
    """Judged queries for which it returns nothing."""
    other_queries: int
    """Queries of its run that the dataset lacks."""
    queries_without_relevant: int = 0
    relevant: int
    relevant_returned: int
    median_length: float
    unjudged_at_top: float
    """The share of the items in its top tens that have no grade."""


class RankingResults(Part, frozen=True, kw_only=True):
    """Holds what a model's lists cover."""

    extends = ModelResult

    ranking_coverage: Coverage | None = None


class RankingArrays(Part, frozen=True, kw_only=True):
    """Holds the data of a ranker's figures."""

    extends = ModelArrays

    depths: list[int] = []
    by_depth: dict[str, list[Estimate]] = {}
    """By the kind of metric, such as `ndcg`, its value at each depth."""
    query_metric: str = ""
    """The label of the metric by which single queries are judged."""
    queries_by_tenth: list[int] = []
    """How many queries score from 0 to under 0.1, and so on, up to and with 1."""
    queries_at_zero: int = 0


class ShownQuery(Record, frozen=True, kw_only=True):
    """Holds one query's value of a metric."""

    query: str | None
    """Its id, where `show_rows` allows that."""
    relevant: int
    value: float
    first_relevant: int | None
    """The rank of its first relevant item, if it returns any."""
    before: float | None = None
    """In a diff, the old side's value."""


class WorstQueries(Part, frozen=True, kw_only=True):
    """Holds the queries that a model ranks worst."""

    extends = ModelResult
    shows_rows_by = "show_rows"

    worst_queries: list[ShownQuery] = []


class QueryChanges(Record, frozen=True, kw_only=True):
    """Holds how one model's queries changed between its two versions."""

    dataset: str
    model: str
    metric: str
    """Its label."""
    queries: int
    changes: list[float]
    """Ascending: each query's change or, of many queries, an even selection."""
    worse: list[ShownQuery]
    better: list[ShownQuery]


class ChangedQueries(DiffPart, frozen=True, kw_only=True):
    """Holds the queries that changed most, for each model that has any."""

    changed_queries: list[QueryChanges] = []


class TiedScores(DiffPart, frozen=True, kw_only=True):
    """Holds a sentence for each changed model whose figures, on either side, rest on ties."""

    tied_scores: list[str] = []

    @classmethod
    def between(cls, matches: Sequence[Match]) -> Self:
        """Repeat the findings about ties, by which a model with one score for all may gain."""
        return cls(
            tied_scores=[
                f"On the {side} side, {model.name}: {finding.message}"
                for old, new, _ in matches
                if old and new and old.result.metrics != new.result.metrics
                for side, model in (("old", old), ("new", new))
                for finding in model.data.findings
                if (finding.code, finding.model) == ("tied_scores", model.name)
            ]
        )
