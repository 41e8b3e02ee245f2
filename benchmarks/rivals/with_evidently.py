"""Stored predictions, or the drift between two tables, in Evidently, which trains nothing."""

import sys

import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.presets import ClassificationPreset, DataDriftPreset

table = pd.read_csv("data.csv")
if sys.argv[1] == "drift":
    result = Report([DataDriftPreset()]).run(pd.read_csv("later.csv"), table)
else:
    task = BinaryClassification(target="y", prediction_probas="p", pos_label=1)
    rows = Dataset.from_pandas(table, DataDefinition(classification=[task]))
    result = Report([ClassificationPreset()]).run(rows)
result.save_html("evidently.html")
