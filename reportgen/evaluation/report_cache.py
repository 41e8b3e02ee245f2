"""Gives a spec file's report: from the cache, where nothing that it depends on has changed."""

import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from reportgen.cache import Cache
from reportgen.engine.collecting import collecting_seldom
from reportgen.engine.run_options import RunOptions, no_progress
from reportgen.errors import ReportgenError
from reportgen.evaluation.own_code import OwnCode, find_own_code
from reportgen.files import FileDigests, digest, file_digest
from reportgen.results.store import Report
from reportgen.results.types import CardText
from reportgen.spec.environment import environment_digest, variables_in
from reportgen.spec.in_memory import AnySpec, MappingSpec, holds_objects
from reportgen.spec.interpreters import interpreter_digest
from reportgen.spec.origin import FileRole, Origin, files_named, modules_named
from reportgen.spec.text import read_text
from reportgen.usercode import UserCode

if TYPE_CHECKING:
    from reportgen.evaluation.assembling import Assembled
    from reportgen.evaluation.scored_rows import ScoredDataset
    from reportgen.evaluation.study import Study
    from reportgen.spec.loading import LoadedSpec

    ReportRows = dict[str, ScoredDataset]

# Heavy modules are imported inside functions: an unchanged build needs none of them.

_UNCACHED = RunOptions(Cache(None))


@dataclass(frozen=True)
class Inputs:
    """Names what a report depends on besides its spec, as the spec knows those things."""

    files: tuple[tuple[str, FileRole], ...]
    modules: tuple[str, ...] = ()
    own_code: OwnCode = field(default_factory=OwnCode)
    variables: tuple[str, ...] = ()
    """The names of environment variables."""
    interpreters: tuple[str, ...] = ()

    def state(
        self, origin: Origin, code: UserCode, hash_file: Callable[[Path], str | None] = file_digest
    ) -> str:
        """Hash the files, modules and variables as they are now."""
        contents = (origin.digest(name, hash_file) for name, _ in self.files)
        libraries = (interpreter_digest(name, origin.folder) for name in self.interpreters)
        variables = environment_digest(self.variables)
        return digest(repr(self), code.digest(self.modules), variables, *contents, *libraries)


@dataclass(frozen=True)
class Evaluation:
    """Holds a report, with what a diff and the cache need to know of how it was made."""

    report: Report
    inputs: Inputs
    templates: str | None = None
    state: str | None = None
    """Of its inputs; None if it must not be reused."""
    rows_key: str | None = None
    """Where the cache keeps its rows, apart from it, since a build has no use for them."""
    find_rows: Callable[[], "ReportRows | None"] | None = field(default=None, compare=False)

    @cached_property
    def rows(self) -> "ReportRows | None":
        """Return each dataset's rows; None if the cache lacks them and the inputs have changed."""
        return self.find_rows() if self.find_rows else None


