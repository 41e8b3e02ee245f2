"""Gathers all of a model's predictions: on the held-out rows and in the folds."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from reportgen.data.dataset import Rows
from reportgen.data.folds import Fold
from reportgen.data.layout import Layout
from reportgen.engine.fit import Procedure, together
from reportgen.evaluation.predicting.training import Run, SharedRows, Trainer
from reportgen.evaluation.study import ParameterChoice, StudyModel
from reportgen.models.predictions import Predictions, joined
from reportgen.models.stored.reading import Stored
from reportgen.results.types import BASELINE

if TYPE_CHECKING:
    from reportgen.models.fitted import Fitted

MOST_KEPT_FOLDS = 5


@dataclass(frozen=True)
class ModelRuns:
    """Holds one model's predictions for every set of rows, and the trainings behind them."""

    scored: Predictions
    """For the rows behind the headline figures."""
    final: Run
    """The training on all training rows; empty where the report has no use for one."""
    validation: Predictions | None = None
    external: dict[str, Predictions] = field(default_factory=dict)
    folds: list[Run] = field(default_factory=list)
    reseeded: list["ModelRuns"] = field(default_factory=list)
    """The same with other seeds; none if the model proved to have no randomness."""


def run_model(shared_rows: SharedRows, model: StudyModel) -> Procedure[ModelRuns]:
    """Train a model on the training rows and in each fold, and let the analyses train it too."""
    analyses = shared_rows.study.analyses if model.recipe else []
    steps: list[Procedure[Any]] = [analysis.train(model, shared_rows) for analysis in analyses]
    runs, *_ = yield from together([_Schedule.of(shared_rows, model).with_seeds(), *steps])
    assert isinstance(runs, ModelRuns)
    return runs


@dataclass(frozen=True)
class _Schedule:
    """Knows which rows one model trains on and predicts, in its final fit and in the folds."""

    shared_rows: SharedRows
    model: StudyModel
    train: Rows
    held_out: list[Rows]
    folds: list[Fold]

    @classmethod
    def of(cls, shared_rows: SharedRows, model: StudyModel) -> "_Schedule":
        study, layout = shared_rows.study, shared_rows.study.layout
        is_pooled = layout.scored_on == "pooled"
        train, folds = layout.train, layout.folds
        if model.ignores_features:
            # A constant that moved from fold to fold would rank pooled rows, the wrong way round.
            if is_pooled or (folds and layout.pools_folds):
                everything = np.unique(layout.folded)
                folds = [(everything, held) for _, held in folds]
            if not study.trains or is_pooled:
                train = folds[0][0] if folds else layout.scored
        held_out = [
            rows for rows in (layout.validation, *layout.external.values()) if rows is not None
        ]
        return cls(
            shared_rows, model, train, held_out + ([] if is_pooled else [layout.scored]), folds
        )

    @property
    def _is_pooled(self) -> bool:
        return self.shared_rows.study.layout.scored_on == "pooled"

    def with_seeds(self) -> Procedure[ModelRuns]:
        """Train once and, unless one fit with another seed predicts the same, for each seed."""
        seeds = self.shared_rows.study.spec.seeds
        if seeds == 1 or not self.model.may_be_random:
            return (yield from self._first())
        from reportgen.models.trainable.seeds import is_likely_random

        assert self.model.recipe is not None
        rows = len(self.shared_rows.model_rows(self.train))
        runs: ModelRuns
        again = together(map(self._again, range(1, seeds)))
        if is_likely_random(self.model.recipe, rows):  # A later round would leave cores idle.
            both: list[Procedure[Any]] = [self._first_and_trial(), again]
            (runs, is_random), others = yield from together(both)
        else:
            runs, is_random = yield from self._first_and_trial()
            others = (yield from again) if is_random else []
        return replace(runs, reseeded=list(filter(None, others)) if is_random else [])

    def _first_and_trial(self) -> Procedure[tuple[ModelRuns, bool]]:
        """Train once, and tell whether one fit with another seed predicts anything else."""
        if self.model.candidates:  # The trial waits for the search, so as not to repeat it.
            runs = yield from self._first()
            trial = yield from self._trial(self._tried(runs).chosen)
        else:
            both: list[Procedure[Any]] = [self._first(), self._trial(None)]
            runs, trial = yield from together(both)
        return runs, not _predict_alike(self._tried(runs), trial, self.model.tunes_threshold)

    def _first(self) -> Procedure[ModelRuns]:
        model, is_pooled = self.model, self._is_pooled
        run: Callable[..., Procedure[Run]] = partial(_constant_run, self.shared_rows)
        if model.recipe is not None:
            run = Trainer(self.shared_rows, model).run
        probing = [] if model.name == BASELINE else self.shared_rows.study.analyses
        keeps = any(analysis.needs_fitted for analysis in probing)
        keeps_folds = is_pooled and any(analysis.needs_fitted_folds for analysis in probing)
        final = []
        if self.held_out or keeps or model.is_tuned:
            final.append(run(self.train, self.held_out, keep_model=keeps, retunes=True))
        in_folds = [
            run(rows, [held], keep_model=keeps_folds and index < MOST_KEPT_FOLDS, retunes=is_pooled)
            for index, (rows, held) in enumerate(self.folds)
        ]
        return self._gathered(*(yield from together([together(final), together(in_folds)])))

    def _trial(self, chosen: ParameterChoice | None) -> Procedure[Run]:
        train, held_out = (
            (self.folds[0][0], [self.folds[0][1]])
            if self._is_pooled
            else (self.train, self.held_out)
        )
        trainer = Trainer(self.shared_rows, self.model, chosen, training=1)
        return trainer.run(train, held_out, needs_labels=False, may_fail=True)

    def _tried(self, runs: ModelRuns) -> Run:
        """Return the first training's counterpart of the trial."""
        return runs.folds[0] if self._is_pooled else runs.final

    def _again(self, training: int) -> Procedure[ModelRuns | None]:
        """Repeat, with other seeds, the fits that are scored; None if the estimator refuses."""
        run = partial(Trainer(self.shared_rows, self.model, training=training).run, may_fail=True)
        final = [run(self.train, self.held_out)] if self.held_out else []
        in_folds = [run(rows, [held]) for rows, held in self.folds if self._is_pooled]
        finals, fold_runs = yield from together([together(final), together(in_folds)])
        return (
            None
            if any(done.error for done in finals + fold_runs)
            else self._gathered(finals, fold_runs)
        )

    def _gathered(self, finals: list[Run], fold_runs: list[Run]) -> ModelRuns:
        layout = self.shared_rows.study.layout
        outputs = [scoring.predictions for done in finals for scoring in done.held_out]
        if self._is_pooled:
            outputs.append(pooled_predictions(layout, fold_runs))
        return ModelRuns(
            scored=outputs.pop(),
            final=finals[0] if finals else Run(),
            validation=None if layout.validation is None else outputs.pop(0),
            external=dict(zip(layout.external, outputs, strict=True)),
            folds=fold_runs,
        )


