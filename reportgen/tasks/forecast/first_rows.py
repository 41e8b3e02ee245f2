"""Checks the first rows of a backtest without cutoffs, from which its horizons count."""

import numpy as np
import pandas as pd

from reportgen.errors import Problem
from reportgen.spec.schema import DatasetSpec
from reportgen.tasks.forecast.options import ForecastKeys


def check_first_rows(file: str, frame: pd.DataFrame, target: str, block: DatasetSpec) -> None:
    """Refuse a series whose first row has no actual value, and so would be left out."""
    if not ({target, *block.id_columns} <= {*frame} and frame[target].hasnans):
        return
    ordered, column = (
        frame.sort_values(str(block.time), kind="stable"),
        ForecastKeys.of(block).series,
    )
    series = ordered[column] if column else np.zeros(len(ordered))
    is_known = ordered[target].notna().groupby(series, observed=True)
    is_late = ~is_known.transform("first") & is_known.transform("any")
    if len(rows := ordered.index[is_late.to_numpy(bool, na_value=False)]):
        raise Problem(
            f"{file}, row {rows[0]}: a series starts without a value in '{target}', so it is not "
            "clear from when it was forecast.",
            "Add `cutoff:`, or remove such rows if the forecast was made after them.",
        )
