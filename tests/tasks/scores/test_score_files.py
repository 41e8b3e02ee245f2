"""Files of scores as people save them, and what is refused before any work."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support import files_of, save

import reportgen
from reportgen.api.checking import check
from reportgen.api.starter import write_starter_spec
from reportgen.evaluation.report_cache import evaluate_spec

SECRET = "zebra"


def spec(predictions, dataset="id: item", rest="", path="data.csv"):
    return (
        f"datasets: {{d: {{path: {path}, task: scores, {dataset}}}}}\n"
        f"models: {{m: {{predictions: {{{predictions}}}}}}}\n{rest}"
    )


def values(path):
    """Each model's figures, without drawing any page."""
    (data,) = evaluate_spec(Path(path)).report.results.datasets.values()
    return {
        name: {metric: found.value for metric, found in model.metrics.items()}
        for name, model in data.models.items()
    }


def harness_log(path, right, filters=("none",)):
    """Write 40 items as lm-evaluation-harness logs them: all of one filter, then the next."""
    lines = [
        {
            "doc_id": item,
            "doc": {"question": f"Why {SECRET} {item % 2}?", "subject": ["law", "art"][item % 2]},
            "target": f"{SECRET}{item % 2}",
            "arguments": {"gen_args_0": {"arg_0": f"Q: {SECRET}", "arg_1": {"until": ["Q:"]}}},
            "resps": [[f"It is a {SECRET}"]],
            "filtered_resps": [SECRET],
            "filter": name,
            "metrics": ["exact_match", "followed", "each_followed", "word_perplexity"],
            "doc_hash": f"{item:064x}",
            "exact_match": float(item < right + 10 * number),
            "followed": item % 4 == 0,
            "each_followed": [True] if item % 4 == 0 else [True, False, False],
            "word_perplexity": [-31.5, 12],
        }
        for number, name in enumerate(filters)
        for item in range(40)
    ]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("".join(f"{json.dumps(line)}\n" for line in lines))


@pytest.mark.parametrize(
    "cells",
    [
        "1|0|1||1",
        "true|FALSE|True|N/A|TRUE",
        "pass| Fail |PASSED|n/a|1",
        "yes|no|yes|-|yes",
        "C|I|c||C",
        "win|tie|tie|null|win",
        "100%|0%|100%|#N/A|100%",
        '"[True, True]"|[False, False]|[true, true]||[1, 1]'.replace('"', ""),
    ],
)
def test_marks_as_people_write_them(project, cells):
    save({"item": range(5), "mark": cells.split("|")})
    path = project.write("s.yml", spec("scores: mark, unscored: skip"))
    assert values(path) == {"m": {"mark": 0.75}}


def test_an_empty_row_of_a_lone_column_is_an_unscored_item(project):
    project.write("data.csv", "mark\n1\n\n1\n1\n")
    assert values(project.write("s.yml", spec("scores: mark, unscored: 0", ""))) == {
        "m": {"mark": 0.75}
    }
    report = reportgen.evaluate({"scores": {"mark": [None, 1, 1, None]}, "unscored": 0}, jobs=1)
    assert report.metrics.value.item() == 0.5


def test_where_takes_numbers_and_flags(project):
    save({"item": [1, 1, 1], "shots": [0, 5, 5], "cot": [True, True, False], "ok": [0, 1, 0]})
    path = project.write("s.yml", spec("scores: ok, where: {shots: 5, cot: true}"))
    assert values(path) == {"m": {"ok": 1}}


def test_ties_beside_decimal_commas(project):
    project.write("data.csv", "item;mark\n1;0,25\n2;tie\n3;0,75\n")
    assert values(project.write("s.yml", spec("scores: mark"))) == {"m": {"mark": 0.5}}


