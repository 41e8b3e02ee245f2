"""Says what each metric of classification measures, for a reader who is no statistician."""

MEANINGS = {
    "accuracy": "The share of rows that get the right answer.",
    "balanced_accuracy": (
        "The share of right answers within each class, averaged so that a rare class counts as "
        "much as a common one."
    ),
    "precision": "Of the rows that the model puts in a class, the share that belong there.",
    "recall": "Of the rows that belong in a class, the share that the model finds.",
    "f1": (
        "One score from 0 to 1 for both finding a class’s rows (recall) and being right about "
        "them (precision). It is high only if both are."
    ),
    "fbeta": "Like F1, but with more weight on recall if beta is above 1, or else on precision.",
    "jaccard": "The rows that both have a class and are given it, as a share of those with either.",
    "specificity": "Of the rows outside a class, the share that the model keeps out of it.",
    "fpr": "Of the rows outside a class, the share that the model wrongly puts in it.",
    "fnr": "Of the rows that belong in a class, the share that the model misses.",
    "npv": (
        "Negative predictive value: of the rows that the model keeps out of a class, the share "
        "that do not belong there."
    ),
    "selection_rate": "The share of all rows that the model puts in a class, rightly or not.",
    "answered": "The share of rows whose answer is one of the classes, and not blank or invalid.",
    "mcc": (
        "Matthews correlation: how well the answers agree with the truth, even where a class is "
        "rare. Guessing scores 0, and a perfect model 1."
    ),
    "kappa": "How far the answers beat lucky guesses. Guessing scores 0, and a perfect model 1.",
    "roc_auc": (
        "How often a row of a class gets a higher score than a row outside it. Guessing scores "
        "0.5, and a perfect model 1."
    ),
    "average_precision": (
        "How well the rows of a class are gathered at the top when all are sorted by score. "
        "Guessing scores about the class’s share of the rows, and a perfect model 1."
    ),
    "gini": "ROC AUC on another scale, where guessing scores 0 and a perfect model 1.",
    "ks": (
        "The largest gap, at any threshold, between the share of positive rows flagged and the "
        "share of other rows flagged. A perfect model scores 1."
    ),
    "log_loss": (
        "How little probability the model gives to the right answers. A confident mistake costs "
        "a great deal, and a perfect model scores 0."
    ),
    "brier": "The average squared error of the probabilities. A perfect model scores 0.",
    "ece": "How far the model’s probabilities are, on average, from how often they come true.",
    "calibration_slope": (
        "Whether the probabilities are as bold as they should be. Under 1 the model is too sure, "
        "and over 1 too cautious."
    ),
    "overprediction": "The average probability given, minus the share of rows that are positive.",
    "overconfidence": "How sure the model is on average, minus the share that it gets right.",
    "expected_cost": "What the mistakes cost for an average row, at the costs in the spec.",
    "precision@": "Of the rows with the highest scores, the share that are positive.",
    "recall@": "Of all positive rows, the share that are among those with the highest scores.",
    "lift@": (
        "How many times more positive rows there are among those with the highest scores than "
        "among as many picked at random."
    ),
    "recall_at_specificity": (
        "The share of positive rows found, at a threshold that leaves the stated share of the "
        "other rows unflagged."
    ),
    "top_k_accuracy": "The share of rows whose true class is among the model’s first few choices.",
    "_macro": "“Macro” averages this over the classes, each counting the same.",
    "_micro": "“Micro” pools the rows of all classes, so common ones count most.",
    "_weighted": "“Weighted” averages this over the classes, each counting by its rows.",
    "": "A scorer from scikit-learn, whose manual describes it.",
}
