"""The docs' examples run as shown, their links hold, and they cover every key, option and finding."""

import os
import re
import shutil

import pytest
from doc_examples import brought_up_to_date, follow, has_examples
from support import ROOT, git
from typer.main import get_command

from reportgen.cli import app
from reportgen.render.finding_titles import TITLES
from reportgen.spec.composing import json_schema
from reportgen.tasks.base import all_tasks
from reportgen.tasks.classification.metrics import AVERAGES

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text(encoding="utf-8") for page in PAGES)
RECIPES = ROOT / "docs/recipes.md"
# These start from a reader's own repository, and the other pages from a clone of this one.
WITH_OWN_DATA = (RECIPES, ROOT / "docs/getting-started.md")


def examples():
    """Yield each page that has examples, but each recipe on its own."""
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        if page == RECIPES:
            for recipe in text.split("\n## ")[1:]:
                yield pytest.param(page, recipe, id=recipe.partition("\n")[0])
        elif has_examples(text):
            yield pytest.param(page, text, id=page.stem)


def start_repository(page, remote):
    git("init", "--bare", str(remote))
    git("init")
    git("remote", "add", "origin", str(remote))
    if page in WITH_OWN_DATA:
        shutil.copy(ROOT / "specs/data/synthetic-churn.csv", "churn.csv")
    else:
        shutil.copytree(ROOT / "specs", "specs", ignore=shutil.ignore_patterns("__pycache__"))
        git("add", ".")
        git("commit", "-m", "Add the examples")


@pytest.mark.heavy
@pytest.mark.filterwarnings("error::FutureWarning", "error::DeprecationWarning:reportgen")
@pytest.mark.parametrize(("page", "text"), list(examples()))
def test_the_examples_print_what_the_page_shows(project, page, text, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")
    start_repository(page, tmp_path_factory.mktemp("remote"))
    for shown, printed in follow(project, text):
        current = brought_up_to_date(shown, printed)
        if os.environ.get("REWRITE_OUTPUTS"):
            old, new = (f"```output\n{each}```" for each in (shown, current))
            page.write_text(page.read_text("utf-8").replace(old, new, 1), encoding="utf-8")
        else:
            assert shown == current, "If the new output is right, run `make outputs`."
    for results in project.folder.rglob("results.json"):
        assert "FutureWarning" not in results.read_text(encoding="utf-8")


def test_an_output_that_has_gone_stale_is_mended():
    printed = "Title\n\na leads, with 0.9\n  on 10 rows.\nb is behind.\n\nOpen it.\n"
    assert brought_up_to_date("b is behind.\n\nTitle\n", printed) == "b is behind.\n\nTitle\n"
    stale = "a leads, with 0.8\n  on 10 rows.\n"
    assert brought_up_to_date(stale, printed) == stale.replace("0.8", "0.9")


def test_the_contents_list_every_page():
    contents = (ROOT / "docs/README.md").read_text(encoding="utf-8")
    pages = {page.name for page in ROOT.glob("docs/*.md")} - {"README.md"}
    assert set(re.findall(r"\(([\w-]+\.md)\)", contents)) == pages


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
    ):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", item.lower()).replace(" ", "-") for item in headings
            ]


def test_every_key_metric_option_and_finding_is_documented():
    schema = json_schema()
    keys = {key for block in [schema, *schema["$defs"].values()] for key in block["properties"]}
    metrics = {name for task in all_tasks().values() for name in task.metric_names}
    commands = get_command(app).commands
    options = {
        name
        for item in commands.values()
        for option in item.params
        for name in option.opts
        if name[0] == "-"
    }
    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.glob("reportgen/**/*.py"))
    findings = set(re.findall(r'(?:code=|\.finding\(\s*)"(\w+)"', sources))
    assert {"duplicate_rows", "imbalance", "overfitting", "more_data"} <= findings
    listed = re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/findings.md").read_text("utf-8"), re.M)
    assert findings <= set(listed) == set(TITLES)
    names = keys | options | findings | {item for item in metrics if not item.endswith(AVERAGES)}
    quoted = set(re.findall(r"[\w-]+", " ".join(re.findall(r"(?<!`)`([^`\n]+)`", MANUAL))))
    assert (names | set(commands)) - quoted == set()
