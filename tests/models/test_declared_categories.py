"""A column that Parquet or a DataFrame declares to be categories reaches a model as such."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import reportgen

RANDOM = np.random.default_rng(0)
LEVELS, SHOPS = RANDOM.integers(0, 4, 600), RANDOM.integers(0, 12, 600)
FRAME = pd.DataFrame(
    {
        "level": pd.Categorical.from_codes(LEVELS, ["low", "mid", "high", "top"], ordered=True),
        "shop": pd.Categorical(SHOPS * 10),
        "y": LEVELS + 3 * (SHOPS % 2) + RANDOM.normal(0, 0.3, 600),
    }
)
TRAIN, TEST = FRAME[:400], FRAME[400:]
MODELS = """
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

def by_order():
    return make_pipeline(FunctionTransformer(lambda X: X[["level"]] >= "high"), Ridge())

def by_type():
    columns = make_column_selector(dtype_include="category")
    return make_pipeline(make_column_transformer((OneHotEncoder(), columns)), Ridge())
"""


def one_hot_score(columns):
    encoder = OneHotEncoder(sparse_output=False)
    chosen = make_column_transformer((encoder, make_column_selector(dtype_include="category")))
    model = make_pipeline(chosen, Ridge()).fit(TRAIN[columns], TRAIN.y)
    return pytest.approx(model.score(TEST[columns], TEST.y), rel=1e-3)


@pytest.mark.parametrize("test_file", ["test.parquet", "test.csv"])
def test_a_factory_gets_the_categories_and_their_order(project, test_file):
    TRAIN.to_parquet("train.parquet")
    TEST.to_parquet("test.parquet")
    TEST.to_csv("test.csv", index=False)
    project.write("own.py", MODELS)
    models = project.build(f"""
datasets: {{d: {{path: train.parquet, test: {test_file}, target: y, drop: [shop]}}}}
models: {{order: {{factory: "own:by_order"}}, kind: {{factory: "own:by_type"}}}}
metrics: [r2]
importance: true
""")["datasets"]["d"]["models"]
    train, test = (part[["level"]] >= "high" for part in (TRAIN, TEST))
    expected = Ridge().fit(train, TRAIN.y).score(test, TEST.y)
    assert models["order"]["metrics"]["r2"]["value"] == pytest.approx(expected, rel=1e-5)
    assert models["kind"]["metrics"]["r2"]["value"] == one_hot_score(["level"])


def test_categories_that_are_numbers_are_not_quantities():
    options = {"metrics": ["r2"], "importance": True, "slices": ["shop"], "jobs": 1}
    report = reportgen.evaluate(Ridge(), TRAIN, "y", test=TEST, **options)
    data = report.results.datasets["data"]
    assert data.features["shop"] == "category"
    assert data.models["model"].metrics["r2"].value == one_hot_score(["level", "shop"])


@pytest.mark.parametrize("names", [["2", "1", "10"], ["yes", "no"], [" b", "a "], ["2024-01-02"]])
def test_categories_that_look_like_something_else_arrive_as_they_were(project, names):
    cells = pd.Series(pd.Categorical.from_codes(LEVELS % (len(names) + 1) - 1, names))
    FRAME.assign(level=cells)[:300].to_parquet("train.parquet")
    FRAME.assign(level=cells)[300:].to_parquet("test.parquet")
    project.write(
        "own.py",
        MODELS
        + f"""
def count_first(X):
    assert X.level.cat.categories.tolist() == {names}
    return X[["level"]] == {names[0]!r}

def checked():
    return make_pipeline(FunctionTransformer(count_first), Ridge())
""",
    )
    results = project.build("""
datasets: {d: {path: train.parquet, test: test.parquet, target: y}}
models: {m: {factory: "own:checked"}}
metrics: [r2]
""")
    is_first, y = (cells == names[0]).to_frame(), FRAME.y
    expected = Ridge().fit(is_first[:300], y[:300]).score(is_first[300:], y[300:])
    found = results["datasets"]["d"]["models"]["m"]["metrics"]["r2"]["value"]
    assert found == pytest.approx(expected, rel=1e-4)
