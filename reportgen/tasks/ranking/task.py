"""Defines ranking. A row of its datasets is a query, whose members are the judged items."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from reportgen.data.dataset import Dataset, Rows
from reportgen.data.labels import Labels, ModelLabels
from reportgen.data.sources import Source
from reportgen.data.tables.roles import Roles
from reportgen.errors import Problem
from reportgen.models.formats.base import Answers
from reportgen.models.predictions import Array, Predictions
from reportgen.models.stored.reading import Stored, StoredCells
from reportgen.models.stored.row_pairing import Join
from reportgen.spec.schema import DatasetSpec, PredictionsSpec, Spec
from reportgen.stats.metric import Metric, Scoring
from reportgen.tasks.base import Target, Task
from reportgen.tasks.ranking import metrics, queries
from reportgen.tasks.ranking.baseline import is_pooled, random_order
from reportgen.tasks.ranking.compute import RankingAnalysis
from reportgen.tasks.ranking.cutoffs import USUAL_CUTOFF, WHOLE_LIST_KINDS, Cutoff
from reportgen.tasks.ranking.options import RankingKeys, RunKeys
from reportgen.tasks.ranking.rankings import Rankings, StoredScores, ranked
from reportgen.tasks.ranking.runs import OUTPUT_KEYS, RunFile, read_run, run_columns
from reportgen.tasks.ranking.scores import grades_of, scores_of
from reportgen.tasks.row_losses import RowLoss

if TYPE_CHECKING:
    from reportgen.models.fitted import Fitted
    from reportgen.models.responses import Responses
    from reportgen.models.training_rows import TrainingRows


class Ranking(Task):
    """Puts each query's items in order, the most relevant first."""

    name = family = "ranking"
    reads_every_column = True
    estimator_types = ("regressor", "classifier")
    is_guessed = False
    dataset_keys = ("query", "item", "relevant_from")
    prediction_keys = (*OUTPUT_KEYS, "query", "item")
    metric_names = WHOLE_LIST_KINDS
    metric_families = metrics.FAMILIES
    baseline_label = "A random order"
    row_names = ("query", "queries")
    lists_own_rows = True
    analyses = (RankingAnalysis,)

    # Reading

    def dataset_roles(self, block: DatasetSpec) -> Roles:
        """Read queries and items as ids."""
        keys = RankingKeys.of(block)
        return Roles.of_text_ids(*filter(None, [keys.query, keys.item]))

    def stored_roles(self, spec: PredictionsSpec) -> Roles:
        """Read ranks as numbers, and a run's own query and item columns as ids."""
        ranks = Roles(numbers=tuple(filter(None, [RunKeys.of(spec).rank])))
        return ranks.plus(Roles.of_text_ids(*run_columns(spec).values()))

    def completed_block(self, block: DatasetSpec) -> DatasetSpec:
        """Require the query, and refuse the keys of other tasks."""
        keys = RankingKeys.of(block)
        self.refuse_keys(block, "positive", "classes")
        if keys.query is None:
            raise Problem("Which column says whose list a row is in?", "Add `query:`.")
        if block.id_columns:
            hint = "Remove it. `query` and `item` identify a row."
            raise Problem("`id` does not apply to ranking.", hint, ("id",))
        named = [name for name in (keys.query, keys.item, block.target) if name]
        if len(set(named)) < len(named):
            raise Problem("`query`, `item` and `target` are three different columns.")
        return block

    def with_one_target(self, source: Source, block: DatasetSpec) -> Source:
        """Keep the unjudged items of judged queries."""
        return queries.with_unjudged_items(super().with_one_target(source, block), block)

    def read_target(
        self,
        frame: pd.DataFrame,
        source: Source,
        block: DatasetSpec,
        model_labels: Sequence[ModelLabels],
    ) -> Target:
        """Read each item's gain, which is its grade, or 0 for a negative one."""
        return Target(self, source.target, np.fmax(0, frame[source.target].to_numpy(float)))

    def truth_of(self, dataset: Dataset, frame: pd.DataFrame) -> Array:
        """Read the gains of another version's items, or its queries' numbers of relevant ones."""
        return np.asarray(np.fmax(0, super().truth_of(dataset, frame)))

    def gathered(
        self, spec: Spec, dataset: Dataset, of_whole_rows: dict[str, str], stored: Sequence[Stored]
    ) -> Dataset:
        """Make a row of each query."""
        gathered = queries.gather_queries(dataset, of_whole_rows)
        names = (str(own.metric or own.name) for own in spec.metrics or [] if not own.function)
        judgements = replace(
            queries.judgements_of(gathered),
            is_pooled=is_pooled(gathered.for_models, stored),
            cutoff=next(filter(None, map(Cutoff.parse, names)), USUAL_CUTOFF),
        )
        return replace(gathered, members=judgements)

    def join_stored(self, spec: PredictionsSpec, frame: pd.DataFrame, block: DatasetSpec) -> Join:
        """Join a run on query and item."""
        return RunFile.of(spec, frame, block)

    def read_stored(self, stored: StoredCells) -> Predictions:
        """Read what a run says of some items."""
        return read_run(stored)

    # Models

    def fit(self, training: TrainingRows) -> Fitted:
        """Fit a regressor, a classifier or a ranker to the items' grades."""
        from reportgen.tasks.ranking.fitting import fit_ranker

        return fit_ranker(training)

    def classes_of(
        self, model: Any, dataset: Dataset, meanings: Mapping[str, str]
    ) -> tuple[Labels | None, Any]:
        """Take a classifier's classes for grades."""
        classes = getattr(model, "classes_", None)
        return None, grades_of(classes) if classes is not None and len(classes) else None

    def methods(self, model: Any, labels: Labels | None) -> list[str]:
        """Ask a classifier for its scores, and any other model for its values."""
        if len(getattr(model, "classes_", ())) == 2 and hasattr(model, "decision_function"):
            return ["decision_function"]  # Probabilities near 1 would tie.
        return ["predict_proba" if hasattr(model, "predict_proba") else "predict"]

    def to_predictions(self, responses: Responses, fitted: Fitted) -> Predictions:
        """Give each item one score."""
        values = responses["predict"].ravel() if "predict" in responses else None
        chances, margins = responses.get("predict_proba"), responses.get("decision_function")
        return Predictions(scores_of(Answers(values, chances, margins, fitted.classes)))

    def read_answers(
        self, answers: Answers, dataset: Dataset, meanings: dict[str, str], rows: Rows | None
    ) -> Predictions:
        """Give each item one score."""
        return Predictions(scores_of(answers))

    def gather(self, dataset: Dataset, rows: Rows, predictions: Predictions) -> Predictions:
        """Rank each query's items."""
        sizes, scores = queries.judgements_of(dataset).sizes[rows], predictions.predicted
        assert scores is not None
        lists = np.repeat(np.arange(len(rows)), sizes)
        if not isinstance(predictions, StoredScores):
            if scores.min() == scores.max():  # It must not gain from how the items are named.
                return replace(random_order(dataset, rows), scores=scores)
            places = ranked(lists, scores)
        elif predictions.given_rank is not None:
            places = ranked(lists, predictions.given_rank, are_ranks=True)
        else:
            places = predictions.places or ranked(lists, scores)
        return Rankings(sizes=sizes, scores=scores, places=places)

    def baseline_predictions(self, dataset: Dataset, train: Rows, rows: Rows) -> Predictions:
        """Rank at random."""
        return random_order(dataset, rows)

    # Scoring

    def metrics(self, dataset: Dataset) -> Sequence[Metric]:
        """List the metrics of whole lists. The others are families, such as `ndcg@k`."""
        return [metrics.ranking_metric(Cutoff(kind), dataset) for kind in WHOLE_LIST_KINDS]

    def default_metrics(self, dataset: Dataset) -> Sequence[str]:
        """Rank by NDCG in the top ten."""
        return [USUAL_CUTOFF.name, "map", "mrr"]

    # Single rows

    def row_losses(self, scoring: Scoring) -> Iterator[RowLoss]:
        """Give what each query falls short of 1 by, and what a random order would."""
        sample, judgements = scoring.sample, queries.judgements_of(scoring.sample.dataset)
        cutoff, difficulty = judgements.cutoff, None
        if not judgements.is_pooled:  # Among all items, chance fails on easy and hard ones alike.
            by_chance = Scoring(sample, random_order(sample.dataset, sample.rows))
            difficulty = 1 - metrics.by_query(cutoff, by_chance)
        yield RowLoss(cutoff.name, 1 - metrics.by_query(cutoff, scoring), difficulty)

    def member_answers(self, scoring: Scoring) -> Array:
        """Give 1 over each item's rank, or 0 if it is not returned. Scores would hide the ties."""
        ranks = metrics.rankings_of(scoring).places.rank
        return np.asarray((ranks > 0) / np.maximum(1, ranks))

    def row_answers(self, scoring: Scoring) -> tuple[Array | None, Array]:
        """Give each query's number of relevant items, and its value of the metric."""
        cutoff = queries.judgements_of(scoring.sample.dataset).cutoff
        return scoring.sample.truth.astype(int), metrics.by_query(cutoff, scoring)

    def export_columns(
        self, dataset: Dataset, rows: Rows, predictions: Predictions
    ) -> dict[str, Any]:
        """Lay out each judged item with its grade, score and rank; the last two may be empty."""
        assert isinstance(predictions, Rankings)
        keys, judgements = RankingKeys.of(dataset.spec), queries.judgements_of(dataset)
        items, frame = judgements.of(rows), judgements.dataset.frame
        grades, ranks = judgements.grades[items], predictions.places.rank
        named = {"query": keys.query, "item": keys.item}
        return {key: frame[name].take(items).array for key, name in named.items() if name} | {
            "actual": grades,
            "score": predictions.scores,
            "rank": pd.arrays.IntegerArray(ranks.astype(np.int64), ranks == 0),
        }
