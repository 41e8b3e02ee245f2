"""Raises findings about one model. Each needs an effect both beyond noise and large enough."""

from collections.abc import Iterator

from reportgen.analyses.findings.heavy_tails import heavy_tails
from reportgen.analyses.findings.overfitting import overfitting
from reportgen.evaluation.predicting.training import FAILED_CANDIDATE
from reportgen.evaluation.summarising.model_summary import EvaluatedModel
from reportgen.results.types import BASELINE, Finding
from reportgen.stats.comparisons import difference

_UNSTABLE_SCORE, _UNSTABLE_ERROR = 0.1, 0.25


def model_findings(model: EvaluatedModel) -> Iterator[Finding]:
    """Check a model against the baseline, and check its training, folds, losses and warnings."""
    for check in (_no_better_than_baseline, overfitting, _unstable_folds, heavy_tails, _warnings):
        yield from check(model)


def _no_better_than_baseline(model: EvaluatedModel) -> Iterator[Finding]:
    dataset = model.study.dataset
    if dataset.has_classes and dataset.y.min() == dataset.y.max():
        return  # The baseline takes its answer from these very rows, and cannot be wrong.
    ours, theirs = model.primary.resampled, model.chance and model.chance.resampled
    gap = difference(ours, theirs, paired=True) if ours and theirs else None
    if ours and theirs and gap and (drops := gap.drops(model.study.primary.info)):
        is_worse = drops[0] > 0
        # A constant can sit at an ideal, as the mean has no bias, so that is no bar to clear.
        if is_worse or (drops[1] >= 0 and model.study.primary.ideal is None):
            advice = "Check the target, the features and the metric before using this model."
            if is_worse and model.study.primary.needs == "score":
                advice = "Its scores run backwards. Check that they are for the right class."
            is_own = any(
                other.name == BASELINE and not other.ignores_features
                for other in model.study.models
            )
            how = "" if is_own else f", which {dataset.task.baseline_method}"
            yield model.finding(
                "no_better_than_baseline",
                f"Its {model.metric_words} of {model.written(ours.value)} is "
                f"{'worse' if is_worse else 'not clearly better'} than the baseline's "
                f"{model.written(theirs.value)}{how}.",
                advice,
            )


def _unstable_folds(model: EvaluatedModel) -> Iterator[Finding]:
    primary = model.study.primary
    folds = model.cv.get(primary.name)
    if folds is None or folds.std is None or folds.mean is None or folds.valid < 3:
        return
    if primary.ideal is not None:  # Its size is no yardstick for its spread: a good bias is 0.
        return
    is_score = primary.bounds[1] == 1
    if folds.std > (_UNSTABLE_SCORE if is_score else _UNSTABLE_ERROR * abs(folds.mean)):
        values = [value for value in folds.folds if value is not None]
        yield model.finding(
            "unstable_folds",
            f"Its {model.metric_words} ranges from {model.written(min(values))} "
            f"to {model.written(max(values))} "
            "over the folds.",
            "One score says little. Repeat the folds, or look for groups or periods that differ.",
        )


def _warnings(model: EvaluatedModel) -> Iterator[Finding]:
    runs = [model.runs.final, *model.runs.folds]
    remarks = [remark for run in runs for remark in run.outcome.warnings]
    alike = {
        remark.kind if remark.kind == "ConvergenceWarning" else remark.public: remark
        for remark in reversed(remarks)
    }
    for remark in reversed(alike.values()):
        if remark.kind == "ConvergenceWarning":
            # Without its numbers, a library's text about max_iter is hard to read.
            why = "it ran out of iterations" if "max_iter" in remark.words else remark.words
            yield model.finding(
                "not_converged",
                f"A fit did not converge: {why or remark.kind}.",
                "Scale the features, or raise max_iter.",
            )
            continue
        if remark.kind == FAILED_CANDIDATE:
            message = f"A candidate of its search failed: {remark.words}."
            advice = "Remove it from the grid."
        else:
            message = f"A fit gave a warning: {remark.public}."
            advice = "Check the model's parameters against its library's manual."
        if remark.kind == FAILED_CANDIDATE or not remark.words:
            remark.tell(f"A fit of {model.name}", model.study.dataset.scratch)
            advice += " A build with --no-cache shows the message in the terminal."
        yield model.finding("library_warning", message, advice)
