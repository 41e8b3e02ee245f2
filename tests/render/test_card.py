import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from render.reading import Html
from support import ROOT

import reportgen
from reportgen.cache import Cache
from reportgen.evaluation import assembling
from reportgen.evaluation.report_cache import evaluate_spec
from reportgen.render.context import RenderContext
from reportgen.render.pages.report_pages import report_pages
from reportgen.render.writers.card_markdown import card_markdown
from reportgen.render.writers.html import written_pages

SPEC = """
datasets: {d: {path: rows.csv, target: y, sensitive: sex, slices: site}}
models: {card: {predictions: {probability: p0}}, weak: {predictions: {probability: p9}}}
metrics: [roc_auc, recall]
gates:
  - {metric: roc_auc, min: 0.55}
  - {metric: recall, gap: sex, max: 0.05, model: card}
  - {metric: recall, min: 0.99, model: weak}
card: {purpose: Finds **fraud**., limits: [One country., Age: adults only.], users: }
"""


def rows(count=600, models=10):
    random = np.random.RandomState(0)
    frame = pd.DataFrame(
        {"y": random.randint(2, size=count), "sex": random.choice(["f", "m"], count)}
    )
    frame["site"] = random.choice([f"site {number}" for number in range(6)], count)
    for model in range(models):
        score = (
            3 * frame.y - 1.5 - 1.5 * (frame.sex == "f") + random.normal(0, 1 + model / 3, count)
        )
        frame[f"p{model}"] = 1 / (1 + np.exp(-score))
    return frame


def cards(folder):
    """Read the text of a folder's card.html, and that of its card.md as a viewer shows it."""
    html, markdown = (Path(folder, f"card.{kind}").read_text("utf-8") for kind in ("html", "md"))
    return Html(html), Html(MarkdownIt("commonmark").enable("table").render(markdown))


def saved(**keys):
    frame = rows(60, 1)
    report = reportgen.evaluate(
        {"predicted": (frame.p0 > 0.5) * 1}, None, frame.y, baseline=False, **keys
    )
    return report.save("site", name="saved").folder


def test_a_card_gives_the_verdict_and_its_text_is_edited_without_an_evaluation(
    project, monkeypatch
):
    frame = rows()
    frame.to_csv("rows.csv", index=False)
    project.build(SPEC, tag="v1")
    recall = (frame.p0 >= 0.5)[frame.y == 1]
    for card in cards("site/report"):
        text = " ".join(card.text.split())
        assert "card does not meet the requirements: it fails 1 of its 2 checks." in text
        assert (
            f"It finds {recall.mean():.1%} of the rows where y is “1”".replace(".0%", "%") in text
        )
        assert f"f: {recall[frame.sex == 'f'].mean():.3f}" in text
        assert "recall gap by sex: at most 0.05" in text
        assert "these failed: recall: at least 0.99 (weak)." in text
        assert {"fraud", "One country.", "Age: adults only."} <= set(
            card.texts
        ) and "li" in card.tags
    assert all("v1, of 20" in card.text for card in cards("site/report/versions/v1"))
    front, own = (
        Path("site/report", path).read_text("utf-8") for path in ("index.html", "models/card.html")
    )
    assert {"card.html", "models/card.html"} <= set(Html(front).links)
    assert "../card.html" in Html(own).links

    monkeypatch.delattr(assembling, "assemble_report")
    project.build(SPEC.replace("card: {purpose", "card: {model: weak, owner: Risk, purpose"))
    for card in cards("site/report"):
        assert "Model card: weak" in card.text and "Risk" in card.texts
        assert "Of the 2 models, card ranks first" in card.text
    assert "Did you mean 'weak'?" in project.error(
        SPEC.replace("{purpose", "{model: waek, purpose")
    )


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script> <img src=x onerror=alert(1)> end",
        "![a](https://example.org/a.png) !![b](https://example.org/b.png) end",
        "[a](javascript:alert(1)) <javascript:alert(1)> end",
        "```\nan open fence, and the end",
        "<!-- an open comment, and the end",
        "[a]: javascript:alert(1)\n\nend",
    ],
)
def test_a_passage_runs_nothing_fetches_nothing_and_hides_nothing(project, text):
    gates = [{"metric": "recall", "min": 1}]
    html, markdown = cards(saved(card={"limits": text, "owner": "[a]"}, gates=gates))
    assert (html.tags.count("script"), markdown.tags.count("script")) == (1, 0)
    for card in (html, markdown):
        assert "img" not in card.tags and "end" in card.text and "✗ failed" in card.texts
        assert not [link for link in card.links if link.startswith("javascript")]