@dataclass(frozen=True)
class OpenSpec:
    """Holds a loaded spec while its modules can be imported."""

    path: AnySpec
    loaded: "LoadedSpec"
    origin: Origin
    code: UserCode

    def prepare(self) -> list["Study"]:
        """Check the spec against its data, and prepare a study of each dataset."""
        from reportgen.evaluation.preparing.preparation import prepare

        return prepare(self.loaded.spec, self.origin, self.code, self.loaded.problems)

    def evaluate(
        self, studies: list["Study"], options: RunOptions
    ) -> tuple[Evaluation, "Assembled"]:
        """Run the studies, and note what their report depends on."""
        from reportgen.evaluation.assembling import assemble_report
        from reportgen.evaluation.scored_rows import rows_of

        spec = self.loaded.spec
        assembled = assemble_report(self.path.stem, self.loaded, studies, self.code, options)
        own_code = find_own_code(spec, studies, self.code)
        if holds_objects(self.path):  # No `depends_on` could make it cacheable.
            own_code = replace(own_code, undeclared=(), is_cacheable=False)
        modules = {*self.code.imported, *modules_named(spec), *chain(*own_code.modules.values())}
        variables = tuple(variables_in(spec.model_dump(warnings=False)))
        blocks = filter(None, [*spec.models.values(), spec.baseline])
        pythons = tuple(sorted({block.python for block in blocks if block.python}))
        files = tuple(files_named(spec))
        inputs = Inputs(files, tuple(sorted(modules)), own_code, variables, pythons)
        rows = rows_of(studies, assembled.runs)
        for study in studies:
            study.release()
        evaluation = Evaluation(assembled.report, inputs, spec.templates, find_rows=lambda: rows)
        return evaluation, assembled

    @property
    def substance(self) -> str:
        """Hash the spec without what only dresses its report."""
        return digest(
            "substance",
            repr(self.origin.former_models),
            repr(self.loaded.substance()),
            self.loaded.spec.model_dump_json(include={"datasets", "gates"}),
        )

    def rows_again(self, evaluation: Evaluation, options: RunOptions) -> "ReportRows | None":
        """Work out a cached report's rows; None if the spec or its inputs have changed."""
        from reportgen.evaluation.assembling import run_models
        from reportgen.evaluation.predicting.execution import open_executor
        from reportgen.evaluation.scored_rows import rows_of

        state = evaluation.inputs.state(self.origin, self.code)
        if digest("rows", self.substance, state) != evaluation.rows_key:
            return None
        studies = self.prepare()
        with open_executor(studies, self.code, options) as executor:
            return rows_of(studies, run_models(studies, executor, options))

    def retitled(self, evaluation: Evaluation) -> Evaluation:
        """Give a cached report this spec's name, title, description, card and templates."""
        spec, name = self.loaded.spec, self.path.stem
        results = structs.replace(
            evaluation.report.results,
            name=name,
            title=spec.title or name,
            description=spec.description,
            card=CardText(**spec.card.model_dump()),
        )
        report = structs.replace(evaluation.report, results=results)
        return replace(evaluation, report=report, templates=spec.templates)


@contextmanager
def open_spec(
    path: AnySpec, overrides: Sequence[str] = (), origin: Origin | None = None
) -> Iterator[OpenSpec]:
    """Load a spec, and make its modules importable for as long as it is open."""
    origin = _origin_of(path, origin)
    with _open_text(path, _text_of(path, origin), overrides, origin) as source:
        yield source


def _origin_of(path: AnySpec, origin: Origin | None) -> Origin:
    return replace(origin or Origin(path.parent), reimports=not holds_objects(path))


def _text_of(path: AnySpec, origin: Origin) -> str:
    return path.text if isinstance(path, MappingSpec) else read_text(origin.relocate(path))


@contextmanager
def _open_text(
    path: AnySpec, text: str, overrides: Sequence[str], origin: Origin
) -> Iterator[OpenSpec]:
    from reportgen.spec.loading import load_spec

    loaded = load_spec(path, text, overrides, origin)
    code = loaded.origin.code()
    objects = path.importable() if isinstance(path, MappingSpec) else nullcontext()
    # What a user's code prints must not end up in a diff that is piped elsewhere.
    with code.active(), objects, redirect_stdout(sys.stderr):
        yield OpenSpec(path, loaded, loaded.origin, code)


@collecting_seldom()
def evaluate_spec(
    path: AnySpec,
    overrides: Sequence[str] = (),
    options: RunOptions = _UNCACHED,
    origin: Origin | None = None,
    inspect: Callable[[list["Study"], "Assembled"], None] | None = None,
) -> Evaluation:
    """Return a spec's report, computing it only if the cache lacks it.

    `inspect` is shown each row's predictions, which only the cached fits hold.
    """
    origin = _origin_of(path, origin)
    text = _text_of(path, origin)
    found = _evaluate_text(path, text, overrides, options, origin, inspect)

    def recall_rows() -> "ReportRows | None":
        if stored := options.cache.get(str(found.rows_key)):
            rows: ReportRows = pickle.loads(stored)
            return rows
        with suppress(ReportgenError, OSError), _open_text(path, text, overrides, origin) as source:
            return source.rows_again(found, replace(options, progress=no_progress))
        return None

    return found if found.find_rows else replace(found, find_rows=recall_rows)


