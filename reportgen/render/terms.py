"""Says what the pages' terms mean. Each task explains its own metrics in its `meanings.py`."""

import re
from collections.abc import Mapping

from reportgen.render.blocks import Term
from reportgen.render.sections import task_sections
from reportgen.results.store import Report
from reportgen.results.types import MetricInfo

_GENERAL = {
    ("95% interval", "95% intervals"): (
        "The range in which the true figure probably lies, given how few rows were scored. "
        "Such a range holds it about 19 times in 20. More rows make it narrower."
    ),
    ("Within noise",): (
        "The change is small enough that chance could explain it. That does not show that "
        "nothing changed: its interval says how large the change could be."
    ),
    ("Too close to call",): (
        "The difference between the models is small enough that chance could explain it. "
        "On other rows, either might be ahead."
    ),
    ("Baseline",): (
        "A simple rule to compare with, such as always giving the usual answer. "
        "A model is only of use if it beats this."
    ),
    ("Class priors",): (
        "The baseline that always answers with the commonest class, and gives each class’s share "
        "of the rows as its probability."
    ),
    ("Test rows",): "Rows that were kept out of training, to see how a model does on new cases.",
    ("Validation rows",): (
        "Rows that were kept out of training to choose between models, so that the test rows "
        "stay a fair check."
    ),
    ("In-sample",): "Scored on the very rows that the model learnt from, which flatters it.",
    ("Fold", "folds", "cross-validation", "cross-validated"): (
        "The rows are cut into parts, called folds. The model is trained again without each "
        "fold and scored on it. This is called cross-validation."
    ),
    ("Standard deviation", "SD"): "How far a figure usually lies from its average.",
    ("Training noise",): (
        "How much a score moves when the same model is trained again on the same rows, with "
        "other random numbers (another seed)."
    ),
    ("p-value",): (
        "How often a difference this large would appear by chance, if the models were equally "
        "good. Under 0.05, the difference is called clear."
    ),
    ("Leader",): (
        "The model with the best score on the report’s first metric. Where there are folds or "
        "validation rows, those decide, so that the test rows stay a fair check."
    ),
    ("Gate", "gates", "gate check", "gate checks"): (
        "A requirement in the spec, such as a lowest score. It is checked for each model, class "
        "or slice that it covers. If a check fails, so does the command."
    ),
    ("Slice", "slices"): (
        "The rows that have something in common, such as one plan or one range of ages. "
        "A good overall score can hide a poor one in a slice."
    ),
    ("Shift", "shifts", "shifted"): (
        "A difference between two sets of rows in the values that a column holds. Scores on one "
        "set may not hold for the other."
    ),
    ("External set", "external sets"): (
        "Further rows with known answers, such as a later month’s, on which the same models are "
        "scored."
    ),
    ("Feature", "features"): "A column that a model reads to make its prediction.",
    ("Positive class",): "The answer that a model looks for. To flag a row is to give that answer.",
    ("Threshold", "thresholds"): (
        "The score from which a row is flagged. A lower one finds more, and raises more false "
        "alarms."
    ),
    ("Calibration", "calibrated"): (
        "Whether probabilities can be taken at their word: of the rows that are given 70%, "
        "about 70% should come true."
    ),
    ("Net benefit",): (
        "The positives found for each row, less a charge for each false alarm. The higher the "
        "probability that you need before acting, the higher that charge."
    ),
    ("Residual", "residuals"): "The actual value minus the predicted one.",
    ("Quantile", "quantiles"): (
        "A value that a given share of outcomes should not exceed: 9 in 10 for the 0.9 quantile."
    ),
    ("Horizon", "horizons"): "How many steps ahead a forecast looks.",
    ("Median",): "The middle value: half are lower and half are higher.",
}
"""Each term's name and the other forms in which pages write it, with its meaning."""
GENERAL_TERMS = [Term(names[0], meaning, names[1:]) for names, meaning in _GENERAL.items()]

_STEM = re.compile(r"[^\s@]*@?")


def report_terms(report: Report) -> list[Term]:
    """Explain every metric that was measured, whether on all rows or on a class, slice or group."""
    first_models = {model.dataset: model for model in reversed(list(report.models()))}
    found = {
        measure.info.label: (measure.metric, measure.info, model.data.task)
        for model in first_models.values()
        for measure in reversed(model.measures.values())
    }
    # A caption may name a metric that was not measured, and "average precision" is no "precision".
    others = [
        Term(key.replace("_", " ").capitalize(), meaning)
        for model in first_models.values()
        for key, meaning in task_sections(model.data.task).meanings.items()
        if key.find("_") > 0
    ]
    return [*others, *(metric_term(*entry) for entry in found.values())]


def metric_term(key: str, info: MetricInfo, task: str) -> Term:
    """Say what a metric measures, which way is better, and what a spec calls it."""
    sentences = [
        meaning_of(info.definition, task_sections(task).meanings),
        _which_way(info),
        f"In a spec or a gate, it is named {key}.",
    ]
    return Term(info.label, " ".join(filter(None, sentences)))


def meaning_of(definition: str, meanings: Mapping[str, str]) -> str:
    """Look up a metric by the start of its definition, such as `f1_macro` or `ndcg@`.

    A task's meanings may also hold an ending, such as `_macro`, and "" for all other metrics.
    """
    stem = _STEM.findall(definition)[0]
    if stem == "own":
        return "A metric of this report’s own, worked out by a function that the spec names."
    name, mark, ending = stem.rpartition("_")
    if stem not in meanings and name in meanings and mark + ending in meanings:
        return f"{meanings[name]} {meanings[mark + ending]}"
    return meanings.get(stem, meanings.get("", ""))


def _which_way(info: MetricInfo) -> str:
    if info.ideal is not None:
        return f"Closer to {info.ideal:g} is better."
    if info.greater_is_better is None:
        return "Neither higher nor lower is better in itself."
    return "Higher is better." if info.greater_is_better else "Lower is better."
