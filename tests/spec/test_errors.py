"""Mistakes in a spec: all at once, each with its place and a suggestion, before any fit."""

import json

import jsonschema
import pytest
from ruamel.yaml import YAML
from support import ROOT, counting, model, only, save, table

IRIS = "datasets: {d: {builtin: iris}}\n"
CANCER = "datasets: {d: {builtin: breast_cancer}}\n"
BAYES = "models: {m: GaussianNB}\n"


def test_every_mistake_at_once(project):
    fits = counting(project)
    project.write(
        "bad.yml",
        """\
        datasets:
          good: {builtin: iris}
          d: {builtin: breast_cancer, positive: malignent}
        modles:
          fine: counting.Counted
          a: {class: LogisticRegresion}
          b: {class: SVC, params: {gama: 1, C: -1}}
        seed: 1
        seed: 2
        metrics: [acuracy]
        """,
    )
    done = project.run("build", "bad.yml")
    assert (done.returncode, done.stdout, fits()) == (2, "", [])
    mistakes = done.stderr.split("\n\n")
    expected = [
        (3, "positive: malignent", "'malignant'"),
        (4, "modles:", "'models'"),
        (6, "LogisticRegresion}", "'LogisticRegression'"),
        (7, "gama: 1", "'gamma'"),
        (7, "C: -1", "must be a float"),
        (9, "seed: 2", "line 8"),
        (10, "[acuracy]", "'accuracy'"),
    ]
    assert mistakes.pop() == "7 mistakes in bad.yml.\n"
    for mistake, (line, snippet, hint) in zip(mistakes, expected, strict=True):
        assert mistake.startswith(f"bad.yml:{line}: ") and snippet in mistake and hint in mistake
    assert not (project.folder / "site").exists()


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ("", "block of keys"),
        ("datasets: {d: {builtin: iris}\nmodels: 3", "not valid YAML"),
        ("datasets:\n\td: 1", "spaces, not tabs"),
        (IRIS + "models: !!python/object/apply:os.getcwd []", "tags"),
        (IRIS, "no `models`"),
        (IRIS + "models: {m: XGBClassifier}", "'xgboost.XGBClassifier'"),
        (IRIS + BAYES + "gates: [{metric: accuracy, max_drop: 2}]", "'2%'"),
        (
            "datasets: {d: {builtin: diabetes}}\nmodels: {m: Ridge}\nmetrics: [max_error]\ngates: [{metric: max_error, not_worse: true}]",
            "no interval",
        ),
        (IRIS + "models: {m:\xa0SVC}", "non-breaking space"),
        ("datasets: {d: {builtin: irs}}\n" + BAYES, "'iris'"),
        ("datasets: {d: {builtin: iris, path: x.csv}}\n" + BAYES, "exclude each other"),
        ("datasets: {d: {builtin: iris, drop: [petal]}}\n" + BAYES, "no column 'petal'"),
        ("datasets: {d: {builtin: iris, classes: {7: x}}}\n" + BAYES, "no label '7'"),
        ("datasets: {d: {builtin: diabetes}}\nmodels: {m: Ridge, n: SVC}", "all classification"),
        (
            "datasets: {d: {generate: {function: make_moons, params: {nois: 1}}}}\n" + BAYES,
            "'noise'",
        ),
        (IRIS + "models: {m: StandardScaler}", "does not predict"),
        (IRIS + "models: {m: {class: SVC, preprocess: [GaussianNB]}}", "cannot be a step"),
        (IRIS + "models: {m: nowhere.Net}", "no module 'nowhere'"),
        (IRIS + "models: {m: {class: SVC, threshold: 0.3}}", "positive"),
        (CANCER + "models: {m: {class: SVC, threshold: 0.3}}", "{decision:"),
        (CANCER + "models: {m: {class: SVC, threshold: {maximize: roc_auc}}}", "does not depend"),
        (
            CANCER + "models: {m: {class: SVC, params: {class_weight: {malign: 2}}}}",
            "Unknown label",
        ),
        (IRIS + "models: {m: {class: SVC, validation_curve: {gama: [1]}}}", "'gamma'"),
        (IRIS + "models: {m: {class: SVC, search: {grid: {C: [1, -1]}}}}", "must be a float"),
        (IRIS + "models: {m: {class: SVC, validation_curve: {C: [1]}}}\ncv: false", "needs folds"),
        (IRIS + "models: {m: {class: SVC, datasets: [e]}}", "Unknown dataset"),
        (IRIS + "models: {baseline: SVC}", "automatic"),
        (IRIS + "models: {m: KMeans}\ncv: 3", "does not apply to clustering"),
        (IRIS + BAYES + "metrics: [rmse]", "does not apply"),
        (IRIS + BAYES + "metrics: [f1, f1]", "twice"),
        (IRIS + BAYES + "cv: SVC", "not a splitter"),
        (IRIS + BAYES + "cv: TimeSeriesSplit", "time order"),
        (IRIS + BAYES + "cv: 200", "cannot be folded"),
        (IRIS + BAYES + "split: {gap: 3d}", "`time`"),
        (IRIS + BAYES + "importance: yes", "true or false"),
        (IRIS + BAYES + "decision_boundary: true", "two numeric features"),
        (IRIS + BAYES + "templates: nowhere", "no folder"),
        (IRIS + BAYES + "gates: [{metric: accuracy}]", "tests nothing"),
        (IRIS + BAYES + "gates: [{metric: mcc, min: 0}]", "no metric 'mcc'"),
        (IRIS + BAYES + "gates: [{metric: accuracy, model: n, min: 0}]", "Unknown model"),
        (IRIS + BAYES + "gates: [{metric: recall, class: setossa, min: 0}]", "'setosa'"),
        (IRIS + BAYES + "gates: [{metric: accuracy, slice: each, min: 0}]", "`slices`"),
    ],
)
def test_a_mistake_is_explained(project, spec, words):
    message = project.error(spec)
    assert words in message and message.startswith(str(project.folder / "report.yml:"))


