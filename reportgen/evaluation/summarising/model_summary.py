"""Computes one model's metrics from its predictions, and lets the analyses add to them."""

from dataclasses import dataclass
from functools import partial

from reportgen.evaluation.predicting.runs import ModelRuns
from reportgen.evaluation.study import Study, StudyModel
from reportgen.evaluation.summarising.fold_scores import fold_scores
from reportgen.evaluation.summarising.measuring import Measures, NoisyPredictions, describe_noise
from reportgen.evaluation.summarising.small_data import with_folds
from reportgen.evaluation.summarising.standings import RankScore, rank_score, ranked_on
from reportgen.models.predictions import Predictions
from reportgen.models.thresholds import fixed_threshold
from reportgen.results.measures import ALL_ROWS, Measure, subset_of
from reportgen.results.notation import mid_sentence, score_places, to_places
from reportgen.results.parts import Part
from reportgen.results.types import BASELINE, Finding, FoldScores, Noise, Subset, Threshold
from reportgen.stats.intervals import measure
from reportgen.stats.metric import Scoring
from reportgen.stats.rounding import optional


@dataclass(frozen=True)
class EvaluatedModel:
    """Shows an analysis one model, with its predictions and its metrics."""

    study: Study
    definition: StudyModel
    runs: ModelRuns
    scoring: Scoring
    """Its predictions for the scored rows."""
    measures: Measures
    """The headline metrics, and all that the analyses asked for."""
    train: dict[str, float | None]
    cv: dict[str, FoldScores]
    chance: Measure | None
    """The primary metric of the baseline."""

    @property
    def name(self) -> str:
        """Return its name in the spec."""
        return self.definition.name

    @property
    def primary(self) -> Measure:
        """Return its primary metric on the scored rows."""
        return self.measures[ALL_ROWS][self.study.primary.name]

    @property
    def threshold(self) -> Threshold | None:
        """Return the threshold that gives its labels for the scored rows, if a single one does."""
        if self.study.layout.scored_on == "pooled":  # Each fold tunes its own.
            return fixed_threshold(self.definition.threshold_rule)
        return self.runs.final.threshold

    @property
    def metric_words(self) -> str:
        """Name the primary metric within a sentence."""
        return mid_sentence(self.study.primary.label)

    def skill(self, score: float) -> float:
        """Measure how far a score is from the baseline's; the yardstick for what is large."""
        chance = self.chance and self.chance.estimate.value
        return abs(score - (chance or 0))

    def written(self, value: float | None) -> str:
        """Write a value of the primary metric for a finding, as a table with the baseline does."""
        scores = [own.estimate.value or 0.0 for own in (self.primary, self.chance) if own]
        best = max(scores, key=self.study.primary.merit)
        return to_places(value, score_places(best, max(scores, key=abs)))

    def finding(self, code: str, message: str, advice: str) -> Finding:
        """Make a finding about this model."""
        return Finding(code=code, model=self.name, message=message, advice=advice)


@dataclass(frozen=True, kw_only=True)
class ModelSummary:
    """Holds all that is computed of one model without regard to the others."""

    headline: dict[str, Measure]
    train: dict[str, float | None]
    cv: dict[str, FoldScores]
    validation: Subset | None
    external: dict[str, dict[str, Measure]]
    unseen: Subset | None
    threshold: Threshold | None
    rank_score: RankScore
    noise: Noise
    parts: list[Part]
    findings: list[Finding]


def summarise_model(
    study: Study,
    definition: StudyModel,
    runs: ModelRuns,
    chance: Measure | None,
    measured: Measures,
) -> ModelSummary:
    """Measure a model on every set of rows not yet `measured`, and run the analyses on it."""
    scored, of_metrics = NoisyPredictions.scored(study, runs), study.measure_requests[:1]
    left = [request for request in study.measure_requests if request.scope not in measured]
    scoring, measures = scored.scoring, scored.measure(left) | measured
    train = _training_scores(study, runs)
    if definition.name == BASELINE:
        chance = measures[ALL_ROWS][study.primary.name]
    model = EvaluatedModel(
        study, definition, runs, scoring, measures, train, fold_scores(study, runs.folds), chance
    )
    output = [found for analysis in study.analyses for found in analysis.analyse_model(model)]
    headline = {name: measures[ALL_ROWS][name] for name in study.metrics}
    if definition.name != BASELINE:
        headline = with_folds(study, runs, headline)
    validation = unseen = None
    ranking = model.primary
    if study.layout.validation is not None and runs.validation is not None:
        sample = study.stand_in(study.layout.validation, has_draws=True)
        validated = NoisyPredictions.of(sample, runs, lambda own: own.validation).measure(
            of_metrics
        )[ALL_ROWS]
        validation = subset_of(len(sample), validated)
        if ranked_on(study) == "validation":
            ranking = validated[study.primary.name]
    external = {
        name: NoisyPredictions.of(study.external[name], runs, partial(_on_external, name)).measure(
            of_metrics
        )[ALL_ROWS]
        for name in runs.external
    }
    if study.repeats is not None and not study.repeats.all():
        unseen = _subset(study, scoring.subset(~study.repeats))
    return ModelSummary(
        headline=headline,
        train=train,
        cv=model.cv,
        validation=validation,
        external=external,
        unseen=unseen,
        threshold=runs.final.threshold or model.threshold,
        rank_score=rank_score(study, runs, ranking),
        noise=describe_noise(study, definition, runs, headline),
        parts=[found for found in output if isinstance(found, Part)],
        findings=[
            found for found in output if isinstance(found, Finding) and model.name != BASELINE
        ],
    )


def _on_external(name: str, runs: ModelRuns) -> Predictions:
    return runs.external[name]


def _training_scores(study: Study, runs: ModelRuns) -> dict[str, float | None]:
    if runs.final.train is None or study.layout.scored_on != "test" or not study.trains:
        return {}
    return {
        name: optional(metric.value(runs.final.train)) for name, metric in study.metrics.items()
    }


def _subset(study: Study, scoring: Scoring) -> Subset:
    measures = {name: measure(metric, scoring) for name, metric in study.metrics.items()}
    return subset_of(len(scoring.sample), measures)