def test_a_harness_log_is_read_as_it_is(project):
    harness_log("log.jsonl", 10, ["strict-match", "flexible-extract"])
    keys = "scores: [exact_match, followed, each_followed]"
    chosen = spec(f"{keys}, where: {{filter: flexible-extract}}", "id: doc_id", path="log.jsonl")
    # The harness pools a list's entries over all items: 40 true of 100.
    expected = {"exact_match": 0.5, "followed": 0.25, "each_followed": 0.4}
    assert values(project.write("s.yml", chosen)) == {"m": expected}
    for runs in ("", ", run: true"):
        message = project.error(spec(keys + runs, "id: doc_id", path="log.jsonl"))
        assert "once for each filter" in message and "where: {filter: strict-match}" in message
    pairs = spec("scores: word_perplexity", "id: doc_id", path="log.jsonl")
    assert "holds a pair" in project.error(pairs)


def test_init_knows_harness_logs(project):
    harness_log("tiny/samples_quiz_1.jsonl", 10, ["strict", "none"])
    harness_log("huge/samples_quiz_2.jsonl", 20, ["strict", "none"])
    others = [Path("huge/samples_quiz_2.jsonl")]
    found = values(write_starter_spec(Path("tiny/samples_quiz_1.jsonl"), None, models=others))
    assert {name: own["exact_match"] for name, own in found.items()} == {
        "tiny strict": 0.25,
        "tiny none": 0.5,
        "huge strict": 0.5,
        "huge none": 0.75,
    }
    assert list(found["tiny none"]) == ["exact_match", "followed", "each_followed"]


def test_init_finds_the_models_runs_and_gaps_of_a_long_table(project):
    save(
        {
            "task_id": [1, 1, 2, 2] * 2,
            "model": ["a"] * 4 + ["b"] * 4,
            "attempt": [1, 2] * 4,
            "latency": range(8),
            "passed": ["pass", "fail", "pass", "", "fail", "fail", "fail", "pass"],
        }
    )
    assert values(write_starter_spec(Path("data.csv"), None, task="scores")) == {
        "a": {"passed": 0.75, "latency": 1.5},
        "b": {"passed": 0.25, "latency": 5.5},
    }


def first_spec(path="data.csv"):
    return write_starter_spec(Path(path), None, task="scores")


def test_init_takes_the_id_that_repeats_across_epochs(project):
    lines = {
        "sample_id": [f"u{line}" for line in range(6)],
        "eval_id": "e1",
        "id": [7, 7, 7, 8, 8, 8],
        "epoch": [1, 2, 3] * 2,
        "score_match": list("CICCII"),
        "score_style": list("ABABAB"),
    }
    save(lines)
    text = (path := first_spec()).read_text()
    assert values(path) == {"data": {"score_match": 0.5}}
    assert all(part in text for part in (" id: id ", " run: epoch ", "  runs: 3 "))
    assert "not all of their cells are scores: [score_style]" in text


