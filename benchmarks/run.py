"""Times whole processes in turn, on the same work, and prints median ratios and peak memory."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from importlib import import_module
from pathlib import Path
from statistics import median

import jobs
from loky import cpu_count

import reportgen

HERE = Path(__file__).resolve().parent
JOBS = jobs.JOBS | {
    name: job
    for path in sorted(HERE.glob("task_jobs/*.py"))
    for name, job in import_module(f"task_jobs.{path.stem}").JOBS.items()
}
OWN_ENVIRONMENTS = {
    "skore": ["skore"],
    "evidently": ["evidently", "pandas<3"],
    "sliceline": ["sliceline", "pandas"],
}
os.environ.update(DO_NOT_TRACK="1", MLFLOW_DISABLE_TELEMETRY="true", MPLBACKEND="svg")
# A child's peak memory starts at its parent's, so a small process does the measuring.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
seconds = time.perf_counter() - started
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)
"""


def compile_all(python, *folders):
    subprocess.run([python, "-m", "compileall", "-qq", "-j0", *folders], capture_output=True)


def python_for(tool, work):
    if tool not in OWN_ENVIRONMENTS:
        return sys.executable
    python, ready = work / tool / "bin" / "python", work / tool / "ready"
    if not ready.exists():
        subprocess.run([sys.executable, "-m", "venv", work / tool], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "--quiet", *OWN_ENVIRONMENTS[tool]], check=True
        )
        compile_all(python, work / tool / "lib")
        ready.touch()
    return python


def rival_command(tool, task, work):
    script = HERE / "rivals" / ("plain.py" if tool == "plain" else f"with_{tool}.py")
    return [python_for(tool, work), "-c" if tool == "import" else script, task]


def ours(arguments, through="command"):
    if through == "command" or arguments != jobs.BUILD:
        return [sys.executable, "-m", "reportgen", *arguments]
    if through == "build":
        return [sys.executable, "-c", "import reportgen; reportgen.build('spec.yml')"]
    return [sys.executable, HERE / "with_evaluate.py"]


def measure(command, folder):
    done = subprocess.run(
        [sys.executable, "-c", MEASURE, *command],
        cwd=folder,
        capture_output=True,
        text=True,
    )
    if done.returncode:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return tuple(map(float, done.stdout.split()))


def forget(folder):
    for name in ("site", ".reportgen"):
        shutil.rmtree(folder / name, ignore_errors=True)


def write_data(data, folder):
    for name, content in (data if isinstance(data, dict) else {"data.csv": data}).items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        content = content() if callable(content) else content
        if isinstance(content, dict):
            write_data(content, path)
        elif isinstance(content, str):
            path.write_text(content)
        elif isinstance(content, bytes):
            path.write_bytes(content)
        elif path.suffix == ".parquet":
            content.to_parquet(path, index=False)
        else:
            content.to_csv(path, index=False)
    (folder / "has-data").touch()


def commit_spec(folder):
    author = ["-c", "user.name=benchmark", "-c", "user.email="]
    for words in (["init"], ["add", "spec.yml"], ["commit", "--allow-empty", "-m", "The old side"]):
        subprocess.run(["git", *author, *words], cwd=folder, check=True, capture_output=True)


def time_job(name, options):
    job, folder = JOBS[name], options.work / name
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "spec.yml").write_text(job.spec)
    (folder / "costs.py").write_text(jobs.COST)
    if job.data and not (folder / "has-data").exists():
        write_data(job.data(), folder)
    forget(folder)
    if job.is_committed:
        commit_spec(folder)
    for arguments in job.before:
        measure(ours(arguments), folder)
    rivals = {
        tool: rival_command(tool, task, options.work)
        for tool, task in job.rivals.items()
        if tool not in options.without
    }
    runs = []
    for run in range(options.runs):
        if not job.before:
            forget(folder)
        command = ours([part.format(run=run) for part in job.command], options.through)
        runs.append(
            {
                tool: measure(words, folder)
                for tool, words in ({"reportgen": command} | rivals).items()
            }
        )
    for tool in runs[0]:
        seconds, peak = median(run[tool][0] for run in runs), max(run[tool][1] for run in runs)
        ratio = median(run[tool][0] / run["reportgen"][0] for run in runs)
        site = sum(file.stat().st_size for file in folder.glob("site/**/*.*")) / 1e6
        note = (
            f"a site of {site:.1f} MB" if tool == "reportgen" else f"{ratio:.1f}× reportgen's time"
        )
        print(f"{name:18} {tool:13} {seconds:7.2f} s {peak:6.0f} MB  {note}", flush=True)
    if options.floor and "plain" in rivals and not job.before:
        seconds = median(run["reportgen"][0] for run in runs)
        print(
            f"{name:18} {'floor':13} {floor_of(job, rivals['plain'], folder, seconds)}", flush=True
        )


def estimator_calls(arguments, folder):
    command = [sys.executable, HERE / "floor.py", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def floor_of(job, plain, folder, seconds):
    """Say how quick the job could be, were it only the estimators' calls and their imports."""
    forget(folder)
    entry = Path(reportgen.__file__).with_name("__main__.py")
    build = estimator_calls([entry, *job.command, "--jobs", "1"], folder)
    script = estimator_calls(plain[1:], folder)
    importing = [sys.executable, "-c", f"import {', '.join(['pandas', *script['packages']])}"]
    imports = median(measure(importing, folder)[0] for _ in range(3))
    floor = imports + build["distinct"] / cpu_count()
    return (
        f"{floor:7.2f} s, and reportgen takes {seconds / floor - 1:.0%} more: {imports:.2f} s of "
        f"imports, and {build['distinct']:.2f} s of estimators' calls over {cpu_count()} cores. "
        f"The script's calls take {script['all']:.2f} s, or {script['all'] / script['whole']:.0%} "
        "of its CPU time."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", help=f"any of: {', '.join(JOBS)}")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--without", nargs="*", default=[], help="rivals to leave out")
    parser.add_argument("--through", choices=["command", "build", "evaluate"], default="command")
    parser.add_argument("--floor", action="store_true", help="also time the estimators' own calls")
    parser.add_argument("--work", type=lambda text: Path(text).resolve(), default=HERE / ".work")
    options = parser.parse_args()
    compile_all(sys.executable, sysconfig.get_path("purelib"), Path(reportgen.__file__).parent)
    for name in options.jobs or JOBS:
        time_job(name, options)


if __name__ == "__main__":
    main()
