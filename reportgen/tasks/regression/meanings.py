"""Says what each metric of regression measures, for a reader who is no statistician."""

MEANINGS = {
    "mae": "Mean absolute error: how far off a prediction is on average, in the target’s units.",
    "rmse": (
        "Root mean squared error: how far off the predictions are, in the target’s units, with "
        "large errors counting most."
    ),
    "mse": "Mean squared error: the average of the errors squared, so large ones count most.",
    "msle": (
        "Mean squared logarithmic error: it goes by ratios, so being twice too high costs about "
        "the same for a small value as for a large one."
    ),
    "rmsle": (
        "Root mean squared logarithmic error: it goes by ratios, and 0.1 means about 10% off."
    ),
    "mape": (
        "Mean absolute percentage error: each error as a share of its actual value, averaged. "
        "0.1 means 10% off."
    ),
    "wape": (
        "Weighted absolute percentage error: all errors together, as a share of all actual "
        "values together. 0.1 means 10% off."
    ),
    "smape": (
        "Symmetric mean absolute percentage error: each error as a share of the average of the "
        "actual and the predicted value. It runs from 0 to 2."
    ),
    "bias": "Predicted minus actual, on average. Above 0, the predictions run too high.",
    "median_ae": "The middle error: half of the predictions are off by less.",
    "max_error": "How far off the worst prediction is.",
    "r2": (
        "The share of the target’s variation that the model accounts for. Always predicting the "
        "average scores 0, and a perfect model 1."
    ),
    "explained_variance": "Like R², but it forgives being too high or too low by a fixed amount.",
    "": "A scorer from scikit-learn, whose manual describes it.",
}