@pytest.mark.parametrize("item", ["testIdx", "prompt"])
def test_init_splits_a_log_by_its_providers(project, item):
    lines = [
        {"id": f"{name}{at}", item: at, "provider": {"id": name}, "success": at < right}
        for at in range(10)
        for name, right in (("x:big", 9), ("y:small", 5))
    ]
    project.write("log.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines))
    path = first_spec("log.jsonl")
    assert f" id: {item} " in path.read_text()
    assert values(path) == {"x:big": {"success": 0.9}, "y:small": {"success": 0.5}}


def test_init_splits_by_every_column_that_tells_models_apart(project):
    names = {"model": list("aabb"), "model_name": list("AABB"), "provider": list("xyxy")}
    save(names | {"id": 1, "score": [1, 2, 3, 4]})
    found = {name: own["score"] for name, own in values(first_spec()).items()}
    assert found == {"a x": 1, "a y": 2, "b x": 3, "b y": 4}


def test_init_knows_a_score_by_its_words_and_ranks_by_it_before_a_cost(project):
    save({"cents": [1, 3], "tests": ["pass", "fail"], "urgent": ["yes", "no"]})
    assert list(values(first_spec())["data"].items()) == [("tests", 0.5), ("cents", 2)]


@pytest.mark.parametrize("ids", [{}, {"id": [1.1, 1.2, 2.1, 2.2]}])
def test_init_pools_models_that_share_no_item_and_says_so(project, ids):
    save({"model": list("aabb"), "passed": [1, 0, 1, 1]} | ids)
    text = (path := first_spec()).read_text()
    assert "All values of model are pooled" in text and (" id: id " in text) == bool(ids)
    assert values(path) == {"data": {"passed": 0.75}}


@pytest.mark.parametrize(
    ("runs", "is_expected"), [([1, 2, 3, 1, 3], True), ([1, 2, 3, 1, 2], False)]
)
def test_init_expects_as_many_runs_of_each_item_only_where_there_is_a_gap(
    project, runs, is_expected
):
    save({"id": [1, 1, 1, 2, 2], "run": runs, "passed": [1, 1, 1, 1, 0]})
    second = 1 / 3 if is_expected else 1 / 2
    assert values(path := first_spec())["data"]["passed"] == pytest.approx((1 + second) / 2)
    assert ("  runs: 3 " in path.read_text()) == is_expected


def test_one_models_log_serves_as_the_dataset_and_another_lacks_an_item(project):
    save(
        {
            "item": ["x", "y", "x", "z"],
            "try": [1, 1, 2, 1],
            "ok": [1, 0, 0, 1],
            "said": list("abcd"),
        }
    )
    save({"ok": [1, 1], "item": ["z", "x"]}, "other.csv")
    text = """
        datasets: {d: {path: data.csv, id: item}}
        models:
          a: {predictions: {path: data.csv, scores: ok, run: try}}
          b: {predictions: {path: other.csv, scores: ok, unscored: 0}}
        """
    reportgen.build(project.write("s.yml", text), jobs=1, predictions="out.csv")
    exported = pd.read_csv("out.csv")
    assert exported[["model", "id", "score_ok", "runs"]].to_numpy().tolist() == [
        ["a", "x", 0.5, 2],
        ["a", "y", 0, 1],
        ["a", "z", 1, 1],
        ["b", "x", 1, 1],
        ["b", "y", 0, 0],
        ["b", "z", 1, 1],
    ]


def test_an_external_set_may_number_its_items_alike(project):
    save({"item": [1, 1, 2], "ok": [1, 0, 1]})
    save({"item": [1, 2, 2], "ok": [0, 0, 1]}, "more.csv")
    path = project.write(
        "s.yml", spec("scores: ok, run: true", "id: item, external: {x: more.csv}")
    )
    model = evaluate_spec(path).report.results.datasets["d"].models["m"]
    assert (model.metrics["ok"].value, model.external["x"].metrics["ok"].value) == (0.75, 0.25)


def test_same_test_runs_an_old_function_on_the_new_items(project):
    project.write("grader.py", "def grade(items, most):\n    return items.length < most\n")
    for name, count, most in (("old", 20, 10), ("new", 40, 30)):
        save({"item": range(count), "length": range(count)}, f"{name}.csv")
        project.write(
            f"{name}.yml",
            f"datasets: {{d: {{path: {name}.csv, task: scores, id: item}}}}\n"
            f"models: {{m: {{function: 'grader:grade', params: {{most: {most}}}, trained_on: []}}}}",
        )
    change = reportgen.diff("old.yml", "new.yml", same_test=True, jobs=1).changes.iloc[0]
    assert (change.before, change.after, change.paired) == (0.25, 0.75, True)


LINES = {
    "item": [1, 1, 2, 2, 2],
    "run": [1, 2, 1, 2, 3],
    "again": [1, 1, 1, 2, 3],
    "ok": [1, 0, 1, 1, 0],
    "mark": [4, None, 3, 2, 5],
    "word": ["pass", "timeout", "fail", "fail", "pass"],
    "empty": [None] * 5,
    "answer": [f"I think that it must be a {SECRET}, or else a horse"] * 5,
}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (spec("scores: ok"), "row 2 and row 3 have the same 'item'.*`run: COLUMN`"),
        (spec("scores: ok, run: again"), "the same 'item' and 'again'"),
        (spec("scores: ok, run: mark"), "row 3: 'mark' is empty"),
        (spec("scores: ok, run: run", ""), "`run` needs to know which lines"),
        (spec("scores: mark, run: run"), "row 3 has no score for 'mark'.*unscored: skip"),
        (spec("scores: empty, run: run, unscored: skip"), "No item has a score"),
        (spec("scores: ok, run: run, unscored: {okay: 0}"), "Did you mean 'ok'"),
        (spec("scores: word, run: run"), "'timeout' is not a number.*read.missing"),
        (spec("scores: answer, run: run"), "holds text, not a score"),
        (spec("scores: okay, run: run"), "no column 'okay'"),
        (spec("scores: ok, where: {run: 4}"), "No line has '4' in 'run'"),
        (
            spec("scores: ok, path: few.csv, run: true"),
            "few.csv is missing 1 of the 2 items.*unscored",
        ),
        (spec("scores: ok, path: data.csv, run: run", path="few.csv"), "row 4 is of an item that"),
        (spec("scores: ok, run: run", rest="metrics: [pass@3]"), "1 of the 2 have fewer"),
        (spec("scores: run, run: run", rest="metrics: [pass@2]"), "'run' is not 0 or 1"),
        (spec("scores: ok, run: run", rest="metrics: [accuracy]"), "No model has a score named"),
        (spec("scores: ok, run: run", "id: item, slices: [word]"), "one item has two values"),
        (spec("scores: ok, run: run", "id: item, slices: [answer]"), "holds free text"),
        (spec("scores: ok, run: run", "id: item, target: mark"), "have no target"),
        (spec("scores: ok, run: run", rest="show_rows: 3"), "`show_rows` does not apply"),
        (spec("predicted: ok", ""), "`predicted` does not apply to scores"),
    ],
)
def test_mistakes_are_found_by_check_and_quote_no_answer(project, text, words):
    save(LINES)
    save({"item": [1], "ok": [1]}, "few.csv")
    with pytest.raises(reportgen.ReportgenError, match=f"(?s){words}") as refusal:
        check(project.write("s.yml", text), ())
    assert SECRET not in str(refusal.value)


