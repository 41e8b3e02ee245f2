"""What only a long table meets: being read in pieces, and staying in Arrow's memory."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.data.tables import Roles, json_lines, read_tables, regular_lines, tidy_frame
from reportgen.spec.read_options import ReadSpec


@pytest.mark.parametrize("note", ["plain", 'say "a, b"', "two\nlines", 'a\n"b"\n\nc'])
def test_a_csv_in_pieces_has_the_rows_of_the_whole(tmp_path, monkeypatch, note):
    monkeypatch.setattr(regular_lines, "_BYTES_PER_BLOCK", 64)
    monkeypatch.setattr(regular_lines.pa, "cpu_count", lambda: 1)
    for at in range(20, 45):  # One of these lies where the first piece would end.
        table = pd.DataFrame({"x": np.arange(100) + 0.5, "note": "none"})
        table.loc[at, "note"] = note
        table.to_csv(tmp_path / "data.csv", index=False)
        (read,) = read_tables([tmp_path / "data.csv"], ReadSpec.model_validate({}), Roles())
        assert read.to_dict("list") == table.to_dict("list")


CELLS = [[1, 2], [0.5, 3], ["a", "7"], [True], [{"k": 1}, {"j": "x"}], [[1], []], [1, "a"]]


@given(st.lists(st.sampled_from(CELLS), min_size=1, max_size=3), st.randoms())
def test_json_lines_in_pieces_have_the_cells_of_the_whole(kinds, random):
    records = [
        {"id": row}
        | {
            f"c{at}": random.choice([*own, None])
            for at, own in enumerate(kinds)
            if random.random() < 0.7
        }
        for row in range(12)
    ]
    content, options = "\n".join(map(json.dumps, records)), ReadSpec.model_validate({})
    whole = json_lines.read_json_lines(json.dumps(records).encode(), "", options, Roles())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_lines, "_BYTES_IN_A_PIECE", 60)
        pieces = json_lines.read_json_lines(content.encode(), "", options, Roles())
    assert (pieces.names, list(pieces.rows)) == (whole.names, list(whole.rows))
    assert pieces.columns == whole.columns


def test_a_lone_label_among_lists_is_refused_and_empties_no_other_row(project, monkeypatch):
    monkeypatch.setattr(json_lines, "_BYTES_IN_A_PIECE", 200)
    records = [{"y": ["a", "b"][: 1 + row % 2], "p": ["a"] if row else "a"} for row in range(50)]
    project.write("data.jsonl", "\n".join(map(json.dumps, records)))
    spec = "datasets: {d: {path: data.jsonl, target: y, task: multilabel}}\n"
    assert "not a list of labels" in project.error(
        spec + "models: {m: {predictions: {predicted: p}}}"
    )


def test_a_long_array_that_the_user_changes_later_stays_as_it_was():
    values = np.zeros(200_000)
    frame = tidy_frame(pd.DataFrame({"p": values}, copy=False), Roles(), "X").frame
    values[:] = 1
    assert frame.p.sum() == 0


def test_logits_in_single_precision_give_what_their_doubles_give(project):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.standard_normal((200, 3), "f4")).add_prefix("l_")
    table["y"] = random.integers(0, 3, 200)
    spec = "datasets: {d: {path: data.parquet, target: y}}\nmodels: {m: {predictions: {logits: 'l_{label}'}}}"
    table.astype({f"l_{label}": float for label in range(3)}).to_parquet("data.parquet")
    expected = project.build(spec)
    table.to_parquet("data.parquet")
    assert project.build(spec) == expected
    table.loc[4, "l_1"] = np.nan
    table.to_parquet("data.parquet")
    assert "row 5: 'l_1' is empty" in project.error(spec)
