"""Verdicts, pairing and gates, through `diff`."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import save, table

import reportgen

STORED = "datasets: {d: {path: %s.csv, target: y, %s}}\nmodels: {m: {predictions: {%s: p}}}\n"
TRAINED = "datasets: {d: {path: %s.csv, target: y, %s}}\nmodels: {m: %s}\ncv: false\n"


def diff(project, old, new, **options):
    return reportgen.diff(
        project.write("old.yml", old), project.write("new.yml", new), jobs=1, **options
    )


def change(result, metric, model="m"):
    (found,) = [
        item for item in result.diff.changes if (item.model, item.metric) == (model, metric)
    ]
    return found


def flipped(broken, fixed, rows=400):
    y = np.arange(rows) % 2
    is_old_wrong = (np.arange(rows) >= broken) & (np.arange(rows) < broken + fixed + 20)
    is_new_wrong = (np.arange(rows) < broken) | (is_old_wrong & (np.arange(rows) >= broken + fixed))
    for name, is_wrong in (("old", is_old_wrong), ("new", is_new_wrong)):
        save({"y": y, "p": y ^ is_wrong, "half": np.arange(rows) < rows / 2}, f"{name}.csv")
    return [
        STORED % (name, "slices: half", "predicted") + "metrics: [accuracy, roc_auc]\n"
        for name in ("old", "new")
    ]


@pytest.mark.parametrize(
    ("broken", "fixed", "verdict"),
    [
        (4, 0, "unclear"),
        (11, 1, "worse"),
        (30, 10, "worse"),
        (70, 59, "unclear"),
        (1, 11, "better"),
        (0, 0, "same"),
    ],
)
def test_verdicts_agree_with_mcnemars_exact_test(project, broken, fixed, verdict):
    result = diff(project, *flipped(broken, fixed))
    found = change(result, "accuracy")
    assert (found.verdict, found.paired, found.delta) == (verdict, True, (fixed - broken) / 400)
    assert result.flips[["broken", "fixed"]].values.tolist() == [[broken, fixed]]
    if broken:
        assert (stats.binomtest(broken, broken + fixed).pvalue < 0.05) == (verdict != "unclear")


@pytest.mark.parametrize(("shift", "verdict"), [(0.7, "better"), (-0.1, "unclear")])
def test_an_auc_interval_agrees_with_delongs(project, shift, verdict):
    random = np.random.default_rng(3)
    y, common = np.arange(113) < 41, random.normal(size=113)
    scores = {
        name: (common + random.normal(lift * y, 0.6)).round(1)
        for name, lift in (("old", 0.9), ("new", 0.9 + shift))
    }
    wins = {}
    for name, score in scores.items():
        save({"y": y, "p": score}, f"{name}.csv")
        wins[name] = (np.sign(score[y][:, None] - score[~y]) + 1) / 2
    gaps = wins["new"] - wins["old"]
    reach = 1.96 * np.sqrt(gaps.mean(axis=1).var(ddof=1) / 41 + gaps.mean(axis=0).var(ddof=1) / 72)
    found = change(
        diff(project, *(STORED % (name, "", "score") + "metrics: [roc_auc]" for name in scores)),
        "roc_auc",
    )
    assert (found.low, found.high) == pytest.approx(
        (gaps.mean() - reach, gaps.mean() + reach), abs=0.01
    )
    assert found.verdict == verdict


def test_two_stored_folders_give_the_same_diff_without_data_or_cache(project):
    from_specs = diff(project, *flipped(30, 10))
    reportgen.build(["old.yml", "new.yml"])
    shutil.rmtree(".reportgen")
    for name in ("old.csv", "new.csv"):
        (project.folder / name).unlink()
    stored = reportgen.diff("site/old", "site/new")
    for part in ("changes", "class_changes", "slice_changes"):
        assert getattr(stored.diff, part) == getattr(from_specs.diff, part) != []
    assert stored.slice_changes.query("metric == 'accuracy'").verdict.tolist() == ["worse", "same"]


def test_pairing_survives_new_features_and_a_reordered_file(project):
    frame = table().assign(key=range(200))
    save(frame.drop(columns="a"), "old.csv")
    save(frame.sample(frac=1, random_state=1), "new.csv")
    result = diff(project, *(TRAINED % (name, "id: key", "GaussianNB") for name in ("old", "new")))
    assert (
        change(result, "roc_auc").paired,
        change(result, "roc_auc").verdict,
        result.diff.caveats,
    ) == (True, "better", [])
    assert ["d: features", "a"] in result.edits[["what", "after"]].values.tolist()


def test_other_rows_with_equal_targets_are_not_paired(project):
    save(table(), "old.csv")
    save(table(seed=1).assign(y=table().y), "new.csv")
    result = diff(project, *(TRAINED % (name, "", "GaussianNB") for name in ("old", "new")))
    assert not result.changes.paired.any() and result.flips.empty
    assert "test rows differ" in result.markdown().split("|")[0]
    assert "--same-test" not in result.markdown()  # It is suggested only where it has run.


@pytest.mark.parametrize("identity", ["id: key", "drop: key"])
def test_same_test_scores_the_old_model_on_rows_that_it_never_met(project, identity):
    from sklearn.model_selection import train_test_split
    from sklearn.neighbors import KNeighborsClassifier

    frame = table(400).assign(key=range(400))
    save(frame.head(300), "old.csv")
    save(frame, "new.csv")
    specs = [TRAINED % (name, identity, "KNeighborsClassifier") for name in ("old", "new")]
    found = change(diff(project, *specs, same_test=True), "accuracy")
    (old_train, _), (new_train, test) = (
        train_test_split(item, stratify=item.y, random_state=0) for item in (frame.head(300), frame)
    )
    test = test[~test.key.isin(old_train.key)]
    scores = [
        KNeighborsClassifier().fit(item[["a", "b"]], item.y).score(test[["a", "b"]], test.y)
        for item in (old_train, new_train)
    ]
    assert found.paired and [found.before, found.after] == pytest.approx(scores, abs=1e-6)


def test_another_positive_class_is_incomparable_and_fails_a_gate(project):
    old, new = flipped(0, 0)
    result = diff(
        project,
        old,
        new.replace("slices", "positive: 0, slices") + "gates: [{metric: accuracy, max_drop: 1}]",
    )
    assert (change(result, "accuracy").verdict, result.passed) == ("incomparable", False)


@pytest.mark.parametrize(
    ("edit", "verdict"),
    [
        (("LIMIT = 1", "LIMIT = 2"), "incomparable"),
        (("OTHER = 1", "OTHER = 2  # no matter"), "same"),
    ],
)
def test_a_metric_of_ones_own_is_comparable_while_its_logic_stands(project, edit, verdict):
    source = "LIMIT = 1\nOTHER = 1\ndef cost(y_true, y_pred):\n    return LIMIT * (y_true != y_pred).mean()"
    spec = flipped(5, 0)[1].replace(
        "[accuracy,", "[{function: 'mine:cost', greater_is_better: false},"
    )
    project.write("mine.py", source)
    project.build(spec)
    project.write("mine.py", source.replace(*edit))
    assert change(reportgen.diff("site/report", "report.yml"), "cost").verdict == verdict


@pytest.mark.parametrize(
    ("gate", "passes"),
    [
        ("min: 0.875", True),
        ("min: 0.876", False),
        ("max: 0.875", True),
        ("min: 0.86, confident: true", False),
        ("max_drop: 0.05", True),
        ("max_drop: 0.049", False),
        ("max_drop: 0.06, confident: true", False),
        ("max_drop: 6%", True),
        ("max_drop: 5%", False),
        ("not_worse: true", False),
        ("not_worse: true, against: baseline", True),
        ("max_drop: 0, against: m, model: baseline", False),
        ("max_drop: 0, slice: {half: 'False'}", True),
        ("max_drop: 0.05, slice: half", False),
        ("metric: recall, class: each, min: 0.875", True),
        ("metric: recall, class: 1, max_drop: 0.01", False),
        ("metric: roc_auc, min: 0", False),
    ],
)
def test_gates(project, gate, passes):
    old, new = flipped(30, 10)  # Accuracy falls from 0.925 to 0.875, all in the first half.
    gate = gate if "metric" in gate else f"metric: accuracy, {gate}"
    result = diff(project, old, new + f"gates: [{{{gate}}}]")
    assert len(result.gates) and result.passed == passes


def test_a_gate_on_an_error_that_rises_from_zero(project):
    for name, error in (("old", 0), ("new", 0.5)):
        save({"y": np.arange(30) / 4, "p": np.arange(30) / 4 + error}, f"{name}.csv")
    result = diff(
        project,
        STORED % ("old", "", "predicted"),
        STORED % ("new", "", "predicted") + "gates: [{metric: mae, max_drop: 2%}]",
    )
    assert (change(result, "mae").delta, change(result, "mae").verdict, result.passed) == (
        0.5,
        "worse",
        False,
    )


@pytest.mark.parametrize(
    ("gates", "caveat"),
    [
        ("", "removed"),
        ("{metric: accuracy, min: 0.1}", "loosened"),
        ("{metric: accuracy, min: 0.5, slice: half}", "loosened"),
        ("{metric: accuracy, min: 0.6}", None),
    ],
)
def test_a_weakened_gate_heads_the_diff(project, gates, caveat):
    old, new = flipped(0, 0)
    result = diff(project, old + "gates: [{metric: accuracy, min: 0.5}]", new + f"gates: [{gates}]")
    assert [caveat in item for item in result.diff.caveats] == [True] * bool(caveat)


def test_exit_status_and_formats(project):
    old, new = flipped(30, 10)
    project.write("old.yml", old)
    project.write("new.yml", new + "gates: [{metric: accuracy, min: 0.9}]")
    done = project.run("diff", "old.yml", "new.yml", "--format", "json", "--html", "page")
    assert (done.returncode, json.loads(done.stdout)["gates"][0]["passed"]) == (1, False)
    assert (project.folder / "page/index.html").exists() and not (project.folder / "site").exists()
    assert project.run("diff", "old.yml", "new.yml", "--set", "gates.0.min=0.8").returncode == 0
    assert project.run("diff", "old.yml", "absent.yml").returncode == 2
    assert project.run("build", "new.yml").returncode == 1
    assert not reportgen.load("site/new").passed


def test_a_newer_format_is_refused(project):
    results = project.build(flipped(0, 0)[0])
    project.write("site/report/results.json", json.dumps(results | {"format": 2, "datasets": []}))
    with pytest.raises(reportgen.ReportgenError, match=r"format 2.*Upgrade"):
        reportgen.load("site/report")


def test_results_as_data_frames(project):
    project.build(flipped(30, 10)[1])
    report = reportgen.load("site/report")
    assert report.leaderboard.loc[("d", "m"), "accuracy"] == 0.875
    assert report.slices.query("model == 'm' and metric == 'accuracy'").value.tolist() == [0.75, 1]
    assert all(
        isinstance(item, pd.DataFrame)
        for item in (report.metrics, report.folds, report.gates, report.findings)
    )
    assert "0.875" in repr(report) and "0.875" in report._repr_html_()


def test_a_gate_is_not_voided_by_a_figure_that_the_old_side_lacks(project):
    old, new = flipped(30, 10)
    renamed = new.replace("slices", "classes: {0: healthy, 1: ill}, slices")
    result = diff(project, old, renamed + "gates: [{metric: recall, class: each, max_drop: 0.01}]")
    assert result.gates.message.str.startswith("worsened").tolist() == [True, True]
    assert change(result, "accuracy").verdict == "worse"
    with_f1 = "[f1, accuracy", "gates: [{metric: f1, max_drop: 0.01}]"
    for spec, passes in ((new, False), (old, True)):
        assert (
            diff(project, old, spec.replace("[accuracy", with_f1[0]) + with_f1[1]).passed == passes
        )


def test_a_slice_gate_fails_when_the_bins_move_and_works_with_fixed_ones(project):
    for name, shift in (("old", 0), ("new", 9)):
        save({"y": [0, 1] * 50, "p": [0, 1] * 50, "age": np.arange(100) + shift}, f"{name}.csv")
    gate = "gates: [{metric: accuracy, slice: age, max_drop: 0.02}]"
    for bins, passes in (("", False), (", bins: {age: [30, 60]}", True)):
        old, new = (STORED % (name, f"slices: age{bins}", "predicted") for name in ("old", "new"))
        assert diff(project, old, new + gate).passed == passes


def test_in_sample_figures_are_not_compared_with_held_out_ones(project):
    save(table(), "old.csv")
    spec = TRAINED % ("old", "", "DecisionTreeClassifier") + "split: false"
    assert (
        change(diff(project, spec.replace("cv: false", "cv: 2"), spec), "accuracy").verdict
        == "incomparable"
    )


def test_same_test_recognises_rows_that_were_exported_with_fewer_digits(project):
    frame = table().assign(a=lambda item: item.a / 3)
    save(frame.head(150), "old.csv")
    specs = [TRAINED % (name, "", "GaussianNB") for name in ("old", "new")]
    notes = []
    for digits in (20, 8):
        save(frame.round(digits), "new.csv")
        notes += diff(project, *specs, same_test=True).diff.notes[:1]
    assert notes[0] == notes[1] and "50 of the 50" not in notes[0]


def test_no_interval_of_a_change_leaves_the_metrics_range(project):
    for name, predicted in (("old", [1, 0, 0, 0]), ("new", [0, 1, 0, 0])):
        save({"y": [1, 1, 0, 0], "p": predicted}, f"{name}.csv")
    found = change(
        diff(project, *(STORED % (name, "", "predicted") for name in ("old", "new"))), "recall"
    )
    assert (found.low, found.high) == (-1, 1)


@pytest.mark.parametrize("folder", ["site", "site/report", "site/report/versions/v1"])
def test_a_diffs_page_never_replaces_a_page_of_the_site(project, folder):
    project.build(flipped(0, 0)[0], tag="v1")
    with pytest.raises(reportgen.ReportgenError, match="page of a built site"):
        reportgen.diff("site/report", "site/report", html=folder)
    for elsewhere in ["review", "site/report/review"] * 2:
        reportgen.diff("site/report", "site/report", html=elsewhere)


def test_a_gate_fails_when_its_model_is_gone(project):
    old, new = flipped(0, 0)
    new = new.replace("{m:", "{n:") + "gates: [{metric: accuracy, model: m, min: 0}]"
    assert diff(project, old, new).gates[["model", "passed"]].values.tolist() == [["m", False]]
    assert "Unknown model" in project.error(new, name="new")
