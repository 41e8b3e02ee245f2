"""Trains a model once on some rows: its search, its fit and its threshold."""

from dataclasses import dataclass, field, replace

import numpy as np

from reportgen.data.dataset import Rows
from reportgen.data.folds import Fold
from reportgen.engine.fit import Fit, Outcome, Procedure
from reportgen.errors import ReportgenError
from reportgen.evaluation.study import ParameterChoice, Study, StudyModel
from reportgen.models.predictions import Predictions, joined
from reportgen.models.thresholds import fixed_threshold, labelled
from reportgen.results.privacy import public_value
from reportgen.results.remarks import Refusal, Remark
from reportgen.results.store import rounded
from reportgen.results.types import Candidate, Search, Threshold
from reportgen.stats.metric import Scoring
from reportgen.stats.sample import Sample

FAILED_CANDIDATE = "FailedCandidate"
MOST_TRAIN_SCORED = 10_000
_MOST_TRAIN_CELLS = 200_000
_MOST_TINY_FOLDS = 20


@dataclass(frozen=True)
class Run:
    """Holds what one training gave. With an `error`, which must be allowed, it holds no more."""

    train: Scoring | None = None
    held_out: list[Scoring] = field(default_factory=list)
    """One for each set of rows that it was asked to predict."""
    threshold: Threshold | None = None
    retuned: list[Threshold] = field(default_factory=list)
    """The thresholds that resamples of the tuning rows gave, if asked for; ascending."""
    search: Search | None = None
    chosen: ParameterChoice | None = None
    """The candidate that its search found best."""
    outcome: Outcome = field(default_factory=Outcome)
    error: str | None = None
    """In words that a site may show."""


