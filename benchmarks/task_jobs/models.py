"""Models that were trained elsewhere, in each kind of file, on a small and a large table."""

import io
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
from jobs import PARQUET, Job, numeric
from sklearn.ensemble import RandomForestClassifier

COLUMNS = 30
FUNCTION = """
import numpy as np

def predict(table):
    return 1 / (1 + np.exp(table.x1 - table.x0))
"""


def pickled(x, y):
    stream = io.BytesIO()
    joblib.dump(RandomForestClassifier(30, max_depth=8, random_state=0).fit(x, y), stream)
    return stream.getvalue()


def as_onnx(x, y):
    from skl2onnx import to_onnx

    x = x.to_numpy("float32")
    return to_onnx(
        joblib.load(io.BytesIO(pickled(x, y))), x[:1], options={"zipmap": False}
    ).SerializeToString()


def as_xgboost(x, y):
    from xgboost import XGBClassifier

    return bytes(XGBClassifier().fit(x, y).get_booster().save_raw("ubj"))


def as_lightgbm(x, y):
    from lightgbm import LGBMClassifier

    return LGBMClassifier(verbose=-1).fit(x, y).booster_.model_to_string()


def as_catboost(x, y):
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(100, verbose=0, allow_writing_files=False).fit(x, y)
    with TemporaryDirectory() as folder:
        model.save_model(f"{folder}/model.cbm")
        return Path(folder, "model.cbm").read_bytes()


def as_mlflow(x, y):
    from mlflow.sklearn import save_model

    with TemporaryDirectory() as folder:
        model = joblib.load(io.BytesIO(pickled(x, y)))
        save_model(model, folder, serialization_format="cloudpickle", pip_requirements=[])
        return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


SOURCES = {
    "joblib": ("model.joblib", pickled, "file: model.joblib"),
    "other-python": ("model.joblib", pickled, f"file: model.joblib, python: '{sys.executable}'"),
    "onnx": ("model.onnx", as_onnx, "file: model.onnx"),
    "xgboost": ("model.ubj", as_xgboost, "file: model.ubj"),
    "lightgbm": ("model.txt", as_lightgbm, "file: model.txt"),
    "catboost": ("model.cbm", as_catboost, "file: model.cbm"),
    "mlflow": ("model.mlflow", as_mlflow, "file: model.mlflow"),
    "function": ("model.py", lambda x, y: FUNCTION, "function: 'model:predict'"),
}


def files(name, save, rows):
    table = numeric(rows + 5_000, COLUMNS)
    train = table[rows:]
    return {"data.parquet": table[:rows], name: save(train.drop(columns="y"), train.y)}


JOBS = {
    f"{source}-{size}": Job(
        PARQUET + f"models: {{model: {{{block}}}}}",
        {"plain": "model_file"},
        partial(files, name, save, rows),
    )
    for source, (name, save, block) in SOURCES.items()
    for size, rows in (("small", 2_000), ("large", 500_000))
}
