"""Adds to a classifier's metrics its classification report, its figures and its findings."""

import re
from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from reportgen.analyses.base import Analysis, MeasureRequest, Output
from reportgen.evaluation.study import Study
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.results.arrays import Resampled
from reportgen.results.measures import Measure, Scope, estimates_of, resamples_of
from reportgen.spec.problems import Problems
from reportgen.spec.schema import Spec
from reportgen.stats.blocks import bin_totals
from reportgen.stats.intervals import measure
from reportgen.stats.rounding import count, counts
from reportgen.tasks.classification import figure_data
from reportgen.tasks.classification.calibration import poor_calibration
from reportgen.tasks.classification.costs import check_costs, describe_costs, refuse_unused_costs
from reportgen.tasks.classification.findings import answer_findings, class_findings
from reportgen.tasks.classification.metrics import RATIOS
from reportgen.tasks.classification.probability_metrics import stating_rows
from reportgen.tasks.classification.results import (
    CLASS_METRICS,
    ClassArrays,
    ClassResults,
    ClassScores,
    stored_forms,
)

_MANY_CLASSES, _DRAWS_OF_MANY = 50, 200


class ClassAnalysis(Analysis):
    """Measures each class, and makes the data of the confusion matrix and the curves."""

    @classmethod
    def check_spec(cls, spec: Spec, studies: list[Study], problems: Problems) -> None:
        """Refuse costs that apply to no dataset."""
        refuse_unused_costs(spec, studies, problems)

    def check(self) -> None:
        """Refuse to train on a target of one class, and check the costs."""
        check_costs(self.study)
        dataset = self.study.dataset
        if self.study.trains and dataset.y.min() == dataset.y.max():
            self.study.problems.add(
                f"The target '{dataset.target}' has one class only: "
                f"{dataset.classes.names[dataset.y[0]]}.",
                "A model cannot be trained on that.",
                ("datasets", dataset.name, "target"),
            )

    def measure_requests(self) -> Iterator[MeasureRequest]:
        """Ask for each class's precision, recall and F1."""
        for index, name in enumerate(self.study.dataset.classes.names):
            yield MeasureRequest(
                [RATIOS[metric].of_class(index) for metric in CLASS_METRICS], Scope(name)
            )

    def analyse_dataset(self) -> Output:
        """Check the sizes of the classes."""
        return class_findings(self.study)

    def analyse_model(self, model: EvaluatedModel) -> Output:
        """Store what follows from the model's labels and from its scores, where it gives them."""
        by_class = {}
        if model.scoring.predictions.predicted is not None:
            by_class = {
                name: model.measures[Scope(name)] for name in self.study.dataset.classes.names
            }
            yield _class_results(model, by_class)
            yield from answer_findings(model)
        yield (arrays := _class_arrays(model, by_class))
        if arrays.calibration is not None:
            yield from poor_calibration(model)

    def describe_method(self) -> dict[str, str]:
        """Say what errors cost, and where the top of a list is taken."""
        costs, topics = self.study.dataset.costs, {}
        if costs is not None:
            topics["Costs"] = describe_costs(costs)
        if any(re.match(r"\w+@", metric.info.definition) for metric in self.study.metrics.values()):
            topics["Top rows"] = (
                "Each slice or external set has its own top rows. A fold takes the same share as "
                "the scored rows. "
                "Rows that tie at the cut share the places that are left."
            )
        return topics


def _class_results(model: EvaluatedModel, by_class: dict[str, dict[str, Measure]]) -> ClassResults:
    scoring, classes = model.scoring, len(by_class)
    columns = max(classes, int(scoring.predicted.max()) + 1)  # One more for invalid answers.
    cells = np.multiply(scoring.sample.truth, columns, dtype=np.int32)
    cells += scoring.predicted
    confusion = bin_totals(cells, classes * columns, scoring.sample.weights).reshape(classes, -1)
    support, (actual, answers) = confusion.sum(axis=1), confusion.nonzero()
    filled = zip(actual.tolist(), answers.tolist(), strict=True)
    by_cell = dict(zip(filled, counts(confusion[actual, answers]), strict=True))
    matrix, stored_cells = stored_forms(by_cell, classes, columns)
    averages = {
        average: {
            metric: measure(RATIOS[metric].averaged(average), scoring) for metric in CLASS_METRICS
        }
        for average in ("macro", "weighted")
    }
    return ClassResults(
        confusion=matrix or None,
        confusion_cells=stored_cells,
        per_class={
            name: class_scores(by_class[name], support[at]) for at, name in enumerate(by_class)
        },
        averages={
            name: class_scores(measures, support.sum()) for name, measures in averages.items()
        },
    )


def class_scores(measures: dict[str, Measure], support: float) -> ClassScores:
    """Store one class's precision, recall and F1, with their intervals."""
    estimates = estimates_of(measures)
    return ClassScores(
        precision=estimates["precision"].value,
        recall=estimates["recall"].value,
        f1=estimates["f1"].value,
        support=count(support),
        intervals={
            metric: (estimate.low, estimate.high)
            for metric, estimate in estimates.items()
            if estimate.low is not None and estimate.high is not None
        },
        reasons={
            metric: estimate.reason for metric, estimate in estimates.items() if estimate.reason
        },
    )


def class_resamples(by_class: dict[str, dict[str, Measure]]) -> dict[str, dict[str, Resampled]]:
    """Store each class's resamples. Of many classes only the first, which a diff's t allows for."""
    size = _DRAWS_OF_MANY * np.dtype("<f4").itemsize if len(by_class) > _MANY_CLASSES else None
    return {
        name: {
            metric: replace(stored, draws=stored.draws[:size])
            for metric, stored in resamples_of(measures).items()
        }
        for name, measures in by_class.items()
    }


def _class_arrays(model: EvaluatedModel, by_class: dict[str, dict[str, Measure]]) -> ClassArrays:
    scoring, threshold, scale = model.scoring, model.threshold, model.scoring.predictions.scale
    resamples = class_resamples(by_class)
    if scale is None and scoring.predictions.confidence is not None:
        answered = stating_rows(scoring)
        return ClassArrays(class_resamples=resamples, calibration=figure_data.calibration(answered))
    if scale is None or model.definition.source == "constant":  # A constant has no curves to draw.
        return ClassArrays(class_resamples=resamples)
    sweep = histogram = gain = None
    if scoring.positive is not None:
        cut_scale = threshold.scale if threshold else scale
        sweep, histogram = figure_data.sweep_and_histogram(scoring, cut_scale, threshold)
        if (ordered := scoring.sorted_scores(scoring.positive)).has_both_classes:
            gain = figure_data.gain(ordered)
    return ClassArrays(
        class_resamples=resamples,
        ranking=figure_data.ranking_curves(scoring),
        sweep=sweep,
        gain=gain,
        scores=histogram,
        calibration=figure_data.calibration(scoring) if scale == "probability" else None,
    )
