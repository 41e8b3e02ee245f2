"""Runs the fits of all studies as one plan."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from reportgen.engine.executors import Executor, LocalExecutor
from reportgen.engine.fit import Procedure, run_rounds, together
from reportgen.engine.run_options import RunOptions
from reportgen.evaluation.predicting.runs import ModelRuns, run_model
from reportgen.evaluation.predicting.training import SharedRows
from reportgen.evaluation.study import Study
from reportgen.usercode import UserCode


@contextmanager
def open_executor(studies: list[Study], code: UserCode, options: RunOptions) -> Iterator[Executor]:
    """Yield the executor that the options ask for. It starts nothing until it is given work."""
    if options.scheduler is None:
        yield LocalExecutor(code, options.jobs)
        return
    from reportgen.engine.cluster import ClusterExecutor

    models = [model for study in studies for model in study.models]
    libraries = {name for model in models for name in model.libraries}
    modules = {name for model in models for name in model.modules}
    with ExitStack() as stack:
        yield ClusterExecutor(options.scheduler, code, libraries, modules, stack)


def run_fits(
    studies: list[Study], executor: Executor, options: RunOptions
) -> list[dict[str, ModelRuns]]:
    """Run, for each study, the models that are trained here or are constant."""
    procedure = together(_of_study(study) for study in studies)
    training = [study for study in studies if any(model.recipe for model in study.models)]
    if not training:
        return run_rounds(procedure, lambda fits: [])  # Constants ask for none.
    from reportgen.engine.plan import Plan

    datasets = {study.dataset.name: study.examples for study in training}
    return Plan(datasets, options.cache, executor, options.progress).run(procedure)


def _of_study(study: Study) -> Procedure[dict[str, ModelRuns]]:
    shared_rows = SharedRows(study)
    models = [model for model in study.models if model.finished is None]
    runs = yield from together(run_model(shared_rows, model) for model in models)
    return {model.name: own for model, own in zip(models, runs, strict=True)}
