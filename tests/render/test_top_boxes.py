"""The sentences at the top of reports and diffs, checked against rows whose answers are known."""

import numpy as np
import pytest
from msgspec.structs import replace
from render.reading import Html, with_model
from support import save

import reportgen
from reportgen.render.pages.score_tables import overview_table
from reportgen.render.pages.top_box import gate_summary, model_top_box, report_top_box
from reportgen.render.views import dataset_views

STORED = "datasets: {d: {path: data.csv, target: y, %s}}\nmodels: {m: {predictions: {%s}}}\n"


def diff_of(project, old, new):
    return reportgen.diff(project.write("old.yml", old), project.write("new.yml", new), jobs=1)


def test_a_model_far_worse_than_the_baseline_is_called_so_and_never_a_leader(project):
    y = np.random.default_rng(0).normal(size=200)
    save({"y": y, "far": y + 50})
    project.build(STORED % ("task: regression", "predicted: far") + "metrics: [mae]")
    folder = project.folder / "site/report"
    for path in ("index.html", "models/m.html", "card.html", "report.md", "../index.html"):
        text = Html((folder / path).read_bytes()).text
        assert "worse than the baseline" in text, path
        assert "clearly beat" not in text and "| leader" not in text, path
    assert "leader" not in Html((folder / "index.html").read_bytes()).texts

    results = reportgen.load(folder).report.results
    twice = replace(results, datasets=dict.fromkeys("ab", results.datasets["d"]))
    assert report_top_box(twice).headline == "m is worse than the baseline on a and b."
    assert "★" not in overview_table(dataset_views(twice)).rows[0][1].text


def test_a_lead_is_clear_or_too_close_to_call(binary):
    results = binary.results
    (view,) = dataset_views(results)
    first, second, third = view.rivals

    def with_ties(*tied):
        changed = results
        for model in (second, third):
            standing = replace(model.result.standing, tied=model in tied)
            changed = with_model(changed, model.name, standing=standing)
        return changed

    gap = first.result.standing.score - second.result.standing.score
    assert (
        f"It is clearly ahead of {second.name}, by {gap:.3f} on 3 folds."
        in report_top_box(with_ties()).detail
    )
    close = with_ties(second, third)
    assert (
        f"{first.name}, {second.name} and {third.name} are too close to call."
        in report_top_box(close).detail
    )
    own = model_top_box(dataset_views(close)[0].model(third.name))
    assert f"{third.name} and {first.name} are too close to call." in own.detail


def test_the_overview_says_that_folds_give_the_star(binary):
    data = binary.results.datasets["cancer"]
    on_test_rows = replace(data, ranked_on="test")
    views = dataset_views(replace(binary.results, datasets={"a": data, "b": on_test_rows}))
    assert "The models are ranked on 3 folds for a, so ★ may not" in overview_table(views).note
    assert "ranked" not in overview_table(views[1:]).note


def test_the_gates_summary_names_their_models(binary, site):
    assert "1 gate check passed for logistic" in (site / "tumours/index.html").read_text("utf-8")
    (passed,) = binary.results.gates
    failed = replace(passed, model="svm", passed=False)
    assert gate_summary([passed, failed]) == "1 of 2 gate checks failed, for svm"


def test_a_diffs_first_lines_answer_a_reviewer(project):
    rows = np.arange(400)
    y = rows % 2
    save(
        {
            "y": y,
            "plan": np.where(rows < 100, "a", "b"),
            "old": y ^ (rows >= 396),
            "new": y ^ (rows < 60),
        }
    )
    gates = "[{metric: accuracy, min: 0.5}, {metric: accuracy, max_drop: 0.01}]"
    rest = f"metrics: [accuracy]\ndiscover: false\ngates: {gates}"
    old, new = (STORED % ("slices: [plan]", f"predicted: {side}") + rest for side in ("old", "new"))
    result = diff_of(project, old, new)
    answers = [
        "Do not merge: 1 of 2 gate checks failed, for m. m is worse on accuracy.",
        "m: predictions.predicted old → new.",
        "m: accuracy 0.990 → 0.850 (-0.140).",
        "In the slice “plan: a”, the accuracy of m worsened from 1.000 to 0.400.",
        "m: 60 broken and 4 fixed.",
        "✗ failed",
        "✓ passed",
    ]
    for form in (result.text(), result.markdown(), Html(result.html()).text):
        text = " ".join(form.replace("−", "-").split())
        places = [text.index(answer) for answer in answers]
        assert places == sorted(places)
    for form in (result.markdown(), result.html()):
        folded = form.index("<summary>1 check that passed")
        assert form.index("✗ failed") < folded < form.index("✓ passed")
    assert "✅" not in result.markdown()
    assert "✅ **OK to merge" in diff_of(project, old, old).markdown()


