"""Computes each kind of importance for the models that can be run."""

import pandas as pd

from reportgen.analyses.base import Analysis
from reportgen.analyses.importance.options import ImportanceKeys
from reportgen.analyses.importance.results import ImportanceResults
from reportgen.engine.fit import together
from reportgen.engine.jobs import Work
from reportgen.evaluation.predicting.runs import ModelRuns, fitted_model
from reportgen.evaluation.study import StudyModel


class FeatureImportance(Analysis):
    """Shuffles each column of the held-out rows, and reads the model's own weights."""

    needs_fitted = needs_fitted_folds = True

    @property
    def is_wanted(self) -> bool:
        """Run only with `importance: true`."""
        return ImportanceKeys.of(self.study.spec).importance

    def check(self) -> None:
        """Refuse a dataset without a model to run, or without enough held-out rows."""
        layout = self.study.layout
        has_rows = layout.scored_on == "test" or (layout.folds and not layout.pools_folds)
        if not (self.study.uses_features and has_rows):
            message = "Importance needs a model to run, and held-out rows to shuffle."
            self.study.problems.add(message, "Remove it, or add a `split`.", ("importance",))

    def probe_model(self, model: StudyModel, runs: ModelRuns) -> Work[list[ImportanceResults]]:
        """Shuffle the scored rows or, if those are pooled, the first folds' held-out rows."""
        if (final := fitted_model(model, runs.final)) is None:
            return []
        from reportgen.analyses.importance.shuffling import margins_of, shuffled_drops
        from reportgen.analyses.importance.weights import largest_first, own_weights
        from reportgen.engine.quiet import quietly
        from reportgen.engine.threads import one_thread

        study = self.study
        with one_thread(), quietly():
            weights = list(own_weights(study.dataset.for_models, final))
        del final  # All models wait for their jobs at once, and each job loads its own.
        held_out = [(runs.final, study.layout.scored)]
        if study.layout.scored_on == "pooled" and model.recipe:
            folds = zip(runs.folds, study.layout.folds, strict=True)
            held_out = [(run, rows) for run, (_, rows) in folds if run.outcome.fitted]
        parts = yield from together(shuffled_drops(study, model, *each) for each in held_out)
        with quietly():
            drops = pd.concat([part.by_shuffle for part in parts])
            shuffled = largest_first(
                "permutation", drops.mean().dropna(), drops.std(ddof=0), margins=margins_of(parts)
            )
        return [
            ImportanceResults(importance=[kind for kind in (shuffled, *weights) if kind.values])
        ]