@pytest.mark.parametrize("name", ["os.mkdir", "shutil.os.mkdir", "numpy.save", "pathlib.Path"])
@pytest.mark.parametrize("block", ["%s", "{class: BaggingClassifier, params: {estimator: %s}}"])
def test_what_is_no_estimator_is_refused_without_being_called(project, name, block):
    call = f"{{class: {name}, params: {{path: made, file: made, arr: [1]}}}}"
    assert "not an estimator" in project.error(IRIS + f"models: {{m: {block % call}}}")
    assert not list(project.folder.glob("made*"))


def test_two_unfamiliar_labels_need_a_positive_class(project):
    save({"x": range(30), "y": ["cat", "cat", "dog"] * 10})
    message = project.error("datasets: {d: {path: data.csv, target: y}}\n" + BAYES)
    assert "cat (20 rows), dog (10 rows)" in message and "`positive`" in message


def test_yaml_is_1_2_and_names_stay_as_typed(project):
    save(table().replace({"y": {0: "maybe", 1: "yes"}}))
    results = project.build("""
        title: 1.10
        datasets: {2024: {path: data.csv, target: y, positive: yes}}
        models: {no: {class: SVC, params: {C: 1e-3}}, 1.10: GaussianNB}
        cv: false
    """)
    assert (results["title"], only(results)["positive"]) == ("1.10", "yes")
    assert list(results["datasets"]["2024"]["models"]) == ["no", "1.10", "baseline"]
    assert model(results, "no")["pipeline"][0]["params"]["C"] == "0.001"


def test_set_reaches_into_short_forms_and_is_blamed_for_its_mistakes(project):
    spec = IRIS + "models: {m: SVC}\nmetrics: [f1]\ncv: false"
    results = project.build(spec, overrides=["models.m.params.C=1e-2", "metrics.0=mcc"])
    assert (model(results)["pipeline"][0]["params"]["C"], list(model(results)["metrics"])) == (
        "0.01",
        ["mcc"],
    )
    assert "Did you mean 'svm'?" in project.error(
        spec.replace("{m:", "{svm:"), overrides=["models.svn.params.C=1"]
    )
    assert "--set: SVC has no parameter 'c'" in project.error(
        spec, overrides=["models.m.params.c=1"]
    )


ALIASES = "a0: &a0 [1, 1]\n" + "".join(
    f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 35)
)


@pytest.mark.parametrize(
    "spec",
    [
        ALIASES,
        "a: &a [*a]",
        "#" * 2_000_000,
        IRIS + "models: {m: {class: SVC, validation_curve: {C: {from: 1, to: 1000000000}}}}",
        IRIS
        + "models: {m: {class: SVC, validation_curve: {C: {from: 1, to: 1000}}}}\ncv: LeaveOneOut",
        IRIS + BAYES + "cv: {class: LeavePOut, params: {p: 9}}",
        "datasets: {d: {path: data.csv, target: y}}\n" + BAYES,
    ],
    ids=["aliases", "cycle", "bytes", "points", "fits", "folds", "classes"],
)
def test_input_past_a_limit_is_refused(project, spec):
    save({"x": 1, "y": range(50_000)})
    message = project.error(spec)
    assert "limit" in message or "at most" in message


def test_check_says_what_would_run_and_fits_nothing(project):
    fits = counting(project)
    save(table().assign(key=range(200), note="x"))
    project.write(
        "a.yml",
        "datasets: {d: {path: data.csv, target: y, id: key, drop: note}}\nmodels: {m: counting.Counted}",
    )
    done = project.run("check", "a.yml")
    assert (done.returncode, fits()) == (0, [])
    for words in ("150 train, 50 test", "key (the id)", "note (listed in drop)", "up to 28 fits"):
        assert words in done.stdout
    project.build((project.folder / "a.yml").read_text())
    assert len(fits()) == 27  # One shows that another seed changes nothing.


def test_the_schema_accepts_the_examples_and_refuses_mistakes(project):
    schema = json.loads(project.run("schema").stdout)
    for spec in ROOT.glob("specs/*.yml"):
        written = json.loads(json.dumps(YAML(typ="safe").load(spec), default=str))
        jsonschema.validate(written, schema)
    for mistake in ({"modles": {}}, {"cv": [1]}, {"split": {"size": 1}}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(written | mistake, schema)
