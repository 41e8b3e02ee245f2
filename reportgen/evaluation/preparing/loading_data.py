"""Reads a dataset in the light of the models that run on it, and settles its task."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np
import pandas as pd

from reportgen.analyses.base import all_analyses
from reportgen.data.assembly import assemble, check_columns, columns_named, own_columns
from reportgen.data.columns import PREDICTIONS, choose_features
from reportgen.data.dataset import Dataset, DataTable
from reportgen.data.labels import ModelLabels
from reportgen.data.on_disk import FeaturesOnDisk
from reportgen.data.sources import Source, read_source, read_table
from reportgen.data.tables import Roles
from reportgen.data.tables.parts import refuse_unclear_order
from reportgen.data.tables.roles import Role
from reportgen.errors import KeyPath, Problem, did_you_mean
from reportgen.models.stored.reading import Stored
from reportgen.models.stored.row_pairing import ByOrder, Join
from reportgen.models.stored.score_columns import (
    list_column,
    named_by_label,
    numeric_columns,
    patterns_of,
)
from reportgen.results.types import NOT_READ
from reportgen.spec.composing import column_keys
from reportgen.spec.origin import Origin
from reportgen.spec.problems import Problems
from reportgen.spec.rules import given
from reportgen.spec.schema import DatasetSpec, PredictionsSpec, Spec
from reportgen.tasks.base import Task
from reportgen.tasks.guessing import task_of_target

_USES = {"id": "the id", "groups": "the groups", "time": "the time", "weights": "the weights"}


@dataclass(frozen=True)
class DatasetLoader:
    """Loads one dataset of a spec, with the columns that its models and analyses need."""

    spec: Spec
    name: str
    origin: Origin
    stored: Mapping[str, PredictionsSpec]
    uses_features: bool
    runs_models: bool
    """Some model is no stored prediction, though it may be one that ignores the features."""
    problems: Problems

    def load(
        self, task: Task | None, model_labels: Sequence[ModelLabels]
    ) -> tuple[Dataset, dict[str, Stored]] | None:
        """Read the dataset, and find its stored predictions. Without a task, the target gives one.

        The result is None where mistakes, added to `problems`, leave nothing to go on with.
        """
        block = self.spec.datasets[self.name]
        named = columns_named(block) | self._analysis_columns()
        task = task and task.for_spec(self.spec, self.name, named)
        roles = self._roles(task)
        source = read_source(block, roles, self.origin, self.spec.seed)
        if not check_columns(source, named, self.problems.under("datasets", self.name)):
            return None
        if source.target is None and (task is None or task.needs_target):
            hint = f"Add `target:`. {did_you_mean('target', source.tables[0][1].columns)}"
            raise Problem("Which column is to be predicted?", hint)
        if task is None:
            task = task_of_target(source.tables[0][1][source.target])
            if task.target_holds == "numbers" and not self._is_numeric(source):
                return self.load(task, model_labels)  # It was read as labels.
        block = task.completed_block(block)
        source = task.with_one_target(source, block)
        table = assemble(
            task.with_one_line_a_row(source, block, named), block, task.repeated_id_hint
        )
        stored = self._stored(block, table, source, task)
        features, left_out = choose_features(
            table.frame,
            block,
            source.target,
            _beside_features(source) | self._reserved(block, stored),
            source.unread,
        )
        if self.uses_features:
            _check_features(source, features)
        if roles.samples_features:
            table, features, left_out = _with_features_on_disk(table, features, left_out)
        labels = list(model_labels)
        labels += [found.labels for found in stored.values()] if task.has_classes else []
        target = task.read_target(table.frame, source, block, labels)
        # A user's metric that is given the column could overflow in a narrow type.
        if target.task.has_classes and target.column not in self._metric_columns():
            _narrow(table.frame, str(target.column))
        has_positive = target.labels is not None and target.labels.positive is not None
        dataset = Dataset(
            self.name,
            block,
            source.description,
            target.task,
            table,
            target.column,
            target.truth,
            target.labels,
            features,
            left_out,
            self.spec.costs if has_positive else None,
        )
        whole = dataset.task.gathered(self.spec, dataset, self._of_whole_rows(), [*stored.values()])
        return whole, stored

    def _of_whole_rows(self) -> dict[str, str]:
        """Name the columns that split, weight or slice the scored rows, each with its key."""
        block = self.spec.datasets[self.name]
        keys = {getattr(block, key): key for key in ("groups", "time", "weights")}
        keys |= {self.spec.cv and self.spec.cv.column: "cv"}
        keys |= {column: str(at[0]) for at, column in self._analysis_columns().items()}
        return {column: key for column, key in keys.items() if column}

    def _analysis_columns(self) -> dict[KeyPath, str]:
        block = self.spec.datasets[self.name]
        return {at: column for kind in all_analyses() for at, column in kind.columns(block).items()}

    def _metric_columns(self) -> list[str]:
        return [column for metric in self.spec.metrics or [] for column in metric.columns]

    def _reserved(self, block: DatasetSpec, stored: Mapping[str, Stored]) -> dict[str, str]:
        """Name the columns that have another use than as features, each with that use."""
        reserved = {getattr(block, key): use for key, use in _USES.items() if getattr(block, key)}
        own = {column: f"the {key}" for key, column in own_columns(block).items()}
        reserved = dict.fromkeys(block.id_columns, _USES["id"]) | own | reserved
        for found in stored.values():
            if not found.spec.path:
                reserved |= dict.fromkeys(found.columns, PREDICTIONS)
        if self.spec.cv and self.spec.cv.column:
            reserved[self.spec.cv.column] = "the folds"
        return reserved

    def _roles(self, task: Task | None) -> Roles:
        block, stored = self.spec.datasets[self.name], self.stored.values()
        inline = [columns for columns in stored if not columns.path]
        outputs = _output_roles(inline, task, block.target_columns)
        fold = self.spec.cv.column if self.spec.cv else None
        for_analyses = self._analysis_columns().values()
        for_metrics = self._metric_columns()
        costs = self.spec.costs.columns.values() if self.spec.costs else ()
        needed = [*for_analyses, *block.keep, *for_metrics, *costs]
        by_step = [
            step.columns or [] for model in self.spec.models.values() for step in model.preprocess
        ]
        routed = [
            name for names in by_step for name in ([names] if isinstance(names, str) else names)
        ]
        has_pattern = any(map(patterns_of, stored))
        used = [column for at, column in columns_named(block).items() if at[0] != "drop"]
        return Roles(
            named=(*used, *for_analyses, *for_metrics, *routed),
            ids=tuple(filter(None, [*block.id_columns, block.groups, fold])),
            numbers=tuple(filter(None, [block.weights, *costs])),
            quantities=tuple(name for kind in all_analyses() for name in kind.quantities(block)),
            times=tuple(filter(None, [block.time])),
            ignored=tuple(column for column in block.drop if column not in needed),
            only=None if block.features is None or has_pattern else (*block.features, *needed),
            lenient=not self.uses_features,
            skips=self._unneeded(task),
            samples_features=self._only_samples_features(task),
        ).plus(outputs.plus(task.dataset_roles(block)) if task else outputs)

    def _unneeded(self, task: Task | None) -> tuple[Role, ...]:
        """Name the roles of the columns that nothing would look at."""
        if self.origin.reads_every_column or (task and task.reads_every_column):
            return ()
        block = self.spec.datasets[self.name]
        is_asked = any(
            kind.reads_features(self.spec, block) or kind.samples_features(self.spec, block)
            for kind in all_analyses()
        )
        return ("ignored",) if self.uses_features or is_asked else ("ignored", "feature")

    def _only_samples_features(self, task: Task | None) -> bool:
        """Tell whether the features are needed, but by nothing that reads them whole."""
        block = self.spec.datasets[self.name]
        if block.path is None or self.origin.is_a_copy(block.path):
            return False
        is_read = any(kind.reads_features(self.spec, block) for kind in all_analyses())
        return self._unneeded(task) == ("ignored",) and not (is_read or self.runs_models)

    def _meanings(self, model: str) -> dict[str, str]:
        block = self.spec.block_of_model(model)
        return block.labels if block else {}

    def _is_numeric(self, source: Source) -> bool:
        predicted = [columns.predicted for columns in self.stored.values() if not columns.path]
        frame = source.tables[0][1]
        return all(
            frame[name].dtype.kind in "if" for name in [source.target, *predicted] if name in frame
        )

    def _stored(
        self, block: DatasetSpec, table: DataTable, source: Source, task: Task
    ) -> dict[str, Stored]:
        labels = []
        if any(map(patterns_of, self.stored.values())):
            labels = [*task.labels_in(table.frame, source, block), *block.classes]
        found = {}
        for model, spec in self.stored.items():
            with self.problems.catching(*self.spec.key_of_model(model), "predictions"):
                _refuse_other_keys(spec, task)
                frame, join = (
                    self._own_file(spec, block, table, task)
                    if spec.path
                    else task.join_own_lines(spec, source, block) or (table.frame, None)
                )
                file, meanings = spec.path or table.main.name, self._meanings(model)
                own = list(task.stored_roles(spec).by_name)
                found[model] = Stored.find(spec, meanings, file, frame, join, labels, own)
        return found

    def _own_file(
        self, spec: PredictionsSpec, block: DatasetSpec, table: DataTable, task: Task
    ) -> tuple[pd.DataFrame, Join]:
        """Read a file of predictions, and pair its rows with the dataset's."""
        file = str(spec.path)
        ids = tuple(block.id_columns)
        of_dataset = (block.time, *task.dataset_roles(block).times)
        times = tuple(name for name in ids if name in of_dataset and spec.match == "id")
        skips: tuple[Role, ...] = () if task.reads_every_column else ("feature",)
        roles = Roles(ids=ids, times=times, lenient=True, skips=skips)
        roles = roles.plus(_output_roles([spec], task, []))
        roles = roles.plus(Roles.of_text_ids(*task.dataset_roles(block).text_ids))
        frame = read_table(file, spec.read, roles, self.origin)
        if spec.match == "order":
            partner = block.test or block.path
            refuse_unclear_order(
                self.origin.file(file), self.origin.file(partner) if partner else None
            )
            return ByOrder.of(file, frame, table)
        return frame, task.join_stored(spec, frame, block)