def _evaluate_text(
    path: AnySpec,
    text: str,
    overrides: Sequence[str],
    options: RunOptions,
    origin: Origin,
    inspect: Callable[[list["Study"], "Assembled"], None] | None,
) -> Evaluation:
    is_reusable = inspect is None and not holds_objects(path)  # Its text only names them.
    cache = options.cache if is_reusable else Cache(None)
    as_written = digest("spec as written", path.stem, text, repr(origin.former_models), *overrides)
    hashes = FileDigests()
    known = _recall_as_written(as_written, cache, origin, hashes)
    if known and (known.templates is None or origin.file(known.templates).is_dir()):
        return known
    with _open_text(path, text, overrides, origin) as source:
        spec, origin, code = source.loaded.spec, source.origin, source.code
        reports = _ReportCache(cache, origin, code, hashes)
        substance = source.substance
        if not source.loaded.problems and (known := reports.recall(substance)):
            evaluation = source.retitled(known)
        else:
            if options.on_miss is not None:
                options.on_miss()
            named = Inputs(tuple(files_named(spec)))
            before = named.state(origin, code, hashes)
            studies = source.prepare()
            evaluation, assembled = source.evaluate(studies, options)
            if inspect is not None:
                inspect(studies, assembled)
            hash_once = lru_cache(maxsize=None)(hashes)
            is_cacheable = evaluation.inputs.own_code.is_cacheable
            if is_cacheable and named.state(origin, code, hash_once) == before:
                state = evaluation.inputs.state(origin, code, hash_once)
                rows_key = digest("rows", substance, state)
                evaluation = replace(evaluation, state=state, rows_key=rows_key)
                reports.store_rows(evaluation)
            reports.store(substance, evaluation)
    reports.store(digest(as_written, repr(origin.extended)), evaluation)
    if origin.extended:
        cache.put(as_written, list(origin.extended))
    return evaluation


def _recall_as_written(
    key: str, cache: Cache, origin: Origin, hashes: FileDigests
) -> Evaluation | None:
    """Find a report without parsing its spec, by the files that the same text last extended."""
    names: list[str] = cache.get(key, trusted=True) or []
    try:
        origin = replace(origin, extended={name: read_text(origin.file(name)) for name in names})
    except ReportgenError:
        return None
    with origin.code().active() as code:
        return _ReportCache(cache, origin, code, hashes).recall(digest(key, repr(origin.extended)))


@dataclass(frozen=True)
class _ReportCache:
    """Finds a report in two steps: a spec leads to its inputs' names, and their contents to it."""

    cache: Cache
    origin: Origin
    code: UserCode
    hashes: FileDigests

    def recall(self, key: str) -> Evaluation | None:
        inputs: Inputs | None = self.cache.get(key, trusted=True)
        if inputs is None:
            return None
        state = inputs.state(self.origin, self.code, self.hashes)
        found: Evaluation | None = self.cache.get(digest(key, state), trusted=True)
        return found

    def store(self, key: str, evaluation: Evaluation) -> None:
        if evaluation.state is not None:
            self.cache.put(digest(key, evaluation.state), replace(evaluation, find_rows=None))
            self.cache.put(key, evaluation.inputs)

    def store_rows(self, evaluation: Evaluation) -> None:
        from reportgen.evaluation.scored_rows import packed

        if self.cache.is_on and (stored := packed(evaluation.rows or {})):
            self.cache.put(str(evaluation.rows_key), stored)


def watched_paths(path: Path, overrides: Sequence[str] = ()) -> list[Path]:
    """List the files and folders whose change calls for a new build, as far as the spec reads."""
    from reportgen.spec.extending import extended_files

    bases = extended_files(path, overrides)
    paths = [path, *bases]
    with suppress(ReportgenError, OSError), open_spec(path, overrides) as source:
        spec = source.loaded.spec
        names = [*(name for name, _ in files_named(spec)), *filter(None, [spec.templates])]
        paths += map(source.origin.file, names)
        # The preview skips hidden files within a folder, so those that are there now are listed.
        for name, _ in files_named(spec):
            files = source.origin.files(name).items()
            paths += [file for part, file in files if "/." in f"/{part}" and part != "."]
        paths += [module.path for module in source.code.modules(modules_named(spec)).values()]
        absent = (name for name in modules_named(spec) if not source.code.modules([name]))
        for name in filter(str.isidentifier, absent):
            paths += [file.with_name(f"{name}.py") for file in (path, *bases)]
    return paths
