"""A `function` is a model: it gets the features, and is the user's code."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from model_files import FEATURES, assert_classifies, assert_estimates, close_to, customers, spec
from sklearn.metrics import accuracy_score
from support import files_of, git, model, only, value

import reportgen
from reportgen.analyses.importance.results import ImportanceResults

CALL = "function: 'mine:predict'"


@pytest.fixture
def rows(project):
    return customers()[1]


def define(project, result, arguments=""):
    project.write(
        "mine.py",
        f"""
        import numpy as np, pandas as pd
        def predict(rows, {arguments}):
            assert list(rows) == {FEATURES}
            with open("calls.log", "a") as log:
                log.write(f"{{len(rows)}} ")
            chance = np.where(rows.city == "Oslo", 0.8, 0.3)
            return {result}
        """,
    )


@pytest.mark.parametrize(
    "result",
    [
        "pd.DataFrame({'yes': chance, 'no': 1 - chance})",
        "pd.DataFrame({'yes': chance, 'no': 1 - chance}).sort_values('yes')",
        "np.column_stack([1 - chance, chance])",
        "list(chance)",
        "pd.DataFrame({'probability': chance})",
    ],
)
def test_probabilities(project, rows, result):
    define(project, result)
    results, chance = project.build(spec("answer", CALL)), np.where(rows.city == "Oslo", 0.8, 0.3)
    labels = np.where(chance > 0.5, "yes", "no")
    assert_classifies(results, rows.answer, labels, np.column_stack([1 - chance, chance]))
    assert model(results)["source"] == "function"


def test_labels_rank_by_f1_and_a_stray_answer_is_wrong(project, rows):
    define(project, "np.where(rows.shop == 10, 'Perhaps', np.where(chance > 0.5, 'Yes', 'no'))")
    results = project.build(spec("answer", CALL).replace("metrics:", "#") + "importance: true")
    labels = np.where(rows.shop == 10, "?", np.where(rows.city == "Oslo", "yes", "no"))
    assert value(results, "accuracy") == close_to(accuracy_score(rows.answer, labels))
    assert next(iter(only(results)["metrics"])) == "f1"


def test_it_is_called_once_and_cached_only_with_depends_on(project, rows, monkeypatch):
    define(project, "chance * scale * float(open('rate.txt').read())", "scale, token")
    monkeypatch.setenv("TOKEN", "s3cr3t-value")
    call = CALL + ", params: {scale: 2, token: {env: TOKEN}}"
    for keys, rate, calls in [
        ("", 1, 1),
        ("", 1, 2),
        ("rate.txt", 1, 3),
        ("rate.txt", 1, 3),
        ("rate.txt", 3, 4),
    ]:
        project.write("rate.txt", str(rate))
        results = project.build(spec("amount", f"{call}, depends_on: [{keys}]" if keys else call))
        assert_estimates(results, rows.amount, np.where(rows.city == "Oslo", 1.6, 0.6) * rate)
        assert Path("calls.log").read_text().split() == [str(len(rows))] * calls
    assert not any(b"s3cr3t" in content for content in files_of("site").values())


def test_a_diff_runs_the_old_code(project, rows):
    define(project, "chance")
    project.write("report.yml", spec("amount", CALL))
    git("init")
    git("add", ".")
    git("commit", "-m", "First")
    define(project, "chance * 2")
    change = reportgen.diff("report.yml", base="HEAD").changes.query("model == 'm'").iloc[0]
    chance = np.where(rows.city == "Oslo", 0.8, 0.3)
    expected = [(rows.amount - chance * scale).abs().mean() for scale in (1, 2)]
    assert [change.before, change.after] == close_to(expected)


@pytest.mark.parametrize(
    ("target", "result", "said"),
    [
        ("amount", "1 / 0", "ZeroDivisionError: division by zero (mine.py:8)"),
        ("amount", "None", "returned None"),
        ("amount", "0.5", "the shape ()"),
        ("amount", "chance[:3]", "the shape (3,)"),
        ("amount", "chance * np.nan", "not finite"),
        ("amount", "np.column_stack([chance, chance])", "several numbers"),
        ("answer", "pd.DataFrame({'yes': chance * 9, 'no': chance})", "not probabilities"),
        (
            "answer",
            "pd.DataFrame({'ja': chance, 'nein': 1 - chance})",
            "the target lacks: ja, nein",
        ),
        ("answer", "pd.DataFrame({'no': 1 - chance})", "a column of probabilities for each class"),
        ("answer", "['ja'] * len(rows)", "labels: {CODE: LABEL"),
        ("fate", "chance", "which is which"),
    ],
)
def test_a_result_that_cannot_be_read_is_explained(project, rows, target, result, said):
    define(project, result)
    assert said in project.error(spec(target, CALL))


def indexed(kind):
    """Make a table whose ids are not in order, with the index of some kind."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"key": random.permutation(40), "x": random.normal(size=40)})
    table["town"] = random.choice(["Oslo", "Rome"], 40)
    return {
        "plain": table,
        "filtered": table[table.index % 4 > 0],
        "shuffled": table.sample(frac=1, random_state=0),
        "named": table.set_axis([f"row {number}" for number in table.index]),
        "two levels": table.set_axis(pd.MultiIndex.from_product([range(4), range(10)])),
    }[kind]


def error_of(function, table, **keys):
    report = reportgen.evaluate(
        function, table, table.x.to_numpy(), id="key", metrics=["mae"], jobs=1, **keys
    )
    return report.results.datasets["data"].models["model"].metrics["mae"].value


