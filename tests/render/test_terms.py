"""A term's meaning is one click away, and every built-in metric has one."""

import re

import pytest

import reportgen
from reportgen.render.blocks import Term
from reportgen.render.sections import task_sections
from reportgen.render.terms import GENERAL_TERMS, meaning_of
from reportgen.render.writers.glossary import Glossary
from reportgen.tasks.base import all_tasks


def meanings_on(path):
    """The page's meanings by their terms, once each button is known to have its own."""
    page = path.read_text(encoding="utf-8")
    found = re.findall(r'<p class="meaning" id="([^"]+)" popover><b>(.*?)</b> (.*)</p>', page)
    assert set(re.findall(r'popovertarget="([^"]+)"', page)) == {key for key, _, _ in found}
    return {name: meaning for _, name, meaning in found}


@pytest.mark.parametrize("name", all_tasks())
def test_every_built_in_metric_has_a_meaning_of_its_own(name):
    task, meanings = all_tasks()[name], task_sections(name).meanings
    # A family's level, as in coverage@80, is no part of the start of its definition.
    families = [re.sub(r"@(level|quantile)", "", family.name) for family in task.metric_families]
    names = [*task.metric_names, *families]
    unexplained = [own for own in names if meaning_of(own, meanings) in ("", meanings.get(""))]
    assert names and unexplained == []


def test_a_page_says_what_a_metric_measures_which_way_is_better_and_its_key(site):
    meanings = meanings_on(site / "tumours/index.html")
    assert {"F1", "95% interval", "Baseline", "Fold", "Leader"} <= meanings.keys()
    assert meanings["F1"].endswith("Higher is better. In a spec or a gate, it is named f1.")
    assert "Residual" not in meanings
    rmse = meanings_on(site / "regression/index.html")["RMSE"]
    assert rmse.startswith("Root mean squared error") and "Lower is better" in rmse


def test_a_metric_that_only_a_caption_names_has_its_own_meaning():
    chances = {"probability": [0.1, 0.6, 0.4, 0.8] * 5}
    report = reportgen.evaluate(chances, None, [0, 0, 1, 1] * 5, metrics=["precision"])
    assert re.search(r"<button[^>]*>Average precision</button> is", report.html())


def test_a_term_is_marked_once_in_a_section_and_never_within_a_name():
    glossary = Glossary([*GENERAL_TERMS, Term("F1", "."), Term("F1 (macro)", ".")], "")

    def marked(text):
        return re.findall(r"<button[^>]*>(.*?)</button>", glossary.in_text(text))

    text = "my-baseline finds “fold” in <b>unfolded</b> rows, by F1 (macro) on 5 folds, and folds"
    assert marked(text) == ["F1 (macro)", "folds,"] and marked(text) == []
    assert "<b>" not in glossary.in_text(text)
    glossary.start_section()
    assert marked("Folds") == ["Folds"]


@pytest.mark.heavy
def test_a_meaning_opens_by_touch_and_by_keyboard_without_a_script(browser, site):
    phone = {"width": 390, "height": 700}
    with browser.new_context(java_script_enabled=False, has_touch=True, viewport=phone) as context:
        page = context.new_page()
        page.goto((site / "tumours/index.html").as_uri())
        shown = page.locator(".meaning:visible")
        assert shown.count() == 0
        page.locator(".headline .term", has_text="95% interval").tap()
        box = shown.bounding_box()
        assert "19 times in 20" in shown.inner_text()
        assert 0 <= box["x"] <= 390 - box["width"] and 0 <= box["y"] <= 700 - box["height"]
        page.locator("#leaderboard th .term").first.press("Enter")
        assert "Higher is better" in shown.inner_text()
        page.keyboard.press("Escape")
        assert shown.count() == 0


@pytest.mark.heavy
def test_asking_what_a_heading_means_does_not_sort_its_table(tab, site):
    tab.open(site / "tumours/index.html")
    tab.click("#leaderboard th .term")
    tab.wait_for("document.querySelector('.meaning:popover-open')")
    assert tab.run("document.querySelectorAll('th[aria-sort]').length") == 0
