"""A column has one precision in every form, and sentences write its figures alike."""

import re

import numpy as np
import pytest
from render.reading import Html
from support import save

import reportgen
from reportgen.render.blocks import Column, Table
from reportgen.render.cells import change_cell, estimate_cell, number_cell, share_cell
from reportgen.render.writers.terminal import leaderboard
from reportgen.results.types import Estimate


def written(cells):
    table = Table("", [Column("Figure")], [[cell] for cell in cells])
    return [f"{cell.text} {cell.note}".strip() for (cell,) in table.rows]


@pytest.mark.parametrize(
    ("values", "texts"),
    [
        ([0.9812, 0.05123, 0, 1, 0.5, None], ["0.981", "0.051", "0.000", "1.000", "0.500", "–"]),
        ([54.32, 112.46, 61.0], ["54.3", "112.5", "61.0"]),
        ([0.01234, 0.01186], ["0.0123", "0.0119"]),
        ([45213, 712.3], ["45,200", "712"]),
        ([-0.158, 0.906], ["−0.158", "0.906"]),
        ([0.99961, 0.5], ["0.9996", "0.500"]),
        ([520.4, 611.2, 702.9, 0.85], ["520", "611", "703", "0.850"]),
        ([0, 0], ["0", "0"]),
    ],
)
def test_a_column_has_one_precision_and_nothing_short_of_perfect_reads_so(values, texts):
    assert written(map(number_cell, values)) == texts


def test_intervals_and_shares_follow_their_column():
    estimates = [Estimate(value=0, low=0, high=0.0162), Estimate(value=0.52, low=0.48, high=0.565)]
    assert written(map(estimate_cell, estimates)) == ["0.000 0.000–0.016", "0.520 0.480–0.565"]
    assert written(map(share_cell, [0.5, 1 / 3])) == ["50.0%", "33.3%"]
    assert written(map(share_cell, [0.8, 0.95])) == ["80%", "95%"]


def test_a_clear_change_never_reads_as_none():
    clear, unclear = (Estimate(value=-0.0003, low=-0.0004, high=end) for end in (-0.0002, 0.002))
    cells = written(change_cell(change, 3) for change in (clear, unclear))
    assert [cell.split()[0] for cell in cells] == ["−0.0003", "−0.000"]


def test_the_top_sentence_has_the_figures_of_its_table_in_every_form(project):
    y, error = np.random.default_rng(0).normal(size=(2, 300))
    save({"y": 150 * y, "near": 150 * y + 40 * error})
    spec = "datasets: {d: {path: data.csv, target: y, task: regression}}\nmetrics: [rmse]\n"
    project.build(spec + "models: {m: {predictions: {predicted: near}}}")
    folder = project.folder / "site/report"
    results = reportgen.load(folder).report.results
    baseline = results.datasets["d"].models["baseline"].metrics["rmse"].value
    own, usual = f"{40 * np.sqrt(np.mean(error**2)):.1f}", f"{baseline:.1f}"
    forms = [Html((folder / name).read_bytes()).text for name in ("index.html", "report.md")]
    for text in (*forms, leaderboard(results)):
        top, _, table = " ".join(text.split()).partition("Standing")
        assert f"RMSE {own} (" in top and f"The baseline scores {usual}." in top
        assert {own, usual} <= set(re.findall(r"\d+\.\d+", table))