def test_prompts_and_answers_stay_out_of_the_site_and_the_diff(project):
    """The answers are short, repeat often, shift between versions and explain every failure."""
    for name, is_late in (("old", False), ("new", True)):
        is_wrong = [item % 4 < 1 + is_late for item in range(400)]
        columns = {
            "prompt": [f"Tell me about {SECRET} number {item}" for item in range(400)],
            "template": [f"{SECRET} {item % 4}" for item in range(400)],
            "said": [f"{SECRET}-{name}" if wrong else SECRET for wrong in is_wrong],
            "source": [
                f"Please put this long sentence on {SECRET} {wrong} in French" for wrong in is_wrong
            ],
            "topic": ["law", "art", "sport", "sport"] * 100,
            "ok": [not wrong for wrong in is_wrong],
        }
        save(columns, f"{name}.csv")
        text = spec("scores: ok", "id: prompt, external: {x: other.csv}", path=f"{name}.csv")
        save(columns | {"said": f"{SECRET}!", "template": f"{SECRET}?"}, "other.csv")
        project.build(text, name)
    diff = reportgen.diff("old.yml", "new.yml", html="site/diff", jobs=1)
    written = b"".join(files_of("site").values()) + diff.json().encode()
    assert diff.flips.broken.item() == 100
    assert SECRET.encode() not in written.lower()