def _predict_alike(first: Run, trial: Run, scores_only: bool) -> bool:
    if trial.error:
        return False
    ours, theirs = first.held_out[-1].predictions, trial.held_out[-1].predictions
    pairs = [(ours.probability, theirs.probability), (ours.decision, theirs.decision)]
    pairs += [] if scores_only else [(ours.outcomes, theirs.outcomes)]
    return all(
        one is None
        or (
            other is not None and np.allclose(one, other, rtol=1e-9, atol=1e-12 * np.abs(one).max())
        )
        for one, other in pairs
    )


def fitted_model(model: StudyModel, run: Run) -> "Fitted | None":
    """Return a file's model, or the one that a training kept; None where there is neither."""
    if model.finished is not None and not isinstance(model.finished, Stored):
        return model.finished
    if not run.outcome.fitted:
        return None
    from reportgen.models.held_models import FittedOnHeld, load_kept

    kept = load_kept(run.outcome.fitted)
    return kept if model.held is None else FittedOnHeld.of(kept, model.held)


def pooled_predictions(layout: Layout, fold_runs: list[Run]) -> Predictions:
    """Join the folds' predictions for the rows that they held out, in the table's order."""
    return joined([run.held_out[0].predictions for run in fold_runs]).take(layout.scored_order)


def _constant_run(
    shared_rows: SharedRows, train: Rows, held_out: list[Rows], **_: bool
) -> Procedure[Run]:
    yield from ()
    dataset, scored = shared_rows.study.dataset, shared_rows.train_sample(train, held_out)
    predict = partial(dataset.task.baseline_predictions, dataset, train)
    scorings = [shared_rows.scoring(rows, predict(rows)) for rows in (*scored, *held_out)]
    return Run(scorings.pop(0) if scored else None, scorings)
