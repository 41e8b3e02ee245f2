"""The history, the index and the note on a page's version, as builds and `publish` leave them."""

import json
import shutil

import pytest
from render.reading import Html, with_model
from workspaces import broken_links, publish, published, release, remove

from reportgen.render.pages.trends import trend_figure
from reportgen.render.views import DatasetView, model_looks
from reportgen.results.types import Estimate, Gate
from reportgen.site import steps
from reportgen.site.ownership import MANIFEST_FILE


@pytest.fixture
def gated(work):
    """Its reports pass their builds, and the step from 'one' to 'two' fails."""
    rules = [Gate(metric="mae", max=1e6), Gate(metric="mae", max_drop=0.1)]
    work = work.amended(gate_rules=rules)
    work.build("one", tag="v1")
    work.build("two", tag="v2")
    return work


def text_of(work, path):
    return Html((work.site / path).read_bytes()).text


def test_a_step_has_its_edit_its_verdict_and_the_gates_of_its_diff(gated, reports):
    before, after = (
        reports[name].results.datasets["line"].models["ridge"].metrics["mae"].value
        for name in ("one", "two")
    )
    text = text_of(gated, "model/history.html")
    assert "Edit ridge: alpha 1 → 50. Verdict ridge is worse on MAE." in text
    assert f"MAE {before:#.3g} → {after:#.3g}" in text
    gated.build(spec="other.yml")
    for page in ("model/history.html", "model/diffs/v2.html", "index.html"):
        assert "1 of 2 gate checks failed, for ridge" in text_of(gated, page)


def test_a_step_without_a_summary_is_compared_once_and_keeps_its_page(gated, monkeypatch):
    page, compared, compare = gated.site / "model/diffs/v2.html", [], steps._compared
    page.write_bytes(drawn := page.read_bytes() + b"<!-- Drawn long ago. -->")
    path = gated.site / "model" / MANIFEST_FILE
    manifest = json.loads(path.read_bytes())
    del manifest["summaries"], manifest["latest"]  # As 0.1.0 wrote it.
    path.write_text(json.dumps(manifest))
    monkeypatch.setattr(steps, "_compared", lambda *given: compared.append(1) or compare(*given))
    gated.build("two")
    gated.build("two")
    assert page.read_bytes() == drawn and len(compared) == 1
    history = text_of(gated, "model/history.html")
    assert "1 of 2 gate checks failed" in history and "from reportgen 0.1.0" in history


def test_the_current_pages_name_their_version_and_stored_ones_never_change(work):
    work.build("one", tag="v1")
    stored = work.contents("site/model/versions/v1")
    assert "It has the results of version v1." in text_of(work, "model/models/ridge.html")
    work.build("two")
    assert "It differs from the last stored version, v1." in text_of(work, "model/index.html")
    work.build("two", tag="v2")
    assert "It has the results of version v2." in text_of(work, "model/index.html")
    assert "stored version v1. There may be newer" in text_of(work, "model/versions/v1/index.html")
    assert work.contents("site/model/versions/v1") == stored


def test_published_pages_name_the_last_published_version(remote):
    def front_page():
        return Html(published(remote).contents(".")["model/index.html"]).text

    release(remote, "one", "v1")
    author = remote.clone()
    author.build("two", tag="v2")
    publish(author)
    assert "It has the results of version v2." in front_page()
    remove(author, "model@v2")
    assert "It differs from the last stored version, v1." in front_page()
    assert b"v2" not in published(remote).contents(".")["model/versions.js"]


def since_pages(work, report="site/model"):
    return sorted(path.stem for path in (work.folder / report).glob("since/*"))


def test_the_last_version_is_compared_with_the_first_and_the_ten_before_it(gated, monkeypatch):
    for number in range(3, 14):
        gated.build("two", tag=f"v{number}")
    assert since_pages(gated) == sorted(["v1", *(f"v{number}" for number in range(3, 12))])
    history = Html((gated.site / "model/history.html").read_bytes())
    assert {"diffs/v13.html", "since/v11.html", "since/v1.html"} <= {*history.links}
    assert "v1 → v13" in text_of(gated, "model/since/v1.html")
    assert "gate checks failed" in text_of(gated, "model/since/v1.html")
    assert "gate checks failed" not in text_of(gated, "model/since/v3.html")
    assert broken_links(gated.site) == []
    monkeypatch.delattr(steps, "_compared")  # A build without a tag compares nothing.
    gated.build("one")


def test_a_diff_changes_its_name_when_the_version_between_is_dropped(gated):
    gated.build("wide", tag="v3")
    assert since_pages(gated) == ["v1"]
    shutil.rmtree(gated.site / "model/versions/v2")
    gated.build("wide")
    assert since_pages(gated) == [] and "v1 → v3" in text_of(gated, "model/diffs/v3.html")
    assert broken_links(gated.site) == []


def test_published_diffs_end_at_the_last_published_version(remote):
    for variant, tag in (("one", "v1"), ("two", "v2"), ("wide", "v3")):
        release(remote, variant, tag)
    pages = published(remote)
    assert "v1 → v3" in Html(pages.contents(".")["model/since/v1.html"]).text
    remove(remote.clone(), "model@v3")
    pages = published(remote)
    assert since_pages(pages, "model") == [] and broken_links(pages.folder) == []


def test_the_index_is_in_order_of_title(work):
    for folder, title in [("a", "Zebras"), ("b", "apes"), ("c", "Zebras")]:
        work.amended(title=title).build(spec=f"{folder}.yml")
    texts = Html((work.site / "index.html").read_bytes()).texts
    titles = ["apes", "Zebras (a)", "Zebras (c)"]
    assert [text for text in texts if text in titles] == titles


def trend_of(results, tags, lasso_errors):
    """The figure of versions in which only lasso changes, and ridge stays at 0.5."""
    timeline = []
    for tag, error in zip(tags, lasso_errors, strict=True):
        for name, value in (("ridge", 0.5), ("lasso", error)):
            metrics = {"mae": Estimate(value=value, low=None, high=None)}
            results = with_model(results, name, metrics=metrics)
        timeline.append((tag, results.datasets["line"]))
    return trend_figure(timeline, DatasetView(results, "line"), "mae", model_looks(results))


@pytest.mark.parametrize(
    ("errors", "caption"),
    [
        ([0.6, 0.6, 0.9], "lasso goes from 0.600 in b to 0.900 in c."),
        (
            [0.6, 0.9, 0.7],
            "lasso goes from 0.600 in a to 0.900 in b: the largest step. It ends at 0.700 in c.",
        ),
        ([0.5, 0.5, 0.5], "stays at 0.500, and no other model moves."),
    ],
)
def test_a_trends_caption_names_what_moved(reports, errors, caption):
    assert trend_of(reports["wide"].results, "abc", errors).takeaway.endswith(caption)


def test_tags_that_do_not_fit_give_way_to_numbers(reports):
    def ticks(tags):
        figure = trend_of(reports["wide"].results, tags, [0.6] * len(tags))
        return [name for _, name in figure.chart.x.names]

    assert ticks(["v1", "v2", "v3"]) == ["v1", "v2", "v3"]
    assert ticks([f"release-2030-0{month}-retrained" for month in range(1, 7)]) == list("123456")
