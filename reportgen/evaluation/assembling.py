"""Turns prepared studies into a report."""

import sys
from dataclasses import dataclass
from importlib import metadata

from msgspec.structs import replace

from reportgen import __version__
from reportgen.diffs.data_gates import check_data_gates
from reportgen.diffs.gates import check_gates
from reportgen.engine.executors import Executor
from reportgen.engine.fit import together
from reportgen.engine.jobs import run_work
from reportgen.engine.run_options import RunOptions
from reportgen.evaluation.predicting.elsewhere import run_finished
from reportgen.evaluation.predicting.execution import open_executor, run_fits
from reportgen.evaluation.predicting.runs import ModelRuns
from reportgen.evaluation.preparing.gate_rules import stored_gate
from reportgen.evaluation.study import Study
from reportgen.evaluation.summarising.dataset_summary import summarise_dataset
from reportgen.results.measures import reported_models
from reportgen.results.privacy import public_spec
from reportgen.results.store import Report
from reportgen.results.types import FORMAT, CardText, Results
from reportgen.spec.loading import LoadedSpec
from reportgen.usercode import UserCode

_ALWAYS_LISTED = {"scikit-learn", "numpy", "pandas", "scipy"}
_MANY_SCORED_ROWS = 3_000


@dataclass(frozen=True)
class Assembled:
    """Holds a report, with what the build knows of single rows. That is never published."""

    report: Report
    runs: list[dict[str, ModelRuns]]
    """For each study, by model."""


def run_models(
    studies: list[Study], executor: Executor, options: RunOptions
) -> list[dict[str, ModelRuns]]:
    """Get the predictions of each study's models."""
    finished = run_finished(studies, options.jobs)
    return [
        {model.name: (own | trained)[model.name] for model in study.models}
        for study, own, trained in zip(
            studies, finished, run_fits(studies, executor, options), strict=True
        )
    ]


def assemble_report(
    name: str, loaded: LoadedSpec, studies: list[Study], code: UserCode, options: RunOptions
) -> Assembled:
    """Run every model of every study, summarise them and check the gates."""
    with open_executor(studies, code, options) as executor:
        runs = run_models(studies, executor, options)
        is_large = any(len(study.layout.scored) >= _MANY_SCORED_ROWS for study in studies)
        found = run_work(together(map(summarise_dataset, studies, runs)), executor, is_large)
    summaries = {study.dataset.name: own for study, own in zip(studies, found, strict=True)}
    datasets = {dataset: summary.result for dataset, summary in summaries.items()}
    arrays = {dataset: summary.arrays for dataset, summary in summaries.items()}
    rules = [stored_gate(gate, studies) for gate in loaded.spec.gates]
    results = Results(
        format=FORMAT,
        name=name,
        title=loaded.spec.title or name,
        description=loaded.spec.description,
        card=CardText(**loaded.spec.card.model_dump()),
        datasets=datasets,
        gate_rules=rules,
        gates=check_gates(rules, list(reported_models(datasets, arrays))),
        spec=public_spec(loaded.substance()),
        libraries=_libraries(studies),
    )
    of_data = check_data_gates(Report(results=results, arrays=arrays))
    results = replace(results, gates=[*results.gates, *of_data])
    return Assembled(Report(results=results, arrays=arrays), runs)


def _libraries(studies: list[Study]) -> dict[str, str]:
    versions = {name: metadata.version(name) for name in _ALWAYS_LISTED}
    modules = {name for study in studies for model in study.models for name in model.libraries}
    for name in modules - {"sklearn", "reportgen"}:
        if isinstance(version := getattr(sys.modules.get(name), "__version__", None), str):
            versions[name] = version
    python = ".".join(map(str, sys.version_info[:2]))
    return {"reportgen": __version__, "python": python} | dict(sorted(versions.items()))
