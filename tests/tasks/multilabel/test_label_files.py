"""Labels in files, as people save them."""

import json
from collections import Counter, namedtuple
from pathlib import Path
from types import MappingProxyType

import numpy as np
import pandas as pd
import pytest
from label_data import (
    NAMES,
    as_lists,
    evaluated,
    figures_of,
    findings_of,
    labelled_rows,
    save,
    usual_figures,
)
from sklearn import metrics as sk

import reportgen
from reportgen import ReportgenError

_, Y, P = labelled_rows(60)
GIVEN = (P >= 0.5).astype(int)
EXPECTED = pytest.approx(usual_figures(Y, GIVEN), rel=1e-5)
DATASET = "path: data.csv, task: multilabel, target: y"
STORED = "model: {predictions: {predicted: said}}"
NUMBERS = [2, 7, 10, 11]

pytestmark = pytest.mark.usefixtures("project")


@pytest.mark.parametrize(
    ("file", "names", "write", "keys"),
    [
        ("data.jsonl", NAMES, list, ""),
        ("data.parquet", NAMES, list, ""),
        ("data.parquet", NUMBERS, list, ""),
        ("data.csv", ["it's", "a, b", 'say "no"', "é\\"], str, ""),
        ("data.csv", ["it's", "a, b", 'say "no"', "é\\"], json.dumps, ""),
        ("data.csv", NAMES, lambda labels: str(tuple(labels)), 'separator: ","'),
        ("data.csv", NAMES, lambda labels: str(set(labels)), ""),
        ("data.csv", NAMES, lambda labels: str(np.array(labels)), ""),
        ("data.csv", NAMES, lambda labels: str(list(np.array(labels))), ""),
        ("data.csv", NUMBERS, lambda labels: str(np.array(labels, float)), ""),
        ("data.csv", NAMES, lambda labels: f"[{', '.join(labels)}]", ""),
        ("data.csv", NAMES, lambda labels: " | ".join(labels * 2), 'separator: "|"'),
        ("data.csv", ["[a]", "[b]", "[c]", "[d]"], "|".join, 'separator: "|"'),
        ("data.csv", NUMBERS, lambda labels: ",".join(map(str, labels)), 'separator: ", "'),
        ("data.csv", NUMBERS, lambda labels: "  ".join(map(str, labels)), 'separator: " "'),
        ("data.parquet", NAMES, lambda labels: ";".join(labels) or None, 'separator: ";"'),
    ],
)
def test_every_way_of_writing_labels_gives_the_same_figures(file, names, write, keys):
    assert not (Y | GIVEN).any(axis=1).all()  # Some rows are blank throughout.
    save(
        {
            key: list(map(write, as_lists(marks, names)))
            for key, marks in (("y", Y), ("said", GIVEN))
        },
        file,
    )
    report = evaluated(f"path: {file}, task: multilabel, target: y, {keys}", STORED)
    assert figures_of(report) == EXPECTED
    assert report.results.datasets["d"].classes == list(map(str, sorted(names)))


@pytest.mark.parametrize(
    "write",
    [
        lambda marks: marks.astype(float),
        lambda marks: marks.astype(bool),
        lambda marks: np.where(marks, "Yes", "no"),
        lambda marks: np.where(marks, "1", ""),
    ],
)
def test_a_column_for_each_label(write):
    said = [f"pred_{name}" for name in NAMES]
    save(pd.DataFrame(np.hstack([write(Y), write(GIVEN)]), columns=NAMES + said).assign(row=1))
    forms = {
        "reversed": said[::-1],
        "pattern": "pred_{label}",
        "named": dict(zip(NAMES, said, strict=True)),
    }
    models = (
        f"{name}: {{predictions: {{predicted: {json.dumps(form)}}}}}"
        for name, form in forms.items()
    )
    report = evaluated(f"path: data.csv, target: {NAMES}", ", ".join(models))
    assert [figures_of(report, name) for name in forms] == [EXPECTED] * 3


def test_scores_in_columns_lists_and_files_of_their_own():
    logits = np.log(P / (1 - P))
    columns = {"id": range(60), "y": Y.tolist(), "p": P.tolist(), "z": logits.tolist()}
    save(columns | {f"z{at}": logits[:, at] for at in range(4)})
    save(pd.DataFrame(P, columns=list("0123")).assign(id=range(60))[::-1], "own.csv")
    forms = [
        "probabilities: p",
        "logits: z",
        "logits: 'z{label}'",
        "logits: [z0, z1, z2, z3]",
        "path: own.csv, probabilities: '{label}'",
    ]
    models = ", ".join(f"m{at}: {{predictions: {{{form}}}}}" for at, form in enumerate(forms))
    report = evaluated(f"{DATASET}, id: id", models, "metrics: [f1_micro, roc_auc]")
    expected = {
        "f1_micro": sk.f1_score(Y, GIVEN, average="micro"),
        "roc_auc": sk.roc_auc_score(Y, P),
    }
    for at in range(len(forms)):
        assert figures_of(report, f"m{at}") == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize(
    ("names", "form"),
    [
        (NAMES, "prob{}"),
        (NAMES, "P({})"),
        (NAMES, "{}Score"),
        (["sad", "sick", "sour", "sweet"], "is{}"),
        (NUMBERS, "p{}"),
        (range(4), "p{}"),
    ],
)
def test_listed_columns_go_by_their_names_in_any_order(names, form):
    columns = [form.format(name) for name in names]
    save({"y": as_lists(Y, names)} | dict(zip(columns, P.T, strict=True)))
    listed = json.dumps(columns[1:] + columns[:1])
    report = evaluated(DATASET, f"model: {{predictions: {{probabilities: {listed}}}}}")
    assert figures_of(report) == EXPECTED


