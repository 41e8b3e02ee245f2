"""The workflows' own shell steps, run as a runner would against a local bare repository."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from reportgen.git import workflows

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="the steps are bash scripts")

GATE = "gates: [{metric: mae, max: 10}]\n"
SOURCE = "https://example.org/reportgen.whl"

# pip and gh would reach the network, so they record what they are asked.
PYTHON = """\
if [ "$1 $2 $3" != "-m pip install" ]; then exec "{python}" "$@"; fi
if [ "$4" = -r ]; then cat "$5"; else echo "$4"; fi >> "{state}/installed"
"""
GH = """\
import json, pathlib, subprocess, sys
arguments, store = sys.argv[1:], pathlib.Path("{state}/comments.json")
comments = json.loads(store.read_text())
path = next(argument for argument in arguments if argument.startswith("repos/ada/churn/"))
if path.endswith("/pages/builds"):
    sys.exit("Not Found (HTTP 404)")
if "--jq" in arguments:
    sys.exit(subprocess.run(["jq", arguments[-1], store]).returncode)
body = pathlib.Path(arguments[-1].removeprefix("body=@")).read_text()
if "PATCH" in arguments:
    comments[int(path.rpartition("/issues/comments/")[2])]["body"] = body
else:
    assert path.endswith("/issues/7/comments")
    comments.append(dict(id=len(comments), user=dict(login="github-actions[bot]"), body=body))
store.write_text(json.dumps(comments))
"""


class Runner:
    def __init__(self, state, cache_folder):
        self.state, self.cache_folder = state, cache_folder
        (state / "bin").mkdir(parents=True)
        (state / "comments.json").write_text("[]")
        (state / "gh.py").write_text(GH.format(state=state))
        for name, script in {
            "python": PYTHON.format(python=sys.executable, state=state),
            "reportgen": f'exec "{sys.executable}" -m reportgen "$@"',
            "gh": f'exec "{sys.executable}" "{state}/gh.py" "$@"',
        }.items():
            (state / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
            (state / "bin" / name).chmod(0o755)

    def run(self, name, clone, context, only=None, **variables):
        """Run a workflow's shell steps; returns the name of the one that failed, if any."""
        workflow = YAML(typ="safe").load(clone.folder / f".github/workflows/reportgen-{name}.yml")
        if only is None:
            self.temp = Path(tempfile.mkdtemp(dir=self.state))
            (clone.folder / ".reportgen").symlink_to(self.cache_folder)
        context = {"github.token": "token", "github.repository": "ada/churn", **context}
        variables |= workflow["env"] | {
            "PATH": f"{self.state / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_OUTPUT": str(self.temp / "output"),
            "GITHUB_STEP_SUMMARY": str(self.temp / "summary"),
            "GITHUB_REPOSITORY": "ada/churn",
            "GITHUB_SERVER_URL": "https://example.org",
            "GITHUB_RUN_ID": "1",
        }
        for step in workflow["jobs"][name]["steps"]:
            if "run" not in step or only not in (None, step["name"]):
                continue
            if "if" in step:
                left, right = step["if"].split(" == ")
                if context.get(left) != context.get(right, right.strip("'")):
                    continue
            own = {key: context[value.strip("${} ")] for key, value in step.get("env", {}).items()}
            (self.temp / "output").write_text("")
            command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
            done = subprocess.run(command, cwd=clone.folder, env=os.environ | variables | own)
            if done.returncode:
                return step["name"]
            for key, value in re.findall(r"(\w+)=(.*)", (self.temp / "output").read_text()):
                context[f"steps.{step['id']}.outputs.{key}"] = value
        return None

    def comments(self):
        return [item["body"] for item in json.loads((self.state / "comments.json").read_text())]


@pytest.fixture
def runner(remote, specs, tmp_path, cache_folder, monkeypatch):
    monkeypatch.setattr(workflows, "installed_from", lambda: {"url": SOURCE})
    remote.author.write("pyproject.toml", '[project]\nname = "churn"\ndependencies = ["lightgbm"]')
    workflows.write_workflows([remote.author.write("my specs/model.yml", specs["one"] + GATE)])
    remote.author.write("requirements.txt", "xgboost\n")  # Only after the workflows were written.
    remote.push()
    return Runner(tmp_path / "runner", cache_folder)


def test_pushes_and_tags_are_published(runner, remote, specs):
    def push(kind, name):
        return runner.run("publish", remote.clone(), {}, GITHUB_REF_TYPE=kind, GITHUB_REF_NAME=name)

    assert push("branch", "main") is None
    assert (runner.state / "installed").read_text().split() == [SOURCE, "xgboost", "lightgbm"]
    assert remote.clone("gh-pages").tags("model") == []

    remote.author.build(spec="my specs/model.yml", tag="v1")
    remote.push()
    assert push("tag", "v1") is None

    remote.author.write("my specs/model.yml", specs["two"] + GATE)
    remote.push()
    assert push("tag", "release/1.0") == "Fail on a gate"
    pages = remote.clone("gh-pages")
    assert pages.tags("model") == ["v1", "release-1.0"]
    assert (pages.folder / "model/diffs/release-1.0.html").exists()


@pytest.mark.skipif(not shutil.which("jq"), reason="jq, which stands in for gh's, is not on PATH")
def test_a_pull_request_keeps_one_comment_and_fails_on_a_gate(runner, remote, specs):
    def merged(text):
        clone = remote.clone()
        clone.git("switch", "--create", "proposal")
        clone.write("my specs/model.yml", text)
        clone.commit()
        clone.git("switch", "--detach", "main")
        clone.git("merge", "--no-ff", "--message", "Merge", "proposal")
        clone.git("branch", "--delete", "main")
        return clone

    def review(clone, head="ada/churn", **options):
        context = {
            "github.base_ref": "main",
            "github.event.pull_request.number": "7",
            "github.event.pull_request.head.repo.full_name": head,
        }
        return runner.run("diff", clone, context, GITHUB_BASE_REF="main", **options)

    assert review(merged(specs["wide"] + GATE), head="fork/churn") is None
    assert "lasso" in (runner.temp / "summary").read_text() and runner.comments() == []

    assert review(merged("modles: {}")) == "Fail on a gate"
    assert "could not be compared" in runner.comments()[0]

    clone = merged(specs["two"] + GATE)
    assert review(clone) == "Fail on a gate"
    [comment] = runner.comments()
    assert (runner.temp / "summary").read_text().strip() in comment and "worse" in comment
    assert (runner.temp / "pages/model/index.html").exists()

    for name in ("text/model.md", "diff.md"):
        (runner.temp / name).write_text("Verdict\n<details>\n" + "row\n" * 20_000)
    assert review(clone, only="Comment") is None
    [comment] = runner.comments()
    assert "Verdict" in comment and "row" not in comment
