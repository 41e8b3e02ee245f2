"""Reviews both changes with reportgen."""

from pathlib import Path

import job

import reportgen

keys = {
    "metrics": ["roc_auc", "recall", "precision"],
    "gates": [{"metric": "roc_auc", "not_worse": True}],
}
before = reportgen.evaluate(job.old, job.X_test, job.y_test, **keys)
for name, model in job.changes.items():
    diff = reportgen.diff(before, reportgen.evaluate(model, job.X_test, job.y_test, **keys))
    print(f"\n{name}: passed is {diff.passed}\n{diff}")
    Path(f"reportgen-{name}.html").write_text(diff.html(), encoding="utf-8")
