"""Says what each metric of rows with several labels measures."""

from reportgen.tasks.classification import meanings as classification

MEANINGS = {
    name: meaning.replace("classes", "labels").replace("class", "label")
    for name, meaning in classification.MEANINGS.items()
} | {
    "precision": "Of the rows that the model gives a label, the share that have it.",
    "recall": "Of the rows that have a label, the share that the model gives it.",
    "roc_auc": (
        "How often a row with a label gets a higher score for it than a row without. Guessing "
        "scores 0.5, and a perfect model 1."
    ),
    "subset_accuracy": "The share of rows that get all of their labels and no others.",
    "hamming_loss": "Of all decisions to give a row a label or not, the share that are wrong.",
    "_samples": "Here it is worked out over each row’s labels, and then averaged over the rows.",
}
