"""Which columns of scored items are searched for weak slices and shifts."""

import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
from support import save

import reportgen

COUNT = 400
random = np.random.default_rng(0)


def drawn(*values):
    return random.choice(values, COUNT)


PLAIN = {
    "department": drawn("sales", "legal", "customer care"),
    "tier": drawn("X", "Z"),
    "seats": random.integers(1, 90, COUNT),
    "price": random.uniform(1, 9, COUNT),
    "has_image": drawn(True, False),
    "prompt_length": random.integers(5, 90, COUNT),
    "question_type": drawn("open", "closed"),
    "userDevice": drawn("phone", "desk"),
    "country_code": drawn("NZ", "PE"),
    "is_long": drawn(True, False, None),
}
KEY = random.integers(0, 4, COUNT)
PRIVATE = {
    "prompt": drawn("hello", "goodbye"),
    "target": KEY,
    "cop": KEY,
    "doc.answerKey": drawn("north", "south"),
    "region": drawn("North", "South"),
    "filtered_resps": drawn("up", "down"),
    "letter": drawn("(A)", "(B)"),
    "asked": drawn("Why?", "How so?"),
    "gpt4_raw": drawn("cat", "dog"),
    "acc_norm": drawn(0, 1),
    "latency_ms": random.uniform(1, 9, COUNT),
    "account_id": drawn("u1", "u2"),
    "term": [f"w{number % 80}" for number in range(COUNT)],
    **{name: random.integers(0, 9, COUNT) for name in ("groundtruth", "answerkey", "replies")},
}
UNKNOWN_TEXT = [
    *("sampled", "groundtruth", "finalanswer", "modeloutput", "userinput", "replies", "queries"),
    *("summaries", "grading.reason", "Antwort", "intent", "source", "task", "detected_language"),
    *("grading.category", "language_prompt"),
]


def report_of(items, passed):
    return reportgen.evaluate({"gpt4": {"scores": {"passed": passed}}}, items, task="scores")


def test_plain_columns_are_compared_and_prompts_answers_and_scores_are_not():
    items = pd.DataFrame(PLAIN | PRIVATE)
    passed = items.department != "legal"
    old, new = report_of(items, passed), report_of(items[:300], passed[:300])
    assert set(reportgen.diff(old, new).shifts.column) == set(PLAIN)
    assert old.discovered["columns"].tolist() == [["department"]]
    assert "legal" in old.discovered.description.item()


def test_text_is_published_only_if_its_name_or_the_spec_says_that_it_sorts_items(project):
    texts = {name: drawn(f"zebra{at}", f"zebra{at}x") for at, name in enumerate(UNKNOWN_TEXT)}
    save(texts | {"topic": drawn("law", "art"), "mood": drawn("glum", "glad"), "ok": KEY > 0})
    results = project.build(
        "datasets: {d: {path: data.csv, slices: [mood]}}\nmodels: {m: {predictions: {scores: ok}}}"
    )
    written = b"".join(
        gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        for path in Path("site").rglob("*.*")
    )
    assert b"glum" in written and b"zebra" not in written
    said = results["datasets"]["d"]["method"]["Columns"]
    assert "shifts: mood, topic." in said and f"are not: {', '.join(UNKNOWN_TEXT)}." in said


def test_a_column_that_holds_sentences_on_either_side_is_not_searched():
    is_odd = np.arange(COUNT) % 2 == 1
    old = report_of(pd.DataFrame({"topic": np.where(is_odd, "x1", "x2")}), np.ones(COUNT))
    new = report_of(pd.DataFrame({"topic": np.where(is_odd, "It is no zebra!", "Fine.")}), ~is_odd)
    assert "zebra" not in reportgen.diff(old, new).html()


def test_the_fields_of_a_logged_item_are_searched_but_not_its_key(project):
    with Path("log.jsonl").open("w") as log:
        for number, (department, key) in enumerate(zip(PLAIN["department"], KEY, strict=True)):
            doc = {"department": department, "answer": int(key), "cop": int(key), "choices": ["a"]}
            line = {"doc_id": number, "doc": doc, "target": str(key), "mc2": int(key)}
            line |= {"resps": [["a"]], "filtered_resps": ["a"]}
            print(json.dumps(line | {"acc": int(department != "legal" and key != 2)}), file=log)
    spec = {
        "datasets": {"d": {"path": "log.jsonl", "id": "doc_id"}},
        "models": {"m": {"predictions": {"scores": "acc"}}},
    }
    report = reportgen.build(spec, name="log", jobs=1)
    assert report.discovered.description.tolist() == ["doc.department is legal"]


def test_the_fields_of_objects_in_memory_are_searched():
    about = [{"department": str(name), "seen": [1]} for name in PLAIN["department"]]
    items = pd.DataFrame({"metadata": about, "tags": [["a", 1]] * COUNT, "doc": [b"a"] * COUNT})
    report = report_of(items, PLAIN["department"] != "legal")
    assert report.discovered.description.tolist() == ["metadata.department is legal"]
