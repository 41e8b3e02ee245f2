"""Gives a model that takes raw columns the categories that Parquet or a DataFrame declared."""

from typing import Self

import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin

from reportgen.data.tables.declared import Declared


class DeclaredCategories(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """A transformer that restores those types, as the table holds only the plain values."""

    def __init__(self, declared: dict[str, Declared]) -> None:
        self.declared = declared

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        """Note the columns' names."""
        self.feature_names_in_, self.n_features_in_ = X.columns.to_numpy(object), X.shape[1]
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        """Convert a table."""
        restored = {name: own.restored(X[name]) for name, own in self.declared.items()}
        return pd.DataFrame(dict(X.items()) | restored, index=X.index)
