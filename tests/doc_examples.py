"""Follows the examples of a page as a reader would, and compares the outputs that it shows."""

import io
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from difflib import SequenceMatcher
from pathlib import Path

from support import git
from typer.testing import CliRunner

import reportgen
from reportgen.cli import app

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def has_examples(text):
    return any(is_run(*block) or file_named_in(block[1]) for block in BLOCK.findall(text))


def is_run(language, code):
    return language == "python" or (language == "sh" and "reportgen " in code)


def file_named_in(code):
    """The file that a block is to be saved as, if it opens with a comment such as `# train.py`."""
    comment = re.match(r"\{?# ([\w/-]*\.\w+)( #})?\n", code)
    return comment and comment[1]


def follow(project, text):
    """Run a text's examples, and list each `output` block beside what the example before printed."""
    outputs, printed, unused_specs = [], "", []
    for language, code in BLOCK.findall(text):
        if language == "output":
            outputs.append((code, printed))
        elif name := file_named_in(code):
            project.write(name, code)
            if language == "yaml" and text.count(name) == 1:
                unused_specs.append(name)
        elif language == "python":
            with redirect_stdout(io.StringIO()) as stream:
                exec(code, {})
            printed = stream.getvalue()
        elif is_run(language, code):
            printed = "\n".join(map(run_command, code.splitlines()))
    assert all(reportgen.build(spec, jobs=1).passed for spec in unused_specs)
    return outputs


def run_command(line):
    """Run one line, which must succeed unless it ends in a comment such as `# Exits with 1.`"""
    program, *arguments = shlex.split(line, comments=True)
    if program == "git":
        git(*arguments)
        return ""
    if program != "reportgen":
        program = sys.executable if program == "python" else program
        return subprocess.check_output([program, *arguments], encoding="utf-8")
    if arguments[0] in ("build", "diff"):
        arguments += ["--jobs", "1"]  # The output is the same, and no workers need to start.
    try:
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
        status, printed = done.exit_code, done.output
    except reportgen.ReportgenError as error:
        status, printed = 2, str(error)
    expected = re.search(r"# Exits with (\d)", line)
    assert status == (int(expected[1]) if expected else 0), printed
    return printed.replace(f"{Path.cwd()}/", "")


def brought_up_to_date(shown, printed):
    """Replace each paragraph that is shown by the most similar run of lines that was printed."""
    runs = []
    for paragraph in printed.strip("\n").split("\n\n"):
        # An indented line carries on the one before.
        lines = re.split(r"\n(?! )", paragraph.strip("\n"))
        runs += [
            "\n".join(lines[start:end])
            for start in range(len(lines))
            for end in range(start + 1, len(lines) + 1)
        ]

    def closest(old):
        if old in runs:
            return old
        return max(runs, key=lambda run: SequenceMatcher(None, old.split(), run.split()).ratio())

    return "\n\n".join(map(closest, shown.rstrip("\n").split("\n\n"))) + "\n"
