"""Loads what a model's block names, before any dataset is read."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from reportgen.data.labels import ModelLabels
from reportgen.errors import Problem
from reportgen.files import digest
from reportgen.models.formats.base import libraries_of
from reportgen.models.formats.estimator_model import estimator_type, is_dummy, profile_of
from reportgen.models.formats.loading import adapted
from reportgen.results.types import BASELINE
from reportgen.spec.in_memory import object_named
from reportgen.spec.interpreters import find_interpreter
from reportgen.spec.origin import Origin
from reportgen.spec.problems import Problems
from reportgen.spec.schema import ModelSpec, Spec
from reportgen.tasks.guessing import tasks_for_estimator

if TYPE_CHECKING:
    from reportgen.models.trainable.estimators import BlockObjects

# scikit-learn is imported inside functions, so that stored predictions never wait for it.

_INTERPRETERS_AT_ONCE = 4


@dataclass(frozen=True)
class LoadedModel:
    """Holds a model's block, with the unfitted objects or the fitted model that it names."""

    name: str
    spec: ModelSpec
    estimator_type: str | None = None
    """As in scikit-learn's tags, where it can be told."""
    objects: "BlockObjects | None" = None
    fitted: Any = None
    content: str | None = None
    """The hash of its file, or of the files that it depends on."""
    labels: ModelLabels = field(default_factory=ModelLabels)
    is_broken: bool = False

    @property
    def ignores_features(self) -> bool:
        """Tell whether it is a dummy estimator that serves as the baseline."""
        return self.name == BASELINE and self.objects is not None and is_dummy(self.objects.model)


def load_blocks(
    blocks: dict[str, ModelSpec], spec: Spec, origin: Origin, problems: Problems
) -> list[LoadedModel]:
    """Load each model's block. Those with a `python` mostly wait for it, so they start together."""

    def load(name: str) -> LoadedModel:
        return load_block(name, blocks[name], origin, problems.under(*spec.key_of_model(name)))

    waiting = [name for name, block in blocks.items() if block.python and block.file]
    with ThreadPoolExecutor(_INTERPRETERS_AT_ONCE) as threads:
        loaded = dict(zip(waiting, threads.map(load, waiting), strict=True)) if waiting[1:] else {}
    return [loaded.get(name) or load(name) for name in blocks]


def load_block(name: str, spec: ModelSpec, origin: Origin, problems: Problems) -> LoadedModel:
    """Load a model's block. Its mistakes go to `problems`, and leave it `is_broken`."""
    if (stored := spec.predictions) is not None:
        content = origin.table_digest(stored.path) if stored.path else None
        return LoadedModel(name, spec, content=content)
    with problems.catching("python"):
        python = find_interpreter(spec.python, origin.folder) if spec.python else None
    if spec.python and problems.under("python").within():
        return LoadedModel(name, spec, is_broken=True)
    with problems.catching("function" if spec.function else "file"):
        if spec.file:
            from reportgen.models.from_files.model_files import open_model

            return _fitted(name, spec, *open_model(spec.file, python, origin))
        if spec.function:
            from reportgen.models.functions import FunctionModel

            function = FunctionModel(spec.function, spec.params)
            source = origin.code().digest(function.profile.modules)
            return _fitted(name, spec, function, digest(source, origin.contents(spec.depends_on)))
        if spec.fitted:
            model = object_named(spec.fitted)
            # CatBoost's estimators take data in memory as they are.
            is_catboost = "catboost" in libraries_of(model)
            return _fitted(name, spec, model if is_catboost else adapted(model), _hash_of(model))
        from reportgen.models.trainable.estimators import build_parts

        if (objects := build_parts(spec, problems)) is not None:
            content = origin.contents(spec.depends_on)
            return LoadedModel(name, spec, estimator_type(objects.model), objects, content=content)
    return LoadedModel(name, spec, is_broken=True)


def _hash_of(model: Any) -> str | None:
    import joblib

    with suppress(Exception):  # It holds something that has no pickle, such as a lambda.
        return str(joblib.hash(model))
    return None


def _fitted(name: str, spec: ModelSpec, model: Any, content: str | None) -> LoadedModel:
    profile = profile_of(model)
    tasks = tasks_for_estimator(profile.kind)
    if tasks and not any(task.holds_out_rows for task in tasks):
        raise Problem(
            f"A fitted {tasks[0].estimator_types[0]} cannot be evaluated.",
            "Name its `class` instead." if spec.file else "Pass it unfitted.",
        )
    labels = ModelLabels(profile.classes or [], count=profile.class_count)
    labels = ModelLabels(meant=list(spec.labels.values())) if spec.labels else labels
    return LoadedModel(name, spec, profile.kind, None, model, content, labels)