@pytest.mark.parametrize("columns", [["z", "w", "sf", "a"], ["p0", "p1", "p3", "p2"]])
def test_listed_columns_that_name_no_label_need_their_labels_said(columns):
    save({"y": as_lists(Y)} | dict(zip(columns, P.T[::-1], strict=True)))
    model = "model: {predictions: {probabilities: %s}}"
    with pytest.raises(ReportgenError, match="do not say which of the target's labels"):
        evaluated(DATASET, model % columns)
    by_label = dict(zip(NAMES[::-1], columns, strict=True))
    assert figures_of(evaluated(DATASET, model % by_label)) == EXPECTED


Row = namedtuple("Row", "zen war sci_fi art")


@pytest.mark.parametrize(
    "hold",
    [
        dict,
        Counter,
        MappingProxyType,
        pd.Series,
        dict.items,
        lambda row: Row(*row.values()),
        lambda row: list(row.items()),
        lambda row: [{"label": label, "score": score} for label, score in row.items()],
    ],
)
def test_values_by_label_are_not_taken_for_a_rows_labels(hold):
    rows = [hold(dict(zip(NAMES[::-1], marks[::-1].tolist(), strict=True))) for marks in Y]
    X, sets = pd.DataFrame({"x": range(60)}), as_lists(Y)
    for model, y in (
        ({"predicted": rows}, sets),
        ({"probabilities": rows}, sets),
        ({"predicted": sets}, rows),
        (lambda X: rows[: len(X)], sets),
    ):
        with pytest.raises(ReportgenError, match=r"mappings? for each row"):
            reportgen.evaluate(model, X, y, jobs=1)


@pytest.mark.parametrize(
    "hold", [set, tuple, np.array, pd.Series, lambda row: dict.fromkeys(row).keys()]
)
def test_any_plain_container_holds_a_rows_labels(hold):
    y, given = ([hold(row) for row in as_lists(marks)] for marks in (Y, GIVEN))
    assert figures_of(reportgen.evaluate({"predicted": given}, None, y, jobs=1)) == EXPECTED


def test_a_file_of_answers_alone_has_empty_lines_for_no_label():
    order = np.argsort(~GIVEN.any(axis=1), kind="stable")
    order = np.roll(order, -1)  # Its first and last lines are not empty.
    save({"id": range(60), "y": list(map("|".join, as_lists(Y[order])))})
    Path("said.csv").write_text("\n".join(["said", *map("|".join, as_lists(GIVEN[order]))]) + "\n")
    model = "model: {predictions: {path: said.csv, match: order, predicted: said}}"
    assert figures_of(evaluated(f"{DATASET}, separator: '|'", model)) == EXPECTED


def test_a_row_without_labels_counts_and_a_blank_line_does_not():
    Path("data.csv").write_bytes(b"y,said\r\na|b,a\r\n,\r\n\r\nb,b\r\n,\r\n\r\n")
    assert figures_of(evaluated(f"{DATASET}, separator: '|'", STORED))["subset_accuracy"] == 0.75


def test_a_missing_list_is_no_target_but_an_empty_one_is():
    save({"y": [None, *as_lists(Y)], "said": [["art"], *as_lists(GIVEN)]}, "data.jsonl")
    report = evaluated("path: data.jsonl, task: multilabel, target: y", STORED)
    assert figures_of(report) == EXPECTED
    assert report.results.datasets["d"].rows == {"test": 60, "without_target": 1}


def test_files_of_one_dataset_may_write_labels_differently():
    save({"y": as_lists(Y), "said": as_lists(GIVEN)}, "data.parquet")
    backwards = ["|".join(labels[::-1]) for labels in as_lists(Y)]
    save({"y": backwards, "said": list(map(str, as_lists(GIVEN)))}, "test.csv")
    report = evaluated("path: data.parquet, test: test.csv, target: y, separator: '|'", STORED)
    assert "data_shift" not in findings_of(report)
    assert figures_of(report) == EXPECTED


