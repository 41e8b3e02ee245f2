"""Drops that once passed as noise, or as nothing at all."""

import numpy as np
import pandas as pd
import pytest
from render.reading import Html
from sklearn.metrics import roc_auc_score
from support import save, table

import reportgen

STORED = "datasets: {d: {path: data.csv, target: y, %s}}\nmodels: {m: {predictions: {%s}}}\n"
EXTERNAL = "datasets: {d: {path: data.csv, target: y, features: %s, external: {%s: clinic.csv}}}\nmodels: {m: GaussianNB}\ncv: false\nmetrics: [roc_auc]\n"


def only_change(result, table="changes"):
    (change,) = [change for change in getattr(result.diff, table) if change.model == "m"]
    return change


@pytest.mark.parametrize("metric", ["rmse", "mae", "r2"])
def test_one_huge_error_is_no_noise(compare, metric):
    y, error = np.random.default_rng(0).normal(size=(2, 1000))
    save({"y": y, "sound": y + error / 2, "blown": np.append(1e6, (y + error / 2)[1:])})
    rest = f"metrics: [{metric}]\ngates: [{{metric: {metric}, not_worse: true}}]"
    sound, blown = (
        STORED % ("task: regression", f"predicted: {name}") + rest for name in ("sound", "blown")
    )
    for sides, verdict in (((sound, blown), "worse"), ((blown, sound), "better")):
        result = compare(*sides)
        change = only_change(result)
        assert (change.verdict, result.passed) == (verdict, verdict == "better")
        assert change.low <= change.delta <= change.high and change.low * change.high > 0


@pytest.mark.parametrize(
    ("weights", "verdict"),
    [("", "incomparable"), ("weights: even", "incomparable"), ("weights: copy", "same")],
)
def test_other_weights_do_not_hide_a_drop(compare, scores, weights, verdict):
    kind = np.where((scores["weak"] > 0.3) == scores["y"], 50, 1)
    save(scores | {"kind": kind, "copy": kind, "even": np.arange(600) % 3 + 1})
    gate = "metrics: [roc_auc]\ngates: [{metric: roc_auc, not_worse: true}]"
    old = STORED % (weights, "score: weak" if verdict == "same" else "score: good")
    result = compare(old + gate, STORED % ("weights: kind", "score: weak") + gate)
    assert (only_change(result).verdict, result.passed) == (verdict, verdict == "same")


def test_a_slice_column_or_a_class_that_went_heads_the_diff(compare):
    rows = pd.DataFrame({"y": np.arange(120) % 4, "shop": np.arange(120) % 3})
    save(rows.assign(answer=rows.y))
    save(rows.assign(answer=rows.y).query("y < 3"), "fewer.csv")
    new = STORED % ("task: multiclass", "predicted: answer")
    old = new.replace("task:", "slices: [shop], task:")
    assert compare(old, new).diff.caveats == ["The slice column shop of d is no longer scored."]
    caveats = compare(new, new.replace("data.csv", "fewer.csv")).diff.caveats
    assert caveats[1:] == ["The class 3 of d is no longer scored."]
    assert not compare(new, old).diff.caveats


def test_agreeing_on_the_positives_excludes_no_drop(compare):
    y = np.arange(143) < 53
    save({"y": y * 1, "old": (np.arange(143) < 60) * 1, "new": (np.arange(143) < 55) * 1})
    gate = "metrics: [recall]\ngates: [{metric: recall, not_worse: true}]"
    old, new = (STORED % ("", f"predicted: {name}") + gate for name in ("old", "new"))
    result = compare(old, new)
    change = only_change(result)
    assert (change.verdict, change.delta) == ("unclear", 0)
    assert (
        change.low == pytest.approx(-3 / 53, rel=0.1)
        and "could be up to" in result.gates.message[0]
    )
    assert compare(old, old).gates.message[0] == "unchanged"


def test_a_new_threshold_leaves_the_scores_metrics_the_same(compare, scores):
    old, new = (
        STORED.replace("}}}", "}, threshold: %s}}") % ("", "score: good", cut) for cut in (1, 2)
    )
    changes = compare(old, new).changes.query("model == 'm'").set_index("metric")
    assert changes.loc["roc_auc", ["verdict", "low", "high"]].tolist() == ["same", 0, 0]
    assert changes.verdict["recall"] == "worse"


