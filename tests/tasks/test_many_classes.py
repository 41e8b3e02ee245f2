"""A report of hundreds of classes stays small, and its figures, diffs and gates stay right."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp, softmax
from sklearn import metrics as sk
from support import model, value

import reportgen
from reportgen.results.store import read_report
from reportgen.tasks.classification.results import ClassArrays

SPEC = """
    datasets: {d: {path: %s.parquet, target: y}}
    models: {m: {predictions: {logits: "l_{label}"}}}
    metrics: [accuracy, log_loss, {metric: top_k_accuracy, params: {k: 5}}]
    gates: [{metric: recall, class: each, not_worse: true}]
    baseline: false
"""


def saved(name, truth, logits):
    table = pd.DataFrame(logits).add_prefix("l_")
    table.iloc[:, ::-1].assign(y=truth).to_parquet(f"{name}.parquet")
    return SPEC % name


def drawn(rows, classes):
    truth, logits = np.arange(rows) % classes, np.random.default_rng(0).normal(size=(rows, classes))
    logits[np.arange(rows), truth] += 4
    return truth, logits


@pytest.mark.heavy
def test_hundreds_of_classes(project):
    truth, logits = drawn(9_600, 320)
    results = project.build(saved("old", truth, logits), "old")
    probability, site = softmax(logits, axis=1), project.folder / "site"
    assert value(results, "log_loss") == pytest.approx(sk.log_loss(truth, probability), rel=1e-5)
    top = sk.top_k_accuracy_score(truth, probability, k=5)
    assert value(results, "top_k_accuracy") == pytest.approx(top, rel=1e-5)
    matrix = sk.confusion_matrix(truth, logits.argmax(axis=1))
    cells = [[*cell, matrix[tuple(cell)]] for cell in np.argwhere(matrix).tolist()]
    assert model(results)["confusion_cells"] == cells
    assert len(model(results)["per_class"]) == 320
    assert max(page.stat().st_size for page in site.rglob("*.html")) < 500_000
    assert "The 300 classes of lowest F1" in (site / "old/models/m.html").read_text("utf-8")

    logits[:, 217] -= 9
    project.build(saved("new", truth, logits), "new")
    diff = reportgen.diff(site / "old", site / "new")
    worse = diff.class_changes.query("verdict == 'worse'")
    assert set(worse["class"]) == {"217"}
    assert [gate.class_name for gate in diff.diff.gates if not gate.passed] == ["217"]
    errors = (logits.argmax(axis=1) != truth).sum()
    assert f"Errors go from {matrix.sum() - matrix.trace():,} to {errors:,}." in diff.html()


@pytest.mark.parametrize("sharpness", [1, 2_000])
def test_logits_rank_each_class_however_sure_they_are(project, sharpness):
    truth, logits = drawn(300, 4)
    logits = (logits - 3 * np.eye(4)[truth]).round(1) * sharpness
    project.build(saved("sharp", truth, logits))
    (found,) = read_report(project.folder / "site/report").models()
    for index, curves in enumerate(found.arrays.part(ClassArrays).ranking.values()):
        odds = logits[:, index] - logsumexp(np.delete(logits, index, axis=1), axis=1)
        areas = [
            area(truth == index, odds) for area in (sk.roc_auc_score, sk.average_precision_score)
        ]
        assert [curves.roc_auc, curves.average_precision] == pytest.approx(areas, abs=1e-3)
        assert np.trapezoid(curves.roc.y, curves.roc.x) == pytest.approx(curves.roc_auc, abs=1e-4)


@pytest.mark.heavy
def test_a_learning_curve_of_labels_leaves_one_of_scores_its_scores(project):
    saved("rows", *drawn(420, 21))
    spec = """
        datasets: {d: {path: rows.parquet, target: y}}
        models: {m: GaussianNB}
        cv: 2
        discover: false
        metrics: [%s]
    """
    for metric in ("accuracy", "log_loss"):
        curve = model(project.build(spec % metric))["learning_curve"]
        assert len(curve["validation"]) > 2 and None not in curve["validation"]
