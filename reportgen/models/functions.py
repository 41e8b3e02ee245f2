"""Makes a model of a function of the user's."""

from copy import deepcopy
from typing import Any

import numpy as np
import pandas as pd

from reportgen.data.dataset import Dataset, Rows
from reportgen.errors import Problem, cause_of
from reportgen.models.formats.base import Adapter, Answers, LabelAnswers, Profile
from reportgen.models.formats.label_scores import labels_from_result
from reportgen.models.formats.returned_rows import in_given_order
from reportgen.models.formats.scores import from_result
from reportgen.spec.origin import module_of
from reportgen.usercode import import_function, raised_at


class FunctionModel(Adapter):
    """Calls `module:function` with a DataFrame of the features, and `params` by keyword."""

    only_reads = True

    def __init__(self, reference: str, params: dict[str, Any]) -> None:
        self.reference, self.params = reference, params
        self.function = import_function(reference)
        self.profile = Profile(label=reference, modules=(module_of(reference),))

    def answer(self, inputs: pd.DataFrame) -> Answers:
        """Predict one label or value for each row."""
        return from_result(in_given_order(self.call(inputs), inputs))

    def answer_labels(self, inputs: pd.DataFrame) -> LabelAnswers:
        """Predict any number of labels for each row."""
        return labels_from_result(in_given_order(self.call(inputs), inputs))

    def call(self, inputs: pd.DataFrame) -> Any:
        """Call the function on copies, as it may change what it is given."""
        try:
            return self.function(inputs.copy(), **deepcopy(self.params))
        except (Exception, SystemExit) as error:
            raise Problem(f"{self.reference} failed: {cause_of(error)}{raised_at(error)}") from None


def as_given(dataset: Dataset, rows: Rows) -> tuple[Rows, pd.Index]:
    """Give the order and the index in which a function gets some rows.

    The order is their file's, unless they have a `time`. The index is the user's own for a pandas
    table, unless it repeats, and otherwise counts from 0.
    """
    order = np.arange(len(rows))
    for part in dataset.table.parts:
        places = rows - part.start
        if ((places >= 0) & (places < len(part.numbers))).all():
            numbers = part.numbers.to_numpy()[places]
            order = np.argsort(places if dataset.spec.time else numbers, kind="stable")
            table = getattr(part.held and part.held.features, "value", None)
            if isinstance(table, pd.DataFrame | pd.Series) and table.index.is_unique:
                return order, table.index[numbers[order] - 1]
    return order, pd.RangeIndex(len(rows))
