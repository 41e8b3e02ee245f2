import re
import signal
import subprocess
import sys
import time
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from reportgen.git.branch import published_prefix
from reportgen.site.preview_pages import moved_pages
from reportgen.site.server import STATE_PATH, BuildState, serving


def get(url, path, **headers):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=30)
    connection.request("GET", path, headers=headers)
    with connection.getresponse() as reply:
        return reply.status, reply.getheader("Location") or reply.read().decode(errors="replace")


@pytest.fixture
def server(work):
    work.build(tag="v1", out=work.folder)
    with serving(work.folder, 0, "/churn/") as running:
        running.state = BuildState(is_built=True)
        yield running


def test_the_site_is_served_on_loopback_under_its_sub_path(server, repository):
    repository.git("remote", "add", "origin", "git@github.com:ada/churn.git")
    assert published_prefix(repository.folder) == "/churn/"
    assert server.socket.getsockname()[0] == "127.0.0.1"
    assert get(server.url, "/") == (302, "/churn/")
    assert get(server.url, "/churn/model") == (302, "/churn/model/")
    for path in ("", "model/", "model/report.md", "model/versions/v1/models/ridge.html?x=1"):
        assert get(server.url, f"/churn/{path}")[0] == 200
    assert get(server.url, "/churn/", Host="example.org")[0] == 403


def test_only_what_builds_wrote_is_served(server, work):
    names = ["rows.csv", "data/rows.csv", "model/rows.html", "model/versions/v1/rows.csv"]
    for name in names:
        work.write(name, "private")
    (work.folder / "model/report.md").unlink()
    (work.folder / "model/report.md").symlink_to(work.folder / "rows.csv")
    others = ["model/report.md", "model/../rows.csv", "%2e%2e/project/rows.csv", "model/versions/"]
    for path in [*names, *others, "model/%00", "x" * 300]:
        assert get(server.url, f"/churn/{path}")[0] == 404


def test_a_lost_page_links_to_its_neighbours(server, work):
    status, page = get(server.url, "/churn/model/models/gone.html")
    assert status == 404
    assert re.findall(r'<a href="(.*?)">(.*?)<', page)[1:] == [
        ("/churn/model/models/ridge.html", "ridge · model"),
        ("/churn/model/index.html", "model"),
        ("/churn/index.html", "Model evaluation reports"),
    ]


def test_only_an_unmistakable_rename_is_followed():
    def pages(*names):
        return {f"r/{name}.html" for name in names}

    assert moved_pages(pages("models/a", "models/b"), pages("models/a", "models/c")) == {
        "r/models/b.html": "r/models/c.html"
    }
    before, after = (pages(f"datasets/{d}", f"datasets/{d}/m", f"datasets/{d}/n") for d in "ab")
    assert moved_pages(before, after) == {page: page.replace("s/a", "s/b") for page in before}
    assert moved_pages(pages("models/a"), pages("models/b", "models/c", "history")) == {}


PLACE = """[
    Math.abs(document.querySelector("#thresholds").getBoundingClientRect().top + 50) < 3,
    [...document.querySelectorAll("section details")].map((fold) => fold.open),
    document.querySelector(".slider output").textContent,
    [...document.querySelectorAll("#slices tbody th")].map((name) => name.textContent),
    [...document.querySelectorAll(".chart")].map((chart) => chart.dataset.kept || ""),
]"""
SCORED = """
datasets: {d: {builtin: breast_cancer, features: [mean radius], slices: [mean texture]}}
models: {%s: GaussianNB}
cv: 2
learning_curve: false
discover: false
metrics: [%s]
"""


@pytest.mark.heavy
def test_a_reader_keeps_their_place_through_builds_mistakes_and_renames(tab, project, cache_folder):
    def build(name, metrics="f1"):
        project.build(SCORED % (name, metrics), cache_dir=cache_folder)
        server.finish_build(None)

    def wait_for_page(text):
        is_new = f"document.querySelector('[data-token=\"{server.state.token}\"]')"
        tab.wait_for(f"{is_new} && document.readyState == 'complete'")
        assert text in tab.run("document.querySelector('main').innerText")

    with serving(project.folder / "site", 0) as server:
        build("bayes")
        tab.open(f"{server.url}report/models/bayes.html#scores")
        untouched = tab.run(PLACE)
        tab.click("section summary")
        for _ in range(2):
            tab.press(".slider input", "ArrowRight")
        tab.click("#slices thead th:first-child button")
        tab.click("#slices thead th:first-child button")
        tab.click("#thresholds .legend button")
        tab.run(
            "scrollBy(0, document.querySelector('#thresholds').getBoundingClientRect().top + 50)"
        )
        place = tab.run(PLACE)
        assert all(now != before for now, before in zip(place, untouched, strict=True))

        server.start_build()
        tab.wait_for("document.querySelector('#preview-sign').innerText == 'Building…'")
        server.finish_build("A mistake")
        wait_for_page("A mistake")
        build("bayes", "f1, brier")
        wait_for_page("Brier")
        assert tab.run(PLACE) == place and tab.run("document.querySelector('#preview-sign').hidden")

        build("renamed")
        wait_for_page("renamed")
        assert tab.run("location.pathname") == "/report/models/renamed.html"
        assert tab.run(PLACE) == place

        tab.open(f"{server.url}report/index.html")
        assert tab.run("scrollY") == 0
    tab.wait_for("document.querySelector('#preview-sign').innerText.includes('stopped')")


def test_a_busy_port_is_explained(server, work, refusal):
    assert "--port" in refusal(serving(work.site, server.server_address[1]).__enter__)


def test_serve_rebuilds_reloads_and_outlives_mistakes(work, specs, cache_folder):
    def page_with(text, path="/model/"):
        deadline = time.monotonic() + 60
        while text not in (page := get(url, path)[1]):
            assert time.monotonic() < deadline and process.poll() is None, page
            time.sleep(0.1)
        return page

    spec = work.write("model.yml", "<b>modles: {}")
    command = [sys.executable, "-m", "reportgen", "serve", spec.name, "--port=0", "--out=preview"]
    command += ["--set", "title=Overridden", "--jobs=1", f"--cache-dir={cache_folder}"]
    with subprocess.Popen(command, cwd=work.folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = re.search(r"http://\S+", process.stdout.readline())[0]
            assert "&lt;b&gt;modles" in page_with("The build failed")

            module = work.write("mine.py", "import os\nos._exit(1)\n")
            gate = "gates: [{metric: odd, max: 1}]\n"
            metric = "{name: odd, function: 'mine:odd', greater_is_better: false}"
            spec.write_text(specs["one"].replace("mae", metric) + gate)
            token = get(url, STATE_PATH)[1]
            page_with("status 1")
            assert get(url, STATE_PATH)[1] != token

            module.write_text("def odd(y_true, y_pred):\n    return 4.25\n")
            page = page_with("4.25")
            assert "Overridden" in page and get(url, STATE_PATH)[1] in page
            assert (work.folder / "preview/model/results.json").exists()
        finally:
            process.send_signal(signal.SIGTERM)
    assert process.returncode == 0