def train_scored_folds(study: Study) -> slice:
    """Pick the folds that give a training score: all, or only some if the folds are tiny."""
    layout = study.layout
    return slice(None, None, -(-len(layout.folds) // _MOST_TINY_FOLDS) if layout.pools_folds else 1)


class SharedRows:
    """Makes the sets of rows that all of a study's models use, each only once."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._samples: dict[int, Sample] = {}
        self._inner: dict[int, tuple[Rows, list[Fold]]] = {}
        self._model_rows: dict[int, tuple[Rows, Rows]] = {}
        self._train_samples: dict[int, tuple[Rows, Rows]] = {}
        if study.inner is study.layout.folding and study.layout.folds:
            self._inner[id(study.layout.train)] = study.layout.train, study.layout.folds
        held = [id(rows) for _, rows in study.layout.folds]
        self._without_train_score = set(held) - set(held[train_scored_folds(study)])

    def scoring(self, rows: Rows, predictions: Predictions) -> Scoring:
        """Pair predictions with their rows, to be scored without intervals."""
        sample = self._samples.setdefault(id(rows), self.study.stand_in(rows))
        return Scoring(sample, predictions)

    def model_rows(self, rows: Rows) -> Rows:
        """Find the rows that a model sees of some."""
        if id(rows) not in self._model_rows:
            self._model_rows[id(rows)] = rows, self.study.dataset.model_rows(rows)
        return self._model_rows[id(rows)][1]

    def inner_folds(self, rows: Rows) -> list[Fold]:
        """Fold some training rows, for a search or a threshold."""
        if not self.study.dataset.task.holds_out_rows:
            return [(rows, rows)]
        if id(rows) not in self._inner:
            self._inner[id(rows)] = rows, self.study.inner.split_for_tuning(rows)
        return self._inner[id(rows)][1]

    def train_sample(self, train: Rows, held_out: list[Rows]) -> tuple[Rows, ...]:
        """Pick the training rows that give the training score: all of them, or an even spread.

        The tuple is empty for a fold whose training score is not used.
        """
        dataset = self.study.dataset
        if any(id(rows) in self._without_train_score for rows in held_out):
            return ()
        classes = len(dataset.classes.names) if dataset.has_labels else 1
        most = min(MOST_TRAIN_SCORED, _MOST_TRAIN_CELLS // classes)
        if len(train) <= most or not dataset.task.holds_out_rows:
            return (train,)
        spread = train[np.linspace(0, len(train) - 1, most).astype(int)]
        return (self._train_samples.setdefault(id(train), (train, spread))[1],)


class Trainer:
    """Trains one model.

    `fixed` sets some parameters, as at one point of a validation curve. Each `training` after 0 has
    other seeds.
    """

    def __init__(
        self,
        shared_rows: SharedRows,
        model: StudyModel,
        fixed: ParameterChoice | None = None,
        training: int = 0,
        keeps_scores: bool = True,
    ) -> None:
        assert model.recipe is not None
        self._shared_rows, self._study, self._model = shared_rows, shared_rows.study, model
        self._keeps_scores = keeps_scores
        fixed = fixed or ParameterChoice({}, {})
        searched = {}
        for candidate in model.candidates:
            written = {
                key: value for key, value in candidate.written.items() if key not in fixed.written
            }
            if written:
                searched[repr(written)] = ParameterChoice(written, candidate.params | fixed.params)
        self._candidates = list(searched.values())
        changes = [candidate.params for candidate in self._candidates] or [fixed.params]
        self._recipes = [
            model.recipe.varied(params) if params else model.recipe for params in changes
        ]
        if training:
            from reportgen.models.trainable.seeds import reseeded

            self._recipes = [reseeded(recipe, training) for recipe in self._recipes]

    def run(
        self,
        train: Rows,
        held_out: list[Rows],
        *,
        needs_labels: bool = True,
        may_fail: bool = False,
        keep_model: bool = False,
        retunes: bool = False,
    ) -> Procedure[Run]:
        """Train on some rows, and predict each of the held-out sets."""
        try:
            return (
                yield from self._run(train, held_out, needs_labels, may_fail, keep_model, retunes)
            )
        except ReportgenError as error:
            if may_fail:
                remark = Remark.of_error(error)
                remark.tell(f"A fit of {self._model.name} failed", self._study.dataset.scratch)
                return Run(error=remark.public)
            raise ReportgenError(f"The model '{self._model.name}' failed. {error}") from None

    def _run(
        self,
        train: Rows,
        held_out: list[Rows],
        needs_labels: bool,
        may_fail: bool,
        keep_model: bool,
        retunes: bool,
    ) -> Procedure[Run]:
        shared_rows, rule = self._shared_rows, self._model.threshold_rule
        best, search, warned = 0, None, list[Remark]()
        if self._candidates:
            best, search, warned = yield from self._search(train)
        tunes = rule is not None and rule.spec.is_tuned and needs_labels
        on_validation = train is self._study.layout.train and any(
            rows is self._study.layout.validation for rows in held_out[:-1]
        )
        train_sample = shared_rows.train_sample(train, held_out)
        predicted = (*train_sample, *held_out)
        fits = [self._fit(best, train, predicted, may_fail, keep_model)]
        fits += self._inner_fits(best, train, may_fail) if tunes and not on_validation else []
        outcome, *inner = outcomes = yield fits
        if refusals := [done.refusal for done in outcomes if done.refusal]:
            raise Refusal(refusals[0])
        outputs = outcome.predictions
        threshold, retuned = fixed_threshold(rule), []
        if tunes and rule is not None:
            if on_validation:
                rows, scores = held_out[0], outputs[len(train_sample)]
            else:
                rows = np.concatenate([fit.predict[-1] for fit in fits[1:]])
                scores = joined([done.predictions[-1] for done in inner])
            scoring = Scoring(Sample(self._study.dataset, rows), scores)
            task = self._study.dataset.task
            threshold = task.tune(rule, scoring, "validation" if on_validation else "folds")
            if retunes:
                retuned = task.retune(rule, self._study.with_draws(rows, scores), threshold)
        scorings = [
            self._scoring(rows, output, threshold)
            for rows, output in zip(predicted, outputs, strict=True)
        ]
        train_scoring = scorings.pop(0) if train_sample else None
        outcome = replace(outcome, predictions=[], warnings=outcome.warnings + warned)
        chosen = self._candidates[best] if self._candidates else None
        return Run(train_scoring, scorings, threshold, retuned, search, chosen, outcome)

    def _search(self, train: Rows) -> Procedure[tuple[int, Search, list[Remark]]]:
        primary, threshold = self._study.primary, fixed_threshold(self._model.threshold_rule)
        fits = [
            fit
            for index in range(len(self._recipes))
            for fit in self._inner_fits(index, train, True)
        ]
        outcomes = yield fits
        held_out = [held for _, held in self._shared_rows.inner_folds(train)] * len(self._recipes)
        values = [
            np.nan
            if outcome.error
            else primary.value(self._scoring(rows, outcome.predictions[-1], threshold))
            for rows, outcome in zip(held_out, outcomes, strict=True)
        ]
        scores = np.ma.masked_invalid(values).reshape(len(self._recipes), -1).mean(axis=1)
        failed = np.reshape([bool(outcome.error) for outcome in outcomes], (len(scores), -1))
        scores[failed.any(axis=1)] = np.ma.masked
        errors = [outcome.error for outcome in outcomes if outcome.error]
        if scores.count() == 0:
            cause = errors[0] if errors else f"The metric '{primary.name}' is undefined for them."
            raise ReportgenError(f"No candidate of its search could be scored. {cause}")
        best = int(primary.merit(scores).argmax())
        candidates = [
            Candidate(
                params=public_value(tried.written), score=None if score is None else rounded(score)
            )
            for tried, score in zip(self._candidates, scores.tolist(), strict=True)
        ]
        refusals = [outcome.refusal for outcome in outcomes if outcome.refusal]
        warned = [Remark(FAILED_CANDIDATE, first.public, first.private) for first in refusals[:1]]
        return best, Search(best=candidates[best].params, candidates=candidates), warned

    def _inner_fits(self, index: int, rows: Rows, may_fail: bool) -> list[Fit]:
        # The report's own folds also score their training rows; asking alike lets them run once.
        are_outer = rows is self._study.layout.train
        return [
            self._fit(
                index,
                train,
                (*self._shared_rows.train_sample(train, [held]), held) if are_outer else (held,),
                may_fail,
            )
            for train, held in self._shared_rows.inner_folds(rows)
        ]

    def _fit(
        self,
        index: int,
        train: Rows,
        predict: tuple[Rows, ...],
        may_fail: bool,
        keep_model: bool = False,
    ) -> Fit:
        dataset, model = self._study.dataset.name, self._model.name
        seen = self._shared_rows.model_rows
        train, predict = seen(train), tuple(map(seen, predict))
        recipe = self._recipes[index]
        return Fit(dataset, model, recipe, train, predict, keep_model, may_fail, self._keeps_scores)

    def _scoring(
        self, rows: Rows, predictions: Predictions, threshold: Threshold | None
    ) -> Scoring:
        predictions = self._study.dataset.task.gather(self._study.dataset, rows, predictions)
        return self._shared_rows.scoring(
            rows, labelled(predictions, threshold, self._study.dataset.positive)
        )
