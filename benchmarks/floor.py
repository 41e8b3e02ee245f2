"""Times the estimators' own calls in a run of a script: python floor.py SCRIPT ARGUMENT...

The run has one process and one thread. A call counts once for the same estimator on the same data,
so work that is repeated cannot raise the floor. Pipelines, metrics and reportgen's own encoder do
not count. The last line printed is JSON.
"""

import json
import runpy
import sys
from functools import wraps
from time import process_time
from types import FunctionType

import joblib
from sklearn.base import BaseEstimator
from threadpoolctl import threadpool_limits

FITTING = ("fit", "fit_transform", "fit_predict")
METHODS = (*FITTING, "transform", "predict", "predict_proba", "decision_function")
LIBRARIES = ("sklearn.", "xgboost.", "lightgbm.")
HOLDERS = ("sklearn.pipeline", "sklearn.compose", "sklearn.model_selection")
HELPERS = ("LabelEncoder", "LabelBinarizer")
"""Metrics use these."""


class Stopwatch:
    """Wraps the methods of each class of estimator, when the first of its kind is made."""

    def __init__(self):
        self.seconds_by_call = {}
        self.all_seconds = self.hashing_seconds = 0.0
        self._wrapped = set()
        self._is_inside = False

    def watch(self, kind):
        if kind.__module__.startswith(HOLDERS) or kind.__name__ in HELPERS:
            return
        for base in set(kind.__mro__) - self._wrapped:
            self._wrapped.add(base)
            for name in (
                vars(base).keys() & METHODS if base.__module__.startswith(LIBRARIES) else ()
            ):
                method = vars(base)[name]
                if isinstance(method, FunctionType):
                    setattr(base, name, self._timed(method, name))
                elif hasattr(method, "fn"):  # It is behind `available_if`.
                    method.fn = self._timed(method.fn, name)

    def _timed(self, method, name):
        @wraps(method)
        def timed(estimator, *arguments, **keywords):
            module = type(estimator).__module__
            if self._is_inside or not module.startswith(LIBRARIES) or module.startswith(HOLDERS):
                return method(estimator, *arguments, **keywords)
            key = self._key(estimator, name, arguments, keywords)
            self._is_inside, started = True, process_time()
            try:
                return method(estimator, *arguments, **keywords)
            finally:
                self._is_inside, seconds = False, process_time() - started
                self.all_seconds += seconds
                self.seconds_by_call.setdefault(key, seconds)

        return timed

    def _key(self, estimator, name, arguments, keywords):
        started = process_time()
        data = joblib.hash((arguments, keywords))
        if name in FITTING:
            estimator._fit_key = joblib.hash((estimator.get_params(), data))
        self.hashing_seconds += process_time() - started
        return type(estimator).__name__, name, vars(estimator).get("_fit_key"), data


def main():
    watch = Stopwatch()
    BaseEstimator.__new__ = lambda kind, *_, **__: watch.watch(kind) or object.__new__(kind)
    sys.argv.pop(0)
    with threadpool_limits(1), joblib.parallel_config(backend="sequential"):
        try:
            runpy.run_path(sys.argv[0], run_name="__main__")
        except SystemExit as ending:
            if ending.code:
                raise
    by_method = {}
    for (kind, name, *_), seconds in watch.seconds_by_call.items():
        by_method[f"{kind}.{name}"] = by_method.get(f"{kind}.{name}", 0) + seconds
    packages = {".".join(name.split(".")[:2]) for name in sys.modules if name.startswith(LIBRARIES)}
    found = {
        "distinct": sum(by_method.values()),
        "all": watch.all_seconds,
        "whole": process_time() - watch.hashing_seconds,
        "by_method": by_method,
        "packages": sorted(name for name in packages if "._" not in name),
    }
    print(json.dumps(found))


if __name__ == "__main__":
    main()