def test_plain_markdown_is_kept_as_written(project):
    text = "Ages < 18, or `<NA>`: see [the audit](https://example.org/audit)."
    assert f"> {text}\n" in (saved(card={"limits": text}) / "card.md").read_text("utf-8")


def test_a_template_that_a_user_already_calls_card_is_left_alone(project):
    project.write("theme/card.html", "Our own {{ part }}")
    project.write(
        "theme/base.html", '{% extends "base.html" %}{% block footer %}Team{% endblock %}'
    )
    html, _ = cards(saved(templates="theme"))
    assert "Team" in html.texts and "Not stated." in html.texts and "Our own" not in html.text


@pytest.mark.parametrize("name", ["several", "clustering", "multiclass", "regression"])
def test_a_report_from_the_first_release_gets_a_card_when_it_is_drawn_again(name):
    report = reportgen.load(ROOT / "tests/fixtures/format-1" / name / "site" / name)
    text = card_markdown(report_pages(report.report)["card.html"])
    assert all(data.fingerprint[:12] in text for data in report.results.datasets.values())


def printed_pages(browser, path):
    page = browser.new_page()
    page.goto(Path(path).resolve().as_uri())
    content = page.pdf(prefer_css_page_size=True)
    size = re.search(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)", content).groups()
    assert [round(float(points)) for points in size] == [595, 842]
    return len(re.findall(rb"/Type /Page\b", content))


@pytest.mark.heavy
def test_a_card_prints_on_one_page_with_all_its_failed_gates_and_limits(project, browser):
    rows(300, 12).to_csv("rows.csv", index=False)
    block = {"path": "rows.csv", "target": "y", "sensitive": ["sex"], "slices": ["site"]}
    limits = [f"Limit {number}: " + "it was not tried on such rows. " * 8 for number in range(20)]
    spec = {
        "datasets": dict.fromkeys("abc", block),
        "models": {f"m{at}": {"predictions": {"probability": f"p{at}"}} for at in range(12)},
        "metrics": ["roc_auc", "recall"],
        "discover": False,
        "gates": [
            {"metric": "recall", "min": 0.9 + at / 1000, "slice": "site"} for at in range(20)
        ],
        "card": {"purpose": "It finds fraud. " * 100, "limits": limits},
    }
    Path("spec.yml").write_text(json.dumps(spec))
    report = evaluate_spec(Path("spec.yml")).report
    pages = {"card.html": report_pages(report)["card.html"]}
    content = written_pages(pages, RenderContext(Cache(None)), report.results)["card.html"]
    Path("card.html").write_bytes(content)
    text = Html(content.decode()).text
    assert all(limit.strip() in text for limit in limits)
    assert all(f"by site: at least {gate['min']:g}" in text for gate in spec["gates"])
    assert printed_pages(browser, "card.html") == 1
    assert printed_pages(browser, saved() / "card.html") == 1


def test_a_card_gives_the_external_score_and_the_cost_before_it_names_another_model(project):
    frame, june = rows(300, 1), rows(200, 10)
    frame.loc[frame.index[:4], ["site", "y", "p0"]] = [["odd", 1, 0.0], ["odd", 0, 1.0]] * 2

    def good(features):
        return (features.p0 > 0.5) * 1

    def weak(features):
        return (features.p0 > 0.9) * 1

    columns = ["p0", "site"]
    report = reportgen.evaluate(
        {"good": good, "weak": weak},
        frame[columns],
        frame.y,
        external={"june": (june[columns].assign(p0=june.p9), june.y)},
        slices=["site"],
        metrics=["accuracy"],
        costs={"false_positive": 1, "false_negative": 5},
        gates=[{"metric": "accuracy", "max_drop": 0.1}],
        card={"model": "weak"},
        discover=False,
    )
    text = " ".join(cards(report.save("site", name="outside").folder)[1].text.split())
    assert f"june, its accuracy is {((june.p9 > 0.9) == june.y).mean():.3f}. Of the 2" in text
    cost = np.where(weak(frame) == frame.y, 0, 1 + 4 * frame.y).mean()
    assert f"Its expected cost is {cost:.2f} a row." in text
    assert "Worst slice Rows Accuracy site site" in text
