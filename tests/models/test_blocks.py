"""A long table is predicted in blocks and in threads, and gets the model's own answers."""

import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from support import table
from xgboost import XGBClassifier

import reportgen
from reportgen.models.formats.blocks import BLOCK_ROWS

SPEC = "datasets: {d: {path: data.parquet, target: y}}\nmodels: {m: {%s}}\ndiscover: false"


def as_pickle(model):
    joblib.dump(model, "m.joblib")
    return "file: m.joblib"


def in_its_own_python(model):
    return f"{as_pickle(model)}, python: '{sys.executable}'"


def as_booster(model):
    name = "m.txt" if isinstance(model, LGBMClassifier) else "m.ubj"
    getattr(model, "booster_", model).save_model(name)
    return f"file: {name}"


@pytest.mark.parametrize(
    ("model", "save"),
    [
        (RandomForestClassifier(5, n_jobs=2), as_pickle),
        (RandomForestClassifier(5), in_its_own_python),
        (HistGradientBoostingClassifier(max_iter=5), as_pickle),
        (XGBClassifier(n_estimators=5), as_pickle),
        (XGBClassifier(n_estimators=5), as_booster),
        (LGBMClassifier(n_estimators=5, verbose=-1), as_booster),
        # This step looks at other rows, so it must get them all at once.
        (
            make_pipeline(
                FunctionTransformer(np.cumsum, kw_args={"axis": 0}), RandomForestClassifier(5)
            ),
            as_pickle,
        ),
    ],
)
def test_each_row_gets_the_models_own_answer(project, model, save):
    rows = table(2 * BLOCK_ROWS + 7)
    rows.to_parquet("data.parquet")
    spec = project.write("spec.yml", SPEC % save(model.fit(rows[["a", "b"]][:300], rows.y[:300])))
    report = reportgen.build(spec, jobs=2, predictions="rows.parquet")
    found = pd.read_parquet("rows.parquet").query("model == 'm'")
    assert found.probability.to_numpy() == pytest.approx(
        model.predict_proba(rows[["a", "b"]])[:, 1]
    )
    assert reportgen.build(spec, jobs=1, cache_dir=None).report == report.report


def test_a_step_that_scales_in_place_leaves_the_users_table_alone(project):
    rows = table()[["a", "y"]].copy()
    model = make_pipeline(StandardScaler(copy=False), LogisticRegression())
    as_pickle(model.fit(rows[["a"]] * 3 + 1, rows.y))
    reportgen.evaluate({"file": "m.joblib"}, rows, "y", jobs=1)
    assert rows.equals(table()[["a", "y"]])


def test_a_function_gets_parquet_numbers_in_the_types_that_pandas_reads(project):
    rows, kinds = table(), ["int8", "uint32", "int64", "float32", "float64", "Int64", "Float32"]
    rows = rows.assign(**{kind: pd.array(np.arange(200) % 9, kind) for kind in kinds})
    rows.assign(gaps=rows.a.mask(rows.a > 1)).to_parquet("data.parquet")
    project.write(
        "own.py", "def predict(table):\n    table.to_pickle('given.pkl')\n    return table.a > 0"
    )
    project.build(SPEC % "function: 'own:predict'")
    pd.testing.assert_frame_equal(
        pd.read_pickle("given.pkl"), pd.read_parquet("data.parquet").drop(columns="y")
    )


def test_a_function_gets_every_digit_of_long_integers(project):
    rows = table().assign(hashed=np.arange(200, dtype="uint64") + np.uint64(2**63 + 1))
    rows.to_parquet("data.parquet")
    project.write("own.py", "def predict(table):\n    return table.hashed % 2 == 0")
    reportgen.build(project.write("s.yml", SPEC % "function: 'own:predict'"), predictions="p.csv")
    assert pd.read_csv("p.csv").query("model == 'm'").predicted.tolist() == [0, 1] * 100


@pytest.mark.parametrize("is_fitted", [True, False])
def test_a_model_in_memory_that_scales_in_place_changes_no_table_and_no_score(is_fitted):
    rows = table()
    features = rows[["a", "b"]].copy()
    model = make_pipeline(StandardScaler(copy=False), LogisticRegression())
    expected = model.fit(features * 3 + 1, rows.y).score(features.copy(), rows.y)
    models = {"m": model, "n": model} if is_fitted else {"m": clone(model)}
    keys = {"importance": True} if is_fitted else {"split": False, "cv": False}
    found = reportgen.evaluate(models, features, rows.y, jobs=1, **keys).metrics
    assert features.equals(rows[["a", "b"]])
    if is_fitted:
        scores = found.query("metric == 'accuracy' and model != 'baseline'").value
        assert scores.tolist() == pytest.approx([expected] * 2, abs=1e-4)
