"""Says what each metric of forecasts measures."""

from reportgen.tasks.regression import meanings as regression

MEANINGS = regression.MEANINGS | {
    "mase": (
        "Mean absolute scaled error: the average error, over that of repeating the last value or "
        "season in the series’ history. It lets large and small series count alike."
    ),
    "rmsse": "Root mean squared scaled error: like MASE, but large errors count most.",
    "coverage": "The share of actual values that fall within the forecast’s own range.",
    "msis": (
        "Mean scaled interval score: the width of the forecast’s range, plus a penalty for each "
        "actual value outside it, scaled as MASE is."
    ),
    "pinball": (
        "The error of a forecast quantile. For the 0.9 quantile, being too low costs nine times "
        "as much as being too high."
    ),
}