def _with_features_on_disk(
    table: DataTable, features: list[str], left_out: dict[str, str]
) -> tuple[DataTable, list[str], dict[str, str]]:
    """Make features of the columns that were not read, though the frame still lacks them."""
    unread = [name for name, why in left_out.items() if why == NOT_READ]
    if not unread or table.main.original is None:
        return table, features, left_out
    on_disk = FeaturesOnDisk.read(table.main.original, table.main.numbers, unread)
    why = left_out | dict.fromkeys(on_disk.empty, "empty")
    left_out = {name: why[name] for name in on_disk.in_file_order(why) if name not in on_disk.kinds}
    features = on_disk.in_file_order([*features, *on_disk.kinds])
    return replace(table, on_disk=on_disk), features, left_out


def _narrow(frame: pd.DataFrame, column: str) -> None:
    """Keep a column of small whole numbers in one byte a row."""
    cells = frame[column]
    if cells.dtype == np.int64 and cells.min() >= -1 and cells.max() <= np.iinfo(np.int8).max:
        frame[column] = cells.astype(np.int8)


def _beside_features(source: Source) -> dict[str, str]:
    return {name: "not in X" for table in source.held.values() for name in table.beside}


def _check_features(source: Source, features: list[str]) -> None:
    if not features:
        raise Problem("No column is left to use as a feature.")
    for name, frame in source.tables:
        if absent := [column for column in features if column not in frame.columns]:
            hint = "Give every file the same columns, or list it under `drop`."
            raise Problem(f"{name} lacks the feature '{absent[0]}'.", hint)