def test_a_fall_on_too_few_rows_gets_no_green_tick_and_says_what_would_settle_it(compare):
    random = np.random.default_rng(2)
    y = np.arange(100) % 2
    frame = pd.DataFrame({"y": y, "old": random.normal(1.5 * y), "new": random.normal(1.2 * y)})
    save(frame)
    gate = "metrics: [roc_auc]\ngates: [{metric: roc_auc, not_worse: true}]"
    specs = [STORED % ("", f"score: {name}") + gate for name in ("old", "new")]
    result = compare(*specs)
    change = only_change(result)
    assert result.passed and change.verdict == "unclear" and change.delta < 0
    for form in (result.text(), result.markdown(), Html(result.html()).text):
        words = " ".join(form.split())
        assert f"it could be up to {-change.low:.3f} worse" in words and "✓ passed" not in words
        assert f"about {change.rows_to_settle:,} test rows would tell" in words
        assert "Check before you merge" in words and "OK to merge" not in words
    for allowed, advice in (
        (-change.low + 0.05, "OK to"),
        (-change.delta + 0.01, "Check before you"),
    ):
        limited = (spec.replace("not_worse: true", f"max_drop: {allowed}") for spec in specs)
        assert f"**{advice} merge" in compare(*limited).markdown()
    save(pd.concat([frame] * -(-change.rows_to_settle // 100)))
    assert not compare(*specs).passed


@pytest.fixture
def clinic(project):
    """`b` stands in for `a` at home, and means the opposite at the clinic."""
    frame = table(800).assign(b=lambda rows: rows.a + rows.b / 100)
    save(frame)
    save(other := frame.assign(b=-frame.b), "clinic.csv")
    return other


@pytest.mark.parametrize(
    ("gate", "passes"),
    [
        ("max_drop: 0.01", False),
        ("not_worse: true", False),
        ("not_worse: true, set: clinic", False),
        ("max_drop: 0.01, set: test", True),
        ("min: 0.7", True),
        ("min: 0.7, set: clinic", False),
    ],
)
def test_external_sets_are_diffed_and_gated(compare, clinic, gate, passes):
    old, new = (
        EXTERNAL % (column, "clinic") + f"gates: [{{metric: roc_auc, {gate}}}]" for column in "ab"
    )
    result = compare(old, new)
    change = only_change(result, "external_changes")
    expected = [roc_auc_score(clinic.y, clinic[column]) for column in "ab"]
    assert [change.before, change.after] == pytest.approx(expected, abs=1e-5)
    assert (change.set, change.verdict, change.paired, result.passed) == (
        "clinic",
        "worse",
        True,
        passes,
    )
    assert "in the external set clinic" in result.markdown().split("|")[0]
    assert result.external_changes.set.tolist() == ["clinic"]


@pytest.mark.parametrize("gate", ["not_worse: true", "min: 0.7, set: clinic"])
def test_same_test_still_gates_the_external_sets(compare, clinic, gate):
    old, new = (
        EXTERNAL % (column, "clinic") + f"gates: [{{metric: roc_auc, {gate}}}]" for column in "ab"
    )
    result = compare(old, new, same_test=True)
    change = only_change(result, "external_changes")
    assert change.after == pytest.approx(roc_auc_score(clinic.y, clinic.b), abs=1e-5)
    assert (change.verdict, change.paired, result.passed) == ("worse", True, False)


def test_an_external_set_is_followed_through_a_rename_and_between_stored_reports(project, clinic):
    for name, column in (("clinic", "a"), ("ward", "b")):
        project.build(
            EXTERNAL % (column, name) + "gates: [{metric: roc_auc, not_worse: true}]", name
        )
    result = reportgen.diff("site/clinic", "site/ward")
    assert (only_change(result, "external_changes").verdict, result.passed) == ("worse", False)


def test_a_dropped_external_set_and_a_gate_narrowed_to_the_test_rows_head_the_diff(compare, clinic):
    old = EXTERNAL % ("a", "clinic") + "gates: [{metric: roc_auc, not_worse: true}]"
    assert (
        "no longer scored"
        in compare(old, old.replace(", external: {clinic: clinic.csv}", "")).diff.caveats[0]
    )
    assert "loosened" in compare(old, old.replace("true}", "true, set: test}")).diff.caveats[0]


def test_stored_predictions_that_stop_covering_an_external_set_fail(compare, scores):
    save(scores | {"weak": np.nan}, "clinic.csv")
    save(scores | {"weak": scores["good"]})
    gate = "gates: [{metric: roc_auc, not_worse: true}]"
    result = compare(
        *(
            STORED % ("external: {clinic: clinic.csv}", f"score: {name}") + gate
            for name in ("good", "weak")
        )
    )
    assert result.gates[["set", "passed"]].fillna("test").values.tolist() == [
        ["test", True],
        ["clinic", False],
    ]


def test_a_set_that_the_report_lacks_is_a_mistake(project, clinic):
    spec = EXTERNAL % ("a", "clinic")
    assert "Did you mean 'clinic'" in project.error(
        spec + "gates: [{metric: roc_auc, min: 0, set: clinik}]"
    )
    assert "not scored by class" in project.error(
        spec + "gates: [{metric: recall, class: each, min: 0, set: clinic}]"
    )


def test_a_drop_that_cannot_be_tested_does_not_pass(compare, scores):
    save(scores | {"site": "only"})
    gate = "gates: [{metric: roc_auc, not_worse: true}]"
    result = compare(
        *(STORED % ("groups: site", f"score: {name}") + gate for name in ("good", "weak"))
    )
    assert not result.passed and "no interval" in result.gates.message[0]


def test_a_slice_without_a_figure_on_either_side_does_not_fail_the_others(compare, scores):
    save(scores | {"shop": np.where(np.arange(600) % 10 == 0, "negatives", "mixed")})
    spec = (
        STORED % ("slices: shop", "score: good")
        + "gates: [{metric: roc_auc, not_worse: true, slice: %s}]"
    )
    assert compare(spec % "each", spec % "each").passed
    assert not compare(*[spec % "{shop: negatives}"] * 2).passed


def test_a_gain_from_leaked_test_rows_is_put_in_doubt(compare):
    rows = table(400).assign(id=range(400))
    save(rows[:300], "sound.csv")
    save(rows, "leaky.csv")
    save(rows[300:], "test.csv")
    spec = "datasets: {d: {path: %s.csv, test: test.csv, target: y, id: id}}\nmodels: {m: DecisionTreeClassifier}\ncv: false"
    result = compare(spec % "sound", spec % "leaky")
    assert result.diff.changes[0].verdict == "better"
    (caveat,) = result.diff.caveats
    assert caveat.startswith("The new scores may be too good: 100 of the 100")
    assert "shared_ids" in result.markdown()
    assert not compare(spec % "sound", spec % "sound").diff.caveats
