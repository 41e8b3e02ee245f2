"""The job that every tool gets: a fitted classifier, two new versions of it, and 3,000 test rows."""

import runpy
from pathlib import Path

from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

synthetic = runpy.run_path(str(Path(__file__).resolve().parents[2] / "specs/synthetic.py"))
X = synthetic["deliveries"]().drop(columns="parcel")
y = (X.pop("late") == "yes").astype(int)
X_train, X_test, y_train, y_test = train_test_split(X, y, stratify=y, random_state=0)


def train(seed=0, without=()):
    numbers = [name for name in X.columns if name not in ("vehicle", *without)]
    columns = make_column_transformer((OneHotEncoder(), ["vehicle"]), ("passthrough", numbers))
    trees = HistGradientBoostingClassifier(
        max_depth=3, max_iter=60, max_features=0.5, random_state=seed
    )
    return make_pipeline(columns, trees).fit(X_train, y_train)


old = train()
# The first change is a real fault, on bikes in the rain. The second is harmless.
changes = {"no-rain": train(without=["rain_mm"]), "new-seed": train(seed=1)}