@pytest.mark.parametrize("kind", ["plain", "filtered", "shuffled", "named", "two levels"])
def test_it_gets_the_rows_in_the_users_order_and_with_their_index(kind):
    table = indexed(kind)
    assert error_of(lambda rows: table.x.loc[rows.index], table) == 0
    assert error_of(lambda rows: table.x.to_numpy(), table) == 0
    assert error_of(lambda rows: pd.Series(list(rows.x)), table) == 0


@pytest.mark.parametrize("kind", ["plain", "filtered", "named", "two levels"])
def test_rows_that_it_grouped_or_sorted_are_put_back(kind):
    table = indexed(kind)
    assert error_of(lambda rows: rows.groupby("town").x.apply(lambda own: own), table) == 0
    assert error_of(lambda rows: rows.x.sort_values(), table) == 0
    assert error_of(lambda rows: pd.Series(list(rows.x)).sort_values(), table) == 0


def test_a_result_that_is_indexed_by_an_id_from_0_stays_in_its_order():
    table = indexed("plain")
    by_key = table.set_index("key").x
    assert error_of(lambda rows: by_key.loc[rows.key], table, keep=["key"]) == 0
    assert error_of(lambda rows: by_key.loc[rows.key].rename_axis(None), table, keep=["key"]) == 0


def test_rows_with_a_time_come_in_its_order_and_an_index_may_repeat_a_column():
    table = indexed("plain").sort_values("x", ascending=False).assign(day=range(40, 0, -1))
    assert error_of(lambda rows: np.sort(rows.x), table, time="day") == 0
    table = table.assign(twice=2 * table.x).set_index("twice", drop=False)
    assert error_of(lambda rows: rows.reset_index().x, table) == 0


def test_importance_keeps_each_row_under_its_index():
    table = indexed("named").assign(unused=range(40))
    extra = pd.Series(np.arange(40) % 3, table.index)

    def predict(rows):
        return rows.x + extra.loc[rows.index]

    keys = {"id": "key", "importance": True, "jobs": 1}
    results = reportgen.evaluate(predict, table, predict(table).to_numpy(), **keys).results
    (found,) = results.datasets["data"].models["model"].part(ImportanceResults).importance
    assert found.values["unused"] == 0 and found.values["x"] > 0.5


def test_an_order_that_cannot_be_undone_is_refused():
    with pytest.raises(reportgen.ReportgenError, match="labels or their positions"):
        error_of(lambda rows: rows.x.sort_values(), indexed("shuffled"))
    with pytest.raises(reportgen.ReportgenError, match="another order, by 'town'"):
        error_of(lambda rows: rows.set_index("town").x.sort_index(), indexed("plain"))


def test_the_old_function_gets_the_new_test_rows_in_their_files_order(project):
    table = indexed("plain").assign(y=lambda rows: rows.x)
    table.to_csv("train.csv", index=False)
    for side, start in (("old", 100), ("new", 200)):
        table.assign(key=table.key + start, x=table.x + start).to_csv(f"{side}.csv", index=False)
        project.write(
            f"{side}.yml",
            f"""
            datasets: {{d: {{path: train.csv, test: {side}.csv, target: y, id: key}}}}
            models: {{m: {{function: 'mine:predict', trained_on: train.csv}}}}
            metrics: [mae]
            """,
        )
    project.write("mine.py", f"def predict(rows):\n    return {table.y.tolist()}")
    changes = reportgen.diff("old.yml", "new.yml", same_test=True, jobs=1).changes
    assert changes.query("model == 'm'").before.item() == close_to(0)


@pytest.mark.parametrize("as_lists", [False, True])
def test_unnamed_probabilities_do_not_guess_the_order_of_digits_in_text(as_lists):
    classes = sorted(map(str, range(12)))
    chances, rows = np.tile(np.eye(12), (3, 1)), pd.DataFrame({"x": range(36)})
    model = {"probabilities": pd.Series(list(chances))} if as_lists else lambda rows: chances

    def accuracy(y, **keys):
        keys |= {"task": "multiclass", "metrics": ["accuracy"], "jobs": 1}
        return reportgen.evaluate(model, rows, y, **keys).metrics.value[0]

    with pytest.raises(reportgen.ReportgenError, match="another order as text"):
        accuracy(classes * 3)
    assert accuracy(classes * 3, labels=dict(enumerate(classes))) == 1
    assert accuracy(list(range(12)) * 3) == 1


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ([(1, 0.9), (0, 0.2)] * 20, "some look like labels"),
        (np.ma.masked_equal([0.9, -999] * 20, -999), "not finite numbers"),
    ],
)
def test_what_would_pass_for_scores_is_refused(result, words):
    with pytest.raises(reportgen.ReportgenError, match=words):
        reportgen.evaluate(lambda rows: result, indexed("plain"), [1, 0] * 20, jobs=1)


def test_records_are_a_table_and_a_masked_target_is_a_gap():
    table = indexed("plain")
    y = np.ma.masked_equal(table.x.mask(table.index < 5, -999).to_frame().to_numpy(), -999)
    records = table.to_records(index=False)
    report = reportgen.evaluate(lambda rows: rows.x, records, y, metrics=["mae"], jobs=1)
    assert report.metrics.value[0] == 0


@pytest.mark.parametrize("file", ["rows.parquet", "rows.pq"])
def test_digits_that_parquet_holds_as_text_have_no_one_order(project, file):
    table = pd.DataFrame({"y": [*range(12)] * 3, "p": list(np.tile(np.eye(12), (3, 1)))})
    text = f"""
        datasets: {{d: {{path: {file}, target: y, task: multiclass}}}}
        models: {{m: {{predictions: {{probabilities: p}}}}}}
        metrics: [accuracy]
    """
    table.to_parquet(file)
    assert value(project.build(text), "accuracy") == 1
    table.astype({"y": str}).to_parquet(file)
    assert "another order as text" in project.error(text)
