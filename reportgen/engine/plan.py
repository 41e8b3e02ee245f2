"""Runs every model's fits together: equal ones once, cached ones never."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TypeVar

from reportgen.cache import Cache
from reportgen.data.dataset import Rows
from reportgen.engine.ensembles import gains_from_threads, size_parameter
from reportgen.engine.executors import Executor, LocalExecutor, Pool
from reportgen.engine.fit import Fit, FitBatch, Outcome, Procedure, run_rounds
from reportgen.engine.fitting import fit_runner
from reportgen.engine.run_options import Progress
from reportgen.engine.shared_steps import KeptSteps, step_hashes, worth_keeping
from reportgen.engine.threads import one_native_thread
from reportgen.engine.workers import WorkerDiedError, can_fork
from reportgen.errors import ReportgenError
from reportgen.files import digest
from reportgen.models.examples import Examples

T = TypeVar("T")


class Plan:
    """Answers a procedure's fits from earlier rounds, from the cache, or else from an executor."""

    def __init__(
        self,
        datasets: Mapping[str, Examples],
        cache: Cache,
        executor: Executor,
        progress: Progress,
    ) -> None:
        self._datasets = datasets
        self._cache = cache
        self._executor = executor
        self._pool: Pool | None = None
        self._progress = progress
        self._outcomes: dict[str, Outcome] = {}
        self._row_keys: dict[int, tuple[Rows, str]] = {}
        self._keys_without_size: dict[str, str] = {}
        self._step_hashes: dict[str, list[str]] = {}
        self._done = self._known = 0

    def run(self, procedure: Procedure[T]) -> T:
        """Run a procedure to its end, round by round, and return its result."""
        with one_native_thread(), ExitStack() as stack:  # Forked workers inherit the limit.
            return run_rounds(procedure, partial(self._answer, stack))

    def _answer(self, stack: ExitStack, fits: list[Fit]) -> list[Outcome]:
        keyed = [(self._key(fit, fit.recipe.key), fit) for fit in fits]
        self._complete(keyed, stack)
        self._raise_failures(keyed)
        return [self._outcomes[key] for key, _ in keyed]

    def _key(self, fit: Fit, recipe_key: str) -> str:
        for rows in (fit.train, *fit.predict):
            if id(rows) not in self._row_keys:  # Holding the array keeps its id from being reused.
                self._row_keys[id(rows)] = rows, digest(rows.tobytes())
        row_keys = (self._row_keys[id(rows)][1] for rows in (fit.train, *fit.predict))
        kept = fit.keep_model, fit.keeps_scores
        return digest("fit", self._datasets[fit.dataset].key, recipe_key, *kept, *row_keys)

    def _complete(self, keyed: list[tuple[str, Fit]], stack: ExitStack) -> None:
        missing = {}
        for key, fit in dict(keyed).items():
            if key not in self._outcomes:
                stored = self._cache.get(key, trusted=True) if fit.recipe.is_cacheable else None
                if stored is None:
                    missing[key] = fit
                else:
                    self._outcomes[key] = stored
        if not missing:
            return
        needed = {key for key, fit in keyed if not fit.may_fail}
        batches = self._in_order(list(self._batches(missing)))
        work = self._with_threads([batch for _, batch in batches])
        self._pool = self._pool or self._open_pool(work, stack)
        self._known += len(batches)
        self._progress(self._done, self._known)
        try:
            for index, outcomes in self._pool(work, [batch.first_shared_step for batch in work]):
                for key, outcome in zip(batches[index][0], outcomes, strict=True):
                    self._outcomes[key] = outcome
                    is_final = outcome.error is None or (outcome.refusal and key not in needed)
                    if is_final and _may_be_stored(missing[key], outcome):
                        self._cache.put(key, outcome)
                self._done += 1
                self._progress(self._done, self._known)
        except WorkerDiedError as death:
            raise ReportgenError(failure(batches[death.item_index][1].fit, str(death))) from None

    def _open_pool(self, first: list[FitBatch], stack: ExitStack) -> Pool:
        if isinstance(self._executor, LocalExecutor) and can_fork():
            for batch in first:  # Made once, and shared by all the workers.
                self._datasets[batch.fit.dataset].view(batch.fit.recipe.view)
        start = partial(fit_runner, self._datasets, KeptSteps())
        return stack.enter_context(self._executor.pool(start))

    def _batches(self, fits: dict[str, Fit]) -> Iterator[tuple[list[str], FitBatch]]:
        """Yield each batch with the keys that it answers. Sizes of one ensemble share a batch."""
        series: dict[str, dict[int, str]] = {}
        for key, fit in fits.items():
            # With several labels, a fit may hold an ensemble for each.
            is_whole = fit.keep_model or self._datasets[fit.dataset].task.target_holds == "sets"
            sized = None if is_whole else size_parameter(fit.recipe, len(fit.train))
            if sized is None:
                yield [key], FitBatch(fit)
                continue
            name, size = sized
            if fit.recipe.key not in self._keys_without_size:
                self._keys_without_size[fit.recipe.key] = fit.recipe.varied({name: None}).key
            series.setdefault(self._key(fit, self._keys_without_size[fit.recipe.key]), {})[size] = (
                key
            )
        for by_size in series.values():
            sizes = tuple(sorted(by_size))
            batch = FitBatch(fits[by_size[sizes[-1]]], sizes if len(sizes) > 1 else ())
            yield [by_size[size] for size in sizes], batch

    def _in_order(
        self, batches: list[tuple[list[str], FitBatch]]
    ) -> list[tuple[list[str], FitBatch]]:
        """Mark the steps that batches share, and put those batches next to each other."""
        shared = worth_keeping([self._step_keys(batch.fit) for _, batch in batches])
        marked = [
            (answered, replace(batch, shared_steps=steps))
            for (answered, batch), steps in zip(batches, shared, strict=True)
        ]
        # The longest first, so that no core is left alone with a long one at the end.
        return sorted(
            marked,
            key=lambda pair: (-len(pair[1].fit.train), list(filter(None, pair[1].shared_steps))),
        )

    def _with_threads(self, batches: list[FitBatch]) -> list[FitBatch]:
        """Give the last large forests threads, for the cores that would otherwise wait for them."""
        cores = self._executor.cores if isinstance(self._executor, LocalExecutor) else 1
        forests = [
            index
            for index, batch in enumerate(batches if cores > 1 else ())
            if gains_from_threads(batch.fit.recipe, self._cells(batch.fit))
        ][-cores:]
        for index in forests:
            batches[index] = replace(batches[index], threads=max(2, cores // len(forests)))
        return batches

    def _cells(self, fit: Fit) -> int:
        return len(fit.train) * len(self._datasets[fit.dataset].features.columns)

    def _step_keys(self, fit: Fit) -> list[str]:
        if fit.recipe.key not in self._step_hashes:
            self._step_hashes[fit.recipe.key] = step_hashes(fit.recipe)
        rows = self._row_keys[id(fit.train)][1]
        return [digest(fit.dataset, rows, step) for step in self._step_hashes[fit.recipe.key]]

    def _raise_failures(self, keyed: list[tuple[str, Fit]]) -> None:
        """Raise an error with one cause for each model, whose other fits mostly fail alike."""
        causes: dict[tuple[str, str], str] = {}
        for key, fit in keyed:
            outcome = self._outcomes[key]
            if outcome.error is not None and not (fit.may_fail and outcome.refusal):
                causes.setdefault((fit.dataset, fit.model), failure(fit, outcome.error))
        if causes:
            raise ReportgenError("\n\n".join(causes.values()))


def _may_be_stored(fit: Fit, outcome: Outcome) -> bool:
    # A fitted model or a message could hold the value of an environment variable.
    is_numbers = not (outcome.fitted or outcome.warnings or outcome.error)
    return fit.recipe.is_cacheable and (is_numbers or fit.recipe.environment is None)


def failure(fit: Fit, cause: str) -> str:
    """Say which model failed, on which rows and why."""
    where = f"{len(fit.train):,} rows of '{fit.dataset}'"
    return f"The model '{fit.model}' failed on {where}. {cause}"
