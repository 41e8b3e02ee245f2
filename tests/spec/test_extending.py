"""A spec that extends other files is the spec that one would have written out."""

import shutil
from pathlib import Path

import jsonschema
import pytest
from sklearn.dummy import DummyClassifier
from support import model, save, table, value

import reportgen
from reportgen.errors import SpecError
from reportgen.evaluation.report_cache import open_spec, watched_paths
from reportgen.spec.composing import json_schema
from reportgen.spec.origin import files_named
from reportgen.spec.paths import move_paths

BASE = """\
datasets:
  d: {path: data.csv, target: y}
models:
  m: {class: LogisticRegression, params: {C: 0.5, max_iter: 50}}
  bayes: GaussianNB
metrics: [log_loss, accuracy]
cv: false
"""
FACTORY = """
from sklearn.linear_model import LogisticRegression
def make(): return LogisticRegression(C=%s)
"""


@pytest.fixture(autouse=True)
def shared(project):
    project.write("shared/base.yml", BASE)
    save(table(), "shared/data.csv")


def merged(project, text, *overrides):
    with open_spec(project.write("report.yml", text), overrides) as opened:
        opened.loaded.problems.raise_any()
        return opened.loaded.substance()


def test_the_report_is_that_of_the_spec_written_out(project):
    save(table(seed=1))  # A file of the same name beside the spec is not the one meant.
    extended = project.build(
        "extends: shared/base.yml\nmodels: {m: {params: {C: 2}}}\nmetrics: [f1]", cache_dir=None
    )
    whole = BASE.replace("C: 0.5", "C: 2").replace("log_loss, accuracy", "f1")
    assert extended == project.build(whole.replace("data.csv", "shared/data.csv"), cache_dir=None)


def test_a_mapping_extends_a_file_too(project):
    spec = {"extends": "shared/base.yml", "models": {"m": None, "bayes": DummyClassifier()}}
    report = reportgen.build(spec, name="report", jobs=1)
    assert set(report.metrics.model) == {"bayes", "baseline"}


def test_later_files_win_and_a_common_one_counts_once(project):
    project.write("shared/a.yml", "extends: base.yml\nseed: 1\nmetrics: [f1]")
    project.write("b.yml", "extends: ./shared/../shared/base.yml\nseed: 2")
    text = "extends: ['shared\\a.yml', b.yml]"
    spec = merged(project, text)
    assert (spec["seed"], spec["metrics"]) == (2, ["f1"])
    spec = merged(project, text, "seed=3", "metrics.0=recall", "datasets.d.path=own.csv")
    assert (spec["seed"], spec["metrics"]) == (3, ["recall"])
    assert spec["datasets"]["d"]["path"] == "own.csv"
    assert merged(project, text, "extends=shared/a.yml")["seed"] == 1


@pytest.mark.parametrize(
    ("change", "name", "expected"),
    [
        ("bayes: null", "bayes", None),
        ("bayes: {encode: false}", "bayes", {"class": "GaussianNB", "encode": False}),
        ("bayes: {file: x.pkl}", "bayes", {"file": "x.pkl"}),
        ("m: SVC", "m", "SVC"),
        ("m: {class: null, params: null, file: x.pkl}", "m", {"file": "x.pkl"}),
        (
            "m: {params: {C: null}}",
            "m",
            {"class": "LogisticRegression", "params": {"C": None, "max_iter": 50}},
        ),
    ],
)
def test_a_model_is_changed_replaced_or_removed(project, change, name, expected):
    spec = merged(project, f"extends: shared/base.yml\nmodels: {{{change}}}")
    assert spec["models"].get(name) == expected


def test_every_path_starts_from_the_file_that_names_it(project):
    project.write("shared/pages/README", "")
    project.write(
        "shared/base.yml",
        """
        datasets:
          d: {path: a, test: ../b, external: {x: /c}}
          e: {loader: "own:load", depends_on: d/*.csv}
        models:
          m: {file: e, depends_on: [f]}
          p: {predictions: {path: g, predicted: path}}
        baseline: {file: h}
        metrics: [{function: "own:score", greater_is_better: true, depends_on: [i]}]
        cv: {class: own.Folds, depends_on: [j]}
        templates: pages
        """,
    )
    with open_spec(project.write("specs/report.yml", "extends: ../shared/base.yml")) as opened:
        spec = opened.loaded.spec
    inside = {f"../shared/{name}" for name in [*"aefghij", "d/*.csv"]}
    assert {name for name, _ in files_named(spec)} == {"../b", "/c", *inside}
    assert (spec.templates, spec.models["p"].predictions.predicted) == ("../shared/pages", "path")


def test_a_path_leaves_a_linked_folder_as_the_system_would(project):
    project.write("far/away/base.yml", BASE.replace("data.csv", "../rows.csv"))
    Path("link").symlink_to("far/away")
    path = merged(project, "extends: link/base.yml")["datasets"]["d"]["path"]
    assert Path(path).resolve() == project.folder / "far/rows.csv"


