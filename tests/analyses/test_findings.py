"""Each finding is raised by data made to deserve it, and not by sound data."""

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from support import codes, model, only, save, stored, table


def build(project, frame, block="LogisticRegression", dataset="", rest="cv: false"):
    save(frame)
    return project.build(
        f"datasets: {{d: {{path: data.csv, target: y, {dataset}}}}}\nmodels: {{m: {block}}}\n{rest}"
    )


def noise(rows, columns):
    return pd.DataFrame(np.random.default_rng(1).normal(size=(rows, columns)).round(3)).add_prefix(
        "x"
    )


SOUND = table(400)
CASES = {
    "no_better_than_baseline": (SOUND.assign(y=[0, 1] * 200),),
    "overfitting": (SOUND, "DecisionTreeClassifier"),
    "unstable_folds": (table(40), "GaussianNB", "", "cv: 10\nlearning_curve: false"),
    "imbalance": (SOUND.assign(y=SOUND.a > 1.2),),
    "few_test_rows": (table(80),),
    "duplicate_rows": (pd.concat([SOUND, SOUND.head(60)]),),
    "target_leak": (SOUND.assign(outcome=SOUND.y.map({0: "stayed", 1: "left"})),),
    "mixed_spellings": (SOUND.assign(site=["North", "north", "South", "South"] * 100),),
    "id_feature": (SOUND.assign(number=range(400)),),
    "poor_calibration": (SOUND, "{class: LogisticRegression, params: {class_weight: {1: 20}}}"),
    "weak_slice": (
        SOUND.assign(y=SOUND.y ^ (SOUND.index % 4 == 0), site=list("abbb") * 100),
        "LogisticRegression",
        "slices: site, drop: site",
    ),
    "grid_edge": (SOUND, "{class: KNeighborsClassifier, search: {grid: {n_neighbors: [1, 2, 5]}}}"),
    "not_converged": (SOUND, "{class: LogisticRegression, params: {max_iter: 1}}"),
    "library_warning": (
        SOUND.assign(c=1),
        "{class: LogisticRegression, preprocess: [{class: SelectKBest, params: {k: 2}}]}",
    ),
    "more_data": (
        noise(300, 40).assign(y=lambda item: item.sum(axis=1) > 0),
        "LogisticRegression",
        "",
        "metrics: [accuracy]",
    ),
    "shared_groups": (
        SOUND.assign(team=SOUND.index % 20),
        "LogisticRegression",
        "groups: team",
        "cv: KFold",
    ),
}


def test_sound_data_has_no_finding(project):
    assert codes(build(project, SOUND, rest="")) == set()


@pytest.mark.parametrize("code", CASES)
def test_a_finding_is_raised_with_evidence_and_advice(project, code, capfd):
    findings = [
        item for item in only(build(project, *CASES[code]))["findings"] if item["code"] == code
    ]
    assert findings and all(item["message"] and item["advice"] for item in findings)
    assert len({item["message"] for item in findings}) == len(findings)
    assert capfd.readouterr().err == ""


def test_a_fit_that_ran_out_of_iterations_is_told_plainly(project):
    findings = only(build(project, *CASES["not_converged"]))["findings"]
    assert "A fit did not converge: it ran out of iterations." in [
        item["message"] for item in findings
    ]


def test_63_to_37_is_no_imbalance(project):
    assert "imbalance" not in codes(build(project, SOUND.assign(y=SOUND.a.rank() > 252)))


def test_a_leak_into_a_quantity(project):
    assert "target_leak" in codes(build(project, SOUND.assign(y=SOUND.a * 100 + SOUND.b), "Ridge"))


def test_the_score_on_unseen_rows(project):
    frame = pd.concat([SOUND, SOUND], ignore_index=True)
    found = model(build(project, frame, "{class: KNeighborsClassifier, params: {n_neighbors: 1}}"))
    train, test = train_test_split(frame, stratify=frame.y, random_state=0)
    unseen = test[~test.a.add(test.b * 1e6).isin(train.a.add(train.b * 1e6))]
    errors = found["confusion"][0][1] + found["confusion"][1][0]
    assert found["unseen"]["rows"] == len(unseen)
    assert found["unseen"]["metrics"]["accuracy"]["value"] == pytest.approx(
        1 - errors / len(unseen), abs=1e-6
    )


def test_slices_are_scored_worst_first_and_small_ones_pooled(project):
    site = ["north"] * 20 + ["south"] * 20 + ["Ann", "Bob"] * 3
    columns = {
        "y": [0, 1] * 23,
        "p": [0, 1] * 10 + [0, 0] * 10 + [0, 1, 0, 1, 0, 0],
        "site": site,
        "age": range(46),
    }
    slices = model(
        stored(project, columns, "{predicted: p}", "slices: [site, age]", "metrics: [accuracy]")
    )["slices"]
    found = [
        (name, item["rows"], item["metrics"]["accuracy"]["value"])
        for name, item in slices["site"].items()
    ]
    assert found == [("south", 20, 0.5), ("(small slices)", 6, 0.833333), ("north", 20, 1)]
    assert {name: item["rows"] for name, item in slices["age"].items()} == {
        "under 11": 11,
        "11 to under 22": 11,
        "22 to under 34": 12,
        "34 or more": 12,
    }


@pytest.mark.parametrize("extra", [{}, {"colour": list("rg") * 1000}], ids=["numbers", "mixed"])
def test_permutation_importance_agrees_with_scikit_learn(project, extra):
    frame = table(2000)
    shuffled, coefficients = model(
        build(
            project,
            frame.assign(**extra),
            dataset="positive: 0",
            rest="cv: false\nimportance: true",
        )
    )["importance"]
    train, test = train_test_split(frame, stratify=frame.y, random_state=0)
    fitted = LogisticRegression().fit(train[["a", "b"]], train.y)
    plain = permutation_importance(
        fitted, test[["a", "b"]], test.y, scoring="roc_auc", n_repeats=20, random_state=0
    )
    assert list(shuffled["values"]) == ["a", "b", *extra]
    assert list(shuffled["values"].values())[:2] == pytest.approx(plain.importances_mean, abs=0.025)
    assert coefficients["values"]["a"] == pytest.approx(-fitted.coef_[0, 0], rel=0.02)


def test_coarse_features_that_collide_by_chance_are_no_duplicates(project):
    assert "duplicate_rows" not in codes(
        build(project, SOUND.round().assign(y=SOUND.a + SOUND.b), "Ridge")
    )
