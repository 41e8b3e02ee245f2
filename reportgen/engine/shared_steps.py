"""Fits a preprocessing step once for all the fits that have it on the same rows.

The plan finds the steps that fits share, and puts those fits next to each other. Each process keeps
the steps of its last fit, with what they made of the rows, for its next one.
"""

import random
from collections import Counter
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import _safe_indexing

from reportgen.data.dataset import Rows
from reportgen.data.frames import handed_over
from reportgen.engine.fit import FitBatch, StepKeys
from reportgen.engine.quiet import quietly
from reportgen.files import digest
from reportgen.models.identity import identify
from reportgen.models.pipelines import is_sampler, joined_steps, unrolled
from reportgen.models.trainable.encoding import only_encodes_text
from reportgen.models.trainable.recipe import Recipe
from reportgen.models.trainable.seeds import may_be_random
from reportgen.models.training_rows import Prepared
from reportgen.results.remarks import Remark


def step_hashes(recipe: Recipe) -> list[str]:
    """Hash, for each step, all in the recipe that decides its output."""
    hashes = [digest(recipe.view, recipe.is_weighted)]
    for step in unrolled(recipe.estimator)[0]:
        seed = recipe.seed if may_be_random(step) else None
        hashes.append(digest(hashes[-1], identify(step)[0], seed))
    return hashes[1:]


def worth_keeping(keys_by_fit: Sequence[Sequence[str]]) -> list[StepKeys]:
    """Keep the key of each step after which fits part ways, as only its output is used twice."""
    fits_with = Counter(key for keys in keys_by_fit for key in keys)
    parting = {
        key
        for keys in keys_by_fit
        for key, following in zip(keys, [*keys[1:], ""], strict=False)
        if fits_with[key] > max(1, fits_with[following])
    }
    return [tuple(key if key in parting else None for key in keys) for keys in keys_by_fit]


@dataclass(frozen=True)
class _Output:
    prepared: Prepared
    warnings: list[Remark]
    seconds: float


class KeptSteps(dict[str, dict[str, _Output]]):
    """Holds one process's fitted steps: by key, their outputs for each set of rows."""

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()  # Another process starts with none.


_TRAINING_ROWS = "training rows"


class SharedSteps:
    """Runs the steps of one fit, with those that earlier fits kept.

    The fit's results, warnings and timings are what they would be if it ran every step itself.
    """

    def __init__(
        self, kept: KeptSteps, batch: FitBatch, warnings: list[Remark], timer: Callable[[], float]
    ) -> None:
        self._timer = timer
        self._kept, self._planned, self._warnings = kept, batch.shared_steps, warnings
        self._keys: StepKeys = ()
        self._fitted: list[Any] = []
        self._seconds_spared = 0.0
        self._to_predict = batch.fit.predict
        self._from_training: dict[bytes, Any] = {}
        """For rows to predict that are training rows too: what fitting the steps made of them."""

    def clock(self) -> float:
        """Tell the time in seconds, as if no step had been reused."""
        return self._timer() + self._seconds_spared

    def fit(
        self, steps: list[Any], rows: Rows, target: Any, start: Callable[[], Prepared]
    ) -> Prepared:
        """Fit the steps that no earlier fit has left here."""
        # Early stopping takes rows away, and some libraries need the classes numbered.
        given = _hash(rows, target) if any(self._planned) else None
        self._keys = tuple(key and digest(key, given) for key in self._planned)
        for key in self._kept.keys() - self._keys:
            del self._kept[key]

        def through(count: int) -> Prepared:
            if count == 0:
                return start()
            step = steps[count - 1]
            return self._once(count, _TRAINING_ROWS, lambda: through(count - 1).fitting(step))

        prepared = through(len(steps))
        self._fitted = prepared.steps
        if len(steps) == 1 and only_encodes_text(steps[0]):  # Reading the words again is slow.
            order = np.argsort(rows)
            for wanted in (own for own in self._to_predict if np.isin(own, rows).all()):
                places = order[np.searchsorted(rows, wanted, sorter=order)]
                self._from_training[wanted.tobytes()] = _safe_indexing(prepared.inputs, places)
        return prepared

    def transform(self, model: Any, rows: Rows, inputs: Callable[[], Any]) -> tuple[Any, Any]:
        """Run rows through a model's shared steps. Return the rest of it, and its inputs."""
        steps, last = unrolled(model)
        shared = [count for count, key in enumerate(self._keys, 1) if key in self._kept]
        if steps == self._fitted and rows.tobytes() in self._from_training:
            return last, self._from_training.pop(rows.tobytes())
        if not shared or steps != self._fitted:
            return model, inputs()
        which = digest(rows.tobytes())

        def through(count: int) -> Prepared:
            if count == 0:
                return Prepared(handed_over(inputs()))
            if is_sampler(step := steps[count - 1]):
                return through(count - 1)
            return self._once(
                count, which, lambda: Prepared(step.transform(through(count - 1).inputs))
            )

        return joined_steps(steps[shared[-1] :], last), through(shared[-1]).inputs

    def _once(self, count: int, which: str, compute: Callable[[], Prepared]) -> Prepared:
        """Give the output of the first steps for some rows: from an earlier fit, or else anew."""
        key = self._keys[count - 1] if count <= len(self._keys) else None
        if key is None or (which != _TRAINING_ROWS and key not in self._kept):
            return compute()
        if (output := self._kept.get(key, {}).get(which)) is not None:
            self._warnings += output.warnings
            self._seconds_spared += output.seconds
        else:
            generators = _global_generators()
            output = self._recorded(compute)
            # Skipping a step that draws from them would give the model other random numbers.
            if generators != _global_generators() or not _can_copy(output.prepared.inputs):
                return output.prepared
            self._kept.setdefault(key, {})[which] = output
        # The next step, or the model, may write to what it is given.
        kept = output.prepared
        inputs, target, weights = deepcopy((kept.inputs, kept.target, kept.weights))
        return replace(kept, inputs=inputs, target=target, weights=weights)

    def _recorded(self, compute: Callable[[], Prepared]) -> _Output:
        started, earlier = self.clock(), self._warnings
        with quietly() as raised:
            self._warnings = raised
            try:
                return _Output(compute(), raised, self.clock() - started)
            finally:
                self._warnings = earlier
                earlier += raised


def _hash(rows: Rows, target: Any) -> str:
    values = np.asarray(target)
    cells = pd.util.hash_array(values.ravel()) if values.dtype == object else values
    return digest(rows.tobytes(), str(values.dtype), cells.tobytes())


def _global_generators() -> tuple[Any, ...]:
    state: Any = np.random.get_state()
    return random.getstate(), state[1].tobytes(), state[2:]


def _can_copy(inputs: Any) -> bool:
    return isinstance(inputs, np.ndarray | pd.DataFrame | pd.Series) or sparse.issparse(inputs)
