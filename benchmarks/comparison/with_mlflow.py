"""Reviews both changes with MLflow: its evaluation of each model, and its validation."""

import os

os.environ.update(
    MLFLOW_DISABLE_TELEMETRY="true", MLFLOW_ALLOW_FILE_STORE="true", MLFLOW_TRACKING_URI="mlruns"
)

import job
import mlflow
from mlflow.models import MetricThreshold


def evaluate(model):
    with mlflow.start_run():
        logged = mlflow.sklearn.log_model(
            model, name="model", serialization_format="cloudpickle", pip_requirements=[]
        )
        rows = job.X_test.assign(late=job.y_test)
        return mlflow.models.evaluate(
            logged.model_uri, rows, targets="late", model_type="classifier"
        )


before = evaluate(job.old)
print(before.metrics)
rules = {
    # A change from the baseline must be above 0, so this is the nearest to "not worse".
    "any gain": MetricThreshold(min_absolute_change=1e-9, greater_is_better=True),
    "a drop of 0.01 at most": MetricThreshold(
        threshold=float(before.metrics["roc_auc"]) - 0.01, greater_is_better=True
    ),
}
for name, model in job.changes.items():
    after = evaluate(model)
    print(f"\n{name}\n{after.metrics}\n{sorted(after.artifacts)}")
    for rule, threshold in rules.items():
        try:
            mlflow.validate_evaluation_results({"roc_auc": threshold}, after, before)
            print(f"{rule}: passed")
        except mlflow.MlflowException as failure:
            print(f"{rule}: {failure}")
