"""Holds what a model says about some rows, whichever kind of model it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from reportgen.errors import ReportgenError
from reportgen.results.types import ScoreScale, Threshold

Array = NDArray[Any]
_CELLS_AT_ONCE = 2**16


@dataclass(frozen=True)
class Predictions:
    """Holds named arrays with an entry for each row. A task may subclass it to add more.

    Scores are the positive class's where there is one, and otherwise have a column a class.
    """

    predicted: Array | None = None
    """Class indices, with `Labels.other` for an invalid answer; or values, or clusters."""
    probability: Array | None = None
    decision: Array | None = None
    """Decision values, a stored `score`, or the log odds that logits give."""
    confidence: Array | None = None
    """The probability of the predicted class, where those of many others are unknown."""

    @property
    def ranking(self) -> Array | None:
        """Return the scores that rank rows: decision values if any, as those never round to 1."""
        return self.probability if self.decision is None else self.decision

    @property
    def scale(self) -> ScoreScale | None:
        """Name the scale of its scores that people read most easily."""
        if self.probability is not None:
            return "probability"
        return None if self.decision is None else "decision"

    @property
    def outcomes(self) -> Array | None:
        """Return what tells, beside the scores, whether two models answer alike."""
        return self.predicted

    @property
    def top_scores(self) -> Array | None:
        """Return each row's score for the positive class or, of many classes, its highest."""
        if self.scale is None:
            return self.confidence
        scores = self.on(self.scale)
        return scores if scores.ndim == 1 else np.asarray(scores.max(axis=1))

    def on(self, scale: ScoreScale) -> Array:
        """Return its scores on one scale."""
        scores = self.probability if scale == "probability" else self.decision
        if scores is None:
            raise ReportgenError(f"The model gives no {scale} values to put a threshold on.")
        return scores

    def of_members(self) -> "Predictions":
        """Return what the model said of the rows that it saw, which are `dataset.model_rows`."""
        return self

    def arrays(self) -> dict[str, Array]:
        """Return the outputs that the model gave, by name."""
        return {name: array for name, array in vars(self).items() if array is not None}

    def take(self, which: Any) -> Self:
        """Pick some of the rows."""
        return replace(self, **{name: array[which] for name, array in self.arrays().items()})

    def cut(self, scale: ScoreScale, threshold: float, positive: int) -> Self:
        """Label as positive the rows that score at least the threshold.

        An invalid answer, whose index follows those of the two classes, stays invalid.
        """
        is_positive = self.on(scale) >= threshold
        predicted = (is_positive == bool(positive)).astype(np.int16)
        if self.predicted is not None:
            np.copyto(predicted, self.predicted, where=self.predicted > 1)
        return replace(self, predicted=predicted)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put predictions end to end, keeping the outputs that all of them have."""
        outputs = [part.arrays() for part in parts]
        shared = [name for name in outputs[0] if all(name in arrays for arrays in outputs)]
        whole = {name: np.concatenate([arrays[name] for arrays in outputs]) for name in shared}
        return cls(**whole)

    def cut_by_label(self, threshold: Threshold) -> Self:
        """Give each label to the rows that score at least that label's threshold."""
        return replace(self, predicted=self.on(threshold.scale) >= np.array(threshold.by_label))


def row_blocks(scores: Array) -> list[slice]:
    """Cut a matrix into runs of rows that are small enough for the processor's cache."""
    rows = max(1, _CELLS_AT_ONCE // scores.shape[1])
    return [slice(start, start + rows) for start in range(0, len(scores), rows)]


def joined(parts: Sequence[Predictions]) -> Predictions:
    """Put predictions of one kind end to end."""
    return parts[0].joined(parts)
