"""Reading values off figures, picking out a series and sorting, in real browsers."""

import numpy as np
import pandas as pd
import pytest
from browsers import PHONE
from sklearn import metrics

import reportgen

pytestmark = pytest.mark.heavy

ODD = '<img src=x onerror=alert(1)> it\'s "b"'
RANDOM = np.random.default_rng(0)
TRUTH = np.arange(120) % 3 == 0
SCORES = {name: RANDOM.normal(gap * TRUTH) for name, gap in (("a", 1.6), (ODD, 0.6))}
AMOUNT = RANDOM.uniform(-30, 30, 120).round(2)
ROC = "#curves .chart"
READOUT = """[...document.querySelectorAll("[role=status].readout > :first-child :is(b, p > *)")]
    .map((part) => part.textContent)"""
DIMMED = """[...new Set([...document.querySelectorAll("#curves .dimmed")]
    .map((mark) => mark.dataset.series))]"""


@pytest.fixture(scope="module")
def report():
    models = {name: {"score": scores} for name, scores in SCORES.items()}
    table = pd.DataFrame({"amount": AMOUNT})
    keys = {"slices": ["amount"], "bins": {"amount": [-20, -7.5, 0.25, 10]}}
    return reportgen.evaluate(models, table, TRUTH * 1, jobs=1, **keys)


@pytest.fixture(scope="module")
def one_file(report, tmp_path_factory):
    path = tmp_path_factory.mktemp("readouts") / "report.html"
    path.write_text(report.html(), encoding="utf-8")
    return path


def roc_point(parts):
    """Check a readout against scikit-learn's curve, and return its model and its place."""
    name, x_label, x, y_label, y = parts
    assert x_label == "False positive rate" and y_label.startswith("Recall")
    across, up, _ = metrics.roc_curve(TRUTH, SCORES[name])
    assert np.hypot(across - float(x), up - float(y)).min() < 1e-3
    return name, float(x), float(y)


def test_the_mouse_and_the_keys_read_scikit_learns_curve(tab, one_file):
    tab.open(one_file)
    tab.hover(ROC)
    name, x, y = roc_point(tab.run(READOUT))
    assert name == ODD and abs(x - 0.45) < 0.2 and abs(y - 0.45) < 0.2  # Near the chart's middle.
    tab.hover("h1")
    assert tab.run(READOUT) == []

    def press(key):
        tab.press(ROC, key)
        return roc_point(tab.run(READOUT))

    assert press("Home") == (ODD, 0, 0)
    steps = [press("ArrowRight") for _ in range(3)]
    assert steps == sorted(set(steps)) and press("ArrowLeft") == steps[1]
    assert press("ArrowDown")[0] == "a" and press("End") == ("a", 1, 1)
    tab.press(ROC, "Enter")
    assert tab.run(DIMMED) == [ODD]
    tab.press(ROC, "Escape")
    assert tab.run(READOUT) == tab.run(DIMMED) == []
    stops = f"""[...document.querySelector("{ROC}").parentElement.querySelectorAll(":not(figcaption *)")]
        .filter((part) => part.tabIndex >= 0).map((part) => part.className)"""
    assert tab.run(stops) == ["chart"]


def test_a_key_picks_out_its_model_and_only_that_is_read(tab, one_file):
    tab.open(one_file)
    tab.click("#curves [data-picks=a] button")
    tab.hover(ROC)
    assert tab.run(DIMMED) == [ODD] and roc_point(tab.run(READOUT))[0] == "a"


def test_the_strips_of_a_table_are_read_in_turn(tab, one_file):
    tab.open(one_file)
    tab.press("#leaderboard .strip", "ArrowDown")
    name, label, text = tab.run(READOUT)
    assert (name, label) == (ODD, "ROC AUC")
    assert text.startswith(f"{metrics.roc_auc_score(TRUTH, SCORES[ODD]):.3f}, from ")


def test_bins_and_spreads_sort_as_numbers_and_a_heading_shows_that_it_sorts(tab, one_file):
    tab.open(one_file)
    table = "[id$=slices] table"
    names = f"[...document.querySelector('{table}').tBodies[0].rows].map((row) => row.cells[0].innerText)"
    bins = [
        "under -20",
        "-20 to under -7.5",
        "-7.5 to under 0.25",
        "0.25 to under 10",
        "10 or more",
    ]
    assert "↕" in tab.run(
        f"getComputedStyle(document.querySelector('{table} .sorts'), '::after').content"
    )
    tab.click(f"{table} .sorts")
    assert tab.run(names) == bins
    tab.click(f"{table} .sorts")
    assert tab.run(names) == bins[::-1]

    spreads = ["± 1.5e-7", "± 0.0090", "± 0.012", "± 1,200", "–"]
    tab.run(f"""[...document.querySelector('{table}').tBodies[0].rows]
        .forEach((row, place) => (row.cells[0].textContent = {spreads}.at(place - 2)))""")
    for _ in range(2):  # Through the original order, to ascending.
        tab.click(f"{table} .sorts")
    assert tab.run(names) == spreads


def test_a_tap_reads_and_a_swipe_still_scrolls(browser, one_file):
    with browser.new_context(viewport=PHONE, has_touch=True, is_mobile=True) as context:
        page = context.new_page()
        page.goto(one_file.as_uri())
        chart = page.locator(ROC).first
        chart.tap()
        roc_point(page.evaluate(READOUT))
        shown = page.locator(".readout").bounding_box()
        assert 0 <= shown["x"] <= PHONE["width"] - shown["width"] and page.evaluate(DIMMED) == []

        area, before = chart.bounding_box(), page.evaluate("scrollY")
        touch = context.new_cdp_session(page)
        for step, kind in enumerate(["touchStart", *["touchMove"] * 5]):
            point = {"x": area["x"] + 150, "y": area["y"] + 200 - 30 * step}
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        page.wait_for_function(f"scrollY > {before} && {READOUT}.length === 0")


def test_a_notebooks_frame_has_readouts_that_axe_accepts(browser, axe, report):
    with browser.new_context(color_scheme="dark") as context:
        page = context.new_page()
        page.set_content(report._repr_html_())
        frame = page.locator("iframe").element_handle().content_frame()
        frame.locator(ROC).first.press("ArrowRight")
        roc_point(frame.evaluate(READOUT))
        frame.evaluate(axe)
        audit = "axe.run('#leaderboard, #curves, .readout').then((found) => found.violations)"
        assert [violation["id"] for violation in frame.evaluate(audit)] == []
