"""Trains each model along its curves, and scores it at each point."""

from collections.abc import Iterator
from functools import cached_property, partial
from math import isfinite

import numpy as np
from msgspec.structs import asdict

from reportgen.analyses.base import Analysis, Output
from reportgen.analyses.curves.options import LearningCurveKeys, ValidationCurveKeys
from reportgen.analyses.curves.results import Curve, CurveResults, LearningCurve, ValidationCurve
from reportgen.data.dataset import Rows
from reportgen.engine.fit import Procedure, together
from reportgen.evaluation.predicting.training import Run, SharedRows, Trainer
from reportgen.evaluation.preparing.parameters import choices_of
from reportgen.evaluation.preparing.study_checks import why_no_folds
from reportgen.evaluation.study import ParameterChoice, Study, StudyModel
from reportgen.evaluation.summarising.fold_scores import FoldValues, held_out, trained_on
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.results.privacy import public_value
from reportgen.results.types import BASELINE, Finding
from reportgen.spec.problems import Problems
from reportgen.spec.rules import refuse
from reportgen.spec.schema import Spec
from reportgen.stats.comparisons import corrected_t_test

Points = list[list[Run]]
"""By the point on a curve, then by fold."""
_GAIN_FROM_DATA = 0.03
_MOST_KEPT_SCORES = 20
"""Scores for more classes than this would fill the cache, so a learning curve keeps none unused."""


