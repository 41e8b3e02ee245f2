"""Reviews both changes with Evidently: its default tests, and a tolerance of 0.01."""

import job
from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.metrics import RocAuc
from evidently.presets import ClassificationPreset
from evidently.tests import Reference, gte


def scored(model):
    rows = job.X_test.assign(late=job.y_test, chance=model.predict_proba(job.X_test)[:, 1])
    task = BinaryClassification(target="late", prediction_probas="chance", pos_label=1)
    return Dataset.from_pandas(rows, DataDefinition(classification=[task]))


for name, model in job.changes.items():
    sides = {"current_data": scored(model), "reference_data": scored(job.old)}
    preset = Report([ClassificationPreset()], include_tests=True).run(**sides)
    preset.save_html(f"evidently-{name}.html")
    by_hand = [RocAuc(tests=[gte(Reference(absolute=0.01))])]
    print(f"\n{name}")
    for result in (preset.dict(), Report(by_hand).run(**sides).dict()):
        for metric in result["metrics"]:
            print(metric["metric_name"], metric["value"])
        for test in result["tests"]:
            print(test["status"], test["description"])
