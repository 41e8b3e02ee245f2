import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from browsers import browser, firefox, tab  # noqa: F401 (Fixtures for every folder.)
from hypothesis import settings

import reportgen

# Both libraries would otherwise report their use to their makers.
os.environ.update(MLFLOW_DISABLE_TELEMETRY="true", ORT_DISABLE_TELEMETRY="1")

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


def pytest_collection_finish():
    # Beside Polars no worker can be forked, which would make many tests ten times as slow.
    assert "polars" not in sys.modules, "Import Polars only in a process of its own."


class Project:
    """An empty folder in which a test acts as a user."""

    def __init__(self, folder: Path):
        self.folder = folder

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def build(self, spec, name="report", **options):
        """Write a spec, build it in this process and return its results.json."""
        reportgen.build(self.write(f"{name}.yml", spec), **{"jobs": 1, **options})
        return json.loads((self.folder / "site" / name / "results.json").read_bytes())

    def error(self, spec, **options):
        """The message with which a spec is refused."""
        with pytest.raises(reportgen.ReportgenError) as refusal:
            self.build(spec, **options)
        return str(refusal.value)

    def run(self, *arguments):
        """Run the command line in a process of its own."""
        command = [sys.executable, "-m", "reportgen", *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=300)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)
