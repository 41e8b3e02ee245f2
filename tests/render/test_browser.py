import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urldefrag

import numpy as np
import pytest
from browsers import PHONE
from sklearn import metrics
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import reportgen

SURVEY = """() => ({
    links: [...document.querySelectorAll("a:not(.description a)")].map((link) => link.href),
    ids: [...document.querySelectorAll("[id]")].map((element) => element.id),
    width: document.documentElement.scrollWidth,
})"""
AUDIT = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter((found) => ["serious", "critical"].includes(found.impact))
    .map((found) => `${found.id}: ${found.nodes[0].html}`)"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@pytest.fixture(params=["file", "sub-path"])
def root(request, site):
    if request.param == "file":
        yield f"{site.as_uri()}/"
        return
    handler = partial(QuietHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}/"
        server.shutdown()


def test_every_page_is_reached_and_is_sound_on_a_phone(browser, site, root):
    page = browser.new_page(viewport=PHONE)
    problems, requested = [], set()
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: requested.add(request.url))
    ids, links = {}, {f"{root}index.html"}
    while waiting := {urldefrag(link).url for link in links} - ids.keys():
        url = waiting.pop()
        assert url.startswith(root)
        assert page.goto(url).ok, url
        found = page.evaluate(SURVEY)
        assert found["width"] <= PHONE["width"], url
        ids[url] = found["ids"]
        links.update(found["links"])
    assert problems == []
    assert requested == {*ids, f"{root}tumours/versions.js"}
    assert len(ids) == len(list(site.rglob("*.html")))
    assert [link for link in map(urldefrag, links) if link[1] and link[1] not in ids[link[0]]] == []


@pytest.mark.parametrize(("theme", "width"), [("light", 375), ("dark", 1280)])
def test_no_serious_accessibility_violation(browser, axe, site, theme, width):
    page = browser.new_page(color_scheme=theme, viewport={"width": width, "height": 900})
    for path in (
        "index.html",
        "tumours/index.html",
        "tumours/versions/v1/models/logistic.html",
        "tumours/history.html",
        "tumours/diffs/v2.html",
        "regression/index.html",
    ):
        page.goto((site / path).as_uri())
        page.evaluate(axe)
        assert page.evaluate(AUDIT) == [], path


def test_the_slider_shows_scikit_learns_numbers(browser, site):
    features, labels = load_breast_cancer(return_X_y=True)
    train, test, train_labels, test_labels = train_test_split(
        features, labels, stratify=labels, random_state=42
    )
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(train, train_labels)
    scores, truth = model.predict_proba(test)[:, 0], test_labels == 0

    page = browser.new_page()
    page.goto((site / "tumours" / "models" / "logistic.html").as_uri())
    slider = page.locator(".slider")
    last = int(slider.locator("input").get_attribute("max"))
    for place in (1, last // 5, last // 2, last - 2):
        slider.locator("input").fill(str(place))
        flagged = scores >= float(slider.locator("output").inner_text())
        counts = metrics.confusion_matrix(truth, flagged, labels=[True, False]).ravel()
        assert slider.locator("tbody td span").all_inner_texts() == [str(n) for n in counts]
        precision = metrics.precision_score(truth, flagged)
        recall = metrics.recall_score(truth, flagged)
        specificity = metrics.recall_score(~truth, ~flagged)
        f1, accuracy = metrics.f1_score(truth, flagged), metrics.accuracy_score(truth, flagged)
        *texts, share = slider.locator("dd").all_inner_texts()
        shown = [float(text) for text in texts]
        assert float(share.removesuffix("%")) == pytest.approx(100 * flagged.mean(), abs=0.05)
        assert shown == pytest.approx([precision, recall, f1, specificity, accuracy], abs=5e-4)
        for curve, point in (("roc", (1 - specificity, recall)), ("pr", (recall, precision))):
            assert cursor_position(slider, curve) == pytest.approx(point, abs=1e-3)


def cursor_position(slider, curve):
    cursor = slider.locator(f"[data-cursor={curve}]").first
    x_scale, x_shift, y_scale, y_shift = map(float, cursor.get_attribute("data-mapping").split())
    x, y = cursor.evaluate("path => [path.getBBox().x, path.getBBox().y]")
    return (x - x_shift) / x_scale, (y - y_shift) / y_scale


def test_the_slider_starts_where_the_page_without_javascript_stands(browser, site):
    states = []
    for has_script in (False, True):
        page = browser.new_page(java_script_enabled=has_script)
        page.goto((site / "tumours" / "models" / "logistic.html").as_uri())
        slider = page.locator(".slider")
        assert slider.locator("input").is_visible() == has_script
        states.append((slider.locator("dd, td").all_inner_texts(), cursor_position(slider, "pr")))
    assert states[0][0] == states[1][0]
    assert states[0][1] == pytest.approx(states[1][1], abs=1e-3)


def test_a_table_sorts_both_ways_and_back(browser, site, binary):
    models = binary.results.datasets["cancer"].models
    page = browser.new_page()
    page.goto((site / "tumours" / "index.html").as_uri())
    names = page.locator("#leaderboard tbody a")
    original = names.all_inner_texts()
    for is_descending in (False, True):
        page.locator("#leaderboard").get_by_role("button", name="ROC AUC").click()
        scores = [models[name].metrics["roc_auc"].value for name in names.all_inner_texts()]
        assert scores == sorted(scores, reverse=is_descending)
    page.locator("#leaderboard").get_by_role("button", name="ROC AUC").click()
    assert names.all_inner_texts() == original


def test_a_class_can_be_picked_out_and_long_names_leave_the_matrix_whole(browser, project):
    names = [f"{'a_long_name_' * 4}{letter}" for letter in "abc"]
    scores = np.random.default_rng(0).dirichlet([1, 1, 1], 60)
    reportgen.evaluate({"probabilities": scores}, None, names * 20).save("site", name="r")
    page = browser.new_page(viewport=PHONE)
    page.goto((project.folder / "site/r/models/model.html").as_uri())
    matrix = page.locator(".matrix").bounding_box()
    assert matrix["x"] + matrix["width"] <= PHONE["width"]
    page.locator("#curves tbody").get_by_role("button", name=names[1]).click()
    page.mouse.move(0, 0)
    shown = page.locator("#curves [data-series]:not(.dimmed)")
    assert (
        shown.evaluate_all("lines => lines.map(line => line.dataset.series)")
        == [f"“{names[1]}”"] * 2
    )
    page.locator("#curves .legend").first.get_by_role("button", name=names[1]).click()
    assert shown.count() == 6


def test_an_old_version_says_so_and_switches_to_another(tab, site):
    note = "document.querySelector('.version').innerText"
    tab.open(site / "tumours/versions/v1/models/svm.html", PHONE)
    assert tab.run("innerWidth") == PHONE["width"]
    assert "This is an old version, v1. The newest is v2." in tab.run(note)
    tab.hover(".version summary")
    tab.press(".version summary", "Enter")
    tab.click(".version li a")
    tab.wait_for(f"{note}.includes('This is v2, the last stored version.')")
