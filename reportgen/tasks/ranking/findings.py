"""Says where a ranker's figures rest on omitted queries, unjudged items or ties."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.render.wording import percent
from reportgen.results.notation import mid_sentence, number
from reportgen.results.store import rounded
from reportgen.results.types import Finding
from reportgen.stats.metric import Scoring
from reportgen.stats.standard_errors import t_95
from reportgen.tasks.ranking.metrics import Hits, by_query, rankings_of
from reportgen.tasks.ranking.options import RankingKeys
from reportgen.tasks.ranking.queries import judgements_of
from reportgen.tasks.ranking.rankings import with_random_ties
from reportgen.tasks.ranking.results import Coverage
from reportgen.tasks.ranking.runs import RunFile

_TOP = 10
_MANY_UNJUDGED = 0.3
_LEAST_TIE_EFFECT, _TIE_SHUFFLES = 0.01, 3


def coverage_of(model: EvaluatedModel) -> Coverage:
    """Count what a model's lists omit of the judgements, and what they have beyond them."""
    sample, rankings = model.scoring.sample, rankings_of(model.scoring)
    judgements, ranks, lengths = (
        judgements_of(sample.dataset),
        rankings.places.rank,
        rankings.lengths,
    )
    at_top = judgements.of(sample.rows)[(ranks > 0) & (ranks <= _TOP)]
    judged = np.count_nonzero(~np.isnan(judgements.grades[at_top]))
    returned = int(np.minimum(lengths, _TOP).sum())
    run = getattr(model.definition.finished, "join", None)
    return Coverage(
        omitted_queries=len(np.unique(sample.rows[lengths == 0])),
        other_queries=run.match(judgements.dataset).other_queries
        if isinstance(run, RunFile)
        else 0,
        queries_without_relevant=len(np.unique(sample.rows[sample.truth == 0])),
        relevant=int(sample.truth.sum()),
        relevant_returned=int(Hits.of(model.scoring).is_relevant.sum()),
        median_length=float(np.median(lengths)),
        unjudged_at_top=rounded((returned - int(judged)) / max(1, returned)),
    )


def ranking_findings(model: EvaluatedModel, coverage: Coverage) -> Iterator[Finding]:
    """Check a model's lists against the judgements, and check its ties."""
    yield from _omitted_queries(model, coverage)
    yield from _unjudged_items(model, coverage)
    yield from _tied_scores(model)


def _omitted_queries(model: EvaluatedModel, coverage: Coverage) -> Iterator[Finding]:
    if not coverage.omitted_queries:
        return
    message = (
        f"It returns nothing for {coverage.omitted_queries:,} of the "
        f"{len(np.unique(model.scoring.sample.rows)):,} queries, and scores 0 on those."
    )
    advice = "If the model does answer them, its run is incomplete."
    if coverage.other_queries:
        message += f" Its run has {coverage.other_queries:,} more that the dataset lacks."
        advice = "Check that both files write their queries alike: 007 is not 7."
    yield model.finding("omitted_queries", message, advice)


def _unjudged_items(model: EvaluatedModel, coverage: Coverage) -> Iterator[Finding]:
    judgements = judgements_of(model.study.dataset)
    if not rankings_of(model.scoring).places.rank.any():
        yield model.finding(
            "unjudged_items",
            "None of the items that it returns is judged, so it scores 0.",
            "Check that both files write their items alike: 007 is not 7.",
        )
    elif coverage.unjudged_at_top > _MANY_UNJUDGED:
        # Where only relevant items are listed, as with purchases, the others are meant to count so.
        if (judgements.grades == 0).any():
            yield model.finding(
                "unjudged_items",
                f"Of the items in its top {_TOP}, {percent(coverage.unjudged_at_top)} "
                "are not judged, "
                "and count as not relevant.",
                "Its figures may be too low beside those of a model whose items were judged. "
                "Have them judged too.",
            )


def _tied_scores(model: EvaluatedModel) -> Iterator[Finding]:
    """Report ties whose breaking by id does better or worse than chance would."""
    scoring, rankings = model.scoring, rankings_of(model.scoring)
    dataset, places, lists = scoring.sample.dataset, rankings.places, rankings.lists
    judgements = judgements_of(dataset)
    matters = (places.tie_size > 1) & (judgements.dataset.y[judgements.of(scoring.sample.rows)] > 0)
    if RankingKeys.of(dataset.spec).item is None or not matters.any() or len(scoring.sample) < 2:
        return
    # Only the items with a gain need new places. The others of a tie fill the rest.
    places = places._replace(tie_size=np.where(matters, places.tie_size, 1))
    affected = np.unique(lists[matters])
    sample, tied = scoring.sample.subset(affected), replace(rankings, places=places).take(affected)
    shuffled = (
        Scoring(sample, replace(tied, places=with_random_ties(tied.lists, tied.places, seed)))
        for seed in range(_TIE_SHUFFLES)
    )
    values = by_query(judgements.cutoff, scoring)
    by_chance = values.astype(float)
    by_chance[affected] = np.mean([by_query(judgements.cutoff, each) for each in shuffled], axis=0)
    ours, theirs = (float(scoring.sample.mean(each)[0]) for each in (values, by_chance))
    noise = t_95(len(values) - 1) * (values - by_chance).std(ddof=1) / np.sqrt(len(values))
    if abs(ours - theirs) > max(_LEAST_TIE_EFFECT, 1.5 * noise):
        yield model.finding(
            "tied_scores",
            f"Its {mid_sentence(judgements.cutoff.label)} of {number(ours)} rests on ties, "
            "which are broken by the items' ids. With ties in random order, it is about "
            f"{number(theirs)}.",
            "The ids say something of the grades. Give scores that differ in their first seven "
            "digits, or give the model's own order as `rank`.",
        )