@pytest.mark.parametrize(
    ("base", "own", "start", "words"),
    [
        (BASE.replace("target", "targte"), "", "shared/base.yml:2:", "Unknown key"),
        (BASE.replace("data.csv", "no.csv"), "datasets: {d: {drop: a}}", "base.yml:2:", "no.csv"),
        (BASE, "datasets: {d: {path: no.csv}}", "report.yml:2:", "no.csv"),
        (BASE.replace("GaussianNB", "Gauss"), "models: {bayes: {}}", "base.yml:5:", "Gauss"),
        (BASE, "metrics:\n  - f1\n  - nonsense", "report.yml:4:", "nonsense"),
        (BASE + "cv: 3", "", "shared/base.yml:8:", "repeated"),
        (BASE + "seed: x", "split: x", "report.yml:2:", "2 mistakes in"),
        ("a: [", "", "shared/base.yml:1:", "not valid YAML"),
        ("- a", "", "shared/base.yml:1:", "block of keys"),
        ("\nextends: gone.yml", "", "shared/base.yml:2:", "no file 'gone.yml'"),
        ("extends: .", "", "shared/base.yml:1:", "no file '.'"),
        ("extends: [{a: 1}]", "", "shared/base.yml:1:", "path of a spec"),
        ("extends: base.yml", "", "shared/base.yml:1:", "cannot extend itself"),
        ("extends: ../report.yml", "", "base.yml:1:", "shared/base.yml extends report.yml."),
    ],
)
def test_a_mistake_names_its_own_file_and_line(project, base, own, start, words):
    project.write("shared/base.yml", base)
    message = project.error(f"extends: shared/base.yml\n{own}")
    assert message.partition(" ")[0].endswith(start) and words in message, message


def test_an_endless_chain_is_refused(project):
    for number in range(101):
        project.write(f"{number}.yml", f"extends: {number + 1}.yml")
    with pytest.raises(SpecError, match="at most 100"):
        merged(project, "extends: 0.yml")


def test_the_cache_follows_the_files_and_the_modules_beside_them(project):
    def built():
        return project.build("extends: shared/base.yml")

    first = built()
    assert built() == first
    project.write("shared/more.yml", "models: {own: {factory: 'team:make', depends_on: []}}")
    project.write("shared/team.py", FACTORY % 0.5)
    project.write("shared/base.yml", BASE + "extends: more.yml")
    assert value(built(), "log_loss", "own") == pytest.approx(value(first, "log_loss"))
    project.write("shared/team.py", FACTORY % 0.001)
    assert value(built(), "log_loss", "own") > value(first, "log_loss") + 0.1
    project.write("shared/more.yml", "title: Shared")
    assert built()["title"] == "Shared" and model(built()) == model(first)
    Path("shared/more.yml").unlink()
    assert "no file 'more.yml'" in project.error("extends: shared/base.yml")


@pytest.mark.parametrize("block", ["{factory: 'team:make'}", "team.Model"])
def test_a_module_of_the_same_name_never_stands_in(project, block):
    project.write("shared/base.yml", BASE.replace("GaussianNB", block))
    project.write("shared/team.py", FACTORY % 1)
    project.write("team.py", FACTORY % 2)
    assert "base.yml:5: The module 'team' beside" in project.error("extends: shared/base.yml")


def test_templates_beside_the_extended_file_are_used(project):
    project.write("shared/base.yml", BASE + "templates: pages")
    project.write("shared/pages/report.html", "Our own words")
    project.build("extends: shared/base.yml")
    assert "Our own words" in Path("site/report/index.html").read_text()


def test_the_preview_watches_them_even_when_broken_or_missing(project):
    spec = project.write("report.yml", "extends: shared/base.yml")
    base, data = project.folder / "shared/base.yml", project.folder / "shared/data.csv"
    assert {base, data} <= set(watched_paths(spec))
    base.write_text("a: [")
    assert base in watched_paths(spec)
    shutil.rmtree("shared")
    assert base in watched_paths(spec)


def test_editors_ask_no_datasets_of_a_spec_that_extends():
    validator = jsonschema.Draft202012Validator(json_schema())
    assert validator.is_valid({"extends": ["a.yml"], "seed": 1})
    assert not validator.is_valid({"seed": 1})


@pytest.mark.parametrize(
    ("written", "expected"),
    [("python3", "python3"), ("./python", "shared/python"), ("../python", "./python")],
)
def test_an_interpreter_stays_a_path_or_a_command(written, expected):
    data = {"models": {"m": {"python": written}}}
    move_paths(data, "shared", Path.cwd())
    assert data["models"]["m"]["python"] == expected


def test_an_override_of_null_removes_a_model(project):
    spec = merged(project, "extends: shared/base.yml", "models.bayes=null")
    assert list(spec["models"]) == ["m"]
