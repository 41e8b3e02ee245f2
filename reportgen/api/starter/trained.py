"""Drafts a spec that trains two simple models on a table."""

import pandas as pd

from reportgen.api.starter.dataset_block import column_lines, key_columns
from reportgen.api.starter.draft import SpecDraft
from reportgen.api.starter.table import StarterTable
from reportgen.api.starter.yaml_text import quoted_list
from reportgen.data.stable_sides import stable_draws
from reportgen.spec.schema import Spec, SplitSpec

_MOST_ROWS_FOR_A_FOREST = 5_000
_MOST_ROWS_FOR_CURVES = 50_000
_FEWEST_ROWS_FOR_FOLDS = 10


def draft_trained(table: StarterTable) -> SpecDraft:
    """Choose models, a split and folds that suit the table's size."""
    features, values, is_quantity = table.others, table.values, table.is_quantity
    rarest = len(values) if is_quantity else int(values.value_counts().min())
    dataset = column_lines(features, is_trained=True)
    if table.nested_fields:
        usable = features.drop(columns=key_columns(features)[:1]).dropna(axis=1, how="all")
        dataset.append(f"features: {quoted_list(usable)}  # Only what is known in advance.")
    else:
        dataset.append("# drop: []  # Columns that are not known when a prediction is made.")
    comments = [
        "Any scikit-learn class, or a dotted path such as xgboost.XGBClassifier.",
        "Text, dates and gaps are encoded for them.",
    ]
    settings = [
        *_split_lines(features, values, is_quantity, rarest),
        *_size_lines(len(values)),
        "# importance: true  # Which columns the models rely on.",
    ]
    return SpecDraft(
        table, dataset, comments, _model_lines(is_quantity, len(values), rarest), settings
    )


def _model_lines(is_quantity: bool, rows: int, rarest: int) -> list[str]:
    kind = "Regressor" if is_quantity else "Classifier"
    # The default of 100 iterations is often too few, and a first report should not warn of that.
    logistic = "LogisticRegression, params: {max_iter: 1000}"
    name, linear = ("ridge", "Ridge") if is_quantity else ("logistic", logistic)
    # Boosting holds out rows of each class to stop early, which a very rare class cannot spare.
    prefers_forest = rows <= _MOST_ROWS_FOR_A_FOREST or rarest < _FEWEST_ROWS_FOR_FOLDS
    return [
        f"{name}: {{class: {linear}, preprocess: [StandardScaler]}}",
        f"forest: RandomForest{kind}"
        if prefers_forest
        else f"boosting: HistGradientBoosting{kind}",
    ]


def _split_lines(
    features: pd.DataFrame, values: pd.Series, is_quantity: bool, rarest: int
) -> list[str]:
    for name in key_columns(features)[:1]:
        is_test = stable_draws(features[name], Spec().seed) < SplitSpec().test_size
        train, test = values[~is_test], values[is_test]
        # A hash cannot stratify, so of very few rows it may leave a side without a class.
        common = [] if is_quantity else values[values.duplicated()].unique()
        if min(train.nunique(), test.nunique()) > 1 and set(common) <= set(train):
            return ["split: {stable: true}  # Test rows stay test rows as the file grows."]
    return ["split: {stratify: false}  # A class has a single row."] if rarest < 2 else []


def _size_lines(rows: int) -> list[str]:
    lines = []
    if rows < 3 * _FEWEST_ROWS_FOR_FOLDS:
        lines.append("cv: false  # Too few rows for folds.")
    if rows > _MOST_ROWS_FOR_CURVES:
        lines.append("learning_curve: false  # Slow with this many rows.")
    return lines
