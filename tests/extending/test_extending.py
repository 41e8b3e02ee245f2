"""A task and an analysis each take one module and one line in the registry, and no other edit."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from render.reading import Html
from sklearn.metrics import mean_poisson_deviance
from support import ROOT

from reportgen import registry

SPEC = """
datasets: {d: {path: data.csv, target: y, task: counts, slices: [shop]}}
models: {m: {predictions: {predicted: %s}}}
shortfall: true
gates:
  - {metric: deviance, not_worse: true}
  - {metric: shortfall, not_worse: true}
  - {metric: shortfall, max: 0.6}
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Run Python in a folder with some data, on a copy of the package that has both toys."""
    folder = tmp_path_factory.mktemp("extended")
    package = shutil.copytree(ROOT / "reportgen", folder / "lib" / "reportgen")
    shutil.copytree(ROOT / "templates", package / "templates")
    shutil.copy(Path(__file__).with_name("toy_task.py"), package / "tasks")
    shutil.copy(Path(__file__).with_name("toy_analysis.py"), package / "analyses")
    listed = (package / "registry.py").read_text(encoding="utf-8")
    listed = listed.replace("TASKS = {", 'TASKS = {"counts": "reportgen.tasks.toy_task",')
    listed = listed.replace("ANALYSES = [", 'ANALYSES = ["reportgen.analyses.toy_analysis",')
    (package / "registry.py").write_text(listed, encoding="utf-8")

    random = np.random.default_rng(0)
    x = random.normal(size=600)
    rate = np.exp(1.5 + x / 2)
    data = pd.DataFrame(
        {"x": x, "shop": x > 0, "y": random.poisson(rate), "good": rate, "low": rate / 2}
    )
    data.to_csv(folder / "data.csv", index=False)
    (folder / "old.yml").write_text(SPEC % "good")
    (folder / "new.yml").write_text(SPEC % "low")

    def run(*arguments):
        environment = os.environ | {"PYTHONPATH": str(package.parent)}
        return subprocess.run(
            [sys.executable, *arguments],
            cwd=folder,
            env=environment,
            capture_output=True,
            text=True,
        )

    run.folder, run.data = folder, data
    run.build = run("-m", "reportgen", "build", "old.yml", "new.yml", "--jobs", "1")
    return run


def test_both_reach_the_pages_the_markdown_and_a_gate(extended):
    assert extended.build.returncode == 1, extended.build.stderr
    site, data = extended.folder / "site" / "new", extended.data
    results = json.loads((site / "results.json").read_bytes())
    model, share = results["datasets"]["d"]["models"]["m"], (data.low < data.y).mean()
    assert model["metrics"]["deviance"]["value"] == pytest.approx(
        mean_poisson_deviance(data.y, data.low), rel=1e-5
    )
    assert model["shortfall"]["value"] == pytest.approx(share, rel=1e-5)
    assert [(gate["metric"], gate["passed"]) for gate in results["gates"]] == [("shortfall", False)]
    front, own, text = (
        (site / name).read_text(encoding="utf-8")
        for name in ("index.html", "models/m.html", "report.md")
    )
    for words in (
        "Counting",
        "Poisson deviance",
        "y is counted.",
        "It mostly predicts too little.",
    ):
        assert words in front and words in text
    sentence = f"It falls short on {share:.1%} of the rows."
    assert own.count(sentence) == text.count(sentence) == 1


def test_both_reach_a_diff_of_stored_reports_its_gates_and_the_dataframes(extended):
    done = extended(
        "-c",
        "import reportgen; found = reportgen.diff('site/old', 'site/new');"
        "print(found.json(), found.html(), reportgen.load('site/new').metrics.to_csv(), sep='\\0')",
    )
    assert not done.stderr
    found, page, metrics = done.stdout.split("\0")
    found = json.loads(found)
    verdicts = {
        change["metric"]: change["verdict"] for change in found["changes"] if change["model"] == "m"
    }
    assert verdicts == {"deviance": "worse", "shortfall": "worse"}
    assert [change["verdict"] for change in found["slice_changes"]] == ["worse", "worse"]
    assert [gate["passed"] for gate in found["gates"]] == [False, False, False]
    assert "m is worse on poisson deviance and shortfall rate" in Html(page).text
    assert "d,m,shortfall," in metrics


def test_the_task_trains_estimators_and_the_analysis_stays_off_unless_asked_for(extended):
    spec = "datasets: {d: {path: data.csv, target: y, task: counts, features: [x]}}\n"
    (extended.folder / "fit.yml").write_text(spec + "models: {m: PoissonRegressor}\n")
    done = extended("-m", "reportgen", "build", "fit.yml", "--jobs", "1")
    assert done.returncode == 0, done.stderr
    data = json.loads((extended.folder / "site/fit/results.json").read_bytes())["datasets"]["d"]
    assert (data["task"], data["leader"]) == ("counts", "m")
    assert data["models"]["baseline"]["label"] == "The mean count"
    assert "learning_curve" in data["models"]["m"] and "shortfall" not in data["models"]["m"]


def test_no_code_outside_the_tasks_names_a_task():
    """scikit-learn's averages, Arrow's types and LightGBM's objectives have a "binary" of their own."""
    name = re.compile('"({})"'.format("|".join([*registry.TASKS, "classification"])))
    plain_word = re.compile(r'^(?!.*task).*"scores"')  # Columns and sections are called so too.
    folders = {
        path.relative_to(ROOT / "reportgen").parts[0]
        for path in ROOT.glob("reportgen/**/*.py")
        for line in path.read_text(encoding="utf-8").splitlines()
        if name.search(line) and not re.search(r'"average"|\.view\(|"multiclassova"', line)
        if not plain_word.search(line)
    }
    assert folders == {"tasks", "registry.py"}
