import pickle
import re
import subprocess
import sys

import matplotlib
import pytest
from msgspec.structs import replace
from render.reading import AWKWARD_NAMES, Html, markdown_as_html, with_dataset, with_model

from reportgen.cache import Cache
from reportgen.render import site_files as pages
from reportgen.render.context import RenderContext
from reportgen.render.histories import StepSummary
from reportgen.render.pages.top_box import report_top_box
from reportgen.render.writers.terminal import leaderboard
from reportgen.results.store import read_report, read_results
from reportgen.results.types import Estimate, Subset, Version


def test_the_report_reads_in_the_designed_order(site):
    page = Html((site / "tumours" / "index.html").read_bytes())
    wanted = ["leaderboard", "gates", "curves", "confusion", "folds", "learning", "data", "spec"]
    assert [name for name in page.ids if name in wanted] == wanted
    assert "the positive class is “malignant”" in page.text


def test_no_page_shows_a_bare_nan_or_repeats_an_id(site):
    for path in site.rglob("*.html"):
        page = Html(path.read_bytes())
        assert not re.search(r"\b(nan|NaN|inf)\b", " ".join(page.texts + page.svg_texts)), path
        assert len(set(page.ids)) == len(page.ids), path


def test_an_undefined_score_is_a_dash_with_its_reason(binary, canvas):
    metrics = binary.results.datasets["cancer"].models["svm"].metrics
    undefined = Estimate(value=None, low=None, high=None, reason="Nothing was flagged.")
    results = with_model(binary.results, "svm", metrics=metrics | {"recall": undefined})
    files = pages.report_files(replace(binary, results=results), canvas)
    assert re.search(r">–<sup>\d</sup>", files["index.html"].decode())
    for text in (Html(files["index.html"]).text, files["report.md"].decode(), leaderboard(results)):
        assert "Nothing was flagged." in text


def test_the_verdict_owns_up_to_the_baseline(project):
    spec = "datasets: {d: {builtin: diabetes}}\nmodels: {m: %s}\ncv: 3\nlearning_curve: false"
    for model, words in [
        ("LinearRegression", "The baseline scores"),
        ("DummyRegressor", "m does not clearly beat the baseline"),
    ]:
        project.build(spec % model)
        assert words in report_top_box(read_results(project.folder / "site/report")).text


def test_the_verdict_gives_the_score_on_unseen_rows(binary):
    unseen = Subset(rows=99, metrics={"f1": Estimate(value=0.62, low=0.5, high=0.7)})
    results = with_model(binary.results, binary.results.datasets["cancer"].leader, unseen=unseen)
    assert (
        "99 rows that do not repeat a training row, its F1 is 0.620" in report_top_box(results).text
    )


def test_users_text_stays_text(awkward, canvas):
    files = pages.report_files(awkward, canvas)
    (data,) = awkward.results.datasets.values()
    assert len({path.casefold() for path in files}) == len(data.models) + 4
    page = Html(files["index.html"])
    assert {*AWKWARD_NAMES, *data.models, awkward.results.title} <= set(page.texts)
    assert set(data.models) - {"baseline"} <= set(page.svg_texts)
    assert "<script>alert(2)</script>" in page.text
    for path in files.keys() - {"report.md", "card.md"}:
        tags = Html(files[path]).tags
        assert tags.count("script") == 1 and not {"unk", "img"} & set(tags), path

    markdown = Html(markdown_as_html(files["report.md"].decode()))
    assert {*AWKWARD_NAMES, "#12"} <= set(markdown.texts)
    assert not {"script", "unk", "b", "i", "a", "em"} & set(markdown.tags)
    assert all(name in leaderboard(awkward.results) for name in data.models)


def test_the_terminal_gets_no_escape_sequence_from_a_name(binary):
    text = leaderboard(replace(binary.results, title="\x1b]0;title\x07\u202e"))
    assert "\\x1b]0;title\\x07\\u202e" in text
    assert set(re.findall("\x1b(.)", text)) == {"["}


