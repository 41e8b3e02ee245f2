"""Pages on a phone and on paper, in Chromium and in Firefox."""

import re
import subprocess
from shutil import which
from string import ascii_uppercase

import numpy as np
import pytest
from browsers import PHONE, require

import reportgen

pytestmark = pytest.mark.heavy

METRICS = [
    "roc_auc",
    "f1",
    "recall",
    "precision",
    "accuracy",
    "average_precision",
    "log_loss",
    "brier",
    "specificity",
    "balanced_accuracy",
    "mcc",
]
CROWD = [f"model{letter}" for letter in ascii_uppercase]
PAGES = [
    "index.html",
    "regression/index.html",
    "tumours/index.html",
    "tumours/models/logistic.html",
    "tumours/card.html",
    "tumours/diffs/v2.html",
    "tumours/history.html",
]


def in_sight(selector):
    """Make a script that tells, for each such element, whether it is wholly across the screen."""
    return f"""[...document.querySelectorAll(`{selector}`)].map((element) => {{
        const {{left, right}} = element.getBoundingClientRect();
        return left >= 0 && right > left && right <= innerWidth;
    }})"""


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """A report whose leaderboard is wider and longer than a sheet of paper."""
    random, folder = np.random.default_rng(0), tmp_path_factory.mktemp("crowded")
    truth = np.arange(60) % 2
    models = {name: truth * 0.3 + random.random(60) * 0.7 for name in CROWD}
    report = reportgen.evaluate(models, None, truth, metrics=METRICS, title="Crowded", jobs=1)
    report.save(folder, name="r")
    return folder / "r"


def test_no_page_is_wider_than_a_phone(tab, site):
    for page in PAGES:
        tab.open(site / page, PHONE)
        assert tab.run("document.documentElement.scrollWidth") <= PHONE["width"], page


def test_a_leaderboard_of_six_metrics_does_not_scroll_on_a_laptop(tab, project):
    X = np.random.default_rng(0).normal(size=(120, 3))
    models = {"logistic": "LogisticRegression", "boosting": "HistGradientBoostingClassifier"}
    options = {"metrics": METRICS[:6], "cv": 5, "learning_curve": False, "jobs": 1}
    reportgen.evaluate(models, X, X[:, 0] + X[:, 1] ** 3 > 0, **options).save("site", name="r")
    tab.open(project.folder / "site/r/index.html", {"width": 1280, "height": 800})
    hidden = "[...document.querySelectorAll('.scroll')].map((e) => e.scrollWidth - e.clientWidth)"
    assert set(tab.run(hidden)) == {0}


def test_the_names_of_rows_stay_as_a_table_scrolls(tab, site):
    tab.open(site / "tumours/index.html", PHONE)
    assert not any(tab.run(in_sight("#leaderboard tbody td:last-child")))
    tab.run("document.querySelector('#leaderboard .scroll').scrollLeft = 9999")
    assert tab.run(in_sight("#leaderboard tbody :is(th, td:last-child)")) == [True] * 8


def test_a_diff_shows_each_new_value_and_change_on_a_phone(tab, site):
    tab.open(site / "tumours/diffs/v2.html", PHONE)
    shown = tab.run(in_sight("#changes :is([data-label=New], [data-label=Change])"))
    assert shown == [True] * 2 * tab.run("document.querySelectorAll('#changes tbody tr').length")
    assert shown


def test_the_contents_follow_the_reader_down_a_narrow_page(tab, site):
    tab.open(site / "tumours/models/logistic.html", PHONE)
    tab.click(".sections a[href='#thresholds']")
    tab.wait_for("document.querySelector('.sections [aria-current]')?.innerText == 'Thresholds'")
    bar, heading = (
        tab.run(f"document.querySelector('{selector}').getBoundingClientRect().toJSON()")
        for selector in (".sections", "#thresholds h2")
    )
    assert abs(bar["top"]) < 1 and bar["bottom"] <= heading["top"] < 150


def test_a_templates_plain_list_of_contents_takes_one_line_on_a_phone(tab, site):
    tab.open(site / "tumours/models/logistic.html", PHONE)
    tab.run("document.querySelector('.contents').append(document.querySelector('.sections ul'))")
    assert 0 < tab.run("document.querySelector('.contents > ul').offsetHeight") < 70


def test_sections_and_models_are_linked_without_javascript(browser, site):
    page = browser.new_page(java_script_enabled=False, viewport={"width": 900, "height": 700})
    page.goto((site / "tumours/models/logistic.html").as_uri())
    page.locator(".contents").get_by_role("link", name="svm").click()
    page.locator(".contents").get_by_role("link", name="Thresholds").click()
    assert page.url.endswith("svm.html#thresholds")


@pytest.mark.parametrize("classes", [2, 4])
def test_long_names_leave_a_matrix_whole(tab, project, classes):
    names = [f"{'a_long_name_' * 5}{at}" for at in range(classes)]
    options = {"positive": names[0]} if classes == 2 else {}
    reportgen.evaluate({"m": names * 9}, None, names * 9, **options).save("site", name="r")
    tab.open(project.folder / "site/r/index.html", PHONE)
    assert tab.run(in_sight(".matrix tbody td")) == [True] * classes**2


def test_a_point_of_the_history_leads_to_its_version(tab, site):
    tab.open(site / "tumours/history.html")
    tab.press("#trends .chart", "End")
    tab.press("#trends .chart", "Enter")
    tab.wait_for("location.pathname.endsWith('/tumours/versions/v2/index.html')")


def test_a_first_tap_reads_a_point_and_a_second_follows_it(browser, site):
    page = browser.new_page(has_touch=True, viewport=PHONE)
    page.goto((site / "index.html").as_uri())
    page.locator(".chart").tap(position={"x": 90, "y": 40})
    assert "v1" in page.locator(".readout").inner_text()
    page.locator(".chart").tap(position={"x": 90, "y": 40})
    page.wait_for_url("**/tumours/versions/v1/index.html")


def printed(tab, page):
    """Print a page, and return each sheet's words with their heights in points."""
    tab.open(page)
    command = [require(which("pdftotext"), "pdftotext on PATH"), "-bbox", "-", "-"]
    text = subprocess.run(command, input=tab.pdf(), capture_output=True, check=True).stdout.decode()
    word = re.compile(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)</word>')
    return [
        [
            (found[5], float(found[4]) - float(found[2]))
            for found in word.finditer(sheet)
            if float(found[3]) < 595 - 20  # The width of A4, less a margin.
        ]
        for sheet in text.split("<page ")[1:]
    ]


def test_a_wide_and_folded_table_prints_whole_under_repeated_headings(tab, crowded):
    sheets = printed(tab, crowded / "index.html")
    words = [{text for text, _ in sheet} for sheet in sheets]
    for heading in ("Standing", "MCC"):  # The second column and the last.
        under = [sheet for sheet in words if {"Model", heading} <= sheet]
        assert {*CROWD} <= set().union(*under), heading


def test_a_models_page_prints_with_its_reports_title_and_no_tiny_text(tab, site):
    sheets = printed(tab, site / "tumours/models/logistic.html")
    words = [word for sheet in sheets for word in sheet]
    assert [text for text, _ in words[:2]] == ["Tumours", "logistic"]
    # A word that is turned on its side has its length as its height, so short ones are left out.
    assert min(height for text, height in words if len(text) > 2) >= 7