class Curves(Analysis):
    """Makes the learning curve of every trained model, and the validation curves that it names."""

    def __init__(self, study: Study) -> None:
        super().__init__(study)
        self._learning: dict[str, Points] = {}
        self._validation: dict[str, dict[str, Points]] = {}

    @classmethod
    def check_spec(cls, spec: Spec, studies: list[Study], problems: Problems) -> None:
        """Refuse a curve where there are no folds, or no training, to make it of."""
        if reason := "without `cv`" if spec.cv is None else why_no_folds(spec, studies):
            refuse(spec, ["learning_curve"], reason, problems)
        for name in [*spec.models, BASELINE]:
            if (block := spec.block_of_model(name)) and not block.is_trained:
                reason = "to a model that is not trained here"
                refuse(
                    block, ["validation_curve"], reason, problems.under(*spec.key_of_model(name))
                )

    def check(self) -> None:
        """Check each curve's values, and that there are rows to score them on."""
        study, layout = self.study, self.study.layout
        has_rows = (
            layout.folds or layout.validation is not None or not study.dataset.task.holds_out_rows
        )
        for name, curves in self._choices.items():
            if curves and not has_rows:
                study.problems.add(
                    "A validation curve needs folds or validation rows.",
                    "Turn `cv` on, or give the split a validation_size.",
                    (*study.spec.key_of_model(name), "validation_curve"),
                )

    def count_trainings(self, model: StudyModel) -> int:
        """Count a training for each fold at each point, bar the full size, which is the fold's."""
        points = sum(map(len, self._choices[model.name].values()))
        points += 0 if model.name == BASELINE else sum(share < 1 for share in self._shares)
        return points * max(1, len(self.study.layout.folds))

    def train(self, model: StudyModel, shared_rows: SharedRows) -> Procedure[None]:
        """Train in every fold at every point."""
        layout, needs_labels = self.study.layout, self.study.primary.needs == "predicted"
        folds = layout.folds or [
            (layout.train, layout.train if layout.validation is None else layout.validation)
        ]

        dataset = self.study.dataset
        has_many_classes = dataset.has_classes and len(dataset.classes.names) > _MOST_KEPT_SCORES

        def at_value(choice: ParameterChoice) -> Procedure[list[Run]]:
            run = partial(Trainer(shared_rows, model, choice).run, needs_labels=needs_labels)
            return together(run(train, [held]) for train, held in folds)

        def at_size(subsets: tuple[Rows, ...]) -> Procedure[list[Run]]:
            is_the_folds_fit = len(subsets[0]) == len(folds[0][0])
            keeps_scores = is_the_folds_fit or not (needs_labels and has_many_classes)
            trainer = Trainer(shared_rows, model, keeps_scores=keeps_scores)
            run = partial(trainer.run, needs_labels=needs_labels, may_fail=True)
            return together(
                run(train, [held]) for train, (_, held) in zip(subsets, folds, strict=True)
            )

        choices = self._choices[model.name]
        curves = [together(map(at_value, values)) for values in choices.values()]
        learning = together(map(at_size, [] if model.name == BASELINE else self._subsets))
        *validation, self._learning[model.name] = yield from together([*curves, learning])
        self._validation[model.name] = dict(zip(choices, validation, strict=True))

    def analyse_model(self, model: EvaluatedModel) -> Output:
        """Score each point, and say if more rows would help."""
        learning = None
        if points := self._learning.get(model.name):
            sizes = [sum(map(len, subsets)) // len(subsets) for subsets in self._subsets]
            learning = LearningCurve(sizes=sizes, **asdict(self._curve(points)))
            yield from _more_data(model, points, sizes)
        validation = {
            name: ValidationCurve(
                values=[
                    _shown(choice.written[name], name) for choice in self._choices[model.name][name]
                ],
                **asdict(self._curve(points)),
            )
            for name, points in self._validation.get(model.name, {}).items()
        }
        yield CurveResults(learning_curve=learning, validation_curves=validation)

    @cached_property
    def _choices(self) -> dict[str, dict[str, list[ParameterChoice]]]:
        """Build the values of each validation curve, by model and then by parameter."""
        study = self.study
        choices: dict[str, dict[str, list[ParameterChoice]]] = {}
        for model in study.models:
            if model.recipe and (block := study.spec.block_of_model(model.name)):
                problems = study.problems.under(
                    *study.spec.key_of_model(model.name), "validation_curve"
                )
                choices[model.name] = {
                    name: choices_of(
                        name, values, model.recipe, study.dataset, problems.under(name)
                    )
                    for name, values in ValidationCurveKeys.of(block).validation_curve.items()
                }
        return choices

    @cached_property
    def _shares(self) -> list[float]:
        """List the share of the training rows at each distinct size of the learning curve."""
        curve, layout = LearningCurveKeys.of(self.study.spec).learning_curve, self.study.layout
        if curve is None or not layout.folds:
            return []
        sizes = curve.sizes
        shares = sorted(sizes) if isinstance(sizes, list) else np.linspace(0.1, 1, sizes).tolist()
        subsets = layout.folding.subsets(layout.folds[-1][0], shares)
        return list(
            {len(rows): share for rows, share in zip(subsets, shares, strict=True)}.values()
        )

    @cached_property
    def _subsets(self) -> list[tuple[Rows, ...]]:
        """Pick the training rows of the learning curve, by size and then by fold."""
        layout = self.study.layout
        by_fold = (
            layout.folding.subsets(train, self._shares) for train, _ in layout.folds if self._shares
        )
        return list(zip(*by_fold, strict=True))

    def _curve(self, points: Points) -> Curve:
        study = self.study
        train = [FoldValues.of(study.primary, trained_on(study, runs)) for runs in points]
        validation = [FoldValues.of(study.primary, held_out(study, runs)) for runs in points]
        return Curve(
            train=[point.mean for point in train],
            validation=[point.mean for point in validation],
            train_std=[point.std for point in train],
            validation_std=[point.std for point in validation],
            reason=next((point.reason for point in validation if point.reason), None),
        )


def _shown(value: object, name: str) -> object:
    shown = public_value(value, name)
    return str(shown).replace("'", "") if isinstance(shown, dict | list) else shown


def _more_data(model: EvaluatedModel, points: Points, sizes: list[int]) -> Iterator[Finding]:
    study = model.study
    if len(points) < 3 or study.layout.pools_folds:
        return
    middle = len(points) // 2
    earlier, before, last = (
        FoldValues.of(study.primary, held_out(study, points[at])) for at in (middle, -2, -1)
    )
    merit = study.primary.merit
    gains = np.array(list(filter(isfinite, merit(last.all) - merit(earlier.all))))
    if len(gains) < 2 or last.mean is None or earlier.mean is None or before.mean is None:
        return
    least = _GAIN_FROM_DATA * model.skill(last.mean)
    still_rises = merit(last.mean) - merit(before.mean) > least / 4
    if gains.mean() > least and still_rises and corrected_t_test(gains, 0)[1] < 0.05:
        noun = model.study.dataset.task.row_names[1]
        yield model.finding(
            "more_data",
            f"On the folds, its {model.metric_words} is still improving: "
            f"{model.written(earlier.mean)} with {sizes[middle]:,} training {noun}, "
            f"{model.written(last.mean)} with {sizes[-1]:,}.",
            f"More {noun} would probably help.",
        )
