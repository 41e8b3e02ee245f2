"""Does what spec.yml says as a notebook would: loads its files, then calls `evaluate` and `save`."""

from pathlib import Path

import pandas as pd
from ruamel.yaml import YAML

import reportgen

READERS = {
    ".csv": pd.read_csv,
    ".parquet": pd.read_parquet,
    ".jsonl": lambda path: pd.read_json(path, lines=True),
}
TREC_COLUMNS = {
    "qrels.txt": ["query", "round", "item", "relevance"],
    "run.txt": ["query", "round", "item", "rank", "score", "name"],
}


def table(path):
    if names := TREC_COLUMNS.get(path):
        return pd.read_csv(path, sep=" ", names=names).drop(columns="round")
    return READERS[Path(path).suffix](path)


def held(model):
    """Give a model's block with its file of predictions, or its pickle, loaded."""
    if not isinstance(model, dict):
        return {"class": model}
    if "path" in model.get("predictions", ()):
        output = {key: value for key, value in model["predictions"].items() if key != "read"}
        return {"data": table(output.pop("path"))} | output
    if model.get("file", "").endswith(".joblib") and "python" not in model:
        import joblib

        return joblib.load(model["file"])
    return model


def rows_of(dataset):
    """Take the table out of a dataset's block, and load its other tables."""
    dataset.pop("read", None)
    if "history" in dataset:
        dataset["history"] = table(dataset["history"])
    if "external" in dataset:
        dataset["external"] = {name: table(path) for name, path in dataset["external"].items()}
    if "builtin" in dataset:
        from sklearn import datasets

        dataset["target"] = "target"
        return getattr(datasets, f"load_{dataset.pop('builtin')}")(as_frame=True).frame
    return table(dataset.pop("path"))


spec = YAML(typ="safe", pure=True).load(Path("spec.yml"))
(dataset,) = spec.pop("datasets").values()
models = {name: held(model) for name, model in spec.pop("models").items()}
reportgen.evaluate(models, rows_of(dataset), **dataset, **spec).save("site")
