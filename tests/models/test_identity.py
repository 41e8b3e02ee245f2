"""Models that differ never share a fit, and models that are equal do."""

import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import reportgen
from reportgen.models.identity import identify


def by_constant(power):
    return FunctionTransformer({2: lambda X: X**2, 3: lambda X: X**3}[power])


def by_name(power):
    return FunctionTransformer({2: lambda X: np.abs(X), 3: lambda X: np.sinh(X)}[power])


def by_keyword(power):
    return FunctionTransformer(lambda X, *, power=power: X**power)


def by_inner_function(power):
    return FunctionTransformer(
        {2: lambda X: (lambda: X**2)(), 3: lambda X: (lambda: X**3)()}[power]
    )


def by_recursion(power):
    def raised(X, left=None):
        return X if left == 1 else X * raised(X, (left or power) - 1)

    return FunctionTransformer(raised)


def by_definition(power):
    exec(f"def raised(X): return X ** {power}", names := {"__name__": __name__})
    return FunctionTransformer(names["raised"])


def by_global(power):
    exec("def raised(X): return X ** POWER", names := {"__name__": "__main__", "POWER": power})
    return FunctionTransformer(names["raised"])


def by_attribute(power):
    class Raised(TransformerMixin, BaseEstimator):
        exponent = power

        def fit(self, X, y=None):
            return self

        def transform(self, X):
            return X**self.exponent

    return Raised()


def by_parent(power):
    class Child(type(by_attribute(power))):
        def transform(self, X):
            return super().transform(X)

    return Child()


def by_property(power):
    class Child(type(by_attribute(1))):
        exponent = property(lambda _: power)

    return Child()


STEPS = [make for name, make in globals().items() if name.startswith("by_")]


@pytest.mark.parametrize("step", STEPS)
def test_code_that_no_name_leads_to_is_known_by_all_that_it_holds(step):
    assert identify(step(2))[0] == identify(step(2))[0] != identify(step(3))[0]


@pytest.mark.parametrize("step", [by_constant, by_definition, by_attribute])
def test_pipelines_that_look_alike_get_their_own_scores(step):
    X = np.random.default_rng(0).normal(size=(200, 1))
    y = X[:, 0] ** 3
    models = {f"m{power}": make_pipeline(step(power), LinearRegression()) for power in (2, 3)}
    options = {"metrics": ["r2"], "cv": False, "learning_curve": False, "jobs": 1}
    report = reportgen.evaluate(models, X[:100], y[:100], test=(X[100:], y[100:]), **options)
    for name, model in models.items():
        found = report.results.datasets["data"].models[name].metrics["r2"].value
        assert found == pytest.approx(model.fit(X[:100], y[:100]).score(X[100:], y[100:]), rel=1e-5)
