import re

import pytest
from msgspec.structs import replace
from render.reading import Html, markdown_as_html

from reportgen.diffs.compare import compare
from reportgen.diffs.records import Edit
from reportgen.render import site_files as pages
from reportgen.render.writers.markdown import diff_markdown
from reportgen.render.writers.terminal import diff_text
from reportgen.results.store import read_report


@pytest.fixture(scope="module")
def diff(older_binary, binary):
    return compare(binary, older_binary, old_name="main", new_name="branch")


def test_every_form_gives_the_caveat_and_then_the_verdict(diff, binary, older_binary, canvas):
    diff = replace(diff, caveats=["The test rows differ."])
    page = Html(pages.diff_page(diff, binary, older_binary, canvas)).text
    for text in (page, diff_markdown(diff), diff_text(diff)):
        assert text.index("The test rows differ.") < text.index("logistic is worse on")
        assert "▼ worse" in text and "✗ failed" in text


def test_a_diff_page_stands_alone(diff, binary, older_binary, canvas):
    page = Html(pages.diff_page(diff, binary, older_binary, canvas))
    assert {"edits", "changes", "curves", "confusion", "classes"} <= set(page.ids)
    assert all(link.startswith("#") for link in page.links)
    assert "curves" not in Html(pages.diff_page(diff, None, older_binary, canvas)).ids


@pytest.mark.parametrize(
    ("name", "words"), [("regression", "nine in ten residuals"), ("awkward names", "moved most")]
)
def test_other_tasks_have_old_and_new_curves_too(site, canvas, name, words):
    report = read_report(site / name)
    same = compare(report, report, old_name="a", new_name="b")
    moved = replace(same, changes=[replace(change, verdict="unclear") for change in same.changes])
    assert words in Html(pages.diff_page(moved, report, report, canvas)).text


def test_an_unchanged_report_says_so(binary):
    text = diff_markdown(compare(binary, binary, old_name="a", new_name="b"))
    assert "No overall score changed." in text and "worse" not in text


def test_markdown_fits_a_comment_and_keeps_the_bad_news(diff):
    worse = next(change for change in diff.changes if change.verdict == "worse")
    noise = [replace(worse, model=f"良{n}" * 40, verdict="unclear") for n in range(3000)]
    huge = replace(
        diff,
        title="<" * 100_000,
        caveats=["*" * 5000] * 100,
        notes=["note"] * 5000,
        edits=[Edit(area="data", what="`@" * 5000, before="|" * 9000, after=None)] * 500,
        changes=[*noise, replace(worse, model="culprit")],
        class_changes=[replace(change, class_name="c") for change in noise],
        gates=diff.gates * 1000,
    )
    text = diff_markdown(huge)
    assert len(text.encode()) < 65_000
    assert "| culprit |" in text and "Not shown" in text
    assert text.count("<details>") == text.count("</details>") > 0


def test_of_very_many_scores_each_models_worse_one_stays_in_the_open(diff):
    worse = next(change for change in diff.changes if change.verdict == "worse")
    changes = [
        replace(worse, model=f"m{n}", metric=name, label=name, verdict=verdict)
        for n in range(30)
        for name, verdict in (("first", "unclear"), ("second", "worse"), ("third", "better"))
    ]
    many = replace(diff, changes=changes, gates=[], class_changes=[], slice_changes=[])
    shown, _, folded = diff_markdown(many).partition("All 90 scores")
    assert shown.count("| second |") == 30 and "| first |" not in shown
    assert folded.count("| first |") == 30


def test_markdown_neither_mentions_nor_links(diff):
    name = "@team #12 [x](https://example.invalid) <img src=x>"
    changes = [replace(change, model=name) for change in diff.changes]
    html = markdown_as_html(diff_markdown(replace(diff, title=name, new=name, changes=changes)))
    assert not {"a", "img"} & set(Html(html).tags)
    assert not re.search("@|#12|://", re.sub("<code>.*?</code>", "", html))
