"""Defines what a report stores about the labels, beside the scores that classes have too."""

from reportgen.results.arrays import ModelArrays
from reportgen.results.measures import Measure, ReportedModel
from reportgen.results.parts import Part, Record
from reportgen.results.types import Count, ModelResult
from reportgen.tasks.classification.results import RankingCurves

_MACRO_AVERAGES = ("precision_macro", "recall_macro", "f1_macro", "jaccard_macro")
_OVER_ALL_CELLS = ("hamming_loss", "roc_auc_micro", "average_precision_micro")


class Swap(Record, frozen=True, kw_only=True):
    """Counts the rows that lack one label, and wrongly have another."""

    missed: str
    added: str
    rows: Count


class LabelResults(Part, frozen=True, kw_only=True):
    """Holds a model's mistakes and areas by label. Each list follows the dataset's `classes`."""

    extends = ModelResult

    labels_missed: list[Count] = []
    labels_added: list[Count] = []
    label_swaps: list[Swap] = []
    """The commonest, the commonest first."""
    label_roc_auc: list[float | None] = []
    label_average_precision: list[float | None] = []
    """These two are empty for a model without scores."""
    labels_per_row: tuple[float, float] = (0.0, 0.0)
    """How many a row has on average, and how many it is given."""
    labels_averaged: int = 0
    labels_averaged_by_set: dict[str, int] = {}

    def why_incomparable(
        self, old: ReportedModel, new: ReportedModel, before: Measure, after: Measure
    ) -> str | None:
        """Refuse to take a change in the number of labels for a change of the model."""
        was, now = (
            own.labels_averaged_by_set.get(name) if name else own.labels_averaged
            for own, name in [
                (old.result.part(LabelResults), before.scope.set),
                (self, after.scope.set),
            ]
        )
        # New test rows may bring labels into a macro average, as they bring classes. That is data,
        # and the rows that both sides share are compared too.
        has_new_rows = old.data.fingerprint != new.data.fingerprint and not after.scope.set
        averages = _OVER_ALL_CELLS if has_new_rows else _OVER_ALL_CELLS + _MACRO_AVERAGES
        if was and now and was != now and after.info.definition.startswith(averages):
            return f"the labels that it averages over went from {was:,} to {now:,}"
        return None


class LabelArrays(Part, frozen=True, kw_only=True):
    """Holds the data of the figures that put all labels together."""

    extends = ModelArrays

    pooled_curves: RankingCurves | None = None
    pooled_counts: tuple[Count, Count, Count, Count] | None = None
    """The hits, misses, false alarms and rejections over all rows and labels."""
