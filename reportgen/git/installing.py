"""Works out how a CI runner can install reportgen, and what the user's project needs."""

import json
import re
import shlex
import tomllib
from collections.abc import Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from reportgen.git.repository import Repository

_SCP_STYLE = re.compile(r"([\w.-]+@[\w.-]+):(?!//)(.+)")
_PRINT_DEPENDENCIES = (
    'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; '
    'print(*project.get("dependencies", []), sep="\\n")'
)


def installed_from() -> dict[str, Any]:
    """Read the installer's record of where reportgen came from (PEP 610); empty if it has none."""
    records = (found.read_text("direct_url.json") for found in distributions(name="reportgen"))
    record: dict[str, Any] = json.loads(next(filter(None, records), "{}"))
    return record


def source_of(record: dict[str, Any], project: Repository) -> str | None:
    """Return what to give pip, never the bare name; None if only this machine can reach it."""
    if "url" not in record:
        return None
    fragment = f"#subdirectory={record['subdirectory']}" if "subdirectory" in record else ""
    vcs = record.get("vcs_info", {})
    if url := _shareable(record["url"]):
        return f"{vcs['vcs']}+{url}@{vcs['commit_id']}{fragment}" if vcs else f"{url}{fragment}"
    path = Path(url2pathname(urlsplit(record["url"]).path)).resolve()
    path /= str(record.get("subdirectory", ""))
    if path.is_relative_to(project.top):
        relative = path.relative_to(project.top).as_posix()
        if relative == ".":
            return relative
        if not (path / ".git").exists() and project.ask("check-ignore", "--", relative) is None:
            return f"./{relative}"
    return _upstream_of(path, vcs.get("commit_id"))


def _upstream_of(clone: Path, commit: str | None) -> str | None:
    if not (clone / ".git").exists():
        return None
    repository = Repository(clone)
    url = _shareable(repository.ask("config", "--get", "remote.origin.url") or "")
    commit = commit or repository.commit_of("HEAD")
    return f"git+{url}@{commit}" if url and commit else None


def _shareable(url: str) -> str | None:
    """Return a URL without its credentials, or None for a local path."""
    if scp := _SCP_STYLE.fullmatch(url):
        url = f"ssh://{scp[1]}/{scp[2].lstrip('/')}"
    parts = urlsplit(url)
    if parts.scheme == "file" or not parts.netloc:
        return None
    user = "git@" if parts.scheme == "ssh" and parts.username == "git" else ""
    return f"{parts.scheme}://{user}{parts.netloc.rpartition('@')[2]}{parts.path}"


def requirement_commands(top: Path, specs: Sequence[Path]) -> list[str]:
    """Write the shell lines that install what the project says that it needs."""
    folders = dict.fromkeys([top, *(folder for spec in specs for folder in spec.parents)])
    files = (folder / "requirements.txt" for folder in folders if folder.is_relative_to(top))
    names = (shlex.quote(file.relative_to(top).as_posix()) for file in files)
    # The runner looks for them, since people often pin their libraries after the first run.
    commands = [f"if [ -f {name} ]; then python -m pip install -r {name}; fi" for name in names]
    try:
        settings = tomllib.loads((top / "pyproject.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return commands
    project = settings.get("project", {})
    if project.get("name") == "reportgen":
        return commands
    if "build-system" in settings:
        return [*commands, "python -m pip install -e ."]
    if project.get("dependencies"):  # Not a package, so pip cannot be pointed at the folder.
        listing = '"$RUNNER_TEMP/dependencies.txt"'
        commands.append(f"python -c '{_PRINT_DEPENDENCIES}' > {listing}")
        commands.append(f"python -m pip install -r {listing}")
    return commands
