"""Reviews both changes with skore: its comparison, its checks, and its cross-validation."""

from pathlib import Path

import job
import skore
from sklearn.base import clone

# Its checks need the training rows, which it takes only with a model that it fits itself.
rows = {
    "X_train": job.X_train,
    "y_train": job.y_train,
    "X_test": job.X_test,
    "y_test": job.y_test,
}
before = skore.EstimatorReport(clone(job.old), **rows, pos_label=1)
folds_before = skore.evaluate(job.old, job.X_train, job.y_train, splitter=5, pos_label=1)
for name, model in job.changes.items():
    after = skore.EstimatorReport(clone(model), **rows, pos_label=1)
    comparison = skore.compare({"old": before, "new": after})
    print(f"\n{name}\n{comparison.metrics.summarize().frame().to_string()}")
    print(after.checks.summarize().frame().to_string())
    folds = skore.evaluate(model, job.X_train, job.y_train, splitter=5, pos_label=1)
    by_folds = skore.compare({"old": folds_before, "new": folds})
    print(by_folds.metrics.summarize().frame().to_string())
    Path(f"skore-{name}.html").write_text(comparison._repr_html_(), encoding="utf-8")