@pytest.mark.parametrize(
    ("sides", "way"), [(("near", "far"), "worsened"), (("far", "near"), "improved")]
)
def test_gates_on_an_error_speak_of_worse_and_better_not_of_drops(project, sides, way):
    y, error = np.random.default_rng(0).normal(size=(2, 300))
    save({"y": y, "near": y + error, "far": y + 2 * error})
    rest = "metrics: [mae]\ngates: [{metric: mae, not_worse: true, max_drop: 0, confident: true}]"
    result = diff_of(
        project, *(STORED % ("task: regression", f"predicted: {side}") + rest for side in sides)
    )
    size = np.abs(error).mean()
    assert result.gates.message.str.startswith(f"{way} by {size:.3f}").tolist() == [True, True]
    assert not result.gates.message.str.contains("drop|unclear").any()


def test_a_slice_that_got_worse_is_named_once_and_is_no_plain_ok(project):
    rows = np.arange(1000)
    y, plan = rows % 2, np.where(rows < 500, "a", "b")
    save({"y": y, "plan": plan, "old": y ^ (rows >= 850), "new": y ^ (rows < 150)})
    rest = "metrics: [accuracy]\ngates: [{metric: accuracy, min: 0.5}]"
    old, new = (STORED % ("slices: [plan]", f"predicted: {side}") + rest for side in ("old", "new"))
    top = diff_of(project, old, new).markdown().partition("<details>")[0]
    assert "Check before you merge" in top and top.count("from 1.000 to 0.700") == 1


def test_a_dropped_column_is_one_edit_and_every_form_names_metrics_alike(project):
    random = np.random.default_rng(0)
    signal, other = random.normal(size=(2, 400))
    save({"signal": signal, "other": other, "y": (signal + random.normal(size=400) > 0) * 1})
    spec = (
        "datasets: {d: {path: data.csv, target: y, %s}}\nmodels: {m: LogisticRegression}\n"
        "metrics: [roc_auc]\ncv: false\ngates: [{metric: roc_auc, not_worse: true}]"
    )
    result = diff_of(project, spec % "", spec % "drop: [signal]")
    for form in (result.text(), result.markdown(), Html(result.html()).text):
        top, _, rest = " ".join(form.split()).partition("✗ failed")
        assert "m is worse on ROC AUC." in top and "d no longer uses signal." in top
        assert "roc_auc" not in top and "drop" not in top and "d: contents" not in rest
        assert "ROC AUC: not worse" in rest and "metric: roc" in rest
    assert result.gates.metric.tolist() == ["roc_auc"]


def test_an_edit_to_a_metrics_code_heads_the_diff(project):
    y = np.arange(100) % 2
    save({"y": y, "answer": y ^ (np.arange(100) < 9)})
    source = "def cost(y_true, y_pred):\n    return %d * (y_true != y_pred).mean()"
    metrics = "metrics: [accuracy, {function: 'mine:cost', greater_is_better: false}]"
    project.write("mine.py", source % 1)
    project.build(STORED % ("", "predicted: answer") + metrics)
    project.write("mine.py", source % 20)
    result = reportgen.diff("site/report", "report.yml", jobs=1)
    assert result.edits.what.tolist() == ["cost: definition"]
    headline = result.markdown().split("\n\n")[1]
    assert "cost cannot be compared: the metric's definition changed." in headline
    assert "No other overall score changed." in headline


def test_report_md_speaks_of_the_best_models_though_it_keeps_the_specs_order(project):
    y = np.random.default_rng(0).normal(size=200)
    offsets = range(9, 0, -1)
    save({"y": y} | {f"m{at}": y + at / 20 for at in offsets})
    models = ", ".join(f"m{at}: {{predictions: {{predicted: m{at}}}}}" for at in offsets)
    dataset = "{d: {path: data.csv, target: y, task: regression}}"
    project.build(f"datasets: {dataset}\nmodels: {{{models}}}\nmetrics: [mae]")
    text = (project.folder / "site/report/report.md").read_text("utf-8")
    assert "clearly ahead of m2, by 0.050" in text
    results = reportgen.load(project.folder / "site/report").report.results
    names = [model.name for model in dataset_views(results, is_for_html=False)[0].featured]
    assert names[-1] == "m1" and "m9" not in names