@pytest.mark.parametrize("width", [60, 80, 200])
def test_the_leaderboard_fits_the_terminal(binary, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    text = re.sub(r"\x1b\[\d+m", "", leaderboard(binary.results))
    assert max(map(len, text.splitlines())) <= width
    assert all(
        metric.label in text for metric in binary.results.datasets["cancer"].metrics.values()
    )


def test_a_single_file_holds_every_page_and_links_within_itself(site, canvas):
    page = Html(pages.single_file(read_report(site / "regression"), canvas))
    paths = {*(site / "regression").rglob("*.html")} - {site / "regression" / "card.html"}
    assert page.tags.count("article") == len(paths)
    assert page.tags.count("style") == 1
    assert len(set(page.ids)) == len(page.ids)
    assert set(page.links) <= {f"#{name}" for name in page.ids}


def test_bytes_depend_on_neither_cache_nor_workers_nor_matplotlibrc(binary, canvas):
    theirs = {"font.size": 30, "text.usetex": True, "path.sketch": (2, 9, 9), "patch.linewidth": 4}
    with matplotlib.rc_context(theirs):
        before = dict.copy(matplotlib.rcParams)
        files = pages.report_files(binary, RenderContext(Cache(None), jobs=2))
        assert dict.copy(matplotlib.rcParams) == before
    assert files == pages.report_files(binary, canvas)


@pytest.mark.parametrize(
    ("title", "unneeded"),
    [("Tumours", {"jinja2", "numpy", "rich"}), ("Retitled", {"matplotlib", "pandas", "sklearn"})],
)
def test_the_cache_spares_the_imports(binary, canvas, tmp_path, title, unneeded):
    pages.report_files(binary, canvas)
    job = tmp_path / "job.pickle"
    job.write_bytes(
        pickle.dumps((replace(binary, results=replace(binary.results, title=title)), canvas))
    )
    script = (
        "import pickle, sys; from reportgen.render import site_files as pages; from reportgen.render.writers import terminal;"
        "report, canvas = pickle.load(open(sys.argv[1], 'rb'));"
        "pages.report_files(report, canvas); terminal.leaderboard(report.results);"
        "print(*sys.modules)"
    )
    imported = subprocess.check_output([sys.executable, "-c", script, job], text=True).split()
    assert not unneeded & set(imported)


def test_pages_are_small(site):
    assert max(path.stat().st_size for path in (site / "tumours").rglob("*.html")) < 150_000


def test_a_page_does_not_grow_with_the_rows(project):
    sizes = []
    for rows in (1_000, 100_000):
        project.build(
            f"""
            datasets:
              made:
                generate:
                  function: make_classification
                  params: {{n_samples: {rows}, n_features: 4, class_sep: 0.5, random_state: 0}}
            models: {{bayes: GaussianNB}}
            split: false
            cv: false
            """
        )
        sizes.append(sum(path.stat().st_size for path in project.folder.rglob("site/**/*.html")))
    assert sizes[1] < 1.05 * sizes[0]


def test_a_hundred_classes_get_a_map_and_the_commonest_errors(project):
    project.build(
        """
        datasets:
          blobs:
            generate:
              function: make_blobs
              params: {n_samples: 2000, centers: 100, random_state: 0}
        models: {bayes: GaussianNB}
        cv: false
        """
    )
    content = (project.folder / "site" / "report" / "index.html").read_bytes()
    page = Html(content)
    assert "95 other classes" in page.texts and "The commonest errors of bayes" in page.text
    assert len(content) < 200_000


def test_thirty_models_lead_with_the_best_and_fold_the_rest(binary, canvas):
    data, arrays = binary.results.datasets["cancer"], binary.arrays["cancer"]
    names = [f"copy-{n}" for n in range(30)]
    model = data.models["bayes"]
    models = {
        name: replace(model, standing=replace(model.standing, rank=30 - place))
        for place, name in enumerate(names)
    }
    report = replace(
        binary,
        results=with_dataset(binary.results, models=models, leader=names[-1]),
        arrays={"cancer": replace(arrays, models=dict.fromkeys(names, arrays.models["bayes"]))},
    )
    files = pages.report_files(report, canvas)
    page = Html(files["index.html"])
    assert {"All 30 models", "24 other models"} <= set(page.texts)
    assert page.texts.index(names[-1]) < page.texts.index(names[0])
    assert {f"models/{name}.html" for name in names} <= files.keys() & set(page.links)
    markdown = files["report.md"].decode()
    assert markdown.index(f"| {names[0]} ") < markdown.index(f"| {names[-1]} ")


def test_history_copes_with_models_metrics_and_datasets_that_come_and_go(site, binary, canvas):
    data = binary.results.datasets["cancer"]
    leader_alone = with_dataset(binary.results, models={data.leader: data.models[data.leader]})
    one_metric = with_dataset(binary.results, metrics={"recall": data.metrics["recall"]})
    kinds = [read_report(site / "regression").results, leader_alone, one_metric, binary.results]
    versions = [
        (Version(tag=f"v+{n}", number=n + 1, date="2030-01-01"), kinds[n % 4]) for n in range(100)
    ]
    page = Html(pages.history_page(versions, [StepSummary(verdict="No change.")] * 99, [], canvas))
    assert {f"versions/v%2B{n}/index.html" for n in range(100)} <= set(page.links)
    assert {link for link in page.links if link.startswith("diffs/")} == {
        f"diffs/v%2B{n}.html" for n in range(1, 100)
    }
    assert {"cancer", "diabetes", "svm", "ridge"} <= set(page.texts)


@pytest.mark.parametrize(
    ("dataset", "rest", "words"),
    [
        (", weights: petal width (cm)", "cv: false", "counts by its weight"),
        (
            "",
            "split: false\ncv: {class: RepeatedKFold, params: {n_repeats: 2}}",
            "once for each fold",
        ),
    ],
)
def test_a_matrix_says_why_it_does_not_add_up_to_the_rows(project, dataset, rest, words):
    project.build(f"datasets: {{d: {{builtin: iris{dataset}}}}}\nmodels: {{m: GaussianNB}}\n{rest}")
    assert words in (project.folder / "site/report/models/m.html").read_text(encoding="utf-8")
