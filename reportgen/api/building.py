"""Builds specs into a site."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from json import dumps
from os import PathLike
from pathlib import Path
from typing import Any, overload

from reportgen.api.built_report import AnyPath, BuiltReport
from reportgen.api.export import PredictionsExport
from reportgen.api.saving import save_reports
from reportgen.cache import DEFAULT_FOLDER
from reportgen.engine.run_options import Progress, RunOptions, no_progress
from reportgen.errors import ReportgenError, explaining_os_errors
from reportgen.evaluation.own_code import advise_on_caching
from reportgen.evaluation.report_cache import evaluate_spec
from reportgen.render.context import RenderContext
from reportgen.render.page_process import PageProcess
from reportgen.site.interrupts import interrupt_scope
from reportgen.site.writing import ReportToWrite, check_destination, write_page
from reportgen.spec.in_memory import AnySpec
from reportgen.spec.text import read_text

Overrides = Mapping[str, Any] | Sequence[str]


@overload
def build(
    spec: AnyPath | Mapping[str, Any],
    *,
    name: str | None = ...,
    out: AnyPath = ...,
    overrides: Overrides = ...,
    tag: str | None = ...,
    force: bool = ...,
    predictions: AnyPath | None = ...,
    single_file: AnyPath | None = ...,
    jobs: int | None = ...,
    cache_dir: AnyPath | None = ...,
    scheduler: str | None = ...,
    progress: Progress = ...,
) -> BuiltReport: ...
@overload
def build(
    spec: list[Any] | tuple[AnyPath, ...],
    *,
    name: None = ...,
    out: AnyPath = ...,
    overrides: Overrides = ...,
    tag: str | None = ...,
    force: bool = ...,
    predictions: AnyPath | None = ...,
    single_file: AnyPath | None = ...,
    jobs: int | None = ...,
    cache_dir: AnyPath | None = ...,
    scheduler: str | None = ...,
    progress: Progress = ...,
) -> list[BuiltReport]: ...
def build(
    spec: AnyPath | Mapping[str, Any] | Sequence[AnyPath],
    *,
    name: str | None = None,
    out: AnyPath = "site",
    overrides: Overrides = (),
    tag: str | None = None,
    force: bool = False,
    predictions: AnyPath | None = None,
    single_file: AnyPath | None = None,
    jobs: int | None = None,
    cache_dir: AnyPath | None = DEFAULT_FOLDER,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> BuiltReport | list[BuiltReport]:
    """Evaluate a spec, or a list of them, and write the reports into a site.

    Parameters
    ----------
    spec : path, mapping or list of paths
        The YAML spec. A list gives a list of reports. A mapping has a spec's keys; in it, `data`
        is a dataset's frame, and an estimator is a model.
    name : str
        For a mapping, the report's name.
    out : path
        The site's folder. A report goes in a folder named after its spec.
    overrides : mapping or list of "KEY=VALUE"
        Keys to change for this build, such as `{"models.svm.params.C": 10}`.
    tag : str, optional
        Also store this build as a version of that name.
    force : bool
        Replace a stored version, or the report of another spec with the same name.
    predictions : path, optional
        Also export each scored row's predictions to this file.
    single_file : path, optional
        Also write the whole report as one page.
    jobs : int, optional
        The number of worker processes; by default, one for each core.
    cache_dir : path or None
        The cache's folder. None turns the cache off.
    scheduler : str, optional
        The address of a Dask scheduler to fit and score the models on.
    progress : callable
        Is called with the number of fits done and the number known of.

    Returns
    -------
    BuiltReport or list of BuiltReport
        The results, as DataFrames. A failed gate is no error: see `passed`.

    Raises
    ------
    ReportgenError
        If the spec, its data or a model has a fault. The message says what to do.

    Examples
    --------
    >>> report = reportgen.build("specs/cancer.yml", overrides={"learning_curve": False})
    >>> scores = report.leaderboard
    >>> report.passed
    True
    """
    is_one = isinstance(spec, str | PathLike | Mapping)
    if isinstance(spec, Mapping) == (name is None):
        raise ReportgenError("A mapping needs a `name`, and a spec file has its own.")
    given = [spec] if isinstance(spec, str | PathLike | Mapping) else spec
    paths = [as_spec(each, str(name)) for each in given]
    if len(paths) != 1 and (predictions or single_file):
        raise ReportgenError("--predictions and --single-file write one file: name one spec.")
    site, options = Path(out), RunOptions.of(cache_dir, jobs, scheduler, progress)
    with interrupt_scope(), explaining_os_errors(), PageProcess(options.jobs) as page_process:
        options = replace(options, on_miss=page_process.open)
        known_as = [path if isinstance(path, Path) else path.stem for path in paths]
        for file in (path for path in paths if isinstance(path, Path)):
            read_text(file)  # A mistyped spec is the first thing to say.
        check_destination(site, known_as, tag, force)
        export = (
            None
            if predictions is None
            else PredictionsExport(Path(predictions), site, paths[0].stem)
        )
        built, undeclared = [], list[str]()
        for path in paths:
            evaluation = evaluate_spec(
                path, as_overrides(overrides), options, inspect=export.collect if export else None
            )
            undeclared += evaluation.inputs.own_code.undeclared
            templates = None if evaluation.templates is None else path.parent / evaluation.templates
            context = RenderContext(options.cache, options.jobs, templates, page_process)
            spec_file = path.absolute() if isinstance(path, Path) else None
            built.append(
                BuiltReport(evaluation.report, site / path.stem, context, evaluation, spec_file)
            )
        if export is not None:
            export.write(paths[0].parent / name for name, _ in evaluation.inputs.files)
        if single_file is not None:
            write_page(Path(single_file), built[0].html().encode())
        entries = [
            ReportToWrite(report.report, source, report.context, is_modified=bool(overrides))
            for report, source in zip(built, known_as, strict=True)
        ]
        save_reports(site, entries, tag, force)
        with suppress(OSError):  # The site is written, so the build can no longer fail.
            options.cache.trim()
    if options.cache.is_on:
        advise_on_caching(undeclared)
    return built[0] if is_one else built


def as_spec(spec: AnyPath | Mapping[str, Any], name: str) -> AnySpec:
    """Take a spec's path, or a mapping with the name of its report."""
    if not isinstance(spec, Mapping):
        return Path(spec)
    from reportgen.api.mappings import mapping_spec

    return mapping_spec(spec, name)


def as_overrides(overrides: Overrides) -> list[str]:
    """Turn the `overrides` argument into the `KEY=VALUE` texts that --set takes."""
    if isinstance(overrides, Mapping):
        return [
            f"{key}={dumps(value, ensure_ascii=False, default=_plain)}"
            for key, value in overrides.items()
        ]
    return [overrides] if isinstance(overrides, str) else list(overrides)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