def test_a_label_that_the_target_never_has_is_wrong_and_is_not_named():
    extra = np.arange(60) % 6 == 0
    said = [
        [*own, "Ms Okafor", "Ms Okafor"] if more else own
        for own, more in zip(as_lists(GIVEN), extra, strict=True)
    ]
    save({"y": as_lists(Y), "said": [[label.upper() for label in own] for own in said]})
    report = evaluated(
        DATASET, STORED, "metrics: [f1_micro, f1_samples, subset_accuracy, f1_macro]"
    )
    wider = np.column_stack([Y, 0 * extra]), np.column_stack([GIVEN, extra])
    assert figures_of(report) == pytest.approx(
        usual_figures(*wider)
        | {"f1_samples": sk.f1_score(*wider, average="samples", zero_division=0)}
        | {"f1_macro": sk.f1_score(Y, GIVEN, average="macro")},
        rel=1e-5,
    )
    assert "10 of the 60 rows" in findings_of(report)["invalid_answers"]
    assert "okafor" not in repr(report.results).lower()


def test_labels_can_be_renamed_declared_and_mapped():
    save({"y": as_lists(Y, range(4)), "said": as_lists(GIVEN, ["L0", "L1", "L2", "L3"])})
    model = "model: {predictions: {predicted: said}, labels: {L0: 0, L1: 1, L2: 2, L3: zen}}"
    report = evaluated(f"{DATASET}, classes: {{3: zen, 4: unseen}}", model)
    assert report.results.datasets["d"].classes == ["0", "1", "2", "zen", "unseen"]
    wider = (np.pad(marks, [(0, 0), (0, 1)]) for marks in (Y, GIVEN))
    assert figures_of(report) == pytest.approx(usual_figures(*wider), rel=1e-5)
    assert "counts each as 0" in findings_of(report)["few_test_rows"]


@pytest.mark.parametrize(
    ("columns", "dataset", "predictions", "message"),
    [
        ({"y": ["a|b", "a", "b"]}, DATASET, "", 'separator: "|"'),
        ({"y": ["a|b", "a", "b"]}, f"{DATASET}, separator: ','", "", "seems to be several"),
        ({"y": ["['a']", "['b']", "['a', 'b"]}, DATASET, "", "data.csv, row 4"),
        ({"y": ["['a']", "['b']", "[['a']]"]}, DATASET, "", "row 4: '[['a']]' in 'y' is not"),
        ({"y": ["a", "A|b", "b"]}, f"{DATASET}, separator: '|'", "", "letter case"),
        ({"y": ["a", "NA", "b"]}, f"{DATASET}, separator: '|'", "", "read.missing"),
        ({"y": ["[a]", "[a]", "[]"]}, DATASET, "", "only the label a"),
        ({"y": [str(list(range(1001)))] * 3}, DATASET, "", "the limit is 1,000"),
        ({}, f"{DATASET}, positive: a", "", "`positive` does not apply"),
        ({"a": [0, 1, 2], "b": 1}, "path: data.csv, target: [a, b]", "", "row 4: '2' in 'a'"),
        ({"a": [0, 1, None], "b": 1}, "path: data.csv, target: [a, b]", "", "row 4: 'a' is empty"),
        (
            {"a": 0, "b": 1},
            "path: data.csv, target: [a, b], task: regression",
            "",
            "several columns",
        ),
        ({"said": ["[a]", "[b]", ""]}, DATASET, "", "Write [] for no label"),
        ({"said": ["[x]", "[y]", "[]"]}, DATASET, "", "None of its labels"),
        ({"said": ["a|b", "a", "b"]}, DATASET, "", 'separator: "|"'),
        ({"p": ["[0.1, 0.2, 0.3]"] * 3}, DATASET, "probabilities: p", "3 outputs"),
        ({"p": ["[0.1, 2]"] * 3}, DATASET, "probabilities: p", "use `logits`"),
        ({"p": 0.5}, DATASET, "probability: p", "is for classification"),
        (
            {"y": list("aba"), "p": 1},
            "path: data.csv, target: y",
            "predicted: [p, said]",
            "one column",
        ),
    ],
)
def test_mistakes_are_named(columns, dataset, predictions, message):
    save({"y": ["[a]", "[b]", "[a, b]"], "said": "[a]"} | columns)
    with pytest.raises(ReportgenError) as refusal:
        evaluated(dataset, f"model: {{predictions: {{{predictions or 'predicted: said'}}}}}")
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    ("classes", "hint"),
    [
        (["a", "b", "a|b"], 'separator: "|"'),
        (["a", "b", "a, b"], 'separator: ","'),
        (["['a']", "['a', 'b']", "[]"], "task: multilabel"),
        (["Portland, OR", "Portland, ME", "Salem, OR"], None),
        (["(0, 10]", "(10, 20]", "(20, 30]"], None),
    ],
)
def test_tags_in_a_multiclass_target_get_a_hint(classes, hint):
    save({"y": classes * 3, "said": classes * 3})
    findings = evaluated("path: data.csv, target: y", STORED).findings
    advice = findings.advice[findings.code == "several_labels"].tolist()
    assert hint in advice[0] if hint else not advice


def test_the_hint_comes_with_the_errors_that_tags_cause():
    tags = [f"a|{number}" for number in range(30)]
    for file, y in (("data.csv", tags * 2), ("data.parquet", [["a", "b"]] * 60)):
        save({"x": range(60), "y": y}, file)
        with pytest.raises(ReportgenError, match="task: multilabel"):
            evaluated(f"path: {file}, target: y", "model: LogisticRegression")
