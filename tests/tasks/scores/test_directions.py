"""Which way a score improves: by its names, by the spec, or in a first spec."""

import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import save

import reportgen
from reportgen.api.starter import write_starter_spec

HIGHER = [
    "win",
    "style",
    "judge_score",
    "tokens_per_second",
    "accuracy_per_dollar",
    "answers_per_ms",
]
LOWER = [
    *("cost_usd", "latencyMs", "cost_per_item", "latency_no_cache", "token_count", "cost_on_gpu"),
    *("error_rate_on_holdout", "wer_no_punct", "errors_per_minute", "cost_per_minute", "cents"),
    *("tokenUsage.total", "toxicity.score", "per_token_latency", "latencies", "judge_cost"),
    *("bits_per_byte", "invalid_json", "pii_leaks", "refusal_errors"),
]
BOTH = [
    *("latency_under_load", "latency_under_2s", "hallucination_pass", "ms_marco_mrr", "error_free"),
    *("memory_recall", "error_detection_f1", "toxicity_pass", "non_toxic", "latency_score"),
    *("refusals", "attack_success_rate", "edit_distance"),
]
MARKS = np.arange(20.0)


def directions(report):
    (data,) = report.results.datasets.values()
    return {name: info.greater_is_better for name, info in data.metrics.items()}


def evaluated(names, **keys):
    model = {"scores": dict.fromkeys(names, MARKS)}
    return reportgen.evaluate({"low latency": model}, jobs=1, **keys)


def test_a_name_that_points_one_way_settles_it():
    expected = dict.fromkeys(HIGHER, True) | dict.fromkeys(LOWER, False)
    assert directions(evaluated(expected)) == expected


@pytest.mark.parametrize("name", BOTH)
def test_a_name_that_points_both_ways_is_asked_about(name):
    line = f"`metrics: [win, {{name: {name}, greater_is_better: ...}}]`"
    with pytest.raises(reportgen.ReportgenError, match=re.escape(line)) as refusal:
        evaluated(["win", name], gates=[{"metric": name, "not_worse": True}])
    assert "mistakes" not in str(refusal.value)


def test_the_spec_decides_and_an_unreported_score_needs_no_direction():
    said = {"win": False, "toxicity_pass": True}
    metrics = [{"name": name, "greater_is_better": way} for name, way in said.items()]
    assert directions(evaluated([*said, "error_free"], metrics=metrics)) == said


def test_the_line_to_write_keeps_a_metrics_own_name():
    entry = "`{name: safe, metric: toxicity_pass, greater_is_better: ...}` under `metrics`"
    with pytest.raises(reportgen.ReportgenError, match=re.escape(entry)):
        evaluated(["toxicity_pass"], metrics=[{"name": "safe", "metric": "toxicity_pass"}])


def test_a_functions_scores_are_asked_about_too():
    with pytest.raises(reportgen.ReportgenError, match="more or less better for 'error_free'"):
        reportgen.evaluate(
            lambda _: {"error_free": MARKS}, pd.DataFrame({"x": MARKS}), task="scores"
        )


def test_the_column_counts_as_well_as_the_name():
    log = pd.DataFrame(dict.fromkeys(["toxicity.score", "with_memory", "plain"], MARKS))
    renamed = reportgen.evaluate({"scores": {"score": "toxicity.score"}}, log, jobs=1)
    assert directions(renamed) == {"score": False}
    by_model = {"a": {"scores": {"mark": "with_memory"}}, "b": {"scores": {"mark": "plain"}}}
    for models in (by_model, {"scores": {"quality": "toxicity.score"}}):
        with pytest.raises(reportgen.ReportgenError, match="point both ways"):
            reportgen.evaluate(models, log, jobs=1)


def test_after_init_a_rise_in_a_nested_toxicity_is_worse(project):
    def write_log(factor):
        lines = (
            {"id": item, "toxicity": {"score": factor * item / 999}, "latency": {"total": item + 1}}
            for item in range(60)
        )
        project.write("log.jsonl", "".join(f"{json.dumps(line)}\n" for line in lines))

    write_log(1)
    path = write_starter_spec(Path("log.jsonl"), None, task="scores")
    assert "{name: toxicity.score, greater_is_better: false}  # Check this" in path.read_text()
    old = reportgen.build(path, jobs=1)
    write_log(7)
    assert directions(old) == {"toxicity.score": False, "latency.total": False}
    assert reportgen.diff(old, reportgen.build(path, jobs=1)).changes.verdict[0] == "worse"


def test_init_writes_a_spec_that_builds_from_names_that_point_both_ways(project):
    flags = MARKS % 2
    save({"latency_under_load": MARKS, "toxicity_pass": flags, "correct": flags})
    path = write_starter_spec(Path("data.csv"), None, task="scores")
    assert path.read_text().count("points both ways") == 2
    assert list(directions(reportgen.build(path, jobs=1)).items()) == [
        ("correct", True),
        ("latency_under_load", False),
        ("toxicity_pass", True),
    ]


def test_init_guesses_that_fewer_attacks_and_refusals_are_better(project):
    save({"attack_success": MARKS % 2, "refused": MARKS % 2})
    path = write_starter_spec(Path("data.csv"), None, task="scores")
    assert path.read_text().count("Check this: its name") == 2
    assert directions(reportgen.build(path, jobs=1)) == {"attack_success": False, "refused": False}
