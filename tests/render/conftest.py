"""One site with every kind of page, built once."""

import csv
import random
from pathlib import Path

import pytest
from browsers import require
from render.reading import AWKWARD_NAMES

import reportgen
from reportgen.cache import Cache
from reportgen.render.context import RenderContext
from reportgen.results.store import read_report

BINARY = """
title: Tumours
description: "**Recall** matters."
seed: 42
datasets:
  cancer: {{builtin: breast_cancer}}
models:
  logistic:
    class: LogisticRegression
    params: {{C: {C}}}
    preprocess: [StandardScaler]
    validation_curve: {{C: [0.01, 1, 100]}}
  bayes: GaussianNB
  svm: {{class: SVC, preprocess: [StandardScaler]}}
metrics: [f1, recall, precision, roc_auc, average_precision, accuracy]
learning_curve: {{sizes: 3}}
cv: 3
gates: [{{metric: recall, model: logistic, min: 0.9}}]
"""
AWKWARD = """
title: "</title><script>alert(1)</script> $x^2$ {{7*7}}"
description: "<script>alert(2)</script> ![logo](https://example.invalid/logo.png)"
datasets:
  "../data": {path: awkward.csv, target: "<b>label</b>", slices: ["@slice"]}
models:
  "$$": GaussianNB
  "<unk>": GaussianNB
  "..": GaussianNB
  index: GaussianNB
  Index: GaussianNB
  "良性": GaussianNB
  "_other": {class: DecisionTreeClassifier, params: {max_depth: 4}}
cv: 2
learning_curve: false
show_rows: 3
"""
REGRESSION = """
datasets:
  diabetes: {builtin: diabetes}
  made: {generate: {function: make_regression, params: {n_features: 3, random_state: 0}}}
models:
  ridge: {class: Ridge, search: {grid: {alpha: [0.1, 1]}}}
cv: 2
learning_curve: false
importance: true
"""
CLUSTERING = """
datasets:
  iris: {builtin: iris}
models:
  kmeans: {class: KMeans, params: {n_clusters: 3}, validation_curve: {n_clusters: [2, 3, 4]}}
"""
CIRCLES = """
datasets:
  circles: {generate: {function: make_circles, params: {noise: 0.2, random_state: 1}}}
models:
  bayes: {class: GaussianNB, threshold: {maximize: f1}}
split: {test_size: 0.25, validation_size: 0.25}
cv: false
decision_boundary: true
"""


def write_awkward_table(path):
    chance = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["$a_b$", "<i>x</i>", "@slice", "<b>label</b>"])
        for row in range(480):
            label = row % len(AWKWARD_NAMES)
            noisy = [chance.gauss(label, 1), chance.gauss(-label, 1)]
            rows.writerow([*noisy, chance.choice(["a|b", "#12"]), AWKWARD_NAMES[label]])


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    write_awkward_table(folder / "awkward.csv")

    def build(name, spec, **options):
        path = folder / f"{name}.yml"
        path.write_text(spec, encoding="utf-8")
        reportgen.build(path, out=folder / "site", cache_dir=folder / "cache", jobs=1, **options)

    build("tumours", BINARY.format(C=0.001), tag="v1")
    build("tumours", BINARY.format(C=1.0), tag="v2")
    build("awkward names", AWKWARD)
    build("regression", REGRESSION)
    build("clustering", CLUSTERING)
    build("circles", CIRCLES)
    return folder / "site"


@pytest.fixture(scope="session")
def binary(site):
    return read_report(site / "tumours")


@pytest.fixture(scope="session")
def older_binary(site):
    return read_report(site / "tumours" / "versions" / "v1")


@pytest.fixture(scope="session")
def awkward(site):
    return read_report(site / "awkward names")


@pytest.fixture(scope="session")
def canvas(site):
    """It has every figure of the site at hand."""
    return RenderContext(Cache(site.parent / "cache"))


@pytest.fixture(scope="session")
def axe():
    path = Path(__file__).parents[2] / "node_modules" / "axe-core" / "axe.min.js"
    require(path.is_file(), "axe-core: npm install --no-save --no-package-lock axe-core")
    return path.read_text(encoding="utf-8")