def _refuse_other_keys(spec: PredictionsSpec, task: Task) -> None:
    for key in given(spec, column_keys()):
        if key not in task.prediction_keys:
            hint = f"Its predictions take: {', '.join(task.prediction_keys)}."
            raise Problem(f"`{key}` does not apply to {task.family}.", hint, (key,))
    if task.target_holds == "sets":
        return
    if spec.answers and not spec.predicted:
        raise Problem(f"For {task.family}, `predicted` is one column.", at=("predicted",))
    for key in ("probabilities", "logits"):
        if isinstance(getattr(spec, key), list):
            hint = f"Write {key}: {{LABEL: COLUMN, ...}}, or a pattern such as p_{{label}}."
            raise Problem("A list does not say which class each column is of.", hint, (key,))


def _output_roles(specs: list[PredictionsSpec], task: Task | None, targets: list[str]) -> Roles:
    """Say how to read the columns of stored predictions, and the targets that they answer."""
    own = [task.stored_roles(spec) for spec in specs] if task else []
    return reduce(Roles.plus, own, _common_roles(specs, task, targets))


def _common_roles(specs: list[PredictionsSpec], task: Task | None, targets: list[str]) -> Roles:
    predicted = filter(None, (spec.predicted for spec in specs))
    answers = tuple(column for column in predicted if column not in targets)
    scores = tuple(column for spec in specs for column in numeric_columns(spec))
    if task is not None and task.target_holds == "numbers":
        return Roles(numbers=(*scores, *answers, *targets))
    lists = tuple(filter(None, map(list_column, specs)))
    patterns = tuple(pattern for spec in specs for pattern in patterns_of(spec))
    roles = Roles(numbers=scores, lists=lists, patterns=patterns, answers=answers)
    if task is None or task.target_holds == "labels":
        return replace(roles, labels=(*answers, *targets))
    # Where each label has a column, those are typed as any others are.
    flags = tuple(column for spec in specs for column in named_by_label(spec.answers).values())
    return replace(roles, named=flags, sets=(*answers, *([] if targets[1:] else targets)))
